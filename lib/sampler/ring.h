/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reader's end of one of the module's rings. <linux/zibs.h> draws the ordering. */
#ifndef ZIBS_RING_H
#define ZIBS_RING_H

#include <linux/zibs.h>
#include <zibs.h>

/* All zero is unmapped. */
struct zibs_ring {
	uint32_t cpu;
	size_t data_bytes;
	const struct zibs_ring_status *status;
	struct zibs_ring_tail *shared_tail;
	uint64_t tail;
};

/* Unmap it after a failure too. */
int zibs_ring_map(struct zibs_ring *ring, int session, uint32_t cpu, size_t data_bytes,
		  struct zibs_error *err);
void zibs_ring_unmap(struct zibs_ring *ring);

/* (C) Pairs with (B), the module's release of the head. */
static inline uint64_t zibs_ring_head(const struct zibs_ring *ring)
{
	return __atomic_load_n(&ring->status->head, __ATOMIC_ACQUIRE);
}

/* @at lies from the tail to below the head. */
static inline const void *zibs_ring_record(const struct zibs_ring *ring, uint64_t at)
{
	return (const char *)ring->status + ZIBS_PAGE_BYTES + (at & (ring->data_bytes - 1));
}

/* (D) Pairs with (A). The module may then overwrite all below @tail. */
static inline void zibs_ring_consume(struct zibs_ring *ring, uint64_t tail)
{
	ring->tail = tail;
	__atomic_store_n(&ring->shared_tail->tail, tail, __ATOMIC_RELEASE);
}

#endif
