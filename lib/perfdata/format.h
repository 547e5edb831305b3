/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What perf.data has beyond the kernel's records. */
#ifndef ZIBS_PERF_FORMAT_H
#define ZIBS_PERF_FORMAT_H

#include "lib/perf_abi.h"

#define PERF_FILE_MAGIC "PERFILE2"
#define PERF_FILE_VERSION 2
#define PERF_PIPE_HEADER_SIZE 16 /* magic and size: all else comes as records */
#define PERF_KERNEL_NAME "[kernel.kallsyms]"
#define PERF_BUILD_ID_SIZE 20

struct perf_section {
	uint64_t offset;
	uint64_t size;
};

/* After the data comes a section for each feature that is present. */
struct perf_file_header {
	char magic[8];
	uint64_t size;
	uint64_t attr_size; /* of an attribute structure and the section of its ids */
	struct perf_section attrs;
	struct perf_section data;
	struct perf_section event_types;
	uint64_t features[4];
};

enum perf_feature {
	PERF_FEATURE_BUILD_ID = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_NRCPUS = 7,
	PERF_FEATURE_CPUDESC = 8,
	PERF_FEATURE_CPUID = 9,
	PERF_FEATURE_CMDLINE = 11,
	PERF_FEATURE_EVENT_DESC = 12,
	PERF_FEATURE_CPU_TOPOLOGY = 13,
	PERF_FEATURE_NUMA_TOPOLOGY = 14,
	PERF_FEATURE_PMU_MAPPINGS = 16,
	PERF_FEATURE_STAT = 19,
	PERF_FEATURE_CACHE = 20,
	PERF_FEATURE_SAMPLE_TIME = 21,
	PERF_FEATURE_MEM_TOPOLOGY = 22,
	PERF_FEATURE_DIR_FORMAT = 24,
	PERF_FEATURE_CLOCK_DATA = 29,
	PERF_FEATURE_PMU_CAPS = 31,
	PERF_FEATURE_LIMIT = 32, /* of those that zibs knows */
};

enum perf_tool_record {
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_BUILD_ID = 67,
	PERF_TOOL_FINISHED_ROUND = 68,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_EVENT_UPDATE = 78,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
};

#endif
