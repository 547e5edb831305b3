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

static uint64_t why_unmapped(const struct zibs_sample *sample)
{
	if (sample->flags & ZIBS_SAMPLE_GUEST)
		return UNMAPPED_GUEST;
	if (sample->flags & ZIBS_SAMPLE_NO_IP)
		return UNMAPPED_NO_IP;
	return sample->flags & ZIBS_SAMPLE_KERNEL ? UNMAPPED_KERNEL : UNMAPPED_USER;
}

static void make_place_key(struct locator *locator, const struct zibs_sample *sample,
			   struct zibs_location *location, uint64_t *key)
{
	if (location->binary == ZIBS_NOT_MAPPED || sample->flags & ZIBS_SAMPLE_NO_IP) {
		key[0] = NO_BINARY;
		key[1] = why_unmapped(sample);
		return;
	}
	if (locator->dated[location->binary])
		locator_date(locator, sample, location);
	key[0] = location->binary;
	key[1] = location->offset;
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
	struct zibs_location locations[TILE_SAMPLES];
	uint64_t keys[TILE_SAMPLES][2];
	uint32_t indexes[TILE_SAMPLES];
	size_t count = 0, known = places->count;

	set &= ~resolver->located;
	if (!set)
		return;
	resolver->located |= set;
	resolver->generation++;
	zibs_cursor_locate_ips(resolver->cursor, resolver->tile, set, locations);
	for_each_bit(i, set) {
		make_place_key(locator, &resolver->tile[i], &locations[count], keys[count]);
		count++;
	}
	map_get_batch(places, *keys, 2, 2, count, indexes);
	count = 0;
	for_each_bit(i, set)
		resolver->tile_places[i] = indexes[count++];
	for (; known < places->count; known++)
		name_place(resolver, (struct place *)map_key(places, known));
}

const uint64_t *resolver_classes(struct resolver *resolver)
{
	size_t count = resolver->classified ? 0 : resolver->tile_count;

	for (size_t i = 0; i < count; i++)
		resolver->tile_classes[i] = zibs_sample_class(&resolver->tile[i]);
	resolver->classified = true;
	return resolver->tile_classes;
}

/* Most tables go by function or binary, so those two have a loop of their own. */
static void put_names(struct resolver *resolver, size_t member, uint64_t set, uint64_t *values,
		      uint64_t *valid, uint64_t bit, size_t stride)
{
	const char *places;

	resolver_locate(resolver, resolver_whole_tile(resolver));
	places = (const char *)resolver->places.entries + member;
	for_each_bit(i, set) {
		memcpy(values, places + resolver->tile_places[i] * sizeof(struct place),
		       sizeof(*values));
		*valid |= *values ? bit : 0;
		values += stride;
		valid += stride;
	}
}

static void put_values(struct resolver *resolver, int field, uint64_t set, uint64_t *values,
		       uint64_t *valid, uint64_t bit, size_t stride)
{
	for_each_sample(resolver, set) {
		if (resolver_get(resolver, field, values))
			*valid |= bit;
		else
			*values = 0;
		values += stride;
		valid += stride;
	}
}

void resolver_make_keys(struct resolver *resolver, const struct field_list *fields, uint64_t set,
			uint64_t *keys, size_t stride)
{
	uint64_t *valid = keys + fields->count;

	for (size_t i = __builtin_popcountll(set); i--;)
		valid[i * stride] = 0;
	for (size_t i = 0; set && i < fields->count; i++) {
		int field = fields->fields[i];

		if (field == FIELD_SYMBOL)
			put_names(resolver, offsetof(struct place, names.symbol), set, keys + i,
				  valid, 1U << i, stride);
		else if (field == FIELD_DSO)
			put_names(resolver, offsetof(struct place, names.dso), set, keys + i, valid,
				  1U << i, stride);
		else
			put_values(resolver, field, set, keys + i, valid, 1U << i, stride);
	}
}

const char *resolver_text(struct resolver *resolver, int field)
{
	const struct zibs_sample *sample = resolver->sample;

	return intern_text(resolver, field == FIELD_EVENT ?
					     sample->event->name :
					     zibs_cursor_comm(resolver->cursor, sample));
}
