// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/function_name.h"
#include "base/nearest.h"
#include "lib/errors.h"
#include "query/profile/function_choice.h"
#include "query/profile/hits.h"
#include "symbols/demangle.h"
#include "symbols/lines/lines.h"

#define LIST_ADVICE "`zibs report` lists the functions that have samples"

/* [guest] and [unattributed] stand in a symbol's place, with themselves for a binary. */
static const char *symbol_of(const struct row *row)
{
	return row->key[0] == row->key[1] ? NULL : field_text(row->key[0]);
}

static void choose_by_name(GPtrArray *rows, const struct event_profile *event, const char *name)
{
	enum name_match best = MATCH_PATTERN;

	for (size_t at = 0; at < event->row_count; at++) {
		const char *symbol = symbol_of(&event->rows[at]);
		enum name_match match = MATCH_NONE;

		if (symbol)
			match = name ? function_name_match(name, symbol) : MATCH_WHOLE;
		if (match < best)
			g_ptr_array_set_size(rows, 0);
		best = MIN(best, match);
		if (match == best)
			g_ptr_array_add(rows, &event->rows[at]);
	}
}

/* @verdicts has each inlined function that was seen: with a value if it matches. */
static bool has_inlined(const struct selection *selection, const struct hit *hit, const char *name,
			GHashTable *verdicts)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	size_t count =
		symbolizer_frames(selection->symbolizers[hit->input], &hit->location, frames);

	for (size_t at = 0; at + 1 < count; at++) {
		char *inlined = (char *)frames[at].inlined;

		if (!g_hash_table_contains(verdicts, inlined))
			g_hash_table_insert(
				verdicts, inlined,
				function_name_match(name, inlined) == MATCH_NONE ? NULL : inlined);
		if (g_hash_table_lookup(verdicts, inlined))
			return true;
	}
	return false;
}

static int choose_by_inlined(GPtrArray *rows, const struct profile *profile,
			     const struct event_profile *event, const char *name,
			     GHashTable *verdicts, struct zibs_error *err)
{
	g_autoptr(GArray) hits =
		hits_gather(profile->selection, false, profile->query->progress, err);
	g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);

	if (!hits)
		return -EIO;
	for (size_t at = 0; at < hits->len; at++) {
		const struct hit *hit = &g_array_index(hits, struct hit, at);

		if (hit->symbol && has_inlined(profile->selection, hit, name, verdicts))
			g_hash_table_add(hosts, (char *)hit->symbol);
	}
	for (size_t at = 0; at < event->row_count; at++) {
		if (g_hash_table_contains(hosts, symbol_of(&event->rows[at])))
			g_ptr_array_add(rows, &event->rows[at]);
	}
	return 0;
}

/* Spelt as @name is: with its namespaces, or without. */
static void add_candidate(GPtrArray *names, GHashTable *seen, const char *name, const char *symbol)
{
	g_autofree char *whole = function_short_name(symbol);
	const char *last = strstr(name, "::") ? NULL : g_strrstr(whole, "::");
	char *candidate = g_strdup(last ? last + 2 : whole);

	if (g_hash_table_contains(seen, candidate)) {
		g_free(candidate);
		return;
	}
	g_hash_table_add(seen, candidate);
	g_ptr_array_add(names, candidate);
}

static int fail_unknown(const struct event_profile *event, const char *name, GHashTable *inlined,
			struct zibs_error *err)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GList) others = g_list_sort(g_hash_table_get_keys(inlined), (GCompareFunc)strcmp);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *remedy = NULL;

	for (size_t at = 0; at < event->row_count; at++) {
		if (symbol_of(&event->rows[at]))
			add_candidate(names, seen, name, symbol_of(&event->rows[at]));
	}
	for (const GList *other = others; other; other = other->next)
		add_candidate(names, seen, name, other->data);
	g_ptr_array_add(names, NULL);
	remedy = suggest_nearest(name, (const char *const *)names->pdata, LIST_ADVICE);
	return zibs_fail(err, -ENOENT, remedy, "no function '%.100s' has samples of %s", name,
			 event->event->name);
}

int functions_choose(struct function_choice *choice, const struct profile *profile,
		     const struct event_profile *event, const char *typed, struct zibs_error *err)
{
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	g_autofree char *name = typed ? demangle(typed) : NULL;
	int status;

	*choice = (struct function_choice){ .rows = g_ptr_array_new() };
	choose_by_name(choice->rows, event, name);
	if (choice->rows->len)
		return 0;
	if (!name)
		return zibs_fail(
			err, -ENOENT,
			"install the binaries' debug symbols, or see the addresses with `zibs report --sort dso,offset`",
			"no sample of %s is in a function that has a name", event->event->name);
	choice->inlined = true;
	status = choose_by_inlined(choice->rows, profile, event, name, verdicts, err);
	return status || choice->rows->len ? status : fail_unknown(event, name, verdicts, err);
}
