/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What counters give and recordings hold, and the metrics that follow from it. */
#ifndef ZIBS_READINGS_H
#define ZIBS_READINGS_H

#include "lib/count/events.h"

#define ZIBS_MAX_SLOTS 4096
#define ZIBS_MAX_SOCKETS 32
#define ZIBS_MAX_CHANNELS 64

/* Why the memory figures are approximate. Recordings hold these numbers. */
enum zibs_doubt {
	ZIBS_DOUBT_NONE,
	ZIBS_DOUBT_EARLY_DF,
	ZIBS_DOUBT_UNEVEN_UMCS,
	ZIBS_DOUBT_NARROW_UMCS,
	ZIBS_DOUBT_UNKNOWN, /* a later zibs had a reason */
};

/* One event in one place. */
struct zibs_slot {
	const struct zibs_count_event *event; /* NULL for one that only a later zibs knows */
	int socket;
	int channel; /* among the socket's, in order from 0; ZIBS_ALL for an L3 */
};

struct zibs_layout {
	enum zibs_source source;
	unsigned int zen;
	enum zibs_bank_kind memory_bank;
	enum zibs_doubt doubt;
	uint32_t memory_speed; /* MT/s, by SMBIOS; 0 if unknown */
	uint64_t interval_ns;
	size_t slot_count;
	struct zibs_slot *slots;
};

/* What a slot counted in some stretch of time. */
struct zibs_tally {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t spoiled_ns; /* another tool wrote to the counter, or it saturated */
	uint64_t starved_ns; /* too long without a counter to pass for taking turns */
};

struct zibs_reading {
	const struct zibs_layout *layout;
	uint64_t start_ns;	    /* on the samples' clock */
	uint64_t end_ns;	    /* 0 while it is empty */
	struct zibs_tally *tallies; /* by slot */
};

/* @reading lives until the function returns. A non-zero return ends the read and is passed on. */
typedef int (*zibs_reading_fn)(const struct zibs_reading *reading, void *arg);

/* An empty one. Return: 0 or -ENOMEM. */
int zibs_reading_init(struct zibs_reading *reading, const struct zibs_layout *layout);
void zibs_reading_release(struct zibs_reading *reading);
void zibs_reading_clear(struct zibs_reading *reading);
void zibs_reading_add(struct zibs_reading *sum, const struct zibs_reading *later);

/* From best to worst. */
enum zibs_figure_status {
	ZIBS_FIGURE_MEASURED,
	ZIBS_FIGURE_STARVED,
	ZIBS_FIGURE_SPOILED,
	ZIBS_FIGURE_ABSENT, /* these counters cannot give it */
};

struct zibs_figure {
	double value; /* NAN unless measured, and for a ratio of nothing */
	enum zibs_figure_status status;
	double counted; /* the least share of the time, 0 to 1, that any of its events counted */
	bool patched;	/* it is scaled over a short stretch that was spoiled or starved */
};

/* @metric may also be an event. @socket and @channel may be ZIBS_ALL. */
struct zibs_figure zibs_reading_figure(const struct zibs_reading *reading, const char *metric,
				       int socket, int channel);

#endif
