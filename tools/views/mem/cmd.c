// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/nearest.h"
#include "cli/command.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "output/progress.h"
#include "views/mem/document.h"

#define ROWS_AS_TEXT 10
#define WIDE_CELLS 120
#define TABLE_NAMES "sites, levels, histogram, tlb, nodes, data and layout"

struct options {
	struct selection_options selection;
	const struct writer *writer;
	struct memory_view view;
	struct row_limit limit;
	const char *struct_name;
	bool verbose;
};

static unsigned int table_from_name(const char *name)
{
	g_autofree char *remedy = NULL;

	for (int which = 0; which < MEMORY_TABLES; which++)
		if (!g_ascii_strcasecmp(name, memory_table_names[which]))
			return 1U << which;
	remedy = suggest_nearest(name, memory_table_names, "the tables are " TABLE_NAMES);
	exit(fail_usage(remedy, "--show: there is no table '%s'", name));
}

static unsigned int parse_tables(const char *text)
{
	g_auto(GStrv) names = g_strsplit_set(text, ", ", -1);
	unsigned int tables = 0;

	for (char **name = names; *name; name++)
		tables |= **name ? table_from_name(*name) : 0;
	return tables ?: table_from_name(text);
}

static void fill_in_defaults(struct options *options)
{
	struct memory_view *view = &options->view;

	if (!view->tables && options->struct_name)
		view->tables = 1U << MEMORY_LAYOUT;
	if (!view->tables)
		view->tables = writer_is_flat(options->writer) ? 1U << MEMORY_SITES :
								 (1U << MEMORY_TABLES) - 1;
	if (writer_is_flat(options->writer) && view->tables & (view->tables - 1))
		exit(fail_usage("give --show one name, or use --json", "CSV holds only one table"));
	view->narrow = writer_is_for_people(options->writer) && terminal_width() &&
		       terminal_width() < WIDE_CELLS;
	view->limit = options->limit.rows;
	if (!options->limit.given && writer_is_for_people(options->writer) && !options->struct_name)
		view->limit = ROWS_AS_TEXT;
}

static void add_tables(void *tables, const char *text)
{
	*(unsigned int *)tables |= parse_tables(text);
}

static void set_struct(void *name, const char *text)
{
	g_autofree char *stripped = g_strstrip(g_strdup(text));

	*(const char **)name = g_intern_string(stripped);
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ OPT_INCLUDE(struct options, verbose, verbose_options) },
	{ "show", 0, "TABLES", "Only some of " TABLE_NAMES " (default: all; as CSV, sites)",
	  OPT_PARSE(struct options, view.tables, add_tables) },
	{ "struct", 0, "NAME", "The layout of this struct, class or union, in place of the hottest",
	  OPT_PARSE(struct options, struct_name, set_struct) },
	{ "limit", 'l', "N",
	  "At most N sites and N kinds of data, or 0 for all (default: " G_STRINGIFY(
		  ROWS_AS_TEXT) " as text, else all)",
	  OPT_LIMIT(struct options, limit) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FILE...]",
	.doc = "Show which code, on which data, waits for which level of memory."
	       "\vExamples:\n"
	       "  zibs record -- ./program && zibs mem\n"
	       "  zibs mem --struct order\n"
	       "  zibs mem --where 'variable == table' --show levels,tlb\n"
	       "  zibs mem --csv --show data perf.data",
};

static void print_view(const struct memory_view *view, const struct options *options)
{
	g_autoptr(Doc) doc = doc_new(options->writer);

	doc_set_brief(doc, !options->verbose);
	memory_document(doc, view);
	doc_print_paged(doc);
}

static int show_selection(const struct selection *selection, const struct options *options)
{
	struct memory_view view = options->view;
	struct memory_profile profile;
	struct zibs_error err;
	int status = memory_profile_build(&profile, selection, progress_show, &err);

	if (!status) {
		view.profile = &profile;
		view.layout = structs_find(&profile, options->struct_name, &err);
		status = !view.layout &&
			 (options->struct_name || view.tables == 1U << MEMORY_LAYOUT);
	}
	if (!status)
		print_view(&view, options);
	memory_profile_release(&profile);
	return status ? fail_error(&err) : 0;
}

static int run(int argc, char **argv)
{
	struct options options = { 0 };
	struct opened opened = { 0 };
	int status;

	options_parse(&syntax, argc, argv, &options);
	fill_in_defaults(&options);
	status = opened_init_all(&opened, &options.selection) ?:
			 show_selection(&opened.selection, &options);
	opened_release(&opened);
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("mem", run, &syntax,
	       "Show which code, on which data, waits for which level of memory");
