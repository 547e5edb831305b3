/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the command needs of a reader beyond the public API. Opening reads everything but the
 * samples, after which the reader does not change and threads may share it, each with a cursor.
 */
#ifndef ZIBS_READER_H
#define ZIBS_READER_H

#include "lib/bytes.h"
#include "lib/recording.h"

struct zibs_summary {
	const char *format; /* "zibs" or "perf" */
	uint32_t format_version;
	uint64_t file_bytes;
	bool complete;
	struct zibs_error damage; /* unless complete: what is missing */
	uint64_t unknown_records; /* of a newer perf, which were skipped */
	struct zibs_run_totals run;
	bool names_may_be_stale; /* it lost side-band but, being older, does not say when */
	const uint64_t *samples; /* those in the file, by event */
	const struct zibs_unit_totals *totals; /* by event, over all CPUs */
	const struct zibs_cpu_totals *cpu_totals;
	size_t cpu_totals_count;
	const struct zibs_gap *gaps; /* by start */
	size_t gap_count;
	const struct zibs_binary *binaries; /* each distinct one once */
	size_t binary_count;
	uint64_t readings; /* of the memory and L3 counters */
};

/* @fd stays the caller's, and may be a pipe. @name is for messages. */
int zibs_reader_open_fd(int fd, const char *name, struct zibs_reader **ret, struct zibs_error *err);
/* For the recording's author: a block's checksum is tested only if the block is read. */
int zibs_reader_open_own(const char *path, struct zibs_reader **ret, struct zibs_error *err);
const struct zibs_recording *zibs_reader_recording(const struct zibs_reader *reader);
const struct zibs_summary *zibs_reader_summary(const struct zibs_reader *reader);
/* All that a cursor can read. Unlike zibs_reader_total(), it counts a timer beside IBS Op. */
uint64_t zibs_reader_sample_count(const struct zibs_reader *reader);
/* Return: that total of one event, or ZIBS_UNKNOWN. */
uint64_t zibs_reader_event_total(const struct zibs_reader *reader, uint32_t event,
				 enum zibs_total total);
/* Return: the data, which the reader owns, or NULL. */
const void *zibs_reader_attachment(const struct zibs_reader *reader, enum zibs_attachment kind,
				   size_t *size);
/*
 * Hands @fn each payload of a series (see ZIBS_SERIES_CHUNKS), in the order of the file. @fn
 * returns 0, -errno, or a positive number that ends the read and leaves @err alone.
 */
int zibs_reader_read_series(const struct zibs_reader *reader, uint32_t chunk_kind,
			    int (*fn)(struct zibs_bytes payload, void *arg), void *arg,
			    struct zibs_error *err);

/*
 * The recording's mappings, forks and names, by time. A mapping's binary has the very name, by
 * address, of its entry in the summary. Return: false past the last.
 */
bool zibs_reader_sideband(const struct zibs_reader *reader, size_t index,
			  struct zibs_sideband *sideband);

/* One thread's buffers and look-up caches. */
struct zibs_cursor;

int zibs_cursor_create(const struct zibs_reader *reader, struct zibs_cursor **ret);
void zibs_cursor_destroy(struct zibs_cursor *cursor);
#define ZIBS_WANT_ALL_REGS ((1U << ZIBS_RECORD_REGS) - 1)
#define ZIBS_WANT_STACKS (1U << ZIBS_RECORD_REGS)
#define ZIBS_WANT_PAYLOADS (ZIBS_WANT_STACKS << 1)
/* Saves time: from now on regs[n] may read 0 unless bit n of @reg_mask is set, and stack NULL. */
void zibs_cursor_want_regs(struct zibs_cursor *cursor, uint32_t reg_mask);
/* Saves more: from now on only what locates a sample and its frames is read. The rest may be 0. */
void zibs_cursor_want_places(struct zibs_cursor *cursor);

/* The samples come in blocks that can be read in any order, by any cursor. */
size_t zibs_reader_block_count(const struct zibs_reader *reader);
/* @samples lives until this cursor reads another block. */
int zibs_cursor_read_block(struct zibs_cursor *cursor, size_t block,
			   const struct zibs_sample **samples, size_t *count,
			   struct zibs_error *err);

/*
 * The same in batches, which is faster since they stay in the cache. The second gives the block's
 * next samples, which live until its next call, and a @count of 0 after the last.
 */
int zibs_cursor_open_block(struct zibs_cursor *cursor, size_t block, struct zibs_error *err);
int zibs_cursor_read_batch(struct zibs_cursor *cursor, const struct zibs_sample **samples,
			   size_t *count, struct zibs_error *err);

/* It may use @cursor to locate and to name, not to read. */
typedef int (*zibs_cursor_fn)(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			      void *arg);
/* As zibs_reader_read(). @err is left alone if @fn ends the read. */
int zibs_cursor_read_ordered(struct zibs_cursor *cursor, zibs_cursor_fn fn, void *arg,
			     struct zibs_error *err);

struct zibs_location {
	uint32_t binary; /* index into the summary's binaries */
	uint64_t offset; /* in its file; for the kernel and modules, from their start */
};

/* What @address meant to the sample's task at the sample's time. Return: whether it was mapped. */
bool zibs_cursor_locate(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			uint64_t address, struct zibs_location *location);
/*
 * The same for the ips of several @samples: each bit of @set picks one, and its place goes to the
 * next of @locations. One that is not mapped has the binary ZIBS_NOT_MAPPED.
 */
#define ZIBS_NOT_MAPPED UINT32_MAX
void zibs_cursor_locate_ips(struct zibs_cursor *cursor, const struct zibs_sample *samples,
			    uint64_t set, struct zibs_location *locations);
/* Whether the sample's own address is sure to mean the same from its time to @until_ns. */
bool zibs_cursor_place_lasts(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			     uint64_t until_ns);
/* The thread's name at the sample's time, or NULL. Equal names are one pointer. */
const char *zibs_cursor_comm(struct zibs_cursor *cursor, const struct zibs_sample *sample);

#endif
