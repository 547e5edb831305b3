// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "query/scan.h"
#include "query/stacks/traces.h"

#define KEY_WORDS 2

/* Return: the index of the entry, plus 1. */
static uint64_t id_of(struct map *map, uint64_t first, uint64_t second)
{
	return map_get_index(map, (uint64_t[]){ first, second }, KEY_WORDS) + 1;
}

static uint64_t place_id(struct traces *traces, const struct frame *frame)
{
	const struct code_names *names = &frame->routine->names;
	bool mapped = frame->binary != NO_BINARY;
	size_t known = traces->places.count;
	uint64_t id = id_of(&traces->places, frame->binary,
			    mapped ? frame->offset : (uintptr_t)frame->routine);

	if (id > known)
		*(struct trace_place *)map_value(&traces->places, id - 1) =
			(struct trace_place){ *names, frame->binary, frame->offset,
					      mapped ? frame->address : 0 };
	return id;
}

void traces_init(struct traces *traces, const struct selection *selection)
{
	traces->selection = selection;
	map_init(&traces->places, KEY_WORDS, sizeof(struct trace_place));
	map_init(&traces->steps, KEY_WORDS, sizeof(struct call_weight));
}

size_t traces_add(struct traces *traces, struct resolver *resolver)
{
	const struct frames *frames = resolver_frames(resolver, false);
	uint64_t step = id_of(&traces->steps, 0, (uintptr_t)resolver_text(resolver, FIELD_COMM));

	for (size_t i = frames->count; i--;)
		step = id_of(&traces->steps, step, place_id(traces, &frames->items[i]));
	return step - 1;
}

static void add_tile(const struct tile *tile, struct histogram *none G_GNUC_UNUSED, void *arg)
{
	struct resolver *resolver = tile->resolver;
	struct traces *traces = arg;

	resolver_locate(resolver, tile->selected);
	for_each_sample(resolver, tile->selected) {
		size_t step = traces_add(traces, resolver);
		double sums[WEIGHT_SUMS];

		weigh_selected(traces->selection, resolver->sample, sums);
		call_weight_add_sums(map_value(&traces->steps, step), sums);
	}
}

int traces_build(struct traces *traces, const struct selection *selection,
		 void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	/* The ids are exported, so they must not depend on a race between threads. */
	struct scan scan = { selection, progress, .thread_count = 1 };

	traces_init(traces, selection);
	scan_add(&scan, &(struct collector){ ZIBS_WANT_STACKS, .add = add_tile, .arg = traces,
					     .timed = selection_timer(selection, NULL) });
	return scan_run(&scan, err);
}

void traces_release(struct traces *traces)
{
	map_release(&traces->places);
	map_release(&traces->steps);
}

const char *traces_stack(const struct traces *traces, size_t step, GArray *ids)
{
	const uint64_t *key = map_key(&traces->steps, step);

	g_array_set_size(ids, 0);
	for (; key[0]; key = map_key(&traces->steps, key[0] - 1))
		g_array_append_val(ids, key[1]);
	return field_text(key[1]);
}
