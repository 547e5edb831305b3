/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The selected samples' stacks, merged from the outermost frame down: a tree for each event. */
#ifndef ZIBS_CALLTREE_H
#define ZIBS_CALLTREE_H

#include "query/scan.h"
#include "query/stacks/frames.h"
#include "query/weight.h"

struct call_node {
	const struct routine
		*routine; /* NULL in the root and in groups; equal ones are one pointer */
	/* In a group, else NULL: a value for each field, then a bit for each that has one. */
	const uint64_t *group;
	struct call_node *parent;
	struct call_node *child;   /* the one with the most time, or else ops */
	struct call_node *sibling; /* the next lighter; ties go by name */
	struct call_weight self;
	struct call_weight total; /* with all below it */
};

/* Some of a node's own samples, in one cell of a grid. */
struct call_cell {
	uint32_t node;
	uint32_t cell;
	struct call_weight self;
};

struct call_tree {
	const struct zibs_event *event;
	struct call_node *nodes; /* [0] is the root, and a parent comes before its children */
	size_t node_count;
	GArray *cells;		  /* of struct call_cell, in no order; empty without a grid */
	uint64_t cut[STACK_CUTS]; /* samples; a cut stack hangs from the root by what it has */
	uint64_t skidded;
	uint64_t unknown_callers; /* samples with such a frame */
	bool mixed_registers;	  /* its copies come with the sampled ip, not the interrupt's */
};

struct time_grid;

struct call_query {
	/* If there are any, such as FIELD_COMM, the root's children are groups by these fields. */
	struct field_list groups;
	bool no_inlines;
	bool untimed;		      /* leave out the timer beside the first event */
	const struct time_grid *grid; /* may be NULL */
};

struct call_forest {
	struct call_tree *trees; /* of the wanted events, in the order of a profile's */
	size_t tree_count;
	struct map groups;
};

/*
 * The forest is ready once @scan has run. Samples without stacks give stacks of one frame. Release
 * it after a failure too.
 */
void call_forest_collect(struct call_forest *forest, struct scan *scan,
			 const struct call_query *query);
void call_forest_release(struct call_forest *forest);

/* Depth first. It visits each node on the way down, and again on the way back. */
void call_tree_walk(const struct call_tree *tree,
		    void (*visit)(const struct call_node *node, bool entering, void *arg),
		    void *arg);

#endif
