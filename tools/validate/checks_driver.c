// SPDX-License-Identifier: GPL-2.0-or-later
/* What CPUID announces, how samples reach software, and whether two drivers see the same. */
#include <math.h>

#include "lib/decode/decode.h"
#include "lib/util.h"
#include "validate/check.h"

#define SYSFS_PMUS "/sys/bus/event_source/devices/"
#define CTL2_FILTERS (ZIBS_CAP_FETCH_LATENCY | ZIBS_CAP_PRIVILEGE | ZIBS_CAP_STREAMING)
#define SIGMAS 5

static void cpuid_consistent(struct fixture *fixture)
{
	uint32_t caps = fixture->cpu.id.ibs_leaf;
	bool zen4_in_sysfs =
		g_file_test(SYSFS_PMUS "ibs_op/caps/zen4_ibs_extensions", G_FILE_TEST_EXISTS);

	expect(fixture, (caps & ZIBS_CAP_VALID) && (caps & ZIBS_CAP_OP),
	       "capabilities %#x must be marked valid and include Op sampling", caps);
	expect(fixture, !(caps & CTL2_FILTERS) || (caps & ZIBS_CAP_CTL2),
	       "capabilities %#x must not have filters without the register that holds them", caps);
	if (g_file_test(SYSFS_PMUS "ibs_op", G_FILE_TEST_EXISTS))
		expect(fixture, zen4_in_sysfs == !!(caps & ZIBS_CAP_ZEN4),
		       "sysfs %s zen4_ibs_extensions, which must follow bit 11 of %#x",
		       zen4_in_sysfs ? "has" : "lacks", caps);
}

static void cpuid_usual(struct fixture *fixture)
{
	struct zibs_cpuid usual;

	if (!fixture->cpu.zen)
		fixture_skip(fixture, "zibs does not know this generation");
	zibs_cpuid_typical(&usual, fixture->cpu.id.family, fixture->cpu.id.model);
	if (fixture->cpu.zen == 3 && !zibs_cpu_has(&fixture->cpu, ZIBS_FEATURE_FETCH))
		usual.ibs_leaf &= ~ZIBS_CAP_FETCH;
	expect(fixture, (fixture->cpu.ibs_caps & usual.ibs_leaf) == usual.ibs_leaf,
	       "capabilities are %#x; expected all of %#x", fixture->cpu.ibs_caps, usual.ibs_leaf);
}

static bool op_control_is_sound(const struct zibs_sample *s, const void *arg G_GNUC_UNUSED)
{
	return bits(s, OP_VAL) && bits(s, OP_EN) && !bits(s, OP_CTL_RESERVED) &&
	       !bits(s, OP_L3_MISS_ONLY) && !bits(s, OP_LD_LAT_EN) &&
	       bits(s, OP_CNT_CTL) == has_cap(s, ZIBS_CAP_COUNT_OPS);
}

static bool fetch_control_is_sound(const struct zibs_sample *s, const void *arg G_GNUC_UNUSED)
{
	return bits(s, FETCH_VAL) && bits(s, FETCH_EN) && bits(s, FETCH_RAND_EN) &&
	       !bits(s, FETCH_L3_MISS_ONLY) && !bits(s, FETCH_CTL_RESERVED) &&
	       bits(s, FETCH_CNT) == bits(s, FETCH_MAX_CNT);
}

/* In the workload, since a sample that is latched while the unit stops may have En clear. */
static void expect_heads(struct subset samples, sample_test control_is_sound)
{
	const struct trace *trace = samples.trace;

	expect_enough(samples);
	expect_test(samples, ALWAYS, "the control register has Val, En and the settings",
		    control_is_sound, NULL);
	expect_that(samples, ALWAYS, "cpu == %u && time in %" PRIu64 "..%" PRIu64, trace->cpu,
		    trace->start_ns, trace->end_ns);
}

static void driver_op(struct fixture *fixture)
{
	expect_heads(in_code(fixture, MIX_TRACE(fixture)), op_control_is_sound);
}

static void driver_fetch(struct fixture *fixture)
{
	expect_heads(in_code(fixture, FETCH_TRACE(fixture, WORK_NEAR_JUMPS)),
		     fetch_control_is_sound);
}

/* Each jump is an op and takes a fetch, so the two NMIs often fall together. */
static void driver_both_units(struct fixture *fixture)
{
	uint64_t period = 4 * trace_period_for(fixture_workload(fixture, WORK_NEAR_JUMPS), true);
	struct subset samples = in_code(fixture, TRACE(fixture, WORK_NEAR_JUMPS,
						       ZIBS_SAMPLER_OP | ZIBS_SAMPLER_FETCH,
						       .period = period, .periods = 400));

	expect_heads(those(samples, "op_ctl != null"), op_control_is_sound);
	expect_heads(those(samples, "fetch_ctl != null"), fetch_control_is_sound);
	expect_that(samples, BETWEEN(10, 90), "op_ctl != null");
}

static void driver_every_cpu(struct fixture *fixture)
{
	unsigned int home = fixture->bound_to;

	for_each_cpu(cpu, &fixture->allowed) {
		struct subset samples;

		if (bind_to_cpu(cpu))
			continue;
		fixture->bound_to = cpu;
		samples = in_code(fixture, TRACE(fixture, WORK_ADDS, .periods = 50));
		samples.name = fixture_text(fixture, "CPU %u", cpu);
		expect_heads(samples, op_control_is_sound);
	}
	fixture->bound_to = home;
	bind_to_cpu(home);
}

static const struct trace *interrupt_trace(struct fixture *fixture)
{
	if (fixture->source != ZIBS_SOURCE_MODULE)
		fixture_skip(fixture, "only the module counts missing and empty interrupts");
	return MIX_TRACE(fixture);
}

static void driver_interrupts(struct fixture *fixture)
{
	const struct trace *trace = interrupt_trace(fixture);

	if (!expect(fixture, !trace->stalls,
		    "%" PRIu64 " samples were latched without an NMI; expected none",
		    trace->stalls) &&
	    zibs_cpu_has_erratum(&fixture->cpu, 1285))
		fixture->verdict.erratum = 1285;
}

/* Another NMI may take a sample early, and leave its own NMI empty. */
static void driver_empty_nmis(struct fixture *fixture)
{
	const struct trace *trace = interrupt_trace(fixture);

	if (!expect(fixture, trace->empty_nmis <= trace->samples->len / 100,
		    "%" PRIu64
		    " NMIs came without a sample, beside %u with one; expected at most 1%%",
		    trace->empty_nmis, trace->samples->len) &&
	    zibs_cpu_has_erratum(&fixture->cpu, 1215))
		fixture->verdict.erratum = 1215;
}

/* Whether two shares of random samples differ by no more than chance, and a little. */
static bool shares_agree(size_t part, size_t whole, size_t other_part, size_t other_whole)
{
	double sizes[] = { (double)MAX(whole, 1), (double)MAX(other_whole, 1) };
	double pooled = (double)(part + other_part) / (sizes[0] + sizes[1]);
	double sigma = sqrt(pooled * (1 - pooled) * (1 / sizes[0] + 1 / sizes[1]));

	return fabs((double)part / sizes[0] - (double)other_part / sizes[1]) <=
	       SIGMAS * sigma + pooled / 10;
}

static void compare_fields(struct subset ours, struct subset perfs, const enum zibs_field *fields,
			   size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *condition =
			fixture_text(ours.fixture, "%s == %" PRIu64,
				     zibs_field_info(fields[i])->name, median(ours, fields[i]));
		size_t our_count = those(ours, "%s", condition).count;
		size_t perf_count = those(perfs, "%s", condition).count;

		if (!shares_agree(our_count, ours.count, perf_count, perfs.count))
			expect(ours.fixture, false,
			       "%s: %s in %zu of the module's %zu samples, but %zu of perf's %zu",
			       ours.name, condition, our_count, ours.count, perf_count,
			       perfs.count);
	}
}

static const struct trace *through_perf(struct fixture *fixture, const struct trace *ours)
{
	struct request request = ours->request;

	request.source = ZIBS_SOURCE_PERF;
	return fixture_trace(fixture, request);
}

static void need_both_drivers(struct fixture *fixture)
{
	struct zibs_error err;

	if (fixture->source != ZIBS_SOURCE_MODULE)
		fixture_skip(fixture, "the module is not in use");
	else if (source_works(ZIBS_SOURCE_PERF, fixture->bound_to, &err))
		fixture_skip(fixture, "%s", err.cause);
}

static void compare_counts(struct fixture *fixture, const struct trace *ours)
{
	const struct trace *perfs = through_perf(fixture, ours);
	double ratio = events_per_instruction(in_code(fixture, ours)) /
		       events_per_instruction(in_code(fixture, perfs));
	bool close = ratio > 0.85 && ratio < 1.15;

	if (!close)
		need_whole(fixture, ratio < 1 ? ours : perfs);
	expect(fixture, close,
	       "%s: the module counts %.3f times what perf does; expected 0.85 to 1.15",
	       ours->workload->name, ratio);
}

static void agree_op(struct fixture *fixture)
{
	static const enum zibs_field fields[] = {
		ZIBS_FIELD_LOAD,      ZIBS_FIELD_STORE,	    ZIBS_FIELD_DATA_ADDR, ZIBS_FIELD_WIDTH,
		ZIBS_FIELD_PAGE_SIZE, ZIBS_FIELD_L1_MISS,   ZIBS_FIELD_BRANCH,	  ZIBS_FIELD_TAKEN,
		ZIBS_FIELD_TARGET,    ZIBS_FIELD_MICROCODE,
	};
	const struct trace *ours;
	const struct trace *perfs;

	need_both_drivers(fixture);
	ours = MIX_TRACE(fixture);
	perfs = through_perf(fixture, ours);
	for_each_site(site, ours) {
		struct subset our_samples = at_site(fixture, ours, site);
		struct subset perf_samples = at_site(fixture, perfs, site);

		expect(fixture,
		       shares_agree(our_samples.count, in_code(fixture, ours).count,
				    perf_samples.count, in_code(fixture, perfs).count),
		       "%s: %zu samples from the module and %zu from perf; expected equal shares",
		       our_samples.name, our_samples.count, perf_samples.count);
		/* The stack lies elsewhere in each run. */
		if (!(site->step->traits & STEP_STACK))
			compare_fields(our_samples, perf_samples, fields, ARRAY_SIZE(fields));
	}
	compare_counts(fixture, counted_trace(fixture, ZIBS_SAMPLER_OP));
}

static void agree_fetch(struct fixture *fixture)
{
	static const enum zibs_field fields[] = { ZIBS_FIELD_FETCH_COMPLETED, ZIBS_FIELD_PAGE_SIZE,
						  ZIBS_FIELD_L2_MISS };
	const struct trace *ours;

	need_both_drivers(fixture);
	ours = counted_trace(fixture, ZIBS_SAMPLER_FETCH);
	compare_fields(in_code(fixture, ours), in_code(fixture, through_perf(fixture, ours)),
		       fields, ARRAY_SIZE(fields));
	compare_counts(fixture, ours);
}

#define HANDLER LINUX_DRIVER("perf_ibs_handle_irq")

const struct check driver_checks[] = {
	{ "cpuid.consistent", cpuid_consistent, 0, LINUX_DRIVER("__get_ibs_caps"),
	  "the capabilities fit each other, and sysfs" },
	{ "cpuid.usual", cpuid_usual, 0, HEURISTIC,
	  "the capabilities are those of this generation" },
	{ "driver.op", driver_op, ZIBS_CAP_OP, APM,
	  "Op samples arrive with their control register, CPU and time" },
	{ "driver.fetch", driver_fetch, ZIBS_CAP_FETCH, APM, "so do Fetch samples" },
	{ "driver.both-units", driver_both_units, ZIBS_CAP_OP | ZIBS_CAP_FETCH, APM,
	  "the two units run side by side" },
	{ "driver.every-cpu", driver_every_cpu, ZIBS_CAP_OP, APM, "every CPU gives samples" },
	{ "driver.interrupts", driver_interrupts, ZIBS_CAP_OP, APM,
	  "every sample raises an interrupt" },
	{ "driver.empty-nmis", driver_empty_nmis, ZIBS_CAP_OP, HEURISTIC,
	  "interrupts without a sample are rare" },
	{ "agree.op", agree_op, ZIBS_CAP_OP, HANDLER,
	  "the module and perf's driver give the same counts, shares and fields" },
	{ "agree.fetch", agree_fetch, ZIBS_CAP_FETCH, HANDLER, "so they do for Fetch" },
	{ 0 },
};
