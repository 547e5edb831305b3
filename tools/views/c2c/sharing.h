/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether cores contend for one cache line, and how. See Documentation/reference/methods.md. */
#ifndef ZIBS_SHARING_H
#define ZIBS_SHARING_H

#include "query/data/data.h"
#include "query/data/line_access.h"
#include "symbols/lines/own_code.h"

#define SHARING_LEAST_TRANSFERS 3

enum sharing {
	SHARING_UNCLEAR,
	SHARING_FALSE,
	SHARING_TRUE,
	SHARING_BOTH = SHARING_FALSE | SHARING_TRUE,
	SHARING_NONE, /* of a use: no other thread's is in its way */
};

/* Of samples. One op can both load and store. */
struct access_counts {
	uint64_t samples;
	uint64_t loads;
	uint64_t stores;
	uint64_t transfers;
	uint64_t hitm;
	uint64_t timed; /* loads that missed L1 */
	struct {	/* each by its period */
		double transfers;
		double timed;
		double latency;
	} weighted;
};

/* One thread's accesses to the same bytes from one instruction. */
struct line_use {
	struct line_access first;
	struct access_counts counts;
	enum sharing sharing;
	/* Interned, or NULL. */
	const char *comm;
	const char *symbol;
	const char *dso;
	const char *line;
	struct own_frame own;
	const struct data_names *data;
};

struct contended_line {
	enum sharing sharing;
	bool per_cpu; /* the bytes that are shared falsely belong to CPUs, and not to threads */
	struct access_counts counts;
	size_t threads;
	size_t processes;
	struct line_use *uses; /* by offset; for g_free() */
	size_t use_count;
	const struct line_use *busiest;
};

struct sharing_context {
	const struct zibs_topology *topology;
	bool filtered; /* so that what the samples lack may still have happened */
};

/*
 * @accesses are all of one line's, by time.
 * Return: whether it is contended; @line is then filled in, but for the names.
 */
bool sharing_judge(struct contended_line *line, const struct line_access *accesses, size_t count,
		   const struct sharing_context *context);

void access_counts_merge(struct access_counts *into, const struct access_counts *from);

#endif
