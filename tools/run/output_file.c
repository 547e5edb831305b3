// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/exhaustion.h"
#include "lib/file/format.h"
#include "lib/file/loader.h"
#include "run/launcher.h"
#include "run/output_file.h"
#include "symbols/binary/bundle.h"

#define OWNER_ONLY 0600
#define USUAL_MODE 0666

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

/* @earlier may be NULL. Only root can give a file away, so another user's becomes the writer's. */
static void make_usual(const struct output *output, const struct stat *earlier)
{
	mode_t mask = umask(0);

	umask(mask);
	if (earlier && fchown(output->fd, earlier->st_uid, earlier->st_gid) &&
	    fchown(output->fd, (uid_t)-1, earlier->st_gid))
		earlier = NULL;
	fchmod(output->fd, earlier ? earlier->st_mode & ACCESSPERMS : USUAL_MODE & ~mask);
}

int output_fail(const struct output *output)
{
	int code = errno;
	const char *what = code == ENOENT ? "make its directory, or choose another place" :
			   code == EISDIR ? "name a file in it" :
					    "choose another place";
	g_autofree char *remedy = g_strdup_printf("%s with %s", what, output->option);

	return fail(code == EPIPE ? NULL : zibs_limit_remedy(-code, remedy), "cannot write %s: %s",
		    output->name, strerror(code));
}

static int fail_busy(const struct output *output)
{
	g_autofree char *remedy = g_strdup_printf(
		"name another file with %s; in a name, %%p stands for the process id and %%r for the rank",
		output->option);

	return fail(remedy, "another zibs is writing %s", output->name);
}

/* By its first bytes alone, since a damaged recording is worth keeping too. */
static bool holds_a_recording(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[ZIBS_MAGIC_SIZE];
	bool holds;

	if (fd < 0)
		return false;
	holds = pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
		(zibs_native_format.recognises(magic) || zibs_perf_format.recognises(magic) ||
		 bundle_recognises(fd));
	close(fd);
	return holds;
}

/* Return: a recording that the commit would move or destroy, for g_free(); or NULL. */
static char *recording_in_the_way(const struct output *output)
{
	const char *path = output->replacement.path;
	g_autofree char *old = g_strconcat(path, ".old", NULL);

	if (output->kind == OUTPUT_RECORDING)
		return NULL;
	if (holds_a_recording(path))
		return g_strdup(output->name);
	if (output->kind == OUTPUT_DOCUMENT && !access(path, F_OK) && holds_a_recording(old))
		return g_steal_pointer(&old);
	return NULL;
}

static int check_place(struct output *output)
{
	g_autofree char *recording = recording_in_the_way(output);
	g_autofree char *remedy = g_strconcat("name another file with ", output->option, NULL);

	if (recording)
		return fail_usage(remedy, "%s holds a recording, which this would replace",
				  recording);
	if (output->kind != OUTPUT_RECORDING)
		return 0;
	errno = -replacement_claim(&output->replacement, output->fd);
	if (errno == EBUSY)
		return fail_busy(output);
	return errno ? output_fail(output) : 0;
}

/* @earlier is NULL if there is no such file. */
static int open_new(struct output *output, const struct stat *earlier)
{
	int status;

	output->fd = replacement_begin(&output->replacement, output->name);
	if (output->fd < 0) {
		errno = -output->fd;
		return output_fail(output);
	}
	status = check_place(output);
	if (status) {
		output_close(output, false);
		return status;
	}
	if (output->kind == OUTPUT_FIGURES) {
		make_usual(output, earlier);
	} else {
		launcher_warn_if_shared(output->name, output->option);
		make_private(output);
	}
	return 0;
}

static int open_in_place(struct output *output, const struct stat *file)
{
	output->fd = open(output->name, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (output->fd < 0)
		return output_fail(output);
	if (!S_ISREG(file->st_mode))
		return 0;
	if (file_claim(output->fd) || lseek(output->fd, 0, SEEK_END) > 0) {
		close(output->fd);
		return fail_busy(output);
	}
	output->was_empty = true;
	if (output->kind != OUTPUT_FIGURES)
		make_private(output);
	return 0;
}

static int open_stream(struct output *output, int stream)
{
	output->is_stdout = stream == STDOUT_FILENO;
	output->name = output->is_stdout ? "standard output" : "standard error";
	output->fd = fcntl(stream, F_DUPFD_CLOEXEC, 0);
	return output->fd < 0 ? output_fail(output) : 0;
}

bool same_file(const char *a, const char *b)
{
	struct stat first, second;

	return a && b && !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

static bool is_stream(const struct stat *file, int stream)
{
	struct stat out;

	return !S_ISCHR(file->st_mode) && !fstat(stream, &out) && out.st_dev == file->st_dev &&
	       out.st_ino == file->st_ino;
}

static int open_by_type(struct output *output)
{
	struct stat file;

	if (!strcmp(output->name, "-"))
		return open_stream(output, STDOUT_FILENO);
	/* This also has the kernel judge whether we may follow the links. */
	if (stat(output->name, &file))
		return errno == ENOENT ? open_new(output, NULL) : output_fail(output);
	if (is_stream(&file, STDOUT_FILENO))
		return open_stream(output, STDOUT_FILENO);
	if (output->kind != OUTPUT_RECORDING && is_stream(&file, STDERR_FILENO))
		return open_stream(output, STDERR_FILENO);
	if (S_ISBLK(file.st_mode))
		return fail("name a file instead", "%s is a block device", output->name);
	/* An empty file, as from mktemp, holds nothing to keep; but it must be the user's own. */
	if (!S_ISREG(file.st_mode) ||
	    (!file.st_size && (file.st_uid == geteuid() || file.st_uid == sudo_id("SUDO_UID"))))
		return open_in_place(output, &file);
	return eaccess(output->name, W_OK) ? output_fail(output) : open_new(output, &file);
}

int output_open_as(struct output *output, enum output_kind kind, const char *name,
		   const char *option)
{
	g_autofree char *remedy = g_strconcat("name a file with ", option, NULL);

	*output = (struct output){
		.fd = -1, .name = launcher_expand(name, option), .option = option, .kind = kind
	};
	if (!output->name)
		return EXIT_USAGE;
	return *name ? open_by_type(output) : fail_usage(remedy, "the output's name is empty");
}

int output_open(struct output *output, const char *name)
{
	int status = output_open_as(output, OUTPUT_RECORDING, name, "-o");

	if (status || !isatty(output->fd))
		return status;
	close(output->fd);
	return fail_usage("name a file with -o, or pipe it into `zibs report -`",
			  "%s is a terminal, and a recording is binary", output->name);
}

int output_commit(struct output *output)
{
	struct replacement *replacement = &output->replacement;
	g_autofree char *recording = NULL;
	int ret;

	if (!replacement->temporary)
		return 0;
	/* One may have been made while the command ran. */
	recording = recording_in_the_way(output);
	ret = recording ? -EEXIST : replacement_commit(replacement, output->kind != OUTPUT_FIGURES);
	if (!ret)
		return 0;
	warning("cannot replace %s (%s); writing to %s instead", output->name,
		recording ? "a recording is in the way" : strerror(-ret), replacement->temporary);
	output->name = g_intern_string(replacement->temporary);
	return EXIT_FAILURE;
}

int output_close(struct output *output, bool keep)
{
	if (!keep && output->was_empty && ftruncate(output->fd, 0))
		warning("cannot empty %s again: %m", output->name);
	replacement_end(&output->replacement, keep);
	return output->fd >= 0 && close(output->fd) && keep ? output_fail(output) : 0;
}

int output_save(struct output *output, const char *text)
{
	int status;

	/* NFS reports a full disk only when a descriptor is closed. */
	if (dprintf(output->fd, "%s", text) < 0 || close(dup(output->fd))) {
		status = output_fail(output);
		output_close(output, false);
		return status;
	}
	status = output_commit(output);
	return output_close(output, true) ?: status;
}
