// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "lib/util.h"
#include "rings.h"

#define LONGEST_SLEEP_NS (100 * NSEC_PER_MSEC) /* as zibs_sampler_interval_ms() says */
#define TASKS_ON_ITS_CPU 2

struct zibs_limits default_limits(uint32_t cpus)
{
	return (struct zibs_limits){ .cpus = cpus,
				     .sideband_cpus = cpus,
				     .machine_cpus = cpus,
				     .recorders = 1,
				     .perf_rate_hz = 100000,
				     .module_bytes = 1024ULL << 20,
				     .user_lock_bytes = cpus * (516ULL << 10),
				     .process_lock_bytes = 8 << 20 };
}

int plan_for(struct zibs_plan *plan, struct zibs_limits limits, struct zibs_sampler_opts opts)
{
	static struct zibs_cpu *cpu;

	if (!cpu && zibs_cpu_from_name("zen5", &cpu, NULL))
		return -ENOMEM;
	*plan = (struct zibs_plan){ .cpu = cpu, .limits = limits };
	return zibs_plan_init(plan, &opts, NULL, 0, NULL) ?: zibs_plan_fit_ibs(plan, NULL);
}

/* In samples. */
struct ring {
	uint64_t taken; /* by the hardware: these were either kept or lost */
	uint64_t held;
	uint64_t marked;
};

/* Return: how many were lost since the last call for this ring. */
static uint64_t fill(const struct simulation *simulation, struct ring *ring, uint64_t now_ns)
{
	uint64_t fresh = now_ns * simulation->rate_hz / NSEC_PER_SEC - ring->taken;
	uint64_t kept = MIN(fresh, simulation->ring_samples - ring->held);

	ring->taken += fresh;
	ring->held += kept;
	return fresh - kept;
}

uint64_t simulate_rings(const struct simulation *simulation)
{
	uint64_t wakeup_ns = simulation->ring_samples / 2 * NSEC_PER_SEC / simulation->rate_hz;
	g_autofree struct ring *rings = g_new0(struct ring, simulation->cpus);
	uint64_t now_ns = 0, marked_ns = 0, pause_ns = simulation->pause_ns, lost = 0;

	while (now_ns < simulation->length_ns) {
		now_ns = MAX(now_ns, MIN(marked_ns + wakeup_ns, now_ns + LONGEST_SLEEP_NS));
		if (now_ns >= simulation->length_ns / 2) {
			now_ns += pause_ns;
			pause_ns = 0;
		}
		marked_ns = now_ns;
		for (uint32_t cpu = 0; cpu < simulation->cpus; cpu++) {
			lost += fill(simulation, &rings[cpu], now_ns);
			rings[cpu].marked = rings[cpu].held;
		}
		for (uint32_t cpu = 0; cpu < simulation->cpus; cpu++) {
			now_ns += TASKS_ON_ITS_CPU *
				  simulation->drain(cpu, rings[cpu].marked, simulation->arg);
			lost += fill(simulation, &rings[cpu], now_ns);
			rings[cpu].held -= rings[cpu].marked;
		}
	}
	return lost;
}
