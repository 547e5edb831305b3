/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ZIBS_HISTORY_H
#define ZIBS_HISTORY_H

#include "file/reader.h"

/*
 * The recording's mappings, forks and names, by time. A mapping's binary has the very name, by
 * address, of its entry in the summary. Return: false past the last.
 */
bool zibs_reader_sideband(const struct zibs_reader *reader, size_t index,
			  struct zibs_sideband *sideband);

#endif
