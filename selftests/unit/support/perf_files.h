/* SPDX-License-Identifier: GPL-2.0-or-later */
/* perf.data files for tests. */
#ifndef ZIBS_TEST_PERF_FILES_H
#define ZIBS_TEST_PERF_FILES_H

#include <glib.h>

#include "lib/bytes.h"
#include "lib/perfdata/format.h"

enum perf_form {
	PERF_AS_FILE,
	PERF_AS_STREAM,
};

GBytes *perf_file_export(GBytes *recording, enum perf_form form);
/* Packs a stream's kernel records into records of @type, cut every @piece_bytes of zstd's output.
 */
GBytes *perf_file_compress(GBytes *stream, enum perf_tool_record type, size_t piece_bytes);

/* Starts a stream with one event of id 1, whose attributes are padded to attr->size. */
void perf_stream_begin(struct zibs_buffer *out, const struct perf_event_attr *attr);
void perf_stream_record(struct zibs_buffer *out, uint32_t type, uint16_t misc, const void *body,
			size_t size);
#define PERF_STREAM_WORDS(out, type, misc, ...)                          \
	perf_stream_record(out, type, misc, (uint64_t[]){ __VA_ARGS__ }, \
			   sizeof((uint64_t[]){ __VA_ARGS__ }))
GBytes *perf_stream_end(struct zibs_buffer *out);

/* One sample with every field that Linux 7.3 has, a loss of 7, and a throttle of 30 ns. */
GBytes *perf_file_with_every_field(void);

#endif
