// SPDX-License-Identifier: GPL-2.0-or-later
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "lib/decode/wall.h"
#include "query/scan.h"

/* Each thread has its own tables, so more would add memory and little speed. */
#define MOST_THREADS 8

struct queue {
	const struct scan *scan;
	const struct collector *collectors;
	size_t collector_count;
	uint32_t regs;
	bool timed;	       /* some collector is */
	size_t block_count;    /* of all inputs, which are numbered through */
	uint64_t highest_draw; /* of a block that is read */
	atomic_size_t next;
};

/* What one thread has for one collector. */
struct partial {
	struct histogram histograms[COLLECTOR_HISTOGRAMS];
	struct class_cache classes;
};

struct worker {
	struct queue *queue;
	struct partial *partials; /* by collector; NULL unless it runs */
	bool shows_progress;
	pthread_t thread;
	bool started;
	int status;
	struct zibs_error err;
};

size_t scan_default_threads(void)
{
	cpu_set_t cpus[ZIBS_MAX_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof(cpus), cpus))
		return 1;
	return MIN(CPU_COUNT_S(sizeof(cpus), cpus), MOST_THREADS);
}

uint64_t scan_samples(const struct selection *selection)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < selection->input_count; i++)
		for (uint32_t event = 0; event < selection->event_count; event++)
			samples += selection->inputs[i].summary->samples[event];
	return samples;
}

/* Multiples of the golden ratio spread evenly, and follow no rhythm of the recording. */
static bool is_drawn(const struct queue *queue, size_t block)
{
	return block * 0x9e3779b97f4a7c15ULL <= queue->highest_draw;
}

/* An interval that crosses an end of --time counts for its part inside. */
static void clip_interval(struct zibs_sample *sample, const struct time_span *span)
{
	uint64_t whole_ns = sample->regs[ZIBS_WALL_DURATION];
	uint64_t start_ns = MAX(sample->time_ns, span->first_ns);
	uint64_t end_ns = MIN(sample->time_ns + whole_ns, span->last_ns);
	double part;

	if (start_ns >= end_ns || end_ns - start_ns == whole_ns)
		return;
	part = (double)(end_ns - start_ns) / (double)whole_ns;
	sample->time_ns = start_ns;
	sample->period = (uint64_t)CLAMP((double)sample->period * part, 1, 0x1p63);
	sample->regs[ZIBS_WALL_DURATION] = end_ns - start_ns;
}

/* Return: @samples, or their copies in @room if they had to be clipped. */
static const struct zibs_sample *clip_tile(const struct zibs_sample *samples, size_t count,
					   const struct time_span *span, struct zibs_sample *room)
{
	if (time_span_is_all(span) || samples->event->kind != ZIBS_EVENT_WALL)
		return samples;
	for (size_t i = 0; i < count; i++) {
		room[i] = samples[i];
		clip_interval(&room[i], span);
	}
	return room;
}

static void feed(const struct worker *worker, struct tile *tile, const struct zibs_sample *samples,
		 size_t count)
{
	const struct queue *queue = worker->queue;
	const struct selection *selection = queue->scan->selection;
	const struct time_span *span = &selection->inputs[tile->input].span;
	struct zibs_sample clipped[TILE_SAMPLES];

	for (size_t done = 0; done < count; done += TILE_SAMPLES) {
		size_t size = MIN(TILE_SAMPLES, count - done);
		uint64_t selected, timed = 0;

		resolver_set_tile(tile->resolver, clip_tile(samples + done, size, span, clipped),
				  size);
		selected = selection_filter(selection, tile->input, tile->resolver);
		if (queue->timed)
			timed = selection_filter_timer(selection, tile->input, tile->resolver);
		for (size_t i = 0; i < queue->collector_count; i++) {
			const struct collector *collector = &queue->collectors[i];

			tile->selected = selected | (collector->timed ? timed : 0);
			tile->classes = &worker->partials[i].classes;
			if (collector->add)
				collector->add(tile, worker->partials[i].histograms,
					       collector->arg);
		}
	}
}

static int read_block(struct worker *worker, struct tile *tile, size_t block)
{
	struct zibs_cursor *cursor = tile->resolver->cursor;
	int status = zibs_cursor_open_block(cursor, block, &worker->err);
	const struct zibs_sample *samples;
	size_t count = 1;

	while (!status && count) {
		status = zibs_cursor_read_batch(cursor, &samples, &count, &worker->err);
		feed(worker, tile, samples, count);
	}
	return status;
}

/* Takes blocks while they are this input's. @block is one that was taken and not yet read. */
static int work_on_input(struct worker *worker, size_t input, size_t first, size_t *block)
{
	struct queue *queue = worker->queue;
	const struct selection *selection = queue->scan->selection;
	const struct zibs_reader *reader = selection->inputs[input].reader;
	size_t end = first + zibs_reader_block_count(reader);
	struct resolver resolver;
	struct tile tile = { &resolver, .input = input };
	int status;

	if (*block >= end)
		return 0;
	status = resolver_init(&resolver, reader, selection->symbolizers[input], &worker->err);
	if (!status)
		zibs_cursor_want_regs(resolver.cursor, queue->regs);
	for (; !status && *block < end; *block = atomic_fetch_add(&queue->next, 1)) {
		if (!is_drawn(queue, *block))
			continue;
		status = read_block(worker, &tile, *block - first);
		if (worker->shows_progress)
			queue->scan->progress(*block, queue->block_count);
	}
	resolver_release(&resolver);
	return status;
}

static size_t histogram_count(const struct collector *collector)
{
	size_t count = 0;

	while (count < COLLECTOR_HISTOGRAMS && collector->shapes[count].key_words)
		count++;
	return count;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct queue *queue = worker->queue;
	const struct selection *selection = queue->scan->selection;
	size_t block = atomic_fetch_add(&queue->next, 1);
	size_t first = 0;

	worker->partials = g_new0(struct partial, queue->collector_count);
	for (size_t i = 0; i < queue->collector_count; i++)
		for (size_t h = 0; h < histogram_count(&queue->collectors[i]); h++)
			histogram_init(&worker->partials[i].histograms[h],
				       queue->collectors[i].shapes[h]);
	for (size_t i = 0; i < selection->input_count && !worker->status; i++) {
		worker->status = work_on_input(worker, i, first, &block);
		first += zibs_reader_block_count(selection->inputs[i].reader);
	}
	if (worker->status)
		atomic_store(&queue->next, queue->block_count);
	return NULL;
}

/* Merges what the threads have for collector @index, and hands it over. */
static void finish(const struct worker *workers, size_t worker_count, size_t index)
{
	const struct collector *collector = &workers->queue->collectors[index];
	struct histogram *merged = workers->partials[index].histograms;

	for (size_t h = 0; h < histogram_count(collector); h++) {
		histogram_flush(&merged[h]);
		for (size_t i = 1; i < worker_count; i++) {
			if (!workers[i].partials)
				continue;
			histogram_flush(&workers[i].partials[index].histograms[h]);
			histogram_merge(&merged[h], &workers[i].partials[index].histograms[h]);
		}
	}
	if (collector->finish)
		collector->finish(merged, collector->arg);
	for (size_t h = 0; h < histogram_count(collector); h++)
		histogram_release(&merged[h]);
}

static void init_queue(struct queue *queue, const struct scan *scan, const GArray *collectors)
{
	const struct selection *selection = scan->selection;
	uint64_t samples = scan_samples(selection);

	*queue = (struct queue){ scan, (const void *)collectors->data, collectors->len,
				 selection_regs(selection, &(struct field_list){}),
				 .highest_draw = UINT64_MAX };
	for (size_t i = 0; i < queue->collector_count; i++) {
		queue->regs |= queue->collectors[i].regs;
		queue->timed |= queue->collectors[i].timed;
	}
	if (scan->most_samples && samples > scan->most_samples)
		queue->highest_draw = UINT64_MAX / samples * scan->most_samples;
	for (size_t i = 0; i < selection->input_count; i++)
		queue->block_count += zibs_reader_block_count(selection->inputs[i].reader);
}

void scan_add(struct scan *scan, const struct collector *collector)
{
	if (!scan->collectors)
		scan->collectors = g_array_new(FALSE, FALSE, sizeof(*collector));
	g_array_append_vals(scan->collectors, collector, 1);
}

int scan_run(struct scan *scan, struct zibs_error *err)
{
	g_autoptr(GArray) collectors = g_steal_pointer(&scan->collectors);
	size_t threads = scan->thread_count ?: scan_default_threads();
	g_autofree struct worker *workers = g_new0(struct worker, threads);
	struct queue queue;
	int status = 0;

	if (!collectors)
		return 0;
	init_queue(&queue, scan, collectors);
	for (size_t i = 0; i < threads; i++) {
		workers[i] = (struct worker){ &queue, .shows_progress = !i && scan->progress };
		/* A thread that cannot start leaves its part to the others. */
		if (i && i < queue.block_count)
			workers[i].started =
				!pthread_create(&workers[i].thread, NULL, work, &workers[i]);
	}
	work(&workers[0]);
	for (size_t i = 0; i < threads; i++) {
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
		if (workers[i].status && !status) {
			status = workers[i].status;
			*err = workers[i].err;
		}
	}
	if (scan->progress)
		scan->progress(queue.block_count, queue.block_count);
	for (size_t i = 0; i < queue.collector_count; i++)
		finish(workers, threads, i);
	for (size_t i = 0; i < threads; i++)
		g_free(workers[i].partials);
	return status;
}
