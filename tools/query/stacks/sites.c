// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "lib/util.h"
#include "query/place_cache.h"
#include "query/stacks/sites.h"
#include "symbols/lines/lines.h"

/* Interrupts land in a function about as often as it is sampled, so these show all hot calls. */
#define SURVEY_SAMPLES 262144
#define SURVEY_FRAMES 4

struct site {
	const struct routine *routine;
	const struct routine **inlined;
	bool frame_sought;
	bool frameless;
};

struct sites {
	struct resolver *resolver;
	bool inlines;
	bool surveyed;
	struct unwinder *unwinder;
	struct map sites;	    /* binary, offset -> struct site */
	struct place_cache sampled; /* a copy of the struct site of each sampled place */
	struct map calls;	    /* caller, callee, whether it is direct */
	struct site unmapped[2];    /* the user's and the kernel's */
};

static void init(void *state, struct resolver *resolver)
{
	struct sites *sites = state;

	sites->resolver = resolver;
	sites->unwinder = unwinder_create(resolver->reader, resolver->symbolizer);
	sites->unmapped[0].routine =
		routine_intern((struct routine){ .names = resolver->unattributed });
	sites->unmapped[1].routine =
		routine_intern((struct routine){ resolver->kernel, .kernel = true });
	map_init(&sites->sites, 2, sizeof(struct site));
	map_init(&sites->calls, 3, 0);
}

static void release(void *state)
{
	struct sites *sites = state;

	for (size_t i = 0; i < sites->sites.count; i++)
		g_free(((struct site *)map_value(&sites->sites, i))->inlined);
	map_release(&sites->sites);
	map_release(&sites->calls);
	place_cache_release(&sites->sampled);
	unwinder_destroy(sites->unwinder);
}

struct sites *sites_of(struct resolver *resolver, bool inlines)
{
	static const struct state_kind kinds[] = { { sizeof(struct sites), init, release },
						   { sizeof(struct sites), init, release } };
	struct sites *sites = resolver_state(resolver, &kinds[inlines]);

	sites->inlines = inlines;
	return sites;
}

static const struct routine **find_inlined(struct symbolizer *symbolizer,
					   const struct zibs_location *location,
					   struct routine routine)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t count = symbolizer_frames(symbolizer, location, frames) - 1;
	const struct routine **inlined = count ? g_new0(const struct routine *, count + 1) : NULL;

	routine.inlined = true;
	routine.start = 0;
	for (size_t i = 0; i < count; i++) {
		routine.names.symbol = frames[i].inlined;
		inlined[i] = routine_intern(routine);
	}
	return inlined;
}

static __attribute__((noinline)) struct site *add_site(struct sites *sites, const uint64_t *key)
{
	struct resolver *resolver = sites->resolver;
	struct zibs_location location = { key[0], key[1] };
	const struct function *function = symbolizer_function(resolver->symbolizer, &location);
	struct site *site = map_insert(&sites->sites, key);
	struct routine routine = {
		.names = resolver_names(resolver, &location),
		.kernel = zibs_reader_summary(resolver->reader)->binaries[location.binary].kernel,
		.start = function ? function->start : 0,
	};

	site->routine = routine_intern(routine);
	if (sites->inlines)
		site->inlined = find_inlined(resolver->symbolizer, &location, routine);
	return site;
}

/* It moves when the next is added. */
static inline struct site *site_at(struct sites *sites, const struct link *link, bool kernel)
{
	uint64_t key[2];

	if (!link->mapped)
		return &sites->unmapped[kernel];
	key[0] = link->location.binary;
	key[1] = link->location.offset;
	return map_find(&sites->sites, key, ARRAY_SIZE(key)) ?: add_site(sites, key);
}

/* Whether a walk by frame pointers has passed over the caller of the first user frame. */
static bool skips_a_caller(struct sites *sites, const struct chain *chain)
{
	const struct link *user = &chain->links[chain->kernel_count];
	struct site *site;

	if (chain->unwound || chain->count <= chain->kernel_count + 1 || !user->mapped)
		return false;
	site = site_at(sites, user, false);
	if (!site->frame_sought)
		site->frameless = unwinder_is_frameless(sites->unwinder, &user->location);
	site->frame_sought = true;
	return site->frameless;
}

static void push(struct physical_stack *stack, const struct site *site, const struct link *link)
{
	stack->routines[stack->count] = site->routine;
	stack->inlined[stack->count] = site->inlined;
	stack->links[stack->count++] = link;
}

const struct chain *sites_walk(struct sites *sites)
{
	return unwinder_walk(sites->unwinder, sites->resolver->cursor, sites->resolver->sample,
			     CHAIN_MAX);
}

void sites_name(struct sites *sites, const struct chain *chain, struct physical_stack *stack)
{
	const struct link *user = &chain->links[chain->kernel_count];
	bool skips = skips_a_caller(sites, chain);

	stack->count = 0;
	stack->kernel_count = chain->kernel_count;
	for (const struct link *link = chain->links; link < chain->links + chain->count; link++) {
		push(stack, site_at(sites, link, link < user), link);
		if (skips && link == user)
			push(stack, &(struct site){ .routine = routine_unknown_caller() }, NULL);
	}
}

size_t sites_describe(struct sites *sites, const struct chain *chain, uint64_t *words)
{
	const struct site *first =
		chain->count ? site_at(sites, chain->links, chain->kernel_count) : sites->unmapped;
	uint64_t *at = words;

	*at++ = (uintptr_t)first->routine;
	*at++ = (uintptr_t)first->inlined;
	*at++ = chain->count << 32 | chain->kernel_count << 16 | chain->cut << 1 |
		skips_a_caller(sites, chain);
	for (const struct link *link = chain->links + 1; link < chain->links + chain->count;
	     link++) {
		*at++ = link->mapped ? link->location.binary : NO_BINARY;
		*at++ = link->mapped ? link->location.offset : 0;
	}
	return at - words;
}

const struct routine *sites_sampled(struct sites *sites, struct link *link,
				    const struct routine *const **inlined)
{
	const struct zibs_sample *sample = sites->resolver->sample;
	struct site *site = place_cache_get(&sites->sampled, sites->resolver, sizeof(*site));
	const struct place *place = resolver_place(sites->resolver);

	*link = (struct link){ sample->ip,
			       place->key[0] != NO_BINARY,
			       { place->key[0], place->key[1] } };
	if (!site->routine && sample->flags & (ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_GUEST))
		site->routine = routine_intern((struct routine){ .names = place->names });
	else if (!site->routine)
		*site = *site_at(sites, link, sample->flags & ZIBS_SAMPLE_KERNEL);
	*inlined = site->inlined;
	return site->routine;
}

static void note_call(struct sites *sites, const struct routine *caller,
		      const struct routine *callee, bool direct)
{
	uint64_t call[] = { (uintptr_t)caller, (uintptr_t)callee, direct };

	map_get(&sites->calls, call, ARRAY_SIZE(call));
}

static void survey_block(struct sites *sites, struct unwinder *unwinder,
			 const struct zibs_sample *samples, size_t count)
{
	g_autofree struct physical_stack *stack = g_new(struct physical_stack, 1);

	for (const struct zibs_sample *sample = samples; sample < samples + count; sample++) {
		if (!sample->stack || sample->flags & ZIBS_SAMPLE_GUEST)
			continue;
		sites_name(sites,
			   unwinder_walk(unwinder, sites->resolver->cursor, sample, SURVEY_FRAMES),
			   stack);
		for (size_t i = 1; i < stack->count; i++) {
			note_call(sites, stack->routines[i], stack->routines[i - 1], true);
			if (i > 1)
				note_call(sites, stack->routines[i], stack->routines[0], false);
		}
	}
}

/* Every thread reads the same blocks, so the result does not depend on which has a sample. */
static void survey(struct sites *sites)
{
	const struct zibs_reader *reader = sites->resolver->reader;
	/* The usual one holds the chain of the sample at hand. */
	struct unwinder *unwinder = unwinder_create(reader, sites->resolver->symbolizer);
	const struct zibs_sample *samples;
	struct zibs_cursor *cursor;
	uint64_t total = zibs_reader_sample_count(reader);
	size_t count;

	if (zibs_cursor_create(reader, &cursor))
		g_error("out of memory");
	zibs_cursor_want_regs(cursor, ZIBS_WANT_STACKS);
	/* An odd stride, lest it meet only one of two events. The view itself tells of bad blocks.
	 */
	for (size_t i = 0; i < zibs_reader_block_count(reader);
	     i += howmany(total, SURVEY_SAMPLES) | 1)
		if (!zibs_cursor_read_block(cursor, i, &samples, &count, NULL))
			survey_block(sites, unwinder, samples, count);
	zibs_cursor_destroy(cursor);
	unwinder_destroy(unwinder);
}

bool sites_call_seen(const struct routine *caller, const struct routine *callee, bool direct,
		     void *arg)
{
	uint64_t call[] = { (uintptr_t)caller, (uintptr_t)callee, direct };
	struct sites *sites = arg;

	if (!sites->surveyed)
		survey(sites);
	sites->surveyed = true;
	return map_find(&sites->calls, call, ARRAY_SIZE(call));
}
