/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Describes each kind of event: its words, what its period counts, which field is its latency and
 * which registers its samples carry. Readers ask this table, so a new kind is one entry in it.
 */
#ifndef ZIBS_EVENT_KINDS_H
#define ZIBS_EVENT_KINDS_H

#include "lib/recording.h"

/* Files store the number of a kind, so a new one comes last. */
#define ZIBS_EVENT_KINDS (ZIBS_EVENT_WALL + 1)

struct zibs_kind {
	const char *title;	/* as in "IBS Op samples have it" */
	const char *aliases[3]; /* for --event, in lower case and with _; NULL ends them */
	const char *option;	/* of `zibs record` that samples it; NULL unless it is IBS's */
	const char *unit;	/* what its period counts, unless it is set to count cycles */
	const char *time_words; /* if its period is in nanoseconds: what time that is */
	enum zibs_field latency;
	const char *latency_unit; /* NULL if it is some other PMU's own */
	const char *timed_loads;  /* as in "loads that missed L1": those that have a latency */
	const char *no_latency;	  /* a sentence's start, for when no load has one */
	/* A bit for each of regs[] that makes its class, or any field but an address. */
	uint32_t status_regs;
	/* If it samples loads and stores: the registers that describe one, and hold its address. */
	uint8_t access_reg;
	uint8_t address_reg;
	bool can_count_cycles; /* with ZIBS_SAMPLER_COUNT_CYCLES */
};

extern const struct zibs_kind zibs_kinds[ZIBS_EVENT_KINDS];

static inline const struct zibs_kind *zibs_kind_of(const struct zibs_event *event)
{
	return &zibs_kinds[event->kind];
}

static inline bool zibs_event_counts_time(const struct zibs_event *event)
{
	return zibs_kind_of(event)->time_words;
}

/* Such samples favour what takes long, and so give no fair rates. */
static inline bool zibs_event_counts_cycles(const struct zibs_event *event)
{
	return zibs_kind_of(event)->can_count_cycles && event->flags & ZIBS_SAMPLER_COUNT_CYCLES;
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
