// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>

#include "lib/sampler/sysfile.h"
#include "lib/sampler/wakers.h"
#include "lib/util.h"

#define WAKING "/sys/kernel/tracing/events/sched/sched_waking/"
#define TID_FIELD " pid;\toffset:"

/* Every tracepoint's data has common_flags here, with these bits. */
#define FLAGS_OFFSET 2
#define IN_HARDIRQ 0x08
#define IN_SOFTIRQ 0x10

/* A switch this near to the wait's end says more than that some other thread was running. */
#define NEAR_SWITCH_NS 200000
/* A woken thread seldom waits longer for a CPU. */
#define FARTHEST_SWITCH_NS (5 * NSEC_PER_MSEC)

struct waking_sample {
	struct perf_event_header header;
	struct zibs_perf_id id;
	uint32_t size;
	uint8_t data[];
};

void zibs_wakeup_put(const struct zibs_wakeup *wakeup, struct zibs_sample *wait)
{
	if (wakeup->source != ZIBS_WAKER_NONE)
		zibs_wall_set(wait, ZIBS_WALL_WAKER_SOURCE, wakeup->source);
	if (wakeup->source != ZIBS_WAKER_TRACED && wakeup->source != ZIBS_WAKER_INFERRED)
		return;
	zibs_wall_set(wait, ZIBS_WALL_WAKER_PID, wakeup->pid);
	zibs_wall_set(wait, ZIBS_WALL_WAKER_TID, wakeup->tid);
}

void zibs_wakeup_clear(struct zibs_sample *wait)
{
	for (int reg = ZIBS_WALL_WAKER_PID; reg <= ZIBS_WALL_WAKER_SOURCE; reg++) {
		wait->reg_mask &= ~(1U << reg);
		wait->regs[reg] = 0;
	}
}

bool zibs_waking_find(struct zibs_waking_tracepoint *tracepoint)
{
	char format[2048];
	const char *field;

	zibs_sysfile_read(format, sizeof(format), WAKING "format");
	field = strstr(format, TID_FIELD);
	if (!field)
		return false;
	tracepoint->tid_offset = strtoul(field + strlen(TID_FIELD), NULL, 10);
	tracepoint->id = zibs_sysfile_number(0, WAKING "id");
	return tracepoint->id;
}

uint32_t zibs_waking_parse(const struct zibs_waking_tracepoint *tracepoint,
			   const struct perf_event_header *record, struct zibs_wakeup *wakeup)
{
	const struct waking_sample *sample = (const void *)record;
	uint32_t woken;

	if (sample->size < tracepoint->tid_offset + sizeof(woken))
		return 0;
	memcpy(&woken, sample->data + tracepoint->tid_offset, sizeof(woken));
	*wakeup = (struct zibs_wakeup){ sample->id.time_ns, sample->id.pid, sample->id.tid,
					ZIBS_WAKER_TRACED };
	/* A soft interrupt may be any device's, or deliver what its thread just sent to loopback.
	 */
	if (sample->data[FLAGS_OFFSET] & IN_HARDIRQ || !wakeup->tid)
		wakeup->source = ZIBS_WAKER_INTERRUPT;
	else if (sample->data[FLAGS_OFFSET] & IN_SOFTIRQ)
		wakeup->source = ZIBS_WAKER_INFERRED;
	return woken;
}

int zibs_last_runs_init(struct zibs_last_runs *runs, size_t cpu_limit)
{
	runs->cpus = calloc(cpu_limit, sizeof(*runs->cpus));
	runs->cpu_limit = cpu_limit;
	return runs->cpus ? 0 : -ENOMEM;
}

void zibs_last_runs_release(struct zibs_last_runs *runs)
{
	free(runs->cpus);
}

/* Return: how long before @end_ns it last gave a sign of having woken someone. */
static uint64_t distance_ns(const struct zibs_last_run *run, uint64_t end_ns)
{
	uint64_t since_switch_ns = end_ns - MIN(end_ns, run->id.time_ns);

	return run->goes_on ? MIN(since_switch_ns, NEAR_SWITCH_NS) : since_switch_ns;
}

/* The waker ran during the wait, and most likely just before its end. */
struct zibs_wakeup zibs_last_runs_infer_waker(const struct zibs_last_runs *runs,
					      const struct zibs_sample *wait, uint64_t start_ns,
					      uint64_t end_ns)
{
	bool on_futex = wait->reg_mask >> ZIBS_WALL_FUTEX & 1;
	struct zibs_wakeup best = { 0 };
	uint64_t best_ns = UINT64_MAX;

	for (const struct zibs_last_run *run = runs->cpus; run < runs->cpus + runs->cpu_limit;
	     run++) {
		uint64_t ns = distance_ns(run, end_ns);

		if (run->id.tid == wait->tid || ns > FARTHEST_SWITCH_NS ||
		    (!run->goes_on && run->id.time_ns <= start_ns))
			continue;
		/* Few futexes are shared between processes. */
		if (on_futex && run->id.pid != wait->pid)
			ns += FARTHEST_SWITCH_NS;
		if (ns < best_ns) {
			best = (struct zibs_wakeup){ 0, run->id.pid, run->id.tid,
						     ZIBS_WAKER_INFERRED };
			best_ns = ns;
		}
	}
	return best;
}
