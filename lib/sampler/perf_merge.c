// SPDX-License-Identifier: LGPL-2.1-or-later
#include <limits.h>
#include <sys/param.h>

#include "lib/sampler/perf_merge.h"
#include "lib/util.h"

#define LARGEST_RECORD_BYTES (PATH_MAX + 128)
#define RELEASE_PARTS 8 /* the kernel gets the room back in so many steps */

/* A ring that has a record to hand over. */
struct reading {
	struct zibs_perf_ring *ring;
	uint64_t tail;
	uint64_t head;
	uint64_t time_ns; /* of the record at @tail */
};

struct merge {
	struct zibs_perf_rings *perf;
	/*
	 * Later records wait for the next call, since what led to them may have gone to a ring
	 * whose head was already read.
	 */
	uint64_t until_ns;
	struct reading *heap; /* the earliest first */
	size_t count;
	zibs_perf_record_fn fn;
	zibs_perf_loss_fn loss;
	void *arg;
};

/* Frees the room up to @tail, and notes whether a record may have failed to fit before that. */
static void release(const struct zibs_perf_rings *perf, struct zibs_perf_ring *ring, uint64_t tail)
{
	uint64_t brim = ring->page->data_tail + perf->ring_bytes -
			MIN(LARGEST_RECORD_BYTES, perf->ring_bytes / 2);

	__atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_SEQ_CST);
	if (zibs_perf_ring_head(ring) <= brim)
		return;
	ring->full_at = ring->full_at ?: brim;
	ring->full_until_ns = zibs_now_ns();
}

/* Return: whether the ring's next record is due. None waits twice, whatever the clocks say. */
static bool peek(const struct merge *merge, struct reading *reading)
{
	if (reading->tail < reading->head) {
		reading->time_ns = zibs_perf_id(zibs_perf_ring_record(merge->perf, reading->ring,
								      reading->tail))
					   ->time_ns;
		if (reading->time_ns <= merge->until_ns || reading->tail < reading->ring->mark)
			return true;
	}
	reading->ring->mark = reading->head;
	if (reading->tail != reading->ring->page->data_tail)
		release(merge->perf, reading->ring, reading->tail);
	return false;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct reading *heap = merge->heap, sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
		child += child + 1 < merge->count && heap[child + 1].time_ns < heap[child].time_ns;
		if (sinking.time_ns <= heap[child].time_ns)
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

static int hand_over(struct merge *merge, struct reading *reading)
{
	struct zibs_perf_rings *perf = merge->perf;
	struct zibs_perf_ring *ring = reading->ring;
	const struct perf_event_header *record = zibs_perf_ring_record(perf, ring, reading->tail);
	int ret = 0;

	if (record->size < sizeof(*record))
		return -EPROTO;
	/* In the smallest rings, a long record can be lost while half of the room is free. */
	if (record->type == PERF_RECORD_LOST && ring->full_until_ns < ring->last_ns)
		ret = merge->loss(ring->last_ns, reading->time_ns, merge->arg);
	if (record->type == PERF_RECORD_LOST)
		ring->owes_count = false;
	ret = ret ?: merge->fn(record, ring - perf->rings, merge->arg);
	ring->last_ns = reading->time_ns;
	reading->tail += record->size;
	if (reading->tail - ring->page->data_tail >= perf->ring_bytes / RELEASE_PARTS)
		release(perf, ring, reading->tail);
	if (!ring->full_at || reading->tail <= ring->full_at)
		return ret;
	ring->full_at = 0;
	ring->owes_count = true;
	return ret   ?:
		       merge->loss(ring->last_ns, MAX(ring->last_ns, ring->full_until_ns),
				   merge->arg);
}

int zibs_perf_rings_merge(struct zibs_perf_rings *perf, zibs_perf_record_fn fn,
			  zibs_perf_loss_fn loss, void *arg)
{
	struct reading *heap = calloc(perf->ring_count + 1, sizeof(*heap));
	struct merge merge = {
		perf, perf->merge_until_ns ?: zibs_now_ns(), heap, 0, fn, loss, arg
	};
	int ret = 0;

	if (!heap)
		return -ENOMEM;
	for (struct zibs_perf_ring *ring = perf->rings; ring < perf->rings + perf->ring_count;
	     ring++) {
		heap[merge.count] = (struct reading){ ring, ring->page->data_tail,
						      zibs_perf_ring_head(ring), 0 };
		merge.count += peek(&merge, &heap[merge.count]);
	}
	for (size_t at = merge.count / 2; at--;)
		sift_down(&merge, at);
	while (!ret && merge.count) {
		ret = hand_over(&merge, heap);
		if (!peek(&merge, heap))
			heap[0] = heap[--merge.count];
		sift_down(&merge, 0);
	}
	/* After a failure, what was handed over must not come again. */
	for (size_t at = 0; at < merge.count; at++)
		release(perf, heap[at].ring, heap[at].tail);
	free(heap);
	return ret;
}
