/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The selected samples' stacks, merged from the outermost frame down: a tree for each event. */
#ifndef ZIBS_CALLTREE_H
#define ZIBS_CALLTREE_H

#include "query/selection.h"
#include "query/stacks/frames.h"

#define CALLTREE_MAX_GROUPS 16

struct call_weight {
	uint64_t samples;
	double ops;	/* the sum of their periods (1 if unknown): ops, fetches or nanoseconds */
	double latency; /* period times miss_latency, fetch_latency or weight, by kind of event */
};

struct call_node {
	const struct routine
		*routine; /* NULL in the root and in groups; equal ones are one pointer */
	/* In a group, else NULL: a value for each field, then a bit for each that has one. */
	const uint64_t *group;
	struct call_node *parent;
	struct call_node *child;   /* the one with the most ops */
	struct call_node *sibling; /* the next lighter; ties go by name */
	struct call_weight self;
	struct call_weight total; /* with all below it */
};

struct call_tree {
	const struct zibs_event *event;
	struct call_node *nodes; /* [0] is the root, and a parent comes before its children */
	size_t node_count;
	uint64_t cut[STACK_CUTS]; /* samples; a cut stack hangs from the root by what it has */
	uint64_t skidded;
	uint64_t unknown_callers; /* samples with such a frame */
	bool mixed_registers;	  /* its copies come with the sampled ip, not the interrupt's */
};

struct call_query {
	/* If there are any, such as FIELD_COMM, the root's children are groups by these fields. */
	struct field_list groups;
	bool no_inlines;
	size_t thread_count; /* 0 for the default; the result does not depend on it */
	void (*progress)(uint64_t done, uint64_t total); /* may be NULL */
};

struct call_forest {
	struct call_tree *trees; /* of the wanted events, in the order of a profile's */
	size_t tree_count;
	struct map groups;
};

/* Samples without stacks give stacks of one frame. Release it after a failure too. */
int call_forest_build(struct call_forest *forest, const struct selection *selection,
		      const struct call_query *query, struct zibs_error *err);
void call_forest_release(struct call_forest *forest);

/* Depth first. It visits each node on the way down, and again on the way back. */
void call_tree_walk(const struct call_tree *tree,
		    void (*visit)(const struct call_node *node, bool entering, void *arg),
		    void *arg);

struct call_weight call_weight_of(const struct zibs_sample *sample);

static inline double call_weight_by(const struct call_weight *weight, bool latency)
{
	return latency ? weight->latency : weight->ops;
}

static inline void call_weight_add(struct call_weight *into, const struct call_weight *from)
{
	into->samples += from->samples;
	into->ops += from->ops;
	into->latency += from->latency;
}

#endif
