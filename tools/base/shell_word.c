// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/diag.h"
#include "base/shell_word.h"

#define PLAIN_IN_A_SHELL G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "%+,-./:=@_"

bool text_is_printable(const char *text)
{
	g_autofree char *safe = terminal_safe(text);

	return !strcmp(safe, text);
}

/* What is printed must be what is meant, so unprintable bytes are spelt as in $'\x1b'. */
void shell_word_append(GString *command, const char *word)
{
	g_autofree char *quoted = g_shell_quote(word);

	g_string_append_c(command, ' ');
	if (*word && *word != '=' && !word[strspn(word, PLAIN_IN_A_SHELL)]) {
		g_string_append(command, word);
	} else if (text_is_printable(word)) {
		g_string_append(command, quoted);
	} else {
		g_string_append(command, "$'");
		for (; *word; word++)
			g_string_append_printf(command,
					       strchr(PLAIN_IN_A_SHELL, *word) ? "%c" : "\\x%02x",
					       (unsigned char)*word);
		g_string_append_c(command, '\'');
	}
}
