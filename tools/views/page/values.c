// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that the page's parts are made of. */
#include <math.h>

#include "output/name_cut.h"
#include "views/page/parts.h"

#define LABEL_WIDTH 44
#define NAME_WIDTH 300
#define NAME_BYTES (4 * NAME_WIDTH) /* some characters have no width */

struct json_object *page_text(const char *text)
{
	g_autofree char *safe = text ? terminal_safe(text) : NULL;

	return safe ? json_object_new_string(safe) : NULL;
}

struct json_object *page_name(const char *name)
{
	g_autofree char *start = g_strndup(name, NAME_BYTES);
	g_autofree char *cut = start ? text_cut_safely(start, NAME_WIDTH) : NULL;

	return cut ? json_object_new_string(cut) : NULL;
}

struct json_object *page_label(const char *function)
{
	/* C++, Rust and Go; a JIT's names are free text. */
	bool qualified = function && (strstr(function, "::") || !strchr(function, ' '));
	g_autofree char *safe = qualified ? terminal_safe(function) : NULL;
	g_autofree char *label = safe ? name_cut(safe, LABEL_WIDTH) : NULL;

	return g_strcmp0(label, safe) ? page_name(label) : NULL;
}

struct json_object *page_number(double number)
{
	char text[G_ASCII_DTOSTR_BUF_SIZE];

	if (!isfinite(number))
		return NULL;
	return json_object_new_double_s(number,
					g_ascii_formatd(text, sizeof(text), "%.5g", number));
}

struct json_object *page_add(struct json_object *parent, const char *key, struct json_object *value)
{
	if (key)
		json_object_object_add(parent, key, value);
	else if (parent)
		json_object_array_add(parent, value);
	return value;
}

struct json_object *page_object(struct json_object *parent, const char *key)
{
	return page_add(parent, key, json_object_new_object());
}

struct json_object *page_array(struct json_object *parent, const char *key)
{
	return page_add(parent, key, json_object_new_array_ext(1));
}

struct json_object *page_part(struct json_object *parent, const char *key)
{
	struct json_object *part = page_object(parent, key);

	page_array(part, "notes");
	return part;
}

void page_note(struct json_object *part, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	page_add(json_object_object_get(part, "notes"), NULL, page_text(text));
}

void page_notes(struct json_object *part, const struct doc *doc)
{
	doc_for_each(note, doc)
		if (note->kind == DOC_NOTE)
			page_note(part, "%s", note->cell.text);
}

void page_note_phrase(struct json_object *part, const char *phrase)
{
	page_note(part, "%c%s.", g_ascii_toupper(*phrase), phrase + 1);
}

static const char *column_kind(const struct doc *table, size_t index)
{
	unsigned int flags = doc_column(table, index)->flags;

	if (flags & COLUMN_SHRINKS)
		return "text";
	if (flags & (COLUMN_HEAT | COLUMN_DIM))
		return flags & COLUMN_HEAT ? "heat" : "dim";
	doc_for_each(row, table) {
		struct cell cell = doc_cell(row, index);

		if (cell.kind == CELL_FLAG || (cell.kind == CELL_TEXT && *cell.text))
			return flags & COLUMN_RIGHT ? "figure" : "text";
		if (cell.kind != CELL_NULL && cell.kind != CELL_ABSENT && cell.kind != CELL_TEXT)
			break;
	}
	return "figure";
}

static struct json_object *spelled(struct cell cell)
{
	char text[CELL_MAX_BYTES];

	if (cell.kind == CELL_TEXT)
		return page_name(cell.text);
	return json_object_new_string_len(text,
					  (int)(cell_spell(cell, SPELLING_TEXT, text) - text));
}

static void add_labels(struct json_object *labels, const struct doc *table, size_t column)
{
	doc_for_each(row, table) {
		struct cell cell = doc_cell(row, column);

		page_add(labels, NULL, page_label(cell.kind == CELL_TEXT ? cell.text : NULL));
	}
}

static void add_column(struct json_object *json, const struct doc *table, size_t index)
{
	struct json_object *object = page_object(json_object_object_get(json, "columns"), NULL);
	const struct column *column = doc_column(table, index);

	page_add(object, "name", page_text(column->name ?: column->title));
	page_add(object, "title", json_object_new_string(column->title));
	page_add(object, "kind", page_text(column_kind(table, index)));
	if (column->legend)
		page_add(object, "legend", page_text(column->legend));
	if (!g_strcmp0(column->name, "symbol"))
		add_labels(page_array(json, "labels"), table, index);
}

struct json_object *page_table(const char *title, const struct doc *table)
{
	g_autofree size_t *order = doc_columns_by_place(table);
	struct json_object *json = page_part(NULL, NULL), *rows;
	size_t sums = 0;

	page_add(json, "title", page_name(title));
	if (table->label.title)
		page_add(json, "caption", page_name(table->label.title));
	page_array(json, "listings");
	page_array(json, "columns");
	for (size_t i = 0; i < doc_column_count(table); i++)
		add_column(json, table, order[i]);
	rows = page_array(json, "rows");
	doc_for_each(row, table) {
		struct json_object *cells = page_array(rows, NULL);

		for (size_t i = 0; i < doc_column_count(table); i++)
			page_add(cells, NULL, spelled(doc_cell(row, order[i])));
		sums += row->row.role == ROW_REST || row->row.role == ROW_TOTAL;
	}
	page_add(json, "sums", json_object_new_uint64(sums));
	return json;
}

struct json_object *page_stack(struct json_object *parent, const char *key, const char *title,
			       const char *unit)
{
	struct json_object *stack = page_object(parent, key);

	page_add(stack, "title", page_text(title));
	page_add(stack, "unit", page_text(unit));
	page_array(stack, "series");
	return stack;
}

struct json_object *page_series(struct json_object *stack, const char *name)
{
	struct json_object *series = page_object(json_object_object_get(stack, "series"), NULL);

	page_add(series, "name", page_name(name));
	return page_array(series, "values");
}

char *page_serialise(struct json_object *value)
{
	const char *json = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	g_auto(GStrv) pieces = g_strsplit(json, "<", -1);

	return g_strjoinv("\\u003c", pieces);
}

size_t page_bytes(struct json_object *value)
{
	g_autofree char *json = page_serialise(value);

	return strlen(json) + strlen(",");
}
