// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "cli/opened.h"
#include "cli/options.h"
#include "cli/outfile.h"
#include "views/export/export.h"
#include "views/export/flame.h"
#include "views/export/training.h"
#include "views/report/document.h"

struct options {
	struct selection_options selection;
	const struct export_format *format;
	const char *output;
	const char *binary;
	const char *weight; /* a metric, or NULL for time */
	bool has_weight;
};

/* Leaves after a message if there is no such format. */
static const struct export_format *find_format(const char *text)
{
	g_autofree char *name = g_strdelimit(g_ascii_strdown(text ?: "", -1), "_ ", '-');
	g_autoptr(GString) remedy = g_string_new("give --format with one of:");
	const struct export_format *format;

	for (size_t i = 0; (format = export_format_at(i)); i++) {
		if (!strcmp(name, format->name) || !g_strcmp0(name, format->alias))
			return format;
		g_string_append_printf(remedy, " %s", format->name);
	}
	exit(text ? fail_usage(remedy->str, "'%s' is not a format that zibs exports", text) :
		    fail_usage(remedy->str, "no format was named"));
}

static enum weight weight_called(const char *metric)
{
	/* That is the period of the wall clock, which is then the only event. */
	if (!strcmp(metric, "wall_share"))
		return WEIGHT_PERIOD;
	for (enum weight weight = 0; weight < WEIGHTS; weight++)
		if (!strcmp(metric, weight_share_name(weight)))
			return weight;
	exit(fail_usage("give time, wall, ops, latency or samples",
			"--weight: stacks cannot be weighed by %s", metric));
}

static enum weight choose_weight(const struct event_profile *event, const struct options *options)
{
	enum weight asked;

	if (!(options->format->flags & EXPORT_WEIGHED))
		return WEIGHT_PERIOD;
	asked = options->weight ? weight_called(options->weight) : WEIGHT_TIME;
	return asked == WEIGHT_TIME ? profile_weight(event, NULL) : asked;
}

/* As for x.svg. Both names must agree: out.perf is not of the format perf. */
static const struct export_format *format_by_ending(const char *path)
{
	const char *ending = path ? strrchr(path, '.') : NULL;
	const struct export_format *format;

	for (size_t i = 0; ending && (format = export_format_at(i)); i++) {
		if (!g_ascii_strcasecmp(ending + 1, format->name) &&
		    g_str_has_suffix(format->default_output, format->name))
			return format;
	}
	return NULL;
}

static void check_options(struct options *options)
{
	options->format = options->format ?: format_by_ending(options->output) ?: find_format(NULL);
	/* Wall time only picks the event, which any format can do. */
	if (options->has_weight && !(options->format->flags & EXPORT_WEIGHED) &&
	    g_strcmp0(options->weight, "wall_share"))
		exit(fail_usage("leave it out; --where selects samples, as in 'miss_latency > 100'",
				"the format %s takes no --weight", options->format->name));
	if (options->binary && !(options->format->flags & EXPORT_COUNTS))
		exit(fail_usage("leave it out; --where selects samples, as in 'dso == server'",
				"the format %s takes no --binary", options->format->name));
}

static void set_format(void *format, const char *text)
{
	*(const struct export_format **)format = find_format(text);
}

static void set_weight(void *field, const char *text)
{
	struct options *options = field;

	options->has_weight = true;
	parse_weight(&options->weight, text);
	if (options->weight)
		weight_called(options->weight);
}

static char *list_formats(int key, const char *text, void *input G_GNUC_UNUSED)
{
	const struct export_format *format;
	GString *help;

	if (key != ARGP_KEY_HELP_POST_DOC)
		return (char *)text;
	help = g_string_new("Formats, and their default files:\n");
	for (size_t i = 0; (format = export_format_at(i)); i++)
		g_string_append_printf(help, "  %-13s%-16s%s\n", format->name,
				       format->default_output, format->help);
	g_string_append_printf(help, "\n%s", text);
	return g_string_free(help, FALSE);
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE(struct options, selection, selection_options) },
	{ OPT_INCLUDE(struct options, selection.input, arguments_options) },
	{ "format", 'f', "FORMAT", "One of those below",
	  OPT_PARSE(struct options, format, set_format) },
	{ "output", 'o', "FILE", "Write FILE; - is standard output",
	  OPT_TEXT(struct options, output) },
	{ "weight", 0, "FIGURE",
	  "Weigh stacks by time (the default, where there is a timer), wall, ops, latency or samples",
	  OPT_CALL(set_weight) },
	{ "binary", 0, "BINARY",
	  "For llvm, gcc, bolt and order: a path, a name or a build id (default: the most sampled of yours)",
	  OPT_TEXT(struct options, binary) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.args_doc = "--format FORMAT [FILE...]",
	.doc = "Write a recording in another tool's format."
	       "\vExamples:\n"
	       "  zibs export --format svg --weight latency\n"
	       "  zibs export --format pprof && pprof -top profile.pb.gz\n"
	       "  zibs export --format perf && perf mem report\n"
	       "  zibs export --format llvm --binary ./server host-*.bin",
	.help_filter = list_formats,
};

struct task {
	const struct export_format *format;
	const struct export_job *job;
};

static int write_task(FILE *to, const void *arg, struct zibs_error *err)
{
	const struct task *task = arg;

	return task->format->write(task->job, to, err);
}

static int write_job(const struct export_job *job, const struct options *options)
{
	const struct export_format *format = options->format;

	return outfile_write(&(struct outfile){ .path = options->output ?: format->default_output,
						.option = "-o",
						.binary = format->flags & EXPORT_BINARY,
						.is_recording = format->flags & EXPORT_RECORDING,
						.from = job->selection,
						.write = write_task,
						.arg = &(struct task){ format, job } });
}

/* Events are never added up. Of those that have selected samples, it keeps the first. */
static struct event_profile *choose_event(struct selection *selection,
					  const struct profile *profile)
{
	struct event_profile *chosen = NULL;

	for (size_t i = 0; i < profile->event_count; i++) {
		struct event_profile *event = &profile->events[i];

		if (event->row_count && chosen)
			note("this format holds one event: %s is exported, and -e picks another, such as %s",
			     chosen->event->name, event->event->name);
		else if (event->row_count)
			chosen = event;
		selection->wanted[event->event->index] = event == chosen;
	}
	return chosen;
}

static int export_stacks(struct export_job job, const struct options *options)
{
	struct scan scan = { job.selection, .progress = progress_show };
	struct call_forest forest;
	struct zibs_error err;
	int status;

	if (options->format->flags & EXPORT_FLAME)
		flame_collect(&forest, &scan, false, NULL);
	else
		call_forest_collect(&forest, &scan, &(struct call_query){ .no_inlines = true });
	status = scan_run(&scan, &err) ? fail_error(&err) : 0;
	if (!status) {
		job.tree = forest.trees;
		job.notes = export_notes(&job);
		for (char **text = job.notes; *text; text++)
			note("%s", *text);
		status = write_job(&job, options);
	}
	g_strfreev(job.notes);
	call_forest_release(&forest);
	return status;
}

static int export_event(struct selection *selection, struct profile profile,
			const struct options *options)
{
	struct event_profile *event = choose_event(selection, &profile);
	struct export_job job = { selection, .profile = &profile };

	if (!event) {
		g_auto(GStrv) notes =
			profile.event_count ? report_notes(&profile, profile.events) : NULL;

		return fail(notes ? *notes : NULL, "there is nothing to export");
	}
	profile.events = event;
	profile.event_count = 1;
	if (!weighting_init(&job.weighting, event, choose_weight(event, options)))
		return fail(
			"leave out --weight; `zibs record --op` gives the latency of loads that miss",
			"--weight: these samples of %s have no latency", event->event->name);
	return export_stacks(job, options);
}

static int export_selection(struct selection *selection, const struct options *options)
{
	const struct query totals = { .metrics = report_metrics, .progress = progress_show };
	struct profile profile;
	struct zibs_error err;
	int status;

	if (!(options->format->flags & EXPORT_ONE_EVENT))
		return write_job(&(struct export_job){ .selection = selection }, options);
	status = profile_build(&profile, selection, &totals, &err) ?
			 fail_error(&err) :
			 export_event(selection, profile, options);
	profile_release(&profile);
	return status;
}

static int export_recording(const struct options *options)
{
	struct opened opened = { 0 };
	int status = opened_init(&opened, &options->selection) ?:
			     export_selection(&opened.selection, options);

	opened_release(&opened);
	return status;
}

static int export_counts(const struct options *options)
{
	struct training training;
	struct export_job job = { &training.all, .counts = &training.counts };
	int status = training_init(&training, &options->selection, options->binary) ?:
			     write_job(&job, options);

	training_release(&training);
	return status;
}

static int run(int argc, char **argv)
{
	struct options options = { 0 };
	int status;

	options_parse(&syntax, argc, argv, &options);
	check_options(&options);
	choose_event_for(&options.selection, options.weight, NULL);
	status = options.format->flags & EXPORT_COUNTS ? export_counts(&options) :
							 export_recording(&options);
	where_finish(options.selection.where);
	return status;
}

DEFINE_COMMAND("export", run, &syntax, "Write a recording in another tool's format");
