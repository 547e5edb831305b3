/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adds up the samples of many recordings for each build of a binary, by instruction and by the way
 * that a branch went. The recordings may be of different machines, paths and periods.
 */
#ifndef ZIBS_COUNTS_BUILDS_H
#define ZIBS_COUNTS_BUILDS_H

#include "query/selection.h"

#define SITE_BRANCH (1U << 0)
#define SITE_TAKEN (1U << 1)
#define SITE_MISPREDICTED (1U << 2)
#define SITE_FUSED (1U << 3)
#define SITE_MICROCODE (1U << 4)

/* The samples of one instruction that had one outcome. */
struct site {
	uint64_t offset;
	int64_t distance; /* from there to the target; 0 for a return, or if not taken or unknown */
	uint64_t flags;	  /* SITE_* */
	double periods;	  /* their sum */
};

struct build {
	/* As the first recording that still leads to its file knows it. */
	const struct zibs_binary *binary;
	struct symbolizer *symbolizer;
	uint32_t index;

	struct map sites; /* each entry is a struct site */
	uint64_t samples;
	double periods;
	double squares; /* of the periods */
	const struct selection *last_recording;
	size_t recording_count;
	uint64_t duration_ns; /* of those recordings together; 0 if unknown */
};

/* Return: an empty array of struct build pointers, which owns them. */
GPtrArray *builds_new(void);
/* @selection has one recording and one wanted event, and must outlive @builds. */
int builds_add(GPtrArray *builds, const struct selection *selection,
	       void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err);

#endif
