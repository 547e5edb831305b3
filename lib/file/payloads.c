// SPDX-License-Identifier: LGPL-2.1-or-later
/* Stores the payloads of samples: the fields of a tracepoint, or the values that a probe read. */
#include "lib/file/parts.h"
#include "lib/file/reader.h"

static void put_payload(struct zibs_buffer *section, const struct zibs_sample *sample)
{
	const struct zibs_payload *payload = sample->payload ?: &(struct zibs_payload){ 0 };

	zibs_put_varint(section, payload->missing);
	zibs_put_sized(section, payload->bytes, payload->size);
}

static bool take_payload(struct zibs_bytes *section, struct zibs_sample *sample, void *row,
			 bool whole __attribute__((unused)))
{
	struct zibs_payload *payload = row;
	uint32_t missing = zibs_take_varint(section);
	struct zibs_bytes bytes = zibs_take_sized(section);

	*payload = (struct zibs_payload){ bytes.at, bytes.left, missing };
	sample->payload = payload->size ? payload : NULL;
	return true;
}

static size_t size_of(const void *part)
{
	const struct zibs_payload *payload = part;

	return sizeof(*payload) + payload->size;
}

static void *duplicate(const void *part)
{
	const struct zibs_payload *payload = part;
	struct zibs_payload *copy = malloc(size_of(payload));

	if (!copy)
		return NULL;
	*copy = *payload;
	copy->bytes = memcpy(copy + 1, payload->bytes, payload->size);
	return copy;
}

const struct zibs_part_type zibs_payload_part = {
	.chunk = ZIBS_CHUNK_PAYLOADS,
	.event_flag = ZIBS_EVENT_PAYLOADS,
	.want = ZIBS_WANT_PAYLOADS,
	.row_bytes = sizeof(struct zibs_payload),
	.section_count = 1,
	.put = put_payload,
	.take = take_payload,
	.size = size_of,
	.duplicate = duplicate,
};
