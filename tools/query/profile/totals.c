// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "query/profile/totals.h"

struct total {
	struct call_weight weight;
	uint64_t on_path; /* so that recursion counts once */
	bool has_row;
};

static bool names_code(int field)
{
	return field == FIELD_SYMBOL || field == FIELD_DSO;
}

bool totals_groups(const struct field_list *keys, struct field_list *groups)
{
	groups->count = 0;
	if (field_list_has(keys, ZIBS_FIELD_IP) || field_list_has(keys, FIELD_OFFSET) ||
	    field_list_has(keys, FIELD_LINE) || field_list_has(keys, FIELD_STACK) ||
	    field_list_has(keys, FIELD_OWN_SYMBOL) || field_list_has(keys, FIELD_OWN_LINE) ||
	    !(field_list_has(keys, FIELD_SYMBOL) || field_list_has(keys, FIELD_DSO)))
		return false;
	for (size_t i = 0; i < keys->count; i++)
		if (!names_code(keys->fields[i]))
			field_list_add(groups, keys->fields[i]);
	return true;
}

struct totals_walk {
	const struct field_list *keys;
	size_t group_count;
	const uint64_t *group;
	struct map totals; /* by a row's key */
};

/* Inlined code belongs to the row of the function that holds it. */
static struct total *total_of(struct totals_walk *walk, const struct routine *routine)
{
	const struct field_list *keys = walk->keys;
	uint64_t key[PROFILE_MAX_KEYS + 1], valid = 0;
	size_t grouped = 0;

	if (!routine || routine->inlined || routine == routine_unknown_caller())
		return NULL;
	for (size_t i = 0; i < keys->count; i++) {
		if (names_code(keys->fields[i])) {
			key[i] = (uintptr_t)(keys->fields[i] == FIELD_DSO ? routine->names.dso :
									    routine->names.symbol);
			valid |= (uint64_t) !!key[i] << i;
		} else {
			valid |= (walk->group[walk->group_count] >> grouped & 1) << i;
			key[i] = walk->group[grouped++];
		}
	}
	key[keys->count] = valid;
	return map_get(&walk->totals, key, keys->count + 1);
}

static void visit(const struct call_node *node, bool entering, void *arg)
{
	struct totals_walk *walk = arg;
	struct total *total = total_of(walk, node->routine);

	if (node->group)
		walk->group = node->group;
	if (total && entering && !total->on_path++)
		call_weight_add(&total->weight, &node->total);
	if (total && !entering)
		total->on_path--;
}

static void add_rows_of_callers(struct event_profile *event, const struct map *totals)
{
	static const struct tally none[TALLY_MAX];
	size_t key_bytes = totals->key_words * sizeof(uint64_t);
	uint64_t *key = event->caller_keys = g_malloc_n(totals->count, key_bytes);

	event->rows = g_renew(struct row, event->rows, event->row_count + totals->count);
	for (size_t i = 0; i < totals->count; i++) {
		const struct total *total = map_value(totals, i);

		if (total->has_row)
			continue;
		event->rows[event->row_count++] =
			(struct row){ .key = key, .tallies = none, .with_callees = total->weight };
		key = mempcpy(key, map_key(totals, i), key_bytes);
	}
}

void totals_fill(const struct profile *profile, struct event_profile *event, bool callers,
		 bool rank)
{
	struct totals_walk walk = { .keys = &profile->query->keys };
	enum weight weight = profile_weight(event, profile->query->rank_by);
	struct field_list groups;

	totals_groups(walk.keys, &groups);
	walk.group_count = groups.count;
	map_init(&walk.totals, walk.keys->count + 1, sizeof(struct total));
	call_tree_walk(event->calls, visit, &walk);
	event->has_totals = true;
	event->ranked_by_totals = rank;
	event->total.with_callees = event->calls->nodes->total;
	for (struct row *row = event->rows; row < event->rows + event->row_count; row++) {
		struct total *total = map_get(&walk.totals, row->key, walk.totals.key_words);

		row->with_callees = total->weight;
		total->has_row = true;
	}
	if (callers)
		add_rows_of_callers(event, &walk.totals);
	if (rank) {
		for (struct row *row = event->rows; row < event->rows + event->row_count; row++)
			row->rank = weight_in(&row->with_callees, weight);
		profile_sort_rows(profile, event);
	}
	map_release(&walk.totals);
}
