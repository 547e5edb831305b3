/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Converts the value of a sample's field into a cell for output. */
#ifndef ZIBS_QUERY_FIELD_CELL_H
#define ZIBS_QUERY_FIELD_CELL_H

#include "output/cell.h"
#include "query/field.h"

struct field_cell_type {
	enum cell_kind kind;
	const char *const *choices;
};

struct field_cell_type field_cell_type(int field);

static inline struct cell field_cell(struct field_cell_type type, uint64_t value)
{
	if (type.kind == CELL_TEXT)
		return cell_text(type.choices ? type.choices[value] : field_text(value));
	if (type.kind == CELL_SIGNED)
		value -= FIELD_SIGN_BIAS;
	return (struct cell){ .kind = type.kind, .number = value };
}

/* Such as "flag", a unit, or its choices with | between them; for g_free(). */
char *field_type_words(int field);
/* Its help, and its type or choices in brackets; for g_free(). */
char *field_description(int field);

#endif
