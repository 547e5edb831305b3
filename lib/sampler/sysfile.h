/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small files of /proc and /sys. Each path is a format. */
#ifndef ZIBS_SYSFILE_H
#define ZIBS_SYSFILE_H

#include <stdio.h>
#include <sys/types.h>

#define ZIBS_PMU_DEVICES "/sys/bus/event_source/devices/"

#define __path(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Reads what fits, and adds a NUL. Return: the length, or -errno with @buffer empty. */
__path(3) ssize_t zibs_sysfile_read(char *buffer, size_t size, const char *path, ...);
__path(2) long zibs_sysfile_number(long if_absent, const char *path, ...);
__path(1) FILE *zibs_sysfile_open(const char *path, ...);

#endif
