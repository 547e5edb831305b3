// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "query/profile/hits.h"
#include "query/scan.h"
#include "query/stacks/frames.h"

#define KEY_WORDS 3

struct part {
	struct map hits; /* input, binary, offset -> struct hit */
	struct framer *framer;
};

struct build {
	const struct selection *selection;
	bool everything;
	struct part *parts;
};

static void note(struct map *hits, size_t input, uint64_t binary, uint64_t offset,
		 const struct code_names *sampled)
{
	struct hit *hit;

	if (binary == NO_BINARY)
		return;
	hit = map_get(hits, (uint64_t[]){ input, binary, offset }, KEY_WORDS);
	hit->input = input;
	hit->location = (struct zibs_location){ binary, offset };
	if (sampled) {
		hit->names = *sampled;
		hit->sampled = true;
	}
}

static void note_the_rest(struct part *part, size_t input, struct resolver *resolver)
{
	const struct frames *frames = framer_frames(part->framer, resolver);
	uint64_t unused;

	for (size_t at = 0; at < frames->count; at++)
		note(&part->hits, input, frames->items[at].binary, frames->items[at].offset, NULL);
	for (int field = FIELD_EVENT; field < FIELD_END; field++) {
		if (field_has_flag(field, ADDED_OF_DATA))
			resolver_get(resolver, field, &unused);
	}
}

static void add_sample(const struct scan_block *block, size_t thread, void *arg)
{
	const struct build *build = arg;
	struct part *part = &build->parts[thread];
	const struct place *place = resolver_place(block->resolver);
	size_t input = block->input - build->selection->inputs;

	note(&part->hits, input, place->key[0], place->key[1], &place->names);
	if (build->everything)
		note_the_rest(part, input, block->resolver);
}

static int compare_hits(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	if (a->input != b->input)
		return ZIBS_COMPARE(a->input, b->input);
	return ZIBS_COMPARE(a->location.binary, b->location.binary) ?:
		       ZIBS_COMPARE(a->location.offset, b->location.offset);
}

static GArray *merge(struct part *parts, size_t count)
{
	GArray *hits = g_array_new(FALSE, FALSE, sizeof(struct hit));
	struct map *all = &parts[0].hits;

	for (const struct part *part = parts + 1; part < parts + count; part++) {
		for (size_t at = 0; at < part->hits.count; at++) {
			const struct hit *hit = map_value(&part->hits, at);

			note(all, hit->input, hit->location.binary, hit->location.offset,
			     hit->sampled ? &hit->names : NULL);
		}
	}
	for (size_t at = 0; at < all->count; at++)
		g_array_append_vals(hits, map_value(all, at), 1);
	g_array_sort(hits, compare_hits);
	return hits;
}

GArray *hits_gather(const struct selection *selection, bool everything,
		    void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	size_t threads = scan_default_threads();
	g_autofree struct part *parts = g_new0(struct part, threads);
	struct scan scan = {
		.selection = selection,
		.regs = everything ? ~0U : selection_regs(selection, &(struct field_list){}),
		.thread_count = threads,
		.visit = add_sample,
		.by_sample = true,
		.arg = &(struct build){ selection, everything, parts },
		.progress = progress,
	};
	GArray *hits;

	for (size_t at = 0; at < threads; at++) {
		map_init(&parts[at].hits, KEY_WORDS, sizeof(struct hit));
		parts[at].framer = framer_create(false);
	}
	hits = scan_run(&scan, err) ? NULL : merge(parts, threads);
	for (size_t at = 0; at < threads; at++) {
		map_release(&parts[at].hits);
		framer_destroy(parts[at].framer);
	}
	return hits;
}
