// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "base/diag.h"
#include "base/intern.h"
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/options.h"
#include "output/progress.h"
#include "output/terminal.h"
#include "views/diff/diff_stat.h"
#include "views/diff/document.h"
#include "views/page/diff_page.h"

#define ROWS_ON_A_TERMINAL 10
#define SIDES_REMEDY "write `zibs diff OLD NEW`, or `zibs diff OLD... --vs NEW...`"

struct options {
	struct selection_options selection; /* its paths are those before, then those after */
	size_t before_count;
	struct diff_stat_options stat;
	bool has_keys;
	const struct writer *writer;
	const char *html;
	struct field_list keys;
	const char *weight;
	struct row_limit limit;
	bool gate;
	double gate_percent;
};

static void parse_keys(void *arg, const char *text)
{
	struct options *options = arg;
	struct field_list *keys = &options->keys;

	options->has_keys = true;
	parse_fields_or_exit(keys, "--sort", text);
	if (keys->count > DIFF_MAX_KEYS)
		exit(fail_usage("name fewer", "--sort takes at most %d fields", DIFF_MAX_KEYS));
	for (size_t i = 0; i < keys->count; i++) {
		int field = keys->fields[i];

		if (field_info(field)->type == ZIBS_TYPE_ADDRESS || field == ZIBS_FIELD_TIME)
			exit(fail_usage(
				"sort by what lasts, such as symbol, dso, comm or level",
				"--sort: %s differs between builds or runs, so rows would not match",
				field_info(field)->name));
	}
}

static void settle_sides(struct options *options)
{
	struct input_options *input = &options->selection.input;
	const GArray *cuts = options->stat.cuts;

	if (options->stat.names || options->stat.svg || options->stat.pdf)
		exit(fail_usage("save some with `zibs stat -o NAME.json`",
				"-M, --svg and --pdf are for results of `zibs stat`"));
	if (cuts->len > 1)
		exit(fail_usage(SIDES_REMEDY, "--vs was given twice"));
	if (!cuts->len && !input->path_count) {
		input->paths[input->path_count++] = INPUT_DEFAULT ".old";
		input->paths[input->path_count++] = INPUT_DEFAULT;
	}
	if (!cuts->len && input->path_count > SIDES)
		exit(fail_usage(SIDES_REMEDY, "of %zu files, which are the old and which the new?",
				input->path_count));
	options->before_count = cuts->len ? g_array_index(cuts, size_t, 0) : 1;
	if (!options->before_count || options->before_count == input->path_count)
		exit(fail_usage(SIDES_REMEDY, "there is nothing to compare with"));
}

static void start_side(void *field, const char *text G_GNUC_UNUSED)
{
	struct options *options = field;

	g_array_append_val(options->stat.cuts, options->selection.input.path_count);
}

static void add_metrics(void *field, const char *list)
{
	const char **names = field;

	*names = *names ? intern_printf("%s,%s", *names, list) : list;
}

static void parse_diff_weight(void *field, const char *text)
{
	const char **metric = field;

	parse_weight(metric, text);
	if (g_strcmp0(*metric, "wall_share"))
		exit(fail_usage("leave it out: every figure of the events is compared",
				"diff takes no --weight but wall"));
}

static void parse_gate(void *field, const char *text)
{
	struct options *options = field;

	options->gate = true;
	if (!quantity_parse_percent(text, &options->gate_percent))
		exit(fail_usage(quantity_remedy(text, "write it like 5 or 2.5%"),
				"--fail-above '%s' is not a percentage", text));
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ "vs", 0, NULL, "Stands between several runs before and several after",
	  OPT_CALL(start_side) },
	{ "fail-above", 0, "PCT",
	  "Exit with 3 if a figure has surely grown by over PCT percent, with 4 if a total may have, and with 1 if a run failed",
	  OPT_CALL(parse_gate) },
	{ "sort", 's', "FIELDS", "Match rows by these fields (default symbol,dso)",
	  OPT_CALL(parse_keys), .late = true },
	{ "weight", 0, "wall", "Compare the wall time of `record --off-cpu`, and no other event",
	  OPT_PARSE(struct options, weight, parse_diff_weight) },
	{ "limit", 'l', "N",
	  "At most N rows for each figure, or 0 for all (default: " G_STRINGIFY(
		  ROWS_ON_A_TERMINAL) " as text on a terminal, else all)",
	  OPT_LIMIT(struct options, limit) },
	{ "html", 0, "FILE",
	  "Write one page for a browser: a differential flame graph and the table of changes",
	  OPT_TEXT(struct options, html) },
	{ OPT_INCLUDE(struct options, selection.input, arguments_options) },
	{ OPT_HEADING("For results of `zibs stat -o NAME.json`:", 1) },
	{ "metric", 'M', "LIST",
	  "Only these metrics and events; --fail-above judges them (default: seconds)",
	  OPT_PARSE(struct options, stat.names, add_metrics) },
	{ "svg", 0, "FILE", "Draw bar charts too", OPT_TEXT(struct options, stat.svg) },
	{ "pdf", 0, "FILE", "The same charts, a page for each group of metrics",
	  OPT_TEXT(struct options, stat.pdf) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
	.args_doc = "[OLD NEW]\nOLD... --vs NEW...\nSTAT.json...",
	.doc = "Show what changed, in time, ops and latency. The default is " INPUT_DEFAULT
	       ".old against " INPUT_DEFAULT "."
	       "\vExamples:\n"
	       "  zibs diff before.bin after.bin\n"
	       "  zibs diff --html change.html before.bin after.bin\n"
	       "  zibs diff --fail-above 5 old-*.bin --vs new-*.bin\n"
	       "  zibs diff gcc.json clang.json lto.json --svg builds.svg",
};

static void print_diff(const struct diff *diff, const struct options *options)
{
	g_autoptr(Doc) document = doc_new(options->writer);
	bool cut = !options->limit.given && doc_is_for_people(document) && terminal_width();

	diff_document(document, diff, cut ? ROWS_ON_A_TERMINAL : options->limit.rows);
	if (options->gate)
		doc_print(document);
	else
		doc_print_paged(document);
}

static int open_side(const struct options *options, enum side side, GArray **inputs)
{
	const struct input_options *all = &options->selection.input;
	g_autofree struct input_options *own = g_memdup2(all, sizeof(*all));
	size_t first = side == BEFORE ? 0 : options->before_count;

	own->path_count = side == BEFORE ? options->before_count : all->path_count - first;
	memcpy(own->paths, all->paths + first, own->path_count * sizeof(*own->paths));
	return input_open_all(own, inputs);
}

static int compare_recordings(const struct options *options)
{
	g_autoptr(GArray) before = NULL;
	g_autoptr(GArray) after = NULL;
	int status = open_side(options, BEFORE, &before) ?: open_side(options, AFTER, &after);
	struct diff_query query;
	struct zibs_error err;
	struct diff diff;

	if (status)
		return status;
	query = (struct diff_query){
		.inputs = { (struct input *)before->data, (struct input *)after->data },
		.counts = { before->len, after->len },
		.keys = options->keys,
		.event = options->selection.event,
		.where = options->selection.where,
		.symfs = options->selection.input.symfs,
		.progress = progress_show,
	};
	if (diff_build(&diff, &query, &err))
		status = fail_error(&err);
	else if (options->html)
		status = diff_page_write(&diff,
					 options->limit.given ? options->limit.rows ?: SIZE_MAX : 0,
					 options->html);
	else
		print_diff(&diff, options);
	if (!status && options->gate)
		status = diff_gate(&diff, options->gate_percent);
	diff_release(&diff);
	return status;
}

static int compare_results(struct options *options)
{
	const struct selection_options *selection = &options->selection;

	if (options->has_keys || options->weight || options->limit.given || selection->event ||
	    selection->where || selection->input.time_text || options->html)
		return fail_usage(
			"-M picks metrics and events",
			"--sort, --weight, --limit, -e, --where, --time and --html are for recordings");
	options->stat.input = &selection->input;
	options->stat.writer = options->writer;
	options->stat.gate = options->gate ? options->gate_percent : NAN;
	return diff_stat_run(&options->stat);
}

static int run(int argc, char **argv)
{
	g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(size_t));
	struct options options = { .keys = { { FIELD_SYMBOL, FIELD_DSO }, 2 }, .stat.cuts = cuts };
	int status;

	options_parse(&syntax, argc, argv, &options);
	if (options.html && !writer_is_for_people(options.writer))
		exit(fail_usage("give one of them", "--html, --csv and --json exclude each other"));
	if (!options.html)
		options.selection.input.hides_arguments = false;
	if (diff_stat_applies(&options.selection.input)) {
		status = compare_results(&options);
	} else {
		settle_sides(&options);
		choose_event_for(&options.selection, options.weight, &options.keys);
		status = compare_recordings(&options);
	}
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("diff", run, &syntax, "Show what changed between recordings, or results of stat");
