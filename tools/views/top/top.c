// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/util.h"
#include "output/tui/screen.h"
#include "record/sampling.h"
#include "record/summary.h"
#include "views/report/document.h"
#include "views/top/snapshot.h"
#include "views/top/top.h"
#include "views/top/view.h"

#define FIRST_REFRESH_NS (NSEC_PER_SEC / 4)
#define ROWS_AT_THE_END 20

struct top {
	const struct top_options *options;
	struct run run;
	struct zibs_sampler *sampler;
	size_t notes_printed;
	int ready_fd; /* readable when the sampler or the keyboard is */
	int built_fd; /* readable when a profile has been built */
	bool sampling;
	struct window *window;
	struct snapshot *snapshot;
	struct profile profile; /* of the snapshot */
	struct top_view view;
	uint64_t refresh_at_ns;
	bool quit;
	struct zibs_error err;
};

/* The screen and the keys are ours. */
static void keep_off_the_terminal(void)
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(nothing, fd);
}

static int drain(struct top *top)
{
	const struct zibs_recording *recording = zibs_sampler_recording(top->sampler);
	int code = zibs_sampler_drain(top->sampler, window_sink(top->window));
	const struct zibs_run_totals *run = zibs_sampler_run(top->sampler);
	struct window_totals totals = { .time_ns = run->end_ns,
					.sideband_lost = run->sideband_lost };

	if (code)
		return fail("run it again", "cannot read the samples: %s", strerror(-code));
	for (uint32_t event = 0; event < recording->event_count; event++)
		zibs_sampler_add_totals(top->sampler, event, &totals.events[event]);
	window_slide(top->window, &totals);
	top->notes_printed = summary_print_notes(top->sampler, top->notes_printed);
	return 0;
}

static void drop_profile(struct top *top)
{
	profile_release(&top->profile);
	top->profile = (struct profile){ 0 };
}

static void *build_profile(void *arg)
{
	struct top *top = arg;
	int code = profile_build(&top->profile, &top->snapshot->selection, &top->view.query,
				 &top->err);

	eventfd_write(top->built_fd, 1);
	return GINT_TO_POINTER(code);
}

/* On a thread, since the rings would overflow while a large binary's symbols are read. */
static int aggregate(struct top *top)
{
	struct pollfd fds[] = { { top->built_fd, POLLIN, 0 },
				{ zibs_sampler_fd(top->sampler), POLLIN, 0 } };
	GThread *builder;
	eventfd_t built;
	int status = 0;

	drop_profile(top);
	builder = g_thread_new("profile", build_profile, top);
	while (top->sampling && !status && !fds[0].revents) {
		poll(fds, ARRAY_SIZE(fds), zibs_sampler_interval_ms(top->sampler));
		status = drain(top);
	}
	if (g_thread_join(builder))
		status = fail_error(&top->err);
	eventfd_read(top->built_fd, &built);
	return status;
}

static int take_snapshot(struct top *top)
{
	drop_profile(top);
	if (snapshot_renew(&top->snapshot, top->window, top->options->where, &top->err))
		return fail_error(&top->err);
	return aggregate(top);
}

static void draw(const struct top *top)
{
	uint64_t lost = 0;

	zibs_sampler_total(top->sampler, ZIBS_TOTAL_LOST, &lost);
	top_view_draw(&top->view, &top->profile, lost);
}

static void refresh_soon(struct top *top)
{
	top->refresh_at_ns = zibs_now_ns() + MIN(FIRST_REFRESH_NS, top->options->refresh_ns);
}

static int press(struct top *top, int key)
{
	if (key == SCREEN_GONE || key == 'q' || key == 'Q') {
		top->quit = true;
		return 0;
	}
	if ((key == 'r' || key == 'z') && !top->view.help) {
		window_restart(top->window, zibs_sampler_run(top->sampler)->end_ns);
		refresh_soon(top);
		return take_snapshot(top);
	}
	return top_view_press(&top->view, &top->profile, key) ? aggregate(top) : 0;
}

static int step(struct top *top)
{
	int status = drain(top);
	bool changed = false;
	int key;

	while (!status && !top->quit && (key = screen_key()) != SCREEN_NO_KEY) {
		status = press(top, key);
		changed = true;
	}
	if (!status && !top->quit && !top->view.paused && zibs_now_ns() >= top->refresh_at_ns) {
		status = take_snapshot(top);
		top->refresh_at_ns = zibs_now_ns() + top->options->refresh_ns;
		changed = true;
	}
	if (!status && changed)
		draw(top);
	return status;
}

static int wait_ms(const struct top *top)
{
	uint64_t left_ns = top->refresh_at_ns - MIN(top->refresh_at_ns, zibs_now_ns());
	uint64_t most_ms = zibs_sampler_interval_ms(top->sampler);

	return (int)(top->view.paused ? most_ms : MIN(most_ms, left_ns / NSEC_PER_MSEC + 1));
}

static int watch(struct top *top)
{
	uint64_t length_ns = top->options->record.targets.duration_ns;
	uint64_t deadline_ns = length_ns ? zibs_now_ns() + length_ns : 0;
	int status = 0;

	refresh_soon(top);
	draw(top);
	while (!status && !top->quit &&
	       run_wait(&top->run, top->ready_fd, wait_ms(top), deadline_ns))
		status = step(top);
	return status;
}

static int start_sampler(struct top *top)
{
	top->sampling = !zibs_sampler_start(top->sampler, &top->err);
	return top->sampling ? 0 : fail_error(&top->err);
}

static int begin(struct top *top)
{
	uint64_t delay_ns = top->options->record.targets.delay_ns;
	uint64_t deadline_ns = zibs_now_ns() + delay_ns;
	int status;

	if (!delay_ns)
		return start_sampler(top) ?: run_launch(&top->run);
	status = run_launch(&top->run);
	while (!status &&
	       run_wait(&top->run, -1, zibs_sampler_interval_ms(top->sampler), deadline_ns))
		zibs_sampler_drain(top->sampler, window_sink(top->window));
	if (!status && top->run.over)
		return fail("shorten the delay; a bare number after -D counts milliseconds",
			    "the run ended before its delay did, so nothing was sampled");
	window_restart(top->window, zibs_now_ns());
	return status ?: start_sampler(top);
}

/* An empty window shows whether these events can answer the query, before anything has run. */
static int set_up(struct top *top)
{
	struct epoll_event input = { .events = EPOLLIN };
	const struct query *query = &top->view.query;
	int status = sampling_create(&top->options->record, &top->run, &top->sampler);

	if (status)
		return status;
	if (zibs_sampler_want_sideband(top->sampler, &top->err))
		return fail_error(&top->err);
	summary_print_source(top->sampler);
	top->ready_fd = epoll_create1(EPOLL_CLOEXEC);
	top->built_fd = eventfd(0, EFD_CLOEXEC);
	if (top->ready_fd < 0 || top->built_fd < 0 ||
	    epoll_ctl(top->ready_fd, EPOLL_CTL_ADD, STDIN_FILENO, &input) ||
	    epoll_ctl(top->ready_fd, EPOLL_CTL_ADD, zibs_sampler_fd(top->sampler), &input))
		return fail("raise `ulimit -n`", "epoll: %m");
	top->window = window_new(zibs_sampler_recording(top->sampler), zibs_now_ns(),
				 top->options->window_ns);
	status = take_snapshot(top);
	if (!status && selection_check_fields(&top->snapshot->selection, &query->keys, &top->err))
		return fail_error(&top->err);
	if (!status && query->rank_by &&
	    !tally_plan_find(&top->profile.events[0].plan, query->rank_by) &&
	    top->profile.event_count == 1)
		return fail("leave out --weight, or sample with IBS: --op or --fetch",
			    "--weight: these samples have no %s", query->rank_by);
	return status;
}

/* A run that ends by itself would otherwise take its last picture with it. */
static int finish(struct top *top)
{
	int status = zibs_sampler_stop(top->sampler, &top->err) ? fail_error(&top->err) : 0;

	top->sampling = false;
	if (!status && !top->quit && !top->run.signal) {
		status = drain(top) ?: take_snapshot(top);
		if (!status) {
			g_autoptr(Doc) doc = doc_new(&text_writer);

			report_document(doc, &top->profile, ROWS_AT_THE_END);
			doc_print(doc);
		}
		fflush(stdout);
	}
	summary_print_warnings(top->sampler);
	return status;
}

int top_run(const struct top_options *options)
{
	struct top top = {
		.options = options,
		.ready_fd = -1,
		.built_fd = -1,
		.view = { .query = options->query, .first_keys = options->query.keys },
	};
	int status, command_status;

	pthread_atfork(NULL, NULL, keep_off_the_terminal);
	status = run_prepare(&top.run, &options->record.targets, false);
	status = status ?: set_up(&top) ?: screen_open() ?: begin(&top) ?: watch(&top);
	screen_close();
	status = status ?: finish(&top);
	drop_profile(&top);
	snapshot_free(top.snapshot);
	window_free(top.window);
	zibs_sampler_destroy(top.sampler);
	if (top.ready_fd >= 0)
		close(top.ready_fd);
	if (top.built_fd >= 0)
		close(top.built_fd);
	command_status = run_finish(&top.run, status);
	return status ?: command_status;
}
