/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A sample's call stack as functions: unwound, joined to the sampled ip, and named. */
#ifndef ZIBS_FRAMES_H
#define ZIBS_FRAMES_H

#include "query/resolver.h"
#include "symbols/unwind/unwind.h"

/* Interned: one for each function, which lasts as long as the program. */
struct routine {
	struct code_names names; /* interned, as the resolver's; @symbol is NULL if unknown */
	bool inlined;		 /* into the next frame, whose address and place it shares */
	bool kernel;
	uint64_t start; /* in its binary, which orders namesakes; 0 if it is inlined or nameless */
};

struct frame {
	const struct routine *routine;
	uint64_t address; /* the sampled ip, or a byte of the call: the return address less one */
	uint64_t binary;  /* an index into the summary's binaries, or NO_BINARY */
	uint64_t offset;  /* of @address, as in struct zibs_location */
};

struct frames {
	const struct frame *items; /* leaf first; at least one */
	size_t count;
	enum stack_cut cut;
	/* The sampled function had left the stack when the interrupt came: its caller is inferred.
	 */
	bool skidded;
};

/*
 * Of the resolver's sample; without a stack, just its ip. The cursor must want ZIBS_WANT_STACKS.
 * The result lives until the next call.
 */
const struct frames *resolver_frames(struct resolver *resolver, bool inlines);

struct stack_digest {
	uint64_t low;
	uint64_t high;
};

/*
 * Far cheaper than the frames. Samples of equal digests have the same event and frames, but for the
 * frames' addresses.
 */
struct stack_digest resolver_digest_stack(struct resolver *resolver, bool inlines);

const struct routine *routine_intern(struct routine routine);
/* Stands where a call is known to be missing. Its frame has no address. */
const struct routine *routine_unknown_caller(void);
/* By name, so that no order depends on an address. */
int routine_compare(const struct routine *a, const struct routine *b);

/* The symbol, or else the binary, or else "[unknown]". */
static inline const char *routine_name(const struct routine *routine)
{
	return routine->names.symbol ?: routine->names.dso ?: FIELD_NO_TEXT;
}

static inline bool event_has_stacks(const struct zibs_event *event)
{
	return event->flags & (ZIBS_SAMPLER_STACKS | ZIBS_SAMPLER_STACK_COPY);
}

#endif
