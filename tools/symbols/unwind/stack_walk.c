// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "symbols/binary/sources.h"
#include "symbols/unwind/stack_walk.h"

#define WORD 8
#define CALL_ALIGNMENT 16
#define PUSHED_BYTES_MAX 64 /* of a call's arguments */
/* A frame pointer that is further than this from the stack pointer is some other value. */
#define FRAME_BYTES_MAX (1U << 20)

enum code_kind code_kind_of(const struct zibs_binary *binary)
{
	const char *file = strrchr(binary->name, '/');

	if (binary->name[0] == '/')
		return g_str_has_prefix(file, "/python3") || g_str_has_prefix(file, "/libpython3") ?
			       CODE_CPYTHON :
			       CODE_FILE;
	if (binary->kernel || !strcmp(binary->name, "[vdso]"))
		return CODE_FILE;
	return is_generated(binary) ? CODE_GENERATED : CODE_NONE;
}

static struct code find_caller(const struct stack_walk *walk, uint64_t return_address)
{
	if ((return_address - 1) >> 63)
		return (struct code){};
	return walk->find(return_address - 1, false, walk->arg);
}

/*
 * Generated code keeps a frame pointer, but for the trampolines of `python -X perf`. Those lie
 * between two functions of the interpreter, and their frame is at most one word that aligns it.
 */
static const struct cfi_rule *rule_of_generated(const struct stack_walk *walk,
						const struct cfi_state *state,
						enum code_kind callee)
{
	static const struct cfi_rule trampolines[] = {
		{ 0, 1, { .offset = 8, .reg = CFI_SP }, { { .offset = -8, .reg = CFI_IP } } },
		{ 0, 1, { .offset = 16, .reg = CFI_SP }, { { .offset = -8, .reg = CFI_IP } } },
	};
	uint64_t sp = state->regs[CFI_SP], caller;
	bool aligned = !(sp % CALL_ALIGNMENT);

	if ((callee == CODE_CPYTHON || callee == CODE_NONE) && state->regs[CFI_BP] != sp &&
	    cfi_load(state, aligned ? sp + WORD : sp, &caller) == CFI_STEPPED) {
		enum code_kind kind = find_caller(walk, caller).kind;

		if (kind == CODE_PENDING)
			return NULL;
		if (kind == CODE_CPYTHON)
			return &trampolines[aligned];
	}
	return &cfi_frame_pointer_rule;
}

/* Return: the index of the return address beside the frame that rbp now points at, or 0. */
static size_t place_in_chain(const struct zibs_stack *stack, const struct cfi_state *state)
{
	uint64_t at = stack->regs[CFI_BP];

	for (size_t index = 1; index < stack->user_count; index++) {
		if (at == state->regs[CFI_BP])
			return index;
		if (cfi_load(state, at, &at) != CFI_STEPPED)
			break;
	}
	return 0;
}

static bool keeps_frame_pointer(struct code code)
{
	return code.kind == CODE_GENERATED || (code.rule && cfi_rule_uses_frame_pointer(code.rule));
}

/*
 * The interrupt has followed the frame pointers too, which may lead beyond the copy and to other
 * stacks. They give the next caller for as long as each function keeps one.
 */
static enum stack_cut go_on_by_chain(struct stack_walk *walk, const struct zibs_stack *stack,
				     size_t index, enum stack_cut otherwise)
{
	const uint64_t *chain = stack->frames + stack->kernel_count;

	for (; index && index < stack->user_count; index++) {
		struct code code = find_caller(walk, chain[index]);

		if (code.kind == CODE_NONE)
			return otherwise;
		if (walk->count == walk->limit)
			return STACK_CUT_DEPTH;
		walk->frames[walk->count++] = chain[index];
		if (code.kind == CODE_PENDING)
			return STACK_CUT_LATE;
		if (code.rule && code.rule->flags & CFI_FIRST_FRAME)
			return STACK_WHOLE;
		if (!keeps_frame_pointer(code))
			return otherwise;
	}
	return otherwise;
}

enum stack_cut stack_walk_chain(struct stack_walk *walk, const struct zibs_stack *stack)
{
	uint64_t ip = stack->frames[stack->kernel_count];
	struct code code = walk->find(ip, true, walk->arg);

	walk->frames[0] = ip;
	walk->count = 1;
	if (code.kind == CODE_PENDING)
		return STACK_CUT_LATE;
	return keeps_frame_pointer(code) ? go_on_by_chain(walk, stack, 1, STACK_CUT_MISSING) :
					   STACK_CUT_MISSING;
}

/* Of a frame pointer that is only presumed, and lies beyond the copy. */
static bool is_plausible(const struct zibs_stack *stack, const struct cfi_state *state)
{
	return stack->flags & ZIBS_STACK_F_USER_CUT &&
	       state->regs[CFI_BP] - state->regs[CFI_SP] <= FRAME_BYTES_MAX;
}

static enum stack_cut after_failure(struct stack_walk *walk, const struct zibs_stack *stack,
				    const struct cfi_state *state, const struct cfi_rule *rule,
				    enum cfi_result result)
{
	bool by_frame_pointer = cfi_rule_uses_frame_pointer(rule);
	enum stack_cut cut = STACK_CUT_NO_RULE;

	/* A copy ends at its limit, or at a page of the stack that the program has not touched yet.
	 */
	if (!stack->copy_bytes)
		cut = STACK_CUT_MISSING;
	else if (result == CFI_PAST_COPY &&
		 (rule != &cfi_frame_pointer_rule || is_plausible(stack, state)))
		cut = STACK_CUT_COPY;
	return by_frame_pointer ? go_on_by_chain(walk, stack, place_in_chain(stack, state), cut) :
				  cut;
}

/*
 * A blocked thread's rbp cannot be read from outside. The function's prologue tells where its frame
 * begins, but for any arguments that it has pushed. There lies a return address.
 */
static void recover_frame_pointer(const struct stack_walk *walk, struct cfi_state *state)
{
	int64_t bytes = walk->frame_bytes(state->regs[CFI_IP] - 1, walk->arg);
	uint64_t least = state->regs[CFI_SP] + bytes, caller;

	for (uint64_t at = least; bytes >= 0 && at <= least + PUSHED_BYTES_MAX; at += WORD) {
		if (!(at % CALL_ALIGNMENT) && cfi_load(state, at + WORD, &caller) == CFI_STEPPED &&
		    find_caller(walk, caller).kind != CODE_NONE) {
			state->regs[CFI_BP] = at;
			return;
		}
	}
}

enum stack_cut stack_walk_copy(struct stack_walk *walk, const struct zibs_stack *stack)
{
	struct cfi_state state = { .copy = stack->copy,
				   .copy_start = stack->regs[CFI_SP],
				   .copy_bytes = stack->copy_bytes };
	struct code code = walk->find(stack->regs[CFI_IP], true, walk->arg);
	enum code_kind callee = CODE_NONE;
	bool in_chain = false; /* the last step followed a presumed frame pointer, with success */

	walk->count = 0;
	/* During exec the registers are those of a program that is gone, and nothing called. */
	if (code.kind == CODE_NONE && stack->kernel_count && !stack->copy_bytes)
		return STACK_WHOLE;
	memcpy(state.regs, stack->regs, sizeof(state.regs));
	walk->frames[walk->count++] = state.regs[CFI_IP];
	while (code.kind != CODE_PENDING) {
		bool generated = code.kind == CODE_GENERATED;
		const struct cfi_rule *rule =
			generated ? rule_of_generated(walk, &state, callee) : code.rule;
		enum cfi_result result;
		bool signal;

		if (!rule)
			return generated ? STACK_CUT_LATE : STACK_CUT_NO_RULE;
		signal = rule->flags & CFI_SIGNAL;
		/* A handler returns to the trampoline's first byte, after some other function. */
		if (signal && walk->count > 1)
			walk->frames[walk->count - 1] = state.regs[CFI_IP] + 1;
		if (state.regs[CFI_BP] == ZIBS_UNKNOWN && rule->address.reg == CFI_BP &&
		    walk->frame_bytes)
			recover_frame_pointer(walk, &state);
		result = cfi_step(rule, &state);
		/* Zeros end a chain of frame pointers. But a presumed one may point at any
		 * variable. */
		if (result == CFI_OUTERMOST)
			return rule != &cfi_frame_pointer_rule ||
					       (in_chain && !state.regs[CFI_BP]) ?
				       STACK_WHOLE :
				       STACK_CUT_NO_RULE;
		if (result != CFI_STEPPED)
			return after_failure(walk, stack, &state, rule, result);
		if (walk->count == walk->limit)
			return STACK_CUT_DEPTH;
		callee = code.kind;
		in_chain = rule == &cfi_frame_pointer_rule;
		code = signal ? walk->find(state.regs[CFI_IP], true, walk->arg) :
				find_caller(walk, state.regs[CFI_IP]);
		if (code.kind == CODE_NONE)
			return STACK_CUT_NO_RULE;
		walk->frames[walk->count++] = state.regs[CFI_IP] + signal;
	}
	return STACK_CUT_LATE;
}
