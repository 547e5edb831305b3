// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/touched.h"

#define GRANULE_BITS 16

static int compare_granules(const void *left, const void *right)
{
	return ZIBS_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int add(struct zibs_touched *touched, struct zibs_table *seen,
	       const struct zibs_sample *sample)
{
	uint64_t address;

	if (!zibs_sample_get(sample, ZIBS_FIELD_DATA_ADDR, &address) ||
	    zibs_table_get(seen, address >> GRANULE_BITS) != ZIBS_NONE)
		return 0;
	if (zibs_array_reserve(&touched->granules, &touched->capacity, touched->count + 1,
			       sizeof(address)))
		return -ENOMEM;
	touched->granules[touched->count++] = address >> GRANULE_BITS;
	return zibs_table_set(seen, address >> GRANULE_BITS, 0);
}

int zibs_touched_find(struct zibs_touched *touched, const struct zibs_reader *reader)
{
	struct zibs_table seen = { 0 };
	struct zibs_cursor *cursor;
	int ret = zibs_cursor_create(reader, &cursor);

	if (ret)
		return ret;
	zibs_cursor_want_regs(cursor, ZIBS_WANT_ALL_REGS);
	for (size_t block = 0; block < reader->block_count && ret != -ENOMEM; block++) {
		const struct zibs_sample *samples;
		size_t count;

		/* A block that makes no sense is reported when its samples are asked for. */
		ret = zibs_cursor_read_block(cursor, block, &samples, &count, NULL);
		for (size_t i = 0; !ret && i < count; i++)
			ret = add(touched, &seen, &samples[i]);
	}
	zibs_cursor_destroy(cursor);
	zibs_table_release(&seen);
	zibs_sort(touched->granules, touched->count, sizeof(*touched->granules), compare_granules);
	return ret == -ENOMEM ? ret : 0;
}

bool zibs_touched_overlaps(const struct zibs_touched *touched, uint64_t start, uint64_t end)
{
	uint64_t last = (end - 1) >> GRANULE_BITS;
	size_t up_to_last = zibs_count_up_to(&last, touched->granules, touched->count, sizeof(last),
					     compare_granules);

	return up_to_last && touched->granules[up_to_last - 1] >= start >> GRANULE_BITS;
}
