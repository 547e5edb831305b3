// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "probes/bpf.h"
#include "probes/ring.h"

#define RELEASE_BYTES (64U << 10) /* the programs get the room back in such steps */

static void *map_shared(int fd, size_t bytes, int protection, off_t offset)
{
	void *memory = mmap(NULL, bytes, protection, MAP_SHARED, fd, offset);

	return memory == MAP_FAILED ? NULL : memory;
}

int hit_ring_open(struct hit_ring *ring, size_t bytes)
{
	*ring = (struct hit_ring){
		.fd = bpf_map_new(BPF_MAP_TYPE_RINGBUF, bytes, 0, 0),
		.totals_fd =
			bpf_map_new(BPF_MAP_TYPE_ARRAY, 1, sizeof(*ring->totals), BPF_F_MMAPABLE),
		.bytes = bytes,
	};
	if (ring->fd < 0 || ring->totals_fd < 0)
		return MIN(ring->fd, ring->totals_fd);
	ring->tail = map_shared(ring->fd, HIT_PAGE_BYTES, PROT_READ | PROT_WRITE, 0);
	ring->head = map_shared(ring->fd, HIT_PAGE_BYTES + 2 * bytes, PROT_READ, HIT_PAGE_BYTES);
	ring->totals = map_shared(ring->totals_fd, HIT_PAGE_BYTES, PROT_READ | PROT_WRITE, 0);
	return ring->tail && ring->head && ring->totals ? 0 : -ENOMEM;
}

void hit_ring_close(struct hit_ring *ring)
{
	if (ring->tail)
		munmap(ring->tail, HIT_PAGE_BYTES);
	if (ring->head)
		munmap((void *)ring->head, HIT_PAGE_BYTES + 2 * ring->bytes);
	if (ring->totals)
		munmap(ring->totals, HIT_PAGE_BYTES);
	close(ring->fd);
	close(ring->totals_fd);
}

void hit_ring_mark(struct hit_ring *ring)
{
	ring->mark = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
}

/* A record that is still being written holds up those behind it, until the next call. */
int hit_ring_drain(struct hit_ring *ring, hit_fn fn, void *arg)
{
	const char *records = (const char *)ring->head + HIT_PAGE_BYTES;
	uint64_t tail = *ring->tail;
	int ret = 0;

	while (!ret && tail < ring->mark) {
		const char *record = records + (tail & (ring->bytes - 1));
		uint32_t length = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		if (!(length & BPF_RINGBUF_DISCARD_BIT))
			ret = fn((const void *)(record + BPF_RINGBUF_HDR_SZ), arg);
		tail += BPF_RINGBUF_HDR_SZ +
			roundup(length & ~BPF_RINGBUF_DISCARD_BIT, sizeof(uint64_t));
		if (tail - *ring->tail >= RELEASE_BYTES)
			__atomic_store_n(ring->tail, tail, __ATOMIC_RELEASE);
	}
	__atomic_store_n(ring->tail, tail, __ATOMIC_RELEASE);
	return ret;
}
