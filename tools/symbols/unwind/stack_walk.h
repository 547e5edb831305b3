/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a copy of the user's stack to its return addresses, for the recorder and for readers. */
#ifndef ZIBS_STACK_WALK_H
#define ZIBS_STACK_WALK_H

#include "symbols/unwind/cfi.h"

#define CHAIN_MAX 1024

/* Why the outermost frame is not where the thread began. Recordings store these values. */
enum stack_cut {
	STACK_WHOLE,
	STACK_CUT_DEPTH,   /* it has more frames than were captured */
	STACK_CUT_COPY,	   /* its copy was too short */
	STACK_CUT_NO_RULE, /* a binary or its unwinding rules are missing, or led nowhere */
	STACK_CUT_MISSING, /* its event has stacks, but this sample has none */
	STACK_CUT_NO_FRAME_POINTER,
	STACK_CUT_LATE, /* the recorder could not wait any longer for a binary's rules */
	STACK_CUTS,
};

enum code_kind {
	CODE_NONE, /* nothing that can run is mapped there */
	CODE_FILE,
	CODE_CPYTHON, /* a file too: Python's interpreter */
	CODE_GENERATED,
	CODE_PENDING, /* a file whose rules are still being read */
};

enum code_kind code_kind_of(const struct zibs_binary *binary);

/* What lies at an address. */
struct code {
	const struct cfi_rule *rule; /* of a file; NULL if that cannot be read */
	enum code_kind kind;
};

struct stack_walk {
	/* Unless @interrupted, @address is the last byte of a call. */
	struct code (*find)(uint64_t address, bool interrupted, void *arg);
	void *arg;
	/*
	 * The result: where the thread was interrupted, then return addresses. Those next to a
	 * signal handler, which no call precedes, have 1 added so that they are read like the
	 * others.
	 */
	uint64_t *frames;
	size_t limit; /* at least 1 */
	size_t count;
	/* For a stack whose rbp is ZIBS_UNKNOWN: as rules_frame_bytes(). It may be NULL. */
	int64_t (*frame_bytes)(uint64_t address, void *arg);
};

/* @stack has registers. If it has the user's frames too, they are those of the frame pointers. */
enum stack_cut stack_walk_copy(struct stack_walk *walk, const struct zibs_stack *stack);
/*
 * For one that has only those frames, as of a 32-bit task. Any word may be among them, so they are
 * taken only as far as the code shows them to be its callers.
 */
enum stack_cut stack_walk_chain(struct stack_walk *walk, const struct zibs_stack *stack);

#endif
