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
#include "output/tui/screen.h"

#define MOST_MESSAGES 100
#define WAIT_MS 100

/* There is one terminal, and signal handlers must find it. */
static struct {
	SCREEN *curses;
	bool colour;
	int real_stderr; /* -1 unless it is held back */
	GPtrArray *messages;
	int line;
	size_t column;
	GQueue put_back; /* keys */
	volatile sig_atomic_t interrupted, ended;
} screen = { .real_stderr = -1 };

bool screen_can_draw(void)
{
	const char *type = getenv("TERM");

	return type && *type && strcmp(type, "dumb") != 0;
}

int screen_check(const char *command, const char *remedy)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return 0;
	return fail(remedy, "%s needs a terminal, and standard %s is none", command,
		    isatty(STDOUT_FILENO) ? "input" : "output");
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
static void on_fatal_signals(void (*handler)(int number))
{
	static const int numbers[] = { SIGQUIT, SIGILL,	 SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,
				       SIGSEGV, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGSYS };
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESETHAND };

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
	on_fatal_signals(leave_and_die);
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

static void note_signal(int number)
{
	if (number == SIGINT)
		screen.interrupted = true;
	else
		screen.ended = true;
}

static void on_ending_signals(void (*handler)(int number))
{
	signal(SIGINT, handler);
	signal(SIGTERM, handler);
	signal(SIGHUP, handler);
}

void screen_signals_as_keys(void)
{
	on_ending_signals(note_signal);
}

void screen_forget(void)
{
	screen.curses = NULL;
	on_fatal_signals(SIG_DFL);
	on_ending_signals(SIG_DFL);
	signal(SIGTSTP, SIG_DFL);
	setlocale(LC_CTYPE, "C");
}

/* A key that TERM does not describe would otherwise be taken for Esc and some letters. */
static bool skip_escape_sequence(void)
{
	int key = getch();

	if (key != '[' && key != 'O') {
		if (key != ERR)
			ungetch(key);
		return false;
	}
	while ((key = getch()) != ERR && key < '@')
		;
	return true;
}

static int read_key(void)
{
	static const int translations[][2] = {
		{ KEY_LEFT, SCREEN_LEFT },
		{ KEY_RIGHT, SCREEN_RIGHT },
		{ KEY_UP, SCREEN_UP },
		{ KEY_DOWN, SCREEN_DOWN },
		{ KEY_PPAGE, SCREEN_PAGE_UP },
		{ KEY_NPAGE, SCREEN_PAGE_DOWN },
		{ KEY_HOME, SCREEN_HOME },
		{ KEY_END, SCREEN_END },
		{ KEY_ENTER, SCREEN_ENTER },
		{ KEY_BACKSPACE, SCREEN_BACKSPACE },
		{ '\b', SCREEN_BACKSPACE },
		{ '\177', SCREEN_BACKSPACE },
		{ KEY_F(1), 'h' },
	};
	struct pollfd input = {
		.fd = STDIN_FILENO
	}; /* only a hang-up or an error ends this poll */
	int key = getch();

	if (key == ERR)
		return poll(&input, 1, 0) > 0 ? SCREEN_GONE : SCREEN_NO_KEY;
	for (size_t i = 0; i < G_N_ELEMENTS(translations); i++)
		if (key == translations[i][0])
			return translations[i][1];
	if (key == '\f')
		clearok(curscr, TRUE);
	if (key >= KEY_MIN || key == '\f' || (key == SCREEN_ESCAPE && skip_escape_sequence()))
		return SCREEN_OTHER;
	return key;
}

int screen_key(void)
{
	if (screen.ended)
		return SCREEN_GONE;
	if (screen.interrupted) {
		screen.interrupted = false;
		return SCREEN_INTERRUPT;
	}
	return screen.put_back.length ? GPOINTER_TO_INT(g_queue_pop_head(&screen.put_back)) :
					read_key();
}

void screen_put_back(int key)
{
	g_queue_push_head(&screen.put_back, GINT_TO_POINTER(key));
}

/* The time limit covers a signal that comes just before the wait. */
void screen_wait(int fd)
{
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 }, { fd, POLLIN, 0 } };

	poll(fds, G_N_ELEMENTS(fds), WAIT_MS);
}

size_t screen_width(void)
{
	return COLS;
}

size_t screen_height(void)
{
	return LINES;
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

void screen_begin_at_bottom(size_t lines)
{
	screen.line = LINES - 1 - (int)MIN(lines, (size_t)LINES - 1);
	screen.column = 0;
	move(screen.line, 0);
	clrtobot();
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

void screen_fill(enum style style, const char *text, size_t most_lines)
{
	g_autofree char *safe = terminal_safe(text);
	const char *at = safe;

	for (; *at && most_lines > 1; at = g_utf8_next_char(at)) {
		g_autofree char *letter = g_strndup(at, g_utf8_next_char(at) - at);

		if (screen.column + text_width(letter) > screen_width()) {
			screen_draw(style, "\n");
			most_lines--;
		}
		screen_draw(style, letter);
	}
	screen_draw(style, at);
	screen_draw(style, "\n");
}

void screen_highlight(void)
{
	mvchgat(screen.line - 1, 0, -1, A_REVERSE, 0, NULL);
}

void screen_end(const char *footer, const char *remark)
{
	g_autofree char *safe = terminal_safe(footer);

	screen_begin_at_bottom(0);
	put(A_NORMAL, safe);
	if (remark && screen.column + text_width(remark) < screen_width()) {
		screen.column = screen_width() - text_width(remark);
		put(A_NORMAL, remark);
	}
	screen.line++;
	screen_highlight();
	refresh();
}
