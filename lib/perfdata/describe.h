/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A recording's events, machine and memory accesses in perf's terms. */
#ifndef ZIBS_PERF_DESCRIBE_H
#define ZIBS_PERF_DESCRIBE_H

#include "lib/bytes.h"
#include "lib/file/reader.h"
#include "lib/perfdata/format.h"

static inline uint64_t zibs_perf_id_of(uint32_t event)
{
	return event + 1ULL;
}

struct perf_event_attr zibs_perf_attr_of(const struct zibs_event *event);
void zibs_perf_put_attr(struct zibs_buffer *out, const struct perf_event_attr *attr);
/* Return: whether the recording has that feature, which is then appended to @out. */
bool zibs_perf_put_feature(struct zibs_buffer *out, enum perf_feature feature,
			   const struct zibs_reader *reader, uint32_t event_count);
/* The word of PERF_SAMPLE_DATA_SRC. */
uint64_t zibs_perf_data_source(const struct zibs_sample *sample);

#endif
