// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "lib/sampler/plan.h"
#include "probes/probe.h"
#include "record/probe_source.h"
#include "record/sampling.h"
#include "run/launcher.h"

static void parse_call_graph(void *field, const char *text)
{
	struct zibs_sampler_opts *opts = field;
	g_auto(GStrv) parts = g_strsplit(text, ",", 2);
	const char *size = parts[0] ? parts[1] : NULL;
	struct zibs_error err;
	uint32_t flags;

	if (events_parse_call_graph(parts[0] ? g_strstrip(parts[0]) : "", &flags, &err))
		exit(fail_usage(err.remedy, "--call-graph: %s", err.cause));
	if (size && !(flags & ZIBS_SAMPLER_STACK_COPY))
		exit(fail_usage("leave the number out, or choose dwarf",
				"--call-graph: only dwarf takes a size"));
	opts->flags = (opts->flags & ~ZIBS_STACK_FLAGS) | flags;
	opts->stack_copy_bytes = size ? parse_size_or_exit(size, 1) : 0;
	/* The round figure for the most that there is. */
	if (opts->stack_copy_bytes == ZIBS_STACK_BYTES_MAX + sizeof(uint64_t))
		opts->stack_copy_bytes = ZIBS_STACK_BYTES_MAX;
}

static void want_stacks(void *field, const char *text G_GNUC_UNUSED)
{
	struct zibs_sampler_opts *opts = field;

	if (!(opts->flags & ZIBS_STACK_FLAGS))
		opts->flags |= ZIBS_SAMPLER_STACKS | ZIBS_EVENT_UNWOUND;
}

static void want_waits(void *field, const char *text)
{
	struct record_options *options = field;

	options->off_cpu = true;
	want_stacks(&options->sampler, text);
}

static void parse_max_size(void *bytes, const char *text)
{
	*(uint64_t *)bytes = parse_size_or_exit(text, 1);
}

static const struct option_row option_table[] = {
	{ OPT_INCLUDE_HERE(sampling_options) },
	{ OPT_HEADING("Target:", 3) },
	{ OPT_INCLUDE(struct record_options, targets, targets_options) },
	{ OPT_HEADING("What else to record:", 4) },
	{ NULL, 'g', NULL, "Call stacks too, of any binary",
	  OPT_PARSE(struct record_options, sampler, want_stacks) },
	{ "call-graph", 0, "fp|dwarf[,SIZE]",
	  "Take them as perf does: by frame pointers alone, or by storing up to SIZE (default 8K) of the stack",
	  OPT_PARSE(struct record_options, sampler, parse_call_graph) },
	{ "off-cpu", 0, NULL,
	  "Also the time that threads wait, with its stack, kind and waker; implies -g",
	  OPT_CALL(want_waits) },
	{ "probe", 0, "PROBE",
	  "Each call of a function, with arguments, as in 'parse len req->id', 'parse%return $retval' or file.c:42; may be repeated",
	  OPT_PARSE(struct record_options, probe_texts, probes_add_text) },
	{ "heap", 0, NULL, "Which allocation each sampled address belongs to; needs a command",
	  OPT_FLAG(struct record_options, heap) },
	{ "bandwidth", 0, NULL, "Also the machine's memory traffic, for `zibs bandwidth -i`",
	  OPT_FLAG(struct record_options, bandwidth) },
	{ OPT_HEADING("Output:", 5) },
	{ "output", 'o', "FILE",
	  "Where to record (default out.bin, or out.%r.bin under mpirun and srun); %h is the host, %p the pid, %r the rank, and - standard output",
	  OPT_TEXT(struct record_options, output) },
	{ "max-size", 0, "SIZE",
	  "Stop once so much is written, such as 500M; with --overwrite, keep no more in memory (default 256M)",
	  OPT_PARSE(struct record_options, max_bytes, parse_max_size) },
	{ OPT_INCLUDE(struct record_options, rotation, rotation_option_table) },
	{ "quiet", 'q', NULL, "Print only warnings and errors",
	  OPT_FLAG(struct record_options, quiet) },
	{ 0 },
};

static const struct syntax syntax = {
	.options = option_table,
	.in_order = true,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Sample a command, running tasks or the whole machine into a file."
	       "\vBeside another target, a command only sets how long to record.\n\n"
	       "Examples:\n"
	       "  zibs record -- xz -k big.tar\n"
	       "  zibs record -g -- python3 job.py\n"
	       "  zibs record --off-cpu -p 1234 -d 10\n"
	       "  zibs record --op --fetch -p 1234 -d 10\n"
	       "  zibs record --ldlat 256 -C 0-7 -- sleep 5",
};

static int record(int argc, char **argv)
{
	struct record_options options = { .sampler.size = sizeof(options.sampler),
					  .output = launcher_place().rank == ZIBS_UNKNOWN ?
							    "out.bin" :
							    "out.%r.bin" };
	int status;

	options_parse(&syntax, argc, argv, &options);
	status = probe_events_add(&options);
	if (!status) {
		sampling_load_module(&options);
		status = recorder_run(&options);
	}
	g_clear_pointer(&options.probes, g_ptr_array_unref);
	g_clear_pointer(&options.probe_texts, g_ptr_array_unref);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("record", record, &syntax, "Sample a command, running tasks or the whole machine");
