// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "base/diag.h"
#include "lib/util.h"
#include "run/targets.h"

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

static void add_pids(void *targets, const char *list)
{
	parse_ids(((struct targets *)targets)->pids, list, "process");
}

static void add_tids(void *targets, const char *list)
{
	parse_ids(((struct targets *)targets)->tids, list, "thread");
}

void targets_add_cpus(void *targets, const char *list)
{
	char **cpus = &((struct targets *)targets)->cpus;
	g_autofree char *before = *cpus;

	*cpus = before ? g_strjoin(",", before, list, NULL) : g_strdup(list);
}

static void set_cgroup(void *field, const char *path)
{
	struct targets *targets = field;

	if (targets->cgroup)
		exit(fail_usage("name one that holds both", "-G was given twice"));
	targets->cgroup = path;
}

static void start_targets(void *field)
{
	struct targets *targets = field;

	targets->pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	targets->tids = g_array_new(FALSE, FALSE, sizeof(pid_t));
}

static void check_targets(void *field)
{
	const struct targets *targets = field;

	if (targets->all && (targets->pids->len || targets->tids->len))
		exit(fail_usage("give one of them", "-a excludes -p and -t"));
}

#define LENGTH_OF_TIME \
	.what = "a length of time", .remedy = "write it like 500ms, 2.5s or 10m", .most = UINT64_MAX

static const struct option_range duration = { LENGTH_OF_TIME, .least = 1, .bare_ns = NSEC_PER_SEC };
static const struct option_range delay_in_ms = { LENGTH_OF_TIME, .bare_ns = NSEC_PER_MSEC };
static const struct option_range delay_in_seconds = { LENGTH_OF_TIME, .bare_ns = NSEC_PER_SEC };

static const struct option_row common_options[] = {
	{ OPT_AT_START(start_targets) },
	{ "duration", 'd', "TIME", "Stop after this many seconds, or 500ms, 10m",
	  OPT_TIME(struct targets, duration_ns, &duration) },
	{ "delay", 'D', "TIME", "Skip this many milliseconds at the start, or 2s",
	  OPT_TIME(struct targets, delay_ns, &delay_in_ms) },
	{ OPT_REST(struct targets, command) },
	{ OPT_AT_END(check_targets) },
	{ 0 },
};

const struct option_row targets_options[] = {
	{ OPT_INCLUDE_HERE(common_options) },
	{ "pid", 'p', "PID,...", "These processes, with their threads and descendants",
	  OPT_CALL(add_pids) },
	{ "tid", 't', "TID,...", "These threads alone", OPT_CALL(add_tids) },
	{ "cgroup", 'G', "PATH", "This cgroup (v2) and those below it", OPT_CALL(set_cgroup) },
	{ "cpu", 'C', "LIST", "Only these CPUs, such as 0-3,8", OPT_CALL(targets_add_cpus) },
	{ "all-cpus", 'a', NULL, "The whole machine (the default without a command)",
	  OPT_FLAG(struct targets, all) },
	{ "start-delay", 0, "TIME", "As -D, in seconds",
	  OPT_TIME(struct targets, delay_ns, &delay_in_seconds) },
	{ 0 },
};

const struct option_row length_options[] = {
	{ OPT_INCLUDE_HERE(common_options) },
	{ "pid", 'p', "PID,...", "Stop when these processes have ended", OPT_CALL(add_pids) },
	{ "all-cpus", 'a', NULL, NULL, OPT_FLAG(struct targets, all) },
	{ 0 },
};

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
