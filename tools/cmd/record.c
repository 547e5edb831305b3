// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "diag.h"
#include "record/launcher.h"
#include "record/modprobe.h"
#include "record/quantity.h"
#include "record/recorder.h"
#include "render/words.h"

/* An option that only sets a ZIBS_SAMPLER_* flag carries it in its key. */
#define FLAG_KEY_BASE 0x10000
#define FLAG_KEY(flag) (FLAG_KEY_BASE | (flag))

enum {
	OPTION_COUNT_BY = 0x100,
	OPTION_LDLAT,
	OPTION_FETCHLAT,
	OPTION_SOURCE,
	OPTION_MAX_SIZE,
	OPTION_MAX_OVERHEAD,
	OPTION_BANDWIDTH,
	OPTION_CALL_GRAPH,
};

static const struct argp_option option_table[] = {
	{ NULL, 0, NULL, 0, "What to sample:", 1 },
	{ "op", FLAG_KEY(ZIBS_SAMPLER_OP), NULL, 0,
	  "IBS Op (the default; naming it rules out the timer)", 0 },
	{ "fetch", FLAG_KEY(ZIBS_SAMPLER_FETCH), NULL, 0, "IBS Fetch; with --op, both", 0 },
	{ "event", 'e', "EVENT", 0, "An event in perf's or uProf's syntax; may be repeated", 0 },
	{ "count", 'c', "PERIOD", 0, "Ops or fetches between samples (default 1000000 and 250000)",
	  0 },
	{ "period", 'c', NULL, OPTION_ALIAS, NULL, 0 },
	{ "freq", 'F', "RATE", 0, "Samples a second and CPU, in place of a period", 0 },
	{ "count-by", OPTION_COUNT_BY, "ops|cycles", 0, "What the Op period counts (default ops)",
	  0 },
	{ "no-random", FLAG_KEY(ZIBS_SAMPLER_NO_RANDOM), NULL, 0, "Do not randomise the period",
	  0 },
	{ NULL, 'g', NULL, 0, "Call stacks too, through frame pointers", 0 },
	{ "call-graph", OPTION_CALL_GRAPH, "fp|dwarf[,SIZE]", 0,
	  "Call stacks too; dwarf needs no frame pointers, but copies up to SIZE (default 8K) of stack with each sample",
	  0 },
	{ "bandwidth", OPTION_BANDWIDTH, NULL, 0,
	  "Also the machine's memory traffic, for `zibs bandwidth -i`", 0 },
	{ NULL, 0, NULL, 0, "Filters:", 2 },
	{ "all-user", FLAG_KEY(ZIBS_SAMPLER_USER_ONLY), NULL, 0,
	  "User code only, with no kernel address", 0 },
	{ "all-kernel", FLAG_KEY(ZIBS_SAMPLER_KERNEL_ONLY), NULL, 0, "Kernel code only", 0 },
	{ "l3-miss", FLAG_KEY(ZIBS_SAMPLER_L3_MISS), NULL, 0, "Only what missed L3 (from Zen 4)",
	  0 },
	{ "ldlat", OPTION_LDLAT, "CYCLES", 0, "Only loads that missed for longer (from Zen 5)", 0 },
	{ "fetchlat", OPTION_FETCHLAT, "CYCLES", 0, "Only fetches that took this long (from Zen 6)",
	  0 },
	{ "streaming-stores", FLAG_KEY(ZIBS_SAMPLER_STREAMING_STORES), NULL, 0,
	  "Only non-temporal stores (from Zen 6)", 0 },
	{ NULL, 0, NULL, 0, "Output:", 4 },
	{ "output", 'o', "FILE", 0,
	  "Where to record (default out.bin, or out.%r.bin under mpirun and srun); %h is the host, %p the pid, %r the rank, and - standard output",
	  0 },
	{ "max-size", OPTION_MAX_SIZE, "SIZE", 0, "Stop once the file is this large, such as 500M",
	  0 },
	{ "quiet", 'q', NULL, 0, "Print only warnings and errors", 0 },
	{ NULL, 0, NULL, 0, "How to sample:", 5 },
	{ "source", OPTION_SOURCE, "SOURCE", 0, "auto (the default), module, perf or timer", 0 },
	{ "mmap-pages", 'm', "SIZE", 0,
	  "Each CPU's ring, in pages or like 4M (default: by the rate)", 0 },
	{ "max-overhead", OPTION_MAX_OVERHEAD, "PCT", 0,
	  "Share of a CPU that the module's NMIs may take (default 10, at most 25)", 0 },
	{ "raw", FLAG_KEY(ZIBS_SAMPLER_RAW), NULL, 0, "Keep registers that hold nothing valid too",
	  0 },
	{ "force", FLAG_KEY(ZIBS_SAMPLER_FORCE), NULL, 0,
	  "Take a unit that another driver left armed", 0 },
	{ 0 },
};

static uint64_t parse_count(const char *text, const char *what, uint64_t max)
{
	uint64_t count;

	if (!quantity_parse_count(text, &count))
		exit(fail_usage("give a whole number, such as 4000 or 250k", "'%s' is not a %s",
				text, what));
	if (!count || count > max)
		exit(fail_usage("`zibs record --help` shows the usual values",
				"a %s of %s is out of range", what, text));
	return count;
}

static uint64_t parse_size(const char *text, uint64_t bare_bytes)
{
	uint64_t bytes;

	if (!quantity_parse_bytes(text, bare_bytes, &bytes) || !bytes)
		exit(fail_usage("write it like 512K, 100M or 2G", "'%s' is not a size", text));
	return bytes;
}

static uint32_t parse_overhead(const char *text)
{
	uint64_t permille;

	if (!quantity_parse_permille(text, &permille) || !permille || permille > ZIBS_BUDGET_MAX)
		exit(fail_usage("choose a percentage from 0.1 to 25",
				"an overhead of '%s' is out of range", text));
	return permille;
}

static enum zibs_source parse_source(const char *text)
{
	if (!g_ascii_strcasecmp(text, "auto"))
		return ZIBS_SOURCE_AUTO;
	for (int source = ZIBS_SOURCE_MODULE; source <= ZIBS_SOURCE_TIMER; source++) {
		if (!g_ascii_strcasecmp(text, source_name(source)))
			return source;
	}
	exit(fail_usage("choose auto, module, perf or timer", "'%s' is not a source", text));
}

static void parse_count_by(struct record_options *options, const char *text)
{
	options->count_ops = !g_ascii_strcasecmp(text, "ops");
	options->sampler.flags &= ~ZIBS_SAMPLER_COUNT_CYCLES;
	if (!g_ascii_strcasecmp(text, "cycles"))
		options->sampler.flags |= ZIBS_SAMPLER_COUNT_CYCLES;
	else if (!options->count_ops)
		exit(fail_usage("choose ops or cycles", "cannot count by '%s'", text));
}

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
	opts->flags = (opts->flags & ~(ZIBS_SAMPLER_STACKS | ZIBS_SAMPLER_STACK_COPY)) | flags;
	opts->stack_copy_bytes = size ? parse_size(size, 1) : 0;
	/* The round figure for the most that there is. */
	if (opts->stack_copy_bytes == ZIBS_STACK_BYTES_MAX + sizeof(uint64_t))
		opts->stack_copy_bytes = ZIBS_STACK_BYTES_MAX;
}

static void parse_events(struct events *events, const char *text)
{
	struct zibs_error err;

	if (events_parse(events, text, &err))
		exit(fail_usage(err.remedy, "-e: %s", err.cause));
}

static error_t parse_sampling_option(int key, const char *arg, struct zibs_sampler_opts *opts)
{
	switch (key) {
	case 'c':
		opts->op_period = opts->fetch_period = parse_count(arg, "period", UINT64_MAX);
		return 0;
	case 'F':
		opts->rate_hz = parse_count(arg, "rate", UINT32_MAX);
		return 0;
	case 'm':
		opts->ring_bytes = parse_size(arg, ZIBS_PAGE_BYTES);
		return 0;
	case 'g':
		opts->flags |= ZIBS_SAMPLER_STACKS;
		return 0;
	case OPTION_CALL_GRAPH:
		parse_call_graph(opts, arg);
		return 0;
	case OPTION_LDLAT:
		opts->load_latency_cycles = parse_count(arg, "latency", UINT32_MAX);
		return 0;
	case OPTION_FETCHLAT:
		opts->fetch_latency_cycles = parse_count(arg, "latency", UINT32_MAX);
		return 0;
	case OPTION_SOURCE:
		opts->source = parse_source(arg);
		return 0;
	case OPTION_MAX_OVERHEAD:
		opts->budget_permille = parse_overhead(arg);
		return 0;
	default:
		if (key < FLAG_KEY_BASE || key >= 2 * FLAG_KEY_BASE)
			return ARGP_ERR_UNKNOWN;
		opts->flags |= key - FLAG_KEY_BASE;
		return 0;
	}
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct record_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->targets;
		return 0;
	case ARGP_KEY_END:
		for (size_t i = 0; options->count_ops && i < options->events.count; i++)
			options->events.requests[i].event.flags &= ~ZIBS_SAMPLER_COUNT_CYCLES;
		return 0;
	case 'e':
		parse_events(&options->events, arg);
		return 0;
	case OPTION_COUNT_BY:
		parse_count_by(options, arg);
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
		options->max_bytes = parse_size(arg, 1);
		return 0;
	default:
		return parse_sampling_option(key, arg, &options->sampler);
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
	       "  zibs record --call-graph dwarf -- python3 job.py\n"
	       "  zibs record --op --fetch -p 1234 -d 10\n"
	       "  zibs record --ldlat 256 -C 0-7 -- sleep 5",
	.children = (const struct argp_child[]){ { &targets_argp, 0, "Target:", 3 }, { 0 } },
};

static bool wants_ibs(const struct record_options *options)
{
	for (size_t i = 0; i < options->events.count; i++) {
		if (zibs_event_is_ibs(&options->events.requests[i].event))
			return true;
	}
	return !options->events.count ||
	       options->sampler.flags & (ZIBS_SAMPLER_OP | ZIBS_SAMPLER_FETCH);
}

static bool module_would_help(const struct record_options *options)
{
	enum zibs_source source = options->sampler.source;
	struct zibs_cpu cpu;

	return (source == ZIBS_SOURCE_AUTO || source == ZIBS_SOURCE_MODULE) && wants_ibs(options) &&
	       !zibs_cpu_init_here(&cpu) && cpu.ibs_status == ZIBS_IBS_PRESENT;
}

static int record(int argc, char **argv)
{
	struct record_options options = { .sampler.size = sizeof(options.sampler),
					  .output = launcher_place().rank == ZIBS_UNKNOWN ?
							    "out.bin" :
							    "out.%r.bin" };
	int status;

	argp_parse(&record_argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	if (module_would_help(&options))
		modprobe_if_installed();
	status = recorder_run(&options);
	targets_release(&options.targets);
	return status;
}

DEFINE_COMMAND("record", record, "Sample a command, running tasks or the whole machine");
