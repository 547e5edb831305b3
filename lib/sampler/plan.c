// SPDX-License-Identifier: LGPL-2.1-or-later
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "lib/errors.h"
#include "lib/sampler/budget.h"
#include "lib/util.h"

#define UNIT_FLAGS (ZIBS_SAMPLER_OP | ZIBS_SAMPLER_FETCH)
#define OP_FLAGS (ZIBS_SAMPLER_COUNT_CYCLES | ZIBS_SAMPLER_STREAMING_STORES)
#define KNOWN_FLAGS ((2 * ZIBS_SAMPLER_STACK_COPY - 1) | ZIBS_EVENT_UNWOUND)

#define TIMER_PERIOD_MIN_NS 10000 /* the kernel's floor */
#define FIRST_PERIOD_MAX 1000000  /* or slow code would wait long for its first sample */
#define STACK_COPY_BYTES_DEFAULT 8192

static const struct unit {
	const char *name;
	enum zibs_feature feature, latency_feature;
	uint32_t period_min, period_max, latency_max;
} units[] = {
	[ZIBS_UNIT_OP] = { "Op", ZIBS_FEATURE_OP, ZIBS_FEATURE_LOAD_LATENCY_FILTER,
			   ZIBS_OP_PERIOD_MIN, ZIBS_OP_PERIOD_MAX, ZIBS_OP_LATENCY_MAX },
	[ZIBS_UNIT_FETCH] = { "Fetch", ZIBS_FEATURE_FETCH, ZIBS_FEATURE_FETCH_LATENCY_FILTER,
			      ZIBS_FETCH_PERIOD_MIN, ZIBS_FETCH_PERIOD_MAX,
			      ZIBS_FETCH_LATENCY_MAX },
};

void zibs_note(struct zibs_notes *notes, const char *text, ...)
{
	va_list args;

	if (notes->count == ARRAY_SIZE(notes->text))
		return;
	va_start(args, text);
	vsnprintf(notes->text[notes->count], sizeof(notes->text[0]), text, args);
	va_end(args);
	for (size_t i = 0; i < notes->count; i++) {
		if (!strcmp(notes->text[i], notes->text[notes->count]))
			return;
	}
	notes->count++;
}

struct zibs_event *zibs_plan_event(struct zibs_plan *plan, enum zibs_event_kind kind)
{
	for (uint32_t i = 0; i < plan->event_count; i++) {
		if (plan->events[i].kind == kind)
			return &plan->events[i];
	}
	return NULL;
}

/* 0 passes: it stands for the default. */
static int check_range(const char *whose, const char *what, uint64_t value, uint64_t min,
		       uint64_t max, struct zibs_error *err)
{
	char remedy[80];

	if (!value || (value >= min && value <= max))
		return 0;
	snprintf(remedy, sizeof(remedy), "choose one from %" PRIu64 " to %" PRIu64, min, max);
	return zibs_fail(err, -ERANGE, remedy, "%s %s of %" PRIu64 " is out of range", whose, what,
			 value);
}

static int check_ibs_event(const struct zibs_event *event, struct zibs_error *err)
{
	const struct unit *unit = &units[zibs_event_unit(event)];
	const char *whose = event->kind == ZIBS_EVENT_OP ? "an Op" : "a Fetch";

	if (event->rate_hz && zibs_event_is_filtered(event))
		return zibs_fail(err, -EINVAL, "give a period in place of the rate",
				 "a rate cannot be kept behind a hardware filter");
	if (event->flags & ZIBS_SAMPLER_RAW && event->flags & ZIBS_SAMPLER_USER_ONLY)
		return zibs_fail(
			err, -EINVAL, "ask for one of the two",
			"raw registers hold kernel addresses, so they cannot be user-only");
	return check_range(whose, "period", event->period, unit->period_min, unit->period_max, err) ?:
		       check_range(whose, "latency threshold", event->min_latency_cycles,
				   ZIBS_LATENCY_MIN, unit->latency_max, err);
}

static int check_event(const struct zibs_event *event, struct zibs_error *err)
{
	if ((event->flags & ZIBS_PRIVILEGE_FLAGS) == ZIBS_PRIVILEGE_FLAGS)
		return zibs_fail(err, -EINVAL, "ask for one, or for neither to get both",
				 "user-only and kernel-only together leave nothing to sample");
	if (event->period && event->rate_hz)
		return zibs_fail(err, -EINVAL, "give one of the two",
				 "both a period and a rate were given");
	return check_range("a", "rate", event->rate_hz, 1, ZIBS_RATE_MAX, err);
}

static void inherit_options(struct zibs_event *event, const struct zibs_sampler_opts *opts)
{
	bool fetch = event->kind == ZIBS_EVENT_FETCH;

	if (!event->period && !event->rate_hz) {
		event->period = fetch ? opts->fetch_period : opts->op_period;
		event->rate_hz = opts->rate_hz;
	}
	/* A tracepoint is wanted each time that it fires. */
	if (event->flags & ZIBS_EVENT_PAYLOADS && !event->period && !event->rate_hz)
		event->period = 1;
	event->flags |= opts->flags & (event->flags & ZIBS_STACK_FLAGS ? ZIBS_PRIVILEGE_FLAGS :
									 ZIBS_COMMON_FLAGS);
	if (event->flags & ZIBS_STACK_FLAGS)
		event->flags |= ZIBS_SAMPLER_STACKS;
	if (!zibs_event_is_ibs(event))
		return;
	event->flags |= opts->flags & ~UNIT_FLAGS & ~ZIBS_STACK_FLAGS & ~(fetch ? OP_FLAGS : 0);
	event->flags |= fetch ? ZIBS_SAMPLER_FETCH : ZIBS_SAMPLER_OP;
	if (!event->min_latency_cycles)
		event->min_latency_cycles =
			fetch ? opts->fetch_latency_cycles : opts->load_latency_cycles;
}

static int add_event(struct zibs_plan *plan, const struct zibs_event_request *request,
		     const struct zibs_sampler_opts *opts, struct zibs_error *err)
{
	static const char *const names[] = { [ZIBS_EVENT_OP] = "ibs_op",
					     [ZIBS_EVENT_FETCH] = "ibs_fetch",
					     [ZIBS_EVENT_TIMER] = "cpu-clock" };
	uint32_t index = plan->event_count;
	struct zibs_event event = request->event;

	if (index == ZIBS_SAMPLER_MAX_EVENTS)
		return zibs_fail(err, -EINVAL, "record them in several runs",
				 "a recording takes at most %d events", ZIBS_SAMPLER_MAX_EVENTS);
	if (event.kind != ZIBS_EVENT_OTHER)
		snprintf(event.name, sizeof(event.name), "%s", names[event.kind]);
	for (uint32_t i = 0; i < index; i++) {
		if (!strcmp(plan->events[i].name, event.name))
			return zibs_fail(err, -EINVAL, "name it once, with all its settings",
					 "%s is asked for twice", event.name);
	}
	inherit_options(&event, opts);
	event.index = index;
	plan->default_pace |= (uint32_t)(!event.period && !event.rate_hz) << index;
	plan->events[index] = event;
	plan->perf_types[index] = request->perf_type;
	plan->perf_configs[index] = request->perf_config;
	plan->event_count++;
	return check_event(&event, err);
}

static int add_unit(struct zibs_plan *plan, enum zibs_event_kind kind,
		    const struct zibs_sampler_opts *opts, struct zibs_error *err)
{
	if (zibs_plan_event(plan, kind))
		return 0;
	return add_event(plan, &(struct zibs_event_request){ .event.kind = kind }, opts, err);
}

int zibs_plan_fail_unknown(struct zibs_error *err)
{
	return zibs_fail(err, -EINVAL, "use a newer libzibs",
			 "the options name a flag or source that this library lacks");
}

static int check_options(const struct zibs_sampler_opts *opts, struct zibs_error *err)
{
	if (opts->flags & ~KNOWN_FLAGS || opts->source > ZIBS_SOURCE_TIMER)
		return zibs_plan_fail_unknown(err);
	return check_range("a", "budget in thousandths", opts->budget_permille, 1, ZIBS_BUDGET_MAX, err) ?:
		       check_range("a", "ring size in bytes", opts->ring_bytes, ZIBS_RING_BYTES_MIN,
				   ZIBS_RING_BYTES_MAX, err);
}

static bool needs_ibs(const struct zibs_sampler_opts *opts)
{
	return opts->flags & ~ZIBS_COMMON_FLAGS || opts->load_latency_cycles ||
	       opts->fetch_latency_cycles || opts->budget_permille;
}

/* No option may be dropped in silence for want of the unit that it steers. */
static int check_options_apply(struct zibs_plan *plan, const struct zibs_sampler_opts *opts,
			       struct zibs_error *err)
{
	if (zibs_plan_event(plan, ZIBS_EVENT_OP))
		return 0;
	if (opts->flags & OP_FLAGS || opts->load_latency_cycles)
		return zibs_fail(
			err, -EINVAL, "sample Op too, or leave that setting out",
			"counting cycles and filtering loads or stores belong to IBS Op, which is not sampled");
	if (needs_ibs(opts) && !zibs_plan_event(plan, ZIBS_EVENT_FETCH))
		return zibs_fail(err, -EINVAL, "sample Op or Fetch too, or leave that setting out",
				 "a setting of IBS was given, but none of the events is IBS");
	return 0;
}

static int settle_stacks(struct zibs_plan *plan, size_t copy_bytes, struct zibs_error *err)
{
	uint32_t flags = 0;
	size_t least_ring;

	for (uint32_t i = 0; i < plan->event_count; i++)
		flags |= plan->events[i].flags;
	if (copy_bytes && !(flags & ZIBS_SAMPLER_STACK_COPY))
		return zibs_fail(err, -EINVAL, "ask for stack copies too, or leave the size out",
				 "the size of a stack copy was given, but no event copies stacks");
	if (check_range("a", "stack copy's size in bytes", copy_bytes, sizeof(uint64_t),
			ZIBS_STACK_BYTES_MAX, err))
		return -ERANGE;
	if (flags & ZIBS_SAMPLER_STACK_COPY)
		plan->stack_copy_bytes =
			(copy_bytes ?: STACK_COPY_BYTES_DEFAULT) & ~(sizeof(uint64_t) - 1);
	plan->unwound_bytes = ZIBS_STACK_BYTES_MAX;
	least_ring = zibs_budget_least_ring_bytes(plan, flags);
	if (plan->ring_bytes && zibs_budget_chosen_ring_bytes(plan) < least_ring)
		return zibs_fail(
			err, -ERANGE, "ask for larger rings, or leave their size to zibs",
			"a ring of %zu bytes cannot hold two samples with their stacks, which take %zu",
			plan->ring_bytes, least_ring);
	return 0;
}

int zibs_plan_init(struct zibs_plan *plan, const struct zibs_sampler_opts *opts,
		   const struct zibs_event_request *requests, size_t count, struct zibs_error *err)
{
	bool fetch = opts->flags & ZIBS_SAMPLER_FETCH || opts->fetch_latency_cycles;
	int ret = check_options(opts, err);

	plan->timer_will_do = !count && !needs_ibs(opts);
	plan->wants_timer &= !count && !fetch && !(opts->flags & ZIBS_SAMPLER_OP);
	plan->budget_permille = opts->budget_permille;
	plan->ring_bytes = opts->ring_bytes;
	for (size_t i = 0; !ret && i < count; i++)
		ret = add_event(plan, &requests[i], opts, err);
	if (!ret && (opts->flags & ZIBS_SAMPLER_OP || (!fetch && !count)))
		ret = add_unit(plan, ZIBS_EVENT_OP, opts, err);
	if (!ret && fetch)
		ret = add_unit(plan, ZIBS_EVENT_FETCH, opts, err);
	/* The wall clock takes the stacks of running time from a timer, which a default has anyway.
	 */
	if (!ret && plan->off_cpu && !plan->timer_will_do)
		ret = add_unit(plan, ZIBS_EVENT_TIMER,
			       &(struct zibs_sampler_opts){ .flags = opts->flags }, err);
	ret = ret ?: settle_stacks(plan, opts->stack_copy_bytes, err);
	return ret ?: check_options_apply(plan, opts, err);
}

static int require_features(struct zibs_plan *plan, const struct zibs_event *event,
			    struct zibs_error *err)
{
	const struct unit *unit = &units[zibs_event_unit(event)];
	const struct zibs_cpu *cpu = plan->cpu;
	int ret = zibs_cpu_require(cpu, unit->feature, err);

	if (ret && cpu->ibs_status != ZIBS_IBS_PRESENT)
		return -ENODEV;
	/* Some Zen 3 clear the bit for Fetch. Linux never tests it, so the unit may be there. */
	if (ret && event->kind == ZIBS_EVENT_FETCH && event->flags & ZIBS_SAMPLER_FORCE) {
		zibs_note(
			&plan->notes,
			"this CPU does not announce IBS Fetch, which is tried by force; `zibs validate --force` tells whether its samples can be trusted");
		ret = 0;
	}
	if (!ret && event->flags & ZIBS_SAMPLER_L3_MISS)
		ret = zibs_cpu_require(cpu, ZIBS_FEATURE_L3_MISS_FILTER, err);
	if (!ret && event->flags & ZIBS_SAMPLER_STREAMING_STORES)
		ret = zibs_cpu_require(cpu, ZIBS_FEATURE_STREAMING_STORE_FILTER, err);
	if (!ret && event->min_latency_cycles)
		ret = zibs_cpu_require(cpu, unit->latency_feature, err);
	return ret;
}

static void settle_ibs_event(struct zibs_plan *plan, struct zibs_event *event)
{
	uint64_t asked = event->period;

	if (!asked && !event->rate_hz)
		zibs_budget_set_pace(plan, event);
	if (asked % ZIBS_PERIOD_STEP) {
		event->period =
			(asked + ZIBS_PERIOD_STEP / 2) / ZIBS_PERIOD_STEP * ZIBS_PERIOD_STEP;
		zibs_note(&plan->notes,
			  "the period %" PRIu64 " is rounded to %" PRIu64
			  ": IBS counts in steps of 16",
			  asked, event->period);
	}
	/* The module and perf both set this filter then. */
	if (event->kind == ZIBS_EVENT_OP && event->min_latency_cycles &&
	    plan->cpu->errata & ZIBS_ERRATUM_1606 && !(event->flags & ZIBS_SAMPLER_L3_MISS)) {
		event->flags |= ZIBS_SAMPLER_L3_MISS;
		zibs_note(
			&plan->notes,
			"on Zen 5 the load latency filter needs the L3-miss filter (erratum 1606): slow loads that hit L3 are not sampled");
	}
}

int zibs_plan_fit_ibs(struct zibs_plan *plan, struct zibs_error *err)
{
	struct zibs_event *events[] = { zibs_plan_event(plan, ZIBS_EVENT_OP),
					zibs_plan_event(plan, ZIBS_EVENT_FETCH) };
	int ret = 0;

	/* Wrong usage comes first, so that it reads the same on every machine. */
	for (size_t i = 0; !ret && i < ARRAY_SIZE(events); i++)
		ret = events[i] ? check_ibs_event(events[i], err) : 0;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(events); i++)
		ret = events[i] ? require_features(plan, events[i], err) : 0;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(events); i++) {
		if (events[i])
			settle_ibs_event(plan, events[i]);
	}
	return ret;
}

void zibs_plan_add_timer(struct zibs_plan *plan)
{
	const struct zibs_event *op = &plan->events[0];
	uint32_t index = plan->event_count;
	struct zibs_event *timer = &plan->events[index];

	if (!plan->wants_timer || index != 1 || zibs_event_is_filtered(op) ||
	    op->flags & ZIBS_SAMPLER_COUNT_CYCLES)
		return;
	*timer =
		(struct zibs_event){ .index = index,
				     .kind = ZIBS_EVENT_TIMER,
				     .name = "cpu-clock",
				     .flags = (op->flags & ZIBS_COMMON_FLAGS) | ZIBS_EVENT_BESIDE };
	plan->event_count++;
	plan->default_pace |= 1U << index;
	zibs_budget_set_pace(plan, timer);
	/* Who asks for a low rate wants a low overhead. */
	if (op->rate_hz && op->rate_hz < timer->rate_hz) {
		timer->rate_hz = op->rate_hz;
		timer->period = NSEC_PER_SEC / op->rate_hz;
	}
}

void zibs_plan_use_timer(struct zibs_plan *plan)
{
	struct zibs_event *event = &plan->events[0];

	event->kind = ZIBS_EVENT_TIMER;
	event->flags &= ZIBS_COMMON_FLAGS;
	snprintf(event->name, sizeof(event->name), "cpu-clock");
	if (event->period)
		zibs_note(&plan->notes, "the timer's period of %" PRIu64 " counts nanoseconds",
			  event->period);
}

int zibs_plan_fit_counters(struct zibs_plan *plan, struct zibs_error *err)
{
	for (uint32_t i = 0; i < plan->event_count; i++) {
		struct zibs_event *event = &plan->events[i];

		if (zibs_event_is_ibs(event))
			continue;
		if (!event->period && !event->rate_hz)
			zibs_budget_set_pace(plan, event);
		if (event->kind != ZIBS_EVENT_TIMER)
			continue;
		if (event->rate_hz)
			event->period = NSEC_PER_SEC / event->rate_hz;
		if (check_range("a timer", "period in nanoseconds", event->period,
				TIMER_PERIOD_MIN_NS, NSEC_PER_SEC, err))
			return -ERANGE;
	}
	return 0;
}

/* As for one op or fetch in a nanosecond, which lies between stalled code and the fastest. */
uint32_t zibs_event_first_period(const struct zibs_event *event)
{
	return event->period ?:
			       MIN(roundup(NSEC_PER_SEC / event->rate_hz, ZIBS_PERIOD_STEP),
				   FIRST_PERIOD_MAX);
}

void zibs_plan_note_ring(struct zibs_plan *plan, const char *what, size_t wanted_bytes,
			 size_t got_bytes, const char *limit)
{
	if (got_bytes < wanted_bytes)
		zibs_note(&plan->notes, "%s of %zu KiB were refused (see %s); using %zu KiB", what,
			  wanted_bytes >> 10, limit, got_bytes >> 10);
}
