// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "output/stream.h"
#include "output/table.h"
#include "output/terminal.h"

struct table *table_new(void)
{
	struct table *table = g_new(struct table, 1);

	table->columns = g_array_new(FALSE, FALSE, sizeof(struct column));
	table->cells = g_array_new(FALSE, FALSE, sizeof(struct cell));
	table->texts = g_string_chunk_new(4096);
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	g_array_unref(table->columns);
	g_array_unref(table->cells);
	g_string_chunk_free(table->texts);
	g_free(table);
}

void table_add_column(struct table *table, const char *name, const char *title, unsigned int flags)
{
	struct column column = {
		.name = g_string_chunk_insert(table->texts, name),
		.title = g_string_chunk_insert(table->texts, title ? title : name),
		.flags = flags,
	};

	g_array_append_val(table->columns, column);
}

void table_add(struct table *table, struct cell cell)
{
	if (cell.kind == CELL_TEXT)
		cell.text = g_string_chunk_insert_const(table->texts, cell.text);
	g_array_append_val(table->cells, cell);
}

void table_take_text(struct table *table, char *text)
{
	table_add(table, cell_text(text));
	g_free(text);
}

void table_put(struct table *table, const char *name, struct cell cell)
{
	table_add_column(table, name, NULL, 0);
	table_add(table, cell);
}

size_t table_rows(const struct table *table)
{
	return table->columns->len ? table->cells->len / table->columns->len : 0;
}

struct json_object *table_row_to_json(const struct table *table, size_t row)
{
	struct json_object *object = json_object_new_object();

	for (size_t i = 0; i < table->columns->len; i++)
		json_put(object, table_column(table, i)->name, table_cell(table, row, i));
	return object;
}

struct json_object *table_to_json(const struct table *table)
{
	struct json_object *rows = json_object_new_array();

	for (size_t row = 0; row < table_rows(table); row++)
		json_object_array_add(rows, table_row_to_json(table, row));
	return rows;
}

void table_print_csv(const struct table *table, bool heading)
{
	size_t count = table->columns->len;
	g_autofree const char **names = g_new(const char *, count);
	struct stream *stream;

	for (size_t i = 0; i < count; i++)
		names[i] = table_column(table, i)->name;
	stream = (heading ? stream_new : stream_new_part)(&csv_writer, names, count);
	for (size_t row = 0; row < table_rows(table); row++)
		stream_row(stream, &g_array_index(table->cells, struct cell, row * count));
	stream_end(stream);
}

void table_print(const struct table *table, enum format format)
{
	if (format == FORMAT_JSON)
		json_print(table_to_json(table));
	else if (format == FORMAT_CSV)
		table_print_csv(table, true);
	else
		table_print_text(table, terminal_width());
}

static void print_record_text(const struct table *table)
{
	int width = 0;

	for (size_t i = 0; i < table->columns->len; i++)
		width = MAX(width, (int)strlen(table_column(table, i)->title));
	for (size_t i = 0; i < table->columns->len; i++) {
		g_autofree char *value = cell_to_string(table_cell(table, 0, i), FORMAT_TEXT);

		printf("%s%-*s%s  %s\n", terminal_style(STYLE_BOLD), width,
		       table_column(table, i)->title, terminal_style(STYLE_PLAIN), value);
	}
}

void table_print_record(const struct table *table, enum format format)
{
	if (format == FORMAT_JSON)
		json_print(table_row_to_json(table, 0));
	else if (format == FORMAT_CSV)
		table_print_csv(table, true);
	else
		print_record_text(table);
}
