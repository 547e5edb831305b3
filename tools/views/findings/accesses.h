/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What advice rests on: for each instruction of a finding's function, the data that it touched, how
 * often it missed, and how its address changes in the loops around it.
 */
#ifndef ZIBS_FINDINGS_ACCESSES_H
#define ZIBS_FINDINGS_ACCESSES_H

#include "symbols/types/access_pattern.h"
#include "views/findings/parts.h"

#define SMALL_PAGE 4096

/* The samples of one instruction on one kind of data. */
struct sampled_access {
	uint64_t offset;    /* in the binary; 0 if the finding is about no one function */
	size_t instruction; /* in the function's code, or NO_INSTRUCTION */
	const struct data_names *data; /* never NULL */
	double samples;
	double misses;	/* those that fetched a cache line */
	double trouble; /* its part of the finding's kind of trouble in the function, from 0 to 1 */
	/* With much trouble: the loops around it from the inside out, and its pattern in each. */
	GPtrArray *loops;
	struct access_pattern patterns[LOOP_DEPTH_MAX];
};

struct accesses_of_finding {
	const struct candidate *candidate;
	struct symbolizer *symbolizer;
	struct object *object; /* NULL if the function's code is not to be had */
	struct disassembly code;
	GArray *all; /* of struct sampled_access; the most troubled first */
	/* These are parts of the trouble too. */
	double in_kernel;
	double from_dram;
	bool on_small_pages; /* nearly all that missed the L1 TLB, of enough that tell */
	int node;	     /* whose CPUs make nearly all of the code's loads from DRAM, or -1 */
	struct where *troubled, *fetches_line; /* private */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a name */
#define for_each_access(access, accesses)                                                    \
	for (const struct sampled_access *access = (void *)(accesses)->all->data;            \
	     access < (struct sampled_access *)(accesses)->all->data + (accesses)->all->len; \
	     access++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Then run @scan. Release @accesses after a failure too. */
void accesses_collect(struct accesses_of_finding *accesses, struct scan *scan,
		      const struct candidate *candidate);
void accesses_release(struct accesses_of_finding *accesses);

/* NULL if it is in none, or has too little trouble to have been looked at. */
static inline const struct loop *innermost_loop(const struct sampled_access *access)
{
	return access->loops && access->loops->len ? access->loops->pdata[0] : NULL;
}

/* The user's line and function of an instruction, which may be NO_INSTRUCTION. */
struct own_frame accesses_own_frame(const struct accesses_of_finding *accesses, size_t instruction);

#endif
