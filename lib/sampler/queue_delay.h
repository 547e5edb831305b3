/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A switch record tells when a thread got a CPU, but not when it was woken. Without the tracepoint
 * that does, the kernel's total of the thread's time in run queues shows how much of its waits was
 * really for a CPU. That time is spread evenly over the thread's next waits.
 */
#ifndef ZIBS_QUEUE_DELAY_H
#define ZIBS_QUEUE_DELAY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

/* All zero suits a thread that was just born. */
struct zibs_queue_delay {
	bool unmeasured_past; /* the kernel's total holds time that is not ours to count */
	uint64_t counted_ns;  /* of the kernel's total */
	uint64_t total_ns;
	uint64_t read_ns;
	uint64_t wakeups; /* since then */
	uint64_t each_ns;
};

static inline uint64_t zibs_queue_delay_owed(const struct zibs_queue_delay *delay)
{
	return delay->total_ns - MIN(delay->total_ns, delay->counted_ns);
}

static inline void zibs_queue_delay_update(struct zibs_queue_delay *delay, uint64_t total_ns,
					   uint64_t now_ns)
{
	if (delay->unmeasured_past)
		delay->counted_ns = total_ns;
	delay->unmeasured_past = false;
	delay->total_ns = total_ns;
	delay->each_ns = zibs_queue_delay_owed(delay) / MAX(delay->wakeups, 1);
	delay->wakeups = 0;
	delay->read_ns = now_ns;
}

/* Return: how much of a wait to count as runnable. The caller adds that to @counted_ns. */
static inline uint64_t zibs_queue_delay_take(struct zibs_queue_delay *delay, uint64_t wait_ns)
{
	delay->wakeups++;
	return MIN(MIN(delay->each_ns, zibs_queue_delay_owed(delay)), wait_ns);
}

#endif
