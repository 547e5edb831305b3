// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/diag.h"
#include "query/resolver.h"
#include "run/regions/trace_format.h"

struct regions {
	struct region_trace trace;
	bool known;
};

/* Once, however many threads and recordings there are. */
static void warn_of_gaps(const struct regions *regions, size_t size)
{
	const struct region_trace *trace = &regions->trace;
	static int warned;

	if ((regions->known && !trace->lost_changes && !trace->lost_threads) ||
	    g_atomic_int_add(&warned, 1))
		return;
	if (!size)
		warning("the recording holds no regions; `zibs record -- COMMAND` notes those of a program that calls zibs_region_begin()");
	else if (!regions->known)
		warning("the recording's regions are malformed");
	if (regions->known && trace->lost_changes)
		warning("%" PRIu64
			" entries and exits of regions were lost, and those samples read " FIELD_NO_TEXT
			"; use fewer, longer regions",
			trace->lost_changes);
	if (regions->known && trace->lost_threads)
		warning("the regions of %" PRIu64
			" threads are missing, and their samples read [none]",
			trace->lost_threads);
}

static void *intern_name(const void *name, void *arg G_GNUC_UNUSED)
{
	return (char *)g_intern_string(name);
}

static void init_regions(void *state, struct resolver *resolver)
{
	struct regions *regions = state;
	GPtrArray *found;
	size_t size;
	const void *data = zibs_reader_attachment(resolver->reader, ZIBS_ATTACHMENT_REGIONS, &size);

	regions->known = region_trace_decode(&regions->trace, data, size);
	found = regions->trace.names;
	regions->trace.names = g_ptr_array_copy(found, intern_name, NULL);
	g_ptr_array_set_free_func(regions->trace.names, NULL);
	g_ptr_array_unref(found);
	warn_of_gaps(regions, size);
}

static void release_regions(void *regions)
{
	g_ptr_array_unref(((struct regions *)regions)->trace.names);
}

static const struct state_kind regions_kind = { sizeof(struct regions), init_regions,
						release_regions };

static bool get_region(struct resolver *resolver, uint64_t *value)
{
	const struct regions *regions = resolver_state(resolver, &regions_kind);
	const struct zibs_sample *sample = resolver->sample;

	if (!regions->known || sample->flags & (ZIBS_SAMPLE_NO_TASK | ZIBS_SAMPLE_NO_TIME))
		return false;
	return (*value = (uintptr_t)region_trace_find(&regions->trace, sample->tid,
						      sample->time_ns));
}

const struct added_field region_field = {
	.info = { .name = "region",
		  .help = "The innermost zibs_region_begin() of the thread, as outer/inner; [none] outside any. Only when named" },
	.follows = ZIBS_FIELD_TID,
	.flags = ADDED_TEXT | ADDED_ON_REQUEST,
	.get = get_region,
};
