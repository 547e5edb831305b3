// SPDX-License-Identifier: GPL-2.0-or-later
/* What `zibs mem` shows: the histogram of latencies, and its tables. */

#include <math.h>

#include "lib/decode/event_kinds.h"
#include "views/mem/document.h"
#include "views/page/parts.h"

#define ROWS 100

/* From the first bucket that has loads to the last, with an empty one on either side. */
static void find_buckets(const struct memory_profile *memory, size_t *first, size_t *end)
{
	*first = 0;
	*end = LATENCY_BUCKETS;
	while (*first + 1 < *end && !memory->all.buckets[*first] &&
	       !memory->all.buckets[*first + 1])
		++*first;
	while (*end > *first + 1 && !memory->all.buckets[*end - 1] &&
	       !memory->all.buckets[*end - 2])
		--*end;
}

static void add_histogram(struct json_object *part, const struct memory_profile *memory)
{
	struct json_object *edges = json_object_object_get(part, "buckets");
	g_autofree char *title =
		g_strdup_printf("Sampled loads that %s, by their latency in cycles",
				zibs_kind_of(memory->event)->timed_loads);
	struct json_object *stack = page_stack(part, "histogram", title, "loads");
	/* Where periods vary, as many loads as there would be with one period for all. */
	double scale = (double)memory->all.tally.timed / memory->all.tally.timed_weight;
	size_t first, end;

	find_buckets(memory, &first, &end);
	for (size_t at = first; at < end; at++)
		page_add(edges, NULL, json_object_new_uint64(latency_bucket_start(at)));
	for (int level = 0; level < LEVEL_COUNT; level++) {
		struct json_object *values;

		if (!memory->levels[level].tally.timed)
			continue;
		values = page_series(stack, memory_level_name(level) ?: FIELD_NO_TEXT);
		for (size_t at = first; at < end; at++)
			page_add(values, NULL,
				 json_object_new_uint64(
					 llround(scale * memory->levels[level].buckets[at])));
	}
}

static void add_views(struct json_object *part, const struct memory_profile *memory)
{
	static const char *const labels[MEMORY_TABLES] = {
		[MEMORY_SITES] = "Lines and data",
		[MEMORY_LEVELS] = "Levels",
		[MEMORY_TLB] = "TLB",
		[MEMORY_NODES] = "Nodes",
		[MEMORY_DATA] = "Data",
		[MEMORY_LAYOUT] = "Struct layout",
	};
	struct zibs_error no_layout;
	const struct memory_view view = { memory, .limit = ROWS,
					  .layout = structs_find(memory, NULL, &no_layout) };
	g_autoptr(Doc) doc = doc_new(&text_writer);

	if (memory->all.tally.timed)
		add_histogram(part, memory);
	for (int which = 0; which < MEMORY_TABLES; which++) {
		const struct doc *table =
			labels[which] ? memory_add_table(doc, &view, which) : NULL;

		if (table && doc_child_count(table))
			page_add(json_object_object_get(part, "tables"), NULL,
				 page_table(labels[which], table));
	}
	memory_add_summary(doc, memory);
	doc_for_each(fact, doc)
		if (fact->kind == DOC_VALUE)
			page_note(part, "%s: %s.", fact->label.title, fact->cell.text);
	page_notes(part, doc);
}

static void explain_absence(struct json_object *part, const struct zibs_error *err)
{
	g_autofree char *phrase = g_strconcat(err->cause, "; ", err->remedy, NULL);

	page_note_phrase(part, phrase);
}

void page_add_memory(const struct page_parts *parts)
{
	const struct memory_profile *memory = &parts->page->profiles->memory;
	struct json_object *part = page_part(parts->json, "memory");
	struct zibs_error absence;

	page_array(part, "tables");
	page_array(part, "buckets");
	if (memory_profile_check(memory, &absence))
		explain_absence(part, &absence);
	else
		add_views(part, memory);
}
