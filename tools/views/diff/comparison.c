// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "base/nearest.h"
#include "lib/errors.h"
#include "views/diff/comparison.h"
#include "views/diff/diff.h"

void comparison_init(struct comparison *comparison)
{
	comparison->scenarios = g_ptr_array_new_with_free_func(scenario_free);
	comparison->rows = g_ptr_array_new_with_free_func(g_free);
	comparison->notes = note_list_new();
}

void comparison_release(struct comparison *comparison)
{
	g_ptr_array_unref(comparison->scenarios);
	g_ptr_array_unref(comparison->rows);
	g_array_unref(comparison->notes);
}

int comparison_add(struct comparison *comparison, const char *const *paths, size_t count,
		   struct zibs_error *err)
{
	struct scenario *scenario = scenario_new();
	int ret = 0;

	g_ptr_array_add(comparison->scenarios, scenario);
	for (size_t i = 0; !ret && i < count; i++)
		ret = scenario_load(scenario, paths[i], err);
	return ret;
}

/* The file's name, without as much of its path as leaves the scenarios apart. */
static char *short_name(const struct scenario *scenario, bool whole_path)
{
	const char *path = scenario->paths->pdata[0];
	g_autofree char *name = whole_path ? g_strdup(path) : g_path_get_basename(path);

	if (g_str_has_suffix(name, ".json") && strlen(name) > strlen(".json"))
		name[strlen(name) - strlen(".json")] = '\0';
	return scenario->paths->len > 1 ? g_strdup_printf("%s+%u", name, scenario->paths->len - 1) :
					  g_steal_pointer(&name);
}

static void name_scenarios(struct comparison *comparison)
{
	bool clash = true;

	for (int whole_path = 0; clash && whole_path < 2; whole_path++) {
		g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

		clash = false;
		for (guint i = 0; i < comparison->scenarios->len; i++) {
			struct scenario *scenario = comparison->scenarios->pdata[i];

			g_free(scenario->name);
			scenario->name = short_name(scenario, whole_path);
			clash |= !g_hash_table_add(names, scenario->name);
		}
	}
}

static bool is_wanted(const struct saved_figure *saved, char **names)
{
	g_autofree char *plain = names ? stat_plain_name(saved->name) : NULL;

	return names ? g_strv_contains((const char *const *)names, plain) : saved->asked;
}

/* What the kernel counts, and zibs's own clocks, do not depend on the CPU. */
static bool is_portable(const struct saved_figure *saved)
{
	const struct stat_caps any_cpu = { &zibs_other_pmu };
	g_autofree char *name = g_strndup(saved->name, strcspn(saved->name, ":"));
	g_autofree char *plain = stat_plain_name(name);
	struct stat_event event;

	return zibs_is_portable(plain) || !strcmp(saved->unit, "s") ||
	       (saved->is_event && !stat_event_parse(&any_cpu, saved->name, &event, NULL) &&
		event.source != STAT_SOURCE_CORE);
}

/* What no scenario measured would be a row of nothing. */
static void add_row(struct comparison *comparison, const struct saved_figure *saved)
{
	size_t count = comparison->scenarios->len;
	struct comparison_row *row = g_malloc0(sizeof(*row) + count * sizeof(*row->cells));
	bool measured = false;

	row->of = saved;
	for (size_t i = 0; i < count; i++) {
		const struct saved_figure *own =
			scenario_find(comparison_scenario(comparison, i), saved);
		struct stat_figure *figure = &row->cells[i].figure;

		*figure = (struct stat_figure){
			NAN, own ? "it has another unit" : "it is not in the file", .runs = 0
		};
		if (own && !strcmp(own->unit, saved->unit))
			*figure = own->figure;
		measured |= figure->runs > 0;
		row->cells[i].incomparable =
			figure->runs && row->cells[0].figure.runs &&
			g_strcmp0(comparison_scenario(comparison, i)->vendor,
				  comparison_scenario(comparison, 0)->vendor) &&
			!is_portable(saved);
	}
	if (measured)
		g_ptr_array_add(comparison->rows, row);
	else
		g_free(row);
}

static int compare_rows(const void *left, const void *right)
{
	const struct comparison_row *a = *(void *const *)left, *b = *(void *const *)right;

	return stat_place_compare(&a->of->place, &b->of->place);
}

static void add_rows(struct comparison *comparison, char **names)
{
	for (guint i = 0; i < comparison->scenarios->len; i++) {
		const GPtrArray *figures = comparison_scenario(comparison, i)->figures;

		for (guint j = 0; j < figures->len; j++) {
			bool is_new = is_wanted(figures->pdata[j], names);

			for (guint earlier = 0; is_new && earlier < i; earlier++) {
				const struct saved_figure *other =
					scenario_find(comparison_scenario(comparison, earlier),
						      figures->pdata[j]);

				is_new = !other || !is_wanted(other, names);
			}
			if (is_new)
				add_row(comparison, figures->pdata[j]);
		}
	}
	g_ptr_array_sort(comparison->rows, compare_rows);
}

static int check_names(const struct comparison *comparison, char **names, struct zibs_error *err)
{
	g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (guint i = 0; names && i < comparison->scenarios->len; i++) {
		const GPtrArray *figures = comparison_scenario(comparison, i)->figures;

		for (guint j = 0; j < figures->len; j++)
			g_hash_table_add(
				known,
				stat_plain_name(((struct saved_figure *)figures->pdata[j])->name));
	}
	for (; names && *names; names++) {
		g_autofree const char **all = NULL;
		g_autofree char *remedy = NULL;

		if (!**names || g_hash_table_contains(known, *names))
			continue;
		all = (const char **)g_hash_table_get_keys_as_array(known, NULL);
		remedy = suggest_nearest(*names, all, "without -M, all that they hold is compared");
		return zibs_fail(err, -ENOENT, remedy,
				 "the results hold no metric or event called '%s'", *names);
	}
	return 0;
}

/* What was asked for by name must not drop out unseen, least of all from a gate. */
static int check_measured(const struct comparison *comparison, char **names, struct zibs_error *err)
{
	for (; names && *names; names++) {
		bool found = !**names;

		for (guint i = 0; !found && i < comparison->rows->len; i++)
			found = is_wanted(comparison_row(comparison, i)->of,
					  (char *[]){ *names, NULL });
		if (!found)
			return zibs_fail(err, -ENODATA, "each file gives the reason",
					 "%s was measured in none of these results", *names);
	}
	return 0;
}

static struct change change_between(const struct stat_figure *before,
				    const struct stat_figure *after, double risk)
{
	struct change change = {
		{ before->value, after->value }, { NAN, NAN, NAN }, { NAN, NAN, NAN }, VERDICT_NONE
	};
	struct summary sides[SIDES] = { { before->value, stat_figure_stddev(before), before->runs },
					{ after->value, stat_figure_stddev(after), after->runs } };

	if (!before->runs || !after->runs)
		return change;
	change = change_of_summaries(sides, risk);
	if (before->value <= 0 || after->value < 0)
		change.percent =
			(struct interval){ before->value == after->value ? 0 : NAN, NAN, NAN };
	return change;
}

/* With the risk shared out, all the intervals hold together. */
static void estimate(struct comparison *comparison)
{
	static const struct stat_figure none;
	size_t count = comparison->scenarios->len;
	double risk =
		(100 - DIFF_CONFIDENCE) / 100.0 / (double)(comparison->rows->len * (count - 1));

	for (guint i = 0; i < comparison->rows->len; i++) {
		struct comparison_row *row = comparison->rows->pdata[i];

		row->cells[0].change = change_between(&none, &row->cells[0].figure, risk);
		for (size_t j = 1; j < count; j++)
			row->cells[j].change = change_between(
				row->cells[j].incomparable ? &none : &row->cells[0].figure,
				&row->cells[j].figure, risk);
	}
}

static void add_notes(struct comparison *comparison)
{
	const struct scenario *first = comparison_scenario(comparison, 0);

	for (guint i = 0; i < comparison->scenarios->len; i++) {
		const struct scenario *scenario = comparison_scenario(comparison, i);

		if (i && first->runs + scenario->runs == SIDES)
			note_list_add(
				comparison->notes, "few_runs",
				"With one run a side, nothing tells a change from noise: save them with `zibs stat -r 5`.");
		if (g_strcmp0(scenario->vendor, first->vendor))
			note_list_add(
				comparison->notes, "other_cpu",
				"The CPUs are of different makers, so a figure that they count differently is not comparable. Counts of instructions also depend on the instruction set.");
		else if (scenario->cpu != first->cpu)
			note_list_add(
				comparison->notes, "other_cpu",
				"The CPUs differ, and an event need not mean the same on each.");
		if (scenario->user_only != first->user_only)
			note_list_add(
				comparison->notes, "other_modes",
				"Some counted the kernel and some did not, so their counts are not alike.");
		if (scenario->has_threads)
			note_list_add(
				comparison->notes, "threads_left_out",
				"Single threads are left out, since their ids differ between runs.");
		note_list_add_all(comparison->notes, scenario->notes);
	}
}

int comparison_build(struct comparison *comparison, const char *names, struct zibs_error *err)
{
	g_autofree char *plain = names ? stat_plain_name(names) : NULL;
	g_auto(GStrv) wanted = plain ? g_strsplit_set(plain, ", ", -1) : NULL;
	int ret = check_names(comparison, wanted, err);

	if (ret)
		return ret;
	name_scenarios(comparison);
	add_rows(comparison, wanted);
	ret = check_measured(comparison, wanted, err);
	if (ret)
		return ret;
	if (!comparison->rows->len)
		return zibs_fail(err, -ENODATA, "each file gives the reasons",
				 "nothing in these results was measured");
	estimate(comparison);
	add_notes(comparison);
	return 0;
}

double comparison_least_loss(const struct comparison_row *row, size_t scenario)
{
	const struct change *change = &row->cells[scenario].change;
	bool falls = row->of->worse == ZIBS_WORSE_LOWER;

	if (change->verdict == VERDICT_NONE)
		return NAN;
	if (isnan(change->percent.low))
		return change->verdict == (falls ? VERDICT_LESS : VERDICT_MORE) ? INFINITY : 0;
	return falls ? -change->percent.high : change->percent.low;
}

const char *comparison_judgement(const struct comparison_row *row, size_t scenario)
{
	enum verdict verdict = row->cells[scenario].change.verdict;

	if (!row->of->worse || (verdict != VERDICT_MORE && verdict != VERDICT_LESS))
		return NULL;
	return (verdict == VERDICT_MORE) == (row->of->worse == ZIBS_WORSE_HIGHER) ? "worse" :
										    "better";
}
