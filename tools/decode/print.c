// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "decode/print.h"
#include "lib/decode/decode.h"
#include "lib/decode/fetch.h"
#include "lib/decode/op.h"
#include "output/table.h"
#include "query/field_cell.h"

static void note_erratum(unsigned int number)
{
	note("erratum %u of this CPU hides fields: %s", number, zibs_erratum_effect(number));
}

static void explain_doubts(const struct zibs_sample *sample)
{
	bool fetch = sample->event->kind == ZIBS_EVENT_FETCH;

	if (has_reg(sample, fetch ? ZIBS_FETCH_CTL : ZIBS_OP_CTL) &&
	    !bits(sample, fetch ? FETCH_VAL : OP_VAL))
		warning("Val is clear in the control register, so these may not be the registers of one sample");
	if (!fetch && has_reg(sample, ZIBS_OP_DATA2) && !has_reg(sample, ZIBS_OP_DATA3))
		note("op_data2 means nothing without op_data3, which says whether it is valid");
	if (!fetch && op_missed_l1(sample) && op_spoiled(sample))
		note_erratum(1293);
	if (fetch && fetch_spoiled(sample))
		note_erratum(1197);
	else if (fetch && fetch_described(sample) && !fetch_has_icache_miss(sample))
		note_erratum(1238);
}

/* People get the fields that are known, with their units; scripts always get all. */
void decoded_print(const struct zibs_sample *sample, enum format format)
{
	g_autoptr(Table) table = table_new();
	const struct zibs_field_info *info;

	explain_doubts(sample);
	table_put(table, "event", cell_text(zibs_sample_event(sample)));
	for (enum zibs_field field = 0; (info = zibs_field_info(field)); field++) {
		uint64_t value;
		bool known = zibs_sample_get(sample, field, &value);
		struct cell cell = known ? field_cell(field_cell_type(field), value) : cell_null();

		if (format != FORMAT_TEXT) {
			table_put(table, info->name, cell);
		} else if (cell.kind != CELL_NULL && !zibs_field_is_register(field)) {
			g_autofree char *spelt = cell_to_string(cell, format);
			g_autofree char *text = g_strjoin(" ", spelt, info->unit, NULL);

			table_put(table, info->name, cell_text(text));
		}
	}
	table_print_record(table, format);
}
