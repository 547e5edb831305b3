// SPDX-License-Identifier: LGPL-2.1-or-later
/* Reads zibs's own format. Every checksum is tested on opening, so that damage is known at once. */
#include <inttypes.h>

#include "lib/errors.h"
#include "lib/file/churn.h"
#include "lib/file/columns.h"
#include "lib/file/format.h"
#include "lib/file/loader.h"
#include "lib/file/records.h"
#include "lib/file/touched.h"

#define SEARCH_BYTES 65536

struct scan {
	struct zibs_reader *reader;
	uint64_t offset;
	uint32_t sequence; /* the one expected next */
	bool ended;
	uint64_t first_damage;
	uint64_t damaged_bytes;
	bool out_of_sequence;
	/* The latest run of chunks of parts: for so many samples, before that sequence number. */
	uint64_t part_offsets[ZIBS_PARTS];
	uint32_t parts_count;
	uint32_t parts_end;
	struct zibs_buffer stored;
	struct zibs_buffer plain;
	struct zibs_buffer put_off; /* the offsets of chunks whose mappings are yet to be loaded */
	size_t batch_start;	    /* among the timeline's changes */
	size_t known_changes;	    /* before those mappings */
	struct zibs_touched touched;
};

static bool recognises(const void *magic)
{
	return !memcmp(magic, ZIBS_FILE_MAGIC, ZIBS_MAGIC_SIZE);
}

static bool is_sound(const struct zibs_chunk *chunk)
{
	return chunk->sync == ZIBS_CHUNK_SYNC && chunk->hash == zibs_chunk_hash(chunk);
}

/* Return: 0, -EBADMSG if the payload is not what was written, or another -errno. */
static int read_payload(int fd, const struct zibs_chunk *chunk, uint64_t offset,
			struct zibs_buffer *buffer)
{
	void *payload = zibs_buffer_renew(buffer, chunk->size + ZIBS_UNPACK_SLACK);
	int ret;

	if (!payload)
		return -ENOMEM;
	buffer->size = chunk->size;
	memset(buffer->data + chunk->size, 0, ZIBS_UNPACK_SLACK);
	ret = zibs_read_at(fd, payload, chunk->size, offset + sizeof(*chunk));
	if (ret)
		return ret;
	return XXH3_64bits(payload, chunk->size) == chunk->payload_hash ? 0 : -EBADMSG;
}

static int decompress(const struct zibs_buffer *stored, struct zibs_buffer *plain)
{
	return zibs_decompress(zibs_bytes_of(stored->data, stored->size), ZIBS_MAX_CHUNK_BYTES,
			       plain);
}

static int read_chunk(const struct zibs_reader *reader, uint64_t offset, struct zibs_buffer *stored)
{
	struct zibs_chunk chunk;
	int ret = zibs_read_at(reader->fd, &chunk, sizeof(chunk), offset);

	if (!ret && (!is_sound(&chunk) || chunk.size > ZIBS_MAX_CHUNK_BYTES))
		ret = -EBADMSG;
	return ret ?: read_payload(reader->fd, &chunk, offset, stored);
}

/* The payload of the compressed chunk at @offset. */
static int read_plain(const struct zibs_reader *reader, uint64_t offset, struct zibs_buffer *plain)
{
	struct zibs_buffer stored = { 0 };
	int ret = read_chunk(reader, offset, &stored) ?: decompress(&stored, plain);

	zibs_buffer_release(&stored);
	return ret;
}

static int take_all_but_mappings(const struct zibs_sideband *sideband, void *arg)
{
	struct zibs_reader *reader = arg;

	return sideband->kind == ZIBS_SIDEBAND_MAP ? 0 :
						     zibs_timeline_add(&reader->timeline, sideband);
}

static int load_records(struct scan *scan, enum zibs_chunk_kind kind)
{
	int ret = decompress(&scan->stored, &scan->plain);
	struct zibs_bytes records = zibs_bytes_of(scan->plain.data, scan->plain.size);
	struct zibs_sink sink = scan->reader->sink;

	if (ret)
		return ret;
	if (kind == ZIBS_CHUNK_DESCRIPTION)
		return zibs_take_description(records, &scan->reader->recording);
	/* Which of so many mappings matter is known only once the samples have been found. */
	if (scan->reader->timeline.change_count >= ZIBS_CHURN_BATCH) {
		zibs_put_le(&scan->put_off, scan->offset, sizeof(scan->offset));
		sink.sideband = take_all_but_mappings;
	}
	return scan->put_off.failed ? -ENOMEM : zibs_take_records(records, &sink);
}

static bool follows_parts(const struct scan *scan, const struct zibs_chunk *chunk)
{
	return scan->parts_end == chunk->sequence && scan->parts_count == chunk->count;
}

static void index_part(struct scan *scan, const struct zibs_chunk *chunk, enum zibs_part part)
{
	if (!follows_parts(scan, chunk))
		memset(scan->part_offsets, 0, sizeof(scan->part_offsets));
	scan->part_offsets[part] = scan->offset;
	scan->parts_count = chunk->count;
	scan->parts_end = chunk->sequence + 1;
}

/* Return: ZIBS_PARTS for a chunk that holds none. */
static enum zibs_part part_in(const struct zibs_chunk *chunk)
{
	enum zibs_part part = 0;

	while (part < ZIBS_PARTS && zibs_part_types[part]->chunk != chunk->kind)
		part++;
	return part;
}

static int index_samples(struct scan *scan, const struct zibs_chunk *chunk)
{
	struct zibs_block block = { scan->offset, chunk->first_ns, chunk->last_ns, chunk->size,
				    .count = chunk->count };

	if (chunk->count > ZIBS_MAX_BLOCK_SAMPLES)
		return -E2BIG;
	if (!chunk->count || chunk->subject >= scan->reader->recording.event_count ||
	    chunk->first_ns > chunk->last_ns)
		return -EBADMSG;
	if (follows_parts(scan, chunk))
		memcpy(block.part_offsets, scan->part_offsets, sizeof(block.part_offsets));
	scan->reader->samples[chunk->subject] += chunk->count;
	return zibs_reader_add_block(scan->reader, &block);
}

static int index_series(struct scan *scan, const struct zibs_chunk *chunk)
{
	struct zibs_buffer *offsets = &scan->reader->series[chunk->kind];

	if (chunk->kind == ZIBS_CHUNK_READINGS)
		scan->reader->summary.readings += chunk->count;
	zibs_put_le(offsets, scan->offset, sizeof(scan->offset));
	return offsets->failed ? -ENOMEM : 0;
}

static int load_chunk(struct scan *scan, const struct zibs_chunk *chunk)
{
	struct zibs_reader *reader = scan->reader;
	enum zibs_part part = part_in(chunk);
	bool unread = reader->own && (chunk->kind == ZIBS_CHUNK_SAMPLES || part < ZIBS_PARTS);
	int ret = unread ? 0 : read_payload(reader->fd, chunk, scan->offset, &scan->stored);

	if (ret)
		return ret;
	if (chunk->kind == ZIBS_CHUNK_DESCRIPTION && !reader->recording.event_count)
		return load_records(scan, ZIBS_CHUNK_DESCRIPTION);
	if (chunk->kind == ZIBS_CHUNK_RECORDS)
		return load_records(scan, ZIBS_CHUNK_RECORDS);
	if (chunk->kind == ZIBS_CHUNK_SAMPLES)
		return index_samples(scan, chunk);
	if (part < ZIBS_PARTS)
		index_part(scan, chunk, part);
	if (chunk->kind < ZIBS_CHUNK_KINDS && ZIBS_SERIES_CHUNKS >> chunk->kind & 1)
		return index_series(scan, chunk);
	if (chunk->kind == ZIBS_CHUNK_ATTACHMENT && chunk->subject < ZIBS_ATTACHMENT_KINDS)
		return decompress(&scan->stored, &reader->attachments[chunk->subject]);
	return 0;
}

static void skip_damage(struct scan *scan, uint64_t size)
{
	if (!scan->damaged_bytes)
		scan->first_damage = scan->offset;
	scan->damaged_bytes += size;
	scan->offset += size;
}

/* Skips to the next sound chunk header, or to the end of the file. */
static int find_chunk(struct scan *scan)
{
	uint8_t *window = zibs_buffer_renew(&scan->stored, SEARCH_BYTES);
	struct zibs_chunk chunk;

	if (!window)
		return -ENOMEM;
	while (scan->reader->size - scan->offset >= sizeof(chunk)) {
		size_t size = MIN(scan->reader->size - scan->offset, SEARCH_BYTES), at;
		int ret = zibs_read_at(scan->reader->fd, window, size, scan->offset);

		if (ret)
			return ret;
		for (at = 0; at + sizeof(chunk) <= size; at++) {
			memcpy(&chunk, window + at, sizeof(chunk));
			if (is_sound(&chunk)) {
				skip_damage(scan, at);
				return 0;
			}
		}
		skip_damage(scan, at);
	}
	skip_damage(scan, scan->reader->size - scan->offset);
	return 0;
}

/* Return: 0, -ENODATA where the file is cut, or a failure. */
static int scan_chunk(struct scan *scan)
{
	uint64_t left = scan->reader->size - scan->offset;
	struct zibs_chunk chunk;
	int ret;

	scan->ended = false;
	if (left < sizeof(chunk))
		return -ENODATA;
	ret = zibs_read_at(scan->reader->fd, &chunk, sizeof(chunk), scan->offset);
	if (ret)
		return ret;
	if (!is_sound(&chunk))
		return find_chunk(scan);
	if (chunk.size > ZIBS_MAX_CHUNK_BYTES)
		return -E2BIG;
	if (chunk.size > left - sizeof(chunk))
		return -ENODATA;
	/* A repeated chunk would count twice, and another recording's means other events. */
	if (chunk.sequence < scan->sequence) {
		skip_damage(scan, chunk.sequence ? sizeof(chunk) + chunk.size : left);
		return 0;
	}
	scan->out_of_sequence |= chunk.sequence != scan->sequence;
	scan->sequence = chunk.sequence + 1;
	ret = load_chunk(scan, &chunk);
	if (ret == -EBADMSG) {
		skip_damage(scan, sizeof(chunk) + chunk.size);
		return 0;
	}
	scan->ended = chunk.kind == ZIBS_CHUNK_END;
	scan->offset += sizeof(chunk) + chunk.size;
	return ret;
}

static void note_damage(const struct scan *scan)
{
	struct zibs_reader *reader = scan->reader;

	if (scan->damaged_bytes)
		zibs_reader_damaged(reader, ZIBS_COPY_AGAIN,
				    "%" PRIu64 " damaged bytes were skipped, the first at offset "
				    "%" PRIu64 "; samples may be missing and names wrong",
				    scan->damaged_bytes, scan->first_damage);
	if (scan->out_of_sequence)
		zibs_reader_damaged(reader, ZIBS_COPY_AGAIN, "chunks are missing from its middle");
	if (!scan->ended)
		zibs_reader_damaged(reader, "all that it holds is read; record again for the rest",
				    "it has no end: the recorder was killed, ran out of space or "
				    "still runs, or the file was cut");
}

static int check_header(struct zibs_reader *reader, struct zibs_error *err)
{
	struct zibs_file_header header;
	int ret = zibs_read_at(reader->fd, &header, sizeof(header), 0);

	if (ret && ret != -ENODATA)
		return zibs_reader_fail(reader, ret, err);
	reader->summary.format_version = ZIBS_FILE_MAJOR;
	if (ret || header.hash != zibs_file_header_hash(&header))
		zibs_reader_damaged(reader, ZIBS_COPY_AGAIN, "its header is damaged");
	else if (header.major != ZIBS_FILE_MAJOR)
		return zibs_fail(err, -EPROTONOSUPPORT, "read it with a newer zibs",
				 "%s has format version %u.%u, and zibs %s reads version %u",
				 reader->name, header.major, header.minor, zibs_version(),
				 ZIBS_FILE_MAJOR);
	return 0;
}

static int end_batch(struct scan *scan)
{
	int ret = zibs_churn_drop(scan->reader, scan->batch_start, scan->known_changes);

	scan->batch_start = scan->reader->timeline.change_count;
	return ret;
}

/* An allocator may take new addresses each time, so that no later mapping covers the old ones. */
static bool is_idle_data(const struct scan *scan, const struct zibs_sideband *map)
{
	return !map->map.executable && !strcmp(map->map.binary.name, "[anon]") &&
	       !zibs_touched_overlaps(&scan->touched, map->map.start,
				      map->map.start + MIN(map->map.size, ~map->map.start));
}

static int take_mapping(const struct zibs_sideband *sideband, void *arg)
{
	struct scan *scan = arg;
	struct zibs_timeline *timeline = &scan->reader->timeline;
	int ret;

	if (sideband->kind != ZIBS_SIDEBAND_MAP || is_idle_data(scan, sideband))
		return 0;
	ret = zibs_timeline_add(timeline, sideband);
	if (!ret && timeline->change_count - scan->batch_start == ZIBS_CHURN_BATCH)
		return end_batch(scan);
	return ret;
}

static int load_put_off_mappings(struct scan *scan)
{
	const struct zibs_sink sink = { .sideband = take_mapping, .arg = scan };
	struct zibs_bytes offsets = zibs_bytes_of(scan->put_off.data, scan->put_off.size);
	int ret = offsets.left ? zibs_touched_find(&scan->touched, scan->reader) : 0;

	scan->batch_start = scan->known_changes = scan->reader->timeline.change_count;
	/* The first reading has told of any damage. */
	while (offsets.left && (!ret || ret == -EBADMSG)) {
		ret = read_plain(scan->reader, zibs_take_le(&offsets, sizeof(scan->offset)),
				 &scan->plain);
		if (!ret)
			ret = zibs_take_records(zibs_bytes_of(scan->plain.data, scan->plain.size),
						&sink);
	}
	return ret && ret != -EBADMSG ? ret : end_batch(scan);
}

static int load(struct zibs_reader *reader, struct zibs_error *err)
{
	struct scan scan = { .reader = reader,
			     .offset = MIN(sizeof(struct zibs_file_header), reader->size) };
	int ret = check_header(reader, err);
	bool described;

	if (ret)
		return ret;
	ret = scan_chunk(&scan);
	described = !ret && !scan.damaged_bytes && reader->recording.event_count;
	while (described && !ret && scan.offset < reader->size)
		ret = scan_chunk(&scan);
	if (described && (!ret || ret == -ENODATA))
		ret = load_put_off_mappings(&scan);
	free(scan.touched.granules);
	zibs_buffer_release(&scan.put_off);
	zibs_buffer_release(&scan.stored);
	zibs_buffer_release(&scan.plain);
	if (ret && ret != -ENODATA)
		return zibs_reader_fail(reader, ret, err);
	if (!described)
		return zibs_fail(err, -EBADMSG, ZIBS_COPY_AGAIN,
				 "%s is %s in the part that describes its samples", reader->name,
				 ret ? "incomplete: it is cut" : "damaged");
	note_damage(&scan);
	return 0;
}

int zibs_reader_read_series(const struct zibs_reader *reader, uint32_t chunk_kind,
			    int (*fn)(struct zibs_bytes payload, void *arg), void *arg,
			    struct zibs_error *err)
{
	const struct zibs_buffer *series = &reader->series[chunk_kind];
	struct zibs_bytes offsets = zibs_bytes_of(series->data, series->size);
	struct zibs_buffer payload = { 0 };
	int ret = 0;

	while (!ret && offsets.left)
		ret = read_plain(reader, zibs_take_le(&offsets, sizeof(uint64_t)), &payload) ?:
			      fn(zibs_bytes_of(payload.data, payload.size), arg);
	zibs_buffer_release(&payload);
	return ret < 0 ? zibs_reader_fail(reader, ret, err) : ret;
}

static bool reads_part(const struct zibs_cursor *cursor, enum zibs_part part)
{
	return cursor->wanted_parts & zibs_part_types[part]->want &&
	       cursor->block->part_offsets[part];
}

static int open_part(struct zibs_cursor *cursor, enum zibs_part part)
{
	struct zibs_buffer *input = &cursor->part_input;

	return read_chunk(cursor->reader, cursor->block->part_offsets[part], input) ?:
		       zibs_sections_open(&cursor->parts[part], part,
					  zibs_bytes_of(input->data, input->size),
					  !cursor->places_only);
}

static int open_block(struct zibs_cursor *cursor)
{
	const struct zibs_block *block = cursor->block;
	const struct zibs_reader *reader = cursor->reader;
	struct zibs_chunk chunk;
	int ret = zibs_read_at(reader->fd, &chunk, sizeof(chunk), block->offset);

	if (ret)
		return ret;
	if (!is_sound(&chunk) || chunk.size != block->size || chunk.count != block->count ||
	    chunk.first_ns != block->first_ns || chunk.subject >= reader->recording.event_count)
		return -EBADMSG;
	ret = read_payload(reader->fd, &chunk, block->offset, &cursor->input);
	if (ret)
		return ret;
	if (!cursor->unpacker)
		cursor->unpacker = zibs_unpacker_create();
	if (!cursor->unpacker)
		return -ENOMEM;
	cursor->event = &reader->recording.events[chunk.subject];
	ret = zibs_unpack_begin(cursor->unpacker, zibs_bytes_of(cursor->input.data, chunk.size),
				cursor->columns, chunk.count);
	for (enum zibs_part part = 0; part < ZIBS_PARTS && !ret; part++)
		ret = reads_part(cursor, part) ? open_part(cursor, part) : 0;
	return ret;
}

static int read_samples(struct zibs_cursor *cursor, struct zibs_sample *samples, size_t count)
{
	int ret = zibs_unpack(cursor->unpacker, cursor->event, samples, count);

	for (enum zibs_part part = 0; part < ZIBS_PARTS && !ret; part++)
		if (reads_part(cursor, part))
			ret = zibs_sections_take(&cursor->parts[part], part, samples, count);
	return ret;
}

const struct zibs_format zibs_native_format = {
	.name = "zibs",
	.recognises = recognises,
	.load = load,
	.open_block = open_block,
	.read_samples = read_samples,
};
