// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/intern.h"
#include "decode/decode.h"
#include "errors.h"
#include "query/scan.h"
#include "query/tally.h"
#include "symbols/lines.h"
#include "symbols/object.h"
#include "util.h"
#include "views/mem/memory_part.h"

#define LATENCY_BITS 16
#define RECORD_REMEDY \
	"record with `zibs record --op` or `perf mem record`; `zibs doctor` says whether this machine can"

struct build {
	const struct selection *selection;
	struct memory_part **parts; /* by thread; made on first use */
};

void memory_tally_add(struct memory_tally *into, const struct memory_tally *from)
{
	into->samples += from->samples;
	into->loads += from->loads;
	into->stores += from->stores;
	into->timed += from->timed;
	into->weight += from->weight;
	into->load_weight += from->load_weight;
	into->store_weight += from->store_weight;
	into->timed_weight += from->timed_weight;
	into->waiting += from->waiting;
}

const char *memory_level_name(int level)
{
	return level == LEVEL_UNKNOWN ? NULL : zibs_field_info(ZIBS_FIELD_LEVEL)->choices[level];
}

static void init_codes(void *codes, struct resolver *resolver G_GNUC_UNUSED)
{
	map_init(codes, 2, sizeof(const struct memory_code *));
}

static void release_codes(void *codes)
{
	map_release(codes);
}

/* binary, offset -> const struct memory_code * */
static const struct state_kind known_codes = { sizeof(struct map), init_codes, release_codes };

static const char *why_no_types(struct symbolizer *symbolizer, uint32_t binary)
{
	struct zibs_error err;
	struct object *object = symbolizer_object(symbolizer, binary, &err);
	g_autofree char *why = NULL;

	if (object && object_dwarf(object, &err))
		return NULL;
	why = g_strconcat(err.cause, *err.remedy ? "; " : "", err.remedy, NULL);
	return g_intern_string(why);
}

static const struct memory_code *describe_code(struct symbolizer *symbolizer,
					       const struct place *place)
{
	struct memory_code code = { .symbol = place->names.symbol, .dso = place->names.dso };
	struct zibs_location location = { place->key[0], place->key[1] };
	struct source_line line;

	if (place->key[0] != NO_BINARY) {
		if (symbolizer_line(symbolizer, &location, &line))
			code.line = source_line_text(&line);
		else
			code.no_types = why_no_types(symbolizer, location.binary);
	}
	return intern_bytes(&code, sizeof(code));
}

static const struct memory_code *code_of(struct resolver *resolver, struct map *codes)
{
	const struct place *place = resolver_place(resolver);
	uint64_t key[] = { place->key[0], place->key[0] == NO_BINARY ? (uintptr_t)place->names.dso :
								       place->key[1] };
	const struct memory_code **code = map_get(codes, key, ARRAY_SIZE(key));

	return *code = *code ?: describe_code(resolver->symbolizer, place);
}

/* perf gives a weight of 0 to what it has no latency for. */
static bool latency_of(const struct zibs_sample *sample, uint64_t *cycles)
{
	if (sample->event->kind == ZIBS_EVENT_OP)
		return zibs_sample_get(sample, ZIBS_FIELD_MISS_LATENCY, cycles);
	return zibs_sample_get(sample, ZIBS_FIELD_WEIGHT, cycles) && *cycles;
}

/* Only another PMU's can be longer than IBS counts; those lose their lowest bits. */
static uint64_t binned(uint64_t cycles)
{
	int excess = 64 - __builtin_clzll(cycles | 1) - LATENCY_BITS;

	return excess > 0 ? cycles >> excess << excess : cycles;
}

/* @site is its key there. */
static void add_access(struct memory_part *part, const struct zibs_sample *sample,
		       const uint64_t *site)
{
	bool load = sample_value_or(sample, ZIBS_FIELD_LOAD, 0),
	     store = sample_value_or(sample, ZIBS_FIELD_STORE, 0);
	uint64_t cycles = 0;
	bool timed = load && latency_of(sample, &cycles);
	double weight = sample_weight(sample);
	struct memory_tally tally = {
		.samples = 1,
		.loads = load,
		.stores = store,
		.timed = timed,
		.weight = weight,
		.load_weight = weight * load,
		.store_weight = weight * store,
		.timed_weight = weight * timed,
		.waiting = weight * (double)cycles,
	};
	uint64_t wait[] = { binned(cycles), site[SITE_LEVEL],
			    load ? sample_value_or(sample, ZIBS_FIELD_REMOTE, NODE_UNKNOWN) :
				   NODE_UNKNOWN };
	uint64_t page[] = { sample_value_or(sample, ZIBS_FIELD_PAGE_SIZE, 0),
			    sample_value_or(sample, ZIBS_FIELD_TLB, TLB_UNKNOWN) };

	memory_tally_add(map_get(&part->sites, site, SITE_WORDS), &tally);
	memory_tally_add(map_get(&part->waits, wait, WAIT_WORDS), &tally);
	memory_tally_add(map_get(&part->pages, page, PAGE_WORDS), &tally);
}

/* In stages, so that the cache misses of a tile's samples overlap. */
static void add_accesses(struct memory_part *part, struct resolver *resolver,
			 const struct zibs_sample *samples, size_t count)
{
	struct map *codes = resolver_state(resolver, &known_codes);
	uint64_t sites[TILE_SAMPLES][SITE_WORDS];
	size_t homes[TILE_SAMPLES];

	if (!count)
		return;
	resolver_set_tile(resolver, samples, count);
	prefetch_by_place(resolver, codes);
	for (size_t i = 0; i < count; i++) {
		resolver->sample = &samples[i];
		sites[i][SITE_DATA] = (uintptr_t)resolver_data(resolver);
		sites[i][SITE_CODE] = (uintptr_t)code_of(resolver, codes);
		sites[i][SITE_LEVEL] =
			sample_value_or(&samples[i], ZIBS_FIELD_LEVEL, LEVEL_UNKNOWN);
		homes[i] = map_home(&part->sites, sites[i], SITE_WORDS);
		map_prefetch_slot(&part->sites, homes[i]);
	}
	for (size_t i = 0; i < count; i++)
		map_prefetch_entry(&part->sites, homes[i]);
	for (size_t i = 0; i < count; i++)
		add_access(part, &samples[i], sites[i]);
}

/* Return: whether it is a load or a store, and no prefetch. */
static bool count_sample(struct memory_part *part, const struct zibs_sample *sample)
{
	bool access = sample_value_or(sample, ZIBS_FIELD_LOAD, 0) |
		      sample_value_or(sample, ZIBS_FIELD_STORE, 0);
	bool prefetch = sample_value_or(sample, ZIBS_FIELD_PREFETCH, 0);

	part->by_event[sample->event->index].plain++;
	part->by_event[sample->event->index].weighted += sample_weight(sample);
	part->prefetches += prefetch;
	return access & !prefetch;
}

static struct memory_part *new_part(const struct selection *selection)
{
	struct memory_part *part = g_new0(struct memory_part, 1);

	map_init(&part->sites, SITE_WORDS, sizeof(struct memory_tally));
	map_init(&part->waits, WAIT_WORDS, sizeof(struct memory_tally));
	map_init(&part->pages, PAGE_WORDS, sizeof(struct memory_tally));
	part->by_event = g_new0(struct tally, selection->event_count);
	return part;
}

static void free_part(struct memory_part *part)
{
	map_release(&part->sites);
	map_release(&part->waits);
	map_release(&part->pages);
	g_free(part->by_event);
	g_free(part);
}

static void add_block(const struct scan_block *block, size_t thread, void *arg)
{
	const struct build *build = arg;
	struct memory_part *part = build->parts[thread] =
		build->parts[thread] ?: new_part(build->selection);
	struct zibs_sample accesses[TILE_SAMPLES];

	/* The other ops, which are most, are never located. */
	for (size_t done = 0; done < block->count; done += TILE_SAMPLES) {
		const struct zibs_sample *tile = block->samples + done;
		size_t count = MIN(TILE_SAMPLES, block->count - done), kept = 0;

		resolver_set_tile(block->resolver, tile, count);
		for (size_t i = 0; i < count; i++) {
			accesses[kept] = tile[i];
			if (selection_holds(build->selection, block->input, block->resolver,
					    &tile[i]))
				kept += count_sample(part, &tile[i]);
		}
		add_accesses(part, block->resolver, accesses, kept);
	}
}

static void merge_map(struct map *into, const struct map *from)
{
	for (size_t i = 0; i < from->count; i++)
		memory_tally_add(map_get(into, map_key(from, i), from->key_words),
				 map_value(from, i));
}

/* Takes @from. */
static void merge_part(struct memory_part *into, struct memory_part *from, size_t event_count)
{
	merge_map(&into->sites, &from->sites);
	merge_map(&into->waits, &from->waits);
	merge_map(&into->pages, &from->pages);
	tally_merge(into->by_event, from->by_event, event_count);
	into->prefetches += from->prefetches;
	free_part(from);
}

static bool has_accesses(const struct selection *selection, uint32_t event)
{
	return selection->wanted[event] &&
	       zibs_field_applies(ZIBS_FIELD_LOAD, selection->events[event].kind);
}

static int choose_event(struct memory_profile *profile, struct zibs_error *err)
{
	const struct selection *selection = profile->selection;
	const struct zibs_event *other = selection->events;

	profile->fair = true;
	for (uint32_t i = selection->event_count; i--;) {
		const struct zibs_event *event = &selection->events[i];

		if (selection->wanted[i])
			other = event;
		if (!has_accesses(selection, i))
			continue;
		profile->event = event;
		/* Other PMUs sample memory through filters of their own. */
		profile->fair &=
			!zibs_event_is_filtered(event) &&
			(event->kind == ZIBS_EVENT_OP || event->flags & ZIBS_EVENT_THROUGH_IBS);
	}
	if (profile->event)
		return 0;
	return zibs_fail(err, -ENODATA, RECORD_REMEDY, "%s samples say nothing of loads and stores",
			 other && other->kind == ZIBS_EVENT_FETCH ? "IBS Fetch" : "timer");
}

int memory_profile_build(struct memory_profile *profile, const struct selection *selection,
			 void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	size_t threads = scan_default_threads();
	g_autofree struct memory_part **parts = g_new0(struct memory_part *, threads);
	struct build build = { selection, parts };
	struct scan scan = {
		.selection = selection,
		.regs = selection_regs(selection, &(struct field_list){}) | 1U << ZIBS_OP_LIN_ADDR,
		.thread_count = threads,
		.visit = add_block,
		.arg = &build,
		.progress = progress,
	};
	int status;

	*profile = (struct memory_profile){ .selection = selection };
	status = choose_event(profile, err);
	if (status)
		return status;
	parts[0] = new_part(selection);
	status = scan_run(&scan, err);
	for (size_t i = 1; i < threads; i++)
		if (parts[i])
			merge_part(parts[0], parts[i], selection->event_count);
	profile->by_event = g_steal_pointer(&parts[0]->by_event);
	for (uint32_t i = 0; i < selection->event_count; i++)
		profile->samples += has_accesses(selection, i) ? profile->by_event[i].plain : 0;
	memory_profile_sum(profile, parts[0]);
	free_part(parts[0]);
	if (!status && profile->samples && !profile->all.tally.samples &&
	    profile->event->kind == ZIBS_EVENT_OTHER && !selection->where)
		return zibs_fail(err, -ENODATA, RECORD_REMEDY,
				 "no sample of %s says that it is a load or a store",
				 profile->event->name);
	return status;
}

void memory_profile_release(struct memory_profile *profile)
{
	g_clear_pointer(&profile->page_sizes, g_array_unref);
	g_free(profile->by_event);
	g_free(profile->sites.rows);
	g_free(profile->data.rows);
}
