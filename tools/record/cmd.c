// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "cli/command.h"
#include "lib/sampler/plan.h"
#include "record/recorder.h"
#include "record/sampling.h"
#include "run/launcher.h"

enum {
	OPTION_MAX_SIZE = 0x100,
	OPTION_BANDWIDTH,
	OPTION_CALL_GRAPH,
};

static const struct argp_option option_table[] = {
	{ NULL, 0, NULL, 0, "What else to record:", 4 },
	{ NULL, 'g', NULL, 0, "Call stacks too, of any binary", 0 },
	{ "call-graph", OPTION_CALL_GRAPH, "fp|dwarf[,SIZE]", 0,
	  "Take them as perf does: by frame pointers alone, or by storing up to SIZE (default 8K) of the stack",
	  0 },
	{ "bandwidth", OPTION_BANDWIDTH, NULL, 0,
	  "Also the machine's memory traffic, for `zibs bandwidth -i`", 0 },
	{ NULL, 0, NULL, 0, "Output:", 5 },
	{ "output", 'o', "FILE", 0,
	  "Where to record (default out.bin, or out.%r.bin under mpirun and srun); %h is the host, %p the pid, %r the rank, and - standard output",
	  0 },
	{ "max-size", OPTION_MAX_SIZE, "SIZE", 0, "Stop once the file is this large, such as 500M",
	  0 },
	{ "quiet", 'q', NULL, 0, "Print only warnings and errors", 0 },
	{ 0 },
};

static void parse_call_graph(struct zibs_sampler_opts *opts, const char *text)
{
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

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = options;
		state->child_inputs[1] = &options->targets;
		return 0;
	case 'g':
		if (!(options->sampler.flags & ZIBS_STACK_FLAGS))
			options->sampler.flags |= ZIBS_SAMPLER_STACKS | ZIBS_EVENT_UNWOUND;
		return 0;
	case OPTION_CALL_GRAPH:
		parse_call_graph(&options->sampler, arg);
		return 0;
	case 'o':
		options->output = arg;
		return 0;
	case OPTION_BANDWIDTH:
		options->bandwidth = true;
		return 0;
	case 'q':
		options->quiet = true;
		return 0;
	case OPTION_MAX_SIZE:
		options->max_bytes = parse_size_or_exit(arg, 1);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp record_argp = {
	.options = option_table,
	.parser = parse_option,
	.args_doc = "[-- COMMAND [ARG...]]",
	.doc = "Sample a command, running tasks or the whole machine into a file."
	       "\vBeside another target, a command only sets how long to record.\n\n"
	       "Examples:\n"
	       "  zibs record -- xz -k big.tar\n"
	       "  zibs record -g -- python3 job.py\n"
	       "  zibs record --op --fetch -p 1234 -d 10\n"
	       "  zibs record --ldlat 256 -C 0-7 -- sleep 5",
	.children = (const struct argp_child[]){ { .argp = &sampling_argp },
						 { &targets_argp, 0, "Target:", 3 },
						 { 0 } },
};

static int record(int argc, char **argv)
{
	struct record_options options = { .sampler.size = sizeof(options.sampler),
					  .output = launcher_place().rank == ZIBS_UNKNOWN ?
							    "out.bin" :
							    "out.%r.bin" };
	int status;

	argp_parse(&record_argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	sampling_load_module(&options);
	status = recorder_run(&options);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("record", record, &record_argp,
	       "Sample a command, running tasks or the whole machine");
