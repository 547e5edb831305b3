// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/choice.h"
#include "base/diag.h"
#include "base/quantity.h"
#include "base/words.h"
#include "record/sampling.h"
#include "run/launcher.h"
#include "run/modprobe.h"

/* An option that only sets a ZIBS_SAMPLER_* flag carries it in its key. */
#define FLAG_KEY_BASE 0x10000
#define FLAG_KEY(flag) (FLAG_KEY_BASE | (flag))

enum {
	OPTION_COUNT_BY = 0x100,
	OPTION_LDLAT,
	OPTION_FETCHLAT,
	OPTION_SOURCE,
	OPTION_MAX_OVERHEAD,
};

static const struct argp_option option_table[] = {
	{ NULL, 0, NULL, 0, "What to sample:", 1 },
	{ "op", FLAG_KEY(ZIBS_SAMPLER_OP), NULL, 0,
	  "IBS Op (the default; naming it rules out the timer)", 0 },
	{ "fetch", FLAG_KEY(ZIBS_SAMPLER_FETCH), NULL, 0, "IBS Fetch; with --op, both", 0 },
	{ "event", 'e', "EVENT", 0, "An event in perf's or uProf's syntax; may be repeated", 0 },
	{ "count", 'c', "PERIOD", 0, "Ops or fetches between samples, in place of a rate", 0 },
	{ "period", 'c', NULL, OPTION_ALIAS, NULL, 0 },
	{ "freq", 'F', "RATE", 0,
	  "Samples a second and CPU (default 3331; fewer if the recorder could not keep up)", 0 },
	{ "count-by", OPTION_COUNT_BY, "ops|cycles", 0, "What the Op period counts (default ops)",
	  0 },
	{ "no-random", FLAG_KEY(ZIBS_SAMPLER_NO_RANDOM), NULL, 0, "Do not randomise the period",
	  0 },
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
	{ NULL, 0, NULL, 0, "How to sample:", 6 },
	{ "source", OPTION_SOURCE, "SOURCE", 0, "auto (the default), module, perf or timer", 0 },
	{ "mmap-pages", 'm', "SIZE", 0,
	  "Each CPU's ring, in pages or like 4M (default: by the rate)", 0 },
	{ "max-overhead", OPTION_MAX_OVERHEAD, "PCT", 0,
	  "Share of a CPU that the module's NMIs may take (default 10, at most 25)", 0 },
	{ "raw", FLAG_KEY(ZIBS_SAMPLER_RAW), NULL, 0, "Keep registers that hold nothing valid too",
	  0 },
	{ "force", FLAG_KEY(ZIBS_SAMPLER_FORCE), NULL, 0,
	  "Take a unit that another driver left armed; try Fetch where CPUID lacks it", 0 },
	{ 0 },
};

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

static uint32_t parse_overhead(const char *text)
{
	double percent;

	if (!quantity_parse_percent(text, &percent) || percent < 0.1 ||
	    10 * percent > ZIBS_BUDGET_MAX)
		exit(fail_usage(quantity_remedy(text, "choose a percentage from 0.1 to 25"),
				"an overhead of '%s' is out of range", text));
	return (uint32_t)(10 * percent + 0.5);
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
		opts->ring_bytes = parse_size_or_exit(arg, ZIBS_PAGE_BYTES);
		return 0;
	case OPTION_LDLAT:
		opts->load_latency_cycles = parse_count(arg, "latency", UINT32_MAX);
		return 0;
	case OPTION_FETCHLAT:
		opts->fetch_latency_cycles = parse_count(arg, "latency", UINT32_MAX);
		return 0;
	case OPTION_SOURCE:
		opts->source = parse_choice_or_exit(arg, "a source", source_names,
						    G_N_ELEMENTS(source_names));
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
	default:
		return parse_sampling_option(key, arg, &options->sampler);
	}
}

const struct argp sampling_argp = { .options = option_table, .parser = parse_option };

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
		.rescued = true,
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
