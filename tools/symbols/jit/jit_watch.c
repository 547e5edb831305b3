// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary/sources.h"
#include "symbols/jit/jit_watch.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/runtime.h"

/* An address that is used again has no name for about so long. */
#define LOOK_INTERVAL_NS (10 * NSEC_PER_MSEC)
/* With many processes the looks are further apart, and take no more than 1% of a CPU. */
#define LOOK_COST_RATIO 100
/* Each holds up to four descriptors. The maps of any others are read when the recording ends. */
#define LIVING_MAX 1024

struct jit_watch {
	GHashTable *told;  /* the recorder's: pids that the thread knows of */
	GAsyncQueue *news; /* of side-band records with their names; the watch itself ends them */
	GThread *thread;
	GHashTable *living; /* the thread's: runtimes by pid */
	GPtrArray *ended;
	size_t spent;	   /* on their maps */
	uint64_t named_ns; /* when the user's choice of processes was looked up, or 0 if there is
			      none */
};

struct jit_watch *jit_watch_create(bool named)
{
	struct jit_watch *watch = g_new(struct jit_watch, 1);

	*watch = (struct jit_watch){
		.named_ns = named ? zibs_now_ns() : 0,
		.told = g_hash_table_new(NULL, NULL),
		.news = g_async_queue_new_full(g_free),
		.living = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)runtime_destroy),
		.ended = g_ptr_array_new_with_free_func((GDestroyNotify)runtime_destroy),
	};
	return watch;
}

static void look_at_all(struct jit_watch *watch, bool last)
{
	GHashTableIter iterator;
	void *runtime;

	g_hash_table_iter_init(&iterator, watch->living);
	while (g_hash_table_iter_next(&iterator, NULL, &runtime)) {
		runtime_look(runtime, last);
		if (last || (runtime_has_ended(runtime) && runtime_has_code(runtime))) {
			g_ptr_array_add(watch->ended, runtime);
			g_hash_table_iter_steal(&iterator);
		} else if (runtime_has_ended(runtime)) {
			g_hash_table_iter_remove(&iterator);
		}
	}
}

static void take_news(struct jit_watch *watch, const struct zibs_sideband *change)
{
	struct runtime *runtime = g_hash_table_lookup(watch->living, GUINT_TO_POINTER(change->pid));
	bool forks = change->kind == ZIBS_SIDEBAND_FORK;

	if (!runtime && g_hash_table_size(watch->living) < LIVING_MAX) {
		void *parent = GUINT_TO_POINTER(forks ? change->fork.parent_pid : 0);

		runtime = runtime_create((pid_t)change->pid,
					 g_hash_table_lookup(watch->living, parent), &watch->spent);
		g_hash_table_insert(watch->living, GUINT_TO_POINTER(change->pid), runtime);
	}
	/* The mappings that were there before the recording have no time. */
	if (runtime && !forks)
		runtime_note_mapping(runtime, change,
				     watch->named_ns ? MAX(watch->named_ns, change->time_ns) : 0);
}

static void *follow(void *arg)
{
	struct jit_watch *watch = arg;
	uint64_t due_ns = 0;

	for (;;) {
		uint64_t now_ns = zibs_now_ns(), cpu_ns;
		void *news = g_hash_table_size(watch->living) ?
				     g_async_queue_timeout_pop(
					     watch->news, (MAX(due_ns, now_ns) - now_ns) / 1000) :
				     g_async_queue_pop(watch->news);

		if (news == watch)
			return NULL;
		if (news) {
			take_news(watch, news);
			g_free(news);
			continue;
		}
		cpu_ns = zibs_clock_ns(CLOCK_THREAD_CPUTIME_ID);
		look_at_all(watch, false);
		cpu_ns = zibs_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
		due_ns = zibs_now_ns() +
			 CLAMP(cpu_ns * LOOK_COST_RATIO, LOOK_INTERVAL_NS, 10 * LOOK_INTERVAL_NS);
	}
}

static void tell(struct jit_watch *watch, const struct zibs_sideband *change)
{
	const char *name = change->kind == ZIBS_SIDEBAND_MAP ? change->map.binary.name : "";
	struct zibs_sideband *copy = g_malloc(sizeof(*copy) + strlen(name) + 1);

	*copy = *change;
	if (*name)
		copy->map.binary.name = memcpy(copy + 1, name, strlen(name) + 1);
	g_hash_table_add(watch->told, GUINT_TO_POINTER(change->pid));
	g_async_queue_push(watch->news, copy);
	/* If there can be no thread, the maps are read when the recording ends. */
	watch->thread = watch->thread ?: g_thread_try_new("zibs-jit", follow, watch, NULL);
}

static bool was_told(const struct jit_watch *watch, uint32_t pid)
{
	return g_hash_table_contains(watch->told, GUINT_TO_POINTER(pid));
}

void jit_watch_note(struct jit_watch *watch, const struct zibs_sideband *change)
{
	const struct zibs_binary *binary = &change->map.binary;
	bool forks = change->kind == ZIBS_SIDEBAND_FORK && change->pid != change->fork.parent_pid;

	if (forks || change->kind == ZIBS_SIDEBAND_EXEC)
		g_hash_table_remove(watch->told, GUINT_TO_POINTER(change->pid));
	if (forks && was_told(watch, change->fork.parent_pid))
		tell(watch, change);
	if (change->kind != ZIBS_SIDEBAND_MAP || !change->map.executable)
		return;
	if (is_generated(binary) ? !was_told(watch, change->pid) :
				   maps_jvm(binary) || jitdump_is_announced_by(change))
		tell(watch, change);
}

static void stop(struct jit_watch *watch)
{
	if (!watch->thread)
		return;
	g_async_queue_push(watch->news, watch);
	g_thread_join(g_steal_pointer(&watch->thread));
}

void jit_watch_finish(struct jit_watch *watch, struct jit_history *history)
{
	stop(watch);
	look_at_all(watch, true);
	history->spent += watch->spent;
	for (size_t at = 0; at < watch->ended->len; at++)
		runtime_pour(watch->ended->pdata[at], history);
	g_ptr_array_set_size(watch->ended, 0);
}

void jit_watch_destroy(struct jit_watch *watch)
{
	stop(watch);
	g_hash_table_unref(watch->told);
	g_async_queue_unref(watch->news);
	g_hash_table_unref(watch->living);
	g_ptr_array_unref(watch->ended);
	g_free(watch);
}
