/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with a workload, in a few statements. See Documentation/reference/methods.md. */
#ifndef ZIBS_FINDINGS_H
#define ZIBS_FINDINGS_H

#include "query/scan.h"
#include "symbols/lines/own_code.h"

#define FINDINGS_MAX 10

/* Texts hold users' names, so any byte. */
struct finding {
	const char *kind; /* the rule's name, such as "dram" or "false_sharing" */
	char *statement;
	char *evidence;
	const char *advice; /* such as "split"; NULL if no change is known to help */
	char *change;	   /* that advice in words, with its reason and the most that it can gain */
	char *command;	   /* quoted for a shell */
	uint64_t samples;  /* that it rests on */
	double time_share; /* percent of the run's time in its code, which bounds any gain; or NAN
			    */
	const char *symbol; /* this and the rest are interned, or NULL if it names none */
	const char *dso;
	const char *line;
	struct own_frame own;
	const char *data;
};

struct findings {
	struct finding items[FINDINGS_MAX];
	size_t count;
	/* A sentence if the samples cannot bear findings: why, and how to record some that can. */
	const char *why_not;
	bool has_waits;		  /* those were judged, even if @why_not speaks of the rest */
	struct rule_costs *costs; /* private */
};

/* Then run @scan, and conclude. Release @findings after a failure too. */
void findings_collect(struct findings *findings, struct scan *scan);

/* What the user typed to select the samples, which each next command repeats. Any may be NULL. */
struct findings_options {
	const char *time;
	const char *where;
	const char *symfs;
};

/* It may read a part of the samples again, for those about which it has something to say. */
int findings_conclude(struct findings *findings, const struct findings_options *options,
		      struct zibs_error *err);
void findings_release(struct findings *findings);

#endif
