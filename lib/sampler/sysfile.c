// SPDX-License-Identifier: LGPL-2.1-or-later
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

#include "lib/sampler/sysfile.h"

__attribute__((format(printf, 1, 0))) static FILE *open_formatted(const char *format, va_list args)
{
	char path[PATH_MAX];

	vsnprintf(path, sizeof(path), format, args);
	return fopen(path, "re");
}

static ssize_t read_and_close(FILE *file, char *buffer, size_t size)
{
	ssize_t length;

	buffer[0] = '\0';
	if (!file)
		return -errno;
	length = (ssize_t)fread(buffer, 1, size - 1, file);
	buffer[length] = '\0';
	fclose(file);
	return length;
}

FILE *zibs_sysfile_open(const char *path, ...)
{
	va_list args;
	FILE *file;

	va_start(args, path);
	file = open_formatted(path, args);
	va_end(args);
	return file;
}

ssize_t zibs_sysfile_read(char *buffer, size_t size, const char *path, ...)
{
	ssize_t length;
	va_list args;

	va_start(args, path);
	length = read_and_close(open_formatted(path, args), buffer, size);
	va_end(args);
	return length;
}

long zibs_sysfile_number(long if_absent, const char *path, ...)
{
	char text[32];
	ssize_t length;
	va_list args;

	va_start(args, path);
	length = read_and_close(open_formatted(path, args), text, sizeof(text));
	va_end(args);
	return length > 0 ? strtol(text, NULL, 10) : if_absent;
}
