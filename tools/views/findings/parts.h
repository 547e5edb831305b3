/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Private to findings, which are made in five steps: costs.c adds up each rule's cost during the
 * report's scan, and times.c each function's time; findings.c and sharing.c choose the candidates;
 * advice.c finds what to change; details.c reads their samples again for data and rates; and
 * words.c writes the sentences.
 */
#ifndef ZIBS_FINDINGS_PARTS_H
#define ZIBS_FINDINGS_PARTS_H

#include "views/findings/findings.h"
#include "views/findings/rules.h"
#include "views/findings/times.h"

#define UNITS 2 /* ZIBS_EVENT_OP and ZIBS_EVENT_FETCH */
/* Of a larger recording, the pass for details reads only about this many samples. */
#define DETAIL_SAMPLES 200000

/* One freak latency adds more to the error than to the sum, and must not hide the others. */
#define COST_CAP_CYCLES 512

#define DATA_NAMED 3
#define NEARLY_ALL 0.9

/* Of some samples; but for their number, each by its period. */
struct cost {
	uint64_t samples;
	double events;
	double cycles;
	double variance; /* of @cycles */
	/* The same with no sample above COST_CAP_CYCLES, or zeros. */
	double capped_cycles;
	double capped_variance;
};

/* A rule's samples at one instruction. */
struct site {
	const struct rule *rule;
	size_t input;
	struct place place;
	struct cost cost;
};

/* What the report's pass found. */
struct rule_costs {
	const struct selection *selection; /* of the sites */
	struct selection whole;		   /* of the run and the totals */
	double *run[UNITS]; /* by input: the ops and the fetches against which costs are measured */
	uint64_t run_samples;
	struct code_times times;
	struct cost totals[RULES_MAX];
	struct site *sites;
	size_t site_count;
};

#define SPREAD_LEADERS 3

/* A finding before it is put into words. */
struct candidate {
	const struct rule *rule;
	struct cost cost;
	double run;	   /* ops or fetches */
	double share;	   /* of all miss latency, if that is its cost; else of all the rule's */
	size_t input;	   /* where it is worst */
	double time_share; /* of the run, from 0 to 1, in the code that it is about; or NAN */
	const struct place *worst; /* in that input; NULL for cache lines */
	struct code_names code;
	const char *line; /* the innermost; with an own line, the worst of those under it */
	struct own_frame own;
	bool own_is_caller; /* it was found on the stack, as @code is all the library's */
	bool spread;	    /* over the whole run, so that it has no code */
	/* If it is spread: the few functions that have most of it, or none. */
	const char *leaders[SPREAD_LEADERS];
	const struct data_names *data[DATA_NAMED]; /* the commonest first; then NULL */
	/* These two are from the pass for details, and NAN if it saw too few samples. */
	double data_share; /* of all that is named */
	double rate;	   /* among the rule's samples to compare with */
	size_t cache_lines;
	size_t threads;
	const struct function *function; /* that has @worst, or NULL */
	const char *advice;
	const char *change;	  /* the advice in words, interned */
	const char *advised_line; /* the own line of the access that it is about, or NULL */
};

static inline void cost_merge(struct cost *into, const struct cost *from)
{
	into->samples += from->samples;
	into->events += from->events;
	into->cycles += from->cycles;
	into->variance += from->variance;
	into->capped_cycles += from->capped_cycles;
	into->capped_variance += from->capped_variance;
}

/* Whether even the lower confidence bound reaches @least cycles for each of @run ops or fetches. */
bool cost_matters(const struct cost *cost, double least, double run);

void rule_costs_free(struct rule_costs *costs);
/* Whether the event's samples are a fair draw of ops or fetches. */
bool findings_can_use(const struct zibs_event *event);

/* Appends to @candidates, and adds to @explained the symbols whose troubles contention explains. */
int candidates_of_sharing(const struct rule_costs *rule_costs, GArray *candidates,
			  GHashTable *explained, struct zibs_error *err);
/* Fills in the data and rates. */
int candidates_add_details(const struct selection *selection, struct candidate *candidates,
			   size_t count, struct zibs_error *err);
/* Whether the current sample, of the candidate's input, is in its function; and then, where. */
bool candidate_has_sample(const struct candidate *candidate, struct resolver *resolver,
			  uint64_t *offset);
int candidates_add_advice(const struct selection *selection, struct candidate *candidates,
			  size_t count, struct zibs_error *err);
/* The change, interned, for a line that is shared falsely. */
const char *advise_padding(const struct contended_line *line);
void candidate_put_into_words(struct finding *finding, const struct candidate *candidate,
			      const struct selection *selection,
			      const struct findings_options *options);
/* "zibs @words", narrowed to @condition, which may be NULL, and as the user has; for g_free(). */
char *finding_command(const char *words, const char *condition, const struct input *input,
		      const struct findings_options *options);
void finding_release(struct finding *finding);

/* Findings about waits are made apart, in wait_*.c. This puts them among the others. */
int findings_add_waits(struct findings *findings, const struct selection *selection,
		       const struct findings_options *options, struct zibs_error *err);

#endif
