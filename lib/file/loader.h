/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a reader, which each file format fills when it is opened. */
#ifndef ZIBS_LOADER_H
#define ZIBS_LOADER_H

#include "lib/bytes.h"
#include "lib/file/parts.h"
#include "lib/file/reader.h"
#include "lib/file/timeline.h"
#include "lib/file/totals.h"

struct zibs_block {
	uint64_t offset;
	uint64_t first_ns; /* the samples' times lie within these two */
	uint64_t last_ns;
	uint32_t size;
	uint32_t count;
	uint64_t part_offsets[ZIBS_PARTS]; /* 0 unless that part lies in a chunk of its own */
};

struct zibs_format {
	const char *name;
	/* Whether a file that starts with these ZIBS_MAGIC_SIZE bytes is of this format. */
	bool (*recognises)(const void *magic);
	/* Reads everything but the samples. */
	int (*load)(struct zibs_reader *reader, struct zibs_error *err);
	/*
	 * These read the cursor's block: the second fills in its next @count samples. Both return 0
	 * or -errno; -EBADMSG if the block makes no sense.
	 */
	int (*open_block)(struct zibs_cursor *cursor);
	int (*read_samples)(struct zibs_cursor *cursor, struct zibs_sample *samples, size_t count);
	void (*release)(struct zibs_reader *reader);
};

extern const struct zibs_format zibs_native_format;
extern const struct zibs_format zibs_perf_format;

#define ZIBS_COPY_AGAIN "copy it again from where it was made, or record again"

struct zibs_reader {
	int fd;
	int directory_fd; /* if the user named a directory, in which @fd is "data"; else -1 */
	uint64_t size;
	bool own; /* see zibs_reader_open_own() */
	char *name;
	const struct zibs_format *format;
	void *format_data;
	bool untimed;		      /* its times only give an order */
	uint64_t command_line_offset; /* of that feature of a perf.data */
	size_t command_line_bytes;    /* 0 if it has none */
	struct zibs_recording recording;
	struct zibs_summary summary;
	struct zibs_sink sink; /* takes everything but samples */
	struct zibs_timeline timeline;
	struct zibs_totals_set cpu_totals;
	struct zibs_unit_totals *totals;
	uint64_t *samples; /* ZIBS_MAX_EVENTS of them */
	struct zibs_gap *gaps;
	size_t gap_capacity;
	struct zibs_block *blocks;
	size_t block_count;
	size_t block_capacity;
	struct zibs_buffer series[ZIBS_CHUNK_KINDS]; /* the offsets of their chunks */
	struct zibs_buffer attachments[ZIBS_ATTACHMENT_KINDS];
};

#define ZIBS_PLACE_SETS 1024
#define ZIBS_COMM_SLOTS 256

struct zibs_cached_place {
	struct zibs_range addresses;
	struct zibs_range times;
	uint64_t to_offset;
	uint32_t pid;
	uint32_t binary; /* or ZIBS_NOT_MAPPED */
};

struct zibs_cached_comm {
	struct zibs_range times;
	uint32_t pid;
	uint32_t tid;
	const char *comm;
};

struct zibs_cursor {
	const struct zibs_reader *reader;
	uint32_t columns;      /* a mask of enum zibs_column: those that its user looks at */
	uint32_t wanted_parts; /* their ZIBS_WANT_* */
	bool places_only;
	const struct zibs_block *block;
	size_t unread;			/* samples of @block */
	const struct zibs_event *event; /* of a native block */
	struct zibs_buffer input;
	struct zibs_bytes records; /* of a perf.data's block: those that are left */
	struct zibs_buffer part_input;
	struct zibs_sections parts[ZIBS_PARTS];
	struct zibs_unpacker *unpacker;
	struct zibs_sample *samples;
	size_t sample_capacity;
	struct zibs_cached_place places[ZIBS_PLACE_SETS][2];
	struct zibs_cached_comm comms[ZIBS_COMM_SLOTS];
};

int zibs_reader_add_block(struct zibs_reader *reader, const struct zibs_block *block);
int zibs_reader_add_gap(struct zibs_reader *reader, const struct zibs_gap *gap);
/* Marks the recording incomplete. The first reason stands. */
__attribute__((format(printf, 3, 4))) void
zibs_reader_damaged(struct zibs_reader *reader, const char *remedy, const char *cause, ...);
/* Explains @code, which is a failure to read, -ENOMEM, -EBADMSG or -E2BIG, and returns it. */
int zibs_reader_fail(const struct zibs_reader *reader, int code, struct zibs_error *err);

/* Sets the reader's descriptor, size and format. A stream is first copied to a temporary file. */
int zibs_reader_attach_input(struct zibs_reader *reader, int fd, struct zibs_error *err);
/* Return: the descriptor of a nameless file, or -errno. */
int zibs_spool_create(struct zibs_error *err);
int zibs_spool_write(int spool, const void *data, size_t size, struct zibs_error *err);

#endif
