// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/intern.h"
#include "lib/bytes.h"
#include "query/payload_fields.h"
#include "query/resolver.h"

#define FIELDS_MAX 64
#define RESERVED_PREFIX "arg_"

static struct known_field {
	struct added_field field;
	const char *recorded_name;
} known[FIELDS_MAX];
static size_t known_count;

static void (*add_on_demand)(const void *arg);
static const void *demand_arg;

const struct added_field *payload_field(int field)
{
	return &known[field - FIELD_END].field;
}

static unsigned int flags_of(const struct zibs_payload_field *recorded)
{
	if (recorded->type >= ZIBS_PAYLOAD_TEXT)
		return ADDED_TEXT;
	return recorded->type == ZIBS_PAYLOAD_SIGNED ? ADDED_SIGNED : 0;
}

const char *payload_field_name(const char *recorded_name)
{
	g_autofree char *name =
		g_strcanon(g_ascii_strdown(recorded_name, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');

	return intern_printf("%s%s", field_name_is_reserved(name) ? RESERVED_PREFIX : "", name);
}

static void add_field(const struct zibs_event *event, const struct zibs_payload_field *recorded)
{
	struct zibs_field_info info = {
		.name = payload_field_name(recorded->name),
		.type = recorded->type == ZIBS_PAYLOAD_ADDRESS ? ZIBS_TYPE_ADDRESS :
								 ZIBS_TYPE_NUMBER,
		.help = intern_printf("Recorded with %s", event->name),
	};

	for (size_t i = 0; i < known_count; i++) {
		if (known[i].field.info.name == info.name)
			return;
	}
	if (known_count < FIELDS_MAX && recorded->type < ZIBS_PAYLOAD_TYPES)
		known[known_count++] =
			(struct known_field){ { .info = info, .flags = flags_of(recorded) },
					      g_intern_string(recorded->name) };
}

void payload_fields_add(const struct zibs_recording *recording)
{
	for (uint32_t i = 0; i < recording->event_count; i++) {
		const struct zibs_event *event = &recording->events[i];

		for (uint32_t j = 0; j < event->payload_field_count; j++)
			add_field(event, &event->payload_fields[j]);
	}
}

void payload_fields_list(struct field_list *list)
{
	for (size_t i = 0; i < known_count; i++)
		field_list_add(list, FIELD_END + (int)i);
}

void payload_fields_on_demand(void (*add)(const void *arg), const void *arg)
{
	add_on_demand = add;
	demand_arg = arg;
}

bool payload_fields_look_ahead(void)
{
	void (*add)(const void *arg) = add_on_demand;

	add_on_demand = NULL;
	if (add)
		add(demand_arg);
	return add;
}

static struct zibs_bytes slice_of(const struct zibs_payload *payload, size_t offset, size_t size)
{
	struct zibs_bytes all = zibs_bytes_of(payload->bytes, payload->size);

	zibs_take(&all, offset);
	return zibs_take_slice(&all, size);
}

static bool get_text(const struct zibs_payload *payload, const struct zibs_payload_field *recorded,
		     uint64_t *value)
{
	struct zibs_bytes bytes = slice_of(payload, recorded->offset, recorded->size);
	g_autofree char *text = NULL;

	if (recorded->type != ZIBS_PAYLOAD_TEXT) {
		size_t offset = zibs_take_le(&bytes, sizeof(uint16_t));
		size_t size = zibs_take_le(&bytes, sizeof(uint16_t));

		if (recorded->type == ZIBS_PAYLOAD_TEXT_AFTER)
			offset += recorded->offset + recorded->size;
		if (!bytes.bad)
			bytes = slice_of(payload, offset, size);
	}
	if (bytes.bad)
		return false;
	text = g_strndup((const char *)bytes.at, bytes.left);
	*value = (uintptr_t)g_intern_string(text);
	return true;
}

/* Two events may disagree on a field's sign. A value that the field cannot hold is then absent. */
static bool get_number(const struct zibs_payload *payload,
		       const struct zibs_payload_field *recorded, bool as_signed, uint64_t *value)
{
	struct zibs_bytes bytes = slice_of(payload, recorded->offset, recorded->size);
	bool is_signed = recorded->type == ZIBS_PAYLOAD_SIGNED;
	unsigned int unused_bits = 64 - 8 * recorded->size;

	if (bytes.bad || !recorded->size || recorded->size > sizeof(*value))
		return false;
	*value = zibs_take_le(&bytes, recorded->size);
	if (is_signed)
		*value = (int64_t)(*value << unused_bits) >> unused_bits;
	if (is_signed != as_signed && *value > INT64_MAX)
		return false;
	*value += as_signed ? FIELD_SIGN_BIAS : 0;
	return true;
}

bool payload_field_get(struct resolver *resolver, int field, uint64_t *value)
{
	const struct known_field *wanted = &known[field - FIELD_END];
	const struct zibs_payload *payload = resolver->sample->payload;
	const struct zibs_event *event = resolver->sample->event;
	unsigned int flags = wanted->field.flags;

	for (uint32_t i = 0; payload && i < event->payload_field_count; i++) {
		const struct zibs_payload_field *recorded = &event->payload_fields[i];

		if (strcmp(recorded->name, wanted->recorded_name) != 0)
			continue;
		if (payload->missing >> i & 1 || (flags ^ flags_of(recorded)) & ADDED_TEXT)
			return false;
		return flags & ADDED_TEXT ?
			       get_text(payload, recorded, value) :
			       get_number(payload, recorded, flags & ADDED_SIGNED, value);
	}
	return false;
}
