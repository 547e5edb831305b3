/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Reading perf.data. One pass over its records collects the side-band and cuts the samples into
 * blocks, which cursors then parse in parallel. Compressed records form one zstd stream that cannot
 * be entered midway, so that pass unpacks them into a temporary file.
 */
#ifndef ZIBS_PERF_IMPORT_H
#define ZIBS_PERF_IMPORT_H

#include "lib/file/loader.h"
#include "lib/perfdata/format.h"

#define ZIBS_PERF_MAX_IDS (1U << 22)
#define ZIBS_PERF_MAX_BUILD_IDS (1U << 20)
/* A position is an offset, and above it the index of the part that holds it. */
#define ZIBS_PERF_OFFSET_BITS 48
#define ZIBS_PERF_MAX_PARTS (ZIBS_MAX_CPUS + 2)

struct zibs_perf_stream {
	struct perf_event_attr attr;
	char name[sizeof(((struct zibs_event *)0)->name)];
	uint32_t time_end; /* in a sample's body */
	uint32_t raw_caps; /* the first word of its first sample's raw data */
	uint64_t lost_in_ring;
	uint64_t lost_by_read; /* the same again, where perf also asked the kernel */
	uint64_t dropped;
	uint64_t filtered;
	uint64_t throttles;
	uint64_t throttled_ns;
};

/* The samples that perf took from its rings in one go. */
struct zibs_perf_round {
	uint64_t bytes;
	uint64_t first_ns;
};

struct zibs_perf_file {
	struct zibs_reader *reader;
	int *parts; /* descriptors: the file, the others of its directory, the unpacked records */
	size_t part_count;
	size_t part_capacity;
	struct zibs_perf_stream *streams; /* one an event */
	size_t stream_count;
	size_t stream_capacity;
	struct zibs_table stream_of_id;
	size_t id_count;
	uint32_t id_end; /* in a sample's body; 0 if it has no id */
	bool timed;	 /* else a record's position stands for its time */
	bool started;	 /* the kernel's records have begun, so no event may be added */
	uint32_t ibs_op_type;
	uint32_t ibs_fetch_type;
	struct zibs_binary *build_ids; /* without names */
	size_t build_id_count;
	size_t build_id_capacity;
	struct zibs_table build_id_of_path;
	struct zibs_table throttle_of_id; /* index into throttled_since */
	uint64_t *throttled_since;
	size_t throttle_capacity;
	struct zibs_perf_rounds {
		struct zibs_perf_round current, previous, largest;
	} rounds;
	struct zibs_losses losses;
	bool read_losses; /* some event has lost_by_read */
	bool of_directory;
	bool of_counters;
};

/* Unless noted, these return 0, -ENOMEM, -E2BIG, or -EBADMSG for bytes that make no sense. */

/* events.c */
int zibs_perf_add_event(struct zibs_perf_file *file, struct zibs_bytes attr, struct zibs_bytes ids);
/* Return: the event's index, or ZIBS_NONE. */
uint32_t zibs_perf_event_of_id(const struct zibs_perf_file *file, uint64_t id);
/* After the last record: fills in the reader's events, CPU and totals. */
int zibs_perf_conclude(struct zibs_perf_file *file);

/* features.c */
bool zibs_perf_knows_feature(uint64_t feature);
/* @in lies at @offset in the file. */
int zibs_perf_take_feature(struct zibs_perf_file *file, uint64_t feature, struct zibs_bytes in,
			   uint64_t offset);
int zibs_perf_take_build_id(struct zibs_perf_file *file, uint16_t misc, struct zibs_bytes in);
void zibs_perf_find_build_id(const struct zibs_perf_file *file, const char *path,
			     struct zibs_binary *binary);

/* sideband.c: any of the kernel's records but a sample */
int zibs_perf_take_record(struct zibs_perf_file *file, const struct perf_event_header *header,
			  struct zibs_bytes body, uint64_t position);

/* losses.c */
void zibs_perf_note_sample(struct zibs_perf_file *file, uint64_t time_ns, size_t bytes);
void zibs_perf_end_round(struct zibs_perf_file *file);
/* A ring was full until @end_ns. */
int zibs_perf_note_loss(struct zibs_perf_file *file, uint64_t end_ns);
/* After the last record: tells the reader of those that may have hit side-band. */
int zibs_perf_pour_losses(struct zibs_perf_file *file);

/* sample.c */
/* Just the event and the time, for the first pass. */
int zibs_perf_peek_sample(struct zibs_perf_file *file, struct zibs_bytes body, uint64_t position,
			  uint32_t *event, uint64_t *time_ns);
int zibs_perf_open_block(struct zibs_cursor *cursor);
int zibs_perf_read_samples(struct zibs_cursor *cursor, struct zibs_sample *samples, size_t count);

/* scan.c: goes through the records in @data and in any directory. It explains its failures. */
int zibs_perf_scan(struct zibs_perf_file *file, struct perf_section data, struct zibs_error *err);

/* Return: false, taking nothing, unless a whole record is next; @body is bad if none ever can be.
 */
static inline bool zibs_perf_next_record(struct zibs_bytes *in, struct perf_event_header *header,
					 struct zibs_bytes *body)
{
	struct zibs_bytes rest = *in;

	zibs_take_copy(&rest, header, sizeof(*header));
	*body = (struct zibs_bytes){ .bad = !rest.bad && header->size < sizeof(*header) };
	if (rest.bad || body->bad || header->size > in->left)
		return false;
	*body = zibs_take_slice(&rest, header->size - sizeof(*header));
	*in = rest;
	return true;
}

static inline uint64_t zibs_perf_offset_of(uint64_t position)
{
	return position & ((1ULL << ZIBS_PERF_OFFSET_BITS) - 1);
}

/* The next word if @fields has @field, else 0. */
static inline uint64_t zibs_perf_take_if(struct zibs_bytes *in, uint64_t fields, uint64_t field)
{
	return fields & field ? zibs_take_le(in, 8) : 0;
}

#endif
