// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/profile/hits.h"
#include "lib/util.h"
#include "query/data/allocation.h"
#include "query/data/data.h"
#include "query/scan.h"
#include "query/stacks/frames.h"

/* A bin's key. Its one sum counts the samples, which stacks' frames are not. */
enum {
	HIT_INPUT,
	HIT_BINARY,
	HIT_OFFSET,
	HIT_SYMBOL,
	HIT_WORDS
};

static void add_hit(struct histogram *hits, size_t input, const struct place *place, bool sampled)
{
	struct bin bin;

	if (place->key[0] == NO_BINARY)
		return;
	bin = histogram_add(hits);
	bin.key[HIT_INPUT] = input;
	bin.key[HIT_BINARY] = place->key[0];
	bin.key[HIT_OFFSET] = place->key[1];
	bin.key[HIT_SYMBOL] = (uintptr_t)place->names.symbol;
	bin.sums[0] = sampled;
}

static void add_ips(const struct tile *tile, struct histogram *hits, void *arg G_GNUC_UNUSED)
{
	for_each_sample(tile->resolver, tile->selected)
		add_hit(hits, tile->input, resolver_place(tile->resolver), true);
}

static void add_allocation(const struct tile *tile, struct histogram *hits)
{
	struct resolver *resolver = tile->resolver;
	struct zibs_location calls[ZIBS_ALLOCATION_FRAMES_MAX];
	size_t count = allocation_locate(resolver->cursor, resolver->sample, calls);

	for (const struct zibs_location *call = calls; call < calls + count; call++)
		add_hit(hits, tile->input,
			&(struct place){ { call->binary, call->offset },
					 resolver_names(resolver, call) },
			false);
}

static void add_everything(const struct tile *tile, struct histogram *hits, void *arg)
{
	add_ips(tile, hits, arg);
	for_each_sample(tile->resolver, tile->selected) {
		const struct frames *frames = resolver_frames(tile->resolver, false);

		for (const struct frame *at = frames->items; at < frames->items + frames->count;
		     at++)
			add_hit(hits, tile->input,
				&(struct place){ { at->binary, at->offset }, at->routine->names },
				false);
		resolver_data(tile->resolver);
		if (tile->resolver->sample->allocation)
			add_allocation(tile, hits);
	}
}

static int compare_hits(const void *first, const void *second)
{
	const struct hit *a = first, *b = second;

	if (a->input != b->input)
		return ZIBS_COMPARE(a->input, b->input);
	return ZIBS_COMPARE(a->location.binary, b->location.binary) ?:
		       ZIBS_COMPARE(a->location.offset, b->location.offset);
}

static void list_hits(const struct histogram *histogram, void *hits)
{
	for_each_bin(bin, histogram) {
		struct hit hit = { bin.key[HIT_INPUT],
				   { bin.key[HIT_BINARY], bin.key[HIT_OFFSET] },
				   field_text(bin.key[HIT_SYMBOL]),
				   bin.sums[0] > 0 };

		g_array_append_val(hits, hit);
	}
	g_array_sort(hits, compare_hits);
}

GArray *hits_gather(const struct selection *selection, bool everything,
		    void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	g_autoptr(GArray) hits = g_array_new(FALSE, FALSE, sizeof(struct hit));
	struct scan scan = { selection, .progress = progress };

	scan_add(&scan, &(struct collector){
				.regs = everything ? ZIBS_WANT_ALL_REGS | ZIBS_WANT_STACKS : 0,
				.shapes = { { HIT_WORDS, 1 } },
				.add = everything ? add_everything : add_ips,
				.finish = list_hits,
				.arg = hits,
				.timed = selection_timer(selection, NULL) });
	return scan_run(&scan, err) ? NULL : g_steal_pointer(&hits);
}
