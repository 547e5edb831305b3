// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "base/diag.h"
#include "base/quantity.h"
#include "lib/util.h"
#include "run/targets.h"

enum {
	OPTION_START_DELAY = 0x2000,
};

/* Its CPU time would count double. */
static void add_once(GArray *ids, pid_t id)
{
	for (guint i = 0; i < ids->len; i++) {
		if (g_array_index(ids, pid_t, i) == id)
			return;
	}
	g_array_append_val(ids, id);
}

/* With commas, or with blanks as pidof and pgrep print them. */
static void parse_ids(GArray *ids, const char *list, const char *kind)
{
	g_auto(GStrv) words = g_strsplit_set(list, ", \t\n", -1);
	bool empty = true;

	for (char **word = words; *word; word++) {
		guint64 number;

		if (!**word)
			continue;
		if (!g_ascii_string_to_unsigned(*word, 10, 1, INT32_MAX, &number, NULL))
			exit(fail_usage("give numbers, such as 1234,1240 or \"$(pidof NAME)\"",
					"'%s' is not a %s id", *word, kind));
		add_once(ids, (pid_t)number);
		empty = false;
	}
	if (empty)
		exit(fail_usage("if it came from pidof or pgrep, nothing matched",
				"the list of %s ids is empty", kind));
}

static uint64_t parse_time(const char *text, uint64_t bare_ns, bool may_be_zero)
{
	uint64_t ns;

	if (!quantity_parse_time(text, bare_ns, &ns) || (!ns && !may_be_zero))
		exit(fail_usage(quantity_remedy(text, "write it like 500ms, 2.5s or 10m"),
				"'%s' is not a length of time", text));
	return ns;
}

static void add_cpus(struct targets *targets, const char *list)
{
	g_autofree char *before = targets->cpus;

	targets->cpus = before ? g_strjoin(",", before, list, NULL) : g_strdup(list);
}

error_t targets_parse_option(int key, char *arg, struct argp_state *state)
{
	struct targets *targets = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		targets->pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
		targets->tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
		return 0;
	case 'p':
		parse_ids(targets->pids, arg, "process");
		return 0;
	case 't':
		parse_ids(targets->tids, arg, "thread");
		return 0;
	case 'G':
		if (targets->cgroup)
			exit(fail_usage("name one that holds both", "-G was given twice"));
		targets->cgroup = arg;
		return 0;
	case 'C':
		add_cpus(targets, arg);
		return 0;
	case 'a':
		targets->all = true;
		return 0;
	case 'd':
		targets->duration_ns = parse_time(arg, NSEC_PER_SEC, false);
		return 0;
	case 'D':
	case OPTION_START_DELAY:
		targets->delay_ns =
			parse_time(arg, key == 'D' ? NSEC_PER_MSEC : NSEC_PER_SEC, true);
		return 0;
	case ARGP_KEY_ARG:
		targets->command = &state->argv[state->next - 1];
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		if (targets->all && (targets->pids->len || targets->tids->len))
			exit(fail_usage("give one of them", "-a excludes -p and -t"));
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp_option options[] = {
	{ "pid", 'p', "PID,...", 0, "These processes, with their threads and descendants", 0 },
	{ "tid", 't', "TID,...", 0, "These threads alone", 0 },
	{ "cgroup", 'G', "PATH", 0, "This cgroup (v2) and those below it", 0 },
	{ "cpu", 'C', "LIST", 0, "Only these CPUs, such as 0-3,8", 0 },
	{ "all-cpus", 'a', NULL, 0, "The whole machine (the default without a command)", 0 },
	{ "duration", 'd', "TIME", 0, "Stop after this many seconds, or 500ms, 10m", 0 },
	{ "delay", 'D', "TIME", 0, "Skip this many milliseconds at the start, or 2s", 0 },
	{ "start-delay", OPTION_START_DELAY, "TIME", 0, "As -D, in seconds", 0 },
	{ 0 },
};

const struct argp targets_argp = { .options = options, .parser = targets_parse_option };

void targets_release(struct targets *targets)
{
	g_array_unref(targets->pids);
	g_array_unref(targets->tids);
	g_free(targets->cpus);
}

bool targets_is_command(const struct targets *targets)
{
	return targets->command && !targets->all && !targets->pids->len && !targets->tids->len &&
	       !targets->cgroup && !targets->cpus;
}

char *targets_command_line(const struct targets *targets)
{
	GString *line = g_string_new(NULL);

	for (char **word = targets->command; *word; word++) {
		bool plain = **word && !strpbrk(*word, " \t\n'\"\\$`!*?[](){}<>|&;#~");
		g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);

		g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
	}
	return g_string_free(line, FALSE);
}

char *target_without_arguments(const char *words)
{
	/* What zibs_target_describe() writes. A command's parentheses would be in quotes. */
	static const char no_command[] =
		"^((process|thread) \\d+ \\(|(cgroup \\S+|all tasks|the whole machine)( on CPU [-,\\d]+)?$)";
	const char *quote = *words == '\'' ? strchr(words + 1, '\'') : NULL;
	size_t length = quote ? (size_t)(quote + 1 - words) : strcspn(words, " ");

	if (g_regex_match_simple(no_command, words, G_REGEX_RAW, 0))
		return g_strdup(words);
	return g_strndup(words,
			 length - (length && g_str_has_prefix(words + length - 1, ", on CPU ")));
}
