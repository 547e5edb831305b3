// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Spelling a sample costs three times as much as reading it. So the calling thread deals batches
 * to a few lanes in turn, a pool spells them, and a lane's text is written when its turn comes
 * again.
 */
#include "errors.h"
#include "file/stacks.h"
#include "output/stream.h"
#include "query/field_cell.h"
#include "query/scan.h"
#include "views/script/samples.h"

#define BATCH_SAMPLES 4096
#define BATCH_STACK_BYTES (4U << 20)
#define MOST_LANES 4
#define OUTPUT_FAILED 1

struct lane {
	struct resolver resolver;
	struct stream *stream;
	GAsyncQueue *idle; /* holds the lane unless the pool or the dealer has it */
	size_t count;
	size_t stack_bytes; /* the samples own their stacks */
	struct zibs_sample samples[BATCH_SAMPLES];
};

struct printer {
	const struct selection *selection;
	const struct listing *listing;
	const char *names[FIELD_LIST_MAX];
	struct field_cell_type types[FIELD_LIST_MAX];
	GThreadPool *pool; /* NULL if the dealer must do the spelling too */
	struct lane *lanes;
	size_t lane_count;
	struct lane *filling;
	uint64_t done;
	uint64_t total;
	struct zibs_error *err;
};

static void spell_sample(const struct printer *printer, struct lane *lane)
{
	const struct listing *listing = printer->listing;
	struct cell cells[FIELD_LIST_MAX];

	for (size_t i = 0; i < listing->fields.count; i++) {
		uint64_t value;

		if (!resolver_get(&lane->resolver, listing->fields.fields[i], &value) ||
		    (listing->terse && printer->types[i].kind == CELL_FLAG && !value))
			cells[i] = cell_null();
		else
			cells[i] = field_cell(printer->types[i], value);
	}
	stream_row(lane->stream, cells);
}

static void spell_batch(void *batch, void *arg)
{
	const struct printer *printer = arg;
	const struct selection *selection = printer->selection;
	struct lane *lane = batch;

	for (size_t i = 0; i < lane->count; i++) {
		if (i % TILE_SAMPLES == 0)
			resolver_set_tile(&lane->resolver, &lane->samples[i],
					  MIN(TILE_SAMPLES, lane->count - i));
		if (selection_holds(selection, selection->inputs, &lane->resolver,
				    &lane->samples[i]))
			spell_sample(printer, lane);
	}
	while (lane->count)
		free((void *)lane->samples[--lane->count].stack);
	lane->stack_bytes = 0;
	g_async_queue_push(lane->idle, lane);
}

/* Sends off the lane that was being filled, and empties the next. */
static int deal(struct printer *printer)
{
	size_t next = (printer->filling - printer->lanes + 1) % printer->lane_count;

	printer->done += printer->filling->count;
	if (printer->pool)
		g_thread_pool_push(printer->pool, printer->filling, NULL);
	else
		spell_batch(printer->filling, printer);
	printer->filling = g_async_queue_pop(printer->lanes[next].idle);
	if (printer->listing->progress)
		printer->listing->progress(printer->done, printer->total);
	return stream_flush(printer->filling->stream) ? 0 : OUTPUT_FAILED;
}

static int take_sample(struct zibs_cursor *cursor G_GNUC_UNUSED, const struct zibs_sample *sample,
		       void *arg)
{
	struct printer *printer = arg;
	struct lane *lane = printer->filling;

	lane->samples[lane->count] = *sample;
	if (sample->stack) {
		lane->samples[lane->count].stack = zibs_stack_duplicate(sample->stack);
		if (!lane->samples[lane->count].stack)
			return zibs_fail_memory(printer->err);
		lane->stack_bytes += zibs_stack_size(sample->stack);
	}
	return ++lane->count == BATCH_SAMPLES || lane->stack_bytes > BATCH_STACK_BYTES ?
		       deal(printer) :
		       0;
}

/* GLib returns a pool even if it could start no thread, and work pushed to that is never done. */
static GThreadPool *start_pool(struct printer *printer)
{
	g_autoptr(GError) error = NULL;
	GThreadPool *pool =
		g_thread_pool_new(spell_batch, printer, (int)printer->lane_count - 1, TRUE, &error);

	if (!error)
		return pool;
	if (pool)
		g_thread_pool_free(pool, TRUE, FALSE);
	return NULL;
}

static int run_lanes(struct printer *printer, struct zibs_error *err)
{
	const struct listing *listing = printer->listing;
	struct zibs_cursor *cursor;
	int status;

	if (zibs_cursor_create(printer->selection->inputs->reader, &cursor))
		return zibs_fail_memory(err);
	zibs_cursor_want_regs(cursor, selection_regs(printer->selection, &listing->fields));
	stream_end(stream_new(listing->format, printer->names, listing->fields.count));
	if (printer->lane_count > 1)
		printer->pool = start_pool(printer);
	printer->filling = g_async_queue_pop(printer->lanes[0].idle);
	status = zibs_cursor_read_ordered(cursor, take_sample, printer, err);
	for (size_t i = 0; i < printer->lane_count; i++)
		deal(printer);
	if (printer->pool)
		g_thread_pool_free(printer->pool, FALSE, TRUE);
	if (listing->progress)
		listing->progress(printer->total, printer->total);
	zibs_cursor_destroy(cursor);
	return MIN(status, 0);
}

static int lane_init(struct lane *lane, const struct printer *printer, struct zibs_error *err)
{
	const struct listing *listing = printer->listing;

	lane->stream = stream_new_part(listing->format, printer->names, listing->fields.count);
	lane->idle = g_async_queue_new();
	g_async_queue_push(lane->idle, lane);
	return resolver_init(&lane->resolver, printer->selection->inputs->reader,
			     printer->selection->symbolizers[0], err);
}

static void lane_release(struct lane *lane)
{
	resolver_release(&lane->resolver);
	g_async_queue_unref(lane->idle);
	stream_end(lane->stream);
}

int samples_print(const struct selection *selection, const struct listing *listing,
		  struct zibs_error *err)
{
	size_t threads = scan_default_threads();
	size_t lane_count = threads > 1 ? MIN(threads + 1, MOST_LANES) : 1;
	g_autofree struct lane *lanes = g_new0(struct lane, lane_count);
	struct printer printer = {
		.selection = selection, .listing = listing, .lanes = lanes, .err = err
	};
	int status = 0;

	for (size_t i = 0; i < listing->fields.count; i++) {
		printer.names[i] = field_info(listing->fields.fields[i])->name;
		printer.types[i] = field_cell_type(listing->fields.fields[i]);
	}
	zibs_reader_total(selection->inputs->reader, ZIBS_TOTAL_SAMPLES, &printer.total);
	while (printer.lane_count < lane_count && !status)
		status = lane_init(&lanes[printer.lane_count++], &printer, err);
	if (!status)
		status = run_lanes(&printer, err);
	for (size_t i = 0; i < printer.lane_count; i++)
		lane_release(&lanes[i]);
	return status;
}
