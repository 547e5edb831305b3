// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/data/allocation.h"

#define ALLOCATION_FLAGS (ADDED_OF_DATA | ADDED_OF_HEAP | ADDED_ON_REQUEST)

static bool get_site(struct resolver *resolver, uint64_t *value)
{
	return resolver->sample->allocation &&
	       (*value = (uintptr_t)resolver_allocation(resolver)->site);
}

static bool get_stack(struct resolver *resolver, uint64_t *value)
{
	return resolver->sample->allocation &&
	       (*value = (uintptr_t)resolver_allocation(resolver)->stack);
}

static bool get_size(struct resolver *resolver, uint64_t *value)
{
	const struct zibs_allocation *allocation = resolver->sample->allocation;

	if (allocation)
		*value = allocation->size;
	return allocation;
}

static bool get_offset(struct resolver *resolver, uint64_t *value)
{
	const struct zibs_sample *sample = resolver->sample;

	if (!sample->allocation || !zibs_sample_get(sample, ZIBS_FIELD_DATA_ADDR, value))
		return false;
	*value -= sample->allocation->start;
	return true;
}

/* clang-format off */
const struct added_field alloc_site_field = {
	.info = { .name = "alloc_site",
		  .help = "The own_line that allocated the heap block at data_addr; without debug info, the call's address. It needs record --heap. Only when named" },
	.follows = ZIBS_FIELD_DATA_ADDR,
	.flags = ALLOCATION_FLAGS | ADDED_TEXT,
	.get = get_site,
};

const struct added_field alloc_stack_field = {
	.info = { .name = "alloc_stack",
		  .help = "The calls that led to that allocation, outermost first, after [cut] if callers are missing. Only when named" },
	.follows = ZIBS_FIELD_DATA_ADDR,
	.flags = ALLOCATION_FLAGS | ADDED_TEXT,
	.get = get_stack,
};

const struct added_field alloc_size_field = {
	.info = { .name = "alloc_size", .unit = "bytes",
		  .help = "The size that was asked for in that allocation. Only when named" },
	.follows = ZIBS_FIELD_DATA_ADDR,
	.flags = ALLOCATION_FLAGS,
	.get = get_size,
};

const struct added_field alloc_offset_field = {
	.info = { .name = "alloc_offset", .unit = "bytes",
		  .help = "How far data_addr lies past the start of its heap block. Only when named" },
	.follows = ZIBS_FIELD_DATA_ADDR,
	.flags = ALLOCATION_FLAGS,
	.get = get_offset,
};
/* clang-format on */
