// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/sampler/budget.h"
#include "lib/util.h"

/* 1% of a CPU, at 3 microseconds a sample. The timer and counters keep perf's usual rate. */
#define IBS_RATE_HZ 3333
#define COUNTER_RATE_HZ 4001
/* Of IBS's rate, what a timer beside it takes. Op needs more, since few of its samples miss. */
#define BESIDE_RATE_HZ 1000
/* The same share, at 10 microseconds for a sample with a deep stack to copy. */
#define UNWOUND_RATE_HZ 1000

/* On a busy machine the recorder gets half a CPU. It plans on a third, to have a reserve. */
#define DRAIN_NS_A_SECOND (NSEC_PER_SEC / 3)
/* With some to spare on what `make bench ONLY=record` measures. */
#define SAMPLE_DRAIN_NS 250
#define FRAMES_DRAIN_NS 750
#define COPY_DRAIN_NS_PER_KIB 2500
#define UNWOUND_DRAIN_NS 3333 /* in all */

/* Where an event must have a fixed period: the usual one, and how fast a busy CPU counts. */
static const struct {
	uint32_t period, period_max;
	uint64_t per_second;
} fixed[] = {
	[ZIBS_EVENT_OP] = { 1000000, ZIBS_OP_PERIOD_MAX, 8000000000 },
	[ZIBS_EVENT_FETCH] = { 250000, ZIBS_FETCH_PERIOD_MAX, 2000000000 },
	[ZIBS_EVENT_TIMER] = { .per_second = NSEC_PER_SEC },
	[ZIBS_EVENT_OTHER] = { .per_second = 8000000000 },
};

#define PERF_SAMPLE_BYTES 40
#define PERF_IBS_SAMPLE_BYTES 112
#define LIKELY_FRAMES_BYTES 256

#define RING_MS 500	  /* what a ring holds, if it can */
#define RING_MS_LEAST 200 /* below this, a default rate gives way */
#define RING_BYTES_LEAST (128UL << 10)
#define RING_BYTES_MOST (4UL << 20)
#define RING_STACK_COPIES_LEAST 16
#define COPIES_RING_BYTES_MOST (64UL << 20)
/* The long copies of -g make large rings. All of perf's together take what the module's may. */
#define UNWOUND_LOCK_BYTES (512ULL << 20)
/* Where rings are small, those copies are halved rather than let the rate fall below this. */
#define UNWOUND_RATE_HZ_LEAST 250
#define UNWOUND_BYTES_LEAST (31U << 10)
#define UNWOUND_RING_BYTES_LEAST (128UL << 10) /* holds three such */
#define FOLLOWER_RING_BYTES (128UL << 10)
#define SIDEBAND_RING_BYTES_LEAST (32UL << 10) /* the mappings of a large program's start */
/*
 * A program can map half a million times a second, at 100 bytes a record, and a busy machine holds
 * the recorder up for tens of milliseconds. The more CPUs it has, the likelier one is free.
 */
#define SIDEBAND_RING_BYTES_MOST (4UL << 20)
#define SIDEBAND_MACHINE_BYTES (64ULL << 20)
/* For perf's rings of all the ranks on a host, even where nothing limits locked memory. */
#define JOB_LOCK_BYTES (1ULL << 30)
#define OWN_RING_LIMIT "-m, without which zibs spares the machine's memory"

uint64_t zibs_budget_drain_ns(const struct zibs_plan *plan, uint32_t flags)
{
	if (flags & ZIBS_SAMPLER_STACK_COPY)
		return UNWOUND_DRAIN_NS +
		       (uint64_t)plan->stack_copy_bytes * COPY_DRAIN_NS_PER_KIB / 1024;
	if (flags & ZIBS_EVENT_UNWOUND)
		return UNWOUND_DRAIN_NS;
	return SAMPLE_DRAIN_NS + (flags & ZIBS_SAMPLER_STACKS ? FRAMES_DRAIN_NS : 0);
}

size_t zibs_budget_sample_bytes(const struct zibs_plan *plan, const struct zibs_event *event,
				bool module)
{
	size_t bytes = zibs_event_is_ibs(event) ? PERF_IBS_SAMPLE_BYTES : PERF_SAMPLE_BYTES;

	return (module ? sizeof(struct zibs_record_sample) : bytes) +
	       (event->flags & ZIBS_SAMPLER_STACKS ? LIKELY_FRAMES_BYTES : 0) +
	       zibs_plan_copy_bytes(plan, event->flags);
}

size_t zibs_budget_least_ring_bytes(const struct zibs_plan *plan, uint32_t flags)
{
	if (!(flags & ZIBS_SAMPLER_STACKS))
		return ZIBS_RING_BYTES_MIN;
	return 2 * (sizeof(struct zibs_record_sample) +
		    ZIBS_STACK_RECORD_ROOM(zibs_plan_copy_bytes(plan, flags)) +
		    ZIBS_STACK_WALK_ROOM(flags & ZIBS_EVENT_UNWOUND ? ZIBS_SESSION_WALK_TOO : 0));
}

static size_t power_of_two_from(uint64_t bytes)
{
	size_t power = ZIBS_RING_BYTES_MIN;

	while (power < bytes)
		power *= 2;
	return power;
}

size_t zibs_budget_chosen_ring_bytes(const struct zibs_plan *plan)
{
	return plan->ring_bytes ? power_of_two_from(plan->ring_bytes) : 0;
}

static bool is_prime(uint32_t number)
{
	for (uint32_t factor = 2; factor * factor <= number; factor++)
		if (number % factor == 0)
			return false;
	return true;
}

/* A prime, so that it does not keep step with the tick or with a program's own timers. */
static void set_rate(struct zibs_event *event, uint64_t most_hz)
{
	event->rate_hz = MAX(most_hz, 1);
	while (event->rate_hz > 2 && !is_prime(event->rate_hz))
		event->rate_hz--;
	if (event->kind == ZIBS_EVENT_TIMER)
		event->period = NSEC_PER_SEC / event->rate_hz;
}

static void set_period(struct zibs_event *event, uint64_t most_hz)
{
	uint64_t least = roundup(fixed[event->kind].per_second / MAX(most_hz, 1), ZIBS_PERIOD_STEP);

	event->period = MIN(MAX(fixed[event->kind].period, least), fixed[event->kind].period_max);
}

static bool has_default_pace(const struct zibs_plan *plan, uint32_t event)
{
	return plan->default_pace >> event & 1;
}

/* For each CPU, and each of the events that were left to us. */
static uint64_t drainable_hz(const struct zibs_plan *plan)
{
	uint64_t round_ns = 0;

	for (uint32_t i = 0; i < plan->event_count; i++)
		if (has_default_pace(plan, i))
			round_ns += zibs_budget_drain_ns(plan, plan->events[i].flags);
	return MAX(DRAIN_NS_A_SECOND / MAX(round_ns * plan->limits.cpus, 1), 1);
}

/* The event's part of what a CPU can afford. */
static uint64_t affordable_rate(const struct zibs_plan *plan, const struct zibs_event *event)
{
	uint32_t sharers = __builtin_popcount(plan->default_pace);

	/* The stacks of waits take a share too. */
	if (event->flags & ZIBS_EVENT_UNWOUND)
		return UNWOUND_RATE_HZ / (sharers + plan->off_cpu);
	if (event->flags & ZIBS_EVENT_BESIDE)
		return BESIDE_RATE_HZ;
	if (plan->event_count > 1 && plan->events[1].flags & ZIBS_EVENT_BESIDE)
		return IBS_RATE_HZ - BESIDE_RATE_HZ;
	return (zibs_event_is_ibs(event) ? IBS_RATE_HZ : COUNTER_RATE_HZ) / sharers;
}

void zibs_budget_set_pace(struct zibs_plan *plan, struct zibs_event *event)
{
	bool ibs = zibs_event_is_ibs(event);
	uint64_t affordable_hz = affordable_rate(plan, event);
	uint64_t most_hz = drainable_hz(plan);

	if (ibs && (zibs_event_is_filtered(event) || event->flags & ZIBS_SAMPLER_NO_RANDOM)) {
		/* A filter passes an unknown share of the samples, and usually a small one. */
		bool dear = event->flags & ZIBS_EVENT_UNWOUND && !zibs_event_is_filtered(event);

		set_period(event, dear ? MIN(affordable_hz, most_hz) : most_hz);
		return;
	}
	set_rate(event, MIN(affordable_hz, most_hz));
	if (most_hz < affordable_hz)
		zibs_note(
			&plan->notes,
			"sampling %u times a second, so that the recorder keeps up with %u busy CPUs; fewer CPUs allow more",
			event->rate_hz, plan->limits.cpus);
}

/* One size of ring, of which there are several. */
struct claim {
	size_t *bytes;
	size_t wanted_bytes;
	size_t least_bytes;
	uint32_t rings;
	uint32_t events; /* as a mask, those whose samples go there */
};

static uint64_t likely_hz(const struct zibs_event *event)
{
	return event->rate_hz ?: MIN(fixed[event->kind].per_second / event->period, ZIBS_RATE_MAX);
}

static uint64_t bytes_a_second(const struct zibs_plan *plan, uint32_t events, bool module)
{
	uint64_t bytes = 0;

	for (const struct zibs_event *event = plan->events; events; event++, events >>= 1)
		if (events & 1)
			bytes += likely_hz(event) * zibs_budget_sample_bytes(plan, event, module);
	return bytes;
}

static struct claim claim_for_samples(const struct zibs_plan *plan, uint32_t events, bool module,
				      size_t *bytes)
{
	uint32_t flags = plan->events[__builtin_ctz(events)].flags;
	bool unwound = flags & ZIBS_EVENT_UNWOUND, copies = flags & ZIBS_EVENT_COPIES;
	uint64_t most = copies ? COPIES_RING_BYTES_MOST : RING_BYTES_MOST;
	uint64_t wanted =
		bytes_a_second(plan, events, module) * (copies ? RING_MS_LEAST : RING_MS) / 1000 +
		(uint64_t)RING_STACK_COPIES_LEAST * zibs_plan_copy_bytes(plan, flags);

	*bytes = zibs_budget_chosen_ring_bytes(plan) ?:
			 power_of_two_from(MIN(MAX(wanted, RING_BYTES_LEAST), most));
	return (struct claim){ bytes, *bytes,
			       unwound && !plan->ring_bytes ?
				       UNWOUND_RING_BYTES_LEAST :
				       zibs_budget_least_ring_bytes(plan, flags),
			       plan->limits.cpus, events };
}

static uint64_t claimed_bytes(const struct claim *claims, size_t count, size_t control_bytes)
{
	uint64_t total = 0;

	for (const struct claim *claim = claims; claim < claims + count; claim++)
		total += (uint64_t)claim->rings * (*claim->bytes + control_bytes);
	return total;
}

/* Halves the largest rings, the first among equals, until all fit or none can shrink. */
static void divide(const struct claim *claims, size_t count, size_t control_bytes, uint64_t limit)
{
	for (;;) {
		const struct claim *largest = NULL;

		for (const struct claim *claim = claims; claim < claims + count; claim++) {
			if (claim->rings && *claim->bytes / 2 >= claim->least_bytes &&
			    (!largest || *claim->bytes > *largest->bytes))
				largest = claim;
		}
		if (claimed_bytes(claims, count, control_bytes) <= limit || !largest)
			return;
		*largest->bytes /= 2;
	}
}

static bool follows_default_rate(const struct zibs_plan *plan, const struct zibs_event *event)
{
	return has_default_pace(plan, event->index) && event->rate_hz;
}

static uint64_t needed_bytes(const struct zibs_plan *plan, const struct claim *claim, bool module)
{
	return bytes_a_second(plan, claim->events, module) * RING_MS_LEAST / 1000;
}

static void shorten_copies(struct zibs_plan *plan, const struct claim *claim, bool module,
			   const char *limit)
{
	const struct zibs_event *event = &plan->events[__builtin_ctz(claim->events)];

	if (!(event->flags & ZIBS_EVENT_UNWOUND) || plan->ring_bytes ||
	    plan->unwound_bytes <= UNWOUND_BYTES_LEAST)
		return;
	if (*claim->bytes >= zibs_budget_least_ring_bytes(plan, event->flags) &&
	    likely_hz(event) * *claim->bytes >=
		    needed_bytes(plan, claim, module) *
			    MIN(likely_hz(event), UNWOUND_RATE_HZ_LEAST))
		return;
	plan->unwound_bytes = UNWOUND_BYTES_LEAST;
	zibs_note(&plan->notes,
		  "stacks are cut after %u KiB, since rings can have no more than %zu KiB (see %s)",
		  plan->unwound_bytes >> 10, *claim->bytes >> 10, limit);
}

/* A default rate gives way to rings that came out too small for it. Others only get a note. */
static void make_do(struct zibs_plan *plan, const struct claim *claim, bool module,
		    const char *limit)
{
	uint64_t needed;

	if (*claim->bytes == claim->wanted_bytes)
		return;
	shorten_copies(plan, claim, module, limit);
	needed = needed_bytes(plan, claim, module);
	for (uint32_t i = 0; i < plan->event_count; i++) {
		struct zibs_event *event = &plan->events[i];

		if (!(claim->events >> i & 1))
			continue;
		if (plan->ring_bytes || !has_default_pace(plan, i) ||
		    zibs_event_is_filtered(event)) {
			zibs_plan_note_ring(plan, "rings", claim->wanted_bytes, *claim->bytes,
					    limit);
		} else if (*claim->bytes < needed) {
			uint64_t most_hz = likely_hz(event) * *claim->bytes / needed;

			if (event->rate_hz)
				set_rate(event, most_hz);
			else
				set_period(event, most_hz);
			zibs_note(
				&plan->notes,
				"sampling only %u times a second, since rings can have no more than %zu KiB (see %s)",
				(uint32_t)likely_hz(event), *claim->bytes >> 10, limit);
		}
	}
}

size_t zibs_budget_module_rings(struct zibs_plan *plan)
{
	uint32_t events = 0;
	struct claim claim;
	size_t bytes;

	for (uint32_t i = 0; i < plan->event_count; i++)
		events |= (uint32_t)zibs_event_is_ibs(&plan->events[i]) << i;
	claim = claim_for_samples(plan, events, true, &bytes);
	/* Half is left to other sessions. */
	if (!plan->ring_bytes)
		divide(&claim, 1, 2UL * ZIBS_PAGE_BYTES,
		       plan->limits.module_bytes / 2 / plan->limits.recorders);
	make_do(plan, &claim, true, ZIBS_MODULE_RING_LIMIT);
	return bytes;
}

/* The kernel lowers its limit by itself when its handlers are slow, and throttles near it. */
static void heed_perf_rate(struct zibs_plan *plan, struct zibs_event *event)
{
	if (!follows_default_rate(plan, event) || event->rate_hz <= plan->limits.perf_rate_hz / 2)
		return;
	set_rate(event, plan->limits.perf_rate_hz / 2);
	zibs_note(&plan->notes,
		  "sampling only %u times a second, since kernel.perf_event_max_sample_rate is %u",
		  event->rate_hz, plan->limits.perf_rate_hz);
}

static uint64_t permitted_bytes(const struct zibs_limits *limits)
{
	if (limits->process_lock_bytes == ZIBS_NO_LIMIT)
		return ZIBS_NO_LIMIT;
	return limits->process_lock_bytes + limits->user_lock_bytes / limits->recorders;
}

static uint64_t lockable_bytes(const struct zibs_plan *plan)
{
	const struct zibs_limits *limits = &plan->limits;
	uint64_t bytes = permitted_bytes(limits);

	if (limits->recorders > 1 && !plan->ring_bytes)
		bytes = MIN(bytes, JOB_LOCK_BYTES / limits->recorders);
	for (uint32_t i = 0; i < plan->event_count && !plan->ring_bytes; i++)
		if (plan->events[i].flags & ZIBS_EVENT_UNWOUND)
			bytes = MIN(bytes, UNWOUND_LOCK_BYTES);
	return bytes;
}

/* Rings for mappings grow into what the others have left. */
static void grow_sideband(struct zibs_plan *plan, const struct claim *claims, size_t count)
{
	uint64_t cpus = plan->limits.sideband_cpus;
	size_t *bytes = &plan->rings.sideband_bytes;

	while (*bytes >= ZIBS_SIDEBAND_RING_BYTES && *bytes < SIDEBAND_RING_BYTES_MOST &&
	       2 * *bytes * cpus * plan->limits.recorders <= SIDEBAND_MACHINE_BYTES &&
	       claimed_bytes(claims, count, ZIBS_PAGE_BYTES) + *bytes * cpus <=
		       lockable_bytes(plan))
		*bytes *= 2;
}

void zibs_budget_perf_rings(struct zibs_plan *plan, bool ibs, bool followers)
{
	struct claim claims[ZIBS_SAMPLER_MAX_EVENTS + 2];
	struct zibs_perf_ring_sizes *rings = &plan->rings;
	uint32_t follower_count = 0;
	size_t count = 0;

	if (rings->sideband_bytes && (rings->followers || !followers))
		return;
	for (struct zibs_event *event = plan->events; event < plan->events + plan->event_count;
	     event++) {
		if ((zibs_event_is_ibs(event) && !ibs) || event->flags & ZIBS_EVENT_PROBE)
			continue;
		heed_perf_rate(plan, event);
		follower_count += followers && zibs_event_is_ibs(event);
		claims[count++] = claim_for_samples(plan, 1U << event->index, false,
						    &rings->event_bytes[event->index]);
	}
	rings->followers = followers;
	rings->follower_bytes = FOLLOWER_RING_BYTES;
	rings->sideband_bytes = ZIBS_SIDEBAND_RING_BYTES;
	claims[count] = (struct claim){ &rings->follower_bytes, FOLLOWER_RING_BYTES,
					SIDEBAND_RING_BYTES_LEAST,
					follower_count * plan->limits.machine_cpus, 0 };
	claims[count + 1] =
		(struct claim){ &rings->sideband_bytes, ZIBS_SIDEBAND_RING_BYTES,
				SIDEBAND_RING_BYTES_LEAST, plan->limits.sideband_cpus, 0 };
	divide(claims, count + 2, ZIBS_PAGE_BYTES, lockable_bytes(plan));
	grow_sideband(plan, claims, count + 2);
	for (size_t i = 0; i < count; i++)
		make_do(plan, &claims[i], false,
			lockable_bytes(plan) < permitted_bytes(&plan->limits) ?
				OWN_RING_LIMIT :
				ZIBS_PERF_RING_LIMIT);
}
