/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's ring of one session. The uapi header draws the ordering; letters refer to it. */
#ifndef ZIBS_RING_H
#define ZIBS_RING_H

#include <linux/irq_work.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/zibs.h>
#include <asm/local64.h>

struct vm_area_struct;

struct zibs_ring {
	/* Our own copies: nothing that user space can write decides where a record goes. */
	u64 head;
	u64 end; /* of the records written, of which those past the head are not yet published */
	u32 data_bytes;
	u32 wakeup_bytes;
	u64 seen_tail;	/* as of the last reservation */
	u64 woken_tail; /* the reader is woken once per position */
	void *data;
	struct zibs_ring_status *status;
	struct zibs_ring_tail *tail;
	struct irq_work wakeup;
	struct work_struct sleeping_wakeup;
	wait_queue_head_t *readers;
	struct page **pages; /* the tail, then the read-only mapping in order */
};

struct zibs_ring *zibs_ring_create(unsigned int cpu, u32 data_bytes, u32 wakeup_bytes,
				   wait_queue_head_t *readers);
void zibs_ring_destroy(struct zibs_ring *ring);
int zibs_ring_mmap(struct zibs_ring *ring, struct vm_area_struct *vma);
bool zibs_ring_wants_reader(const struct zibs_ring *ring);
void zibs_ring_log_gap(struct zibs_ring *ring, enum zibs_unit_kind kind, enum zibs_gap_cause cause,
		       u64 start_ns, u64 end_ns);

/* One instruction, so an NMI that adds to the same total on this CPU loses nothing. */
static inline void zibs_total_add(u64 *total, u64 amount)
{
	local64_add(amount, (local64_t *)total);
}

/* For its sole writer: the NMI of its CPU, or a meter. Return: NULL, with @loss set, if full. */
static inline void *zibs_ring_reserve(struct zibs_ring *ring, u32 size, enum zibs_loss_cause *loss)
{
	u64 unread;

	/* (A) The reader is done with the space. Pairs with its release, (D). */
	ring->seen_tail = smp_load_acquire(&ring->tail->tail);
	unread = ring->end - ring->seen_tail;
	if (unlikely(unread > ring->data_bytes - size)) {
		*loss = unread > ring->data_bytes ? ZIBS_LOSS_BAD_TAIL : ZIBS_LOSS_RING_FULL;
		return NULL;
	}
	return ring->data + (ring->end & (ring->data_bytes - 1));
}

static inline void zibs_ring_append(struct zibs_ring *ring, u32 size)
{
	ring->end += size;
}

/* Takes back all that was appended and not published. */
static inline void zibs_ring_retract(struct zibs_ring *ring)
{
	ring->end = ring->head;
}

static inline void zibs_ring_publish(struct zibs_ring *ring)
{
	WRITE_ONCE(ring->head, ring->end);
	/* (B) Record before head. Pairs with the reader's acquire, (C). */
	smp_store_release(&ring->status->head, ring->head);
	if (ring->head - ring->seen_tail >= ring->wakeup_bytes &&
	    ring->woken_tail != ring->seen_tail) {
		ring->woken_tail = ring->seen_tail;
		irq_work_queue(&ring->wakeup);
	}
}

#endif
