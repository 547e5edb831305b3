// SPDX-License-Identifier: GPL-2.0-or-later
#include <curses.h>
#include <fcntl.h>
#include <glib.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "views/top/screen.h"

#define MOST_MESSAGES 100
#define NO_TERMINAL_REMEDY "run it in one, or use `zibs record -d 5 && zibs report`"

/* There is one terminal, and signal handlers must find it. */
static struct {
	SCREEN *curses;
	bool colour;
	int real_stderr; /* -1 unless it is held back */
	GPtrArray *messages;
	int line;
	size_t column;
} screen = { .real_stderr = -1 };

int screen_check(void)
{
	const char *type = getenv("TERM");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(NO_TERMINAL_REMEDY, "top needs a terminal, and standard %s is none",
			    isatty(STDOUT_FILENO) ? "input" : "output");
	if (!type || !*type || !strcmp(type, "dumb"))
		return fail("set TERM, such as to xterm", "top needs a terminal that can draw");
	return 0;
}

static void collect_messages(void)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) lines = NULL;
	struct stat held;

	if (fstat(STDERR_FILENO, &held) || !held.st_size)
		return;
	text = g_malloc0(held.st_size + 1);
	if (pread(STDERR_FILENO, text, held.st_size, 0) < 0 || ftruncate(STDERR_FILENO, 0))
		return;
	lines = g_strsplit(text, "\n", -1);
	for (char **line = lines; *line; line++) {
		if (!**line ||
		    g_ptr_array_find_with_equal_func(screen.messages, *line, g_str_equal, NULL))
			continue;
		if (screen.messages->len == MOST_MESSAGES)
			g_ptr_array_remove_index(screen.messages, 0);
		g_ptr_array_add(screen.messages, g_strdup(*line));
	}
}

static void hold_stderr(void)
{
	int held = memfd_create("zibs-messages", MFD_CLOEXEC);

	screen.messages = g_ptr_array_new_with_free_func(g_free);
	if (held < 0)
		return;
	screen.real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	fcntl(held, F_SETFL, O_APPEND);
	if (screen.real_stderr >= 0)
		dup2(held, STDERR_FILENO);
	close(held);
}

/* The handler has been reset, so the signal then does what it would have done. */
static void leave_and_die(int number)
{
	char text[4096];
	ssize_t size;

	/* NOLINTNEXTLINE(bugprone-signal-handler): as ncurses's own handlers do */
	endwin();
	/* It may say why. */
	size = screen.real_stderr < 0 ? 0 : pread(STDERR_FILENO, text, sizeof(text), 0);
	if (size > 0 && write(screen.real_stderr, text, size) < 0)
		_exit(EXIT_FAILURE);
	raise(number);
}

/* SIGINT, SIGTERM and SIGHUP end the run in good order, and ncurses sees to SIGTSTP. */
static void catch_fatal_signals(void)
{
	static const int numbers[] = { SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
				       SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS };
	struct sigaction action = { .sa_handler = leave_and_die, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaction(numbers[i], &action, NULL);
}

static void set_up_colours(void)
{
	screen.colour = *terminal_style(STYLE_HOT) && has_colors() && start_color() == OK &&
			use_default_colors() == OK;
	if (!screen.colour)
		return;
	init_pair(STYLE_GOOD, COLOR_GREEN, -1);
	init_pair(STYLE_WARM, COLOR_YELLOW, -1);
	init_pair(STYLE_HOT, COLOR_RED, -1);
}

int screen_open(void)
{
	setlocale(LC_CTYPE, "");
	screen.curses = newterm(NULL, stdout, stdin);
	if (!screen.curses)
		return fail("set TERM to one that is installed, such as xterm",
			    "this machine does not know the terminal '%s'", getenv("TERM"));
	hold_stderr();
	atexit(screen_close);
	catch_fatal_signals();
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(50);
	curs_set(0);
	set_up_colours();
	return 0;
}

void screen_close(void)
{
	if (!screen.curses)
		return;
	endwin();
	screen.curses = NULL;
	signal(SIGTSTP, SIG_DFL);
	if (screen.real_stderr >= 0) {
		collect_messages();
		dup2(screen.real_stderr, STDERR_FILENO);
		close(screen.real_stderr);
		screen.real_stderr = -1;
	}
	for (guint i = 0; i < screen.messages->len; i++)
		fprintf(stderr, "%s\n", (char *)screen.messages->pdata[i]);
	g_clear_pointer(&screen.messages, g_ptr_array_unref);
}

int screen_key(void)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	int key = getch();

	if (key == ERR)
		return poll(&input, 1, 0) > 0 ? SCREEN_GONE : SCREEN_NO_KEY;
	if (key == KEY_LEFT || key == KEY_RIGHT)
		return key == KEY_LEFT ? SCREEN_LEFT : SCREEN_RIGHT;
	if (key == '\f')
		clearok(curscr, TRUE);
	return key >= KEY_MIN || key == '\f' ? SCREEN_OTHER : key;
}

size_t screen_width(void)
{
	return COLS;
}

size_t screen_lines_left(void)
{
	return MAX(LINES - 1 - screen.line, 0);
}

size_t screen_message_count(void)
{
	return screen.messages->len;
}

const char *screen_message(size_t index)
{
	size_t count = screen_message_count();

	return index < count ? screen.messages->pdata[count - 1 - index] : NULL;
}

void screen_begin(void)
{
	if (screen.real_stderr >= 0)
		collect_messages();
	erase();
	screen.line = 0;
	screen.column = 0;
}

static attr_t attributes_of(enum style style)
{
	if (style == STYLE_BOLD || style == STYLE_DIM)
		return style == STYLE_BOLD ? A_BOLD : A_DIM;
	return screen.colour ? COLOR_PAIR(style) : A_NORMAL;
}

static void put(attr_t attributes, const char *text)
{
	g_autofree char *cut = text_cut(text, screen_width() - screen.column);
	g_autofree char *ascii = g_get_charset(NULL) ? NULL : g_str_to_ascii(cut, "C");

	attrset(attributes);
	mvaddstr(screen.line, (int)screen.column, ascii ? ascii : cut);
	screen.column += text_width(cut);
}

void screen_draw(enum style style, const char *text)
{
	if (*text == '\n') {
		screen.line++;
		screen.column = 0;
	} else if (screen_lines_left() && screen.column < screen_width()) {
		put(attributes_of(style), text);
	}
}

void screen_paragraph(enum style style, const char *text, size_t most_lines)
{
	g_autofree char *safe = terminal_safe(text);
	g_auto(GStrv) words = g_strsplit(safe, " ", -1);

	for (char **word = words; *word; word++) {
		if (word != words && most_lines > 1 &&
		    screen.column + 1 + text_width(*word) > screen_width()) {
			screen_draw(style, "\n");
			most_lines--;
		} else if (word != words) {
			screen_draw(style, " ");
		}
		screen_draw(style, *word);
	}
	screen_draw(style, "\n");
}

void screen_end(const char *footer)
{
	screen.line = LINES - 1;
	screen.column = 0;
	put(A_REVERSE, footer);
	refresh();
}
