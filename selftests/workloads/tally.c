// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * tally [THOUSANDS]: that many steps in tally(), most of whose ops cost nothing. One of its lines
 * misses every cache, and one branches at random; a comment marks each.
 */
#include <stdint.h>
#include <sys/mman.h>

#include "workload.h"

#define TABLE_BYTES (64UL << 20)

static volatile uint64_t small[8];

static __attribute__((noinline)) void tally(const volatile uint8_t *table, unsigned long steps)
{
	uint64_t random = 1;

	while (steps--) {
		random = random * 6364136223846793005 + 1442695040888963407;
		small[steps % 8] += small[0];
		small[1] = table[(random >> 30) % TABLE_BYTES]; /* misses */
		if ((int64_t)random < 0)			/* mispredicts */
			small[2] = random;
	}
}

int main(int argc, char **argv)
{
	uint8_t *table = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (table == MAP_FAILED)
		err(1, "cannot map the table");
	tally(table, argument(argc, argv, 1, 2000) * 1000);
	return 0;
}
