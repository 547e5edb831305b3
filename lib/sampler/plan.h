/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a sampler is to do: the options, checked, in the form that the sources read. */
#ifndef ZIBS_PLAN_H
#define ZIBS_PLAN_H

#include "lib/sampler/limits.h"
#include "lib/sampler/sampler.h"

#define ZIBS_PRIVILEGE_FLAGS (ZIBS_SAMPLER_USER_ONLY | ZIBS_SAMPLER_KERNEL_ONLY)
#define ZIBS_STACK_FLAGS (ZIBS_SAMPLER_STACKS | ZIBS_EVENT_COPIES)
/* Those that every source can heed. */
#define ZIBS_COMMON_FLAGS (ZIBS_PRIVILEGE_FLAGS | ZIBS_STACK_FLAGS)

struct zibs_notes {
	size_t count;
	char text[12][256];
};

/* Keeps each distinct sentence once. */
__attribute__((format(printf, 2, 3))) void zibs_note(struct zibs_notes *notes, const char *text,
						     ...);

/* Of each CPU's rings. All zero until zibs_budget_perf_rings(). */
struct zibs_perf_ring_sizes {
	size_t event_bytes[ZIBS_SAMPLER_MAX_EVENTS];
	size_t sideband_bytes;
	size_t follower_bytes;
	bool followers; /* were allowed for */
};

/* A source changes the events, and adds notes, where it must depart from them. */
struct zibs_plan {
	const struct zibs_cpu *cpu;
	const struct zibs_target *target;
	struct zibs_limits limits;
	uint32_t event_count;
	struct zibs_event events[ZIBS_SAMPLER_MAX_EVENTS];
	uint32_t perf_types[ZIBS_SAMPLER_MAX_EVENTS];
	uint64_t perf_configs[ZIBS_SAMPLER_MAX_EVENTS];
	uint32_t default_pace;	   /* bit n: event n was given neither a period nor a rate */
	bool off_cpu;		   /* the wall clock is to follow the events */
	bool timer_will_do;	   /* nothing was asked that only IBS has */
	bool wants_timer;	   /* beside IBS Op */
	uint32_t budget_permille;  /* 0 for the default */
	size_t ring_bytes;	   /* 0 to follow the rate */
	uint32_t stack_copy_bytes; /* for the events whose copies are stored */
	uint32_t unwound_bytes;	   /* for those whose copies are unwound */
	struct zibs_perf_ring_sizes rings;
	struct zibs_notes notes;
	/* What a source cannot give by CPU. */
	struct zibs_unit_totals cpuless_totals[ZIBS_SAMPLER_MAX_EVENTS];
	uint32_t per_task_events; /* bit n: perf samples event n through the tasks' own events */
	uint64_t forks_lost;	  /* where the target is told from other tasks by its forks */
	bool rescued;		  /* see spill.h */
};

static inline enum zibs_unit_kind zibs_event_unit(const struct zibs_event *event)
{
	return event->kind == ZIBS_EVENT_OP ? ZIBS_UNIT_OP : ZIBS_UNIT_FETCH;
}

/* The most of the user's stack that a sample of an event with @flags holds. */
static inline uint32_t zibs_plan_copy_bytes(const struct zibs_plan *plan, uint32_t flags)
{
	if (flags & ZIBS_EVENT_UNWOUND)
		return plan->unwound_bytes;
	return flags & ZIBS_SAMPLER_STACK_COPY ? plan->stack_copy_bytes : 0;
}

/* Fills all but @plan's cpu, target and limits. It refuses what no machine could do. */
int zibs_plan_init(struct zibs_plan *plan, const struct zibs_sampler_opts *opts,
		   const struct zibs_event_request *requests, size_t count, struct zibs_error *err);
/* Refuses options that name what this library does not know. */
int zibs_plan_fail_unknown(struct zibs_error *err);
/* NULL if there is no event of that kind. */
struct zibs_event *zibs_plan_event(struct zibs_plan *plan, enum zibs_event_kind kind);

/* Settles the IBS events. Return: 0, -ENODEV without IBS, or another refusal. */
int zibs_plan_fit_ibs(struct zibs_plan *plan, struct zibs_error *err);
/* Adds the timer beside IBS Op, if the plan wants one and Op is a fair draw. */
void zibs_plan_add_timer(struct zibs_plan *plan);
/* Puts the timer in the place of the default event. */
void zibs_plan_use_timer(struct zibs_plan *plan);
/* Settles the other events. */
int zibs_plan_fit_counters(struct zibs_plan *plan, struct zibs_error *err);

/* Of an IBS event: its period or, if it follows a rate, the one to start from. */
uint32_t zibs_event_first_period(const struct zibs_event *event);
/* Says so if @what, such as "rings", are smaller than wanted. */
void zibs_plan_note_ring(struct zibs_plan *plan, const char *what, size_t wanted_bytes,
			 size_t got_bytes, const char *limit);

#endif
