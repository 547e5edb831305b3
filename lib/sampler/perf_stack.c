// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/sampler/perf_stack.h"
#include "lib/stack.h"
#include "lib/util.h"

/* perf's x86 number of each of DWARF's registers. */
static const uint8_t perf_numbers[ZIBS_STACK_USER_REGS] = { 0,	3,  2,	1,  4,	5,  6,	7, 16,
							    17, 18, 19, 20, 21, 22, 23, 8 };

void zibs_perf_stack_configure(struct perf_event_attr *attr, const struct zibs_event *event,
			       uint32_t copy_bytes)
{
	if (!(event->flags & ZIBS_SAMPLER_STACKS))
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = !!(event->flags & ZIBS_SAMPLER_USER_ONLY);
	if (!copy_bytes)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = copy_bytes;
	/* With IBS, only the chain tells where the interrupt landed. */
	attr->exclude_callchain_user =
		!zibs_event_is_ibs(event) && !(event->flags & ZIBS_EVENT_UNWOUND);
	for (size_t i = 0; i < ARRAY_SIZE(perf_numbers); i++)
		attr->sample_regs_user |= 1ULL << perf_numbers[i];
}

static uint64_t word_at(const void *words, size_t index)
{
	uint64_t word;

	memcpy(&word, (const char *)words + index * sizeof(word), sizeof(word));
	return word;
}

void zibs_perf_stack_set_chain(struct zibs_perf_stack *to, const void *entries, size_t count,
			       size_t max_frames)
{
	struct zibs_stack *stack = &to->stack;
	size_t frames = 0,
	       limit = max_frames < ZIBS_PERF_FRAMES_MAX ? max_frames : ZIBS_PERF_FRAMES_MAX;
	uint64_t context = PERF_CONTEXT_MAX;

	*stack = (struct zibs_stack){ .frames = to->frames };
	for (size_t i = 0; i < count && frames < ZIBS_PERF_FRAMES_MAX; i++) {
		uint64_t entry = word_at(entries, i);

		if (entry >= PERF_CONTEXT_MAX) {
			context = entry;
		} else if (context == PERF_CONTEXT_KERNEL && !stack->user_count) {
			to->frames[frames++] = entry;
			stack->kernel_count++;
		} else if (context == PERF_CONTEXT_USER) {
			/* The kernel follows rbp wherever it leads. */
			if (!entry || entry >> 63)
				return;
			to->frames[frames++] = entry;
			stack->user_count++;
		}
	}
	if (frames >= limit)
		stack->flags =
			ZIBS_STACK_F_USER_CUT | (stack->user_count ? 0 : ZIBS_STACK_F_KERNEL_CUT);
}

static bool has_reg(const struct zibs_perf_user *user, size_t dwarf_number)
{
	return user->reg_mask >> perf_numbers[dwarf_number] & 1;
}

void zibs_perf_stack_set_user(struct zibs_perf_stack *to, const struct zibs_perf_user *user)
{
	struct zibs_stack *stack = &to->stack;

	/* A 32-bit task's frames are laid out differently. */
	if (user->abi == PERF_SAMPLE_REGS_ABI_32 && !stack->user_count)
		stack->flags |= ZIBS_STACK_F_USER_CUT;
	if (user->abi != PERF_SAMPLE_REGS_ABI_64 || !has_reg(user, ZIBS_DWARF_SP) ||
	    !has_reg(user, ZIBS_DWARF_IP))
		return;
	for (size_t i = 0; i < ZIBS_STACK_USER_REGS; i++) {
		uint64_t before = user->reg_mask & ((1ULL << perf_numbers[i]) - 1);

		to->regs[i] =
			has_reg(user, i) ? word_at(user->regs, __builtin_popcountll(before)) : 0;
	}
	/*
	 * Linux's IBS driver pairs the sampled op's rip with the interrupt's other registers, which
	 * are the kernel's if the interrupt landed there.
	 */
	if (to->regs[ZIBS_DWARF_SP] >> 63) {
		stack->flags |= ZIBS_STACK_F_USER_CUT;
		return;
	}
	if (stack->user_count)
		to->regs[ZIBS_DWARF_IP] = to->frames[stack->kernel_count];
	if (!user->keep_chain)
		stack->user_count = 0;
	stack->regs = to->regs;
	stack->copy = user->copy;
	stack->copy_bytes = user->copy_bytes;
	stack->flags &= ~ZIBS_STACK_F_USER_CUT;
	if (user->copy_bytes >= user->room_bytes)
		stack->flags |= ZIBS_STACK_F_USER_CUT;
}

void zibs_perf_stack_take_user(struct zibs_perf_stack *to, const struct perf_event_attr *attr,
			       const uint64_t *words, bool keep_chain)
{
	struct zibs_perf_user user = { .abi = words[0],
				       .reg_mask = attr->sample_regs_user,
				       .regs = words + 1,
				       .keep_chain = keep_chain };

	if (user.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	words += 1 + __builtin_popcountll(user.reg_mask);
	user.room_bytes = words[0];
	user.copy = words + 1;
	user.copy_bytes = user.room_bytes ? words[1 + user.room_bytes / sizeof(*words)] : 0;
	zibs_perf_stack_set_user(to, &user);
}
