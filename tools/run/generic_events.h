/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that perf knows on any CPU, and its raw codes, as `record` and `stat` both take them.
 */
#ifndef ZIBS_GENERIC_EVENTS_H
#define ZIBS_GENERIC_EVENTS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct generic_event {
	const char *name;  /* in lower case, and with _ where perf has - */
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* The last has no name. */
extern const struct generic_event generic_events[];

/* @name is spelt as above. NULL if there is none. */
const struct generic_event *generic_event_find(const char *name);
/* Whether it counts nanoseconds. */
bool perf_event_is_clock(uint32_t type, uint64_t config);
/* Such as r1c0 or r0x1c0, in lower case. It takes a digit, or "read" and "race" would be codes. */
bool raw_event_parse(const char *name, uint64_t *config);

#endif
