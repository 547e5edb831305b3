// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "archive/contents.h"
#include "base/diag.h"
#include "cli/command.h"
#include "cli/lookup_options.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "cli/outfile.h"
#include "lib/file/redact.h"
#include "output/document.h"
#include "output/progress.h"
#include "query/stacks/frames.h"

struct options {
	struct selection_options selection; /* of every sample */
	const struct writer *writer;
	const char *output;
	struct contents_options contents;
	bool dry_run;
};

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection.input, input_options) },
	{ OPT_INCLUDE(struct options, selection.input, binaries_options) },
	{ OPT_INCLUDE(struct options, selection.input.lookup, sources_options) },
	{ OPT_INCLUDE(struct options, writer, writer_options) },
	{ OPT_INCLUDE(struct options, selection.input, arguments_options) },
	{ "output", 'o', "FILE",
	  "Write FILE (default: the recording's name, with .zip); - is standard output",
	  OPT_TEXT(struct options, output) },
	{ "dry-run", 'n', NULL, "List what would be packed, and write nothing",
	  OPT_FLAG(struct options, dry_run) },
	{ "no-sources", 0, NULL, "Leave out source files",
	  OPT_FLAG(struct options, contents.no_sources) },
	{ "stack-copies", 0, NULL,
	  "Keep the program's data in copies of stacks, which no view needs",
	  OPT_FLAG(struct options, contents.stack_copies) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "[FILE]",
	.doc = "Pack a recording with its binaries, debug info and sampled sources, and list them. Every command reads the archive as it reads a recording, on any machine."
	       "\vExample:\n"
	       "  zibs archive && scp out.zip laptop: && ssh laptop zibs annotate out.zip",
};

/* For g_free(). */
static char *default_output(const struct input_options *options)
{
	const char *path = options->path_count ? options->paths[0] : INPUT_DEFAULT;
	g_autofree char *name = g_path_get_basename(strcmp(path, "-") ? path : INPUT_DEFAULT);

	if (g_str_has_suffix(name, ".bin"))
		*strrchr(name, '.') = '\0';
	return g_strconcat(name, ".zip", NULL);
}

/* Debug info decides which files are packed, so none may go unseen. */
static void list_items(const GArray *items, const struct writer *writer, bool stdout_is_taken)
{
	g_autoptr(Doc) document = doc_new(writer);
	struct doc *table = doc_table(document, DOC_WHOLE);

	for (size_t at = 0; at < items->len; at++) {
		const struct item *item = &g_array_index(items, struct item, at);
		struct doc *row = doc_row(table, ROW_DATA);

		if (stdout_is_taken)
			note("packed %s: %s", item->kind, item->path);
		doc_put(row, "kind", "kind", 0, cell_text(item->kind));
		doc_put(row, "bytes", "bytes", 0, cell_number(item->size));
		doc_put(row, "path", "path", 0, cell_text(item->path));
		doc_value(row, "member", cell_text(item->member));
	}
	if (!stdout_is_taken)
		doc_print(document);
	fflush(stdout);
}

/* They are what the recording was made for, so they stay. */
static void note_payloads(const struct selection *selection)
{
	for (uint32_t i = 0; i < selection->event_count; i++) {
		if (selection->events[i].payload_field_count)
			note("the recording holds the values that %s read, which may be secret; `zibs script` shows them",
			     selection->events[i].name);
	}
}

static int pack(const struct selection *selection, const struct options *options)
{
	g_autofree char *path =
		g_strdup(options->output) ?: default_output(&options->selection.input);
	struct zibs_error err;
	g_autoptr(GArray) items =
		contents_gather(selection, &options->contents, progress_show, &err);
	struct outfile file = { .path = path,
				.option = "-o",
				.binary = true,
				.is_recording = true,
				.from = selection,
				.write = contents_write,
				.arg = items };
	int status;

	if (!items)
		return fail_error(&err);
	status = options->dry_run ? 0 : outfile_write(&file);
	if (status)
		return status;
	list_items(items, options->writer, !options->dry_run && !strcmp(path, "-"));
	if (options->contents.stack_copies &&
	    zibs_reader_has_stack_copies(selection->inputs->reader))
		note("the recording holds copies of stacks, which may hold secrets");
	note_payloads(selection);
	return 0;
}

static int run(int argc, char **argv)
{
	struct options options = { 0 };
	struct opened opened = { 0 };
	int status;

	options_parse(&syntax, argc, argv, &options);
	status = opened_init(&opened, &options.selection) ?: pack(&opened.selection, &options);
	opened_release(&opened);
	return status;
}

DEFINE_COMMAND("archive", run, &syntax,
	       "Pack a recording with its binaries and sources, for another machine");
