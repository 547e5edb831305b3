// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/count/formula.h"
#include "lib/file/loader.h"
#include "lib/file/readings.h"

static void put_layout(struct zibs_buffer *out, const struct zibs_layout *layout)
{
	size_t start = out->size;

	zibs_put_varint(out, layout->source);
	zibs_put_varint(out, layout->zen);
	zibs_put_varint(out, layout->memory_bank);
	zibs_put_varint(out, layout->doubt);
	zibs_put_varint(out, layout->memory_speed);
	zibs_put_varint(out, layout->interval_ns);
	zibs_put_varint(out, layout->slot_count);
	for (size_t i = 0; i < layout->slot_count; i++) {
		const struct zibs_slot *slot = &layout->slots[i];

		zibs_put_sized(out, slot->event->name, strlen(slot->event->name));
		zibs_put_varint(out, slot->socket);
		zibs_put_varint(out, slot->channel + 1);
	}
	zibs_put_size_at(out, start);
}

/* Times go as differences, which are mostly 0. */
void zibs_put_reading(struct zibs_buffer *payload, const struct zibs_reading *reading)
{
	size_t start;

	if (!payload->size)
		put_layout(payload, reading->layout);
	start = payload->size;
	zibs_put_varint(payload, reading->start_ns);
	zibs_put_varint(payload, reading->end_ns - reading->start_ns);
	for (size_t i = 0; i < reading->layout->slot_count; i++) {
		const struct zibs_tally *tally = &reading->tallies[i];

		zibs_put_varint(payload, tally->count);
		zibs_put_varint(payload, tally->enabled_ns);
		zibs_put_varint(payload, tally->enabled_ns - tally->running_ns);
		zibs_put_varint(payload, tally->spoiled_ns);
		zibs_put_varint(payload, tally->starved_ns);
	}
	zibs_put_size_at(payload, start);
}

static uint64_t take_up_to(struct zibs_bytes *in, uint64_t max)
{
	uint64_t value = zibs_take_varint(in);

	in->bad |= value > max;
	return MIN(value, max);
}

static void take_slot(struct zibs_bytes *in, unsigned int zen, struct zibs_slot *slot)
{
	char name[ZIBS_FORMULA_MAX_NAME + 1];

	zibs_bytes_to_string(zibs_take_sized(in), name, sizeof(name));
	slot->event = zibs_count_event_find(name, zen);
	slot->socket = (int)take_up_to(in, ZIBS_MAX_SOCKETS - 1);
	slot->channel = (int)take_up_to(in, ZIBS_MAX_CHANNELS) - 1;
}

static int take_layout(struct zibs_bytes in, struct zibs_layout *layout)
{
	uint64_t doubt;

	layout->source = take_up_to(&in, ZIBS_SOURCE_PERF);
	layout->zen = take_up_to(&in, UINT8_MAX);
	layout->memory_bank = take_up_to(&in, ZIBS_BANK_KINDS - 1);
	doubt = zibs_take_varint(&in);
	layout->doubt = MIN(doubt, ZIBS_DOUBT_UNKNOWN);
	layout->memory_speed = take_up_to(&in, UINT32_MAX);
	layout->interval_ns = take_up_to(&in, INT64_MAX);
	layout->slot_count = take_up_to(&in, ZIBS_MAX_SLOTS);
	if (in.bad || !layout->slot_count || layout->source == ZIBS_SOURCE_AUTO)
		return -EBADMSG;
	layout->slots = calloc(layout->slot_count, sizeof(*layout->slots));
	if (!layout->slots)
		return -ENOMEM;
	for (size_t i = 0; i < layout->slot_count; i++)
		take_slot(&in, layout->zen, &layout->slots[i]);
	return in.bad ? -EBADMSG : 0;
}

static int accept_layout(struct zibs_stored_readings *stored, struct zibs_bytes in)
{
	struct zibs_buffer *first = &stored->layout_bytes;

	if (first->size)
		return in.left == first->size && !memcmp(in.at, first->data, in.left) ? 0 :
											-EBADMSG;
	zibs_put(first, in.at, in.left);
	if (first->failed)
		return -ENOMEM;
	return take_layout(in, &stored->layout) ?:
		       zibs_reading_init(&stored->reading, &stored->layout);
}

static int take_reading(struct zibs_bytes in, struct zibs_reading *reading)
{
	uint64_t start_ns = take_up_to(&in, INT64_MAX);

	if (!start_ns || start_ns < reading->end_ns)
		return -EBADMSG;
	reading->start_ns = start_ns;
	reading->end_ns = start_ns + take_up_to(&in, INT64_MAX - start_ns);
	for (size_t i = 0; i < reading->layout->slot_count; i++) {
		struct zibs_tally *tally = &reading->tallies[i];

		tally->count = zibs_take_varint(&in);
		tally->enabled_ns = zibs_take_varint(&in);
		tally->running_ns = tally->enabled_ns - take_up_to(&in, tally->enabled_ns);
		tally->spoiled_ns = take_up_to(&in, tally->enabled_ns);
		tally->starved_ns = take_up_to(&in, tally->enabled_ns);
	}
	return in.bad ? -EBADMSG : 0;
}

int zibs_take_readings(struct zibs_stored_readings *stored, struct zibs_bytes payload,
		       zibs_reading_fn fn, void *arg)
{
	int ret = accept_layout(stored, zibs_take_sized(&payload));

	while (!ret && payload.left)
		ret = take_reading(zibs_take_sized(&payload), &stored->reading) ?:
			      fn(&stored->reading, arg);
	return ret;
}

struct replay {
	struct zibs_stored_readings *stored;
	zibs_reading_fn fn;
	void *arg;
};

static int replay_chunk(struct zibs_bytes payload, void *arg)
{
	const struct replay *replay = arg;

	return zibs_take_readings(replay->stored, payload, replay->fn, replay->arg);
}

int zibs_reader_read_readings(const struct zibs_reader *reader, struct zibs_stored_readings *stored,
			      zibs_reading_fn fn, void *arg, struct zibs_error *err)
{
	return zibs_reader_read_series(reader, ZIBS_CHUNK_READINGS, replay_chunk,
				       &(struct replay){ stored, fn, arg }, err);
}

void zibs_stored_readings_release(struct zibs_stored_readings *stored)
{
	zibs_buffer_release(&stored->layout_bytes);
	zibs_reading_release(&stored->reading);
	free(stored->layout.slots);
}
