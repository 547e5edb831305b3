// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <stdlib.h>

#include "base/diag.h"
#include "cli/lookup_options.h"
#include "query/input.h"
#include "symbols/binary/fetch.h"

enum {
	OPTION_SYMFS = 0x1100,
	OPTION_DEBUGINFOD,
	OPTION_SOURCE_DIR,
	OPTION_SOURCE_MAP,
};

static void allow_debuginfod(struct lookup *lookup, const char *urls)
{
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

static error_t parse_binaries(int key, char *arg, struct argp_state *state)
{
	struct input_options *options = state->input;

	switch (key) {
	case OPTION_SYMFS:
		if (!g_file_test(arg, G_FILE_TEST_IS_DIR))
			exit(fail_usage("name a copy of the recorded machine's root directory",
					"--symfs '%s' is not a directory", arg));
		options->symfs = arg;
		return 0;
	case OPTION_DEBUGINFOD:
		allow_debuginfod(&options->lookup, arg);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option binaries_options[] = {
	{ "symfs", OPTION_SYMFS, "DIR", 0, "Look for binaries under DIR", 0 },
	{ "debuginfod", OPTION_DEBUGINFOD, "URL", OPTION_ARG_OPTIONAL,
	  "Download missing binaries, debug info and sources from URL (default $" SERVERS_VARIABLE
	  ")",
	  0 },
	{ 0 },
};

const struct argp binaries_argp = { .options = binaries_options, .parser = parse_binaries };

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
static void add_map(struct lookup *lookup, const char *text)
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

static error_t parse_sources(int key, char *arg, struct argp_state *state)
{
	if (key == OPTION_SOURCE_DIR)
		add_rule(state->input, "--source-dir", NULL, arg);
	else if (key == OPTION_SOURCE_MAP)
		add_map(state->input, arg);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option sources_options[] = {
	{ "source-dir", OPTION_SOURCE_DIR, "DIR", 0,
	  "Look for source files under DIR, by the longest end of their paths", 0 },
	{ "source-map", OPTION_SOURCE_MAP, "OLD=NEW", 0,
	  "Source files that were built under OLD are now under NEW", 0 },
	{ 0 },
};

const struct argp sources_argp = { .options = sources_options, .parser = parse_sources };
