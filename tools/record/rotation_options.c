// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "base/diag.h"
#include "base/quantity.h"
#include "lib/util.h"
#include "record/rotation_options.h"

#define USUAL_WINDOW_NS (30 * NSEC_PER_SEC)
/* Every file repeats the mappings and names, and takes a moment to finish. */
#define LEAST_INTERVAL_NS (100 * NSEC_PER_MSEC)
#define TRIGGER_REMEDY "give a time such as 30s or 10m, a size such as 100M, or signal"

/* As in perf, 10m is a time and 10M a size. A bare number could be either. */
static bool parse_trigger(struct rotation_options *options, const char *text)
{
	if (!g_ascii_strcasecmp(text, "signal"))
		return true;
	if (!*text || g_ascii_isdigit(text[strlen(text) - 1]))
		return false;
	if (!g_str_has_suffix(text, "M") && quantity_parse_time(text, 1, &options->interval_ns))
		return options->interval_ns;
	return quantity_parse_bytes(text, 1, &options->file_bytes) && options->file_bytes;
}

static void set_triggers(void *field, const char *text)
{
	struct rotation_options *options = field;
	g_auto(GStrv) triggers = g_strsplit(text ?: "signal", ",", 0);

	options->switches = true;
	for (char **trigger = triggers; *trigger; trigger++) {
		if (!parse_trigger(options, g_strstrip(*trigger)))
			exit(fail_usage(quantity_remedy(*trigger, TRIGGER_REMEDY),
					"--switch-output: '%s' does not say when to switch",
					*trigger));
	}
	if (options->interval_ns && options->interval_ns < LEAST_INTERVAL_NS)
		exit(fail_usage("give at least 100ms", "--switch-output: '%s' is too often", text));
}

static void set_window(void *window_ns, const char *text)
{
	uint64_t *ns = window_ns;

	*ns = USUAL_WINDOW_NS;
	if (text && (!quantity_parse_time(text, NSEC_PER_SEC, ns) || *ns < LEAST_INTERVAL_NS))
		exit(fail_usage(
			quantity_remedy(text,
					"write it like 30s or 5m; --max-size limits the memory"),
			"--overwrite: '%s' is not a time of 100ms or more", text));
}

/* The word after the option is its value if it starts like a number, and no program has that name.
 */
static bool is_a_value(const void *field G_GNUC_UNUSED, const char *word)
{
	g_autofree char *program = g_find_program_in_path(word);

	return !program && (g_ascii_isdigit(*word) || g_str_has_prefix(word, "signal"));
}

static void check_options(void *field)
{
	const struct rotation_options *options = field;

	if (!rotation_is_wanted(options) && (options->max_files || options->pprof))
		exit(fail_usage("add --switch-output or --overwrite",
				"%s is for a run that writes several files",
				options->pprof ? "--pprof" : "--switch-max-files"));
	if (options->window_ns && options->file_bytes)
		exit(fail_usage("give a time or signal; --max-size limits what --overwrite keeps",
				"--switch-output takes no size beside --overwrite"));
}

static const struct option_range file_counts = { "a number of files", "give one from 1 to 1000000",
						 1, 1000000 };

const struct option_row rotation_option_table[] = {
	{ "switch-output", 0, "TIME|SIZE|signal",
	  "Start a new file that often, such as 1m or 100M, and at each SIGUSR2; each becomes FILE.TIMESTAMP",
	  OPT_CALL(set_triggers), .optional = true, .accepts = is_a_value },
	{ "overwrite", 0, "TIME",
	  "Keep only the last TIME (default 30s) in memory, and write it at each SIGUSR2 and at the end",
	  OPT_PARSE(struct rotation_options, window_ns, set_window), .optional = true,
	  .accepts = is_a_value },
	{ "switch-max-files", 0, "N", "Delete all but the newest N files named FILE.TIMESTAMP",
	  OPT_COUNT(struct rotation_options, max_files, &file_counts) },
	{ "pprof", 0, NULL, "Also export each such file, as FILE.TIMESTAMP.pb.gz",
	  OPT_FLAG(struct rotation_options, pprof) },
	{ OPT_AT_END(check_options) },
	{ 0 },
};
