// SPDX-License-Identifier: GPL-2.0-or-later
/* What Debian 13's static libraries call, and glibc 2.28 lacks. The linker names any that is
 * missing. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define SYSCALL_CLOSE_RANGE 436 /* on x86-64 */

/* Or a library that is loaded later, such as libdebuginfod, would get these for its own. */
#pragma GCC visibility push(hidden)

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are glibc's */

/* C23's versions differ only in taking "0b" for a binary prefix. */
#define C23_STRTO(name, type)                                        \
	type __isoc23_##name(const char *text, char **end, int base) \
	{                                                            \
		return name(text, end, base);                        \
	}
#define C23_STRTO_L(name, type)                                                       \
	type __isoc23_##name(const char *text, char **end, int base, locale_t locale) \
	{                                                                             \
		return name(text, end, base, locale);                                 \
	}
#define C23_SCANF(name, type)                                    \
	int __isoc23_##name(type input, const char *format, ...) \
	{                                                        \
		va_list args;                                    \
		int ret;                                         \
                                                                 \
		va_start(args, format);                          \
		ret = v##name(input, format, args);              \
		va_end(args);                                    \
		return ret;                                      \
	}

C23_STRTO(strtol, long)
C23_STRTO(strtoll, long long)
C23_STRTO(strtoul, unsigned long)
C23_STRTO(strtoull, unsigned long long)
C23_STRTO_L(strtoll_l, long long)
C23_STRTO_L(strtoull_l, unsigned long long)
C23_SCANF(fscanf, FILE *)
C23_SCANF(sscanf, const char *)

/* NOLINTEND(bugprone-reserved-identifier) */

size_t strlcpy(char *to, const char *from, size_t size)
{
	size_t length = strlen(from);

	if (size)
		*(char *)mempcpy(to, from, length < size ? length : size - 1) = '\0';
	return length;
}

size_t strlcat(char *to, const char *from, size_t size)
{
	size_t used = strnlen(to, size);

	return used + strlcpy(to + used, from, size - used);
}

/* Before Linux 5.9 it fails with ENOSYS, and GLib then closes them one by one. */
int close_range(unsigned int fd, unsigned int max_fd, int flags)
{
	return (int)syscall(SYSCALL_CLOSE_RANGE, fd, max_fd, flags);
}

/* json-c seeds its hash tables with it. */
uint32_t arc4random(void)
{
	uint32_t value;

	return getrandom(&value, sizeof(value), GRND_NONBLOCK) > 0 ? value : (uint32_t)time(NULL);
}

#pragma GCC visibility pop
