// SPDX-License-Identifier: GPL-2.0-or-later
#include "run/regions/trace_format.h"

int region_change_compare(const void *first, const void *second)
{
	const struct region_change *a = first, *b = second;

	return ZIBS_COMPARE(a->tid, b->tid) ?: ZIBS_COMPARE(a->time_ns, b->time_ns);
}

void region_trace_encode(const struct region_trace *trace, struct zibs_buffer *out)
{
	zibs_put_varint(out, trace->lost_changes);
	zibs_put_varint(out, trace->lost_threads);
	zibs_put_varint(out, trace->names->len);
	for (guint i = 0; i < trace->names->len; i++)
		zibs_put_sized(out, trace->names->pdata[i], strlen(trace->names->pdata[i]));
	zibs_put_sized(out, trace->changes, trace->change_count * sizeof(*trace->changes));
}

bool region_trace_decode(struct region_trace *trace, const void *data, size_t size)
{
	struct zibs_bytes in = zibs_bytes_of(data, size), changes;
	uint64_t count;

	*trace = (struct region_trace){ .names = g_ptr_array_new_with_free_func(g_free) };
	trace->lost_changes = zibs_take_varint(&in);
	trace->lost_threads = zibs_take_varint(&in);
	count = zibs_take_varint(&in);
	if (count > TRACE_MOST_NAMES)
		return false;
	while (count-- && !in.bad) {
		struct zibs_bytes text = zibs_take_sized(&in);

		g_ptr_array_add(trace->names,
				g_strndup(text.left ? (const char *)text.at : "", text.left));
	}
	changes = zibs_take_sized(&in);
	trace->changes = (const void *)changes.at;
	trace->change_count = changes.left / sizeof(*trace->changes);
	return !in.bad;
}

const char *region_trace_find(const struct region_trace *trace, uint32_t tid, uint64_t time_ns)
{
	struct region_change key = { time_ns, tid, 0 };
	size_t next = zibs_count_up_to(&key, trace->changes, trace->change_count, sizeof(key),
				       region_change_compare);
	uint32_t region = next && trace->changes[next - 1].tid == tid ?
				  trace->changes[next - 1].region :
				  TRACE_OUTSIDE;

	if (region == TRACE_OUTSIDE)
		return "[none]";
	region -= TRACE_FIRST_NAME;
	return region < trace->names->len ? trace->names->pdata[region] : NULL;
}
