// SPDX-License-Identifier: GPL-2.0-or-later
#include "zen.h"

/* Real parts fuse more kinds of pair. Those without a branch were seen on a Zen 4 or later. */
static bool can_fuse(const struct zen_insn *first, const struct zen_insn *second)
{
	if (first->pairing == ZEN_COMPARE)
		return second->pairing == ZEN_JUMP_IF;
	return first->pairing == ZEN_MOVE && second->pairing == ZEN_ARITHMETIC &&
	       (first->writes & second->reads & second->writes) && zen_generation() >= 4;
}

void zen_block_fuse(struct zen_block *block)
{
	for (int i = 0; i + 1 < block->count; i++) {
		struct zen_insn *first = &block->insns[i], *second = first + 1;

		if (!can_fuse(first, second))
			continue;
		first->pairing = ZEN_FUSED;
		first->flags |= second->flags;
		first->length += second->length;
		first->reads |= second->reads & ~first->writes;
		*second = (struct zen_insn){ 0 };
		block->fused = true;
	}
}

/*
 * An instruction is plain if it takes one cycle, touches no memory, is no branch and needs no new
 * line fetched. The core skips a run of them in one step. @end is the address after the block.
 */
void zen_block_find_runs(struct zen_block *block, uint64_t end)
{
	unsigned int run = 0, ops = 0, bytes = 0;

	for (int i = block->count - 1; i >= 0; i--) {
		struct zen_insn *insn = &block->insns[i];
		uint64_t start = end - insn->length;
		bool plain = !insn->flags && !insn->extra_cycles &&
			     (start - 1) >> ZEN_LINE_SHIFT == (end - 1) >> ZEN_LINE_SHIFT;

		insn->run = run = plain ? run + 1 : 0;
		insn->run_ops = ops = plain ? ops + !!insn->length : 0;
		insn->run_bytes = bytes = plain ? bytes + insn->length : 0;
		block->floating |= insn->width_event;
		end = start;
	}
}

/*
 * A CPU may still hold a block after QEMU has dropped its translation. Sharing equal ones bounds
 * the memory without tracking who holds what.
 */
const struct zen_block *zen_block_intern(const struct zen_block *block)
{
	static GHashTable *blocks;
	static GMutex lock;
	g_autoptr(GBytes) key = g_bytes_new(block, offsetof(struct zen_block, insns[block->count]));
	g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&lock);
	GBytes *known;

	if (!blocks)
		blocks = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	known = g_hash_table_lookup(blocks, key);
	if (!known) {
		known = g_bytes_ref(key);
		g_hash_table_add(blocks, known);
	}
	return g_bytes_get_data(known, NULL);
}
