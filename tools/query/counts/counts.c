// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "query/counts/blocks.h"

static const struct function *symbol_at(const struct build *build, uint64_t offset)
{
	return symbolizer_function(build->symbolizer,
				   &(struct zibs_location){ build->index, offset });
}

const struct function *counts_symbol_at(const struct counts *counts, uint64_t address,
					uint64_t *into)
{
	const struct function *symbol;
	uint64_t offset;

	if (!address || !object_offset(counts->object, address, &offset))
		return NULL;
	symbol = symbol_at(counts->build, offset);
	*into = symbol ? offset - symbol->start : 0;
	return symbol;
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return ZIBS_COMPARE(a->offset, b->offset)	      ?:
		       ZIBS_COMPARE(a->distance, b->distance) ?:
								ZIBS_COMPARE(a->flags, b->flags);
}

/* As when gcc has moved a part of a function away, which jumps back into the middle of the rest. */
static GHashTable *find_entries(const struct build *build, const GArray *sites)
{
	GHashTable *entered = g_hash_table_new(NULL, NULL);

	for_each_in(const struct site, site, sites) {
		uint64_t target = site->offset + site->distance;

		if (site->distance && symbol_at(build, target) != symbol_at(build, site->offset))
			g_hash_table_add(entered, GSIZE_TO_POINTER(target));
	}
	return entered;
}

/* Return: as blocks_estimate(). A function that is not all instructions is left out. */
static double add_function(struct counts *counts, const struct function *symbol,
			   const struct function_samples *samples)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(counts->object);
	struct counted_function function = { symbol };
	double misplaced;

	if (!symbol || !symbol->size ||
	    !object_address(counts->object, symbol->start, &function.address) ||
	    !code_read_range(&function.code, counts->object, function.address, symbol->size))
		return 0;
	misplaced = blocks_estimate(&function, samples);
	g_array_append_val(counts->functions, function);
	return misplaced;
}

static void add_functions(struct counts *counts, bool of_ops)
{
	const struct build *build = counts->build;
	g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(struct site));
	struct function_samples samples = { .period = build->periods / (double)build->samples,
					    .of_ops = of_ops };
	const struct site *end;
	double misplaced = 0, counted = 0;

	g_array_append_vals(sites, build->sites.entries, build->sites.count);
	g_array_sort(sites, compare_sites);
	samples.entered = find_entries(build, sites);
	samples.end = (const void *)sites->data;
	for (end = samples.end + sites->len; samples.end < end;) {
		const struct function *symbol = symbol_at(build, samples.end->offset);

		samples.sites = samples.end;
		while (samples.end < end && symbol_at(build, samples.end->offset) == symbol)
			samples.end++;
		misplaced += add_function(counts, symbol, &samples);
	}
	g_hash_table_unref(samples.entered);
	for_each_in(const struct counted_function, function, counts->functions)
		counted += function->samples;
	counts->counted_share = counted / (double)build->samples;
	counts->sampling_error = counted ? misplaced / counted : 1;
	/* Where periods differ, the few samples with long ones decide the error. */
	counts->sampling_error *= sqrt(build->squares * (double)build->samples) / build->periods;
}

static void release_function(void *item)
{
	struct counted_function *function = item;

	code_release(&function->code);
	g_array_unref(function->blocks);
	g_array_unref(function->edges);
}

int counts_estimate(struct counts *counts, const struct build *build, bool of_ops,
		    struct zibs_error *err)
{
	const char *name = build->binary->name;
	struct zibs_error why;

	*counts = (struct counts){ build, symbolizer_object(build->symbolizer, build->index, &why),
				   g_array_new(FALSE, FALSE, sizeof(struct counted_function)) };
	g_array_set_clear_func(counts->functions, release_function);
	if (!counts->object)
		return zibs_fail(err, -ENOENT, why.remedy, "cannot read %s: %s", name, why.cause);
	if (!object_is_x86_64(counts->object))
		return zibs_fail(err, -ENOTSUP, "record a build for x86-64",
				 "zibs cannot decode the instructions of %s", name);
	add_functions(counts, of_ops);
	if (!counts->counted_share)
		return zibs_fail(err, -ENODATA, "give --symfs the directory of its debug file",
				 "no sample of %s lies in a known function", name);
	return 0;
}

void counts_release(struct counts *counts)
{
	g_clear_pointer(&counts->functions, g_array_unref);
}
