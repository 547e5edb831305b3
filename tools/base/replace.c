// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/replace.h"

#define SYMLINKS_MAX 40
#define HIDDEN_FILES_MAX 8 /* no command has more than two outputs */

/* They can be many gigabytes long, so they must not outlast an interrupt. */
static const char *volatile hidden_files[HIDDEN_FILES_MAX];
static pid_t hidden_by; /* a command that is forked has the handler until its exec */

void replacement_remove_hidden_files(void)
{
	for (size_t i = 0; i < HIDDEN_FILES_MAX; i++) {
		if (hidden_files[i] && getpid() == hidden_by)
			unlink(hidden_files[i]);
	}
}

static void remove_and_die(int number)
{
	replacement_remove_hidden_files();
	signal(number, SIG_DFL);
	raise(number);
}

static void swap_hidden_file(const char *from, const char *to)
{
	for (size_t i = 0; i < HIDDEN_FILES_MAX; i++) {
		if (hidden_files[i] == from) {
			hidden_files[i] = to;
			return;
		}
	}
}

static void remove_on_signals(const char *path)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ };
	struct sigaction action;

	hidden_by = getpid();
	swap_hidden_file(NULL, path);
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
		if (!sigaction(fatal[i], NULL, &action) && action.sa_handler == SIG_DFL)
			signal(fatal[i], remove_and_die);
	}
}

static void forget_hidden_file(char **path)
{
	swap_hidden_file(*path, NULL);
	g_clear_pointer(path, g_free);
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

int replacement_begin(struct replacement *replacement, const char *name)
{
	char *path = follow_links(name);
	g_autofree char *dir = g_path_get_dirname(path);
	int fd;

	*replacement = (struct replacement){
		.path = path,
		.temporary = g_build_filename(dir, ".zibs-XXXXXX", NULL),
	};
	remove_on_signals(replacement->temporary);
	fd = mkostemp(replacement->temporary, O_CLOEXEC);
	if (fd >= 0)
		return fd;
	fd = -errno;
	replacement_end(replacement, true);
	return fd;
}

/* A file system that has no locks is still written to. */
static int try_lock(int fd, int kind)
{
	return flock(fd, kind | LOCK_NB) && errno == EWOULDBLOCK ? -EBUSY : 0;
}

int file_claim(int fd)
{
	return try_lock(fd, LOCK_EX);
}

/* Its name is a hash, since the output's may be as long as a name can be. */
static int take_lock_file(struct replacement *replacement)
{
	g_autofree char *dir = g_path_get_dirname(replacement->path);
	g_autofree char *name = g_path_get_basename(replacement->path);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
	g_autofree char *lock = g_strdup_printf("%s/.zibs-%.16s.lock", dir, hash);
	int fd = open(lock, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
	struct stat status;

	/* Another user's, then. That user's recording is not ours to replace either. */
	if (fd < 0)
		return errno == EMFILE || errno == ENFILE ? -errno : 0;
	/* If it is unlinked, its holder has committed since we opened it. */
	if (file_claim(fd) || (!fstat(fd, &status) && !status.st_nlink)) {
		close(fd);
		return -EBUSY;
	}
	replacement->lock_fd = fd;
	replacement->lock = g_steal_pointer(&lock);
	remove_on_signals(replacement->lock);
	return 0;
}

static void drop_lock_file(struct replacement *replacement)
{
	if (!replacement->lock)
		return;
	unlink(replacement->lock);
	close(replacement->lock_fd);
	forget_hidden_file(&replacement->lock);
}

/*
 * A claimant holds the lock file until its own file, which is locked too, has the name. So whoever
 * looks at the lock file first and at the name second finds one of them locked.
 */
int replacement_claim(struct replacement *replacement, int fd)
{
	int ret = file_claim(fd) ?: take_lock_file(replacement);
	int earlier = ret ? -1 : open(replacement->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (earlier < 0)
		return ret;
	ret = try_lock(earlier, LOCK_SH);
	close(earlier);
	return ret;
}

int replacement_commit(struct replacement *replacement, bool keep_old)
{
	g_autofree char *old = g_strconcat(replacement->path, ".old", NULL);
	bool moved = keep_old && !rename(replacement->path, old);
	int ret = 0;

	if ((keep_old && !moved && errno != ENOENT) ||
	    rename(replacement->temporary, replacement->path))
		ret = -errno;
	if (ret) {
		if (moved)
			rename(old, replacement->path);
		/* The caller may want to keep it under its hidden name. */
		swap_hidden_file(replacement->temporary, NULL);
		return ret;
	}
	if (moved)
		replacement->old = g_steal_pointer(&old);
	forget_hidden_file(&replacement->temporary);
	drop_lock_file(replacement);
	return 0;
}

void replacement_end(struct replacement *replacement, bool keep)
{
	if (!keep && replacement->old)
		rename(replacement->old, replacement->path);
	else if (!keep && replacement->path)
		unlink(replacement->temporary ?: replacement->path);
	drop_lock_file(replacement);
	forget_hidden_file(&replacement->temporary);
	g_clear_pointer(&replacement->path, g_free);
	g_clear_pointer(&replacement->old, g_free);
}
