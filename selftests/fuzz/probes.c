// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text of --probe, and the payloads that a recording holds. For the second, an input is the
 * type, offset and size of three fields, the number of samples, and their plain section.
 */
#include "lib/file/parts.h"
#include "probes/syntax.h"
#include "query/payload_fields.h"
#include "query/resolver.h"

#define FIELDS 3

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void fuzz_text(const char *text)
{
	struct zibs_error err = { "", "" };
	struct probe_spec spec;

	if (probe_spec_parse(&spec, text, &err))
		g_assert_true(*err.cause && *err.remedy);
	else
		g_assert_true(*spec.name && !spec.function != !spec.file);
	probe_spec_release(&spec);
}

static void read_fields(const struct zibs_sample *sample)
{
	struct resolver resolver = { .sample = sample };
	uint64_t value;

	for (int field = FIELD_END; field < FIELD_END + FIELDS; field++) {
		if (payload_field_get(&resolver, field, &value) && field_is_text(field))
			g_assert_cmpuint(strlen(field_text(value)), <=, sample->payload->size);
	}
}

static void fuzz_payloads(struct zibs_bytes in)
{
	struct zibs_event event = { .payload_field_count = FIELDS,
				    .payload_fields = { { "a", ZIBS_PAYLOAD_UNSIGNED },
							{ "b", ZIBS_PAYLOAD_SIGNED },
							{ "c", ZIBS_PAYLOAD_TEXT } } };
	struct zibs_payload payload;

	payload_fields_add(&(struct zibs_recording){ .event_count = 1, .events = &event });
	for (int i = 0; i < FIELDS; i++) {
		event.payload_fields[i].type = zibs_take_le(&in, 1);
		event.payload_fields[i].offset = zibs_take_le(&in, 2);
		event.payload_fields[i].size = zibs_take_le(&in, 2);
	}
	for (size_t count = zibs_take_le(&in, 1); count && !in.bad; count--) {
		struct zibs_sample sample = { .event = &event };
		size_t held_bytes = 0;

		zibs_payload_part.take(&in, &sample, &payload, true);
		if (zibs_sample_own_parts(&sample, &held_bytes))
			read_fields(&sample);
		zibs_sample_free_parts(&sample, &held_bytes);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);

	fuzz_text(text);
	fuzz_payloads(zibs_bytes_of(data, size));
	return 0;
}
