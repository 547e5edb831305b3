// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The sampled functions for a linker, a symbol a line. Those with the most samples for each byte
 * come first, so that the fewest pages hold the most of the run.
 */
#include "base/diag.h"
#include "lib/errors.h"
#include "lib/util.h"
#include "query/counts/counts.h"
#include "symbols/binary/sources.h"
#include "views/export/export.h"

static double density(const struct counted_function *function)
{
	return function->samples / (double)function->symbol->size;
}

static int compare_densities(const void *left, const void *right)
{
	return ZIBS_COMPARE(density(right), density(left));
}

static int write_order(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	const struct counts *counts = job->counts;
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct counted_function));
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);

	g_array_append_vals(functions, counts->functions->data, counts->functions->len);
	g_array_sort(functions, compare_densities);
	for_each_in(const struct counted_function, function, functions) {
		const char *name = function->symbol->linkage_name;
		g_autofree char *safe = terminal_safe(name);

		/* A linker knows no name that zibs made up, and orders all namesakes at once. */
		if (!unnamed_function_binary_length(name) && !g_str_has_suffix(name, "@plt") &&
		    g_hash_table_add(listed, (void *)name))
			fprintf(to, "%s\n", safe);
	}
	if (!g_hash_table_size(listed))
		return zibs_fail(err, -ENODATA, "give --binary a copy that is not stripped",
				 "the sampled functions of %s have no symbols",
				 counts->build->binary->name);
	return 0;
}

DEFINE_EXPORT_FORMAT(.name = "order", .default_output = "out.order",
		     .help = "for lld's --symbol-ordering-file", .flags = EXPORT_COUNTS,
		     .write = write_order);
