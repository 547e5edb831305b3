// SPDX-License-Identifier: GPL-2.0-or-later
/* A finding's statement, evidence and next command. */
#include <inttypes.h>
#include <math.h>

#include "lib/decode/event_kinds.h"
#include "base/function_name.h"
#include "base/shell_word.h"
#include "views/findings/parts.h"

/* Never 0% of something or 100% of less than all. */
static void add_percent(GString *text, double fraction)
{
	if (fraction < 0.005)
		g_string_append(text, "under 1%");
	else if (fraction >= 0.995 && fraction < 1)
		g_string_append(text, "over 99%");
	else
		g_string_append_printf(text, "%.0f%%", 100 * fraction);
}

static void add_function(GString *text, const char *before, const char *symbol)
{
	g_autofree char *function = function_short_name(symbol);

	g_string_append_printf(text, "%s %s", before, function);
}

static void add_leaders(GString *text, const char *const *leaders)
{
	size_t count = 1;

	if (!leaders[0]) {
		g_string_append(text, " throughout the run");
		return;
	}
	while (count < SPREAD_LEADERS && leaders[count])
		count++;
	add_function(text, ", mostly in", leaders[0]);
	for (size_t i = 1; i < count; i++)
		add_function(text, i + 1 < count ? "," : " and", leaders[i]);
	g_string_append_c(text, ',');
}

/* The user's line and function come first. The library's line is left to the evidence. */
static void add_code(GString *text, const struct candidate *candidate)
{
	const struct code_names *code = &candidate->code;
	const struct own_frame *own = &candidate->own;
	const char *line = own->symbol ? own->line : candidate->line;

	if (candidate->spread)
		add_leaders(text, candidate->leaders);
	if (line)
		g_string_append_printf(text, " at %s", line);
	if (own->symbol || code->symbol)
		add_function(text, " in", own->symbol ?: code->symbol);
	else if (!candidate->spread)
		g_string_append_printf(text, " in unnamed code%s%s", code->dso ? " of " : "",
				       code->dso ?: "");
	if (candidate->own_is_caller && code->symbol) {
		add_function(text, " (through", code->symbol);
		g_string_append_c(text, ')');
	}
}

/* Of a contended line, whose members are many, the whole that they belong to. */
static const char *data_name(const struct candidate *candidate, const struct data_names *data)
{
	if (!data)
		return NULL;
	if (candidate->rule->flags & RULE_SHARING && candidate->rule->sharing != SHARING_TRUE)
		return data->variable ?: data->member ? data->type : data->data;
	return data->data;
}

/* After "node of std::set<int>", it is enough to say "its buckets". */
static void add_one_name(GString *text, const struct candidate *candidate, size_t index)
{
	const struct data_names *data = candidate->data[index];
	const struct data_names *before = index ? candidate->data[index - 1] : NULL;
	const char *name = data_name(candidate, data);

	if (data->part && before && before->part && before->type == data->type)
		g_string_append_printf(text, "its %s", data->part);
	else
		g_string_append_printf(text, "%s%s", data->part ? "the " : "", name);
	if (data->variable && data->member && name != data->variable)
		g_string_append_printf(text, " (in %s)", data->variable);
	else if (data->block && name != data->block)
		g_string_append_printf(text, " (in %s)", data->block);
}

static void add_data(GString *text, const struct candidate *candidate)
{
	const struct data_names *const *data = candidate->data;

	if (!data_name(candidate, data[0]))
		return;
	g_string_append_printf(
		text, "%s %s ", candidate->data_share < NEARLY_ALL ? " mostly" : "",
		data_name(candidate, data[0]) == (data[0]->block ?: data[0]->mapping) ? "in" :
											"of");
	for (size_t i = 0; i < DATA_NAMED && data[i]; i++) {
		if (i)
			g_string_append(text, i + 1 < DATA_NAMED && data[i + 1] ? ", " : " and ");
		add_one_name(text, candidate, i);
	}
}

static void add_part(GString *text, const struct candidate *candidate, const char *name)
{
	if (g_str_has_prefix(name, "{code}"))
		add_code(text, candidate);
	else if (g_str_has_prefix(name, "{data}"))
		add_data(text, candidate);
	else if (g_str_has_prefix(name, "{share}"))
		add_percent(text, candidate->share);
	else if (candidate->cache_lines == 1)
		g_string_append(text, "one cache line");
	else
		g_string_append_printf(text, "%zu cache lines", candidate->cache_lines);
}

static char *statement_of(const struct candidate *candidate)
{
	GString *text = g_string_new(NULL);

	for (const char *at = candidate->rule->statement; *at; at++) {
		if (*at != '{') {
			g_string_append_c(text, *at);
			continue;
		}
		add_part(text, candidate, at);
		at = strchr(at, '}');
	}
	if (!isnan(candidate->time_share) && !candidate->change) {
		g_string_append(text,
				candidate->code.symbol ? " The function has " : " That code has ");
		add_percent(text, candidate->time_share);
		g_string_append(text, " of the time.");
	}
	return g_string_free(text, FALSE);
}

static char *change_of(const struct candidate *candidate)
{
	GString *text;

	if (!candidate->change)
		return NULL;
	text = g_string_new(candidate->change);
	if (!isnan(candidate->time_share)) {
		g_string_append_printf(text, " That can save at most %.0f%% of the time.",
				       ceil(100 * candidate->time_share));
	}
	return g_string_free(text, FALSE);
}

/* Cycles are told only where the hardware measured them. */
static char *evidence_of(const struct candidate *candidate, const struct zibs_cpu *cpu)
{
	const struct rule *rule = candidate->rule;
	const struct cost *cost = &candidate->cost;
	double per_thousand = 1000 * cost->events / candidate->run;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 " sampled %s", cost->samples, rule->samples_are);
	if (!rule->assumed)
		g_string_append_printf(text, " of %.0f cycles on average",
				       cost->cycles / cost->events);
	g_string_append_printf(text, ", or %.*f in every 1,000 %s of the run", per_thousand < 10,
			       per_thousand, zibs_kinds[rule->kind].unit);
	if (!isnan(candidate->rate)) {
		g_string_append(text, "; ");
		add_percent(text, candidate->rate);
		g_string_append_printf(text, " of the %s%s", rule->among_are,
				       candidate->spread ? "" : " there");
	}
	if (candidate->own.symbol && candidate->line && candidate->line != candidate->own.line)
		g_string_append_printf(text, "; the library's line is %s", candidate->line);
	if (candidate->threads > 1)
		g_string_append_printf(text, "; %zu threads on the%s line", candidate->threads,
				       candidate->cache_lines > 1 ? " worst" : "");
	if (rule->flags & RULE_SHARING && cpu->errata & ZIBS_QUIRK_NO_HITM)
		g_string_append(text,
				"; inferred from addresses, as Zen 3 reports no modified lines");
	return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void add_argument(GString *command, const char *option, const char *word)
{
	if (!word)
		return;
	shell_word_append(command, option);
	shell_word_append(command, word);
}

char *finding_command(const char *words, const char *condition, const struct input *input,
		      const struct findings_options *options)
{
	GString *command = g_string_append(g_string_new("zibs "), words);

	add_argument(command, "-w", condition);
	add_argument(command, "-w", options->where);
	add_argument(command, "--time", options->time);
	add_argument(command, "--symfs", options->symfs);
	add_argument(command, "-i", strcmp(input->name, INPUT_PIPED_NAME) ? input->name : "-");
	return g_string_free(command, FALSE);
}

static char *command_of(const struct candidate *candidate, const struct input *input,
			const struct findings_options *options)
{
	const struct code_names *code = &candidate->code;
	bool annotates = candidate->line && candidate->rule->flags & RULE_ANNOTATE;
	g_autofree char *condition = NULL;

	/* All of a cache line's users are needed to judge it. */
	if (code->dso && !(candidate->rule->flags & RULE_SHARING))
		condition = code->symbol ? where_text_for("symbol", code->symbol) :
					   where_text_for("dso", code->dso);
	return finding_command(annotates ? "annotate" : candidate->rule->command, condition, input,
			       options);
}

void candidate_put_into_words(struct finding *finding, const struct candidate *candidate,
			      const struct selection *selection,
			      const struct findings_options *options)
{
	const struct input *input = &selection->inputs[candidate->input];

	*finding = (struct finding){
		.kind = candidate->rule->name,
		.statement = statement_of(candidate),
		.evidence = evidence_of(candidate, &input->recording->cpu),
		.advice = candidate->advice,
		.change = change_of(candidate),
		.command = command_of(candidate, input, options),
		.samples = candidate->cost.samples,
		.time_share = 100 * candidate->time_share,
		.symbol = candidate->code.symbol,
		.dso = candidate->code.dso,
		.line = candidate->line,
		.own = candidate->own,
		.data = data_name(candidate, candidate->data[0]),
	};
}
