// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes how the present screen sorts, weighs and selects its samples. */
#include "output/tui/dialog.h"
#include "query/field.h"
#include "views/browser/actions.h"
#include "views/report/sorts.h"

#define TOTAL "total_" /* a column of this name is with the callees, and ranks by --children */
#define NO_WEIGHTS "This screen has no other weight."

static void add_item(GArray *items, const char *name, const char *meaning)
{
	struct menu_item item = { 0, name, meaning };

	g_array_append_val(items, item);
}

static const char *name_at(const GArray *items, size_t index)
{
	return g_array_index(items, struct menu_item, index).name;
}

/* Return: the index, or the number of items. */
static size_t find_item(const GArray *items, const char *name)
{
	size_t at = 0;

	while (at < items->len && g_strcmp0(name_at(items, at), name))
		at++;
	return at;
}

static const char *value_of(const struct request *request, const char *name)
{
	const struct request_option *option = request_find(request, name);

	return option ? option->value : NULL;
}

static bool toggle(struct request *next, const char *name)
{
	if (!request_unset(next, name, NULL))
		request_add(next, name, NULL, false);
	return request_takes(next, name);
}

static bool sort_by(struct request *next, const char *fields)
{
	if (!fields || !*fields)
		return false;
	if (!request_is_table(next))
		request_open_table(next);
	request_unset(next, "children", NULL);
	request_set(next, "sort", fields, false);
	return true;
}

static const char *first_sentence(const char *text)
{
	g_auto(GStrv) sentences = g_strsplit(text, ". ", 2);

	return g_intern_string(sentences[0]);
}

/* In a listing, as in perf, the key switches between source and instructions. */
static bool choose_sort(struct request *next, const struct position *at)
{
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(struct menu_item));
	int picked;

	if (request_is(next, "annotate")) {
		next->goal_line = g_intern_string(line_value(at->row, "line"));
		return toggle(next, "source");
	}
	for (size_t i = 0; i < report_sort_count; i++)
		add_item(items, report_sorts[i].fields, report_sorts[i].meaning);
	for (int field = FIELD_LINE; field < FIELD_END; field++)
		if (find_item(items, field_info(field)->name) == items->len)
			add_item(items, field_info(field)->name,
				 first_sentence(field_info(field)->help));
	picked = dialog_menu("A row for each", items,
			     find_item(items, value_of(next, "sort")) % items->len);
	return picked >= 0 && sort_by(next, name_at(items, picked));
}

static bool ask_for_sort(struct request *next, const struct position *at G_GNUC_UNUSED)
{
	g_autofree char *fields =
		dialog_prompt("Sort by fields, as in cpu,symbol", value_of(next, "sort"));

	return sort_by(next, fields);
}

static bool is_one_of(const struct field_list *fields, const char *name)
{
	for (size_t i = 0; i < fields->count; i++)
		if (!strcmp(field_info(fields->fields[i])->name, name))
			return true;
	return false;
}

/* Any column of figures in the report's table is a weight. */
static GArray *list_weights(const struct request *next, const struct position *at)
{
	GArray *items = g_array_new(FALSE, FALSE, sizeof(struct menu_item));
	struct field_list fields;

	if (!at->columns || !request_takes(next, "weight"))
		return items;
	field_list_all(&fields, true);
	line_for_each_value(name, at->columns) if (!is_one_of(&fields, name) &&
						   !g_str_has_suffix(name, "_error"))
		add_item(items, name, after_string(name));
	return items;
}

/* By default that is the first share. */
static size_t present_weight(const struct request *next, const GArray *items)
{
	const char *prefix = request_find(next, "children") ? TOTAL : "";
	g_autofree char *name = g_strconcat(prefix, value_of(next, "weight"), NULL);
	size_t at = find_item(items, name);

	for (size_t i = 0; i < items->len && at == items->len; i++)
		if (g_str_has_suffix(name_at(items, i), "share") &&
		    (*name ? g_str_has_prefix(name_at(items, i), name) :
			     !g_str_has_prefix(name_at(items, i), TOTAL)))
			at = i;
	return at % items->len;
}

static bool weigh_by(struct request *next, const char *column)
{
	bool is_total = g_str_has_prefix(column, TOTAL) && g_str_has_suffix(column, "share");

	request_unset(next, "children", NULL);
	if (is_total)
		request_add(next, "children", NULL, false);
	request_set(next, "weight", column + (is_total ? strlen(TOTAL) : 0), false);
	return true;
}

static bool choose_weight(struct request *next, const struct position *at)
{
	g_autoptr(GArray) items = list_weights(next, at);
	int picked = items->len ? dialog_menu("Rank by", items, present_weight(next, items)) : -1;

	return picked >= 0 && weigh_by(next, name_at(items, picked));
}

static bool step_weight(struct request *next, const struct position *at, bool back)
{
	g_autoptr(GArray) items = list_weights(next, at);
	size_t count = items->len;

	return count > 1 &&
	       weigh_by(next,
			name_at(items,
				(present_weight(next, items) + (back ? count - 1 : 1)) % count));
}

static bool previous_weight(struct request *next, const struct position *at)
{
	return step_weight(next, at, true);
}

static bool next_weight(struct request *next, const struct position *at)
{
	return step_weight(next, at, false);
}

static bool ask_for_time(struct request *next, const struct position *at G_GNUC_UNUSED)
{
	g_autofree char *span =
		dialog_prompt("Time, as in 1.5,3 or 50%, (empty for all)", value_of(next, "time"));

	request_unset(next, "time", NULL);
	if (span && *span)
		request_add(next, "time", span, false);
	return span;
}

static bool ask_for_condition(struct request *next, const struct position *at G_GNUC_UNUSED)
{
	g_autofree char *condition = dialog_prompt("Only samples where, as in level == dram", NULL);

	request_add_typed(next, "where", condition, false);
	return condition && *condition;
}

static bool zoom_kernel(struct request *next, const struct position *at G_GNUC_UNUSED)
{
	if (!request_unset(next, "where", "kernel"))
		request_add(next, "where", "kernel", false);
	return true;
}

static bool zoom_out(struct request *next, const struct position *at G_GNUC_UNUSED)
{
	bool had_time = request_unset(next, "time", NULL);

	if (request_is_table(next))
		request_open_table(next);
	return request_unset(next, "where", NULL) || had_time;
}

static bool toggle_details(struct request *next, const struct position *at G_GNUC_UNUSED)
{
	return toggle(next, "verbose");
}

const struct action view_actions[] = {
	{ 's', "sort: by binary, thread, line...; in a listing, source or instructions",
	  choose_sort, NULL },
	{ 'S', "sort by fields that you type", ask_for_sort, NULL },
	{ 'w', "weight: the column that ranks the rows", choose_weight, NULL },
	{ '<', "rank by the column to the left", previous_weight, NO_WEIGHTS },
	{ '>', "rank by the column to the right", next_weight, NO_WEIGHTS },
	{ 'T', "only a span of time", ask_for_time, NULL },
	{ 'f', "only samples that meet a condition", ask_for_condition, NULL },
	{ 'k', "zoom into the kernel, or out again", zoom_kernel, NULL },
	{ 'u', "undo every zoom, condition and span", zoom_out, "Nothing is zoomed into." },
	{ 'i', "more about the recording, or less", toggle_details, "This screen has no more." },
	{ 0 },
};
