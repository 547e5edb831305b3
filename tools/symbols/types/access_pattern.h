/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the address of a load or store changes from one round of a loop to the next. Samples lie too
 * far apart to show that, so it is told from the loop's instructions. It needs no debug info.
 */
#ifndef ZIBS_ACCESS_PATTERN_H
#define ZIBS_ACCESS_PATTERN_H

#include "symbols/types/loops.h"

/* What is computed from two of these is of the later kind. */
enum pattern_kind {
	PATTERN_INVARIANT,
	PATTERN_STRIDED,   /* a[i] */
	PATTERN_INDIRECT,  /* a[b[i]], a[hash(b[i])] or *b[i] */
	PATTERN_IRREGULAR, /* anything else, or not known */
	PATTERN_CHASED,	   /* p->x, where each round sets p = p->next */
};

/* A number that only the running program knows, such as the length of a matrix's rows. */
#define AT_RUN_TIME INT64_MIN

struct access_pattern {
	enum pattern_kind kind;
	int64_t stride; /* in bytes, if it is strided; may be AT_RUN_TIME */
};

/* @instruction is one of @loop's, and accesses memory. */
struct access_pattern access_pattern_in(const struct loop *loop, size_t instruction);

#endif
