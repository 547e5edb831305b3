// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs code from anonymous memory, and then stays until a file named "go" exists.
 *
 *   copier copy|changed   first() at another address; as it is, or with its last byte changed
 *   copier reuse          first() in writable memory, and then second() in its place
 *   copier fork           the same, but a child writes and runs second()
 *   copier swap           as reuse, with the memory made writable only for each copy
 *   copier load FILE      the library FILE, from its entry point on, as a loader of its own would
 *   copier stream         the same from standard input
 */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CODE_BYTES 64
#define IMAGE_BYTES (1 << 20)

void first(void), second(void);

/* Their loops lie at different offsets, and each is filled up with bytes of its own. */
#define FUNCTION(name, skip, filler)                                             \
	".balign 64\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" \
	"mov $20000000, %ecx\n.fill " #skip ", 1, 0x90\n"                        \
	"1: dec %ecx\n jnz 1b\n ret\n.balign 64, " #filler "\n.size " #name ", 64\n"

__asm__(".text\n" FUNCTION(first, 3, 0xa1) FUNCTION(second, 35, 0xa2));

static char *allocate(size_t size, int protection)
{
	char *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		_exit(1);
	return memory;
}

static void run(const char *code, int times)
{
	while (times--)
		((void (*)(void))code)();
}

static void run_until(const char *code, const char *file)
{
	do {
		run(code, 5);
	} while (access(file, F_OK));
}

static void copy(int change)
{
	char *code = allocate(CODE_BYTES, PROT_READ | PROT_WRITE);

	memcpy(code, first, CODE_BYTES);
	code[CODE_BYTES - 1] ^= (char)change;
	mprotect(code, CODE_BYTES, PROT_READ | PROT_EXEC);
	run(code, 5);
}

static void reuse(int in_child)
{
	char *code = allocate(CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC);

	run_until(memcpy(code, first, CODE_BYTES), "next");
	if (in_child && fork()) {
		wait(NULL);
		return;
	}
	run_until(memcpy(code, second, CODE_BYTES), "last");
	if (in_child)
		_exit(0);
}

static void swap(void)
{
	char *code = allocate(CODE_BYTES, PROT_READ | PROT_WRITE);

	memcpy(code, first, CODE_BYTES);
	mprotect(code, CODE_BYTES, PROT_READ | PROT_EXEC);
	run_until(code, "next");
	mprotect(code, CODE_BYTES, PROT_READ | PROT_WRITE);
	memcpy(code, second, CODE_BYTES);
	mprotect(code, CODE_BYTES, PROT_READ | PROT_EXEC);
	run_until(code, "last");
}

static void load(int fd)
{
	char *file = allocate(IMAGE_BYTES, PROT_READ | PROT_WRITE);
	char *image = allocate(IMAGE_BYTES, PROT_NONE);
	const Elf64_Ehdr *header = (const void *)file;
	ssize_t length;

	for (char *at = file; (length = read(fd, at, file + IMAGE_BYTES - at)) > 0;)
		at += length;
	close(fd);
	for (int at = 0; at < header->e_phnum; at++) {
		const Elf64_Phdr *segment = (const Elf64_Phdr *)(file + header->e_phoff) + at;
		size_t into = segment->p_vaddr % getpagesize(), size = into + segment->p_memsz;
		char *start = image + segment->p_vaddr - into;

		if (segment->p_type != PT_LOAD)
			continue;
		mprotect(start, size, PROT_READ | PROT_WRITE);
		memcpy(start + into, file + segment->p_offset, segment->p_filesz);
		mprotect(start, size, PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0));
	}
	run(image + header->e_entry, 5);
}

int main(int argc, char **argv)
{
	if (argc > 2)
		load(open(argv[2], O_RDONLY));
	else if (!strcmp(argv[1], "stream"))
		load(STDIN_FILENO);
	else if (!strcmp(argv[1], "reuse") || !strcmp(argv[1], "fork"))
		reuse(!strcmp(argv[1], "fork"));
	else if (!strcmp(argv[1], "swap"))
		swap();
	else
		copy(!strcmp(argv[1], "changed"));
	close(open("done", O_WRONLY | O_CREAT, 0600));
	while (access("go", F_OK))
		usleep(10000);
	return 0;
}
