// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A runtime in miniature. It follows the steps on its command line:
 *
 *   map=NAME    puts a loop in its one page of code, and lists it in /tmp/perf-PID.map
 *   dump=NAME   the same, in ./jit-PID.dump, with lines 7 and 8 of ./loop.js
 *   move        moves the loop further into the page, and says so in the dump
 *   run=TAG     runs the loop for a while, in a thread named TAG, so that samples tell the truth
 *   pause       until zibs has looked at the map as it is now
 *   fork        the child goes on up to "exit", and then the parent goes on from there
 *   exec        starts anew with the remaining steps
 *   wait=FILE   until that exists
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE ((void *)0x70000000)
#define PUT(type, ...) fwrite((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }), 1, dump)

/* mov $1 << 20, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char loop[] = { 0xb9, 0, 0, 0x10, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3 };
static char *code = PAGE;
static FILE *dump;

static const char *map_path(void)
{
	static char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	return path;
}

/* zibs opens the map anew now and then, which older kernels report twice. */
static void await_looks(void)
{
	int fd = inotify_init1(IN_CLOEXEC);
	struct inotify_event event;

	alarm(60);
	inotify_add_watch(fd, map_path(), IN_OPEN);
	for (int opens = 0; opens < 3; opens++) {
		if (read(fd, &event, sizeof(event)) < 0)
			abort();
	}
	alarm(0);
	close(fd);
}

static void list_in_map(const char *name)
{
	FILE *file = fopen(map_path(), "a");

	fprintf(file, "%lx %zx %s\n", (unsigned long)code, sizeof(loop), name);
	fclose(file);
	puts(map_path());
	fflush(stdout);
}

static void begin_record(uint32_t kind, size_t size)
{
	struct timespec now;

	if (!dump) {
		char path[64];

		snprintf(path, sizeof(path), "jit-%d.dump", getpid());
		dump = fopen(path, "w+");
		if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) ==
		    MAP_FAILED)
			abort();
		PUT(uint32_t, 0x4a695444, 1, 40, 62, 0, getpid(), 0, 0, 0, 0);
	}
	clock_gettime(CLOCK_MONOTONIC, &now);
	PUT(uint32_t, kind, 16 + size);
	PUT(uint64_t, now.tv_sec * 1000000000ULL + now.tv_nsec);
}

static void list_in_dump(const char *name)
{
	uint64_t at = (uintptr_t)code;

	begin_record(2, 16 + 2 * (16 + sizeof("loop.js")));
	PUT(uint64_t, at, 2, at, 7);
	fwrite("loop.js", sizeof("loop.js"), 1, dump);
	PUT(uint64_t, at + 5, 8);
	fwrite("loop.js", sizeof("loop.js"), 1, dump);
	begin_record(0, 40 + strlen(name) + 1 + sizeof(loop));
	PUT(uint64_t, 0, at, at, sizeof(loop), 1);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(loop, sizeof(loop), 1, dump);
	fflush(dump);
}

static void move(void)
{
	uint64_t from = (uintptr_t)code;

	code = memcpy(code + 64, loop, sizeof(loop));
	begin_record(1, 48);
	PUT(uint64_t, 0, from + 64, from, from + 64, sizeof(loop), 1);
	fflush(dump);
}

static void run(const char *tag)
{
	clock_t end = clock() + CLOCKS_PER_SEC / 25;

	prctl(PR_SET_NAME, tag);
	while (clock() < end)
		((void (*)(void))code)();
}

/* Return: the last step that was taken. */
static char **run_child(char **step)
{
	if (!fork())
		return step;
	wait(NULL);
	while (strcmp(*step, "exit") != 0)
		step++;
	return step;
}

int main(int argc, char **argv)
{
	if (argc < 2 || mmap(PAGE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != PAGE)
		return 1;
	memcpy(code, loop, sizeof(loop));
	for (char **step = argv + 1; *step && strcmp(*step, "exit") != 0; step++) {
		const char *value = strchr(*step, '=');

		if (!strncmp(*step, "map=", 4))
			list_in_map(value + 1);
		else if (!strncmp(*step, "dump=", 5))
			list_in_dump(value + 1);
		else if (!strncmp(*step, "run=", 4))
			run(value + 1);
		else if (!strcmp(*step, "move"))
			move();
		else if (!strcmp(*step, "pause"))
			await_looks();
		else if (!strcmp(*step, "fork"))
			step = run_child(step);
		else if (!strcmp(*step, "exec"))
			execv("/proc/self/exe", step);
		while (!strncmp(*step, "wait=", 5) && access(value + 1, F_OK))
			usleep(10000);
	}
	return 0;
}
