// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/lookup_options.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "output/progress.h"
#include "output/text.h"
#include "output/tui/screen.h"
#include "views/browser/browser.h"
#include "views/findings/document.h"
#include "views/page/page.h"
#include "views/report/calls.h"
#include "views/report/imbalance.h"
#include "views/report/document.h"

#define ROWS_ON_A_TERMINAL 20
#define BRIEF_FINDINGS 3
#define LEAST_ROWS 5

struct options {
	struct selection_options selection;
	const struct writer *writer;
	const char *html;
	struct query query;
	bool has_weight;
	struct call_options calls;
	struct row_limit limit;
	bool verbose;
	bool tui;
};

/* The page's flame graph stands for the trees. */
static void check_html(struct options *options)
{
	if (options->writer != &text_writer)
		exit(fail_usage("give one of them", "--html, --csv and --json exclude each other"));
	if (options->calls.callers_of || options->calls.callees_of)
		exit(fail_usage("search the page's flame graph for the function",
				"--html excludes --callers and --callees"));
	options->calls.trees = TREES_NONE;
	if (options->calls.totals == TOTALS_SHOWN)
		options->calls.totals = TOTALS_WITH_CALLERS;
}

static void parse_keys(void *field, const char *text)
{
	struct field_list *keys = field;

	parse_fields_or_exit(keys, "--sort", text);
	if (keys->count > PROFILE_MAX_KEYS)
		exit(fail_usage("name fewer, or see every sample with `zibs script`",
				"--sort takes at most %d fields", PROFILE_MAX_KEYS));
}

static void set_weight(void *field, const char *text)
{
	struct options *options = field;

	options->has_weight = true;
	parse_weight(&options->query.rank_by, text);
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ OPT_INCLUDE(struct options, verbose, verbose_options) },
	{ "sort", 's', "FIELDS",
	  "A row for each value of these fields (default symbol,dso; +FIELD adds one); `zibs script --list-fields` lists them",
	  OPT_PARSE(struct options, query.keys, parse_keys), .late = true },
	{ "weight", 0, "FIGURE",
	  "Rank rows by time (the default), wall, ops, latency, or any column of --csv",
	  OPT_CALL(set_weight) },
	{ "limit", 'l', "N",
	  "At most N rows for each event, or 0 for all (default: on a terminal up to " G_STRINGIFY(
		  ROWS_ON_A_TERMINAL) ", as fit; else all)",
	  OPT_LIMIT(struct options, limit) },
	{ "html", 0, "FILE",
	  "Write one page for a browser: findings, flame graph, tables, source, latencies and timeline",
	  OPT_TEXT(struct options, html) },
	{ "tui", 0, NULL,
	  "Browse the report in the terminal, down to callers, source, instructions and data; h shows the keys",
	  OPT_FLAG(struct options, tui) },
	{ "stdio", 0, NULL, NULL, OPT_IGNORED },
	{ OPT_HEADING("For recordings with call stacks:", 1) },
	{ OPT_INCLUDE(struct options, calls, call_options) },
	{ OPT_HEADING("For --html:", 2) },
	{ OPT_INCLUDE(struct options, selection.input.lookup, sources_options) },
	{ OPT_INCLUDE(struct options, selection.input, arguments_options) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FILE...]",
	.doc = "Show where the time went, with ops, misses and mispredictions as the reasons. Several like recordings are added up."
	       "\vExamples:\n"
	       "  zibs report --tui\n"
	       "  zibs report --weight latency\n"
	       "  zibs report --where 'load && symbol ~ hash_*' --sort level\n"
	       "  zibs report --callers 'malloc*'\n"
	       "  zibs report --html profile.html\n"
	       "  zibs report --csv out.*.bin > profile.csv",
};

static int check_weight(const struct selection *selection, const char *name)
{
	if (!strcmp(name, "share"))
		return 0;
	for (uint32_t i = 0; i < selection->event_count; i++) {
		const struct zibs_event *event = &selection->events[i];

		for (const struct metric *metric = report_metrics; metric->name; metric++) {
			if (!selection->wanted[i] || strcmp(metric->name, name) != 0 ||
			    !(metric->kinds >> event->kind & 1))
				continue;
			if (metric->of.timer && event->kind != ZIBS_EVENT_TIMER &&
			    !selection->timer)
				return fail("leave out --weight, or record with no event named",
					    "--weight: there is no timer to give %s", name);
			if (!(metric->needs & NEEDS_NO_FILTER && zibs_event_is_filtered(event)))
				return 0;
			return fail("rank by share or latency, or record without the filter",
				    "--weight: the filter of %s spoils %s", event->name, name);
		}
	}
	return fail("leave out --weight, or record with IBS: `zibs record --op` or `--fetch`",
		    "--weight: these samples have no %s", name);
}

/* All that a report shows. Each part can be released while it is zeros. */
struct report {
	struct profile profile;
	struct report_calls calls;
	struct imbalance imbalance;
	struct findings findings;
	struct page_profiles page;
};

static size_t row_limit(const struct options *options)
{
	if (writer_is_for_people(options->writer) && !options->limit.given && terminal_width())
		return ROWS_ON_A_TERMINAL;
	return options->limit.rows;
}

static bool is_brief(const struct options *options)
{
	return writer_is_for_people(options->writer) && terminal_width() && !options->verbose;
}

static struct doc *new_document(const struct report *report, const struct options *options,
				size_t limit, size_t findings)
{
	struct doc *doc = doc_new(options->writer);
	/* Trees take the table's place where there is room for only one, or where one is named. */
	bool only_trees = doc_is_flat(doc) ? report->calls.graph_count :
					     report->calls.alone && doc_is_for_people(doc);
	bool findings_lead = is_brief(options) && !only_trees && report->findings.count;

	doc_set_brief(doc, is_brief(options));
	report_add_headline(doc, &report->profile);
	if (findings_lead)
		findings_document(doc, &report->findings, findings);
	if (only_trees)
		report_summary(doc, &report->profile);
	else
		report_document(doc, &report->profile, limit);
	report_calls_document(doc, &report->calls);
	if (!only_trees && !doc_is_flat(doc)) {
		imbalance_document(doc, &report->imbalance, limit);
		if (!findings_lead)
			findings_document(doc, &report->findings, findings);
	}
	if (is_brief(options) && options->writer == &text_writer) {
		if (only_trees || findings_lead)
			doc_break(doc);
		doc_paragraph(
			doc, STYLE_DIM, "More: -v for details and the legend, %s--tui to explore.",
			report->calls.forest && !report->calls.graph_count ? "-g for callers, " :
									     "");
	}
	return doc;
}

/* Unless the user has asked for more, rows and then findings give way until all is on the screen.
 */
static void print_report(const struct report *report, const struct options *options)
{
	bool must_fit = is_brief(options) && terminal_height() && !options->limit.given &&
			!report->calls.graph_count;
	size_t limit = row_limit(options);
	size_t findings = is_brief(options) ? BRIEF_FINDINGS : SIZE_MAX;
	g_autoptr(Doc) doc = new_document(report, options, limit, findings);

	while (must_fit && (limit > LEAST_ROWS || findings > 1) &&
	       text_line_count(doc, terminal_width()) >= terminal_height()) {
		if (limit > LEAST_ROWS)
			limit--;
		else
			findings--;
		doc_free(doc);
		doc = new_document(report, options, limit, findings);
	}
	doc_print_paged(doc);
}

static int conclude_findings(struct report *report, const struct selection_options *chosen,
			     struct zibs_error *err)
{
	const struct findings_options typed = { chosen->input.time_text, chosen->where_text,
						chosen->input.symfs };
	int ret = findings_conclude(&report->findings, &typed, err);

	if (selection_is_narrowed(report->profile.selection) &&
	    !profile_has_samples(&report->profile))
		report->findings.why_not = "Findings need samples, and none is selected.";
	return ret;
}

static int write_page(const struct report *report, const struct options *options)
{
	const struct page page = { .profile = &report->profile,
				   .findings = &report->findings,
				   .imbalance = &report->imbalance,
				   .limit = options->limit.given ? options->limit.rows ?: SIZE_MAX :
								   0,
				   .profiles = &report->page,
				   .where = options->selection.where_text };

	return page_write(&page, options->html);
}

static int build_report(struct report *report, const struct selection *selection,
			const struct options *options, struct zibs_error *err)
{
	struct scan scan = { selection, .progress = progress_show };
	bool table_only = writer_is_flat(options->writer);
	int ret;

	profile_collect(&report->profile, &scan, &options->query);
	if (!table_only) {
		findings_collect(&report->findings, &scan);
		imbalance_collect(&report->imbalance, &scan, &options->query);
	}
	if (options->html)
		page_profiles_collect(&report->page, &scan, &report->profile,
				      options->calls.no_inlines);
	report_calls_collect(&report->calls, &scan, &options->query, &options->calls,
			     writer_is_for_people(options->writer) && !is_brief(options),
			     options->html ? &report->page.flames : NULL);
	ret = scan_run(&scan, err);
	if (!ret && !table_only)
		ret = conclude_findings(report, &options->selection, err);
	if (ret)
		return ret;
	return report_calls_conclude(&report->calls, &report->profile, &options->calls,
				     row_limit(options), err);
}

/* The wall clock has the timer's samples too, and its table their share. So one table is enough. */
static void drop_repeated_timer(struct selection *selection)
{
	for (uint32_t i = 0; selection_wall(selection) && i < selection->event_count; i++)
		selection->wanted[i] &= selection->events[i].kind != ZIBS_EVENT_TIMER;
}

static int report_selection(struct selection *selection, const struct options *options)
{
	const struct query *query = &options->query;
	struct report report = { 0 };
	struct zibs_error err;
	int status = 0;

	if (!options->has_weight && !options->html)
		drop_repeated_timer(selection);
	if (selection_check_fields(selection, &query->keys, &err) ||
	    report_calls_check(&options->calls, selection, query, &err))
		return fail_error(&err);
	if (query->rank_by && check_weight(selection, query->rank_by))
		return EXIT_FAILURE;
	if (build_report(&report, selection, options, &err))
		status = fail_error(&err);
	else if (options->html)
		status = write_page(&report, options);
	else
		print_report(&report, options);
	page_profiles_release(&report.page);
	findings_release(&report.findings);
	imbalance_release(&report.imbalance);
	profile_release(&report.profile);
	report_calls_release(&report.calls);
	return status;
}

/* Return: whether the terminal will do. As in perf, one that cannot draw gets the plain report. */
static bool check_tui(const struct options *options)
{
	const struct input_options *input = &options->selection.input;

	if (options->html || options->writer != &text_writer)
		exit(fail_usage("give one of them",
				"--tui, --html, --csv and --json exclude each other"));
	for (size_t i = 0; i < input->path_count; i++) {
		const char *path = input->paths[i];

		if (!strcmp(path, "-") ||
		    (g_file_test(path, G_FILE_TEST_EXISTS) &&
		     !g_file_test(path, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)))
			exit(fail_usage(
				"save the recording in a file",
				"--tui reads its input again for each screen, so that cannot be a pipe"));
	}
	if (screen_check("--tui", "run it in one, as with `ssh -t`, or leave out --tui"))
		exit(EXIT_FAILURE);
	if (!screen_can_draw())
		note("this terminal cannot draw, so here is the plain report; set TERM for --tui");
	return screen_can_draw();
}

static int run(int argc, char **argv)
{
	struct options options = {
		.query = {
			.keys = { { FIELD_SYMBOL, FIELD_DSO }, 2 },
			.metrics = report_metrics,
			.progress = progress_show,
		},
	};
	struct opened opened = { 0 };
	int status;

	options_parse(&syntax, argc, argv, &options);
	if (options.tui && check_tui(&options)) {
		where_free(options.selection.where);
		return browser_run(argc, argv);
	}
	choose_event_for(&options.selection, options.query.rank_by, &options.query.keys);
	if (options.html)
		check_html(&options);
	else
		options.selection.input.hides_arguments = false;
	status = opened_init_all(&opened, &options.selection) ?:
			 report_selection(&opened.selection, &options);
	opened_release(&opened);
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("report", run, &syntax, "Show where the time went, and why");
