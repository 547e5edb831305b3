// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/lookup_options.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "output/progress.h"
#include "query/profile/function_choice.h"
#include "views/annotate/document.h"
#include "views/report/document.h"

#define MATCHES_SHOWN 10

struct options {
	struct selection_options selection;
	const struct writer *writer;
	struct query query;
	struct annotation_style style;
	const char *function;
	bool intel;
	struct row_limit limit;
};

/* A program and its hottest function often have one name, so that a file exists says little. */
static bool names_a_recording(const char *word)
{
	struct zibs_reader *reader = NULL;
	bool is_file = g_file_test(word, G_FILE_TEST_IS_REGULAR);

	if (!strcmp(word, "-") || g_str_has_suffix(word, ".bin") ||
	    g_str_has_suffix(word, ".zip") ||
	    (strpbrk(word, "./") && g_file_test(word, G_FILE_TEST_EXISTS)))
		return true;
	if (!is_file || zibs_reader_open(word, &reader, NULL))
		return false;
	zibs_reader_close(reader);
	return true;
}

static void set_function(void *field, const char *name)
{
	const char **function = field;

	if (*function)
		exit(fail_usage("name one, or give a pattern such as 'hash_*'",
				"'%s' is a second function, or a recording that is not there",
				name));
	*function = name;
}

static bool names_a_function(const void *function, const char *word)
{
	return !names_a_recording(word) &&
	       !(*(const char *const *)function && g_file_test(word, G_FILE_TEST_EXISTS));
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ OPT_INCLUDE(struct options, selection.input.lookup, sources_options) },
	{ "symbol", 's', "FUNCTION", "The function, where it could be taken for a file",
	  OPT_PARSE(struct options, function, set_function) },
	{ "weight", 0, "FIGURE",
	  "Rank functions by time (the default), ops, latency, or a figure such as mispredictions",
	  OPT_WEIGHT(struct options, query.rank_by) },
	{ "limit", 'l', "N",
	  "At most N functions, or 0 for all (default: the hottest, or " G_STRINGIFY(
		  MATCHES_SHOWN) " that match)",
	  OPT_LIMIT(struct options, limit) },
	{ "source", 0, NULL, "List source lines in place of instructions",
	  OPT_FLAG(struct options, style.source) },
	{ "full", 0, NULL, "Also list long stretches with next to no samples",
	  OPT_FLAG(struct options, style.whole) },
	{ "intel", 0, NULL, "Intel's syntax in place of AT&T's", OPT_FLAG(struct options, intel) },
	{ "stdio", 0, NULL, NULL, OPT_IGNORED },
	{ OPT_PARSE(struct options, function, set_function), .accepts = names_a_function },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FUNCTION] [FILE...]",
	.doc = "Show a function's source and instructions, each with its share, misses, latency and mispredictions. FUNCTION is a name, or a pattern; without it, the hottest."
	       "\vExamples:\n"
	       "  zibs annotate --weight latency\n"
	       "  zibs annotate 'hash_*' --source --source-dir ~/app\n"
	       "  zibs annotate cart::add --csv run.zip > add.csv",
};

static void print_annotations(const struct profile *profile, const GPtrArray *annotations,
			      const struct function_choice *choice, size_t left_out,
			      const struct options *options)
{
	g_autoptr(Doc) doc = doc_new(options->writer);
	struct annotation_style style = options->style;

	annotations_add_notes(doc, profile, annotations, !options->function);
	if (choice->inlined)
		doc_note(doc, "inlined", "%s was inlined; these are the functions that it ran in.",
			 options->function);
	if (left_out && options->function)
		doc_note(doc, "more_functions",
			 "%zu more that match are left out; --limit 0 shows all.", left_out);
	style.width = terminal_width();
	annotations_document(doc, annotations, &style);
	doc_print_paged(doc);
}

static int annotate_event(const struct profile *profile, const struct event_profile *event,
			  const struct options *options)
{
	size_t limit = options->limit.given ? options->limit.rows :
		       options->function    ? MATCHES_SHOWN :
					      1;
	struct annotation_query query = {
		.profile = profile, .event = event, .intel = options->intel, .running_kernel = true
	};
	g_autoptr(GPtrArray) annotations = NULL;
	struct function_choice choice;
	struct zibs_error err;

	if (!functions_choose(&choice, profile, event, options->function, &err)) {
		query.rows = (const void *)choice.rows->pdata;
		query.row_count = MIN(limit ?: SIZE_MAX, choice.rows->len);
		annotations = annotations_build(&query, &err);
	}
	if (annotations)
		print_annotations(profile, annotations, &choice, choice.rows->len - query.row_count,
				  options);
	g_ptr_array_unref(choice.rows);
	return annotations ? 0 : fail_error(&err);
}

/* Of the events that have samples and the figure to rank by, if any, IBS Op says the most. */
static const struct event_profile *pick_event(const struct profile *profile, const char *figure)
{
	const struct event_profile *best = NULL;

	for (size_t at = 0; at < profile->event_count; at++) {
		const struct event_profile *event = &profile->events[at];

		if (event->row_count && (!best || event->event->kind < best->event->kind) &&
		    (!figure || !isnan(profile_metric(event, &event->total,
						      tally_plan_find(&event->plan, figure)))))
			best = event;
	}
	return best;
}

static int annotate_profile(const struct profile *profile, const struct options *options)
{
	const struct event_profile *event = pick_event(profile, options->query.rank_by);
	g_auto(GStrv) notes = NULL;

	if (event)
		return annotate_event(profile, event, options);
	if (pick_event(profile, NULL))
		return fail(
			"leave out --weight, or record with IBS and no filter: `zibs record --op`",
			"--weight: these samples have no %s", options->query.rank_by);
	notes = profile->event_count ? report_notes(profile, profile->events) : NULL;
	return fail(notes ? *notes : NULL, "there are no samples to annotate");
}

static int annotate_selection(const struct selection *selection, const struct options *options)
{
	struct profile profile = { 0 };
	struct zibs_error err;
	int status;

	if (profile_build(&profile, selection, &options->query, &err))
		status = fail_error(&err);
	else
		status = annotate_profile(&profile, options);
	profile_release(&profile);
	return status;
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
	status = opened_init_all(&opened, &options.selection) ?:
			 annotate_selection(&opened.selection, &options);
	opened_release(&opened);
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("annotate", run, &syntax,
	       "Show a function's source and instructions, with their figures");
