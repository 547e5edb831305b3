// SPDX-License-Identifier: GPL-2.0-or-later
/* The outcome of --fail-above. */
#include <math.h>

#include "base/diag.h"
#include "run/usage.h"
#include "views/diff/gate.h"
#include "views/diff/document.h"

#define MOST_NAMED 10

struct gate {
	const struct diff *diff;
	double percent;
	size_t regressions;
	size_t doubtful_totals;
	size_t doubtful_rows;
};

static char *name_row(const struct diff *diff, const struct figure *figure,
		      const struct diff_row *row)
{
	GString *name = g_string_new(diff_figure_words(figure).title);

	for (size_t i = 0; row->key && i < diff->query->keys.count; i++) {
		struct cell cell = diff_key_cell(diff, row, i);
		g_autofree char *text = writer_spell(&text_writer, cell);

		g_string_append_printf(name, "%s%s", i ? ", " : " of ",
				       cell.kind == CELL_NULL ? FIELD_NO_TEXT : text);
	}
	return g_string_free(g_string_append(name, row->key ? "" : " in all"), FALSE);
}

/* One run a side shows sampling error only, and equal runs differ by more in all but their work. */
static bool is_shown(const struct gate *gate, const struct figure *figure,
		     const struct diff_row *row)
{
	return diff_row_fails(figure, row, gate->percent) &&
	       (diff_run_count(gate->diff->query) > SIDES || diff_figure_counts_work(figure));
}

static void name_regression(const struct gate *gate, const struct figure *figure,
			    const struct diff_row *row)
{
	const struct interval *percent = &row->change.percent;
	g_autofree char *name = name_row(gate->diff, figure, row);

	if (isfinite(percent->value))
		note("regression: %s: %+.1f%%, and at least %+.1f%%", name, percent->value,
		     percent->low);
	else
		note("regression: %s: new", name);
}

static void name_doubt(const struct gate *gate, const struct figure *figure)
{
	double percent = figure->total.change.percent.value;
	g_autofree char *name = name_row(gate->diff, figure, &figure->total);

	if (isfinite(percent))
		note("perhaps a regression: %s: %+.1f%%", name, percent);
	else
		note("perhaps a regression: %s: new", name);
}

static void judge(struct gate *gate, const struct figure *figure, const struct diff_row *row)
{
	if (is_shown(gate, figure, row)) {
		if (gate->regressions++ < MOST_NAMED)
			name_regression(gate, figure, row);
		return;
	}
	if (!(row->change.percent.value > gate->percent))
		return;
	if (row == &figure->total) {
		gate->doubtful_totals++;
		name_doubt(gate, figure);
	} else {
		gate->doubtful_rows += diff_row_fails(figure, row, 0);
	}
}

/* Return: whether the runs can have done the same work. If not, it has said why. */
static bool check_commands(const struct diff_query *query)
{
	const struct input *whole = NULL, *partial = NULL;

	for (size_t run = 0; run < diff_run_count(query); run++) {
		const struct input *input = diff_run(query, run);
		uint64_t status = usage_read(input->reader).exit_status;

		if (status == ZIBS_UNKNOWN)
			partial = input;
		else if (gate_check_command(input->name, status))
			whole = input;
		else
			return false;
	}
	if (whole && partial)
		fail("record all in the same way, and let each command finish",
		     "--fail-above cannot judge: %s holds a whole command, and %s does not",
		     whole->name, partial->name);
	return !whole || !partial;
}

/* A gate that could not look must not pass. */
static int check_judged(const struct diff *diff)
{
	bool any = false;

	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		if (figure->event && figure->event != diff->timer && figure->spoiled)
			return fail(NULL, "--fail-above cannot judge %s: %s",
				    diff_figure_words(figure).title, figure->spoiled);
		any |= figure->total.samples[BEFORE] && figure->total.samples[AFTER];
	}
	return any ? 0 :
		     fail("record for longer, or check --where and --time",
			  "--fail-above cannot judge: a side has no samples");
}

static enum gate_outcome judge_all(const struct diff *diff, double percent)
{
	struct gate gate = { .diff = diff, .percent = percent };

	if (!check_commands(diff->query))
		return GATE_BLIND;
	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		judge(&gate, figure, &figure->total);
		for (size_t row = 0; row < figure->row_count; row++)
			judge(&gate, figure, &figure->rows[row]);
	}
	if (gate.regressions > MOST_NAMED)
		note("and %zu more regressions", gate.regressions - MOST_NAMED);
	if (gate.regressions)
		return GATE_REGRESSED;
	if (check_judged(diff))
		return GATE_BLIND;
	if (gate.doubtful_totals)
		return GATE_DOUBTFUL;
	note("no total has grown by over %g%%, and no row is shown to have (%s)", percent,
	     diff_error_covered(diff));
	if (gate.doubtful_rows)
		warning("%zu of the rows grew, and perhaps by more than that; more samples or runs would tell",
			gate.doubtful_rows);
	return GATE_PASSED;
}

int diff_gate(const struct diff *diff, double percent)
{
	fflush(stdout);
	return gate_finish(
		judge_all(diff, percent), percent,
		"record more runs, five a side or more, and give them as `old-*.bin --vs new-*.bin`");
}
