// SPDX-License-Identifier: GPL-2.0-or-later
/* Events that the kernel describes: PMU/TERM=VALUE,.../ by sysfs, and tracepoints. */
#include <glob.h>
#include <math.h>
#include <unistd.h>

#include "base/nearest.h"
#include "counters/stat/event.h"
#include "lib/errors.h"
#include "lib/sampler/sysfile.h"
#include "run/event_syntax.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"
#define TERMS_EXAMPLE "write it like cpu/event=0xc0,umask=0/"

static const struct zibs_named_text whole_words[] = {
	{ "config", "config:0-63" },
	{ "config1", "config1:0-63" },
	{ "config2", "config2:0-63" },
	{ 0 },
};

/* A machine may lack these, and the user has made no mistake. */
static const char *const usual_pmus[] = { "cpu",    "msr",    "power", "power_core",
					  "amd_l3", "amd_df", NULL };

struct parser {
	const struct stat_caps *caps;
	const char *pmu;
	const struct zibs_named_text *formats; /* if zibs knows them without sysfs */
	struct stat_event *event;
	struct zibs_error *err;
};

static bool is_name(const char *text)
{
	return *text && !text[strspn(text, NAME_CHARACTERS)];
}

/* For g_free(); NULL if there is no such file. */
static char *read_pmu_file(const char *pmu, const char *folder, const char *name,
			   const char *suffix)
{
	char text[ZIBS_CPU_LIST_BYTES];

	if (!is_name(name) || zibs_sysfile_read(text, sizeof(text), ZIBS_PMU_DEVICES "%s/%s%s%s",
						pmu, folder, name, suffix) <= 0)
		return NULL;
	return g_strdup(g_strchomp(text));
}

static char *format_of(const struct parser *parser, const char *term)
{
	const char *known = zibs_named_text_find(whole_words, term) ?:
				    zibs_named_text_find(parser->formats, term);

	return g_strdup(known) ?: read_pmu_file(parser->pmu, "format/", term, "");
}

/* Spreads @value over the bits that @format, such as config:0-7,32-35, names. Return: if it fits.
 */
static bool deposit(const char *format, uint64_t value, struct zibs_perf_code *code)
{
	size_t word =
		g_str_has_prefix(format, "config1:") + 2 * g_str_has_prefix(format, "config2:");
	struct zibs_cpuset bits;

	if (!strchr(format, ':') || g_str_has_prefix(format, "config3") ||
	    zibs_cpuset_parse(&bits, strchr(format, ':') + 1))
		return false;
	for (uint32_t bit = zibs_cpuset_next(&bits, 0); bit < 64;
	     bit = zibs_cpuset_next(&bits, bit + 1)) {
		code->config[word] = (code->config[word] & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return !value;
}

static void add_entries(GPtrArray *names, const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		if (is_name(name))
			g_ptr_array_add(names, g_strdup(name));
	}
}

static char *nearest_entry(const char *word, const char *path, const char *other_path)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *advice = g_strdup_printf("see %s", path);

	add_entries(names, path);
	if (other_path)
		add_entries(names, other_path);
	g_ptr_array_add(names, NULL);
	return suggest_nearest(word, (const char *const *)names->pdata, advice);
}

/* For g_free(). */
static char *list_terms(const struct zibs_named_text *formats)
{
	GString *text = g_string_new("its terms are ");

	for (const struct zibs_named_text *at = formats; at->name; at++)
		g_string_append_printf(text, "%s%s",
				       at == formats ? "" :
				       at[1].name    ? ", " :
						       " and ",
				       at->name);
	return g_string_free(text, FALSE);
}

static int fail_term(const struct parser *parser, const char *term)
{
	g_autofree char *terms = g_strdup_printf(ZIBS_PMU_DEVICES "%s/format", parser->pmu);
	g_autofree char *events = g_strdup_printf(ZIBS_PMU_DEVICES "%s/events", parser->pmu);
	g_autofree char *remedy =
		parser->formats ? list_terms(parser->formats) : nearest_entry(term, terms, events);

	return zibs_fail(parser->err, -EINVAL, remedy, "the PMU %s has no term or event '%s'",
			 parser->pmu, term);
}

static int apply_terms(const struct parser *parser, const char *list, bool typed);

static int apply_named(const struct parser *parser, const char *name)
{
	g_autofree char *terms = read_pmu_file(parser->pmu, "events/", name, "");
	g_autofree char *scale = read_pmu_file(parser->pmu, "events/", name, ".scale");
	g_autofree char *unit = read_pmu_file(parser->pmu, "events/", name, ".unit");
	struct stat_event named;

	if (parser->formats && !strchr(name, ':') &&
	    !stat_event_parse(parser->caps, name, &named, NULL) &&
	    named.code.type == PERF_TYPE_RAW) {
		parser->event->code.config[0] |= named.code.config[0];
		return 0;
	}
	if (!terms)
		return fail_term(parser, name);
	if (scale)
		parser->event->scale = g_ascii_strtod(scale, NULL);
	if (unit)
		parser->event->unit = strcmp(unit, "Joules") != 0 ? g_intern_string(unit) : "J";
	return apply_terms(parser, terms, false);
}

static int apply_term(const struct parser *parser, const char *term, const char *text, bool typed)
{
	g_autofree char *format = format_of(parser, term);
	bool hex = text && !g_ascii_strncasecmp(text, "0x", 2);
	guint64 value = 1;

	if (text && *text && !strcmp(term, "name")) {
		parser->event->label = g_intern_string(text);
		return 0;
	}
	if (!format)
		return typed && !text ? apply_named(parser, term) : fail_term(parser, term);
	if (text && !g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, UINT64_MAX,
						&value, NULL))
		return zibs_fail(parser->err, -EINVAL, "write 0x before a hexadecimal one",
				 "%s='%s' is not a number", term, text);
	if (!deposit(format, value, &parser->event->code))
		return zibs_fail(parser->err, -EINVAL, NULL, "%s=%s does not fit its bits, %s",
				 term, text ?: "1", format);
	return 0;
}

static int apply_terms(const struct parser *parser, const char *list, bool typed)
{
	g_autofree char *copy = g_strdup(list);
	struct event_term term;
	int ret = 0;

	if (!*list)
		return zibs_fail(parser->err, -EINVAL, TERMS_EXAMPLE, "%s// names no event",
				 parser->pmu);
	for (char *terms = copy; !ret && event_term_next(&terms, &term);)
		ret = apply_term(parser, term.name, term.value, typed);
	return ret;
}

static int lack_pmu(const char *pmu, struct stat_event *event, struct zibs_error *err)
{
	g_autofree char *remedy = NULL;

	if (g_strv_contains(usual_pmus, pmu) || g_str_has_prefix(pmu, "amd_umc") ||
	    g_str_has_prefix(pmu, "uncore_")) {
		event->absent = intern_printf("the kernel has no PMU called %s here", pmu);
		return 0;
	}
	remedy = nearest_entry(pmu, ZIBS_PMU_DEVICES, NULL);
	return zibs_fail(err, -EINVAL, remedy, "no PMU is called '%s'", pmu);
}

/* Return: the names of the PMUs that are called @stem and a number, such as uncore_imc_0. */
static GPtrArray *list_boxes(const char *stem)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *prefix = g_strconcat(stem, "_", NULL);

	add_entries(names, ZIBS_PMU_DEVICES);
	for (guint i = names->len; i--;) {
		const char *name = names->pdata[i];

		if (!g_str_has_prefix(name, prefix) ||
		    !g_ascii_string_to_unsigned(name + strlen(prefix), 10, 0, UINT32_MAX, NULL,
						NULL))
			g_ptr_array_remove_index_fast(names, i);
	}
	return names;
}

/* As in perf, the name without its number stands for all of them. */
static int parse_for_boxes(const struct stat_caps *caps, const char *stem, const char *terms,
			   struct stat_event *event, struct zibs_error *err)
{
	g_autoptr(GPtrArray) boxes = list_boxes(stem);

	if (!boxes->len)
		return lack_pmu(stem, event, err);
	event->boxes = g_intern_string(stem);
	return stat_event_parse_terms(caps, boxes->pdata[0], terms, event, err);
}

GArray *stat_event_types(const struct stat_event *event)
{
	g_autoptr(GPtrArray) boxes = event->boxes ? list_boxes(event->boxes) : NULL;
	GArray *types = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	if (!boxes)
		return g_array_append_vals(types, &event->code.type, 1);
	for (guint i = 0; i < boxes->len; i++) {
		uint32_t type = zibs_sysfile_number(event->code.type, ZIBS_PMU_DEVICES "%s/type",
						    (const char *)boxes->pdata[i]);

		g_array_append_val(types, type);
	}
	return types;
}

bool stat_event_is_listed(const struct stat_caps *caps, const char *name)
{
	/* Where zibs has _, sysfs may have that or -. */
	g_autofree char *spelling = g_strdelimit(g_strdup(name), "_", '?');
	g_autofree char *pattern =
		g_strconcat(ZIBS_PMU_DEVICES, caps->pmu->device, "/events/", spelling, NULL);
	glob_t found;
	bool listed = !glob(pattern, 0, NULL, &found);

	globfree(&found);
	return listed;
}

int stat_event_parse_terms(const struct stat_caps *caps, const char *pmu, const char *terms,
			   struct stat_event *event, struct zibs_error *err)
{
	struct parser parser = { caps, pmu, !strcmp(pmu, "cpu") ? caps->pmu->formats : NULL, event,
				 err };
	g_autofree char *type = is_name(pmu) ? read_pmu_file(pmu, "", "type", "") : NULL;
	g_autofree char *own_cpus = NULL;
	g_autofree char *core_cpus = NULL;

	event->code.type = PERF_TYPE_RAW;
	if (parser.formats)
		return apply_terms(&parser, terms, true);
	if (!type)
		return parse_for_boxes(caps, pmu, terms, event, err);
	event->code.type = strtoul(type, NULL, 10);
	own_cpus = read_pmu_file(pmu, "", "cpumask", "");
	core_cpus = read_pmu_file(pmu, "", "cpus", "");
	if (!core_cpus && event->code.type != PERF_TYPE_RAW) {
		event->source = own_cpus ? STAT_SOURCE_CPUS : STAT_SOURCE_KERNEL;
		event->pmu = own_cpus ? g_intern_string(pmu) : NULL;
		event->needs_kernel = event->code.type != PERF_TYPE_SOFTWARE;
	}
	return apply_terms(&parser, terms, true);
}

bool stat_event_cpus(const struct stat_event *event, struct zibs_cpuset *cpus)
{
	g_autofree char *list = event->pmu ? read_pmu_file(event->pmu, "", "cpumask", "") : NULL;

	return list && !zibs_cpuset_parse(cpus, list);
}

int stat_event_parse_tracepoint(const char *system, const char *name, struct stat_event *event)
{
	long id;

	if (!is_name(system) || !is_name(name))
		return -ENOENT;
	id = zibs_sysfile_number(-1, "/sys/kernel/tracing/events/%s/%s/id", system, name);
	if (id < 0 && !access("/sys/kernel/tracing/events", R_OK))
		return -ENOENT;
	if (id < 0)
		event->absent =
			"tracepoints take tracefs at /sys/kernel/tracing, and the right to read it";
	event->source = STAT_SOURCE_KERNEL;
	event->code = (struct zibs_perf_code){ PERF_TYPE_TRACEPOINT, 0, { id } };
	event->needs_kernel = true;
	return 0;
}
