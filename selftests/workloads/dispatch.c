// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * dispatch [TURNS [stop]]: a loop whose counts are known. Of its indirect calls, three in four go
 * to often(). One turn in eight takes the rare branch. With a second argument it first stops, for
 * `step`.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define TABLE_ITEMS 1024

static volatile unsigned long sink, divisor = 1000003;
int table[TABLE_ITEMS];

static NOINLINE void never(void)
{
	puts("the sum was 0");
}

static unsigned long seldom(unsigned long value)
{
	return value % divisor + 1; /* divides */
}

static unsigned long often(unsigned long value)
{
	return (unsigned long)((unsigned __int128)value * divisor >> 64) + 7; /* multiplies */
}

static unsigned long (*volatile handlers[4])(unsigned long) = { often, often, often, seldom };

static inline void publish(unsigned long value)
{
	sink = value; /* inlined */
}

static NOINLINE unsigned long dispatch(unsigned long turns)
{
	unsigned long sum = 1;

	for (unsigned long i = 0; i < turns; i++) {
		sum += handlers[i % 4](sum); /* calls */
		if (i % 8 == 0)
			publish(sum); /* rare */
		if (!sum)
			never(); /* cold */
	}
	return sum;
}

static NOINLINE int add_up(int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++)
		sum += table[i]; /* vectorised */
	return sum;
}

int main(int argc, char **argv)
{
	unsigned long turns = argc > 1 ? strtoul(argv[1], NULL, 10) : 50000000;

	if (argc > 2)
		raise(SIGSTOP);
	printf("%lu\n", dispatch(turns) + add_up(turns < TABLE_ITEMS ? (int)turns : TABLE_ITEMS));
	return 0;
}
