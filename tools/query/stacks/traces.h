/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The distinct stacks of one recording, by address where a call tree goes by function. */
#ifndef ZIBS_TRACES_H
#define ZIBS_TRACES_H

#include "query/stacks/calltree.h"

/* An instruction that some stack holds. */
struct trace_place {
	struct code_names names;
	uint64_t binary; /* or NO_BINARY, and then it stands for all code of its names */
	uint64_t offset;
	uint64_t address; /* in one of the processes that ran it; 0 with NO_BINARY */
};

struct traces {
	const struct selection *selection;
	struct map places; /* -> struct trace_place; a place's id is its index plus 1 */
	/* The caller's index plus 1 and a place's id, or 0 and a comm -> struct call_weight. */
	struct map steps;
};

/* Release them after a failure too. */
int traces_build(struct traces *traces, const struct selection *selection,
		 void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err);
/* The same in parts, for a collector on one thread. Return: the step in which the stack ends. */
void traces_init(struct traces *traces, const struct selection *selection);
size_t traces_add(struct traces *traces, struct resolver *resolver);
void traces_release(struct traces *traces);
/* Replaces @ids by those of the stack that ends in @step, leaf first. Return: its comm, or NULL. */
const char *traces_stack(const struct traces *traces, size_t step, GArray *ids);

#endif
