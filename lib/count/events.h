/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The events of the L3, the data fabric (DF) and the memory controllers (UMC). */
#ifndef ZIBS_COUNT_EVENTS_H
#define ZIBS_COUNT_EVENTS_H

#include <linux/zibs.h>
#include <zibs.h>

#include "lib/count/pmu.h"

#define ZIBS_BANK_KINDS (ZIBS_BANK_UMC + 1) /* those that this library knows */

/* Recordings hold these names, so each keeps its meaning. */
struct zibs_count_event {
	const char *name;
	uint8_t first_zen;
	uint8_t last_zen;
	enum zibs_bank_kind bank;
	uint16_t number;
	uint16_t mask;	  /* for a UMC, RdWrMask */
	uint8_t channels; /* a DF event exists once for each of a node's DRAM channels */
	uint8_t slice_id;
};

/* An event's number and unit mask, in the places that every kind of counter has them. */
static inline uint64_t zibs_event_select(uint64_t number, uint64_t mask)
{
	return (number & 0xff) | (mask & 0xff) << 8 | mask >> 8 << 24 | number >> 8 << 32;
}

/* NULL past the last. */
const struct zibs_count_event *zibs_count_event_at(size_t index);
const struct zibs_count_event *zibs_count_event_find(const char *name, unsigned int zen);

/* @channel is 0 unless the event has channels. */
uint32_t zibs_count_event_number(const struct zibs_count_event *event, unsigned int channel);
/* Its control register without the enable bit, which is also perf's config. */
uint64_t zibs_count_event_config(const struct zibs_count_event *event, unsigned int channel,
				 const struct zibs_pmu *pmu);

#endif
