/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording of a large, busy machine, played through on a clock of its own. */
#ifndef ZIBS_TEST_RINGS_H
#define ZIBS_TEST_RINGS_H

#include "lib/sampler/budget.h"

/* The limits that a machine with so many CPUs has by default, for a user without privilege. */
struct zibs_limits default_limits(uint32_t cpus);
/* Settles @plan for a Zen 5. Return: 0, or the plan's refusal. */
int plan_for(struct zibs_plan *plan, struct zibs_limits limits, struct zibs_sampler_opts opts);

struct simulation {
	uint32_t cpus;
	uint32_t rate_hz;      /* of each CPU, all the time */
	uint64_t ring_samples; /* that a ring holds */
	uint64_t length_ns;
	uint64_t pause_ns; /* for which the recorder is held up once, halfway */
	/* Takes so many samples from that CPU's ring. Return: the CPU time that this took. */
	uint64_t (*drain)(uint32_t cpu, uint64_t count, void *arg);
	void *arg;
};

/*
 * The recorder shares its CPU with a busy task, and wakes when a ring is half full, as with perf;
 * the module wakes it sooner. Return: how many samples found their ring full.
 */
uint64_t simulate_rings(const struct simulation *simulation);

#endif
