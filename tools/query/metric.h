/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures of a row: each is a formula over two tallies, and a line in a table of data. */
#ifndef ZIBS_METRIC_H
#define ZIBS_METRIC_H

#include "lib/recording.h"

/*
 * What to add up. @where, in the language of --where, may test only what a sample's class settles:
 * flags and choices from the registers, and whether a latency is known.
 */
struct tally_spec {
	const char *where; /* NULL for every sample */
	const char *sum;   /* a field, where it is valid; NULL to count samples */
	bool timer; /* of a timer's samples: the event's own, or those of the one beside it */
};

/* As a whole @where or @sum: the field that zibs_sample_latency() reads for the kind of event. */
#define LATENCY "latency"

struct tally {
	uint64_t plain;
	double weighted; /* by each sample's period */
};

enum formula {
	FORMULA_COUNT,	   /* @of, unweighted; unknown if no sample of the event is among @per */
	FORMULA_ESTIMATE,  /* @of */
	FORMULA_RATE,	   /* @of as a percentage of @per */
	FORMULA_MEAN,	   /* @of divided by @per */
	FORMULA_SHARE,	   /* @of as a percentage of the event's */
	FORMULA_SHARE_LOW, /* the ends of its 95% interval; @per sums the period */
	FORMULA_SHARE_HIGH,
	FORMULA_SHARE_ERROR, /* how far the farther end is */
};

/* What a metric needs of a recording, and a recording may lack. */
#define NEEDS_NO_FILTER (1U << 0)
#define NEEDS_NO_HOLES (1U << 1)
#define NEEDS_ZEN4 (1U << 2)
#define NEEDS_IBS (1U << 3)    /* other PMUs sample memory through filters of their own */
#define NEEDS_CHANCE (1U << 4) /* a probe takes every hit, and so has no sampling error */

/* The tables leave out what they do not need. */
#define TABLE_OF_METRICS _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")

#define KIND(name) (1U << ZIBS_EVENT_##name)
#define ANY_KIND (~0U)

struct metric {
	const char *name;
	unsigned int kinds; /* of events that have it */
	enum formula formula;
	struct tally_spec of;
	struct tally_spec per;
	unsigned int needs;
	/* 0 if a narrow terminal must show it; the higher, the sooner it goes. */
	unsigned int spare;
	const char *title;  /* of its column in text; NULL if it is for CSV and JSON alone */
	const char *legend; /* explains the column under the table */
};

/* Such tables end with a line of zeros. This one starts with samples and share. */
extern const struct metric report_metrics[];
extern const struct metric uprof_metrics[];

struct metric_tallies {
	struct tally of;
	struct tally per;
};

/* Return: NAN where it has no value. */
double metric_evaluate(const struct metric *metric, struct metric_tallies row,
		       struct metric_tallies total);

#endif
