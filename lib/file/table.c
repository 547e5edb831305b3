// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdbool.h>

#include "lib/file/table.h"
#include "lib/util.h"

struct zibs_table_slot {
	uint64_t key;
	uint32_t value;
	bool used;
};

static struct zibs_table_slot *find_slot(const struct zibs_table *table, uint64_t key)
{
	size_t at = key * 0x9e3779b97f4a7c15ULL >> (64 - __builtin_ctzl(table->capacity));

	while (table->slots[at].used && table->slots[at].key != key)
		at = (at + 1) & (table->capacity - 1);
	return &table->slots[at];
}

uint32_t zibs_table_get(const struct zibs_table *table, uint64_t key)
{
	const struct zibs_table_slot *slot = table->count ? find_slot(table, key) : NULL;

	return slot && slot->used ? slot->value : ZIBS_NONE;
}

static int grow(struct zibs_table *table)
{
	struct zibs_table grown = { .capacity = table->capacity ? 2 * table->capacity : 64,
				    .count = table->count };

	grown.slots = calloc(grown.capacity, sizeof(*grown.slots));
	if (!grown.slots)
		return -ENOMEM;
	for (size_t i = 0; i < table->capacity; i++)
		if (table->slots[i].used)
			*find_slot(&grown, table->slots[i].key) = table->slots[i];
	free(table->slots);
	*table = grown;
	return 0;
}

int zibs_table_set(struct zibs_table *table, uint64_t key, uint32_t value)
{
	struct zibs_table_slot *slot;

	if (2 * table->count >= table->capacity && grow(table))
		return -ENOMEM;
	slot = find_slot(table, key);
	table->count += !slot->used;
	*slot = (struct zibs_table_slot){ key, value, true };
	return 0;
}

void zibs_table_release(struct zibs_table *table)
{
	free(table->slots);
	*table = (struct zibs_table){};
}
