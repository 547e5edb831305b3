/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the writer and the command need of a sampler beyond the public API. */
#ifndef ZIBS_SAMPLER_H
#define ZIBS_SAMPLER_H

#include "lib/recording.h"

#define ZIBS_SAMPLER_MAX_EVENTS 16
/* A sample reaches its ring within microseconds, unless a hypervisor takes the CPU just then. */
#define ZIBS_STRAGGLER_NS (NSEC_PER_SEC / 2)

/* One event to sample. What it leaves 0 comes from the sampler's options. */
struct zibs_event_request {
	struct zibs_event event; /* kind, flags, period, rate_hz, min_latency_cycles */
	/* For ZIBS_EVENT_OTHER, with event.name: as in struct perf_event_attr. */
	uint32_t perf_type;
	uint64_t perf_config;
};

/* What the command can ask for beyond the public options. */
struct zibs_sampler_extras {
	const struct zibs_event_request *requests; /* besides the units that the options name */
	size_t request_count;
	uint32_t recorders; /* like this one on the machine, if several start together */
	/* The options' CPUs are those that its tasks are bound to. Time on others is a gap. */
	bool bound;
	bool off_cpu; /* the wall clock is added as the last event, and a timer if there is none */
	bool rescued; /* a thread empties the module's rings while the reader is held up */
	bool timed;   /* where no event is named, a timer is taken beside IBS Op */
	/* For the events with ZIBS_EVENT_PROBE. It finds @probe_arg in its context. */
	const struct zibs_source_ops *probe_source;
	void *probe_arg;
};

int zibs_sampler_create_extra(const struct zibs_sampler_opts *opts,
			      const struct zibs_sampler_extras *extras, struct zibs_sampler **ret,
			      struct zibs_error *err);

const struct zibs_recording *zibs_sampler_recording(const struct zibs_sampler *sampler);
/* Before a writer is made: puts the target in other words, such as a command line. */
void zibs_sampler_name_target(struct zibs_sampler *sampler, const char *words);
/* Before the start: also follow mappings, forks and names, which only a recording needs. */
int zibs_sampler_want_sideband(struct zibs_sampler *sampler, struct zibs_error *err);
/* After that: the caller opens new binaries, and so must hear of them while their processes live.
 */
void zibs_sampler_want_code_soon(struct zibs_sampler *sampler);
/* Samples of events with ZIBS_EVENT_COPIES then go to @unwind, in place of a drain's sink. */
void zibs_sampler_set_unwinder(struct zibs_sampler *sampler, zibs_sample_fn unwind, void *arg);
/*
 * Before a writer is made: the events that have data addresses get ZIBS_EVENT_ALLOCATIONS, and
 * their samples go to @hold. Return: whether there is such an event.
 */
bool zibs_sampler_want_allocations(struct zibs_sampler *sampler, zibs_sample_fn hold, void *arg);
/* Sends a sample that was held on its way: to the unwinder, or else to @sink. */
int zibs_sampler_pass_on(struct zibs_sampler *sampler, const struct zibs_sample *sample,
			 const struct zibs_sink *sink);
/* Pours all that waits. The side-band that a sample needs comes in the same call or earlier. */
int zibs_sampler_drain(struct zibs_sampler *sampler, const struct zibs_sink *sink);
/* Has the next drain pour the totals and the unfinished waits too, which it does only now and then.
 */
void zibs_sampler_want_totals(struct zibs_sampler *sampler);
/* Whether the side-band comes from /proc, and so tells of things some time after they happen. */
bool zibs_sampler_polls(const struct zibs_sampler *sampler);
/* Makes zibs_sampler_fd() readable while @fd is, too. */
int zibs_sampler_wake_for(struct zibs_sampler *sampler, int fd, struct zibs_error *err);
/* How long a caller may wait between drains. */
int zibs_sampler_interval_ms(const struct zibs_sampler *sampler);

/* Where zibs departed from what was asked, a sentence each, from @index 0; NULL past the last. */
const char *zibs_sampler_note(const struct zibs_sampler *sampler, size_t index);
/* Over all CPUs and events but a timer beside Op, as of the last drain or stop. A member may be
 * ZIBS_UNKNOWN. */
void zibs_sampler_totals(const struct zibs_sampler *sampler, struct zibs_unit_totals *sum);
/* Adds those of one event to @sum. */
void zibs_sampler_add_totals(const struct zibs_sampler *sampler, uint32_t event,
			     struct zibs_unit_totals *sum);
/* The CPU time that a bound target spent on other CPUs. It is among each event's gaps. */
uint64_t zibs_sampler_elsewhere_ns(const struct zibs_sampler *sampler);
/* How many processes ran a set-uid program, and so lost their perf events. */
uint64_t zibs_sampler_escapes(const struct zibs_sampler *sampler);
const struct zibs_run_totals *zibs_sampler_run(const struct zibs_sampler *sampler);

#endif
