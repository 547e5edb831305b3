/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Describes each kind of event: its words, what its period counts, which field is its latency and
 * which registers its samples carry. Readers ask this table, so a new kind is one entry in it.
 */
#ifndef ZIBS_EVENT_KINDS_H
#define ZIBS_EVENT_KINDS_H

#include "lib/recording.h"

struct zibs_kind {
	const char *title;	/* as in "IBS Op samples have it" */
	const char *aliases[3]; /* for --event, in lower case and with _; NULL ends them */
	const char *option;	/* of `zibs record` that samples it; NULL unless it is IBS's */
	const char *unit;	/* what its period counts, unless it is set to count cycles */
	bool period_is_time;	/* in nanoseconds */
	enum zibs_field latency;
	const char *latency_unit; /* NULL if it is some other PMU's own */
	/* A bit for each of regs[] that its class and all its fields but addresses are made from.
	 */
	uint32_t status_regs;
	/* If it samples loads and stores: the registers that describe one, and hold its address. */
	uint8_t access_reg;
	uint8_t address_reg;
};

extern const struct zibs_kind zibs_kinds[ZIBS_EVENT_OTHER + 1];

static inline const struct zibs_kind *zibs_kind_of(const struct zibs_event *event)
{
	return &zibs_kinds[event->kind];
}

/*
 * The latency of a sample, in every view and export: how long a load waited after it missed L1, how
 * long a fetch took, or the weight that perf gave it. Return: whether it has one.
 */
static inline bool zibs_sample_latency(const struct zibs_sample *sample, uint64_t *latency)
{
	return zibs_sample_get(sample, zibs_kind_of(sample->event)->latency, latency);
}

/* Whether IBS took the samples, even if perf was not asked to keep the registers. */
static inline bool zibs_event_uses_ibs(const struct zibs_event *event)
{
	return zibs_event_is_ibs(event) || event->flags & ZIBS_EVENT_THROUGH_IBS;
}

#endif
