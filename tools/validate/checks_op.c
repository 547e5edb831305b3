// SPDX-License-Identifier: GPL-2.0-or-later
/* That an Op sample says of each instruction what that instruction is. */
#include <dlfcn.h>

#include "validate/check.h"

static bool is(const struct site *site, uint32_t traits)
{
	return site->step->traits & traits;
}

/* The first of a pair that may be fused takes on the traits of the branch. */
static bool may_fuse_onward(const struct site *site)
{
	return is(site, STEP_FUSES) && !is(site, STEP_BRANCH);
}

/* A fused pair is sampled at one of its two addresses. */
static struct subset branches_at(struct fixture *fixture, const struct trace *trace,
				 const struct site *site)
{
	const struct site *first = is(site, STEP_FUSES) ? site - 1 : site;
	struct subset some =
		those(all_of(fixture, trace), "branch && ip in %#" PRIx64 "..%#" PRIx64,
		      first->address, site->address);

	some.name = at_site(fixture, trace, site).name;
	return some;
}

/* That the instructions with @trait, and no others, meet @condition. Those of @exempt may. */
static void expect_trait(struct fixture *fixture, uint32_t trait, const char *condition,
			 uint32_t exempt)
{
	const struct trace *trace = MIX_TRACE(fixture);

	for_each_site(site, trace) {
		struct subset samples = at_site(fixture, trace, site);

		if (is(site, trait) && expect_enough(samples))
			expect_that(samples, is(site, STEP_SEVERAL) ? AT_TIMES : ALWAYS, "%s",
				    condition);
		else if (!is(site, trait | exempt))
			expect_that(samples, NEVER, "%s", condition);
	}
}

static bool is_live_instruction(const struct zibs_sample *sample, const void *arg)
{
	const struct trace *trace = arg;

	for_each_site(site, trace)
		if (site->address == sample->ip)
			return !is(site, STEP_DEAD);
	/* The few instructions after the loop. */
	return sample->ip -
		       workload_site(trace->workload, trace->workload->sites->len - 1)->address <
	       16;
}

static bool is_in_workload(const struct zibs_sample *sample, const void *workload)
{
	return workload_holds(workload, sample->ip);
}

static bool is_in_process(const struct zibs_sample *sample, const void *workload)
{
	Dl_info info;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return workload_holds(workload, sample->ip) || dladdr((void *)(uintptr_t)sample->ip, &info);
}

static void op_ip(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);
	struct subset all = all_of(fixture, trace);
	struct subset user = those(all, "kernel == false");

	expect_test(all, MOSTLY, "the address is in the workload", is_in_workload, trace->workload);
	expect_test(user, ALWAYS, "the address is in this process's code", is_in_process,
		    trace->workload);
	expect_test(in_code(fixture, trace), ALWAYS, "the address starts an instruction that ran",
		    is_live_instruction, trace);
	expect_that(all, NEARLY_ALWAYS, "ip != null");
}

static void op_invalid_ips(struct fixture *fixture)
{
	expect_that(all_of(fixture, MIX_TRACE(fixture)), BETWEEN(0, 0.5), "ip == null");
}

static void op_loads(struct fixture *fixture)
{
	expect_trait(fixture, STEP_LOAD, "load", STEP_PREFETCH);
}

static void op_stores(struct fixture *fixture)
{
	expect_trait(fixture, STEP_STORE, "store", 0);
}

/* Zen 1 splits 32 bytes into two ops, and some later parts split 64. */
static unsigned int least_width(const struct fixture *fixture, const struct step *step)
{
	return step->width == 64 || (step->width == 32 && fixture->cpu.zen <= 1) ?
		       step->width / 2U :
		       step->width;
}

static void op_data_addr(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);
	struct subset walk = at_walk(fixture, TRACE(fixture, WORK_L2));
	uint64_t start = (uintptr_t)walk.trace->workload->data.start;

	for_each_site(site, trace) {
		uint64_t address = (uintptr_t)trace->workload->data.start + site->step->offset;
		struct subset accesses = those(at_site(fixture, trace, site), "load || store");

		if (!site->step->width)
			continue;
		/* Real stores have been seen without their address. */
		if (!is(site, STEP_SEVERAL))
			expect_that(accesses, MOSTLY, "data_addr != null");
		expect_that(those(accesses, "data_addr != null"), ALWAYS,
			    "data_addr in (%#" PRIx64 ", %#" PRIx64 ")", address,
			    address + site->step->width - least_width(fixture, site->step));
	}
	expect_that(those(walk, "data_addr != null"), ALWAYS,
		    "data_addr in %#" PRIx64 "..%#" PRIx64, start,
		    start + walk.trace->workload->mask);
	expect_that(walk, BETWEEN(20, 80), "data_addr > %#" PRIx64,
		    start + walk.trace->workload->mask / 2);
}

static void op_width(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);

	for_each_site(site, trace) {
		struct subset samples = at_site(fixture, trace, site);

		if (!site->step->width || is(site, STEP_MISALIGNED))
			continue;
		expect_that(samples, is(site, STEP_SEVERAL) ? AT_TIMES : MOSTLY, "width != null");
		expect_that(those(samples, "width != null"), ALWAYS, "width in %u..%u",
			    least_width(fixture, site->step), site->step->width);
	}
}

static bool is_prefetch(const struct zibs_sample *sample, const void *arg G_GNUC_UNUSED)
{
	return bits(sample, OP_SW_PF);
}

static void op_access_kinds(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);

	expect_trait(fixture, STEP_LOCKED, "locked", 0);
	expect_trait(fixture, 0, "prefetch", STEP_PREFETCH);
	expect_trait(fixture, 0, "misaligned", STEP_MISALIGNED);
	expect_trait(fixture, 0, "uncached || write_combining", STEP_STREAMING);
	for_each_site(site, trace) {
		if (is(site, STEP_PREFETCH))
			expect_test(at_site(fixture, trace, site), AT_TIMES, "SwPf is set",
				    is_prefetch, NULL);
		if (is(site, STEP_MISALIGNED))
			expect_that(at_site(fixture, trace, site), MOSTLY, "misaligned");
	}
}

static void op_streaming(struct fixture *fixture)
{
	expect_trait(fixture, STEP_STREAMING, "streaming", 0);
}

static void op_branches(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);

	for_each_site(site, trace) {
		struct subset samples = at_site(fixture, trace, site);
		struct subset branches;

		if (!is(site, STEP_BRANCH)) {
			expect_that(samples, NEVER, "%s",
				    may_fuse_onward(site) ? "branch && !fused" : "branch");
			continue;
		}
		branches = branches_at(fixture, trace, site);
		expect_enough(branches);
		if (!is(site, STEP_SEVERAL))
			expect_that(samples, ALWAYS, "branch");
		expect_that(branches, is(site, STEP_RETURN) ? ALWAYS : NEVER, "return");
		/* The loop's branch falls through once in a run. */
		if (is(site, STEP_RANDOM))
			expect_that(branches, BETWEEN(20, 80), "taken");
		else if (is(site, STEP_TAKEN))
			expect_that(branches, is(site, STEP_FUSES) ? NEARLY_ALWAYS : ALWAYS,
				    "taken");
		else
			expect_that(branches, NEVER, "taken");
	}
}

static void op_mispredictions(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);

	for_each_site(site, trace)
		if (is(site, STEP_BRANCH))
			expect_that(branches_at(fixture, trace, site),
				    is(site, STEP_RANDOM) ? BETWEEN(15, 85) : BETWEEN(0, 20),
				    "mispredicted");
}

static void op_targets(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);

	for_each_site(site, trace) {
		struct subset branches;

		if (!is(site, STEP_BRANCH))
			continue;
		branches = branches_at(fixture, trace, site);
		expect_enough(branches);
		expect_that(those(branches, "taken"), ALWAYS, "target == %#" PRIx64, site->target);
		/* Linux allows for a target of 0. */
		expect_that(those(branches, "!taken && target != null"), ALWAYS,
			    "target == %#" PRIx64, site->address + site->step->size);
	}
}

/* Real parts also flag pairs without a branch, and no document lists those. */
static void op_fusion(struct fixture *fixture)
{
	expect_trait(fixture, 0, "fused && branch", STEP_FUSES);
}

static void op_fusion_rate(struct fixture *fixture)
{
	const struct trace *trace = MIX_TRACE(fixture);

	for_each_site(site, trace)
		if (is(site, STEP_FUSES) && is(site, STEP_BRANCH) &&
		    !is(site, STEP_TAKEN | STEP_RANDOM))
			expect_that(branches_at(fixture, trace, site), MOSTLY, "fused");
}

static void op_microcode(struct fixture *fixture)
{
	const struct trace *trace = TRACE(fixture, WORK_MICROCODE, .periods = 300);

	expect_trait(fixture, 0, "microcode", STEP_SEVERAL);
	for_each_site(site, trace)
		if (is(site, STEP_MICROCODED))
			expect_that(at_site(fixture, trace, site), MOSTLY, "microcode");
}

static bool completes_after_tagging(const struct zibs_sample *sample, const void *arg G_GNUC_UNUSED)
{
	return bits(sample, OP_COMP_TO_RET) <= bits(sample, OP_TAG_TO_RET);
}

/* Not always: nothing says whether these 16-bit counts saturate or wrap. */
static void op_retirement(struct fixture *fixture)
{
	struct subset samples = in_code(fixture, MIX_TRACE(fixture));

	expect_that(samples, BETWEEN(99, 100), "tag_to_retire > 0");
	expect_that(samples, AT_TIMES, "completion_to_retire > 0");
	expect_test(samples, BETWEEN(99, 100), "completion_to_retire <= tag_to_retire",
		    completes_after_tagging, NULL);
}

const struct check op_checks[] = {
	{ "op.ip", op_ip, ZIBS_CAP_OP, APM, "addresses are those of instructions that retired" },
	{ "op.invalid-ips", op_invalid_ips, ZIBS_CAP_RIP_INVALID, HEURISTIC,
	  "invalid addresses are rare" },
	{ "op.loads", op_loads, ZIBS_CAP_OP, APM, "loads, and nothing else, are flagged as loads" },
	{ "op.stores", op_stores, ZIBS_CAP_OP, APM,
	  "stores, and nothing else, are flagged as stores" },
	{ "op.data-addr", op_data_addr, ZIBS_CAP_OP, APM,
	  "each access has the address that it used" },
	{ "op.width", op_width, ZIBS_CAP_OP, LINUX_HEADER("ibs_op_data3"),
	  "accesses of 1 to 64 bytes have their width" },
	{ "op.access-kinds", op_access_kinds, ZIBS_CAP_OP, LINUX_HEADER("ibs_op_data3"),
	  "locked, misaligned and prefetching accesses are flagged, and no others" },
	{ "op.streaming", op_streaming, ZIBS_CAP_STREAMING, LINUX_HEADER("ibs_op_data2"),
	  "streaming stores, and no others, are flagged" },
	{ "op.branches", op_branches, ZIBS_CAP_OP, APM,
	  "branches and returns are flagged, with their direction" },
	{ "op.mispredictions", op_mispredictions, ZIBS_CAP_OP, APM,
	  "a random branch is mispredicted, and steady ones are not" },
	{ "op.targets", op_targets, ZIBS_CAP_BRANCH_TARGET, APM,
	  "each branch has the address that it went to" },
	{ "op.fusion", op_fusion, ZIBS_CAP_FUSED, LINUX_HEADER("ibs_op_data"),
	  "a fused branch is a conditional one, with the instruction before it" },
	{ "op.fusion-rate", op_fusion_rate, ZIBS_CAP_FUSED, HEURISTIC,
	  "a test and its branch are fused" },
	{ "op.microcode", op_microcode, ZIBS_CAP_OP, LINUX_HEADER("ibs_op_data"),
	  "CPUID comes from microcode, and simple instructions do not" },
	{ "op.retirement", op_retirement, ZIBS_CAP_OP, APM,
	  "an op is tagged, completes and retires, in that order" },
	{ 0 },
};
