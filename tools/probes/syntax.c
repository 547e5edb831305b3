// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "lib/errors.h"
#include "probes/syntax.h"

#define BLANKS " \t\n"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"
#define RETURN_SUFFIX "%return"
#define EXAMPLES "write it like parse, 'parse len req->id', 'parse%return $retval' or parser.c:42"
#define ARGUMENT_EXAMPLES "write it like len, req->id, argv[1]:string, size=$arg2:u32 or %di"

/* A C++ name may have blanks between its brackets. */
static size_t location_length(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length] && (depth > 0 || !strchr(BLANKS, text[length])); length++)
		depth += (text[length] == '(') - (text[length] == ')');
	return length;
}

/* Moves @text past a leading "NAME=". Return: that name for g_free(), or NULL. */
static char *take_name(char **text)
{
	size_t length = strspn(*text, NAME_CHARACTERS);

	if (!length || (*text)[length] != '=' || g_str_has_prefix(*text, "operator="))
		return NULL;
	*text += length + 1;
	return g_strndup(*text - length - 1, length);
}

static bool cut_suffix(char *text, const char *suffix)
{
	if (!g_str_has_suffix(text, suffix))
		return false;
	text[strlen(text) - strlen(suffix)] = '\0';
	return true;
}

static int parse_location(struct probe_spec *spec, char *text, struct zibs_error *err)
{
	char *binary, *colon;
	guint64 line;

	spec->name = take_name(&text);
	spec->of_returns = cut_suffix(text, RETURN_SUFFIX);
	binary = strchr(text, '@');
	if (binary)
		*binary++ = '\0';
	spec->binary = g_strdup(binary);
	spec->of_returns |= cut_suffix(text, RETURN_SUFFIX);
	if (!spec->name)
		spec->name = g_strconcat(text, spec->of_returns ? RETURN_SUFFIX : "", NULL);
	if (!*text || (binary && !*binary))
		return zibs_fail(err, -EINVAL, EXAMPLES, "a name is missing");
	colon = strrchr(text, ':');
	if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, INT_MAX, &line, NULL)) {
		spec->function = g_strdup(text);
		return 0;
	}
	spec->file = g_strndup(text, colon - text);
	spec->line = line;
	if (spec->of_returns)
		return zibs_fail(err, -EINVAL, "name its function", "a line does not return");
	return 0;
}

static bool parse_type(struct zibs_payload_field *field, const char *text)
{
	static const char letters[] = { [ZIBS_PAYLOAD_UNSIGNED] = 'u',
					[ZIBS_PAYLOAD_SIGNED] = 's',
					[ZIBS_PAYLOAD_ADDRESS] = 'x' };
	static const char *const widths[] = { "8", "16", "32", "64", NULL };
	const char *letter = memchr(letters, *text, sizeof(letters));

	if (!strcmp(text, "string")) {
		field->type = ZIBS_PAYLOAD_TEXT;
		field->size = PROBE_TEXT_BYTES;
	} else if (letter && g_strv_contains(widths, text + 1)) {
		field->type = letter - letters;
		field->size = g_ascii_strtoull(text + 1, NULL, 10) / 8;
	}
	return field->size;
}

/* Moves @text past one step. Return: its member or index for g_free(), or NULL if it is none. */
static char *take_step(char **text)
{
	bool is_index = **text == '[';
	size_t sign = is_index || **text == '.' ? 1 : g_str_has_prefix(*text, "->") ? 2 : 0;
	char *word = *text + sign;
	size_t length = strspn(word, is_index ? G_CSET_DIGITS : NAME_CHARACTERS);

	if (!sign || !length || (is_index ? word[length] != ']' : g_ascii_isdigit(*word)))
		return NULL;
	*text = word + length + is_index;
	return g_strndup(word, length);
}

/* As in perf, an argument is called after its last member. */
static int parse_argument(struct argument_spec *argument, char *text, struct zibs_error *err)
{
	g_autoptr(GStrvBuilder) steps = g_strv_builder_new();
	g_autofree char *name = NULL;
	size_t sign, length;

	argument->text = g_strdup(text);
	name = take_name(&text);
	sign = *text == '$' || *text == '%';
	length = strspn(text + sign, NAME_CHARACTERS);
	argument->start = g_strndup(text, sign + length);
	g_strlcpy(argument->field.name, name ?: argument->start + sign,
		  sizeof(argument->field.name));
	text += sign + length;
	for (char *step; (step = take_step(&text)); g_free(step)) {
		g_strv_builder_add(steps, step);
		if (!name && !g_ascii_isdigit(*step))
			g_strlcpy(argument->field.name, step, sizeof(argument->field.name));
	}
	argument->steps = g_strv_builder_end(steps);
	if (!length || (*text && *text != ':'))
		return zibs_fail(err, -EINVAL, ARGUMENT_EXAMPLES, "'%s' is not an argument",
				 argument->text);
	if (*text && !parse_type(&argument->field, text + 1))
		return zibs_fail(err, -EINVAL, "choose string, or one such as u8, s32 or x64",
				 "'%s' is not a type", text + 1);
	return 0;
}

static int add_argument(struct probe_spec *spec, char *text, struct zibs_error *err)
{
	struct argument_spec *argument = &spec->arguments[spec->argument_count];

	if (spec->argument_count == PROBE_ARGUMENTS_MAX)
		return zibs_fail(err, -EINVAL, "name fewer", "a probe takes at most %d arguments",
				 PROBE_ARGUMENTS_MAX);
	spec->argument_count++;
	if (parse_argument(argument, text, err))
		return -EINVAL;
	for (const struct argument_spec *other = spec->arguments; other < argument; other++) {
		if (!g_ascii_strcasecmp(other->field.name, argument->field.name))
			return zibs_fail(err, -EINVAL, "rename one, as in other=b->len",
					 "two arguments are called %s", other->field.name);
	}
	if (spec->of_returns && *argument->start != '%' && strcmp(argument->start, "$retval") != 0)
		return zibs_fail(err, -EINVAL, "read it with a second --probe, without %return",
				 "%s is gone when the function returns", argument->start);
	if (!spec->of_returns && !strcmp(argument->start, "$retval"))
		return zibs_fail(err, -EINVAL, "write it like 'parse%return $retval'",
				 "$retval needs %%return after the function");
	return 0;
}

int probe_spec_parse(struct probe_spec *spec, const char *text, struct zibs_error *err)
{
	const char *start = text + strspn(text, BLANKS);
	g_autofree char *location = g_strndup(start, location_length(start));
	g_auto(GStrv) words = g_strsplit_set(start + strlen(location), BLANKS, -1);
	int ret;

	*spec = (struct probe_spec){ 0 };
	ret = parse_location(spec, location, err);
	for (char **word = words; !ret && *word; word++)
		ret = **word ? add_argument(spec, *word, err) : 0;
	return ret;
}

void probe_spec_release(struct probe_spec *spec)
{
	for (size_t i = 0; i < spec->argument_count; i++) {
		g_free(spec->arguments[i].text);
		g_free(spec->arguments[i].start);
		g_strfreev(spec->arguments[i].steps);
	}
	g_free(spec->name);
	g_free(spec->function);
	g_free(spec->file);
	g_free(spec->binary);
}
