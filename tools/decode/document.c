// SPDX-License-Identifier: GPL-2.0-or-later
#include "decode/document.h"
#include "lib/decode/decode.h"
#include "lib/decode/fetch.h"
#include "lib/decode/op.h"
#include "query/field_cell.h"

static void note_erratum(struct doc *document, unsigned int number)
{
	doc_note(document, "erratum", "Erratum %u of this CPU hides fields: %s.", number,
		 zibs_erratum_effect(number));
}

static void add_notes(struct doc *document, const struct zibs_sample *sample)
{
	bool fetch = sample->event->kind == ZIBS_EVENT_FETCH;

	if (has_reg(sample, fetch ? ZIBS_FETCH_CTL : ZIBS_OP_CTL) &&
	    !bits(sample, fetch ? FETCH_VAL : OP_VAL))
		doc_note(
			document, "not_valid",
			"Val is clear in the control register, so these may not be the registers of one sample.");
	if (!fetch && has_reg(sample, ZIBS_OP_DATA2) && !has_reg(sample, ZIBS_OP_DATA3))
		doc_note(
			document, "lone_op_data2",
			"op_data2 means nothing without op_data3, which says whether it is valid.");
	if (!fetch && op_missed_l1(sample) && op_spoiled(sample))
		note_erratum(document, 1293);
	if (fetch && fetch_spoiled(sample))
		note_erratum(document, 1197);
	else if (fetch && fetch_described(sample) && !fetch_has_icache_miss(sample))
		note_erratum(document, 1238);
}

/* People get the fields that are known; programs always get all. */
void decode_document(struct doc *document, const struct zibs_sample *sample)
{
	const struct zibs_field_info *info;

	doc_put(document, "event", "event", 0, cell_text(zibs_sample_event(sample)));
	for (enum zibs_field field = 0; (info = zibs_field_info(field)); field++) {
		uint64_t value;
		bool known = zibs_sample_get(sample, field, &value);
		struct cell cell = known ? field_cell(field_cell_type(field), value) : cell_null();
		bool shown = cell.kind != CELL_NULL && !zibs_field_is_register(field);

		doc_put_column(document,
			       &(struct column){ info->name, shown ? info->name : NULL,
						 .unit = info->unit },
			       cell);
	}
	doc_expect_notes(document, NULL);
	doc_break(document);
	add_notes(document, sample);
}
