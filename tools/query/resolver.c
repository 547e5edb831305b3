// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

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
	for (size_t i = 0; i < STATES_MAX && resolver->states[i]; i++) {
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

void *resolver_state(struct resolver *resolver, const struct state_kind *kind)
{
	size_t i;

	for (i = 0; i < STATES_MAX && resolver->states[i]; i++)
		if (resolver->state_kinds[i] == kind)
			return resolver->states[i];
	g_assert(i < STATES_MAX);
	resolver->state_kinds[i] = kind;
	resolver->states[i] = g_malloc0(kind->size);
	kind->init(resolver->states[i], resolver);
	return resolver->states[i];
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

static struct code_names names_of_mapped(struct resolver *resolver, const struct place *place)
{
	struct code_names *names = map_find(&resolver->places, place->key, ARRAY_SIZE(place->key));

	if (!names) {
		names = map_insert(&resolver->places, place->key);
		*names = resolver_names(resolver,
					&(struct zibs_location){ place->key[0], place->key[1] });
	}
	return *names;
}

static struct code_names names_of_unmapped(const struct resolver *resolver,
					   const struct zibs_sample *sample)
{
	if (sample->flags & ZIBS_SAMPLE_GUEST)
		return resolver->guest;
	if (sample->flags & ZIBS_SAMPLE_NO_IP)
		return (struct code_names){ 0 };
	return sample->flags & ZIBS_SAMPLE_KERNEL ? resolver->kernel : resolver->unattributed;
}

static void init_locator(void *locator, struct resolver *resolver)
{
	locator_init(locator, resolver->symbolizer);
}

static void release_locator(void *locator)
{
	locator_release(locator);
}

static void locate(struct locator *locator, struct zibs_cursor *cursor,
		   const struct zibs_sample *sample, struct place *place)
{
	struct zibs_location location = { 0 };
	bool mapped = !(sample->flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_NO_IP)) &&
		      locate_code(locator, cursor, sample, sample->ip, &location);

	place->key[0] = mapped ? location.binary : NO_BINARY;
	place->key[1] = location.offset;
}

void resolver_locate_tile(struct resolver *resolver)
{
	static const struct state_kind kind = { sizeof(struct locator), init_locator,
						release_locator };
	struct locator *locator = resolver_state(resolver, &kind);
	struct place *places = resolver->tile_places;
	size_t count = resolver->tile_count;
	size_t homes[TILE_SAMPLES];

	for (size_t i = 0; i < count; i++) {
		locate(locator, resolver->cursor, &resolver->tile[i], &places[i]);
		homes[i] = map_home(&resolver->places, places[i].key, ARRAY_SIZE(places[i].key));
		map_prefetch_slot(&resolver->places, homes[i]);
	}
	for (size_t i = 0; i < count; i++)
		map_prefetch_entry(&resolver->places, homes[i]);
	for (size_t i = 0; i < count; i++)
		places[i].names = places[i].key[0] == NO_BINARY ?
					  names_of_unmapped(resolver, &resolver->tile[i]) :
					  names_of_mapped(resolver, &places[i]);
	resolver->located = true;
}

const char *resolver_text(struct resolver *resolver, int field)
{
	const struct zibs_sample *sample = resolver->sample;

	return intern_text(resolver, field == FIELD_EVENT ?
					     sample->event->name :
					     zibs_cursor_comm(resolver->cursor, sample));
}

void resolver_make_key(struct resolver *resolver, const struct field_list *keys, uint64_t *key)
{
	uint64_t valid = 0;

	for (size_t i = 0; i < keys->count; i++) {
		if (resolver_get(resolver, keys->fields[i], &key[i]))
			valid |= 1U << i;
		else
			key[i] = 0;
	}
	key[keys->count] = valid;
}
