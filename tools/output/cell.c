// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/diag.h"
#include "lib/recording.h"
#include "lib/util.h"
#include "output/cell.h"

#define MOST_DIGITS 20

struct cell cell_total(uint64_t total)
{
	return total == ZIBS_UNKNOWN ? cell_null() : cell_number(total);
}

struct cell cell_real(double real)
{
	return (struct cell){ .kind = isfinite(real) ? CELL_REAL : CELL_NULL, .real = real };
}

struct cell cell_percent(double percent)
{
	return (struct cell){ .kind = isfinite(percent) ? CELL_PERCENT : CELL_NULL,
			      .real = percent };
}

/* printf would take most of the time of `zibs script`. */
static char *spell_decimal(uint64_t number, char *to)
{
	char *end = to + 1;
	char *at;

	for (uint64_t bound = 10; end < to + MOST_DIGITS && number >= bound; bound *= 10)
		end++;
	/* Two digits for each division, on which the next must wait. */
	for (at = end; number >= 10; number /= 100) {
		unsigned int pair = number % 100;

		*--at = (char)('0' + pair % 10);
		*--at = (char)('0' + pair / 10);
	}
	if (at > to)
		*to = (char)('0' + number);
	return end;
}

static char *spell_hex(uint64_t number, char *to)
{
	char *end = to + (67 - __builtin_clzll(number | 1)) / 4;

	for (char *at = end; at > to; number >>= 4)
		*--at = "0123456789abcdef"[number & 0xf];
	return end;
}

static char *spell_address(uint64_t address, enum format format, char *to)
{
	if (format != FORMAT_JSON)
		return spell_hex(address, stpcpy(to, "0x"));
	to = spell_hex(address, stpcpy(to, "\"0x"));
	*to = '"';
	return to + 1;
}

static char *spell_real(struct cell cell, enum format format, char *to)
{
	const char *layout = cell.kind == CELL_PERCENT ? "%.2f%%" : "%.1f";
	double size = fabs(cell.real);

	if (cell.decimals && size < 1e30)
		return to + snprintf(to, CELL_MAX_BYTES, "%.*f", cell.decimals, cell.real);
	if (cell.rough)
		layout = cell.kind == CELL_PERCENT ? "~%.0f%%" : "~%.0f";
	/* One sample in millions must not read as none. */
	if (format != FORMAT_TEXT)
		layout = !size || size >= 0.1 ? "%.4f" : size >= 1e-6 ? "%.9f" : "%.3e";
	if (size >= 1e30)
		layout = "%g";
	return to + snprintf(to, CELL_MAX_BYTES, layout, cell.real);
}

char *cell_spell(struct cell cell, enum format format, char *to)
{
	switch (cell.kind) {
	case CELL_FLAG:
		if (format == FORMAT_JSON)
			return stpcpy(to, cell.number ? "true" : "false");
		if (format == FORMAT_TEXT)
			return stpcpy(to, cell.number ? "yes" : "no");
		*to = cell.number ? '1' : '0';
		return to + 1;
	case CELL_TIME:
		if (format != FORMAT_TEXT)
			return spell_decimal(cell.number, to);
		return to + snprintf(to, CELL_MAX_BYTES, "%llu.%09llu", cell.number / NSEC_PER_SEC,
				     cell.number % NSEC_PER_SEC);
	case CELL_NUMBER:
		if (cell.rough && format == FORMAT_TEXT)
			*to++ = '~';
		return spell_decimal(cell.number, to);
	case CELL_ADDRESS:
		return spell_address(cell.number, format, to);
	case CELL_REAL:
	case CELL_PERCENT:
		return spell_real(cell, format, to);
	case CELL_ABSENT:
		return to;
	default:
		return format == FORMAT_CSV ? to : stpcpy(to, format == FORMAT_JSON ? "null" : "-");
	}
}

void cell_append(GString *out, struct cell cell, enum format format)
{
	char spelling[CELL_MAX_BYTES];

	g_string_append_len(out, spelling, cell_spell(cell, format, spelling) - spelling);
}

/* A row stays one line, and a spreadsheet never takes a name for a formula. */
static char *text_to_csv(const char *text)
{
	g_autofree char *safe = terminal_safe(text);
	GString *field = g_string_new(safe);
	char first = safe[strspn(safe, " ")];

	if (first && strchr("=+-@", first))
		g_string_prepend_c(field, '\'');
	if (!*safe || strpbrk(safe, ",;\"")) {
		g_string_replace(field, "\"", "\"\"", 0);
		g_string_prepend_c(field, '"');
		g_string_append_c(field, '"');
	}
	return g_string_free(field, FALSE);
}

/* Releases @value. json-c lets DEL and the C1 controls through, and terminals obey those. */
static char *serialise(struct json_object *value, int flags)
{
	const char *json =
		json_object_to_json_string_ext(value, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
	GString *safe = g_string_new(NULL);

	for (const char *at = json; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (c >= 0x7f && c <= 0xffff && !g_unichar_isprint(c))
			g_string_append_printf(safe, "\\u%04x", c);
		else
			g_string_append_unichar(safe, c);
	}
	json_object_put(value);
	return g_string_free(safe, FALSE);
}

char *cell_to_string(struct cell cell, enum format format)
{
	char spelling[CELL_MAX_BYTES];

	if (cell.kind != CELL_TEXT)
		return g_strndup(spelling, cell_spell(cell, format, spelling) - spelling);
	if (format == FORMAT_JSON)
		return serialise(cell_to_json(cell), JSON_C_TO_STRING_PLAIN);
	return format == FORMAT_CSV ? text_to_csv(cell.text) : terminal_safe(cell.text);
}

struct json_object *cell_to_json(struct cell cell)
{
	g_autofree char *text = NULL;

	switch (cell.kind) {
	case CELL_NUMBER:
	case CELL_TIME:
		return json_object_new_uint64(cell.number);
	case CELL_FLAG:
		return json_object_new_boolean(cell.number != 0);
	case CELL_ADDRESS:
		text = cell_to_string(cell, FORMAT_TEXT);
		return json_object_new_string(text);
	case CELL_REAL:
	case CELL_PERCENT:
		text = cell_to_string(cell, FORMAT_JSON);
		return json_object_new_double_s(cell.real, text);
	case CELL_TEXT:
		text = g_utf8_make_valid(cell.text, -1);
		return json_object_new_string(text);
	default:
		return NULL;
	}
}

void json_put(struct json_object *object, const char *key, struct cell cell)
{
	json_object_object_add(object, key, cell_to_json(cell));
}

void json_print(struct json_object *document)
{
	g_autofree char *json =
		serialise(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);

	puts(json);
}

void json_print_line(struct json_object *document)
{
	g_autofree char *json = serialise(document, JSON_C_TO_STRING_PLAIN);

	puts(json);
}

void json_print_with_array(struct json_object *document, const char *key,
			   struct json_object *(*next)(void *arg), void *arg)
{
	g_autofree char *head =
		serialise(document, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
	const char *separator = "";

	printf("%.*s,\n  \"%s\": [", (int)(strrchr(head, '\n') - head), head, key);
	for (struct json_object *element; (element = next(arg)); separator = ",") {
		g_autofree char *line = serialise(element, JSON_C_TO_STRING_SPACED);

		printf("%s\n    %s", separator, line);
	}
	puts("\n  ]\n}");
}
