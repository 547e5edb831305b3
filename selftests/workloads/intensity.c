// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * intensity [PASSES]: two regions. "lean" reads 32 MiB and does one FLOP for each line of 64
 * bytes; "dense" does as many in registers, after reading one line for every 4096.
 */
#include <sys/mman.h>
#include <zibs-region.h>

#include "workload.h"

#define LINES (1UL << 19)
#define LINE_DOUBLES 8
#define DENSE_FLOP_PER_LINE 4096

static double sum;

static __attribute__((noinline)) void add_up(const double *lines, size_t count, size_t times)
{
	double total = sum;

	for (size_t i = 0; i < count; i++) {
		for (size_t again = 0; again < times; again++)
			total += lines[i * LINE_DOUBLES];
	}
	sum = total;
}

int main(int argc, char **argv)
{
	size_t size = LINES * LINE_DOUBLES * sizeof(double);
	const double *lines = mmap(NULL, size, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (lines == MAP_FAILED)
		err(1, "cannot map %zu bytes", size);
	for (unsigned long pass = argument(argc, argv, 1, 4); pass; pass--) {
		zibs_region_begin("lean");
		add_up(lines, LINES, 1);
		zibs_region_end("lean");
		zibs_region_begin("dense");
		add_up(lines + LINES * LINE_DOUBLES / 4, LINES / DENSE_FLOP_PER_LINE,
		       DENSE_FLOP_PER_LINE);
		zibs_region_end("dense");
	}
	return sum != 0;
}
