// SPDX-License-Identifier: GPL-2.0-or-later
/* Any text is a condition or a located error, and a condition's negation is its opposite. */
#include "query/where.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool holds(const struct where *where)
{
	static const struct zibs_recording recording;
	static const struct zibs_event event = { .recording = &recording, .name = "ibs_op" };
	static const struct zibs_sample sample = {
		.event = &event,
		.reg_mask = 0xff,
		.regs = { [ZIBS_OP_DATA2] = 3, [ZIBS_OP_DATA3] = 0x12c00160081 },
	};
	struct resolver resolver = {
		.sample = &sample, .located = 1, .tile = &sample, .tile_count = 1
	};
	const uint64_t place[2] = { 0 };
	bool result;

	map_init(&resolver.places, 2, sizeof(struct code_names));
	*(struct code_names *)map_get(&resolver.places, place, 2) =
		(struct code_names){ "a[b]*", "c" };
	map_init(&resolver.texts, 1, sizeof(char *));
	result = where_holds(where, &resolver);
	resolver_release(&resolver);
	return result;
}

/* A thread's name does, and so does each field with a getter of its own. */
static bool needs_recording(const struct field_list *fields)
{
	for (size_t i = 0; i < fields->count; i++) {
		int field = fields->fields[i];

		if (field == FIELD_COMM ||
		    (field >= FIELD_EVENT && added_fields[field - FIELD_EVENT]->get))
			return true;
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	g_autofree char *negated = g_strdup_printf("!(%s)", text);
	struct field_list fields = { 0 };
	struct where *where, *opposite;
	struct zibs_error err;
	size_t at;

	where = where_parse(text, &at, &err);
	g_assert(where || (at <= strlen(text) && *err.cause && *err.remedy));
	opposite = where ? where_parse(negated, &at, &err) : NULL;
	where_list_fields(where, &fields);
	if (opposite && !needs_recording(&fields))
		g_assert(holds(where) != holds(opposite));
	where_free(where);
	where_free(opposite);
	return 0;
}
