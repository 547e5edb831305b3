// SPDX-License-Identifier: LGPL-2.1-or-later
#include <sys/mman.h>

#include "lib/errors.h"
#include "lib/sampler/ring.h"

static void *map(int session, size_t size, int protection, uint64_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, session, (off_t)offset);

	return memory == MAP_FAILED ? NULL : memory;
}

int zibs_ring_map(struct zibs_ring *ring, int session, uint32_t cpu, size_t data_bytes,
		  struct zibs_error *err)
{
	*ring = (struct zibs_ring){ .cpu = cpu, .data_bytes = data_bytes };
	ring->status =
		map(session, ZIBS_MMAP_RING_BYTES(data_bytes), PROT_READ, ZIBS_MMAP_RING(cpu));
	if (ring->status)
		ring->shared_tail =
			map(session, ZIBS_PAGE_BYTES, PROT_READ | PROT_WRITE, ZIBS_MMAP_TAIL(cpu));
	if (ring->shared_tail)
		return 0;
	return zibs_fail(err, -ENOMEM, "ask for smaller rings, or raise `ulimit -v`",
			 "cannot mmap the ring of CPU %u: %m", cpu);
}

void zibs_ring_unmap(struct zibs_ring *ring)
{
	if (ring->status)
		munmap((void *)ring->status, ZIBS_MMAP_RING_BYTES(ring->data_bytes));
	if (ring->shared_tail)
		munmap(ring->shared_tail, ZIBS_PAGE_BYTES);
	*ring = (struct zibs_ring){ 0 };
}
