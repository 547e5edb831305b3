// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Packs core events into groups that fit the free counters, so that every ratio is of one time
 * slice. An event may be in many groups. Fewer groups mean longer turns for each.
 */
#include "counters/stat/plan.h"

/* Events that belong together, and the term that is to know their group. */
struct event_set {
	struct stat_term *term; /* NULL for braces */
	GPtrArray *events;
	const struct stat_event *leader; /* one of those that must come first, or NULL */
	unsigned int counters;
};

static void gather(const struct stat_caps *caps, struct event_set *set,
		   const struct stat_term *term)
{
	if (term->absent)
		return;
	if (term->event && term->event->source == STAT_SOURCE_CORE &&
	    !g_ptr_array_find(set->events, term->event, NULL)) {
		g_ptr_array_add(set->events, (void *)term->event);
		set->counters += stat_event_counters(caps, term->event);
	}
	if (term->event && term->inputs->len)
		set->leader = ((const struct stat_term *)term->inputs->pdata[0])->event;
	for (guint i = 0; i < term->inputs->len; i++) {
		if (!stat_term_stands_alone(term->inputs->pdata[i]))
			gather(caps, set, term->inputs->pdata[i]);
	}
}

static void clear_set(void *memory)
{
	g_ptr_array_unref(((struct event_set *)memory)->events);
}

/* One that is too large falls apart into its events. */
static void add_set(struct stat_plan *plan, GArray *sets, struct event_set set)
{
	const struct stat_caps *caps = plan->catalog->caps;

	if (set.events->len && set.events->len <= ZIBS_GROUP_EVENTS_MAX &&
	    set.counters <= caps->counters) {
		g_array_append_val(sets, set);
		return;
	}
	plan->split |= set.events->len > 0;
	for (guint i = 0; i < set.events->len; i++) {
		struct event_set one = { NULL, g_ptr_array_new(), set.leader,
					 stat_event_counters(caps, set.events->pdata[i]) };

		g_ptr_array_add(one.events, set.events->pdata[i]);
		if (set.leader && set.leader != set.events->pdata[i])
			g_ptr_array_add(one.events, (void *)set.leader);
		g_array_append_val(sets, one);
	}
	clear_set(&set);
}

static void set_for_term(struct stat_plan *plan, GArray *sets, GHashTable *seen,
			 struct stat_term *term, bool alone)
{
	if (term->absent)
		return;
	if (alone && g_hash_table_add(seen, term)) {
		struct event_set set = { term->metric ? term : NULL, g_ptr_array_new() };

		gather(plan->catalog->caps, &set, term);
		add_set(plan, sets, set);
	}
	for (guint i = 0; i < term->inputs->len; i++)
		set_for_term(plan, sets, seen, term->inputs->pdata[i],
			     stat_term_stands_alone(term->inputs->pdata[i]));
}

static GArray *list_sets(struct stat_plan *plan)
{
	GArray *sets = g_array_new(FALSE, FALSE, sizeof(struct event_set));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	g_array_set_clear_func(sets, clear_set);
	for (guint i = 0; i < plan->braces->len; i++) {
		const GPtrArray *brace = plan->braces->pdata[i];
		struct event_set set = { NULL, g_ptr_array_new() };

		for (guint j = 0; j < brace->len; j++)
			gather(plan->catalog->caps, &set, brace->pdata[j]);
		add_set(plan, sets, set);
	}
	for (guint i = 0; i < plan->items->len; i++)
		set_for_term(plan, sets, seen, (struct stat_term *)stat_plan_item(plan, i)->term,
			     true);
	return sets;
}

/* Return: how many more counters @group would take with @set, or UINT_MAX if too many. */
static unsigned int cost(const struct stat_caps *caps, const struct stat_group *group,
			 const struct event_set *set)
{
	unsigned int taken = 0;
	unsigned int more = 0;
	size_t count = group->count;

	for (size_t i = 0; i < group->count; i++)
		taken += stat_event_counters(caps, group->events[i]);
	for (guint i = 0; i < set->events->len; i++) {
		if (stat_group_find(group, set->events->pdata[i]) >= 0)
			continue;
		more += stat_event_counters(caps, set->events->pdata[i]);
		count++;
	}
	return taken + more <= caps->counters && count <= ZIBS_GROUP_EVENTS_MAX ? more : UINT_MAX;
}

static void grant(struct stat_plan *plan, const struct event_set *set)
{
	unsigned int least = UINT_MAX;
	guint best = plan->groups->len;
	struct stat_group *group;

	for (guint i = 0; i < plan->groups->len; i++) {
		unsigned int more = cost(plan->catalog->caps, stat_plan_group(plan, i), set);

		if (more < least) {
			least = more;
			best = i;
		}
	}
	g_array_set_size(plan->groups, MAX(plan->groups->len, best + 1));
	group = &g_array_index(plan->groups, struct stat_group, best);
	for (guint i = 0; i < set->events->len; i++) {
		if (stat_group_find(group, set->events->pdata[i]) < 0)
			group->events[group->count++] = set->events->pdata[i];
	}
	if (set->leader) {
		group->events[stat_group_find(group, set->leader)] = group->events[0];
		group->events[0] = set->leader;
	}
	if (set->term)
		set->term->group = (int)best;
}

static guint pack(struct stat_plan *plan, const GArray *sets)
{
	g_array_set_size(plan->groups, 0);
	for (guint i = 0; i < sets->len; i++)
		grant(plan, &g_array_index(sets, struct event_set, i));
	return plan->groups->len;
}

static int compare_larger_first(const void *left, const void *right)
{
	return (int)((const struct event_set *)right)->counters -
	       (int)((const struct event_set *)left)->counters;
}

/* Neighbours share events, and large sets are hard to place late: either order may win. */
void stat_plan_schedule(struct stat_plan *plan)
{
	g_autoptr(GArray) sets = list_sets(plan);
	g_autoptr(GArray) sorted = g_array_copy(sets);
	guint in_order = pack(plan, sets);

	g_array_sort(sorted, compare_larger_first);
	if (pack(plan, sorted) > in_order)
		pack(plan, sets);
}
