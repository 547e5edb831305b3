// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What zibs can see of a HotSpot JVM. It prints "ready", and then what is done to it, until
 * SIGTERM. It maps ./libjvm.so and ./libjli.so, if they exist. Its argument may be:
 *
 *   xrs        it has no signal dispatcher
 *   traced     a child traces it
 *   deaf       it never opens its socket
 *   listening  it opens its socket at once
 *   slow       the same, but it leaves the first request unanswered, and runs generated code
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *mode;

static int is(const char *name)
{
	return !strcmp(mode, name);
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

/* Without samples in such code, zibs needs no map when the recording ends. */
static void *run_generated(void *unused)
{
	/* mov $1 << 20, %ecx; 1: dec %ecx; jnz 1b; ret */
	static const unsigned char loop[] = { 0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 };
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, loop, sizeof(loop));
	while (!usleep(20000))
		((void (*)(void))code)();
	return NULL;
}

static void start(const char *name, void *(*body)(void *), void *arg)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, arg) || pthread_setname_np(thread, name))
		abort();
}

static void *serve(void *listener)
{
	int ignore = is("slow"), fd;
	char request[64];

	while ((fd = accept(*(int *)listener, NULL, NULL)) >= 0) {
		while (recv(fd, request, sizeof(request), 0) > 0 && ignore)
			;
		puts(ignore ? "given up on" : "asked");
		send(fd, "0\n", 2, MSG_NOSIGNAL);
		close(fd);
		ignore = 0;
	}
	return NULL;
}

static void start_listener(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	static int fd;

	fd = socket(AF_UNIX, SOCK_STREAM, 0);
	snprintf(address.sun_path, sizeof(address.sun_path), "/tmp/.java_pid%d", getpid());
	unlink(address.sun_path);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, 5))
		abort();
	start("Attach Listener", serve, &fd);
}

static void be_traced(void)
{
	int done[2];
	char byte;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (pipe(done))
		abort();
	if (!fork()) {
		if (ptrace(PTRACE_SEIZE, getppid(), NULL, NULL))
			puts("untraceable");
		close(done[1]);
		_exit(wait(NULL) < 0);
	}
	close(done[1]);
	if (read(done[0], &byte, 1))
		abort();
}

static void map(const char *library)
{
	int fd = open(library, O_RDONLY);

	if (fd >= 0 && mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		abort();
}

int main(int argc, char **argv)
{
	sigset_t signals;

	mode = argc > 1 ? argv[1] : "";
	setlinebuf(stdout);
	sigemptyset(&signals);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	/* It never runs, but /proc shows that there is a handler. */
	signal(SIGQUIT, _exit);
	if (is("traced"))
		be_traced();
	map("libjvm.so");
	map("libjli.so");
	start("VM Thread", idle, NULL);
	start(is("xrs") ? "other" : "Signal Dispatch", idle, NULL);
	start("Service Thread", idle, NULL);
	if (is("listening") || is("slow"))
		start_listener();
	if (is("slow"))
		start("main", run_generated, NULL);
	puts("ready");
	for (int number; (number = sigwaitinfo(&signals, NULL)) != SIGTERM;) {
		if (number != SIGQUIT)
			continue;
		puts("signalled");
		if (!is("deaf"))
			start_listener();
	}
	return 0;
}
