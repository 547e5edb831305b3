/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program and its data, laid out in memory and ready to run. */
#ifndef ZIBS_VALIDATE_WORKLOAD_H
#define ZIBS_VALIDATE_WORKLOAD_H

#include <glib.h>

#include "validate/memory.h"
#include "validate/programs.h"

enum workload_id {
	WORK_ADDS,
	WORK_MIX,
	WORK_MICROCODE,
	WORK_SYSCALLS,
	WORK_L1,
	WORK_L2,
	WORK_L3,
	WORK_DRAM,
	WORK_DRAM_STORES,
	WORK_ONE_LINE,
	WORK_L2_TLB,
	WORK_PAST_TLB,
	WORK_2M_PAGE,
	WORK_1G_PAGE,
	WORK_NEAR_JUMPS,
	WORK_2M_JUMPS,
	WORK_FAR_JUMPS,
	WORK_FLUSH,
	WORK_COUNT,
};

/* One instruction where it lies. */
struct site {
	const struct step *step;
	uint64_t address;
	uint64_t target; /* of a branch, if taken */
};

struct workload {
	const char *name;
	struct buffer code;
	struct buffer data;
	GArray *sites;	 /* of struct site, by address; empty for a chain of jumps */
	uint64_t length; /* instructions in an iteration */
	uint64_t stride; /* between the accesses of a walk, or the jumps of a chain */
	uint64_t mask;
	uint64_t state;
	double per_second; /* instructions */
};

/* Builds it for @cpu, which the caller is bound to. */
struct workload *workload_new(enum workload_id id, unsigned int cpu, struct zibs_error *err);
void workload_free(struct workload *workload);
/* Runs it over all of its data, and then times it. */
void workload_warm_up(struct workload *workload);
/* Return: the instructions that it ran, which is about @instructions. */
uint64_t workload_run(struct workload *workload, uint64_t instructions);

static inline bool workload_holds(const struct workload *workload, uint64_t ip)
{
	return ip - (uintptr_t)workload->code.start < workload->code.size;
}

static inline const struct site *workload_site(const struct workload *workload, size_t index)
{
	return &g_array_index(workload->sites, struct site, index);
}

#endif
