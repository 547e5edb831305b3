// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * When a perf.data may lack mappings, which share their rings with the samples. The file tells when
 * a loss ended, but not when it began, nor which ring a sample came from. perf empties all rings in
 * rounds, though, and the loss began after the start of the round that held the full ring. That is
 * usually the one before; if the task has left that CPU since, it is the largest.
 */
#include "lib/perfdata/import.h"

void zibs_perf_note_sample(struct zibs_perf_file *file, uint64_t time_ns, size_t bytes)
{
	struct zibs_perf_round *round = &file->rounds.current;

	round->first_ns = round->bytes ? MIN(round->first_ns, time_ns) : time_ns;
	round->bytes += bytes;
}

void zibs_perf_end_round(struct zibs_perf_file *file)
{
	struct zibs_perf_rounds *rounds = &file->rounds;

	if (!rounds->current.bytes)
		return;
	if (rounds->current.bytes > rounds->largest.bytes)
		rounds->largest = rounds->current;
	rounds->previous = rounds->current;
	rounds->current.bytes = 0;
}

int zibs_perf_note_loss(struct zibs_perf_file *file, uint64_t end_ns)
{
	const struct zibs_perf_rounds *rounds = &file->rounds;
	const struct zibs_perf_round *candidates[] = { &rounds->current, &rounds->previous,
						       &rounds->largest };
	uint64_t start_ns = end_ns;

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		if (candidates[i]->bytes)
			start_ns = MIN(start_ns, candidates[i]->first_ns);
	}
	return zibs_losses_add(&file->losses, start_ns, end_ns);
}

/* Since Linux 6.0, perf ends a file with the count of each event's losses. */
static bool lost_sideband(const struct zibs_perf_file *file, bool *unreported)
{
	uint64_t in_rings = 0, by_read = 0;
	bool of_sideband = false;

	for (size_t i = 0; i < file->stream_count; i++) {
		const struct zibs_perf_stream *stream = &file->streams[i];
		const struct perf_event_attr *attr = &stream->attr;

		in_rings += stream->lost_in_ring;
		by_read += stream->lost_by_read;
		of_sideband |= stream->lost_by_read && (attr->mmap || attr->comm || attr->task);
	}
	*unreported = by_read > in_rings;
	return file->read_losses ? of_sideband : in_rings;
}

int zibs_perf_pour_losses(struct zibs_perf_file *file)
{
	const struct zibs_sink *sink = &file->reader->sink;
	bool unreported;
	int ret = 0;

	if (!lost_sideband(file, &unreported))
		return 0;
	file->reader->summary.run.sideband_lost = ZIBS_UNKNOWN;
	/* No later record came to that ring. */
	if (unreported)
		ret = zibs_perf_note_loss(file, UINT64_MAX);
	for (size_t i = 0; !ret && i < file->losses.count; i++)
		ret = sink->sideband(
			&(struct zibs_sideband){ .kind = ZIBS_SIDEBAND_LOSS,
						 .time_ns = file->losses.spans[i].first,
						 .loss.end_ns = file->losses.spans[i].last },
			sink->arg);
	return ret;
}
