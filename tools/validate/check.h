/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a check of `zibs validate` is declared, and the helpers that groups of checks share. */
#ifndef ZIBS_VALIDATE_CHECK_H
#define ZIBS_VALIDATE_CHECK_H

#include <inttypes.h>

#include "validate/subset.h"

#define APM "AMD64 Architecture Programmer's Manual, volume 2, section 13.3"
#define LINUX_DRIVER(function) "Linux, arch/x86/events/amd/ibs.c, " function "()"
#define LINUX_HEADER(name) "Linux, asm/amd/ibs.h, union " name
#define HEURISTIC NULL

struct check {
	const char *name;
	void (*run)(struct fixture *fixture);
	uint32_t caps; /* ZIBS_CAP_* that it needs */
	/* What makes it architectural. A heuristic check has none, and cannot fail. */
	const char *basis;
	const char *summary;
};

/* Each ends with an empty check. */
extern const struct check driver_checks[];
extern const struct check period_checks[];
extern const struct check op_checks[];
extern const struct check memory_checks[];
extern const struct check fetch_checks[];
extern const struct check filter_checks[];

/* Runs that several groups share. */
#define MIX_PERIODS 3200
#define MIX_TRACE(fixture) TRACE(fixture, WORK_MIX, .periods = MIX_PERIODS)
#define FETCH_TRACE(fixture, ...) TRACE(fixture, __VA_ARGS__, .flags = ZIBS_SAMPLER_FETCH)
/* A run of one unit whose samples can be counted. */
const struct trace *counted_trace(struct fixture *fixture, uint32_t unit);

#define FROM_MEMORY "level in (dram, cxl, pmem)"

/* The events that the samples in the workload's code stand for, per instruction that it ran. */
double events_per_instruction(struct subset samples);
/* That physical addresses agree with the kernel's page tables, for the pages of @buffer. */
void expect_physical(struct fixture *fixture, struct request request, const struct buffer *buffer,
		     enum zibs_field virtual);

#endif
