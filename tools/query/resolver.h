/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives any field of a sample. Each thread has its own, which looks up each address once. */
#ifndef ZIBS_RESOLVER_H
#define ZIBS_RESOLVER_H

#include "base/map.h"
#include "lib/file/reader.h"
#include "query/field.h"
#include "symbols/symbols.h"

/*
 * Texts are interned, so that equal ones have one address, from whichever recording. The exception
 * is two functions of one name: they stay apart unless they start at the same offset.
 */
struct code_names {
	const char *symbol;
	const char *dso;
};

/* Where a sample's ip lies. */
struct place {
	uint64_t key[2]; /* the binary and the offset; or NO_BINARY, and why it is in none */
	struct code_names names;
};

#define NO_BINARY UINT64_MAX

/* Samples are looked up this many at a time, so that their cache misses overlap. */
#define TILE_SAMPLES 64 /* so that a word has a bit for each */

#define STATES_MAX 32

/* What a field or a collector keeps for each thread and recording. It starts as @size zeros. */
struct state_kind {
	size_t size;
	void (*init)(void *state, struct resolver *resolver); /* both may be NULL */
	void (*release)(void *state);
};

struct resolver {
	const struct zibs_sample *sample; /* one of the tile */
	const struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	struct symbolizer *symbolizer;
	struct map places;    /* each entry is a struct place */
	struct map functions; /* binary, struct function -> struct code_names */
	struct map texts;     /* the reader's address of a text -> the interned one */
	struct code_names guest, unattributed, kernel;
	const struct zibs_sample *tile;
	size_t tile_count;
	uint64_t located; /* a bit for each sample whose entry in @tile_places is filled in */
	uint32_t tile_places[TILE_SAMPLES]; /* indexes into @places */
	uint64_t generation;		    /* counts the calls of resolver_locate() */
	bool classified;		    /* @tile_classes is filled in on first use */
	uint64_t tile_classes[TILE_SAMPLES];
	const struct state_kind *state_kinds[STATES_MAX];
	void *states[STATES_MAX];
	size_t state_count;
};

int resolver_init(struct resolver *resolver, const struct zibs_reader *reader,
		  struct symbolizer *symbolizer, struct zibs_error *err);
/* Also on zeros. */
void resolver_release(struct resolver *resolver);

/* Up to TILE_SAMPLES, at any of which the caller may then point @sample. */
static inline void resolver_set_tile(struct resolver *resolver, const struct zibs_sample *samples,
				     size_t count)
{
	resolver->sample = resolver->tile = samples;
	resolver->tile_count = count;
	resolver->located = 0;
	resolver->classified = false;
}

static inline uint64_t resolver_whole_tile(const struct resolver *resolver)
{
	return resolver->tile_count ? UINT64_MAX >> (TILE_SAMPLES - resolver->tile_count) : 0;
}

/* The bit of the resolver's sample in a set of its tile's samples. */
static inline uint64_t resolver_bit(const struct resolver *resolver)
{
	return 1ULL << (resolver->sample - resolver->tile);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @index is declared */
#define for_each_bit(index, set)                                                             \
	for (uint64_t index, bits_ = (set); bits_ && (index = __builtin_ctzll(bits_), true); \
	     bits_ &= bits_ - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes each sample of the tile that has its bit in @set the resolver's, one after another. */
#define for_each_sample(resolver, set)                                                        \
	for (uint64_t left_ = (set);                                                          \
	     left_ && ((resolver)->sample = &(resolver)->tile[__builtin_ctzll(left_)], true); \
	     left_ &= left_ - 1)

/* The first use of a place locates the whole tile. Who needs only some samples calls this first. */
void resolver_locate(struct resolver *resolver, uint64_t set);
/* Of any place. It bisects: ask once for each. */
struct code_names resolver_names(struct resolver *resolver, const struct zibs_location *location);
/* The sample's event or comm, interned. */
const char *resolver_text(struct resolver *resolver, int field);

void *resolver_add_state(struct resolver *resolver, const struct state_kind *kind);

/* Made on first use, and released with the resolver. */
static inline void *resolver_state(struct resolver *resolver, const struct state_kind *kind)
{
	for (size_t i = 0; i < resolver->state_count; i++)
		if (resolver->state_kinds[i] == kind)
			return resolver->states[i];
	return resolver_add_state(resolver, kind);
}

/* Return: the class of each sample of the tile. */
const uint64_t *resolver_classes(struct resolver *resolver);

/* Numbers the distinct places that this resolver has met, from 0. */
static inline size_t resolver_place_index(struct resolver *resolver)
{
	if (!(resolver->located & resolver_bit(resolver)))
		resolver_locate(resolver, resolver_whole_tile(resolver));
	return resolver->tile_places[resolver->sample - resolver->tile];
}

/* Of the sample's ip. It may move when more samples are located. */
static inline const struct place *resolver_place(struct resolver *resolver)
{
	size_t index = resolver_place_index(resolver);

	return (const struct place *)resolver->places.entries + index;
}

/* Return: whether the field is valid in the sample. */
static inline bool resolver_get(struct resolver *resolver, int field, uint64_t *value)
{
	const struct place *place;

	if (field < FIELD_EVENT)
		return zibs_sample_get(resolver->sample, field, value);
	if (field < FIELD_SYMBOL)
		return (*value = (uintptr_t)resolver_text(resolver, field));
	if (field >= FIELD_END)
		return payload_field_get(resolver, field, value);
	if (field > FIELD_OFFSET)
		return added_fields[field - FIELD_EVENT]->get(resolver, value);
	place = resolver_place(resolver);
	if (field == FIELD_OFFSET) {
		*value = place->key[1];
		return place->key[0] != NO_BINARY;
	}
	return (*value = (uintptr_t)(field == FIELD_DSO ? place->names.dso : place->names.symbol));
}

/*
 * The keys by which the samples of @set are grouped, @stride words apart. Each has the value of
 * each of @fields, and then a word with a bit for each that has a value.
 */
void resolver_make_keys(struct resolver *resolver, const struct field_list *fields, uint64_t set,
			uint64_t *keys, size_t stride);

#endif
