// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "base/diag.h"
#include "cli/perf_hints.h"
#include "lib/util.h"

struct hint {
	const char *words; /* with blanks between them */
	const char *advice;
};

static const struct hint commands[] = {
	{ "list",
	  "`zibs stat --list-events` lists the events, and `zibs stat --list` the metrics" },
	{ "evlist buildid-list", "`zibs info` says what a recording holds" },
	{ "flamegraph flame", "use `zibs export --format svg`, or `zibs report --html FILE`" },
	{ "stacks callers", "use `zibs record -g`, and then `zibs report -g`" },
	{ "collect profile", "use `zibs record`, and then `zibs report`" },
};

static const struct hint meanings_of_d[] = {
	{ "record", "for perf's -d, leave it out: data addresses are always recorded" },
	{ "stat", "for perf's -d, give -M cache,tlb,branch or -M all" },
};

/* None of these commands runs another, so every argument is its own. */
#define READERS "report script annotate mem c2c export"

static const struct hint reader_options[] = {
	{ "--dsos --dso -d", "select with --where 'dso == NAME'" },
	{ "--comms --comm", "select with --where 'comm == NAME'" },
	{ "--symbols", "select with --where 'symbol == NAME'" },
	{ "--pid", "select with --where 'pid == NUMBER'" },
	{ "--tid", "select with --where 'tid == NUMBER'" },
	{ "--cpu -C", "select with --where 'cpu in (0..3, 8)'" },
	{ "--percent-limit", "--limit N keeps the first N rows of a table" },
	{ "--show-nr-samples -n", "leave it out: tables always count their samples" },
	{ "--header --header-only", "`zibs info -v` says what a recording holds" },
	{ "--vmlinux -k", "give --symfs the directory that holds vmlinux" },
	{ "--tui", "`zibs report --tui` leads to source and memory too" },
	{ "--gtk", "`zibs report --html FILE` writes a page to browse" },
};

static bool is_one_of(const char *word, const char *words)
{
	g_auto(GStrv) each = g_strsplit(words, " ", -1);

	return g_strv_contains((const char *const *)each, word);
}

static const char *advice_for(const char *word, const struct hint *hints, size_t count)
{
	for (size_t at = 0; at < count; at++) {
		if (is_one_of(word, hints[at].words))
			return hints[at].advice;
	}
	return NULL;
}

const char *hint_for_command(const char *name)
{
	return advice_for(name, commands, ARRAY_SIZE(commands));
}

static bool has_verb(int argc, char **argv, const char *verb)
{
	return argc > 1 && is_one_of(argv[0], "mem c2c") && !strcmp(argv[1], verb) &&
	       !g_file_test(verb, G_FILE_TEST_EXISTS);
}

bool has_redundant_verb(int argc, char **argv)
{
	return has_verb(argc, argv, "report");
}

/* Only as the first argument, since later ones may be the measured command's. */
static bool has_bare_d(int argc, char **argv)
{
	g_autofree char *program = NULL;

	if (argc < 3 || !is_one_of(argv[1], "-d -dd -ddd"))
		return false;
	program = g_find_program_in_path(argv[2]);
	return !g_ascii_isdigit(argv[2][argv[2][0] == '-']) && (program || argv[2][0] == '-');
}

static int refuse_reader_options(int argc, char **argv)
{
	for (int at = 1; at < argc && strcmp(argv[at], "--") != 0; at++) {
		g_autofree char *option = g_strndup(argv[at], strcspn(argv[at], "="));
		const char *advice = advice_for(option, reader_options, ARRAY_SIZE(reader_options));

		if (!strcmp(argv[0], "report") && !strcmp(option, "--tui"))
			continue;
		if (advice)
			return fail_usage(advice, "%s is perf's option, which `zibs %s` lacks",
					  option, argv[0]);
	}
	return 0;
}

int refuse_perf_spellings(int argc, char **argv)
{
	const char *bare_d = advice_for(argv[0], meanings_of_d, ARRAY_SIZE(meanings_of_d));

	if (has_verb(argc, argv, "record"))
		return fail_usage("use `zibs record`, and then this command without 'record'",
				  "%s needs no recording of its own", argv[0]);
	if (bare_d && has_bare_d(argc, argv))
		return fail_usage(bare_d, "-d is the duration here, as in -d 10s");
	return is_one_of(argv[0], READERS) ? refuse_reader_options(argc, argv) : 0;
}
