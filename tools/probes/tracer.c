// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tracer is a process apart, so that the command's signals are passed on at once, whatever zibs
 * is doing, and so that zibs can still wait for its child. It dies with zibs.
 */
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/watch.h"

#define EVENT_SHIFT 8
/* If zibs is held up for so long, the tracer gives up, which lets the command run on. */
#define PATIENCE_SECONDS 3
#define RESTART_UNLESS_HANDLED 514L /* the kernel's ERESTARTNOHAND */
#define REGISTER(name) offsetof(struct user_regs_struct, name)
#define OPTIONS                                                                                \
	(PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACEEXIT)

struct message {
	enum task_change change;
	pid_t tid;
};

/* Waits for the answer, except to an end. */
static void tell(int socket, enum task_change change, pid_t tid)
{
	char answer;

	if (send(socket, &(struct message){ change, tid }, sizeof(struct message), MSG_NOSIGNAL) <
		    0 ||
	    (change != TASK_ENDED && recv(socket, &answer, 1, 0) != 1))
		_exit(1);
}

/* The end of a main thread is not reported while other threads go on, so it is caught before. */
static bool ends_alone(pid_t tid)
{
	return ptrace(PTRACE_PEEKUSER, tid, REGISTER(orig_rax), 0) == SYS_exit;
}

/*
 * Any thread that runs a program takes the place and the number of the main one. The kernel then
 * refuses all requests until that stop has been waited for.
 */
static void tell_of_exec(int socket, pid_t pid)
{
	unsigned long former_tid = pid;

	waitid(P_PID, pid, &(siginfo_t){ 0 }, WSTOPPED | WNOHANG | __WALL);
	ptrace(PTRACE_GETEVENTMSG, pid, 0, &former_tid);
	if ((pid_t)former_tid != pid) {
		tell(socket, TASK_ENDED, (pid_t)former_tid);
		tell(socket, TASK_ENDED, pid);
	}
	tell(socket, TASK_RAN_PROGRAM, pid);
}

/*
 * A traced thread is woken even by a signal that it ignores, and these calls then fail. So they are
 * made to start again, as all others do by themselves.
 */
static void restart_call(pid_t tid)
{
	static const long calls[] = { SYS_epoll_wait, SYS_epoll_pwait,	   SYS_semop,
				      SYS_semtimedop, SYS_rt_sigtimedwait, SYS_io_getevents };
	long call = ptrace(PTRACE_PEEKUSER, tid, REGISTER(orig_rax), 0);

	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++) {
		if (call == calls[i] && ptrace(PTRACE_PEEKUSER, tid, REGISTER(rax), 0) == -EINTR)
			ptrace(PTRACE_POKEUSER, tid, REGISTER(rax), -RESTART_UNLESS_HANDLED);
	}
}

static void resume(int socket, pid_t tid, int status)
{
	int event = status >> EVENT_SHIFT, signal = status & ((1 << EVENT_SHIFT) - 1);

	/* With another signal, the whole process was stopped, and must stay so. */
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
		tell(socket, TASK_BEGAN, tid);
		ptrace(PTRACE_LISTEN, tid, 0, 0);
		return;
	}
	if (event == PTRACE_EVENT_STOP)
		tell(socket, TASK_BEGAN, tid);
	else if (event == PTRACE_EVENT_EXEC)
		tell_of_exec(socket, tid);
	else if (event == PTRACE_EVENT_EXIT && ends_alone(tid))
		tell(socket, TASK_ENDED, tid);
	else if (!event)
		restart_call(tid);
	ptrace(PTRACE_CONT, tid, 0, event ? 0L : (long)signal);
}

/* With WNOWAIT a task keeps the signal that stopped it, even if the tracer is killed just then. */
__attribute__((noreturn)) static void trace(int socket, pid_t command)
{
	char seized = !ptrace(PTRACE_SEIZE, command, 0, (long)OPTIONS);
	const struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	siginfo_t info;
	sigset_t all;

	setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (send(socket, &seized, 1, MSG_NOSIGNAL) != 1)
		_exit(0);
	while (!waitid(P_ALL, 0, &info, WEXITED | WNOWAIT | __WALL)) {
		if (info.si_code == CLD_TRAPPED) {
			resume(socket, info.si_pid, info.si_status);
			continue;
		}
		waitpid(info.si_pid, NULL, __WALL);
		tell(socket, TASK_ENDED, info.si_pid);
	}
	_exit(0);
}

bool tracer_start(struct tracer *tracer, pid_t command, int epoll_fd)
{
	struct epoll_event edges = { .events = EPOLLIN | EPOLLET };
	char seized = false;
	int sockets[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		return false;
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		trace(sockets[1], command);
	}
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return false;
	}
	*tracer = (struct tracer){ pid, sockets[0] };
	recv(tracer->socket, &seized, 1, 0);
	if (!seized || epoll_ctl(epoll_fd, EPOLL_CTL_ADD, tracer->socket, &edges))
		tracer_release(tracer);
	return tracer->pid;
}

bool tracer_serve(struct tracer *tracer, task_change_fn fn, void *arg)
{
	struct message message;
	siginfo_t end = { 0 };

	while (recv(tracer->socket, &message, sizeof(message), MSG_DONTWAIT) == sizeof(message)) {
		fn(message.change, message.tid, arg);
		if (message.change != TASK_ENDED)
			send(tracer->socket, "", 1, MSG_NOSIGNAL);
	}
	waitid(P_PID, tracer->pid, &end, WEXITED | WNOHANG | WNOWAIT);
	return end.si_code != CLD_EXITED || !end.si_status;
}

void tracer_stop(const struct tracer *tracer)
{
	if (tracer->pid)
		kill(tracer->pid, SIGKILL);
}

void tracer_release(struct tracer *tracer)
{
	if (!tracer->pid)
		return;
	tracer_stop(tracer);
	waitpid(tracer->pid, NULL, 0);
	close(tracer->socket);
	tracer->pid = 0;
}
