// SPDX-License-Identifier: GPL-2.0-or-later
/* What `zibs mem` shows: the histogram of latencies, and its tables. */
#include "lib/decode/event_kinds.h"
#include "views/page/memory_cubes.h"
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

static void add_histogram(struct json_object *json, const struct memory_profile *memory,
			  struct memory_cubes *cubes)
{
	struct json_object *edges = page_array(json, "buckets");
	g_autofree char *title =
		g_strdup_printf("Sampled loads that %s, by their latency in cycles",
				zibs_kind_of(memory->event)->timed_loads);
	size_t first, end;

	page_add(json, "title", page_text(title));
	find_buckets(memory, &first, &end);
	for (size_t at = first; at < end; at++)
		page_add(edges, NULL, page_index(latency_bucket_start(at)));
	memory_cubes_add_histogram(cubes, first, end, json);
}

static void add_table(struct json_object *part, const char *title, enum memory_table which,
		      const struct doc *table, struct memory_cubes *cubes)
{
	struct json_object *json =
		page_add(json_object_object_get(part, "tables"), NULL, page_table(title, table));

	if (which == MEMORY_SITES || which == MEMORY_DATA)
		page_add(json, "ranked", page_text("latency_share"));
	memory_cubes_add_table(cubes, which, table, json);
}

static void add_views(struct json_object *part, const struct memory_profile *memory,
		      struct cubes *all, struct scan *scan)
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
	const struct memory_view view = { memory, .limit = ROWS, .every_line = true,
					  .layout = structs_find(memory, NULL, &no_layout) };
	struct memory_cubes *cubes = memory_cubes_collect(&view, all, scan);
	g_autoptr(Doc) doc = doc_new(&text_writer);

	if (memory->all.tally.timed)
		add_histogram(page_object(part, "histogram"), memory, cubes);
	for (int which = 0; which < MEMORY_TABLES; which++) {
		const struct doc *table =
			labels[which] ? memory_add_table(doc, &view, which) : NULL;

		if (table && doc_child_count(table))
			add_table(part, labels[which], which, table, cubes);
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

void page_add_memory(struct page_parts *parts, struct scan *scan)
{
	const struct memory_profile *memory = &parts->page->profiles->memory;
	struct json_object *part = page_part(parts->json, "memory");
	struct zibs_error absence;

	page_array(part, "tables");
	if (memory_profile_check(memory, &absence))
		explain_absence(part, &absence);
	else
		add_views(part, memory, &parts->cubes, scan);
}

static bool is_site_of(const struct finding *finding, const struct memory_row *site)
{
	if (finding->symbol && site->symbol != finding->symbol)
		return false;
	if (finding->own.line)
		return site->own.line == finding->own.line;
	if (finding->line)
		return !g_strcmp0(site->line, finding->line);
	return !g_strcmp0(site->data->data, finding->data);
}

void page_list_sites(const struct page_parts *parts, const struct finding *finding,
		     struct json_object *list)
{
	const struct memory_rows *sites = &parts->page->profiles->memory.sites;

	for (size_t i = 0; finding->data && i < MIN(sites->count, ROWS); i++)
		if (is_site_of(finding, &sites->rows[i]))
			page_add(list, NULL, page_index(i));
}
