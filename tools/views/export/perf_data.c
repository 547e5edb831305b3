// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data, which the library writes: this selects the samples and unwinds their stacks. */
#include "lib/perfdata/export.h"
#include "output/progress.h"
#include "query/stacks/addresses.h"
#include "views/export/export.h"

struct sample_filter {
	const struct selection *selection;
	struct resolver resolver;
	struct address_stack addresses;
};

static bool is_selected(const struct zibs_sample *sample, void *arg)
{
	struct sample_filter *filter = arg;

	resolver_set_tile(&filter->resolver, sample, 1);
	return selection_holds(filter->selection, filter->selection->inputs, &filter->resolver,
			       sample);
}

/* Of the sample that is_selected() has just seen. */
static const struct zibs_stack *unwind(const struct zibs_sample *sample G_GNUC_UNUSED, void *arg)
{
	struct sample_filter *filter = arg;

	return address_stack_set(&filter->addresses, resolver_frames(&filter->resolver, false));
}

static int write_perf_data(const struct export_job *job, FILE *to, struct zibs_error *err)
{
	const struct zibs_reader *reader = job->selection->inputs->reader;
	const struct zibs_event *timer = zibs_recording_timer(zibs_reader_recording(reader));
	struct sample_filter filter = { .selection = job->selection };
	struct zibs_perf_export_opts opts = { .last_ns = UINT64_MAX,
					      .keep = is_selected,
					      .unwind = unwind,
					      .arg = &filter,
					      .progress = progress_show,
					      .with_timer = timer &&
							    job->selection->wanted[timer->index] };
	int status = resolver_init(&filter.resolver, reader, job->selection->symbolizers[0], err);

	status = status ?: zibs_perf_export(reader, &opts, fileno(to), err);
	resolver_release(&filter.resolver);
	return status;
}

DEFINE_EXPORT_FORMAT(.name = "perf", .alias = "perf-data", .default_output = "perf.data",
		     .help = "for perf report, script, mem and c2c",
		     .flags = EXPORT_BINARY | EXPORT_RECORDING, .write = write_perf_data);
