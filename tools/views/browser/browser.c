// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "base/diag.h"
#include "base/formatted.h"
#include "lib/util.h"
#include "output/tui/dialog.h"
#include "output/tui/screen.h"
#include "views/browser/browser.h"
#include "views/browser/help.h"
#include "views/browser/view.h"
#include "views/browser/worker.h"

struct browser {
	struct view *view; /* the one shown, and before it those to go back to; NULL at first */
	struct view *next; /* the one that is being made, or NULL */
	/* Without @next, a busy worker lays @view out for a new width, while the keys go on. */
	struct worker worker;
	size_t width; /* that the worker was given */
	uint64_t started_ns;
	GQueue typed_ahead; /* the keys that wait for @next */
	char *message;	    /* shown until the next key */
	int status;
	bool quit;
};

static G_GNUC_PRINTF(2, 3) void tell(struct browser *browser, const char *format, ...)
{
	g_free(browser->message);
	browser->message = FORMATTED(format);
}

static void drop_next(struct browser *browser)
{
	worker_cancel(&browser->worker);
	g_queue_clear(&browser->typed_ahead);
	if (browser->next)
		view_free(g_steal_pointer(&browser->next));
	browser->quit |= !browser->view;
}

static void load(struct browser *browser, struct view *view)
{
	int error = worker_start(&browser->worker, &view->request, screen_width());

	browser->width = screen_width();
	browser->started_ns = zibs_now_ns();
	if (!error)
		return;
	view->width = browser->width;
	tell(browser, "zibs: cannot start a process to read the samples: %s\n", strerror(-error));
	browser->status = browser->view ? 0 : EXIT_FAILURE;
	drop_next(browser);
}

/* Takes @request. */
static void open_view(struct browser *browser, const struct request *request)
{
	browser->next = g_new0(struct view, 1);
	browser->next->request = *request;
	browser->next->previous = browser->view;
	load(browser, browser->next);
}

static void take_result(struct browser *browser, const struct worker_result *result)
{
	(browser->next ?: browser->view)->width = browser->width;
	if (result->status) {
		tell(browser, "%s", result->messages);
		browser->status = browser->view ? 0 : result->status;
		drop_next(browser);
	} else {
		browser->view = g_steal_pointer(&browser->next) ?: browser->view;
		view_set_lines(browser->view, result->packed, result->messages);
	}
	g_free(result->messages);
	while (browser->typed_ahead.length)
		screen_put_back(GPOINTER_TO_INT(g_queue_pop_tail(&browser->typed_ahead)));
}

/* Return: whether it leads anywhere; then the caller owns @next. */
static bool try_action(const struct view *view, const struct action *action, struct request *next)
{
	struct position at = view_position(view);

	request_copy(next, &view->request);
	if (action->change(next, &at))
		return true;
	request_release(next);
	return false;
}

static void act(struct browser *browser, const struct action *action)
{
	struct view *view = browser->view;
	g_autofree char *present = request_line(&view->request);
	g_autofree char *wanted = NULL;
	struct request next;

	if (!try_action(view, action, &next)) {
		if (action->why_not)
			tell(browser, "%s", action->why_not);
		return;
	}
	wanted = request_line(&next);
	if (strcmp(wanted, present) != 0) {
		open_view(browser, &next);
		return;
	}
	if (next.goal_line)
		scroller_go_to_value(&view->scroller, "line", next.goal_line);
	request_release(&next);
}

static void offer_menu(struct browser *browser)
{
	g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(struct menu_item));
	g_autoptr(GPtrArray) offered = g_ptr_array_new();
	struct request next;
	int picked = 0;

	for (const struct action *action = row_actions; action->change; action++) {
		struct menu_item item = { action->key, .name = action->meaning };

		if (!try_action(browser->view, action, &next))
			continue;
		request_release(&next);
		g_array_append_val(items, item);
		g_ptr_array_add(offered, (void *)action);
	}
	/* What has no key of its own is what Enter does. */
	if (items->len && g_array_index(items, struct menu_item, 0).key)
		picked = dialog_menu("For this row", items, 0);
	if (items->len && picked >= 0)
		act(browser, offered->pdata[picked]);
}

static void act_on_key(struct browser *browser, const struct action *actions, int key)
{
	for (const struct action *action = actions; action->change; action++)
		if (key && key == action->key)
			act(browser, action);
}

static void search(struct browser *browser)
{
	g_autofree char *text = dialog_prompt("Search", NULL);

	if (text && !view_search(browser->view, *text ? text : NULL))
		tell(browser, "No row has '%s'.", text);
}

static void go_back(struct browser *browser)
{
	worker_cancel(&browser->worker);
	browser->view = view_free(browser->view);
}

/* As in perf, q leaves a listing for the table, and the table for the shell. */
static void leave(struct browser *browser)
{
	const struct command *command = browser->view->request.command;

	browser->quit = request_is_table(&browser->view->request) || !browser->view->previous;
	while (!browser->quit && browser->view->previous &&
	       browser->view->request.command == command &&
	       !request_is_table(&browser->view->request))
		go_back(browser);
}

static void press(struct browser *browser, int key)
{
	struct view *view = browser->view;
	struct position at = view_position(view);

	switch (key) {
	case 'q':
		leave(browser);
		break;
	case 'Q':
	case SCREEN_INTERRUPT:
		browser->quit = true;
		break;
	case SCREEN_LEFT:
	case SCREEN_ESCAPE:
	case SCREEN_BACKSPACE:
		if (view->search && request_is_table(&view->request))
			view_search(view, NULL);
		else if (view->previous)
			go_back(browser);
		break;
	case SCREEN_ENTER:
	case SCREEN_RIGHT:
		offer_menu(browser);
		break;
	case '/':
		search(browser);
		break;
	case 'n':
	case 'N':
		if (view->search)
			scroller_find(&view->scroller, view->search, key == 'N');
		break;
	case '=':
		browser->message = request_line(&view->request);
		break;
	case 'h':
	case '?':
		browser_help(&at);
		break;
	default:
		scroller_press(&view->scroller, key);
		act_on_key(browser, row_actions, key);
		act_on_key(browser, view_actions, key);
	}
}

/* After other keys, a q may be a letter of a search. */
static void press_while_loading(struct browser *browser, int key)
{
	bool leaves = !browser->typed_ahead.length && (key == 'q' || key == SCREEN_LEFT);

	if (!leaves && key != SCREEN_ESCAPE && key != SCREEN_INTERRUPT) {
		g_queue_push_tail(&browser->typed_ahead, GINT_TO_POINTER(key));
		return;
	}
	browser->quit = key == 'q' && request_is_table(&browser->next->request);
	drop_next(browser);
	if (!browser->quit)
		tell(browser, "Cancelled.");
}

static void draw(struct browser *browser)
{
	const struct worker *worker = &browser->worker;
	g_autofree char *progress = NULL, *seconds = NULL;

	view_draw(browser->view ?: browser->next, browser->message);
	if (!browser->next) {
		view_draw_footer(browser->view);
		return;
	}
	progress = worker->percent < 0 ?
			   g_strdup(" Working...  Esc cancels") :
			   g_strdup_printf(" Working... %d%%  Esc cancels", worker->percent);
	seconds = g_strdup_printf("%.1f s ",
				  (double)(zibs_now_ns() - browser->started_ns) / NSEC_PER_SEC);
	screen_end(progress, seconds);
}

/* Return: whether the screen must be drawn again. */
static bool step(struct browser *browser)
{
	struct worker *worker = &browser->worker;
	struct worker_result result;
	int key = screen_key();

	if (key == SCREEN_GONE) {
		browser->quit = true;
	} else if (key != SCREEN_NO_KEY && key != SCREEN_OTHER) {
		g_clear_pointer(&browser->message, g_free);
		(browser->next ? press_while_loading : press)(browser, key);
	} else if (worker_poll(worker, &result)) {
		take_result(browser, &result);
	} else if (!worker->busy && browser->view->width != screen_width()) {
		load(browser, browser->view);
	} else if (key == SCREEN_NO_KEY) {
		screen_wait(worker->busy ? worker->socket : -1);
		return browser->next;
	}
	return true;
}

int browser_run(int argc, char **argv)
{
	struct browser browser = { .typed_ahead = G_QUEUE_INIT };
	struct request first;

	browser.status = screen_open();
	if (browser.status)
		return browser.status;
	screen_signals_as_keys();
	request_init(&first, argc, argv);
	open_view(&browser, &first);
	for (bool changed = true; !browser.quit; changed = step(&browser))
		if (changed)
			draw(&browser);
	drop_next(&browser);
	worker_release(&browser.worker);
	screen_close();
	if (browser.status)
		fputs(browser.message, stderr);
	if (browser.view) {
		g_autofree char *line = request_line(&browser.view->request);

		note("the last screen was: %s", line);
	}
	while (browser.view)
		browser.view = view_free(browser.view);
	g_free(browser.message);
	return browser.status;
}
