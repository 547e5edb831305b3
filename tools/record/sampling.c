// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/quantity.h"
#include "base/words.h"
#include "record/probe_source.h"
#include "record/sampling.h"
#include "run/launcher.h"
#include "run/modprobe.h"

static uint64_t parse_count(const char *text, const char *what, uint64_t max)
{
	uint64_t count;

	if (!quantity_parse_count(text, &count))
		exit(fail_usage(quantity_remedy(text, "give a whole number, such as 4000 or 250k"),
				"'%s' is not a %s", text, what));
	if (!count || count > max)
		exit(fail_usage("`zibs record --help` shows the usual values",
				"a %s of %s is out of range", what, text));
	return count;
}

uint64_t parse_size_or_exit(const char *text, uint64_t bare_bytes)
{
	uint64_t bytes;

	if (!quantity_parse_bytes(text, bare_bytes, &bytes) || !bytes)
		exit(fail_usage(quantity_remedy(text, "write it like 512K, 100M or 2G"),
				"'%s' is not a size", text));
	return bytes;
}

static void parse_overhead(void *permille, const char *text)
{
	double percent;

	if (!quantity_parse_percent(text, &percent) || percent < 0.1 ||
	    10 * percent > ZIBS_BUDGET_MAX)
		exit(fail_usage(quantity_remedy(text, "choose a percentage from 0.1 to 25"),
				"an overhead of '%s' is out of range", text));
	*(uint32_t *)permille = (uint32_t)(10 * percent + 0.5);
}

static void parse_count_by(void *field, const char *text)
{
	struct record_options *options = field;

	options->count_ops = !g_ascii_strcasecmp(text, "ops");
	options->sampler.flags &= ~ZIBS_SAMPLER_COUNT_CYCLES;
	if (!g_ascii_strcasecmp(text, "cycles"))
		options->sampler.flags |= ZIBS_SAMPLER_COUNT_CYCLES;
	else if (!options->count_ops)
		exit(fail_usage("choose ops or cycles", "cannot count by '%s'", text));
}

static void parse_events(void *events, const char *text)
{
	struct zibs_error err;

	if (events_parse(events, text, &err))
		exit(fail_usage(err.remedy, "-e: %s", err.cause));
}

static void parse_period(void *field, const char *text)
{
	struct zibs_sampler_opts *opts = field;

	opts->op_period = opts->fetch_period = parse_count(text, "period", UINT64_MAX);
}

static void parse_rate(void *hz, const char *text)
{
	*(uint32_t *)hz = parse_count(text, "rate", UINT32_MAX);
}

static void parse_latency(void *cycles, const char *text)
{
	*(uint32_t *)cycles = parse_count(text, "latency", UINT32_MAX);
}

static void parse_ring_size(void *bytes, const char *text)
{
	*(size_t *)bytes = parse_size_or_exit(text, ZIBS_PAGE_BYTES);
}

/* --count-by ops also applies to the events of -e, wherever it stands. */
static void settle_count_by(void *field)
{
	struct record_options *options = field;

	for (size_t i = 0; options->count_ops && i < options->events.count; i++)
		options->events.requests[i].event.flags &= ~ZIBS_SAMPLER_COUNT_CYCLES;
}

static const struct option_choice sources = { "a source", source_names,
					      G_N_ELEMENTS(source_names) };

const struct option_row sampling_options[] = {
	{ OPT_HEADING("What to sample:", 1) },
	{ "op", 0, NULL, "IBS Op alone (the default is Op and a timer beside it)",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_OP) },
	{ "fetch", 0, NULL, "IBS Fetch; with --op, both",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_FETCH) },
	{ "event", 'e', "EVENT",
	  "An event in perf's or uProf's syntax, or a tracepoint; may be repeated",
	  OPT_PARSE(struct record_options, events, parse_events) },
	{ "count", 'c', "PERIOD", "Ops or fetches between samples, in place of a rate",
	  OPT_PARSE(struct record_options, sampler, parse_period) },
	{ "period", 0, NULL, "", OPT_ALIAS },
	{ "freq", 'F', "RATE",
	  "Samples a second and CPU (default 3330 in all; fewer if the recorder could not keep up)",
	  OPT_PARSE(struct record_options, sampler.rate_hz, parse_rate) },
	{ "count-by", 0, "ops|cycles", "What the Op period counts (default ops)",
	  OPT_CALL(parse_count_by) },
	{ "no-random", 0, NULL, "Do not randomise the period",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_NO_RANDOM) },
	{ OPT_HEADING("Filters:", 2) },
	{ "all-user", 0, NULL, "User code only, with no kernel address",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_USER_ONLY) },
	{ "all-kernel", 0, NULL, "Kernel code only",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_KERNEL_ONLY) },
	{ "l3-miss", 0, NULL, "Only what missed L3 (from Zen 4)",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_L3_MISS) },
	{ "ldlat", 0, "CYCLES", "Only loads that missed for longer (from Zen 5)",
	  OPT_PARSE(struct record_options, sampler.load_latency_cycles, parse_latency) },
	{ "fetchlat", 0, "CYCLES", "Only fetches that took this long (from Zen 6)",
	  OPT_PARSE(struct record_options, sampler.fetch_latency_cycles, parse_latency) },
	{ "streaming-stores", 0, NULL, "Only non-temporal stores (from Zen 6)",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_STREAMING_STORES) },
	{ OPT_HEADING("How to sample:", 6) },
	{ "source", 0, "SOURCE", "auto (the default), module, perf or timer",
	  OPT_CHOICE(struct record_options, sampler.source, &sources) },
	{ "mmap-pages", 'm', "SIZE", "Each CPU's ring, in pages or like 4M (default: by the rate)",
	  OPT_PARSE(struct record_options, sampler.ring_bytes, parse_ring_size) },
	{ "max-overhead", 0, "PCT",
	  "Share of a CPU that the module's NMIs may take (default 10, at most 25)",
	  OPT_PARSE(struct record_options, sampler.budget_permille, parse_overhead) },
	{ "raw", 0, NULL, "Keep registers that hold nothing valid too",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_RAW) },
	{ "force", 0, NULL,
	  "Take a unit that another driver left armed; try Fetch where CPUID lacks it",
	  OPT_BITS(struct record_options, sampler.flags, ZIBS_SAMPLER_FORCE) },
	{ OPT_AT_END(settle_count_by) },
	{ 0 },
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

void sampling_load_module(const struct record_options *options)
{
	if (module_would_help(options))
		modprobe_if_installed();
}

int sampling_create(const struct record_options *options, const struct run *run,
		    struct zibs_sampler **sampler)
{
	struct zibs_sampler_opts opts = options->sampler;
	g_autofree char *bound_cpus =
		targets_is_command(&options->targets) ? launcher_bound_cpus() : NULL;
	uint64_t ranks_here = launcher_place().ranks_here;
	struct zibs_sampler_extras extras = {
		.requests = options->events.requests,
		.request_count = options->events.count,
		.recorders = ranks_here == ZIBS_UNKNOWN ? 1 : ranks_here,
		.bound = bound_cpus,
		.off_cpu = options->off_cpu,
		.rescued = true,
		.timed = true,
		.probe_source = options->probes ? &probe_source : NULL,
		.probe_arg = (void *)options,
	};
	struct zibs_error err;
	int ret;

	run_aim(run, &opts);
	opts.cpus = bound_cpus ?: opts.cpus;
	ret = zibs_sampler_create_extra(&opts, &extras, sampler, &err);
	if (ret == -EINVAL || ret == -ERANGE)
		return fail_usage(err.remedy, "%s", err.cause);
	if (ret)
		return fail_error(&err);
	if (targets_is_command(&options->targets)) {
		g_autofree char *line = targets_command_line(&options->targets);
		g_autofree char *words = g_strdup_printf(
			"%s%s%s", line, bound_cpus ? ", on CPU " : "", bound_cpus ?: "");

		zibs_sampler_name_target(*sampler, words);
	}
	return 0;
}
