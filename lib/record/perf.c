// SPDX-License-Identifier: LGPL-2.1-or-later
/* The two sources that go through perf_event: IBS, and the timer with the core counters. */
#include <string.h>

#include "errors.h"
#include "record/budget.h"
#include "record/perf_event.h"
#include "record/perf_ibs.h"
#include "record/perf_stack.h"
#include "record/sysfile.h"
#include "util.h"

/* perf lifts a throttle at the next tick, but says so only when the task next runs. */
#define THROTTLE_MAX_NS (10 * NSEC_PER_MSEC)
#define TIME_SLACK_NS (20 * NSEC_PER_MSEC)

struct ring_state {
	uint64_t lost_reported;
	uint64_t throttled_ns;	 /* since when, or 0 */
	struct zibs_gap offline; /* not yet poured if it has an end */
};

struct stream {
	struct zibs_perf_event opened;
	struct ring_state *rings;
	const struct zibs_source_context *context;
	const struct zibs_sink *sink; /* during a drain */
	size_t max_frames;	      /* of the kernel's call chains */
	struct zibs_perf_stack stack; /* of the sample in hand */
};

struct perf {
	struct stream streams[ZIBS_SAMPLER_MAX_EVENTS];
	size_t count;
	bool running;
	uint64_t started_ns;
	uint64_t ran_ns; /* over all starts and stops */
};

static struct zibs_unit_totals *totals_of(const struct stream *stream, size_t ring)
{
	return zibs_source_totals(stream->context, stream->opened.event->index,
				  stream->opened.perf.rings[ring].cpu);
}

static void init_totals(const struct stream *stream)
{
	const struct perf_event_attr *attr = &stream->opened.perf.attr;

	for (size_t i = 0; i < stream->opened.perf.ring_count; i++) {
		struct zibs_unit_totals *totals = totals_of(stream, i);

		totals->nmi_ns = totals->nmi_ns_others = totals->empty_nmis = ZIBS_UNKNOWN;
		if (attr->exclude_kernel || attr->exclude_user || attr->config1)
			totals->filtered = ZIBS_UNKNOWN;
	}
}

static int open_events(struct perf *perf, const struct zibs_source_context *context, bool ibs,
		       struct zibs_error *err)
{
	struct zibs_plan *plan = context->plan;

	zibs_budget_perf_rings(plan, ibs, false);
	for (uint32_t i = 0; i < plan->event_count; i++) {
		struct stream *stream = &perf->streams[perf->count];
		int ret;

		if (zibs_event_is_ibs(&plan->events[i]) != ibs)
			continue;
		perf->count++;
		stream->context = context;
		if (plan->events[i].flags & ZIBS_SAMPLER_STACKS)
			stream->max_frames = zibs_sysfile_number(
				PERF_MAX_STACK_DEPTH, "/proc/sys/kernel/perf_event_max_stack");
		ret = zibs_perf_event_open(&stream->opened, context, &plan->events[i], err);
		if (ret)
			return ret;
		stream->rings = calloc(stream->opened.perf.ring_count, sizeof(*stream->rings));
		if (!stream->rings)
			return zibs_fail_memory(err);
	}
	for (size_t i = 0; i < perf->count; i++)
		init_totals(&perf->streams[i]);
	return 0;
}

static int open_ibs(void *state, const struct zibs_source_context *context, struct zibs_error *err)
{
	return open_events(state, context, true, err);
}

static int open_counters(void *state, const struct zibs_source_context *context,
			 struct zibs_error *err)
{
	return open_events(state, context, false, err);
}

static void perf_close(void *state)
{
	struct perf *perf = state;

	for (size_t i = 0; i < perf->count; i++) {
		zibs_perf_event_close(&perf->streams[i].opened);
		free(perf->streams[i].rings);
	}
}

static void enable_all(struct perf *perf, bool on)
{
	for (size_t i = 0; i < perf->count; i++)
		zibs_perf_rings_enable(&perf->streams[i].opened.perf, on);
	perf->running = on;
}

/* An event for a whole CPU gets its unit at once, or not at all. */
static int check_units_taken(const struct stream *stream, struct zibs_error *err)
{
	const struct zibs_perf_event *opened = &stream->opened;

	if (opened->per_task || !zibs_event_is_ibs(opened->event))
		return 0;
	for (size_t i = 0; i < opened->perf.ring_count; i++) {
		struct zibs_perf_tally counts = zibs_perf_rings_read(&opened->perf, i);

		if (counts.enabled_ns && !counts.running_ns)
			return zibs_perf_event_fail_busy(opened->event, opened->perf.rings[i].cpu,
							 err);
	}
	return 0;
}

static int perf_start(void *state, struct zibs_error *err)
{
	struct perf *perf = state;
	int ret = 0;

	enable_all(perf, true);
	perf->started_ns = zibs_now_ns();
	for (size_t i = 0; !ret && i < perf->count; i++)
		ret = check_units_taken(&perf->streams[i], err);
	if (ret)
		enable_all(perf, false);
	return ret;
}

/* Return: by how much @got_ns falls short, if by more than the clocks can differ. */
static uint64_t shortfall(uint64_t due_ns, uint64_t got_ns)
{
	return got_ns + TIME_SLACK_NS + due_ns / 100 < due_ns ? due_ns - got_ns : 0;
}

static void set_gap_total(struct zibs_unit_totals *totals, enum zibs_gap_cause cause, uint64_t ns)
{
	totals->gaps[cause] = !!ns;
	totals->gap_ns[cause] = ns;
}

/* perf drops a CPU's event for good when the CPU goes offline; only its times show it. */
static void settle_cpu(struct stream *stream, size_t ring, const struct zibs_perf_tally *counts,
		       uint64_t ran_ns, uint64_t now_ns)
{
	struct zibs_unit_totals *totals = totals_of(stream, ring);
	uint64_t offline_ns = shortfall(ran_ns, counts->enabled_ns);

	set_gap_total(totals, ZIBS_GAP_FOREIGN, shortfall(counts->enabled_ns, counts->running_ns));
	/* A cgroup's event is enabled only while the cgroup runs. */
	if (!offline_ns ||
	    (stream->context->plan->target->cgroup_fd >= 0 && !stream->opened.follower))
		return;
	set_gap_total(totals, ZIBS_GAP_OFFLINE, offline_ns);
	stream->rings[ring].offline =
		(struct zibs_gap){ stream->opened.event->index, stream->opened.perf.rings[ring].cpu,
				   ZIBS_GAP_OFFLINE, now_ns - offline_ns, now_ns };
}

/* Takes the final losses, and the time for which others had the hardware. */
static int settle(struct stream *stream, uint64_t ran_ns, uint64_t now_ns, struct zibs_error *err)
{
	const struct zibs_perf_event *opened = &stream->opened;
	uint64_t enabled_ns = UINT64_MAX;
	uint64_t running_ns = 0;

	for (size_t i = 0; i < opened->perf.ring_count; i++) {
		struct zibs_perf_tally counts = zibs_perf_rings_read(&opened->perf, i);
		__u64 *lost = &totals_of(stream, i)->lost[ZIBS_LOSS_RING_FULL];

		*lost = counts.lost > *lost ? counts.lost : *lost;
		enabled_ns = counts.enabled_ns < enabled_ns ? counts.enabled_ns : enabled_ns;
		running_ns += counts.running_ns;
		if (!opened->per_task)
			settle_cpu(stream, i, &counts, ran_ns, now_ns);
	}
	/* A task's event is enabled wherever the task runs, but runs only on its own CPU. */
	if (opened->per_task && stream->context->plan->target->cpus_named)
		return 0;
	if (opened->per_task && opened->event->kind != ZIBS_EVENT_TIMER)
		set_gap_total(totals_of(stream, 0), ZIBS_GAP_FOREIGN,
			      shortfall(enabled_ns, running_ns));
	if (!running_ns && enabled_ns > NSEC_PER_MSEC)
		return zibs_perf_event_fail_busy(opened->event, opened->perf.rings[0].cpu, err);
	return 0;
}

static int perf_stop(void *state, struct zibs_error *err)
{
	uint64_t now_ns = zibs_now_ns();
	struct perf *perf = state;
	int ret = 0;

	enable_all(perf, false);
	perf->ran_ns += now_ns - perf->started_ns;
	for (size_t i = 0; i < perf->count; i++)
		ret = settle(&perf->streams[i], perf->ran_ns, now_ns, err) ?: ret;
	return ret;
}

static void perf_mark(void *state)
{
	struct perf *perf = state;

	for (size_t i = 0; i < perf->count; i++)
		zibs_perf_rings_mark(&perf->streams[i].opened.perf);
}

static uint16_t flags_of(const struct perf_event_header *record)
{
	switch (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return ZIBS_SAMPLE_KERNEL;
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return ZIBS_SAMPLE_KERNEL | ZIBS_SAMPLE_GUEST;
	case PERF_RECORD_MISC_GUEST_USER:
		return ZIBS_SAMPLE_GUEST;
	default:
		return 0;
	}
}

/* @words: the registers' ABI and values, then the copy's room, its bytes and their number. */
static void unpack_user(struct stream *stream, const uint64_t *words)
{
	struct zibs_perf_user user = { .abi = words[0],
				       .reg_mask = stream->opened.perf.attr.sample_regs_user,
				       .regs = words + 1,
				       .keep_chain =
					       stream->opened.event->flags & ZIBS_EVENT_UNWOUND };

	if (user.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	words += 1 + __builtin_popcountll(user.reg_mask);
	user.room_bytes = words[0];
	user.copy = words + 1;
	user.copy_bytes = user.room_bytes ? words[1 + user.room_bytes / sizeof(*words)] : 0;
	zibs_perf_stack_set_user(&stream->stack, &user);
}

/* From the call chain on. Return: PERF_SAMPLE_RAW, which lies between the stack's parts. */
static const uint32_t *unpack_stack(struct stream *stream, const uint64_t *chain,
				    struct zibs_sample *sample)
{
	const uint32_t *raw = (const void *)(chain + 1 + chain[0]);
	size_t raw_bytes = zibs_event_is_ibs(sample->event) ? sizeof(*raw) + *raw : 0;

	zibs_perf_stack_set_chain(&stream->stack, chain + 1, chain[0], stream->max_frames);
	if (stream->opened.perf.attr.sample_type & PERF_SAMPLE_STACK_USER)
		unpack_user(stream, (const void *)((const char *)raw + raw_bytes));
	sample->stack = &stream->stack.stack;
	return raw;
}

/* Return: whether the sample is wanted. */
static bool unpack(struct stream *stream, const struct perf_event_header *record,
		   struct zibs_sample *sample)
{
	const struct {
		uint64_t ip;
		struct zibs_perf_id id;
		uint64_t more[];
	} *body = (const void *)(record + 1);
	const struct zibs_event *event = stream->opened.event;
	bool has_period = stream->opened.perf.attr.freq;
	/* Last in the record, where it is asked for. */
	const uint64_t *cgroup = (const uint64_t *)((const char *)record + record->size) - 1;
	const uint32_t *raw = (const void *)&body->more[has_period];

	sample->time_ns = body->id.time_ns;
	sample->period = has_period ? body->more[0] : event->period;
	/* A task that has exited has no number left, which perf writes as -1. */
	sample->pid = body->id.pid == UINT32_MAX ? 0 : body->id.pid;
	sample->tid = body->id.tid == UINT32_MAX ? sample->pid : body->id.tid;
	sample->flags = flags_of(record);
	if (stream->opened.follower &&
	    !zibs_follower_wants(stream->opened.follower, sample->pid, sample->tid, *cgroup))
		return false;
	if (event->flags & ZIBS_SAMPLER_STACKS)
		raw = unpack_stack(stream, &body->more[has_period], sample);
	if (zibs_event_is_ibs(event)) {
		sample->flags &= ZIBS_SAMPLE_GUEST;
		return zibs_perf_ibs_unpack(sample, raw + 1, *raw);
	}
	sample->ip = body->ip;
	/* A counter's interrupt can skid into the kernel. */
	return !(event->flags & ZIBS_SAMPLER_USER_ONLY && sample->flags & ZIBS_SAMPLE_KERNEL);
}

static int pour_sample(struct stream *stream, size_t ring, const struct perf_event_header *record)
{
	struct zibs_unit_totals *totals = totals_of(stream, ring);
	struct zibs_sample sample = { .event = stream->opened.event,
				      .cpu = stream->opened.perf.rings[ring].cpu };

	if (!unpack(stream, record, &sample)) {
		totals->filtered += totals->filtered != ZIBS_UNKNOWN;
		return 0;
	}
	totals->delivered++;
	return stream->sink->sample(&sample, stream->sink->arg);
}

static int end_throttle(struct stream *stream, size_t ring, uint64_t end_ns)
{
	struct zibs_unit_totals *totals = totals_of(stream, ring);
	struct zibs_gap gap = { stream->opened.event->index, stream->opened.perf.rings[ring].cpu,
				ZIBS_GAP_THROTTLE, stream->rings[ring].throttled_ns, end_ns };

	if (!gap.start_ns)
		return 0;
	if (gap.end_ns - gap.start_ns > THROTTLE_MAX_NS)
		gap.end_ns = gap.start_ns + THROTTLE_MAX_NS;
	stream->rings[ring].throttled_ns = 0;
	totals->gaps[ZIBS_GAP_THROTTLE]++;
	totals->gap_ns[ZIBS_GAP_THROTTLE] += gap.end_ns - gap.start_ns;
	return stream->sink->gap(&gap, stream->sink->arg);
}

static int pour_record(const struct perf_event_header *record, size_t ring, void *arg)
{
	struct stream *stream = arg;
	struct ring_state *state = &stream->rings[ring];
	__u64 *lost = &totals_of(stream, ring)->lost[ZIBS_LOSS_RING_FULL];
	int ret;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return pour_sample(stream, ring, record);
	case PERF_RECORD_LOST:
		state->lost_reported += ((const struct zibs_perf_lost *)record)->count;
		*lost = state->lost_reported > *lost ? state->lost_reported : *lost;
		return 0;
	case PERF_RECORD_THROTTLE:
		ret = end_throttle(stream, ring, zibs_perf_id(record)->time_ns);
		state->throttled_ns = zibs_perf_id(record)->time_ns;
		return ret;
	case PERF_RECORD_UNTHROTTLE:
		return end_throttle(stream, ring, zibs_perf_id(record)->time_ns);
	default:
		return 0;
	}
}

static int pour_last_gaps(struct stream *stream, size_t ring)
{
	struct zibs_gap offline = stream->rings[ring].offline;
	int ret = end_throttle(stream, ring, zibs_now_ns());

	stream->rings[ring].offline.end_ns = 0;
	return ret || !offline.end_ns ? ret : stream->sink->gap(&offline, stream->sink->arg);
}

static int drain_stream(struct stream *stream, bool running)
{
	struct zibs_follower *follower = stream->opened.follower;
	struct zibs_plan *plan = stream->context->plan;
	int ret = follower ? zibs_follower_update(follower) : 0;

	if (follower && zibs_follower_lost(follower)) {
		plan->forks_lost = zibs_follower_lost(follower);
		zibs_note(
			&plan->notes,
			"forks came too fast to follow: some of the target's children may count as filtered");
	}
	ret = ret ?: zibs_perf_rings_drain(&stream->opened.perf, pour_record, stream);
	if (stream->opened.perf.losses_uncounted)
		zibs_note(
			&plan->notes,
			"more samples may be lost than are counted: a ring filled on a CPU that zibs may not run on, and before Linux 6.0 that is the only place to ask; raise -m");
	for (size_t i = 0; !ret && !running && i < stream->opened.perf.ring_count; i++)
		ret = pour_last_gaps(stream, i);
	return ret;
}

static int perf_drain(void *state, const struct zibs_sink *sink)
{
	struct perf *perf = state;
	int ret = 0;

	for (size_t i = 0; !ret && i < perf->count; i++) {
		perf->streams[i].sink = sink;
		ret = drain_stream(&perf->streams[i], perf->running);
	}
	return ret;
}

#define PERF_SOURCE(open_function)                                                               \
	{                                                                                        \
		.state_size = sizeof(struct perf), .open = (open_function), .close = perf_close, \
		.start = perf_start, .stop = perf_stop, .mark = perf_mark, .drain = perf_drain   \
	}

const struct zibs_source_ops zibs_perf_source = PERF_SOURCE(open_ibs);
const struct zibs_source_ops zibs_counter_source = PERF_SOURCE(open_counters);
