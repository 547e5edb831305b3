// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes, as a recording's regions, are refused or can be searched and written again. */
#include "run/regions/trace_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_round_trip(const struct region_trace *trace)
{
	struct zibs_buffer out = { 0 };
	struct region_trace again;

	region_trace_encode(trace, &out);
	g_assert(region_trace_decode(&again, out.data, out.size));
	g_assert(again.change_count == trace->change_count);
	for (size_t i = 0; i < trace->change_count; i++) {
		struct region_change change = trace->changes[i];

		g_assert(!g_strcmp0(region_trace_find(trace, change.tid, change.time_ns),
				    region_trace_find(&again, change.tid, change.time_ns)));
	}
	g_ptr_array_unref(again.names);
	zibs_buffer_release(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct region_trace trace;

	if (region_trace_decode(&trace, data, size))
		check_round_trip(&trace);
	g_ptr_array_unref(trace.names);
	return 0;
}
