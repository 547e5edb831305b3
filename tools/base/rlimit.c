// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/replace.h"
#include "base/rlimit.h"
#include "lib/bytes.h"
#include "lib/exhaustion.h"

#define SPARE_FILES 16

#define NO_MEMORY "zibs: out of memory\n      " ZIBS_MEMORY_REMEDY "\n"
#define NO_THREAD                                                                                \
	"zibs: cannot start a thread: out of memory, or of processes\n      raise `ulimit -v`, " \
	"`ulimit -u`, or the cgroup's pids.max\n"

void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

int check_spare_files(void)
{
	int fds[SPARE_FILES], count = 0, code = 0;

	for (; count < SPARE_FILES && !code; count++) {
		fds[count] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
		code = fds[count] < 0 ? errno : 0;
	}
	while (count--) {
		if (fds[count] >= 0)
			close(fds[count]);
	}
	if (!code)
		return 0;
	return fail(zibs_limit_remedy(-code, NULL), "too many open files: the limit is %ld",
		    sysconf(_SC_OPEN_MAX));
}

/* It allocates nothing. */
static void die(const char *message)
{
	/* NOLINTBEGIN(bugprone-signal-handler): these call only getpid(), unlink() and write() */
	replacement_remove_hidden_files();
	zibs_write_all(STDERR_FILENO, message, strlen(message));
	/* NOLINTEND(bugprone-signal-handler) */
	_exit(EXIT_FAILURE);
}

/* Some libraries abort when an allocation fails, and some use the NULL. */
static void take_crash(int number)
{
	if (errno == ENOMEM) /* NOLINT(bugprone-signal-handler): reading errno is safe */
		die(NO_MEMORY);
	signal(number, SIG_DFL);
	raise(number);
}

/* As `zibs top` has, to restore the terminal. */
static bool trap_has_own_handler(void)
{
	struct sigaction action;

	return !sigaction(SIGTRAP, NULL, &action) && action.sa_handler != SIG_DFL &&
	       action.sa_handler != take_crash;
}

static void take_glib_error(const char *domain, GLogLevelFlags level, const char *message,
			    void *arg)
{
	if (!trap_has_own_handler() && strstr(message, "failed to allocate"))
		die(NO_MEMORY);
	if (!trap_has_own_handler() && strstr(message, "creating thread"))
		die(NO_THREAD);
	g_log_default_handler(domain, level, message, arg);
}

static bool is_limited(int resource)
{
	struct rlimit limit;

	return !getrlimit(resource, &limit) && limit.rlim_cur != RLIM_INFINITY;
}

void report_exhaustion(void)
{
	static const int crashes[] = { SIGABRT, SIGSEGV, SIGTRAP };

	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, take_glib_error, NULL);
	if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
		signal(crashes[i], take_crash);
}
