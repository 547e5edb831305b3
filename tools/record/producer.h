/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The recorder itself only moves samples from the sampler to the writer. All else that a recording
 * holds comes from a producer, which the recorder calls at each step of the run.
 */
#ifndef ZIBS_PRODUCER_H
#define ZIBS_PRODUCER_H

#include "lib/file/writer.h"
#include "record/recorder.h"
#include "run/output_file.h"
#include "run/run.h"

/*
 * A new producer is a file that defines one, and a line here. They are called in this order, and
 * closed in the reverse, so each may use what those before it have put into the recorder.
 */
#define FOR_EACH_PRODUCER(DO)  \
	DO(bandwidth_producer) \
	DO(names_producer)     \
	DO(heap_producer)      \
	DO(stacks_producer)    \
	DO(regions_producer)   \
	DO(usage_producer)

enum record_step {
	STEP_PREPARE, /* before the command is forked, which inherits the environment */
	STEP_CLAIM,   /* after the fork, and before a byte is written that a refusal would strand */
	STEP_SAMPLER, /* the sampler exists, and its events are not written yet */
	STEP_OPEN,    /* the sampler and the writer exist */
	STEP_START,   /* sampling is about to begin */
	STEP_DRAINED, /* after each drain of the rings, also during a delay */
	STEP_CUT,     /* a file ends, though sampling goes on; see rotation.h */
	STEP_SEGMENT, /* a file may begin here, so it needs again what was written only once */
	STEP_STOP,    /* sampling has ended, and one more drain follows */
	STEP_FINISH,  /* after that drain */
	STEP_AMEND,   /* the run's only file is complete, and may still get attachments */
	STEP_COUNT,
};

/* No file has more. A producer can keep what it needs of each at its number modulo this. */
#define SEGMENTS_MAX 32

/* What the recorder shares with its producers. */
struct recorder {
	const struct record_options *options;
	struct output output;
	struct run run;
	struct zibs_sampler *sampler;
	struct zibs_writer *writer;
	struct held_files *held;
	/* These two start anew at each drain, and producers may lower them. */
	int interval_ms;     /* until the next drain */
	uint64_t pending_ns; /* samples from this time on may not have reached the writer yet */
	uint64_t drained_ns; /* when the last drain began */
	/* A run that is not cut into files has only segment 0. */
	uint64_t segment;	/* the number of the one that is being written */
	uint64_t first_segment; /* of the file that ends next */
	uint64_t needed_ns; /* at STEP_SEGMENT: no file will need anything from before this time */
	struct zibs_error err;
};

struct producer {
	size_t state_bytes; /* it starts as zeros */
	/* Any may be NULL. Return: 0, or an exit status after a message, which ends the recording.
	 */
	int (*steps[STEP_COUNT])(struct recorder *recorder, void *state);
	/* Once the writer is gone, whichever steps were reached. May be NULL. */
	void (*close)(void *state);
};

#define DECLARE_PRODUCER(name) extern const struct producer name;
FOR_EACH_PRODUCER(DECLARE_PRODUCER)

/* These two return 0, or an exit status after a message. The drain includes its step. */
int recorder_take_step(struct recorder *recorder, enum record_step step);
int recorder_drain(struct recorder *recorder);
/* Says that the writer has failed, by the recorder's error. Return: the exit status. */
int recorder_fail_output(const struct recorder *recorder);

#endif
