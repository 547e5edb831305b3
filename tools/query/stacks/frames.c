// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <xxhash.h>

#include "lib/util.h"
#include "query/stacks/sites.h"
#include "query/stacks/skid.h"

/* One thread's buffers. */
struct framer {
	struct frames frames;
	struct frame *items;
	size_t capacity;
	struct physical_stack stack;
	/* Of the sample that was begun. */
	const struct zibs_sample *sample;
	struct sites *sites;
	const struct routine *sampled;
	const struct routine *const *inlined;
	struct link link;
	const struct chain *chain; /* NULL if it has none to use */
};

const struct routine *routine_intern(struct routine routine)
{
	static struct map routines;
	static GMutex mutex;
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&mutex);
	uint64_t key[] = { (uintptr_t)routine.names.symbol, (uintptr_t)routine.names.dso,
			   routine.inlined << 1 | routine.kernel };
	const struct routine **interned;

	if (!routines.key_words)
		map_init(&routines, ARRAY_SIZE(key), sizeof(void *));
	interned = map_get(&routines, key, ARRAY_SIZE(key));
	if (!*interned)
		*interned = g_memdup2(&routine, sizeof(routine));
	return *interned;
}

const struct routine *routine_unknown_caller(void)
{
	static const struct routine unknown_caller = { .names.symbol = "[unknown caller]" };

	return &unknown_caller;
}

int routine_compare(const struct routine *a, const struct routine *b)
{
	return strcmp(routine_name(a), routine_name(b))	     ?:
		       g_strcmp0(a->names.dso, b->names.dso) ?:
		       ZIBS_COMPARE(a->inlined, b->inlined)  ?:
							       ZIBS_COMPARE(a->start, b->start);
}

static void release_framer(void *framer)
{
	g_free(((struct framer *)framer)->items);
}

static struct framer *framer_of(struct resolver *resolver, bool inlines)
{
	static const struct state_kind kinds[] = { { sizeof(struct framer), NULL, release_framer },
						   { sizeof(struct framer), NULL,
						     release_framer } };

	return resolver_state(resolver, &kinds[inlines]);
}

static inline void add_frame(struct framer *framer, const struct routine *routine,
			     const struct link *link)
{
	struct frame *frame;

	if (framer->frames.count == framer->capacity) {
		framer->capacity = 2 * framer->capacity + CHAIN_MAX;
		framer->items = g_renew(struct frame, framer->items, framer->capacity);
	}
	frame = &framer->items[framer->frames.count++];
	*frame = (struct frame){ routine, link ? link->address : 0, NO_BINARY, 0 };
	if (link && link->mapped) {
		frame->binary = link->location.binary;
		frame->offset = link->location.offset;
	}
}

static inline void add_frames(struct framer *framer, const struct routine *routine,
			      const struct routine *const *inlined, const struct link *link)
{
	for (; inlined && *inlined; inlined++)
		add_frame(framer, *inlined, link);
	add_frame(framer, routine, link);
}

/* Only frames of the sample's own mode can hold it; in the kernel, the user's stay above them. */
static struct junction join(struct sites *sites, const struct routine *sampled, bool kernel,
			    const struct physical_stack *stack)
{
	size_t start = kernel ? 0 : stack->kernel_count;
	size_t end = kernel ? stack->kernel_count : stack->count;
	struct junction junction =
		skid_join(sampled, stack->routines + start, end - start, sites_call_seen, sites);

	junction.first += start;
	return junction;
}

static void add_callers(struct framer *framer)
{
	struct physical_stack *stack = &framer->stack;
	bool kernel = framer->sample->flags & ZIBS_SAMPLE_KERNEL;
	struct junction junction;

	sites_name(framer->sites, framer->chain, stack);
	if (stack->count == (kernel ? 0 : stack->kernel_count)) {
		framer->frames.cut = STACK_CUT_MISSING;
		return;
	}
	junction = join(framer->sites, framer->sampled, kernel, stack);
	framer->frames.cut = framer->chain->cut;
	framer->frames.skidded = junction.inferred;
	if (junction.caller_unknown && junction.first < stack->count &&
	    stack->routines[junction.first] != routine_unknown_caller())
		add_frame(framer, routine_unknown_caller(), NULL);
	/* An inferred caller has moved on from that call, and what is inlined there did not make
	 * it. */
	if (junction.inferred && junction.first < stack->count &&
	    (!junction.caller_unknown || junction.first == (kernel ? 0 : stack->kernel_count)))
		stack->inlined[junction.first] = NULL;
	for (size_t i = junction.first; i < stack->count; i++)
		add_frames(framer, stack->routines[i], stack->inlined[i], stack->links[i]);
}

static struct framer *begin(struct resolver *resolver, bool inlines)
{
	struct framer *framer = framer_of(resolver, inlines);
	const struct zibs_sample *sample = framer->sample = resolver->sample;

	framer->sites = sites_of(resolver, inlines);
	framer->sampled = sites_sampled(framer->sites, &framer->link, &framer->inlined);
	/* A guest's sample has the host's stack, and one without an address cannot be placed on
	 * any. */
	framer->chain =
		sample->stack && !(sample->flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_NO_IP)) ?
			sites_walk(framer->sites) :
			NULL;
	return framer;
}

struct stack_digest resolver_digest_stack(struct resolver *resolver, bool inlines)
{
	struct framer *framer = begin(resolver, inlines);
	uint64_t words[DESCRIPTION_WORDS + 4], *at = words;
	XXH128_hash_t hash;

	*at++ = (uintptr_t)framer->sample->event; /* and so its recording */
	*at++ = framer->sample->flags;
	*at++ = (uintptr_t)framer->sampled;
	*at++ = (uintptr_t)framer->inlined;
	if (framer->chain)
		at += sites_describe(framer->sites, framer->chain, at);
	hash = XXH3_128bits(words, (at - words) * sizeof(*words));
	return (struct stack_digest){ hash.low64, hash.high64 };
}

static const struct frames *finish(struct framer *framer)
{
	framer->frames = (struct frames){};
	add_frames(framer, framer->sampled, framer->inlined, &framer->link);
	if (framer->chain)
		add_callers(framer);
	else if (event_has_stacks(framer->sample->event))
		framer->frames.cut = STACK_CUT_MISSING;
	framer->frames.items = framer->items;
	return &framer->frames;
}

const struct frames *resolver_finish_frames(struct resolver *resolver, bool inlines)
{
	return finish(framer_of(resolver, inlines));
}

const struct frames *resolver_frames(struct resolver *resolver, bool inlines)
{
	return finish(begin(resolver, inlines));
}
