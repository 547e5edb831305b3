// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdlib.h>

#include "base/diag.h"
#include "cli/lookup_options.h"
#include "query/input.h"
#include "symbols/binary/fetch.h"

static void allow_debuginfod(void *field, const char *urls)
{
	struct lookup *lookup = field;
	struct zibs_error err;

	if (urls)
		setenv(SERVERS_VARIABLE, urls, 1);
	if (!*(getenv(SERVERS_VARIABLE) ?: ""))
		exit(fail_usage("give --debuginfod=URL, or set " SERVERS_VARIABLE,
				"--debuginfod has no server to ask"));
	if (fetch_prepare(&err))
		exit(fail_error(&err));
	lookup->debuginfod = true;
}

static void parse_symfs(void *symfs, const char *path)
{
	if (!g_file_test(path, G_FILE_TEST_IS_DIR))
		exit(fail_usage("name a copy of the recorded machine's root directory",
				"--symfs '%s' is not a directory", path));
	*(const char **)symfs = path;
}

const struct option_row binaries_options[] = {
	{ "symfs", 0, "DIR", "Look for binaries under DIR",
	  OPT_PARSE(struct input_options, symfs, parse_symfs) },
	{ "debuginfod", 0, "URL",
	  "Download missing binaries, debug info and sources from URL (default $" SERVERS_VARIABLE
	  ")",
	  OPT_PARSE(struct input_options, lookup, allow_debuginfod), .optional = true },
	{ 0 },
};

static void add_rule(struct lookup *lookup, const char *option, const char *from, const char *to)
{
	if (!g_file_test(to, G_FILE_TEST_IS_DIR))
		exit(fail_usage("name the directory where the sources are now",
				"%s: '%s' is not a directory", option, to));
	if (lookup->source_count == LOOKUP_SOURCES_MAX)
		exit(fail_usage("name a directory above several of them",
				"more than %d places for sources", LOOKUP_SOURCES_MAX));
	lookup->sources[lookup->source_count++] = (struct source_rule){ from, to };
}

/* OLD is spelt as the paths of source lines are; the top directory becomes "". */
static void add_map(void *lookup, const char *text)
{
	const char *equals = strchr(text, '=');
	g_autofree char *old = NULL, *plain = NULL;

	if (!equals)
		exit(fail_usage("write OLD=NEW, as in /build/app=$HOME/app",
				"--source-map '%s' has no '='", text));
	old = g_strndup(text, equals - text);
	plain = g_canonicalize_filename(old, "/");
	add_rule(lookup, "--source-map", g_intern_string(plain + (old[0] != '/' || !plain[1])),
		 equals + 1);
}

static void add_directory(void *lookup, const char *path)
{
	add_rule(lookup, "--source-dir", NULL, path);
}

const struct option_row sources_options[] = {
	{ "source-dir", 0, "DIR",
	  "Look for source files under DIR, by the longest end of their paths",
	  OPT_CALL(add_directory) },
	{ "source-map", 0, "OLD=NEW", "Source files that were built under OLD are now under NEW",
	  OPT_CALL(add_map) },
	{ 0 },
};
