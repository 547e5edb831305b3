// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/stat/bottleneck.h"

#define WAITING_BELOW_CPUS 0.5
#define IDLE_ABOVE_PERCENT 95
/* Below this, starting the command is much of its elapsed time. */
#define WAITING_LEAST_SECONDS 0.05
/* A category of lost slots that is smaller than this is no bottleneck. */
#define LEAST_LOSS_PERCENT 15
#define MOST_RESIDUAL_PERCENT 20
/* A core that retires this much of its width is not waiting for the lines that it prefetches. */
#define KEEPING_UP_PERCENT 50

#define PROFILE "zibs record %s && zibs report"
#define MEMORY "zibs record %s && zibs mem"
#define BRANCHES PROFILE " -w mispredicted"
#define FETCHES "zibs record --fetch %s && zibs report"

static const struct cause {
	const char *metric;
	const char *parent; /* it is named in place of that, if it is most of it */
	const char *kind;
	const char *words;
	const char *next;
} causes[] = {
	{ "frontend_bound", NULL, "frontend", "the front end, which delivers too few ops", FETCHES },
	{ "backend_bound", NULL, "backend", "the back end, where ops wait for memory or for execution", "zibs stat -M topdown2,fills %s" },
	{ "bad_speculation", NULL, "bad-speculation", "bad speculation, usually mispredicted branches", BRANCHES },
	{ "smt_contention", NULL, "smt-contention", "the core's other thread", "zibs stat -a --per-core -M ipc,idle -d 5" },
	{ "backend_bound_memory", "backend_bound", "memory", "memory, for which the back end waits", MEMORY },
	{ "backend_bound_core", "backend_bound", "core", "the back end's execution units, or chains of dependent ops", "zibs record --count-by cycles %s && zibs annotate" },
}, indicators[] = {
	{ "l3_mpki", NULL, "memory", "probably memory", MEMORY },
	{ "dram_read_pki", NULL, "memory", "probably memory", MEMORY },
	{ "branch_mpki", NULL, "bad-speculation", "probably mispredicted branches", BRANCHES },
	{ "frontend_stall_rate", NULL, "frontend", "probably the front end", FETCHES },
};

static struct stat_bottleneck bottleneck(const struct stat_result *result, const char *kind,
					 const char *words, const char *next)
{
	/* Elsewhere a recording has only the timer's samples. */
	if (!result->plan->catalog->caps->pmu->has_ibs && strstr(next, "zibs record"))
		next = PROFILE;
	return (struct stat_bottleneck){ kind, words, intern_printf(next, result->target_args) };
}

static double value_of(const struct stat_result *result, const struct cause *cause)
{
	return stat_result_value(result, cause->metric);
}

static const struct cause *largest_loss(const struct stat_result *result)
{
	const struct cause *worst = causes;

	for (const struct cause *cause = causes; cause < causes + G_N_ELEMENTS(causes); cause++) {
		if (cause->parent ? !strcmp(cause->parent, worst->metric) &&
					    value_of(result, cause) >= value_of(result, worst) / 2 :
				    value_of(result, cause) > value_of(result, worst))
			worst = cause;
	}
	return worst;
}

/* @sum is of the four categories that every machine has. */
static struct stat_bottleneck by_slots(const struct stat_result *result, double sum)
{
	const struct cause *worst = largest_loss(result);
	double sibling = stat_result_value(result, "smt_contention");
	double loss = stat_result_value(result, worst->parent ?: worst->metric);

	if (!isnan(sibling))
		sum += sibling;
	if (fabs(sum - 100) > MOST_RESIDUAL_PERCENT)
		return bottleneck(
			result, NULL,
			intern_printf(
				"unknown: the categories add up to %.0f%%, so the run was too short or too uneven for events that take turns, or a hypervisor hides some",
				sum),
			PROFILE);
	if (loss < LEAST_LOSS_PERCENT)
		return bottleneck(
			result, "retiring",
			intern_printf(
				"none in the pipeline: %.0f%% of the slots retire an op, so only fewer or wider instructions will help",
				stat_result_value(result, "retiring")),
			PROFILE);
	return bottleneck(
		result, worst->kind,
		intern_printf("%s (%.0f%% of the slots)", worst->words, value_of(result, worst)),
		worst->next);
}

/* The indicator that is furthest past its threshold. */
static struct stat_bottleneck by_indicators(const struct stat_result *result)
{
	const struct cause *worst = NULL;
	bool measured = false;
	double most = 1;

	for (const struct cause *at = indicators; at < indicators + G_N_ELEMENTS(indicators);
	     at++) {
		double excess = value_of(result, at) /
				stat_catalog_metric(result->plan->catalog, at->metric)->limit;

		measured |= !isnan(excess);
		if (!strcmp(at->metric, "dram_read_pki") &&
		    stat_result_value(result, "retire_utilization") >= KEEPING_UP_PERCENT)
			continue;
		if (excess > most) {
			most = excess;
			worst = at;
		}
	}
	if (!worst)
		return bottleneck(result, NULL,
				  measured ? "none of these indicators stands out" :
					     "unknown, for want of counts",
				  PROFILE);
	return bottleneck(
		result, worst->kind,
		intern_printf(
			"%s (%s is %.1f); only top-down, which is not to be had here, could tell for sure",
			worst->words, worst->metric, value_of(result, worst)),
		worst->next);
}

static bool plans_all(const struct stat_result *result, const char *first, const char *second,
		      const char *third)
{
	return stat_plan_term(result->plan, first) && stat_plan_term(result->plan, second) &&
	       stat_plan_term(result->plan, third);
}

struct stat_bottleneck stat_bottleneck_of(const struct stat_result *result)
{
	bool has_slots = plans_all(result, "frontend_bound", "backend_bound", "bad_speculation");
	double cpus = stat_result_value(result, "cpus_utilized");
	double idle = stat_result_value(result, "idle_share");
	double sum = stat_result_value(result, "retiring");

	if (!has_slots && !plans_all(result, "l3_mpki", "branch_mpki", "frontend_stall_rate"))
		return (struct stat_bottleneck){ 0 };
	if (cpus < WAITING_BELOW_CPUS &&
	    stat_result_value(result, "seconds") >= WAITING_LEAST_SECONDS)
		return bottleneck(
			result, "waiting",
			intern_printf(
				"waiting: it was on a CPU %.0f%% of the time, and else slept, or waited for I/O, a lock or a free CPU",
				100 * cpus),
			"zibs stat --per-thread -M time,switches %s");
	if (result->plan->catalog->caps->whole_cpus && idle > IDLE_ABOVE_PERCENT)
		return bottleneck(
			result, "waiting",
			intern_printf("none: the CPUs were idle %.0f%% of the time", idle),
			"zibs stat --per-core -M idle,ipc %s");
	for (size_t i = 0; i < 3; i++)
		sum += value_of(result, &causes[i]);
	if (!isnan(sum))
		return by_slots(result, sum);
	return has_slots ? bottleneck(result, NULL, "unknown, for want of counts", PROFILE) :
			   by_indicators(result);
}
