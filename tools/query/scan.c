// SPDX-License-Identifier: GPL-2.0-or-later
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "query/scan.h"

/* Each thread has its own tables, so more would add memory and little speed. */
#define MOST_THREADS 8

struct queue {
	const struct scan *scan;
	size_t block_count;    /* of all inputs, which are numbered through */
	uint64_t highest_draw; /* of a block that is read */
	atomic_size_t next;
};

struct worker {
	struct queue *queue;
	size_t index;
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

static void visit_samples(const struct scan *scan, const struct scan_block *block, size_t thread)
{
	for (size_t i = 0; i < block->count; i++) {
		const struct zibs_sample *sample = &block->samples[i];

		if (i % TILE_SAMPLES == 0)
			resolver_set_tile(block->resolver, sample,
					  MIN(TILE_SAMPLES, block->count - i));
		if (selection_holds(scan->selection, block->input, block->resolver, sample))
			scan->visit(block, thread, scan->arg);
	}
}

/* Takes blocks while they are this input's. @block is one that was taken and not yet read. */
static int work_on_input(struct worker *worker, size_t input, size_t first, size_t *block)
{
	struct queue *queue = worker->queue;
	const struct scan *scan = queue->scan;
	struct resolver resolver;
	struct scan_block read = { .input = &scan->selection->inputs[input],
				   .resolver = &resolver };
	size_t end = first + zibs_reader_block_count(read.input->reader);
	int status;

	if (*block >= end)
		return 0;
	status = resolver_init(&resolver, read.input->reader, scan->selection->symbolizers[input],
			       &worker->err);
	if (!status)
		zibs_cursor_want_regs(resolver.cursor, scan->regs);
	for (; !status && *block < end; *block = atomic_fetch_add(&queue->next, 1)) {
		if (!is_drawn(queue, *block))
			continue;
		status = zibs_cursor_read_block(resolver.cursor, *block - first, &read.samples,
						&read.count, &worker->err);
		if (!status && scan->by_sample)
			visit_samples(scan, &read, worker->index);
		else if (!status)
			scan->visit(&read, worker->index, scan->arg);
		if (!worker->index && scan->progress)
			scan->progress(*block, queue->block_count);
	}
	resolver_release(&resolver);
	return status;
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	const struct selection *selection = worker->queue->scan->selection;
	size_t block = atomic_fetch_add(&worker->queue->next, 1);
	size_t first = 0;

	for (size_t i = 0; i < selection->input_count && !worker->status; i++) {
		worker->status = work_on_input(worker, i, first, &block);
		first += zibs_reader_block_count(selection->inputs[i].reader);
	}
	if (worker->status)
		atomic_store(&worker->queue->next, worker->queue->block_count);
	return NULL;
}

int scan_run(const struct scan *scan, struct zibs_error *err)
{
	g_autofree struct worker *workers = g_new0(struct worker, scan->thread_count);
	struct queue queue = { .scan = scan, .highest_draw = UINT64_MAX };
	uint64_t samples = scan_samples(scan->selection);
	int status = 0;

	if (scan->most_samples && samples > scan->most_samples)
		queue.highest_draw = UINT64_MAX / samples * scan->most_samples;
	for (size_t i = 0; i < scan->selection->input_count; i++)
		queue.block_count += zibs_reader_block_count(scan->selection->inputs[i].reader);
	for (size_t i = 0; i < scan->thread_count; i++) {
		workers[i] = (struct worker){ .queue = &queue, .index = i };
		/* A thread that cannot start leaves its part to the others. */
		if (i && i < queue.block_count)
			workers[i].started =
				!pthread_create(&workers[i].thread, NULL, work, &workers[i]);
	}
	work(&workers[0]);
	for (size_t i = 0; i < scan->thread_count; i++) {
		if (workers[i].started)
			pthread_join(workers[i].thread, NULL);
		if (workers[i].status && !status) {
			status = workers[i].status;
			*err = workers[i].err;
		}
	}
	if (scan->progress)
		scan->progress(queue.block_count, queue.block_count);
	return status;
}
