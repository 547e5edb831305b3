// SPDX-License-Identifier: GPL-2.0-or-later
/* A second look at the samples of the few places that findings name, with their addresses. */
#include <math.h>

#include "symbols/jit_history.h"
#include "views/findings/parts.h"

#define LEAST_SEEN 20 /* samples, for a fraction */
#define SMALL_PAGE 4096

struct fraction {
	uint64_t samples;
	double part;
	double whole;
};

struct sight {
	struct suspect *suspect;
	const struct function *function; /* in the suspect's input, or NULL */
	struct where *troubled;
	struct where *among;
	struct fraction rate;
	struct fraction small_pages;
	struct map data; /* struct data_names -> the periods of its troubled samples */
};

struct look {
	const struct selection *selection;
	struct sight sights[FINDINGS_MAX];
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
static bool is_at(const struct suspect *suspect, struct resolver *resolver)
{
	const struct code_names *code;
	uint64_t line;

	if (suspect->spread)
		return true;
	code = &resolver_place(resolver)->names;
	return code->symbol == suspect->code.symbol && code->dso == suspect->code.dso &&
	       (!suspect->line ||
		(resolver_get(resolver, FIELD_LINE, &line) && field_text(line) == suspect->line));
}

/* Spares looking up the names of nearly all samples. */
static bool is_elsewhere(const struct look *look, const struct sight *sight,
			 const struct scan_block *block, const struct zibs_sample *sample)
{
	struct zibs_location location;

	return sight->function && block->input == &look->selection->inputs[sight->suspect->input] &&
	       (!zibs_cursor_locate(block->resolver->cursor, sample, sample->ip, &location) ||
		location.binary != sight->suspect->worst->key[0] ||
		jit_address(location.offset - sight->function->start) >= sight->function->size);
}

static void see(struct sight *sight, struct resolver *resolver)
{
	const struct zibs_sample *sample = resolver->sample;
	const struct suspect *suspect = sight->suspect;
	const struct rule *rule = suspect->rule;
	double period = (double)sample->period;
	uint64_t value;
	bool troubled;

	if (sample->event->kind != rule->kind || !is_at(suspect, resolver) ||
	    !where_holds(sight->among, resolver))
		return;
	troubled = where_holds(sight->troubled, resolver);
	fraction_add(&sight->rate, troubled, period);
	/* Before Zen 5 a walk tells no size, and an L2 TLB hit is the best witness of one. */
	if (rule->flags & RULE_PAGES && zibs_sample_get(sample, ZIBS_FIELD_TLB, &value) &&
	    value != ZIBS_TLB_L1 && zibs_sample_get(sample, ZIBS_FIELD_PAGE_SIZE, &value))
		fraction_add(&sight->small_pages, value == SMALL_PAGE, period);
	if (troubled && rule->flags & RULE_DATA && !suspect->spread) {
		value = (uintptr_t)resolver_data(resolver);
		*(double *)map_get(&sight->data, &value, 1) += period;
	}
}

static void visit(const struct scan_block *block, size_t thread G_GNUC_UNUSED, void *arg)
{
	struct resolver *resolver = block->resolver;
	struct look *look = arg;

	for (const struct zibs_sample *at = block->samples; at < block->samples + block->count;
	     at++) {
		resolver_set_tile(resolver, at, 1);
		if (!findings_can_use(at->event) ||
		    !selection_holds(look->selection, block->input, resolver, at))
			continue;
		for (struct sight *sight = look->sights; sight < look->sights + look->count;
		     sight++)
			if (!is_elsewhere(look, sight, block, at))
				see(sight, resolver);
	}
}

static const struct function *function_of(const struct selection *selection,
					  const struct suspect *suspect)
{
	const uint64_t *key = suspect->worst->key;

	if (suspect->spread || key[0] == NO_BINARY)
		return NULL;
	return symbolizer_function(selection->symbolizers[suspect->input],
				   &(struct zibs_location){ key[0], key[1] });
}

static void conclude(struct sight *sight)
{
	struct suspect *suspect = sight->suspect;

	suspect->rate = sight->rate.part > 0 ? fraction_value(&sight->rate) : NAN;
	suspect->small_pages = fraction_value(&sight->small_pages);
	for (size_t i = 0; i < sight->data.count && !isnan(suspect->rate); i++) {
		double share = *(double *)map_value(&sight->data, i) / sight->rate.part;

		if (share > 0.5) {
			memcpy(&suspect->data, map_key(&sight->data, i), sizeof(uint64_t));
			suspect->data_share = share;
		}
	}
	where_free(sight->troubled);
	where_free(sight->among);
	map_release(&sight->data);
}

int suspects_look_closer(const struct selection *selection, struct suspect *suspects, size_t count,
			 struct zibs_error *err)
{
	struct look look = { .selection = selection };
	struct scan scan = {
		.selection = selection,
		.regs = ZIBS_WANT_ALL_REGS,
		.thread_count = 1,
		.visit = visit,
		.arg = &look,
		.most_samples = CLOSER_LOOK_SAMPLES,
	};
	size_t error_at;
	int status;

	for (struct suspect *suspect = suspects; suspect < suspects + count; suspect++) {
		struct sight *sight = &look.sights[look.count];

		suspect->rate = suspect->small_pages = NAN;
		if (!suspect->rule->among)
			continue;
		sight->suspect = suspect;
		sight->function = function_of(selection, suspect);
		sight->troubled = where_parse(suspect->rule->where, &error_at, NULL);
		sight->among = where_parse(suspect->rule->among, &error_at, NULL);
		map_init(&sight->data, 1, sizeof(double));
		look.count++;
	}
	status = look.count ? scan_run(&scan, err) : 0;
	for (size_t i = 0; i < look.count; i++)
		conclude(&look.sights[i]);
	return status;
}
