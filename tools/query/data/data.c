// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "base/intern.h"
#include "lib/util.h"
#include "query/data/allocation.h"
#include "query/data/areas.h"
#include "query/data/data.h"
#include "query/place_cache.h"
#include "symbols/types/access.h"
#include "symbols/types/source_spelling.h"

/* All that a sample's names depend on. */
struct access_facts {
	const char *mapping;
	const struct access *access; /* what its instruction tells */
	const struct function *symbol;
	uint64_t place; /* in that variable, with every index at 0; or NO_PLACE */
	uint64_t width;
};

#define FACTS_WORDS (sizeof(struct access_facts) / sizeof(uint64_t))
#define NO_PLACE UINT64_MAX

/* Caches the last data look-up of an instruction's loads, or stores. Most touch one object. */
struct lookup_cache {
	const struct access *access;
	const char *mapping;
	const struct data_names *names; /* in @mapping, outside any variable; or NULL */
};

struct data_cache {
	struct areas areas;
	GPtrArray *owned;
	struct place_cache
		instructions; /* by place: struct lookup_cache for stores, then for loads */
	struct map variables; /* symbol -> struct variable */
	struct map names;     /* struct access_facts -> const struct data_names * */
	/* How far into its struct the last sample's access is, by its address and by its code. */
	uint64_t into_variable, into_by_code;
};

static const struct data_names no_names;
static const struct accesses no_accesses;

static void init_cache(void *state, struct resolver *resolver)
{
	struct data_cache *cache = state;

	areas_init(&cache->areas, resolver->reader, resolver->symbolizer);
	cache->owned = g_ptr_array_new_with_free_func(g_free);
	map_init(&cache->variables, 1, sizeof(struct variable));
	map_init(&cache->names, FACTS_WORDS, sizeof(const struct data_names *));
}

static void release_cache(void *state)
{
	struct data_cache *cache = state;

	areas_release(&cache->areas);
	g_ptr_array_unref(cache->owned);
	place_cache_release(&cache->instructions);
	map_release(&cache->variables);
	map_release(&cache->names);
}

static const struct state_kind data_cache = { sizeof(struct data_cache), init_cache,
					      release_cache };

/* Some functions of the C++ library touch nothing but the nodes of a container. */
static void guess_from_function(struct data_cache *cache, const char *symbol,
				struct accesses *accesses)
{
	struct internal_type internal = internal_type_of(symbol);
	struct type *node;

	if (!internal.part || strchr(symbol, '<'))
		return;
	node = g_memdup2(&(struct type){ .container = internal.container }, sizeof(*node));
	g_ptr_array_add(cache->owned, node);
	accesses->load = accesses->store = (struct access){ .type = node, .part = internal.part };
}

static bool says_something(const struct accesses *accesses)
{
	return access_is_known(&accesses->load) || access_is_known(&accesses->store);
}

static const struct accesses *read_instruction(struct data_cache *cache, const struct place *place)
{
	struct object *object = symbolizer_object(cache->areas.symbolizer, place->key[0], NULL);
	struct accesses accesses = object ? object_accesses(object, place->key[1]) : no_accesses;
	struct accesses *kept;

	if (!says_something(&accesses) && g_str_has_prefix(place->names.symbol ?: "", "std::_"))
		guess_from_function(cache, place->names.symbol, &accesses);
	if (!says_something(&accesses))
		return &no_accesses;
	kept = g_memdup2(&accesses, sizeof(accesses));
	g_ptr_array_add(cache->owned, kept);
	return kept;
}

/* NULL if the instruction is not known. */
static struct lookup_cache *lookup_cache_of(struct data_cache *cache, struct resolver *resolver,
					    bool load)
{
	const struct place *place = resolver_place(resolver);
	struct lookup_cache *cached;

	/* An imprecise sample's ip is not its access's. */
	if (place->key[0] == NO_BINARY || resolver->sample->event->flags & ZIBS_EVENT_IMPRECISE)
		return NULL;
	cached = place_cache_get(&cache->instructions, resolver, 2 * sizeof(*cached));
	if (!cached->access) {
		const struct accesses *accesses = read_instruction(cache, place);

		cached[0].access = &accesses->store;
		cached[1].access = &accesses->load;
	}
	return &cached[load];
}

/* Return: the variable at @address, or NULL. */
static const struct variable *locate(struct data_cache *cache, const struct zibs_sample *sample,
				     uint64_t address, struct access_facts *facts)
{
	const struct area *area = areas_find(&cache->areas, sample, address);
	uint64_t linked = address - area->bias, key;
	struct variable *variable;
	struct member_location location;

	facts->mapping = area->name;
	if (!area->variables || linked < area->variables->start || linked >= area->variables->end)
		return NULL;
	facts->mapping = area->binary_name;
	facts->symbol = symtab_find(area->variables->symbols, linked);
	if (!facts->symbol)
		return NULL;
	key = (uintptr_t)facts->symbol;
	variable = map_get(&cache->variables, &key, 1);
	if (!variable->name)
		*variable = variables_describe(area->variables, facts->symbol);
	zibs_sample_get(sample, ZIBS_FIELD_WIDTH, &facts->width);
	if (variable->type &&
	    type_locate(variable->type,
			(struct strided_offset){ (int64_t)(linked - facts->symbol->start), 0 },
			facts->width, &location, NULL)) {
		facts->place = location.offset + location.within;
		if (location.owner)
			cache->into_variable = location.into_owner;
	}
	return variable;
}

/* The address is surer than the instruction, unless the variable is only a pool to carve from. */
static struct access best_access(const struct access_facts *facts, const struct variable *variable)
{
	g_autoptr(GString) path = g_string_new(NULL);
	struct member_location location;

	if (!variable)
		return *facts->access;
	if (facts->place == NO_PLACE)
		return variable->type || !facts->access->member ? no_accesses.load : *facts->access;
	type_locate(variable->type, (struct strided_offset){ (int64_t)facts->place, 0 },
		    facts->width, &location, path);
	if (facts->access->member &&
	    (!location.owner || (location.leaf && location.leaf->size == 1 && facts->width > 1)))
		return *facts->access;
	return access_of(variable->type, &location, path->str);
}

static const char *describe(const struct data_names *names, const struct access *access)
{
	const char *origin = access->origin;
	g_autofree char *text = NULL;
	bool nameless = names->member && g_str_has_suffix(names->type, NO_TYPE_NAME);

	if (names->member)
		text = g_strdup_printf("%s.%s +%" PRIu64,
				       nameless && names->variable ? names->variable : names->type,
				       names->member, names->offset);
	else if (names->part)
		text = g_strconcat(names->part, " of ", names->type, NULL);
	else if (names->variable || !access->indexed)
		return names->variable ?: names->type ?: names->mapping;
	else
		text = g_strconcat(names->type,
				   origin && !g_str_has_suffix(names->type, "*") ? " " : "",
				   origin ?: "", "[]", NULL);
	return g_intern_string(text);
}

static const struct data_names *make_names(const struct access_facts *facts,
					   const struct variable *variable)
{
	struct access access = best_access(facts, variable);
	struct data_names names = {
		.mapping = facts->mapping,
		.variable = variable ? variable->name : access.variable,
		.type = access.part ? access.type->container :
			access.type ? access.type->name :
				      NULL,
		.member = access.member,
		.part = access.part,
		.layout = access.member ? type_layout(access.type) : NULL,
		.offset = access.offset,
	};

	/* To the kernel, another thread's stack is anonymous memory like any other. */
	if (access.stack && (!names.mapping || !strcmp(names.mapping, "[anon]")))
		names.mapping = g_intern_static_string(DATA_STACK);
	names.data = describe(&names, &access);
	return names.data ? intern_bytes(&names, sizeof(names)) : &no_names;
}

static const struct data_names *names_for(struct data_cache *cache,
					  const struct access_facts *facts,
					  const struct variable *variable)
{
	const struct data_names **names;
	uint64_t key[FACTS_WORDS];

	memcpy(key, facts, sizeof(key));
	names = map_get(&cache->names, key, FACTS_WORDS);
	return *names = *names ?: make_names(facts, variable);
}

static const struct data_names *name_access(struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	const struct variable *variable = NULL;
	struct access_facts facts = { .place = NO_PLACE, .width = 1 };
	uint64_t load = 0, store = 0, address;
	bool has_address = zibs_sample_get(sample, ZIBS_FIELD_DATA_ADDR, &address);
	struct data_cache *cache;
	struct lookup_cache *cached;

	zibs_sample_get(sample, ZIBS_FIELD_LOAD, &load);
	if (!load)
		zibs_sample_get(sample, ZIBS_FIELD_STORE, &store);
	if (!(load || store || has_address) || sample->flags & ZIBS_SAMPLE_GUEST)
		return &no_names;
	cache = resolver_state(resolver, &data_cache);
	cached = load || store ? lookup_cache_of(cache, resolver, load) : NULL;
	facts.access = cached ? cached->access : &no_accesses.load;
	cache->into_variable = NO_OFFSET;
	cache->into_by_code = facts.access->member ? facts.access->into : NO_OFFSET;
	if (has_address)
		variable = locate(cache, sample, address, &facts);
	if (!cached || variable)
		return names_for(cache, &facts, variable);
	if (!cached->names || cached->mapping != facts.mapping)
		*cached = (struct lookup_cache){ facts.access, facts.mapping,
						 names_for(cache, &facts, NULL) };
	return cached->names;
}

bool resolver_struct_address(struct resolver *resolver, uint64_t *address)
{
	const struct data_cache *cache = resolver_state(resolver, &data_cache);
	uint64_t into;

	if (!resolver_data(resolver)->member ||
	    !zibs_sample_get(resolver->sample, ZIBS_FIELD_DATA_ADDR, address))
		return false;
	into = cache->into_variable == NO_OFFSET ? cache->into_by_code : cache->into_variable;
	*address -= into;
	return into != NO_OFFSET;
}

const struct data_names *resolver_data(struct resolver *resolver)
{
	const struct data_names *names = name_access(resolver);

	return resolver->sample->allocation ? resolver_add_block(resolver, names) : names;
}
