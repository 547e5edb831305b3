// SPDX-License-Identifier: GPL-2.0-or-later
/* From the row under the cursor into its code, callers, data, or samples. */
#include "query/selection.h"
#include "query/where.h"
#include "views/browser/actions.h"

#define NO_FUNCTION "This row names no function."

static const char *known_value(const struct position *at, const char *name)
{
	const char *value = line_value(at->row, name);

	return g_strcmp0(value, FIELD_NO_TEXT) ? value : NULL;
}

static const char *function_of(const struct position *at)
{
	return known_value(at, "symbol") ?: known_value(at, "own_symbol");
}

static bool is_on_row(const struct position *at)
{
	return at->row && at->row->kind == LINE_ROW;
}

static void add_condition(struct request *next, const struct position *at, int field, bool local)
{
	const char *key = field_info(field)->name, *value = known_value(at, key);
	g_autofree char *condition = value && field_is_text(field) ?
					     where_text_for(key, value) :
					     g_strdup_printf("%s == %s", key, value ?: "null");

	request_unset(next, "where", condition);
	request_add(next, "where", condition, local);
}

static void request_sort_keys(const struct request *request, struct field_list *keys)
{
	*keys = (struct field_list){ { FIELD_SYMBOL, FIELD_DSO }, 2 };
	for (size_t i = 0; i < request->options->len; i++) {
		const struct request_option *option =
			&g_array_index(request->options, struct request_option, i);

		if (!strcmp(option->name, "sort"))
			field_list_parse(keys, option->value, NULL);
	}
}

/* The fields that say which samples the row has. A thread may change its name, but not its id. */
static void find_row_keys(const struct position *at, struct field_list *keys)
{
	static const struct field_list narrowest_first[] = {
		{ { FIELD_OFFSET, FIELD_DSO }, 2 },
		{ { FIELD_OWN_LINE, FIELD_OWN_SYMBOL }, 2 },
		{ { FIELD_LINE, FIELD_SYMBOL }, 2 },
		{ { FIELD_SYMBOL, FIELD_DSO }, 2 },
	};

	keys->count = 0;
	if (!is_on_row(at))
		return;
	if (request_is_table(at->request) && !known_value(at, "graph"))
		request_sort_keys(at->request, keys);
	if (field_list_has(keys, ZIBS_FIELD_TID) || field_list_has(keys, ZIBS_FIELD_PID))
		field_list_parse(keys, "-comm", NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(narrowest_first) && !keys->count; i++)
		if (known_value(at, field_info(narrowest_first[i].fields[0])->name))
			*keys = narrowest_first[i];
	if (request_is(at->request, "mem") && known_value(at, "data"))
		field_list_add(keys, FIELD_DATA);
}

/* Return: whether the row stands for any samples. */
static bool select_row(struct request *next, const struct position *at, bool local)
{
	struct field_list keys;

	find_row_keys(at, &keys);
	for (size_t i = 0; i < keys.count; i++)
		add_condition(next, at, keys.fields[i], local);
	return keys.count;
}

/* Where several events have a table, the next screen is of the row's. */
static void open_for_row(struct request *next, const struct position *at, const char *command)
{
	const char *event = line_value(at->row, "event"), *other = NULL;

	request_open(next, command);
	for (size_t i = 0; event && i < at->lines->count && !other; i++) {
		const struct line *line = &at->lines->at[i];

		if (i && line->kind == LINE_ROW && line[-1].kind == LINE_TITLES &&
		    g_strcmp0(line_value(line, "event") ?: event, event))
			other = event;
	}
	/* Other commands leave the wall clock out unless it is named. */
	if (other || g_str_has_prefix(event ?: "", WALL_EVENT))
		request_set(next, "event", event, true);
}

static bool follow_finding(struct request *next, const struct position *at)
{
	const char *command = line_value(at->row, "command");

	next->goal_line = g_intern_string(known_value(at, "line"));
	return command && request_open_line(next, command);
}

static bool unfold(struct request *next, const struct position *at)
{
	const struct request_option *limit = request_find(next, "limit");

	if (request_is(next, "annotate") && !request_find(next, "full")) {
		request_add(next, "full", NULL, true);
		next->goal_line = g_intern_string(known_value(at, "line"));
		return true;
	}
	if (!at->row || at->row->kind != LINE_SUM || (limit && !strcmp(limit->value, "0")))
		return false;
	request_set(next, "limit", "0", true);
	return true;
}

/* In a listing, it only goes from one of the hottest lines to that line's code. */
static bool annotate(struct request *next, const struct position *at)
{
	const char *function = function_of(at);

	next->goal_line = g_intern_string(known_value(at, "line"));
	if (request_is(next, "annotate"))
		return next->goal_line &&
		       at->row->table != at->lines->at[at->lines->count - 1].table &&
		       !known_value(at, "offset");
	open_for_row(next, at, "annotate");
	if (function)
		request_add(next, "symbol", function, true);
	return function || (next->goal_line && select_row(next, at, true));
}

static bool open_tree(struct request *next, const struct position *at, const char *option)
{
	open_for_row(next, at, "report");
	request_add(next, option, function_of(at), true);
	return function_of(at);
}

static bool show_callers(struct request *next, const struct position *at)
{
	return open_tree(next, at, "callers");
}

static bool show_callees(struct request *next, const struct position *at)
{
	return open_tree(next, at, "callees");
}

static bool show_memory(struct request *next, const struct position *at)
{
	if (request_is(next, "mem"))
		return false;
	request_open(next, "mem");
	return select_row(next, at, true) || !is_on_row(at);
}

static bool show_layout(struct request *next, const struct position *at)
{
	if (!known_value(at, "data_type") || !known_value(at, "member") ||
	    request_find(next, "struct"))
		return false;
	request_open(next, "mem");
	request_add(next, "struct", known_value(at, "data_type"), true);
	return true;
}

static void sort_by(struct request *next, const char *fields)
{
	request_unset(next, "sort", NULL);
	if (!fields)
		return;
	request_unset(next, "children", NULL);
	request_add(next, "sort", fields, true);
}

/* The table then goes one step finer: functions, their lines, a line's instructions. */
static bool zoom(struct request *next, const struct position *at)
{
	struct field_list keys;

	find_row_keys(at, &keys);
	request_open_table(next);
	if (field_list_has(&keys, FIELD_LINE))
		sort_by(next, "offset,line,symbol");
	else
		sort_by(next, field_list_has(&keys, FIELD_SYMBOL) ? "line,symbol" : NULL);
	return select_row(next, at, false);
}

/* As in perf, the same key zooms out again. Where the row has no value, the user picks one. */
static bool toggle_zoom(struct request *next, const struct position *at, int field,
			const char *choices)
{
	g_autofree char *prefix = g_strconcat(field_info(field)->name, " ", NULL);
	struct field_list keys;

	if (request_unset(next, "where", prefix))
		return true;
	if (!known_value(at, field_info(field)->name)) {
		request_open_table(next);
		sort_by(next, choices);
		return true;
	}
	request_sort_keys(next, &keys);
	if (request_is_table(next) && !field_list_has(&keys, FIELD_SYMBOL) &&
	    field_list_has(&keys, field))
		sort_by(next, NULL);
	add_condition(next, at, field, false);
	return true;
}

static bool zoom_thread(struct request *next, const struct position *at)
{
	return toggle_zoom(next, at, ZIBS_FIELD_TID, "tid,comm");
}

static bool zoom_binary(struct request *next, const struct position *at)
{
	return toggle_zoom(next, at, FIELD_DSO, "dso");
}

const struct action row_actions[] = {
	{ 0, "follow this finding", follow_finding, NULL },
	{ 'a', "annotate: its source and instructions", annotate, NO_FUNCTION },
	{ 'c', "its callers", show_callers, NO_FUNCTION },
	{ 'C', "its callees", show_callees, NO_FUNCTION },
	{ 'z', "zoom into this row's samples", zoom, "There is nothing to zoom into here." },
	{ 'm', "memory: the data that it loads and stores", show_memory, NULL },
	{ 'l', "the layout of its struct", show_layout, "This row names no struct." },
	{ 'd', "zoom into its binary, or out again", zoom_binary, NULL },
	{ 't', "zoom into a thread, or out again", zoom_thread, NULL },
	{ '+', "show what is folded away", unfold, NULL },
	{ 0 },
};
