/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Notes a command's regions in its recording. Of the entries and exits it keeps those that decide
 * the region of some sample, so a recording grows with its samples and not with the calls.
 */
#ifndef ZIBS_REGIONS_TRACER_H
#define ZIBS_REGIONS_TRACER_H

#include "lib/file/writer.h"

struct region_tracer;

/* Before the command is forked. Return: NULL if it cannot be had; the rest accept that. */
struct region_tracer *region_tracer_new(struct zibs_error *err);
void region_tracer_free(struct region_tracer *tracer);
/* It must see the samples that @writer takes, and the execs unless they are found late. */
void region_tracer_tap(struct region_tracer *tracer, struct zibs_writer *writer,
		       bool execs_are_timed);
/* After each drain of the writer. Samples from @held_ns on may still be on their way to it. */
void region_tracer_drain(struct region_tracer *tracer, uint64_t held_ns);
/* Return: @interval_ms, or less if the tracer cannot wait that long. */
int region_tracer_interval_ms(const struct region_tracer *tracer, int interval_ms);
/* After the last sample. */
void region_tracer_finish(struct region_tracer *tracer);

struct region_losses {
	uint64_t changes;
	uint64_t threads;
};

struct region_losses region_tracer_losses(const struct region_tracer *tracer);
/* Adds the regions so far, if any were used. What was lost @before belongs to an earlier file. */
void region_tracer_attach(struct region_tracer *tracer, struct zibs_writer *writer,
			  struct region_losses before);
/* Promises that no sample from before @time_ns will go into another file. */
void region_tracer_forget_before(struct region_tracer *tracer, uint64_t time_ns);
/* At the very end: says what went wrong. */
void region_tracer_warn(struct region_tracer *tracer);

#endif
