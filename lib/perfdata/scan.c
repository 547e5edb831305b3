// SPDX-License-Identifier: LGPL-2.1-or-later
/* The first pass over a perf.data's records. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/perfdata/import.h"

/* Small enough for the second cache, and larger than any record. */
#define WINDOW_BYTES (256U << 10)
#define BLOCK_BYTES (256U << 10)
#define BLOCK_SAMPLES 4096
#define UPDATE_NAME 2

/* The newest types that perf 7.3 and its kernel write. */
#define LAST_KERNEL_RECORD 22
#define LAST_TOOL_RECORD 86

/* A run of records: those of one file, or all that were unpacked. */
struct record_source {
	int fd;
	uint64_t position; /* of the next record */
	struct zibs_block block;
	uint8_t *window;
};

struct scan {
	struct zibs_perf_file *file;
	struct zibs_error *err;
	bool explained;
	struct record_source plain;
	struct record_source unpacked;
	size_t unpacked_left; /* bytes of a record's start, in that source's window */
	ZSTD_DCtx *zstd;
};

static int close_block(struct scan *scan, struct record_source *source)
{
	int ret =
		source->block.count ? zibs_reader_add_block(scan->file->reader, &source->block) : 0;

	source->block.count = 0;
	return ret;
}

static int note_sample(struct scan *scan, struct record_source *source, struct zibs_bytes body,
		       uint16_t size)
{
	struct zibs_block *block = &source->block;
	uint64_t time_ns;
	uint32_t event;
	int ret = zibs_perf_peek_sample(scan->file, body, source->position, &event, &time_ns);

	if (ret)
		return ret;
	if (block->count == BLOCK_SAMPLES || source->position - block->offset > BLOCK_BYTES)
		ret = close_block(scan, source);
	if (!block->count)
		*block = (struct zibs_block){ source->position, time_ns, .last_ns = time_ns };
	block->first_ns = MIN(block->first_ns, time_ns);
	block->last_ns = MAX(block->last_ns, time_ns);
	block->size = source->position + size - block->offset;
	block->count++;
	scan->file->reader->samples[event]++;
	zibs_perf_note_sample(scan->file, time_ns, size);
	return ret;
}

static int take_attr(struct zibs_perf_file *file, struct zibs_bytes body)
{
	struct zibs_bytes peek = body, attr;
	uint64_t size = zibs_take_le(&peek, 8) >> 32;

	attr = zibs_take_slice(&body, size ?: PERF_ATTR_SIZE_VER0);
	return body.bad ? -EBADMSG : zibs_perf_add_event(file, attr, body);
}

static int take_update(struct zibs_perf_file *file, struct zibs_bytes body)
{
	uint64_t what = zibs_take_le(&body, 8);
	uint32_t event = zibs_perf_event_of_id(file, zibs_take_le(&body, 8));

	if (what == UPDATE_NAME && event != ZIBS_NONE)
		zibs_bytes_to_string(body, file->streams[event].name,
				     sizeof(file->streams[event].name));
	return 0;
}

static int take_feature(struct zibs_perf_file *file, struct zibs_bytes body, uint64_t position)
{
	uint64_t feature = zibs_take_le(&body, 8);

	return zibs_perf_take_feature(
		file, feature, body, position + sizeof(struct perf_event_header) + sizeof(feature));
}

/* Any record but those that hold or precede other data. */
static inline int take_record(struct scan *scan, struct record_source *source,
			      const struct perf_event_header *header, struct zibs_bytes body)
{
	struct zibs_perf_file *file = scan->file;

	if (header->type && header->type <= LAST_KERNEL_RECORD) {
		if (!file->stream_count)
			return -EBADMSG;
		file->started = true;
		if (header->type == PERF_RECORD_SAMPLE)
			return note_sample(scan, source, body, header->size);
		return zibs_perf_take_record(file, header, body, source->position);
	}
	switch (header->type) {
	case PERF_TOOL_ATTR:
		return take_attr(file, body);
	case PERF_TOOL_FEATURE:
		return take_feature(file, body, source->position);
	case PERF_TOOL_EVENT_UPDATE:
		return take_update(file, body);
	case PERF_TOOL_FINISHED_ROUND:
		zibs_perf_end_round(file);
		return 0;
	case PERF_TOOL_BUILD_ID:
		return zibs_perf_take_build_id(file, header->misc, body);
	default:
		file->reader->summary.unknown_records +=
			header->type < PERF_TOOL_ATTR || header->type > LAST_TOOL_RECORD;
		return 0;
	}
}

static int explained(struct scan *scan, int ret)
{
	scan->explained = ret < 0;
	return ret;
}

/* Takes over @fd, and moves @source to its start. */
static int begin_part(struct zibs_perf_file *file, struct record_source *source, int fd)
{
	int ret = file->part_count == ZIBS_PERF_MAX_PARTS ?
			  -E2BIG :
			  zibs_array_reserve(&file->parts, &file->part_capacity,
					     file->part_count + 1, sizeof(fd));

	if (ret) {
		close(fd);
		return ret;
	}
	source->fd = fd;
	source->position = (uint64_t)file->part_count << ZIBS_PERF_OFFSET_BITS;
	file->parts[file->part_count++] = fd;
	return 0;
}

static int begin_unpacking(struct scan *scan)
{
	int fd;

	scan->zstd = ZSTD_createDCtx();
	scan->unpacked.window = malloc(WINDOW_BYTES);
	if (!scan->zstd || !scan->unpacked.window)
		return -ENOMEM;
	fd = explained(scan, zibs_spool_create(scan->err));
	return fd < 0 ? fd : begin_part(scan->file, &scan->unpacked, fd);
}

/* Takes the whole records among the first @size bytes of the window, and keeps the rest. */
static int take_unpacked(struct scan *scan, size_t size)
{
	struct record_source *source = &scan->unpacked;
	struct zibs_bytes in = zibs_bytes_of(source->window, size), body;
	struct perf_event_header header;
	int ret = explained(scan, zibs_spool_write(source->fd, source->window + scan->unpacked_left,
						   size - scan->unpacked_left, scan->err));

	while (!ret && zibs_perf_next_record(&in, &header, &body)) {
		ret = take_record(scan, source, &header, body);
		source->position += header.size;
	}
	memmove(source->window, in.at, in.left);
	scan->unpacked_left = in.left;
	return ret ?: body.bad ? -EBADMSG : 0;
}

static int unpack(struct scan *scan, struct zibs_bytes frame)
{
	ZSTD_inBuffer in = { frame.at, frame.left, 0 };
	int ret = frame.bad ? -EBADMSG : 0;
	bool more = true;

	if (!ret && !scan->zstd)
		ret = begin_unpacking(scan);
	while (!ret && more) {
		ZSTD_outBuffer out = { scan->unpacked.window, WINDOW_BYTES, scan->unpacked_left };

		if (ZSTD_isError(ZSTD_decompressStream(scan->zstd, &out, &in)))
			return -EBADMSG;
		more = in.pos < in.size || out.pos == out.size;
		ret = take_unpacked(scan, out.pos);
	}
	return ret;
}

/* @trailing receives the size of any data that follows the record without being counted in it. */
static int take_plain(struct scan *scan, const struct perf_event_header *header,
		      struct zibs_bytes body, uint64_t *trailing)
{
	switch (header->type) {
	case PERF_TOOL_COMPRESSED:
		return unpack(scan, body);
	case PERF_TOOL_COMPRESSED2:
		return unpack(scan, zibs_take_slice(&body, zibs_take_le(&body, 8)));
	case PERF_TOOL_TRACING_DATA:
		*trailing = zibs_take_le(&body, 4);
		return close_block(scan, &scan->plain);
	case PERF_TOOL_AUXTRACE:
		*trailing = zibs_take_le(&body, 8);
		return close_block(scan, &scan->plain);
	default:
		return take_record(scan, &scan->plain, header, body);
	}
}

/* Return: 0, -ENODATA if a record reaches past @end, or another failure. */
static int scan_window(struct scan *scan, uint64_t end)
{
	struct record_source *source = &scan->plain;
	uint64_t start = source->position, trailing = 0;
	struct zibs_bytes in = zibs_bytes_of(source->window, MIN(end - start, WINDOW_BYTES)), body;
	int ret = zibs_read_at(source->fd, source->window, in.left, zibs_perf_offset_of(start));
	struct perf_event_header header;

	if (ret)
		return ret;
	while (!trailing && zibs_perf_next_record(&in, &header, &body)) {
		ret = take_plain(scan, &header, body, &trailing);
		if (ret)
			return ret;
		source->position += header.size;
	}
	if (!trailing && body.bad)
		return -EBADMSG;
	if (source->position == start || trailing > end - source->position)
		return -ENODATA;
	source->position += trailing;
	return 0;
}

/* Takes over @fd. Return: 1 if the part ends in damage, which is then noted; else 0 or -errno. */
static int scan_part(struct scan *scan, int fd, struct perf_section data)
{
	int ret = fd < 0 ? -errno : begin_part(scan->file, &scan->plain, fd);
	uint64_t end;

	scan->plain.position += data.offset;
	end = scan->plain.position + data.size;
	if (scan->zstd)
		ZSTD_DCtx_reset(scan->zstd, ZSTD_reset_session_only);
	while (!ret && scan->plain.position < end)
		ret = scan_window(scan, end);
	if (ret != -EBADMSG && ret != -ENODATA && (ret || !scan->unpacked_left))
		return ret ?: close_block(scan, &scan->plain);
	zibs_reader_damaged(scan->file->reader, ZIBS_COPY_AGAIN,
			    "the record at offset %" PRIu64 " is %s, and nothing after it is read",
			    zibs_perf_offset_of(scan->plain.position),
			    ret == -EBADMSG ? "damaged" : "cut");
	return close_block(scan, &scan->plain) ?: 1;
}

/* Each of the recorder's threads wrote plain records to a file of its own. */
static int scan_directory(struct scan *scan)
{
	struct zibs_reader *reader = scan->file->reader;
	int ret = 0;

	for (unsigned int i = 0; !ret; i++) {
		struct stat status;
		char name[32];

		snprintf(name, sizeof(name), "data.%u", i);
		if (fstatat(reader->directory_fd, name, &status, 0) || !S_ISREG(status.st_mode))
			break;
		reader->summary.file_bytes += status.st_size;
		ret = scan_part(scan, openat(reader->directory_fd, name, O_RDONLY | O_CLOEXEC),
				(struct perf_section){ 0, status.st_size });
	}
	return ret;
}

int zibs_perf_scan(struct zibs_perf_file *file, struct perf_section data, struct zibs_error *err)
{
	struct scan scan = { .file = file, .err = err, .plain.window = malloc(WINDOW_BYTES) };
	int ret = scan.plain.window ?
			  scan_part(&scan, fcntl(file->reader->fd, F_DUPFD_CLOEXEC, 0), data) :
			  -ENOMEM;

	if (!ret && file->reader->directory_fd >= 0)
		ret = scan_directory(&scan);
	if (ret >= 0)
		ret = close_block(&scan, &scan.unpacked);
	free(scan.plain.window);
	free(scan.unpacked.window);
	ZSTD_freeDCtx(scan.zstd);
	return ret && !scan.explained ? zibs_reader_fail(file->reader, ret, err) : ret;
}
