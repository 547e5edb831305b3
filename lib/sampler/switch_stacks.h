/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Takes a thread's stack as it leaves its CPU. That costs several times what the switch does, so it
 * is done at every switch only while they are few, and otherwise at a sample of them.
 */
#ifndef ZIBS_SWITCH_STACKS_H
#define ZIBS_SWITCH_STACKS_H

#include "lib/sampler/perf_rings.h"
#include "lib/sampler/perf_stack.h"

/* The kernel cannot change the period of inherited events, so there are two, and one is enabled. */
enum zibs_switch_pace {
	ZIBS_EVERY_SWITCH,
	ZIBS_SOME_SWITCHES,
	ZIBS_SWITCH_PACES,
};

/* The caller opens and closes the events. Without them, no switch has a stack. */
struct zibs_switch_stacks {
	const struct zibs_event *event;
	struct zibs_perf_rings events[ZIBS_SWITCH_PACES];
	enum zibs_switch_pace pace;
	size_t max_frames;
	uint64_t window_start_ns;
	uint64_t busy_ns;		  /* when switches were last too many */
	uint32_t switches[ZIBS_MAX_CPUS]; /* in the window, by ring */
	struct zibs_perf_stack stack;	  /* of the last place that was found */
};

struct perf_event_attr zibs_switch_stacks_attr(const struct zibs_event *event,
					       enum zibs_switch_pace pace, uint32_t copy_bytes);
/*
 * To be called for each switch away from a thread on the CPU of @ring, in order.
 * Return: whether it has a stack. That is then in @place, and lasts until the next call.
 */
bool zibs_switch_stacks_find(struct zibs_switch_stacks *stacks, size_t ring,
			     const struct zibs_perf_id *id, struct zibs_sample *place);
/* After each drain, while the events are to run. */
void zibs_switch_stacks_set_pace(struct zibs_switch_stacks *stacks, uint64_t now_ns);

#endif
