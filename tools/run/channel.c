// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/errors.h"
#include "run/channel.h"

/* The seal spares zibs a SIGBUS. */
static int create_file(const char *name, uint64_t size, uint64_t cookie)
{
	struct rlimit limit;
	int fd, code;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
		return -EFBIG;
	fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;
	if (!ftruncate(fd, (off_t)size) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) &&
	    write(fd, &cookie, sizeof(cookie)) > 0)
		return fd;
	code = -errno;
	close(fd);
	return code;
}

int channel_create(const char *variable, const char *what, uint64_t size, uint64_t *cookie,
		   struct zibs_error *err)
{
	g_autofree char *name = g_strdelimit(g_ascii_strdown(variable, -1), "_", '-');
	g_autofree char *address = NULL;
	int fd;

	*cookie = (uint64_t)g_random_int() << 32 | g_random_int();
	fd = create_file(name, size, *cookie);
	if (fd < 0)
		return zibs_fail(err, fd, fd == -EFBIG ? "lift `ulimit -f`" : "raise `ulimit -n`",
				 "cannot make memory to share with %s: %s", what, strerror(-fd));
	address = g_strdup_printf("%" PRIx64 ":/proc/%d/fd/%d", *cookie, getpid(), fd);
	setenv(variable, address, 1);
	return fd;
}

void *channel_map_part(int fd, uint64_t offset, size_t size, struct zibs_error *err)
{
	void *part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	if (part != MAP_FAILED)
		return part;
	zibs_fail(err, -errno, "raise `ulimit -v`", "cannot map memory to share: %m");
	return NULL;
}

bool channel_owner_has_ended(uint32_t owner)
{
	return owner > INT32_MAX || (kill((pid_t)owner, 0) && errno == ESRCH);
}
