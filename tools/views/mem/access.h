/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How memory.c reads each load and store, for collectors whose sums must agree with its tables. */
#ifndef ZIBS_MEM_ACCESS_H
#define ZIBS_MEM_ACCESS_H

#include "views/mem/memory.h"

#define MEMORY_REGS (1U << ZIBS_OP_LIN_ADDR | ZIBS_WANT_STACKS)
#define NODE_UNKNOWN 2 /* beside local and remote */

/* What a sample's class settles of its access, and whether it has a latency: one word of a key. */
union memory_outcome {
	uint64_t word;
	struct {
		bool load, store, prefetch, timed;
		uint8_t level, node, tlb;
		uint8_t start; /* of a site: 1 plus its struct's offset in a cache line, or 0 */
	};
};

/* Fills in the word of each selected sample's outcome. Return: those that load or store. */
uint64_t memory_find_accesses(const struct tile *tile, uint64_t *outcomes);
/* Sets the sums of a bin, as weigh_sample() does. Return: the latency, or 0. */
uint64_t memory_weigh(const struct zibs_sample *sample, union memory_outcome outcome, double *sums);
struct memory_tally memory_tally_of(union memory_outcome outcome, const double *sums);
/* What a struct memory_row has for the resolver's sample. */
const struct memory_code *memory_code_of(struct resolver *resolver);
size_t latency_bucket_of(uint64_t cycles);

#endif
