// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts the causes of waits into words, and among the other findings. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/intern.h"
#include "base/function_name.h"
#include "base/words.h"
#include "query/waits/wait_kind.h"
#include "views/findings/parts.h"
#include "views/findings/wait_causes.h"

#define MOST_CAUSES 3

static const char *const wait_words[ZIBS_WAIT_KINDS] = {
	[ZIBS_WAIT_OTHER] = "waits",
	[ZIBS_WAIT_FUTEX] = "waits on a futex",
	[ZIBS_WAIT_LOCK] = "waits for a lock",
	[ZIBS_WAIT_CONDITION] = "waits on a condition",
	[ZIBS_WAIT_JOIN] = "waits for a task to end",
	[ZIBS_WAIT_DISK] = "waits for the disk",
	[ZIBS_WAIT_NETWORK] = "waits on a socket",
	[ZIBS_WAIT_PIPE] = "waits on a pipe",
	[ZIBS_WAIT_SLEEP] = "sleeps",
	[ZIBS_WAIT_PAGE_FAULT] = "waits for page faults",
	[ZIBS_WAIT_POLL] = "waits for input",
};

/* A file may claim any period. */
static char *time_words(double ns)
{
	return duration_words((uint64_t)MIN(ns, 0x1p63));
}

static void add_function(GString *text, const char *before, const char *symbol)
{
	g_autofree char *name = symbol ? function_short_name(symbol) : NULL;

	if (name)
		g_string_append_printf(text, "%s%s", before, name);
}

/* As " in write_log (usleep at log.c:12), called from serve < main". */
static void add_place(GString *text, const struct activity *activity)
{
	add_function(text, " in ", activity->symbol ?: "unnamed code");
	add_function(text, " (", activity->call);
	if (activity->line)
		g_string_append_printf(text, "%sat %s", activity->call ? " " : " (",
				       activity->line);
	if (activity->call || activity->line)
		g_string_append_c(text, ')');
	for (size_t i = 0; i < G_N_ELEMENTS(activity->callers) && activity->callers[i]; i++)
		add_function(text, i ? " < " : ", called from ", activity->callers[i]);
}

static void add_activity(GString *text, const struct activity *activity)
{
	g_string_append(text, activity->state == ZIBS_STATE_BLOCKED ? wait_words[activity->kind] :
								      "runs");
	add_place(text, activity);
	g_string_append_c(text, '.');
}

static void add_thread(GString *text, const char *before, const struct main_part *part)
{
	g_string_append_printf(text, "%s '%s' ", before, part->comm ?: FIELD_NO_TEXT);
	add_activity(text, part->activity);
}

/* Return: NULL if the waits are spread over many locks. */
static const char *lock_name(const struct wait_cause *cause)
{
	const struct main_part *waiter = &cause->parts[ROLE_WAITER];
	const char *name = cause->is_lock ? waiter->activity->lock : NULL;

	return name && (!g_ascii_isdigit(*name) || 2 * waiter->ns > waiter->all_ns) ? name : NULL;
}

static void state_lock(GString *text, const struct wait_cause *cause)
{
	const struct main_part *holder = &cause->parts[ROLE_HOLDER], *end = &cause->parts[ROLE_END];

	g_string_append_printf(text, "Threads wait for %s%s",
			       lock_name(cause) ? "the lock " : "a lock", lock_name(cause) ?: "");
	add_place(text, cause->parts[ROLE_WAITER].activity);
	g_string_append_c(text, '.');
	if (!holder->activity) {
		g_string_append(
			text,
			" Its holder was not seen. If no wait for it ended, the holder is stuck or deadlocked, and `zibs report --sort tid,wait,stack` shows where each thread is.");
		return;
	}
	g_string_append(text, " Meanwhile its holder ");
	add_activity(text, holder->activity);
	if (end->activity && end->activity != holder->activity && end->ns > holder->ns / 2)
		add_thread(text, " In the end they wait while the thread", end);
}

static char *statement_of(const struct wait_cause *cause)
{
	GString *text = g_string_new(NULL);

	if (cause->is_lock) {
		state_lock(text, cause);
		return g_string_free(text, FALSE);
	}
	add_thread(text, "The thread", &cause->parts[ROLE_END]);
	if (wait_cause_holds_up_others(cause))
		add_thread(text, " Because of that, the thread", &cause->parts[ROLE_WAITER]);
	return g_string_free(text, FALSE);
}

static char *evidence_of(const struct wait_cause *cause, const struct wait_graph *graph)
{
	const struct main_part *holder = &cause->parts[ROLE_HOLDER];
	g_autofree char *waited = time_words(cause->ns);
	g_autofree char *elapsed = time_words(graph->elapsed_ns);
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%zu thread%s waited for %s in all, during %s", cause->threads,
			cause->threads == 1 ? "" : "s", waited, elapsed);
	if (holder->activity)
		g_string_append_printf(text, "; that is %.0f%% of what the holder was seen to do",
				       100 * holder->ns / holder->all_ns);
	if (graph->wakers_inferred && wait_cause_holds_up_others(cause))
		g_string_append(text, "; wakers are inferred");
	return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static struct finding finding_of(const struct wait_cause *cause, const struct wait_graph *graph,
				 const struct input *input, const struct findings_options *options)
{
	const struct activity *activity =
		cause->parts[cause->is_lock ? ROLE_WAITER : ROLE_END].activity;
	bool blocked = activity->state == ZIBS_STATE_BLOCKED;
	g_autofree char *condition =
		blocked ? g_strconcat("wait == ", wait_kind_names[activity->kind], NULL) :
			  g_strdup("state == blocked");

	return (struct finding){
		.kind = blocked ? wait_kind_names[activity->kind] : "serial",
		.statement = statement_of(cause),
		.evidence = evidence_of(cause, graph),
		.command = finding_command(cause->is_lock ? "report --sort lock,waker,stack" :
							    "report --sort comm,waker,stack",
					   condition, input, options),
		.samples = cause->samples,
		.time_share = NAN,
		.symbol = activity->symbol,
		.dso = activity->dso,
		.line = activity->line,
		.data = lock_name(cause),
	};
}

static struct finding finding_of_cpu(double runnable_ns, const struct wait_graph *graph,
				     const struct input *input,
				     const struct findings_options *options)
{
	g_autofree char *waited = time_words(runnable_ns);
	g_autofree char *ran = time_words(graph->running_ns);

	return (struct finding){
		.kind = "runnable",
		.statement = g_strdup(
			"Threads that are ready to run wait for a CPU. Give them more CPUs, or run less beside them."),
		.evidence =
			g_strdup_printf("They were runnable for %s, and ran for %s.", waited, ran),
		.command = finding_command("report --sort comm,state", NULL, input, options),
		.time_share = NAN,
	};
}

/* The last finding gives way if there is no room. */
static void insert(struct findings *findings, size_t at, struct finding finding)
{
	if (at == FINDINGS_MAX) {
		finding_release(&finding);
		return;
	}
	if (findings->count == FINDINGS_MAX)
		finding_release(&findings->items[--findings->count]);
	memmove(&findings->items[at + 1], &findings->items[at],
		(findings->count++ - at) * sizeof(finding));
	findings->items[at] = finding;
}

static void add_findings(struct findings *findings, const struct wait_graph *graph,
			 const struct input *input, const struct findings_options *options)
{
	g_autoptr(GArray) causes = wait_causes_find(graph);
	double runnable_ns = wait_causes_cpu_ns(graph);

	for (size_t i = 0; i < MIN(causes->len, MOST_CAUSES); i++) {
		const struct wait_cause *cause = &g_array_index(causes, struct wait_cause, i);
		/* Nothing that the CPU does is likely to cost more than half of its time. */
		bool leads = 2 * cause->rank >= graph->running_ns;

		insert(findings, leads ? i : findings->count,
		       finding_of(cause, graph, input, options));
	}
	if (runnable_ns)
		insert(findings, findings->count,
		       finding_of_cpu(runnable_ns, graph, input, options));
}

int findings_add_waits(struct findings *findings, const struct selection *selection,
		       const struct findings_options *options, struct zibs_error *err)
{
	const struct zibs_event *wall = selection_wall(selection);
	struct wait_graph graph;
	int status;

	if (!wall)
		return 0;
	status = wait_graph_build(&graph, selection, wall, err);
	if (!status)
		add_findings(findings, &graph, selection->inputs, options);
	wait_graph_release(&graph);
	findings->has_waits = true;
	if (findings->why_not)
		findings->why_not =
			findings->count ?
				NULL :
				intern_printf(
					"No cause of waits was found. Those in poll, on a condition or without a stack are not judged: see `zibs report --sort wait,own_line`. %s",
					findings->why_not);
	return status;
}
