// SPDX-License-Identifier: GPL-2.0-or-later
/* Scripts find a section by its title, take the next line as its header, and stop at an empty one.
 */
#include <inttypes.h>
#include <math.h>

#include "lib/decode/event_kinds.h"
#include "base/words.h"
#include "lib/util.h"
#include "output/progress.h"
#include "views/export/export.h"
#include "views/report/document.h"

#define ROWS 10

enum grouping {
	BY_FUNCTION,
	BY_PROCESS,
	BY_MODULE,
	BY_THREAD,
	BY_NAME, /* no section: it gives processes and threads their names */
	GROUPINGS,
};

enum {
	NAME_PID,
	NAME_TID,
	NAME_COMM,
};

static const struct {
	const char *title;
	const char *heading;
	struct field_list keys;
} sections[GROUPINGS] = {
	[BY_FUNCTION] = { "FUNCTIONS", "FUNCTION", { { FIELD_SYMBOL, FIELD_DSO }, 2 } },
	[BY_PROCESS] = { "PROCESSES", "PROCESS", { { ZIBS_FIELD_PID }, 1 } },
	[BY_MODULE] = { "MODULES", "MODULE", { { FIELD_DSO }, 1 } },
	[BY_THREAD] = { "THREADS", "THREAD,THREAD ID", { { ZIBS_FIELD_TID }, 1 } },
	[BY_NAME] = { .keys = { { ZIBS_FIELD_PID, ZIBS_FIELD_TID, FIELD_COMM }, 3 } },
};

static void put_quoted(FILE *to, const char *before, const char *text)
{
	g_autofree char *field = writer_spell(&csv_writer, cell_text(text));

	fprintf(to, *field == '"' ? "%s%s" : "%s\"%s\"", before, field);
}

static void put_fact(FILE *to, const char *label, const char *text)
{
	put_quoted(to, label, text);
	fputc('\n', to);
}

static const char *sort_event(const struct event_profile *event)
{
	if (event->event->kind == ZIBS_EVENT_OTHER)
		return event->event->name;
	return event->plan.metrics[0].metric->name;
}

static void put_monitored(FILE *to, const struct profile *profile,
			  const struct event_profile *event)
{
	g_autofree char *interval = g_strdup_printf("%" PRIu64 " %s", event->coverage.period,
						    period_unit(event->event));
	g_auto(GStrv) notes = report_notes(profile, event);
	g_autofree char *description = g_strjoinv(" ", notes);

	put_quoted(to, ",", sort_event(event));
	put_quoted(to, ",", event->coverage.period ? interval : "varying");
	put_fact(to, ",", description);
}

static void put_preamble(FILE *to, const struct profile *profile)
{
	const struct zibs_recording *recording = profile->selection->inputs[0].recording;
	uint64_t duration_ns = selection_duration_ns(profile->selection);

	fprintf(to, "\"zibs (Version:%s)\"\nPERFORMANCE ANALYSIS REPORT\n\nEXECUTION\n",
		zibs_version());
	put_fact(to, "Target Path:,", recording->target);
	put_fact(to, "CPU Details:,", zibs_cpu_brand(&recording->cpu));
	fputs("\nPROFILE DETAILS\n", to);
	put_fact(to, "Profile Session Type:,", source_name(recording->source));
	fputs("Profile Duration:,", to);
	if (duration_ns != ZIBS_UNKNOWN)
		fprintf(to, "\"%.3f seconds\"", (double)duration_ns / NSEC_PER_SEC);
	fputc('\n', to);
	fputs("\nMONITORED EVENTS\nEvents:,Name,Interval,Description\n", to);
	for (size_t i = 0; i < profile->event_count; i++)
		put_monitored(to, profile, &profile->events[i]);
}

static const char *name_in(const struct profile *profile, const struct row *row, size_t key)
{
	uint64_t value;

	return profile_key(profile, row, key, &value) ? field_text(value) : FIELD_NO_TEXT;
}

/* The name under which thread @id had most samples; failing that, process @id's busiest thread. */
static const char *task_name(const struct profile *names, size_t event, uint64_t id)
{
	const struct event_profile *table = &names->events[event];

	for (int key = NAME_TID; key >= NAME_PID; key--)
		for (size_t i = 0; i < table->row_count; i++)
			if (table->rows[i].key[key] == id)
				return name_in(names, &table->rows[i], NAME_COMM);
	return FIELD_NO_TEXT;
}

static void put_subject(FILE *to, const struct profile *profiles, enum grouping by, size_t event,
			const struct row *row)
{
	g_autofree char *process = NULL;
	uint64_t id = row->key[0];

	if (by == BY_PROCESS) {
		process = g_strdup_printf("%s (PID:%" PRIu64 ")",
					  task_name(&profiles[BY_NAME], event, id), id);
		put_quoted(to, "", process);
	} else if (by == BY_THREAD) {
		put_quoted(to, "", task_name(&profiles[BY_NAME], event, id));
		fprintf(to, ",%" PRIu64, id);
	} else {
		put_quoted(to, "", name_in(&profiles[by], row, 0));
	}
}

static void put_metrics(FILE *to, const struct event_profile *event, const struct row *row)
{
	double unit = zibs_event_counts_time(event->event) ? NSEC_PER_SEC : 1;

	for (size_t i = 0; i < event->plan.metric_count; i++) {
		double value = profile_metric(event, row, &event->plan.metrics[i]);

		fprintf(to, isfinite(value) ? ",%.4f" : ",", value / unit);
	}
}

static void put_section(FILE *to, const struct profile *profiles, enum grouping by, size_t index)
{
	const struct event_profile *event = &profiles[by].events[index];
	g_autofree char *title = g_strdup_printf("%d HOTTEST %s (Sort Event - %s)", ROWS,
						 sections[by].title, sort_event(event));

	put_fact(to, "\n", title);
	fputs(sections[by].heading, to);
	for (size_t i = 0; i < event->plan.metric_count; i++)
		put_quoted(to, ",", i ? event->plan.metrics[i].metric->name : sort_event(event));
	if (zibs_event_counts_time(event->event))
		fputs(" (seconds)", to);
	fputs(by == BY_FUNCTION ? ",Module\n" : "\n", to);
	for (size_t i = 0; i < report_row_count(event, ROWS); i++) {
		put_subject(to, profiles, by, index, &event->rows[i]);
		put_metrics(to, event, &event->rows[i]);
		if (by == BY_FUNCTION)
			put_quoted(to, ",", name_in(&profiles[by], &event->rows[i], 1));
		fputc('\n', to);
	}
}

static void put_report(FILE *to, const struct profile *profiles)
{
	put_preamble(to, &profiles[BY_FUNCTION]);
	for (size_t event = 0; event < profiles[0].event_count; event++)
		for (enum grouping by = 0; by < BY_NAME; by++)
			put_section(to, profiles, by, event);
	fputc('\n', to);
}

static int write_uprof(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	struct profile profiles[GROUPINGS] = { 0 };
	struct query queries[GROUPINGS];
	struct scan scan = { job->selection, .progress = progress_show };
	int status;

	for (enum grouping by = 0; by < GROUPINGS; by++) {
		queries[by] = (struct query){ sections[by].keys, .metrics = uprof_metrics };
		profile_collect(&profiles[by], &scan, &queries[by]);
	}
	status = scan_run(&scan, err);
	if (!status)
		put_report(to, profiles);
	for (enum grouping by = 0; by < GROUPINGS; by++)
		profile_release(&profiles[by]);
	return status;
}

DEFINE_EXPORT_FORMAT(.name = "uprof-csv", .default_output = "report.csv",
		     .help = "for scripts that read uProf's", .write = write_uprof);
