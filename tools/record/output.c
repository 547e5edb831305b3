// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diag.h"
#include "record/launcher.h"
#include "record/output.h"

#define OWNER_ONLY 0600
#define SYMLINKS_MAX 40

/* Return: the id of the user behind sudo, or -1, which fchown() takes as "leave it". */
static uid_t sudo_id(const char *variable)
{
	const char *text = getenv(variable);
	guint64 id;

	if (geteuid() || !text || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &id, NULL))
		return (uid_t)-1;
	return (uid_t)id;
}

static void make_private(const struct output *output)
{
	if (fchmod(output->fd, OWNER_ONLY) ||
	    fchown(output->fd, sudo_id("SUDO_UID"), sudo_id("SUDO_GID")))
		warning("cannot set the mode and owner of %s: %m", output->name);
}

static int fail_write(const struct output *output)
{
	int code = errno;
	const char *what = code == ENOENT ? "make its directory, or choose another place" :
			   code == EISDIR ? "name a file in it" :
					    "choose another place";
	g_autofree char *remedy = g_strdup_printf("%s with %s", what, output->option);

	return fail(remedy, "cannot write %s: %s", output->name, strerror(code));
}

/* Unlike realpath(), this also follows a link to a file that is yet to be made. */
static char *follow_links(const char *name)
{
	char *path = g_strdup(name);

	for (int depth = 0; depth < SYMLINKS_MAX; depth++) {
		g_autofree char *to = g_file_read_link(path, NULL);
		g_autofree char *dir = g_path_get_dirname(path);

		if (!to)
			break;
		g_free(path);
		path = g_path_is_absolute(to) ? g_strdup(to) : g_build_filename(dir, to, NULL);
	}
	return path;
}

/* A temporary file is hidden and can be many gigabytes long, so it must not outlast an interrupt.
 */
static const char *volatile unfinished;
static pid_t unfinished_by; /* a command that is forked has the handler until its exec */

static void remove_and_die(int number)
{
	if (unfinished && getpid() == unfinished_by)
		unlink(unfinished);
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_on_signals(const char *path)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ };

	unfinished_by = getpid();
	unfinished = path;
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		if (signal(fatal[i], remove_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

static int open_new(struct output *output)
{
	g_autofree char *path = follow_links(output->name);
	g_autofree char *dir = g_path_get_dirname(path);
	g_autofree char *temporary = g_build_filename(dir, ".zibs-XXXXXX", NULL);

	remove_on_signals(temporary);
	output->fd = mkostemp(temporary, O_CLOEXEC);
	if (output->fd < 0) {
		unfinished = NULL;
		return fail_write(output);
	}
	output->path = g_steal_pointer(&path);
	output->temporary = g_steal_pointer(&temporary);
	launcher_warn_if_shared(output->name, output->option);
	make_private(output);
	return 0;
}

static int open_in_place(struct output *output, const struct stat *file)
{
	output->fd = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (output->fd < 0)
		return fail_write(output);
	output->was_empty = S_ISREG(file->st_mode);
	if (output->was_empty)
		make_private(output);
	return 0;
}

static int open_stdout(struct output *output)
{
	output->name = "standard output";
	output->is_stdout = true;
	output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	return output->fd < 0 ? fail_write(output) : 0;
}

bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return a && b && !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static bool is_stdout(const struct stat *file)
{
	struct stat out;

	return !S_ISCHR(file->st_mode) && !fstat(STDOUT_FILENO, &out) &&
	       out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

static int open_by_kind(struct output *output)
{
	struct stat file;

	if (!strcmp(output->name, "-"))
		return open_stdout(output);
	/* This also has the kernel judge whether we may follow the links. */
	if (stat(output->name, &file))
		return errno == ENOENT ? open_new(output) : fail_write(output);
	if (is_stdout(&file))
		return open_stdout(output);
	if (S_ISBLK(file.st_mode))
		return fail("name a file instead", "%s is a block device", output->name);
	/* An empty file, as from mktemp, holds nothing to keep; but it must be the user's own. */
	if (!S_ISREG(file.st_mode) ||
	    (!file.st_size && (file.st_uid == geteuid() || file.st_uid == sudo_id("SUDO_UID"))))
		return open_in_place(output, &file);
	return eaccess(output->name, W_OK) ? fail_write(output) : open_new(output);
}

int output_open_any(struct output *output, const char *name, const char *option)
{
	g_autofree char *remedy = g_strconcat("name a file with ", option, NULL);

	*output = (struct output){ .fd = -1,
				   .name = launcher_expand(name, option),
				   .option = option };
	if (!output->name)
		return EXIT_USAGE;
	return *name ? open_by_kind(output) : fail_usage(remedy, "the output's name is empty");
}

int output_open(struct output *output, const char *name)
{
	int status = output_open_any(output, name, "-o");

	if (status || !isatty(output->fd))
		return status;
	close(output->fd);
	return fail_usage("name a file with -o, or pipe it into `zibs report -`",
			  "%s is a terminal, and a recording is binary", output->name);
}

void output_commit(struct output *output)
{
	g_autofree char *old = NULL;

	if (!output->temporary)
		return;
	unfinished = NULL;
	old = g_strconcat(output->path, ".old", NULL);
	if (!rename(output->path, old))
		output->old = g_steal_pointer(&old);
	if ((output->old || errno == ENOENT) && !rename(output->temporary, output->path)) {
		g_clear_pointer(&output->temporary, g_free);
		return;
	}
	warning("cannot move %s to %s.old (%m); recording to %s instead", output->path,
		output->path, output->temporary);
	output->name = g_intern_string(output->temporary);
}

static void discard(const struct output *output)
{
	if (output->was_empty && ftruncate(output->fd, 0))
		warning("cannot empty %s again: %m", output->name);
	if (output->path)
		unlink(output->temporary ?: output->path);
	if (output->old)
		rename(output->old, output->path);
}

int output_close(struct output *output, bool keep)
{
	int status = 0;

	unfinished = NULL;
	if (!keep)
		discard(output);
	if (close(output->fd) && keep)
		status = fail_write(output);
	g_free(output->path);
	g_free(output->temporary);
	g_free(output->old);
	return status;
}

int output_save(struct output *output, const char *text)
{
	int status = 0;

	output_commit(output);
	if (dprintf(output->fd, "%s", text) < 0)
		status = fail("check its directory and the free space", "cannot write %s: %m",
			      output->name);
	return output_close(output, !status) ?: status;
}
