// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * trouble CAUSE [THOUSANDS]: that many steps in the function of that name, each with one trouble.
 *
 *   guess     a branch that goes either way at random
 *   straddle  a load across two cache lines
 *   lock      an atomic addition that nothing contends for
 *   roam      a load from each of 8,192 small pages in turn, which are all the same memory
 *   sprawl    a jump to another line of 128 KiB of code
 */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workload.h"

#define PAGE_BYTES 4096UL
#define PAGES 8192
#define ALIASED_PAGES 64
#define JUMPS 2048

static char packet[128] __attribute__((aligned(64)));
static long tickets;

static __attribute__((noinline)) void guess(unsigned long steps)
{
	for (uint64_t dice = 1; steps--; dice = dice * 6364136223846793005 + 1442695040888963407)
		if (dice >> 63)
			asm volatile("nop");
}

static __attribute__((noinline)) void straddle(unsigned long steps)
{
	while (steps--)
		asm volatile("movq %0, %%rax" : : "m"(packet[60]) : "rax");
}

static __attribute__((noinline)) void lock(unsigned long steps)
{
	while (steps--)
		__atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED);
}

/* The lines fit any L2, so only the translations miss. Every other step stays in the L2 TLB. */
static __attribute__((noinline)) void roam(unsigned long steps)
{
	size_t part = ALIASED_PAGES * PAGE_BYTES;
	char *pages = mmap(NULL, PAGES * PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("pages", 0);

	if (pages == MAP_FAILED || fd < 0 || ftruncate(fd, (off_t)part))
		err(1, "cannot make memory");
	for (size_t at = 0; at < PAGES * PAGE_BYTES; at += part)
		if (mmap(pages + at, part, PROT_READ, MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd,
			 0) == MAP_FAILED)
			err(1, "cannot map memory");
	while (steps--) {
		size_t page = steps % 2 ? steps / 2 % PAGES : steps / 2 % 256;

		(void)*(volatile char *)&pages[page * PAGE_BYTES + page % ALIASED_PAGES * 64];
	}
}

static __attribute__((noinline)) void sprawl(unsigned long steps)
{
	for (steps /= JUMPS; steps; steps--)
		asm volatile(".rept %c0\n jmp 1f\n .balign 64\n1:\n .endr" : : "i"(JUMPS));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(unsigned long steps);
	} causes[] = {
		{ "guess", guess }, { "straddle", straddle }, { "lock", lock },
		{ "roam", roam },   { "sprawl", sprawl },
	};

	for (size_t i = 0; argc > 1 && i < sizeof(causes) / sizeof(*causes); i++) {
		if (!strcmp(argv[1], causes[i].name)) {
			causes[i].run(argument(argc, argv, 2, 5000) * 1000);
			return 0;
		}
	}
	errx(2, "give guess, straddle, lock, roam or sprawl");
}
