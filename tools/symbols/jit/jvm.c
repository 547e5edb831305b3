// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "lib/util.h"
#include "symbols/jit/jvm.h"
#include "symbols/process.h"

#define ANSWER_SECONDS 5
#define TRIGGER_NAME ".attach_pid%d"

/* The headers of Linux before 5.1 lack it. */
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

/* The protocol's version, the operation and its three arguments. */
static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";

static bool mentions(pid_t pid, const char *file, const char *word)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
	g_autofree char *text = NULL;
	size_t size;

	return g_file_get_contents(path, &text, &size, NULL) &&
	       memmem(text, size, word, strlen(word));
}

static bool has_thread(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
	const char *tid;

	while (threads && (tid = g_dir_read_name(threads))) {
		g_autofree char *comm = g_strdup_printf("task/%s/comm", tid);

		if (mentions(pid, comm, name))
			return true;
	}
	return false;
}

/* A program that embeds a JVM has its own use for SIGQUIT. Some of those map libjli too. */
static bool is_launcher(pid_t pid)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *program = g_file_read_link(link, NULL);

	return program &&
	       (g_str_has_suffix(program, "/java") ||
		g_str_has_suffix(program, "/java (deleted)")) &&
	       mentions(pid, "maps", "/libjli.so");
}

/* The launcher's first thread only waits for the others. Frozen by cgroup v1, it does not sleep. */
static bool is_undisturbed(pid_t pid)
{
	return mentions(pid, "status", "\nState:\tS") &&
	       mentions(pid, "status", "\nTracerPid:\t0\n");
}

/*
 * SIGQUIT ends a process that does not catch it, and other JVMs dump their state on it. HotSpot
 * names these threads. It has no dispatcher under -Xrs, and starts the last when it is ready.
 */
static bool is_ready_for_signal(pid_t pid)
{
	g_autofree char *caught = process_status(pid, "SigCgt");

	return caught && g_ascii_strtoull(caught, NULL, 16) >> (SIGQUIT - 1) & 1 &&
	       has_thread(pid, "VM Thread") && has_thread(pid, "Signal Dispatch") &&
	       has_thread(pid, "Service Thread");
}

static void remove_trigger(struct jvm *jvm)
{
	g_autofree char *name = g_strdup_printf(TRIGGER_NAME, jvm->own_pid);

	if (jvm->has_trigger)
		unlinkat(jvm->tmp_fd, name, 0);
	jvm->has_trigger = false;
}

/* The JVM ignores a stranger's file, and in a user namespace root is one. */
static int place_trigger(struct jvm *jvm)
{
	g_autofree char *name = g_strdup_printf(TRIGGER_NAME, jvm->own_pid);
	uid_t user = process_user(jvm->pid);
	int fd = openat(jvm->tmp_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), ret;
	struct stat left;

	if (fd < 0 && errno != EEXIST)
		return -errno;
	if (fd < 0) {
		jvm->has_trigger = !fstatat(jvm->tmp_fd, name, &left, AT_SYMLINK_NOFOLLOW) &&
				   S_ISREG(left.st_mode) && left.st_uid == user;
		return jvm->has_trigger ? 0 : -EAGAIN;
	}
	jvm->has_trigger = true;
	ret = fchown(fd, user, (gid_t)-1) ? -errno : 0;
	close(fd);
	return ret;
}

static int start_listener(struct jvm *jvm)
{
	int ret;

	if (!jvm->may_signal || jvm->signalled_ns || !is_launcher(jvm->pid) ||
	    !is_undisturbed(jvm->pid) || !is_ready_for_signal(jvm->pid))
		return -EAGAIN;
	/* It would print its threads' stacks instead. */
	if (mentions(jvm->pid, "cmdline", "+DisableAttachMechanism") ||
	    mentions(jvm->pid, "environ", "+DisableAttachMechanism"))
		return -EPERM;
	ret = place_trigger(jvm);
	/* This fails if the process has ended, so no other that got its number is signalled. */
	if (!ret && syscall(SYS_pidfd_send_signal, jvm->proc_fd, SIGQUIT, NULL, 0))
		ret = -errno;
	if (ret)
		remove_trigger(jvm);
	else
		jvm->signalled_ns = zibs_now_ns();
	return ret ?: -EAGAIN;
}

/* Whoever can write to that /tmp could have put a link to another service's socket there. */
static int connect_to(const struct jvm *jvm, int fd)
{
	g_autofree char *name = g_strdup_printf(".java_pid%d", jvm->own_pid);
	int handle = openat(jvm->tmp_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval patience = { ANSWER_SECONDS, 0 };
	struct ucred peer;
	struct stat status;
	bool connected, busy;

	if (handle < 0)
		return -ENOENT;
	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", handle);
	errno = 0;
	connected = !fstat(handle, &status) && S_ISSOCK(status.st_mode) &&
		    !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
		    !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
		    !connect(fd, (const struct sockaddr *)&address, sizeof(address)) &&
		    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	/* Its queue may be full of requests that it has not answered. */
	busy = !connected && (errno == EAGAIN || errno == EINTR);
	close(handle);
	if (busy)
		return -EBUSY;
	return connected && peer.pid == jvm->pid ? 0 : -ENOENT;
}

/* The answer comes when the map is written. Its first line is 0, unless the JVM predates Java 16.
 */
static int converse(int fd)
{
	char answer[256];
	ssize_t length;

	if (send(fd, request, sizeof(request), MSG_NOSIGNAL) < 0)
		return -errno;
	length = recv(fd, answer, sizeof(answer), MSG_WAITALL);
	if (length < 0)
		return -EBUSY;
	return length >= 2 && !memcmp(answer, "0\n", 2) ? 0 : -ENOTSUP;
}

int jvm_ask_for_map(struct jvm *jvm)
{
	int fd, ret;

	if (process_is_held(jvm->pid))
		return -EBUSY;
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	ret = connect_to(jvm, fd);
	if (ret == -ENOENT) {
		ret = start_listener(jvm);
	} else if (!ret) {
		remove_trigger(jvm);
		ret = converse(fd);
	}
	close(fd);
	return ret;
}

void jvm_release(struct jvm *jvm)
{
	if (jvm->has_trigger &&
	    (faccessat(jvm->proc_fd, "stat", F_OK, 0) || has_thread(jvm->pid, "Attach Listener")))
		remove_trigger(jvm);
	jvm->has_trigger = false;
}
