// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/perfdata/export.h"
#include "support/perf_files.h"
#include "support/recordings.h"

GBytes *perf_file_export(GBytes *recording, enum perf_form form)
{
	struct zibs_perf_export_opts opts = { .last_ns = UINT64_MAX };
	struct zibs_reader *reader = must_open(recording);
	int fd = memfd_create("perf.data", 0);
	GBytes *bytes;

	if (form == PERF_AS_STREAM)
		fcntl(fd, F_SETFL, O_APPEND);
	g_assert(!zibs_perf_export(reader, &opts, fd, NULL));
	bytes = bytes_of_fd(fd);
	close(fd);
	zibs_reader_close(reader);
	return bytes;
}

void perf_stream_record(struct zibs_buffer *out, uint32_t type, uint16_t misc, const void *body,
			size_t size)
{
	struct perf_event_header header = { type, misc, sizeof(header) + size };

	zibs_put(out, &header, sizeof(header));
	zibs_put(out, body, size);
}

void perf_stream_begin(struct zibs_buffer *out, const struct perf_event_attr *attr)
{
	g_autofree uint8_t *body = g_malloc0(attr->size + 8);

	zibs_put(out, PERF_FILE_MAGIC, 8);
	zibs_put_le(out, PERF_PIPE_HEADER_SIZE, 8);
	memcpy(body, attr, MIN(attr->size, sizeof(*attr)));
	body[attr->size] = 1;
	perf_stream_record(out, PERF_TOOL_ATTR, 0, body, attr->size + 8);
}

GBytes *perf_stream_end(struct zibs_buffer *out)
{
	return g_bytes_new_take(out->data, out->size);
}

static void put_pieces(struct zibs_buffer *out, enum perf_tool_record type, struct zibs_bytes frame,
		       size_t piece_bytes)
{
	struct zibs_buffer body = {};

	while (frame.left) {
		size_t size = MIN(frame.left, piece_bytes);

		body.size = 0;
		if (type == PERF_TOOL_COMPRESSED2)
			zibs_put_le(&body, size, 8);
		zibs_put(&body, zibs_take(&frame, size), size);
		if (type == PERF_TOOL_COMPRESSED2)
			zibs_put_le(&body, 0, -size % 8);
		perf_stream_record(out, type, 0, body.data, body.size);
	}
	zibs_buffer_release(&body);
}

GBytes *perf_file_compress(GBytes *stream, enum perf_tool_record type, size_t piece_bytes)
{
	struct zibs_bytes in =
		zibs_bytes_of(g_bytes_get_data(stream, NULL), g_bytes_get_size(stream));
	size_t size = ZSTD_compressBound(in.left);
	g_autofree void *frame = g_malloc(size);
	struct perf_event_header header = { .size = PERF_PIPE_HEADER_SIZE };
	struct zibs_buffer out = {};

	do {
		zibs_put(&out, zibs_take(&in, header.size), header.size);
		memcpy(&header, in.at, sizeof(header));
	} while (header.type >= PERF_TOOL_ATTR);
	size = ZSTD_compress(frame, size, in.at, in.left, 1);
	put_pieces(&out, type, zibs_bytes_of(frame, size), piece_bytes);
	return perf_stream_end(&out);
}

static void put_sample_with_every_field(struct zibs_buffer *out)
{
	const uint64_t words[] = {
		1,
		0x401000,
		8ULL << 32 | 7,
		1000, /* id, ip, task, time */
		0xda7a,
		1,
		1,
		3,
		5000, /* address, id, stream, CPU, period */
		2,
		0,
		0,
		9,
		1,
		0,
		9,
		2,
		0, /* a group of two counts */
		3,
		0xa,
		0xb,
		0xc, /* call chain */
		12,
		0, /* raw data */
		2,
		0,
		1,
		2,
		3,
		1,
		2,
		3,
		7,
		7, /* two branches, with index and counters */
		2 | 4,
		1,
		2,
		1,
		2,
		1,
		1,
		5,
		5,
		6, /* two registers, a vector and a predicate */
		16,
		0,
		0,
		16,		   /* stack */
		77ULL << 32 | 321, /* weights */
		0x10229080142,
		0, /* data source (a load from L1), transaction */
		0, /* no registers at the interrupt */
		0xfeed000,
		1,
		2 << 20,
		4096,
		0, /* physical address, cgroup, page sizes, aux */
	};

	perf_stream_record(out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, words, sizeof(words));
}

GBytes *perf_file_with_every_field(void)
{
	struct perf_event_attr attr = {
		.size = 200,
		.sample_type = ((1ULL << 25) - 1) & ~PERF_SAMPLE_WEIGHT,
		.read_format = (1ULL << 5) - 1,
		.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1ULL << 19,
		.sample_regs_user = 0x11,
		.sample_regs_intr = 0xff,
		.sample_id_all = 1,
	};
	struct zibs_buffer out = {};

	perf_stream_begin(&out, &attr);
	put_sample_with_every_field(&out);
	PERF_STREAM_WORDS(&out, PERF_RECORD_LOST, 0, 1, 7, 0, 1001, 1, 1, 3, 1);
	PERF_STREAM_WORDS(&out, PERF_RECORD_THROTTLE, 0, 1010, 1, 1, 0, 1010, 1, 1, 3, 1);
	PERF_STREAM_WORDS(&out, PERF_RECORD_UNTHROTTLE, 0, 1040, 1, 1, 0, 1040, 1, 1, 3, 1);
	PERF_STREAM_WORDS(&out, PERF_RECORD_LOST_SAMPLES, 0, 7, 0, 0, 1, 1, 0, 1);
	return perf_stream_end(&out);
}
