/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The events of a Zen core's own counters that metrics are made of. */
#ifndef ZIBS_CORE_EVENTS_H
#define ZIBS_CORE_EVENTS_H

#include <zibs.h>

/* Formulas and scripts hold these names, so each keeps its meaning. */
struct zibs_core_event {
	const char *name;
	uint8_t first_zen;
	uint8_t last_zen;
	uint16_t number;
	uint8_t mask;
	uint8_t at_least; /* if not 0, it counts the cycles that have so many events */
	/* What perf calls it in those generations, with blanks between; NULL if perf has no name.
	 */
	const char *perf_names;
};

/* NULL past the last. */
const struct zibs_core_event *zibs_core_event_at(size_t index);
/* By its name or one of perf's. A @zen of 0 finds it in any generation. */
const struct zibs_core_event *zibs_core_event_find(const char *name, unsigned int zen);
/* Why an event that the generation has is left out of the table for it; otherwise NULL. */
const char *zibs_core_event_flaw(const char *name, unsigned int zen);
/* perf's raw config. */
uint64_t zibs_core_event_config(const struct zibs_core_event *event);
/* How many of a Zen's counters the event of a raw @config takes. */
unsigned int zibs_core_config_counters(uint64_t config);

#endif
