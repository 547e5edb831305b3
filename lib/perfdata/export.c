// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/decode/event_kinds.h"
#include "lib/errors.h"
#include "lib/file/loader.h"
#include "lib/perfdata/describe.h"
#include "lib/perfdata/export.h"
#include "lib/sampler/perf_ibs.h"
#include "lib/util.h"

#define FLUSH_BYTES (1U << 20)
/* perf holds and sorts the records of two rounds at a time. */
#define ROUND_SAMPLES 8192
/* Of each mode, so that a sample fits a record. */
#define MAX_FRAMES 4000
#define HIDDEN_BITS 16

/* The addresses that were hidden lately. One that is pushed out is hidden again. */
struct hidden {
	uint64_t generations[4096]; /* by pid; each mapping, fork and exec begins a new one */
	struct hidden_address {
		uint64_t address;
		uint64_t generation;
		uint32_t pid;
	} addresses[1U << HIDDEN_BITS];
};

struct exporter {
	const struct zibs_reader *reader;
	const struct zibs_perf_export_opts *opts;
	int fd;
	int error;
	struct zibs_buffer out;
	uint64_t written;
	uint32_t event_count;	/* of the first events, which are exported */
	uint64_t *sample_types; /* by event */
	size_t next_sideband;
	bool after_loss;
	struct hidden *hidden;
	uint64_t samples_seen;
	uint64_t sample_count;
};

/* What ends each of the kernel's records but a sample. */
struct origin {
	uint32_t pid;
	uint32_t tid;
	uint64_t time_ns;
	uint64_t cpu;
	uint64_t id; /* only with several events */
};

static int flush(struct exporter *exporter)
{
	if (!exporter->error)
		exporter->error = exporter->out.failed ?
					  -ENOMEM :
					  zibs_write_all(exporter->fd, exporter->out.data,
							 exporter->out.size);
	exporter->written += exporter->out.size;
	exporter->out.size = 0;
	return exporter->error;
}

static uint64_t position(const struct exporter *exporter)
{
	return exporter->written + exporter->out.size;
}

static size_t begin_record(struct exporter *exporter)
{
	size_t start = exporter->out.size;

	zibs_buffer_grow(&exporter->out, sizeof(struct perf_event_header));
	return start;
}

static void pad(struct exporter *exporter, size_t start)
{
	zibs_put_le(&exporter->out, 0, -(exporter->out.size - start) % 8);
}

static void end_record(struct exporter *exporter, size_t start, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc, exporter->out.size - start };

	if (exporter->out.size - start > UINT16_MAX)
		exporter->out.size =
			start; /* only a feature of a huge machine, which perf can spare */
	else if (!exporter->out.failed)
		memcpy(exporter->out.data + start, &header, sizeof(header));
	if (exporter->out.size >= FLUSH_BYTES)
		flush(exporter);
}

static void put_origin(struct exporter *exporter, size_t start, struct origin origin)
{
	bool identified = *exporter->sample_types & PERF_SAMPLE_IDENTIFIER;

	pad(exporter, start);
	zibs_put(&exporter->out, &origin,
		 identified ? sizeof(origin) : offsetof(struct origin, id));
}

static const char *perf_name_of(const char *name)
{
	if (!strcmp(name, "[kernel]"))
		return PERF_KERNEL_NAME "_text";
	if (!strcmp(name, "[anon]") || !strncmp(name, "[jit:", strlen("[jit:")))
		return "//anon";
	if (!strcmp(name, "[shared]"))
		return "/dev/zero (deleted)";
	if (!strcmp(name, "[sysv]"))
		return "/SYSV00000000 (deleted)";
	return name;
}

/* Return: the record's misc bits. */
static uint16_t put_map(struct zibs_buffer *out, const struct zibs_sideband *sideband)
{
	const struct zibs_binary *binary = &sideband->map.binary;
	const char *name = perf_name_of(binary->name);
	uint16_t misc = binary->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	uint8_t identity[4 + PERF_BUILD_ID_SIZE] = {};
	uint64_t offset = sideband->map.offset;

	if (binary->build_id_size && binary->build_id_size <= PERF_BUILD_ID_SIZE) {
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		identity[0] = binary->build_id_size;
		memcpy(identity + 4, binary->build_id, binary->build_id_size);
	} else {
		memcpy(identity + 8, &binary->inode, sizeof(binary->inode));
	}
	/* For the kernel perf wants the address of the symbol in its name. */
	if (!strcmp(binary->name, "[kernel]"))
		offset = sideband->map.start - offset;
	zibs_put(out, (uint32_t[]){ sideband->pid, sideband->tid }, 8);
	zibs_put(out, (uint64_t[]){ sideband->map.start, sideband->map.size, offset }, 24);
	zibs_put(out, identity, sizeof(identity));
	zibs_put_le(out, PROT_READ | (sideband->map.executable ? PROT_EXEC : PROT_WRITE), 4);
	zibs_put_le(out, binary->shared ? MAP_SHARED : MAP_PRIVATE, 4);
	zibs_put(out, name, strlen(name) + 1);
	return sideband->map.executable ? misc : misc | PERF_RECORD_MISC_MMAP_DATA;
}

static void put_sideband(struct exporter *exporter, const struct zibs_sideband *sideband)
{
	struct origin origin = { sideband->pid, sideband->tid, sideband->time_ns, 0,
				 zibs_perf_id_of(0) };
	struct zibs_buffer *out = &exporter->out;
	size_t start = begin_record(exporter);
	uint32_t type = PERF_RECORD_COMM;
	uint16_t misc = 0;

	if (sideband->kind == ZIBS_SIDEBAND_MAP) {
		type = PERF_RECORD_MMAP2;
		misc = put_map(out, sideband);
	} else if (sideband->kind == ZIBS_SIDEBAND_FORK) {
		type = PERF_RECORD_FORK;
		zibs_put(out, (uint32_t[]){ sideband->pid, sideband->fork.parent_pid }, 8);
		zibs_put(out, (uint32_t[]){ sideband->tid, sideband->fork.parent_tid }, 8);
		zibs_put_le(out, sideband->time_ns, 8);
	} else {
		misc = sideband->kind == ZIBS_SIDEBAND_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0;
		zibs_put(out, (uint32_t[]){ sideband->pid, sideband->tid }, 8);
		zibs_put(out, sideband->comm, strlen(sideband->comm) + 1);
	}
	put_origin(exporter, start, origin);
	end_record(exporter, start, type, misc);
}

static uint64_t *generation_of(struct hidden *hidden, uint32_t pid)
{
	return &hidden->generations[pid % ARRAY_SIZE(hidden->generations)];
}

/* Return: false if it is hidden already. */
static bool note_hidden(struct hidden *hidden, uint32_t pid, uint64_t address)
{
	uint64_t hash = (address ^ (uint64_t)pid << 40) * 0x9e3779b97f4a7c15ULL;
	struct hidden_address *slot = &hidden->addresses[hash >> (64 - HIDDEN_BITS)];
	uint64_t generation = *generation_of(hidden, pid);

	if (slot->address == address && slot->pid == pid && slot->generation == generation)
		return false;
	*slot = (struct hidden_address){ address, generation, pid };
	return true;
}

static void put_sideband_until(struct exporter *exporter, uint64_t time_ns)
{
	struct zibs_sideband sideband;

	while (zibs_timeline_get(&exporter->reader->timeline, exporter->next_sideband, time_ns,
				 &sideband)) {
		if (sideband.kind == ZIBS_SIDEBAND_LOSS)
			exporter->after_loss = true;
		else
			put_sideband(exporter, &sideband);
		if (sideband.kind != ZIBS_SIDEBAND_LOSS && sideband.kind != ZIBS_SIDEBAND_COMM)
			++*generation_of(exporter->hidden, sideband.pid);
		exporter->next_sideband++;
	}
}

/* perf would name the address by a mapping from before a loss, so a nameless one covers it. */
static void hide_if_unknown(struct exporter *exporter, struct zibs_cursor *cursor,
			    const struct zibs_sample *sample, uint64_t address)
{
	struct zibs_location location;

	if (!address || address >> 63 || zibs_cursor_locate(cursor, sample, address, &location) ||
	    !note_hidden(exporter->hidden, sample->pid, address))
		return;
	put_sideband(exporter,
		     &(struct zibs_sideband){
			     .kind = ZIBS_SIDEBAND_MAP,
			     .time_ns = sample->time_ns,
			     .pid = sample->pid,
			     .tid = sample->tid,
			     .map = { address, 1, 0, true, { .name = ZIBS_HOLE_NAME } } });
}

static void hide_unknown(struct exporter *exporter, struct zibs_cursor *cursor,
			 const struct zibs_sample *sample, const struct zibs_stack *stack)
{
	if (!exporter->after_loss || sample->flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_NO_TASK))
		return;
	hide_if_unknown(exporter, cursor, sample, sample->ip);
	for (size_t i = 0; stack && i < stack->user_count; i++)
		hide_if_unknown(exporter, cursor, sample, stack->frames[stack->kernel_count + i]);
}

static uint64_t field_or_zero(const struct zibs_sample *sample, enum zibs_field field)
{
	uint64_t value = 0;

	zibs_sample_get(sample, field, &value);
	return value;
}

static uint16_t misc_of(const struct zibs_sample *sample)
{
	uint16_t exact = zibs_event_is_ibs(sample->event) && !(sample->flags & ZIBS_SAMPLE_NO_IP) ?
				 PERF_RECORD_MISC_EXACT_IP :
				 0;
	bool kernel = sample->flags & ZIBS_SAMPLE_KERNEL;

	if (sample->flags & ZIBS_SAMPLE_GUEST)
		return exact |
		       (kernel ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_GUEST_USER);
	return exact | (kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

static void put_context(struct zibs_buffer *out, uint64_t context, const uint64_t *frames,
			size_t count)
{
	zibs_put_le(out, context, 8);
	zibs_put(out, frames, 8 * count);
}

static void put_callchain(struct exporter *exporter, const struct zibs_stack *stack)
{
	size_t kernel = stack ? MIN(stack->kernel_count, MAX_FRAMES) : 0;
	size_t user = stack ? MIN(stack->user_count, MAX_FRAMES) : 0;

	zibs_put_le(&exporter->out, !!kernel + kernel + !!user + user, 8);
	if (kernel)
		put_context(&exporter->out, PERF_CONTEXT_KERNEL, stack->frames, kernel);
	if (user)
		put_context(&exporter->out, PERF_CONTEXT_USER, stack->frames + stack->kernel_count,
			    user);
}

static void put_sample(struct exporter *exporter, struct zibs_cursor *cursor,
		       const struct zibs_sample *sample)
{
	uint64_t fields = exporter->sample_types[sample->event->index];
	uint64_t words[12 + ZIBS_RECORD_REGS], *at = words;
	const struct zibs_perf_export_opts *opts = exporter->opts;
	const struct zibs_stack *stack = NULL;
	size_t start;

	if (fields & PERF_SAMPLE_CALLCHAIN)
		stack = opts->unwind ? opts->unwind(sample, opts->arg) : sample->stack;
	hide_unknown(exporter, cursor, sample, stack);
	start = begin_record(exporter);
	if (fields & PERF_SAMPLE_IDENTIFIER)
		*at++ = zibs_perf_id_of(sample->event->index);
	*at++ = sample->ip;
	*at++ = (uint64_t)sample->tid << 32 | sample->pid;
	*at++ = sample->time_ns;
	if (fields & PERF_SAMPLE_ADDR)
		*at++ = field_or_zero(sample, ZIBS_FIELD_DATA_ADDR);
	*at++ = sample->flags & ZIBS_SAMPLE_NO_CPU ? ZIBS_ANY_CPU : sample->cpu;
	*at++ = sample->period;
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		zibs_put(&exporter->out, words, (at - words) * sizeof(*words));
		put_callchain(exporter, stack);
		at = words;
	}
	if (fields & PERF_SAMPLE_RAW) {
		size_t count = zibs_perf_ibs_reg_count(sample);

		*at++ = (uint64_t)sample->event->recording->cpu.ibs_caps << 32 | (4 + 8 * count);
		at = mempcpy(at, sample->regs, 8 * count);
	}
	if (fields & PERF_SAMPLE_DATA_SRC) {
		*at++ = field_or_zero(sample, zibs_kind_of(sample->event)->latency);
		*at++ = zibs_perf_data_source(sample);
		*at++ = field_or_zero(sample, ZIBS_FIELD_PHYS_ADDR);
	}
	zibs_put(&exporter->out, words, (at - words) * sizeof(*words));
	end_record(exporter, start, PERF_RECORD_SAMPLE, misc_of(sample));
}

static int take_sample(struct zibs_cursor *cursor, const struct zibs_sample *sample, void *arg)
{
	struct exporter *exporter = arg;

	put_sideband_until(exporter, sample->time_ns);
	if (sample->time_ns >= exporter->opts->first_ns &&
	    sample->time_ns <= exporter->opts->last_ns &&
	    (!exporter->opts->keep || exporter->opts->keep(sample, exporter->opts->arg)))
		put_sample(exporter, cursor, sample);
	if (++exporter->samples_seen % ROUND_SAMPLES == 0 ||
	    exporter->samples_seen == exporter->sample_count) {
		end_record(exporter, begin_record(exporter), PERF_TOOL_FINISHED_ROUND, 0);
		if (exporter->opts->progress)
			exporter->opts->progress(exporter->samples_seen, exporter->sample_count);
	}
	return exporter->error;
}

static void put_losses(struct exporter *exporter)
{
	const struct zibs_summary *summary = &exporter->reader->summary;

	for (size_t i = 0; i < summary->cpu_totals_count; i++) {
		const struct zibs_cpu_totals *cpu = &summary->cpu_totals[i];
		uint64_t lost = zibs_totals_all_causes(cpu->totals.lost);
		size_t start;

		if (!lost || lost == ZIBS_UNKNOWN || cpu->event >= exporter->event_count)
			continue;
		start = begin_record(exporter);
		zibs_put_le(&exporter->out, lost, 8);
		put_origin(exporter, start,
			   (struct origin){ .cpu = cpu->cpu, .id = zibs_perf_id_of(cpu->event) });
		end_record(exporter, start, PERF_RECORD_LOST_SAMPLES, 0);
	}
}

static int put_data(struct exporter *exporter, struct zibs_error *err)
{
	struct zibs_cursor *cursor;
	int ret;

	exporter->hidden = calloc(1, sizeof(*exporter->hidden));
	if (!exporter->hidden || zibs_cursor_create(exporter->reader, &cursor))
		return zibs_fail_memory(err);
	ret = zibs_cursor_read_ordered(cursor, take_sample, exporter, err);
	zibs_cursor_destroy(cursor);
	put_sideband_until(exporter, UINT64_MAX);
	put_losses(exporter);
	/* perf takes a file without any record for one whose recorder was killed. */
	end_record(exporter, begin_record(exporter), PERF_TOOL_FINISHED_ROUND, 0);
	return ret;
}

static void put_attr(struct exporter *exporter, uint32_t event)
{
	struct perf_event_attr attr = zibs_perf_attr_of(&exporter->reader->recording.events[event]);

	exporter->sample_types[event] = attr.sample_type;
	zibs_perf_put_attr(&exporter->out, &attr);
}

static int write_stream(struct exporter *exporter, struct zibs_error *err)
{
	zibs_put(&exporter->out, PERF_FILE_MAGIC, strlen(PERF_FILE_MAGIC));
	zibs_put_le(&exporter->out, PERF_PIPE_HEADER_SIZE, 8);
	for (uint32_t event = 0; event < exporter->event_count; event++) {
		size_t start = begin_record(exporter);

		put_attr(exporter, event);
		zibs_put_le(&exporter->out, zibs_perf_id_of(event), 8);
		end_record(exporter, start, PERF_TOOL_ATTR, 0);
	}
	for (uint32_t feature = 0; feature < PERF_FEATURE_LIMIT; feature++) {
		size_t start = begin_record(exporter);

		zibs_put_le(&exporter->out, feature, 8);
		if (zibs_perf_put_feature(&exporter->out, feature, exporter->reader,
					  exporter->event_count)) {
			pad(exporter, start);
			end_record(exporter, start, PERF_TOOL_FEATURE, 0);
		} else {
			exporter->out.size = start;
		}
	}
	return put_data(exporter, err);
}

static void put_features(struct exporter *exporter, struct perf_file_header *header)
{
	struct perf_section sections[PERF_FEATURE_LIMIT];
	struct zibs_buffer contents = {};
	size_t count = 0;

	for (uint32_t feature = 0; feature < PERF_FEATURE_LIMIT; feature++) {
		size_t start = contents.size;

		if (zibs_perf_put_feature(&contents, feature, exporter->reader,
					  exporter->event_count)) {
			header->features[0] |= 1ULL << feature;
			sections[count++] = (struct perf_section){ start, contents.size - start };
		}
	}
	for (size_t i = 0; i < count; i++)
		sections[i].offset += position(exporter) + count * sizeof(*sections);
	zibs_put(&exporter->out, sections, count * sizeof(*sections));
	zibs_put(&exporter->out, contents.data, contents.size);
	exporter->out.failed |= contents.failed;
	zibs_buffer_release(&contents);
}

static int write_file(struct exporter *exporter, struct zibs_error *err)
{
	uint32_t events = exporter->event_count;
	struct perf_file_header header = {
		.size = sizeof(header),
		.attr_size = PERF_ATTR_SIZE_VER7 + sizeof(struct perf_section),
	};
	int ret;

	memcpy(header.magic, PERF_FILE_MAGIC, sizeof(header.magic));
	zibs_put(&exporter->out, &header, sizeof(header));
	for (uint32_t event = 0; event < events; event++)
		zibs_put_le(&exporter->out, zibs_perf_id_of(event), 8);
	header.attrs = (struct perf_section){ position(exporter), events * header.attr_size };
	for (uint32_t event = 0; event < events; event++) {
		struct perf_section ids = { sizeof(header) + 8ULL * event, 8 };

		put_attr(exporter, event);
		zibs_put(&exporter->out, &ids, sizeof(ids));
	}
	header.data.offset = position(exporter);
	ret = put_data(exporter, err);
	header.data.size = position(exporter) - header.data.offset;
	put_features(exporter, &header);
	if (!ret && !flush(exporter) && pwrite(exporter->fd, &header, sizeof(header), 0) < 0)
		exporter->error = -errno;
	return ret;
}

int zibs_perf_export(const struct zibs_reader *reader, const struct zibs_perf_export_opts *opts,
		     int fd, struct zibs_error *err)
{
	struct exporter exporter = { .reader = reader, .opts = opts, .fd = fd };
	bool seekable = !lseek(fd, 0, SEEK_CUR) && !(fcntl(fd, F_GETFL) & O_APPEND);
	int ret;

	exporter.event_count = opts->with_timer ? reader->recording.event_count :
						  zibs_recording_untimed_count(&reader->recording);
	exporter.sample_types =
		calloc(reader->recording.event_count, sizeof(*exporter.sample_types));
	if (!exporter.sample_types)
		return zibs_fail_memory(err);
	exporter.sample_count = zibs_reader_sample_count(reader);
	ret = seekable ? write_file(&exporter, err) : write_stream(&exporter, err);
	if (flush(&exporter))
		ret = zibs_fail(err, exporter.error, "check the space left where it goes",
				"cannot write the perf.data: %s", strerror(-exporter.error));
	zibs_buffer_release(&exporter.out);
	free(exporter.hidden);
	free(exporter.sample_types);
	return ret;
}
