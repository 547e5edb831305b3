// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/param.h>

#include "lib/file/losses.h"
#include "lib/util.h"

int zibs_losses_add(struct zibs_losses *losses, uint64_t start_ns, uint64_t end_ns)
{
	struct zibs_range span = { start_ns, MAX(start_ns, end_ns) };

	while (losses->count && losses->spans[losses->count - 1].last >= span.first) {
		const struct zibs_range *last = &losses->spans[--losses->count];

		span = (struct zibs_range){ MIN(span.first, last->first),
					    MAX(span.last, last->last) };
	}
	if (zibs_array_reserve(&losses->spans, &losses->capacity, losses->count + 1, sizeof(span)))
		return -ENOMEM;
	losses->spans[losses->count++] = span;
	return 0;
}

static int compare_starts(const void *left, const void *right)
{
	const struct zibs_range *a = left, *b = right;

	return ZIBS_COMPARE(a->first, b->first);
}

bool zibs_losses_spare(const struct zibs_losses *losses, uint64_t told_ns, uint64_t time_ns,
		       struct zibs_range *times)
{
	struct zibs_range key = { time_ns, time_ns };
	size_t next =
		zibs_count_up_to(&key, losses->spans, losses->count, sizeof(key), compare_starts);

	if (next < losses->count)
		times->last = MIN(times->last, losses->spans[next].first - 1);
	if (!next)
		return true;
	times->first = MAX(times->first, losses->spans[next - 1].first);
	return told_ns > losses->spans[next - 1].last;
}
