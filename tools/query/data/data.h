/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What data a load or store touched: its mapping, its variable, its type and member. */
#ifndef ZIBS_DATA_H
#define ZIBS_DATA_H

#include <stdbool.h>
#include <stdint.h>

#define DATA_STACK "[stack]"

struct layout;
struct resolver;

/*
 * Equal answers have one address, from whichever thread, and last as long as the program. Texts
 * are interned, and NULL where they are unknown.
 */
struct data_names {
	/*
	 * The most that is known: "struct order.next +128", "node of std::map<int, Order>",
	 * "counter", "double b[]" or "[heap]".
	 */
	const char *data;
	const char *mapping;  /* "[heap]", "[stack]", "[anon]", "[kernel]", or a file's last name */
	const char *variable; /* a global, static or thread-local one */
	const char *type;     /* "struct order" or "double"; of an array, its elements' */
	const char *member;   /* "next", "stats.hits" or "slots[].key" */
	const char
		*part; /* in place of a member, if @type is a container: "node", "key" and so on */
	/* With a member: the struct, and the member's offset in it with every index at 0. */
	const struct layout *layout;
	uint64_t offset;
	/* With `record --heap`: "4.0 MiB from table.c:5 via app.c:7", or "blocks from list.c:9". */
	const char *block;
	const char *alloc_site;
	const char
		*alloc_stack; /* only of a large block: each call that makes those is kept apart */
	const struct data_names *without_block; /* NULL unless there is a block */
};

/*
 * Of the resolver's current sample. Never NULL: all is unknown of an op that touched no memory.
 * The scan must ask for the address registers, as selection_regs() does for ZIBS_FIELD_DATA_ADDR.
 */
const struct data_names *resolver_data(struct resolver *resolver);
/* Where the struct starts that it touched. Return: false without a member, or if that is unknown.
 */
bool resolver_struct_address(struct resolver *resolver, uint64_t *address);

#endif
