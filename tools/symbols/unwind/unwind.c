// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "symbols/names/generated.h"
#include "symbols/unwind/rules.h"
#include "symbols/unwind/unwind.h"

struct binary_code {
	enum code_kind kind;
	struct rules rules;
};

struct unwinder {
	struct locator locator;
	struct chain chain;
	uint64_t frames[CHAIN_MAX]; /* of a copy */
	size_t binary_count;
	struct binary_code binaries[];
};

struct unwinder *unwinder_create(const struct zibs_reader *reader, struct symbolizer *symbolizer)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	struct unwinder *unwinder =
		g_malloc(sizeof(*unwinder) + summary->binary_count * sizeof(*unwinder->binaries));

	locator_init(&unwinder->locator, symbolizer);
	unwinder->binary_count = summary->binary_count;
	for (size_t i = 0; i < summary->binary_count; i++)
		unwinder->binaries[i] =
			(struct binary_code){ .kind = code_kind_of(&summary->binaries[i]) };
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	for (size_t i = 0; i < unwinder->binary_count; i++)
		rules_release(&unwinder->binaries[i].rules);
	locator_release(&unwinder->locator);
	g_free(unwinder);
}

struct walk {
	struct unwinder *unwinder;
	struct zibs_cursor *cursor;
	const struct zibs_sample *sample;
	size_t limit;
};

static struct link *add_link(const struct walk *walk, uint64_t address)
{
	struct chain *chain = &walk->unwinder->chain;
	struct link *link = &chain->links[chain->count++];

	link->address = address;
	link->mapped = locate_code(&walk->unwinder->locator, walk->cursor, walk->sample, address,
				   &link->location);
	return link;
}

/* Return: false, adding nothing, if no call can have been made from there. */
static bool add_user_caller(const struct walk *walk, uint64_t address)
{
	struct link *link = add_link(walk, address);

	if (link->mapped && !(address >> 63) &&
	    walk->unwinder->binaries[link->location.binary].kind != CODE_NONE)
		return true;
	walk->unwinder->chain.count--;
	return false;
}

/* What follows a bad address is no use. Return: how many of @frames it added. */
static size_t add_user_frames(const struct walk *walk, const uint64_t *frames, size_t count)
{
	size_t added = 1;

	if (!count)
		return 0;
	add_link(walk, frames[0]);
	while (added < count && walk->unwinder->chain.count < walk->limit &&
	       add_user_caller(walk, frames[added] - 1))
		added++;
	return added;
}

/* Code without a frame pointer leaves anything in rbp, so a bad address is the usual end. */
static enum stack_cut walk_frame_pointers(const struct walk *walk)
{
	const struct zibs_stack *stack = walk->sample->stack;
	size_t count =
		add_user_frames(walk, stack->frames + stack->kernel_count, stack->user_count);

	if (count == stack->user_count ? stack->flags & ZIBS_STACK_F_USER_CUT :
					 walk->unwinder->chain.count == walk->limit)
		return STACK_CUT_DEPTH;
	return count > 1 ? STACK_WHOLE : STACK_CUT_NO_FRAME_POINTER;
}

/* @cut is how their unwinding ended. */
static enum stack_cut walk_unwound(const struct walk *walk, const uint64_t *frames, size_t count,
				   enum stack_cut cut)
{
	if (add_user_frames(walk, frames, count) == count)
		return cut < STACK_CUTS ? cut : STACK_CUT_NO_RULE;
	return walk->unwinder->chain.count == walk->limit ? STACK_CUT_DEPTH : STACK_CUT_NO_RULE;
}

/* Return: NULL if the binary is not at hand. */
static const struct cfi_rule *rule_at(struct unwinder *unwinder,
				      const struct zibs_location *location, bool interrupted)
{
	struct rules *rules = &unwinder->binaries[location->binary].rules;
	const struct cfi_rule *rule = rules_known(rules, location->offset);
	struct object *object;

	if (rule)
		return rule;
	object = symbolizer_object(unwinder->locator.symbolizer, location->binary, NULL);
	return object ? rules_find(rules, object, location->offset,
				   interrupted ? RULES_INTERRUPTED : 0) :
			NULL;
}

static struct code find_code(uint64_t address, bool interrupted, void *arg)
{
	const struct walk *walk = arg;
	struct zibs_location location;
	struct code code = {};

	if (zibs_cursor_locate(walk->cursor, walk->sample, address, &location))
		code.kind = walk->unwinder->binaries[location.binary].kind;
	if (code.kind == CODE_FILE || code.kind == CODE_CPYTHON)
		code.rule = rule_at(walk->unwinder, &location, interrupted);
	return code;
}

/* A stored copy is unwound here if the recorder has not done it, or may have lacked a binary. */
static enum stack_cut walk_copy(struct walk *walk)
{
	struct zibs_stack stack = *walk->sample->stack;
	size_t count = stack.user_count;
	enum stack_cut cut = stack.flags & ZIBS_STACK_UNWOUND ?
				     stack.flags >> ZIBS_STACK_CAUSE_SHIFT :
				     STACK_CUT_LATE;

	if (stack.regs && (cut == STACK_CUT_LATE || cut == STACK_CUT_NO_RULE)) {
		struct stack_walk again = { find_code, walk, walk->unwinder->frames,
					    .limit = walk->limit - walk->unwinder->chain.count };
		enum stack_cut new_cut;

		stack.user_count = 0;
		new_cut = stack_walk_copy(&again, &stack);
		if (again.count >= count)
			return walk_unwound(walk, again.frames, again.count, new_cut);
	}
	return walk_unwound(walk, stack.frames + stack.kernel_count, count, cut);
}

const struct chain *unwinder_walk(struct unwinder *unwinder, struct zibs_cursor *cursor,
				  const struct zibs_sample *sample, size_t limit)
{
	const struct zibs_stack *stack = sample->stack;
	struct walk walk = { unwinder, cursor, sample, limit };
	struct chain *chain = &unwinder->chain;

	chain->count = 0;
	chain->unwound = stack->regs || stack->flags & ZIBS_STACK_UNWOUND;
	chain->kernel_count = MIN(stack->kernel_count, limit);
	for (size_t i = 0; i < chain->kernel_count; i++)
		add_link(&walk, stack->frames[i] - (i > 0));
	if (chain->count == limit)
		chain->cut = STACK_CUT_DEPTH;
	else if (chain->unwound)
		chain->cut = walk_copy(&walk);
	else if (stack->user_count)
		chain->cut = walk_frame_pointers(&walk);
	else if (stack->flags & ZIBS_STACK_F_USER_CUT && !(stack->flags & ZIBS_STACK_F_KERNEL_CUT))
		chain->cut = STACK_CUT_MISSING;
	else
		chain->cut = STACK_WHOLE;
	if (chain->cut == STACK_WHOLE && stack->flags & ZIBS_STACK_F_KERNEL_CUT)
		chain->cut = STACK_CUT_DEPTH;
	return chain;
}

bool unwinder_is_frameless(struct unwinder *unwinder, const struct zibs_location *location)
{
	const struct cfi_rule *rule = rule_at(unwinder, location, true);

	return rule && !cfi_rule_uses_frame_pointer(rule);
}
