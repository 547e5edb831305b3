// SPDX-License-Identifier: LGPL-2.1-or-later
/* The part of a sample that says which heap block holds its data address. */
#include "lib/file/parts.h"

#define WORD sizeof(uint64_t)

enum {
	SHAPES,
	STARTS,
	STACKS, /* each is the time of its mappings, and then its frames */
	SECTIONS,
};

static void put_allocation(struct zibs_buffer *sections, const struct zibs_sample *sample)
{
	const struct zibs_allocation *allocation = sample->allocation;

	zibs_put_varint(&sections[SHAPES],
			allocation ? allocation->frame_count << 1 | allocation->cut : 0);
	if (!allocation)
		return;
	zibs_put_varint(&sections[SHAPES], allocation->size);
	zibs_put_le(&sections[STARTS], allocation->start, WORD);
	zibs_put_le(&sections[STACKS], allocation->mapped_ns, WORD);
	zibs_put(&sections[STACKS], allocation->frames, allocation->frame_count * WORD);
}

static bool take_allocation(struct zibs_bytes *sections, struct zibs_sample *sample, void *row,
			    bool whole __attribute__((unused)))
{
	struct zibs_allocation *allocation = row;
	uint64_t shape = zibs_take_varint(&sections[SHAPES]), frame_count = shape >> 1;

	if (!shape)
		return true;
	if (!frame_count || frame_count > ZIBS_ALLOCATION_FRAMES_MAX)
		return false;
	allocation->frame_count = frame_count;
	allocation->cut = shape & 1;
	allocation->size = zibs_take_varint(&sections[SHAPES]);
	allocation->start = zibs_take_le(&sections[STARTS], WORD);
	allocation->mapped_ns = zibs_take_le(&sections[STACKS], WORD);
	allocation->frames = zibs_take(&sections[STACKS], frame_count * WORD);
	sample->allocation = allocation;
	return true;
}

static size_t size_of(const void *part)
{
	const struct zibs_allocation *allocation = part;

	return sizeof(*allocation) + allocation->frame_count * WORD;
}

static void *duplicate(const void *part)
{
	const struct zibs_allocation *allocation = part;
	struct zibs_allocation *twin = malloc(size_of(part));

	if (!twin)
		return NULL;
	*twin = *allocation;
	twin->frames = memcpy(twin + 1, allocation->frames, allocation->frame_count * WORD);
	return twin;
}

const struct zibs_part_type zibs_allocation_part = {
	.chunk = ZIBS_CHUNK_ALLOCATIONS,
	.event_flag = ZIBS_EVENT_ALLOCATIONS,
	.want = 1U << ZIBS_OP_LIN_ADDR, /* whoever reads the address gets its block too */
	.row_bytes = sizeof(struct zibs_allocation),
	.section_count = SECTIONS,
	.place_sections = SECTIONS,
	.put = put_allocation,
	.take = take_allocation,
	.size = size_of,
	.duplicate = duplicate,
};
