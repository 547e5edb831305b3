// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/count/events.h"
#include "lib/cpu/cpu.h"
#include "lib/util.h"

#define DF_CHANNEL_STEP 0x40

#define L3_SLICE_ID_SHIFT 48
#define ON ZIBS_ONWARD

static const struct zibs_count_event events[] = {
	{ "umc_reads", 4, ON, ZIBS_BANK_UMC, 0x0a, 1, 0, 0 },
	{ "umc_writes", 4, ON, ZIBS_BANK_UMC, 0x0a, 2, 0, 0 },
	{ "umc_clocks", 4, ON, ZIBS_BANK_UMC, 0x00, 0, 0, 0 },

	/* On Zen 1 the instances past the second are other things, links among them. */
	{ "df_beats", 1, 1, ZIBS_BANK_DF, 0x07, 0x38, 2, 0 },
	{ "df_beats", 2, 3, ZIBS_BANK_DF, 0x07, 0x38, 8, 0 },
	{ "df_local_reads", 4, 4, ZIBS_BANK_DF, 0x1f, 0x7fe, 12, 0 },
	{ "df_local_writes", 4, 4, ZIBS_BANK_DF, 0x1f, 0x7ff, 12, 0 },
	{ "df_remote_reads", 4, 4, ZIBS_BANK_DF, 0x1f, 0xbfe, 12, 0 },
	{ "df_remote_writes", 4, 4, ZIBS_BANK_DF, 0x1f, 0xbff, 12, 0 },
	{ "df_reads", 5, 5, ZIBS_BANK_DF, 0x1f, 0xffe, 12, 0 },
	{ "df_writes", 5, 5, ZIBS_BANK_DF, 0x1f, 0xfff, 12, 0 },

	{ "l3_lookups", 1, ON, ZIBS_BANK_L3, 0x04, 0xff, 0, 0 },
	{ "l3_misses", 1, ON, ZIBS_BANK_L3, 0x04, 0x01, 0, 0 },
	{ "l3_fill_latency", 1, 3, ZIBS_BANK_L3, 0x90, 0x00, 0, 0 },
	{ "l3_fills", 1, 2, ZIBS_BANK_L3, 0x9a, 0x3f, 0, 0 },
	{ "l3_fills", 3, 3, ZIBS_BANK_L3, 0x9a, 0xff, 0, 0 },
	{ "l3_sampled_latency", 4, ON, ZIBS_BANK_L3, 0xac, 0x3f, 0, 3 },
	{ "l3_sampled_fills", 4, ON, ZIBS_BANK_L3, 0xad, 0x3f, 0, 3 },
};

const struct zibs_count_event *zibs_count_event_at(size_t index)
{
	return index < ARRAY_SIZE(events) ? &events[index] : NULL;
}

const struct zibs_count_event *zibs_count_event_find(const char *name, unsigned int zen)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (zen >= events[i].first_zen && zen <= events[i].last_zen &&
		    !strcmp(name, events[i].name))
			return &events[i];
	}
	return NULL;
}

uint32_t zibs_count_event_number(const struct zibs_count_event *event, unsigned int channel)
{
	return event->number + DF_CHANNEL_STEP * channel;
}

uint64_t zibs_count_event_config(const struct zibs_count_event *event, unsigned int channel,
				 const struct zibs_pmu *pmu)
{
	uint64_t config = zibs_event_select(zibs_count_event_number(event, channel), event->mask);

	if (event->bank != ZIBS_BANK_L3)
		return config;
	return config | pmu->uncore.l3_select_all | (uint64_t)event->slice_id << L3_SLICE_ID_SHIFT;
}
