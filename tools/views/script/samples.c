// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Formatting a sample costs three times as much as reading it. So the calling thread fills a ring
 * of batches, a thread pool formats them, and a batch's text is written before it is filled again.
 */
#include "lib/errors.h"
#include "lib/file/parts.h"
#include "output/stream.h"
#include "query/field_cell.h"
#include "query/scan.h"
#include "views/script/samples.h"

#define BATCH_SAMPLES 4096
#define BATCH_PART_BYTES (4U << 20)
#define MOST_BATCHES 4
#define OUTPUT_FAILED 1

struct batch {
	struct resolver resolver;
	struct stream *stream;
	GAsyncQueue *idle; /* holds the batch unless the pool or the reader has it */
	size_t count;
	size_t part_bytes; /* the samples own their parts */
	struct zibs_sample samples[BATCH_SAMPLES];
	struct cell cells[TILE_SAMPLES * FIELD_LIST_MAX];
};

struct printer {
	const struct selection *selection;
	const struct listing *listing;
	const char *names[FIELD_LIST_MAX];
	struct field_cell_type types[FIELD_LIST_MAX];
	GThreadPool *pool; /* NULL if the reading thread must do the formatting too */
	struct batch *batches;
	size_t batch_count;
	struct batch *filling;
	uint64_t done;
	uint64_t total;
	struct zibs_error *err;
};

/* Field by field, so that the branches and calls repeat. */
static void format_tile(const struct printer *printer, struct batch *batch)
{
	const struct listing *listing = printer->listing;
	struct resolver *resolver = &batch->resolver;
	uint64_t selected = selection_filter(printer->selection, 0, resolver);
	size_t count = listing->fields.count;

	for (size_t i = 0; i < count; i++) {
		const struct field_cell_type type = printer->types[i];
		bool hides_zero = listing->terse && type.kind == CELL_FLAG;
		int field = listing->fields.fields[i];
		struct cell *cell = &batch->cells[i];

		for_each_sample(resolver, selected) {
			uint64_t value;

			if (!resolver_get(resolver, field, &value) || (hides_zero && !value))
				*cell = cell_null();
			else
				*cell = field_cell(type, value);
			cell += count;
		}
	}
	stream_rows(batch->stream, batch->cells, __builtin_popcountll(selected));
}

static void format_batch(void *item, void *arg)
{
	const struct printer *printer = arg;
	struct batch *batch = item;

	for (size_t i = 0; i < batch->count; i += TILE_SAMPLES) {
		resolver_set_tile(&batch->resolver, &batch->samples[i],
				  MIN(TILE_SAMPLES, batch->count - i));
		format_tile(printer, batch);
	}
	while (batch->count)
		zibs_sample_free_parts(&batch->samples[--batch->count], &batch->part_bytes);
	g_async_queue_push(batch->idle, batch);
}

/* Sends off the batch that was being filled, and empties the next. */
static int send_batch(struct printer *printer)
{
	size_t next = (printer->filling - printer->batches + 1) % printer->batch_count;

	printer->done += printer->filling->count;
	if (printer->pool)
		g_thread_pool_push(printer->pool, printer->filling, NULL);
	else
		format_batch(printer->filling, printer);
	printer->filling = g_async_queue_pop(printer->batches[next].idle);
	if (printer->listing->progress)
		printer->listing->progress(printer->done, printer->total);
	return stream_flush(printer->filling->stream) ? 0 : OUTPUT_FAILED;
}

static int take_sample(struct zibs_cursor *cursor G_GNUC_UNUSED, const struct zibs_sample *sample,
		       void *arg)
{
	struct printer *printer = arg;
	struct batch *batch = printer->filling;

	batch->samples[batch->count] = *sample;
	if (!zibs_sample_own_parts(&batch->samples[batch->count++], &batch->part_bytes))
		return zibs_fail_memory(printer->err);
	return batch->count == BATCH_SAMPLES || batch->part_bytes > BATCH_PART_BYTES ?
		       send_batch(printer) :
		       0;
}

/* GLib returns a pool even if it could start no thread, and work pushed to that is never done. */
static GThreadPool *start_pool(struct printer *printer)
{
	g_autoptr(GError) error = NULL;
	GThreadPool *pool = g_thread_pool_new(format_batch, printer, (int)printer->batch_count - 1,
					      TRUE, &error);

	if (!error)
		return pool;
	if (pool)
		g_thread_pool_free(pool, TRUE, FALSE);
	return NULL;
}

static int run_batches(struct printer *printer, struct zibs_error *err)
{
	const struct listing *listing = printer->listing;
	struct zibs_cursor *cursor;
	int status;

	if (zibs_cursor_create(printer->selection->inputs->reader, &cursor))
		return zibs_fail_memory(err);
	zibs_cursor_want_regs(cursor, selection_regs(printer->selection, &listing->fields));
	stream_end(stream_new(listing->writer, printer->names, listing->fields.count));
	if (printer->batch_count > 1)
		printer->pool = start_pool(printer);
	printer->filling = g_async_queue_pop(printer->batches[0].idle);
	status = zibs_cursor_read_ordered(cursor, take_sample, printer, err);
	for (size_t i = 0; i < printer->batch_count; i++)
		send_batch(printer);
	if (printer->pool)
		g_thread_pool_free(printer->pool, FALSE, TRUE);
	if (listing->progress)
		listing->progress(printer->total, printer->total);
	zibs_cursor_destroy(cursor);
	return MIN(status, 0);
}

static int batch_init(struct batch *batch, const struct printer *printer, struct zibs_error *err)
{
	const struct listing *listing = printer->listing;

	batch->stream = stream_new_part(listing->writer, printer->names, listing->fields.count);
	batch->idle = g_async_queue_new();
	g_async_queue_push(batch->idle, batch);
	return resolver_init(&batch->resolver, printer->selection->inputs->reader,
			     printer->selection->symbolizers[0], err);
}

static void batch_release(struct batch *batch)
{
	resolver_release(&batch->resolver);
	g_async_queue_unref(batch->idle);
	stream_end(batch->stream);
}

int samples_print(const struct selection *selection, const struct listing *listing,
		  struct zibs_error *err)
{
	size_t threads = scan_default_threads();
	size_t batch_count = threads > 1 ? MIN(threads + 1, MOST_BATCHES) : 1;
	g_autofree struct batch *batches = g_new0(struct batch, batch_count);
	struct printer printer = {
		.selection = selection, .listing = listing, .batches = batches, .err = err
	};
	int status = 0;

	for (size_t i = 0; i < listing->fields.count; i++) {
		printer.names[i] = field_info(listing->fields.fields[i])->name;
		printer.types[i] = field_cell_type(listing->fields.fields[i]);
	}
	printer.total = zibs_reader_sample_count(selection->inputs->reader);
	while (printer.batch_count < batch_count && !status)
		status = batch_init(&batches[printer.batch_count++], &printer, err);
	if (!status)
		status = run_batches(&printer, err);
	for (size_t i = 0; i < printer.batch_count; i++)
		batch_release(&batches[i]);
	return status;
}
