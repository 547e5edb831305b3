// SPDX-License-Identifier: GPL-2.0-or-later
/* A second pass over the samples of the few candidates, which adds their data and rates. */
#include <math.h>

#include "symbols/jit/jit_history.h"
#include "views/findings/parts.h"

#define LEAST_SEEN 20 /* samples, for a fraction */
#define SMALL_PAGE 4096

struct fraction {
	uint64_t samples;
	double part;
	double whole;
};

struct detail {
	struct candidate *candidate;
	const struct function *function; /* in the candidate's input, or NULL */
	struct where *troubled;
	struct where *among;
	struct fraction rate;
	struct fraction small_pages;
	struct map data; /* struct data_names -> the periods of its troubled samples */
};

struct detail_scan {
	const struct selection *selection;
	struct detail details[FINDINGS_MAX];
	size_t count;
};

static void fraction_add(struct fraction *fraction, bool in_part, double weight)
{
	fraction->samples++;
	fraction->part += in_part * weight;
	fraction->whole += weight;
}

static double fraction_value(const struct fraction *fraction)
{
	return fraction->samples >= LEAST_SEEN ? fraction->part / fraction->whole : NAN;
}

/* The line comes last, so that only the named function's debug info is read. */
static bool is_at(const struct candidate *candidate, struct resolver *resolver)
{
	const struct code_names *code;
	uint64_t line;

	if (candidate->spread)
		return true;
	code = &resolver_place(resolver)->names;
	return code->symbol == candidate->code.symbol && code->dso == candidate->code.dso &&
	       (!candidate->line ||
		(resolver_get(resolver, FIELD_LINE, &line) && field_text(line) == candidate->line));
}

/* Spares looking up the names of nearly all samples. */
static bool is_elsewhere(const struct detail_scan *pass, const struct detail *detail,
			 const struct scan_block *block, const struct zibs_sample *sample)
{
	struct zibs_location location;

	return detail->function &&
	       block->input == &pass->selection->inputs[detail->candidate->input] &&
	       (!zibs_cursor_locate(block->resolver->cursor, sample, sample->ip, &location) ||
		location.binary != detail->candidate->worst->key[0] ||
		jit_address(location.offset - detail->function->start) >= detail->function->size);
}

static void see(struct detail *detail, struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	const struct candidate *candidate = detail->candidate;
	const struct rule *rule = candidate->rule;
	double period = (double)sample->period;
	uint64_t value;
	bool troubled;

	if (sample->event->kind != rule->kind || !is_at(candidate, resolver) ||
	    !where_holds(detail->among, resolver))
		return;
	troubled = where_holds(detail->troubled, resolver);
	fraction_add(&detail->rate, troubled, period);
	/* Before Zen 5 a walk tells no size, and an L2 TLB hit is the best witness of one. */
	if (rule->flags & RULE_PAGES && zibs_sample_get(sample, ZIBS_FIELD_TLB, &value) &&
	    value != ZIBS_TLB_L1 && zibs_sample_get(sample, ZIBS_FIELD_PAGE_SIZE, &value))
		fraction_add(&detail->small_pages, value == SMALL_PAGE, period);
	if (troubled && rule->flags & RULE_DATA && !candidate->spread) {
		value = (uintptr_t)resolver_data(resolver);
		*(double *)map_get(&detail->data, &value, 1) += period;
	}
}

static void visit(const struct scan_block *block, size_t thread G_GNUC_UNUSED, void *arg)
{
	struct resolver *resolver = block->resolver;
	struct detail_scan *pass = arg;

	for (const struct zibs_sample *at = block->samples; at < block->samples + block->count;
	     at++) {
		resolver_set_tile(resolver, at, 1);
		if (!findings_can_use(at->event) ||
		    !selection_holds(pass->selection, block->input, resolver, at))
			continue;
		for (struct detail *detail = pass->details; detail < pass->details + pass->count;
		     detail++)
			if (!is_elsewhere(pass, detail, block, at))
				see(detail, resolver);
	}
}

static const struct function *function_of(const struct selection *selection,
					  const struct candidate *candidate)
{
	const uint64_t *key = candidate->worst->key;

	if (candidate->spread || key[0] == NO_BINARY)
		return NULL;
	return symbolizer_function(selection->symbolizers[candidate->input],
				   &(struct zibs_location){ key[0], key[1] });
}

static void conclude(struct detail *detail)
{
	struct candidate *candidate = detail->candidate;

	candidate->rate = detail->rate.part > 0 ? fraction_value(&detail->rate) : NAN;
	candidate->small_pages = fraction_value(&detail->small_pages);
	for (size_t i = 0; i < detail->data.count && !isnan(candidate->rate); i++) {
		double share = *(double *)map_value(&detail->data, i) / detail->rate.part;

		if (share > 0.5) {
			memcpy(&candidate->data, map_key(&detail->data, i), sizeof(uint64_t));
			candidate->data_share = share;
		}
	}
	where_free(detail->troubled);
	where_free(detail->among);
	map_release(&detail->data);
}

int candidates_add_details(const struct selection *selection, struct candidate *candidates,
			   size_t count, struct zibs_error *err)
{
	struct detail_scan pass = { .selection = selection };
	struct scan scan = {
		.selection = selection,
		.regs = ZIBS_WANT_ALL_REGS,
		.thread_count = 1,
		.visit = visit,
		.arg = &pass,
		.most_samples = DETAIL_SAMPLES,
	};
	size_t error_at;
	int status;

	for (struct candidate *candidate = candidates; candidate < candidates + count;
	     candidate++) {
		struct detail *detail = &pass.details[pass.count];

		candidate->rate = candidate->small_pages = NAN;
		if (!candidate->rule->among)
			continue;
		detail->candidate = candidate;
		detail->function = function_of(selection, candidate);
		detail->troubled = where_parse(candidate->rule->where, &error_at, NULL);
		detail->among = where_parse(candidate->rule->among, &error_at, NULL);
		map_init(&detail->data, 1, sizeof(double));
		pass.count++;
	}
	status = pass.count ? scan_run(&scan, err) : 0;
	for (size_t i = 0; i < pass.count; i++)
		conclude(&pass.details[i]);
	return status;
}
