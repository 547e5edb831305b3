// SPDX-License-Identifier: LGPL-2.1-or-later
/* A perf.data's mappings, tasks, losses and throttles. */
#include <stdio.h>
#include <sys/mman.h>

#include "lib/file/format.h"
#include "lib/perfdata/import.h"
#include "lib/sampler/mapping.h"

#define MISC_LOST_TO_BPF (1U << 15)
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct record {
	struct zibs_perf_file *file;
	uint16_t misc;
	struct zibs_bytes body;
	uint32_t event;
	uint32_t cpu;
	uint64_t time_ns;
};

static uint32_t take_u32(struct record *record)
{
	return zibs_take_le(&record->body, 4);
}

static uint64_t take_u64(struct record *record)
{
	return zibs_take_le(&record->body, 8);
}

static struct zibs_bytes tail_of(struct zibs_bytes body, size_t size)
{
	zibs_take(&body, body.left - size);
	return body;
}

/* Reads and cuts off the fields that end the record. */
static void take_trailer(struct record *record)
{
	const struct zibs_perf_file *file = record->file;
	uint64_t fields = file->streams->attr.sample_type, id;
	struct zibs_bytes trailer;
	size_t size;

	if (!file->streams->attr.sample_id_all)
		return;
	if (fields & PERF_SAMPLE_IDENTIFIER) {
		trailer = tail_of(record->body, 8);
		record->event = zibs_perf_event_of_id(file, zibs_take_le(&trailer, 8));
		record->event = record->event == ZIBS_NONE ? 0 : record->event;
		fields = file->streams[record->event].attr.sample_type;
	}
	size = 8UL * __builtin_popcountll(fields & TRAILER_FIELDS);
	trailer = tail_of(record->body, size);
	record->body = zibs_take_slice(&record->body, record->body.left - size);
	zibs_perf_take_if(&trailer, fields, PERF_SAMPLE_TID);
	record->time_ns = zibs_perf_take_if(&trailer, fields, PERF_SAMPLE_TIME);
	id = zibs_perf_take_if(&trailer, fields, PERF_SAMPLE_ID);
	zibs_perf_take_if(&trailer, fields, PERF_SAMPLE_STREAM_ID);
	if (fields & PERF_SAMPLE_CPU)
		record->cpu = zibs_take_le(&trailer, 8);
	if (id && zibs_perf_event_of_id(file, id) != ZIBS_NONE)
		record->event = zibs_perf_event_of_id(file, id);
}

static int pour(struct record *record, struct zibs_sideband *sideband)
{
	const struct zibs_sink *sink = &record->file->reader->sink;

	sideband->time_ns = record->time_ns;
	return record->body.bad ? -EBADMSG : sink->sideband(sideband, sink->arg);
}

/* "/lib/modules/6.1/kernel/snd-pcm.ko.xz" becomes "[snd_pcm]", as the kernel calls it. */
static void name_module(const char *path, char *name, size_t size)
{
	const char *base = basename(path), *suffix = strstr(base, ".ko");

	snprintf(name, size, "[%.*s]", (int)(suffix ? (size_t)(suffix - base) : strlen(base)),
		 base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

static int pour_kernel_map(struct record *record, struct zibs_sideband *map, const char *path)
{
	struct zibs_binary *binary = &map->map.binary;
	uint64_t text = map->map.offset;
	char name[NAME_MAX + 3];

	map->pid = ZIBS_KERNEL_PID;
	map->map.executable = binary->kernel = true;
	map->map.offset = binary->inode = 0;
	if (!strncmp(path, PERF_KERNEL_NAME, strlen(PERF_KERNEL_NAME))) {
		path = PERF_KERNEL_NAME;
		binary->name = "[kernel]";
		/* Its offset is the address of _text, where an old perf's mapping does not start.
		 */
		map->map.offset = text ? map->map.start - text : 0;
	} else if (*path != '[') {
		name_module(path, name, sizeof(name));
		binary->name = name;
	}
	zibs_perf_find_build_id(record->file, path, binary);
	return pour(record, map);
}

static void take_identity(struct record *record, struct zibs_binary *binary)
{
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		binary->build_id_size = take_u32(record);
		zibs_take_copy(&record->body, binary->build_id, PERF_BUILD_ID_SIZE);
		record->body.bad |= binary->build_id_size > PERF_BUILD_ID_SIZE;
	} else {
		take_u64(record); /* the device */
		binary->inode = take_u64(record);
		take_u64(record); /* the inode's generation */
	}
}

static int take_map(struct record *record, bool second_form)
{
	uint16_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	char path[ZIBS_MAX_NAME_BYTES], name[PATH_MAX];
	struct zibs_sideband map = { .kind = ZIBS_SIDEBAND_MAP };

	map.pid = take_u32(record);
	map.tid = take_u32(record);
	map.map.start = take_u64(record);
	map.map.size = take_u64(record);
	map.map.offset = take_u64(record);
	map.map.executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
	if (second_form) {
		take_identity(record, &map.map.binary);
		take_u32(record); /* the protection */
		map.map.binary.shared = take_u32(record) & MAP_SHARED;
	}
	zibs_bytes_to_string(record->body, path, sizeof(path));
	map.map.binary.name = path;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	if (mode == PERF_RECORD_MISC_KERNEL)
		return pour_kernel_map(record, &map, path);
	zibs_mapping_name(&map, name);
	zibs_perf_find_build_id(record->file, path, &map.map.binary);
	return pour(record, &map);
}

/* Code that the kernel made, such as a BPF program. */
static int take_kernel_symbol(struct record *record)
{
	struct zibs_sideband map = { .kind = ZIBS_SIDEBAND_MAP };
	char name[NAME_MAX];

	map.map.start = take_u64(record);
	map.map.size = take_u32(record);
	if (take_u32(record) >> 16 & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		return 0;
	zibs_bytes_to_string(record->body, name, sizeof(name));
	map.map.binary.name = name;
	return pour_kernel_map(record, &map, name);
}

static int take_comm(struct record *record)
{
	struct zibs_sideband comm = { .kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ?
						      ZIBS_SIDEBAND_EXEC :
						      ZIBS_SIDEBAND_COMM };

	comm.pid = take_u32(record);
	comm.tid = take_u32(record);
	zibs_bytes_to_string(record->body, comm.comm, sizeof(comm.comm));
	return pour(record, &comm);
}

static int take_fork(struct record *record)
{
	struct zibs_sideband fork = { .kind = ZIBS_SIDEBAND_FORK };

	fork.pid = take_u32(record);
	fork.fork.parent_pid = take_u32(record);
	fork.tid = take_u32(record);
	fork.fork.parent_tid = take_u32(record);
	/* Made up for a task that already ran, whose own name and mappings follow. */
	return record->misc & PERF_RECORD_MISC_FORK_EXEC ? 0 : pour(record, &fork);
}

/* The event that the record's next word names, or else the trailer's. */
static uint32_t take_event(struct record *record)
{
	uint32_t event = zibs_perf_event_of_id(record->file, take_u64(record));

	return event == ZIBS_NONE ? record->event : event;
}

static int take_lost(struct record *record)
{
	struct zibs_perf_stream *stream = &record->file->streams[take_event(record)];

	stream->lost_in_ring += take_u64(record);
	return record->body.bad ? -EBADMSG :
				  zibs_perf_note_loss(record->file, record->time_ns ?: UINT64_MAX);
}

static void take_lost_samples(struct record *record)
{
	struct zibs_perf_stream *stream = &record->file->streams[record->event];
	uint64_t count = take_u64(record);

	if (record->misc & MISC_LOST_TO_BPF) {
		stream->filtered += count;
	} else if (stream->attr.read_format & PERF_FORMAT_LOST && !record->time_ns) {
		/* perf's own last word on the ring's losses, which says whose they were. */
		stream->lost_by_read += count;
		record->file->read_losses = true;
	} else {
		stream->dropped += count;
	}
}

static int take_throttle(struct record *record, bool begins)
{
	struct zibs_perf_file *file = record->file;
	uint64_t time_ns = take_u64(record);
	struct zibs_gap gap = { take_event(record), record->cpu, ZIBS_GAP_THROTTLE, 0, time_ns };
	uint64_t id = take_u64(record);
	uint32_t at = zibs_table_get(&file->throttle_of_id, id);

	if (at == ZIBS_NONE) {
		at = file->throttle_of_id.count;
		if (at == ZIBS_PERF_MAX_IDS)
			return -E2BIG;
		if (zibs_array_reserve(&file->throttled_since, &file->throttle_capacity, at + 1,
				       sizeof(*file->throttled_since)) ||
		    zibs_table_set(&file->throttle_of_id, id, at))
			return -ENOMEM;
	} else {
		gap.start_ns = file->throttled_since[at];
	}
	file->throttled_since[at] = begins ? time_ns : 0;
	file->streams[gap.event].throttles += begins;
	if (begins || !gap.start_ns || gap.start_ns > gap.end_ns)
		return 0;
	file->streams[gap.event].throttled_ns += gap.end_ns - gap.start_ns;
	return zibs_reader_add_gap(file->reader, &gap);
}

static int dispatch(struct record *record, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return take_map(record, type == PERF_RECORD_MMAP2);
	case PERF_RECORD_KSYMBOL:
		return take_kernel_symbol(record);
	case PERF_RECORD_COMM:
		return take_comm(record);
	case PERF_RECORD_FORK:
		return take_fork(record);
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		return take_throttle(record, type == PERF_RECORD_THROTTLE);
	case PERF_RECORD_LOST:
		return take_lost(record);
	case PERF_RECORD_LOST_SAMPLES:
		take_lost_samples(record);
		return record->body.bad ? -EBADMSG : 0;
	default:
		return 0;
	}
}

int zibs_perf_take_record(struct zibs_perf_file *file, const struct perf_event_header *header,
			  struct zibs_bytes body, uint64_t position)
{
	struct record record = { file, header->misc, body, 0, ZIBS_ANY_CPU, 0 };

	take_trailer(&record);
	if (!file->timed && header->type != PERF_RECORD_LOST_SAMPLES)
		record.time_ns = position;
	return dispatch(&record, header->type);
}
