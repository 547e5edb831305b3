// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/util.h"
#include "query/stacks/frames.h"
#include "query/stacks/own_fields.h"

static void init_cache(void *cache, struct resolver *resolver G_GNUC_UNUSED)
{
	map_init(cache, 2, sizeof(struct own_frame));
}

static void release_cache(void *cache)
{
	map_release(cache);
}

static bool is_found(struct own_frame frame)
{
	return frame.symbol || frame.line;
}

static struct own_frame look_up(struct resolver *resolver, uint64_t binary, uint64_t offset)
{
	static const struct state_kind kind = { sizeof(struct map), init_cache, release_cache };
	struct map *cache = resolver_state(resolver, &kind);
	uint64_t key[] = { binary, offset };
	struct own_frame *frame;

	if (binary == NO_BINARY)
		return (struct own_frame){};
	frame = map_find(cache, key, ARRAY_SIZE(key));
	if (!frame) {
		frame = map_insert(cache, key);
		*frame = symbolizer_own_frame(resolver->symbolizer,
					      &(struct zibs_location){ binary, offset }, 1);
	}
	return *frame;
}

struct own_frame resolver_own_frame_at(struct resolver *resolver,
				       const struct zibs_location *locations, size_t count)
{
	struct own_frame own = {};

	for (size_t i = 0; i < count && !is_found(own); i++)
		own = look_up(resolver, locations[i].binary, locations[i].offset);
	return own;
}

static struct own_frame search_callers(struct resolver *resolver)
{
	const struct frames *frames = resolver_frames(resolver, false);

	for (size_t i = 1; i < frames->count; i++) {
		const struct frame *frame = &frames->items[i];
		struct own_frame own = look_up(resolver, frame->binary, frame->offset);

		/* The missing caller may be the nearest one. */
		if (frame->routine == routine_unknown_caller())
			break;
		/* A caller that was inferred has moved on from the line of the call. */
		if (is_found(own) && i == 1 && frames->skidded)
			return (struct own_frame){ g_intern_string(frame->routine->names.symbol) };
		if (is_found(own))
			return own;
	}
	return (struct own_frame){};
}

struct own_frame resolver_own_frame(struct resolver *resolver)
{
	const struct place *place = resolver_place(resolver);
	struct own_frame own = look_up(resolver, place->key[0], place->key[1]);

	return is_found(own) || !resolver->sample->stack ? own : search_callers(resolver);
}

static bool get_own_symbol(struct resolver *resolver, uint64_t *value)
{
	return (*value = (uintptr_t)resolver_own_frame(resolver).symbol);
}

static bool get_own_line(struct resolver *resolver, uint64_t *value)
{
	return (*value = (uintptr_t)resolver_own_frame(resolver).line);
}

const struct added_field own_symbol_field = {
	.info = { .name = "own_symbol",
		  .help = "The nearest function of your own code, through inlined calls and the stack. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_OF_STACK | ADDED_ON_REQUEST,
	.get = get_own_symbol,
};

const struct added_field own_line_field = {
	.info = { .name = "own_line",
		  .help = "The source line that own_symbol has reached, as file.c:123. Only when named" },
	.follows = ZIBS_FIELD_IP,
	.flags = ADDED_TEXT | ADDED_OF_STACK | ADDED_ON_REQUEST,
	.get = get_own_line,
};
