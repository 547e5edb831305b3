/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory whose size, pages and place are known. */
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

struct region {
	uint8_t *start;
	size_t size;
	void *mapping;
	size_t mapping_size;
};

/* Every page is present, and every 8 bytes at the start of a line are 0. */
int region_map(struct region *region, size_t size, enum backing backing, struct zibs_error *err);
/* Also on zeros. */
void region_unmap(struct region *region);
/* The physical address of @address, or 0 where the kernel does not tell. */
uint64_t physical_address(uint64_t address);
/* Of the data or unified cache at @level; 0 if unknown. */
size_t cache_bytes(unsigned int cpu, unsigned int level);

#endif
