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
	uint64_t key[2]; /* the binary or NO_BINARY, and the offset */
	struct code_names names;
};

#define NO_BINARY UINT64_MAX

/* Samples are looked up this many at a time, so that their cache misses overlap. */
#define TILE_SAMPLES 64

#define STATES_MAX 32

/* What some added fields keep for each thread and recording. It starts as @size zeros. */
struct state_kind {
	size_t size;
	void (*init)(void *state, struct resolver *resolver);
	void (*release)(void *state); /* may be NULL */
};

struct resolver {
	const struct zibs_sample *sample; /* one of the tile */
	const struct zibs_reader *reader;
	struct zibs_cursor *cursor;
	struct symbolizer *symbolizer;
	struct map places;    /* binary, offset -> struct code_names */
	struct map functions; /* binary, struct function -> struct code_names */
	struct map texts;     /* the reader's address of a text -> the interned one */
	struct code_names guest, unattributed, kernel;
	const struct zibs_sample *tile;
	size_t tile_count;
	bool located; /* @tile_places is filled in on first use */
	struct place tile_places[TILE_SAMPLES];
	const struct state_kind *state_kinds[STATES_MAX];
	void *states[STATES_MAX];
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
	resolver->located = false;
}

void resolver_locate_tile(struct resolver *resolver);
/* Of any place. It bisects: ask once for each. */
struct code_names resolver_names(struct resolver *resolver, const struct zibs_location *location);
/* The sample's event or comm, interned. */
const char *resolver_text(struct resolver *resolver, int field);

/* Made on first use, and released with the resolver. */
void *resolver_state(struct resolver *resolver, const struct state_kind *kind);

/* Of the sample's ip. */
static inline const struct place *resolver_place(struct resolver *resolver)
{
	if (!resolver->located)
		resolver_locate_tile(resolver);
	return &resolver->tile_places[resolver->sample - resolver->tile];
}

/* Return: whether the field is valid in the sample. */
static inline bool resolver_get(struct resolver *resolver, int field, uint64_t *value)
{
	const struct place *place;

	if (field < FIELD_EVENT)
		return zibs_sample_get(resolver->sample, field, value);
	if (field < FIELD_SYMBOL)
		return (*value = (uintptr_t)resolver_text(resolver, field));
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
 * The key by which the current sample is grouped: the value of each of @keys, and then a word with
 * a bit for each that has a value.
 */
void resolver_make_key(struct resolver *resolver, const struct field_list *keys, uint64_t *key);

#endif
