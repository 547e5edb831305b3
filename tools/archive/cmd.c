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
#include "output/progress.h"
#include "output/table.h"
#include "query/stacks/frames.h"

#define OPTION_NO_SOURCES 0x100
#define OPTION_STACK_COPIES 0x101

struct options {
	struct selection_options selection; /* of every sample */
	enum format format;
	const char *output;
	struct contents_options contents;
	bool dry_run;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->selection.input;
		state->child_inputs[1] = &options->selection.input;
		state->child_inputs[2] = &options->selection.input.lookup;
		state->child_inputs[3] = &options->format;
		state->child_inputs[4] = &options->selection.input;
		return 0;
	case 'o':
		options->output = arg;
		return 0;
	case 'n':
		options->dry_run = true;
		return 0;
	case OPTION_NO_SOURCES:
		options->contents.no_sources = true;
		return 0;
	case OPTION_STACK_COPIES:
		options->contents.stack_copies = true;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option option_table[] = {
	{ "output", 'o', "FILE", 0,
	  "Write FILE (default: the recording's name, with .zip); - is standard output", 0 },
	{ "dry-run", 'n', NULL, 0, "List what would be packed, and write nothing", 0 },
	{ "no-sources", OPTION_NO_SOURCES, NULL, 0, "Leave out source files", 0 },
	{ "stack-copies", OPTION_STACK_COPIES, NULL, 0,
	  "Keep the program's data in copies of stacks, which no view needs", 0 },
	{ 0 },
};

static const struct argp_child children[] = {
	{ .argp = &input_argp },  { .argp = &binaries_argp },  { .argp = &sources_argp },
	{ .argp = &format_argp }, { .argp = &arguments_argp }, { 0 },
};

static const struct argp argp = {
	.options = option_table,
	.parser = parse_option,
	.children = children,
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
static void list_items(const GArray *items, enum format format, bool stdout_is_taken)
{
	g_autoptr(Table) table = table_new();

	table_add_column(table, "kind", NULL, 0);
	table_add_column(table, "bytes", NULL, 0);
	table_add_column(table, "path", NULL, 0);
	if (format != FORMAT_TEXT)
		table_add_column(table, "member", NULL, 0);
	for (size_t at = 0; at < items->len; at++) {
		const struct item *item = &g_array_index(items, struct item, at);

		if (stdout_is_taken)
			note("packed %s: %s", item->kind, item->path);
		table_add(table, cell_text(item->kind));
		table_add(table, cell_number(item->size));
		table_add(table, cell_text(item->path));
		if (format != FORMAT_TEXT)
			table_add(table, cell_text(item->member));
	}
	if (!stdout_is_taken)
		table_print(table, format);
	fflush(stdout);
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
	list_items(items, options->format, !options->dry_run && !strcmp(path, "-"));
	if (options->contents.stack_copies &&
	    zibs_reader_has_stack_copies(selection->inputs->reader))
		note("the recording holds copies of stacks, which may hold secrets");
	return 0;
}

static int run(int argc, char **argv)
{
	struct options options = { 0 };
	struct opened opened = { 0 };
	int status;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	status = opened_init(&opened, &options.selection) ?: pack(&opened.selection, &options);
	opened_release(&opened);
	return status;
}

DEFINE_COMMAND("archive", run, &argp,
	       "Pack a recording with its binaries and sources, for another machine");
