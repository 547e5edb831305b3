// SPDX-License-Identifier: GPL-2.0-or-later
/* Spins for a fifth of a second with $SECRET on the stack, between two return addresses. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile unsigned long sink;

/* On any CPU, an interrupt that comes during the first division finds the second one next. */
static inline __attribute__((always_inline)) void stir(unsigned long value)
{
	sink = ~sink / (value | 1) / (value | 2); /* the hot line */
}

static __attribute__((noinline)) void spin(const volatile char *bytes)
{
	while (clock() < CLOCKS_PER_SEC / 5)
		for (unsigned long i = 0; i < 1000000; i++)
			stir(i); /* the inlined call */
	sink += *bytes;
}

static __attribute__((noinline)) void hold(const char *secret)
{
	volatile char bytes[256];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = secret[i % strlen(secret)];
	spin(bytes);
	sink += *bytes;
}

int main(void)
{
	hold(getenv("SECRET") ?: "none");
	return 0;
}
