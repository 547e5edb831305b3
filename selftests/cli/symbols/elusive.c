// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A program whose code is hard to find. Usage: elusive plain|memfd|copy|overwrite
 *
 * It burns time in hot(), and then stays until a file named "go" exists. Before that it may run
 * itself from a memfd, or move hot() to anonymous memory, as it is or with a byte changed.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define PAGE_BYTES 4096

void hot(void);

__asm__(".text\n.balign 4096\n.type hot, @function\n"
	"hot: mov $100000000, %ecx\n 1: dec %ecx\n jnz 1b\n ret\n.size hot, . - hot\n.balign 4096\n");

static void copy_text(int overwrite)
{
	char copy[PAGE_BYTES];

	memcpy(copy, hot, PAGE_BYTES);
	copy[PAGE_BYTES - 1] ^= (char)overwrite;
	if (mmap(hot, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) == MAP_FAILED)
		_exit(1);
	memcpy(hot, copy, PAGE_BYTES);
	mprotect(hot, PAGE_BYTES, PROT_READ | PROT_EXEC);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "plain";

	if (!strcmp(mode, "memfd")) {
		int fd = memfd_create("payload", MFD_CLOEXEC);

		sendfile(fd, open(argv[0], O_RDONLY), NULL, 1 << 30);
		return fexecve(fd, (char *[]){ "payload", NULL }, environ);
	}
	if (strcmp(mode, "plain") != 0)
		copy_text(!strcmp(mode, "overwrite"));
	hot();
	while (access("go", F_OK))
		usleep(10000);
	return 0;
}
