// SPDX-License-Identifier: GPL-2.0-or-later
/* A document as JSON: indented, with a line for each row of a table. */
#include "output/writer.h"

#define INDENT 2

/* The object or array that is being written. */
struct level {
	GString *out;
	enum {
		SPACING_INDENTED,
		SPACING_ONE_LINE,
		SPACING_NONE,
	} spacing;
	bool is_kept; /* in @out, and not printed */
	int depth;
	bool has_members;
};

static bool is_plain(char c)
{
	return c >= ' ' && c < 0x7f && c != '"' && c != '\\';
}

/* JSON would let DEL and the C1 controls through, but terminals obey those. */
static void append_escaped(GString *out, const char *text)
{
	static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
	g_autofree char *valid = g_utf8_make_valid(text, -1);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		const char *found = strchr(special, *at);

		if (found)
			g_string_append_c(g_string_append_c(out, '\\'), letters[found - special]);
		else if (c <= 0xffff && !g_unichar_isprint(c))
			g_string_append_printf(out, "\\u%04x", c);
		else
			g_string_append_unichar(out, c);
	}
}

static void append_cell(GString *out, struct cell cell)
{
	const char *rest = cell.text;

	if (cell.kind != CELL_TEXT) {
		cell_append(out, cell, SPELLING_JSON);
		return;
	}
	while (is_plain(*rest))
		rest++;
	g_string_append_len(g_string_append_c(out, '"'), cell.text, rest - cell.text);
	if (*rest)
		append_escaped(out, rest);
	g_string_append_c(out, '"');
}

static void append_space(const struct level *level, int depth)
{
	if (level->spacing == SPACING_INDENTED)
		g_string_append_printf(level->out, "\n%*s", INDENT * depth, "");
	else if (level->spacing == SPACING_ONE_LINE)
		g_string_append_c(level->out, ' ');
}

/* @key is NULL in an array. */
static void begin_member(struct level *level, const char *key)
{
	if (level->has_members)
		g_string_append_c(level->out, ',');
	level->has_members = true;
	append_space(level, level->depth);
	if (!key)
		return;
	append_cell(level->out, cell_text(key));
	g_string_append_c(level->out, ':');
	if (level->spacing != SPACING_NONE)
		g_string_append_c(level->out, ' ');
}

static void write_value(struct level *level, const char *key, struct cell cell)
{
	begin_member(level, key);
	append_cell(level->out, cell);
}

static struct level open_level(const struct level *outer, char bracket)
{
	g_string_append_c(outer->out, bracket);
	return (struct level){ outer->out, outer->spacing, outer->is_kept,
			       .depth = outer->depth + 1 };
}

static void close_level(const struct level *level, char bracket)
{
	if (level->has_members)
		append_space(level, level->depth - 1);
	g_string_append_c(level->out, bracket);
	if (!level->is_kept)
		writer_flush(level->out, false);
}

/* The functions below also look into sections without names. */
static bool is_transparent(const struct doc *part)
{
	return part->kind == DOC_SECTION && !part->label.name;
}

static bool has_notes(const struct doc *parent)
{
	doc_for_each(part, parent)
		if (part->kind == DOC_NOTE || (is_transparent(part) && has_notes(part)))
			return true;
	return parent->kind == DOC_SECTION && parent->section.expects_notes;
}

static void write_note_members(struct level *array, const struct doc *parent, bool codes)
{
	doc_for_each(part, parent) {
		if (part->kind == DOC_NOTE)
			write_value(array, NULL, codes ? cell_text(part->label.name) : part->cell);
		else if (is_transparent(part))
			write_note_members(array, part, codes);
	}
}

static void write_notes(struct level *object, const struct doc *parent, bool codes)
{
	struct level array;

	begin_member(object, codes ? "note_codes" : "notes");
	array = open_level(object, '[');
	write_note_members(&array, parent, codes);
	close_level(&array, ']');
}

static void write_object(const struct level *outer, const struct doc *doc);
static void write_members(struct level *level, const struct doc *parent);

static void write_row(const struct doc *row, void *array)
{
	begin_member(array, NULL);
	write_object(array, row);
}

static bool is_array(const struct doc *part, const char *name)
{
	return (part->kind == DOC_LIST || part->kind == DOC_TABLE) && !part->dropped &&
	       !g_strcmp0(part->label.name, name);
}

/* Of all lists and tables of this @name in @parent. */
static void write_array(const struct level *outer, const struct doc *parent, const char *name)
{
	struct level array = open_level(outer, '[');

	doc_for_each(part, parent) {
		if (is_array(part, name) && part->kind == DOC_TABLE)
			doc_each_row(part, write_row, &array);
		else if (is_array(part, name))
			write_members(&array, part);
	}
	close_level(&array, ']');
}

static const struct doc *first_array(const struct doc *parent, const char *name)
{
	doc_for_each(part, parent)
		if (is_array(part, name))
			return part;
	return NULL;
}

static void write_members(struct level *level, const struct doc *parent)
{
	doc_for_each(part, parent) {
		const char *name = part->label.name;

		if (part->kind == DOC_VALUE) {
			write_value(level, name, part->cell);
		} else if (is_transparent(part) && parent->kind != DOC_LIST) {
			write_members(level, part);
		} else if (part->kind == DOC_SECTION) {
			begin_member(level, name);
			write_object(level, part);
		} else if (part == first_array(parent, name)) {
			begin_member(level, name);
			write_array(level, parent, name);
		}
	}
}

static void write_object(const struct level *outer, const struct doc *doc)
{
	struct level object = open_level(outer, '{');

	if (doc->kind == DOC_ROW) {
		if (object.spacing == SPACING_INDENTED)
			object.spacing = SPACING_ONE_LINE;
		for (size_t i = 0; i < doc->row.cell_count; i++)
			if (doc_cell(doc, i).kind != CELL_ABSENT)
				write_value(&object, doc_column(doc->row.table, i)->name,
					    doc_cell(doc, i));
	}
	write_members(&object, doc);
	if (has_notes(doc)) {
		write_notes(&object, doc, false);
		write_notes(&object, doc, true);
	}
	close_level(&object, '}');
}

static void write_json(const struct doc *document)
{
	g_autoptr(GString) out = g_string_new(NULL);
	const struct level top = { out, .spacing = document->section.is_interval ?
							   SPACING_NONE :
							   SPACING_INDENTED };

	if (first_array(document, DOC_WHOLE))
		write_array(&top, document, DOC_WHOLE);
	else
		write_object(&top, document);
	writer_flush(g_string_append_c(out, '\n'), true);
}

char *doc_to_json(const struct doc *document)
{
	const struct level top = { g_string_new(NULL), .is_kept = true };

	write_object(&top, document);
	return g_string_free(g_string_append_c(top.out, '\n'), FALSE);
}

const struct writer json_writer = {
	.name = "json",
	.help = "Print JSON",
	.write = write_json,
	.append = append_cell,
	.line = { SPELLING_JSON, "{", "}\n", ',', .assignment = ":" },
};

DEFINE_WRITER(json_writer);
