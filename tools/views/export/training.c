// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/decode/event_kinds.h"
#include "lib/sampler/build_id.h"
#include "lib/util.h"
#include "output/progress.h"
#include "query/caveats.h"
#include "symbols/binary/identity.h"
#include "symbols/lines/own_code.h"
#include "views/export/training.h"
#include "views/info/document.h"

#define RECORD_REMEDY "record with plain `zibs record`, and no filter"
#define SAMPLING_ERROR_MAX 0.05
#define BUILD_ID_DIGITS 12 /* in messages */
#define BUILD_ID_DIGITS_MIN 6
#define NOTABLE_SHARE 0.1 /* of the samples */

/* Choosing processes or times leaves a fair draw of what those ran. Choosing ops does not. */
static int check_condition(const struct where *where)
{
	static const struct field_list fair = { { ZIBS_FIELD_PID, ZIBS_FIELD_TID, ZIBS_FIELD_CPU,
						  FIELD_COMM, FIELD_RANK, FIELD_DSO },
						6 };
	struct field_list tested = { 0 };

	where_list_fields(where, &tested);
	for (size_t i = 0; i < tested.count; i++)
		if (!field_list_has(&fair, tested.fields[i]))
			return fail_usage(
				"select only by pid, tid, comm, cpu, rank or dso",
				"--where on %s would tell the compiler that the other code never runs",
				field_info(tested.fields[i])->name);
	return 0;
}

static bool counts_ops(const struct zibs_event *event)
{
	return event->kind == ZIBS_EVENT_OP && !zibs_event_counts_cycles(event);
}

/* 0 if its samples do not follow what ran, as those of cache misses or of fetches do not. */
static int merit_of(const struct zibs_event *event)
{
	if (event->kind == ZIBS_EVENT_OP)
		return 2;
	if (event->kind != ZIBS_EVENT_OTHER)
		return event->kind == ZIBS_EVENT_TIMER;
	return g_regex_match_simple("^(cpu/)?((cpu-)?cycles|instructions|ibs_op)\\b", event->name,
				    0, 0);
}

/* Leaves the best event as the only wanted one. Return: that, or NULL after a message. */
static const struct zibs_event *choose_event(struct selection *selection)
{
	const char *name = selection->inputs->name;
	const struct zibs_event *best = NULL;
	g_autofree char *filter = NULL;

	for (uint32_t i = 0; i < selection->event_count; i++) {
		const struct zibs_event *event = &selection->events[i];

		if (selection->wanted[i] && merit_of(event) > (best ? merit_of(best) : 0))
			best = event;
	}
	if (!best) {
		fail(RECORD_REMEDY,
		     "%s has no samples of IBS Op, a timer or cycles, and other events would mislead a compiler",
		     name);
		return NULL;
	}
	filter = filter_words(best);
	if (filter) {
		fail(RECORD_REMEDY, "%s has only %s, which would mislead a compiler", name, filter);
		return NULL;
	}
	for (uint32_t i = 0; i < selection->event_count; i++)
		selection->wanted[i] = i == best->index;
	return best;
}

/* Periods of different units cannot be added, so ops win, and else the first recording's unit. */
static int gather(struct training *training, const struct selection_options *chosen,
		  const char *binary)
{
	size_t count = training->inputs->len;
	g_autofree const struct zibs_event **events = g_new0(const struct zibs_event *, count);
	struct zibs_error err;

	for (size_t i = 0; i < count; i++) {
		if (selection_init(&training->selections[i], &training->all.inputs[i], 1,
				   chosen->event, chosen->where, chosen->input.symfs, &err))
			return fail_error(&err);
		/* It may be the only copy here, or the only one that is not stripped. */
		if (binary)
			symbolizer_prefer_file(training->selections[i].symbolizers[0], binary);
		events[i] = choose_event(&training->selections[i]);
		if (!events[i])
			return EXIT_FAILURE;
		if (!training->event || counts_ops(events[i]))
			training->event = events[i];
	}
	for (size_t i = 0; i < count; i++) {
		if (counts_ops(events[i]) != counts_ops(training->event) ||
		    strcmp(period_unit(events[i]), period_unit(training->event)) != 0) {
			warning("%s is left out: its samples of %s cannot be added to those of %s",
				training->all.inputs[i].name, events[i]->name,
				training->event->name);
			continue;
		}
		caveats_warn_of_missing_samples(&training->selections[i]);
		if (builds_add(training->builds, &training->selections[i], progress_show, &err))
			return fail_error(&err);
	}
	return 0;
}

/* Such as "server (build id 0123456789ab)", for g_free(). */
static char *build_words(const struct build *build)
{
	const char *name = symbolizer_binary_name(build->symbolizer, build->index);
	g_autofree char *id = info_build_id(build->binary);

	return id ? g_strdup_printf("%s (build id %.*s)", name, BUILD_ID_DIGITS, id) :
		    g_strdup(name);
}

static int compare_builds(const void *left, const void *right)
{
	const struct build *a = *(void *const *)left, *b = *(void *const *)right;

	return is_system_binary(a->binary) - is_system_binary(b->binary) ?:
		       ZIBS_COMPARE(b->periods, a->periods)		 ?:
		       strcmp(a->binary->name, b->binary->name);
}

/* @file has the build id of the file that @typed names, if there is such a file. */
static bool is_meant(const struct build *build, const char *typed, const struct zibs_binary *file)
{
	g_autofree char *id = info_build_id(build->binary);
	g_autofree char *name = g_path_get_basename(typed);

	if (file->build_id_size && (strchr(typed, '/') || binary_same_build(file, build->binary)))
		return binary_same_build(file, build->binary);
	return !strcmp(name, symbolizer_binary_name(build->symbolizer, build->index)) ||
	       (id && strlen(typed) >= BUILD_ID_DIGITS_MIN && g_str_has_prefix(id, typed));
}

/* @builds are sorted. Return: the first that @typed means, or NULL after a message. */
static const struct build *find_build(const GPtrArray *builds, const char *typed)
{
	g_autoptr(GString) remedy = g_string_new("the most sampled are");
	int fd = open(typed, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct zibs_binary file = {};

	if (fd >= 0) {
		zibs_build_id_from_file(&file, fd);
		close(fd);
	}
	for (size_t i = 0; i < builds->len; i++) {
		g_autofree char *words = build_words(builds->pdata[i]);

		if (is_meant(builds->pdata[i], typed, &file))
			return builds->pdata[i];
		if (i < 3)
			g_string_append_printf(remedy, "%s %s", i ? "," : "", words);
	}
	fail(remedy->str, "no sample is of %s%s", file.build_id_size ? "this build of " : "",
	     typed);
	return NULL;
}

static void tell_of_others(const GPtrArray *builds, const struct build *chosen)
{
	for (size_t i = 0; i < builds->len; i++) {
		const struct build *other = builds->pdata[i];
		g_autofree char *words = build_words(other);

		if (other != chosen && !is_system_binary(other->binary) &&
		    other->periods >= NOTABLE_SHARE * chosen->periods)
			note("%" PRIu64 " samples of %s are left out; --binary chooses it",
			     other->samples, words);
	}
}

/* The error falls with the root of the number of samples. */
static void tell_if_enough(const struct counts *counts)
{
	const struct build *build = counts->build;
	double times = pow(counts->sampling_error / SAMPLING_ERROR_MAX, 2);
	g_autofree char *more = NULL;

	if (times <= 1) {
		note("the samples suffice: the sampling error of the block counts is %.1f%%",
		     100 * counts->sampling_error);
		return;
	}
	more = duration_words((uint64_t)((double)build->duration_ns * (times - 1)));
	warning("too few samples: the sampling error of the block counts is %.1f%%; for %.0f%%, record at least %.1f times as long%s%s",
		100 * counts->sampling_error, 100 * SAMPLING_ERROR_MAX, ceil(10 * times) / 10,
		build->duration_ns ? ", which adds " : "", build->duration_ns ? more : "");
}

static void tell_user(const struct training *training)
{
	const struct counts *counts = &training->counts;
	const struct build *build = counts->build;
	g_autofree char *words = build_words(build);

	note("%s has %" PRIu64 " samples of %s in %zu recording%s", words, build->samples,
	     training->event->name, build->recording_count, build->recording_count == 1 ? "" : "s");
	if (!counts_ops(training->event))
		warning("these samples follow time rather than executions%s, so the counts are rough; `zibs record --op` on an AMD Zen gives true ones",
			training->event->kind == ZIBS_EVENT_OP ? "" : ", and have no branches");
	if (counts->counted_share < 1 - NOTABLE_SHARE)
		warning("%.0f%% of them are left out, as they lie in no function that zibs can decode",
			100 * (1 - counts->counted_share));
	tell_if_enough(counts);
}

static int estimate(struct training *training, const char *binary)
{
	const struct build *build;
	struct zibs_error err;

	if (!training->builds->len)
		return fail("record the program while it is busy, without --all-kernel",
			    "no sample lies in a program or library");
	g_ptr_array_sort(training->builds, compare_builds);
	build = binary ? find_build(training->builds, binary) : training->builds->pdata[0];
	if (!build)
		return EXIT_FAILURE;
	if (!binary)
		tell_of_others(training->builds, build);
	if (counts_estimate(&training->counts, build, counts_ops(training->event), &err))
		return fail_error(&err);
	tell_user(training);
	return 0;
}

int training_init(struct training *training, const struct selection_options *chosen,
		  const char *binary)
{
	int status;

	*training = (struct training){ .builds = builds_new() };
	status =
		check_condition(chosen->where) ?: input_open_all(&chosen->input, &training->inputs);
	if (status)
		return status;
	training->all = (struct selection){ (void *)training->inputs->data, training->inputs->len };
	training->selections = g_new0(struct selection, training->inputs->len);
	return gather(training, chosen, binary) ?: estimate(training, binary);
}

void training_release(struct training *training)
{
	counts_release(&training->counts);
	g_ptr_array_unref(training->builds);
	for (size_t i = 0; i < training->all.input_count; i++)
		selection_release(&training->selections[i]);
	g_free(training->selections);
	g_clear_pointer(&training->inputs, g_array_unref);
}
