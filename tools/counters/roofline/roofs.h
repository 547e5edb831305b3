/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measures the roofs: the most FLOPs and bytes a second that a set of cores reaches. */
#ifndef ZIBS_ROOFS_H
#define ZIBS_ROOFS_H

#include "counters/roofline/core_set.h"
#include "counters/roofline/kernels.h"

enum roof {
	ROOF_SINGLE,
	ROOF_DOUBLE,
	ROOF_SCALAR,
	ROOF_L1,
	ROOF_L2,
	ROOF_L3,
	ROOF_DRAM_READ,
	ROOF_DRAM_UPDATE,
	ROOF_COUNT,
};

struct roof_kind {
	const char *name; /* in CSV and JSON */
	const char *words;
	enum kernel_kind kernel;
};

extern const struct roof_kind roof_kinds[ROOF_COUNT];

static inline bool roof_is_compute(enum roof roof)
{
	return roof < ROOF_L1;
}

struct roofs {
	uint32_t cores;
	const char *instructions;
	double giga[ROOF_COUNT]; /* GFLOP/s or GB/s; NAN for a cache that is missing or too small */
	size_t bytes[ROOF_COUNT]; /* that each core swept */
	bool disturbed;		  /* other tasks kept taking the cores, so the roofs are too low */
};

/* Takes about two seconds. */
int roofs_measure(struct roofs *roofs, const struct core_set *core_set, struct zibs_error *err);

#endif
