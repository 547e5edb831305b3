// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "analysis/sharing.h"
#include "util.h"

#define LEAST_RETURNS 2
#define LEAST_EVIDENCE 3 /* samples */
#define MINOR 10	 /* under one part in this many decides nothing */
#define CHANCE 0.001
/* A line with one in this many of all accesses comes round long before an L2 would drop it. */
#define HOT_ONE_IN 2000
#define WIDEST_SCALAR 8

enum {
	WRITES,
	ACCESSES,
	KINDS,
};

/* Samples, in all and by the bytes that they cover. */
struct footprint {
	uint32_t total[KINDS];
	uint32_t bytes[KINDS][LINE_BYTES];
};

struct thread {
	size_t index; /* in the order of first touches */
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t core;
	uint64_t stay;
};

struct history {
	struct map threads;
	size_t returns;	    /* of a thread to the line, after one on another core had it */
	size_t repeats;	    /* modified hits that no first touch and no migration explains */
	size_t far_repeats; /* those that no eviction to the thread's own L3 explains either */
	struct footprint *own;
	struct footprint *rivals; /* of the threads that used the line at the same time */
};

/* Every CPU's idle task is thread 0. */
static uint64_t thread_key(const struct touch *touch)
{
	return touch->tid ? touch->tid : (1ULL << 32 | touch->cpu);
}

/* Without a CPU, each thread is taken to have a core. */
static uint64_t core_of(const struct touch *touch, const struct zibs_topology *topology)
{
	if (touch->sample_flags & ZIBS_SAMPLE_NO_CPU)
		return touch->tid;
	if (touch->cpu < topology->count && topology->places[touch->cpu].core >= 0)
		return topology->places[touch->cpu].core;
	return 1ULL << 32 | touch->cpu;
}

static struct thread *thread_of(struct history *history, const struct touch *touch)
{
	uint64_t key = thread_key(touch);

	return map_get(&history->threads, &key, 1);
}

static void follow(struct history *history, const struct touch *touches, size_t count,
		   const struct zibs_topology *topology)
{
	uint64_t stay = 1;

	for (const struct touch *at = touches; at < touches + count; at++) {
		struct thread *thread = thread_of(history, at);
		uint64_t core = core_of(at, topology);

		if (at > touches && thread_key(at) != thread_key(at - 1) &&
		    core != core_of(at - 1, topology))
			stay++;
		if (!thread->stay) {
			thread->index = history->threads.count - 1;
			thread->first_ns = at->time_ns;
		} else if (at->flags & TOUCH_HITM && core == thread->core) {
			history->repeats++;
			history->far_repeats += !!(at->flags & TOUCH_FAR);
		}
		history->returns += thread->stay && thread->stay != stay;
		thread->last_ns = at->time_ns;
		thread->core = core;
		thread->stay = stay;
	}
}

/* What crosses into the next line is that line's. Without a width, only one byte is certain. */
static unsigned int end_of(const struct touch *touch)
{
	return MIN(touch->offset + MAX(touch->width, 1), LINE_BYTES);
}

static void add_footprint(struct footprint *into, const struct footprint *from)
{
	for (int kind = 0; kind < KINDS; kind++) {
		into->total[kind] += from->total[kind];
		for (int byte = 0; byte < LINE_BYTES; byte++)
			into->bytes[kind][byte] += from->bytes[kind][byte];
	}
}

/* A thread that takes over the bytes of one that has ended does not share them with it. */
static void find_rivals(struct history *history, const struct touch *touches, size_t count)
{
	const struct map *threads = &history->threads;

	history->own = g_new0(struct footprint, threads->count);
	history->rivals = g_new0(struct footprint, threads->count);
	for (const struct touch *at = touches; at < touches + count; at++) {
		struct footprint *own = &history->own[thread_of(history, at)->index];

		for (int kind = at->flags & TOUCH_STORE ? WRITES : ACCESSES; kind < KINDS; kind++) {
			own->total[kind]++;
			for (unsigned int byte = at->offset; byte < end_of(at); byte++)
				own->bytes[kind][byte]++;
		}
	}
	for (size_t i = 0; i < threads->count; i++) {
		const struct thread *earlier = map_value(threads, i);

		for (size_t j = i + 1; j < threads->count; j++) {
			const struct thread *later = map_value(threads, j);

			if (later->first_ns > earlier->last_ns)
				break;
			add_footprint(&history->rivals[i], &history->own[j]);
			add_footprint(&history->rivals[j], &history->own[i]);
		}
	}
}

static uint32_t most_in(const uint32_t *bytes, unsigned int start, unsigned int end)
{
	uint32_t most = 0;

	while (start < end) {
		most = MAX(most, bytes[start]);
		start++;
	}
	return most;
}

/*
 * Fisher's test: if threads chose their bytes alike, how often would all @hits on some bytes be
 * among one thread's @own samples, and none among the @others?
 */
static bool beyond_chance(double hits, double own, double others)
{
	return lgamma(own + 1) - lgamma(own - hits + 1) - lgamma(own + others + 1) +
		       lgamma(own + others - hits + 1) <
	       log(CHANCE);
}

/* Any access of another thread is in the way of a store, and only a store in the way of a load. */
static enum sharing judge_use(const struct touch *use, const struct footprint *own,
			      const struct footprint *rivals, bool filtered)
{
	int kind = use->flags & TOUCH_STORE ? ACCESSES : WRITES;
	const uint32_t *bytes = rivals->bytes[kind];
	uint32_t busiest = most_in(bytes, 0, LINE_BYTES);
	uint32_t here = most_in(bytes, use->offset, end_of(use));
	unsigned int word = use->offset / WIDEST_SCALAR * WIDEST_SCALAR;

	if (!busiest)
		return SHARING_NONE;
	if ((uint64_t)here * MINOR >= busiest)
		return SHARING_TRUE;
	if (!use->width && (uint64_t)most_in(bytes, word, word + WIDEST_SCALAR) * MINOR >= busiest)
		return SHARING_UNCLEAR;
	if (filtered || rivals->total[kind] < LEAST_EVIDENCE ||
	    !beyond_chance(own->bytes[ACCESSES][use->offset], own->total[ACCESSES],
			   rivals->total[kind] - here))
		return SHARING_UNCLEAR;
	return SHARING_FALSE;
}

static int compare_uses(const struct touch *a, const struct touch *b)
{
	return ZIBS_COMPARE(a->offset, b->offset)		  ?:
		       ZIBS_COMPARE(a->width, b->width)		  ?:
		       ZIBS_COMPARE(thread_key(a), thread_key(b)) ?:
		       ZIBS_COMPARE(a->ip, b->ip)		  ?:
		       ZIBS_COMPARE(a->flags & TOUCH_STORE, b->flags & TOUCH_STORE);
}

static struct touch_counts counts_of(const struct touch *touch)
{
	bool transfer = touch->flags & TOUCH_TRANSFER, timed = touch->flags & TOUCH_TIMED;
	double period = touch->period;

	return (struct touch_counts){
		.samples = 1,
		.loads = !!(touch->flags & TOUCH_LOAD),
		.stores = !!(touch->flags & TOUCH_STORE),
		.transfers = transfer,
		.hitm = !!(touch->flags & TOUCH_HITM),
		.timed = timed,
		.weighted = { transfer * period, timed * period, touch->latency * period },
	};
}

void touch_counts_merge(struct touch_counts *into, const struct touch_counts *from)
{
	into->samples += from->samples;
	into->loads += from->loads;
	into->stores += from->stores;
	into->transfers += from->transfers;
	into->hitm += from->hitm;
	into->timed += from->timed;
	into->weighted.transfers += from->weighted.transfers;
	into->weighted.timed += from->weighted.timed;
	into->weighted.latency += from->weighted.latency;
}

static int compare_first_touches(const void *a, const void *b)
{
	return compare_uses(&((const struct line_use *)a)->first,
			    &((const struct line_use *)b)->first);
}

static void gather_uses(struct contended_line *line, const struct touch *touches, size_t count)
{
	struct map uses, processes;

	map_init(&uses, 3, sizeof(struct line_use));
	map_init(&processes, 1, 0);
	for (const struct touch *at = touches; at < touches + count; at++) {
		uint64_t key[] = { thread_key(at), at->ip,
				   at->offset | at->width << 8 | (at->flags & TOUCH_STORE) << 16 };
		struct line_use *use = map_get(&uses, key, ARRAY_SIZE(key));
		struct touch_counts counts = counts_of(at);

		if (!use->counts.samples)
			map_get(&processes, &(uint64_t){ at->pid }, 1);
		if (!use->counts.samples || (!use->first.data_addr && at->data_addr))
			use->first = *at;
		touch_counts_merge(&use->counts, &counts);
		touch_counts_merge(&line->counts, &counts);
	}
	line->processes = processes.count;
	line->use_count = uses.count;
	line->uses = g_new(struct line_use, uses.count);
	for (size_t i = 0; i < uses.count; i++)
		line->uses[i] = *(struct line_use *)map_value(&uses, i);
	zibs_sort(line->uses, line->use_count, sizeof(*line->uses), compare_first_touches);
	map_release(&uses);
	map_release(&processes);
}

static enum sharing weigh(const uint64_t *samples)
{
	uint64_t clear = samples[SHARING_FALSE] + samples[SHARING_TRUE];
	uint64_t least = MAX(LEAST_EVIDENCE, (clear + MINOR - 1) / MINOR);

	if (samples[SHARING_UNCLEAR] > clear)
		return SHARING_UNCLEAR;
	return (samples[SHARING_FALSE] >= least ? SHARING_FALSE : 0) |
	       (samples[SHARING_TRUE] >= least ? SHARING_TRUE : 0);
}

/* Return: whether any thread was in another's way. */
static bool judge_uses(struct contended_line *line, struct history *history, bool filtered)
{
	uint64_t samples[SHARING_NONE + 1] = { 0 };

	line->busiest = line->uses;
	for (struct line_use *use = line->uses; use < line->uses + line->use_count; use++) {
		size_t index = thread_of(history, &use->first)->index;

		use->sharing = judge_use(&use->first, &history->own[index], &history->rivals[index],
					 filtered);
		samples[use->sharing] += use->counts.samples;
		if (use->counts.transfers > line->busiest->counts.transfers)
			line->busiest = use;
	}
	line->sharing = weigh(samples);
	return samples[SHARING_NONE] < line->counts.samples;
}

static bool judge(struct contended_line *line, struct history *history, const struct touch *touches,
		  size_t count, const struct sharing_context *context)
{
	bool hot = !context->filtered && count * HOT_ONE_IN >= context->accesses;
	bool taken_away =
		(hot ? history->repeats : history->far_repeats) >= SHARING_LEAST_TRANSFERS;

	if (history->returns < LEAST_RETURNS && !taken_away)
		return false;
	*line = (struct contended_line){ .threads = history->threads.count };
	find_rivals(history, touches, count);
	gather_uses(line, touches, count);
	/* A writer that is rare, or was not recorded, shows only in what it does to the others. */
	if (judge_uses(line, history, context->filtered) ||
	    (taken_away && (line->threads == 1 || !line->counts.stores)))
		return true;
	g_free(line->uses);
	return false;
}

bool sharing_judge(struct contended_line *line, const struct touch *touches, size_t count,
		   const struct sharing_context *context)
{
	struct history history = { 0 };
	size_t transfers = 0;
	bool contended;

	for (size_t i = 0; i < count; i++)
		transfers += !!(touches[i].flags & TOUCH_TRANSFER);
	if (transfers < SHARING_LEAST_TRANSFERS)
		return false;
	map_init(&history.threads, 1, sizeof(struct thread));
	follow(&history, touches, count, context->topology);
	contended = judge(line, &history, touches, count, context);
	map_release(&history.threads);
	g_free(history.own);
	g_free(history.rivals);
	return contended;
}
