// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "query/weight.h"
#include "views/findings/times.h"

#define LEAST_TIMER_SAMPLES 30

enum {
	KEY_SYMBOL,
	KEY_DSO,
	KEY_WORDS
};

enum {
	CODE_NS,
	CODE_TIMER_SAMPLES,
	CODE_OPS,
	CODE_OP_SAMPLES,
	CODE_SUMS
};

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct selection *run = ((const struct code_times *)arg)->run;
	struct resolver *resolver = tile->resolver;
	uint64_t of_run = selection_filter(run, tile->input, resolver) |
			  selection_filter_timer(run, tile->input, resolver);

	resolver_locate(resolver, of_run);
	for_each_sample(resolver, of_run) {
		const struct zibs_sample *sample = resolver->sample;
		const struct code_names *code = &resolver_place(resolver)->names;
		bool timer = selection_is_timer(run, sample);
		bool op = sample->event->kind == ZIBS_EVENT_OP;
		struct bin bin = histogram_add(histogram);

		bin.key[KEY_SYMBOL] = (uintptr_t)code->symbol;
		bin.key[KEY_DSO] = (uintptr_t)code->dso;
		bin.sums[CODE_NS] = timer ? sample_weight(sample) : 0;
		bin.sums[CODE_TIMER_SAMPLES] = timer;
		bin.sums[CODE_OPS] = op ? sample_weight(sample) : 0;
		bin.sums[CODE_OP_SAMPLES] = op;
	}
}

static void add_up(const struct histogram *histogram, void *arg)
{
	struct code_times *times = arg;

	for_each_bin(bin, histogram) {
		struct code_time *time = map_get(&times->functions, bin.key, KEY_WORDS);

		*time = (struct code_time){ bin.sums[CODE_NS], bin.sums[CODE_OPS],
					    (uint64_t)bin.sums[CODE_OP_SAMPLES] };
		times->ns += time->ns;
		times->timer_samples += (uint64_t)bin.sums[CODE_TIMER_SAMPLES];
	}
}

void code_times_collect(struct code_times *times, struct scan *scan, const struct selection *run)
{
	*times = (struct code_times){ .run = run };
	map_init(&times->functions, KEY_WORDS, sizeof(struct code_time));
	if (selection_timer(run, NULL))
		scan_add(scan, &(struct collector){ .shapes = { { KEY_WORDS, CODE_SUMS } },
						    .add = add_tile,
						    .finish = add_up,
						    .arg = times });
}

void code_times_release(struct code_times *times)
{
	map_release(&times->functions);
}

struct code_time code_time_of(const struct code_times *times, const struct code_names *code)
{
	const uint64_t key[KEY_WORDS] = { (uintptr_t)code->symbol, (uintptr_t)code->dso };
	const struct code_time *time = map_find(&times->functions, key, KEY_WORDS);

	return time ? *time : (struct code_time){ 0 };
}

double code_time_share(const struct code_times *times, const struct code_names *code)
{
	if (times->timer_samples < LEAST_TIMER_SAMPLES)
		return NAN;
	return code_time_of(times, code).ns / times->ns;
}

bool code_times_any_unexplained(const struct code_times *times, double share, uint64_t samples)
{
	if (times->timer_samples < LEAST_TIMER_SAMPLES)
		return false;
	for (size_t i = 0; i < times->functions.count; i++) {
		const struct code_time *time = map_value(&times->functions, i);

		if (time->ns >= share * times->ns && time->op_samples < samples)
			return true;
	}
	return false;
}
