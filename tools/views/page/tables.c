// SPDX-License-Identifier: GPL-2.0-or-later
/* The report's table, for several groupings. */
#include "base/intern.h"
#include "lib/util.h"
#include "views/page/parts.h"
#include "views/report/imbalance.h"
#include "views/report/document.h"

#define DEFAULT_ROWS 500
#define UNEVEN_ROWS 20

#define MOST_TABLES 4 /* that are large: of functions, lines, threads and --sort */

struct table {
	struct page_rows rows;
	const struct page_event *event;
	struct json_object *json;
};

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

/* Sorts the @rows by their ranks, and notes in @turns the best place that each key has had. */
static void take_turns(struct row *rows, size_t count, GHashTable *turns)
{
	g_qsort_with_data(rows, (int)count, sizeof(*rows), compare_ranks, NULL);
	for (size_t i = 0; i < count && rows[i].rank > 0; i++) {
		size_t turn = GPOINTER_TO_SIZE(g_hash_table_lookup(turns, rows[i].key));

		if (!turn || i + 1 < turn)
			g_hash_table_insert(turns, (void *)rows[i].key, GSIZE_TO_POINTER(i + 1));
	}
}

/* GLib's sort is stable, so ties keep the report's order. */
struct row *page_rows_by_turns(const struct event_profile *event, bool totals)
{
	struct row *rows = g_memdup2(event->rows, event->row_count * sizeof(*rows));
	g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);

	for (enum weight weight = WEIGHT_PERIOD; weight < WEIGHTS; weight++) {
		for (size_t i = 0; i < event->row_count; i++)
			rows[i].rank = page_row_weight(event, &rows[i], weight);
		take_turns(rows, event->row_count, turns);
		if (!totals)
			continue;
		for (size_t i = 0; i < event->row_count; i++)
			rows[i].rank = weight_in(&rows[i].with_callees, weight);
		take_turns(rows, event->row_count, turns);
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

	return number ? page_index(number - 1) : NULL;
}

static void link_table(const struct table *table)
{
	struct json_object *listings = json_object_object_get(table->json, "listings");
	const struct page_rows *rows = &table->rows;
	const struct field_list *keys = &rows->profile->query->keys;

	for (size_t key = 0; key < keys->count; key++)
		for (size_t i = 0; keys->fields[key] == FIELD_SYMBOL && i < rows->count; i++)
			page_add(listings, NULL,
				 page_listing_of(table->event, field_text(rows->rows[i].key[key])));
}

void page_link_tables(const struct page_parts *parts)
{
	for (size_t i = 0; i < parts->tables->len; i++)
		link_table(parts->tables->pdata[i]);
}

static void free_table(void *pointer)
{
	g_autofree struct table *table = pointer;

	g_free(table->rows.rows);
	map_release(&table->rows.numbers);
}

static struct json_object *first_rows(const char *title, const struct page_rows *rows)
{
	g_autoptr(Doc) doc = doc_new(&text_writer);
	struct event_profile event = *rows->event;

	event.rows = rows->rows;
	return page_table(title, report_add_table(doc, rows->profile, &event, rows->count));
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

/* Return: the Table, with as many of the @rows as there is room for. */
static struct json_object *fit_rows(const struct page_parts *parts, const char *title,
				    struct page_rows *rows)
{
	size_t budget = TABLES_BYTES / MOST_TABLES / parts->event_count;
	struct json_object *json = first_rows(title, rows);

	while (!parts->page->limit && rows->count > 1 && page_bytes(json) > budget) {
		json_object_put(json);
		rows->count = rows->count * 3 / 4;
		json = first_rows(title, rows);
	}
	if (rows->count < rows->event->row_count)
		page_note(json,
			  "The page holds the heaviest %zu of %zu rows; --limit sets how many.",
			  rows->count, rows->event->row_count);
	return json;
}

static void add_table(struct page_parts *parts, size_t index, const char *title,
		      const struct profile *profile, struct scan *scan)
{
	const struct event_profile *event = &profile->events[index];
	const struct field_list *keys = &profile->query->keys;
	const char *ranked = ranking_column(profile, event);
	struct page_event *to = &parts->events[index];
	struct table *table = g_new0(struct table, 1);
	struct page_rows *rows = &table->rows;

	*rows = (struct page_rows){
		profile, event,
		ranked ? g_memdup2(event->rows, event->row_count * sizeof(*event->rows)) :
			 page_rows_by_turns(event, event->has_totals),
		.count = report_row_count(event, parts->page->limit ?: DEFAULT_ROWS)
	};
	table->event = to;
	table->json = page_add(json_object_object_get(to->json, "tables"), NULL,
			       fit_rows(parts, title, rows));
	page_add(table->json, "ranked", page_text(ranked));
	for (size_t i = 0; i < keys->count; i++)
		page_mark_key(table->json, field_info(keys->fields[i])->name);
	map_init(&rows->numbers, keys->count + 1, 0);
	for (size_t i = 0; i < rows->count; i++)
		map_insert(&rows->numbers, rows->rows[i].key);
	if (profile == parts->functions)
		to->function_rows = rows;
	page_narrow_table(parts, to, rows, table->json, scan);
	g_ptr_array_add(parts->tables, table);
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

static void add_tables_of_event(struct page_parts *parts, size_t index, struct scan *scan)
{
	const struct page_grouping *groupings = parts->page->profiles->groupings;
	const struct profile *sorted = parts->page->profile;
	g_autoptr(GString) title = g_string_new("By");

	for (size_t i = 0; i < sorted->query->keys.count; i++)
		g_string_append_printf(title, "%s %s", i ? "," : "",
				       field_info(sorted->query->keys.fields[i])->name);
	page_array(parts->events[index].json, "tables");
	if (sorted != parts->functions && sorted->events[index].row_count)
		add_table(parts, index, title->str, sorted, scan);
	if (parts->functions->events[index].row_count)
		add_table(parts, index, "Functions", parts->functions, scan);
	for (const struct page_grouping *each = groupings; each < groupings + PAGE_GROUPINGS;
	     each++)
		if (each->profile.events &&
		    has_first_key(&each->profile, &each->profile.events[index]))
			add_table(parts, index, each->title, &each->profile, scan);
}

void page_add_tables(struct page_parts *parts, struct scan *scan)
{
	const struct imbalance *imbalance = parts->page->imbalance;

	parts->tables = g_ptr_array_new_with_free_func(free_table);
	for (size_t i = 0; i < parts->event_count; i++)
		add_tables_of_event(parts, i, scan);
	for (size_t i = 0; i < imbalance->by_rank.event_count; i++)
		add_ranks(&parts->events[i], imbalance, &imbalance->events[i]);
}
