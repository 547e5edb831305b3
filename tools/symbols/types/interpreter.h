/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An abstract interpreter: it runs instructions on what is known of the registers and the frame,
 * such as "points to a struct order", in place of their values. It needs the object's lock.
 */
#ifndef ZIBS_INTERPRETER_H
#define ZIBS_INTERPRETER_H

#include "symbols/types/access.h"
#include "symbols/types/locals.h"
#include "symbols/types/value.h"

#define REGISTER_COUNT 16
#define REGISTER_RAX 0
#define REGISTER_RBP 6
#define REGISTER_RSP 7
#define SPILLS_MAX 64

struct abstract_state {
	struct value registers[REGISTER_COUNT];
	/* What was put aside in the frame, if anything is known of it. */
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
void interpreter_reset(struct abstract_state *state);
/* Keeps in @state what also holds in @other. Return: whether that changed it. */
bool interpreter_join(struct abstract_state *state, const struct abstract_state *other, bool loop);

/* A step takes these in turn; the second only if its answer is wanted. */
void interpreter_prepare(struct abstract_state *state, const struct step *step);
struct access interpreter_access(const struct abstract_state *state, const struct step *step,
				 const ZydisDecodedOperand *operand);
void interpreter_execute(struct abstract_state *state, const struct step *step);

/* What an operand in memory comes to, and what reading 8 bytes there gives. */
struct value interpreter_address(const struct abstract_state *state, const struct step *step,
				 const ZydisDecodedOperand *operand);
struct value interpreter_load(const struct abstract_state *state, const struct step *step,
			      struct value address);
/* What a callee knows of @value, which may be the address of a variable in the frame. */
struct value interpreter_argument(const struct abstract_state *state, const struct step *step,
				  struct value value);
/* @value may be VALUE_ANY. */
void interpreter_store(struct abstract_state *state, const struct step *step, struct value address,
		       uint64_t bytes, struct value value);

#endif
