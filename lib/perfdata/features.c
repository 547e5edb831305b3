// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a perf.data says of its machine, its events' names and its binaries. */
#include <stdio.h>

#include "lib/file/format.h"
#include "lib/perfdata/import.h"
#include "lib/sampler/cpuset.h"

#define BUILD_ID_HAS_SIZE (1U << 15)

static uint32_t take_u32(struct zibs_bytes *in)
{
	return zibs_take_le(in, 4);
}

static struct zibs_bytes take_text(struct zibs_bytes *in)
{
	return zibs_take_slice(in, take_u32(in));
}

#define TAKE_STRING(in, array) zibs_bytes_to_string(take_text(in), array, sizeof(array))

/* Paths are known by a hash alone: a collision gives a wrong build id, which then matches nothing.
 */
static uint64_t hash_path(const char *path)
{
	return XXH3_64bits(path, strlen(path));
}

int zibs_perf_take_build_id(struct zibs_perf_file *file, uint16_t misc, struct zibs_bytes in)
{
	struct zibs_binary binary = { .build_id_size = PERF_BUILD_ID_SIZE };
	uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	char path[ZIBS_MAX_NAME_BYTES];
	uint8_t size;

	take_u32(&in); /* a pid */
	zibs_take_copy(&in, binary.build_id, PERF_BUILD_ID_SIZE);
	size = take_u32(&in);
	if (misc & BUILD_ID_HAS_SIZE)
		binary.build_id_size = size;
	if (in.bad || binary.build_id_size > PERF_BUILD_ID_SIZE)
		return -EBADMSG;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	if (file->build_id_count == ZIBS_PERF_MAX_BUILD_IDS)
		return -E2BIG;
	zibs_bytes_to_string(in, path, sizeof(path));
	if (zibs_array_reserve(&file->build_ids, &file->build_id_capacity, file->build_id_count + 1,
			       sizeof(binary)))
		return -ENOMEM;
	file->build_ids[file->build_id_count] = binary;
	/* The kernel goes by the path of its vmlinux where perf found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && *path == '/' && !strstr(path, ".ko"))
		snprintf(path, sizeof(path), PERF_KERNEL_NAME);
	return zibs_table_set(&file->build_id_of_path, hash_path(path), file->build_id_count++);
}

void zibs_perf_find_build_id(const struct zibs_perf_file *file, const char *path,
			     struct zibs_binary *binary)
{
	uint32_t at = zibs_table_get(&file->build_id_of_path, hash_path(path));

	if (at == ZIBS_NONE || binary->build_id_size)
		return;
	binary->build_id_size = file->build_ids[at].build_id_size;
	memcpy(binary->build_id, file->build_ids[at].build_id, sizeof(binary->build_id));
}

static int take_build_ids(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	struct perf_event_header header;
	struct zibs_bytes body;
	int ret = 0;

	while (!ret && zibs_perf_next_record(in, &header, &body))
		ret = zibs_perf_take_build_id(file, header.misc, body);
	return ret ?: in->left >= sizeof(header) ? -EBADMSG : 0;
}

static int take_hostname(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	TAKE_STRING(in, file->reader->recording.hostname);
	return 0;
}

static int take_release(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	TAKE_STRING(in, file->reader->recording.kernel_release);
	return 0;
}

static int take_version(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	TAKE_STRING(in, file->reader->recording.zibs_version);
	return 0;
}

/* The architecture comes first, and stands in where perf does not know the brand. */
static int take_brand(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	TAKE_STRING(in, file->reader->recording.cpu.id.brand);
	return 0;
}

/* On x86 it reads like "AuthenticAMD,25,17,1". */
static int take_cpuid(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	struct zibs_cpuid *id = &file->reader->recording.cpu.id;
	uint32_t *numbers[] = { &id->family, &id->model, &id->stepping };
	char text[128], *at;

	TAKE_STRING(in, text);
	at = strchr(text, ',');
	if (!at)
		return 0;
	zibs_bytes_to_string(zibs_bytes_of(text, at - text), id->vendor, sizeof(id->vendor));
	for (size_t i = 0; i < ARRAY_SIZE(numbers) && *at == ','; i++)
		*numbers[i] = strtoul(at + 1, &at, 10);
	return 0;
}

static int take_command_line(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	struct zibs_recording *recording = &file->reader->recording;
	size_t used = 0;

	for (uint32_t left = take_u32(in); left && !in->bad; left--) {
		if (used && used < sizeof(recording->target) - 1)
			recording->target[used++] = ' ';
		zibs_bytes_to_string(take_text(in), recording->target + used,
				     sizeof(recording->target) - used);
		used += strlen(recording->target + used);
	}
	return 0;
}

static int take_event_names(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	uint32_t count = take_u32(in), attr_size = take_u32(in);

	for (uint32_t i = 0; i < count && !in->bad; i++) {
		struct zibs_bytes name, ids;
		uint32_t id_count, event;

		zibs_take(in, attr_size);
		id_count = take_u32(in);
		name = take_text(in);
		ids = zibs_take_slice(in, 8ULL * id_count);
		event = id_count ? zibs_perf_event_of_id(file, zibs_take_le(&ids, 8)) : i;
		if (event < file->stream_count && !in->bad)
			zibs_bytes_to_string(name, file->streams[event].name,
					     sizeof(file->streams[event].name));
	}
	return 0;
}

static int take_pmus(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	for (uint32_t left = take_u32(in); left && !in->bad; left--) {
		uint32_t type = take_u32(in);
		char name[16];

		TAKE_STRING(in, name);
		if (!strcmp(name, "ibs_op"))
			file->ibs_op_type = type;
		if (!strcmp(name, "ibs_fetch"))
			file->ibs_fetch_type = type;
	}
	return 0;
}

static int take_cpu_count(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	struct zibs_topology *topology = &file->reader->recording.topology;
	uint32_t count = take_u32(in), other = take_u32(in);

	/* Those online and those possible, in an order that changed over the years. */
	count = MAX(count, other);
	if (count > ZIBS_MAX_CPUS)
		return -E2BIG;
	if (topology->places || !count)
		return 0;
	topology->places = malloc(count * sizeof(*topology->places));
	if (!topology->places)
		return -ENOMEM;
	memset(topology->places, 0xff, count * sizeof(*topology->places)); /* all unknown */
	topology->count = count;
	return 0;
}

/* Takes a list of CPUs, and sets the @member of their places. */
static void take_group(struct zibs_perf_file *file, struct zibs_bytes *in, size_t member,
		       uint32_t number)
{
	struct zibs_topology *topology = &file->reader->recording.topology;
	char list[5 * ZIBS_MAX_CPUS];
	struct zibs_cpuset cpus;

	TAKE_STRING(in, list);
	if (!*list || zibs_cpuset_parse(&cpus, list))
		return;
	for (uint32_t cpu = 0; cpu < topology->count; cpu++)
		if (zibs_bit_test(cpus.bits, cpu))
			memcpy((char *)&topology->places[cpu] + member, &number, sizeof(number));
}

#define PLACE(member) offsetof(struct zibs_cpu_place, member)

/* Of things of which there is at most one a CPU, or a few for caches. */
static uint32_t take_count(struct zibs_bytes *in)
{
	uint32_t count = take_u32(in);

	in->bad |= count > 8 * ZIBS_MAX_CPUS;
	return count;
}

static int take_cores(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	for (uint32_t i = 0, count = take_count(in); i < count && !in->bad; i++)
		take_group(file, in, PLACE(socket), i);
	for (uint32_t i = 0, count = take_count(in); i < count && !in->bad; i++)
		take_group(file, in, PLACE(core), i);
	return 0;
}

static int take_nodes(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	for (uint32_t left = take_count(in); left && !in->bad; left--) {
		uint32_t node = take_u32(in);

		zibs_take(in, 16); /* its total and free memory */
		take_group(file, in, PLACE(node), node);
	}
	return 0;
}

static int take_caches(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	uint32_t ccx = 0;

	if (take_u32(in) != 1) /* the version */
		return 0;
	for (uint32_t left = take_count(in); left && !in->bad; left--) {
		uint32_t level = take_u32(in);

		zibs_take(in, 12); /* line size, sets and ways */
		take_text(in);	   /* type */
		take_text(in);	   /* size */
		if (level == 3)
			take_group(file, in, PLACE(ccx), ccx++);
		else
			take_text(in);
	}
	return 0;
}

static int take_clock(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	uint64_t wall_ns;

	if (take_u32(in) != 1) /* the version */
		return 0;
	take_u32(in); /* which clock */
	wall_ns = zibs_take_le(in, 8);
	file->reader->recording.wall_offset_ns = wall_ns - zibs_take_le(in, 8);
	return 0;
}

static int take_directory_mark(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	file->of_directory = zibs_take_le(in, 8);
	return 0;
}

static int take_counters_mark(struct zibs_perf_file *file, struct zibs_bytes *in)
{
	(void)in;
	file->of_counters = true;
	return 0;
}

static int (*const takers[PERF_FEATURE_LIMIT])(struct zibs_perf_file *, struct zibs_bytes *) = {
	[PERF_FEATURE_BUILD_ID] = take_build_ids,   [PERF_FEATURE_HOSTNAME] = take_hostname,
	[PERF_FEATURE_OSRELEASE] = take_release,    [PERF_FEATURE_VERSION] = take_version,
	[PERF_FEATURE_ARCH] = take_brand,	    [PERF_FEATURE_NRCPUS] = take_cpu_count,
	[PERF_FEATURE_CPUDESC] = take_brand,	    [PERF_FEATURE_CPUID] = take_cpuid,
	[PERF_FEATURE_CMDLINE] = take_command_line, [PERF_FEATURE_EVENT_DESC] = take_event_names,
	[PERF_FEATURE_CPU_TOPOLOGY] = take_cores,   [PERF_FEATURE_NUMA_TOPOLOGY] = take_nodes,
	[PERF_FEATURE_PMU_MAPPINGS] = take_pmus,    [PERF_FEATURE_STAT] = take_counters_mark,
	[PERF_FEATURE_CACHE] = take_caches,	    [PERF_FEATURE_DIR_FORMAT] = take_directory_mark,
	[PERF_FEATURE_CLOCK_DATA] = take_clock,
};

bool zibs_perf_knows_feature(uint64_t feature)
{
	return feature < ARRAY_SIZE(takers) && takers[feature];
}

int zibs_perf_take_feature(struct zibs_perf_file *file, uint64_t feature, struct zibs_bytes in,
			   uint64_t offset)
{
	int ret;

	/* perf leaves a feature empty where it could not find out. */
	if (!zibs_perf_knows_feature(feature) || (!in.left && feature != PERF_FEATURE_STAT))
		return 0;
	if (feature == PERF_FEATURE_CMDLINE) {
		file->reader->command_line_offset = offset;
		file->reader->command_line_bytes = in.left;
	}
	ret = takers[feature](file, &in);
	return ret ?: in.bad ? -EBADMSG : 0;
}
