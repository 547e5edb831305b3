// SPDX-License-Identifier: GPL-2.0-or-later
/* Default rates and the sizes of rings, on machines that nobody has at hand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lib/util.h"
#include "support/rings.h"

#define BOTH (ZIBS_SAMPLER_OP | ZIBS_SAMPLER_FETCH)
#define STACKS ZIBS_SAMPLER_STACKS
#define COPIES ZIBS_SAMPLER_STACK_COPY
#define UNWOUND (STACKS | ZIBS_EVENT_UNWOUND)
#define KIB(count) ((uint64_t)(count) << 10)

static struct zibs_plan plan;

#define PLAN(limits, ...) \
	assert_int_equal(plan_for(&plan, limits, (struct zibs_sampler_opts){ __VA_ARGS__ }), 0)

static bool noted(const char *words)
{
	for (size_t i = 0; i < plan.notes.count; i++)
		if (strstr(plan.notes.text[i], words))
			return true;
	return false;
}

static void a_cpu_pays_one_percent(void **state)
{
	PLAN(default_limits(384), 0);
	assert_true(plan.events[0].rate_hz == 3331 && !plan.events[0].period && !plan.notes.count);
	PLAN(default_limits(2), .flags = BOTH);
	assert_true(plan.events[0].rate_hz == 1663 && plan.events[1].rate_hz == 1663);
	PLAN(default_limits(768), 0);
	assert_true(plan.events[0].rate_hz == 1733 && noted("keeps up with 768 busy CPUs"));
	PLAN(default_limits(768), .rate_hz = 20000);
	assert_true(plan.events[0].rate_hz == 20000 && !plan.notes.count);
}

static void plan_timed(uint32_t cpus, struct zibs_sampler_opts opts)
{
	const struct zibs_cpu *cpu;

	PLAN(default_limits(cpus), 0);
	cpu = plan.cpu;
	plan = (struct zibs_plan){ .cpu = cpu,
				   .limits = default_limits(cpus),
				   .wants_timer = true };
	assert_int_equal(zibs_plan_init(&plan, &opts, NULL, 0, NULL), 0);
	zibs_plan_add_timer(&plan);
	assert_int_equal(zibs_plan_fit_ibs(&plan, NULL), 0);
}

static void a_timer_shares_that_percent(void **state)
{
	const struct zibs_event *op = &plan.events[0], *timer = &plan.events[1];

	plan_timed(2, (struct zibs_sampler_opts){ .flags = ZIBS_SAMPLER_USER_ONLY });
	assert_true(op->rate_hz == 2333 && timer->rate_hz == 997 && !plan.notes.count);
	assert_int_equal(timer->flags, ZIBS_SAMPLER_USER_ONLY | ZIBS_EVENT_BESIDE);
	plan_timed(2, (struct zibs_sampler_opts){ .flags = UNWOUND });
	assert_true(op->rate_hz == 499 && timer->rate_hz == 499 && timer->flags & STACKS);
	/* The recorder drains 1.33 million a second in all. */
	plan_timed(768, (struct zibs_sampler_opts){ 0 });
	assert_true(op->rate_hz == 863 && timer->rate_hz == 863 && plan.notes.count == 1);
	plan_timed(2, (struct zibs_sampler_opts){ .op_period = 50000 });
	assert_true(op->period == 50000 && timer->rate_hz == 997);
	plan_timed(2, (struct zibs_sampler_opts){ .rate_hz = 99 });
	assert_true(op->rate_hz == 99 && timer->period == 10101010);
}

static void named_or_filtered_events_get_no_timer(void **state)
{
	static const uint32_t flags[] = { ZIBS_SAMPLER_OP, ZIBS_SAMPLER_FETCH, ZIBS_SAMPLER_L3_MISS,
					  ZIBS_SAMPLER_COUNT_CYCLES };

	for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++) {
		plan_timed(2, (struct zibs_sampler_opts){ .flags = flags[i] });
		assert_int_equal(plan.event_count, 1);
	}
}

/* At 39 million ops a second. A finding needs 30 samples. */
static void a_pointer_chase_starts_at_once(void **state)
{
	PLAN(default_limits(384), .flags = STACKS);
	assert_true(plan.events[0].rate_hz > 500);
	assert_true(zibs_event_first_period(&plan.events[0]) * 30 < 39000000);
}

static void filters_keep_a_period(void **state)
{
	PLAN(default_limits(2), .flags = ZIBS_SAMPLER_L3_MISS);
	assert_true(plan.events[0].period == 1000000 && !plan.events[0].rate_hz);
	PLAN(default_limits(2), .flags = ZIBS_SAMPLER_FETCH | ZIBS_SAMPLER_NO_RANDOM);
	assert_true(plan.events[0].period == 250000 && !plan.events[0].rate_hz);
	/* 8 billion ops a second on each CPU then give 1.33 million samples in all. */
	PLAN(default_limits(384), .flags = ZIBS_SAMPLER_NO_RANDOM);
	assert_int_equal(plan.events[0].period, 2304160);
}

static uint64_t drain_at_planned_cost(uint32_t cpu, uint64_t count, void *arg)
{
	return count * zibs_budget_drain_ns(&plan, plan.events[0].flags);
}

/* Of the plan's events, which are alike, in a minute with a pause of 20 ms. */
static uint64_t losses(uint64_t ring_bytes_each, bool module)
{
	return simulate_rings(&(struct simulation){
		.cpus = plan.limits.cpus * plan.event_count,
		.rate_hz = plan.events[0].rate_hz,
		.ring_samples =
			ring_bytes_each / zibs_budget_sample_bytes(&plan, plan.events, module),
		.length_ns = 60 * NSEC_PER_SEC,
		.pause_ns = 20 * NSEC_PER_MSEC,
		.drain = drain_at_planned_cost });
}

static uint64_t locked_bytes(void)
{
	uint64_t each_cpu = 0;

	for (uint32_t i = 0; i < plan.event_count; i++)
		each_cpu += plan.rings.event_bytes[i] + KIB(4) +
			    (plan.rings.followers ? plan.rings.follower_bytes + KIB(4) : 0);
	return each_cpu * plan.limits.cpus +
	       (plan.rings.sideband_bytes + KIB(4)) * plan.limits.sideband_cpus;
}

static void assert_no_loss(uint32_t cpus, uint32_t flags)
{
	struct zibs_limits limits = default_limits(cpus);
	size_t bytes;

	PLAN(limits, .flags = flags);
	bytes = zibs_budget_module_rings(&plan);
	assert_true(cpus * (bytes + KIB(8)) <= limits.module_bytes / 2);
	assert_int_equal(losses(bytes / plan.event_count, true), 0);
	for (int followers = 0; followers < 2; followers++) {
		PLAN(limits, .flags = flags);
		zibs_budget_perf_rings(&plan, true, false);
		zibs_budget_perf_rings(&plan, true, followers);
		assert_true(locked_bytes() <= limits.user_lock_bytes + limits.process_lock_bytes);
		assert_int_equal(losses(plan.rings.event_bytes[0], false), 0);
	}
}

static void busy_machines_lose_nothing(void **state)
{
	static const uint32_t cpus[] = { 2, 4, 8, 16, 128, 384, 768 };
	static const uint32_t flags[] = { 0,	STACKS,	       COPIES,	     UNWOUND,
					  BOTH, BOTH | STACKS, BOTH | COPIES };

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		for (size_t j = 0; j < ARRAY_SIZE(flags); j++)
			assert_no_loss(cpus[i], flags[j]);
}

static void copies_to_unwind_are_long_unless_rings_are_small(void **state)
{
	PLAN(default_limits(16), .flags = UNWOUND);
	assert_int_equal(zibs_budget_module_rings(&plan), KIB(16 << 10));
	assert_true(plan.events[0].rate_hz == 997 && plan.unwound_bytes == ZIBS_STACK_BYTES_MAX);
	assert_int_equal(plan.notes.count, 0);
	PLAN(default_limits(384), .flags = UNWOUND);
	assert_int_equal(plan.events[0].rate_hz, 257);
	zibs_budget_module_rings(&plan);
	assert_true(plan.unwound_bytes == KIB(31) && noted("stacks are cut after 31 KiB"));
}

static void copies_to_unwind_fit_every_plan(void **state)
{
	struct zibs_event_request counters[3] = {
		{ .event = { .kind = ZIBS_EVENT_OTHER, .name = "a" } },
		{ .event = { .kind = ZIBS_EVENT_OTHER, .name = "b" } },
		{ .event = { .kind = ZIBS_EVENT_OTHER, .name = "c" } }
	};
	struct zibs_limits limits = default_limits(64);

	PLAN(limits, .flags = UNWOUND | ZIBS_SAMPLER_NO_RANDOM);
	assert_true(plan.events[0].period == 8000000);
	zibs_budget_perf_rings(&plan, true, false);
	assert_true(plan.events[0].period > 80000000 && noted("ulimit -l"));

	plan = (struct zibs_plan){ .limits = limits };
	assert_int_equal(
		zibs_plan_init(&plan, &(struct zibs_sampler_opts){ .flags = UNWOUND }, counters, 3, NULL) ?:
			zibs_plan_fit_counters(&plan, NULL),
		0);
	zibs_budget_perf_rings(&plan, false, false);
	assert_true(locked_bytes() <= limits.user_lock_bytes + limits.process_lock_bytes);
	assert_true(plan.rings.event_bytes[2] >= zibs_budget_least_ring_bytes(&plan, UNWOUND));

	limits.process_lock_bytes = ZIBS_NO_LIMIT;
	PLAN(limits, .flags = UNWOUND);
	zibs_budget_perf_rings(&plan, true, false);
	assert_true(noted("(see -m") && !noted("ulimit"));
}

static void too_high_a_rate_would_lose(void **state)
{
	PLAN(default_limits(384), .rate_hz = 8000);
	assert_true(losses(zibs_budget_module_rings(&plan), true) > 0);
}

static void rings_follow_the_rate(void **state)
{
	PLAN(default_limits(2), .rate_hz = 1);
	assert_int_equal(zibs_budget_module_rings(&plan), KIB(128));
	PLAN(default_limits(2), .rate_hz = 15000);
	assert_int_equal(zibs_budget_module_rings(&plan), KIB(1024));
	PLAN(default_limits(2), .rate_hz = 100000);
	assert_int_equal(zibs_budget_module_rings(&plan), KIB(4096));
	PLAN(default_limits(768), .rate_hz = 100000);
	assert_true(zibs_budget_module_rings(&plan) == KIB(512) && noted("max_ring_mib"));
	PLAN(default_limits(768), .ring_bytes = 5000);
	assert_int_equal(zibs_budget_module_rings(&plan), KIB(8));
}

static void the_lock_limit_is_divided(void **state)
{
	struct zibs_limits limits = default_limits(2);

	limits.process_lock_bytes = KIB(42);
	PLAN(limits, .flags = BOTH | STACKS);
	zibs_budget_perf_rings(&plan, true, false);
	assert_true(plan.rings.event_bytes[0] == KIB(128) && plan.rings.event_bytes[1] == KIB(128));
	assert_true(plan.rings.sideband_bytes == KIB(256) && !plan.notes.count);
	/* Beside the module, mappings need not share. */
	PLAN(limits, .flags = BOTH | COPIES);
	zibs_budget_perf_rings(&plan, false, false);
	assert_true(plan.rings.sideband_bytes == KIB(512) && !plan.rings.event_bytes[0]);
}

static void mappings_get_what_is_left(void **state)
{
	static const struct {
		uint32_t cpus;
		uint64_t lock_bytes, ring_bytes;
	} cases[] = { { 2, ZIBS_NO_LIMIT, KIB(4096) },
		      { 64, ZIBS_NO_LIMIT, KIB(1024) },
		      { 384, ZIBS_NO_LIMIT, KIB(256) },
		      { 2, KIB(8192), KIB(4096) },
		      { 8, KIB(8192), KIB(1024) } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct zibs_limits limits = default_limits(cases[i].cpus);

		limits.process_lock_bytes = cases[i].lock_bytes;
		PLAN(limits, 0);
		zibs_budget_perf_rings(&plan, true, false);
		assert_int_equal(plan.rings.sideband_bytes, cases[i].ring_bytes);
		assert_int_equal(plan.rings.event_bytes[0], KIB(256));
	}
}

static void perf_may_allow_less(void **state)
{
	struct zibs_limits limits = default_limits(2);

	limits.perf_rate_hz = 2000;
	PLAN(limits, 0);
	zibs_budget_perf_rings(&plan, true, false);
	assert_true(plan.events[0].rate_hz == 997 && noted("perf_event_max_sample_rate is 2000"));
}

static void ranks_share_the_machine(void **state)
{
	struct zibs_limits limits = default_limits(384);

	limits.recorders = 192;
	limits.process_lock_bytes = ZIBS_NO_LIMIT;
	PLAN(limits, 0);
	assert_true(192 * 384 * (zibs_budget_module_rings(&plan) + KIB(8)) <= limits.module_bytes);
	zibs_budget_perf_rings(&plan, false, false);
	assert_int_equal(plan.rings.sideband_bytes, KIB(32));
	/* Bound to a core each, they want for nothing. */
	limits.cpus = limits.sideband_cpus = 2;
	PLAN(limits, 0);
	assert_int_equal(zibs_budget_module_rings(&plan), KIB(256));
	zibs_budget_perf_rings(&plan, false, false);
	assert_true(plan.rings.sideband_bytes == KIB(256) && !plan.notes.count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_pays_one_percent),
		cmocka_unit_test(a_timer_shares_that_percent),
		cmocka_unit_test(named_or_filtered_events_get_no_timer),
		cmocka_unit_test(a_pointer_chase_starts_at_once),
		cmocka_unit_test(filters_keep_a_period),
		cmocka_unit_test(busy_machines_lose_nothing),
		cmocka_unit_test(copies_to_unwind_are_long_unless_rings_are_small),
		cmocka_unit_test(copies_to_unwind_fit_every_plan),
		cmocka_unit_test(too_high_a_rate_would_lose),
		cmocka_unit_test(rings_follow_the_rate),
		cmocka_unit_test(the_lock_limit_is_divided),
		cmocka_unit_test(mappings_get_what_is_left),
		cmocka_unit_test(perf_may_allow_less),
		cmocka_unit_test(ranks_share_the_machine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
