// SPDX-License-Identifier: GPL-2.0-or-later
#include "counters/stat/plan.h"
#include "lib/count/formula.h"
#include "lib/errors.h"
#include "run/event_syntax.h"

static void free_term(void *memory)
{
	struct stat_term *term = memory;

	g_ptr_array_unref(term->inputs);
	g_free(term);
}

void stat_plan_init(struct stat_plan *plan, const struct stat_catalog *catalog)
{
	*plan = (struct stat_plan){
		.catalog = catalog,
		.only_group = STAT_NO_GROUP,
		.items = g_array_new(FALSE, FALSE, sizeof(struct stat_item)),
		.groups = g_array_new(FALSE, TRUE, sizeof(struct stat_group)),
		.terms = g_ptr_array_new_with_free_func(free_term),
		.names = g_hash_table_new(g_str_hash, g_str_equal),
		.events = g_ptr_array_new_with_free_func(g_free),
		.braces = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
	};
}

void stat_plan_release(struct stat_plan *plan)
{
	g_array_unref(plan->items);
	g_array_unref(plan->groups);
	g_ptr_array_unref(plan->terms);
	g_hash_table_unref(plan->names);
	g_ptr_array_unref(plan->events);
	g_ptr_array_unref(plan->braces);
}

const struct stat_term *stat_plan_term(const struct stat_plan *plan, const char *name)
{
	return g_hash_table_lookup(plan->names, name);
}

/* A share is a ratio already. Its parts then add up to it, whichever groups they came from. */
bool stat_term_stands_alone(const struct stat_term *term)
{
	return term->metric && !strcmp(term->metric->unit, "%");
}

static struct stat_term *new_term(const char *name)
{
	struct stat_term *term = g_new(struct stat_term, 1);

	*term = (struct stat_term){ .name = name,
				    .group = STAT_NO_GROUP,
				    .inputs = g_ptr_array_new() };
	return term;
}

static void name_term(struct stat_plan *plan, const char *name, struct stat_term *term)
{
	g_hash_table_insert(plan->names, (void *)g_intern_string(name), term);
}

static struct stat_term *event_term(struct stat_plan *plan, const char *name,
				    struct stat_event *event);

/* The kernel takes some events only in a group that a certain other one leads. */
static void add_leader(struct stat_plan *plan, struct stat_term *term)
{
	const struct zibs_pmu *pmu = plan->catalog->caps->pmu;
	const struct zibs_perf_code *code = &term->event->code;
	const char *name = pmu->leader_of && code->type == PERF_TYPE_RAW ?
				   pmu->leader_of(code->config[0]) :
				   NULL;
	struct stat_term *leader = name ? g_hash_table_lookup(plan->names, name) : NULL;
	struct stat_event event;

	if (name && !leader && !stat_catalog_event(plan->catalog, name, &event, NULL))
		leader = event_term(plan, name, &event);
	if (!leader)
		return;
	g_ptr_array_add(term->inputs, leader);
	term->absent = term->absent ?: leader->absent;
	if (term->event->modified)
		term->absent = intern_printf(
			"it counts in the modes that %s does, and takes no modifier", name);
}

static struct stat_term *event_term(struct stat_plan *plan, const char *name,
				    struct stat_event *event)
{
	const struct stat_caps *caps = plan->catalog->caps;
	struct stat_term *term = new_term(event->label ?: g_intern_string(name));
	guint index;

	stat_caps_admit(caps, event);
	if (!g_ptr_array_find_with_equal_func(plan->events, event, stat_event_equal, &index)) {
		index = plan->events->len;
		g_ptr_array_add(plan->events, g_memdup2(event, sizeof(*event)));
	}
	term->event = plan->events->pdata[index];
	term->absent = event->absent;
	term->machine_wide =
		event->source == STAT_SOURCE_METER || event->source == STAT_SOURCE_ENERGY ||
		(event->source == STAT_SOURCE_CPUS && (event->pmu || !caps->whole_cpus));
	add_leader(plan, term);
	g_ptr_array_add(plan->terms, term);
	name_term(plan, name, term);
	return term;
}

struct walk {
	struct stat_plan *plan;
	struct stat_term *term;
};

static struct stat_term *metric_term(struct stat_plan *plan, const struct zibs_core_metric *metric);

static bool add_input(const char *name, double *value, void *arg)
{
	const struct walk *walk = arg;
	const struct stat_catalog *catalog = walk->plan->catalog;
	const struct zibs_core_metric *metric = stat_catalog_metric(catalog, name);
	struct stat_term *input = g_hash_table_lookup(walk->plan->names, name);
	struct stat_event event;

	*value = 1;
	if (stat_catalog_constant(catalog, name, value))
		return true;
	if (!input && metric)
		input = metric_term(walk->plan, metric);
	else if (!input && !stat_catalog_event(catalog, name, &event, NULL))
		input = event_term(walk->plan, name, &event);
	if (!input)
		return false;
	name_term(walk->plan, name, input);
	g_ptr_array_add(walk->term->inputs, input);
	walk->term->absent = walk->term->absent ?: input->absent;
	walk->term->machine_wide |= input->machine_wide;
	return true;
}

static struct stat_term *metric_term(struct stat_plan *plan, const struct zibs_core_metric *metric)
{
	struct stat_term *term = g_hash_table_lookup(plan->names, metric->name);
	double value;

	if (term)
		return term;
	term = new_term(metric->name);
	term->metric = metric;
	term->formula = stat_catalog_formula(plan->catalog, metric, &term->absent);
	if (term->formula)
		zibs_formula_evaluate(term->formula, add_input, &(struct walk){ plan, term },
				      &value, NULL);
	g_ptr_array_add(plan->terms, term);
	name_term(plan, metric->name, term);
	return term;
}

/* Programs find an item by its name, so none comes twice. */
static void add_item(struct stat_plan *plan, struct stat_item item)
{
	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_term *other = stat_plan_item(plan, i)->term;

		if (!strcmp(other->name, item.term->name) ||
		    (!item.asked && other->event == item.term->event))
			return;
	}
	g_array_append_val(plan->items, item);
}

int stat_plan_add_metrics(struct stat_plan *plan, const char *list, struct zibs_error *err)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct stat_member));
	int ret = stat_catalog_select(plan->catalog, list, members, err);

	for (guint i = 0; !ret && i < members->len; i++) {
		const struct stat_member *member = &g_array_index(members, struct stat_member, i);

		add_item(plan, (struct stat_item){ metric_term(plan, member->metric), member->group,
						   true });
	}
	return ret;
}

static bool is_name_taken(const struct stat_plan *plan, const struct stat_term *term)
{
	for (guint i = 0; i < plan->items->len; i++) {
		const struct stat_term *other = stat_plan_item(plan, i)->term;

		if (!strcmp(other->name, term->name))
			return other->event != term->event;
	}
	return stat_catalog_metric(plan->catalog, term->name);
}

static int add_event(struct stat_plan *plan, const char *text, GPtrArray *brace,
		     struct zibs_error *err)
{
	const struct stat_term *term = stat_plan_term(plan, text);
	struct stat_event event;
	int ret = stat_catalog_event(plan->catalog, text, &event, err);

	if (ret == -ENOENT &&
	    (stat_catalog_metric(plan->catalog, text) || stat_catalog_group(plan->catalog, text)))
		return zibs_fail(err, ret, "ask for it with -M", "%s is a metric, not an event",
				 text);
	if (ret)
		return ret;
	if (plan->events->len >= STAT_MAX_EVENTS)
		return zibs_fail(err, -E2BIG, "count them in several runs",
				 "there are more than %d events", STAT_MAX_EVENTS);
	term = term ?: event_term(plan, text, &event);
	if (is_name_taken(plan, term))
		return zibs_fail(err, -EINVAL, "give each its own name", "two things are called %s",
				 term->name);
	add_item(plan, (struct stat_item){ term, NULL, true });
	if (brace)
		g_ptr_array_add(brace, (void *)term);
	return 0;
}

static int add_list(struct stat_plan *plan, const char *list, const char *modifiers,
		    GPtrArray *brace, struct zibs_error *err);

static int add_braces(struct stat_plan *plan, char *text, struct zibs_error *err)
{
	char *end = strchr(text, '}');
	GPtrArray *brace;

	if (!end || (end[1] && end[1] != ':') || strchr(text + 1, '{'))
		return zibs_fail(err, -EINVAL, "write it like '{cycles,instructions}:u'",
				 "'%s' is not a group of events", text);
	*end = '\0';
	brace = g_ptr_array_new();
	g_ptr_array_add(plan->braces, brace);
	return add_list(plan, text + 1, end + 1, brace, err);
}

static int add_list(struct stat_plan *plan, const char *list, const char *modifiers,
		    GPtrArray *brace, struct zibs_error *err)
{
	int ret;

	do {
		size_t length = event_list_first_length(list);
		g_autofree char *word = g_strstrip(g_strndup(list, length));
		g_autofree char *text = g_strconcat(word, modifiers, NULL);

		ret = *word == '{' && !brace ? add_braces(plan, word, err) :
					       add_event(plan, text, brace, err);
		list += length + (list[length] == ',');
	} while (!ret && *list);
	return ret;
}

int stat_plan_add_events(struct stat_plan *plan, const char *list, struct zibs_error *err)
{
	return add_list(plan, list, "", NULL, err);
}

static void add_to_group(struct stat_plan *plan, const char *list, const char *group)
{
	guint before = plan->items->len;

	stat_plan_add_metrics(plan, list, NULL);
	for (guint i = before; i < plan->items->len; i++)
		g_array_index(plan->items, struct stat_item, i).group =
			stat_catalog_group(plan->catalog, group);
}

/* A hypervisor may pass the other events through, and hide the slots. */
static bool counts_slots(struct stat_plan *plan)
{
	const struct stat_caps *caps = plan->catalog->caps;

	return caps->pmu->dispatch_width &&
	       (caps->no_perf || caps->no_core ||
		!metric_term(plan, stat_catalog_metric(plan->catalog, "retiring"))->absent);
}

static void add_summary(struct stat_plan *plan, bool splits_backend)
{
	const struct stat_caps *caps = plan->catalog->caps;
	const struct zibs_core_metric *ipc = stat_catalog_metric(plan->catalog, "ipc");

	stat_plan_add_metrics(plan, plan->lean ? "seconds" : "time", NULL);
	if (caps->whole_cpus)
		add_to_group(plan, "idle_share", "time");
	add_item(plan, (struct stat_item){ metric_term(plan, ipc), NULL, true });
	stat_plan_add_events(plan, "instructions,cycles", NULL);
	if (!plan->lean)
		stat_plan_add_events(plan, "context_switches,page_faults", NULL);
	if (splits_backend && counts_slots(plan))
		add_to_group(plan,
			     "frontend_bound,backend_bound,backend_bound_memory,backend_bound_core",
			     "topdown");
	stat_plan_add_metrics(plan, counts_slots(plan) ? "topdown" : "pipeline", NULL);
}

static size_t summary_groups(const struct stat_catalog *catalog, bool splits_backend)
{
	struct stat_plan trial;
	size_t count;

	stat_plan_init(&trial, catalog);
	add_summary(&trial, splits_backend);
	stat_plan_schedule(&trial);
	count = trial.groups->len;
	stat_plan_release(&trial);
	return count;
}

/* Whether the back end waits for memory is worth knowing, but not worth another turn. */
void stat_plan_add_summary(struct stat_plan *plan)
{
	const struct stat_caps *caps = plan->catalog->caps;

	add_summary(plan, caps->pmu->dispatch_width && caps->counters && !caps->no_core &&
				  summary_groups(plan->catalog, true) <=
					  summary_groups(plan->catalog, false));
}

static bool is_planned(const struct stat_plan *plan, const struct stat_event *event)
{
	for (guint i = 0; i < plan->groups->len; i++) {
		if (stat_group_find(stat_plan_group(plan, i), event) >= 0)
			return true;
	}
	return false;
}

void stat_plan_finish(struct stat_plan *plan)
{
	stat_plan_schedule(plan);
	plan->core_groups = plan->groups->len;
	for (guint i = 0; i < plan->terms->len; i++) {
		const struct stat_term *term = plan->terms->pdata[i];
		struct stat_group alone = { .count = 1, .events = { term->event } };

		if (!term->event || term->absent)
			continue;
		if (term->event->source != STAT_SOURCE_CORE && !is_planned(plan, term->event))
			g_array_append_val(plan->groups, alone);
		if (is_planned(plan, term->event))
			add_item(plan, (struct stat_item){ term, NULL, false });
	}
	for (guint i = 0; i < plan->groups->len; i++) {
		g_array_index(plan->groups, struct stat_group, i).first_slot = plan->slot_count;
		plan->slot_count += stat_plan_group(plan, i)->count;
	}
}
