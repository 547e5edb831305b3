// SPDX-License-Identifier: GPL-2.0-or-later
/* A second pass over the samples of the few candidates, which adds their data and rates. */
#include <math.h>

#include "lib/util.h"
#include "query/stacks/own_fields.h"
#include "query/weight.h"
#include "symbols/jit/jit_history.h"
#include "views/findings/parts.h"

#define LEAST_SEEN 20	  /* samples, for a fraction */
#define ENOUGH_NAMED 0.75 /* of the trouble, after which no more data is named */

struct fraction {
	uint64_t samples;
	double part;
	double whole;
};

/* The words of a bin's key. */
enum {
	KEY_TROUBLED,
	KEY_DATA, /* of a troubled sample, if the rule names data */
	KEY_DATA_OF_ANY_BLOCK,
	KEY_OWN_SYMBOL, /* of a troubled sample, if the caller is needed */
	KEY_OWN_LINE,
	KEY_WORDS
};

/* Each candidate has a collector of its own. */
struct detail {
	struct candidate *candidate;
	struct where *troubled;
	struct where *among;
	bool needs_caller;
};

static void fraction_add(struct fraction *fraction, bool in_part, const double *sums)
{
	fraction->samples += (uint64_t)sums[SUM_SAMPLES];
	fraction->part += in_part * sums[SUM_PERIODS];
	fraction->whole += sums[SUM_PERIODS];
}

static double fraction_value(const struct fraction *fraction)
{
	return fraction->samples >= LEAST_SEEN ? fraction->part / fraction->whole : NAN;
}

/* The line comes last, so that only the named function's debug info is read. */
static bool is_at(const struct candidate *candidate, struct resolver *resolver)
{
	const struct code_names *code;
	bool under_own_line = candidate->own.line && (candidate->rule->flags & RULE_DATA ||
						      candidate->own.line != candidate->line);
	int field = under_own_line ? FIELD_OWN_LINE : FIELD_LINE;
	uint64_t line;

	if (candidate->spread)
		return true;
	resolver_locate(resolver, resolver_bit(resolver));
	code = &resolver_place(resolver)->names;
	return code->symbol == candidate->code.symbol && code->dso == candidate->code.dso &&
	       (!candidate->line || (resolver_get(resolver, field, &line) &&
				     field_text(line) == (candidate->own.line ?: candidate->line)));
}

bool candidate_has_sample(const struct candidate *candidate, struct resolver *resolver,
			  uint64_t *offset)
{
	const struct function *function = candidate->function;
	struct zibs_location location;

	if (!zibs_cursor_locate(resolver->cursor, resolver->sample, resolver->sample->ip,
				&location))
		return false;
	*offset = location.offset;
	return location.binary == candidate->worst->key[0] &&
	       jit_address(location.offset - function->start) < function->size;
}

/* Spares looking up the names of nearly all samples. */
static bool is_elsewhere(const struct candidate *candidate, const struct tile *tile)
{
	uint64_t offset;

	return candidate->function && tile->input == candidate->input &&
	       !candidate_has_sample(candidate, tile->resolver, &offset);
}

#define CLASS_AMONG 1
#define CLASS_TROUBLED 2

static uint64_t classify(struct resolver *resolver, const void *arg)
{
	const struct zibs_event *event = resolver->sample->event;
	const struct detail *detail = arg;

	if (!findings_can_use(event) || event->kind != detail->candidate->rule->kind ||
	    !where_holds(detail->among, resolver))
		return 0;
	return where_holds(detail->troubled, resolver) ? CLASS_TROUBLED : CLASS_AMONG;
}

static void put_own_frame(struct resolver *resolver, uint64_t *key)
{
	struct own_frame caller = resolver_own_frame(resolver);

	key[KEY_OWN_SYMBOL] = (uintptr_t)caller.symbol;
	key[KEY_OWN_LINE] = (uintptr_t)caller.line;
}

static void add_tile(const struct tile *tile, struct histogram *histogram, void *arg)
{
	const struct detail *detail = arg;
	const struct candidate *candidate = detail->candidate;
	unsigned int flags = candidate->rule->flags;
	struct resolver *resolver = tile->resolver;
	uint64_t classes[TILE_SAMPLES];

	class_cache_get(tile->classes, resolver, tile->selected, classify, detail, classes);
	for_each_sample(resolver, tile->selected) {
		const struct zibs_sample *sample = resolver->sample;
		uint64_t class = classes[sample - resolver->tile];
		struct bin bin;

		if (!class || is_elsewhere(candidate, tile) || !is_at(candidate, resolver))
			continue;
		bin = histogram_add(histogram);
		memset(bin.key, 0, KEY_WORDS * sizeof(*bin.key));
		bin.key[KEY_TROUBLED] = class == CLASS_TROUBLED;
		if (class == CLASS_TROUBLED && flags & RULE_DATA && !candidate->spread) {
			const struct data_names *data = resolver_data(resolver);

			bin.key[KEY_DATA] = (uintptr_t)data;
			bin.key[KEY_DATA_OF_ANY_BLOCK] = (uintptr_t)(data->without_block ?: data);
		}
		if (class == CLASS_TROUBLED && detail->needs_caller)
			put_own_frame(resolver, bin.key);
		weigh_sample(sample, bin.sums);
	}
}

/* A value of one of the key's words, and the periods of the samples that have it. */
struct vote {
	uint64_t value;
	double periods;
};

static int compare_votes(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct vote *)right)->periods,
			    ((const struct vote *)left)->periods);
}

/* Return: a struct vote for each value but 0, the commonest first. */
static GArray *count_votes(const struct histogram *histogram, size_t word)
{
	GArray *votes = g_array_new(FALSE, FALSE, sizeof(struct vote));
	struct map sums;

	map_init(&sums, 1, sizeof(double));
	for_each_bin(bin, histogram) {
		if (bin.key[word])
			*(double *)map_get(&sums, &bin.key[word], 1) += bin.sums[SUM_PERIODS];
	}
	for (size_t i = 0; i < sums.count; i++) {
		struct vote vote = { *map_key(&sums, i), *(double *)map_value(&sums, i) };

		g_array_append_val(votes, vote);
	}
	map_release(&sums);
	g_array_sort(votes, compare_votes);
	return votes;
}

/* The text that over half of the @troubled periods have, or NULL. */
static const char *majority(const struct histogram *histogram, size_t word, double troubled)
{
	g_autoptr(GArray) votes = count_votes(histogram, word);
	const struct vote *first = (const void *)votes->data;

	return votes->len && 2 * first->periods > troubled ? field_text(first->value) : NULL;
}

/* No order may depend on an address or on a thread. */
static int compare_data_votes(const void *left, const void *right)
{
	const struct data_names *a = (const void *)field_text(((const struct vote *)left)->value);
	const struct data_names *b = (const void *)field_text(((const struct vote *)right)->value);

	return compare_votes(left, right)	   ?:
		       g_strcmp0(a->data, b->data) ?:
						     g_strcmp0(a->block, b->block);
}

/* One line often touches several things, such as a table's buckets, nodes and values. */
static void name_data(struct candidate *candidate, const struct histogram *histogram, size_t word,
		      double troubled, double samples)
{
	g_autoptr(GArray) votes = count_votes(histogram, word);
	size_t count = 0;
	double share = 0;

	g_array_sort(votes, compare_data_votes);
	for (size_t i = 0; i < votes->len && count < DATA_NAMED && share < ENOUGH_NAMED; i++) {
		const struct vote *vote = &g_array_index(votes, struct vote, i);
		const struct data_names *data = (const void *)field_text(vote->value);

		/* A mapping is named only alone. */
		if (data->data == data->mapping && (count || 2 * vote->periods <= troubled))
			continue;
		candidate->data[count++] = data;
		share += vote->periods / troubled;
		if (data->data == data->mapping)
			break;
	}
	candidate->data_share = share;
	/* "Mostly" takes two standard errors above a half, which a tie reaches once in 40 times. */
	if (share <= 0.5 + 1 / sqrt(samples))
		memset(candidate->data, 0, sizeof(candidate->data));
}

static void name_caller(struct candidate *candidate, const struct histogram *histogram,
			double troubled)
{
	candidate->own.symbol = majority(histogram, KEY_OWN_SYMBOL, troubled);
	candidate->own.line = majority(histogram, KEY_OWN_LINE, troubled);
	candidate->own_is_caller = candidate->own.symbol;
}

/* Whether the function is all the library's, so that the user's code is only on the stack. */
static bool needs_caller(const struct selection *selection, const struct candidate *candidate)
{
	struct symbolizer *symbolizer = selection->symbolizers[candidate->input];
	const uint64_t *key = candidate->worst->key;
	struct zibs_location location = { key[0], key[1] };

	if (candidate->spread || candidate->own.line)
		return false;
	return key[0] == NO_BINARY || !(symbolizer_line_is_own(symbolizer, &location) ||
					symbolizer_own_frame(symbolizer, &location, 1).symbol);
}

static void conclude(const struct histogram *histogram, void *arg)
{
	struct fraction rate = { 0 };
	struct detail *detail = arg;
	struct candidate *candidate = detail->candidate;
	double troubled_samples = 0;

	for_each_bin(bin, histogram) {
		fraction_add(&rate, bin.key[KEY_TROUBLED], bin.sums);
		troubled_samples += bin.key[KEY_TROUBLED] ? bin.sums[SUM_SAMPLES] : 0;
	}
	candidate->rate = rate.part > 0 ? fraction_value(&rate) : NAN;
	if (!isnan(candidate->rate))
		name_data(candidate, histogram, KEY_DATA, rate.part, troubled_samples);
	/* A member may lead although it is spread over many heap blocks. */
	if (!isnan(candidate->rate) && !candidate->data[0])
		name_data(candidate, histogram, KEY_DATA_OF_ANY_BLOCK, rate.part, troubled_samples);
	if (!isnan(candidate->rate) && detail->needs_caller)
		name_caller(candidate, histogram, rate.part);
	where_free(detail->troubled);
	where_free(detail->among);
}

int candidates_add_details(const struct selection *selection, struct candidate *candidates,
			   size_t count, struct zibs_error *err)
{
	struct scan scan = { selection, .most_samples = DETAIL_SAMPLES };
	struct detail details[FINDINGS_MAX];
	size_t error_at;

	for (size_t i = 0; i < count; i++) {
		const struct rule *rule = candidates[i].rule;

		candidates[i].rate = NAN;
		if (!rule->among)
			continue;
		details[i] =
			(struct detail){ &candidates[i], where_parse(rule->where, &error_at, NULL),
					 where_parse(rule->among, &error_at, NULL) };
		details[i].needs_caller = needs_caller(selection, &candidates[i]);
		if (!details[i].needs_caller && !candidates[i].own.symbol)
			candidates[i].own.symbol = candidates[i].code.symbol;
		scan_add(&scan, &(struct collector){
					.regs = 1U << ZIBS_OP_LIN_ADDR |
						(details[i].needs_caller ? ZIBS_WANT_STACKS : 0),
					.shapes = { { KEY_WORDS, WEIGHT_SUMS } },
					.add = add_tile,
					.finish = conclude,
					.arg = &details[i] });
	}
	return scan_run(&scan, err);
}
