// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/util.h"
#include "views/c2c/sharing.h"

#define LEAST_RETURNS 2
#define LEAST_EVIDENCE 3 /* samples */
#define MINOR 10	 /* under one part in this many decides nothing */
#define CHANCE 0.001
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
	bool by_cpu; /* each CPU stands in for a thread */
	struct map threads;
	size_t returns; /* of a thread to the line, after one on another core had it */
	size_t repeats; /* modified hits that no first touch, migration or eviction explains */
	struct footprint *own;
	struct footprint *rivals; /* of the threads that used the line at the same time */
};

/* Every CPU's idle task is thread 0. */
static uint64_t thread_key(const struct line_access *access)
{
	return access->tid ? access->tid : (1ULL << 32 | access->cpu);
}

/* Without a CPU, each thread is taken to have a core. */
static uint64_t core_of(const struct line_access *access, const struct zibs_topology *topology)
{
	if (access->sample_flags & ZIBS_SAMPLE_NO_CPU)
		return access->tid;
	if (access->cpu < topology->count && topology->places[access->cpu].core >= 0)
		return topology->places[access->cpu].core;
	return 1ULL << 32 | access->cpu;
}

static struct thread *thread_of(struct history *history, const struct line_access *access)
{
	uint64_t key = history->by_cpu ? access->cpu : thread_key(access);

	return map_get(&history->threads, &key, 1);
}

static void follow(struct history *history, const struct line_access *accesses, size_t count,
		   const struct zibs_topology *topology)
{
	uint64_t stay = 1;

	for (const struct line_access *at = accesses; at < accesses + count; at++) {
		struct thread *thread = thread_of(history, at);
		uint64_t core = core_of(at, topology);

		if (at > accesses && thread_key(at) != thread_key(at - 1) &&
		    core != core_of(at - 1, topology))
			stay++;
		if (!thread->stay) {
			thread->index = history->threads.count - 1;
			thread->first_ns = at->time_ns;
		} else if (at->flags & ACCESS_HITM && at->flags & ACCESS_OTHER_CORE) {
			history->repeats += core == thread->core;
		}
		history->returns += thread->stay && thread->stay != stay;
		thread->last_ns = at->time_ns;
		thread->core = core;
		thread->stay = stay;
	}
}

/* What crosses into the next line is that line's. Without a width, only one byte is certain. */
static unsigned int end_of(const struct line_access *access)
{
	return MIN(access->offset + MAX(access->width, 1), LINE_BYTES);
}

/* @times is 1 or -1. A count may wrap around on the way to a sum that is not negative. */
static void add_footprint(struct footprint *into, const struct footprint *from, uint32_t times)
{
	for (int kind = 0; kind < KINDS; kind++) {
		into->total[kind] += times * from->total[kind];
		for (int byte = 0; byte < LINE_BYTES; byte++)
			into->bytes[kind][byte] += times * from->bytes[kind][byte];
	}
}

static void find_footprints(struct history *history, const struct line_access *accesses,
			    size_t count)
{
	history->own = g_new0(struct footprint, history->threads.count);
	for (const struct line_access *at = accesses; at < accesses + count; at++) {
		struct footprint *own = &history->own[thread_of(history, at)->index];

		for (int kind = at->flags & ACCESS_STORE ? WRITES : ACCESSES; kind < KINDS;
		     kind++) {
			own->total[kind]++;
			for (unsigned int byte = at->offset; byte < end_of(at); byte++)
				own->bytes[kind][byte]++;
		}
	}
}

static int compare_ends(const void *a, const void *b)
{
	return ZIBS_COMPARE(((const struct thread *)a)->last_ns,
			    ((const struct thread *)b)->last_ns);
}

/*
 * A thread's rivals are those that began before it ended, less those that ended before it began:
 * one that takes over the bytes of another does not share them with it.
 */
static void find_rivals(struct history *history)
{
	size_t count = history->threads.count;
	g_autofree struct thread *by_start = g_new(struct thread, count);
	g_autofree struct thread *by_end = g_new(struct thread, count);
	struct footprint begun = { 0 }, ended = { 0 };
	size_t starts = 0, ends = 0;

	for (size_t i = 0; i < count; i++)
		by_start[i] = by_end[i] = *(struct thread *)map_value(&history->threads, i);
	zibs_sort(by_end, count, sizeof(*by_end), compare_ends);
	history->rivals = g_new0(struct footprint, count);
	for (size_t i = 0; i < count; i++) {
		for (; starts < count && by_start[starts].first_ns <= by_end[i].last_ns; starts++)
			add_footprint(&begun, &history->own[starts], 1);
		for (; ends < count && by_end[ends].last_ns < by_start[i].first_ns; ends++)
			add_footprint(&ended, &history->own[by_end[ends].index], 1);
		add_footprint(&history->rivals[by_end[i].index], &begun, 1);
		add_footprint(&history->rivals[i], &ended, -1);
		add_footprint(&history->rivals[i], &history->own[i], -1);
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
static enum sharing judge_use(const struct line_access *use, const struct footprint *own,
			      const struct footprint *rivals, bool filtered)
{
	int kind = use->flags & ACCESS_STORE ? ACCESSES : WRITES;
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

static int compare_uses(const struct line_access *a, const struct line_access *b)
{
	return ZIBS_COMPARE(a->offset, b->offset)		  ?:
		       ZIBS_COMPARE(a->width, b->width)		  ?:
		       ZIBS_COMPARE(thread_key(a), thread_key(b)) ?:
		       ZIBS_COMPARE(a->ip, b->ip)		  ?:
		       ZIBS_COMPARE(a->flags & ACCESS_STORE, b->flags & ACCESS_STORE);
}

static struct access_counts counts_of(const struct line_access *access)
{
	bool transfer = access->flags & ACCESS_TRANSFER, timed = access->flags & ACCESS_TIMED;
	double period = access->period;

	return (struct access_counts){
		.samples = 1,
		.loads = !!(access->flags & ACCESS_LOAD),
		.stores = !!(access->flags & ACCESS_STORE),
		.transfers = transfer,
		.hitm = !!(access->flags & ACCESS_HITM),
		.timed = timed,
		.weighted = { transfer * period, timed * period, access->latency * period },
	};
}

void access_counts_merge(struct access_counts *into, const struct access_counts *from)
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

static int compare_first_accesses(const void *a, const void *b)
{
	return compare_uses(&((const struct line_use *)a)->first,
			    &((const struct line_use *)b)->first);
}

static void gather_uses(struct contended_line *line, const struct line_access *accesses,
			size_t count)
{
	struct map uses, processes;

	map_init(&uses, 3, sizeof(struct line_use));
	map_init(&processes, 1, 0);
	for (const struct line_access *at = accesses; at < accesses + count; at++) {
		uint64_t key[] = { thread_key(at), at->ip,
				   at->offset | at->width << 8 | (at->flags & ACCESS_STORE) << 16 };
		struct line_use *use = map_get(&uses, key, ARRAY_SIZE(key));
		struct access_counts counts = counts_of(at);

		if (!use->counts.samples)
			map_get(&processes, &(uint64_t){ at->pid }, 1);
		if (!use->counts.samples || (!use->first.data_addr && at->data_addr))
			use->first = *at;
		access_counts_merge(&use->counts, &counts);
		access_counts_merge(&line->counts, &counts);
	}
	line->processes = processes.count;
	line->use_count = uses.count;
	line->uses = g_new(struct line_use, uses.count);
	for (size_t i = 0; i < uses.count; i++)
		line->uses[i] = *(struct line_use *)map_value(&uses, i);
	zibs_sort(line->uses, line->use_count, sizeof(*line->uses), compare_first_accesses);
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

/*
 * Data for each CPU is used by whichever threads run there, so by threads it looks shared. Bytes
 * that nearly only one CPU touches are therefore judged against the other CPUs' accesses.
 */
static enum sharing judge_shared_use(const struct line_access *use, struct history *cpus,
				     bool filtered)
{
	size_t index = thread_of(cpus, use)->index;
	const struct footprint *own = &cpus->own[index], *rivals = &cpus->rivals[index];
	enum sharing sharing = judge_use(use, own, rivals, filtered);

	if (use->sample_flags & ZIBS_SAMPLE_NO_CPU || sharing == SHARING_NONE ||
	    (uint64_t)rivals->bytes[ACCESSES][use->offset] * MINOR >=
		    own->bytes[ACCESSES][use->offset])
		return SHARING_TRUE;
	return sharing;
}

/* Return: whether any thread was in another's way. */
static bool judge_uses(struct contended_line *line, struct history *history, struct history *cpus,
		       bool filtered)
{
	uint64_t samples[SHARING_NONE + 1] = { 0 };

	line->busiest = line->uses;
	for (struct line_use *use = line->uses; use < line->uses + line->use_count; use++) {
		size_t index = thread_of(history, &use->first)->index;

		use->sharing = judge_use(&use->first, &history->own[index], &history->rivals[index],
					 filtered);
		if (use->sharing == SHARING_TRUE) {
			use->sharing = judge_shared_use(&use->first, cpus, filtered);
			line->per_cpu |= use->sharing == SHARING_FALSE;
		}
		samples[use->sharing] += use->counts.samples;
		if (use->counts.transfers > line->busiest->counts.transfers)
			line->busiest = use;
	}
	line->sharing = weigh(samples);
	return samples[SHARING_NONE] < line->counts.samples;
}

/*
 * A store takes the line from each other thread at most once. If the loads that the CCX's own
 * caches served are many times that, the line was evicted rather than taken.
 */
static bool is_mostly_evicted(const struct line_access *accesses, size_t count, size_t threads)
{
	const unsigned int other_causes = ACCESS_STORE | ACCESS_OTHER_CORE | ACCESS_JOINED;
	double stores = 0, reloads = 0;

	for (const struct line_access *at = accesses; at < accesses + count; at++) {
		if (at->flags & ACCESS_STORE)
			stores += at->period;
		if (at->flags & ACCESS_TRANSFER && !(at->flags & other_causes))
			reloads += at->period;
	}
	return reloads > MINOR * stores * (double)(threads - 1);
}

static void release_history(struct history *history)
{
	map_release(&history->threads);
	g_free(history->own);
	g_free(history->rivals);
}

static bool judge(struct contended_line *line, struct history *history,
		  const struct line_access *accesses, size_t count,
		  const struct sharing_context *context)
{
	bool taken_away = history->repeats >= SHARING_LEAST_TRANSFERS;
	/* A filter passes stores and loads unequally. */
	bool takes_turns =
		history->returns >= LEAST_RETURNS &&
		(context->filtered || !is_mostly_evicted(accesses, count, history->threads.count));
	struct history cpus = { .by_cpu = true };
	bool in_the_way;

	if (!takes_turns && !taken_away)
		return false;
	*line = (struct contended_line){ .threads = history->threads.count };
	find_footprints(history, accesses, count);
	find_rivals(history);
	map_init(&cpus.threads, 1, sizeof(struct thread));
	follow(&cpus, accesses, count, context->topology);
	find_footprints(&cpus, accesses, count);
	find_rivals(&cpus);
	gather_uses(line, accesses, count);
	in_the_way = judge_uses(line, history, &cpus, context->filtered);
	release_history(&cpus);
	/* A writer that is rare, or was not recorded, shows only in what it does to the others. */
	if (in_the_way || (taken_away && (line->threads == 1 || !line->counts.stores)))
		return true;
	g_free(line->uses);
	return false;
}

bool sharing_judge(struct contended_line *line, const struct line_access *accesses, size_t count,
		   const struct sharing_context *context)
{
	struct history history = { 0 };
	size_t transfers = 0;
	bool contended;

	for (size_t i = 0; i < count; i++)
		transfers += !!(accesses[i].flags & ACCESS_TRANSFER);
	if (transfers < SHARING_LEAST_TRANSFERS)
		return false;
	map_init(&history.threads, 1, sizeof(struct thread));
	follow(&history, accesses, count, context->topology);
	contended = judge(line, &history, accesses, count, context);
	release_history(&history);
	return contended;
}
