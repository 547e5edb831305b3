/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef ZIBS_ERRORS_H
#define ZIBS_ERRORS_H

#include <errno.h>
#include <zibs.h>

/*
 * Fills @err, if there is one, and returns @code: `return zibs_fail(err, -EBUSY, remedy, cause)`.
 * Both phrases start in lower case and end without a full stop. @remedy may be NULL.
 */
__attribute__((format(printf, 4, 5))) int zibs_fail(struct zibs_error *err, int code,
						    const char *remedy, const char *cause, ...);
int zibs_fail_memory(struct zibs_error *err);

static inline bool zibs_is_denial(int code)
{
	return code == -EACCES || code == -EPERM;
}

#endif
