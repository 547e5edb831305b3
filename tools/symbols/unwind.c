// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "symbols/cfi.h"
#include "symbols/generated.h"
#include "symbols/sources.h"
#include "symbols/unwind.h"

enum contents {
	CODE,
	GENERATED_CODE,
	DATA,
};

struct unwinder {
	struct cfi_cache *rules;
	struct locator locator;
	struct chain chain;
	uint8_t contents[]; /* by binary */
};

static enum contents contents_of(const struct zibs_binary *binary)
{
	if (binary->kernel || binary->name[0] == '/' || !strcmp(binary->name, "[vdso]"))
		return CODE;
	return is_generated(binary) ? GENERATED_CODE : DATA;
}

struct unwinder *unwinder_create(const struct zibs_reader *reader, struct symbolizer *symbolizer)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	struct unwinder *unwinder = g_malloc(sizeof(*unwinder) + summary->binary_count);

	unwinder->rules = cfi_cache_create(symbolizer, summary->binary_count);
	locator_init(&unwinder->locator, symbolizer);
	for (size_t i = 0; i < summary->binary_count; i++)
		unwinder->contents[i] = contents_of(&summary->binaries[i]);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	cfi_cache_destroy(unwinder->rules);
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

/* Return: NULL, adding nothing, if no call can have been made from there. */
static struct link *add_user_caller(const struct walk *walk, uint64_t address)
{
	struct link *link = add_link(walk, address);

	if (link->mapped && !(address >> 63) &&
	    walk->unwinder->contents[link->location.binary] != DATA)
		return link;
	walk->unwinder->chain.count--;
	return NULL;
}

/* Code without a frame pointer leaves anything in rbp, so what follows a bad address is no use. */
static enum stack_cut walk_addresses(const struct walk *walk)
{
	const struct zibs_stack *stack = walk->sample->stack;
	const uint64_t *frames = stack->frames + stack->kernel_count;
	size_t count = 1;

	add_link(walk, frames[0]);
	for (; count < stack->user_count; count++) {
		if (walk->unwinder->chain.count == walk->limit)
			return STACK_CUT_DEPTH;
		if (!add_user_caller(walk, frames[count] - 1))
			break;
	}
	if (count == stack->user_count && stack->flags & ZIBS_STACK_F_USER_CUT)
		return STACK_CUT_DEPTH;
	return count > 1 ? STACK_WHOLE : STACK_CUT_NO_FRAME_POINTER;
}

static const struct cfi_rule *rule_for(struct unwinder *unwinder, const struct link *link)
{
	if (!link->mapped)
		return NULL;
	if (unwinder->contents[link->location.binary] == GENERATED_CODE)
		return cfi_frame_pointer_rule();
	return cfi_rule_at(unwinder->rules, &link->location);
}

static enum stack_cut walk_copy(const struct walk *walk)
{
	const struct zibs_stack *stack = walk->sample->stack;
	struct cfi_state state = { .copy = stack->copy,
				   .copy_start = stack->regs[CFI_SP],
				   .copy_bytes = stack->copy_bytes };
	struct link *link = add_link(walk, stack->regs[CFI_IP]);
	const struct cfi_rule *rule;

	memcpy(state.regs, stack->regs, sizeof(state.regs));
	while (link && (rule = rule_for(walk->unwinder, link))) {
		bool signal = cfi_rule_is_signal(rule);
		enum cfi_result result;

		/* A handler returns to the trampoline's first byte, before which lies other code.
		 */
		if (signal && link->address != state.regs[CFI_IP]) {
			link->address++;
			link->location.offset++;
		}
		result = cfi_step(rule, &state);
		if (result == CFI_OUTERMOST)
			return STACK_WHOLE;
		if (result == CFI_PAST_COPY && stack->flags & ZIBS_STACK_F_USER_CUT)
			return STACK_CUT_COPY;
		if (result != CFI_STEPPED)
			break;
		if (walk->unwinder->chain.count == walk->limit)
			return STACK_CUT_DEPTH;
		link = add_user_caller(walk, state.regs[CFI_IP] - !signal);
	}
	return STACK_CUT_NO_RULE;
}

const struct chain *unwinder_walk(struct unwinder *unwinder, struct zibs_cursor *cursor,
				  const struct zibs_sample *sample, size_t limit)
{
	const struct zibs_stack *stack = sample->stack;
	struct walk walk = { unwinder, cursor, sample, limit };
	struct chain *chain = &unwinder->chain;

	chain->count = 0;
	chain->unwound = stack->regs;
	chain->kernel_count = MIN(stack->kernel_count, limit);
	for (size_t i = 0; i < chain->kernel_count; i++)
		add_link(&walk, stack->frames[i] - (i > 0));
	if (chain->count == limit)
		chain->cut = STACK_CUT_DEPTH;
	else if (stack->regs)
		chain->cut = walk_copy(&walk);
	else if (stack->user_count)
		chain->cut = walk_addresses(&walk);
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
	const struct cfi_rule *rule = cfi_rule_at(unwinder->rules, location);

	return rule && !cfi_rule_uses_frame_pointer(rule);
}
