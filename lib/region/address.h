/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * How a program finds memory that zibs shares with it. A variable of its environment holds
 * COOKIE:PATH, with the cookie in hex. The file at that path starts with the same cookie.
 */
#ifndef ZIBS_ADDRESS_H
#define ZIBS_ADDRESS_H

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct channel_address {
	uint64_t cookie;
	char path[64];
};

static inline bool channel_address_read(struct channel_address *address, const char *variable)
{
	const char *text = secure_getenv(variable);
	char *path;

	if (!text)
		return false;
	address->cookie = strtoull(text, &path, 16);
	return *path == ':' && memccpy(address->path, path + 1, '\0', sizeof(address->path));
}

/*
 * A daemon can outlive zibs, and the path may then be anything. The program keeps no descriptor.
 * @hint is as mmap() takes it. Return: the mapping, or NULL.
 */
static inline void *channel_map(const struct channel_address *address, void *hint, uint64_t offset,
				size_t size)
{
	void *memory = MAP_FAILED;
	struct stat status;
	uint64_t cookie;
	int fd;

	if (stat(address->path, &status) || !S_ISREG(status.st_mode) || status.st_nlink ||
	    (uint64_t)status.st_size < offset + size)
		return NULL;
	fd = open(address->path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (pread(fd, &cookie, sizeof(cookie), 0) == sizeof(cookie) && cookie == address->cookie)
		memory = mmap(hint, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
	close(fd);
	return memory == MAP_FAILED ? NULL : memory;
}

#endif
