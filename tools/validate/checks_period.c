// SPDX-License-Identifier: GPL-2.0-or-later
/* That each unit samples as often as it was told to, and evenly. */
#include <math.h>

#include "lib/decode/decode.h"
#include "validate/check.h"

/*
 * What an NMI executes after re-arming counts towards the next period, and what runs between a
 * sample and its NMI does not. Periods this long make both small.
 */
#define COUNTABLE_OPS 65536
#define COUNTABLE_FETCHES 16384
#define COUNT_PERIODS 200
/* The low 20 bits alone, or the high ones alone, would give a very different period. */
#define LONG_PERIOD 0x1a0000
#define MAX_CYCLES_PER_ADD 16

double events_per_instruction(struct subset samples)
{
	double events = 0;

	for (size_t i = 0; i < samples.count; i++)
		events += (double)samples.samples[i]->period;
	return events / (double)MAX(samples.trace->instructions, 1);
}

static uint64_t countable(struct fixture *fixture, enum workload_id id, bool fetch)
{
	return MAX(trace_period_for(fixture_workload(fixture, id), fetch),
		   fetch ? COUNTABLE_FETCHES : COUNTABLE_OPS);
}

const struct trace *counted_trace(struct fixture *fixture, uint32_t unit)
{
	bool fetch = unit == ZIBS_SAMPLER_FETCH;
	enum workload_id id = fetch ? WORK_NEAR_JUMPS : WORK_ADDS;

	return TRACE(fixture, id, unit, .period = countable(fixture, id, fetch),
		     .periods = COUNT_PERIODS);
}

static void expect_rate(struct fixture *fixture, const struct trace *trace, const char *what,
			double least, double most)
{
	struct subset samples = in_code(fixture, trace);
	double rate = events_per_instruction(samples);

	if (rate < least)
		need_whole(fixture, trace);
	expect_enough(samples);
	expect(fixture, rate >= least && rate <= most,
	       "%s: %zu samples at period %" PRIu64
	       " make %.3f %s an instruction; expected %g to %g",
	       samples.name, samples.count, trace->request.period, rate, what, least, most);
}

/* Each add is one op. Fusing the loop's branch takes off one in 64. */
static void op_count(struct fixture *fixture)
{
	uint64_t period = countable(fixture, WORK_ADDS, false);

	expect_rate(fixture, counted_trace(fixture, ZIBS_SAMPLER_OP), "ops", 0.9, 1.05);
	expect_rate(fixture,
		    TRACE(fixture, WORK_ADDS, ZIBS_SAMPLER_NO_RANDOM, .period = period + 0x1230,
			  .periods = COUNT_PERIODS),
		    "ops", 0.9, 1.05);
}

static void op_long_period(struct fixture *fixture)
{
	expect_rate(fixture,
		    TRACE(fixture, WORK_ADDS, ZIBS_SAMPLER_NO_RANDOM, .period = LONG_PERIOD,
			  .periods = 20.5),
		    "ops", 0.8, 1.1);
}

static bool has_period(const struct zibs_sample *sample, const void *period)
{
	return zibs_sample_programmed_period(sample) == *(const uint64_t *)period;
}

static void expect_programmed(struct subset samples)
{
	expect_test(samples, AT_TIMES, "MaxCnt is the period", has_period,
		    &samples.trace->request.period);
}

/* At the shortest period the unit samples its own NMI, so no count can be expected. */
static void shortest_period(struct fixture *fixture, uint32_t unit, uint64_t period)
{
	const struct trace *trace = TRACE(fixture, WORK_NEAR_JUMPS, unit | ZIBS_SAMPLER_NO_RANDOM,
					  .period = period, .periods = 100);

	expect_programmed(all_of(fixture, trace));
}

static void op_min_period(struct fixture *fixture)
{
	shortest_period(fixture, ZIBS_SAMPLER_OP, ZIBS_OP_PERIOD_MIN);
}

/* Linux's own test finds that the first run at this period may give nothing, for no known cause. */
static void fetch_min_period(struct fixture *fixture)
{
	TRACE(fixture, WORK_NEAR_JUMPS, ZIBS_SAMPLER_FETCH | ZIBS_SAMPLER_NO_RANDOM,
	      .period = ZIBS_FETCH_PERIOD_MIN, .periods = 1);
	shortest_period(fixture, ZIBS_SAMPLER_FETCH, ZIBS_FETCH_PERIOD_MIN);
}

/* A counter that lacks its top bit gives two samples. Other tasks' ops can bring one forward. */
static void op_max_period(struct fixture *fixture)
{
	const struct trace *trace = TRACE(fixture, WORK_ADDS, ZIBS_SAMPLER_NO_RANDOM,
					  .period = ZIBS_OP_PERIOD_MAX, .periods = 1.1);
	uint64_t count = trace->samples->len + trace->others;

	if (!count)
		need_whole(fixture, trace);
	if (count == 2 && trace->preempted_ns > (trace->end_ns - trace->start_ns) / 10)
		fixture_skip(fixture, "other tasks ran on this CPU, and their ops count too");
	expect(fixture, count == 1, "1.1 periods of %u ops gave %" PRIu64 " samples; expected 1",
	       ZIBS_OP_PERIOD_MAX, count);
	expect_test(all_of(fixture, trace), ALWAYS, "MaxCnt is the period", has_period,
		    &trace->request.period);
}

static const struct trace *cycles_of(struct fixture *fixture, enum workload_id id, double periods)
{
	return TRACE(fixture, id, ZIBS_SAMPLER_COUNT_CYCLES,
		     .period = countable(fixture, WORK_ADDS, false), .periods = periods);
}

/* Each add waits for the one before, so it takes a cycle at least; a load from memory, dozens. */
static void op_cycles(struct fixture *fixture)
{
	expect_rate(fixture, cycles_of(fixture, WORK_ADDS, COUNT_PERIODS), "cycles", 0.85,
		    MAX_CYCLES_PER_ADD);
	expect_rate(fixture, cycles_of(fixture, WORK_DRAM, COUNT_PERIODS / 16.0), "cycles", 4,
		    INFINITY);
	expect_rate(fixture,
		    TRACE(fixture, WORK_DRAM, .period = countable(fixture, WORK_DRAM, false),
			  .periods = COUNT_PERIODS / 2.0),
		    "ops", 0.5, 1.25);
}

static void op_cycle_rate(struct fixture *fixture)
{
	expect_rate(fixture, cycles_of(fixture, WORK_ADDS, COUNT_PERIODS), "cycles", 0.9, 1.3);
}

/* A period that is a multiple of the loop's length, whether or not its branch is fused. */
static const struct trace *aliasing_trace(struct fixture *fixture)
{
	uint64_t beat = 63 * 64;

	return TRACE(
		fixture, WORK_ADDS,
		.period =
			(trace_period_for(fixture_workload(fixture, WORK_ADDS), false) / beat + 1) *
			beat);
}

static void op_spread(struct fixture *fixture)
{
	const struct trace *trace = aliasing_trace(fixture);
	size_t total = in_code(fixture, trace).count;
	size_t sampled = 0;
	size_t most = 0;

	for_each_site(site, trace) {
		size_t count = at_site(fixture, trace, site).count;

		sampled += count > 0;
		most = MAX(most, count);
	}
	expect(fixture, sampled >= 48,
	       "%zu of the loop's 64 instructions have samples; expected at least 48", sampled);
	expect(fixture, most <= total / 8,
	       "the commonest has %zu of %zu; expected at most an eighth", most, total);
}

static void op_evenness(struct fixture *fixture)
{
	const struct trace *trace = aliasing_trace(fixture);
	double sum = 0;
	double squares = 0;
	double adds = 0;
	double chi_squared;

	for_each_site(site, trace) {
		double count = (double)at_site(fixture, trace, site).count;

		if (!site->step->traits) {
			adds++;
			sum += count;
			squares += count * count;
		}
	}
	chi_squared = squares * adds / sum - sum;
	expect(fixture, chi_squared < 2 * adds,
	       "chi-squared over %.0f adds is %.0f; even sampling stays under %.0f", adds,
	       chi_squared, 2 * adds);
}

static void op_counter(struct fixture *fixture)
{
	struct subset samples = all_of(fixture, TRACE(fixture, WORK_ADDS, ZIBS_SAMPLER_NO_RANDOM,
						      .periods = COUNT_PERIODS));
	uint64_t seen[2] = { 0 };
	int distinct;

	for (size_t i = 0; i < samples.count; i++) {
		uint64_t low = bits(samples.samples[i], OP_CUR_CNT) % 128;

		seen[low / 64] |= 1ULL << low % 64;
	}
	distinct = __builtin_popcountll(seen[0]) + __builtin_popcountll(seen[1]);
	expect(fixture, distinct >= 48,
	       "CurCnt's low 7 bits took %d values in %zu samples; expected at least 48", distinct,
	       samples.count);
}

static const struct trace *counted_fetches(struct fixture *fixture, uint64_t period, double periods)
{
	return TRACE(fixture, WORK_NEAR_JUMPS, ZIBS_SAMPLER_FETCH | ZIBS_SAMPLER_NO_RANDOM,
		     .period = period, .periods = periods);
}

/* How many fetches a jump takes is the core's business, but it is the same at any period. */
static void expect_usual_rate(struct fixture *fixture, const struct trace *trace)
{
	double usual = events_per_instruction(
		in_code(fixture, counted_trace(fixture, ZIBS_SAMPLER_FETCH)));

	need_whole(fixture, counted_trace(fixture, ZIBS_SAMPLER_FETCH));
	expect_rate(fixture, trace, "fetches", 0.7 * usual, 1.4 * usual);
}

/* Lines that are in no cache of the core must each be fetched. */
static void fetch_count(struct fixture *fixture)
{
	expect_rate(fixture,
		    FETCH_TRACE(fixture, WORK_FAR_JUMPS,
				.period = countable(fixture, WORK_FAR_JUMPS, true), .periods = 50),
		    "fetches", 0.7, INFINITY);
	expect_usual_rate(fixture,
			  counted_fetches(fixture, 4 * countable(fixture, WORK_NEAR_JUMPS, true),
					  COUNT_PERIODS / 4.0));
}

static void fetch_max_period(struct fixture *fixture)
{
	const struct trace *trace = counted_fetches(fixture, ZIBS_FETCH_PERIOD_MAX, 14.5);

	expect_usual_rate(fixture, trace);
	expect_programmed(all_of(fixture, trace));
}

static void fetch_rate(struct fixture *fixture)
{
	expect_rate(fixture, counted_trace(fixture, ZIBS_SAMPLER_FETCH), "fetches", 0.9, 1.5);
}

static void fetch_spread(struct fixture *fixture)
{
	struct subset samples = in_code(fixture, FETCH_TRACE(fixture, WORK_NEAR_JUMPS));
	const struct workload *workload = samples.trace->workload;
	g_autofree bool *seen = g_new0(bool, workload->length);
	size_t distinct = 0;

	for (size_t i = 0; i < samples.count; i++) {
		size_t jump = (samples.samples[i]->ip - (uintptr_t)workload->code.start) /
			      workload->stride % workload->length;

		distinct += !seen[jump];
		seen[jump] = true;
	}
	expect(fixture, distinct >= MIN(workload->length, samples.count) / 3 && distinct,
	       "%zu samples fell on %zu of %" PRIu64 " jumps; expected at least a third",
	       samples.count, distinct, workload->length);
}

#define OP_COUNTS (ZIBS_CAP_OP | ZIBS_CAP_COUNT_OPS)

const struct check period_checks[] = {
	{ "op.count", op_count, OP_COUNTS, APM, "samples times period equals the ops that ran" },
	{ "op.long-period", op_long_period, OP_COUNTS | ZIBS_CAP_LONG_PERIOD, APM,
	  "so it does at a period of more than 20 bits" },
	{ "op.min-period", op_min_period, ZIBS_CAP_OP, LINUX_DRIVER("perf_ibs_init"),
	  "the shortest period gives samples" },
	{ "op.max-period", op_max_period, OP_COUNTS | ZIBS_CAP_LONG_PERIOD, APM,
	  "the longest period gives one sample when it is due" },
	{ "op.cycles", op_cycles, OP_COUNTS, APM,
	  "waiting for memory adds samples when counting cycles, and none when counting ops" },
	{ "op.cycle-rate", op_cycle_rate, ZIBS_CAP_OP, HEURISTIC,
	  "a dependent add takes one cycle" },
	{ "op.counter", op_counter, OP_COUNTS | ZIBS_CAP_OP_COUNTER,
	  LINUX_DRIVER("perf_ibs_handle_irq"), "the counter restarts with 7 random bits" },
	{ "op.spread", op_spread, OP_COUNTS, APM,
	  "randomisation keeps samples from locking on to a loop" },
	{ "op.evenness", op_evenness, OP_COUNTS, HEURISTIC,
	  "every op of a loop has the same chance" },
	{ "fetch.count", fetch_count, ZIBS_CAP_FETCH, APM,
	  "every line is fetched, and a period four times as long gives a quarter of the samples" },
	{ "fetch.min-period", fetch_min_period, ZIBS_CAP_FETCH, LINUX_DRIVER("perf_ibs_init"),
	  "the shortest period gives samples" },
	{ "fetch.max-period", fetch_max_period, ZIBS_CAP_FETCH, APM,
	  "the longest period gives its share of samples" },
	{ "fetch.rate", fetch_rate, ZIBS_CAP_FETCH, HEURISTIC, "a predicted jump takes one fetch" },
	{ "fetch.spread", fetch_spread, ZIBS_CAP_FETCH, APM,
	  "randomisation keeps samples from locking on to a loop" },
	{ 0 },
};
