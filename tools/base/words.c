// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "lib/decode/event_kinds.h"
#include "base/intern.h"
#include "base/words.h"
#include "lib/util.h"

const char *const source_names[ZIBS_SOURCE_TIMER + 1] = {
	[ZIBS_SOURCE_AUTO] = "auto",
	[ZIBS_SOURCE_MODULE] = "module",
	[ZIBS_SOURCE_PERF] = "perf",
	[ZIBS_SOURCE_TIMER] = "timer",
};

const char *source_name(enum zibs_source source)
{
	bool own = source == ZIBS_SOURCE_MODULE || source == ZIBS_SOURCE_TIMER;

	return source_names[own ? source : ZIBS_SOURCE_PERF];
}

const char *period_unit(const struct zibs_event *event)
{
	const struct zibs_kind *kind = zibs_kind_of(event);

	if (!zibs_event_is_ibs(event) && event->flags & ZIBS_EVENT_THROUGH_IBS)
		kind = &zibs_kinds[event->flags & ZIBS_SAMPLER_FETCH ? ZIBS_EVENT_FETCH :
								       ZIBS_EVENT_OP];
	return kind->can_count_cycles && event->flags & ZIBS_SAMPLER_COUNT_CYCLES ? "cycles" :
										    kind->unit;
}

char *duration_words(uint64_t duration_ns)
{
	if (duration_ns >= NSEC_PER_SEC)
		return g_strdup_printf("%.2f s", (double)duration_ns / NSEC_PER_SEC);
	if (duration_ns >= NSEC_PER_MSEC)
		return g_strdup_printf("%.4g ms", (double)duration_ns / NSEC_PER_MSEC);
	return g_strdup_printf("%.4g us", (double)duration_ns / 1000);
}

const char *ibs_remedy(const struct zibs_recording *recording, const char *option)
{
	if (recording->cpu.ibs_status == ZIBS_IBS_PRESENT)
		return intern_printf("use `zibs record %s`", option);
	if (recording->cpu.zen)
		return intern_printf(
			"that Zen offered no IBS to `zibs record %s`, and `zibs doctor` says why",
			option);
	return intern_printf("use `zibs record %s` on an AMD Zen", option);
}

char *filter_words(const struct zibs_event *event)
{
	bool fetch = event->kind == ZIBS_EVENT_FETCH;
	bool streaming = event->flags & ZIBS_SAMPLER_STREAMING_STORES;
	bool l3_miss = event->flags & ZIBS_SAMPLER_L3_MISS;
	uint32_t cycles = event->min_latency_cycles;
	GString *words;

	if (!zibs_event_is_filtered(event))
		return NULL;
	if (streaming)
		words = g_string_new("streaming stores");
	else if (fetch)
		words = g_string_new("fetches");
	else
		words = g_string_new(cycles ? "loads" : "ops");
	if (l3_miss)
		g_string_append(words, " that missed L3");
	if (cycles)
		g_string_append_printf(words, " %s took %s %u cycles", l3_miss ? "and" : "that",
				       fetch ? "at least" : "over", cycles);
	return g_string_free(words, FALSE);
}
