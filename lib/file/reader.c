// SPDX-License-Identifier: LGPL-2.1-or-later
/* What is the same for every format: opening, the summary, and closing. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/exhaustion.h"
#include "lib/file/format.h"
#include "lib/file/loader.h"

int zibs_reader_fail(const struct zibs_reader *reader, int code, struct zibs_error *err)
{
	if (code == -ENOMEM)
		return zibs_fail_memory(err);
	if (code == -E2BIG)
		return zibs_fail(err, code, "record less at a time",
				 "%s is past a limit: %u MiB or %u samples a chunk, %u events, "
				 "%u CPUs",
				 reader->name, ZIBS_MAX_CHUNK_BYTES >> 20, ZIBS_MAX_BLOCK_SAMPLES,
				 ZIBS_MAX_EVENTS, ZIBS_MAX_CPUS);
	if (code == -EBADMSG || code == -ENODATA)
		return zibs_fail(err, code, ZIBS_COPY_AGAIN,
				 "%s is malformed, or changed while it was read", reader->name);
	return zibs_fail(err, code,
			 zibs_limit_remedy(code, "check the disk or the mount that holds it"),
			 "cannot read %s: %s", reader->name, strerror(-code));
}

void zibs_reader_damaged(struct zibs_reader *reader, const char *remedy, const char *cause, ...)
{
	struct zibs_error *damage = &reader->summary.damage;
	va_list args;

	if (!reader->summary.complete)
		return;
	reader->summary.complete = false;
	va_start(args, cause);
	vsnprintf(damage->cause, sizeof(damage->cause), cause, args);
	va_end(args);
	snprintf(damage->remedy, sizeof(damage->remedy), "%s", remedy);
}

int zibs_reader_add_block(struct zibs_reader *reader, const struct zibs_block *block)
{
	if (zibs_array_reserve(&reader->blocks, &reader->block_capacity, reader->block_count + 1,
			       sizeof(*block)))
		return -ENOMEM;
	reader->blocks[reader->block_count++] = *block;
	return 0;
}

static int take_sideband(const struct zibs_sideband *sideband, void *arg)
{
	struct zibs_reader *reader = arg;

	return zibs_timeline_add(&reader->timeline, sideband);
}

int zibs_reader_add_gap(struct zibs_reader *reader, const struct zibs_gap *gap)
{
	size_t *count = &reader->summary.gap_count;

	if (*count == ZIBS_MAX_LISTED_GAPS)
		return 0; /* the totals still count it */
	if (zibs_array_reserve(&reader->gaps, &reader->gap_capacity, *count + 1, sizeof(*gap)))
		return -ENOMEM;
	reader->gaps[(*count)++] = *gap;
	return 0;
}

static int take_gap(const struct zibs_gap *gap, void *arg)
{
	struct zibs_reader *reader = arg;

	if (gap->event >= reader->recording.event_count || gap->cause >= ZIBS_CAUSE_SLOTS)
		return -EBADMSG;
	return zibs_reader_add_gap(reader, gap);
}

static int take_cpu_totals(const struct zibs_cpu_totals *totals, void *arg)
{
	struct zibs_reader *reader = arg;

	if (totals->event >= reader->recording.event_count)
		return -EBADMSG;
	return zibs_totals_set_put(&reader->cpu_totals, totals);
}

static int take_run_totals(const struct zibs_run_totals *totals, void *arg)
{
	struct zibs_reader *reader = arg;

	reader->summary.run = *totals;
	return 0;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct zibs_gap *a = left, *b = right;

	return ZIBS_COMPARE(a->start_ns, b->start_ns) ?: ZIBS_COMPARE(a->cpu, b->cpu);
}

static int compare_cpu_totals(const void *left, const void *right)
{
	const struct zibs_cpu_totals *a = left, *b = right;

	return ZIBS_COMPARE(a->event, b->event) ?: ZIBS_COMPARE(a->cpu, b->cpu);
}

static int sum_totals(struct zibs_reader *reader)
{
	struct zibs_totals_set *set = &reader->cpu_totals;
	size_t size = reader->recording.event_count * sizeof(*reader->totals);

	reader->totals = malloc(size);
	if (!reader->totals)
		return -ENOMEM;
	memset(reader->totals, 0xff, size); /* ZIBS_UNKNOWN */
	zibs_sort(set->items, set->count, sizeof(*set->items), compare_cpu_totals);
	for (size_t i = 0; i < set->count; i++) {
		const struct zibs_cpu_totals *cpu = &set->items[i];

		if (i && cpu->event == cpu[-1].event)
			zibs_totals_add(&reader->totals[cpu->event], &cpu->totals);
		else
			reader->totals[cpu->event] = cpu->totals;
	}
	return 0;
}

/*
 * In a file that was cut, samples may be newer than the last totals. One that begins in mid-run has
 * the samples that were still on their way when the file before it ended.
 */
static void span_samples(struct zibs_reader *reader)
{
	struct zibs_run_totals *run = &reader->summary.run;
	bool has_end = reader->summary.complete && run->end_ns;

	if (reader->untimed || (has_end && reader->format != &zibs_native_format))
		return;
	for (size_t i = 0; i < reader->block_count; i++) {
		if (!run->start_ns || reader->blocks[i].first_ns < run->start_ns)
			run->start_ns = reader->blocks[i].first_ns;
		if (!has_end)
			run->end_ns = MAX(run->end_ns, reader->blocks[i].last_ns);
	}
}

static int summarise(struct zibs_reader *reader)
{
	struct zibs_summary *summary = &reader->summary;

	if (zibs_timeline_replay(&reader->timeline) || sum_totals(reader))
		return -ENOMEM;
	summary->run.sideband_lost =
		zibs_total_add(summary->run.sideband_lost, reader->timeline.refused_count);
	/* A file that was cut may lack the totals that count a loss. */
	if (reader->timeline.losses.count && !summary->run.sideband_lost)
		summary->run.sideband_lost = ZIBS_UNKNOWN;
	summary->names_may_be_stale = summary->run.sideband_lost &&
				      !reader->timeline.losses.count &&
				      summary->run.sideband_lost != ZIBS_UNKNOWN;
	span_samples(reader);
	summary->run.end_ns = MAX(summary->run.start_ns, summary->run.end_ns);
	zibs_sort(reader->gaps, summary->gap_count, sizeof(*reader->gaps), compare_gaps);
	summary->format = reader->format->name;
	summary->samples = reader->samples;
	summary->totals = reader->totals;
	summary->cpu_totals = reader->cpu_totals.items;
	summary->cpu_totals_count = reader->cpu_totals.count;
	summary->gaps = reader->gaps;
	summary->binaries = reader->timeline.binaries;
	summary->binary_count = reader->timeline.binary_count;
	return 0;
}

static int load(struct zibs_reader *reader, int fd, struct zibs_error *err)
{
	int ret;

	if (!reader->name || !reader->samples)
		return zibs_fail_memory(err);
	ret = zibs_reader_attach_input(reader, fd, err);
	if (ret)
		return ret;
	reader->summary.file_bytes = reader->size;
	ret = reader->format->load(reader, err);
	if (ret)
		return ret;
	return summarise(reader) ? zibs_fail_memory(err) : 0;
}

static int open_fd(int fd, const char *name, bool own, struct zibs_reader **ret,
		   struct zibs_error *err)
{
	struct zibs_reader *reader = malloc(sizeof(*reader));
	int error;

	if (!reader)
		return zibs_fail_memory(err);
	*reader = (struct zibs_reader){
		.fd = -1,
		.directory_fd = -1,
		.own = own,
		.name = strdup(name),
		.samples = calloc(ZIBS_MAX_EVENTS, sizeof(*reader->samples)),
		.summary = { .complete = true },
		.timeline = { .change_limit = ZIBS_MAX_SIDEBAND },
		.sink = { NULL, take_sideband, take_gap, take_cpu_totals, take_run_totals, reader },
	};
	error = load(reader, fd, err);
	if (error)
		zibs_reader_close(reader);
	else
		*ret = reader;
	return error;
}

int zibs_reader_open_fd(int fd, const char *name, struct zibs_reader **ret, struct zibs_error *err)
{
	return open_fd(fd, name, false, ret, err);
}

static int open_path(const char *path, bool own, struct zibs_reader **ret, struct zibs_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int error = fd < 0 ? -errno : 0;

	if (error)
		return zibs_fail(
			err, error,
			error == -EACCES ?
				"read it as the user who recorded it, or ask for a copy" :
				zibs_limit_remedy(
					error,
					"check the name, or make a recording with `zibs record`"),
			"cannot open %s: %s", path, strerror(-error));
	error = open_fd(fd, path, own, ret, err);
	close(fd);
	return error;
}

int zibs_reader_open(const char *path, struct zibs_reader **ret, struct zibs_error *err)
{
	return open_path(path, false, ret, err);
}

int zibs_reader_open_own(const char *path, struct zibs_reader **ret, struct zibs_error *err)
{
	return open_path(path, true, ret, err);
}

void zibs_reader_close(struct zibs_reader *reader)
{
	if (!reader)
		return;
	if (reader->format_data)
		reader->format->release(reader);
	if (reader->fd >= 0)
		close(reader->fd);
	if (reader->directory_fd >= 0)
		close(reader->directory_fd);
	for (size_t i = 0; i < ZIBS_ATTACHMENT_KINDS; i++)
		zibs_buffer_release(&reader->attachments[i]);
	zibs_timeline_release(&reader->timeline);
	zibs_totals_set_release(&reader->cpu_totals);
	free(reader->recording.topology.places);
	free(reader->recording.events);
	free(reader->totals);
	free(reader->samples);
	free(reader->gaps);
	free(reader->blocks);
	for (size_t kind = 0; kind < ZIBS_CHUNK_KINDS; kind++)
		zibs_buffer_release(&reader->series[kind]);
	free(reader->name);
	free(reader);
}

const struct zibs_recording *zibs_reader_recording(const struct zibs_reader *reader)
{
	return &reader->recording;
}

const struct zibs_summary *zibs_reader_summary(const struct zibs_reader *reader)
{
	return &reader->summary;
}

const struct zibs_cpu *zibs_reader_cpu(const struct zibs_reader *reader)
{
	return &reader->recording.cpu;
}

bool zibs_reader_complete(const struct zibs_reader *reader)
{
	return reader->summary.complete;
}

size_t zibs_reader_block_count(const struct zibs_reader *reader)
{
	return reader->block_count;
}

const void *zibs_reader_attachment(const struct zibs_reader *reader, enum zibs_attachment kind,
				   size_t *size)
{
	*size = reader->attachments[kind].size;
	return reader->attachments[kind].data;
}

bool zibs_reader_sideband(const struct zibs_reader *reader, size_t index,
			  struct zibs_sideband *sideband)
{
	return zibs_timeline_get(&reader->timeline, index, UINT64_MAX, sideband);
}

uint64_t zibs_reader_sample_count(const struct zibs_reader *reader)
{
	uint64_t count = 0;

	for (uint32_t event = 0; event < reader->recording.event_count; event++)
		count += reader->samples[event];
	return count;
}

uint64_t zibs_reader_event_total(const struct zibs_reader *reader, uint32_t event,
				 enum zibs_total total)
{
	switch (total) {
	case ZIBS_TOTAL_SAMPLES:
		return reader->samples[event];
	case ZIBS_TOTAL_LOST:
		return zibs_totals_all_causes(reader->totals[event].lost);
	case ZIBS_TOTAL_FILTERED:
		return reader->totals[event].filtered;
	case ZIBS_TOTAL_GAPS:
		return zibs_totals_all_causes(reader->totals[event].gaps);
	case ZIBS_TOTAL_GAP_NS:
		return zibs_totals_all_causes(reader->totals[event].gap_ns);
	}
	return ZIBS_UNKNOWN;
}

bool zibs_reader_total(const struct zibs_reader *reader, enum zibs_total total, uint64_t *value)
{
	uint64_t sum = 0;

	for (uint32_t event = 0; event < reader->recording.event_count; event++)
		if (!zibs_event_is_beside(&reader->recording.events[event]))
			sum = zibs_total_add(sum, zibs_reader_event_total(reader, event, total));
	if (sum == ZIBS_UNKNOWN)
		return false;
	*value = sum;
	return true;
}
