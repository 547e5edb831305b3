// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * callers MODE [THOUSANDS [TURNS]]: stacks that are known. In each turn, planted_caller causes four
 * fifths of the work. Many short turns keep a gap in the sampling from favouring one caller.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#include "workload.h"

#define FUNCTION static __attribute__((noinline, noipa))
/* After a call, this keeps it from becoming a jump. */
#define STAY() __asm__ volatile("")
#define DEEP_FRAMES 12

static unsigned long rounds;
static int zeros;

/* Its sum lives in memory, so that it has a frame. */
FUNCTION void checksum(void)
{
	volatile unsigned long sum = 0;

	for (unsigned long i = 0; i < rounds; i++)
		sum += i;
}

/* Not through libc, which keeps no frame pointer. */
FUNCTION void read_zeros(void)
{
	char buffer[1024];

	for (unsigned long i = 0; i < rounds; i += 100) {
		long result = SYS_read;

		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"(zeros), "S"(buffer), "d"(sizeof(buffer))
				 : "rcx", "r11", "memory");
	}
}

FUNCTION void read_clock(void)
{
	struct timespec now;

	for (unsigned long i = 0; i < rounds; i += 4)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

FUNCTION void handler(int number __attribute__((unused)))
{
	checksum();
	STAY();
}

FUNCTION void take_signal(void)
{
	(void)raise(SIGUSR1);
	STAY();
}

FUNCTION void descend(int depth) /* NOLINT(misc-no-recursion) */
{
	volatile char room[1024];

	room[0] = 0;
	if (depth)
		descend(depth - 1);
	else
		checksum();
	room[1] = room[0];
}

FUNCTION void go_deep(void)
{
	descend(DEEP_FRAMES);
	STAY();
}

/* These are so short that an interrupt seldom finds the one that was sampled. */
/* Few instructions, but two slow ones, between which a timer can land on any CPU. */
FUNCTION unsigned long tiny_leaf(unsigned long x)
{
	return x * 3 ^ ~x / (x | 1) / (x | 2);
}

FUNCTION unsigned long tiny_sibling(unsigned long x)
{
	return x * 5 ^ x >> 9;
}

FUNCTION unsigned long tiny_parent(unsigned long x)
{
	return tiny_leaf(x + 1) * 9 + 1;
}

FUNCTION void call_tiny(void)
{
	for (unsigned long i = 0; i < rounds; i += 4)
		tiny_sibling(tiny_parent(i));
}

static inline __attribute__((always_inline)) void inlined_helper(void (*work)(void))
{
	for (int i = 0; i < 4; i++)
		work();
	STAY();
}

FUNCTION void planted_caller(void (*work)(void))
{
	inlined_helper(work);
}

FUNCTION void minor_caller(void (*work)(void))
{
	work();
	STAY();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*work)(void);
	} modes[] = { { "plain", checksum },	 { "kernel", read_zeros }, { "clock", read_clock },
		      { "signal", take_signal }, { "deep", go_deep },	   { "tiny", call_tiny } };

	rounds = 1000 * argument(argc, argv, 2, 1000);
	zeros = open("/dev/zero", O_RDONLY);
	(void)signal(SIGUSR1, handler);
	for (size_t i = 0; argc > 1 && i < sizeof(modes) / sizeof(*modes); i++) {
		if (strcmp(argv[1], modes[i].name) != 0)
			continue;
		for (unsigned long turns = argument(argc, argv, 3, 4); turns; turns--) {
			minor_caller(modes[i].work);
			planted_caller(modes[i].work);
		}
		return 0;
	}
	errx(2, "usage: callers plain|kernel|clock|signal|deep|tiny [THOUSANDS [TURNS]]");
}
