// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>

#include "lib/sampler/repeats.h"
#include "lib/util.h"

static bool same(const struct zibs_anonymous_map *a, const struct zibs_anonymous_map *b)
{
	return a->pid == b->pid && a->start == b->start && a->size == b->size &&
	       a->protection == b->protection;
}

static int pour(struct zibs_repeats *repeats, struct zibs_repeats_slot *slot,
		struct zibs_anonymous_map map)
{
	slot->before_last = slot->last;
	slot->last = map;
	slot->held.pid = 0;
	return repeats->pour(&map, repeats->arg);
}

static int pour_held(struct zibs_repeats *repeats, struct zibs_repeats_slot *slot)
{
	return slot->held.pid ? pour(repeats, slot, slot->held) : 0;
}

static int empty(struct zibs_repeats *repeats, struct zibs_repeats_slot *slot)
{
	int ret = pour_held(repeats, slot);

	slot->before_last.pid = slot->last.pid = 0;
	return ret;
}

int zibs_repeats_take(struct zibs_repeats *repeats, const struct zibs_anonymous_map *map)
{
	struct zibs_repeats_slot *slot = &repeats->slots[map->pid % ARRAY_SIZE(repeats->slots)];

	repeats->used = true;
	if (slot->last.pid != map->pid)
		return empty(repeats, slot) ?: pour(repeats, slot, *map);
	/*
	 * Code that was writable for a moment has been generated code all along. Its last repeat is
	 * kept, since that tells from when on it has had the bytes that it has now.
	 */
	if (same(map, &slot->last)) {
		slot->held = map->protection & PROT_EXEC ? *map : (struct zibs_anonymous_map){ 0 };
		return 0;
	}
	if ((!slot->held.pid || same(&slot->held, &slot->last)) && !(map->protection & PROT_EXEC) &&
	    same(map, &slot->before_last)) {
		slot->held = *map;
		return 0;
	}
	return pour_held(repeats, slot) ?: pour(repeats, slot, *map);
}

int zibs_repeats_interrupt(struct zibs_repeats *repeats, uint32_t pid)
{
	return empty(repeats, &repeats->slots[pid % ARRAY_SIZE(repeats->slots)]);
}

int zibs_repeats_flush(struct zibs_repeats *repeats)
{
	int ret = 0;

	for (size_t i = 0; !ret && repeats->used && i < ARRAY_SIZE(repeats->slots); i++)
		ret = empty(repeats, &repeats->slots[i]);
	repeats->used = ret;
	return ret;
}
