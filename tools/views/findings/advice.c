// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the advice for each finding. Documentation/reference/methods.md lists the rules. */
#include "lib/util.h"
#include "base/intern.h"
#include "views/findings/advice.h"

#define LEAST_TIME_SHARE 0.05
/* Of a function's trouble. Sequential loads beside the cause may have much of the rest. */
#define LEAST_EXPLAINED (1.0 / 3)

const char *advice_data_name(const struct data_names *data)
{
	if (data->variable || data->part || data->member)
		return data->variable ?: data->type;
	return data->data != data->mapping ? data->data : "the data";
}

/* Return: how to get huge pages for it; NULL for a file, whose pages are the page cache's. */
static const char *way_to_huge_pages(const struct data_names *data)
{
	const char *mapping = data->mapping ?: "[anon]";

	if (data->variable)
		return "madvise(MADV_HUGEPAGE) before its first use";
	if (*mapping == '[')
		return "madvise(MADV_HUGEPAGE) before its first use, or GLIBC_TUNABLES=glibc.malloc.hugetlb=1";
	if (g_str_has_prefix(mapping, "memfd:"))
		return "MFD_HUGETLB";
	return g_str_has_prefix(mapping, "SYSV") ? "SHM_HUGETLB" : NULL;
}

/* A sweep through memory needs a walk only for each new page, which the prefetchers overlap. */
static bool sweeps(const struct sampled_access *access)
{
	const struct access_pattern *pattern = access->patterns;

	return pattern->kind == PATTERN_STRIDED && pattern->stride > -SMALL_PAGE &&
	       pattern->stride < SMALL_PAGE;
}

static const char *advise_huge_pages(const struct accesses_of_finding *accesses,
				     const struct sampled_access *access)
{
	const char *way = way_to_huge_pages(access->data);

	if (!accesses->on_small_pages || accesses->in_kernel > 0.5 || !way || sweeps(access))
		return NULL;
	return intern_printf(
		"Put %s on huge pages, with %s. Its pages are 4 KiB, and too many for the TLB.",
		advice_data_name(access->data), way);
}

static const char *advise_huge_code_pages(const struct accesses_of_finding *accesses,
					  G_GNUC_UNUSED const struct sampled_access *access)
{
	if (!accesses->on_small_pages || accesses->in_kernel > 0.5)
		return NULL;
	return "Put the code on huge pages. Its pages are 4 KiB, and too many for the TLB.";
}

/* Lines that come from another node's cache are being shared, wherever their memory is. */
static const char *advise_numa(const struct accesses_of_finding *accesses,
			       const struct sampled_access *access)
{
	const char *name = advice_data_name(access->data);

	if (accesses->from_dram <= 0.5 || accesses->in_kernel > 0.5)
		return NULL;
	if (accesses->node < 0)
		return intern_printf(
			"Let each thread be the first to write its own part of %s, and pin the threads. A page lies on the node that first wrote it.",
			name);
	return intern_printf(
		"Place %s on node %d, whose CPUs load it: write it first from there, or use numactl --membind=%d.",
		name, accesses->node, accesses->node);
}

/* A finding gets the first that applies, so those that remove misses come before those that hide
 * them. */
static const struct advice_rule {
	const char *name;
	const char *findings[6]; /* their kinds; then NULL */
	adviser *advise;
} advice_rules[] = {
	{ "interchange", { "dram", "cache", "l2", "tlb", "stores" }, advise_interchange },
	{ "split", { "dram", "cache", "tlb" }, advise_split },
	{ "reorder", { "dram", "cache" }, advise_reorder },
	{ "flatten", { "dram", "cache" }, advise_flatten },
	{ "prefetch", { "dram" }, advise_prefetch },
	{ "huge-pages", { "tlb" }, advise_huge_pages },
	{ "huge-pages", { "itlb" }, advise_huge_code_pages },
	{ "numa", { "remote" }, advise_numa },
};

/* Return: the worst access that @rule applies to, if all those together explain enough; or NULL. */
static const struct sampled_access *try_rule(const struct advice_rule *rule,
					     const struct accesses_of_finding *accesses)
{
	const struct sampled_access *worst = NULL;
	double explained = 0;

	for_each_access(access, accesses) {
		if (!access->trouble || !rule->advise(accesses, access))
			continue;
		worst = worst ?: access;
		explained += access->trouble;
		if (explained >= LEAST_EXPLAINED)
			return worst;
	}
	return NULL;
}

/* Return: the first rule from @rule on that is for the candidate's kind, or NULL. */
static const struct advice_rule *rule_for(const struct candidate *candidate,
					  const struct advice_rule *rule)
{
	for (; rule < advice_rules + ARRAY_SIZE(advice_rules); rule++)
		if (g_strv_contains(rule->findings, candidate->rule->name))
			return rule;
	return NULL;
}

static void advise(struct candidate *candidate, const struct accesses_of_finding *accesses)
{
	for (const struct advice_rule *rule = rule_for(candidate, advice_rules); rule;
	     rule = rule_for(candidate, rule + 1)) {
		const struct sampled_access *worst = try_rule(rule, accesses);

		if (!worst)
			continue;
		candidate->advice = rule->name;
		candidate->change = rule->advise(accesses, worst);
		candidate->advised_line = accesses_own_frame(accesses, worst->instruction).line;
		return;
	}
}

static bool can_be_advised(const struct candidate *candidate)
{
	return !candidate->advice && rule_for(candidate, advice_rules) &&
	       (candidate->function || candidate->spread) &&
	       !(candidate->time_share < LEAST_TIME_SHARE);
}

int candidates_add_advice(const struct selection *selection, struct candidate *candidates,
			  size_t count, struct zibs_error *err)
{
	struct scan scan = { selection, .most_samples = DETAIL_SAMPLES };
	struct accesses_of_finding accesses[FINDINGS_MAX] = { 0 };
	int status;

	for (size_t i = 0; i < count; i++)
		if (can_be_advised(&candidates[i]))
			accesses_collect(&accesses[i], &scan, &candidates[i]);
	status = scan_run(&scan, err);
	for (size_t i = 0; i < count; i++) {
		if (!accesses[i].all)
			continue;
		advise(&candidates[i], &accesses[i]);
		accesses_release(&accesses[i]);
	}
	return status;
}
