// SPDX-License-Identifier: GPL-2.0-or-later
/* A document's main table as CSV, and its notes on standard error. */
#include "base/diag.h"
#include "output/writer.h"

struct csv {
	const char *main_table;
	GPtrArray *names; /* of the columns of all its parts */
	GString *out;
	const char *subject; /* of the section that is being walked */
};

/* A row stays one line, and a spreadsheet never takes a name for a formula. */
static void append_text(GString *out, const char *text)
{
	size_t start = out->len;
	char first = text[strspn(text, " ")];
	bool quoted = !*text || strpbrk(text, ",;\"");

	if (first && strchr("=+-@", first))
		g_string_append_c(out, '\'');
	terminal_safe_append(out, text);
	if (!quoted)
		return;
	for (size_t at = out->len; at-- > start;)
		if (out->str[at] == '"')
			g_string_insert_c(out, (gssize)at, '"');
	g_string_append_c(g_string_insert_c(out, (gssize)start, '"'), '"');
}

static void append_cell(GString *out, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		append_text(out, cell.text);
	else
		cell_append(out, cell, SPELLING_CSV);
}

static void append_field(struct csv *csv, size_t index, struct cell cell)
{
	append_cell(csv->out, cell);
	g_string_append_c(csv->out, index + 1 < csv->names->len ? ',' : '\n');
}

static bool is_main(const struct csv *csv, const struct doc *part)
{
	return part->kind == DOC_TABLE && !part->dropped &&
	       !g_strcmp0(part->label.name, csv->main_table);
}

static void collect_names(struct csv *csv, const struct doc *parent)
{
	doc_for_each(part, parent) {
		if (part->kind == DOC_TABLE && !csv->main_table)
			csv->main_table = part->label.name;
		for (size_t i = 0; is_main(csv, part) && i < doc_column_count(part); i++) {
			const char *name = doc_column(part, i)->name;

			if (!g_ptr_array_find_with_equal_func(csv->names, name, g_str_equal, NULL))
				g_ptr_array_add(csv->names, (void *)name);
		}
		collect_names(csv, part);
	}
}

/* A table on the walk. Only the main ones are written, but the rows of any may hold more. */
struct table_walk {
	struct csv csv;
	size_t *columns; /* by name: the table's column, or SIZE_MAX */
	size_t matched;	 /* so many of its columns; more may come as it streams */
};

static void match_columns(struct table_walk *walk, const struct doc *table)
{
	GPtrArray *names = walk->csv.names;
	unsigned int at;

	for (; walk->matched < doc_column_count(table); walk->matched++)
		if (g_ptr_array_find_with_equal_func(names, doc_column(table, walk->matched)->name,
						     g_str_equal, &at))
			walk->columns[at] = walk->matched;
}

static void write_parts(struct csv csv, const struct doc *parent);

static void write_row(const struct doc *row, void *arg)
{
	struct table_walk *walk = arg;

	if (walk->columns) {
		match_columns(walk, row->row.table);
		for (size_t i = 0; i < walk->csv.names->len; i++)
			append_field(&walk->csv, i, doc_cell(row, walk->columns[i]));
		writer_flush(walk->csv.out, false);
	}
	write_parts(walk->csv, row);
}

static void write_table(struct csv csv, const struct doc *table)
{
	g_autofree size_t *columns = is_main(&csv, table) ? g_new(size_t, csv.names->len) : NULL;

	for (size_t i = 0; columns && i < csv.names->len; i++)
		columns[i] = SIZE_MAX;
	doc_each_row(table, write_row, &(struct table_walk){ csv, .columns = columns });
}

static void write_parts(struct csv csv, const struct doc *parent)
{
	if (parent->kind == DOC_SECTION && parent->section.subject)
		csv.subject = parent->section.subject;
	doc_for_each(part, parent) {
		if (part->kind == DOC_NOTE)
			note("%s%s%s", csv.subject ?: "", csv.subject ? ": " : "", part->cell.text);
		else if (part->kind == DOC_TABLE)
			write_table(csv, part);
		else
			write_parts(csv, part);
	}
}

static void write_csv(const struct doc *document)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) out = g_string_new(NULL);
	struct csv csv = { document->section.main_table, names, .out = out };
	size_t index = 0;

	collect_names(&csv, document);
	doc_for_each(part, document)
		if (!csv.main_table && part->kind == DOC_VALUE)
			g_ptr_array_add(names, (void *)part->label.name);
	for (size_t i = 0; i < names->len && !document->section.continues; i++)
		append_field(&csv, i, cell_text(names->pdata[i]));
	doc_for_each(part, document)
		if (!csv.main_table && part->kind == DOC_VALUE)
			append_field(&csv, index++, part->cell);
	write_parts(csv, document);
	writer_flush(out, true);
}

const struct writer csv_writer = {
	.name = "csv",
	.help = "Print CSV",
	.flat = true,
	.write = write_csv,
	.append = append_cell,
	.line = { SPELLING_CSV, "", "\n", .separator = ',' },
};

DEFINE_WRITER(csv_writer);
