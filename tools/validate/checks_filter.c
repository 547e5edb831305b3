// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * That each filter passes what it should, and only that. Drivers repeat some filters in software,
 * which would hide a leaky one; the module counts what it drops, so those count as latched here.
 */
#include "validate/check.h"

#define LEAST_PASSED 0.5
#define MOST_LATCHED 1.5
#define SLACK_PERCENT 4
#define STEP_LOADS 120
#define LEAST_BELOW 10 /* bounds the length of that run */

struct filter {
	struct request request;
	const char *wanted;   /* holds of every sample that passes */
	const char *surely;   /* such a sample must pass; the default is @wanted */
	const char *possibly; /* any other must not; the default is @wanted */
};

static double per_instruction(const struct trace *trace, uint64_t samples)
{
	return (double)samples / (double)MAX(trace->instructions, 1);
}

static void expect_filter(struct fixture *fixture, struct filter filter)
{
	struct request plain = { filter.request.workload,
				 .flags = filter.request.flags & ZIBS_SAMPLER_FETCH,
				 .periods = filter.request.periods };
	const struct trace *trace = fixture_trace(fixture, filter.request);
	struct subset passed = all_of(fixture, trace);
	struct subset all = all_of(fixture, fixture_trace(fixture, plain));
	double least = LEAST_PASSED * share(all, filter.surely ? filter.surely : filter.wanted);
	double most = MOST_LATCHED * share(all, filter.possibly ? filter.possibly : filter.wanted);
	double scale = 100 / per_instruction(all.trace, MAX(all.count, 1));
	double delivered = scale * per_instruction(trace, passed.count);
	double latched = scale * per_instruction(trace, passed.count + trace->filtered);
	/* Software stands in for the privilege filter before Zen 6, and drops other tasks' samples
	 * too. */
	bool in_software =
		(filter.request.flags & (ZIBS_SAMPLER_USER_ONLY | ZIBS_SAMPLER_KERNEL_ONLY)) &&
		!zibs_cpu_has(&fixture->cpu, ZIBS_FEATURE_PRIVILEGE_FILTER);

	if (filter.request.latency_cycles)
		passed.name = fixture_text(fixture, "%s at %u cycles", passed.name,
					   filter.request.latency_cycles);
	expect_that(passed, ALWAYS, "%s", filter.wanted);
	expect_enough(all);
	least = MAX(least - SLACK_PERCENT / 4.0, 0);
	most += SLACK_PERCENT;
	if (delivered < least)
		need_whole(fixture, trace);
	expect(fixture, delivered >= least,
	       "%s: %.1f%% of the unfiltered run's samples passed; expected at least %.1f%%",
	       passed.name, delivered, least);
	if (in_software)
		return;
	if (latched > most)
		need_whole(fixture, all.trace);
	expect(fixture, latched <= most, "%s: the hardware latched %.1f%%; expected at most %.1f%%",
	       passed.name, latched, most);
}

/* Only a load names its source, and nothing says whether stores pass. */
static void op_l3_miss(struct fixture *fixture)
{
	expect_filter(fixture, (struct filter){
				       { WORK_DRAM, .flags = ZIBS_SAMPLER_L3_MISS },
				       .wanted = "(load || store) && !(level in (l1, l2, l3))",
				       .surely = "load && " FROM_MEMORY,
			       });
	expect_filter(fixture, (struct filter){
				       { WORK_L3, .flags = ZIBS_SAMPLER_L3_MISS },
				       .wanted = "(load || store) && !(level in (l1, l2, l3))",
				       .surely = "load && " FROM_MEMORY,
			       });
}

/* Latencies differ between runs, so those within a quarter of the threshold may go either way. */
static void op_load_latency(struct fixture *fixture)
{
	static const uint32_t thresholds[] = { ZIBS_LATENCY_MIN, 256, 512, ZIBS_OP_LATENCY_MAX };

	if (zibs_cpu_has_erratum(&fixture->cpu, 1606))
		expect(fixture, true, "erratum 1606 is allowed for: %s", zibs_erratum_effect(1606));
	for (size_t i = 0; i < G_N_ELEMENTS(thresholds); i++) {
		uint32_t cycles = thresholds[i];

		expect_filter(
			fixture,
			(struct filter){
				{ WORK_DRAM, .latency_cycles = cycles },
				.wanted = fixture_text(fixture,
						       "miss_latency > %u || prefetch || uncached",
						       cycles),
				.surely = fixture_text(fixture, "miss_latency > %u && " FROM_MEMORY,
						       cycles * 5 / 4),
				.possibly =
					fixture_text(fixture, "miss_latency > %u", cycles * 3 / 4),
			});
	}
}

/*
 * A threshold that is a step too low lets in the loads of the step below it. The module drops
 * those, and counts them. Real latencies spread over many steps, so the threshold is put just above
 * the median, and the run is made long enough for STEP_LOADS such loads. A few of the kernel's
 * stores may be dropped too.
 */
static void op_latency_step(struct fixture *fixture)
{
	const struct trace *trace;
	struct subset loads;
	uint64_t cycles, period;
	double expected;
	size_t below;

	if (fixture->source != ZIBS_SOURCE_MODULE)
		fixture_skip(fixture, "perf's driver does not count the samples that it drops");
	loads = at_walk(fixture, TRACE(fixture, WORK_DRAM));
	cycles = median(loads, ZIBS_FIELD_MISS_LATENCY) / ZIBS_LATENCY_MIN * ZIBS_LATENCY_MIN;
	cycles = MIN(cycles + ZIBS_LATENCY_MIN, ZIBS_OP_LATENCY_MAX);
	below = those(loads, "miss_latency in %" PRIu64 "..%" PRIu64, cycles - ZIBS_LATENCY_MIN + 1,
		      cycles)
			.count;
	if (!expect_enough(loads))
		return;
	expected = (double)MAX(below, LEAST_BELOW);
	/* Few ops pass the filter, so a quarter of the period makes no more interrupts. */
	period = loads.trace->request.period / 4 / ZIBS_PERIOD_STEP * ZIBS_PERIOD_STEP;
	trace = TRACE(fixture, WORK_DRAM, .latency_cycles = (uint32_t)cycles, .period = period,
		      .periods = STEP_LOADS / expected * loads.trace->samples->len);
	expect(fixture, trace->filtered <= STEP_LOADS / 4,
	       "at %" PRIu64 " cycles, %" PRIu64
	       " latched ops were no slower loads; expected at most %d, and %d from a step too low",
	       cycles, trace->filtered, STEP_LOADS / 4, STEP_LOADS);
}

static void op_streaming(struct fixture *fixture)
{
	expect_filter(fixture,
		      (struct filter){ { WORK_MIX, .flags = ZIBS_SAMPLER_STREAMING_STORES },
				       .wanted = "streaming" });
}

static void fetch_l3_miss(struct fixture *fixture)
{
	expect_filter(fixture,
		      (struct filter){
			      { WORK_FLUSH, .flags = ZIBS_SAMPLER_FETCH | ZIBS_SAMPLER_L3_MISS },
			      .wanted = "l3_miss || l3_miss == null",
			      .surely = "l3_miss",
		      });
}

static void fetch_latency(struct fixture *fixture)
{
	static const uint32_t thresholds[] = { ZIBS_LATENCY_MIN, 256, ZIBS_FETCH_LATENCY_MAX };

	for (size_t i = 0; i < G_N_ELEMENTS(thresholds); i++) {
		uint32_t cycles = thresholds[i];

		expect_filter(
			fixture,
			(struct filter){
				{ WORK_FLUSH, .flags = ZIBS_SAMPLER_FETCH,
				  .latency_cycles = cycles },
				.wanted = fixture_text(fixture, "!(fetch_latency < %u)", cycles),
				.surely =
					fixture_text(fixture, "fetch_latency > %u", cycles * 5 / 4),
				.possibly = fixture_text(fixture, "!(fetch_latency < %u)",
							 cycles * 3 / 4),
			});
	}
}

static void privilege(struct fixture *fixture, uint32_t unit, double periods)
{
	expect_filter(
		fixture,
		(struct filter){
			{ WORK_SYSCALLS, .flags = unit | ZIBS_SAMPLER_USER_ONLY,
			  .periods = periods },
			.wanted =
				"!(kernel || data_addr >= 0x8000000000000000 || target >= 0x8000000000000000)",
			.surely = "kernel == false && !microcode",
			.possibly = "!kernel",
		});
	expect_filter(fixture, (struct filter){
				       { WORK_SYSCALLS, .flags = unit | ZIBS_SAMPLER_KERNEL_ONLY,
					 .periods = periods },
				       .wanted = "kernel || ip == null",
				       .surely = "kernel",
			       });
}

static void op_privilege(struct fixture *fixture)
{
	/* The kernel's ops come on top. */
	privilege(fixture, ZIBS_SAMPLER_OP, TRACE_PERIODS / 3.0);
}

static void fetch_privilege(struct fixture *fixture)
{
	privilege(fixture, ZIBS_SAMPLER_FETCH, TRACE_PERIODS);
}

#define DISCARD LINUX_DRIVER("perf_ibs_discard_sample")
#define INIT LINUX_DRIVER("perf_ibs_init")

const struct check filter_checks[] = {
	{ "filter.op-l3-miss", op_l3_miss, ZIBS_CAP_ZEN4, APM,
	  "the ops that miss L3 pass, and no others" },
	{ "filter.op-latency", op_load_latency, ZIBS_CAP_LOAD_LATENCY, INIT,
	  "the loads above each threshold pass, and no others" },
	{ "filter.op-latency-step", op_latency_step, ZIBS_CAP_LOAD_LATENCY, INIT,
	  "the hardware's threshold n stands for n + 1 times 128 cycles, and no less" },
	{ "filter.op-streaming", op_streaming, ZIBS_CAP_STREAMING, INIT,
	  "streaming stores pass, and no other ops" },
	{ "filter.op-privilege", op_privilege, ZIBS_CAP_OP, DISCARD,
	  "user or kernel ops alone pass; from Zen 6 by the hardware's doing" },
	{ "filter.fetch-l3-miss", fetch_l3_miss, ZIBS_CAP_FETCH | ZIBS_CAP_ZEN4, APM,
	  "the fetches that miss L3 pass, and no others" },
	{ "filter.fetch-latency", fetch_latency, ZIBS_CAP_FETCH_LATENCY, INIT,
	  "the fetches above each threshold pass, and no others" },
	{ "filter.fetch-privilege", fetch_privilege, ZIBS_CAP_FETCH, DISCARD,
	  "user or kernel fetches alone pass; from Zen 6 by the hardware's doing" },
	{ 0 },
};
