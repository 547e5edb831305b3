// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <math.h>

#include "counters/stat/probe_counts.h"
#include "counters/stat/region_counts.h"
#include "lib/errors.h"
#include "probes/calls.h"
#include "probes/prober.h"

/* Below this, a good part of a duration is the time that the probes themselves take. */
#define BRIEF_CALL_NS 100000

/* Of one function, in all threads or in one. */
struct call_tally {
	uint64_t calls;
	uint64_t inlined_calls; /* among those */
	struct call_cost cost;
	struct durations durations;
};

struct probed_function {
	struct calls calls;
	struct call_tally all;
	GHashTable *threads; /* by tid: its struct call_tally; or NULL, unless they are wanted */
};

struct probe_counts {
	struct probe_counts_options options;
	struct prober *prober;
	struct probed_function functions[PROBES_MAX];
	/* Those that each thread counts. Their events are a hit's counters, in order. */
	const struct stat_group *groups[HIT_COUNTERS_MAX];
	size_t group_count;
	size_t counter_count;
	const char *no_counters; /* why some thread has none */
};

static void open_counters(pid_t tid, void *arg)
{
	struct probe_counts *counts = arg;
	struct zibs_perf_group opened[HIT_COUNTERS_MAX] = { 0 };
	int fds[HIT_COUNTERS_MAX], ret = 0;
	size_t count = 0;

	for (size_t i = 0; !ret && i < counts->group_count; i++) {
		struct zibs_perf_group *group = &opened[i];

		group->aim = (struct zibs_perf_aim){ .pid = tid, .cpu = -1 };
		for (; group->count < counts->groups[i]->count; group->count++)
			group->codes[group->count] = counts->groups[i]->events[group->count]->code;
		ret = zibs_perf_group_open(group) ?: zibs_perf_group_enable(group);
		memcpy(fds + count, group->fds, group->count * sizeof(*fds));
		count += group->count;
	}
	ret = ret ?: prober_set_counters(counts->prober, tid, fds);
	if (ret && ret != -ESRCH)
		counts->no_counters = intern_printf("a thread could not open its counters (%s)",
						    g_strerror(-ret));
	for (size_t i = 0; i < counts->group_count; i++)
		zibs_perf_group_close(&opened[i]);
}

static int choose_groups(struct probe_counts *counts, struct zibs_error *err)
{
	const struct stat_plan *plan = counts->options.plan;

	for (guint i = 0; i < plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(plan, i);

		if (group->events[0]->source > STAT_SOURCE_KERNEL)
			continue;
		counts->counter_count += group->count;
		if (counts->counter_count > HIT_COUNTERS_MAX)
			return zibs_fail(err, -E2BIG, "ask for less at a time",
					 "probes count at most %d events", HIT_COUNTERS_MAX);
		counts->groups[counts->group_count++] = group;
	}
	if (!zibs_target_has_tasks(counts->options.target)) {
		counts->no_counters = "a probe reads counters only for a command, -p or -t";
		counts->counter_count = 0;
	}
	return 0;
}

int probe_counts_new(const struct probe_counts_options *options, struct probe_counts **ret,
		     struct zibs_error *err)
{
	struct probe_counts *counts = *ret = g_new0(struct probe_counts, 1);
	int code;

	counts->options = *options;
	code = choose_groups(counts, err);
	for (guint i = 0; i < options->probes->len; i++) {
		calls_init(&counts->functions[i].calls, options->probes->pdata[i],
			   counts->counter_count);
		counts->functions[i].threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	}
	if (code)
		return code;
	return prober_new(&(struct prober_options){ .probes = options->probes,
						    .target = options->target,
						    .is_command = options->is_command,
						    .contents.counter_count = counts->counter_count,
						    .thread_began = open_counters,
						    .arg = counts },
			  &counts->prober, err);
}

void probe_counts_free(struct probe_counts *counts)
{
	if (!counts)
		return;
	prober_free(counts->prober);
	for (guint i = 0; i < counts->options.probes->len; i++) {
		calls_release(&counts->functions[i].calls);
		g_hash_table_unref(counts->functions[i].threads);
	}
	g_free(counts);
}

static struct call_tally *tally_of_thread(const struct probe_counts *counts,
					  struct probed_function *function, uint32_t tid)
{
	struct call_tally *tally = NULL;

	if (g_hash_table_lookup_extended(function->threads, GUINT_TO_POINTER(tid), NULL,
					 (void **)&tally))
		return tally;
	tally = counts->options.per_thread ? g_new0(struct call_tally, 1) : NULL;
	g_hash_table_insert(function->threads, GUINT_TO_POINTER(tid), tally);
	return tally;
}

static void add_call(struct call_tally *tally, const struct finished_call *call,
		     size_t counter_count)
{
	durations_add(&tally->durations, call->duration_ns);
	tally->cost.ns += call->own.ns;
	tally->cost.counted_ns += call->own.counted_ns;
	for (size_t i = 0; i < counter_count; i++) {
		tally->cost.counters[i].value += call->own.counters[i].value;
		tally->cost.counters[i].enabled_ns += call->own.counters[i].enabled_ns;
		tally->cost.counters[i].running_ns += call->own.counters[i].running_ns;
	}
}

static int take_hit(const struct hit_head *record, void *arg)
{
	struct probe_counts *counts = arg;
	struct probed_function *function = &counts->functions[record->probe];
	const struct hit *hit = (const void *)record;
	struct finished_call call;
	bool enters = record->roles & SITE_STARTS && calls_enter(&function->calls, hit);
	bool leaves = record->roles & SITE_ENDS && calls_leave(&function->calls, hit, &call);
	struct call_tally *tallies[] = { &function->all, NULL, NULL };

	if (enters || leaves)
		tallies[1] = tally_of_thread(counts, function, record->tid);
	for (struct call_tally **tally = tallies; *tally; tally++) {
		(*tally)->calls += enters;
		(*tally)->inlined_calls += !!(record->roles & SITE_POINT);
		if (leaves)
			add_call(*tally, &call, counts->counter_count);
	}
	return 0;
}

void probe_counts_start(struct probe_counts *counts)
{
	prober_start(counts->prober);
}

int probe_counts_fd(const struct probe_counts *counts)
{
	return prober_fd(counts->prober);
}

void probe_counts_poll(struct probe_counts *counts)
{
	prober_mark(counts->prober);
	prober_drain(counts->prober, take_hit, counts);
}

void probe_counts_stop(struct probe_counts *counts)
{
	prober_stop(counts->prober);
	probe_counts_poll(counts);
}

/* Calls that were timed without their counters count as time in which those had no turn. */
static void add_counters(const struct probe_counts *counts, const struct call_tally *tally,
			 struct stat_part *part)
{
	const struct call_cost *cost = &tally->cost;
	double stretch = cost->counted_ns ? (double)cost->ns / (double)cost->counted_ns : 1;
	const struct hit_counter *counter = cost->counters;

	for (size_t at = 0; at < counts->group_count; at++) {
		for (size_t i = 0; i < counts->groups[at]->count; i++, counter++) {
			struct stat_count *count =
				&part->counts[counts->groups[at]->first_slot + i];

			stat_count_add(count, (double)counter->value,
				       (uint64_t)(stretch * (double)counter->enabled_ns),
				       counter->running_ns);
			if (tally->calls && !cost->counted_ns)
				count->reason =
					counts->no_counters ?:
						"no call was seen from its start to its end on one thread";
		}
	}
}

static struct stat_part *make_part(const struct probe_counts *counts, const struct probe *probe,
				   const struct call_tally *tally, int tid, size_t threads)
{
	const struct durations *durations = &tally->durations;
	struct stat_place place = STAT_PLACE(STAT_SCOPE_REGION);
	struct region_clocks clocks = region_clocks_of(tally->calls, threads, tally->cost.ns);
	struct stat_part *part;

	place.name = g_intern_string(probe->name);
	place.tid = tid;
	part = stat_part_new(counts->options.plan, place);
	clocks.values[STAT_CLOCK_TIMED_CALLS] = (double)durations->calls;
	clocks.why_not = "no call was timed";
	if (durations->calls) {
		clocks.values[STAT_CLOCK_CALL_MEAN] =
			(double)durations->total_ns / (double)durations->calls;
		clocks.values[STAT_CLOCK_CALL_P50] = (double)durations_quantile(durations, 0.5);
		clocks.values[STAT_CLOCK_CALL_P99] = (double)durations_quantile(durations, 0.99);
		clocks.values[STAT_CLOCK_CALL_MAX] = (double)durations->max_ns;
	} else if (tally->calls) {
		clocks.values[STAT_CLOCK_ELAPSED] = NAN;
	}
	add_counters(counts, tally, part);
	region_fill_other_slots(counts->options.plan, &clocks, part);
	return part;
}

static void note_untimed_calls(const struct probe *probe, const struct call_tally *tally,
			       bool any_lost, GArray *notes)
{
	uint64_t unreturned = tally->calls - tally->inlined_calls - tally->durations.calls;

	if (tally->inlined_calls)
		note_list_add(
			notes, "untimed_calls",
			"%" PRIu64
			" calls of %s were %s, and so have no end. They are counted, but not in its times and events.",
			tally->inlined_calls, probe->name,
			probe->of_line ? "passes over that line" : "inlined");
	if (unreturned)
		note_list_add(
			notes, "untimed_calls",
			"%" PRIu64
			" calls of %s were not seen to return; %s. They are counted, but not in its times and events.",
			unreturned, probe->name, any_lost ? "hits were lost" : CALLS_WHY_NO_RETURN);
}

/* Return: the lost hits, if each of them was a call by the target. */
static uint64_t note_losses(const struct probe_counts *counts, size_t index, GArray *notes)
{
	const struct probe *probe = counts->functions[index].calls.probe;
	bool are_calls = !probe->loops_to_entry && !counts->options.target->tids.count;
	uint64_t lost = prober_lost(counts->prober, index);

	if (lost)
		note_list_add(notes, "lost_hits",
			      "%" PRIu64 " hits of %s came faster than zibs could take them. %s",
			      lost, probe->name,
			      are_calls ? "They are in the calls of all threads together." :
					  "Its count is partial.");
	return are_calls ? lost : 0;
}

static void add_notes(const struct probe_counts *counts, size_t index, GArray *notes)
{
	const struct probed_function *function = &counts->functions[index];
	const struct durations *durations = &function->all.durations;
	const struct probe *probe = function->calls.probe;
	g_autofree char *gaps = prober_gap_words(counts->prober, index);

	if (probe->caveat->len)
		note_list_add(notes, "partial_probe", "%s", probe->caveat->str);
	if (gaps)
		note_list_add(notes, "partial_probe", "%s", gaps);
	note_untimed_calls(probe, &function->all, prober_has_lost(counts->prober), notes);
	if (durations->calls && durations_quantile(durations, 0.5) < BRIEF_CALL_NS)
		note_list_add(
			notes, "probe_cost",
			"A call's time includes some microseconds that the kernel spends on the probes, and so do its events, except those with :u.");
	if (g_hash_table_size(function->threads) > 1)
		note_list_add(notes, "shared_regions", REGION_SHARED_NOTE);
}

void probe_counts_deliver(struct probe_counts *counts, GPtrArray *parts, struct stat_result *result)
{
	region_explain_total(counts->options.plan, parts->pdata[0]);
	for (guint i = 0; i < counts->options.probes->len; i++) {
		struct probed_function *function = &counts->functions[i];
		const struct probe *probe = function->calls.probe;
		GHashTableIter threads;
		void *tid, *tally;

		function->all.calls += note_losses(counts, i, result->notes);
		add_notes(counts, i, result->notes);
		g_ptr_array_add(parts, make_part(counts, probe, &function->all, -1,
						 g_hash_table_size(function->threads)));
		g_hash_table_iter_init(&threads, function->threads);
		while (counts->options.per_thread && g_hash_table_iter_next(&threads, &tid, &tally))
			g_ptr_array_add(parts,
					make_part(counts, probe, tally, GPOINTER_TO_INT(tid), 1));
		if (i == result->durations->len)
			g_ptr_array_add(result->durations, g_new0(struct durations, 1));
		((struct durations *)result->durations->pdata[i])->region =
			g_intern_string(probe->name);
		durations_merge(result->durations->pdata[i], &function->all.durations);
	}
	result->has_regions = true;
}
