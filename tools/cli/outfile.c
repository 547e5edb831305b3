// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "base/diag.h"
#include "cli/clash.h"
#include "cli/outfile.h"
#include "run/launcher.h"
#include "run/output_file.h"

static bool is_an_input(const struct outfile *file, const char *path)
{
	for (size_t i = 0; i < file->from->input_count; i++)
		if (clash_is_input(path, file->from->inputs[i].name))
			return true;
	return false;
}

static int check_place(const struct outfile *file, const struct output *output, const char *remedy)
{
	const char *path = output->replacement.path;
	g_autofree char *old = path ? g_strconcat(path, ".old", NULL) : NULL;

	if (file->binary && isatty(output->fd))
		return fail_usage(remedy, "%s is a terminal, and this format is not for one",
				  output->name);
	if (!old || access(path, F_OK) || !is_an_input(file, old))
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
	return failed ? output_fail(output) : 0;
}

int outfile_write(const struct outfile *file)
{
	g_autofree char *remedy = g_strconcat("name another file with ", file->option, NULL);
	const char *path = launcher_expand(file->path, file->option);
	struct output output;
	int status;

	if (!path)
		return EXIT_USAGE;
	if (is_an_input(file, path))
		return fail_usage(remedy, "%s is the recording itself", path);
	status = output_open_as(&output, file->is_recording ? OUTPUT_RECORDING : OUTPUT_DOCUMENT,
				file->path, file->option);
	if (status)
		return status;
	status = check_place(file, &output, remedy) ?: write_through(file, &output);
	if (status) {
		output_close(&output, false);
		return status;
	}
	status = output_commit(&output);
	status = output_close(&output, true) ?: status;
	if (!status && !output.is_stdout)
		note("wrote %s", output.name);
	return status;
}
