/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The performance problems that findings look for. A new one is a row in rules.c. */
#ifndef ZIBS_FINDINGS_RULES_H
#define ZIBS_FINDINGS_RULES_H

#include "views/c2c/sharing.h"

#define RULES_MAX 24

#define RULE_SPREAD (1U << 0)	/* worth saying even if no one function has enough of it */
#define RULE_DATA (1U << 1)	/* the data is named */
#define RULE_SYMPTOM (1U << 2)	/* contention in the same function explains it */
#define RULE_SHARING (1U << 3)	/* about cache lines that are shared as @sharing says */
#define RULE_ANNOTATE (1U << 4) /* where there is a source line, that is the next command */
#define RULE_SLOW \
	(1U << 5) /* it may cost nothing, so the timer must show the function to be slow */
#define RULE_NEEDS_ADVICE (1U << 6) /* healthy code has it too, so it is said only with a cure */

/* In texts, {code}, {data}, {lines} and {share} are filled in: words.c says with what. */
struct rule {
	const char *name;
	enum zibs_event_kind kind;
	unsigned int flags;
	const char *where; /* its samples; as in struct tally_spec */
	const char *cost;  /* the field with the cycles that one costs */
	double assumed;	   /* the cycles, where no field tells */
	double least; /* cycles for each op or fetch of the run, below which it is not worth saying
		       */
	enum sharing sharing;
	const char *statement;
	const char *samples_are;
	const char *among; /* the samples at that code, of which its own are a part */
	const char *among_are;
	const char *command; /* after "zibs"; it is narrowed to the code that is named */
};

/* It ends with a row of zeros. The first only adds up all miss latency, and makes no statement. */
extern const struct rule finding_rules[];

#endif
