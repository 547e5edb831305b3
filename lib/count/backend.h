/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The interface of the two backends that reach the uncore counters: the module, and perf. */
#ifndef ZIBS_BACKEND_H
#define ZIBS_BACKEND_H

#include "lib/count/counters.h"
#include "lib/count/plan.h"

/* Of one slot, since the start. */
struct zibs_slot_total {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint32_t spoiled; /* moves when the count cannot be trusted */
};

/* What a backend works on. */
struct zibs_backend_context {
	struct zibs_counters_config config;
	struct zibs_uncore uncore;
	struct zibs_topology topology;
	struct zibs_count_plan plan; /* from open() */
	int fd;			     /* from open(): readable when next() has something */
	struct zibs_bank *banks;     /* from start() at the latest */
	size_t bank_count;
	size_t bank_capacity;
};

struct zibs_backend_ops {
	enum zibs_source source;
	size_t state_size;
	/* @state starts as zeros, and is closed after a failure too. */
	int (*open)(void *state, struct zibs_backend_context *context, struct zibs_error *err);
	void (*close)(void *state);
	int (*start)(void *state, struct zibs_error *err);
	int (*stop)(void *state, struct zibs_error *err);
	/*
	 * Brings @totals, by slot, up to the next tick; start() and stop() each make one.
	 * Return: its time, or 0 if it has not come.
	 */
	uint64_t (*next)(void *state, struct zibs_slot_total *totals);
};

extern const struct zibs_backend_ops zibs_module_backend;
extern const struct zibs_backend_ops zibs_perf_backend;

/* -1 for a CPU that is offline. */
static inline int zibs_backend_socket_of(const struct zibs_backend_context *context, uint32_t cpu)
{
	return cpu < context->topology.count ? context->topology.places[cpu].socket : -1;
}

int zibs_backend_add_bank(struct zibs_backend_context *context, enum zibs_bank_kind kind,
			  uint32_t cpu, uint64_t order, struct zibs_error *err);

#endif
