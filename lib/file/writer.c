// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/errors.h"
#include "lib/file/columns.h"
#include "lib/file/format.h"
#include "lib/file/parts.h"
#include "lib/file/readings.h"
#include "lib/file/records.h"
#include "lib/file/totals.h"
#include "lib/file/writer.h"

/* Half the promised second, which thus holds at whatever pace up to that the caller drains. */
#define FLUSH_INTERVAL_NS (NSEC_PER_SEC / 2)
#define MAX_PENDING_RECORD_BYTES (1U << 20)
#define MAX_HELD_BYTES (8U << 20)
#define MAX_PENDING_PART_BYTES (4U << 20)

struct pending_samples {
	struct zibs_columns *columns; /* from the first sample on */
	struct zibs_sections parts[ZIBS_PARTS];
};

struct pending_series {
	struct zibs_chunk chunk;
	struct zibs_buffer payload;
};

struct open_file {
	int fd;
	uint32_t sequence; /* of the next chunk */
	uint64_t bytes;
};

struct zibs_writer {
	struct open_file file;
	int error; /* nothing is written after a failure, so the file stays a valid prefix */
	const struct zibs_recording *recording;
	struct zibs_sink sink;
	zibs_pour_fn pour;
	void *source;
	struct zibs_sink taps[ZIBS_WRITER_TAPS];
	size_t tap_count;
	bool pouring;
	bool finished;
	uint64_t flushed_ns;
	struct zibs_packer *packer;
	ZSTD_CCtx *zstd;		 /* for all but the columns */
	struct pending_samples *samples; /* by event */
	struct zibs_buffer held;	 /* sample chunks that wait for their side-band */
	struct zibs_buffer records;
	struct pending_series series[ZIBS_CHUNK_KINDS];
	struct zibs_buffer compressed;
	struct zibs_checkpoint latest;
	struct zibs_checkpoint origin;	/* the file's totals count from there */
	struct zibs_totals_set changed; /* since the last flush */
	bool run_changed;
};

static int set_error(struct zibs_writer *writer, int error)
{
	if (!writer->error)
		writer->error = error;
	return writer->error;
}

static int explain(const struct zibs_writer *writer, struct zibs_error *err)
{
	int error = writer->error;

	if (!error)
		return 0;
	if (error == -ENOMEM)
		return zibs_fail_memory(err);
	return zibs_fail(
		err, error,
		error == -ENOSPC || error == -EDQUOT || error == -EFBIG ?
			"free some space or record elsewhere; what was written can be read" :
			"record to another place; what was written can be read",
		"cannot write the recording: %s", strerror(-error));
}

static void write_bytes(struct zibs_writer *writer, const void *data, size_t size)
{
	if (!writer->error && !set_error(writer, zibs_write_all(writer->file.fd, data, size)))
		writer->file.bytes += size;
}

static void seal(struct zibs_chunk *chunk, uint32_t sequence, const void *payload)
{
	chunk->sync = ZIBS_CHUNK_SYNC;
	chunk->sequence = sequence;
	chunk->payload_hash = XXH3_64bits(payload, chunk->size);
	chunk->hash = zibs_chunk_hash(chunk);
}

static void write_chunk(struct zibs_writer *writer, struct zibs_chunk chunk, const void *payload)
{
	seal(&chunk, writer->file.sequence++, payload);
	write_bytes(writer, &chunk, sizeof(chunk));
	write_bytes(writer, payload, chunk.size);
}

static void write_compressed(struct zibs_writer *writer, struct zibs_chunk chunk, const void *data,
			     size_t size)
{
	void *frame = zibs_buffer_renew(&writer->compressed, ZSTD_compressBound(size));

	if (frame)
		size = ZSTD_compressCCtx(writer->zstd, frame, writer->compressed.size, data, size,
					 3);
	if (!frame || ZSTD_isError(size)) {
		set_error(writer, -ENOMEM);
		return;
	}
	chunk.size = size;
	write_chunk(writer, chunk, frame);
}

static void write_records(struct zibs_writer *writer, enum zibs_chunk_kind kind)
{
	if (writer->records.failed)
		set_error(writer, -ENOMEM);
	else if (writer->records.size)
		write_compressed(writer, (struct zibs_chunk){ .kind = kind }, writer->records.data,
				 writer->records.size);
	writer->records.size = 0;
}

static int bound_records(struct zibs_writer *writer)
{
	if (writer->records.size > MAX_PENDING_RECORD_BYTES)
		write_records(writer, ZIBS_CHUNK_RECORDS);
	return writer->error;
}

static void write_held(struct zibs_writer *writer)
{
	struct zibs_bytes held = zibs_bytes_of(writer->held.data, writer->held.size);

	write_records(writer, ZIBS_CHUNK_RECORDS);
	while (held.left && !writer->error) {
		struct zibs_chunk chunk;

		zibs_take_copy(&held, &chunk, sizeof(chunk));
		write_chunk(writer, chunk, zibs_take(&held, chunk.size));
	}
	writer->held.size = 0;
}

/* Return: where the chunk starts, for end_held(). */
static size_t begin_held(struct zibs_writer *writer)
{
	size_t start = writer->held.size;

	zibs_buffer_grow(&writer->held, sizeof(struct zibs_chunk));
	return start;
}

static void end_held(struct zibs_writer *writer, size_t start, struct zibs_chunk chunk,
		     enum zibs_chunk_kind kind)
{
	if (writer->held.failed) {
		set_error(writer, -ENOMEM);
		return;
	}
	chunk.kind = kind;
	chunk.size = writer->held.size - start - sizeof(chunk);
	memcpy(writer->held.data + start, &chunk, sizeof(chunk));
}

static void hold_samples(struct zibs_writer *writer, uint32_t event)
{
	struct pending_samples *pending = &writer->samples[event];
	struct zibs_chunk chunk = { .subject = event, .first_ns = UINT64_MAX };
	const uint64_t *times_ns;
	size_t start;

	if (!pending->columns || !pending->columns->rows)
		return;
	chunk.count = pending->columns->rows;
	times_ns = zibs_column_values(pending->columns, ZIBS_COLUMN_TIME);
	for (size_t i = 0; i < chunk.count; i++) {
		chunk.first_ns = MIN(chunk.first_ns, times_ns[i]);
		chunk.last_ns = MAX(chunk.last_ns, times_ns[i]);
	}
	/*
	 * Parts go first, so that a file that is cut has no samples without them. Stacks go last
	 * among them, since readers that know no other part look only at the chunk before the
	 * samples.
	 */
	for (enum zibs_part part = ZIBS_PARTS; part--;) {
		if (!(writer->recording->events[event].flags & zibs_part_types[part]->event_flag))
			continue;
		start = begin_held(writer);
		zibs_sections_pack(&pending->parts[part], part, writer->zstd, &writer->held);
		end_held(writer, start, chunk, zibs_part_types[part]->chunk);
	}
	start = begin_held(writer);
	zibs_pack(writer->packer, pending->columns, writer->recording->events[event].kind,
		  &writer->held);
	end_held(writer, start, chunk, ZIBS_CHUNK_SAMPLES);
	pending->columns->rows = 0;
}

static inline void add_sample(struct zibs_writer *writer, const struct zibs_sample *sample)
{
	struct pending_samples *pending = &writer->samples[sample->event->index];
	size_t part_bytes = 0;

	if (!pending->columns)
		pending->columns = calloc(1, sizeof(*pending->columns));
	if (!pending->columns) {
		set_error(writer, -ENOMEM);
		return;
	}
	zibs_columns_add(pending->columns, sample);
	for (enum zibs_part part = 0; part < ZIBS_PARTS; part++)
		if (sample->event->flags & zibs_part_types[part]->event_flag)
			part_bytes += zibs_sections_add(&pending->parts[part], part, sample);
	if (pending->columns->rows == ZIBS_PACK_ROWS || part_bytes >= MAX_PENDING_PART_BYTES) {
		hold_samples(writer, sample->event->index);
		if (!writer->pouring || writer->held.size > MAX_HELD_BYTES)
			write_held(writer);
	}
}

static int take_samples(const struct zibs_sample *samples, size_t count, void *arg)
{
	struct zibs_writer *writer = arg;

	for (size_t i = 0; i < writer->tap_count; i++)
		if (writer->taps[i].samples)
			writer->taps[i].samples(samples, count, writer->taps[i].arg);
	for (const struct zibs_sample *sample = samples; sample < samples + count; sample++)
		add_sample(writer, sample);
	return writer->error;
}

static int take_sample(const struct zibs_sample *sample, void *arg)
{
	return take_samples(sample, 1, arg);
}

void zibs_writer_restate(struct zibs_writer *writer, const struct zibs_sideband *sideband)
{
	zibs_put_sideband(&writer->records, sideband);
	bound_records(writer);
}

static int take_sideband(const struct zibs_sideband *sideband, void *arg)
{
	struct zibs_writer *writer = arg;

	for (size_t i = 0; i < writer->tap_count; i++)
		if (writer->taps[i].sideband)
			writer->taps[i].sideband(sideband, writer->taps[i].arg);
	zibs_put_sideband(&writer->records, sideband);
	return bound_records(writer);
}

static int take_gap(const struct zibs_gap *gap, void *arg)
{
	struct zibs_writer *writer = arg;

	zibs_put_gap(&writer->records, gap);
	return bound_records(writer);
}

static int take_cpu_totals(const struct zibs_cpu_totals *totals, void *arg)
{
	struct zibs_writer *writer = arg;

	return set_error(writer, zibs_totals_set_put(&writer->latest.cpus, totals) ?:
					 zibs_totals_set_put(&writer->changed, totals));
}

static int take_run_totals(const struct zibs_run_totals *totals, void *arg)
{
	struct zibs_writer *writer = arg;

	writer->latest.run = *totals;
	writer->run_changed = true;
	return writer->error;
}

static void write_series(struct zibs_writer *writer, struct pending_series *series)
{
	if (series->payload.failed)
		set_error(writer, -ENOMEM);
	else if (series->payload.size)
		write_compressed(writer, series->chunk, series->payload.data, series->payload.size);
	series->payload.size = 0;
}

struct zibs_buffer *zibs_writer_append(struct zibs_writer *writer, enum zibs_chunk_kind series,
				       uint64_t first_ns, uint64_t last_ns)
{
	struct pending_series *pending = &writer->series[series];

	if (pending->payload.size > MAX_PENDING_RECORD_BYTES)
		write_series(writer, pending);
	if (!pending->payload.size)
		pending->chunk = (struct zibs_chunk){ .kind = series, .first_ns = first_ns };
	pending->chunk.count++;
	pending->chunk.first_ns = MIN(pending->chunk.first_ns, first_ns);
	pending->chunk.last_ns = MAX(pending->chunk.last_ns, last_ns);
	return &pending->payload;
}

int zibs_writer_take_reading(const struct zibs_reading *reading, void *arg)
{
	zibs_put_reading(
		zibs_writer_append(arg, ZIBS_CHUNK_READINGS, reading->start_ns, reading->end_ns),
		reading);
	return 0;
}

static void put_totals(struct zibs_writer *writer)
{
	struct zibs_run_totals run = writer->latest.run;

	for (size_t i = 0; i < writer->changed.count; i++) {
		zibs_cpu_totals_since(&writer->changed.items[i], &writer->origin);
		zibs_put_cpu_totals(&writer->records, &writer->changed.items[i]);
	}
	zibs_totals_set_release(&writer->changed);
	zibs_run_totals_since(&run, &writer->origin);
	if (writer->run_changed)
		zibs_put_run_totals(&writer->records, &run);
	writer->run_changed = false;
}

const struct zibs_checkpoint *zibs_writer_checkpoint(const struct zibs_writer *writer)
{
	return &writer->latest;
}

void zibs_writer_count_from(struct zibs_writer *writer, const struct zibs_checkpoint *origin)
{
	set_error(writer, zibs_checkpoint_copy(&writer->origin, origin) ?:
				  zibs_totals_set_put_all(&writer->changed, &writer->latest.cpus));
	writer->run_changed = true;
}

int zibs_writer_flush(struct zibs_writer *writer, struct zibs_error *err)
{
	put_totals(writer);
	for (uint32_t event = 0; event < writer->recording->event_count; event++)
		hold_samples(writer, event);
	write_held(writer);
	for (size_t kind = 0; kind < ZIBS_CHUNK_KINDS; kind++)
		write_series(writer, &writer->series[kind]);
	writer->flushed_ns = zibs_now_ns();
	return explain(writer, err);
}

static void write_head(struct zibs_writer *writer)
{
	struct zibs_file_header header = { .major = ZIBS_FILE_MAJOR, .minor = ZIBS_FILE_MINOR };

	memcpy(header.magic, ZIBS_FILE_MAGIC, sizeof(header.magic));
	header.hash = zibs_file_header_hash(&header);
	write_bytes(writer, &header, sizeof(header));
	zibs_put_description(&writer->records, writer->recording);
	write_records(writer, ZIBS_CHUNK_DESCRIPTION);
}

int zibs_writer_create_bare(int fd, const struct zibs_recording *recording,
			    struct zibs_writer **ret, struct zibs_error *err)
{
	struct zibs_writer *writer = malloc(sizeof(*writer));
	int error;

	if (!writer)
		return zibs_fail_memory(err);
	*writer = (struct zibs_writer){
		.file.fd = fd,
		.recording = recording,
		.sink = { take_sample, take_sideband, take_gap, take_cpu_totals, take_run_totals,
			  writer, take_samples },
		.packer = zibs_packer_create(),
		.zstd = ZSTD_createCCtx(),
		.samples = calloc(recording->event_count, sizeof(*writer->samples)),
	};
	if (writer->packer && writer->zstd && writer->samples)
		write_head(writer);
	else
		writer->error = -ENOMEM;
	error = explain(writer, err);
	if (error)
		zibs_writer_destroy(writer);
	else
		*ret = writer;
	return error;
}

void zibs_writer_destroy(struct zibs_writer *writer)
{
	if (!writer)
		return;
	for (size_t i = 0; writer->samples && i < writer->recording->event_count; i++) {
		free(writer->samples[i].columns);
		for (enum zibs_part part = 0; part < ZIBS_PARTS; part++)
			zibs_sections_release(&writer->samples[i].parts[part]);
	}
	free(writer->samples);
	zibs_packer_destroy(writer->packer);
	ZSTD_freeCCtx(writer->zstd);
	zibs_buffer_release(&writer->held);
	zibs_buffer_release(&writer->records);
	for (size_t kind = 0; kind < ZIBS_CHUNK_KINDS; kind++)
		zibs_buffer_release(&writer->series[kind].payload);
	zibs_buffer_release(&writer->compressed);
	zibs_totals_set_release(&writer->latest.cpus);
	zibs_totals_set_release(&writer->origin.cpus);
	zibs_totals_set_release(&writer->changed);
	free(writer);
}

const struct zibs_sink *zibs_writer_sink(struct zibs_writer *writer)
{
	return &writer->sink;
}

uint64_t zibs_writer_bytes(const struct zibs_writer *writer)
{
	return writer->file.bytes;
}

void zibs_writer_tap(struct zibs_writer *writer, const struct zibs_sink *tap)
{
	if (writer->tap_count < ZIBS_WRITER_TAPS)
		writer->taps[writer->tap_count++] = *tap;
	else
		set_error(writer, -E2BIG);
}

void zibs_writer_set_source(struct zibs_writer *writer, zibs_pour_fn pour, void *source)
{
	writer->pour = pour;
	writer->source = source;
}

int zibs_writer_drain(struct zibs_writer *writer, struct zibs_error *err)
{
	int ret = 0;

	if (writer->finished)
		return zibs_fail(err, -EINVAL, "make a new writer", "the recording is finished");
	writer->pouring = true;
	if (writer->pour && !writer->error)
		ret = writer->pour(writer->source, &writer->sink);
	writer->pouring = false;
	if (ret || zibs_now_ns() - writer->flushed_ns >= FLUSH_INTERVAL_NS)
		zibs_writer_flush(writer, NULL);
	else if (writer->held.size)
		write_held(writer);
	if (ret && !writer->error)
		return zibs_fail(err, ret, "record again; what was written can be read",
				 "cannot read the samples: %s", strerror(-ret));
	return explain(writer, err);
}

int zibs_writer_finish(struct zibs_writer *writer, struct zibs_error *err)
{
	int ret = zibs_writer_drain(writer, err);

	if (ret)
		return ret;
	zibs_writer_flush(writer, NULL);
	write_chunk(writer, (struct zibs_chunk){ .kind = ZIBS_CHUNK_END }, "");
	writer->finished = true;
	return explain(writer, err);
}

int zibs_writer_switch(struct zibs_writer *writer, int fd, struct zibs_writer **old,
		       struct zibs_error *err)
{
	struct open_file next;
	int ret = zibs_writer_flush(writer, err) ?:
			  zibs_writer_create_bare(fd, writer->recording, old, err);

	if (ret)
		return ret;
	next = (*old)->file;
	(*old)->file = writer->file;
	ret = zibs_writer_finish(*old, err);
	if (ret) {
		zibs_writer_destroy(*old);
		*old = NULL;
		return set_error(writer, ret);
	}
	writer->file = next;
	return 0;
}

int zibs_writer_copy_chunks(struct zibs_writer *writer, int fd, uint64_t offset,
			    struct zibs_error *err)
{
	struct zibs_chunk chunk;

	while (!set_error(writer, zibs_read_at(fd, &chunk, sizeof(chunk), offset)) &&
	       chunk.kind != ZIBS_CHUNK_END) {
		void *payload = zibs_buffer_renew(&writer->compressed, chunk.size);

		offset += sizeof(chunk);
		if (!set_error(writer,
			       payload ? zibs_read_at(fd, payload, chunk.size, offset) : -ENOMEM))
			write_chunk(writer, chunk, payload);
		offset += chunk.size;
	}
	return explain(writer, err);
}

/*
 * The old end is voided only once the new one stands. So the file is complete before and after,
 * and yet a copy that is cut between the two does not pass for whole.
 */
static void attach_after_end(struct zibs_writer *writer, struct zibs_chunk chunk, const void *data,
			     size_t size)
{
	off_t end = fcntl(writer->file.fd, F_GETFL) & O_APPEND ?
			    -1 :
			    lseek(writer->file.fd, 0, SEEK_CUR);
	struct zibs_chunk nothing = { .kind = ZIBS_CHUNK_VOID };

	seal(&nothing, writer->file.sequence - 1, "");
	write_compressed(writer, chunk, data, size);
	write_chunk(writer, (struct zibs_chunk){ .kind = ZIBS_CHUNK_END }, "");
	if (end < (off_t)sizeof(nothing))
		return;
	if (writer->error ? ftruncate(writer->file.fd, end) :
			    pwrite(writer->file.fd, &nothing, sizeof(nothing),
				   end - (off_t)sizeof(nothing)) < 0)
		set_error(writer, -errno);
}

int zibs_writer_attach(struct zibs_writer *writer, enum zibs_attachment kind, const void *data,
		       size_t size, struct zibs_error *err)
{
	struct zibs_chunk chunk = { .kind = ZIBS_CHUNK_ATTACHMENT, .subject = kind };

	if (ZSTD_compressBound(size) > ZIBS_MAX_CHUNK_BYTES)
		return zibs_fail(err, -E2BIG, "record fewer programs at a time",
				 "%zu bytes are too many to attach: the limit is %u MiB", size,
				 ZIBS_MAX_CHUNK_BYTES >> 20);
	if (writer->finished && !writer->error)
		attach_after_end(writer, chunk, data, size);
	else
		write_compressed(writer, chunk, data, size);
	return explain(writer, err);
}
