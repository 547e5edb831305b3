/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is wrong with a workload, in a few statements. See Documentation/reference/methods.md. */
#ifndef ZIBS_FINDINGS_H
#define ZIBS_FINDINGS_H

#include "query/scan.h"

#define FINDINGS_MAX 5

/* Texts hold users' names, so any byte. */
struct finding {
	const char *kind; /* the rule's name, such as "dram" or "false_sharing" */
	char *statement;
	char *evidence;
	char *command;	    /* quoted for a shell */
	uint64_t samples;   /* that it rests on */
	const char *symbol; /* this and the rest are interned, or NULL if it names none */
	const char *dso;
	const char *line;
	const char *data;
};

struct findings {
	struct finding items[FINDINGS_MAX];
	size_t count;
	/* A sentence if the recording cannot bear findings: why, and how to record one that can. */
	const char *why_not;
};

/*
 * Gathers in a scan that is made anyway: show findings_observe() every tile of @selection's
 * samples, from threads below @thread_count, and then conclude. @options select the same samples
 * for the commands that findings name.
 */
struct findings_watch;
struct findings_watch *findings_watch_new(const struct selection *selection, size_t thread_count);
void findings_watch_free(struct findings_watch *watch);
void findings_observe(const struct scan_block *block, size_t thread, void *arg);

/* What the user typed to select the samples, which each next command repeats. Any may be NULL. */
struct findings_options {
	const char *time;
	const char *where;
	const char *symfs;
};

/* Release @findings after a failure too. */
int findings_conclude(struct findings *findings, struct findings_watch *watch,
		      const struct findings_options *options, struct zibs_error *err);
void findings_release(struct findings *findings);

#endif
