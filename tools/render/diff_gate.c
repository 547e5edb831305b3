// SPDX-License-Identifier: GPL-2.0-or-later
/* The outcome of --fail-above. */
#include <math.h>

#include "diag.h"
#include "render/diff.h"

#define MOST_NAMED 10

struct gate {
	const struct diff *diff;
	double percent;
	size_t failures;
	size_t doubts;
};

static char *name_row(const struct diff *diff, const struct figure *figure,
		      const struct diff_row *row)
{
	GString *name = g_string_new(diff_figure_words(figure).title);

	for (size_t i = 0; row->key && i < diff->query->keys.count; i++) {
		struct cell cell = diff_key_cell(diff, row, i);
		g_autofree char *text = cell_to_string(cell, FORMAT_TEXT);

		g_string_append_printf(name, "%s%s", i ? ", " : " of ",
				       cell.kind == CELL_NULL ? FIELD_NO_TEXT : text);
	}
	return g_string_free(g_string_append(name, row->key ? "" : " in all"), FALSE);
}

static void judge(struct gate *gate, const struct figure *figure, const struct diff_row *row)
{
	const struct interval *percent = &row->change.percent;
	g_autofree char *name = NULL;

	if (!diff_row_fails(figure, row, gate->percent)) {
		gate->doubts += diff_row_fails(figure, row, 0) && percent->value > gate->percent;
		return;
	}
	if (gate->failures++ >= MOST_NAMED)
		return;
	name = name_row(gate->diff, figure, row);
	if (isfinite(percent->value))
		note("regression: %s: %+.1f%%, and at least %+.1f%%", name, percent->value,
		     percent->low);
	else
		note("regression: %s: new", name);
}

/* A gate that could not look must not pass. */
static int check_judged(const struct diff *diff)
{
	bool any = false;

	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		if (figure->event && figure->spoiled)
			return fail(NULL, "--fail-above cannot judge %s: %s",
				    diff_figure_words(figure).title, figure->spoiled);
		any |= figure->total.samples[BEFORE] && figure->total.samples[AFTER];
	}
	return any ? 0 :
		     fail("record for longer, or check --where and --time",
			  "--fail-above cannot judge: a side has no samples");
}

int diff_gate(const struct diff *diff, double percent)
{
	struct gate gate = { .diff = diff, .percent = percent };
	int status;

	fflush(stdout);
	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		judge(&gate, figure, &figure->total);
		for (size_t row = 0; row < figure->row_count; row++)
			judge(&gate, figure, &figure->rows[row]);
	}
	if (gate.failures > MOST_NAMED)
		note("and %zu more regressions", gate.failures - MOST_NAMED);
	if (gate.failures)
		return EXIT_REGRESSION;
	status = check_judged(diff);
	if (!status)
		note("nothing is shown to have grown by over %g%% (%s)", percent,
		     diff_error_covered(diff));
	if (!status && gate.doubts)
		warning("%zu of the figures grew, and perhaps by more than that; more samples or runs would tell",
			gate.doubts);
	return status;
}
