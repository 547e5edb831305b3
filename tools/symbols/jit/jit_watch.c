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
	uint64_t named_ns;	    /* when the user's choice of processes was looked up, or 0 */
	_Atomic uint64_t needed_ns; /* processes that ended earlier can be forgotten */
	_Atomic bool stopped;
	GMutex lock;	    /* of the rest, which the recorder never waits for */
	GHashTable *living; /* runtimes by pid */
	GQueue ended;	    /* oldest first */
	size_t spent;	    /* on their maps */
};

struct jit_watch *jit_watch_create(bool named)
{
	struct jit_watch *watch = g_new(struct jit_watch, 1);

	*watch = (struct jit_watch){
		.named_ns = named ? zibs_now_ns() : 0,
		.told = g_hash_table_new(NULL, NULL),
		.news = g_async_queue_new_full(g_free),
		.living = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)runtime_destroy),
	};
	g_mutex_init(&watch->lock);
	return watch;
}

static void look_at_all(struct jit_watch *watch, bool last)
{
	GHashTableIter iterator;
	void *runtime;

	g_hash_table_iter_init(&iterator, watch->living);
	while (g_hash_table_iter_next(&iterator, NULL, &runtime)) {
		runtime_look(runtime, last);
		if (runtime_ended_ns(runtime) && (last || runtime_has_code(runtime))) {
			g_queue_push_tail(&watch->ended, runtime);
			g_hash_table_iter_steal(&iterator);
		} else if (runtime_ended_ns(runtime)) {
			g_hash_table_iter_remove(&iterator);
		}
	}
	while (watch->ended.head && runtime_ended_ns(watch->ended.head->data) < watch->needed_ns)
		runtime_destroy(g_queue_pop_head(&watch->ended));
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

/* Return: when the next look is due. */
static uint64_t look_and_pace(struct jit_watch *watch)
{
	uint64_t cpu_ns = zibs_thread_cpu_ns();

	look_at_all(watch, false);
	cpu_ns = zibs_thread_cpu_ns() - cpu_ns;
	return zibs_now_ns() +
	       CLAMP(cpu_ns * LOOK_COST_RATIO, LOOK_INTERVAL_NS, 10 * LOOK_INTERVAL_NS);
}

static void *follow(void *arg)
{
	struct jit_watch *watch = arg;
	uint64_t due_ns = 0;
	bool any_lives = false;

	for (;;) {
		uint64_t wait_ns = due_ns - MIN(due_ns, zibs_now_ns());
		void *news = any_lives ? g_async_queue_timeout_pop(watch->news, wait_ns / 1000) :
					 g_async_queue_pop(watch->news);

		if (news == watch)
			return NULL;
		g_mutex_lock(&watch->lock);
		if (news)
			take_news(watch, news);
		else
			due_ns = look_and_pace(watch);
		any_lives = g_hash_table_size(watch->living);
		g_mutex_unlock(&watch->lock);
		g_free(news);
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

void jit_watch_forget_before(struct jit_watch *watch, uint64_t time_ns)
{
	watch->needed_ns = time_ns;
}

void jit_watch_stop(struct jit_watch *watch)
{
	watch->stopped = true;
	if (!watch->thread)
		return;
	g_async_queue_push(watch->news, watch);
	g_thread_join(g_steal_pointer(&watch->thread));
}

void jit_watch_pour(struct jit_watch *watch, struct jit_history *history)
{
	GHashTableIter iterator;
	void *runtime;

	g_mutex_lock(&watch->lock);
	/* Only the end of the run is worth disturbing every JVM for, out of its turn. */
	look_at_all(watch, watch->stopped);
	history->spent += watch->spent;
	for (const GList *link = watch->ended.head; link; link = link->next)
		runtime_pour(link->data, history);
	g_hash_table_iter_init(&iterator, watch->living);
	while (g_hash_table_iter_next(&iterator, NULL, &runtime))
		runtime_pour(runtime, history);
	g_mutex_unlock(&watch->lock);
}

void jit_watch_destroy(struct jit_watch *watch)
{
	jit_watch_stop(watch);
	g_hash_table_unref(watch->told);
	g_async_queue_unref(watch->news);
	g_hash_table_unref(watch->living);
	g_queue_clear_full(&watch->ended, (GDestroyNotify)runtime_destroy);
	g_mutex_clear(&watch->lock);
	g_free(watch);
}
