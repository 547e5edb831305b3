/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ZIBS_EXHAUSTION_H
#define ZIBS_EXHAUSTION_H

#include <errno.h>

#define ZIBS_MEMORY_REMEDY "free some memory, or raise `ulimit -v` and `ulimit -d`"

/* Return: the remedy if @code, a -errno, tells of an exhausted limit; else @otherwise. */
static inline const char *zibs_limit_remedy(int code, const char *otherwise)
{
	switch (code) {
	case -EMFILE:
		return "raise `ulimit -n`";
	case -ENFILE:
		return "raise the sysctl fs.file-max";
	case -ENOMEM:
		return ZIBS_MEMORY_REMEDY;
	case -EFBIG:
		return "raise `ulimit -f`, or use a file system that takes larger files";
	default:
		return otherwise;
	}
}

#endif
