/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bytes of ZIBS_ATTACHMENT_REGIONS; see Documentation/reference/file-format.md. */
#ifndef ZIBS_REGIONS_TRACE_FORMAT_H
#define ZIBS_REGIONS_TRACE_FORMAT_H

#include <glib.h>

#include "lib/bytes.h"

#define TRACE_MOST_NAMES 8192
#define TRACE_MOST_CHANGES (1U << 21)

enum {
	TRACE_UNKNOWN,
	TRACE_OUTSIDE,
	TRACE_FIRST_NAME,
};

/* From this time on, the thread's samples are in this region. */
struct __attribute__((packed)) region_change {
	uint64_t time_ns;
	uint32_t tid;
	uint32_t region;
};

struct region_trace {
	uint64_t lost_changes;
	uint64_t lost_threads;
	GPtrArray *names;		     /* from TRACE_FIRST_NAME on */
	const struct region_change *changes; /* by thread, then by time */
	size_t change_count;
};

int region_change_compare(const void *first, const void *second);
void region_trace_encode(const struct region_trace *trace, struct zibs_buffer *out);
/* The changes point into @data. Return: whether it is well-formed. Unref the names in any case. */
bool region_trace_decode(struct region_trace *trace, const void *data, size_t size);
/* Return: the region's path, "[none]" outside any, or NULL if it is not known. */
const char *region_trace_find(const struct region_trace *trace, uint32_t tid, uint64_t time_ns);

#endif
