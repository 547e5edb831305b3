/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame of a recording, as Documentation/reference/file-format.md specifies it. */
#ifndef ZIBS_FORMAT_H
#define ZIBS_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <xxhash.h>

#define ZIBS_FILE_MAGIC "\x89ZIBS\r\n\x1a"
#define ZIBS_MAGIC_SIZE 8
#define ZIBS_FILE_MAJOR 1
#define ZIBS_FILE_MINOR 0

#define ZIBS_MAX_CHUNK_BYTES (64U << 20)
#define ZIBS_MAX_BLOCK_SAMPLES 65536U
#define ZIBS_MAX_EVENTS 4096U
#define ZIBS_MAX_NAME_BYTES 4096U
#define ZIBS_MAX_SIDEBAND (1U << 26)
#define ZIBS_MAX_CPU_TOTALS (1U << 16)
#define ZIBS_MAX_LISTED_GAPS (1U << 18)

struct zibs_file_header {
	char magic[ZIBS_MAGIC_SIZE];
	uint32_t major;
	uint32_t minor;
	uint64_t hash;
};

enum zibs_chunk_kind {
	ZIBS_CHUNK_VOID,
	ZIBS_CHUNK_DESCRIPTION,
	ZIBS_CHUNK_RECORDS,
	ZIBS_CHUNK_SAMPLES,
	ZIBS_CHUNK_ATTACHMENT,
	ZIBS_CHUNK_END,
	ZIBS_CHUNK_READINGS,
	ZIBS_CHUNK_STACKS,	/* of the samples in the next chunk */
	ZIBS_CHUNK_PAYLOADS,	/* of the next chunk of samples */
	ZIBS_CHUNK_ALLOCATIONS, /* of the next chunk of samples */
	ZIBS_CHUNK_KINDS,
};

/*
 * The kinds of chunk that form a series of their own beside the samples: each holds some items with
 * their times, compressed, and can be read without the others. The writer and the reader handle
 * them alike, so a new one is its name above and its bit here.
 */
#define ZIBS_SERIES_CHUNKS (1U << ZIBS_CHUNK_READINGS)

#define ZIBS_CHUNK_SYNC 0x6b68435aU /* "ZChk" */

struct zibs_chunk {
	uint32_t sync;
	uint32_t kind;
	uint32_t sequence;
	uint32_t size;	  /* of the payload */
	uint32_t subject; /* the samples' event, or the attachment's kind */
	uint32_t count;	  /* of samples or readings, whose times lie within the next two */
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t payload_hash;
	uint64_t hash;
};

_Static_assert(sizeof(struct zibs_file_header) == 24 && sizeof(struct zibs_chunk) == 56, "padding");

static inline uint64_t zibs_file_header_hash(const struct zibs_file_header *header)
{
	return XXH3_64bits(header, offsetof(struct zibs_file_header, hash));
}

static inline uint64_t zibs_chunk_hash(const struct zibs_chunk *chunk)
{
	return XXH3_64bits(chunk, offsetof(struct zibs_chunk, hash));
}

#endif
