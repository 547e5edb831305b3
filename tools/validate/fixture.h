/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fixture that checks run in: the CPU, the workloads, their traces and the verdict so far. Once
 * a check is skipped or a run has failed, traces are empty and expectations do nothing, so checks
 * need not test for errors.
 */
#ifndef ZIBS_VALIDATE_FIXTURE_H
#define ZIBS_VALIDATE_FIXTURE_H

#include <sched.h>

#include "base/diag.h"
#include "base/formatted.h"
#include "lib/sampler/cpuset.h"
#include "validate/trace.h"

/* The verdict so far of the check that is running. */
struct verdict {
	GPtrArray *lines;  /* every measurement; those that miss their bounds start with MISSED */
	GPtrArray *traces; /* that it looked at */
	bool missed;
	bool broken; /* it could not record */
	char *skipped;
	unsigned int erratum; /* that accounts for the result */
};

#define MISSED "! "
#define DETAIL "  " /* starts a line about the miss before it */

struct fixture {
	struct zibs_cpu cpu;
	struct zibs_topology topology;
	struct zibs_cpuset allowed;
	unsigned int bound_to;
	enum zibs_source source;
	bool force_fetch; /* try it though CPUID does not announce it */
	struct workload *workloads[WORK_COUNT];
	GPtrArray *traces;
	GPtrArray *scratch; /* freed after each check */
	struct trace nothing;
	struct verdict verdict;
};

/* An empty fixture that knows nothing of the machine. */
void fixture_init(struct fixture *fixture, enum zibs_source source, unsigned int cpu);
/* @cpu is -1 for the one that this runs on. ZIBS_SOURCE_AUTO is the module, or else perf. */
int fixture_open(struct fixture *fixture, enum zibs_source source, int cpu, struct zibs_error *err);
void fixture_close(struct fixture *fixture);
void fixture_begin_check(struct fixture *fixture);

/* Binds the calling thread. Return: 0 or -errno. */
int bind_to_cpu(unsigned int cpu);
/* Return: 0 if samples can be had from @source. */
int source_works(enum zibs_source source, unsigned int cpu, struct zibs_error *err);

static inline bool fixture_stopped(const struct fixture *fixture)
{
	return fixture->verdict.skipped || fixture->verdict.broken;
}

struct workload *fixture_workload(struct fixture *fixture, enum workload_id id);
/* @request with its defaults spelt out. */
struct request fixture_fill_in(struct fixture *fixture, struct request request);
/* Equal requests on one CPU share one run. */
const struct trace *fixture_trace(struct fixture *fixture, struct request request);
#define TRACE(fixture, ...) fixture_trace(fixture, (struct request){ .workload = __VA_ARGS__ })

/* A text that lasts until the check ends. */
__printf(2, 3) const char *fixture_text(struct fixture *fixture, const char *format, ...);
__printf(2, 3) void fixture_skip(struct fixture *fixture, const char *reason, ...);
/* Records a measurement. Return: @within its bounds. */
__printf(3, 4) bool expect(struct fixture *fixture, bool within, const char *measurement, ...);

#endif
