// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "clash.h"
#include "diag.h"
#include "outfile.h"
#include "record/output.h"
#include "symbols/bundle.h"

static bool is_an_input(const struct outfile *file, const char *path)
{
	for (size_t i = 0; i < file->from->input_count; i++)
		if (clash_is_input(path, file->from->inputs[i].name))
			return true;
	return false;
}

static bool holds_a_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct zibs_reader *reader = NULL;
	bool holds;

	if (fd < 0)
		return false;
	holds = bundle_recognises(fd) || !zibs_reader_open_fd(fd, path, &reader, NULL);
	zibs_reader_close(reader);
	close(fd);
	return holds;
}

static int check_place(const struct outfile *file, const struct output *output, const char *remedy)
{
	g_autofree char *old = output->path ? g_strconcat(output->path, ".old", NULL) : NULL;

	if (is_an_input(file, output->is_stdout ? file->path : output->name))
		return fail_usage(remedy, "%s is the recording itself", output->name);
	if (file->spares_recordings && output->path && holds_a_recording(output->path))
		return fail_usage(remedy, "%s holds a recording, which this would replace",
				  output->name);
	if (file->binary && isatty(output->fd))
		return fail_usage(remedy, "%s is a terminal, and this format is not for one",
				  output->name);
	if (!old || access(output->path, F_OK) || !is_an_input(file, old))
		return 0;
	return fail_usage(remedy, "the earlier %s would become %s, which is the recording itself",
			  output->name, old);
}

static int write_through(const struct outfile *file, const struct output *output)
{
	FILE *to = fdopen(dup(output->fd), "w");
	struct zibs_error err;
	bool failed = !to;
	int ret = 0;

	if (to) {
		ret = file->write(to, file->arg, &err);
		failed = ferror(to);
		failed |= fclose(to) != 0;
	}
	if (ret)
		return fail_error(&err);
	if (failed)
		return fail("check the space left there", "cannot write %s: %s", output->name,
			    strerror(errno));
	return 0;
}

int outfile_write(const struct outfile *file)
{
	g_autofree char *remedy = g_strconcat("name another file with ", file->option, NULL);
	struct output output;
	int status = output_open_any(&output, file->path, file->option);
	int closed;

	if (status)
		return status;
	status = check_place(file, &output, remedy) ?: write_through(file, &output);
	if (!status)
		output_commit(&output);
	closed = output_close(&output, !status);
	if (!status && !closed && !output.is_stdout)
		note("wrote %s", output.name);
	return status ?: closed;
}
