// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/field_cell.h"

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
	if (field_has_flag(field, ADDED_SIGNED))
		return (struct field_cell_type){ .kind = CELL_SIGNED };
	return (struct field_cell_type){ field_is_text(field) ? CELL_TEXT : kinds[info->type],
					 info->choices };
}

char *field_type_words(int field)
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
	g_autofree char *type = field_type_words(field);

	return g_strdup_printf("%s (%s)", field_info(field)->help, g_strdelimit(type, "|", ' '));
}
