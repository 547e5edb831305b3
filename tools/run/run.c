// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/rlimit.h"
#include "lib/sampler/tasks.h"
#include "lib/util.h"
#include "run/run.h"

#define TARGET_CHECK_NS (100 * NSEC_PER_MSEC)

/* SIGUSR2 asks a recorder that is always on for a file, and must not end any other zibs. */
static const int changed_signals[] = { SIGCHLD, SIGPIPE, SIGXFSZ, SIGUSR2 };

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* Our own settings come after the fork, so that the command runs as it would without us. */
static int fork_command(struct run *run)
{
	char **command = run->targets->command;
	int status = command ? workload_fork(&run->workload, command, &run->mask,
					     run->stdout_to_stderr) :
			       0;

	for (size_t i = 0; i < G_N_ELEMENTS(changed_signals); i++)
		run->handlers[i] = signal(changed_signals[i],
					  changed_signals[i] == SIGCHLD ? SIG_DFL : SIG_IGN);
	getrlimit(RLIMIT_NOFILE, &run->files);
	allow_many_files();
	return status ?: check_spare_files();
}

int run_again(struct run *run)
{
	for (size_t i = 0; i < G_N_ELEMENTS(changed_signals); i++)
		signal(changed_signals[i], run->handlers[i]);
	setrlimit(RLIMIT_NOFILE, &run->files);
	run->over = run->ended_by_us = false;
	run->launched_ns = 0;
	return fork_command(run);
}

int run_prepare(struct run *run, const struct targets *targets, bool stdout_to_stderr)
{
	sigset_t taken;

	*run = (struct run){ .targets = targets, .stdout_to_stderr = stdout_to_stderr };
	sigemptyset(&taken);
	sigaddset(&taken, SIGINT);
	sigaddset(&taken, SIGTERM);
	sigaddset(&taken, SIGCHLD);
	if (!is_ignored(SIGHUP))
		sigaddset(&taken, SIGHUP);
	sigprocmask(SIG_BLOCK, &taken, &run->mask);
	run->signal_fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (run->signal_fd < 0)
		return fail("raise `ulimit -n`", "signalfd: %m");
	return fork_command(run);
}

void run_aim(const struct run *run, struct zibs_sampler_opts *opts)
{
	const struct targets *targets = run->targets;
	bool command = targets_is_command(targets);

	opts->pids = command ? &run->workload.pid : (const pid_t *)targets->pids->data;
	opts->pid_count = command ? 1 : targets->pids->len;
	opts->tids = (const pid_t *)targets->tids->data;
	opts->tid_count = targets->tids->len;
	opts->cgroup = targets->cgroup;
	opts->cpus = targets->cpus;
}

bool run_take_signals(struct run *run)
{
	struct signalfd_siginfo info;
	bool any = false;

	while (read(run->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			run->over |= run->workload.pid && workload_reap(&run->workload);
			continue;
		}
		any = run->over = true;
		run->signal = (int)info.ssi_signo;
		/* Ctrl-C goes to the whole process group. */
		run->signalled = info.ssi_signo == SIGINT && info.ssi_code == SI_KERNEL;
	}
	return any;
}

int run_launch(struct run *run)
{
	run_take_signals(run);
	if (run->over)
		return fail(NULL, "interrupted before anything was measured");
	if (check_spare_files())
		return EXIT_FAILURE;
	run->launched_ns = zibs_now_ns();
	return run->workload.pid ? workload_launch(&run->workload) : 0;
}

static bool any_alive(const GArray *ids, bool processes)
{
	for (guint i = 0; i < ids->len; i++) {
		if (zibs_task_alive(g_array_index(ids, pid_t, i), processes))
			return true;
	}
	return false;
}

static void check_targets(struct run *run, uint64_t now_ns)
{
	const struct targets *targets = run->targets;

	if ((!targets->pids->len && !targets->tids->len) ||
	    now_ns - run->targets_checked_ns < TARGET_CHECK_NS)
		return;
	run->targets_checked_ns = now_ns;
	run->over |= !any_alive(targets->pids, true) && !any_alive(targets->tids, false);
}

bool run_wait(struct run *run, int fd, int timeout_ms, uint64_t deadline_ns)
{
	struct pollfd fds[] = { { run->signal_fd, POLLIN, 0 }, { fd, POLLIN, 0 } };
	uint64_t wait_ns = timeout_ms * NSEC_PER_MSEC;
	uint64_t now_ns = zibs_now_ns();

	if (run->over || (deadline_ns && now_ns >= deadline_ns))
		return false;
	if (deadline_ns)
		wait_ns = MIN(wait_ns, deadline_ns - now_ns);
	ppoll(fds, G_N_ELEMENTS(fds),
	      &(struct timespec){ (time_t)(wait_ns / NSEC_PER_SEC),
				  (long)(wait_ns % NSEC_PER_SEC) },
	      NULL);
	if (fds[0].revents)
		run_take_signals(run);
	now_ns = zibs_now_ns();
	check_targets(run, now_ns);
	return !run->over && (!deadline_ns || now_ns < deadline_ns);
}

int run_launch_and_delay(struct run *run)
{
	uint64_t deadline_ns = zibs_now_ns() + run->targets->delay_ns;
	int status = run_launch(run);

	while (!status && run_wait(run, -1, TARGET_CHECK_NS / NSEC_PER_MSEC, deadline_ns))
		;
	if (!status && run->over)
		return fail("shorten the delay; a bare number after -D counts milliseconds",
			    "the run ended before its delay did, so nothing was measured");
	return status;
}

/* A shell starts background jobs with SIGINT ignored, and the command has inherited that. */
static void pass_signal_on(struct run *run)
{
	if (run->signal && !run->signalled)
		kill(run->workload.pid, is_ignored(run->signal) ? SIGTERM : run->signal);
	run->signalled = true;
}

int run_end_command(struct run *run)
{
	struct workload *workload = &run->workload;

	if (!workload->pid)
		return 0;
	workload_cancel(workload);
	if (!run->signal && !workload_reap(workload)) {
		run->ended_by_us = true;
		note("ending '%s' with SIGTERM", workload->name);
		kill(workload->pid, SIGTERM);
	}
	while (!workload_reap(workload)) {
		pass_signal_on(run);
		poll(&(struct pollfd){ run->signal_fd, POLLIN, 0 }, 1, -1);
		run_take_signals(run);
	}
	if (run->ended_by_us && WIFSIGNALED(workload->wait_status) &&
	    WTERMSIG(workload->wait_status) == SIGTERM)
		return 0;
	return workload_status(workload);
}

/* As after `zibs ... | head`, which is a way to say stop. */
static bool reader_has_left(void)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	return poll(&out, 1, 0) > 0 && out.revents & POLLERR;
}

static void let_command_run_on(struct run *run)
{
	const struct targets *targets = run->targets;
	uint64_t deadline_ns = targets->duration_ns ?
				       run->launched_ns + targets->delay_ns + targets->duration_ns :
				       0;

	if (!run->workload.pid || !run->launched_ns || workload_reap(&run->workload) ||
	    reader_has_left() || !run_wait(run, -1, 0, deadline_ns))
		return;
	note("'%s' runs on, unmeasured", run->workload.name);
	while (run_wait(run, -1, TARGET_CHECK_NS / NSEC_PER_MSEC, deadline_ns))
		;
}

int run_finish(struct run *run, bool failed)
{
	int status;

	if (failed)
		let_command_run_on(run);
	status = run_end_command(run);
	if (run->signal_fd >= 0)
		close(run->signal_fd);
	return status;
}
