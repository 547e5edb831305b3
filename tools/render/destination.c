// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clash.h"
#include "diag.h"
#include "record/launcher.h"
#include "render/destination.h"

#define CHECK_PLACE "check the directory, its permissions and its free space"

bool destination_is_stdout(const struct destination *destination)
{
	return !destination->path || !strcmp(destination->path, "-");
}

bool destination_openmetrics_is_printed(const struct destination *destination)
{
	return !g_strcmp0(destination->openmetrics, "-");
}

bool destination_takes_text(const struct destination *destination)
{
	return !destination->openmetrics ||
	       (destination->path && !destination_openmetrics_is_printed(destination));
}

int destination_spare(const struct destination *destination, const char *input)
{
	return clash_check_input(destination->path, "-o", input) ?:
		       clash_check_input(destination->openmetrics, "--openmetrics", input);
}

/* The file is replaced by renaming another over it, which must not happen to a device. */
static int check_replaceable(const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);
	struct stat status;

	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return fail_usage("name a file such as zibs.prom, or - for standard output",
				  "--openmetrics: %s is not a regular file", path);
	if (access(directory, W_OK | X_OK))
		return fail(CHECK_PLACE, "cannot write %s: %m", path);
	return 0;
}

static int expand(const char **path, const char *option)
{
	if (!*path || !strcmp(*path, "-"))
		return 0;
	*path = launcher_expand(*path, option);
	if (!*path)
		return EXIT_USAGE;
	launcher_warn_if_shared(*path, option);
	return 0;
}

int destination_open(struct destination *destination)
{
	int status = clash_check_outputs(destination->path, "-o", destination->openmetrics,
					 "--openmetrics");

	status = status ?: expand(&destination->path, "-o");
	status = status ?: expand(&destination->openmetrics, "--openmetrics");
	if (!status && destination->openmetrics && !destination_openmetrics_is_printed(destination))
		status = check_replaceable(destination->openmetrics);
	if (status || destination_is_stdout(destination))
		return status;
	destination->fd = open(destination->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
	return destination->fd < 0 ? fail(CHECK_PLACE, "cannot write %s: %m", destination->path) :
				     0;
}

int destination_begin(struct destination *destination)
{
	if (!destination->fd)
		return 0;
	/* A pipe or a device has nothing to cut. */
	if ((ftruncate(destination->fd, 0) && errno != EINVAL) ||
	    dup2(destination->fd, STDOUT_FILENO) < 0)
		return fail(CHECK_PLACE, "cannot write %s: %m", destination->path);
	close(destination->fd);
	destination->fd = 0;
	return 0;
}

int destination_put_openmetrics(const struct destination *destination, const char *text)
{
	g_autoptr(GError) error = NULL;

	if (destination_openmetrics_is_printed(destination))
		fputs(text, stdout);
	else if (!g_file_set_contents(destination->openmetrics, text, -1, &error))
		return fail(CHECK_PLACE, "%s", error->message);
	return 0;
}

/* By the time that main() looks, ending the command has overwritten errno. */
int destination_flush(void)
{
	if (!fflush(stdout))
		return 0;
	clearerr(stdout);
	return fail(errno == EPIPE ? NULL : "check the space left where it goes",
		    "cannot write the output: %m");
}
