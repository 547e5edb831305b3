// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The outermost loop around an instruction is all that it can reach and be reached from. Without
 * the jumps back to that loop's header, the same gives the next loop inside it, and so on.
 */
#include "symbols/types/loops.h"

size_t code_successors(const struct disassembly *code, size_t instruction,
		       size_t next[SUCCESSORS_MAX])
{
	const struct code_entry *entry = &code->entries[instruction];
	size_t target = entry->target ? code_find(code, entry->target) : NO_INSTRUCTION, count = 0;

	if (entry->callee == code->entries[0].address)
		target = 0;
	if (target != NO_INSTRUCTION)
		next[count++] = target;
	if (entry->falls_through && instruction + 1 < code->count)
		next[count++] = instruction + 1;
	return count;
}

/* The same within one round of @outer, which is NULL for the whole function. */
static size_t successors_within(const struct disassembly *code, const struct loop *outer,
				size_t instruction, size_t next[SUCCESSORS_MAX])
{
	size_t all = code_successors(code, instruction, next), count = 0;

	for (size_t i = 0; i < all; i++)
		if (!outer || (outer->inside[next[i]] && next[i] != outer->header))
			next[count++] = next[i];
	return count;
}

/* Return: for each instruction, whether a path of one step or more leads there from @from. */
static bool *reached_from(const struct disassembly *code, const struct loop *outer, size_t from)
{
	g_autofree size_t *pending = g_new(size_t, code->count + 1);
	bool *reached = g_new0(bool, code->count);
	size_t next[SUCCESSORS_MAX], count = 0;

	for (pending[count++] = from; count;) {
		for (size_t i = successors_within(code, outer, pending[--count], next); i--;) {
			if (!reached[next[i]])
				pending[count++] = next[i];
			reached[next[i]] = true;
		}
	}
	return reached;
}

/* Takes in whatever is @reached and leads into the loop. Most jumps go forward, so it runs back. */
static void grow(struct loop *loop, const struct loop *outer, const bool *reached)
{
	size_t next[SUCCESSORS_MAX], before;

	do {
		before = loop->size;
		for (size_t at = loop->code->count; at--;) {
			if (!reached[at] || loop->inside[at])
				continue;
			for (size_t i = successors_within(loop->code, outer, at, next); i--;)
				loop->inside[at] |= loop->inside[next[i]];
			loop->size += loop->inside[at];
		}
	} while (loop->size > before);
}

/* The padding before an aligned loop seems to enter it, even if a jump skips the padding. */
static bool is_dead_padding(const struct disassembly *code, size_t at)
{
	while (at && code->entries[at].padding && !code->entries[at].jumped_to) {
		if (!code->entries[--at].falls_through)
			return true;
	}
	return false;
}

/* The first instruction that is entered from outside. */
static size_t find_header(const struct loop *loop)
{
	size_t next[SUCCESSORS_MAX], header = loop->inside[0] ? 0 : NO_INSTRUCTION;

	for (size_t at = 0; at < loop->code->count; at++) {
		if (loop->inside[at] || is_dead_padding(loop->code, at))
			continue;
		for (size_t i = code_successors(loop->code, at, next); i--;)
			if (loop->inside[next[i]])
				header = MIN(header, next[i]);
	}
	return header;
}

/* A branch that either starts the next round or leaves; failing that, the first way out. */
static size_t find_test(const struct loop *loop)
{
	size_t next[SUCCESSORS_MAX], first = NO_INSTRUCTION;

	for (size_t at = loop->code->count; at--;) {
		if (!loop->inside[at] || code_successors(loop->code, at, next) < 2 ||
		    (loop->inside[next[0]] && loop->inside[next[1]]))
			continue;
		if (next[0] == loop->header || next[1] == loop->header)
			return at;
		if (at >= loop->header)
			first = at;
	}
	return first;
}

static struct loop *next_loop(const struct disassembly *code, const struct loop *outer,
			      size_t instruction)
{
	g_autofree bool *reached = reached_from(code, outer, instruction);
	g_autofree struct loop *loop = g_malloc0(sizeof(*loop) + code->count * sizeof(bool));

	if (!reached[instruction])
		return NULL;
	loop->code = code;
	loop->inside[instruction] = true;
	loop->size = 1;
	grow(loop, outer, reached);
	loop->header = find_header(loop);
	if (loop->header == NO_INSTRUCTION)
		return NULL;
	loop->test = find_test(loop);
	return g_steal_pointer(&loop);
}

GPtrArray *loops_around(const struct disassembly *code, size_t instruction)
{
	GPtrArray *loops = g_ptr_array_new_with_free_func(g_free);

	for (struct loop *loop = NULL; (loop = next_loop(code, loop, instruction));) {
		g_ptr_array_insert(loops, 0, loop);
		if (loops->len > LOOP_DEPTH_MAX)
			g_ptr_array_remove_index(loops, LOOP_DEPTH_MAX);
	}
	return loops;
}
