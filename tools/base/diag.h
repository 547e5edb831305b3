/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages for a person, on standard error. Control characters in them are escaped. */
#ifndef ZIBS_DIAG_H
#define ZIBS_DIAG_H

#include <stdio.h>
#include <zibs.h>

#define EXIT_USAGE 2

#define __printf(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* Each returns the exit status, for `return fail(remedy, cause, ...)`. @remedy may be NULL. */
__printf(2, 3) int fail(const char *remedy, const char *cause, ...);
__printf(2, 3) int fail_usage(const char *remedy, const char *cause, ...);
int fail_error(const struct zibs_error *err);

__printf(1, 2) void warning(const char *text, ...);
__printf(1, 2) void note(const char *text, ...);

/* A copy of @text, for g_free(), that is valid UTF-8 and cannot steer a terminal. */
char *terminal_safe(const char *text);

#endif
