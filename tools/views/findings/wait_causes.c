// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/intern.h"
#include "lib/util.h"
#include "views/findings/wait_causes.h"

#define LEAST_SHARE 0.1	  /* of the elapsed time, and of the time that all threads ran */
#define WORKING_SHARE 0.1 /* of the busiest thread's running time */
#define REPEATED_WAITS 5
#define LEAST_SINGLE_NS 1e8 /* any program's start has a few shorter waits */
#define LONGEST_CHAIN 64
/* A wait's chain is followed at one moment for each so much of it. */
#define MOMENT_NS (2 * NSEC_PER_MSEC)
#define MOST_MOMENTS 32

#define CAUSE_KEY_WORDS 2

struct charges {
	const struct wait_graph *graph;
	struct map causes; /* a lock's identity, or the end of a chain -> struct wait_cause */
	struct map parts;  /* a cause's index, a role and an activity -> nanoseconds */
};

static bool is_blocked_on(const struct activity *activity, enum zibs_wait_kind kind)
{
	return activity->state == ZIBS_STATE_BLOCKED && activity->kind == kind;
}

/* No thread chooses these waits, so they are never a way to be idle. */
static bool is_forced(const struct activity *activity)
{
	return is_blocked_on(activity, ZIBS_WAIT_LOCK) || is_blocked_on(activity, ZIBS_WAIT_DISK) ||
	       is_blocked_on(activity, ZIBS_WAIT_PAGE_FAULT);
}

/* A chain that ends in poll or on a condition ends in a thread that has nothing to do. */
static bool can_be_cause(const struct activity *activity)
{
	return activity->symbol &&
	       (activity->state == ZIBS_STATE_RUNNING || is_blocked_on(activity, ZIBS_WAIT_DISK) ||
		is_blocked_on(activity, ZIBS_WAIT_PAGE_FAULT) ||
		is_blocked_on(activity, ZIBS_WAIT_SLEEP) ||
		is_blocked_on(activity, ZIBS_WAIT_PIPE) ||
		is_blocked_on(activity, ZIBS_WAIT_NETWORK));
}

/* A variable is one lock wherever it is taken. Nameless locks are one if the same code takes them.
 */
static const char *lock_identity(const struct activity *activity)
{
	if (!is_blocked_on(activity, ZIBS_WAIT_LOCK))
		return NULL;
	if (!activity->lock || g_ascii_isdigit(*activity->lock))
		return activity->symbol;
	return intern_printf("%s+%u", activity->lock, (unsigned int)activity->lock_place);
}

static size_t charge(struct charges *charges, const char *lock, const struct activity *end,
		     const struct chain_link *waiter, double ns)
{
	size_t index = map_get_index(
		&charges->causes, (uint64_t[]){ (uintptr_t)lock, (uintptr_t)end }, CAUSE_KEY_WORDS);
	struct wait_cause *cause = map_value(&charges->causes, index);

	cause->is_lock = lock;
	cause->ns += ns;
	cause->busiest_ns = MAX(cause->busiest_ns, waiter->thread->running_ns);
	/* The threads are gone through one after another. */
	cause->threads += cause->last_thread != waiter->thread;
	cause->last_thread = waiter->thread;
	return index;
}

static void add_part(struct charges *charges, size_t cause, enum wait_role role,
		     const struct chain_link *link, double ns)
{
	const struct activity *activity = link->interval->activity;
	double *sum = map_get(&charges->parts, (uint64_t[]){ cause, role, (uintptr_t)activity }, 3);
	struct main_part *part =
		&((struct wait_cause *)map_value(&charges->causes, cause))->parts[role];

	*sum += ns;
	part->all_ns += ns;
	if (*sum > part->ns)
		*part = (struct main_part){ activity, link->thread->comm, *sum, part->all_ns };
}

/* Waiting for a CPU can befall any code, and so says nothing of what it does. */
static bool tells_something(const struct activity *activity)
{
	return activity->symbol && activity->state != ZIBS_STATE_RUNNABLE &&
	       !is_blocked_on(activity, ZIBS_WAIT_LOCK);
}

static size_t charge_lock(struct charges *charges, const struct chain_link *waiter,
			  uint64_t time_ns, double ns)
{
	size_t cause = charge(charges, lock_identity(waiter->interval->activity), NULL, waiter, ns);
	struct chain_link link = *waiter, holder = *waiter;

	add_part(charges, cause, ROLE_WAITER, waiter, ns);
	/* Those who got the lock before the waiter may have been waiting too, at that time. */
	for (int i = 0; i < LONGEST_CHAIN && wait_graph_follow(charges->graph, &link, time_ns); i++)
		if (is_blocked_on(holder.interval->activity, ZIBS_WAIT_LOCK))
			holder = link;
	if (tells_something(holder.interval->activity))
		add_part(charges, cause, ROLE_HOLDER, &holder, ns);
	if (tells_something(link.interval->activity))
		add_part(charges, cause, ROLE_END, &link, ns);
	return cause;
}

/* Return: SIZE_MAX if the chain leads to no cause. */
static size_t charge_chain(struct charges *charges, const struct chain_link *waiter,
			   uint64_t time_ns, double ns)
{
	bool ends_here = is_forced(waiter->interval->activity);
	struct chain_link link = *waiter;
	size_t cause;

	for (int i = 0; !ends_here && i < LONGEST_CHAIN; i++)
		ends_here = !wait_graph_follow(charges->graph, &link, time_ns) ||
			    is_blocked_on(link.interval->activity, ZIBS_WAIT_DISK);
	if (!can_be_cause(link.interval->activity))
		return SIZE_MAX;
	cause = charge(charges, NULL, link.interval->activity, waiter, ns);
	add_part(charges, cause, ROLE_END, &link, ns);
	if (link.thread != waiter->thread) {
		add_part(charges, cause, ROLE_WAITER, waiter, ns);
		((struct wait_cause *)map_value(&charges->causes, cause))->others_ns += ns;
	}
	return cause;
}

static void charge_wait(struct charges *charges, const struct chain_link *waiter)
{
	const struct interval *wait = waiter->interval;
	uint64_t moments = wait->waker ? MIN(1 + wait->duration_ns / MOMENT_NS, MOST_MOMENTS) : 1;
	uint64_t step_ns = MAX(wait->duration_ns / moments, 1);
	double ns = (double)wait->weight_ns / (double)moments;

	for (uint64_t i = 0; i < moments; i++) {
		uint64_t from_ns = wait->start_ns + i * step_ns;
		uint64_t time_ns = from_ns + hash_words(&from_ns, 1) % step_ns;
		size_t index = lock_identity(wait->activity) ?
				       charge_lock(charges, waiter, time_ns, ns) :
				       charge_chain(charges, waiter, time_ns, ns);
		struct wait_cause *cause;

		if (i || index == SIZE_MAX)
			continue;
		cause = map_value(&charges->causes, index);
		cause->waits += wait->waits;
		cause->samples++;
	}
}

static bool is_working(const struct wait_graph *graph, const struct thread_history *thread)
{
	return thread->running_ns >= WORKING_SHARE * graph->busiest_ns;
}

static uint64_t *count_of(struct map *counts, const struct interval *interval)
{
	return map_get(counts, &(uint64_t){ (uintptr_t)interval->activity }, 1);
}

/* A thread that does little, or waits for another only once or twice, is not held up by it. */
static void charge_thread(struct charges *charges, const struct thread_history *thread)
{
	const struct interval *first = (const void *)thread->intervals->data;
	const struct interval *end = first + thread->intervals->len;
	bool working = is_working(charges->graph, thread);
	struct map counts;

	map_init(&counts, 1, sizeof(uint64_t));
	for (const struct interval *wait = first; wait < end; wait++)
		*count_of(&counts, wait) += wait->waits;
	for (const struct interval *wait = first; wait < end; wait++) {
		if (!wait->selected || wait->activity->state != ZIBS_STATE_BLOCKED)
			continue;
		if (is_forced(wait->activity) ||
		    (working && (!wait->waker || *count_of(&counts, wait) >= REPEATED_WAITS)))
			charge_wait(charges, &(struct chain_link){ thread, wait });
	}
	map_release(&counts);
}

enum evidence {
	EVIDENCE_FIRM,
	EVIDENCE_REPEATED, /* a thread that does less than others chooses to wait, again and again
			    */
	EVIDENCE_SINGLE,   /* or only a few times, as for a test's length */
	EVIDENCE_NONE,
};

bool wait_cause_holds_up_others(const struct wait_cause *cause)
{
	return cause->is_lock || cause->others_ns >= LEAST_SHARE * cause->ns;
}

static enum evidence evidence_for(const struct wait_graph *graph, const struct wait_cause *cause)
{
	bool repeated = cause->waits >= REPEATED_WAITS;

	if (cause->ns < LEAST_SHARE * MAX(graph->elapsed_ns, graph->running_ns) ||
	    (!repeated && cause->ns < LEAST_SINGLE_NS))
		return EVIDENCE_NONE;
	if (wait_cause_holds_up_others(cause) || is_forced(cause->parts[ROLE_END].activity) ||
	    (repeated && 2 * cause->busiest_ns >= graph->busiest_ns))
		return EVIDENCE_FIRM;
	/* Beside threads that keep a CPU busy, it is housekeeping. */
	if (2 * graph->running_ns >= graph->elapsed_ns)
		return EVIDENCE_NONE;
	return repeated ? EVIDENCE_REPEATED : EVIDENCE_SINGLE;
}

/* Threads that sleep side by side delay nothing more than one does. */
static double rank_of(const struct wait_cause *cause)
{
	if (wait_cause_holds_up_others(cause) || is_forced(cause->parts[ROLE_END].activity))
		return cause->ns;
	return cause->ns / (double)cause->threads;
}

/* What a lock's holder waits for is told with the lock, and counts for it. */
static void merge_into_locks(GArray *causes)
{
	for (guint i = causes->len; i--;) {
		const struct wait_cause *end = &g_array_index(causes, struct wait_cause, i);

		for (guint j = 0; !end->is_lock && j < causes->len; j++) {
			struct wait_cause *lock = &g_array_index(causes, struct wait_cause, j);

			if (!lock->is_lock ||
			    lock->parts[ROLE_END].activity != end->parts[ROLE_END].activity)
				continue;
			lock->rank += end->rank;
			g_array_remove_index(causes, i);
			break;
		}
	}
}

static int compare_ranks(const void *first, const void *second)
{
	const struct wait_cause *a = first, *b = second;

	return ZIBS_COMPARE(b->rank, a->rank);
}

/* Only the causes with the best evidence that any has. */
static GArray *choose(const struct charges *charges)
{
	GArray *chosen = g_array_new(FALSE, FALSE, sizeof(struct wait_cause));

	for (enum evidence wanted = 0; wanted < EVIDENCE_NONE && !chosen->len; wanted++) {
		for (size_t i = 0; i < charges->causes.count; i++) {
			struct wait_cause *cause = map_value(&charges->causes, i);

			cause->rank = rank_of(cause);
			if (evidence_for(charges->graph, cause) == wanted)
				g_array_append_vals(chosen, cause, 1);
		}
	}
	merge_into_locks(chosen);
	g_array_sort(chosen, compare_ranks);
	return chosen;
}

GArray *wait_causes_find(const struct wait_graph *graph)
{
	struct charges charges = { graph };
	GArray *chosen;

	map_init(&charges.causes, CAUSE_KEY_WORDS, sizeof(struct wait_cause));
	map_init(&charges.parts, 3, sizeof(double));
	for (size_t i = 0; i < graph->threads.count; i++)
		charge_thread(&charges, map_value(&graph->threads, i));
	chosen = choose(&charges);
	map_release(&charges.causes);
	map_release(&charges.parts);
	return chosen;
}

double wait_causes_cpu_ns(const struct wait_graph *graph)
{
	double runnable_ns = 0;

	for (size_t i = 0; i < graph->threads.count; i++) {
		const struct thread_history *thread = map_value(&graph->threads, i);

		if (is_working(graph, thread))
			runnable_ns += thread->runnable_ns;
	}
	return 2 * runnable_ns >= MAX(graph->running_ns, graph->elapsed_ns) ? runnable_ns : 0;
}
