/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The counts of blocks, moved to source lines. This is the tree that clang and gcc both read: a
 * function has lines, and a copy of each function that was inlined into it. Lines count from the
 * function's first, so that a profile outlives changes elsewhere in the file.
 */
#ifndef ZIBS_COUNTS_LINE_COUNTS_H
#define ZIBS_COUNTS_LINE_COUNTS_H

#include "query/counts/counts.h"

/* Each item of the trees below starts with its key, and is both the key and the value there. */
struct position {
	uint16_t line_offset;
	uint16_t discriminator;
	const char *name; /* of the function that is called there; NULL for a line */
};

struct callee_count {
	struct position at; /* only the name */
	double count;
	bool indirect;
};

struct line_count {
	struct position at;
	double count;
	GTree *callees; /* or NULL */
	/* The last function of the binary that had this line, and its part of @count. */
	const struct counted_function *last_function;
	double last_count;
};

struct function_count {
	struct position at;
	double entry_count; /* 0 where it is inlined */
	double bytes;	    /* of code that ran, with what is inlined into it */
	GTree *lines;
	GTree *inlined; /* of struct function_count */
};

/* What a compiler packs into one of DWARF's discriminators. */
struct discriminator {
	uint16_t base;
	uint16_t copies; /* for how many turns of a loop the code stands, unrolled or vectorised */
};

struct line_counts {
	GTree *functions;
	bool has_discriminators;
};

/* Fails if the binary lacks the debug info, for which @flags are the remedy. Release it even so. */
int line_counts_build(struct line_counts *lines, const struct counts *counts,
		      struct discriminator (*decode)(uint32_t packed), const char *flags,
		      struct zibs_error *err);
void line_counts_release(struct line_counts *lines);

/* The major version of the gcc that built the hottest function; 0 for any other compiler. */
unsigned int line_counts_gcc_version(const struct counts *counts);

/* The item of @tree that follows @item, or its first for NULL; or NULL. @tree may be NULL. */
void *counted_after(GTree *tree, const void *item);

/* NOLINTBEGIN(bugprone-macro-parentheses): @item is declared */
#define for_each_counted(type, item, tree) \
	for (type *item = counted_after(tree, NULL); item; item = counted_after(tree, item))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
