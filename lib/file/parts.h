/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The parts of a sample that have no fixed length, of which the call stack is one. A block keeps
 * each kind of part in a chunk of its own, just before its samples, as a few compressed sections.
 * The writer, the reader and all who hold samples for a while know parts only by the table here.
 */
#ifndef ZIBS_FILE_PARTS_H
#define ZIBS_FILE_PARTS_H

#include <zstd.h>

#include "lib/bytes.h"
#include "lib/file/format.h"
#include "lib/recording.h"

#define ZIBS_MAX_SECTIONS 4
#define ZIBS_MAX_SECTION_BYTES (16U << 20)

/* A new kind of part is a struct zibs_part_type, a pointer in the sample, and its name in this
 * file. */
enum zibs_part {
	ZIBS_PART_STACK,
	ZIBS_PART_PAYLOAD,
	ZIBS_PART_ALLOCATION,
	ZIBS_PARTS,
};

struct zibs_part_type {
	enum zibs_chunk_kind chunk;
	uint32_t event_flag; /* of the events whose samples may have it */
	uint32_t want;	     /* the bit for zibs_cursor_want_regs() */
	size_t row_bytes;    /* of what the sample's pointer points to */
	size_t section_count;
	size_t place_sections; /* the first ones, which are enough for zibs_cursor_want_places() */
	/* For every sample of a block, also one without the part. */
	void (*put)(struct zibs_buffer *sections, const struct zibs_sample *sample);
	/*
	 * Gives @sample its part, if it has one, in @row; that may point into the sections. Unless
	 * @whole, only the place sections are there. Return: false if the bytes make no sense.
	 */
	bool (*take)(struct zibs_bytes *sections, struct zibs_sample *sample, void *row,
		     bool whole);
	/* Of a part and all that it points to. */
	size_t (*size)(const void *part);
	/* Return: a copy in one piece, for free(), or NULL. */
	void *(*duplicate)(const void *part);
};

extern const struct zibs_part_type zibs_stack_part, zibs_payload_part, zibs_allocation_part;
static const struct zibs_part_type *const zibs_part_types[ZIBS_PARTS] = {
	[ZIBS_PART_STACK] = &zibs_stack_part,
	[ZIBS_PART_PAYLOAD] = &zibs_payload_part,
	[ZIBS_PART_ALLOCATION] = &zibs_allocation_part,
};

/* One kind of part of a block's samples, on its way to a file or from it. It starts as zeros. */
struct zibs_sections {
	struct zibs_buffer plain[ZIBS_MAX_SECTIONS];
	/* The rest is for reading. */
	struct zibs_bytes left[ZIBS_MAX_SECTIONS];
	struct zibs_buffer rows;
	bool whole;
};

void zibs_sections_release(struct zibs_sections *sections);
/* Return: the bytes that are now held. */
size_t zibs_sections_add(struct zibs_sections *sections, enum zibs_part part,
			 const struct zibs_sample *sample);
/* Appends a chunk's payload to @out, and empties @sections. */
void zibs_sections_pack(struct zibs_sections *sections, enum zibs_part part, ZSTD_CCtx *zstd,
			struct zibs_buffer *out);
/* These two return 0, -ENOMEM, -E2BIG or -EBADMSG. */
int zibs_sections_open(struct zibs_sections *sections, enum zibs_part part,
		       struct zibs_bytes payload, bool whole);
/* Gives the block's next @count samples their parts, which live until the next call. */
int zibs_sections_take(struct zibs_sections *sections, enum zibs_part part,
		       struct zibs_sample *samples, size_t count);

/* The members point to several types, and this type may stand for any of them. */
typedef void *__attribute__((may_alias)) zibs_part_pointer;

static inline zibs_part_pointer *zibs_sample_part(struct zibs_sample *sample, enum zibs_part part)
{
	static const size_t members[ZIBS_PARTS] = {
		[ZIBS_PART_STACK] = offsetof(struct zibs_sample, stack),
		[ZIBS_PART_PAYLOAD] = offsetof(struct zibs_sample, payload),
		[ZIBS_PART_ALLOCATION] = offsetof(struct zibs_sample, allocation),
	};

	return (zibs_part_pointer *)((char *)sample + members[part]);
}

/*
 * Replaces the parts of @sample by copies that it owns, and adds their size to @held_bytes.
 * Return: false if memory ran out. Either way, zibs_sample_free_parts() must follow.
 */
static inline bool zibs_sample_own_parts(struct zibs_sample *sample, size_t *held_bytes)
{
	bool all = true;

	for (enum zibs_part i = 0; i < ZIBS_PARTS; i++) {
		zibs_part_pointer *part = zibs_sample_part(sample, i);

		if (!*part)
			continue;
		*part = zibs_part_types[i]->duplicate(*part);
		*held_bytes += *part ? zibs_part_types[i]->size(*part) : 0;
		all &= !!*part;
	}
	return all;
}

static inline void zibs_sample_free_parts(struct zibs_sample *sample, size_t *held_bytes)
{
	for (enum zibs_part i = 0; i < ZIBS_PARTS; i++) {
		zibs_part_pointer *part = zibs_sample_part(sample, i);

		if (!*part)
			continue;
		*held_bytes -= zibs_part_types[i]->size(*part);
		free(*part);
		*part = NULL;
	}
}

#endif
