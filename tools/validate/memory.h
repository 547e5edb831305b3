/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocates memory of a known size and page size, for workloads to touch. */
#ifndef ZIBS_VALIDATE_MEMORY_H
#define ZIBS_VALIDATE_MEMORY_H

#include "lib/decode/registers.h"

#define LINE_BYTES 64
#define PAGE_BYTES 4096

enum backing {
	BACKING_SMALL,	   /* 4 KiB pages */
	BACKING_ZERO_PAGE, /* 4 KiB pages that are all one read-only frame, so no TLB can merge them
			    */
	BACKING_ANY,	   /* huge pages if they are to be had */
	BACKING_2M,
	BACKING_1G,
};

struct buffer {
	uint8_t *start;
	size_t size;
	void *mapping;
	size_t mapping_size;
};

/* Every page is present, and every 8 bytes at the start of a line are 0. */
int buffer_map(struct buffer *buffer, size_t size, enum backing backing, struct zibs_error *err);
/* Also on zeros. */
void buffer_unmap(struct buffer *buffer);
/* The physical address of @address, or 0 where the kernel does not tell. */
uint64_t physical_address(uint64_t address);
/* Of the data or unified cache at @level; 0 if unknown. */
size_t cache_bytes(unsigned int cpu, unsigned int level);

#endif
