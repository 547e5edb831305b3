// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/sampler/tasks.h"
#include "lib/sampler/thread_states.h"
#include "lib/stack.h"
#include "lib/util.h"

/* A longer wait is poured in pieces, of which only the last can name the waker. */
#define LONGEST_PIECE_NS (10 * NSEC_PER_SEC)
#define STRATUM_PATIENCE_NS (2 * NSEC_PER_SEC)
/* The timer comes unevenly, so this much running time is kept for its later samples. */
#define RUNNING_RESERVE_NS (10 * NSEC_PER_MSEC)
/* A thread can be woken while it is still on its way off the CPU. */
#define EARLY_WAKEUP_NS 50000

int zibs_threads_init(struct zibs_threads *threads, size_t cpu_limit)
{
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): of pointers, in pages that few tids touch */
	threads->by_tid = calloc(ZIBS_PID_LIMIT, sizeof(*threads->by_tid));
	return threads->by_tid ? zibs_last_runs_init(&threads->last_runs, cpu_limit) : -ENOMEM;
}

static void forget_place(struct zibs_thread *thread)
{
	struct zibs_sample *wait = &thread->wait;

	free((void *)wait->stack);
	*wait = (struct zibs_sample){ wait->event, .pid = wait->pid, .tid = wait->tid,
				      .flags = ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_NO_CPU };
	thread->looked_ns = 0;
}

static void destroy_thread(struct zibs_threads *threads, struct zibs_thread *thread)
{
	if (threads->by_tid[thread->wait.tid] == thread)
		threads->by_tid[thread->wait.tid] = NULL;
	forget_place(thread);
	zibs_strata_destroy(thread->strata);
	free(thread);
}

void zibs_threads_release(struct zibs_threads *threads)
{
	for (size_t i = 0; i < threads->count; i++)
		destroy_thread(threads, threads->all[i]);
	free((void *)threads->all);
	free((void *)threads->by_tid);
	zibs_last_runs_release(&threads->last_runs);
}

struct zibs_thread *zibs_threads_find(const struct zibs_threads *threads, uint32_t tid)
{
	return tid < ZIBS_PID_LIMIT ? threads->by_tid[tid] : NULL;
}

/* The idle task reads 0, as do tasks of other pid namespaces, and one that has exited reads -1. */
static bool is_thread(const struct zibs_perf_id *id)
{
	return id->tid && id->tid < ZIBS_PID_LIMIT;
}

static int create_thread(struct zibs_threads *threads, const struct zibs_perf_id *id,
			 struct zibs_thread start)
{
	struct zibs_thread *thread;

	if (zibs_array_reserve((void *)&threads->all, &threads->capacity, threads->count + 1,
			       sizeof(void *)))
		return -ENOMEM;
	thread = malloc(sizeof(*thread));
	if (!thread)
		return -ENOMEM;
	*thread = start;
	thread->since_ns = thread->heard_ns = id->time_ns;
	thread->wait = (struct zibs_sample){ threads->event, .pid = id->pid, .tid = id->tid };
	forget_place(thread);
	if (id->time_ns < threads->lost_until_ns)
		thread->certainty = ZIBS_THREAD_LOST;
	threads->by_tid[id->tid] = threads->all[threads->count++] = thread;
	return 0;
}

int zibs_threads_add(struct zibs_threads *threads, const struct zibs_perf_id *id)
{
	if (!is_thread(id) || zibs_threads_find(threads, id->tid))
		return 0;
	return create_thread(threads, id,
			     (struct zibs_thread){ ZIBS_STATE_BLOCKED, ZIBS_THREAD_UNSEEN,
						   .delay.unmeasured_past = true });
}

static struct zibs_sample interval(struct zibs_sample sample, enum zibs_thread_state state,
				   uint64_t start_ns, uint64_t duration_ns)
{
	sample.time_ns = start_ns;
	sample.period = duration_ns;
	zibs_wall_set(&sample, ZIBS_WALL_DURATION, duration_ns);
	if (state != ZIBS_STATE_UNKNOWN)
		zibs_wall_set(&sample, ZIBS_WALL_STATE, state);
	return sample;
}

static int pour_without_stack(const struct zibs_threads *threads, const struct zibs_thread *thread,
			      enum zibs_thread_state state, uint64_t start_ns, uint64_t duration_ns)
{
	struct zibs_sample sample = { threads->event, .pid = thread->wait.pid,
				      .tid = thread->wait.tid,
				      .flags = ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_NO_CPU };

	sample = interval(sample, state, start_ns, duration_ns);
	return duration_ns ? threads->sink->sample(&sample, threads->sink->arg) : 0;
}

/* Return: for how long a thread that was off the CPU up to @now_ns had been waiting for one. */
static uint64_t queued_ns(const struct zibs_threads *threads, struct zibs_thread *thread,
			  uint64_t now_ns, bool is_over)
{
	uint64_t woken_ns = thread->wakeup.time_ns, all_ns = now_ns - thread->since_ns;

	if (thread->state == ZIBS_STATE_RUNNABLE)
		return all_ns;
	if (!threads->wakeups_traced)
		return zibs_queue_delay_take(&thread->delay, all_ns);
	if (!woken_ns || woken_ns > now_ns || (!is_over && woken_ns < thread->since_ns))
		return 0;
	return MIN(now_ns - woken_ns, all_ns);
}

static int account_wait(const struct zibs_threads *threads, struct zibs_thread *thread,
			uint64_t now_ns, bool is_over)
{
	struct zibs_wait wait;

	/* The thread moved on before its stack had been read to the end. */
	if (thread->looked_ns > now_ns)
		forget_place(thread);
	wait = (struct zibs_wait){ thread->wait,
				   .runnable_ns = queued_ns(threads, thread, now_ns, is_over),
				   .preempted = thread->state == ZIBS_STATE_RUNNABLE,
				   .polled = thread->looked_ns };
	wait.sample.time_ns = thread->since_ns;
	wait.blocked_ns = now_ns - thread->since_ns - wait.runnable_ns;
	zibs_wall_set(&wait.sample, ZIBS_WALL_WAITS, is_over);
	if (is_over)
		zibs_wakeup_put(&thread->wakeup, &wait.sample);
	thread->delay.counted_ns += wait.runnable_ns;
	thread->since_ns = now_ns;
	return zibs_strata_add(&thread->strata, &wait, threads->sink);
}

/* Accounts for a thread's time up to @now_ns. @is_over says that its state ends there. */
static int account(const struct zibs_threads *threads, struct zibs_thread *thread, uint64_t now_ns,
		   bool is_over)
{
	uint64_t start_ns = thread->since_ns;

	if (now_ns <= start_ns)
		return 0;
	if (thread->certainty == ZIBS_THREAD_LOST) {
		thread->since_ns = now_ns;
		return pour_without_stack(threads, thread, ZIBS_STATE_UNKNOWN, start_ns,
					  now_ns - start_ns);
	}
	if (thread->state == ZIBS_STATE_RUNNING) {
		thread->running_ns += now_ns - start_ns;
		thread->since_ns = now_ns;
		return 0;
	}
	return account_wait(threads, thread, now_ns, is_over);
}

/* Once a loss is over, its threads are like those that were there at the start. */
static int recover(const struct zibs_threads *threads, struct zibs_thread *thread, uint64_t now_ns)
{
	int ret;

	if (thread->certainty != ZIBS_THREAD_LOST || now_ns < threads->lost_until_ns)
		return 0;
	ret = account(threads, thread, threads->lost_until_ns, false);
	thread->state = ZIBS_STATE_BLOCKED;
	thread->certainty = ZIBS_THREAD_UNSEEN;
	return ret;
}

/* A record has come that only a thread that was, or was not, on a CPU can have. */
static int hear_from(const struct zibs_threads *threads, struct zibs_thread *thread,
		     uint64_t now_ns, bool was_running)
{
	int ret = recover(threads, thread, now_ns);

	if (thread->certainty == ZIBS_THREAD_LOST || thread->certainty == ZIBS_THREAD_ENDED)
		return ret;
	if (thread->certainty == ZIBS_THREAD_UNSEEN || thread->certainty == ZIBS_THREAD_GUESSED) {
		if (was_running)
			thread->state = ZIBS_STATE_RUNNING;
		else if (thread->state == ZIBS_STATE_RUNNING)
			thread->state = ZIBS_STATE_RUNNABLE;
	}
	thread->certainty = ZIBS_THREAD_FOLLOWED;
	thread->heard_ns = now_ns;
	return ret;
}

int zibs_threads_fork(struct zibs_threads *threads, const struct zibs_perf_id *id)
{
	struct zibs_thread *known = zibs_threads_find(threads, id->tid);

	/* A thread that was born while we attached is told twice, or was listed already. */
	if (!is_thread(id) || (known && known->certainty != ZIBS_THREAD_ENDED))
		return 0;
	return create_thread(threads, id, (struct zibs_thread){ .state = ZIBS_STATE_RUNNABLE });
}

/* The old program's stacks must not stand for the new one's waits, nor the other way round. */
int zibs_threads_exec(struct zibs_threads *threads, const struct zibs_perf_id *id)
{
	struct zibs_thread *thread = zibs_threads_find(threads, id->tid);
	int ret;

	if (!thread)
		return 0;
	ret = zibs_strata_flush(thread->strata, UINT64_MAX, threads->sink);
	zibs_strata_destroy(thread->strata);
	thread->strata = NULL;
	return ret;
}

int zibs_threads_exit(struct zibs_threads *threads, const struct zibs_perf_id *id, uint32_t cpu)
{
	struct zibs_thread *thread = zibs_threads_find(threads, id->tid);
	int ret;

	if (!thread || thread->certainty == ZIBS_THREAD_ENDED)
		return 0;
	ret = hear_from(threads, thread, id->time_ns, true) ?:
		      account(threads, thread, id->time_ns, true);
	zibs_last_runs_note(&threads->last_runs, cpu, id, false);
	thread->certainty = ZIBS_THREAD_ENDED;
	return ret;
}

static int set_place(struct zibs_thread *thread, const struct zibs_sample *place)
{
	struct zibs_sample *wait = &thread->wait;
	uint64_t futex;

	wait->stack = zibs_stack_duplicate(place->stack);
	if (!wait->stack)
		return -ENOMEM;
	wait->ip = place->ip;
	wait->flags = place->flags | ZIBS_SAMPLE_NO_CPU;
	if (zibs_wall_get(place, ZIBS_WALL_FUTEX, &futex))
		zibs_wall_set(wait, ZIBS_WALL_FUTEX, futex);
	return 0;
}

int zibs_threads_switch_out(struct zibs_threads *threads, const struct zibs_perf_id *id,
			    uint32_t cpu, bool preempted, const struct zibs_sample *place)
{
	struct zibs_thread *thread = zibs_threads_find(threads, id->tid);
	int ret = thread ? hear_from(threads, thread, id->time_ns, true) : 0;

	/* A thread with two events tells of each switch twice. */
	if (ret || !thread || thread->certainty != ZIBS_THREAD_FOLLOWED ||
	    thread->state != ZIBS_STATE_RUNNING)
		return ret;
	/*
	 * Copying a stack takes some microseconds, which a sleep or an answer does not wait for.
	 * Unless they count as waiting, such a wait seems shorter than those that it stands for.
	 */
	ret = account(threads, thread, place ? MIN(place->time_ns, id->time_ns) : id->time_ns,
		      true);
	zibs_last_runs_note(&threads->last_runs, cpu, id, false);
	thread->state = preempted ? ZIBS_STATE_RUNNABLE : ZIBS_STATE_BLOCKED;
	if (thread->wakeup.time_ns + EARLY_WAKEUP_NS < id->time_ns)
		thread->wakeup = (struct zibs_wakeup){ 0 };
	forget_place(thread);
	return ret || !place ? ret : set_place(thread, place);
}

int zibs_threads_switch_in(struct zibs_threads *threads, const struct zibs_perf_id *id,
			   uint32_t cpu)
{
	int ret = zibs_threads_add(threads, id);
	struct zibs_thread *thread = zibs_threads_find(threads, id->tid);

	if (ret || !thread)
		return ret;
	ret = hear_from(threads, thread, id->time_ns, false);
	if (ret || thread->certainty != ZIBS_THREAD_FOLLOWED || thread->state == ZIBS_STATE_RUNNING)
		return ret;
	if (!threads->wakeups_traced && thread->wait.stack)
		thread->wakeup = zibs_last_runs_infer_waker(&threads->last_runs, &thread->wait,
							    thread->since_ns, id->time_ns);
	ret = account(threads, thread, id->time_ns, true);
	zibs_last_runs_note(&threads->last_runs, cpu, id, true);
	thread->state = ZIBS_STATE_RUNNING;
	thread->wakeup = (struct zibs_wakeup){ 0 };
	forget_place(thread);
	return ret;
}

int zibs_threads_lose(struct zibs_threads *threads, uint64_t start_ns, uint64_t end_ns)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < threads->count; i++) {
		struct zibs_thread *thread = threads->all[i];

		if (thread->certainty == ZIBS_THREAD_ENDED)
			continue;
		if (thread->certainty == ZIBS_THREAD_FOLLOWED)
			ret = account(threads, thread, start_ns, false);
		thread->certainty = ZIBS_THREAD_LOST;
		thread->wakeup = (struct zibs_wakeup){ 0 };
		thread->delay = (struct zibs_queue_delay){ .unmeasured_past = true };
		forget_place(thread);
	}
	threads->lost_until_ns = MAX(threads->lost_until_ns, end_ns);
	return ret;
}

int zibs_threads_advance(struct zibs_threads *threads, uint64_t now_ns)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < threads->count; i++) {
		struct zibs_thread *thread = threads->all[i];
		bool is_new = thread->certainty == ZIBS_THREAD_GUESSED;

		/* No record has contradicted what /proc said after the last drain. */
		if (is_new)
			thread->certainty = ZIBS_THREAD_FOLLOWED;
		if (thread->certainty == ZIBS_THREAD_MISSING)
			thread->certainty = ZIBS_THREAD_ENDED;
		ret = recover(threads, thread, now_ns);
		/* A first piece has the unwinder read the binaries, while their process lives. */
		if (!ret && thread->certainty == ZIBS_THREAD_FOLLOWED &&
		    (is_new || thread->state == ZIBS_STATE_RUNNING ||
		     thread->since_ns + LONGEST_PIECE_NS < now_ns))
			ret = account(threads, thread, now_ns, false);
	}
	return ret;
}

int zibs_threads_take_timer(struct zibs_threads *threads, const struct zibs_sample *sample)
{
	struct zibs_thread *thread = zibs_threads_find(threads, sample->tid);
	struct zibs_sample running = *sample;

	if (!thread || !thread->running_ns)
		return 0;
	running.event = threads->event;
	running = interval(running, ZIBS_STATE_RUNNING, sample->time_ns,
			   MIN(sample->period, thread->running_ns));
	thread->running_ns -= running.period;
	return threads->sink->sample(&running, threads->sink->arg);
}

/* The running time that the timer did not see, as in the kernel for a user without privilege. */
static int flush_running(const struct zibs_threads *threads, struct zibs_thread *thread, bool all)
{
	uint64_t unseen_ns = thread->running_ns - (all ? 0 : RUNNING_RESERVE_NS);

	if (!all && thread->running_ns < 2 * RUNNING_RESERVE_NS)
		return 0;
	thread->running_ns -= unseen_ns;
	return pour_without_stack(threads, thread, ZIBS_STATE_RUNNING, thread->since_ns - unseen_ns,
				  unseen_ns);
}

static int flush_thread(const struct zibs_threads *threads, struct zibs_thread *thread,
			uint64_t now_ns, bool all)
{
	bool has_ended = thread->certainty == ZIBS_THREAD_ENDED;
	uint64_t before_ns = now_ns - MIN(now_ns, STRATUM_PATIENCE_NS);
	int ret = all && !has_ended ? account(threads, thread, now_ns, false) : 0;

	all |= has_ended;
	ret = ret ?: flush_running(threads, thread, all);
	return ret   ?:
		       zibs_strata_flush(thread->strata, all ? UINT64_MAX : before_ns,
					 threads->sink);
}

int zibs_threads_flush(struct zibs_threads *threads, uint64_t now_ns, bool all)
{
	size_t kept = 0;
	int ret = 0;

	for (size_t i = 0; i < threads->count; i++) {
		struct zibs_thread *thread = threads->all[i];

		ret = ret ?: flush_thread(threads, thread, now_ns, all);
		if (thread->certainty == ZIBS_THREAD_ENDED)
			destroy_thread(threads, thread);
		else
			threads->all[kept++] = thread;
	}
	threads->count = kept;
	return ret;
}
