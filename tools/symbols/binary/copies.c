// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "lib/util.h"
#include "symbols/binary/copies.h"
#include "symbols/binary/original.h"
#include "symbols/binary/sources.h"

/* A process that makes more mappings than these, without a pause, is compiling. */
#define MAPPINGS_MAX 1024
#define PAUSE_NS (30 * NSEC_PER_SEC)
#define SUSPECTS_MAX 4096
#define RECENT_FORKS 256
/* For code that is not there yet. The waits double, and add up to 10 s. */
#define FIRST_WAIT_NS (10 * NSEC_PER_MSEC)
#define TRIES_MAX 10
#define WATCH_INTERVAL_NS (10 * NSEC_PER_MSEC)
/* The thread earns 1% of a CPU, and can save up so much. Searches get only the upper half. */
#define EARNING_RATIO 100
#define CREDIT_MAX_NS (200 * (int64_t)NSEC_PER_MSEC)

struct extent {
	uint64_t start, end, time_ns;
};

/* The anonymous mappings that one process made since its last pause. */
struct history {
	GArray *extents;
	uint64_t latest_ns;
	uint64_t full_ns; /* the earliest time of one that found no room, or UINT64_MAX */
};

struct suspect {
	struct zibs_sideband map;
	uint64_t due_ns;
	int tries;
	/* Once code is found in writable memory: what it is like, and when it was last seen. */
	uint64_t digest, seen_ns;
	struct extent code;
};

struct result {
	struct original original;
	uint64_t looked_ns;
	bool backdated; /* to the time of the anonymous mapping */
};

struct copies {
	/* The recorder's: */
	copies_found_fn found;
	void *arg;
	GHashTable *histories; /* by pid */
	uint64_t swept_ns;
	uint64_t lost_until_ns;
	GArray *fresh;	    /* suspects that the thread has yet to get */
	GPtrArray *waiting; /* results, until the mappings up to their looks have been drained */
	GArray *watched;    /* the mappings of named code in writable memory */
	struct zibs_sideband forks[RECENT_FORKS];
	size_t fork_count;
	GThread *thread;
	bool stopped;

	GAsyncQueue *batches; /* of suspects; the struct itself ends them */
	GAsyncQueue *results;

	/* The thread's: */
	GArray *suspects;
	struct originals originals;
	struct inspection *process; /* the last that was looked at in this round, or NULL */
	int64_t credit_ns;
	uint64_t earned_ns, spent_ns; /* the clock and the CPU time, when the credit was reckoned */
};

static void free_history(void *history)
{
	g_array_unref(((struct history *)history)->extents);
	g_free(history);
}

static void free_result(void *data)
{
	struct result *result = data;

	if (result->original.fd >= 0)
		close(result->original.fd);
	g_free(result);
}

struct copies *copies_create(copies_found_fn found, void *arg)
{
	struct copies *copies = g_new(struct copies, 1);

	*copies = (struct copies){
		.found = found,
		.arg = arg,
		.histories = g_hash_table_new_full(NULL, NULL, NULL, free_history),
		.fresh = g_array_new(FALSE, FALSE, sizeof(struct suspect)),
		.waiting = g_ptr_array_new_with_free_func(free_result),
		.watched = g_array_new(FALSE, FALSE, sizeof(struct zibs_sideband)),
		.batches = g_async_queue_new(),
		.results = g_async_queue_new_full(free_result),
		.suspects = g_array_new(FALSE, FALSE, sizeof(struct suspect)),
	};
	originals_init(&copies->originals);
	return copies;
}

static void reckon_credit(struct copies *copies)
{
	uint64_t now_ns = zibs_now_ns(), cpu_ns = zibs_thread_cpu_ns();
	int64_t earned_ns = (int64_t)(now_ns - copies->earned_ns) / EARNING_RATIO;

	copies->credit_ns = MIN(copies->credit_ns + earned_ns, CREDIT_MAX_NS) -
			    (int64_t)(cpu_ns - copies->spent_ns);
	copies->earned_ns = now_ns;
	copies->spent_ns = cpu_ns;
	copies->originals.may_search = copies->credit_ns > CREDIT_MAX_NS / 2;
}

static void report(struct copies *copies, struct original original, bool backdated)
{
	struct result result = { original, zibs_now_ns(), backdated };

	g_async_queue_push(copies->results, g_memdup2(&result, sizeof(result)));
}

static uint64_t digest_of(uint32_t pid, const struct extent *code)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", pid);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t digest = code_digest(memory, code->start, code->end - code->start);

	if (memory >= 0)
		close(memory);
	return digest;
}

/* Many such mappings are looked at less often. */
static uint64_t watch_interval_ns(const struct copies *copies)
{
	return WATCH_INTERVAL_NS * (copies->credit_ns > CREDIT_MAX_NS * 3 / 4 ? 1 : 10);
}

/* If the code has changed, or the process has gone, the name ends with the look before. */
static void watch(struct copies *copies, struct suspect *suspect)
{
	uint64_t now_ns = zibs_now_ns();
	struct original anonymous = { suspect->map, -1 };

	suspect->due_ns = now_ns + watch_interval_ns(copies);
	if (copies->credit_ns > 0 &&
	    digest_of(suspect->map.pid, &suspect->code) == suspect->digest) {
		suspect->seen_ns = now_ns;
		return;
	}
	anonymous.map.time_ns = suspect->seen_ns + 1;
	anonymous.map.map.start = anonymous.map.map.offset = suspect->code.start;
	anonymous.map.map.size = suspect->code.end - suspect->code.start;
	report(copies, anonymous, false);
	suspect->digest = 0;
	suspect->tries = 0;
}

/*
 * The mappings are read again: memory that is still executable has not been replaced meanwhile, or
 * else the recorder will hear of that. Return: whether to look again.
 */
static bool take_original(struct copies *copies, struct suspect *suspect, struct original *original,
			  uint64_t began_ns)
{
	const struct zibs_sideband *map = &original->map;
	struct inspection *after = inspection_begin(map->pid);
	const struct area *area = after ? inspection_area(after, map->map.start) : NULL;
	bool stands = area && area->executable && !area->path;
	bool writable = stands && area->writable;

	inspection_end(after);
	original->map.time_ns = writable ? began_ns : suspect->map.time_ns + 1;
	if (writable) {
		suspect->code = (struct extent){ map->map.start, map->map.start + map->map.size };
		suspect->digest = digest_of(map->pid, &suspect->code);
		suspect->seen_ns = began_ns;
		suspect->due_ns = began_ns + WATCH_INTERVAL_NS;
	}
	if (!stands || (writable && !suspect->digest))
		close(original->fd);
	else
		report(copies, *original, !writable);
	return suspect->digest;
}

/* Return: whether to look again. */
static bool look(struct copies *copies, struct suspect *suspect)
{
	uint64_t now_ns = zibs_now_ns();
	struct original original;
	int ret;

	reckon_credit(copies);
	if (suspect->digest) {
		watch(copies, suspect);
		return true;
	}
	if (copies->credit_ns <= 0)
		return false;
	if (!copies->process || copies->process->pid != suspect->map.pid) {
		inspection_end(copies->process);
		copies->process = inspection_begin(suspect->map.pid);
	}
	if (!copies->process)
		return false;
	ret = original_find(&copies->originals, copies->process, &suspect->map, &original);
	if (!ret)
		return take_original(copies, suspect, &original, now_ns);
	suspect->due_ns = now_ns + (FIRST_WAIT_NS << suspect->tries);
	return ret == -EAGAIN && suspect->tries++ < TRIES_MAX;
}

/* Looks at those that are due by @now_ns. Return: when the next one is, or UINT64_MAX. */
static uint64_t look_at_due(struct copies *copies, uint64_t now_ns)
{
	struct suspect *suspects = (void *)copies->suspects->data;
	uint64_t next_ns = UINT64_MAX;
	size_t kept = 0;

	for (size_t at = 0; at < copies->suspects->len; at++) {
		if (suspects[at].due_ns <= now_ns && !look(copies, &suspects[at]))
			continue;
		next_ns = MIN(next_ns, suspects[at].due_ns);
		suspects[kept++] = suspects[at];
	}
	g_array_set_size(copies->suspects, kept);
	g_clear_pointer(&copies->process, inspection_end);
	return next_ns;
}

static void *follow(void *arg)
{
	struct copies *copies = arg;
	uint64_t due_ns = UINT64_MAX;

	for (;;) {
		uint64_t wait_ns = due_ns - MIN(due_ns, zibs_now_ns());
		GArray *batch =
			due_ns == UINT64_MAX ?
				g_async_queue_pop(copies->batches) :
				g_async_queue_timeout_pop(copies->batches, wait_ns / 1000 + 1);

		if (batch == arg)
			break;
		if (batch) {
			g_array_append_vals(copies->suspects, batch->data,
					    MIN(batch->len, SUSPECTS_MAX - copies->suspects->len));
			g_array_unref(batch);
		}
		due_ns = look_at_due(copies, zibs_now_ns());
	}
	look_at_due(copies, UINT64_MAX);
	return NULL;
}

void copies_note(struct copies *copies, const struct zibs_sideband *map)
{
	struct history *history =
		g_hash_table_lookup(copies->histories, GUINT_TO_POINTER(map->pid));
	struct extent extent = { map->map.start, map->map.start + map->map.size, map->time_ns };
	struct suspect suspect;

	if (!history) {
		history = g_new(struct history, 1);
		*history = (struct history){ g_array_new(FALSE, FALSE, sizeof(extent)),
					     .full_ns = UINT64_MAX };
		g_hash_table_insert(copies->histories, GUINT_TO_POINTER(map->pid), history);
	}
	history->latest_ns = MAX(history->latest_ns, map->time_ns ?: zibs_now_ns());
	if (history->extents->len == MAPPINGS_MAX) {
		/* Those from before the recording have no time, and replace none. */
		history->full_ns = MIN(history->full_ns, map->time_ns ?: UINT64_MAX);
		return;
	}
	g_array_append_val(history->extents, extent);
	suspect = (struct suspect){ .map = *map };
	/* The name is "[jit:PID]", and the caller's. */
	suspect.map.map.binary.name = NULL;
	if (!copies->stopped && copies->fresh->len < SUSPECTS_MAX)
		g_array_append_val(copies->fresh, suspect);
}

void copies_note_loss(struct copies *copies, uint64_t end_ns)
{
	copies->lost_until_ns = MAX(copies->lost_until_ns, end_ns);
}

/* Whether the look may have seen the contents of a later mapping than the one it was meant for. */
static bool is_superseded(const struct copies *copies, const struct result *result)
{
	const struct zibs_sideband *map = &result->original.map;
	const struct history *history =
		g_hash_table_lookup(copies->histories, GUINT_TO_POINTER(map->pid));

	if (!history || history->full_ns <= result->looked_ns ||
	    copies->lost_until_ns >= map->time_ns)
		return true;
	for (size_t at = 0; at < history->extents->len; at++) {
		const struct extent *later = &g_array_index(history->extents, struct extent, at);

		if (later->time_ns >= map->time_ns && later->time_ns <= result->looked_ns &&
		    later->start < map->map.start + map->map.size && later->end > map->map.start)
			return true;
	}
	return false;
}

/* Only the parent's code is watched. The child's loses its name, until a look of its own. */
static void disinherit(struct copies *copies, const struct zibs_sideband *code,
		       const struct zibs_sideband *fork)
{
	g_autofree char *name = NULL;
	struct zibs_sideband anonymous;

	if (fork->fork.parent_pid != code->pid || fork->time_ns < code->time_ns)
		return;
	name = g_strdup_printf(JIT_PREFIX "%u]", fork->pid);
	anonymous = (struct zibs_sideband){
		ZIBS_SIDEBAND_MAP, fork->time_ns + 1, fork->pid, fork->tid,
		.map = { code->map.start, code->map.size, code->map.start, true, { name } }
	};
	copies->found(&anonymous, -1, copies->arg);
	copies_note(copies, &anonymous);
}

void copies_note_fork(struct copies *copies, const struct zibs_sideband *fork)
{
	copies->forks[copies->fork_count++ % RECENT_FORKS] = *fork;
	for (size_t at = 0; at < copies->watched->len; at++)
		disinherit(copies, &g_array_index(copies->watched, struct zibs_sideband, at), fork);
}

/* The process may have forked since the look. */
static void begin_watch(struct copies *copies, const struct zibs_sideband *code)
{
	g_array_append_vals(copies->watched, code, 1);
	for (size_t at = 0; at < MIN(copies->fork_count, RECENT_FORKS); at++)
		disinherit(copies, code, &copies->forks[at]);
}

static void end_watch(struct copies *copies, const struct zibs_sideband *anonymous)
{
	for (size_t at = copies->watched->len; at--;) {
		const struct zibs_sideband *code =
			&g_array_index(copies->watched, struct zibs_sideband, at);

		if (code->pid == anonymous->pid && code->map.start == anonymous->map.start)
			g_array_remove_index_fast(copies->watched, at);
	}
}

static void pass_on(struct copies *copies, struct result *result)
{
	struct original *original = &result->original;
	g_autofree char *name = g_strdup_printf(JIT_PREFIX "%u]", original->map.pid);

	if (original->fd < 0) {
		original->map.map.binary.name = name;
		end_watch(copies, &original->map);
	} else if (!result->backdated) {
		begin_watch(copies, &original->map);
	} else if (is_superseded(copies, result)) {
		return;
	}
	copies->found(&original->map, original->fd, copies->arg);
}

static gboolean has_paused(void *pid G_GNUC_UNUSED, void *history, void *now_ns)
{
	return ((struct history *)history)->latest_ns + PAUSE_NS < *(uint64_t *)now_ns;
}

static void collect_results(struct copies *copies)
{
	for (struct result *result; (result = g_async_queue_try_pop(copies->results));)
		g_ptr_array_add(copies->waiting, result);
}

static void hand_over_fresh(struct copies *copies)
{
	if (!copies->fresh->len)
		return;
	/* If there can be no thread, such code counts as generated. */
	copies->thread = copies->thread ?: g_thread_try_new("zibs-copies", follow, copies, NULL);
	if (copies->thread)
		g_async_queue_push(copies->batches, g_array_copy(copies->fresh));
	g_array_set_size(copies->fresh, 0);
}

void copies_step(struct copies *copies)
{
	uint64_t now_ns = zibs_now_ns();

	for (size_t at = 0; at < copies->waiting->len; at++)
		pass_on(copies, copies->waiting->pdata[at]);
	g_ptr_array_set_size(copies->waiting, 0);
	collect_results(copies);
	hand_over_fresh(copies);
	if (now_ns - copies->swept_ns > NSEC_PER_SEC) {
		g_hash_table_foreach_remove(copies->histories, has_paused, &now_ns);
		copies->swept_ns = now_ns;
	}
}

void copies_stop(struct copies *copies)
{
	hand_over_fresh(copies);
	copies->stopped = true;
	if (!copies->thread)
		return;
	g_async_queue_push(copies->batches, copies);
	g_thread_join(g_steal_pointer(&copies->thread));
	collect_results(copies);
}

void copies_destroy(struct copies *copies)
{
	g_array_set_size(copies->fresh, 0);
	copies_stop(copies);
	g_hash_table_unref(copies->histories);
	g_array_unref(copies->fresh);
	g_array_unref(copies->watched);
	g_ptr_array_unref(copies->waiting);
	g_async_queue_unref(copies->batches);
	g_async_queue_unref(copies->results);
	g_array_unref(copies->suspects);
	originals_release(&copies->originals);
	g_free(copies);
}
