// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/util.h"
#include "output/progress.h"

#define PATIENCE_NS (500 * NSEC_PER_MSEC)
#define REDRAW_NS (100 * NSEC_PER_MSEC)
#define BAR "##############################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define LINE_WIDTH (BAR_WIDTH + (int)sizeof("reading [] 100%"))

static void (*redirected)(uint64_t done, uint64_t total);

void progress_redirect(void (*take)(uint64_t done, uint64_t total))
{
	redirected = take;
}

/* The cursor rests at the line's start, so that a warning writes over the bar. */
void progress_show(uint64_t done, uint64_t total)
{
	static uint64_t due_ns;
	static bool drawn;
	uint64_t now_ns = zibs_now_ns();

	if (redirected) {
		redirected(done, total);
	} else if (done >= total) {
		if (drawn)
			fprintf(stderr, "%*s\r", LINE_WIDTH, "");
		drawn = false;
		due_ns = 0;
	} else if (!due_ns) {
		due_ns = now_ns + PATIENCE_NS;
	} else if (now_ns >= due_ns) {
		due_ns = now_ns + REDRAW_NS;
		drawn = isatty(STDERR_FILENO);
		if (drawn)
			fprintf(stderr, "reading [%-*.*s] %3d%%\r", BAR_WIDTH,
				(int)(BAR_WIDTH * done / total), BAR, (int)(100 * done / total));
	}
}
