/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The BPF ring through which the hits of all CPUs come, in order, and the totals beside it. */
#ifndef ZIBS_PROBE_RING_H
#define ZIBS_PROBE_RING_H

#include "probes/hit.h"

struct hit_ring {
	int fd, totals_fd;
	size_t bytes;
	uint64_t *tail;
	const uint64_t *head; /* the records follow its page, mapped twice so that none wraps */
	uint64_t mark;
	struct hit_totals *totals;
};

typedef int (*hit_fn)(const struct hit_head *record, void *arg);

/* @bytes is a power of two. Return: 0 or -errno. Close it after a failure too. */
int hit_ring_open(struct hit_ring *ring, size_t bytes);
void hit_ring_close(struct hit_ring *ring);
void hit_ring_mark(struct hit_ring *ring);
/* Hands over the records up to the mark. A non-zero return is passed on. */
int hit_ring_drain(struct hit_ring *ring, hit_fn fn, void *arg);

#endif
