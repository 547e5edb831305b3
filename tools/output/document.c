// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/formatted.h"
#include "output/writer.h"

#define TEXT_CHUNK_BYTES 4096
#define PLACES 16

/* Where the rows of a table that streams go, one at a time. */
struct row_sink {
	doc_row_fn take;
	void *arg;
	GStringChunk *texts; /* of the one row that is held */
};

static const char *keep_text(const struct doc *owner, const char *text)
{
	return text ? g_string_chunk_insert(owner->texts, text) : NULL;
}

static struct column keep_column(const struct doc *owner, struct column column)
{
	column.name = keep_text(owner, column.name);
	column.title = keep_text(owner, column.title);
	column.legend = keep_text(owner, column.legend);
	column.unit = keep_text(owner, column.unit);
	return column;
}

static void free_part(struct doc *doc)
{
	if (!doc)
		return;
	if (doc->children)
		g_ptr_array_unref(doc->children);
	if (doc->kind == DOC_TABLE) {
		g_array_unref(doc->table.columns);
		g_free(doc->table.fill_arg);
		free_part(doc->table.passing);
	} else if (doc->kind == DOC_ROW) {
		g_free(doc->row.cells);
	}
	g_free(doc);
}

static struct doc *new_part(const struct doc *parent, enum doc_kind kind, const char *name)
{
	struct doc *doc = g_new0(struct doc, 1);

	doc->kind = kind;
	doc->dropped = parent->dropped;
	doc->brief = parent->brief;
	doc->parent = parent;
	doc->writer = parent->writer;
	doc->texts = parent->texts;
	doc->label.name = keep_text(parent, name);
	return doc;
}

static struct doc *attach(struct doc *parent, struct doc *doc)
{
	if (!parent->children) {
		parent->children = g_ptr_array_new_with_free_func((GDestroyNotify)free_part);
		g_ptr_array_add(parent->children, NULL);
	}
	g_ptr_array_insert(parent->children, (int)parent->children->len - 1, doc);
	return doc;
}

static struct doc *add_part(struct doc *parent, enum doc_kind kind, const char *name)
{
	return attach(parent, new_part(parent, kind, name));
}

const struct doc *const *doc_children(const struct doc *parent)
{
	static const struct doc *const none[] = { NULL };

	return parent->children ? (const void *)parent->children->pdata : none;
}

size_t doc_child_count(const struct doc *parent)
{
	return parent->children ? parent->children->len - 1 : 0;
}

const struct doc *doc_find(const struct doc *parent, enum doc_kind kind)
{
	doc_for_each(part, parent) {
		const struct doc *found = part->kind == kind ? part : doc_find(part, kind);

		if (found)
			return found;
	}
	return NULL;
}

struct doc *doc_new(const struct writer *writer)
{
	struct doc *document = g_new0(struct doc, 1);

	document->writer = writer;
	document->texts = g_string_chunk_new(TEXT_CHUNK_BYTES);
	return document;
}

void doc_free(struct doc *document)
{
	if (document)
		g_string_chunk_free(document->texts);
	free_part(document);
}

void doc_print(const struct doc *document)
{
	document->writer->write(document);
}

void doc_print_paged(const struct doc *document)
{
	if (doc_is_for_people(document))
		pager_start();
	doc_print(document);
}

bool doc_is_for_people(const struct doc *doc)
{
	return doc->writer->for_people;
}

bool doc_is_flat(const struct doc *doc)
{
	return doc->writer->flat;
}

void doc_set_main_table(struct doc *document, const char *name)
{
	document->section.main_table = keep_text(document, name);
}

void doc_set_brief(struct doc *document, bool brief)
{
	document->brief = brief && doc_is_for_people(document) && terminal_width();
}

bool doc_is_brief(const struct doc *doc)
{
	return doc->brief;
}

struct doc *doc_detail(struct doc *parent)
{
	struct doc *detail;

	if (!parent->brief)
		return parent;
	detail = doc_section(parent, NULL);
	detail->dropped = true;
	return detail;
}

void doc_set_interval(struct doc *document, bool continues)
{
	document->section.is_interval = true;
	document->section.continues = continues;
}

void doc_set_margin(struct doc *section, size_t margin)
{
	g_assert(section->kind == DOC_SECTION);
	section->section.margin = margin;
}

struct doc *doc_section(struct doc *parent, const char *name)
{
	return add_part(parent, DOC_SECTION, name);
}

struct doc *doc_list(struct doc *parent, const char *name)
{
	return add_part(parent, DOC_LIST, name);
}

struct doc *doc_table(struct doc *parent, const char *name)
{
	struct doc *table = add_part(parent, DOC_TABLE, name);

	table->table.columns = g_array_new(FALSE, FALSE, sizeof(struct column));
	table->dropped |= !name && !doc_is_for_people(table);
	return table;
}

void doc_caption(struct doc *table, const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);

	table->label.title = keep_text(table, text);
}

void doc_drop_if_empty(struct doc *table)
{
	table->dropped |= doc_is_for_people(table) && !doc_child_count(table);
}

static void end_passing_row(struct doc *table)
{
	const struct row_sink *sink = table->table.sink;
	struct doc *row = g_steal_pointer(&table->table.passing);

	if (row && sink && row->row.role == ROW_DATA)
		sink->take(row, sink->arg);
	free_part(row);
	if (sink)
		g_string_chunk_clear(sink->texts);
}

struct doc *doc_row(struct doc *table, enum row_role role)
{
	bool dropped = role != ROW_DATA && role != ROW_TEMPLATE && !doc_is_for_people(table);
	struct doc *row = new_part(table, DOC_ROW, NULL);

	end_passing_row(table);
	row->row.table = table;
	row->row.role = role;
	row->dropped |= dropped;
	if (table->table.sink)
		row->texts = table->table.sink->texts;
	if (table->table.sink || row->dropped || role == ROW_TEMPLATE)
		table->table.passing = row;
	else
		attach(table, row);
	return row;
}

struct doc *doc_tree_row(struct doc *table, size_t depth)
{
	struct doc *row = doc_row(table, ROW_DATA);

	row->row.depth = depth;
	return row;
}

void doc_stream(struct doc *table, void (*fill)(struct doc *table, const void *arg),
		const void *arg, size_t size)
{
	/* People's columns are as wide as their widest cell, so all rows must be there at once. */
	if (doc_is_for_people(table)) {
		fill(table, arg);
	} else if (!table->dropped) {
		table->table.fill = fill;
		table->table.fill_arg = g_memdup2(arg, size);
	}
}

void doc_each_row(const struct doc *table, doc_row_fn take, void *arg)
{
	struct doc *filled = (struct doc *)table; /* it is left as it was found */
	struct row_sink sink = { take, arg, NULL };

	doc_for_each(row, table)
		take(row, arg);
	if (!table->table.fill)
		return;
	sink.texts = g_string_chunk_new(TEXT_CHUNK_BYTES);
	filled->table.sink = &sink;
	table->table.fill(filled, table->table.fill_arg);
	end_passing_row(filled);
	filled->table.sink = NULL;
	g_string_chunk_free(sink.texts);
}

size_t *doc_columns_by_place(const struct doc *table)
{
	size_t *order = g_new0(size_t, doc_column_count(table)), count = 0;

	for (unsigned int place = 0; place < PLACES; place++)
		for (size_t i = 0; i < doc_column_count(table); i++)
			if (doc_column(table, i)->flags / COLUMN_PLACE(1) % PLACES == place)
				order[count++] = i;
	return order;
}

static bool can_take(const struct doc *row, size_t index, const struct column *wanted)
{
	const struct column *column = doc_column(row->row.table, index);

	return !g_strcmp0(column->name, wanted->name) &&
	       (!doc_is_for_people(row) || !g_strcmp0(column->title, wanted->title)) &&
	       doc_cell(row, index).kind == CELL_ABSENT;
}

/* Adds the column if the table lacks it. */
static size_t find_column(const struct doc *row, const struct column *wanted)
{
	const struct doc *table = row->row.table;
	size_t count = doc_column_count(table);
	struct column added;

	for (size_t i = row->row.next; i < count; i++)
		if (can_take(row, i, wanted))
			return i;
	for (size_t i = 0; i < row->row.next; i++)
		if (can_take(row, i, wanted))
			return i;
	added = keep_column(table, *wanted);
	g_array_append_val(table->table.columns, added);
	return count;
}

static void put_in_row(struct doc *row, const struct column *column, struct cell cell)
{
	size_t index = find_column(row, column), count = doc_column_count(row->row.table);

	if (index >= row->row.cell_count) {
		row->row.cells = g_renew(struct cell, row->row.cells, count);
		while (row->row.cell_count < count)
			row->row.cells[row->row.cell_count++] =
				(struct cell){ .kind = CELL_ABSENT };
	}
	row->row.cells[index] = cell;
	row->row.next = index + 1;
}

static bool is_wanted(const struct doc *parent, const struct column *column)
{
	if (parent->dropped)
		return false;
	if (doc_is_for_people(parent))
		return column->title || (column->name && parent->writer->keeps_names);
	return (column->name || (parent->kind == DOC_LIST && !column->title)) &&
	       !(column->flags & COLUMN_FOR_PEOPLE);
}

void doc_put_column(struct doc *parent, const struct column *column, struct cell cell)
{
	struct doc *value;

	if (!is_wanted(parent, column))
		return;
	if (cell.kind == CELL_TEXT)
		cell.text = keep_text(parent, cell.text);
	else if (cell.kind == CELL_NULL && doc_is_for_people(parent) &&
		 column->flags & (COLUMN_UNKNOWN | COLUMN_SPARSE))
		cell = cell_text(column->flags & COLUMN_UNKNOWN ? "[unknown]" : "");
	if (parent->kind == DOC_ROW) {
		put_in_row(parent, column, cell);
		return;
	}
	value = add_part(parent, DOC_VALUE, NULL);
	value->label = keep_column(parent, *column);
	value->cell = cell;
}

void doc_put(struct doc *parent, const char *name, const char *title, unsigned int flags,
	     struct cell cell)
{
	doc_put_column(parent, &(struct column){ name, title, .flags = flags }, cell);
}

void doc_put_words(struct doc *parent, const char *name, const char *title, unsigned int flags,
		   struct cell cell, const char *format, ...)
{
	g_autofree char *words = doc_is_for_people(parent) && title ? FORMATTED(format) : NULL;

	doc_put(parent, name, title, flags,
		words ? cell_styled(cell_text(words), cell.style) : cell);
}

void doc_value(struct doc *parent, const char *name, struct cell cell)
{
	doc_put(parent, name, NULL, 0, cell);
}

void doc_fact(struct doc *parent, const char *title, enum style style, const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);

	doc_put(parent, NULL, title, 0, cell_styled(cell_text(text), style));
}

static void add_text(struct doc *parent, enum doc_kind kind, const char *name, enum style style,
		     const char *text)
{
	if (!parent->dropped && (kind == DOC_NOTE || doc_is_for_people(parent)))
		add_part(parent, kind, name)->cell =
			cell_styled(cell_text(keep_text(parent, text)), style);
}

void doc_note(struct doc *parent, const char *code, const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);
	const char *prefix = parent->kind == DOC_SECTION ? parent->section.note_prefix : NULL;
	g_autofree char *prefixed = prefix ? g_strconcat(prefix, ": ", text, NULL) : NULL;

	add_text(parent, DOC_NOTE, code, STYLE_WARM, prefixed ?: text);
}

void doc_prefix_notes(struct doc *section, const char *prefix)
{
	g_assert(section->kind == DOC_SECTION);
	section->section.note_prefix = keep_text(section, prefix);
}

void doc_expect_notes(struct doc *section, const char *subject)
{
	g_assert(section->kind == DOC_SECTION);
	section->section.expects_notes = true;
	section->section.subject = keep_text(section, subject);
}

char **doc_note_texts(const struct doc *parent)
{
	GPtrArray *texts = g_ptr_array_new();

	doc_for_each(part, parent)
		if (part->kind == DOC_NOTE)
			g_ptr_array_add(texts, g_strdup(part->cell.text));
	g_ptr_array_add(texts, NULL);
	return (char **)g_ptr_array_free(texts, FALSE);
}

void doc_title(struct doc *parent, const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);

	add_text(parent, DOC_TITLE, NULL, STYLE_BOLD, text);
}

void doc_paragraph(struct doc *parent, enum style style, const char *format, ...)
{
	g_autofree char *text = FORMATTED(format);

	add_text(parent, DOC_PARAGRAPH, NULL, style, text);
}

void doc_break(struct doc *parent)
{
	add_text(parent, DOC_BREAK, NULL, STYLE_PLAIN, NULL);
}

void doc_legend(struct doc *parent, const char *rough)
{
	add_text(parent, DOC_LEGEND, NULL, STYLE_DIM, rough);
}
