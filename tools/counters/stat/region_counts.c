// SPDX-License-Identifier: GPL-2.0-or-later
#include <cpuid.h>
#include <math.h>

#include "counters/stat/region_counts.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "run/regions/watch.h"
#include "run/timestamp.h"

#define CPUID_POWER_LEAF 0x80000007
#define CPUID_INVARIANT_TSC (1U << 8)
#define CALIBRATION_US 5000
#define GIVEN_AWAY "with --regions or --probe, the core's counters count the regions"

_Static_assert(ZIBS_GROUP_EVENTS_MAX <= REGION_GROUP_EVENTS, "any group of a plan must fit");

/* One region, over its calls that have ended, with the regions inside it. */
struct region_tally {
	struct stat_part *part; /* its place has the path, such as "solve/assemble" */
	uint64_t calls;
	uint64_t threads;
	uint64_t elapsed_ns; /* summed over its threads */
};

struct region_counts {
	const struct stat_plan *plan;
	bool per_thread;
	struct region_watch *watch;
	const struct stat_group *groups[REGION_GROUPS]; /* those that the threads count */
	size_t group_count;
	GPtrArray *tallies;
	GHashTable *by_place;  /* of the run in progress */
	const char *open_path; /* one of those that never ended */
	uint64_t open_count;
};

/* For Intel's shares of the slots, RDPMC gives packed fractions. Only Linux makes counts of them.
 */
static bool needs_system_calls(const struct stat_plan *plan)
{
	for (guint i = 0; i < plan->terms->len; i++) {
		const struct stat_term *term = plan->terms->pdata[i];

		if (term->event && !term->absent && term->inputs->len)
			return true;
	}
	return false;
}

/*
 * The TSC must have one rate. On a hybrid CPU a thread could move to
 * a core that lacks the counter that it is about to read.
 */
static uint64_t measure_tick_scale(const struct stat_plan *plan)
{
	const struct stat_caps *caps = plan->catalog->caps;
	unsigned int eax, ebx, ecx, edx = 0;
	struct timestamp first, last;

	__get_cpuid(CPUID_POWER_LEAF, &eax, &ebx, &ecx, &edx);
	if (!plan->core_groups || caps->hybrid_pmus[1] || needs_system_calls(plan) ||
	    !(caps->pmu->has_constant_tsc || edx & CPUID_INVARIANT_TSC))
		return 0;
	first = timestamp_now();
	g_usleep(CALIBRATION_US);
	last = timestamp_now();
	if (last.ticks <= first.ticks)
		return 0;
	return (uint64_t)(0x1p32 * (double)(last.ns - first.ns) /
			  (double)(last.ticks - first.ticks));
}

static void describe_group(struct region_group *wanted, const struct stat_group *group)
{
	wanted->count = group->count;
	wanted->core = group->events[0]->source == STAT_SOURCE_CORE;
	for (size_t i = 0; i < group->count; i++) {
		struct perf_event_attr attr = zibs_perf_code_attr(&group->events[i]->code);

		attr.size = MIN(sizeof(attr), REGION_ATTR_BYTES);
		attr.disabled = !i;
		memcpy(wanted->attrs[i], &attr, attr.size);
	}
}

static int start_watch(struct region_counts *counts, struct zibs_error *err)
{
	g_autofree struct region_group *wanted = g_new0(struct region_group, REGION_GROUPS);

	for (guint i = 0; i < counts->plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(counts->plan, i);

		if (group->events[0]->source > STAT_SOURCE_KERNEL ||
		    !stat_plan_counts_group(counts->plan, i))
			continue;
		if (counts->group_count == REGION_GROUPS)
			return zibs_fail(err, -E2BIG, "ask for less at a time",
					 "regions count at most %d groups of events",
					 REGION_GROUPS);
		describe_group(&wanted[counts->group_count], group);
		counts->groups[counts->group_count++] = group;
	}
	counts->watch = region_watch_new(wanted, counts->group_count, 0,
					 measure_tick_scale(counts->plan), err);
	return counts->watch ? 0 : -EIO;
}

static guint hash_place(const void *pointer)
{
	const struct stat_place *place = pointer;

	return g_direct_hash(place->name) ^ place->tid;
}

static gboolean same_place(const void *first, const void *second)
{
	const struct stat_place *a = first, *b = second;

	return a->name == b->name && a->tid == b->tid;
}

static void free_tally(void *tally)
{
	g_free(((struct region_tally *)tally)->part);
	g_free(tally);
}

struct region_counts *region_counts_new(const struct stat_plan *plan, bool per_thread,
					struct zibs_error *err)
{
	struct region_counts *counts = g_new(struct region_counts, 1);

	*counts = (struct region_counts){
		.plan = plan,
		.per_thread = per_thread,
		.tallies = g_ptr_array_new_with_free_func(free_tally),
		.by_place = g_hash_table_new(hash_place, same_place),
	};
	if (!start_watch(counts, err))
		return counts;
	region_counts_free(counts);
	return NULL;
}

void region_counts_free(struct region_counts *counts)
{
	if (!counts)
		return;
	region_watch_free(counts->watch);
	g_hash_table_unref(counts->by_place);
	g_ptr_array_unref(counts->tallies);
	g_free(counts);
}

static struct region_tally *tally_for(struct region_counts *counts, const char *path, int tid)
{
	struct stat_place place = STAT_PLACE(STAT_SCOPE_REGION);
	struct region_tally *tally;

	place.name = path;
	place.tid = tid;
	tally = g_hash_table_lookup(counts->by_place, &place);
	if (!tally) {
		tally = g_new0(struct region_tally, 1);
		tally->part = stat_part_new(counts->plan, place);
		g_ptr_array_add(counts->tallies, tally);
		g_hash_table_insert(counts->by_place, &tally->part->place, tally);
	}
	return tally;
}

/* The clocks behind a difference are not read at one instant. */
static uint64_t not_negative(uint64_t difference)
{
	return difference > INT64_MAX ? 0 : difference;
}

static void add_node(const struct region_counts *counts, struct region_tally *tally,
		     const struct region_slot *slot, const struct region_node *node)
{
	const uint64_t *word = &node->words[REGION_TIME_WORDS];
	uint64_t elapsed_ns = node->words[0];

	tally->calls += node->calls;
	tally->threads++;
	tally->elapsed_ns += not_negative(elapsed_ns);
	for (size_t at = 0; at < counts->group_count; at++) {
		const struct stat_group *group = counts->groups[at];
		uint64_t enabled_ns = not_negative(elapsed_ns - *word++);
		uint64_t running_ns = not_negative(elapsed_ns - *word++);

		for (size_t i = 0; i < group->count; i++) {
			struct stat_count *count = &tally->part->counts[group->first_slot + i];

			stat_count_add(count, (double)*word++, enabled_ns, running_ns);
			if (slot->errors[at])
				count->reason = intern_printf(
					"a thread could not open or read its counters (%s)",
					g_strerror(slot->errors[at]));
		}
	}
}

static void add_thread(struct watched_thread *thread, bool ended, void *arg)
{
	struct region_counts *counts = arg;

	for (uint32_t i = 1; ended && i < watched_node_count(thread); i++) {
		const struct region_node *node =
			region_node_at(thread->slot, thread->node_bytes, i);
		const char *path = watched_path(thread, i);

		if (node->open && !counts->open_count++)
			counts->open_path = path;
		if (!node->calls)
			continue;
		add_node(counts, tally_for(counts, path, -1), thread->slot, node);
		if (counts->per_thread)
			add_node(counts,
				 tally_for(counts, path, (int)(thread->slot->tid & INT32_MAX)),
				 thread->slot, node);
	}
}

void region_counts_poll(struct region_counts *counts)
{
	region_watch_visit(counts->watch, false, add_thread, counts);
}

struct region_clocks region_clocks_of(uint64_t calls, uint64_t threads, uint64_t elapsed_ns)
{
	struct region_clocks clocks = { .why_not = "only a probe has it (--probe)" };

	for (int clock = 0; clock < STAT_CLOCKS; clock++)
		clocks.values[clock] = NAN;
	clocks.values[STAT_CLOCK_ELAPSED] = (double)elapsed_ns;
	clocks.values[STAT_CLOCK_REGION_CALLS] = (double)calls;
	clocks.values[STAT_CLOCK_REGION_THREADS] = (double)threads;
	return clocks;
}

void region_fill_other_slots(const struct stat_plan *plan, const struct region_clocks *clocks,
			     struct stat_part *part)
{
	for (guint i = 0; i < plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(plan, i);
		const struct stat_event *event = group->events[0];
		struct stat_count *count = &part->counts[group->first_slot];
		bool is_clock = event->source == STAT_SOURCE_CLOCK;
		uint64_t clock = event->code.config[0];

		if (is_clock && !isnan(clocks->values[clock]))
			stat_count_add(count, clocks->values[clock], 1, 1);
		else if (is_clock &&
			 (clock == STAT_CLOCK_ELAPSED || clock >= STAT_CLOCK_TIMED_CALLS))
			count->reason = clocks->why_not;
		else if (event->source > STAT_SOURCE_KERNEL)
			count->reason = "a thread cannot count it for a region";
	}
}

static void add_notes(struct region_counts *counts, struct stat_result *result)
{
	g_autoptr(GPtrArray) notes = g_ptr_array_new();
	bool shared = false;

	for (guint i = 0; i < counts->tallies->len; i++)
		shared |= ((const struct region_tally *)counts->tallies->pdata[i])->threads > 1;
	if (shared)
		note_list_add(result->notes, "shared_regions", REGION_SHARED_NOTE);
	if (!region_watch_is_used(counts->watch))
		note_list_add(
			result->notes, "no_regions",
			"No region was entered: the program must call zibs_region_begin(), of libzibs-region, as this user and with " REGION_VARIABLE
			" left in its environment.");
	if (counts->open_count)
		note_list_add(
			result->notes, "open_regions",
			"Regions that were still open when their thread ended, such as %s; that last call is not counted: %" G_GUINT64_FORMAT
			".",
			counts->open_path, counts->open_count);
	region_watch_take_notes(counts->watch, notes);
	for (guint i = 0; i < notes->len; i++)
		note_list_add(result->notes, "lost_regions", "%s", (const char *)notes->pdata[i]);
}

void region_explain_total(const struct stat_plan *plan, struct stat_part *total)
{
	for (guint at = 0; at < plan->groups->len; at++) {
		const struct stat_group *group = stat_plan_group(plan, at);

		for (size_t i = 0; i < group->count; i++)
			if (group->events[i]->source == STAT_SOURCE_CORE)
				total->counts[group->first_slot + i].reason = GIVEN_AWAY;
	}
}

void region_counts_deliver(struct region_counts *counts, GPtrArray *parts,
			   struct stat_result *result)
{
	region_watch_visit(counts->watch, true, add_thread, counts);
	region_explain_total(counts->plan, parts->pdata[0]);
	for (guint i = 0; i < counts->tallies->len; i++) {
		struct region_tally *tally = counts->tallies->pdata[i];
		struct region_clocks clocks =
			region_clocks_of(tally->calls, tally->threads, tally->elapsed_ns);

		region_fill_other_slots(counts->plan, &clocks, tally->part);
		g_ptr_array_add(parts, g_steal_pointer(&tally->part));
	}
	add_notes(counts, result);
	result->has_regions = true;
	g_hash_table_remove_all(counts->by_place);
	g_ptr_array_set_size(counts->tallies, 0);
	counts->open_count = 0;
}
