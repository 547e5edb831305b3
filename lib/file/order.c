// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Samples in order of time, in bounded memory. Blocks are read by their first time, and a sample
 * leaves the window once no unread block can hold an earlier one. Where more blocks overlap than
 * the window holds, its later half is dropped and fetched again by another pass.
 *
 * The blocks of all CPUs overlap, since their rings are drained together. So the window grows with
 * the number of CPUs; one of a fixed size would need more passes for each CPU more.
 */
#include "lib/errors.h"
#include "lib/file/format.h"
#include "lib/file/loader.h"

/* For each so many CPUs, the window holds these samples and bytes, and one block's bytes more. */
#define WINDOW_CPUS 16
#define WINDOW_SAMPLES ((size_t)4 * ZIBS_MAX_BLOCK_SAMPLES)
#define WINDOW_PART_BYTES ((size_t)48 << 20)
#define MOST_CPUS 512 /* a file may claim any number */
#define PREFETCH_DISTANCE 16

/* Equal times keep the order of the file. */
struct key {
	uint64_t time_ns;
	uint32_t block;
	uint32_t row;
};

struct entry {
	struct key key;
	struct zibs_sample *sample;
};

struct window {
	struct zibs_cursor *cursor;
	zibs_cursor_fn fn;
	void *arg;
	struct key floor; /* this pass hands over the keys from here to just below the ceiling */
	struct key ceiling;
	size_t most_samples;
	size_t most_bytes;
	size_t count;
	size_t sorted;	    /* entries at the start that are in order */
	size_t used;	    /* entries that own a slot; those past count are free */
	size_t part_bytes;  /* each slot owns its parts */
	struct key *firsts; /* of each block, in rising order */
	struct zibs_sample *slots;
	struct entry *entries;
	struct entry *scratch;
};

static const struct key no_ceiling = { UINT64_MAX, UINT32_MAX, UINT32_MAX };

static inline bool before(const struct key *a, const struct key *b)
{
	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns;
	return a->block != b->block ? a->block < b->block : a->row < b->row;
}

static int compare_keys(const void *a, const void *b)
{
	return before(b, a) - before(a, b);
}

static size_t end_of_run(const struct entry *entries, size_t at, size_t count)
{
	while (++at < count && before(&entries[at - 1].key, &entries[at].key))
		;
	return MIN(at, count);
}

static void merge(struct entry *entries, size_t middle, size_t end, struct entry *scratch)
{
	const struct entry *left = scratch, *right = entries + middle;
	struct entry *to = entries;

	memcpy(scratch, entries, middle * sizeof(*entries));
	/* Which side comes next cannot be predicted, so no branch asks. */
	for (; left < scratch + middle && right < entries + end; to++) {
		bool from_right = before(&right->key, &left->key);

		*to = *(from_right ? right : left);
		right += from_right;
		left += !from_right;
	}
	memcpy(to, left, (scratch + middle - left) * sizeof(*left));
}

/* Each CPU's samples are in order already, so merging the runs beats a general sort. */
static void sort_window(struct window *window)
{
	struct entry *entries = window->entries;

	while (window->sorted < window->count) {
		for (size_t start = 0, end; start < window->count; start = end) {
			size_t middle = end_of_run(entries, start, window->count);

			end = end_of_run(entries, middle, window->count);
			if (middle < end)
				merge(entries + start, middle - start, end - start,
				      window->scratch);
			if (!start)
				window->sorted = end;
		}
	}
}

static void keep_earlier_half(struct window *window)
{
	while (window->count > window->most_samples / 2 ||
	       window->part_bytes > window->most_bytes / 2) {
		struct entry *last = &window->entries[--window->count];

		zibs_sample_free_parts(last->sample, &window->part_bytes);
		window->ceiling = last->key;
	}
	window->sorted = window->count;
}

/* Slots are reused in the order in which their samples left, so they lie scattered. */
static inline __attribute__((always_inline)) void prefetch_slot(const struct window *window,
								size_t entry)
{
	const char *slot =
		entry < window->used ? (const char *)window->entries[entry].sample : NULL;

	if (!slot)
		return;
	__builtin_prefetch(slot);
	__builtin_prefetch(slot + sizeof(struct zibs_sample) / 2);
	__builtin_prefetch(slot + sizeof(struct zibs_sample) - 1);
}

static int hand_over(struct window *window, const struct key *horizon)
{
	struct entry *entries = window->entries;
	size_t done = 0;

	sort_window(window);
	for (; done < window->count && before(&entries[done].key, horizon); done++) {
		int ret = window->fn(window->cursor, entries[done].sample, window->arg);

		prefetch_slot(window, done + PREFETCH_DISTANCE);
		if (ret)
			return ret;
		zibs_sample_free_parts(entries[done].sample, &window->part_bytes);
	}
	window->count -= done;
	memcpy(window->scratch, entries, done * sizeof(*entries));
	memmove(entries, entries + done, window->count * sizeof(*entries));
	memcpy(entries + window->count, window->scratch, done * sizeof(*entries));
	keep_earlier_half(window);
	return 0;
}

/* Return: 0, -ENOMEM or -EBADMSG. */
static int take_sample(struct window *window, const struct zibs_sample *sample, struct key key)
{
	const struct zibs_block *block = window->cursor->block;
	struct entry *entry = &window->entries[window->count];

	if (key.time_ns < block->first_ns || key.time_ns > block->last_ns)
		return -EBADMSG;
	if (before(&key, &window->floor) || !before(&key, &window->ceiling))
		return 0;
	if (window->count++ == window->used)
		entry->sample = &window->slots[window->used++];
	prefetch_slot(window, window->count + PREFETCH_DISTANCE);
	entry->key = key;
	*entry->sample = *sample;
	return zibs_sample_own_parts(entry->sample, &window->part_bytes) ? 0 : -ENOMEM;
}

static int take_block(struct window *window, uint32_t block, struct zibs_error *err)
{
	struct zibs_cursor *cursor = window->cursor;
	int ret = zibs_cursor_open_block(cursor, block, err);
	const struct zibs_sample *samples;
	uint32_t row = 0;
	size_t count;

	while (!ret && cursor->unread) {
		ret = zibs_cursor_read_batch(cursor, &samples, &count, err);
		for (size_t i = 0; i < count; i++) {
			ret = take_sample(window, &samples[i],
					  (struct key){ samples[i].time_ns, block, row++ });
			if (ret)
				return zibs_reader_fail(cursor->reader, ret, err);
		}
	}
	return ret;
}

static int run_pass(struct window *window, struct zibs_error *err)
{
	const struct zibs_reader *reader = window->cursor->reader;
	int ret = 0;

	for (size_t i = 0; i < reader->block_count && !ret; i++) {
		const struct key *first = &window->firsts[i];
		struct key last = { reader->blocks[first->block].last_ns, first->block,
				    UINT32_MAX };

		if (!before(first, &window->ceiling))
			break;
		if (before(&last, &window->floor))
			continue;
		/* Often while the window is small, so that it stays in the cache. */
		if (window->count >= MIN(2 * window->sorted + ZIBS_MAX_BLOCK_SAMPLES / 4,
					 window->most_samples - ZIBS_MAX_BLOCK_SAMPLES) ||
		    window->part_bytes > window->most_bytes)
			ret = hand_over(window, first);
		if (!ret)
			ret = take_block(window, first->block, err);
	}
	return ret ?: hand_over(window, &no_ceiling);
}

static int run_passes(struct window *window, struct zibs_error *err)
{
	const struct zibs_reader *reader = window->cursor->reader;
	int ret;

	for (size_t i = 0; i < reader->block_count; i++)
		window->firsts[i] = (struct key){ reader->blocks[i].first_ns, i, 0 };
	qsort(window->firsts, reader->block_count, sizeof(*window->firsts), compare_keys);
	do {
		window->ceiling = no_ceiling;
		ret = run_pass(window, err);
		window->floor = window->ceiling;
	} while (!ret && before(&window->floor, &no_ceiling));
	return ret;
}

int zibs_cursor_read_ordered(struct zibs_cursor *cursor, zibs_cursor_fn fn, void *arg,
			     struct zibs_error *err)
{
	uint64_t size = zibs_reader_sample_count(cursor->reader);
	size_t cpus = MIN(cursor->reader->recording.topology.count, MOST_CPUS);
	size_t scale = howmany(MAX(cpus, 1), WINDOW_CPUS);
	struct window window = { cursor, fn, arg, .most_samples = scale * WINDOW_SAMPLES,
				 .most_bytes = scale * WINDOW_PART_BYTES };
	int ret;

	if (!size)
		return 0;
	size = MIN(size, window.most_samples);
	window.firsts = calloc(cursor->reader->block_count, sizeof(*window.firsts));
	window.slots = calloc(size, sizeof(*window.slots));
	window.entries = calloc(size, sizeof(*window.entries));
	window.scratch = calloc(size, sizeof(*window.scratch));
	if (window.firsts && window.slots && window.entries && window.scratch)
		ret = run_passes(&window, err);
	else
		ret = zibs_fail_memory(err);
	for (size_t i = 0; i < window.used; i++)
		zibs_sample_free_parts(&window.slots[i], &window.part_bytes);
	free(window.firsts);
	free(window.slots);
	free(window.entries);
	free(window.scratch);
	return ret;
}

static int pass_on(struct zibs_cursor *cursor, const struct zibs_sample *sample, void *arg)
{
	const struct zibs_sink *sink = arg;

	(void)cursor;
	if (zibs_event_is_beside(sample->event))
		return 0;
	return sink->sample(sample, sink->arg);
}

int zibs_reader_read(struct zibs_reader *reader, zibs_sample_fn fn, void *arg,
		     struct zibs_error *err)
{
	struct zibs_sink sink = { .sample = fn, .arg = arg };
	struct zibs_cursor *cursor;
	int ret;

	if (zibs_cursor_create(reader, &cursor))
		return zibs_fail_memory(err);
	ret = zibs_cursor_read_ordered(cursor, pass_on, &sink, err);
	zibs_cursor_destroy(cursor);
	return ret;
}
