/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a workload once under IBS, and keeps its samples, losses and counts. */
#ifndef ZIBS_VALIDATE_TRACE_H
#define ZIBS_VALIDATE_TRACE_H

#include "validate/workload.h"

#define TRACE_PERIODS 1200

/* Zeros ask for Op samples of the source and CPU under test, at a period that suits the machine. */
struct request {
	enum workload_id workload;
	uint32_t flags; /* ZIBS_SAMPLER_* */
	uint32_t latency_cycles;
	enum zibs_source source;
	uint64_t period;
	double periods; /* the length of the run: this many times @period instructions */
};

struct trace {
	struct request request; /* with nothing left to a default */
	unsigned int cpu;
	struct workload *workload;
	struct zibs_recording recording;
	struct zibs_event events[ZIBS_UNIT_KINDS];
	GArray *samples; /* of struct zibs_sample: this thread's, in the kernel too */
	uint64_t others; /* samples of other tasks */
	uint64_t instructions;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t preempted_ns; /* of that time, when this thread did not run */
	/* What the source knows of these. */
	uint64_t filtered;
	uint64_t lost;
	uint64_t gaps;
	uint64_t stalls;
	uint64_t empty_nmis;
};

/* Warms @workload up and times it with IBS on, which on an emulator changes its speed. */
void trace_calibrate(struct workload *workload, enum zibs_source source, unsigned int cpu);
/* The period at which @workload gives some thousands of samples a second. */
uint64_t trace_period_for(const struct workload *workload, bool fetch);
/* The caller is bound to @cpu. */
int trace_record(const struct request *request, struct workload *workload, unsigned int cpu,
		 struct trace **recorded, struct zibs_error *err);
void trace_free(void *trace);
/* The workload and the settings, for g_free(). */
char *trace_describe(const struct trace *trace);
/* As `zibs decode` takes them, for g_free(). */
char *sample_registers(const struct zibs_sample *sample);

static inline const struct zibs_sample *trace_sample(const struct trace *trace, size_t index)
{
	return &g_array_index(trace->samples, struct zibs_sample, index);
}

#endif
