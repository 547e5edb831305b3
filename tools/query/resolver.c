// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "lib/decode/class.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/resolver.h"
#include "symbols/names/generated.h"

#define START_DIGITS 16

static struct code_names pseudo_names(const char *name)
{
	return (struct code_names){ g_intern_string(name), g_intern_string(name) };
}

int resolver_init(struct resolver *resolver, const struct zibs_reader *reader,
		  struct symbolizer *symbolizer, struct zibs_error *err)
{
	*resolver = (struct resolver){
		.reader = reader,
		.symbolizer = symbolizer,
		.guest = pseudo_names("[guest]"),
		.unattributed = pseudo_names("[unattributed]"),
		.kernel.dso = g_intern_string("[kernel]"),
	};
	map_init(&resolver->places, 2, sizeof(struct code_names));
	map_init(&resolver->functions, 2, sizeof(struct code_names));
	map_init(&resolver->classes, 2, 0);
	map_init(&resolver->texts, 1, sizeof(const char *));
	return zibs_cursor_create(reader, &resolver->cursor) ? zibs_fail_memory(err) : 0;
}

void resolver_release(struct resolver *resolver)
{
	for (size_t i = 0; i < resolver->state_count; i++) {
		if (resolver->state_kinds[i]->release)
			resolver->state_kinds[i]->release(resolver->states[i]);
		g_free(resolver->states[i]);
	}
	zibs_cursor_destroy(resolver->cursor);
	map_release(&resolver->places);
	map_release(&resolver->functions);
	map_release(&resolver->classes);
	map_release(&resolver->texts);
	*resolver = (struct resolver){ 0 };
}

void *resolver_add_state(struct resolver *resolver, const struct state_kind *kind)
{
	void *state = g_malloc0(kind->size);

	g_assert(resolver->state_count < STATES_MAX);
	resolver->state_kinds[resolver->state_count] = kind;
	resolver->states[resolver->state_count++] = state;
	if (kind->init)
		kind->init(state, resolver);
	return state;
}

static const char *intern_text(struct resolver *resolver, const char *text)
{
	uint64_t key = (uintptr_t)text;
	const char **interned = map_find(&resolver->texts, &key, 1);

	if (!interned) {
		interned = map_insert(&resolver->texts, &key);
		*interned = g_intern_string(text);
	}
	return *interned;
}

/* The start goes before the name, where it keeps namesakes apart and is never seen. */
static const char *intern_function(struct symbolizer *symbolizer, const struct function *function)
{
	g_autofree char *tagged = g_strdup_printf("%0*" PRIx64 "%s", START_DIGITS, function->start,
						  symbolizer_function_name(symbolizer, function));

	return g_intern_string(tagged) + START_DIGITS;
}

struct code_names resolver_names(struct resolver *resolver, const struct zibs_location *location)
{
	struct symbolizer *symbolizer = resolver->symbolizer;
	const struct function *function = symbolizer_function(symbolizer, location);
	uint64_t key[] = { location->binary, (uintptr_t)function };
	struct code_names *names = map_get(&resolver->functions, key, ARRAY_SIZE(key));

	if (!names->dso) {
		names->dso = g_intern_string(symbolizer_binary_name(symbolizer, location->binary));
		names->symbol = function ? intern_function(symbolizer, function) : NULL;
	}
	return *names;
}

static void init_locator(void *locator, struct resolver *resolver)
{
	locator_init(locator, resolver->symbolizer);
}

static void release_locator(void *locator)
{
	locator_release(locator);
}

/* The second word of the key of a place outside any binary. */
enum {
	UNMAPPED_NO_IP,
	UNMAPPED_GUEST,
	UNMAPPED_KERNEL,
	UNMAPPED_USER,
};

static void locate(struct locator *locator, struct zibs_cursor *cursor,
		   const struct zibs_sample *sample, uint64_t *key)
{
	struct zibs_location location;

	key[0] = NO_BINARY;
	if (sample->flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_NO_IP)) {
		key[1] = sample->flags & ZIBS_SAMPLE_GUEST ? UNMAPPED_GUEST : UNMAPPED_NO_IP;
	} else if (locate_code(locator, cursor, sample, sample->ip, &location)) {
		key[0] = location.binary;
		key[1] = location.offset;
	} else {
		key[1] = sample->flags & ZIBS_SAMPLE_KERNEL ? UNMAPPED_KERNEL : UNMAPPED_USER;
	}
}

static void name_place(struct resolver *resolver, struct place *place)
{
	const struct code_names unmapped[] = { [UNMAPPED_GUEST] = resolver->guest,
					       [UNMAPPED_KERNEL] = resolver->kernel,
					       [UNMAPPED_USER] = resolver->unattributed };
	const uint64_t *key = place->key;

	place->names = key[0] == NO_BINARY ?
			       unmapped[key[1]] :
			       resolver_names(resolver, &(struct zibs_location){ key[0], key[1] });
}

void resolver_locate(struct resolver *resolver, uint64_t set)
{
	static const struct state_kind kind = { sizeof(struct locator), init_locator,
						release_locator };
	struct locator *locator = resolver_state(resolver, &kind);
	struct map *places = &resolver->places;
	uint64_t keys[TILE_SAMPLES][2];
	uint32_t indexes[TILE_SAMPLES];
	size_t count = 0, known = places->count;

	set &= ~resolver->located;
	resolver->located |= set;
	resolver->generation++;
	for (uint64_t left = set; left; left &= left - 1)
		locate(locator, resolver->cursor, &resolver->tile[__builtin_ctzll(left)],
		       keys[count++]);
	map_get_batch(places, *keys, 2, 2, count, indexes);
	for (size_t i = 0; i < count; i++, set &= set - 1)
		resolver->tile_places[__builtin_ctzll(set)] = indexes[i];
	for (; known < places->count; known++)
		name_place(resolver, (struct place *)map_key(places, known));
}

void resolver_classify(struct resolver *resolver)
{
	struct map *classes = &resolver->classes;

	for (size_t i = 0; i < resolver->tile_count; i++) {
		const struct zibs_sample *sample = &resolver->tile[i];
		uint64_t key[] = { sample->event->index, zibs_sample_class(sample) };

		resolver->tile_classes[i] = map_get_index(classes, key, ARRAY_SIZE(key));
	}
	resolver->classified = true;
}

const char *resolver_text(struct resolver *resolver, int field)
{
	const struct zibs_sample *sample = resolver->sample;

	return intern_text(resolver, field == FIELD_EVENT ?
					     sample->event->name :
					     zibs_cursor_comm(resolver->cursor, sample));
}
