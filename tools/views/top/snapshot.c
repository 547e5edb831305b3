// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>
#include <unistd.h>

#include "lib/errors.h"
#include "symbols/names/live.h"
#include "views/top/snapshot.h"

static int open_window(struct input *input, const struct window *window, struct zibs_error *err)
{
	int fd = memfd_create("zibs-top", MFD_CLOEXEC);
	int status;

	if (fd < 0)
		return zibs_fail(err, -errno, "raise `ulimit -n`", "memfd_create: %m");
	*input = (struct input){ .name = "the window", .span.last_ns = UINT64_MAX };
	status = window_write(window, fd, err);
	lseek(fd, 0, SEEK_SET);
	status = status ?: zibs_reader_open_fd(fd, input->name, &input->reader, err);
	close(fd);
	if (status)
		return status;
	input->recording = zibs_reader_recording(input->reader);
	input->summary = zibs_reader_summary(input->reader);
	return 0;
}

int snapshot_renew(struct snapshot **snapshot, const struct window *window,
		   const struct where *where, struct zibs_error *err)
{
	struct snapshot *new = g_new0(struct snapshot, 1);
	struct snapshot *old = *snapshot;
	int status = open_window(&new->input, window, err);

	if (!status)
		status = selection_init(&new->selection, &new->input, 1, NULL, where, NULL, err);
	if (status) {
		snapshot_free(new);
		return status;
	}
	g_assert(new->selection.symbolizers);
	symbolizer_go_live(new->selection.symbolizers[0],
			   old ? old->selection.symbolizers[0] : NULL);
	snapshot_free(old);
	*snapshot = new;
	return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (!snapshot)
		return;
	selection_release(&snapshot->selection);
	input_close(&snapshot->input);
	g_free(snapshot);
}
