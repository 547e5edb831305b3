/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where in a binary's code a function or a line is. Each search appends to an array of places. */
#ifndef ZIBS_PROBE_PLACES_H
#define ZIBS_PROBE_PLACES_H

#include "probes/binaries.h"

enum place_kind {
	PLACE_FUNCTION,
	PLACE_RESOLVER, /* of a function that the loader picks for the CPU, as it does memcpy */
	PLACE_INLINED,
	PLACE_LINE,
};

struct code_place {
	enum place_kind kind;
	uint64_t address;   /* the linker's */
	Dwarf_Die copy;	    /* the entry of an inlined call */
	const char *symbol; /* interned; in place of the address, for places_in_kallsyms() */
};

/* How readily a function is taken to be the one that was meant. Each includes those before it. */
enum function_search {
	SEARCH_WHOLE_NAME,
	SEARCH_TAIL_OF_NAME, /* without its namespace, class or package */
	SEARCH_WITHOUT_SYMBOL,
};

/* With its overloads, the clones that the compiler has made, and the copies that it has inlined. */
void places_of_function(GArray *places, struct probed_binary *binary, const char *typed,
			enum function_search how);
/* For a kernel without its vmlinux, and for modules. */
void places_in_kallsyms(GArray *places, const char *typed);
/*
 * One for each function or inlined copy that has the line.
 * Return: whether the compiler has also put that statement elsewhere, as by unrolling a loop.
 */
bool places_of_line(GArray *places, struct probed_binary *binary, const char *file,
		    unsigned int line);

#endif
