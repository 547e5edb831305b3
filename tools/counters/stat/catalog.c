// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/nearest.h"
#include "counters/stat/catalog.h"
#include "lib/count/formula.h"
#include "lib/count/metrics.h"
#include "lib/errors.h"

/* What perf and uProf call some of the groups. */
static const char *const group_aliases[][2] = {
	{ "pipelinel1", "topdown" },  { "topdownl1", "topdown" },  { "topdown1", "topdown" },
	{ "pipelinel2", "topdown2" }, { "topdownl2", "topdown2" }, { "pipeline_util", "topdown2" },
	{ "branches", "branch" },     { "fp", "flops" },
};

void stat_catalog_init(struct stat_catalog *catalog, const struct stat_caps *caps)
{
	const struct zibs_core_metric *metric;
	const struct zibs_metric_group *group;

	*catalog = (struct stat_catalog){
		.caps = caps,
		.metrics = g_hash_table_new(g_str_hash, g_str_equal),
		.groups = g_ptr_array_new(),
		.events = g_hash_table_new(g_str_hash, g_str_equal),
		.sizes = g_hash_table_new(NULL, NULL),
		.used = g_hash_table_new(NULL, NULL),
		.owned = g_ptr_array_new_with_free_func(g_free),
	};
	for (size_t i = 0; (metric = zibs_core_metric_at(i)); i++)
		g_hash_table_insert(catalog->metrics, (void *)metric->name, (void *)metric);
	while ((group = zibs_metric_group_at(catalog->own_groups))) {
		g_ptr_array_add(catalog->groups, (void *)group);
		catalog->own_groups++;
	}
}

void stat_catalog_release(struct stat_catalog *catalog)
{
	g_hash_table_unref(catalog->metrics);
	g_ptr_array_unref(catalog->groups);
	g_hash_table_unref(catalog->events);
	g_hash_table_unref(catalog->sizes);
	g_hash_table_unref(catalog->used);
	g_ptr_array_unref(catalog->owned);
}

const struct zibs_core_metric *stat_catalog_metric(const struct stat_catalog *catalog,
						   const char *name)
{
	g_autofree char *plain = stat_plain_name(name);

	return g_hash_table_lookup(catalog->metrics, plain);
}

const struct zibs_metric_group *stat_catalog_group(const struct stat_catalog *catalog,
						   const char *name)
{
	g_autofree char *plain = stat_plain_name(name);

	name = plain;
	for (size_t i = 0; i < G_N_ELEMENTS(group_aliases); i++) {
		if (!strcmp(plain, group_aliases[i][0]))
			name = group_aliases[i][1];
	}
	/* The user's come last, and hide those of ours that this CPU lacks. */
	for (guint i = catalog->groups->len; i--;) {
		const struct zibs_metric_group *group = catalog->groups->pdata[i];

		if (!g_ascii_strcasecmp(name, group->name))
			return group;
	}
	return NULL;
}

bool stat_catalog_is_users(const struct stat_catalog *catalog,
			   const struct zibs_core_metric *metric)
{
	return g_hash_table_contains(catalog->sizes, metric);
}

int stat_catalog_event(const struct stat_catalog *catalog, const char *text,
		       struct stat_event *event, struct zibs_error *err)
{
	size_t length = strcspn(text, ":");
	g_autofree char *name = g_strndup(text, length);
	g_autofree char *plain = stat_plain_name(name);
	const char *spelling = g_hash_table_lookup(catalog->events, plain);
	g_autofree char *whole = spelling ? g_strconcat(spelling, text + length, NULL) : NULL;

	return stat_event_parse(catalog->caps, whole ?: text, event, err);
}

bool stat_catalog_constant(const struct stat_catalog *catalog, const char *name, double *value)
{
	unsigned int width = catalog->caps->pmu->dispatch_width;

	if (g_ascii_strcasecmp(name, "dispatch_width"))
		return false;
	*value = width ? (double)width : NAN;
	return true;
}

struct search {
	const struct stat_catalog *catalog;
	const char *why;
	bool for_user; /* our own formulas do not see the user's metrics */
};

static bool is_to_be_had(const char *name, double *value, void *arg)
{
	struct search *search = arg;
	const struct stat_catalog *catalog = search->catalog;
	const struct zibs_core_metric *metric = stat_catalog_metric(catalog, name);
	struct stat_event event;
	struct zibs_error err;

	*value = 1;
	if (metric && !search->for_user && stat_catalog_is_users(catalog, metric))
		return false;
	if (metric)
		return stat_catalog_formula(catalog, metric, &search->why);
	if (stat_catalog_constant(catalog, name, value)) {
		search->why = intern_printf("%s does not count dispatch slots",
					    catalog->caps->pmu->title);
		return !isnan(*value);
	}
	if (!stat_catalog_event(catalog, name, &event, &err))
		return true;
	search->why = g_intern_string(err.cause);
	return false;
}

static const char *bandwidth_formula(const char *name)
{
	const struct zibs_metric *metric;

	for (size_t i = 0; (metric = zibs_metric_at(i)); i++) {
		if (!strcmp(name, metric->name))
			return metric->formula;
	}
	return NULL;
}

static const char *unmet_need(const struct stat_caps *caps, unsigned int needs)
{
	if ((needs & ZIBS_NEEDS_TASKS) && caps->whole_cpus)
		return "it is about tasks, and whole CPUs count their idle time too";
	if ((needs & ZIBS_NEEDS_KERNEL) && caps->user_only)
		return "it takes the kernel's cycles too, which this user may not count";
	return (needs & ZIBS_NEEDS_SMT) && caps->no_smt ? "SMT is off" : NULL;
}

const char *stat_catalog_formula(const struct stat_catalog *catalog,
				 const struct zibs_core_metric *metric, const char **why)
{
	const struct zibs_pmu *pmu = catalog->caps->pmu;
	const char *formulas[] = { zibs_pmu_row_find(pmu, pmu->formulas, metric->name),
				   metric->formulas[0] ?: bandwidth_formula(metric->name),
				   metric->formulas[1] };
	const char *unmet = unmet_need(catalog->caps, metric->needs);
	struct search search = { catalog, unmet ?: "zibs knows no events for it on this CPU",
				 stat_catalog_is_users(catalog, metric) };
	double value;

	for (size_t i = 0; !unmet && i < G_N_ELEMENTS(formulas); i++) {
		if (formulas[i] &&
		    !zibs_formula_evaluate(formulas[i], is_to_be_had, &search, &value, NULL))
			return formulas[i];
	}
	if (why)
		*why = search.why;
	return NULL;
}

char *stat_catalog_nearest(const struct stat_catalog *catalog, const char *name, bool in_formula)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GList) metrics =
		g_list_sort(g_hash_table_get_keys(catalog->metrics), (GCompareFunc)strcmp);
	g_autoptr(GList) events = in_formula ? g_hash_table_get_keys(catalog->events) : NULL;
	g_autofree char *plain = stat_plain_name(name);

	for (guint i = 0; !in_formula && i < catalog->groups->len; i++) {
		const struct zibs_metric_group *group = catalog->groups->pdata[i];

		if (!stat_catalog_metric(catalog, group->name))
			g_ptr_array_add(names, (void *)group->name);
	}
	metrics = g_list_concat(metrics, g_steal_pointer(&events));
	for (GList *at = metrics; at; at = at->next)
		g_ptr_array_add(names, at->data);
	if (in_formula)
		stat_event_names(names, true);
	g_ptr_array_add(names, NULL);
	return suggest_nearest(
		plain, (const char *const *)names->pdata,
		in_formula ?
			"a formula takes events (`zibs stat --list-events`, with _ for -) and the metrics above it" :
			"`zibs stat --list` shows the groups and metrics");
}

static void expand(const struct stat_catalog *catalog, const struct zibs_metric_group *group,
		   GArray *members)
{
	g_auto(GStrv) names = g_strsplit(group->members, " ", -1);

	for (char **name = names; *name; name++) {
		struct stat_member member = { group, stat_catalog_metric(catalog, *name) };

		if (**name == '@')
			expand(catalog, stat_catalog_group(catalog, *name + 1), members);
		else if (member.metric && (stat_catalog_is_users(catalog, member.metric) ||
					   stat_catalog_formula(catalog, member.metric, NULL)))
			g_array_append_val(members, member);
	}
}

static int refuse_group(const struct stat_catalog *catalog, const struct zibs_metric_group *group,
			struct zibs_error *err)
{
	const struct zibs_metric_group *other =
		stat_catalog_group(catalog, group->substitute ?: "ipc");
	const char *remedy =
		intern_printf("the nearest that it has is `-M %s` (%s)", other->name, other->title);

	return zibs_fail(
		err, -EOPNOTSUPP, remedy, "%s cannot give -M %s: %s", catalog->caps->pmu->title,
		group->name,
		g_str_has_prefix(group->name, "topdown") ?
			"top-down takes the counts of dispatch slots that came with Zen 4, Skylake and Neoverse" :
			"zibs knows no events for it there");
}

/* The substitute is what is left of the first group that holds @metric. */
static int refuse_metric(const struct stat_catalog *catalog, const struct zibs_core_metric *metric,
			 const char *why, struct zibs_error *err)
{
	const char *remedy = NULL;

	for (size_t i = 0; !remedy && i < catalog->own_groups; i++) {
		const struct zibs_metric_group *group = catalog->groups->pdata[i];
		g_auto(GStrv) names = g_strsplit(group->members, " ", -1);
		g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(struct stat_member));

		if (!g_strv_contains((const char *const *)names, metric->name))
			continue;
		expand(catalog, group, left);
		remedy = intern_printf("the nearest to be had is `-M %s`", left->len ? group->name :
									   group->substitute ?:
											       "ipc");
	}
	return zibs_fail(err, -EOPNOTSUPP, remedy, "%s cannot be measured: %s", metric->name, why);
}

static int select_one(const struct stat_catalog *catalog, const char *name, GArray *members,
		      struct zibs_error *err)
{
	const struct zibs_metric_group *group = stat_catalog_group(catalog, name);
	struct stat_member member = { NULL, stat_catalog_metric(catalog, name) };
	g_autofree char *remedy = NULL;
	guint before = members->len;
	struct stat_event event;
	const char *why;

	if (group) {
		expand(catalog, group, members);
		return members->len > before ? 0 : refuse_group(catalog, group, err);
	}
	if (member.metric) {
		if (!stat_catalog_formula(catalog, member.metric, &why))
			return refuse_metric(catalog, member.metric, why, err);
		g_array_append_val(members, member);
		return 0;
	}
	if (!stat_catalog_event(catalog, name, &event, NULL))
		return zibs_fail(err, -ENOENT, "count it with -e", "%s is an event, not a metric",
				 name);
	remedy = stat_catalog_nearest(catalog, name, false);
	return zibs_fail(err, -ENOENT, remedy, "no metric or group is called '%s'", name);
}

int stat_catalog_select(const struct stat_catalog *catalog, const char *list, GArray *members,
			struct zibs_error *err)
{
	g_auto(GStrv) names = g_strsplit_set(list, ", \t\n", -1);
	bool named = false;
	int ret = 0;

	for (char **name = names; !ret && *name; name++) {
		named |= **name != '\0';
		ret = **name ? select_one(catalog, *name, members, err) : 0;
	}
	if (!named)
		return zibs_fail(err, -ENOENT, "`zibs stat --list` shows the groups and metrics",
				 "the list of metrics is empty");
	return ret;
}
