/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a CPU tallies while one of its core counters counts. The model relies on their order. */
#ifndef ZEN_EVENTS_H
#define ZEN_EVENTS_H

/* clang-format off */
#define ZEN_BY_OUTCOME(X, name) X(name) X(name##_mispredicted)
#define ZEN_BY_PAGE(X, name) X(name##_4k) X(name##_2m) X(name##_1g)
#define ZEN_BY_ARITHMETIC(X, name) X(name##_add) X(name##_multiply) X(name##_divide) X(name##_fma)
#define ZEN_BY_SOURCE(X, name)								\
	X(name##_from_l2) X(name##_from_ccx) X(name##_from_near_ccx)			\
	X(name##_from_near_dram) X(name##_from_far_ccx) X(name##_from_far_dram)

#define ZEN_EVENTS(X)									\
	X(retired) X(microcoded) X(fused) X(decoded) X(interrupts) X(restarts)		\
	ZEN_BY_OUTCOME(X, branches) ZEN_BY_OUTCOME(X, taken)				\
	ZEN_BY_OUTCOME(X, conditionals) ZEN_BY_OUTCOME(X, returns)			\
	ZEN_BY_OUTCOME(X, indirects) X(far_branches)					\
	X(loads) X(stores) X(load_stores) X(loads_forwarded) X(loads_blocked)		\
	X(loads_across_lines) X(loads_across_pages) X(bus_locks)			\
	X(prefetches) X(prefetches_for_writing) X(prefetches_non_temporal)		\
	X(prefetches_in_l1) X(prefetches_in_flight)					\
	ZEN_BY_SOURCE(X, load) ZEN_BY_SOURCE(X, store)					\
	ZEN_BY_SOURCE(X, software_prefetch) ZEN_BY_SOURCE(X, l1_prefetch)		\
	ZEN_BY_SOURCE(X, l2_prefetch) ZEN_BY_SOURCE(X, code)				\
	X(miss_cycles) X(lines_dirtied) X(lines_streamed)				\
	ZEN_BY_PAGE(X, dtlb_l2_hits) ZEN_BY_PAGE(X, dtlb_walks)				\
	ZEN_BY_PAGE(X, itlb_hits) X(itlb_l2_hits) ZEN_BY_PAGE(X, itlb_walks)		\
	X(op_cache_hits) X(op_cache_misses) X(icache_hits)				\
	X(fetch_stall_cycles) X(load_stall_cycles) X(other_stall_cycles)		\
	X(ops_x87) X(ops_mmx) X(ops_scalar) X(ops_128) X(ops_256)			\
	X(x87_add) X(x87_multiply) X(x87_divide)					\
	ZEN_BY_ARITHMETIC(X, scalar_single) ZEN_BY_ARITHMETIC(X, packed_single)		\
	ZEN_BY_ARITHMETIC(X, scalar_double) ZEN_BY_ARITHMETIC(X, packed_double)		\
	/* qemu/pipeline.c works these out from the others. */				\
	X(ops) X(microcode_ops) X(dispatched) X(dispatched_from_op_cache)		\
	X(dispatched_floating) X(dispatched_integer)					\
	X(starved_cycles) X(stalled_cycles) X(incomplete_cycles)			\
	X(frontend_slots) X(backend_slots) X(core_cycles)

#define ZEN_EVENT_ID(name) ZEN_EVENT_##name,
enum zen_event { ZEN_EVENTS(ZEN_EVENT_ID) ZEN_EVENT_COUNT };
/* clang-format on */

enum zen_mode {
	ZEN_USER,
	ZEN_KERNEL,
	ZEN_MODES,
};

#endif
