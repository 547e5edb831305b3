// SPDX-License-Identifier: GPL-2.0-or-later
/* The report's table, for several groupings. */
#include "base/intern.h"
#include "lib/util.h"
#include "views/page/parts.h"
#include "views/report/imbalance.h"
#include "views/report/document.h"

#define DEFAULT_ROWS 500
#define UNEVEN_ROWS 20

#define MOST_TABLES (PAGE_GROUPINGS + 2) /* with the functions, and --sort */

double page_row_weight(const struct event_profile *event, const struct row *row, enum weight weight)
{
	const struct planned_metric *share =
		tally_plan_find(&event->plan, weight_share_name(weight));

	return share ? row->tallies[share->of].weighted : 0;
}

static int compare_ranks(const void *first, const void *second, void *arg G_GNUC_UNUSED)
{
	const struct row *a = first, *b = second;

	return ZIBS_COMPARE(b->rank, a->rank);
}

/* GLib's sort is stable, so ties keep the report's order. */
struct row *page_rows_by_turns(const struct event_profile *event)
{
	struct row *rows = g_memdup2(event->rows, event->row_count * sizeof(*rows));
	g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL); /* a row's key -> its first */

	for (enum weight weight = WEIGHT_PERIOD; weight < WEIGHTS; weight++) {
		for (size_t i = 0; i < event->row_count; i++)
			rows[i].rank = page_row_weight(event, &rows[i], weight);
		g_qsort_with_data(rows, (int)event->row_count, sizeof(*rows), compare_ranks, NULL);
		for (size_t i = 0; i < event->row_count && rows[i].rank > 0; i++) {
			size_t turn = GPOINTER_TO_SIZE(g_hash_table_lookup(turns, rows[i].key));

			if (!turn || i + 1 < turn)
				g_hash_table_insert(turns, (void *)rows[i].key,
						    GSIZE_TO_POINTER(i + 1));
		}
	}
	for (size_t i = 0; i < event->row_count; i++)
		rows[i].rank =
			-(double)(GPOINTER_TO_SIZE(g_hash_table_lookup(turns, rows[i].key)) ?:
					  SIZE_MAX);
	g_qsort_with_data(rows, (int)event->row_count, sizeof(*rows), compare_ranks, NULL);
	return rows;
}

struct json_object *page_listing_of(const struct page_event *event, const char *symbol)
{
	size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(event->listings, symbol));

	return number ? json_object_new_uint64(number - 1) : NULL;
}

static void add_links(struct json_object *table, const struct page_event *event,
		      const struct field_list *keys, const struct row *rows, size_t count)
{
	struct json_object *listings = json_object_object_get(table, "listings");

	for (size_t key = 0; key < keys->count; key++)
		for (size_t i = 0; keys->fields[key] == FIELD_SYMBOL && i < count; i++)
			page_add(listings, NULL,
				 page_listing_of(event, field_text(rows[i].key[key])));
}

static struct json_object *first_rows(const char *title, const struct profile *profile,
				      const struct event_profile *event, size_t count)
{
	g_autoptr(Doc) doc = doc_new(&text_writer);

	return page_table(title, report_add_table(doc, profile, event, count));
}

/* Return: NULL if the rows go by one of the page's weights. */
static const char *ranking_column(const struct profile *profile, const struct event_profile *event)
{
	const char *rank_by = profile->query->rank_by;
	const char *share = weight_share_name(profile_weight(event, rank_by));

	if (event->ranked_by_totals)
		return intern_printf("total_%s", share);
	return g_strcmp0(rank_by, share) && g_strcmp0(rank_by, "latency_share") ? rank_by : NULL;
}

static void add_table(const struct page_parts *parts, size_t index, const char *title,
		      const struct profile *profile)
{
	const struct page_event *to = &parts->events[index];
	struct event_profile event = profile->events[index];
	const char *ranked = ranking_column(profile, &event);
	bool has_turns = profile == parts->functions;
	g_autofree struct row *turns = ranked || has_turns ? NULL : page_rows_by_turns(&event);
	size_t count = report_row_count(&event, parts->page->limit ?: DEFAULT_ROWS);
	size_t budget = TABLES_BYTES / MOST_TABLES / parts->event_count;
	struct json_object *table;

	if (!ranked)
		event.rows = has_turns ? to->by_turns : turns;
	table = first_rows(title, profile, &event, count);
	while (!parts->page->limit && count > 1 && page_bytes(table) > budget) {
		json_object_put(table);
		table = first_rows(title, profile, &event, count /= 2);
	}
	page_add(json_object_object_get(to->json, "tables"), NULL, table);
	page_add(table, "ranked", page_text(ranked));
	add_links(table, to, &profile->query->keys, event.rows, count);
	if (count < event.row_count)
		page_note(table,
			  "The page holds the heaviest %zu of %zu rows; --limit sets how many.",
			  count, event.row_count);
}

/* Rows that do not know what they are grouped by first say nothing that other tables do not. */
static bool has_first_key(const struct profile *profile, const struct event_profile *event)
{
	uint64_t value;

	for (size_t i = 0; i < event->row_count; i++)
		if (profile_key(profile, &event->rows[i], 0, &value))
			return true;
	return false;
}

static void add_grouping(const struct page_parts *parts, const char *title,
			 const struct profile *profile)
{
	for (size_t i = 0; i < parts->event_count; i++)
		if (has_first_key(profile, &profile->events[i]))
			add_table(parts, i, title, profile);
}

static void add_ranks(const struct page_event *to, const struct imbalance *imbalance,
		      const struct event_imbalance *event)
{
	g_autoptr(Doc) doc = doc_new(&text_writer);
	const struct doc *table;
	struct json_object *json;

	imbalance_add_event(doc, imbalance, event, UNEVEN_ROWS);
	page_notes(to->json, doc);
	table = doc_find(doc, DOC_TABLE);
	if (!doc_child_count(table))
		return;
	json = page_add(json_object_object_get(to->json, "tables"), NULL,
			page_table("Ranks", table));
	page_add(json, "caption", page_name(doc_find(doc, DOC_TITLE)->cell.text));
	page_note(json, "%s", doc_find(doc, DOC_PARAGRAPH)->cell.text);
}

void page_add_tables(const struct page_parts *parts)
{
	const struct page_profiles *profiles = parts->page->profiles;
	const struct imbalance *imbalance = parts->page->imbalance;
	const struct profile *sorted = parts->page->profile;
	g_autoptr(GString) title = g_string_new("By");

	for (size_t i = 0; i < sorted->query->keys.count; i++)
		g_string_append_printf(title, "%s %s", i ? "," : "",
				       field_info(sorted->query->keys.fields[i])->name);
	for (size_t i = 0; i < parts->event_count; i++) {
		page_array(parts->events[i].json, "tables");
		if (!sorted->events[i].row_count)
			continue;
		if (sorted != parts->functions)
			add_table(parts, i, title->str, sorted);
		add_table(parts, i, "Functions", parts->functions);
	}
	for (size_t i = 0; i < PAGE_GROUPINGS; i++)
		add_grouping(parts, profiles->groupings[i].title, &profiles->groupings[i].profile);
	for (size_t i = 0; i < imbalance->by_rank.event_count; i++)
		add_ranks(&parts->events[i], imbalance, &imbalance->events[i]);
}
