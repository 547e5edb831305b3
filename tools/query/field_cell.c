// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>

#include "output/table.h"
#include "output/terminal.h"
#include "query/field_cell.h"

#define NAME_WIDTH 22

struct field_cell_type field_cell_type(int field)
{
	static const enum cell_kind kinds[] = {
		[ZIBS_TYPE_NUMBER] = CELL_NUMBER,
		[ZIBS_TYPE_FLAG] = CELL_FLAG,
		[ZIBS_TYPE_ADDRESS] = CELL_ADDRESS,
		[ZIBS_TYPE_CHOICE] = CELL_TEXT,
	};
	const struct zibs_field_info *info = field_info(field);

	if (field == ZIBS_FIELD_TIME)
		return (struct field_cell_type){ .kind = CELL_TIME };
	return (struct field_cell_type){ field_is_text(field) ? CELL_TEXT : kinds[info->type],
					 info->choices };
}

static char *describe_type(int field)
{
	const struct zibs_field_info *info = field_info(field);

	if (info->choices)
		return g_strjoinv("|", (char **)info->choices);
	if (field_is_text(field))
		return g_strdup("text");
	if (info->type == ZIBS_TYPE_NUMBER)
		return g_strdup(info->unit ? info->unit : "number");
	return g_strdup(info->type == ZIBS_TYPE_FLAG ? "flag" : "address");
}

char *field_description(int field)
{
	g_autofree char *type = describe_type(field);

	return g_strdup_printf("%s (%s)", field_info(field)->help, g_strdelimit(type, "|", ' '));
}

void print_field_list(enum format format)
{
	g_autoptr(Table) table = table_new();
	struct field_list all;

	field_list_all(&all, true);
	table_add_column(table, "name", NULL, 0);
	table_add_column(table, "type", NULL, 0);
	table_add_column(table, "help", NULL, 0);
	for (size_t i = 0; i < all.count; i++) {
		const struct zibs_field_info *info = field_info(all.fields[i]);
		g_autofree char *type = describe_type(all.fields[i]);
		g_autofree char *line = field_description(all.fields[i]);

		table_add(table, cell_text(info->name));
		table_add(table, cell_text(type));
		table_add(table, cell_text(info->help));
		if (format == FORMAT_TEXT)
			print_labelled(info->name, NAME_WIDTH, STYLE_PLAIN, line);
	}
	if (format != FORMAT_TEXT)
		table_print(table, format);
}
