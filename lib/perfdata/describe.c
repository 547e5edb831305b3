// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdio.h>

#include "lib/decode/decode.h"
#include "lib/perfdata/describe.h"
#include "lib/sampler/cpuset.h"
#include "lib/sampler/perf_ibs.h"

/* A kernel numbers its PMUs as it finds them; the header says what these two stand for. */
#define TYPE_IBS_FETCH 10
#define TYPE_IBS_OP 11
#define STRING_ALIGNMENT 64

#define HEAD_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define MEMORY_FIELDS \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

struct perf_event_attr zibs_perf_attr_of(const struct zibs_event *event)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = PERF_ATTR_SIZE_VER7,
		.sample_period = event->rate_hz ?: event->period,
		.sample_type = HEAD_FIELDS,
		.freq = !!event->rate_hz,
		.exclude_user = !!(event->flags & ZIBS_SAMPLER_KERNEL_ONLY),
		.exclude_kernel = !!(event->flags & ZIBS_SAMPLER_USER_ONLY),
		.mmap = 1,
		.comm = 1,
		.task = 1,
		.mmap_data = 1,
		.sample_id_all = 1,
		.mmap2 = 1,
		.comm_exec = 1,
	};

	zibs_perf_ask_build_ids(&attr, true);
	if (event->recording->event_count > 1)
		attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	if (event->flags & ZIBS_SAMPLER_STACKS)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (event->kind == ZIBS_EVENT_TIMER) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	} else if (zibs_event_is_ibs(event)) {
		attr.type = event->kind == ZIBS_EVENT_FETCH ? TYPE_IBS_FETCH : TYPE_IBS_OP;
		zibs_perf_ibs_settings_to_attr(event, &attr);
	} else {
		attr.precise_ip = !(event->flags & ZIBS_EVENT_IMPRECISE);
	}
	if (zibs_event_is_ibs(event))
		attr.sample_type |= PERF_SAMPLE_RAW;
	if (zibs_field_applies(ZIBS_FIELD_LOAD, event->kind))
		attr.sample_type |= MEMORY_FIELDS;
	return attr;
}

void zibs_perf_put_attr(struct zibs_buffer *out, const struct perf_event_attr *attr)
{
	/* The structure of older headers is shorter than the one in the file. */
	union {
		uint8_t bytes[PERF_ATTR_SIZE_VER7];
		struct perf_event_attr attr;
	} padded = { { 0 } };

	memcpy(&padded, attr, sizeof(*attr));
	zibs_put(out, padded.bytes, sizeof(padded.bytes));
}

static void put_u32(struct zibs_buffer *out, uint32_t value)
{
	zibs_put_le(out, value, sizeof(value));
}

/* Return: whether @text is not empty. */
static bool put_string(struct zibs_buffer *out, const char *text)
{
	size_t size = roundup(strlen(text) + 1, STRING_ALIGNMENT);
	char *to;

	put_u32(out, size);
	to = zibs_buffer_grow(out, size);
	if (to)
		strncpy(to, text, size);
	return *text;
}

static bool put_cpuid(struct zibs_buffer *out, const struct zibs_cpuid *id)
{
	char text[64];

	snprintf(text, sizeof(text), "%s,%u,%u,%u", id->vendor, id->family, id->model,
		 id->stepping);
	return put_string(out, text) && *id->vendor;
}

static bool put_events(struct zibs_buffer *out, const struct zibs_recording *recording,
		       uint32_t count)
{
	put_u32(out, count);
	put_u32(out, PERF_ATTR_SIZE_VER7);
	for (uint32_t i = 0; i < count; i++) {
		struct perf_event_attr attr = zibs_perf_attr_of(&recording->events[i]);

		zibs_perf_put_attr(out, &attr);
		put_u32(out, 1);
		put_string(out, recording->events[i].name);
		zibs_put_le(out, zibs_perf_id_of(i), 8);
	}
	return true;
}

static int32_t core_of(const struct zibs_cpu_place *place)
{
	return place->core;
}

static int32_t socket_of(const struct zibs_cpu_place *place)
{
	return place->socket;
}

/* perf c2c wants every CPU on a node. */
static int32_t node_of(const struct zibs_cpu_place *place)
{
	return MAX(place->node, 0);
}

/* A count, then for each core, socket or node the list of its CPUs. */
static void put_groups(struct zibs_buffer *out, const struct zibs_topology *topology,
		       int32_t (*group_of)(const struct zibs_cpu_place *place))
{
	struct zibs_cpuset listed = {};
	size_t start = out->size;
	char list[5 * ZIBS_MAX_CPUS];
	uint32_t count = 0;

	put_u32(out, 0);
	for (uint32_t first = 0; first < topology->count; first++) {
		int32_t group = group_of(&topology->places[first]);
		struct zibs_cpuset members = {};

		if (group < 0 || zibs_bit_test(listed.bits, first))
			continue;
		for (uint32_t cpu = first; cpu < topology->count; cpu++) {
			if (group_of(&topology->places[cpu]) == group) {
				zibs_bit_assign(members.bits, cpu, true);
				zibs_bit_assign(listed.bits, cpu, true);
			}
		}
		if (group_of == node_of) {
			put_u32(out, group);
			zibs_put(out, (uint64_t[2]){}, 16); /* its total and free memory */
		}
		put_string(out, zibs_cpuset_format(&members, list, sizeof(list)));
		count++;
	}
	if (!out->failed)
		memcpy(out->data + start, &count, sizeof(count));
}

static void put_topology(struct zibs_buffer *out, const struct zibs_topology *topology)
{
	put_groups(out, topology, socket_of);
	put_groups(out, topology, core_of);
	for (uint32_t cpu = 0; cpu < topology->count; cpu++) {
		put_u32(out, topology->places[cpu].core);
		put_u32(out, topology->places[cpu].socket);
	}
	/* Dies, one a socket: perf takes any padding here for their start. */
	put_groups(out, topology, socket_of);
	for (uint32_t cpu = 0; cpu < topology->count; cpu++)
		put_u32(out, 0);
}

/* Which node holds which physical addresses is known only where there is one node. */
static bool put_memory(struct zibs_buffer *out, const struct zibs_topology *topology)
{
	const struct {
		uint64_t version, block_bytes, node_count, node, block_count, bit_count, bitmap;
	} memory = { 1, 1ULL << 52, 1, 0, 1, 1, 1 };

	for (uint32_t cpu = 0; cpu < topology->count; cpu++)
		if (node_of(&topology->places[cpu]))
			return false;
	zibs_put(out, &memory, sizeof(memory));
	return topology->count;
}

static bool put_pmus(struct zibs_buffer *out, const struct zibs_cpu *cpu)
{
	put_u32(out, 2);
	put_u32(out, TYPE_IBS_OP);
	put_string(out, "ibs_op");
	put_u32(out, TYPE_IBS_FETCH);
	put_string(out, "ibs_fetch");
	return cpu->ibs_caps;
}

/* perf decodes the registers by these, and ignores the capabilities in each sample. */
static bool put_ibs_caps(struct zibs_buffer *out, uint32_t caps)
{
	static const struct {
		uint32_t cap;
		const char *name;
	} names[] = {
		{ ZIBS_CAP_ZEN4, "zen4_ibs_extensions" }, { ZIBS_CAP_LOAD_LATENCY, "ldlat" },
		{ ZIBS_CAP_PAGE_SIZE, "dtlb_pgsize" },	  { ZIBS_CAP_STREAMING, "strmst" },
		{ ZIBS_CAP_STREAMING, "rmtsocket" },
	};
	uint32_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		count += !!(caps & names[i].cap);
	put_u32(out, 1);
	put_u32(out, count);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (caps & names[i].cap) {
			put_string(out, names[i].name);
			put_string(out, "1");
		}
	}
	put_string(out, "ibs_op");
	return count;
}

static bool put_clock(struct zibs_buffer *out, const struct zibs_reader *reader)
{
	uint64_t offset_ns = zibs_reader_recording(reader)->wall_offset_ns;
	uint64_t start_ns = zibs_reader_summary(reader)->run.start_ns;

	put_u32(out, 1); /* the version */
	put_u32(out, CLOCK_MONOTONIC);
	zibs_put(out, (uint64_t[]){ offset_ns + start_ns, start_ns }, 16);
	return offset_ns;
}

static bool put_feature(struct zibs_buffer *out, enum perf_feature feature,
			const struct zibs_reader *reader, uint32_t event_count)
{
	const struct zibs_recording *recording = zibs_reader_recording(reader);
	const struct zibs_run_totals *run = &zibs_reader_summary(reader)->run;
	const struct zibs_topology *topology = &recording->topology;

	switch (feature) {
	case PERF_FEATURE_HOSTNAME:
		return put_string(out, recording->hostname);
	case PERF_FEATURE_OSRELEASE:
		return put_string(out, recording->kernel_release);
	case PERF_FEATURE_ARCH:
		return put_string(out, "x86_64") && *recording->cpu.id.vendor;
	case PERF_FEATURE_NRCPUS:
		zibs_put(out, (uint32_t[]){ topology->count, topology->count }, 8);
		return topology->count;
	case PERF_FEATURE_CPUDESC:
		return put_string(out, recording->cpu.id.brand);
	case PERF_FEATURE_CPUID:
		return put_cpuid(out, &recording->cpu.id);
	case PERF_FEATURE_CMDLINE:
		put_u32(out, 1);
		return put_string(out, recording->target);
	case PERF_FEATURE_EVENT_DESC:
		return put_events(out, recording, event_count);
	case PERF_FEATURE_CPU_TOPOLOGY:
		put_topology(out, topology);
		return topology->count;
	case PERF_FEATURE_NUMA_TOPOLOGY:
		put_groups(out, topology, node_of);
		return topology->count;
	case PERF_FEATURE_PMU_MAPPINGS:
		return put_pmus(out, &recording->cpu);
	case PERF_FEATURE_SAMPLE_TIME:
		zibs_put(out, (uint64_t[]){ run->start_ns, run->end_ns }, 16);
		return run->end_ns;
	case PERF_FEATURE_MEM_TOPOLOGY:
		return put_memory(out, topology);
	case PERF_FEATURE_CLOCK_DATA:
		return put_clock(out, reader);
	case PERF_FEATURE_PMU_CAPS:
		return put_ibs_caps(out, recording->cpu.ibs_caps);
	default:
		return false;
	}
}

bool zibs_perf_put_feature(struct zibs_buffer *out, enum perf_feature feature,
			   const struct zibs_reader *reader, uint32_t event_count)
{
	size_t start = out->size;

	if (put_feature(out, feature, reader, event_count))
		return true;
	out->size = start;
	return false;
}
