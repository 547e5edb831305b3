// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "query/profile/totals.h"
#include "views/report/calls.h"

#define THRESHOLD_PERCENT 0.5 /* as in perf */
#define NAMED_LEAST_PART 0.01 /* of a function that was named, however small it is */
#define BRIEF_FUNCTIONS 3
#define BRIEF_DEPTH 5
#define BRIEF_LEAST_PART 0.1

static bool parse_graph_word(struct call_options *options, const char *word)
{
	static const char *const as_it_is[] = { "graph", "function", "percent", NULL };
	char *end;
	double percent = g_ascii_strtod(word, &end);

	if (!strcmp(word, "none")) {
		options->trees = TREES_NONE;
	} else if (!strcmp(word, "caller")) {
		options->trees = TREE_OF_CALLEES;
	} else if (!strcmp(word, "callee")) {
		options->trees = TREES_OF_CALLERS;
	} else if (end > word && (!*end || !strcmp(end, "%")) && percent >= 0 && percent <= 100) {
		if (options->has_threshold)
			exit(fail_usage("write a fraction as in 0.5; --limit limits the rows",
					"-g takes one number, the threshold in percent"));
		options->has_threshold = true;
		options->threshold_percent = percent;
	} else {
		return g_strv_contains(as_it_is, word);
	}
	return true;
}

static void parse_graph(void *field, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text ? text + (text[0] == '=') : "", ",", -1);
	struct call_options *options = field;

	options->trees = TREES_OF_CALLERS;
	options->has_threshold = false;
	for (char **word = words; *word; word++)
		if (!parse_graph_word(options, *word))
			exit(fail_usage(
				"give none, callee, caller or a least percentage; for one function use --callers or --callees, and for folded stacks `zibs export`",
				"--call-graph: there is no style '%s'", *word));
}

/* As in perf, the style may be the next argument. What names a file is a recording. */
static bool is_a_style(const void *options G_GNUC_UNUSED, const char *word)
{
	return word[0] != '-' && !strchr(word, '/') && !g_str_has_suffix(word, ".bin") &&
	       !g_str_has_suffix(word, ".data") && !g_file_test(word, G_FILE_TEST_EXISTS);
}

const struct option_row call_options[] = {
	{ "call-graph", 'g', "STYLE",
	  "Show the callers of each function. STYLE, as in perf: caller for one tree from the outermost callers down, none, or the least percentage to show (default " G_STRINGIFY(
		  THRESHOLD_PERCENT) ")",
	  OPT_CALL(parse_graph), .accepts = is_a_style, .optional = true },
	{ "callers", 0, "FUNCTION",
	  "Show who called this function, or those that match a pattern with * and ?",
	  OPT_TEXT(struct call_options, callers_of) },
	{ "callees", 0, "FUNCTION", "Show what it called",
	  OPT_TEXT(struct call_options, callees_of) },
	{ "children", 0, NULL, "Rank functions by their totals, which include all that they called",
	  OPT_ENUM(struct call_options, totals, TOTALS_RANK) },
	{ "no-children", 0, NULL, "Leave the totals out",
	  OPT_ENUM(struct call_options, totals, TOTALS_HIDDEN) },
	{ "inline", 0, NULL, NULL, OPT_CLEAR(struct call_options, no_inlines) },
	{ "no-inline", 0, NULL,
	  "Leave inlined functions out of the trees, which saves reading debug info",
	  OPT_FLAG(struct call_options, no_inlines) },
	{ 0 },
};

static bool names_a_function(const struct call_options *options)
{
	return options->callers_of || options->callees_of;
}

static bool asks_for_trees(const struct call_options *options)
{
	return names_a_function(options) || options->trees >= TREES_OF_CALLERS;
}

static bool has_total(const char *metric)
{
	for (enum weight weight = WEIGHT_PERIOD; metric && weight < WEIGHTS; weight++)
		if (!strcmp(metric, weight_share_name(weight)))
			return true;
	return !metric;
}

int report_calls_check(const struct call_options *options, const struct selection *selection,
		       const struct query *query, struct zibs_error *err)
{
	struct field_list groups;

	if ((asks_for_trees(options) || options->totals == TOTALS_RANK) &&
	    selection_check_stacks(selection, err))
		return -ENODATA;
	if (options->totals != TOTALS_RANK)
		return 0;
	if (!totals_groups(&query->keys, &groups))
		return zibs_fail(err, -EINVAL, "sort by symbol or dso, and not by line or address",
				 "--children: only functions and binaries have totals");
	if (!has_total(query->rank_by))
		return zibs_fail(err, -EINVAL, "leave out --weight, or give it latency or ops",
				 "--children: there is no total of %s", query->rank_by);
	return 0;
}

static void add_graph(struct report_calls *calls, const struct call_tree *tree,
		      struct graph_query query, enum graph_direction direction, const char *pattern)
{
	query.direction = direction;
	query.pattern = pattern;
	calls->graphs = g_renew(struct call_graph, calls->graphs, calls->graph_count + 1);
	calls->graphs[calls->graph_count++] =
		(struct call_graph){ tree, query, call_graph_lines(tree, &query) };
}

static void add_graphs(struct report_calls *calls, const struct call_tree *tree,
		       const struct call_options *options, struct graph_query query)
{
	if (options->has_threshold)
		query.least_share = options->threshold_percent / 100;
	else if (calls->alone)
		query.least_part = NAMED_LEAST_PART;
	else
		query.least_share = THRESHOLD_PERCENT / 100;
	if (calls->brief)
		query = (struct graph_query){ .weight = query.weight,
					      .function_limit = BRIEF_FUNCTIONS,
					      .depth_limit = BRIEF_DEPTH,
					      .least_share = THRESHOLD_PERCENT / 100,
					      .least_part = BRIEF_LEAST_PART };
	if (options->callers_of)
		add_graph(calls, tree, query, GRAPH_CALLERS, options->callers_of);
	if (options->callees_of)
		add_graph(calls, tree, query, GRAPH_CALLEES, options->callees_of);
	if (!calls->alone)
		add_graph(calls, tree, query,
			  options->trees == TREE_OF_CALLEES ? GRAPH_CALLEES : GRAPH_CALLERS, NULL);
}

static int check_found(const struct report_calls *calls, const char *pattern,
		       struct zibs_error *err)
{
	for (size_t i = 0; i < calls->graph_count; i++)
		if (calls->graphs[i].query.pattern == pattern && calls->graphs[i].lines->len)
			return 0;
	if (!pattern)
		return 0;
	return zibs_fail(
		err, -ENOENT,
		"`zibs report --children` lists the functions; * stands for any part of a name",
		"no stack has a function '%s'", pattern);
}

void report_calls_collect(struct report_calls *calls, struct scan *scan, const struct query *query,
			  const struct call_options *options, bool room_for_trees,
			  const struct call_forest *flames)
{
	struct call_query call_query = { .untimed =
						 !selection_timer(scan->selection, &query->keys) };
	bool trees;

	calls->totals =
		options->totals != TOTALS_HIDDEN && totals_groups(&query->keys, &call_query.groups);
	calls->alone = names_a_function(options);
	calls->brief = !asks_for_trees(options) && options->trees == TREES_BRIEF &&
		       room_for_trees && field_list_has(&query->keys, FIELD_SYMBOL);
	trees = calls->brief || asks_for_trees(options);
	if (selection_check_stacks(scan->selection, NULL) ||
	    !(calls->totals || trees || field_list_has(&query->keys, FIELD_STACK)))
		return;
	calls->forest = flames;
	if (flames && !trees && !call_query.groups.count)
		return;
	call_query.no_inlines = options->no_inlines || !trees;
	call_forest_collect(&calls->own_forest, scan, &call_query);
	calls->forest = &calls->own_forest;
}

int report_calls_conclude(struct report_calls *calls, struct profile *profile,
			  const struct call_options *options, size_t limit, struct zibs_error *err)
{
	const struct query *query = profile->query;

	if (!calls->forest)
		return 0;
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct call_tree *tree = &calls->forest->trees[i];

		if (!event_has_stacks(tree->event))
			continue;
		profile->events[i].calls = tree;
		if (calls->totals)
			totals_fill(profile, &profile->events[i], options->totals != TOTALS_SHOWN,
				    options->totals == TOTALS_RANK);
		if (calls->brief || asks_for_trees(options))
			add_graphs(
				calls, tree, options,
				(struct graph_query){ .weight = profile_weight(&profile->events[i],
									       query->rank_by),
						      .by_total = options->totals == TOTALS_RANK,
						      .function_limit = limit });
	}
	return check_found(calls, options->callers_of, err) ?:
		       check_found(calls, options->callees_of, err);
}

void report_calls_release(struct report_calls *calls)
{
	for (size_t i = 0; i < calls->graph_count; i++)
		g_array_unref(calls->graphs[i].lines);
	g_free(calls->graphs);
	call_forest_release(&calls->own_forest);
}
