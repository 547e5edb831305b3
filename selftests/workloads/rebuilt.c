// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * rebuilt [MILLIONS]: runs that many passes of a loop in steady(), and as many in grows(). Built
 * with -DREGRESSED, grows() makes half as many again, and both lie at other addresses.
 */
#include "workload.h"

#ifdef REGRESSED
#define GROWTH_PERCENT 150
#define ALIGNMENT 4096
#else
#define GROWTH_PERCENT 100
#define ALIGNMENT 16
#endif

static inline __attribute__((always_inline)) void spin(unsigned long passes)
{
	while (passes--)
		asm volatile("");
}

static __attribute__((noinline, aligned(ALIGNMENT))) void steady(unsigned long passes)
{
	spin(passes);
}

static __attribute__((noinline, aligned(ALIGNMENT))) void grows(unsigned long passes)
{
	spin(passes * GROWTH_PERCENT / 100);
}

int main(int argc, char **argv)
{
	unsigned long passes = argument(argc, argv, 1, 10) * MILLION;

	steady(passes);
	grows(passes);
	return 0;
}
