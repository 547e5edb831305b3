// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <xxhash.h>

#include "lib/util.h"
#include "query/stacks/sites.h"
#include "query/stacks/skid.h"

/* One thread's buffers. */
struct frame_builder {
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

static void release_builder(void *builder)
{
	g_free(((struct frame_builder *)builder)->items);
}

static inline void add_frame(struct frame_builder *builder, const struct routine *routine,
			     const struct link *link)
{
	struct frame *frame;

	if (builder->frames.count == builder->capacity) {
		builder->capacity = 2 * builder->capacity + CHAIN_MAX;
		builder->items = g_renew(struct frame, builder->items, builder->capacity);
	}
	frame = &builder->items[builder->frames.count++];
	*frame = (struct frame){ routine, link ? link->address : 0, NO_BINARY, 0 };
	if (link && link->mapped) {
		frame->binary = link->location.binary;
		frame->offset = link->location.offset;
	}
}

static inline void add_frames(struct frame_builder *builder, const struct routine *routine,
			      const struct routine *const *inlined, const struct link *link)
{
	for (; inlined && *inlined; inlined++)
		add_frame(builder, *inlined, link);
	add_frame(builder, routine, link);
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

static void add_callers(struct frame_builder *builder)
{
	struct physical_stack *stack = &builder->stack;
	bool kernel = builder->sample->flags & ZIBS_SAMPLE_KERNEL;
	struct junction junction;

	sites_name(builder->sites, builder->chain, stack);
	if (stack->count == (kernel ? 0 : stack->kernel_count)) {
		builder->frames.cut = STACK_CUT_MISSING;
		return;
	}
	junction = join(builder->sites, builder->sampled, kernel, stack);
	builder->frames.cut = builder->chain->cut;
	builder->frames.skidded = junction.inferred;
	if (junction.caller_unknown && junction.first < stack->count &&
	    stack->routines[junction.first] != routine_unknown_caller())
		add_frame(builder, routine_unknown_caller(), NULL);
	/* An inferred caller has moved on from that call, and what is inlined there did not make
	 * it. */
	if (junction.inferred && junction.first < stack->count &&
	    (!junction.caller_unknown || junction.first == (kernel ? 0 : stack->kernel_count)))
		stack->inlined[junction.first] = NULL;
	for (size_t i = junction.first; i < stack->count; i++)
		add_frames(builder, stack->routines[i], stack->inlined[i], stack->links[i]);
}

static struct frame_builder *begin(struct resolver *resolver, bool inlines)
{
	static const struct state_kind kind = { sizeof(struct frame_builder), NULL,
						release_builder };
	struct frame_builder *builder = resolver_state(resolver, &kind);
	const struct zibs_sample *sample = builder->sample = resolver->sample;

	builder->sites = sites_of(resolver, inlines);
	builder->sampled = sites_sampled(builder->sites, &builder->link, &builder->inlined);
	/* A guest's sample has the host's stack, and one without an address cannot be placed on
	 * any. */
	builder->chain =
		sample->stack && !(sample->flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_NO_IP)) ?
			sites_walk(builder->sites) :
			NULL;
	return builder;
}

struct stack_digest resolver_digest_stack(struct resolver *resolver, bool inlines)
{
	struct frame_builder *builder = begin(resolver, inlines);
	uint64_t words[DESCRIPTION_WORDS + 4], *at = words;
	XXH128_hash_t hash;

	*at++ = (uintptr_t)builder->sample->event; /* and so its recording */
	*at++ = builder->sample->flags;
	*at++ = (uintptr_t)builder->sampled;
	*at++ = (uintptr_t)builder->inlined;
	if (builder->chain)
		at += sites_describe(builder->sites, builder->chain, at);
	hash = XXH3_128bits(words, (at - words) * sizeof(*words));
	return (struct stack_digest){ hash.low64, hash.high64 };
}

const struct frames *resolver_frames(struct resolver *resolver, bool inlines)
{
	struct frame_builder *builder = begin(resolver, inlines);

	builder->frames = (struct frames){};
	add_frames(builder, builder->sampled, builder->inlined, &builder->link);
	if (builder->chain)
		add_callers(builder);
	else if (event_has_stacks(builder->sample->event))
		builder->frames.cut = STACK_CUT_MISSING;
	builder->frames.items = builder->items;
	return &builder->frames;
}
