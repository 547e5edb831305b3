// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/errors.h"
#include "lib/sampler/budget.h"
#include "lib/sampler/perf_attach.h"
#include "lib/sampler/perf_merge.h"
#include "lib/sampler/switch_stacks.h"
#include "lib/sampler/sysfile.h"
#include "lib/sampler/thread_poll.h"
#include "lib/sampler/wall_clock.h"
#include "lib/util.h"

#define LOCK_PARTS 4 /* one of which is the wall clock's */
#define MOST_LOCK_BYTES (512ULL << 20)
#define MOST_RING_BYTES (8UL << 20)
#define LEAST_STACK_RING_BYTES (256UL << 10)
/* Between looks at /proc: where all stacks come from there, and where only the rarer ones do. */
#define POLLED_INTERVAL_MS 10
#define SAMPLED_INTERVAL_MS 31

struct zibs_wall_clock {
	const struct zibs_source_context *context;
	struct zibs_event *event;
	struct zibs_perf_rings switches; /* with forks, exits and, if they are traced, wake-ups */
	struct zibs_waking_tracepoint waking;
	struct zibs_switch_stacks stacks;
	struct zibs_threads threads;
	struct zibs_thread_poll poll;
	struct zibs_sink counter;     /* counts the samples on their way to the next */
	const struct zibs_sink *sink; /* during a drain */
	uint64_t now_ns;	      /* up to which this drain reads */
	uint64_t lost;
	bool wants_all;
	bool must_list; /* forks may have been lost */
};

uint64_t zibs_wall_clock_reserve(struct zibs_limits *limits)
{
	uint64_t user_bytes = limits->user_lock_bytes / LOCK_PARTS;
	uint64_t process_bytes = limits->process_lock_bytes / LOCK_PARTS;

	if (limits->process_lock_bytes == ZIBS_NO_LIMIT)
		return MOST_LOCK_BYTES / limits->recorders;
	limits->user_lock_bytes -= user_bytes;
	limits->process_lock_bytes -= process_bytes;
	return MIN(process_bytes + user_bytes / limits->recorders, MOST_LOCK_BYTES);
}

/* Its samples belong to no CPU, so all are counted under the last. */
static struct zibs_unit_totals *totals_of(const struct zibs_wall_clock *wall)
{
	return zibs_source_totals(wall->context, wall->event->index, wall->context->cpu_limit - 1);
}

static int count_sample(const struct zibs_sample *sample, void *arg)
{
	struct zibs_wall_clock *wall = arg;

	totals_of(wall)->delivered++;
	return wall->sink->sample(sample, wall->sink->arg);
}

/* The largest that fits into @lock_bytes on each CPU, with its control page. */
static size_t ring_bytes_within(const struct zibs_plan *plan, uint64_t lock_bytes, size_t least)
{
	size_t bytes = MOST_RING_BYTES;

	while (bytes > least && (bytes + ZIBS_PAGE_BYTES) * plan->limits.sideband_cpus > lock_bytes)
		bytes /= 2;
	return bytes;
}

/* A failure leaves @perf closed. */
static int attach(const struct zibs_wall_clock *wall, struct zibs_perf_rings *perf,
		  const struct perf_event_attr *attr, size_t ring_bytes)
{
	return zibs_perf_attach_target(perf, attr, wall->context->plan->target, false, ring_bytes,
				       wall->context->epoll_fd);
}

static int open_stacks(struct zibs_wall_clock *wall, uint64_t lock_bytes)
{
	struct zibs_switch_stacks *stacks = &wall->stacks;
	struct zibs_plan *plan = wall->context->plan;
	int ret = 0;

	stacks->event = wall->event;
	stacks->max_frames =
		zibs_sysfile_number(PERF_MAX_STACK_DEPTH, "/proc/sys/kernel/perf_event_max_stack");
	for (enum zibs_switch_pace pace = 0; !ret && pace < ZIBS_SWITCH_PACES; pace++) {
		struct perf_event_attr attr =
			zibs_switch_stacks_attr(wall->event, pace, plan->unwound_bytes);

		ret = attach(wall, &stacks->events[pace], &attr,
			     ring_bytes_within(plan, lock_bytes / ZIBS_SWITCH_PACES,
					       LEAST_STACK_RING_BYTES));
	}
	if (ret)
		zibs_perf_rings_close(&stacks->events[ZIBS_EVERY_SWITCH]);
	return ret;
}

static int open_switches(struct zibs_wall_clock *wall, bool traced, uint64_t lock_bytes)
{
	const struct zibs_plan *plan = wall->context->plan;
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	size_t ring_bytes = zibs_budget_chosen_ring_bytes(plan) ?:
				    ring_bytes_within(plan, lock_bytes, ZIBS_RING_BYTES_MIN);

	if (traced) {
		attr = zibs_perf_attr(PERF_TYPE_TRACEPOINT, wall->waking.id);
		attr.sample_type |= PERF_SAMPLE_RAW;
		attr.sample_period = 1;
	}
	attr.exclude_kernel = !traced;
	attr.context_switch = attr.task = attr.comm = attr.comm_exec = 1;
	attr.watermark = 1;
	attr.wakeup_watermark = ring_bytes / 4;
	wall->threads.wakeups_traced = traced;
	return attach(wall, &wall->switches, &attr, ring_bytes);
}

static int add_event(struct zibs_wall_clock *wall, struct zibs_error *err)
{
	struct zibs_plan *plan = wall->context->plan;

	if (plan->target->cpus_named && !plan->target->bound)
		return zibs_fail(
			err, -EINVAL, "leave out the list of CPUs",
			"threads move between CPUs, so their waits cannot be timed on only some");
	if (plan->event_count == ZIBS_SAMPLER_MAX_EVENTS)
		return zibs_fail(err, -EINVAL, "name fewer events",
				 "a recording takes at most %d events, and the wall clock is one",
				 ZIBS_SAMPLER_MAX_EVENTS);
	wall->event = &plan->events[plan->event_count];
	*wall->event = (struct zibs_event){
		.index = plan->event_count++,
		.kind = ZIBS_EVENT_WALL,
		.name = "wall-clock",
		.flags = ZIBS_SAMPLER_STACKS | ZIBS_EVENT_UNWOUND |
			 (plan->events->flags & ZIBS_SAMPLER_USER_ONLY),
	};
	return 0;
}

static int open_events(struct zibs_wall_clock *wall, uint64_t lock_bytes, struct zibs_error *err)
{
	struct zibs_notes *notes = &wall->context->plan->notes;
	int ret = open_stacks(wall, lock_bytes * 2 / 3);

	if (ret) {
		wall->event->flags |= ZIBS_WALL_POLLED;
		zibs_note(
			notes,
			"stacks of waits are read from /proc 100 times a second, so short waits may have none; %s",
			zibs_is_denial(ret) ?
				"one at each switch needs root, or perf_event_paranoid of 1 or less" :
				"raise `ulimit -l` and `ulimit -n` for one at each switch");
	} else {
		wall->poll.only_helps = true;
		lock_bytes /= 3;
	}
	if (zibs_waking_find(&wall->waking) && !open_switches(wall, true, lock_bytes))
		return 0;
	wall->event->flags |= ZIBS_WALL_UNTRACED;
	zibs_note(
		notes,
		"wakers are inferred from the order of switches; exact ones need root, and tracefs mounted on /sys/kernel/tracing");
	ret = open_switches(wall, false, lock_bytes);
	if (ret)
		return zibs_fail(err, ret,
				 zibs_is_denial(ret) ?
					 "run as root, or lower kernel.perf_event_paranoid" :
					 "raise `ulimit -l` and `ulimit -n`",
				 "perf_event cannot report context switches: %s", strerror(-ret));
	return 0;
}

int zibs_wall_clock_open(const struct zibs_source_context *context, uint64_t lock_bytes,
			 struct zibs_wall_clock **ret, struct zibs_error *err)
{
	struct zibs_wall_clock *wall = calloc(1, sizeof(*wall));
	int code;

	*ret = wall;
	if (!wall || zibs_threads_init(&wall->threads, context->cpu_limit))
		return zibs_fail_memory(err);
	wall->context = context;
	code = add_event(wall, err) ?: open_events(wall, lock_bytes, err);
	if (code)
		return code;
	context->plan->per_task_events |= (uint32_t)zibs_target_has_tasks(context->plan->target)
					  << wall->event->index;
	for (uint32_t cpu = 0; cpu < context->cpu_limit; cpu++) {
		struct zibs_unit_totals *totals =
			zibs_source_totals(context, wall->event->index, cpu);

		totals->nmi_ns = totals->nmi_ns_others = totals->empty_nmis = ZIBS_UNKNOWN;
	}
	wall->counter = (struct zibs_sink){ .sample = count_sample, .arg = wall };
	wall->threads.event = wall->event;
	wall->threads.sink = &wall->counter;
	wall->poll.copy_bytes = context->plan->unwound_bytes;
	return 0;
}

void zibs_wall_clock_close(struct zibs_wall_clock *wall)
{
	if (!wall)
		return;
	zibs_perf_rings_close(&wall->switches);
	for (size_t i = 0; i < ZIBS_SWITCH_PACES; i++)
		zibs_perf_rings_close(&wall->stacks.events[i]);
	zibs_threads_release(&wall->threads);
	free(wall);
}

int zibs_wall_clock_start(struct zibs_wall_clock *wall)
{
	uint64_t start_ns = zibs_now_ns();

	wall->stacks.window_start_ns = start_ns;
	zibs_perf_rings_enable(&wall->stacks.events[wall->stacks.pace], true);
	zibs_perf_rings_enable(&wall->switches, true);
	return zibs_threads_list(&wall->threads, wall->context->plan->target, start_ns);
}

void zibs_wall_clock_stop(struct zibs_wall_clock *wall)
{
	uint64_t lost = 0;

	wall->now_ns = zibs_now_ns();
	zibs_perf_rings_enable(&wall->switches, false);
	zibs_perf_rings_enable(&wall->stacks.events[wall->stacks.pace], false);
	for (size_t i = 0; i < wall->switches.ring_count; i++)
		lost += zibs_perf_rings_read(&wall->switches, i).lost;
	totals_of(wall)->lost[ZIBS_LOSS_RING_FULL] = MAX(lost, wall->lost);
}

void zibs_wall_clock_mark(struct zibs_wall_clock *wall)
{
	if (wall->switches.enabled)
		wall->now_ns = zibs_now_ns();
}

static int take_switch(struct zibs_wall_clock *wall, const struct perf_event_header *record,
		       size_t ring)
{
	const struct zibs_perf_id *id = zibs_perf_id(record);
	uint32_t cpu = wall->switches.rings[ring].cpu;
	struct zibs_sample place;
	bool has_stack;

	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return zibs_threads_switch_in(&wall->threads, id, cpu);
	has_stack = zibs_switch_stacks_find(&wall->stacks, ring, id, &place);
	return zibs_threads_switch_out(&wall->threads, id, cpu,
				       record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
				       has_stack ? &place : NULL);
}

static void take_wakeup(struct zibs_wall_clock *wall, const struct perf_event_header *record)
{
	struct zibs_wakeup wakeup = { 0 };
	struct zibs_thread *woken = zibs_threads_find(
		&wall->threads, zibs_waking_parse(&wall->waking, record, &wakeup));

	if (woken)
		woken->wakeup = wakeup;
}

static int take_fork(struct zibs_wall_clock *wall, const struct zibs_perf_fork *fork)
{
	/* A thread that was named alone does not pass its events on. */
	if (zibs_tasks_has(&wall->context->plan->target->tids, (pid_t)fork->parent_tid))
		return 0;
	return zibs_threads_fork(&wall->threads,
				 &(struct zibs_perf_id){ fork->pid, fork->tid, fork->time_ns });
}

static int take_record(const struct perf_event_header *record, size_t ring, void *arg)
{
	struct zibs_wall_clock *wall = arg;
	__u64 *lost = &totals_of(wall)->lost[ZIBS_LOSS_RING_FULL];

	/* It takes a while to disable all events. */
	if (!wall->switches.enabled && zibs_perf_id(record)->time_ns > wall->now_ns)
		return 0;
	switch (record->type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return take_switch(wall, record, ring);
	case PERF_RECORD_SAMPLE:
		take_wakeup(wall, record);
		return 0;
	case PERF_RECORD_FORK:
		return take_fork(wall, (const void *)record);
	case PERF_RECORD_COMM:
		return record->misc & PERF_RECORD_MISC_COMM_EXEC ?
			       zibs_threads_exec(&wall->threads, zibs_perf_id(record)) :
			       0;
	case PERF_RECORD_EXIT:
		return zibs_threads_exit(&wall->threads, zibs_perf_id(record),
					 wall->switches.rings[ring].cpu);
	case PERF_RECORD_LOST:
		wall->lost += ((const struct zibs_perf_lost *)record)->count;
		*lost = MAX(*lost, wall->lost);
		return 0;
	default:
		return 0;
	}
}

static int take_loss(uint64_t start_ns, uint64_t end_ns, void *arg)
{
	struct zibs_wall_clock *wall = arg;

	wall->must_list = true;
	return zibs_threads_lose(&wall->threads, start_ns, end_ns);
}

int zibs_wall_clock_drain(struct zibs_wall_clock *wall, const struct zibs_sink *sink)
{
	wall->sink = sink;
	wall->switches.merge_until_ns = wall->now_ns;
	return zibs_perf_rings_merge(&wall->switches, take_record, take_loss, wall) ?:
		       zibs_threads_advance(&wall->threads, wall->now_ns);
}

int zibs_wall_clock_take_timer(struct zibs_wall_clock *wall, const struct zibs_sample *sample)
{
	return zibs_threads_take_timer(&wall->threads, sample);
}

void zibs_wall_clock_want_all(struct zibs_wall_clock *wall)
{
	wall->wants_all = true;
}

int zibs_wall_clock_flush(struct zibs_wall_clock *wall)
{
	struct zibs_plan *plan = wall->context->plan;
	struct zibs_threads *threads = &wall->threads;
	int ret = zibs_threads_flush(threads, wall->now_ns,
				     wall->wants_all || !wall->switches.enabled);

	wall->wants_all = false;
	if (ret || !wall->switches.enabled)
		return ret;
	zibs_switch_stacks_set_pace(&wall->stacks, wall->now_ns);
	if (wall->must_list)
		ret = zibs_threads_list(threads, plan->target, zibs_now_ns());
	wall->must_list = false;
	ret = ret ?: zibs_threads_poll(threads, &wall->poll, wall->now_ns);
	if (wall->poll.denied)
		zibs_note(
			&plan->notes,
			"some waits have no stack, since zibs may not read their threads; run as root, or see kernel.yama.ptrace_scope");
	return ret;
}

static int revive(struct zibs_perf_rings *perf, const struct zibs_cpu_change *change)
{
	if (!perf->ring_count || zibs_perf_rings_revived(perf, change))
		return 0;
	return zibs_perf_rings_revive(perf, change) ? -EAGAIN : 0;
}

/* A task's own events outlast a CPU's absence. */
int zibs_wall_clock_replug(struct zibs_wall_clock *wall, const struct zibs_cpu_change *change)
{
	int ret;

	if (!change->stay || zibs_target_has_tasks(wall->context->plan->target) ||
	    change->cpu >= wall->context->cpu_limit)
		return 0;
	ret = revive(&wall->switches, change);
	for (size_t i = 0; !ret && i < ZIBS_SWITCH_PACES; i++)
		ret = revive(&wall->stacks.events[i], change);
	return take_loss(change->after_ns, zibs_now_ns(), wall) ?: ret;
}

int zibs_wall_clock_recapture(struct zibs_wall_clock *wall, const struct zibs_target *tasks)
{
	int ret = zibs_perf_attach_tasks(&wall->switches, tasks, false);

	for (size_t i = 0; !ret && i < ZIBS_SWITCH_PACES && wall->stacks.events[i].ring_count; i++)
		ret = zibs_perf_attach_tasks(&wall->stacks.events[i], tasks, false);
	wall->must_list = true;
	return ret;
}

int zibs_wall_clock_interval_ms(const struct zibs_wall_clock *wall)
{
	if (wall->event->flags & ZIBS_WALL_POLLED)
		return POLLED_INTERVAL_MS;
	return wall->stacks.pace == ZIBS_SOME_SWITCHES ? SAMPLED_INTERVAL_MS : 0;
}
