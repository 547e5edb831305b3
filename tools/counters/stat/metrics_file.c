// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A user's metrics, a line each:
 *
 *   [GROUP]
 *   event NAME = EVENT
 *   NAME = FORMULA; unit TEXT; above NUMBER; below NUMBER; help TEXT   # a comment
 */
#include <math.h>
#include <stdio.h>

#include "counters/stat/catalog.h"
#include "lib/count/formula.h"
#include "lib/errors.h"

#define MOST_BYTES (256 << 10)
#define MOST_DEFINITIONS 500
/* Metrics of metrics could make a few lines take years to evaluate. */
#define MOST_NAMES 200
#define BLANKS " \t"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define SYNTAX "a line is NAME = FORMULA, or event NAME = EVENT, or [GROUP]"
#define ATTRIBUTES \
	"after the formula come `; unit TEXT`, `; above NUMBER` or `; below NUMBER`, and `; help TEXT`"

struct reader {
	struct stat_catalog *catalog;
	const char *path;
	unsigned int number;
	const char
		*line; /* as it was written; the pieces are cut from a copy, at the same offsets */
	char *copy;
	struct zibs_metric_group *group;
	size_t names;	       /* that the formula has come to */
	struct zibs_error why; /* what was wrong with its last name */
	struct zibs_error *err;
};

static int fail_at(const struct reader *reader, const char *at, const char *remedy,
		   const char *cause)
{
	g_autofree char *before = g_utf8_make_valid(reader->line, at - reader->copy);

	return zibs_fail(reader->err, -EINVAL, remedy, "%s: line %u, column %ld: %s", reader->path,
			 reader->number, g_utf8_strlen(before, -1) + 1, cause);
}

static void *keep(struct reader *reader, void *memory)
{
	g_ptr_array_add(reader->catalog->owned, memory);
	return memory;
}

static char *trim(char *text)
{
	return g_strchomp(text + strspn(text, BLANKS));
}

static int check_spelling(const struct reader *reader, const char *name)
{
	size_t length = g_ascii_isdigit(*name) ? 0 : strspn(name, NAME_CHARACTERS);

	if (!length || name[length])
		return fail_at(reader, name + length,
			       "a name has letters, digits and _, and starts with no digit",
			       *name ? "this cannot be part of a name" : "expected a name");
	if (length > ZIBS_FORMULA_MAX_NAME)
		return fail_at(reader, name, "shorten it", "the name is too long");
	if (reader->catalog->groups->len - reader->catalog->own_groups +
		    g_hash_table_size(reader->catalog->sizes) +
		    g_hash_table_size(reader->catalog->events) >=
	    MOST_DEFINITIONS)
		return fail_at(reader, name, "split the file",
			       "there are more than " G_STRINGIFY(MOST_DEFINITIONS) " definitions");
	return 0;
}

static bool is_users_group(const struct stat_catalog *catalog,
			   const struct zibs_metric_group *group)
{
	guint index;

	return g_ptr_array_find(catalog->groups, group, &index) && index >= catalog->own_groups;
}

/* Those of our names that mean nothing on this CPU are free, or each new core would take some. */
static bool is_metric_or_group(const struct stat_catalog *catalog, const char *name)
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct stat_member));
	const struct zibs_core_metric *metric = stat_catalog_metric(catalog, name);

	return is_users_group(catalog, stat_catalog_group(catalog, name)) ||
	       stat_catalog_is_users(catalog, metric) ||
	       g_hash_table_contains(catalog->used, metric) ||
	       !stat_catalog_select(catalog, name, members, NULL);
}

static int check_new_name(const struct reader *reader, const char *name)
{
	const struct stat_catalog *catalog = reader->catalog;
	g_autofree char *plain = stat_plain_name(name);
	int ret = check_spelling(reader, name);
	struct stat_event event;
	double value;

	if (ret)
		return ret;
	if (is_metric_or_group(catalog, name) || g_hash_table_contains(catalog->events, plain) ||
	    stat_catalog_constant(catalog, name, &value) || !g_ascii_strcasecmp(name, "min") ||
	    !g_ascii_strcasecmp(name, "max") || !stat_catalog_event(catalog, name, &event, NULL))
		return fail_at(reader, name, "choose another name",
			       intern_printf("something is already called %s", name));
	return 0;
}

static struct zibs_metric_group *users_group(struct reader *reader, const char *name)
{
	struct zibs_metric_group *group = (void *)stat_catalog_group(reader->catalog, name);

	if (is_users_group(reader->catalog, group))
		return group;
	if (is_metric_or_group(reader->catalog, name))
		return NULL;
	group = keep(reader, g_new0(struct zibs_metric_group, 1));
	group->title = group->name = keep(reader, g_strdup(name));
	group->members = "";
	g_ptr_array_add(reader->catalog->groups, group);
	return group;
}

static int parse_group(struct reader *reader, char *text)
{
	char *end = text + strlen(text) - 1;
	char *name;

	if (*end != ']')
		return fail_at(reader, end + 1, SYNTAX, "expected ']'");
	*end = '\0';
	name = trim(text + 1);
	if (check_spelling(reader, name))
		return -EINVAL;
	reader->group = users_group(reader, name);
	if (!reader->group)
		return fail_at(reader, name, "choose another name",
			       intern_printf("something is already called %s", name));
	return 0;
}

static int parse_event(struct reader *reader, const char *name, const char *spelling)
{
	struct stat_event event;
	struct zibs_error why;
	int ret = check_new_name(reader, name);

	if (ret)
		return ret;
	ret = stat_event_parse(reader->catalog->caps, spelling, &event, &why);
	if (ret && ret != -EOPNOTSUPP)
		return fail_at(reader, spelling, why.remedy, why.cause);
	g_hash_table_remove(reader->catalog->metrics, keep(reader, stat_plain_name(name)));
	g_hash_table_insert(reader->catalog->events, keep(reader, stat_plain_name(name)),
			    keep(reader, g_strdup(spelling)));
	return 0;
}

/* An event of another generation is no mistake: one file may serve many machines. */
static bool is_known(const char *name, double *value, void *arg)
{
	struct reader *reader = arg;
	const struct stat_catalog *catalog = reader->catalog;
	const struct zibs_core_metric *metric = stat_catalog_metric(catalog, name);
	g_autofree char *remedy = NULL;
	struct stat_event event;
	int ret;

	reader->names += 1 + GPOINTER_TO_SIZE(g_hash_table_lookup(catalog->sizes, metric));
	*value = 1;
	if (metric)
		g_hash_table_add(catalog->used, (void *)metric);
	if (metric || stat_catalog_constant(catalog, name, value) || reader->names > MOST_NAMES)
		return true;
	ret = stat_catalog_event(catalog, name, &event, &reader->why);
	if (ret == -ENOENT) {
		remedy = stat_catalog_nearest(catalog, name, true);
		zibs_fail(&reader->why, ret, remedy, "no event or metric is called %s", name);
	}
	return !ret || ret == -EOPNOTSUPP;
}

static int check_formula(struct reader *reader, const char *formula)
{
	struct zibs_error err;
	double value;
	char *what;
	int ret;

	reader->names = 0;
	ret = zibs_formula_evaluate(formula, is_known, reader, &value, &err);
	if (ret) {
		const char *at = formula + strtol(err.cause + strlen("column"), &what, 10) - 1;

		if (ret == -ENOENT)
			return fail_at(reader, at, reader->why.remedy, reader->why.cause);
		if (*at & 0x80)
			return fail_at(reader, at,
				       "retype it: a word processor may have changed a sign",
				       "this character is not ASCII");
		return fail_at(reader, at, err.remedy, what + strlen(": "));
	}
	if (reader->names > MOST_NAMES)
		return fail_at(
			reader, formula, "simplify it",
			"with its metrics written out, the formula has more than " G_STRINGIFY(
				MOST_NAMES) " names");
	return 0;
}

static int parse_limit(struct reader *reader, const char *key, const char *text,
		       struct zibs_core_metric *metric)
{
	char *end;

	if (metric->limited)
		return fail_at(reader, key, "give one of them",
			       "a metric has one threshold, above or below");
	metric->limit = g_ascii_strtod(text, &end);
	if (end == text || !isfinite(metric->limit) || end[strspn(end, " %")])
		return fail_at(reader, isfinite(metric->limit) ? end : text, "write it like 2.5",
			       "expected a number");
	metric->limited = true;
	metric->worse = g_ascii_tolower(*key) == 'a' ? ZIBS_WORSE_HIGHER : ZIBS_WORSE_LOWER;
	return 0;
}

/* The help runs to the end of the line, so that it may hold a semicolon. */
static int parse_attributes(struct reader *reader, char *rest, struct zibs_core_metric *metric)
{
	int ret = 0;

	while (!ret && rest) {
		bool is_help =
			!g_ascii_strncasecmp(rest + strspn(rest, BLANKS), "help", strlen("help"));
		char *key = trim(strsep(&rest, is_help ? "" : ";"));
		size_t length = strspn(key, NAME_CHARACTERS);
		g_autofree char *word = g_ascii_strdown(key, (gssize)length);
		const char *text = key + length + strspn(key + length, BLANKS "=:");

		if (!strcmp(word, "unit"))
			metric->unit = keep(reader, g_utf8_make_valid(text, -1));
		else if (!strcmp(word, "help"))
			metric->help = keep(reader, g_utf8_make_valid(text, -1));
		else if (!strcmp(word, "above") || !strcmp(word, "below"))
			ret = parse_limit(reader, key, text, metric);
		else if (*key)
			ret = fail_at(reader, key, ATTRIBUTES,
				      "expected unit, above, below or help");
	}
	return ret;
}

static int parse_metric(struct reader *reader, const char *name, char *rest)
{
	struct zibs_core_metric *metric = keep(reader, g_new0(struct zibs_core_metric, 1));
	const char *formula = trim(strsep(&rest, ";"));
	int ret = check_new_name(reader, name);
	struct zibs_metric_group *group;

	metric->unit = metric->help = "";
	ret = ret ?: check_formula(reader, formula);
	ret = ret ?: parse_attributes(reader, rest, metric);
	if (ret)
		return ret;
	group = reader->group ?: users_group(reader, "custom");
	g_assert(group); /* none of zibs's own has that name */
	metric->name = keep(reader, g_strdup(name));
	metric->formulas[0] = keep(reader, g_strdup(formula));
	g_hash_table_insert(reader->catalog->metrics, keep(reader, stat_plain_name(name)), metric);
	g_hash_table_insert(reader->catalog->sizes, metric, GSIZE_TO_POINTER(reader->names));
	group->members =
		keep(reader, g_strconcat(group->members, *group->members ? " " : "", name, NULL));
	return 0;
}

static int parse_line(struct reader *reader)
{
	char *rest = reader->copy;
	char *name;

	rest[strcspn(rest, "#")] = '\0';
	rest = trim(rest);
	if (!*rest)
		return 0;
	if (*rest == '[')
		return parse_group(reader, rest);
	if (*rest == '{')
		return fail_at(reader, rest, SYNTAX,
			       "this looks like JSON, which is perf's format and not zibs's");
	if (!strchr(rest, '='))
		return fail_at(reader, rest + strspn(rest, NAME_CHARACTERS), SYNTAX,
			       "expected '='");
	name = trim(strsep(&rest, "="));
	if (!g_ascii_strncasecmp(name, "event", strlen("event")) &&
	    g_ascii_isspace(name[strlen("event")]))
		return parse_event(reader, trim(name + strlen("event")), trim(rest));
	return parse_metric(reader, name, rest);
}

/* As UTF-8 with plain line ends and blanks; NULL if it is no text. */
static GString *as_text(const char *bytes, size_t size)
{
	bool wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
	g_autofree char *narrow =
		wide ? g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, &size, NULL) : NULL;
	GString *text;

	bytes = wide ? narrow : bytes;
	if (!bytes || memchr(bytes, '\0', size))
		return NULL;
	text = g_string_new_len(bytes, (gssize)size);
	g_string_replace(text, "\xef\xbb\xbf", "", 0);
	g_string_replace(text, "\xc2\xa0", " ", 0);
	g_string_replace(text, "\r\n", "\n", 0);
	return text;
}

int stat_catalog_parse(struct stat_catalog *catalog, const char *path, const char *bytes,
		       size_t size, struct zibs_error *err)
{
	struct reader reader = { .catalog = catalog, .path = path, .err = err };
	g_autoptr(GString) text = as_text(bytes, size);
	guint before = catalog->owned->len;
	char *rest = text ? text->str : NULL;
	int ret = 0;

	if (!text)
		return zibs_fail(err, -EINVAL, "save it as plain text", "%s is not a text file",
				 path);
	while (!ret && rest) {
		reader.line = strsep(&rest, "\r\n");
		reader.copy = g_strdup(reader.line);
		reader.number++;
		ret = parse_line(&reader);
		g_free(reader.copy);
	}
	if (!ret && catalog->owned->len == before)
		return zibs_fail(err, -EINVAL, SYNTAX, "%s defines nothing", path);
	return ret;
}

int stat_catalog_load(struct stat_catalog *catalog, const char *path, struct zibs_error *err)
{
	g_autofree char *bytes = g_malloc(MOST_BYTES + 1);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(bytes, 1, MOST_BYTES + 1, file) : 0;
	int code = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	if (code)
		return zibs_fail(err, -code,
				 "--metrics takes a file of formulas; -M picks metrics by name",
				 "cannot read %s: %s", path, g_strerror(code));
	if (size > MOST_BYTES)
		return zibs_fail(err, -EFBIG, "is it a file of metrics?",
				 "%s is larger than %d KiB", path, MOST_BYTES >> 10);
	return stat_catalog_parse(catalog, path, bytes, size, err);
}
