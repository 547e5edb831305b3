// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "output/progress.h"
#include "views/c2c/document.h"

#define LINES_AS_TEXT 10
#define HOW_TO_RECORD "record with IBS: `zibs record --op`; or without it, use `perf c2c record`"

struct options {
	struct selection_options selection;
	const struct writer *writer;
	struct row_limit limit;
};

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ "limit", 'l', "N",
	  "At most N cache lines, or 0 for all (default: " G_STRINGIFY(
		  LINES_AS_TEXT) " as text, else all)",
	  OPT_LIMIT(struct options, limit) },
	{ "stdio", 0, NULL, NULL, OPT_IGNORED },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FILE]",
	.doc = "Show the cache lines that cores contend for: who reads and writes which bytes, and "
	       "whether the sharing is false or true. It reads any Op recording."
	       "\vExamples:\n"
	       "  zibs record -- ./server && zibs c2c\n"
	       "  zibs record -a --duration 5 && zibs c2c --where '!kernel' --csv\n"
	       "  zibs c2c perf.data",
};

/* Return: 0, or the exit status after a message. */
static int check_events(const struct selection *selection)
{
	const char *name = "this recording";

	for (uint32_t i = 0; i < selection->event_count; i++) {
		if (!selection->wanted[i])
			continue;
		if (field_applies(ZIBS_FIELD_DATA_ADDR, selection->events[i].kind))
			return 0;
		name = selection->events[i].name;
	}
	return fail(HOW_TO_RECORD,
		    "samples of %s have no data addresses, so they show no contention", name);
}

/* Another tool's events may or may not have what it takes, and only their samples tell. */
static bool lacks_addresses(const struct c2c_profile *c2c)
{
	const struct selection *selection = c2c->selection;

	if (c2c->addressed)
		return false;
	for (uint32_t i = 0; i < selection->event_count && !c2c->accesses; i++)
		if (selection->events[i].kind == ZIBS_EVENT_OP || selection->where ||
		    !time_span_is_all(&selection->inputs[0].span))
			return false;
	return true;
}

static void print_lines(const struct c2c_profile *c2c, const struct writer *writer)
{
	g_autoptr(Doc) doc = doc_new(writer);

	c2c_document(doc, c2c);
	doc_print_paged(doc);
}

static int show_selection(const struct selection *selection, const struct options *options)
{
	struct c2c_query query = { .limit = options->limit.rows, .progress = progress_show };
	struct c2c_profile c2c;
	struct zibs_error err;
	int status = check_events(selection);

	if (status)
		return status;
	if (!options->limit.given && writer_is_for_people(options->writer))
		query.limit = LINES_AS_TEXT;
	if (c2c_find(&c2c, selection, &query, &err) || c2c_name(&c2c, &err))
		status = fail_error(&err);
	else if (lacks_addresses(&c2c))
		status = fail(HOW_TO_RECORD, "%s has no load or store with a data address",
			      selection->inputs[0].name);
	else
		print_lines(&c2c, options->writer);
	c2c_profile_release(&c2c);
	return status;
}

static int run(int argc, char **argv)
{
	struct options options = { 0 };
	struct opened opened = { 0 };
	int status;

	options_parse(&syntax, argc, argv, &options);
	status = opened_init(&opened, &options.selection);
	status = status ?: show_selection(&opened.selection, &options);
	opened_release(&opened);
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("c2c", run, &syntax, "Show contended cache lines, and tell false sharing from true");
