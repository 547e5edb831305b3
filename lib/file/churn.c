// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/change.h"
#include "lib/file/churn.h"

struct entry {
	uint32_t pid;
	uint32_t epoch; /* no sample or fork of the process parts the entries of one */
	uint64_t edge;	/* the start or the end, whichever they are grouped by */
	uint64_t time_ns;
	uint32_t index;
	bool ends_epoch;
};

struct batch {
	struct zibs_change *changes;
	struct entry *entries;
	size_t count;
	struct zibs_range times;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return ZIBS_COMPARE(a->pid, b->pid)		    ?:
		       ZIBS_COMPARE(a->epoch, b->epoch)	    ?:
		       ZIBS_COMPARE(a->edge, b->edge)	    ?:
		       ZIBS_COMPARE(a->time_ns, b->time_ns) ?:
							      ZIBS_COMPARE(a->index, b->index);
}

/* Something looks at the mappings of @pid as they were at that time. */
static void end_epoch(struct batch *batch, uint32_t pid, uint64_t time_ns)
{
	struct entry key = { .pid = pid, .time_ns = time_ns, .index = UINT32_MAX };
	size_t next =
		zibs_count_up_to(&key, batch->entries, batch->count, sizeof(key), compare_entries);

	if (next)
		batch->entries[next - 1].ends_epoch = true;
}

static int end_epochs_at_samples(struct batch *batch, const struct zibs_reader *reader)
{
	struct zibs_cursor *cursor;
	int ret = zibs_cursor_create(reader, &cursor);

	if (ret)
		return ret;
	zibs_cursor_want_regs(cursor, 0);
	for (size_t block = 0; block < reader->block_count && ret != -ENOMEM; block++) {
		const struct zibs_sample *samples;
		size_t count;

		if (reader->blocks[block].last_ns < batch->times.first ||
		    reader->blocks[block].first_ns > batch->times.last)
			continue;
		/* A block that makes no sense is reported when its samples are asked for. */
		ret = zibs_cursor_read_block(cursor, block, &samples, &count, NULL);
		for (size_t i = 0; !ret && i < count; i++)
			end_epoch(batch, samples[i].pid, samples[i].time_ns);
	}
	zibs_cursor_destroy(cursor);
	return ret == -ENOMEM ? ret : 0;
}

/* Of mappings that share an epoch and an edge, it empties each that a later one covers. */
static void empty_covered(struct batch *batch, bool by_end)
{
	struct entry *entries = batch->entries;
	uint64_t largest = 0;

	for (size_t i = 0; i < batch->count; i++) {
		const struct zibs_change *change = &batch->changes[entries[i].index];

		entries[i].edge = by_end ? change->end : change->start;
	}
	zibs_sort(entries, batch->count, sizeof(*entries), compare_entries);
	for (size_t i = batch->count; i--;) {
		struct zibs_change *change = &batch->changes[entries[i].index];

		if (i + 1 == batch->count || entries[i].epoch != entries[i + 1].epoch ||
		    entries[i].edge != entries[i + 1].edge)
			largest = 0;
		if (change->end - change->start > largest)
			largest = change->end - change->start;
		else
			change->end = change->start;
	}
}

static void list_entries(struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct zibs_change *change = &batch->changes[i];

		batch->entries[i] = (struct entry){ .pid = change->pid,
						    .time_ns = change->time_ns,
						    .index = i };
		batch->times.first = MIN(batch->times.first, change->time_ns);
		batch->times.last = MAX(batch->times.last, change->time_ns);
	}
	zibs_sort(batch->entries, batch->count, sizeof(*batch->entries), compare_entries);
}

/* The kernel's mappings are those of every process, so each is an epoch of its own. */
static void number_epochs(struct batch *batch)
{
	for (struct entry *entry = batch->entries + 1; entry < batch->entries + batch->count;
	     entry++)
		entry->epoch =
			entry[-1].epoch + (entry[-1].ends_epoch || entry[-1].pid != entry->pid ||
					   entry->pid == ZIBS_KERNEL_PID);
}

static void remove_empty(struct zibs_timeline *timeline, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < timeline->change_count; i++) {
		if (timeline->changes[i].end == timeline->changes[i].start)
			continue;
		timeline->changes[kept] = timeline->changes[i];
		timeline->changes[kept].order = kept;
		kept++;
	}
	timeline->change_count = kept;
}

int zibs_churn_drop(struct zibs_reader *reader, size_t first, size_t known_forks)
{
	struct zibs_timeline *timeline = &reader->timeline;
	struct batch batch = { .count = timeline->change_count - first, .times.first = UINT64_MAX };
	int ret;

	if (!batch.count)
		return 0;
	batch.changes = timeline->changes + first;
	batch.entries = calloc(batch.count, sizeof(*batch.entries));
	if (!batch.entries)
		return -ENOMEM;
	list_entries(&batch);
	for (size_t i = 0; i < known_forks; i++) {
		const struct zibs_change *change = &timeline->changes[i];

		if (change->kind == ZIBS_SIDEBAND_FORK && change->pid != change->subject &&
		    zibs_range_holds(&batch.times, change->time_ns))
			end_epoch(&batch, change->subject, change->time_ns);
	}
	ret = end_epochs_at_samples(&batch, reader);
	if (!ret) {
		number_epochs(&batch);
		empty_covered(&batch, false);
		empty_covered(&batch, true);
		remove_empty(timeline, first);
	}
	free(batch.entries);
	return ret;
}
