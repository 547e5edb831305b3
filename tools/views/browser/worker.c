// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diag.h"
#include "output/progress.h"
#include "output/tui/lines.h"
#include "output/tui/screen.h"
#include "output/writer.h"
#include "symbols/binary/shared.h"
#include "views/browser/worker.h"

/*
 * The browser writes the command's words into the file for the output, since they may be too long
 * for a packet, and then sends the width. The worker answers with these.
 */
struct answer {
	bool finished;
	int value; /* the exit status if it has finished, else the percentage or -1 */
};

static int browser_socket; /* in the worker */

static void empty(int file)
{
	if (!ftruncate(file, 0))
		lseek(file, 0, SEEK_SET);
}

/* Leaves the file empty. */
static GString *take_contents(int file)
{
	GString *text = g_string_new(NULL);
	struct stat state;

	if (!fstat(file, &state))
		g_string_set_size(text, state.st_size);
	g_string_truncate(text, MAX(pread(file, text->str, text->len, 0), 0));
	empty(file);
	return text;
}

static void send_progress(uint64_t done, uint64_t total)
{
	static int last;
	struct answer answer = { .value = done < total ? (int)(100 * done / total) : -1 };

	if (answer.value != last)
		send(browser_socket, &answer, sizeof(answer), MSG_DONTWAIT);
	last = answer.value;
}

static int run_command(void)
{
	g_autoptr(GString) words = take_contents(STDOUT_FILENO);
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	int status;

	/* What is kept of a binary may point at an argument. */
	for (const char *at = words->str; at < words->str + words->len; at = after_string(at))
		g_ptr_array_add(argv, (char *)g_intern_string(at));
	g_ptr_array_add(argv, NULL);
	status = command_find(argv->pdata[0])->run((int)argv->len - 1, (char **)argv->pdata);
	if (fflush(stdout) || ferror(stdout))
		exit(fail("give a --limit", "cannot keep the rows: %m"));
	return status;
}

static G_GNUC_NORETURN void serve(const struct worker *worker, int socket)
{
	size_t width;

	screen_forget();
	/* Ctrl-C and Ctrl-Z are the browser's. */
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(worker->output, STDOUT_FILENO);
	dup2(worker->messages, STDERR_FILENO);
	browser_socket = socket;
	default_writer = &lines_writer;
	progress_redirect(send_progress);
	shared_keep_all(true);
	while (recv(socket, &width, sizeof(width), 0) == sizeof(width)) {
		struct answer answer = { .finished = true };

		terminal_assume_width(width);
		answer.value = run_command();
		send(socket, &answer, sizeof(answer), 0);
	}
	_exit(EXIT_SUCCESS);
}

static void close_files(struct worker *worker)
{
	close(worker->socket);
	close(worker->output);
	close(worker->messages);
	*worker = (struct worker){ 0 };
}

static int spawn(struct worker *worker)
{
	int sockets[2] = { -1, -1 }, error = 0;

	worker->output = memfd_create("zibs-lines", MFD_CLOEXEC);
	worker->messages = memfd_create("zibs-messages", MFD_CLOEXEC);
	if (worker->output < 0 || worker->messages < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets))
		worker->pid = -1;
	else
		worker->pid = fork();
	if (!worker->pid) {
		close(sockets[0]);
		serve(worker, sockets[1]);
	}
	worker->socket = sockets[0];
	if (worker->pid < 0) {
		error = -errno;
		close_files(worker);
	}
	close(sockets[1]);
	return error;
}

void worker_release(struct worker *worker)
{
	if (!worker->pid)
		return;
	kill(worker->pid, SIGKILL);
	while (waitpid(worker->pid, NULL, 0) < 0 && errno == EINTR)
		;
	close_files(worker);
}

void worker_cancel(struct worker *worker)
{
	if (worker->busy)
		worker_release(worker);
}

int worker_start(struct worker *worker, const struct request *request, size_t width)
{
	g_auto(GStrv) words = request_words(request);
	int error;

	/* An idle one can have been killed, as when memory runs out. */
	if (worker->pid && waitpid(worker->pid, NULL, WNOHANG))
		close_files(worker);
	worker_cancel(worker);
	error = worker->pid ? 0 : spawn(worker);
	for (char **word = words; *word && !error; word++)
		if (dprintf(worker->output, "%s%c", *word, '\0') < 0)
			error = -errno;
	if (!error && send(worker->socket, &width, sizeof(width), MSG_NOSIGNAL) < 0)
		error = -errno;
	if (error)
		worker_release(worker);
	worker->busy = !error;
	worker->percent = -1;
	return error;
}

/* Return: its exit status, which is never 0. */
static int reap(const struct worker *worker)
{
	int status = 0;

	waitpid(worker->pid, &status, 0);
	if (WIFSIGNALED(status))
		dprintf(worker->messages, "zibs: the command was ended by a signal: %s\n",
			strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status) ?: EXIT_FAILURE;
}

bool worker_poll(struct worker *worker, struct worker_result *result)
{
	struct answer answer = { 0 };
	ssize_t size;

	if (!worker->busy)
		return false;
	while ((size = recv(worker->socket, &answer, sizeof(answer), MSG_DONTWAIT)) > 0 &&
	       !answer.finished)
		worker->percent = answer.value;
	if (size < 0 && errno == EAGAIN)
		return false;
	worker->busy = false;
	result->status = answer.finished ? answer.value : reap(worker);
	result->messages = g_string_free(take_contents(worker->messages), FALSE);
	result->packed = result->status ? NULL : take_contents(worker->output);
	empty(worker->output);
	if (!answer.finished)
		close_files(worker);
	return true;
}
