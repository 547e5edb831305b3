// SPDX-License-Identifier: GPL-2.0-or-later
/* What a comparison's figures rest on, and why some are missing or weak. */
#include <inttypes.h>
#include <math.h>

#include "query/caveats.h"
#include "run/usage.h"
#include "views/diff/document.h"

#define ENOUGH_RUNS 5
#define LARGE_BINARY 0.2 /* of its side's total */

const char *diff_error_covered(const struct diff *diff)
{
	return diff_run_count(diff->query) == SIDES ? "sampling error only" :
						      "sampling error and the spread between runs";
}

static void explain_runs(struct doc *document, const struct diff *diff)
{
	const size_t *counts = diff->query->counts;
	const char *text = NULL;

	if (diff_run_count(diff->query) == SIDES)
		text = "With one run a side, the intervals cover sampling error only: a second run of the same build may differ by more. For that, give several: `zibs diff old-*.bin --vs new-*.bin`.";
	else if (MIN(counts[BEFORE], counts[AFTER]) == 1)
		text = "The lone run is taken to vary as much as those of the other side.";
	else if (diff_run_count(diff->query) < (size_t)SIDES * ENOUGH_RUNS)
		text = "So few runs tell little of their spread, which makes the intervals wide; " G_STRINGIFY(
			ENOUGH_RUNS) " a side narrow them much.";
	if (text)
		doc_note(document, "few_runs", "%s", text);
}

static void explain_spoiled(struct doc *document, const struct diff *diff)
{
	for (size_t i = 0; i < diff->figures->len; i++) {
		const struct figure *figure = diff_figure(diff, i);

		if (figure->spoiled)
			doc_note(document, "spoiled_figure", "No %s: %s.",
				 diff_figure_words(figure).title, figure->spoiled);
		else if (figure->kind == FIGURE_PERIODS && !figure->row_count)
			doc_note(document, "no_samples",
				 "No sample of %s was taken, or passes --where and --time.",
				 figure->event->name);
	}
}

static void explain_timers(struct doc *document, const struct diff_query *query)
{
	size_t timed = diff_timed_runs(query);

	if (timed && timed < diff_run_count(query))
		doc_note(
			document, "no_time",
			"Rows are not compared by time, because not every recording has the timer.");
}

static void explain_commands(struct doc *document, const struct diff_query *query)
{
	const struct input *failed = NULL;
	uint64_t failure = 0;
	bool whole = true;

	for (size_t run = 0; run < diff_run_count(query); run++) {
		uint64_t status = usage_read(diff_run(query, run)->reader).exit_status;

		whole &= status != ZIBS_UNKNOWN;
		if (status && status != ZIBS_UNKNOWN && !failed) {
			failed = diff_run(query, run);
			failure = status;
		}
	}
	if (failed)
		doc_note(document, "command_failed",
			 "The command of %s ended with status %" PRIu64
			 ", so it may not have done all its work.",
			 failed->name, failure);
	if (!whole)
		doc_note(
			document, "partial_runs",
			"Not every run is known to be one whole command. The figures grow with the work that a recording covers, so that must be the same.");
}

/* Return: a binary that has much of this side's total and nothing of the other's, or NULL. */
static const char *lone_binary(const struct figure *figure, size_t key, enum side side)
{
	g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
	const char *largest = NULL;
	double lone = 0, most = 0;

	for (size_t i = 0; i < figure->row_count; i++)
		if (figure->rows[i].samples[!side])
			g_hash_table_add(shared, (char *)field_text(figure->rows[i].key[key]));
	for (size_t i = 0; i < figure->row_count; i++) {
		const char *name = field_text(figure->rows[i].key[key]);
		double value = figure->rows[i].change.mean[side];

		if (g_hash_table_contains(shared, name))
			continue;
		lone += value;
		largest = value > most ? name : largest;
		most = fmax(most, value);
	}
	return lone >= LARGE_BINARY * figure->total.change.mean[side] ? largest : NULL;
}

static void explain_renaming(struct doc *document, const struct diff *diff, size_t key)
{
	for (size_t i = 0; i < diff->figures->len; i++) {
		const char *before = lone_binary(diff_figure(diff, i), key, BEFORE);
		const char *after = lone_binary(diff_figure(diff, i), key, AFTER);

		if (!before || !after)
			continue;
		doc_note(
			document, "renamed_binary",
			"%s ran only before, and %s only after. If they are builds of one program, --sort symbol matches their functions.",
			before, after);
		return;
	}
}

/* What the recordings of one side lack. */
static void add_caveats(struct doc *document, const struct diff *diff, enum side side)
{
	const struct input *inputs = diff->query->inputs[side];
	const struct zibs_recording *recording = inputs->recording;
	g_autofree bool *compared = g_new0(bool, recording->event_count);
	const struct selection selection = { .inputs = inputs,
					     .input_count = diff->query->counts[side],
					     .events = recording->events,
					     .event_count = recording->event_count,
					     .wanted = compared };
	struct doc *section = doc_section(document, NULL);

	for (size_t i = 0; i < diff->figures->len; i++) {
		if (diff_figure(diff, i)->event)
			compared[diff_figure(diff, i)->event->index] = true;
	}
	doc_prefix_notes(section, side == BEFORE ? "Before" : "After");
	caveats_add(section, &(struct caveats){ .selection = &selection });
}

void diff_add_notes(struct doc *document, const struct diff *diff)
{
	const struct field_list *keys = &diff->query->keys;

	doc_expect_notes(document, NULL);
	explain_runs(document, diff);
	explain_commands(document, diff->query);
	explain_spoiled(document, diff);
	explain_timers(document, diff->query);
	for (int side = 0; side < SIDES; side++)
		add_caveats(document, diff, side);
	for (size_t key = 0; key < keys->count; key++)
		if (keys->fields[key] == FIELD_DSO)
			explain_renaming(document, diff, key);
}
