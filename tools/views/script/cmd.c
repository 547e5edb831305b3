// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "lib/decode/decode.h"
#include "output/progress.h"
#include "query/caveats.h"
#include "query/field_cell.h"
#include "query/payload_fields.h"
#include "views/script/samples.h"

#define NAME_WIDTH 22
#define TEXT_FIELDS                                                                              \
	"time,event,cpu,comm,pid,tid,ip,symbol,dso,load,store,data_addr,level,miss_latency,tlb," \
	"branch,taken,mispredicted,fetch_latency,fetch_killed,icache_miss,op_cache_miss,weight"

struct options {
	struct selection_options selection;
	const struct writer *writer;
	GPtrArray *field_lists; /* parsed last, as their default depends on the format */
	bool list_fields;
};

static void add_fields(void *options, const char *text)
{
	g_ptr_array_add(((struct options *)options)->field_lists, (char *)text);
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ "fields", 'F', "FIELDS",
	  "Print these fields; +FIELD adds to the default and -FIELD takes away; all includes the raw registers",
	  OPT_CALL(add_fields) },
	{ "list-fields", 0, NULL, "Describe every field, and exit",
	  OPT_FLAG(struct options, list_fields) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FILE]",
	.doc = "Print every sample, in order of time. CSV and JSON (an object on each line) have every decoded field."
	       "\vExamples:\n"
	       "  zibs script --where 'miss_latency > 500'\n"
	       "  zibs script --csv --fields time,symbol,data_addr,level > samples.csv\n"
	       "  zibs script --json | jq 'select(.mispredicted) | .target'",
};

/* Through a pipe, the samples may well end up on the terminal that the bar would be drawn on. */
static bool output_is_a_file(void)
{
	struct stat status;

	return !fstat(STDOUT_FILENO, &status) && S_ISREG(status.st_mode);
}

static void choose_listing(struct listing *listing, const struct options *options)
{
	*listing = (struct listing){
		.writer = options->writer,
		.terse = writer_is_for_people(options->writer) && !options->field_lists->len,
		.progress = output_is_a_file() ? progress_show : NULL,
	};
	if (writer_is_for_people(options->writer)) {
		parse_fields_or_exit(&listing->fields, "--fields", TEXT_FIELDS);
		payload_fields_list(&listing->fields);
	} else {
		field_list_all(&listing->fields, false);
	}
	for (size_t i = 0; i < options->field_lists->len; i++)
		parse_fields_or_exit(&listing->fields, "--fields", options->field_lists->pdata[i]);
}

static int print_selection(const struct selection *selection, struct listing *listing)
{
	static const int of_waits[] = { FIELD_STATE, FIELD_DURATION, FIELD_WAIT, FIELD_WAKER };
	struct zibs_error err;
	bool has_stacks = !selection_check_stacks(selection, &err);

	for (size_t i = 0;
	     listing->terse && selection_wall(selection) && i < G_N_ELEMENTS(of_waits); i++)
		field_list_add(&listing->fields, of_waits[i]);
	if (has_stacks && listing->terse)
		field_list_add(&listing->fields, FIELD_STACK);
	/* Unless it came with all the fields, which include the registers. */
	if (!has_stacks && field_list_has(&listing->fields, FIELD_STACK) &&
	    !field_list_has(&listing->fields, ZIBS_FIELD_OP_CTL))
		return fail_error(&err);
	if (!zibs_reader_block_count(selection->inputs->reader))
		note("%s has no samples; `zibs report` says why", selection->inputs->name);
	caveats_warn_of_missing_samples(selection);
	if (writer_is_for_people(listing->writer))
		pager_start();
	return samples_print(selection, listing, &err) ? fail_error(&err) : 0;
}

static int print_recording(const struct options *options)
{
	struct opened opened = { 0 };
	struct listing listing;
	int status;

	status = opened_init(&opened, &options->selection);
	if (!status) {
		choose_listing(&listing, options);
		status = print_selection(&opened.selection, &listing);
	}
	opened_release(&opened);
	return status;
}

static void print_field_list(const struct writer *writer)
{
	g_autoptr(Doc) doc = doc_new(writer);
	struct doc *table = doc_table(doc, DOC_WHOLE);
	struct field_list all;

	payload_fields_look_ahead();
	field_list_all(&all, true);
	doc_set_margin(doc, NAME_WIDTH);
	for (size_t i = 0; i < all.count; i++) {
		const struct zibs_field_info *info = field_info(all.fields[i]);
		g_autofree char *type = field_type_words(all.fields[i]);
		g_autofree char *description = field_description(all.fields[i]);
		struct doc *row = doc_row(table, ROW_DATA);

		doc_value(row, "name", cell_text(info->name));
		doc_value(row, "type", cell_text(type));
		doc_value(row, "help", cell_text(info->help));
		doc_fact(doc, info->name, STYLE_PLAIN, "%s", description);
	}
	doc_print(doc);
}

static int run(int argc, char **argv)
{
	g_autoptr(GPtrArray) field_lists = g_ptr_array_new();
	struct options options = { .field_lists = field_lists };
	int status = 0;

	options_parse(&syntax, argc, argv, &options);
	if (options.list_fields)
		print_field_list(options.writer);
	else
		status = print_recording(&options);
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("script", run, &syntax, "Print every sample, as text, CSV or JSON Lines");
