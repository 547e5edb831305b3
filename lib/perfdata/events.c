// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a perf.data's events are: which are IBS, what they are called, and what they lost. */
#include <inttypes.h>
#include <stdio.h>

#include "lib/file/format.h"
#include "lib/perfdata/import.h"
#include "lib/sampler/perf_ibs.h"

/* The core events that Linux hands to IBS when they are to be precise. */
#define RAW_CYCLES 0x76
#define RAW_OPS 0xc1

static uint32_t bytes_of_fields(uint64_t sample_type, uint64_t fields)
{
	return 8 * __builtin_popcountll(sample_type & fields);
}

static uint32_t find_id_end(uint64_t type)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		return 8;
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	return bytes_of_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					     PERF_SAMPLE_ADDR | PERF_SAMPLE_ID);
}

int zibs_perf_add_event(struct zibs_perf_file *file, struct zibs_bytes attr, struct zibs_bytes ids)
{
	struct zibs_perf_stream stream = {};
	uint32_t index = file->stream_count;
	uint64_t type;

	file->id_count += ids.left / 8;
	if (index == ZIBS_MAX_EVENTS || file->id_count > ZIBS_PERF_MAX_IDS)
		return -E2BIG;
	/* An older perf's structure is shorter, and a newer one's longer. */
	zibs_take_copy(&attr, &stream.attr, MIN(attr.left, sizeof(stream.attr)));
	type = stream.attr.sample_type;
	if (file->started || (index && file->id_end != find_id_end(type)))
		return -EBADMSG;
	if (zibs_array_reserve(&file->streams, &file->stream_capacity, index + 1, sizeof(stream)))
		return -ENOMEM;
	stream.time_end = bytes_of_fields(type, PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
							PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
	file->id_end = find_id_end(type);
	file->timed &= !!(type & PERF_SAMPLE_TIME);
	file->streams[file->stream_count++] = stream;
	while (ids.left >= 8)
		if (zibs_table_set(&file->stream_of_id, zibs_take_le(&ids, 8), index))
			return -ENOMEM;
	return 0;
}

uint32_t zibs_perf_event_of_id(const struct zibs_perf_file *file, uint64_t id)
{
	/* The records that perf makes up itself carry id 0. */
	return file->stream_count == 1 || (!id && file->stream_count) ?
		       0 :
		       zibs_table_get(&file->stream_of_id, id);
}

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

static bool is_amd(const struct zibs_perf_file *file)
{
	return !strcmp(file->reader->recording.cpu.id.vendor, "AuthenticAMD");
}

/* Return: the IBS unit that sampled the event, or ZIBS_EVENT_OTHER. */
static enum zibs_event_kind find_unit(const struct zibs_perf_file *file,
				      const struct perf_event_attr *attr, struct zibs_event *event)
{
	bool cycles = (attr->type == PERF_TYPE_HARDWARE &&
		       (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES) ||
		      (attr->type == PERF_TYPE_RAW && attr->config == RAW_CYCLES);
	bool ops = attr->type == PERF_TYPE_RAW && attr->config == RAW_OPS;

	if (attr->type == file->ibs_op_type || attr->type == file->ibs_fetch_type) {
		enum zibs_event_kind unit =
			attr->type == file->ibs_op_type ? ZIBS_EVENT_OP : ZIBS_EVENT_FETCH;

		zibs_perf_ibs_settings_from_attr(event, unit, attr);
		return unit;
	}
	if (!is_amd(file) || !attr->precise_ip || !(cycles || ops))
		return ZIBS_EVENT_OTHER;
	event->flags |= cycles ? ZIBS_SAMPLER_COUNT_CYCLES | ZIBS_SAMPLER_NO_RANDOM : 0;
	return ZIBS_EVENT_OP;
}

static void classify(const struct zibs_perf_file *file, const struct perf_event_attr *attr,
		     struct zibs_event *event)
{
	enum zibs_event_kind unit = find_unit(file, attr, event);

	event->kind = ZIBS_EVENT_OTHER;
	if (unit != ZIBS_EVENT_OTHER) {
		event->flags |= unit == ZIBS_EVENT_OP ? ZIBS_SAMPLER_OP : ZIBS_SAMPLER_FETCH;
		/* Without the CPU's model its errata are unknown, and the registers not to be
		 * trusted. */
		if (attr->sample_type & PERF_SAMPLE_RAW && is_amd(file))
			event->kind = unit;
		else
			event->flags |= ZIBS_EVENT_THROUGH_IBS;
	} else if (is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
		   is_software(attr, PERF_COUNT_SW_TASK_CLOCK)) {
		event->kind = ZIBS_EVENT_TIMER;
	} else if (!attr->precise_ip && attr->type != PERF_TYPE_SOFTWARE &&
		   attr->type != PERF_TYPE_TRACEPOINT) {
		event->flags |= ZIBS_EVENT_IMPRECISE;
	}
}

/* For a file that lacks its events' names, as one from a perf that was killed does. */
static void make_up_name(const struct perf_event_attr *attr, struct zibs_event *event)
{
	static const char *const usual[][6] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults" },
	};

	if (attr->type < ARRAY_SIZE(usual) && attr->config < ARRAY_SIZE(*usual))
		snprintf(event->name, sizeof(event->name), "%s", usual[attr->type][attr->config]);
	else if (is_software(attr, PERF_COUNT_SW_DUMMY))
		snprintf(event->name, sizeof(event->name), "dummy");
	else
		snprintf(event->name, sizeof(event->name), "pmu%u/config=0x%llx/", attr->type,
			 attr->config);
}

static void describe_event(const struct zibs_perf_file *file, struct zibs_event *event)
{
	const struct zibs_perf_stream *stream = &file->streams[event->index];
	const struct perf_event_attr *attr = &stream->attr;

	memcpy(event->name, stream->name, sizeof(event->name));
	if (!*event->name)
		make_up_name(attr, event);
	event->period = attr->freq ? 0 : attr->sample_period;
	event->rate_hz = attr->freq ? attr->sample_freq : 0;
	if (attr->exclude_kernel != attr->exclude_user)
		event->flags |=
			attr->exclude_kernel ? ZIBS_SAMPLER_USER_ONLY : ZIBS_SAMPLER_KERNEL_ONLY;
	if (attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER))
		event->flags |= ZIBS_SAMPLER_STACKS;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		event->flags |= ZIBS_SAMPLER_STACK_COPY;
	classify(file, attr, event);
}

/* perf keeps no CPUID leaves, but each IBS sample starts with the one that matters. */
static void describe_cpu(const struct zibs_perf_file *file)
{
	struct zibs_recording *recording = &file->reader->recording;
	struct zibs_cpuid id = recording->cpu.id, typical;
	bool has_ibs = file->ibs_op_type != ZIBS_NONE || file->ibs_fetch_type != ZIBS_NONE;

	zibs_cpuid_typical(&typical, id.family, id.model);
	for (size_t i = 0; i < file->stream_count; i++) {
		if (zibs_event_is_ibs(&recording->events[i])) {
			has_ibs = true;
			typical.ibs_leaf = file->streams[i].raw_caps ?: typical.ibs_leaf;
		}
	}
	if (has_ibs && is_amd(file)) {
		id.max_extended_leaf = typical.max_extended_leaf;
		id.extended_features = typical.extended_features;
		id.ibs_leaf = typical.ibs_leaf;
	}
	zibs_cpu_init(&recording->cpu, &id);
}

static int add_totals(const struct zibs_perf_file *file, uint32_t event)
{
	const struct zibs_perf_stream *stream = &file->streams[event];
	struct zibs_reader *reader = file->reader;
	struct zibs_cpu_totals all = { event, ZIBS_ANY_CPU, {} };
	struct zibs_unit_totals *totals = &all.totals;

	totals->delivered = reader->samples[event];
	totals->filtered = stream->filtered ?: ZIBS_UNKNOWN;
	totals->nmi_ns = totals->nmi_ns_others = totals->empty_nmis = ZIBS_UNKNOWN;
	totals->lost[ZIBS_LOSS_RING_FULL] =
		file->read_losses ? stream->lost_by_read : stream->lost_in_ring;
	totals->lost[ZIBS_LOSS_UNEXPLAINED] = stream->dropped;
	totals->gaps[ZIBS_GAP_THROTTLE] = stream->throttles;
	totals->gap_ns[ZIBS_GAP_THROTTLE] = stream->throttled_ns;
	return reader->sink.cpu_totals(&all, reader->sink.arg);
}

/* In a pipe, `perf inject -b` gives a build id only after the mapping. */
static void add_late_build_ids(const struct zibs_perf_file *file)
{
	const struct zibs_timeline *timeline = &file->reader->timeline;

	for (size_t i = 0; i < timeline->binary_count; i++) {
		struct zibs_binary *binary = &timeline->binaries[i];

		zibs_perf_find_build_id(
			file, strcmp(binary->name, "[kernel]") ? binary->name : PERF_KERNEL_NAME,
			binary);
	}
}

int zibs_perf_conclude(struct zibs_perf_file *file)
{
	struct zibs_recording *recording = &file->reader->recording;
	int ret = 0;

	recording->events = calloc(file->stream_count, sizeof(*recording->events));
	if (!recording->events)
		return -ENOMEM;
	recording->event_count = file->stream_count;
	for (uint32_t i = 0; i < recording->event_count && !ret; i++) {
		recording->events[i] = (struct zibs_event){ .recording = recording, .index = i };
		describe_event(file, &recording->events[i]);
		ret = add_totals(file, i);
	}
	describe_cpu(file);
	add_late_build_ids(file);
	file->reader->untimed = !file->timed;
	return ret;
}
