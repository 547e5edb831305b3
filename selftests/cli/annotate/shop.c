// SPDX-License-Identifier: GPL-2.0-or-later
/* Never run: tests put samples on its lines, which they find by the comments. */
#include <stdlib.h>

#include "price.h"

struct order {
	struct order *next;
	long net;
};

volatile long tax;

long walk(const struct order *order);
void settle(long total);

__attribute__((noinline)) void settle(long total)
{
	if (total & 1) /* decides */
		exit(1);
}

__attribute__((noinline)) long walk(const struct order *order)
{
	long total = 0;

	while (order) {
		total += price_of(order->net); /* calls */
		order = order->next;	       /* misses */
	}
	settle(total); /* settles */
	return total;
}

int main(int argc, char **argv)
{
	return (int)walk((void *)argv[argc]);
}
