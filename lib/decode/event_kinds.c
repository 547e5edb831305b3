// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/decode/event_kinds.h"
#include "lib/decode/decode.h"

#define ALL_REGS ((1U << ZIBS_RECORD_REGS) - 1)

const struct zibs_kind zibs_kinds[ZIBS_EVENT_KINDS] = {
	[ZIBS_EVENT_OP] = {
		.title = "IBS Op",
		.aliases = { "op", "ibs_op" },
		.option = "--op",
		.unit = "ops",
		.can_count_cycles = true,
		.latency = ZIBS_FIELD_MISS_LATENCY,
		.latency_unit = "cycles",
		.timed_loads = "missed L1",
		.no_latency = "No sampled load missed L1",
		.status_regs = 1U << ZIBS_OP_DATA | 1U << ZIBS_OP_DATA2 | 1U << ZIBS_OP_DATA3,
		.access_reg = ZIBS_OP_DATA3,
		.address_reg = ZIBS_OP_LIN_ADDR,
	},
	[ZIBS_EVENT_FETCH] = {
		.title = "IBS Fetch",
		.aliases = { "fetch", "ibs_fetch" },
		.option = "--fetch",
		.unit = "fetches",
		.latency = ZIBS_FIELD_FETCH_LATENCY,
		.latency_unit = "cycles",
		.status_regs = ALL_REGS & ~(1U << ZIBS_FETCH_PHYS_ADDR),
	},
	[ZIBS_EVENT_TIMER] = {
		.title = "timer",
		.aliases = { "timer", "cpu_clock" },
		.unit = "ns",
		.time_words = "CPU time",
		.latency = ZIBS_FIELD_WEIGHT, /* which its samples never have */
	},
	[ZIBS_EVENT_OTHER] = {
		.title = "perf",
		.unit = "events",
		.latency = ZIBS_FIELD_WEIGHT,
		.timed_loads = "were timed",
		.no_latency = "No load has a weight (`perf record -W`)",
		.status_regs = ALL_REGS,
		.access_reg = ZIBS_FOREIGN_DATA_SRC,
		.address_reg = ZIBS_FOREIGN_ADDR,
	},
	[ZIBS_EVENT_WALL] = {
		.title = "wall clock",
		.aliases = { "wall", "off_cpu" },
		.unit = "ns",
		.time_words = "wall time",
		.latency = ZIBS_FIELD_WEIGHT, /* which its samples never have */
		.status_regs = ALL_REGS,
	},
};
