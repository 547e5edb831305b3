// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * swap STEP...: runs code from several files at one address, and prints a line for each stretch
 * that it ran there: its pid, the file, and the times of the start and the end. Each file must be
 * a copy of this program.
 *
 *   run=FILE      maps the file there unless it is there already, and runs it for 10 ms of CPU time
 *   await=FILE    runs the present one now and then, until that file has grown twice
 *   churn=N       makes a page writable and executable in turn, N times
 *   stop=PID, cont=PID   sends that signal
 *   name=NAME     renames itself
 *   repeat=N      goes back to the first step, until it has been here N times
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CODE_BYTES 65536
#define RUN_NS 10000000

/* The linker's name for the start of the file. In the text, addresses follow offsets. */
extern const char __ehdr_start[]; /* NOLINT(*-reserved-identifier,cert-dcl*) */

static char *code;
static const char *present = "";

/* It refers to nothing, so it runs at any address. */
static __attribute__((noinline)) void spin(void)
{
	for (volatile int i = 0; i < 100000; i++)
		continue;
}

static unsigned long long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void run(const char *file)
{
	unsigned long long start_ns, until_ns;
	void (*copy)(void);

	if (strcmp(file, present) != 0) {
		int fd = open(file, O_RDONLY);

		code = mmap(code, CODE_BYTES, PROT_READ | PROT_EXEC,
			    MAP_PRIVATE | (code ? MAP_FIXED : 0), fd, 0);
		if (code == MAP_FAILED)
			err(1, "%s", file);
		close(fd);
		present = file;
	}
	copy = (void (*)(void))(code + ((uintptr_t)spin - (uintptr_t)__ehdr_start));
	start_ns = clock_ns(CLOCK_MONOTONIC);
	until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + RUN_NS;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		copy();
	printf("%d %s %llu %llu\n", getpid(), file, start_ns, clock_ns(CLOCK_MONOTONIC));
}

static void await(const char *file)
{
	struct stat status;
	off_t size = -1;

	for (int changes = 0; changes < 3; size = status.st_size) {
		run(present);
		usleep(100000);
		if (stat(file, &status))
			err(1, "%s", file);
		changes += status.st_size != size;
	}
}

static void churn(long count)
{
	static char *page;

	page = page ?: mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (count--) {
		mprotect(page, 1, PROT_READ | PROT_WRITE);
		mprotect(page, 1, PROT_READ | PROT_EXEC);
	}
}

int main(int argc, char **argv)
{
	long rounds = 0;

	setlinebuf(stdout);
	for (int at = 1; at < argc; at++) {
		const char *step = argv[at], *value = strchrnul(step, '=') + !!strchr(step, '=');
		long number = strtol(value, NULL, 10);

		if (!strncmp(step, "run=", 4))
			run(value);
		else if (!strncmp(step, "await=", 6))
			await(value);
		else if (!strncmp(step, "churn=", 6))
			churn(number);
		else if (!strncmp(step, "stop=", 5) && number > 0)
			kill((pid_t)number, SIGSTOP);
		else if (!strncmp(step, "cont=", 5) && number > 0)
			kill((pid_t)number, SIGCONT);
		else if (!strncmp(step, "name=", 5))
			prctl(PR_SET_NAME, value);
		else if (!strncmp(step, "repeat=", 7))
			at = ++rounds < number ? 0 : at;
		else
			errx(2, "%s is no step", step);
	}
	return 0;
}
