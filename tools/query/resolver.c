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
	if (kind->init)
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

static struct code_names *add_place(struct resolver *resolver, const uint64_t *key)
{
	const struct code_names unmapped[] = { [UNMAPPED_GUEST] = resolver->guest,
					       [UNMAPPED_KERNEL] = resolver->kernel,
					       [UNMAPPED_USER] = resolver->unattributed };
	struct code_names *names = map_insert(&resolver->places, key);

	*names = key[0] == NO_BINARY ?
			 unmapped[key[1]] :
			 resolver_names(resolver, &(struct zibs_location){ key[0], key[1] });
	return names;
}

void resolver_locate(struct resolver *resolver, uint64_t set)
{
	static const struct state_kind kind = { sizeof(struct locator), init_locator,
						release_locator };
	struct locator *locator = resolver_state(resolver, &kind);
	struct map *places = &resolver->places;
	uint64_t keys[TILE_SAMPLES][2];
	size_t homes[TILE_SAMPLES], count = 0;

	set &= ~resolver->located;
	resolver->located |= set;
	for (uint64_t left = set; left; left &= left - 1, count++) {
		locate(locator, resolver->cursor, &resolver->tile[__builtin_ctzll(left)],
		       keys[count]);
		homes[count] = map_home(places, keys[count], 2);
		map_prefetch_slot(places, homes[count]);
	}
	for (size_t i = 0; i < count; i++)
		map_prefetch_entry(places, homes[i]);
	for (size_t i = 0; i < count; i++, set &= set - 1) {
		const char *names = map_find(places, keys[i], 2) ?: add_place(resolver, keys[i]);

		resolver->tile_places[__builtin_ctzll(set)] =
			(names - (const char *)places->entries) / sizeof(struct place);
	}
}

void place_pointers_init(void *cache, struct resolver *resolver G_GNUC_UNUSED)
{
	*(GArray **)cache = place_cache_new(sizeof(void *));
}

void place_pointers_release(void *cache)
{
	g_array_unref(*(GArray **)cache);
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
