// SPDX-License-Identifier: GPL-2.0-or-later
#include "probes/stacks.h"
#include "symbols/unwind/cfi.h"

struct stack_copy {
	uint64_t start;
	size_t size;
	uint8_t bytes[ZIBS_STACK_BYTES_MAX + 2 * HIT_PAGE_BYTES];
};

void hit_stacks_init(struct hit_stacks *stacks)
{
	*stacks = (struct hit_stacks){ .copies = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void hit_stacks_release(struct hit_stacks *stacks)
{
	g_hash_table_unref(stacks->copies);
	g_free(stacks->in_use);
}

void hit_stacks_add_page(struct hit_stacks *stacks, const struct hit_page *page)
{
	void *tid = GUINT_TO_POINTER(page->head.tid);
	struct stack_copy *copy = g_hash_table_lookup(stacks->copies, tid);

	if (!copy || page->address != copy->start + copy->size ||
	    copy->size + HIT_PAGE_BYTES > sizeof(copy->bytes)) {
		copy = g_new(struct stack_copy, 1);
		copy->start = page->address;
		copy->size = 0;
		g_hash_table_insert(stacks->copies, tid, copy);
	}
	memcpy(copy->bytes + copy->size, page->bytes, HIT_PAGE_BYTES);
	copy->size += HIT_PAGE_BYTES;
}

static void add_copy(struct hit_stacks *stacks, const struct hit *hit, const uint64_t *regs,
		     size_t max_bytes)
{
	struct zibs_stack *result = &stacks->stack;
	uint64_t skipped;

	/* The pages may be those of a hit that was lost. */
	if (hit->losses > stacks->losses)
		g_hash_table_remove_all(stacks->copies);
	stacks->losses = MAX(stacks->losses, hit->losses);
	g_free(stacks->in_use);
	g_hash_table_steal_extended(stacks->copies, GUINT_TO_POINTER(hit->head.tid), NULL,
				    (void **)&stacks->in_use);
	result->regs = regs;
	skipped = stacks->in_use ? regs[CFI_SP] - stacks->in_use->start : 0;
	if (stacks->in_use && skipped < stacks->in_use->size) {
		result->copy = stacks->in_use->bytes + skipped;
		result->copy_bytes = MIN(stacks->in_use->size - skipped, max_bytes);
	}
	if (!result->copy || result->copy_bytes == max_bytes)
		result->flags |= ZIBS_STACK_F_USER_CUT;
}

/* The kernel follows rbp wherever it leads, so the user's frames end at the first that is none. */
static uint16_t copy_frames(uint64_t *to, const struct hit_chain *chain, bool of_kernel)
{
	int64_t count = 0;

	for (; count < chain->bytes / (int64_t)sizeof(*to); count++) {
		if (!chain->frames[count] || chain->frames[count] >> 63 != of_kernel)
			break;
		to[count] = chain->frames[count];
	}
	return (uint16_t)count;
}

/* The registers of a kernel thread, which has no user's part, are zeros. */
const struct zibs_stack *hit_stacks_make(struct hit_stacks *stacks, const struct hit *hit,
					 const struct hit_stack *stack, size_t copy_bytes)
{
	struct zibs_stack *result = &stacks->stack;

	*result = (struct zibs_stack){ .frames = stacks->frames };
	result->kernel_count = copy_frames(stacks->frames, &stack->kernel, true);
	if (!stack->is_copied)
		result->user_count =
			copy_frames(stacks->frames + result->kernel_count, &stack->user, false);
	else if (stack->regs[CFI_IP])
		add_copy(stacks, hit, stack->regs, copy_bytes);
	if (result->kernel_count == ZIBS_STACK_FRAMES_MAX)
		result->flags |= ZIBS_STACK_F_KERNEL_CUT;
	if (result->user_count == ZIBS_STACK_FRAMES_MAX)
		result->flags |= ZIBS_STACK_F_USER_CUT;
	return result;
}
