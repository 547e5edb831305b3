// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that the page's parts are made of. */
#include <math.h>

#include "output/name_cut.h"
#include "views/page/values.h"

#define LABEL_WIDTH 56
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

struct json_object *page_one_line(const char *text)
{
	g_autofree char *line = g_strdelimit(g_strdup(text), "\n\t", ' ');

	return page_name(line);
}

/* C++, Rust and Go; a JIT's names are free text. */
static char *cut_if_qualified(const char *name, size_t width)
{
	return strstr(name, "::") || strstr(name, ") [clone") || !strchr(name, ' ') ?
		       name_cut(name, width) :
		       text_cut(name, NAME_WIDTH);
}

struct json_object *page_labels(const char *const *names, size_t count)
{
	struct json_object *labels = page_array(NULL, NULL);
	g_auto(GStrv) safe = g_new0(char *, count + 1);
	g_auto(GStrv) cuts = NULL;

	for (size_t i = 0; i < count; i++)
		safe[i] = terminal_safe(names[i] ?: "");
	cuts = names_cut_apart((const char *const *)safe, count, LABEL_WIDTH, cut_if_qualified);
	for (size_t i = 0; i < count; i++)
		page_add(labels, NULL, strcmp(cuts[i], safe[i]) ? page_name(cuts[i]) : NULL);
	return labels;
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

void page_fact(struct json_object *facts, const char *label, enum style style, const char *text)
{
	g_autofree char *line = g_strdelimit(g_strdup(text), "\n\t", ' ');
	struct json_object *fact = page_object(facts, NULL);

	page_add(fact, "label", page_text(label));
	page_add(fact, "text", page_text(line));
	page_add(fact, "alarming", json_object_new_boolean(style != STYLE_PLAIN));
}

static const char *column_kind(const struct doc *table, size_t index)
{
	unsigned int flags = doc_column(table, index)->flags;

	if (flags & COLUMN_SHRINKS)
		return "name";
	if (flags & COLUMN_HEAT)
		return "heat";
	if (flags & COLUMN_DIM && !(flags & COLUMN_SPARSE))
		return "dim";
	doc_for_each(row, table) {
		struct cell cell = doc_cell(row, index);

		if (cell.kind == CELL_FLAG || (cell.kind == CELL_TEXT && *cell.text))
			return flags & COLUMN_RIGHT ? "figure" : "name";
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

static struct json_object *labels_of(const struct doc *table, size_t column)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	doc_for_each(row, table) {
		struct cell cell = doc_cell(row, column);

		g_ptr_array_add(names, cell.kind == CELL_TEXT ? (void *)cell.text : NULL);
	}
	return page_labels((const char *const *)names->pdata, names->len);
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
		page_add(json, "labels", labels_of(table, index));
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

struct json_object *page_column(struct json_object *table, const char *name)
{
	struct json_object *columns = json_object_object_get(table, "columns");

	for (size_t i = 0; i < json_object_array_length(columns); i++) {
		struct json_object *column = json_object_array_get_idx(columns, i);

		if (!g_strcmp0(json_object_get_string(json_object_object_get(column, "name")),
			       name))
			return column;
	}
	return NULL;
}

void page_mark_key(struct json_object *table, const char *name)
{
	struct json_object *column = page_column(table, name);

	if (!g_strcmp0(json_object_get_string(json_object_object_get(column, "kind")), "figure"))
		page_add(column, "kind", page_text("key"));
}

struct json_object *page_formula(struct json_object *column, const char *kind, size_t of,
				 size_t per, size_t count)
{
	struct json_object *formula = page_object(column, "formula");

	page_add(formula, "kind", page_text(kind));
	page_add(formula, "of", page_index(of));
	page_add(formula, "per", page_index(per));
	page_add(formula, "count", page_index(count));
	return formula;
}

/* In a script element, HTML gives a meaning only to what starts with "</" or "<!". */
char *page_serialise(struct json_object *value)
{
	const char *json = json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
	GString *safe = g_string_new(NULL);

	for (; *json; json++) {
		if (*json == '<' && (json[1] == '/' || json[1] == '!'))
			g_string_append(safe, "\\u003c");
		else
			g_string_append_c(safe, *json);
	}
	return g_string_free(safe, FALSE);
}

size_t page_bytes(struct json_object *value)
{
	g_autofree char *json = page_serialise(value);

	return strlen(json) + strlen(",");
}
