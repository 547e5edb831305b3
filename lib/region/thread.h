/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A thread's slot and counters, from its first region until it ends. */
#ifndef ZIBS_REGION_THREAD_H
#define ZIBS_REGION_THREAD_H

#include "lib/region/counters.h"

#define REGION_HINTS 256

struct region_thread;
typedef void (*region_step_fn)(struct region_thread *thread, struct region_node *node);

struct region_thread {
	struct region_node *current;
	region_step_fn enter; /* each takes the reading for a node */
	region_step_fn leave;
	struct region_counters counters;
	struct region_node *hints[REGION_HINTS]; /* by parent and a name's address; never NULL */
	struct region_channel *channel;
	struct region_slot *slot;
	uint32_t slot_index;
	struct region_node *resumed; /* while regions are passed over: the innermost real one */
	uint64_t passed_over;
	uint32_t depth;	    /* at the latest fork */
	uint64_t inherited; /* regions that were open in the parent of a fork */
};

#define REGION_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* NULL before the thread's first call, and if it is not watched. */
extern REGION_LOCAL struct region_thread *zibs_region_self;
extern REGION_LOCAL bool zibs_region_unwatched;

/* Sets one of those two. Return: the thread, which lacks its steps, or NULL. */
struct region_thread *zibs_region_thread_start(void);

static inline struct region_node *region_node(const struct region_thread *thread, uint32_t index)
{
	return region_node_at(thread->slot, thread->channel->node_bytes, index);
}

static inline uint32_t region_depth(const struct region_node *node)
{
	uint32_t depth = 0;

	while ((node = node->up))
		depth++;
	return depth;
}

static inline void region_count_trouble(struct region_channel *channel, enum region_trouble kind)
{
	atomic_fetch_add_explicit(&channel->troubles[kind], 1, memory_order_relaxed);
}

#endif
