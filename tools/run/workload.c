// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "run/workload.h"

/* As the shell's. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL_BASE 128

__attribute__((noreturn)) static void be_child(int gate, char **argv, const sigset_t *mask,
					       bool stdout_to_stderr)
{
	int code;
	char go;

	if (stdout_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read(gate, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);
	code = errno;
	send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	_exit(EXIT_NOT_FOUND);
}

int workload_fork(struct workload *workload, char **argv, const sigset_t *mask,
		  bool stdout_to_stderr)
{
	int gate[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return fail("raise `ulimit -n`", "cannot make a socket: %m");
	pid = fork();
	if (!pid) {
		close(gate[0]);
		be_child(gate[1], argv, mask, stdout_to_stderr);
	}
	if (pid < 0) {
		fail("raise `ulimit -u`, or free some memory", "cannot fork: %m");
		close(gate[0]);
	} else {
		*workload = (struct workload){ .pid = pid, .name = argv[0], .gate = gate[0] };
	}
	close(gate[1]);
	return pid < 0 ? EXIT_FAILURE : 0;
}

static void close_gate(struct workload *workload)
{
	close(workload->gate);
	workload->gate = -1;
}

static bool wait_for(struct workload *workload, int flags)
{
	if (!workload->exited)
		workload->exited = waitpid(workload->pid, &workload->wait_status, flags) != 0;
	return workload->exited;
}

static int fail_exec(const char *name, int code)
{
	bool has_slash = strchr(name, '/');

	if (code != ENOENT) {
		fail("it must be an executable file that you may run", "cannot run '%s': %s", name,
		     strerror(code));
		return EXIT_CANNOT_RUN;
	}
	if (has_slash && !access(name, F_OK))
		fail("check its #! line, or its dynamic loader",
		     "cannot run '%s': its interpreter does not exist", name);
	else
		fail(!has_slash && !access(name, X_OK) ?
			     "write ./ before a program in this directory" :
		     strchr(name, ' ') ? "give the command and its arguments as separate words" :
					 "check the spelling, or give the full path",
		     "cannot run '%s': command not found", name);
	return EXIT_NOT_FOUND;
}

int workload_launch(struct workload *workload)
{
	int code = 0;

	/* The exec closes the child's end, so an answer means that it failed. */
	send(workload->gate, "", 1, MSG_NOSIGNAL);
	recv(workload->gate, &code, sizeof(code), MSG_WAITALL);
	close_gate(workload);
	if (!code)
		return 0;
	wait_for(workload, 0);
	return fail_exec(workload->name, code);
}

bool workload_reap(struct workload *workload)
{
	return wait_for(workload, WNOHANG);
}

void workload_cancel(struct workload *workload)
{
	if (!workload->pid || workload->gate < 0)
		return;
	close_gate(workload);
	wait_for(workload, 0);
}

int workload_status(const struct workload *workload)
{
	if (WIFSIGNALED(workload->wait_status))
		return EXIT_SIGNAL_BASE + WTERMSIG(workload->wait_status);
	return WEXITSTATUS(workload->wait_status);
}
