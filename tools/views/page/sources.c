// SPDX-License-Identifier: GPL-2.0-or-later
/* The heaviest functions as `zibs annotate` shows them: their source, or else their assembly. */
#include "views/annotate/document.h"
#include "views/page/parts.h"

#define MOST_FUNCTIONS 30
#define LEAST_SHARE 0.002 /* by any weight */

static bool has_source(const struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->files->len; i++)
		if (((const struct source_file *)annotation->files->pdata[i])->found)
			return true;
	return false;
}

static struct json_object *make_listing(const struct annotation *annotation)
{
	const struct annotation_style style = { .source = has_source(annotation) };
	g_autoptr(Doc) doc = doc_new(&text_writer);
	struct json_object *listing;

	annotation_add_title(doc, annotation);
	annotation_add_notes(doc, annotation);
	annotation_add_listing(doc, annotation, &style);
	listing = page_table(doc_find(doc, DOC_TITLE)->cell.text, doc_find(doc, DOC_TABLE));
	page_notes(listing, doc);
	return listing;
}

static void add_files(GPtrArray *paths, const struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->files->len; i++) {
		const struct source_file *file = annotation->files->pdata[i];

		if (file->found &&
		    !g_ptr_array_find_with_equal_func(paths, file->found, g_str_equal, NULL))
			g_ptr_array_add(paths, file->found);
	}
}

/* Debug info chooses the files, and the page is for passing on: so its maker is told which. */
static void name_files(struct json_object *part, GPtrArray *paths)
{
	g_autofree char *list = NULL;

	if (!paths->len)
		return;
	g_ptr_array_add(paths, NULL);
	list = g_strjoinv(", ", (char **)paths->pdata);
	page_note(part, "This page holds lines of %s.", list);
	note("the page holds lines of %s", list);
}

static void add_listings(const struct page_event *event, const GPtrArray *annotations,
			 size_t budget)
{
	struct json_object *part = page_part(event->json, "sources");
	struct json_object *listings = page_array(part, "listings");
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autoptr(GHashTable) lacking = g_hash_table_new(NULL, NULL);
	size_t count = 0;

	for (size_t i = 0; i < annotations->len; i++) {
		const struct annotation *annotation = annotations->pdata[i];
		struct json_object *listing;
		size_t bytes;

		/* Bare offsets tell little; one such listing says what is missing. */
		if (*annotation->no_code.cause && !has_source(annotation) &&
		    !g_hash_table_add(lacking, (void *)annotation->dso))
			continue;
		listing = make_listing(annotation);
		bytes = page_bytes(listing);

		if (bytes > budget) {
			json_object_put(listing);
			continue;
		}
		budget -= bytes;
		page_add(listings, NULL, listing);
		add_files(paths, annotation);
		count++;
		if (!g_hash_table_contains(event->listings, annotation->symbol))
			g_hash_table_insert(event->listings, (void *)annotation->symbol,
					    GSIZE_TO_POINTER(count));
	}
	if (!event->functions->row_count)
		page_note(part, "There are no samples.");
	else if (!annotations->len)
		page_note(
			part,
			"No sampled function has a name. Install the debug symbols of the binaries, or build with -g.");
	else if (count < event->functions->row_count)
		page_note(
			part,
			"Shares are of the function's. The page holds %zu of the heaviest; `zibs annotate FUNCTION` shows any, with its assembly.",
			count);
	else
		page_note(part, "Shares are of the function's.");
	name_files(part, paths);
}

static bool matters(const struct event_profile *event, const struct row *row)
{
	for (enum weight weight = WEIGHT_PERIOD; weight < WEIGHTS; weight++)
		if (page_row_weight(event, row, weight) >
		    LEAST_SHARE * page_row_weight(event, &event->total, weight))
			return true;
	return false;
}

static bool has_finding(const struct findings *findings, const struct row *row)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].symbol == field_text(row->key[0]) ||
		    !g_strcmp0(findings->items[i].own.symbol, field_text(row->key[0])))
			return true;
	return false;
}

static GPtrArray *collect_annotations(const struct page_parts *parts,
				      const struct page_event *event, struct scan *scan)
{
	const struct row *rows = event->by_turns;
	const struct row *chosen[MOST_FUNCTIONS];
	struct annotation_query query = { parts->functions, event->functions, .rows = chosen };

	/* Those of the findings come first, so that there is room for them. */
	for (int found = 1; found >= 0; found--)
		for (size_t i = 0;
		     i < event->functions->row_count && query.row_count < MOST_FUNCTIONS; i++)
			if (rows[i].key[0] &&
			    has_finding(parts->page->findings, &rows[i]) == found &&
			    (found || !query.row_count || matters(event->functions, &rows[i])))
				chosen[query.row_count++] = &rows[i];
	return annotations_collect(&query, scan);
}

void page_collect_sources(const struct page_parts *parts, struct scan *scan)
{
	for (size_t i = 0; i < parts->event_count; i++)
		parts->events[i].annotations = collect_annotations(parts, &parts->events[i], scan);
}

void page_add_sources(const struct page_parts *parts)
{
	for (size_t i = 0; i < parts->event_count; i++)
		add_listings(&parts->events[i], parts->events[i].annotations,
			     SOURCES_BYTES / parts->event_count);
}
