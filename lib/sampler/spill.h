/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Memory between one of the module's rings and its reader. A recorder can be held up for longer
 * than a ring lasts: by a write, by a binary on a slow file system, or by the lock on a target's
 * mappings. A rescuer, which is a thread that waits for none of these, then empties the rings into
 * their spills. The reader takes all records through the spill, and so gets them in order.
 */
#ifndef ZIBS_SPILL_H
#define ZIBS_SPILL_H

#include <pthread.h>

#include "lib/sampler/ring.h"

/* All zero is released. */
struct zibs_spill {
	struct zibs_ring *ring;
	uint8_t *bytes; /* only a peek moves them; they take memory only once they are used */
	size_t capacity;
	size_t read;	      /* the reader adds what it has dealt with */
	size_t end;	      /* of the records, which reach up to the ring's tail */
	pthread_mutex_t lock; /* for @end and that tail */
};

/* @capacity is at least the ring's. Return: 0 or -ENOMEM. */
int zibs_spill_init(struct zibs_spill *spill, struct zibs_ring *ring, size_t capacity);
void zibs_spill_release(struct zibs_spill *spill);

/*
 * @mark is a head that the ring has had, no older than any given before.
 *
 * Return: how many bytes of whole records before it lie at @read. Only 0 means that none are left.
 */
size_t zibs_spill_peek(struct zibs_spill *spill, uint64_t mark);

struct zibs_rescuer;

/* It looks at the rings whenever @session becomes readable. Return: 0 or -errno. */
int zibs_rescuer_start(int session, struct zibs_spill *spills, size_t count,
		       struct zibs_rescuer **ret);
void zibs_rescuer_stop(struct zibs_rescuer *rescuer);

#endif
