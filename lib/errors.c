// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/errors.h"
#include "lib/exhaustion.h"

int zibs_fail(struct zibs_error *err, int code, const char *remedy, const char *cause, ...)
{
	struct zibs_error filled; /* the arguments may point into @err */
	va_list args;

	if (!err)
		return code;
	va_start(args, cause);
	vsnprintf(filled.cause, sizeof(filled.cause), cause, args);
	va_end(args);
	snprintf(filled.remedy, sizeof(filled.remedy), "%s", remedy ? remedy : "");
	*err = filled;
	return code;
}

int zibs_fail_memory(struct zibs_error *err)
{
	return zibs_fail(err, -ENOMEM, ZIBS_MEMORY_REMEDY, "out of memory");
}
