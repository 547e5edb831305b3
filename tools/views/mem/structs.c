// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "views/mem/structs.h"

#define STRUCTS_SUGGESTED 5

struct ranked {
	const struct layout *layout;
	struct memory_tally tally;
	size_t first_row; /* settles ties */
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return ZIBS_COMPARE(b->tally.waiting, a->tally.waiting)	      ?:
		       ZIBS_COMPARE(b->tally.weight, a->tally.weight) ?:
		       ZIBS_COMPARE(a->first_row, b->first_row);
}

static GArray *rank_structs(const struct memory_profile *profile)
{
	GArray *ranking = g_array_new(FALSE, FALSE, sizeof(struct ranked));
	struct map structs;

	map_init(&structs, 1, sizeof(struct ranked));
	for (size_t i = profile->data.count; i--;) {
		const struct memory_row *row = &profile->data.rows[i];
		uint64_t key = (uintptr_t)row->data->layout;
		struct ranked *ranked;

		if (!key)
			continue;
		ranked = map_get(&structs, &key, 1);
		ranked->layout = row->data->layout;
		ranked->first_row = i;
		memory_tally_add(&ranked->tally, &row->tally);
	}
	for (size_t i = 0; i < structs.count; i++)
		g_array_append_vals(ranking, map_value(&structs, i), 1);
	g_array_sort(ranking, compare_ranked);
	map_release(&structs);
	return ranking;
}

static bool goes_by(const char *full, const char *name)
{
	size_t before = strlen(full) - strlen(name);

	return g_str_has_suffix(full, name) &&
	       (!before || full[before - 1] == ' ' || full[before - 1] == ':');
}

const struct layout *structs_find(const struct memory_profile *profile, const char *name,
				  struct zibs_error *err)
{
	g_autoptr(GArray) ranking = rank_structs(profile);
	g_autoptr(GString) remedy = g_string_new(NULL);

	for (size_t i = 0; i < ranking->len; i++) {
		const struct layout *layout = g_array_index(ranking, struct ranked, i).layout;

		if (!name || goes_by(layout->name, name))
			return layout;
		if (i < STRUCTS_SUGGESTED)
			g_string_append_printf(remedy, "%s%s", i ? ", " : "the hottest are ",
					       layout->name);
	}
	zibs_fail(err, -ENOENT,
		  ranking->len ? remedy->str : "build with -g, or install the debug packages",
		  "no sample is known to touch %s%.200s%s", name ? "'" : "", name ?: "a struct",
		  name ? "'" : "");
	return NULL;
}

static int compare_offsets(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct layout_entry *)left)->offset,
			    ((const struct layout_entry *)right)->offset);
}

struct memory_tally *structs_tally(const struct memory_profile *profile,
				   const struct layout *layout)
{
	struct memory_tally *tallies = g_new0(struct memory_tally, layout->count);

	for (size_t i = 0; i < profile->data.count; i++) {
		const struct memory_row *row = &profile->data.rows[i];
		struct layout_entry key = { .offset = row->data->offset };
		size_t count;

		if (row->data->layout != layout)
			continue;
		count = zibs_count_up_to(&key, layout->entries, layout->count, sizeof(key),
					 compare_offsets);
		if (count)
			memory_tally_add(&tallies[count - 1], &row->tally);
	}
	return tallies;
}

struct struct_start structs_start(const struct memory_profile *profile, const struct layout *layout)
{
	uint64_t key = (uintptr_t)layout;
	const double *weights = map_find(&profile->struct_starts, &key, 1);
	unsigned int commonest = 0;
	double total = 0;

	if (!weights)
		return (struct struct_start){ 0, NAN };
	for (unsigned int offset = 0; offset < LINE_BYTES; offset++) {
		total += weights[offset];
		if (weights[offset] > weights[commonest])
			commonest = offset;
	}
	return (struct struct_start){ commonest, 100 * weights[commonest] / total };
}
