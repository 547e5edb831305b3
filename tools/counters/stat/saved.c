// SPDX-License-Identifier: GPL-2.0-or-later
#include <json.h>
#include <math.h>
#include <sys/stat.h>

#include "counters/stat/saved.h"
#include "lib/errors.h"
#include "lib/sampler/sysfile.h"

#define MOST_BYTES (64 << 20)
#define MOST_RUNS 1000000
#define BOM "\xef\xbb\xbf"
#define HOW_TO_SAVE \
	"save a result with `zibs stat -o NAME.json`, and compare it with others like it"

bool saved_stat_is_likely(const char *path)
{
	static const char *const starts[] = { "{", (BOM "{"), "Command  ", "Target  ",
					      "time,elapsed,seconds,scope,socket,core" };
	char head[64];

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return false;
	zibs_sysfile_read(head, sizeof(head), "%s", path);
	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
		if (g_str_has_prefix(g_strchug(head), starts[i]))
			return true;
	}
	return g_str_has_suffix(path, ".json");
}

static guint hash_figure(const void *memory)
{
	const struct saved_figure *saved = memory;

	return g_direct_hash(saved->name) ^ g_direct_hash(saved->place.name) * 31 ^
	       (guint)saved->place.core * 65537 ^ (guint)saved->place.socket;
}

static gboolean same_figure(const void *left, const void *right)
{
	const struct saved_figure *a = left, *b = right;

	return a->name == b->name && !stat_place_compare(&a->place, &b->place);
}

struct scenario *scenario_new(void)
{
	struct scenario *scenario = g_new0(struct scenario, 1);

	scenario->paths = g_ptr_array_new();
	scenario->figures = g_ptr_array_new_with_free_func(g_free);
	scenario->index = g_hash_table_new(hash_figure, same_figure);
	scenario->notes = note_list_new();
	return scenario;
}

void scenario_free(void *scenario_arg)
{
	struct scenario *scenario = scenario_arg;

	g_ptr_array_unref(scenario->paths);
	g_ptr_array_unref(scenario->figures);
	g_hash_table_unref(scenario->index);
	g_array_unref(scenario->notes);
	g_free(scenario->name);
	g_free(scenario);
}

const struct saved_figure *scenario_find(const struct scenario *scenario,
					 const struct saved_figure *like)
{
	return g_hash_table_lookup(scenario->index, like);
}

/* Each of these takes a member of another type for one that is not there. */
static struct json_object *member(struct json_object *object, const char *key, enum json_type type)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_of(struct json_object *object, const char *key)
{
	return g_intern_string(json_object_get_string(member(object, key, json_type_string)));
}

static double number_of(struct json_object *object, const char *key)
{
	struct json_object *value =
		member(object, key, json_type_double) ?: member(object, key, json_type_int);

	return value && isfinite(json_object_get_double(value)) ? json_object_get_double(value) :
								  NAN;
}

static int index_of(struct json_object *object, const char *key, int most)
{
	double number = number_of(object, key);

	return number >= 0 && number <= most ? (int)number : -1;
}

static bool flag_of(struct json_object *object, const char *key)
{
	return json_object_get_boolean(member(object, key, json_type_boolean));
}

static struct stat_figure read_figure(struct json_object *object)
{
	struct stat_figure figure = { number_of(object, "value"), text_of(object, "reason"),
				      .counted = 1 };
	double stddev = number_of(object, "stddev");

	if (isnan(figure.value))
		return figure;
	figure.runs = stddev >= 0 ? MAX(index_of(object, "runs", MOST_RUNS), 1) : 1;
	figure.squares = figure.runs > 1 ? stddev * stddev * (figure.runs - 1) : 0;
	figure.counted = fmin(number_of(object, "counted") / 100, 1);
	return figure;
}

static void add_figures(struct scenario *scenario, struct stat_place place,
			struct json_object *figures, bool events)
{
	if (!figures)
		return;
	json_object_object_foreach(figures, name, object) {
		const char *worse = text_of(object, "worse");
		struct saved_figure saved = {
			.place = place,
			.name = g_intern_string(name),
			.unit = text_of(object, "unit") ?: "",
			.group = text_of(object, "group"),
			.is_event = events,
			.asked = flag_of(object, "asked"),
			.worse = !g_strcmp0(worse, "higher") ? ZIBS_WORSE_HIGHER :
				 !g_strcmp0(worse, "lower")  ? ZIBS_WORSE_LOWER :
							       ZIBS_WORSE_NEITHER,
			.figure = read_figure(object),
		};
		struct saved_figure *known = g_hash_table_lookup(scenario->index, &saved);

		if (known) {
			stat_figure_pool(&known->figure, &saved.figure);
			continue;
		}
		known = g_memdup2(&saved, sizeof(saved));
		g_ptr_array_add(scenario->figures, known);
		g_hash_table_add(scenario->index, known);
	}
}

static void add_row(struct scenario *scenario, struct json_object *row)
{
	struct stat_place place = { STAT_SCOPE_TOTAL, index_of(row, "socket", INT_MAX),
				    index_of(row, "core", INT_MAX), -1, text_of(row, "region") };

	while (place.scope <= STAT_SCOPE_REGION &&
	       g_strcmp0(text_of(row, "scope"), stat_scope_name(place.scope)))
		place.scope++;
	scenario->has_threads |= index_of(row, "tid", INT_MAX) >= 0;
	if (place.scope > STAT_SCOPE_REGION || index_of(row, "tid", INT_MAX) >= 0)
		return;
	add_figures(scenario, place, member(row, "metrics", json_type_object), false);
	add_figures(scenario, place, member(row, "events", json_type_object), true);
}

static const char *text_at(struct json_object *array, size_t index)
{
	return array ? json_object_get_string(json_object_array_get_idx(array, index)) : NULL;
}

/* The first release saved no codes. */
static void add_notes(struct scenario *scenario, const char *path, struct json_object *document)
{
	struct json_object *texts = member(document, "notes", json_type_array);
	struct json_object *codes = member(document, "note_codes", json_type_array);

	for (size_t i = 0; texts && i < json_object_array_length(texts); i++)
		note_list_add(scenario->notes, text_at(codes, i) ?: "saved", "%s: %s", path,
			      text_at(texts, i) ?: "");
}

/* The first release named no PMU but a Zen's. */
static const char *vendor_of(struct json_object *document)
{
	struct zibs_cpu zen = { .zen = MAX(index_of(document, "zen", UINT8_MAX), 0) };
	const struct zibs_pmu *named = zibs_pmu_named(text_of(document, "pmu") ?: "");

	return (named ?: zibs_pmu_of(&zen))->vendor;
}

static int add_document(struct scenario *scenario, const char *path, struct json_object *document,
			struct zibs_error *err)
{
	struct json_object *parts = member(document, "parts", json_type_array);
	const char *cpu = text_of(document, "cpu") ?: "";

	if (g_strcmp0(text_of(document, "format"), STAT_JSON_FORMAT) ||
	    !member(document, "metrics", json_type_object))
		return zibs_fail(err, -EINVAL, HOW_TO_SAVE,
				 "%s is JSON, but no result of `zibs stat`", path);
	if (flag_of(document, "interval"))
		return zibs_fail(err, -EINVAL, "save a whole run, without -I", "%s holds intervals",
				 path);
	if (scenario->paths->len &&
	    (scenario->cpu != cpu || scenario->user_only != flag_of(document, "user_only")))
		return zibs_fail(
			err, -EINVAL, "put --vs between them",
			"%s and %s differ in their CPU or in whether the kernel was counted, so they are not runs of one thing",
			(const char *)scenario->paths->pdata[0], path);
	g_ptr_array_add(scenario->paths, (void *)path);
	scenario->cpu = cpu;
	scenario->vendor = vendor_of(document);
	scenario->target = text_of(document, "target");
	scenario->user_only = flag_of(document, "user_only");
	scenario->exit_status =
		scenario->exit_status ?: MAX(index_of(document, "exit_status", INT_MAX), 0);
	scenario->runs += MAX(index_of(document, "runs", MOST_RUNS), 1);
	add_row(scenario, document);
	for (size_t i = 0; parts && i < json_object_array_length(parts); i++)
		add_row(scenario, json_object_array_get_idx(parts, i));
	add_notes(scenario, path, document);
	return 0;
}

/* Results that were appended to one file are so many runs. */
int scenario_parse(struct scenario *scenario, const char *path, const char *bytes, size_t size,
		   struct zibs_error *err)
{
	struct json_tokener *tokener = json_tokener_new();
	size_t at = size >= strlen(BOM) && !memcmp(bytes, BOM, strlen(BOM)) ? strlen(BOM) : 0;
	int ret;

	do {
		struct json_object *document =
			json_tokener_parse_ex(tokener, bytes + at, (int)(size - at));

		if (document)
			ret = add_document(scenario, path, document, err);
		else if (json_tokener_get_error(tokener) == json_tokener_continue)
			ret = zibs_fail(err, -EINVAL, "save it again", "%s is %s", path,
					size ? "cut short" : "empty");
		else
			ret = zibs_fail(err, -EINVAL, HOW_TO_SAVE,
					"%s is not the JSON of `zibs stat`", path);
		json_object_put(document);
		at += json_tokener_get_parse_end(tokener);
	} while (!ret && at < size);
	json_tokener_free(tokener);
	return ret;
}

int scenario_load(struct scenario *scenario, const char *path, struct zibs_error *err)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *bytes = NULL;
	struct stat status;
	size_t size;

	if (stat(path, &status))
		return zibs_fail(err, -errno, HOW_TO_SAVE, "cannot read %s: %m", path);
	if (!S_ISREG(status.st_mode) || status.st_size > MOST_BYTES)
		return zibs_fail(err, -EFBIG, HOW_TO_SAVE, "%s is not a file of at most %d MiB",
				 path, MOST_BYTES >> 20);
	if (!g_file_get_contents(path, &bytes, &size, &error))
		return zibs_fail(err, -EIO, "check its permissions", "%s", error->message);
	return scenario_parse(scenario, path, bytes, size, err);
}
