// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The heap block of each sampled address, for --heap. A drain's samples are held back, put in order
 * of time with the programs' allocations and releases, and then passed on with their blocks.
 */
#include <inttypes.h>

#include "base/diag.h"
#include "lib/file/parts.h"
#include "record/heap/programs.h"
#include "record/heap/tracker.h"
#include "record/producer.h"

#define INTERVAL_MS 10

/* A sample, or a change to a process. */
struct held {
	uint64_t time_ns;
	bool is_sample;
	union {
		struct zibs_sample sample; /* owns its parts */
		struct zibs_sideband change;
	};
};

struct heap {
	struct heap_events *events; /* NULL without --heap */
	struct heap_tracker *tracker;
	struct heap_programs *programs;
	GArray *held;
	size_t held_bytes;
	uint64_t drained_ns; /* the drain after that time has brought all samples from before it */
};

/* Return: its path, for g_free(), or NULL. */
static char *find_library(void)
{
	static const char *const places[] = { HEAP_LIBRARY, "../lib/zibs/" HEAP_LIBRARY };
	g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *folder = g_path_get_dirname(command ?: "/");

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		g_autofree char *path = g_canonicalize_filename(places[i], folder);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* It goes first, to come before an allocator that the user preloads. */
static int preload_library(void)
{
	g_autofree char *library = find_library();
	const char *others = getenv("LD_PRELOAD");
	g_autofree char *list = NULL;

	if (!library)
		return fail("install all of zibs, or copy that file next to the command",
			    "--heap needs lib/zibs/" HEAP_LIBRARY);
	if (strpbrk(library, " :"))
		return fail("move zibs to a folder without them",
			    "%s cannot be preloaded: LD_PRELOAD takes no spaces or colons",
			    library);
	list = g_strconcat(library, others ? ":" : NULL, others, NULL);
	setenv("LD_PRELOAD", list, 1);
	return 0;
}

static int prepare(struct recorder *recorder, void *state)
{
	struct heap *heap = state;

	if (!recorder->options->heap)
		return 0;
	if (!recorder->options->targets.command)
		return fail_usage("let zibs start the program: zibs record --heap -- COMMAND",
				  "--heap cannot track a process that is already running");
	if (preload_library())
		return EXIT_FAILURE;
	heap->events = heap_events_create(&recorder->err);
	if (!heap->events)
		return fail_error(&recorder->err);
	heap->programs = heap_programs_create();
	heap->tracker = heap_tracker_create(heap->events, heap_programs_note_start, heap->programs);
	heap->held = g_array_new(FALSE, FALSE, sizeof(struct held));
	heap->drained_ns = zibs_now_ns();
	return 0;
}

static int hold_sample(const struct zibs_sample *sample, void *state)
{
	struct heap *heap = state;
	struct held held = { sample->time_ns, true, .sample = *sample };
	bool whole = zibs_sample_own_parts(&held.sample, &heap->held_bytes);

	g_array_append_val(heap->held, held);
	return whole ? 0 : -ENOMEM;
}

static int hold_change(const struct zibs_sideband *change, void *state)
{
	struct heap *heap = state;
	struct held held = { change->time_ns, .change = *change };
	bool is_code = change->kind == ZIBS_SIDEBAND_MAP && change->map.executable;
	bool is_birth =
		change->kind == ZIBS_SIDEBAND_FORK && change->pid != change->fork.parent_pid;

	if (is_code)
		held.change.map.binary.name = g_intern_string(change->map.binary.name);
	if (change->time_ns && (is_code || is_birth || change->kind == ZIBS_SIDEBAND_EXEC))
		g_array_append_val(heap->held, held);
	return 0;
}

static int take_samples(struct recorder *recorder, void *state)
{
	struct heap *heap = state;

	if (!heap->events)
		return 0;
	if (!zibs_sampler_want_allocations(recorder->sampler, hold_sample, heap))
		warning("these samples have no data addresses, so --heap can name no block; that takes IBS Op");
	else if (!targets_is_command(&recorder->options->targets))
		warning("--heap tracks only the command, and no process that is already running");
	return 0;
}

/* Side-band that comes from /proc tells of an exec when the new program has long started. */
static int watch_processes(struct recorder *recorder, void *state)
{
	struct heap *heap = state;

	if (heap->events && !zibs_sampler_polls(recorder->sampler))
		zibs_writer_tap(recorder->writer,
				&(struct zibs_sink){ .sideband = hold_change, .arg = heap });
	return 0;
}

static void pass_on(struct recorder *recorder, struct heap *heap, struct zibs_sample *held)
{
	struct zibs_sample sample = *held;
	uint64_t address;

	if (!(sample.flags & ZIBS_SAMPLE_GUEST) &&
	    zibs_sample_get(&sample, ZIBS_FIELD_DATA_ADDR, &address))
		sample.allocation =
			heap_tracker_find(heap->tracker, sample.pid, address, sample.time_ns);
	/* The writer keeps any failure. */
	zibs_sampler_pass_on(recorder->sampler, &sample, zibs_writer_sink(recorder->writer));
	zibs_sample_free_parts(held, &heap->held_bytes);
}

static void apply_change(struct recorder *recorder, struct heap *heap,
			 const struct zibs_sideband *change)
{
	heap_tracker_advance(heap->tracker, change->time_ns);
	if (change->kind != ZIBS_SIDEBAND_MAP)
		heap_tracker_end_process(heap->tracker, change->pid, change->time_ns);
	if (targets_is_command(&recorder->options->targets))
		heap_programs_note(heap->programs, change);
}

static int compare_times(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct held *)left)->time_ns,
			    ((const struct held *)right)->time_ns);
}

static int join(struct recorder *recorder, void *state)
{
	struct heap *heap = state;
	uint64_t now_ns = zibs_now_ns();

	if (!heap->events)
		return 0;
	heap_tracker_poll(heap->tracker);
	g_array_sort(heap->held, compare_times);
	for (guint i = 0; i < heap->held->len; i++) {
		struct held *held = &g_array_index(heap->held, struct held, i);

		if (held->is_sample)
			pass_on(recorder, heap, &held->sample);
		else
			apply_change(recorder, heap, &held->change);
	}
	g_array_set_size(heap->held, 0);
	heap_tracker_advance(heap->tracker, heap->drained_ns);
	heap->drained_ns = now_ns;
	/* The time that this has taken counts, so that a recorder which is behind does not rest. */
	recorder->interval_ms = zibs_now_ns() - now_ns > INTERVAL_MS * NSEC_PER_MSEC ?
					0 :
					MIN(recorder->interval_ms, INTERVAL_MS);
	return 0;
}

static int finish(struct recorder *recorder, void *state)
{
	struct heap *heap = state;
	uint64_t lost;

	if (!heap->events)
		return 0;
	heap->drained_ns = zibs_now_ns();
	join(recorder, heap);
	heap_programs_warn(heap->programs);
	lost = heap_events_lost(heap->events);
	if (lost)
		warning("%" PRIu64
			" allocations and releases came faster than zibs could follow, so some samples have no heap block; leave zibs a CPU, or run fewer threads",
			lost);
	return 0;
}

static void close_heap(void *state)
{
	struct heap *heap = state;

	if (!heap->events)
		return;
	for (guint i = 0; i < heap->held->len; i++) {
		struct held *held = &g_array_index(heap->held, struct held, i);

		if (held->is_sample)
			zibs_sample_free_parts(&held->sample, &heap->held_bytes);
	}
	g_array_unref(heap->held);
	heap_tracker_destroy(heap->tracker);
	heap_programs_destroy(heap->programs);
	heap_events_destroy(heap->events);
}

const struct producer heap_producer = {
	.state_bytes = sizeof(struct heap),
	.steps = { [STEP_PREPARE] = prepare,
		   [STEP_SAMPLER] = take_samples,
		   [STEP_OPEN] = watch_processes,
		   [STEP_DRAINED] = join,
		   [STEP_FINISH] = finish },
	.close = close_heap,
};
