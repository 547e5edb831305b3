// SPDX-License-Identifier: GPL-2.0-or-later
#include "probes/calls.h"

#define KEY_WORDS 2
#define SPARE_STACKS 1024
#define WORD sizeof(uint64_t)

struct open_call {
	uint64_t sp, return_address, ip, losses;
	uint32_t tid;
	/* Two costs, cut after the counters in use: as read at the entry, and of the calls within.
	 */
	uint64_t words[];
};

static size_t cost_words(const struct calls *calls)
{
	return (offsetof(struct call_cost, counters) +
		calls->counter_count * sizeof(struct hit_counter)) /
	       WORD;
}

static size_t open_call_bytes(const struct calls *calls)
{
	return sizeof(struct open_call) + 2 * cost_words(calls) * WORD;
}

void calls_init(struct calls *calls, const struct probe *probe, size_t counter_count)
{
	*calls = (struct calls){ probe, counter_count, probe_pairs_hits(probe) };
	map_init(&calls->stacks, KEY_WORDS, sizeof(GArray *));
}

void calls_release(struct calls *calls)
{
	for (size_t i = 0; i < calls->stacks.count; i++)
		g_array_unref(*(GArray **)map_value(&calls->stacks, i));
	map_release(&calls->stacks);
}

/* Threads come and go for days. Return: how many stacks are left. */
static size_t drop_empty_stacks(struct calls *calls)
{
	struct map all = calls->stacks;

	map_init(&calls->stacks, KEY_WORDS, sizeof(GArray *));
	for (size_t i = 0; i < all.count; i++) {
		GArray *stack = *(GArray **)map_value(&all, i);

		if (stack->len)
			*(GArray **)map_insert(&calls->stacks, map_key(&all, i)) = stack;
		else
			g_array_unref(stack);
	}
	map_release(&all);
	return calls->stacks.count;
}

/* The idle tasks of all CPUs have the number 0. */
static GArray *stack_of(struct calls *calls, const struct hit *hit)
{
	const uint64_t key[KEY_WORDS] = { hit->head.pid, hit->goroutine	       ?:
								 hit->head.tid ?:
										 hit->cpu };
	GArray **stack;

	if (calls->stacks.count > calls->stacks_limit)
		calls->stacks_limit = 2 * drop_empty_stacks(calls) + SPARE_STACKS;
	stack = map_get(&calls->stacks, key, KEY_WORDS);
	if (!*stack)
		*stack = g_array_new(FALSE, TRUE, open_call_bytes(calls));
	return *stack;
}

static struct open_call *innermost(const struct calls *calls, const GArray *stack)
{
	return stack->len ? (void *)(stack->data + (stack->len - 1) * open_call_bytes(calls)) :
			    NULL;
}

/* The call around it learns how much of its own cost has been counted already. */
static void pop(const struct calls *calls, GArray *stack)
{
	const uint64_t *within = innermost(calls, stack)->words + cost_words(calls);
	struct open_call *outer =
		stack->len > 1 ?
			(void *)((char *)innermost(calls, stack) - open_call_bytes(calls)) :
			NULL;

	for (size_t i = 0; outer && i < cost_words(calls); i++)
		outer->words[cost_words(calls) + i] += within[i];
	g_array_set_size(stack, stack->len - 1);
}

/* Return: the open call whose return address lies at @sp, or NULL. Deeper ones are dropped. */
static struct open_call *unwind_to(const struct calls *calls, GArray *stack, uint64_t sp)
{
	while (stack->len && innermost(calls, stack)->sp < sp)
		pop(calls, stack);
	return stack->len && innermost(calls, stack)->sp == sp ? innermost(calls, stack) : NULL;
}

static void read_clocks(const struct calls *calls, const struct hit *hit, uint64_t *words)
{
	words[0] = words[1] = hit->time_ns;
	memcpy(words + 2, hit->counters, calls->counter_count * sizeof(*hit->counters));
}

bool calls_enter(struct calls *calls, const struct hit *hit)
{
	struct open_call *call;
	GArray *stack;

	if (!(hit->head.roles & SITE_ENTRY) || !calls->pairs_hits)
		return true;
	stack = stack_of(calls, hit);
	call = unwind_to(calls, stack, hit->sp);
	if (call && calls->probe->loops_to_entry && call->return_address == hit->return_address)
		return false;
	if (call)
		pop(calls, stack);
	call = innermost(calls, g_array_set_size(stack, stack->len + 1));
	*call = (struct open_call){ hit->sp, hit->return_address, hit->ip, hit->losses,
				    hit->head.tid };
	read_clocks(calls, hit, call->words);
	return true;
}

/* A goroutine may have moved to another thread, and a new thread may have got its counters late. */
static bool has_counters(const struct calls *calls, const struct open_call *call,
			 const struct hit *hit)
{
	const struct hit_counter *first = (const void *)(call->words + 2);

	return calls->counter_count && call->tid == hit->head.tid && first->enabled_ns &&
	       hit->counters->enabled_ns;
}

static void measure(const struct calls *calls, struct open_call *open, const struct hit *hit,
		    struct finished_call *call)
{
	size_t valid_words = has_counters(calls, open, hit) ? cost_words(calls) : 1;
	uint64_t *within = open->words + cost_words(calls);
	uint64_t words[sizeof(call->own) / WORD];

	read_clocks(calls, hit, words);
	call->entry_ip = open->ip;
	call->duration_ns = hit->time_ns - open->words[0];
	for (size_t i = 0; i < cost_words(calls); i++) {
		uint64_t whole = i < valid_words && words[i] > open->words[i] ?
					 words[i] - open->words[i] :
					 0;

		words[i] = whole - MIN(whole, within[i]);
		within[i] += words[i];
	}
	memcpy(&call->own, words, cost_words(calls) * WORD);
}

/*
 * A function that this one tail-calls may have other callers, which the return address tells apart.
 * After a loss, the return may be that of a later call, whose entry is missing.
 */
bool calls_leave(struct calls *calls, const struct hit *hit, struct finished_call *call)
{
	bool has_returned = hit->head.roles & SITE_AFTER_RETURN;
	struct open_call *open;
	GArray *stack;
	bool pairs;

	if (!calls->pairs_hits)
		return true;
	stack = stack_of(calls, hit);
	open = unwind_to(calls, stack, hit->sp - (has_returned ? WORD : 0));
	pairs = open && open->losses == hit->losses &&
		(has_returned || open->return_address == hit->return_address);
	if (pairs)
		measure(calls, open, hit, call);
	if (open)
		pop(calls, stack);
	return pairs;
}
