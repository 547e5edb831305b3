/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Debug info may name any file. This tells those that may be shown from the others. */
#ifndef ZIBS_SOURCE_NAME_H
#define ZIBS_SOURCE_NAME_H

#include <stdbool.h>

/* Whether @path is named as the source of a program is, and not as a key or a file of settings. */
bool is_source_name(const char *path);

#endif
