// SPDX-License-Identifier: GPL-2.0-or-later
#include <fnmatch.h>
#include <string.h>

#include "base/shell_word.h"
#include "query/where.h"

/* NOLINTBEGIN(misc-no-recursion): the parser bounds the depth */

void where_free(struct where *where)
{
	while (where) {
		struct where *next = where->next;

		where_free(where->operands);
		g_free(where->text);
		if (where->seen)
			g_free(where->seen->near);
		g_free(where->seen);
		g_free(where);
		where = next;
	}
}

struct where *where_both(struct where *first, struct where *second)
{
	struct where *both = first;

	if (!first || !second)
		return first ? first : second;
	if (first->kind != WHERE_ALL) {
		both = g_new(struct where, 1);
		*both = (struct where){ .kind = WHERE_ALL, .operands = first };
	}
	second->next = both->operands;
	both->operands = second;
	return both;
}

/* As with libc for libc.so.6, a path for a binary's name, or a pattern after ==. */
static bool is_near(const char *typed, const char *text)
{
	const size_t shortest_part = 3;

	return (*typed && strcasestr(text, typed)) ||
	       (strlen(text) >= shortest_part && strstr(typed, text) && !strpbrk(typed, "*?")) ||
	       !fnmatch(typed, text, FNM_CASEFOLD);
}

static bool text_passes(const struct where *where, const char *text)
{
	bool passes = where->kind == WHERE_TEXT ? !strcmp(where->text, text) :
						  !fnmatch(where->text, text, 0);
	struct where_seen *seen = where->seen;
	char *near;

	if (g_atomic_int_get(&seen->matched))
		return passes;
	if (passes) {
		g_atomic_int_set(&seen->matched, true);
	} else if (!g_atomic_pointer_get(&seen->near) && is_near(where->text, text)) {
		near = g_strdup(text);
		if (!g_atomic_pointer_compare_and_exchange(&seen->near, NULL, near))
			g_free(near);
	}
	return passes;
}

static bool value_passes(const struct where *where, uint64_t value)
{
	switch (where->kind) {
	case WHERE_RANGE:
		return value >= where->low && value <= where->high;
	case WHERE_TEXT:
	case WHERE_PATTERN:
		return text_passes(where, field_text(value));
	default:
		return true;
	}
}

bool where_holds(const struct where *where, struct resolver *resolver)
{
	bool decisive = where->kind == WHERE_ANY;
	uint64_t value;

	if (where->kind >= WHERE_KNOWN)
		return resolver_get(resolver, where->field, &value) &&
		       value_passes(where, value) != where->inverted;
	if (where->kind == WHERE_NOT)
		return !where_holds(where->operands, resolver);
	for (const struct where *operand = where->operands; operand; operand = operand->next)
		if (where_holds(operand, resolver) == decisive)
			return decisive;
	return !decisive;
}

void where_list_fields(const struct where *where, struct field_list *list)
{
	for (; where; where = where->next) {
		if (where->kind >= WHERE_KNOWN)
			field_list_add(list, where->field);
		where_list_fields(where->operands, list);
	}
}

static void add_hints(const struct where *where, GPtrArray *hints)
{
	for (; where; where = where->next) {
		add_hints(where->operands, hints);
		if (!where->seen || where->seen->matched || !where->seen->near)
			continue;
		g_ptr_array_add(
			hints,
			g_strdup_printf(
				"no sample's %s %s '%s', but there is '%s'; %s",
				field_info(where->field)->name,
				where->kind == WHERE_TEXT ? "is" : "matches", where->text,
				where->seen->near,
				where->kind == WHERE_TEXT ?
					"== compares whole names, and ~ takes patterns with * and ?" :
					"a pattern must match the whole name, so put * around a part"));
	}
}

/* NOLINTEND(misc-no-recursion) */

char **where_hints(const struct where *where)
{
	GPtrArray *hints = g_ptr_array_new();

	add_hints(where, hints);
	g_ptr_array_add(hints, NULL);
	return (char **)g_ptr_array_free(hints, FALSE);
}

/* A condition's text has no escapes, so a name that needs them becomes a pattern. */
char *where_text_for(const char *field, const char *name)
{
	GString *condition;

	if (text_is_printable(name) && !strchr(name, '"'))
		return g_strdup_printf("%s == \"%s\"", field, name);
	condition = g_string_new(field);
	g_string_append(condition, " ~ \"");
	for (; *name; name++)
		g_string_append_c(condition,
				  g_ascii_isprint(*name) && !strchr("\"\\[", *name) ? *name : '*');
	return g_string_free(g_string_append_c(condition, '"'), FALSE);
}
