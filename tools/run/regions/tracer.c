// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/diag.h"
#include "run/regions/trace_format.h"
#include "run/regions/tracer.h"
#include "run/regions/watch.h"

#define RING_ENTRIES (1U << 17)
#define INTERVAL_MS 10

/* What is not settled yet of one tid. */
struct thread_log {
	uint32_t tid;
	GArray *changes; /* of struct region_change; the first may be settled, and still in force */
	GArray *samples; /* their times */
	uint32_t kept;	 /* the region of the last change that was kept */
	uint64_t ended_ns; /* when its thread was found to have ended, or 0 */
};

struct region_tracer {
	struct region_watch *watch;
	struct zibs_sink tap;
	GHashTable *logs;    /* by tid */
	GArray *sightings;   /* of struct region_change: the samples since the last drain */
	GHashTable *numbers; /* by interned path */
	GArray *kept;	     /* of struct region_change */
	GPtrArray *names;
	uint64_t lost_changes;	/* by us; the channel counts those that the command lost */
	uint64_t drained_ns[2]; /* the last drain, and the one before */
};

static void free_log(void *pointer)
{
	struct thread_log *log = pointer;

	g_array_unref(log->changes);
	g_array_unref(log->samples);
	g_free(log);
}

static struct thread_log *find_log(const struct region_tracer *tracer, uint32_t tid)
{
	return g_hash_table_lookup(tracer->logs, GUINT_TO_POINTER(tid));
}

static struct thread_log *get_log(struct region_tracer *tracer, uint32_t tid)
{
	struct thread_log *log = find_log(tracer, tid);

	if (log)
		return log;
	log = g_new(struct thread_log, 1);
	*log = (struct thread_log){
		.tid = tid,
		.changes = g_array_new(FALSE, FALSE, sizeof(struct region_change)),
		.samples = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
		.kept = TRACE_OUTSIDE,
	};
	g_hash_table_insert(tracer->logs, GUINT_TO_POINTER(tid), log);
	return log;
}

/* Nearly all come in order. */
static void add_change(struct thread_log *log, uint64_t time_ns, uint32_t region)
{
	struct region_change change = { time_ns, log->tid, region };
	const struct region_change *changes = (void *)log->changes->data;
	guint at = log->changes->len;

	if (at && changes[at - 1].time_ns > time_ns)
		at = zibs_count_up_to(&change, changes, at, sizeof(change), region_change_compare);
	g_array_insert_val(log->changes, at, change);
}

static int see_samples(const struct zibs_sample *samples, size_t count, void *arg)
{
	struct region_tracer *tracer = arg;

	for (size_t i = 0; i < count && region_watch_is_used(tracer->watch); i++) {
		struct region_change sighting = { samples[i].time_ns, samples[i].tid, 0 };

		g_array_append_val(tracer->sightings, sighting);
	}
	return 0;
}

/* The library cannot see an exec. Its thread's slot stays taken until the process ends. */
static int see_sideband(const struct zibs_sideband *sideband, void *arg)
{
	struct region_tracer *tracer = arg;
	struct thread_log *log;

	if (sideband->kind != ZIBS_SIDEBAND_EXEC || !region_watch_is_used(tracer->watch))
		return 0;
	log = get_log(tracer, sideband->pid);
	add_change(log, sideband->time_ns, TRACE_OUTSIDE);
	log->ended_ns = zibs_now_ns();
	return 0;
}

struct region_tracer *region_tracer_new(struct zibs_error *err)
{
	struct region_watch *watch = region_watch_new(NULL, 0, RING_ENTRIES, 0, err);
	struct region_tracer *tracer;

	if (!watch)
		return NULL;
	tracer = g_new(struct region_tracer, 1);
	*tracer = (struct region_tracer){
		.watch = watch,
		.logs = g_hash_table_new_full(NULL, NULL, NULL, free_log),
		.sightings = g_array_new(FALSE, FALSE, sizeof(struct region_change)),
		.numbers = g_hash_table_new(NULL, NULL),
		.kept = g_array_new(FALSE, FALSE, sizeof(struct region_change)),
		.names = g_ptr_array_new(),
	};
	return tracer;
}

void region_tracer_free(struct region_tracer *tracer)
{
	if (!tracer)
		return;
	region_watch_free(tracer->watch);
	g_hash_table_unref(tracer->logs);
	g_array_unref(tracer->sightings);
	g_hash_table_unref(tracer->numbers);
	g_array_unref(tracer->kept);
	g_ptr_array_unref(tracer->names);
	g_free(tracer);
}

void region_tracer_tap(struct region_tracer *tracer, struct zibs_writer *writer,
		       bool execs_are_timed)
{
	if (!tracer)
		return;
	tracer->tap = (struct zibs_sink){ .samples = see_samples,
					  .sideband = execs_are_timed ? see_sideband : NULL,
					  .arg = tracer };
	zibs_writer_tap(writer, &tracer->tap);
}

static uint32_t number_of(struct region_tracer *tracer, struct watched_thread *thread,
			  uint32_t node)
{
	const char *path = watched_path(thread, node);
	GPtrArray *names = tracer->names;
	uint32_t number;

	if (!path)
		return node ? TRACE_UNKNOWN : TRACE_OUTSIDE;
	number = GPOINTER_TO_UINT(g_hash_table_lookup(tracer->numbers, path));
	if (number)
		return number;
	if (names->len == TRACE_MOST_NAMES) {
		tracer->lost_changes++;
		return TRACE_UNKNOWN;
	}
	number = TRACE_FIRST_NAME + names->len;
	g_ptr_array_add(names, (char *)path);
	g_hash_table_insert(tracer->numbers, (char *)path, GUINT_TO_POINTER(number));
	return number;
}

static void drain_thread(struct watched_thread *thread, bool ended, void *arg)
{
	struct region_tracer *tracer = arg;
	const struct region_channel *layout = tracer->watch->layout;
	const uint64_t *ring = (const uint64_t *)((const char *)thread->slot + layout->ring_at);
	uint64_t head = atomic_load_explicit(&thread->slot->head, memory_order_acquire);
	uint64_t tail = atomic_load_explicit(&thread->slot->tail, memory_order_relaxed);
	struct thread_log *log = get_log(tracer, thread->slot->tid);

	for (tail = head - MIN(head - tail, RING_ENTRIES); tail != head; tail++) {
		uint64_t entry = ring[tail % RING_ENTRIES];

		add_change(log, layout->epoch_ns + (entry >> REGION_NODE_BITS),
			   number_of(tracer, thread, entry & REGION_NODE_UNKNOWN));
	}
	atomic_store_explicit(&thread->slot->tail, tail, memory_order_release);
	log->ended_ns = ended ? zibs_now_ns() : 0;
	if (ended)
		add_change(log, log->ended_ns, TRACE_OUTSIDE);
}

/* Past the limit, each thread gets one more change: to the unknown. */
static void keep(struct region_tracer *tracer, struct thread_log *log, struct region_change change)
{
	if (change.region == log->kept)
		return;
	if (tracer->kept->len >= TRACE_MOST_CHANGES) {
		tracer->lost_changes++;
		change.region = TRACE_UNKNOWN;
	}
	if (change.region != log->kept && tracer->kept->len < TRACE_MOST_CHANGES * 9 / 8)
		g_array_append_val(tracer->kept, change);
	log->kept = change.region;
}

static int compare_times(const void *first, const void *second)
{
	return ZIBS_COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

/* Return: how many of the thread's changes came by @time_ns. */
static size_t changes_by(const struct thread_log *log, uint64_t time_ns)
{
	struct region_change key = { time_ns, log->tid, 0 };

	return zibs_count_up_to(&key, log->changes->data, log->changes->len, sizeof(key),
				region_change_compare);
}

/* Every sample from before the last drain but one has arrived. Return: whether the log is finished.
 */
static gboolean settle(void *tid G_GNUC_UNUSED, void *value, void *arg)
{
	struct region_tracer *tracer = arg;
	struct thread_log *log = value;
	const struct region_change *changes = (void *)log->changes->data;
	uint64_t until_ns = tracer->drained_ns[1];
	const uint64_t *times = (void *)log->samples->data;
	size_t done = 0, past;

	g_array_sort(log->samples, compare_times);
	for (; done < log->samples->len && times[done] <= until_ns; done++) {
		past = changes_by(log, times[done]);
		if (past)
			keep(tracer, log, changes[past - 1]);
	}
	g_array_remove_range(log->samples, 0, done);
	past = changes_by(log, until_ns);
	if (log->ended_ns && log->ended_ns < until_ns && past == log->changes->len) {
		keep(tracer, log, changes[past - 1]);
		return true;
	}
	g_array_remove_range(log->changes, 0, past ? past - 1 : 0);
	return false;
}

static void gather(struct region_tracer *tracer, bool last)
{
	region_watch_visit(tracer->watch, last, drain_thread, tracer);
	for (guint i = 0; i < tracer->sightings->len; i++) {
		const struct region_change *sighting =
			&g_array_index(tracer->sightings, struct region_change, i);
		struct thread_log *log = find_log(tracer, sighting->tid);
		uint64_t time_ns = sighting->time_ns;

		if (log)
			g_array_append_val(log->samples, time_ns);
	}
	g_array_set_size(tracer->sightings, 0);
	if (last)
		tracer->drained_ns[1] = UINT64_MAX;
	g_hash_table_foreach_remove(tracer->logs, settle, tracer);
	tracer->drained_ns[1] = tracer->drained_ns[0];
	tracer->drained_ns[0] = zibs_now_ns();
}

void region_tracer_drain(struct region_tracer *tracer, uint64_t held_ns)
{
	if (!tracer)
		return;
	tracer->drained_ns[1] = MIN(tracer->drained_ns[1], held_ns - 1);
	gather(tracer, false);
}

static bool is_used(const struct region_tracer *tracer)
{
	return tracer && region_watch_is_used(tracer->watch);
}

int region_tracer_interval_ms(const struct region_tracer *tracer, int interval_ms)
{
	return is_used(tracer) ? MIN(interval_ms, INTERVAL_MS) : interval_ms;
}

void region_tracer_finish(struct region_tracer *tracer)
{
	if (is_used(tracer))
		gather(tracer, true);
}

struct region_losses region_tracer_losses(const struct region_tracer *tracer)
{
	if (!tracer)
		return (struct region_losses){ 0 };
	return (struct region_losses){
		.changes =
			tracer->lost_changes + tracer->watch->channel->troubles[REGION_RING_FULL],
		.threads = tracer->watch->channel->troubles[REGION_NO_SLOT],
	};
}

/* In mid-run, the latest changes have yet to be weighed against the samples. They all go in. */
static GArray *changes_so_far(const struct region_tracer *tracer)
{
	GArray *changes = g_array_copy(tracer->kept);
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, tracer->logs);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct thread_log *log = value;

		if (log->samples->len)
			g_array_append_vals(changes, log->changes->data, log->changes->len);
	}
	g_array_sort(changes, region_change_compare);
	return changes;
}

void region_tracer_attach(struct region_tracer *tracer, struct zibs_writer *writer,
			  struct region_losses before)
{
	struct region_losses losses = region_tracer_losses(tracer);
	struct zibs_error err = { .cause = "out of memory" };
	g_autoptr(GArray) changes = NULL;
	struct zibs_buffer out = { 0 };

	if (!is_used(tracer))
		return;
	changes = changes_so_far(tracer);
	region_trace_encode(&(struct region_trace){ losses.changes - before.changes,
						    losses.threads - before.threads, tracer->names,
						    (void *)changes->data, changes->len },
			    &out);
	if (out.failed ||
	    zibs_writer_attach(writer, ZIBS_ATTACHMENT_REGIONS, out.data, out.size, &err))
		warning("the regions are not in the recording: %s", err.cause);
	zibs_buffer_release(&out);
}

void region_tracer_forget_before(struct region_tracer *tracer, uint64_t time_ns)
{
	struct region_change *changes;
	size_t count = 0;

	if (!is_used(tracer))
		return;
	g_array_sort(tracer->kept, region_change_compare);
	changes = (void *)tracer->kept->data;
	for (size_t at = 0; at < tracer->kept->len; at++) {
		const struct region_change *change = &changes[at], *next = change + 1;
		bool is_replaced = at + 1 < tracer->kept->len && next->tid == change->tid &&
				   next->time_ns <= time_ns;

		/* A thread that has no change yet is outside every region anyway. */
		if (change->time_ns > time_ns || (!is_replaced && change->region != TRACE_OUTSIDE))
			changes[count++] = *change;
	}
	g_array_set_size(tracer->kept, count);
}

void region_tracer_warn(struct region_tracer *tracer)
{
	uint64_t lost = region_tracer_losses(tracer).changes;
	g_autoptr(GPtrArray) notes = g_ptr_array_new();

	if (!is_used(tracer))
		return;
	region_watch_take_notes(tracer->watch, notes);
	for (guint i = 0; i < notes->len; i++)
		warning("%s", (const char *)notes->pdata[i]);
	if (lost)
		warning("%" PRIu64
			" entries and exits of regions were lost, so some samples have no known region; use fewer, longer regions",
			lost);
}
