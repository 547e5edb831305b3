// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/sampler/blocked_task.h"
#include "lib/sampler/sysfile.h"
#include "lib/sampler/thread_poll.h"
#include "lib/util.h"

#define MOST_READS 32 /* in one poll, beside those for threads of unknown state */
/* Beside perf's samples, every long wait is read, a few young ones, and none that has just begun.
 */
#define LONG_WAIT_NS (10 * NSEC_PER_MSEC)
#define YOUNG_WAIT_NS 250000
#define MOST_YOUNG_READS 2
#define DELAY_INTERVAL_NS (50 * NSEC_PER_MSEC)
#define SILENCE_NS NSEC_PER_SEC

static int add_process(struct zibs_threads *threads, pid_t pid, uint64_t since_ns)
{
	struct zibs_tasks tids = { 0 };
	int ret = zibs_tasks_add_threads(&tids, pid);

	for (size_t i = 0; !ret && i < tids.count; i++)
		ret = zibs_threads_add(threads,
				       &(struct zibs_perf_id){ pid, tids.ids[i], since_ns });
	zibs_tasks_release(&tids);
	return ret;
}

int zibs_threads_list(struct zibs_threads *threads, const struct zibs_target *target,
		      uint64_t since_ns)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_target_has_tasks(target) ? zibs_target_trees(target, &processes) :
						  zibs_target_processes(target, &processes);

	for (size_t i = 0; !ret && i < processes.count; i++)
		ret = add_process(threads, processes.ids[i], since_ns);
	for (size_t i = 0; !ret && i < target->tids.count; i++) {
		pid_t tid = target->tids.ids[i], pid = zibs_task_process(tid);

		if (pid > 0)
			ret = zibs_threads_add(threads,
					       &(struct zibs_perf_id){ pid, tid, since_ns });
	}
	zibs_tasks_release(&processes);
	return ret;
}

static void guess_state(struct zibs_thread *thread)
{
	char state = zibs_task_state((pid_t)thread->wait.tid);

	thread->state = state == 'R' ? ZIBS_STATE_RUNNING : ZIBS_STATE_BLOCKED;
	thread->certainty = state ? ZIBS_THREAD_GUESSED : ZIBS_THREAD_MISSING;
}

static int read_stack(struct zibs_thread *thread, struct zibs_thread_poll *poll)
{
	int ret = zibs_blocked_task_read(&thread->wait, poll->copy_bytes);

	thread->looked_ns = zibs_now_ns();
	poll->denied |= ret == -EPERM;
	return ret == -ENOMEM ? ret : 0;
}

/* The file has the thread's time on a CPU, and then that in run queues. */
static void read_delay(struct zibs_thread *thread, uint64_t now_ns)
{
	char text[96];
	const char *second;

	zibs_sysfile_read(text, sizeof(text), "/proc/%u/schedstat", thread->wait.tid);
	second = strchr(text, ' ');
	zibs_queue_delay_update(&thread->delay, second ? strtoull(second, NULL, 10) : 0, now_ns);
}

static bool lacks_stack(const struct zibs_thread *thread)
{
	return thread->state == ZIBS_STATE_BLOCKED && !thread->wait.stack && !thread->looked_ns;
}

static bool is_worth_reading(struct zibs_thread_poll *poll, uint64_t age_ns)
{
	if (!poll->only_helps || age_ns >= LONG_WAIT_NS)
		return true;
	return age_ns >= YOUNG_WAIT_NS && poll->young_reads++ < MOST_YOUNG_READS;
}

static bool lacks_delay(const struct zibs_queue_delay *delay, uint64_t now_ns)
{
	return (delay->wakeups || delay->unmeasured_past) &&
	       delay->read_ns + DELAY_INTERVAL_NS < now_ns;
}

/* A thread can go without a record, as when it calls exec and takes over its leader's number. */
static bool may_have_gone(const struct zibs_thread *thread, uint64_t now_ns)
{
	return thread->heard_ns + SILENCE_NS < now_ns &&
	       thread->wait.flags & (ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_KERNEL);
}

/* Return: how many things it read, or -ENOMEM. */
static int poll_thread(const struct zibs_threads *threads, struct zibs_thread *thread,
		       struct zibs_thread_poll *poll, uint64_t now_ns)
{
	int reads = 0;

	if (lacks_stack(thread) && is_worth_reading(poll, now_ns - MIN(now_ns, thread->since_ns))) {
		if (read_stack(thread, poll))
			return -ENOMEM;
		reads++;
	}
	if (!threads->wakeups_traced && lacks_delay(&thread->delay, now_ns)) {
		read_delay(thread, now_ns);
		reads++;
	}
	if (may_have_gone(thread, now_ns)) {
		thread->heard_ns = now_ns;
		if (!zibs_task_state((pid_t)thread->wait.tid))
			thread->certainty = ZIBS_THREAD_MISSING;
		reads++;
	}
	return reads;
}

int zibs_threads_poll(struct zibs_threads *threads, struct zibs_thread_poll *poll, uint64_t now_ns)
{
	int reads = 0;

	for (size_t i = 0; i < threads->count; i++) {
		struct zibs_thread *thread = threads->all[i];

		if (thread->certainty != ZIBS_THREAD_UNSEEN)
			continue;
		guess_state(thread);
		if (lacks_stack(thread) && read_stack(thread, poll))
			return -ENOMEM;
	}
	/* A poll that goes all the way round must not favour the same thread each time. */
	poll->next++;
	poll->young_reads = 0;
	for (size_t i = 0; i < threads->count && reads < MOST_READS; i++) {
		struct zibs_thread *thread = threads->all[poll->next++ % threads->count];
		int ret = thread->certainty == ZIBS_THREAD_FOLLOWED ?
				  poll_thread(threads, thread, poll, now_ns) :
				  0;

		if (ret < 0)
			return ret;
		reads += ret;
	}
	return 0;
}
