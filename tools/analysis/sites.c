// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/sites.h"
#include "symbols/lines.h"
#include "util.h"

/* Interrupts land in a function about as often as it is sampled, so these show all hot calls. */
#define SURVEY_SAMPLES 262144
#define SURVEY_FRAMES 3

struct site {
	const struct routine *routine;
	const struct routine **inlined;
};

struct sites {
	struct resolver *resolver;
	bool inlines;
	bool surveyed;
	struct unwinder *unwinder;
	struct map sites; /* binary, offset -> struct site */
	struct map calls; /* caller, callee */
	const struct routine *unmapped_user, *unmapped_kernel, *unknown_caller;
};

static void init(void *state, struct resolver *resolver)
{
	struct sites *sites = state;

	sites->resolver = resolver;
	sites->unwinder = unwinder_create(resolver->reader, resolver->symbolizer);
	sites->unmapped_user = routine_intern((struct routine){ .names = resolver->unattributed });
	sites->unmapped_kernel =
		routine_intern((struct routine){ resolver->kernel, .kernel = true });
	sites->unknown_caller = routine_unknown_caller();
	map_init(&sites->sites, 2, sizeof(struct site));
	map_init(&sites->calls, 2, 0);
}

static void release(void *state)
{
	struct sites *sites = state;

	for (size_t i = 0; i < sites->sites.count; i++)
		g_free(((struct site *)map_value(&sites->sites, i))->inlined);
	map_release(&sites->sites);
	map_release(&sites->calls);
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
	struct site *site = map_insert(&sites->sites, key);
	struct routine routine = {
		.names = resolver_names(resolver, &location),
		.kernel = zibs_reader_summary(resolver->reader)->binaries[location.binary].kernel,
	};

	site->routine = routine_intern(routine);
	if (sites->inlines)
		site->inlined = find_inlined(resolver->symbolizer, &location, routine);
	return site;
}

static inline struct site site_at(struct sites *sites, const struct link *link, bool kernel)
{
	uint64_t key[2];

	if (!link->mapped)
		return (struct site){ kernel ? sites->unmapped_kernel : sites->unmapped_user,
				      NULL };
	key[0] = link->location.binary;
	key[1] = link->location.offset;
	return *(struct site *)(map_find(&sites->sites, key, ARRAY_SIZE(key)) ?:
										add_site(sites, key));
}

static void push(struct physical_stack *stack, struct site site, const struct link *link)
{
	stack->routines[stack->count] = site.routine;
	stack->inlined[stack->count] = site.inlined;
	stack->links[stack->count++] = link;
}

static void read_stack(struct sites *sites, const struct zibs_sample *sample, size_t limit,
		       struct physical_stack *stack)
{
	const struct chain *chain =
		unwinder_walk(sites->unwinder, sites->resolver->cursor, sample, limit);
	const struct link *user = &chain->links[chain->kernel_count];
	bool skips = !sample->stack->regs && chain->count > chain->kernel_count + 1 &&
		     user->mapped && unwinder_is_frameless(sites->unwinder, &user->location);

	stack->count = 0;
	stack->kernel_count = chain->kernel_count;
	stack->cut = chain->cut;
	for (const struct link *link = chain->links; link < chain->links + chain->count; link++) {
		push(stack, site_at(sites, link, link < user), link);
		if (skips && link == user)
			push(stack, (struct site){ sites->unknown_caller, NULL }, NULL);
	}
}

void sites_read_stack(struct sites *sites, const struct zibs_sample *sample,
		      struct physical_stack *stack)
{
	read_stack(sites, sample, CHAIN_MAX, stack);
}

const struct routine *sites_sampled(struct sites *sites, struct link *link,
				    const struct routine *const **inlined)
{
	const struct zibs_sample *sample = sites->resolver->sample;
	struct site site = {};

	*link = (struct link){ .address = sample->ip };
	link->mapped =
		!(sample->flags & ZIBS_SAMPLE_NO_IP) &&
		zibs_cursor_locate(sites->resolver->cursor, sample, sample->ip, &link->location);
	if (sample->flags & (ZIBS_SAMPLE_NO_IP | ZIBS_SAMPLE_GUEST))
		site.routine = routine_intern(
			(struct routine){ .names = resolver_place(sites->resolver)->names });
	else
		site = site_at(sites, link, sample->flags & ZIBS_SAMPLE_KERNEL);
	*inlined = site.inlined;
	return site.routine;
}

static void survey_block(struct sites *sites, const struct zibs_sample *samples, size_t count)
{
	g_autofree struct physical_stack *stack = g_new(struct physical_stack, 1);

	for (const struct zibs_sample *sample = samples; sample < samples + count; sample++) {
		if (!sample->stack || sample->flags & ZIBS_SAMPLE_GUEST)
			continue;
		read_stack(sites, sample, SURVEY_FRAMES, stack);
		for (size_t i = 1; i < stack->count; i++) {
			uint64_t call[] = { (uintptr_t)stack->routines[i],
					    (uintptr_t)stack->routines[i - 1] };

			map_get(&sites->calls, call, ARRAY_SIZE(call));
		}
	}
}

/* Every thread reads the same blocks, so the result does not depend on which has a sample. */
static void survey(struct sites *sites)
{
	const struct zibs_reader *reader = sites->resolver->reader;
	const struct zibs_sample *samples;
	struct zibs_cursor *cursor;
	uint64_t total = 0;
	size_t count;

	if (zibs_cursor_create(reader, &cursor))
		g_error("out of memory");
	zibs_cursor_want_regs(cursor, ZIBS_WANT_STACKS);
	zibs_reader_total(reader, ZIBS_TOTAL_SAMPLES, &total);
	/* An odd stride, lest it meet only one of two events. The view itself tells of bad blocks.
	 */
	for (size_t i = 0; i < zibs_reader_block_count(reader); i += total / SURVEY_SAMPLES | 1)
		if (!zibs_cursor_read_block(cursor, i, &samples, &count, NULL))
			survey_block(sites, samples, count);
	zibs_cursor_destroy(cursor);
}

bool sites_call_seen(const struct routine *caller, const struct routine *callee, void *arg)
{
	uint64_t call[] = { (uintptr_t)caller, (uintptr_t)callee };
	struct sites *sites = arg;

	if (!sites->surveyed) {
		/* The links of the sample at hand are in the usual unwinder. */
		struct unwinder *usual = sites->unwinder;

		sites->unwinder =
			unwinder_create(sites->resolver->reader, sites->resolver->symbolizer);
		survey(sites);
		unwinder_destroy(sites->unwinder);
		sites->unwinder = usual;
		sites->surveyed = true;
	}
	return map_find(&sites->calls, call, ARRAY_SIZE(call));
}
