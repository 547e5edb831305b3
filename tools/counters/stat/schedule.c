// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Packs core events into groups that fit the free counters, so that every ratio is of one time
 * slice. An event may be in many groups. Fewer groups mean longer turns for each.
 */
#include "counters/stat/plan.h"

/* Events that belong together, and the term that is to know their group. */
struct wish {
	struct stat_term *term; /* NULL for braces */
	GPtrArray *events;
	unsigned int counters;
};

static void gather(const struct stat_machine *machine, struct wish *wish,
		   const struct stat_term *term)
{
	if (term->absent)
		return;
	if (term->event && term->event->source == STAT_SOURCE_CORE &&
	    !g_ptr_array_find(wish->events, term->event, NULL)) {
		g_ptr_array_add(wish->events, (void *)term->event);
		wish->counters += stat_event_counters(machine, term->event);
	}
	for (guint i = 0; i < term->inputs->len; i++) {
		if (!stat_term_stands_alone(term->inputs->pdata[i]))
			gather(machine, wish, term->inputs->pdata[i]);
	}
}

static void clear_wish(void *memory)
{
	g_ptr_array_unref(((struct wish *)memory)->events);
}

/* One that is too large falls apart into its events. */
static void add_wish(struct stat_plan *plan, GArray *wishes, struct wish wish)
{
	const struct stat_machine *machine = plan->catalog->machine;

	if (wish.counters && wish.counters <= machine->counters) {
		g_array_append_val(wishes, wish);
		return;
	}
	plan->split |= wish.counters > 0;
	for (guint i = 0; i < wish.events->len; i++) {
		struct wish one = { NULL, g_ptr_array_new(),
				    stat_event_counters(machine, wish.events->pdata[i]) };

		g_ptr_array_add(one.events, wish.events->pdata[i]);
		g_array_append_val(wishes, one);
	}
	clear_wish(&wish);
}

static void wish_for_term(struct stat_plan *plan, GArray *wishes, GHashTable *seen,
			  struct stat_term *term, bool alone)
{
	if (term->absent)
		return;
	if (alone && g_hash_table_add(seen, term)) {
		struct wish wish = { term->metric ? term : NULL, g_ptr_array_new(), 0 };

		gather(plan->catalog->machine, &wish, term);
		add_wish(plan, wishes, wish);
	}
	for (guint i = 0; i < term->inputs->len; i++)
		wish_for_term(plan, wishes, seen, term->inputs->pdata[i],
			      stat_term_stands_alone(term->inputs->pdata[i]));
}

static GArray *list_wishes(struct stat_plan *plan)
{
	GArray *wishes = g_array_new(FALSE, FALSE, sizeof(struct wish));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	g_array_set_clear_func(wishes, clear_wish);
	for (guint i = 0; i < plan->braces->len; i++) {
		const GPtrArray *brace = plan->braces->pdata[i];
		struct wish wish = { NULL, g_ptr_array_new(), 0 };

		for (guint j = 0; j < brace->len; j++)
			gather(plan->catalog->machine, &wish, brace->pdata[j]);
		add_wish(plan, wishes, wish);
	}
	for (guint i = 0; i < plan->items->len; i++)
		wish_for_term(plan, wishes, seen, (struct stat_term *)stat_plan_item(plan, i)->term,
			      true);
	return wishes;
}

/* Return: how many more counters @group would take with @wish, or UINT_MAX if too many. */
static unsigned int cost(const struct stat_machine *machine, const struct stat_group *group,
			 const struct wish *wish)
{
	unsigned int taken = 0;
	unsigned int more = 0;

	for (size_t i = 0; i < group->count; i++)
		taken += stat_event_counters(machine, group->events[i]);
	for (guint i = 0; i < wish->events->len; i++) {
		if (stat_group_find(group, wish->events->pdata[i]) < 0)
			more += stat_event_counters(machine, wish->events->pdata[i]);
	}
	return taken + more <= machine->counters ? more : UINT_MAX;
}

static void grant(struct stat_plan *plan, const struct wish *wish)
{
	unsigned int least = UINT_MAX;
	guint best = plan->groups->len;
	struct stat_group *group;

	for (guint i = 0; i < plan->groups->len; i++) {
		unsigned int more = cost(plan->catalog->machine, stat_plan_group(plan, i), wish);

		if (more < least) {
			least = more;
			best = i;
		}
	}
	g_array_set_size(plan->groups, MAX(plan->groups->len, best + 1));
	group = &g_array_index(plan->groups, struct stat_group, best);
	for (guint i = 0; i < wish->events->len; i++) {
		if (stat_group_find(group, wish->events->pdata[i]) < 0)
			group->events[group->count++] = wish->events->pdata[i];
	}
	if (wish->term)
		wish->term->group = (int)best;
}

static guint pack(struct stat_plan *plan, const GArray *wishes)
{
	g_array_set_size(plan->groups, 0);
	for (guint i = 0; i < wishes->len; i++)
		grant(plan, &g_array_index(wishes, struct wish, i));
	return plan->groups->len;
}

static int compare_larger_first(const void *left, const void *right)
{
	return (int)((const struct wish *)right)->counters -
	       (int)((const struct wish *)left)->counters;
}

/* Neighbours share events, and large wishes are hard to place late: either order may win. */
void stat_plan_schedule(struct stat_plan *plan)
{
	g_autoptr(GArray) wishes = list_wishes(plan);
	g_autoptr(GArray) sorted = g_array_copy(wishes);
	guint in_order = pack(plan, wishes);

	g_array_sort(sorted, compare_larger_first);
	if (pack(plan, sorted) > in_order)
		pack(plan, wishes);
}
