/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * <linux/perf_event.h>, with what zibs uses of it from after Linux 4.18. The headers that zibs was
 * built with say nothing of the kernel that it runs on, or of the one that wrote a perf.data: ask
 * for a feature, and go without it if the kernel refuses.
 *
 * Where the header has an enumerator of the same name, the macro stands in for it.
 */
#ifndef ZIBS_PERF_ABI_H
#define ZIBS_PERF_ABI_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_RECORD_KSYMBOL 17		       /* Linux 5.1 */
#define PERF_RECORD_CGROUP 19		       /* 5.7 */
#define PERF_SAMPLE_CGROUP (1U << 21)	       /* 5.7 */
#define PERF_SAMPLE_BRANCH_HW_INDEX (1U << 17) /* 5.7 */
#define PERF_SAMPLE_DATA_PAGE_SIZE (1U << 22)  /* 5.11 */
#define PERF_SAMPLE_WEIGHT_STRUCT (1U << 24)   /* 5.12 */
#define PERF_FORMAT_LOST (1U << 4)	       /* 6.0 */

#ifndef PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER /* 5.1 */
#define PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER 1
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID /* 5.12 */
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif
#ifndef PERF_SAMPLE_WEIGHT_TYPE /* 5.12 */
#define PERF_SAMPLE_WEIGHT_TYPE (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)
#endif
#ifndef PERF_ATTR_SIZE_VER7 /* 5.13 */
#define PERF_ATTR_SIZE_VER7 128
#endif
#ifndef PERF_PMU_TYPE_SHIFT /* 5.13 */
#define PERF_PMU_TYPE_SHIFT 32
#endif
#ifndef PERF_MEM_HOPS_0 /* 5.16 */
#define PERF_MEM_HOPS_0 1
#define PERF_MEM_HOPS_SHIFT 43
#endif
#ifndef PERF_MEM_HOPS_1 /* 5.17 */
#define PERF_MEM_HOPS_1 2
#endif

/* A macro cannot add a bit field, so the newer ones go by their place. */

static inline unsigned int zibs_perf_hops(union perf_mem_data_src source)
{
	return source.val >> PERF_MEM_HOPS_SHIFT & 7;
}

/* The flags follow read_format. */
static inline void zibs_perf_set_flag(struct perf_event_attr *attr, unsigned int bit, int value)
{
	uint8_t *byte = (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) +
			sizeof(attr->read_format) + bit / 8;

	*byte = (*byte & ~(1 << bit % 8)) | !!value << bit % 8;
}

/* cgroup, of Linux 5.7. */
static inline void zibs_perf_ask_cgroups(struct perf_event_attr *attr, int ask)
{
	zibs_perf_set_flag(attr, 32, ask);
}

/* build_id, of Linux 5.12. */
static inline void zibs_perf_ask_build_ids(struct perf_event_attr *attr, int ask)
{
	zibs_perf_set_flag(attr, 34, ask);
}

#endif
