// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Events come in millions and look-ups in thousands. So small blocks are only hashed by their
 * start, and a look-up tries each start that could reach its address. The others are kept in order.
 */
#include <glib.h>

#include "base/map.h"
#include "record/heap/blocks.h"

#define SMALL_BYTES 1024
#define START_ALIGNMENT 8
#define FEW_BLOCKS 65536
#define REMEMBERED_RELEASES 256

/* The part of a block that has not been unmapped. */
struct range {
	uint64_t start, end;
	struct heap_block block;
};

struct heap_blocks {
	/* Each entry is a struct heap_block. A released one has the size 0, and waits for reuse. */
	struct map small;
	size_t live_count;
	uint64_t lowest, highest; /* of their starts */
	GTree *others, *mappings; /* each key is a struct range */
	/* A ring of the latest releases, each with the tick of that. */
	struct heap_block released[REMEMBERED_RELEASES];
	size_t release_count;
};

static struct heap_block *small_block(const struct map *small, size_t index)
{
	return (struct heap_block *)map_key(small, index);
}

static struct map copy_live_blocks(const struct map *small)
{
	struct map copy;

	map_init(&copy, 1, sizeof(struct heap_block) - sizeof(uint64_t));
	for (size_t i = 0; i < small->count; i++) {
		const struct heap_block *block = small_block(small, i);

		if (!block->size)
			continue;
		map_insert(&copy, &block->start);
		*small_block(&copy, copy.count - 1) = *block;
	}
	return copy;
}

static int compare_ranges(const void *left, const void *right, void *arg G_GNUC_UNUSED)
{
	return ZIBS_COMPARE(((const struct range *)left)->start,
			    ((const struct range *)right)->start);
}

static void add_range(GTree *ranges, struct range range)
{
	if (range.start < range.end)
		g_tree_replace(ranges, g_memdup2(&range, sizeof(range)), NULL);
}

static GTree *copy_ranges(GTree *ranges)
{
	GTree *copy = g_tree_new_full(compare_ranges, NULL, g_free, NULL);

	for (GTreeNode *node = ranges ? g_tree_node_first(ranges) : NULL; node;
	     node = g_tree_node_next(node))
		add_range(copy, *(struct range *)g_tree_node_key(node));
	return copy;
}

struct heap_blocks *heap_blocks_create(const struct heap_blocks *parent)
{
	static const struct heap_blocks none = { .lowest = UINT64_MAX };
	struct heap_blocks *blocks = g_memdup2(parent ?: &none, sizeof(*blocks));

	blocks->small = copy_live_blocks(&blocks->small);
	blocks->others = copy_ranges(blocks->others);
	blocks->mappings = copy_ranges(blocks->mappings);
	return blocks;
}

void heap_blocks_destroy(struct heap_blocks *blocks)
{
	map_release(&blocks->small);
	g_tree_unref(blocks->others);
	g_tree_unref(blocks->mappings);
	g_free(blocks);
}

/* Return: the last range that overlaps the addresses from @start up to @end, or NULL. */
static const struct range *find_range(GTree *ranges, uint64_t start, uint64_t end)
{
	GTreeNode *after = g_tree_lower_bound(ranges, &(struct range){ .start = end });
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(ranges);
	const struct range *range = node ? g_tree_node_key(node) : NULL;

	return range && range->end > start ? range : NULL;
}

static void remember_release(struct heap_blocks *blocks, struct heap_block block, uint64_t tick)
{
	block.tick = tick;
	blocks->released[blocks->release_count++ % REMEMBERED_RELEASES] = block;
}

static void clear_ranges(struct heap_blocks *blocks, GTree *ranges, const struct heap_event *event)
{
	uint64_t start = event->address, end = start + event->size;
	const struct range *found;

	while (start < end && (found = find_range(ranges, start, end))) {
		struct range old = *found;

		g_tree_remove(ranges, &old);
		remember_release(blocks, old.block, event->tick);
		if (ranges != blocks->mappings)
			continue;
		add_range(ranges, (struct range){ old.start, start, old.block });
		add_range(ranges, (struct range){ end, old.end, old.block });
	}
}

static struct heap_block block_of(const struct heap_event *event)
{
	return (struct heap_block){ event->address, event->tick, event->size, event->stack };
}

static void add_ordered(struct heap_blocks *blocks, GTree *ranges, const struct heap_event *event)
{
	struct heap_block block = block_of(event);

	clear_ranges(blocks, ranges, event);
	add_range(ranges, (struct range){ block.start, block.start + block.size, block });
}

static void add_small(struct heap_blocks *blocks, struct heap_block block)
{
	struct heap_block *entry;

	if (blocks->small.count > 4 * blocks->live_count + FEW_BLOCKS) {
		struct map live = copy_live_blocks(&blocks->small);

		map_release(&blocks->small);
		blocks->small = live;
	}
	entry = small_block(&blocks->small, map_get_index(&blocks->small, &block.start, 1));
	blocks->live_count += !entry->size;
	blocks->lowest = MIN(blocks->lowest, block.start);
	blocks->highest = MAX(blocks->highest, block.start);
	*entry = block;
}

static struct heap_block *small_block_at(const struct heap_blocks *blocks, uint64_t start)
{
	uint32_t index = map_find_index(&blocks->small, &start, 1);
	struct heap_block *block = index == MAP_ABSENT ? NULL : small_block(&blocks->small, index);

	return block && block->size ? block : NULL;
}

/* Return: whether there was one at that address. */
static bool release_small(struct heap_blocks *blocks, const struct heap_event *event)
{
	struct heap_block *block = small_block_at(blocks, event->address);

	if (!block)
		return false;
	remember_release(blocks, *block, event->tick);
	block->size = 0;
	blocks->live_count--;
	return true;
}

void heap_blocks_apply(struct heap_blocks *blocks, const struct heap_event *event)
{
	if (event->kind == HEAP_RELEASE) {
		if (!release_small(blocks, event))
			clear_ranges(
				blocks, blocks->others,
				&(struct heap_event){ event->tick, event->address, .size = 1 });
	} else if (event->kind == HEAP_ALLOCATE && event->size > SMALL_BYTES) {
		/* A small block whose release was lost would take this one's for its own. */
		release_small(blocks, event);
		add_ordered(blocks, blocks->others, event);
	} else if (event->kind == HEAP_ALLOCATE && event->size) {
		add_small(blocks, block_of(event));
	} else if (event->kind == HEAP_MAP) {
		add_ordered(blocks, blocks->mappings, event);
	} else if (event->kind == HEAP_UNMAP) {
		clear_ranges(blocks, blocks->mappings, event);
	}
}

static bool holds(const struct heap_block *block, uint64_t address)
{
	return address - block->start < block->size;
}

static const struct heap_block *find_small(const struct heap_blocks *blocks, uint64_t address)
{
	uint64_t start = address - address % START_ALIGNMENT;

	for (; start >= blocks->lowest && start < blocks->highest + SMALL_BYTES &&
	       address - start < SMALL_BYTES;
	     start -= START_ALIGNMENT) {
		const struct heap_block *block = small_block_at(blocks, start);

		if (block)
			return holds(block, address) ? block : NULL;
	}
	return NULL;
}

static const struct heap_block *find_ordered(GTree *ranges, uint64_t address)
{
	const struct range *range = find_range(ranges, address, address + 1);

	return range ? &range->block : NULL;
}

static bool had_other_owner(const struct heap_blocks *blocks, const struct heap_block *block,
			    uint64_t address, uint64_t since_tick)
{
	if (block->tick <= since_tick)
		return false;
	for (size_t back = 1; back <= REMEMBERED_RELEASES; back++) {
		const struct heap_block *old =
			&blocks->released[(blocks->release_count - back) % REMEMBERED_RELEASES];

		if (old->tick <= since_tick)
			return false;
		if (holds(old, address) && (old->stack != block->stack ||
					    old->start != block->start || old->size != block->size))
			return true;
	}
	return true;
}

const struct heap_block *heap_blocks_find(const struct heap_blocks *blocks, uint64_t address,
					  uint64_t since_tick, struct heap_channel *channel)
{
	const struct heap_block *small = find_small(blocks, address);
	const struct heap_block *block = find_ordered(blocks->others, address);
	uint64_t lost_tick;

	/* Where both hold it, the release of the older one was missed. */
	if (!block || (small && small->tick > block->tick))
		block = small;
	if (block) {
		lost_tick = *heap_loss_tick(channel, block->start, block->size >= HEAP_LARGE_BYTES);
	} else {
		block = find_ordered(blocks->mappings, address);
		lost_tick = *heap_loss_tick(channel, 0, true);
	}
	if (!block || lost_tick >= block->tick ||
	    had_other_owner(blocks, block, address, since_tick))
		return NULL;
	return block;
}
