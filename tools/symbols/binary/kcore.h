/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The code of the running kernel and its modules as it is now, patches included. */
#ifndef ZIBS_KCORE_H
#define ZIBS_KCORE_H

#include "lib/recording.h"

/*
 * Copies @size bytes from @offset in @binary, if that very build runs here. Return: 0, or -errno
 * with a cause that reads on from the binary's name.
 */
int kcore_read(const struct zibs_binary *binary, uint64_t offset, void *bytes, size_t size,
	       struct zibs_error *err);

#endif
