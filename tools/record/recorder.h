/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins a run, a sampler and an output file into one recording. */
#ifndef ZIBS_RECORDER_H
#define ZIBS_RECORDER_H

#include "record/events.h"
#include "record/rotation_options.h"
#include "run/targets.h"

struct record_options {
	struct zibs_sampler_opts sampler; /* without its target */
	struct events events;
	bool count_ops;		/* said in so many words, so it holds for the events too */
	GPtrArray *probe_texts; /* these two may be NULL */
	GPtrArray *probes;
	struct targets targets;
	const char *output;
	uint64_t max_bytes; /* 0 for no limit */
	struct rotation_options rotation;
	bool bandwidth;
	bool off_cpu;
	bool heap;
	bool quiet;
};

/* Return: the exit status. */
int recorder_run(const struct record_options *options);

#endif
