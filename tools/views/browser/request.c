// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/option_list.h"
#include "base/shell_word.h"
#include "views/browser/request.h"

static struct request_option *option_at(const struct request *request, size_t index)
{
	return &g_array_index(request->options, struct request_option, index);
}

void request_add(struct request *request, const char *name, const char *value, bool local)
{
	struct request_option option = { g_intern_string(name), g_intern_string(value), local };

	g_array_append_val(request->options, option);
}

void request_add_typed(struct request *request, const char *name, const char *value, bool local)
{
	request_add(request, name, value, local);
	option_at(request, request->options->len - 1)->typed = true;
}

bool request_unset(struct request *request, const char *name, const char *prefix)
{
	size_t count = request->options->len;

	for (size_t i = count; i--;) {
		const struct request_option *option = option_at(request, i);

		if (!strcmp(option->name, name) &&
		    (!prefix || (!option->typed && g_str_has_prefix(option->value, prefix))))
			g_array_remove_index(request->options, i);
	}
	return request->options->len < count;
}

void request_set(struct request *request, const char *name, const char *value, bool local)
{
	request_unset(request, name, NULL);
	request_add(request, name, value, local);
}

const struct request_option *request_find(const struct request *request, const char *name)
{
	for (size_t i = request->options->len; i--;)
		if (!strcmp(option_at(request, i)->name, name))
			return option_at(request, i);
	return NULL;
}

bool request_is(const struct request *request, const char *command)
{
	return !strcmp(request->command->name, command);
}

bool request_is_table(const struct request *request)
{
	return request_is(request, "report") && !request_find(request, "callers") &&
	       !request_find(request, "callees");
}

/* Every command that the browser runs takes its operands for recordings. */
static const char *name_of(const struct given_option *given)
{
	return given->name ?: "input";
}

static void show_all_rows(struct request *request)
{
	if (request_is_table(request) && !request_find(request, "limit"))
		request_add(request, "limit", "0", true);
}

void request_init(struct request *request, int argc, char **argv)
{
	static const char *const local[] = { "callers", "callees", "call-graph", "limit", NULL };
	const struct command *report = command_find("report");
	g_autoptr(GArray) all = options_list(report->syntax, argc, argv);

	*request = (struct request){ report, .options = g_array_new(
						     FALSE, FALSE, sizeof(struct request_option)) };
	for (size_t i = 0; i < all->len; i++) {
		const struct given_option *given = &g_array_index(all, struct given_option, i);

		request_add_typed(request, name_of(given), given->value,
				  g_strv_contains(local, name_of(given)));
	}
	request_unset(request, "tui", NULL);
	show_all_rows(request);
}

void request_copy(struct request *copy, const struct request *request)
{
	*copy = (struct request){ request->command, .options = g_array_copy(request->options) };
}

void request_release(struct request *request)
{
	g_clear_pointer(&request->options, g_array_unref);
}

void request_open(struct request *request, const char *command)
{
	request->command = command_find(command);
	for (size_t i = request->options->len; i--;)
		if (option_at(request, i)->local)
			g_array_remove_index(request->options, i);
}

void request_open_table(struct request *request)
{
	request_open(request, "report");
	show_all_rows(request);
}

/* Such a line repeats the selection of samples, but not where the sources are. */
bool request_open_line(struct request *request, const char *line)
{
	static const char *const replaced[] = { "input", "sort", "weight", "children", "event" };
	g_autoptr(GArray) all = NULL;
	g_auto(GStrv) words = NULL;
	int count;

	if (!g_shell_parse_argv(line, &count, &words, NULL) || count < 2 || !command_find(words[1]))
		return false;
	request_open(request, words[1]);
	for (size_t i = 0; i < G_N_ELEMENTS(replaced); i++)
		request_unset(request, replaced[i], NULL);
	all = options_list(request->command->syntax, count - 1, words + 1);
	for (size_t i = 0; i < all->len; i++) {
		const struct given_option *given = &g_array_index(all, struct given_option, i);
		const struct request_option *known = request_find(request, name_of(given));

		if (!known || g_strcmp0(known->value, given->value))
			request_add(request, name_of(given), given->value,
				    strcmp(name_of(given), "input") != 0);
	}
	show_all_rows(request);
	return true;
}

/* Return: whether the command has this option. */
static bool find_row(const struct request *request, const char *name, struct option_row *row)
{
	g_autoptr(GArray) rows = options_flatten(request->command->syntax->options);

	for (size_t i = 0; i < rows->len; i++) {
		*row = g_array_index(rows, struct option_row, i);
		if (!g_strcmp0(row->name, name))
			return true;
	}
	return false;
}

bool request_takes(const struct request *request, const char *name)
{
	struct option_row row;

	return find_row(request, name, &row);
}

static void add_words(GPtrArray *words, const struct request *request,
		      const struct request_option *option)
{
	struct option_row row;

	if (!find_row(request, option->name, &row))
		return;
	if (row.optional && option->value) {
		g_ptr_array_add(words, g_strdup_printf("--%s=%s", option->name, option->value));
		return;
	}
	g_ptr_array_add(words, strcmp(option->name, "input") ?
				       g_strconcat("--", option->name, NULL) :
				       g_strdup("-i"));
	if (option->value)
		g_ptr_array_add(words, g_strdup(option->value));
}

/* The recordings come last, since the end of a long line may not be seen. */
char **request_words(const struct request *request)
{
	GPtrArray *words = g_ptr_array_new();

	g_ptr_array_add(words, g_strdup(request->command->name));
	for (size_t i = 0; i < request->options->len; i++)
		if (strcmp(option_at(request, i)->name, "input") != 0)
			add_words(words, request, option_at(request, i));
	for (size_t i = 0; i < request->options->len; i++)
		if (!strcmp(option_at(request, i)->name, "input"))
			add_words(words, request, option_at(request, i));
	g_ptr_array_add(words, NULL);
	return (char **)g_ptr_array_free(words, FALSE);
}

char *request_line(const struct request *request)
{
	g_auto(GStrv) words = request_words(request);
	GString *line = g_string_new("zibs");

	for (char **word = words; *word; word++)
		shell_word_append(line, *word);
	return g_string_free(line, FALSE);
}
