// SPDX-License-Identifier: GPL-2.0-or-later
/* What the page can be narrowed to: the slices of time, and the heaviest threads. */
#include "lib/util.h"
#include "views/page/parts.h"

#define MOST_THREADS 128

/* As the grouping by threads has its keys. */
enum {
	KEY_PID,
	KEY_TID,
	KEY_COMM,
};

struct thread {
	uint64_t tid;
	const char *name; /* the one under which it weighed most */
	double name_share;
	double share; /* summed over the events */
};

static int compare_threads(const void *first, const void *second)
{
	const struct thread *a = first, *b = second;

	return ZIBS_COMPARE(b->share, a->share) ?: ZIBS_COMPARE(a->tid, b->tid);
}

/* Return: whether some samples are of no known thread. */
static bool weigh_threads(const struct profile *profile, const struct event_profile *event,
			  struct map *threads)
{
	enum weight weight = profile_weight(event, NULL);
	bool any_unknown = false;

	for (const struct row *row = event->rows; row < event->rows + event->row_count; row++) {
		double share = page_row_weight(event, row, weight) /
			       page_row_weight(event, &event->total, weight);
		struct thread *thread;
		uint64_t tid;

		if (!profile_key(profile, row, KEY_TID, &tid) || tid >= GRID_NO_TID) {
			any_unknown = true;
			continue;
		}
		thread = map_get(threads, &tid, 1);
		thread->tid = tid;
		thread->share += share;
		if (!thread->name || share > thread->name_share) {
			thread->name = field_text(row->key[KEY_COMM]);
			thread->name_share = share;
		}
	}
	return any_unknown;
}

static void add_thread(struct cubes *cubes, struct json_object *list, struct json_object *tid,
		       const char *name)
{
	struct json_object *json = page_object(list, NULL);

	page_add(json, "tid", tid);
	page_add(json, "name", page_name(name ?: FIELD_NO_TEXT));
	cubes->thread_count++;
}

static void add_threads(struct page_parts *parts, struct json_object *part)
{
	const struct profile *profile = &parts->page->profiles->groupings[PAGE_THREADS].profile;
	g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(struct thread));
	struct json_object *list = page_array(part, "threads");
	bool any_unknown = false;
	struct map threads;

	map_init(&threads, 1, sizeof(struct thread));
	for (size_t i = 0; i < profile->event_count; i++)
		any_unknown |= weigh_threads(profile, &profile->events[i], &threads);
	for (size_t i = 0; i < threads.count; i++)
		g_array_append_vals(ranked, map_value(&threads, i), 1);
	map_release(&threads);
	g_array_sort(ranked, compare_threads);
	for (size_t i = 0; i < MIN(ranked->len, MOST_THREADS); i++) {
		const struct thread *thread = &g_array_index(ranked, struct thread, i);

		map_insert(&parts->cubes.threads, &thread->tid);
		add_thread(&parts->cubes, list, page_index(thread->tid), thread->name);
	}
	if (ranked->len > MOST_THREADS)
		page_note(part, "The heaviest %d of %u threads can be picked.", MOST_THREADS,
			  ranked->len);
	if (ranked->len > MOST_THREADS || any_unknown || !ranked->len)
		add_thread(&parts->cubes, list, NULL, "(others)");
}

void page_add_grid(struct page_parts *parts)
{
	const struct time_grid *grid = parts->cubes.grid;
	struct json_object *part = page_part(parts->json, "grid");
	struct json_object *edges = page_array(part, "edges");

	for (size_t i = 0; grid->count && i <= grid->count; i++)
		page_add(edges, NULL, page_index(grid->edges_ns[i]));
	page_add(part, "clipped",
		 json_object_new_boolean(!time_span_is_all(&parts->selection->inputs->span)));
	if (!grid->count)
		page_note(part, "The samples have no times; `zibs record` keeps them.");
	else if (parts->selection->input_count > 1)
		page_note(part, "The recordings are added up, each from its own start.");
	add_threads(parts, part);
}
