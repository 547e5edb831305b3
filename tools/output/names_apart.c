// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps names apart that read alike once they are cut. */
#include <glib.h>
#include <stdint.h>

#include "base/function_name.h"
#include "output/name_cut.h"
#include "output/terminal.h"

#define MOST_WORDS 3 /* after that many, a number tells them apart */
#define LEAST_TAG_WIDTH 8

struct label {
	const char *whole;
	char *cut;
	GString *words; /* in which it differs from those that it read like; or NULL */
};

static const char *without_branches(const char *text)
{
	return text + strspn(text, BRANCHES);
}

static const char *name_at(const GPtrArray *labels, size_t index)
{
	return without_branches(((const struct label *)labels->pdata[index])->whole);
}

/* Return: arrays of the labels that read alike, by their text. */
static GHashTable *group_by_cut(struct label *labels, size_t count)
{
	GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						   (GDestroyNotify)g_ptr_array_unref);

	for (struct label *label = labels; label < labels + count; label++) {
		const char *text = without_branches(label->cut);

		if (!g_hash_table_contains(groups, text))
			g_hash_table_insert(groups, g_strdup(text), g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(groups, text), label);
	}
	return groups;
}

/* Return: the first byte at which their whole names differ; SIZE_MAX if they are all the same. */
static size_t first_difference(const GPtrArray *group)
{
	const char *first = name_at(group, 0);
	size_t least = SIZE_MAX;

	for (size_t i = 1; i < group->len; i++) {
		const char *other = name_at(group, i);
		size_t at = 0;

		while (first[at] && first[at] == other[at])
			at++;
		if (first[at] != other[at])
			least = MIN(least, at);
	}
	return least;
}

/* Return: where the word starts that byte @at is in, if it is in one in any of their names. */
static size_t start_of_word(const GPtrArray *group, size_t at)
{
	bool in_word = false;

	for (size_t i = 0; i < group->len; i++)
		in_word |= is_word_character(name_at(group, i)[at]);
	while (in_word && at && is_word_character(name_at(group, 0)[at - 1]))
		at--;
	return at;
}

/* Adds the first word of @text that says anything. */
static void add_word(GString *words, const char *text, size_t width)
{
	g_autofree char *word = NULL, *cut = NULL;
	const char *end = text;

	do {
		for (text = end; *text && !is_word_character(*text);)
			text++;
		for (end = text; is_word_character(*end);)
			end++;
	} while (g_str_has_prefix(text, "std::") || g_str_has_prefix(text, "__cxx11::"));
	word = g_strndup(text, end - text);
	cut = text_cut(word, width);
	g_string_append_printf(words, "%s%s", words->len && *cut ? "," : "", cut);
}

static void cut_with_words(struct label *label, size_t width, cut_fn cut)
{
	g_autofree char *tag = g_strdup_printf(" {%s}", label->words->str);
	g_autofree char *name = cut(label->whole, width - MIN(width, text_width(tag)));

	if (!label->words->len || text_width(tag) >= width)
		return;
	g_free(label->cut);
	label->cut = g_strconcat(name, tag, NULL);
}

/* Gives each label one more word, or with @numbers its name's number. Return: whether any was. */
static bool tell_apart(GPtrArray *group, size_t width, cut_fn cut, GHashTable *numbers)
{
	size_t at = first_difference(group), room = MAX(width / 2, LEAST_TAG_WIDTH);

	if (at == SIZE_MAX)
		return false;
	at = start_of_word(group, at);
	for (size_t i = 0; i < group->len; i++) {
		struct label *label = group->pdata[i];
		char *name = (char *)name_at(group, i);

		label->words = label->words ?: g_string_new(NULL);
		if (numbers) {
			if (!g_hash_table_contains(numbers, name))
				g_hash_table_insert(
					numbers, name,
					GUINT_TO_POINTER(g_hash_table_size(numbers) + 1));
			g_string_printf(label->words, "#%u",
					GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name)));
		} else if (label->words->len < room) {
			add_word(label->words, name + at, room - label->words->len);
		}
		cut_with_words(label, width, cut);
	}
	return true;
}

char **names_cut_apart(const char *const *names, size_t count, size_t width, cut_fn cut)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct label *labels = g_new0(struct label, count);
	char **cuts = g_new0(char *, count + 1);
	bool any_alike = true;

	for (size_t i = 0; i < count; i++)
		labels[i] = (struct label){ names[i], .cut = cut(names[i], width) };
	for (int round = 0; any_alike && round <= MOST_WORDS + 1; round++) {
		g_autoptr(GHashTable) groups = group_by_cut(labels, count);
		g_autoptr(GList) all = g_hash_table_get_values(groups);

		any_alike = false;
		for (const GList *group = all; group; group = group->next)
			any_alike |= tell_apart(group->data, width, cut,
						round < MOST_WORDS ? NULL : numbers);
	}
	for (size_t i = 0; i < count; i++) {
		cuts[i] = labels[i].cut;
		if (labels[i].words)
			g_string_free(labels[i].words, TRUE);
	}
	return cuts;
}
