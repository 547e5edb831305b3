/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Some of a trace's samples, and expectations of them. Conditions are written as for --where. */
#ifndef ZIBS_VALIDATE_SUBSET_H
#define ZIBS_VALIDATE_SUBSET_H

#include "validate/fixture.h"

/* A subset lasts until its check ends. */
struct subset {
	struct fixture *fixture;
	const struct trace *trace;
	const char *name;
	size_t count;
	const struct zibs_sample **samples;
};

typedef bool (*sample_test)(const struct zibs_sample *sample, const void *arg);

#define for_each_site(each, trace)                                            \
	for (const struct site *(each) = workload_site((trace)->workload, 0); \
	     (each) != workload_site((trace)->workload, (trace)->workload->sites->len); (each)++)

struct subset all_of(struct fixture *fixture, const struct trace *trace);
/* Those in the workload's code; at one instruction; at the access that walks. */
struct subset in_code(struct fixture *fixture, const struct trace *trace);
struct subset at_site(struct fixture *fixture, const struct trace *trace, const struct site *site);
struct subset at_walk(struct fixture *fixture, const struct trace *trace);
__printf(2, 3) struct subset those(struct subset from, const char *condition, ...);

/* In percent; 0 of nothing. */
double share(struct subset of, const char *condition);
/* Of the samples that have @field; 0 if none has. */
uint64_t median(struct subset of, enum zibs_field field);

/* In percent. */
struct bounds {
	double least;
	double most;
};

#define BETWEEN(least, most) ((struct bounds){ least, most })
#define ALWAYS BETWEEN(100, 100)
#define NEVER BETWEEN(0, 0)
#define MOSTLY BETWEEN(50, 100)
#define NEARLY_ALWAYS BETWEEN(90, 100)
#define OFTEN BETWEEN(10, 100)
#define AT_TIMES BETWEEN(0.01, 100)

/*
 * A miss comes with the registers of a few offenders. ALWAYS and NEVER hold of an empty subset;
 * other bounds need enough samples to judge by.
 */
__printf(3, 4) void expect_that(struct subset of, struct bounds bounds, const char *condition, ...);
void expect_test(struct subset of, struct bounds bounds, const char *claim, sample_test test,
		 const void *arg);
bool expect_enough(struct subset of);
/* For a count that may be short: skips the check if @trace is known to lack samples. */
void need_whole(struct fixture *fixture, const struct trace *trace);

#endif
