// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/nearest.h"
#include "counters/stat/event.h"
#include "lib/count/metrics.h"
#include "lib/count/sensors.h"
#include "lib/errors.h"
#include "run/event_syntax.h"
#include "run/generic_events.h"

#define MODIFIERS "ukGH"
#define LONGEST_SPELLING 512
#define ENERGY(name) STAT_SOURCE_ENERGY, ZIBS_SENSOR_##name##_ENERGY
#define CLOCK(name) STAT_SOURCE_CLOCK, STAT_CLOCK_##name

/* What zibs measures without perf. */
static const struct gauge {
	const char *name;
	enum stat_source source;
	uint64_t config;
	const char *unit;
} gauges[] = {
	{ "duration_time", CLOCK(ELAPSED), "ns" },
	{ "user_time", CLOCK(USER), "ns" },
	{ "system_time", CLOCK(SYSTEM), "ns" },
	{ "region_calls", CLOCK(REGION_CALLS), "" },
	{ "region_threads", CLOCK(REGION_THREADS), "" },
	{ "timed_calls", CLOCK(TIMED_CALLS), "" },
	{ "call_mean_ns", CLOCK(CALL_MEAN), "ns" },
	{ "call_p50_ns", CLOCK(CALL_P50), "ns" },
	{ "call_p99_ns", CLOCK(CALL_P99), "ns" },
	{ "call_max_ns", CLOCK(CALL_MAX), "ns" },
	{ "package_energy", ENERGY(PACKAGE), "J" },
	{ "core_energy", ENERGY(CORE), "J" },
};

/* Of the `msr` PMU, counted on CPUs: a task is never idle. */
static const char *const cpu_clocks[] = { "tsc", "aperf", "mperf" };

static const struct traffic {
	const char *name;
	const char *figure;
} traffics[] = {
	{ "dram_bytes", "total_bytes" },
	{ "dram_read_bytes", "read_bytes" },
	{ "dram_write_bytes", "write_bytes" },
};

#define for_each_row(row, table)                                                                 \
	for (const __typeof__(*(table)) *(row) = (table); (row) < (table) + G_N_ELEMENTS(table); \
	     (row)++)

char *stat_plain_name(const char *name)
{
	return g_strdelimit(g_ascii_strdown(name, -1), "-", '_');
}

/* Each of these returns 0, -ENOENT if the name is not of its kind, or -EOPNOTSUPP. */
static int find_core(const struct stat_caps *caps, const char *name, struct stat_event *event)
{
	const struct zibs_core_event *core = zibs_pmu_event(caps->pmu, name);

	if (!core)
		return zibs_any_pmu_event(name) ? -EOPNOTSUPP : -ENOENT;
	event->code = (struct zibs_perf_code){ PERF_TYPE_RAW, 0, { caps->pmu->encode(core) } };
	if (core->flags & ZIBS_CORE_LISTED) {
		g_auto(GStrv) names = g_strsplit(core->perf_names, " ", 2);

		event->listed = g_intern_string(*names);
	}
	return 0;
}

static bool any_machine_has(const char *name)
{
	const struct zibs_pmu *pmu;

	for (size_t i = 0; (pmu = zibs_pmu_at(i)); i++) {
		if (zibs_pmu_row_find(pmu, pmu->machine_events, name))
			return true;
	}
	return false;
}

static int find_machine(const struct stat_caps *caps, const char *name, struct stat_event *event)
{
	const char *spelling = zibs_pmu_row_find(caps->pmu, caps->pmu->machine_events, name);

	if (!spelling)
		return any_machine_has(name) ? -EOPNOTSUPP : -ENOENT;
	if (stat_event_parse(caps, spelling, event, NULL) || event->absent)
		event->absent =
			intern_printf("the kernel or its hypervisor does not give %s", spelling);
	event->source = STAT_SOURCE_CPUS;
	return 0;
}

static bool happens_in_the_kernel(const struct zibs_perf_code *code)
{
	return code->type == PERF_TYPE_SOFTWARE &&
	       (code->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		code->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS);
}

static int find_generic(const struct stat_caps *caps, const char *name, struct stat_event *event)
{
	const struct generic_event *generic = generic_event_find(name);

	if (!generic)
		return -ENOENT;
	if (!find_core(caps, generic->name, event))
		return 0;
	event->source = generic->type == PERF_TYPE_SOFTWARE ? STAT_SOURCE_KERNEL : STAT_SOURCE_CORE;
	event->code = (struct zibs_perf_code){ generic->type, 0, { generic->config } };
	event->unit = perf_event_is_clock(generic->type, generic->config) ? "ns" : "";
	event->needs_kernel = happens_in_the_kernel(&event->code);
	/* Anyone may know how often a child was switched out. */
	if (caps->user_only && !caps->no_usage && !strcmp(generic->name, "context_switches")) {
		event->source = STAT_SOURCE_CLOCK;
		event->code.config[0] = STAT_CLOCK_SWITCHES;
	}
	return 0;
}

static int find_gauge(const char *name, struct stat_event *event)
{
	for_each_row(gauge, gauges) {
		if (strcmp(name, gauge->name) != 0)
			continue;
		event->source = gauge->source;
		event->code = (struct zibs_perf_code){ .config = { gauge->config } };
		event->unit = gauge->unit;
		return 0;
	}
	return -ENOENT;
}

static int find_cpu_clock(const struct stat_caps *caps, const char *name, struct stat_event *event)
{
	for_each_row(clock, cpu_clocks) {
		if (strcmp(name, *clock) != 0)
			continue;
		if (stat_event_parse_terms(caps, "msr", name, event, NULL))
			event->absent = intern_printf(
				"the CPU or its hypervisor does not give msr/%s/", name);
		event->source = STAT_SOURCE_CPUS;
		return 0;
	}
	return -ENOENT;
}

static bool count_as_one(const struct zibs_count_event *event G_GNUC_UNUSED, double *count,
			 void *arg G_GNUC_UNUSED)
{
	*count = 1;
	return true;
}

static int find_meter(const struct stat_caps *caps, const char *name, struct stat_event *event)
{
	const struct zibs_metric_inputs inputs = { zibs_pmu_zen(caps->pmu), 1, count_as_one };
	const struct zibs_count_event *bank_event;
	double value;

	for (size_t i = 0; (bank_event = zibs_count_event_at(i)); i++) {
		if (!strcmp(name, bank_event->name))
			event->figure = bank_event->name;
	}
	for_each_row(row, traffics) {
		if (!strcmp(name, row->name)) {
			event->figure = row->figure;
			event->unit = "B";
		}
	}
	if (!event->figure)
		return -ENOENT;
	event->source = STAT_SOURCE_METER;
	return zibs_metric_look_up(event->figure, &inputs, &value) ? 0 : -EOPNOTSUPP;
}

static int find_raw(const char *name, struct stat_event *event)
{
	uint64_t config;

	if (!raw_event_parse(name, &config))
		return -ENOENT;
	event->code = (struct zibs_perf_code){ PERF_TYPE_RAW, 0, { config } };
	return 0;
}

static int find(const struct stat_caps *caps, const char *spelling, struct stat_event *event)
{
	g_autofree char *name = stat_plain_name(spelling);
	int ret = find_generic(caps, name, event);

	ret = ret != -ENOENT ? ret : find_core(caps, name, event);
	ret = ret != -ENOENT ? ret : find_machine(caps, name, event);
	ret = ret != -ENOENT ? ret : find_gauge(name, event);
	ret = ret != -ENOENT ? ret : find_cpu_clock(caps, name, event);
	ret = ret != -ENOENT ? ret : find_meter(caps, name, event);
	return ret != -ENOENT ? ret : find_raw(name, event);
}

static void add_once(GPtrArray *names, const char *name)
{
	name = g_intern_string(name);
	if (!g_ptr_array_find(names, name, NULL))
		g_ptr_array_add(names, (void *)name);
}

static void add_core_names(GPtrArray *names, const struct zibs_core_event *events, bool with_perfs)
{
	for (const struct zibs_core_event *core = events; core && core->name; core++) {
		g_auto(GStrv) perfs = g_strsplit(core->perf_names ?: "", " ", -1);

		add_once(names, core->name);
		for (char **name = perfs; with_perfs && *name; name++)
			add_once(names, *name);
	}
}

void stat_event_names(GPtrArray *names, bool with_perfs)
{
	const struct zibs_count_event *bank_event;
	const struct zibs_pmu *pmu;

	for (size_t i = 0; (pmu = zibs_pmu_at(i)); i++) {
		/* Related cores share their tables. */
		if (i && pmu->events == zibs_pmu_at(i - 1)->events)
			continue;
		add_core_names(names, pmu->events, with_perfs);
		for (const struct zibs_pmu_row *row = pmu->machine_events; row && row->name; row++)
			add_once(names, row->name);
	}
	for (const struct generic_event *generic = generic_events; generic->name; generic++)
		add_once(names, generic->name);
	for_each_row(gauge, gauges)
		add_once(names, gauge->name);
	for_each_row(clock, cpu_clocks)
		add_once(names, *clock);
	for_each_row(row, traffics)
		add_once(names, row->name);
	for (size_t i = 0; (bank_event = zibs_count_event_at(i)); i++)
		add_once(names, bank_event->name);
}

static int fail_unknown(const char *name, struct zibs_error *err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *plain = stat_plain_name(name);
	g_autofree char *remedy = NULL;

	if (!err)
		return -ENOENT;
	stat_event_names(names, true);
	g_ptr_array_add(names, NULL);
	remedy = suggest_nearest(
		plain, (const char *const *)names->pdata,
		"`zibs stat --list-events` has the names; any other event goes by its code, as in r1c0, r0cb or cpu/event=0xc0,umask=1/");
	return zibs_fail(err, -ENOENT, remedy, "no event is called '%s'", name);
}

static int parse_name(const struct stat_caps *caps, const char *name, struct stat_event *event,
		      struct zibs_error *err)
{
	g_autofree char *plain = stat_plain_name(name);
	const char *flaw = zibs_pmu_flaw(caps->pmu, plain);
	int ret = find(caps, name, event);

	if (ret == -ENOENT)
		return fail_unknown(name, err);
	if (flaw)
		return zibs_fail(err, -EOPNOTSUPP, "its raw code still counts what the CPU gives",
				 "%s miscounts %s: %s", caps->pmu->title, name, flaw);
	if (ret)
		return zibs_fail(err, ret, "`zibs stat --list-events` shows those that it has",
				 "%s has no event %s", caps->pmu->title, name);
	if (event->source == STAT_SOURCE_CLOCK && event->code.config[0] != STAT_CLOCK_ELAPSED &&
	    event->code.config[0] < STAT_CLOCK_REGION_CALLS && caps->no_usage)
		return zibs_fail(err, -EOPNOTSUPP, "-M privilege splits the cycles of any target",
				 "%s is known only for the whole run of a command", name);
	return 0;
}

/* perf takes these, and counts nothing or ignores the modifier. */
static const char *vain_modifier(const struct zibs_perf_code *code)
{
	if (code->type != PERF_TYPE_SOFTWARE)
		return NULL;
	if (code->exclude & ZIBS_EXCLUDE_HOST)
		return "a software event cannot tell guests from the host; leave :G out";
	if (perf_event_is_clock(code->type, code->config[0]) &&
	    (code->exclude & (ZIBS_EXCLUDE_KERNEL | ZIBS_EXCLUDE_USER)))
		return "this clock cannot tell user mode from the kernel, as user_time and system_time do";
	if (happens_in_the_kernel(code) && (code->exclude & ZIBS_EXCLUDE_KERNEL))
		return "it happens only in the kernel; leave :u out";
	return NULL;
}

static int apply_modifiers(const char *modifiers, struct stat_event *event, struct zibs_error *err)
{
	static const uint32_t others[] = { ZIBS_EXCLUDE_KERNEL, ZIBS_EXCLUDE_USER,
					   ZIBS_EXCLUDE_HOST, ZIBS_EXCLUDE_GUEST };

	if (modifiers[strspn(modifiers, MODIFIERS)])
		return zibs_fail(err, -EINVAL,
				 "u is user mode, k the kernel, G guests and H the host",
				 "'%s' is not a modifier for counting", modifiers);
	if (*modifiers && event->source != STAT_SOURCE_CORE && event->source != STAT_SOURCE_KERNEL)
		return zibs_fail(err, -EINVAL, "leave the modifier out",
				 "that event cannot tell user mode from the kernel");
	/* The letters come in pairs, and both of a pair are as good as neither. */
	for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
		if (strchr(modifiers, MODIFIERS[i]) && !strchr(modifiers, MODIFIERS[i ^ 1]))
			event->code.exclude |= others[i];
	}
	event->modified = *modifiers;
	event->needs_kernel |= strchr(modifiers, 'k') != NULL;
	event->absent = event->absent ?: vain_modifier(&event->code);
	return 0;
}

/* SYSTEM:TRACEPOINT[:MODIFIERS], where @spec has all after the system as its modifiers. */
static int parse_tracepoint(const char *text, struct event_spec spec, struct stat_event *event,
			    struct zibs_error *err)
{
	const char *tracepoint = strsep(&spec.modifiers, ":");

	if (stat_event_parse_tracepoint(spec.name, tracepoint, event))
		return zibs_fail(err, -ENOENT,
				 "/sys/kernel/tracing/available_events lists the tracepoints",
				 "no event or tracepoint is called '%s'", text);
	return apply_modifiers(spec.modifiers ?: "", event, err);
}

int stat_event_parse(const struct stat_caps *caps, const char *text, struct stat_event *event,
		     struct zibs_error *err)
{
	g_autofree char *copy = NULL;
	struct event_spec spec;
	int ret;

	*event = (struct stat_event){ .scale = 1, .unit = "" };
	if (!*text || strlen(text) > LONGEST_SPELLING)
		return zibs_fail(err, -EINVAL, "write a list like cycles,instructions:u",
				 "the name of an event is %s", *text ? "too long" : "empty");
	copy = g_strdup(text);
	if (!event_spec_split(copy, &spec))
		return zibs_fail(err, -EINVAL, "write it like cpu/event=0xc0,umask=0/",
				 "'%s' lacks its closing /", text);
	if (spec.terms)
		return stat_event_parse_terms(caps, spec.name, spec.terms, event, err) ?:
			       apply_modifiers(spec.modifiers, event, err);
	ret = parse_name(caps, spec.name, event, err);
	if (ret == -ENOENT && strspn(spec.modifiers, MODIFIERS) < strcspn(spec.modifiers, ":"))
		return parse_tracepoint(text, spec, event, err);
	return ret ?: apply_modifiers(spec.modifiers, event, err);
}

gboolean stat_event_equal(const void *left, const void *right)
{
	const struct stat_event *a = left, *b = right;

	return a->source == b->source && !memcmp(&a->code, &b->code, sizeof(a->code)) &&
	       !g_strcmp0(a->figure, b->figure) && a->boxes == b->boxes && a->absent == b->absent &&
	       a->scale == b->scale;
}

unsigned int stat_event_counters(const struct stat_caps *caps, const struct stat_event *event)
{
	if (event->code.type != PERF_TYPE_RAW || !caps->pmu->counters_taken)
		return 1;
	/* A counter that is fixed to one event holds only one of its variants. */
	return MAX(caps->pmu->counters_taken(event->code.config[0]), event->modified);
}
