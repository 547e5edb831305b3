/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs instructions on what is known of the registers and the frame. It needs the object's lock. */
#ifndef ZIBS_SYMBOLS_MACHINE_H
#define ZIBS_SYMBOLS_MACHINE_H

#include "symbols/types/access.h"
#include "symbols/types/locals.h"
#include "symbols/types/value.h"

#define REGISTER_COUNT 16
#define REGISTER_RAX 0
#define REGISTER_RBP 6
#define REGISTER_RSP 7
#define SPILLS_MAX 24

struct machine_state {
	struct value registers[REGISTER_COUNT];
	/* Pointers that were put aside in the frame. */
	struct spill {
		int64_t offset;
		struct value value;
	} spills[SPILLS_MAX];
	size_t spill_count;
};

/* One instruction, with what the debug info says of the moment before it. */
struct step {
	struct variables *variables;
	const struct instruction *instruction;
	uint32_t number;	 /* from 1, and unique in the function */
	const GPtrArray *locals; /* of struct local; may be NULL */
	int cfa_register;	 /* or NO_REGISTER */
	int64_t cfa_offset;
};

/* Knows nothing. */
void machine_reset(struct machine_state *state);
/* Keeps in @state what also holds in @other. Return: whether that changed it. */
bool machine_join(struct machine_state *state, const struct machine_state *other, bool loop);

/* A step takes these in turn; the second only if its answer is wanted. */
void machine_prepare(struct machine_state *state, const struct step *step);
struct access machine_access(const struct machine_state *state, const struct step *step,
			     const ZydisDecodedOperand *operand);
void machine_execute(struct machine_state *state, const struct step *step);

/* What an operand in memory comes to, and what reading 8 bytes there gives. */
struct value machine_address(const struct machine_state *state, const struct step *step,
			     const ZydisDecodedOperand *operand);
struct value machine_load(const struct machine_state *state, const struct step *step,
			  struct value address);
/* @value may be VALUE_ANY. */
void machine_store(struct machine_state *state, struct value address, uint64_t bytes,
		   struct value value);

#endif
