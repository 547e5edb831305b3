// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "symbols/jvm.h"
#include "symbols/process.h"
#include "util.h"

#define ANSWER_SECONDS 5
#define TRIGGER_NAME ".attach_pid%d"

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

/*
 * SIGQUIT ends a process that does not catch it, and other JVMs dump their state on it. HotSpot
 * names these threads, and starts the second when it is ready for the signal.
 */
static bool is_ready_for_signal(pid_t pid)
{
	g_autofree char *caught = process_status(pid, "SigCgt");

	return caught && g_ascii_strtoull(caught, NULL, 16) >> (SIGQUIT - 1) & 1 &&
	       has_thread(pid, "VM Thread") && has_thread(pid, "Service Thread");
}

static int start_listener(struct jvm *jvm)
{
	g_autofree char *name = g_strdup_printf(TRIGGER_NAME, jvm->own_pid);
	g_autofree char *directory = g_strdup_printf("/proc/%d", jvm->pid);
	struct stat owner;
	int fd, ret;

	if (!is_ready_for_signal(jvm->pid))
		return -EAGAIN;
	/* It would print its threads' stacks instead. */
	if (mentions(jvm->pid, "cmdline", "+DisableAttachMechanism") ||
	    mentions(jvm->pid, "environ", "+DisableAttachMechanism"))
		return -EPERM;
	fd = openat(jvm->tmp_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno == EEXIST ? -EAGAIN : -errno;
	jvm->made_file = true;
	/* It ignores a stranger's file, and in a user namespace root is one. */
	ret = stat(directory, &owner) || fchown(fd, owner.st_uid, (gid_t)-1) ||
			      kill(jvm->pid, SIGQUIT) ?
		      -errno :
		      -EAGAIN;
	close(fd);
	jvm->signalled = true;
	return ret;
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
	bool connected;

	if (handle < 0)
		return -ENOENT;
	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d", handle);
	connected = !fstat(handle, &status) && S_ISSOCK(status.st_mode) &&
		    !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
		    !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
		    !connect(fd, (const struct sockaddr *)&address, sizeof(address)) &&
		    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	close(handle);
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
		return -ETIMEDOUT;
	return length >= 2 && !memcmp(answer, "0\n", 2) ? 0 : -ENOTSUP;
}

int jvm_ask_for_map(struct jvm *jvm)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), ret;

	if (fd < 0)
		return -errno;
	if (connect_to(jvm, fd)) {
		ret = jvm->signalled ? -EAGAIN : start_listener(jvm);
	} else {
		jvm_release(jvm);
		ret = converse(fd);
	}
	close(fd);
	return ret;
}

void jvm_release(struct jvm *jvm)
{
	g_autofree char *name = g_strdup_printf(TRIGGER_NAME, jvm->own_pid);

	if (jvm->made_file)
		unlinkat(jvm->tmp_fd, name, 0);
	jvm->made_file = false;
}
