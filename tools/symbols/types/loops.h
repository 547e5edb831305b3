/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loops around an instruction, told from the jumps of its function. */
#ifndef ZIBS_LOOPS_H
#define ZIBS_LOOPS_H

#include "symbols/types/code.h"

#define LOOP_DEPTH_MAX 4
#define SUCCESSORS_MAX 2

/* Instructions go by their index in @code. */
struct loop {
	const struct disassembly *code;
	size_t header; /* where each round begins */
	size_t test;   /* the branch that ends the loop, or NO_INSTRUCTION */
	size_t size;   /* how many instructions it has */
	bool inside[];
};

/*
 * A function that calls itself counts as a loop, whose header is its first instruction.
 * Return: the innermost LOOP_DEPTH_MAX loops, from the inside out. The array owns them.
 */
GPtrArray *loops_around(const struct disassembly *code, size_t instruction);

/* Return: how many instructions may run next. A computed jump leads nowhere. */
size_t code_successors(const struct disassembly *code, size_t instruction,
		       size_t next[SUCCESSORS_MAX]);

#endif
