// SPDX-License-Identifier: LGPL-2.1-or-later
/* The two sources that go through perf_event: IBS, and the timer with the core counters. */
#include <string.h>
#include <sys/param.h>

#include "lib/errors.h"
#include "lib/sampler/budget.h"
#include "lib/sampler/perf_attach.h"
#include "lib/sampler/perf_event.h"
#include "lib/sampler/perf_ibs.h"
#include "lib/sampler/perf_stack.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

/* perf lifts a throttle at the next tick, but says so only when the task next runs. */
#define THROTTLE_MAX_NS (10 * NSEC_PER_MSEC)
#define TIME_SLACK_NS (20 * NSEC_PER_MSEC)

struct cpu_state {
	uint64_t lost_reported;
	uint64_t throttled_ns;	 /* since when, or 0 */
	struct zibs_gap absence; /* if it has a start: since then the CPU has had no event */
};

struct sample_body {
	uint64_t ip;
	struct zibs_perf_id id;
	uint64_t event_id;
	uint64_t more[];
};

struct throttle_record {
	struct perf_event_header header;
	uint64_t time_ns;
};

struct stream {
	struct zibs_perf_event opened;
	struct cpu_state *cpus; /* by number */
	const struct zibs_source_context *context;
	const struct zibs_sink *sink; /* during a drain */
	size_t max_frames;	      /* of the kernel's call chains */
	struct zibs_perf_stack stack; /* of the sample in hand */
	struct zibs_payload payload;  /* likewise */
};

struct perf {
	struct stream streams[ZIBS_SAMPLER_MAX_EVENTS];
	size_t count;
	bool running;
	uint64_t started_ns;
	uint64_t stopped_ns;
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

		if (zibs_event_is_ibs(&plan->events[i]) != ibs ||
		    plan->events[i].flags & ZIBS_EVENT_PROBE)
			continue;
		perf->count++;
		stream->context = context;
		if (plan->events[i].flags & ZIBS_SAMPLER_STACKS)
			stream->max_frames = zibs_sysfile_number(
				PERF_MAX_STACK_DEPTH, "/proc/sys/kernel/perf_event_max_stack");
		ret = zibs_perf_event_open(&stream->opened, context, &plan->events[i], err);
		if (ret)
			return ret;
		plan->per_task_events |= (uint32_t)stream->opened.per_task << i;
		stream->cpus = calloc(context->cpu_limit, sizeof(*stream->cpus));
		if (!stream->cpus)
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
		free(perf->streams[i].cpus);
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

/* Takes the final losses, and the time for which others had the hardware. */
static int settle(struct stream *stream, struct zibs_error *err)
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
			set_gap_total(totals_of(stream, i), ZIBS_GAP_FOREIGN,
				      shortfall(counts.enabled_ns, counts.running_ns));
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
	struct perf *perf = state;
	int ret = 0;

	perf->stopped_ns = zibs_now_ns();
	enable_all(perf, false);
	for (size_t i = 0; i < perf->count; i++)
		ret = settle(&perf->streams[i], err) ?: ret;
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

/* From the call chain on. Return: PERF_SAMPLE_RAW, which lies between the stack's parts. */
static const uint32_t *unpack_stack(struct stream *stream, const uint64_t *chain,
				    struct zibs_sample *sample)
{
	const uint32_t *raw = (const void *)(chain + 1 + chain[0]);
	size_t raw_bytes =
		stream->opened.perf.attr.sample_type & PERF_SAMPLE_RAW ? sizeof(*raw) + *raw : 0;

	zibs_perf_stack_set_chain(&stream->stack, chain + 1, chain[0], stream->max_frames);
	if (stream->opened.perf.attr.sample_type & PERF_SAMPLE_STACK_USER)
		zibs_perf_stack_take_user(&stream->stack, &stream->opened.perf.attr,
					  (const void *)((const char *)raw + raw_bytes),
					  sample->event->flags & ZIBS_EVENT_UNWOUND);
	sample->stack = &stream->stack.stack;
	return raw;
}

/* Return: whether the sample is wanted. */
static bool unpack(struct stream *stream, const struct perf_event_header *record,
		   struct zibs_sample *sample)
{
	const struct sample_body *body = (const void *)(record + 1);
	const struct zibs_event *event = stream->opened.event;
	bool has_period = stream->opened.perf.attr.sample_type & PERF_SAMPLE_PERIOD;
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
	if (event->flags & ZIBS_EVENT_PAYLOADS) {
		stream->payload = (struct zibs_payload){ (const uint8_t *)(raw + 1), *raw };
		sample->payload = &stream->payload;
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
	const struct sample_body *body = (const void *)(record + 1);

	/* The scheduler's tracepoints also go to the event of the task that they are about. */
	if (stream->opened.per_task && stream->opened.perf.attr.type != PERF_TYPE_TRACEPOINT &&
	    zibs_perf_attach_is_twin(&stream->opened.perf, ring, body->id.tid, body->event_id))
		return 0;
	if (!unpack(stream, record, &sample)) {
		totals->filtered += totals->filtered != ZIBS_UNKNOWN;
		return 0;
	}
	totals->delivered++;
	return stream->sink->sample(&sample, stream->sink->arg);
}

static int pour_gap(const struct stream *stream, const struct zibs_gap *gap)
{
	struct zibs_unit_totals *totals = zibs_source_totals(stream->context, gap->event, gap->cpu);

	totals->gaps[gap->cause]++;
	totals->gap_ns[gap->cause] += gap->end_ns - gap->start_ns;
	return stream->sink->gap(gap, stream->sink->arg);
}

static int end_throttle(struct stream *stream, uint32_t cpu, uint64_t end_ns)
{
	struct zibs_gap gap = { stream->opened.event->index, cpu, ZIBS_GAP_THROTTLE,
				stream->cpus[cpu].throttled_ns, end_ns };

	if (!gap.start_ns)
		return 0;
	if (gap.end_ns - gap.start_ns > THROTTLE_MAX_NS)
		gap.end_ns = gap.start_ns + THROTTLE_MAX_NS;
	stream->cpus[cpu].throttled_ns = 0;
	return pour_gap(stream, &gap);
}

static int pour_record(const struct perf_event_header *record, size_t ring, void *arg)
{
	struct stream *stream = arg;
	const struct throttle_record *throttle = (const void *)record;
	uint32_t cpu = stream->opened.perf.rings[ring].cpu;
	struct cpu_state *state = &stream->cpus[cpu];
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
		ret = end_throttle(stream, cpu, throttle->time_ns);
		state->throttled_ns = throttle->time_ns;
		return ret;
	case PERF_RECORD_UNTHROTTLE:
		return end_throttle(stream, cpu, throttle->time_ns);
	default:
		return 0;
	}
}

/* Pours the CPU's absence up to @end_ns, as far as sampling was on. It goes on from there. */
static int pour_absence(const struct perf *perf, struct stream *stream, uint32_t cpu,
			uint64_t end_ns)
{
	struct zibs_gap *absence = &stream->cpus[cpu].absence, gap = *absence;

	if (!gap.start_ns)
		return 0;
	absence->start_ns = MAX(gap.start_ns, end_ns);
	gap.start_ns = MAX(gap.start_ns, perf->started_ns);
	gap.end_ns = perf->running ? end_ns : MIN(end_ns, perf->stopped_ns);
	return gap.start_ns < gap.end_ns ? pour_gap(stream, &gap) : 0;
}

/* A CPU that is back, but has no event yet, may be running the target unseen. */
static int replug_stream(const struct perf *perf, struct stream *stream,
			 const struct zibs_cpu_change *change)
{
	struct zibs_gap *absence = &stream->cpus[change->cpu].absence;
	int ret;

	if (zibs_perf_rings_revived(&stream->opened.perf, change))
		return 0;
	ret = pour_absence(perf, stream, change->cpu, change->after_ns);
	*absence = (struct zibs_gap){ stream->opened.event->index, change->cpu,
				      change->stay ? ZIBS_GAP_FOLLOW : ZIBS_GAP_OFFLINE,
				      MAX(change->after_ns, absence->start_ns), 0 };
	if (ret || !change->stay)
		return ret;
	if (zibs_perf_rings_revive(&stream->opened.perf, change))
		return -EAGAIN;
	init_totals(stream);
	ret = pour_absence(perf, stream, change->cpu, zibs_now_ns());
	absence->start_ns = 0;
	return ret;
}

/* A task's own events outlast a CPU's absence. */
static int perf_replug(void *state, const struct zibs_cpu_change *change,
		       const struct zibs_sink *sink)
{
	struct perf *perf = state;
	int ret = 0;

	for (size_t i = 0; i < perf->count && (!ret || ret == -EAGAIN); i++) {
		struct stream *stream = &perf->streams[i];

		stream->sink = sink;
		if (stream->opened.follower && change->stay &&
		    zibs_follower_revive(stream->opened.follower, change))
			ret = -EAGAIN;
		if (!stream->opened.per_task &&
		    zibs_bit_test(stream->context->plan->target->cpus.bits, change->cpu))
			ret = replug_stream(perf, stream, change) ?: ret;
	}
	return ret;
}

static int perf_recapture(void *state, const struct zibs_target *tasks)
{
	struct perf *perf = state;
	int ret = 0;

	for (size_t i = 0; !ret && i < perf->count; i++) {
		if (perf->streams[i].opened.per_task)
			ret = zibs_perf_attach_tasks(&perf->streams[i].opened.perf, tasks, false);
	}
	return ret;
}

static int drain_stream(const struct perf *perf, struct stream *stream)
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
	if (follower && !zibs_follower_hears_all(follower))
		zibs_note(
			&plan->notes,
			"from inside a cgroup namespace, the samples of a sub-cgroup that lives for less than 0.2 s may count as filtered; record from the host");
	ret = ret ?: zibs_perf_rings_drain(&stream->opened.perf, pour_record, stream);
	if (stream->opened.perf.losses_uncounted)
		zibs_note(
			&plan->notes,
			"more samples may be lost than are counted: a ring filled on a CPU that zibs may not run on, and before Linux 6.0 that is the only place to ask; raise -m");
	for (uint32_t cpu = 0; !ret && !perf->running && cpu < stream->context->cpu_limit; cpu++)
		ret = end_throttle(stream, cpu, zibs_now_ns()) ?:
			      pour_absence(perf, stream, cpu, perf->stopped_ns);
	return ret;
}

static int perf_drain(void *state, const struct zibs_sink *sink)
{
	struct perf *perf = state;
	int ret = 0;

	for (size_t i = 0; !ret && i < perf->count; i++) {
		perf->streams[i].sink = sink;
		ret = drain_stream(perf, &perf->streams[i]);
	}
	return ret;
}

#define PERF_SOURCE(open_function)                                                               \
	{                                                                                        \
		.state_size = sizeof(struct perf), .open = (open_function), .close = perf_close, \
		.start = perf_start, .stop = perf_stop, .mark = perf_mark, .drain = perf_drain,  \
		.replug = perf_replug, .recapture = perf_recapture                               \
	}

const struct zibs_source_ops zibs_perf_source = PERF_SOURCE(open_ibs);
const struct zibs_source_ops zibs_counter_source = PERF_SOURCE(open_counters);
