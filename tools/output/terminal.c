// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/diag.h"
#include "output/terminal.h"

#define DEFAULT_WIDTH 80
#define DOTS ".."

struct terminal {
	size_t width;
	size_t height;
	bool colour;
	bool dumb;
};

static FILE *pager;

/* Asked once, since the pager takes the terminal's place. */
static struct terminal *terminal(void)
{
	static struct terminal known;
	static bool asked;
	const char *no_colour = getenv("NO_COLOR");
	struct winsize size = { 0 };

	if (!asked && isatty(STDOUT_FILENO)) {
		ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
		known.width = size.ws_col ? size.ws_col : DEFAULT_WIDTH;
		known.height = size.ws_row;
		known.dumb = !getenv("TERM") || !g_strcmp0(getenv("TERM"), "dumb");
		known.colour = !known.dumb && !(no_colour && *no_colour);
	}
	asked = true;
	return &known;
}

size_t terminal_width(void)
{
	return terminal()->width;
}

size_t terminal_height(void)
{
	return terminal()->height;
}

void terminal_assume_width(size_t width)
{
	*terminal() = (struct terminal){ width, .dumb = true };
}

const char *terminal_style(enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",  [STYLE_DIM] = "\033[2m",
		[STYLE_GOOD] = "\033[32m", [STYLE_WARM] = "\033[33m", [STYLE_HOT] = "\033[31m",
	};

	return terminal()->colour ? sequences[style] : "";
}

static void pager_wait(void)
{
	fflush(stdout);
	close(STDOUT_FILENO);
	/* Ctrl-C is the pager's now; the shell must not come back under it. */
	signal(SIGINT, SIG_IGN);
	pclose(pager);
}

static const char *pager_command(void)
{
	const char *chosen = getenv("ZIBS_PAGER") ? getenv("ZIBS_PAGER") : getenv("PAGER");
	g_autofree char *less = g_find_program_in_path("less");

	if (chosen)
		return chosen;
	return less ? "less" : "";
}

void pager_start(void)
{
	const char *command = pager_command();

	if (pager || !terminal()->width || terminal()->dumb || !*command)
		return;
	/* Leave at once if it all fits, show colour, and keep the text on the screen. */
	setenv("LESS", "FRX", 0);
	fflush(stdout);
	/* NOLINTNEXTLINE(cert-env33-c): by convention, PAGER is a line for the shell */
	pager = popen(command, "we");
	if (!pager)
		return;
	dup2(fileno(pager), STDOUT_FILENO);
	atexit(pager_wait);
}

void print_styled(enum style style, const char *text)
{
	if (style == STYLE_PLAIN)
		fputs(text, stdout);
	else
		printf("%s%s%s", terminal_style(style), text, terminal_style(STYLE_PLAIN));
}

void draw_wrapped(void (*draw)(enum style style, const char *text), size_t width, enum style style,
		  const char *text, size_t indent)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	g_autofree char *margin = g_strnfill(indent, ' ');
	size_t column = indent;

	for (char **word = words; *word; word++) {
		if (word != words && width && column + 1 + text_width(*word) > width) {
			draw(STYLE_PLAIN, "\n");
			draw(STYLE_PLAIN, margin);
			column = indent;
		} else if (word != words) {
			draw(STYLE_PLAIN, " ");
			column++;
		}
		draw(style, *word);
		column += text_width(*word);
	}
}

static size_t char_width(const char *at)
{
	gunichar c;

	if (!(*at & 0x80))
		return 1;
	c = g_utf8_get_char(at);
	return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (text[width] && !(text[width] & 0x80))
		width++;
	for (const char *at = text + width; *at; at = g_utf8_next_char(at))
		width += char_width(at);
	return width;
}

char *text_cut(const char *text, size_t width)
{
	const char *end = text;

	if (text_width(text) <= width)
		return g_strdup(text);
	for (size_t used = strlen(DOTS); used + char_width(end) <= width;) {
		used += char_width(end);
		end = g_utf8_next_char(end);
	}
	return g_strdup_printf("%.*s%.*s", (int)(end - text), text, (int)width, DOTS);
}

void terminal_safe_append(GString *out, const char *text)
{
	g_autofree char *safe = NULL;
	const char *rest = text;

	while (*rest >= ' ' && *rest <= '~')
		rest++;
	g_string_append_len(out, text, rest - text);
	if (!*rest)
		return;
	safe = terminal_safe(rest);
	g_string_append(out, safe);
}

char *text_cut_safely(const char *text, size_t width)
{
	g_autofree char *safe = terminal_safe(text);

	return text_cut(safe, width);
}
