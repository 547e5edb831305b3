// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"
#include "validate/memory.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#define PAGEMAP_PRESENT (1ULL << 63)
#define PAGEMAP_FRAME ((1ULL << 55) - 1)

static int map_reserved(struct buffer *buffer, size_t page_bytes, struct zibs_error *err)
{
	int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_POPULATE |
		    __builtin_ctzll(page_bytes) << MAP_HUGE_SHIFT;
	void *start = mmap(NULL, page_bytes, PROT_READ | PROT_WRITE, flags, -1, 0);

	if (start == MAP_FAILED)
		return zibs_fail(err, -ENOMEM, "reserve one in /sys/kernel/mm/hugepages",
				 "no page of %zu MiB is to be had", page_bytes >> 20);
	*buffer = (struct buffer){ start, page_bytes, start, page_bytes };
	return 0;
}

static void touch(const struct buffer *buffer, bool write)
{
	volatile uint8_t *bytes = buffer->start;

	/* Not with zeros, lest the kernel merge the pages. */
	for (size_t at = PAGE_BYTES - sizeof(uint32_t); at < buffer->size; at += PAGE_BYTES) {
		if (write)
			*(volatile uint32_t *)(bytes + at) = at;
		else
			(void)bytes[at];
	}
}

int buffer_map(struct buffer *buffer, size_t size, enum backing backing, struct zibs_error *err)
{
	bool small = backing == BACKING_SMALL || backing == BACKING_ZERO_PAGE;
	size_t padded = small ? size : MAX(size, MIB(2));
	size_t mapping_size = padded + MIB(4);
	uint8_t *mapping;
	uint8_t *start;

	if (backing == BACKING_1G)
		return map_reserved(buffer, GIB(1), err);
	mapping = mmap(NULL, mapping_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		       0);
	if (mapping == MAP_FAILED)
		return zibs_fail(err, -errno, "free some memory", "cannot map %zu MiB: %s",
				 size >> 20, strerror(errno));
	start = mapping + MIB(2) - (uintptr_t)mapping % MIB(2);
	*buffer = (struct buffer){ start, backing == BACKING_2M ? padded : size, mapping,
				   mapping_size };
	madvise(start, padded, small ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
	touch(buffer, backing != BACKING_ZERO_PAGE);
	if (backing != BACKING_2M || !madvise(start, padded, MADV_COLLAPSE))
		return 0;
	buffer_unmap(buffer);
	return map_reserved(buffer, MIB(2), err);
}

void buffer_unmap(struct buffer *buffer)
{
	if (buffer->mapping)
		munmap(buffer->mapping, buffer->mapping_size);
	*buffer = (struct buffer){ 0 };
}

uint64_t physical_address(uint64_t address)
{
	int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
	uint64_t entry = 0;
	ssize_t length;

	if (fd < 0)
		return 0;
	length = pread(fd, &entry, sizeof(entry), (off_t)(address / PAGE_BYTES * sizeof(entry)));
	close(fd);
	if (length != sizeof(entry) || !(entry & PAGEMAP_PRESENT) || !(entry & PAGEMAP_FRAME))
		return 0;
	return (entry & PAGEMAP_FRAME) * PAGE_BYTES + address % PAGE_BYTES;
}

size_t cache_bytes(unsigned int cpu, unsigned int level)
{
	/* AMD's order is L1 data, L1 instructions, L2, L3. */
	return KIB(zibs_sysfile_number(0, "/sys/devices/system/cpu/cpu%u/cache/index%u/size", cpu,
				       level == 1 ? 0 : level));
}
