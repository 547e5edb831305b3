// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/escapes.h"
#include "record/sysfile.h"
#include "util.h"

struct zibs_escape {
	pid_t pid;
	bool looked_at;
	bool busy;	  /* it ran before the last look */
	uint64_t time_ns; /* of the last look, or else of the escape */
	uint64_t cpu_ns;  /* of it and its descendants by then */
};

int zibs_escapes_add(struct zibs_escapes *escapes, pid_t pid, uint64_t time_ns)
{
	if (zibs_array_reserve(&escapes->loose, &escapes->loose_capacity, escapes->loose_count + 1,
			       sizeof(*escapes->loose)))
		return -ENOMEM;
	escapes->loose[escapes->loose_count++] =
		(struct zibs_escape){ .pid = pid, .busy = true, .time_ns = time_ns };
	escapes->latest_ns = time_ns;
	return 0;
}

/* Fields 16 and 17 of its stat file, which follow a name that may hold anything. */
static uint64_t reaped_cpu_ns(pid_t pid)
{
	uint64_t ticks;
	char text[1024];
	char *at = NULL;

	if (zibs_sysfile_read(text, sizeof(text), "/proc/%d/stat", pid) > 0)
		at = strrchr(text, ')');
	for (int field = 2; at && field < 16; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	ticks = strtoull(at, &at, 10);
	return (ticks + strtoull(at, NULL, 10)) * (NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
}

/* Any user may read these clocks. Return: the threads of @pid and its descendants; 0 if it is gone.
 */
static size_t read_family(pid_t pid, uint64_t *cpu_ns)
{
	struct zibs_tasks processes = { 0 }, threads = { 0 };
	size_t count;

	*cpu_ns = 0;
	if (!zibs_tasks_add(&processes, pid))
		zibs_tasks_add_descendants(&processes);
	for (size_t i = 0; i < processes.count; i++) {
		struct timespec time;
		clockid_t clock;

		if (clock_getcpuclockid(processes.ids[i], &clock) || clock_gettime(clock, &time))
			continue;
		*cpu_ns += zibs_timespec_ns(&time) + reaped_cpu_ns(processes.ids[i]);
		zibs_tasks_add_threads(&threads, processes.ids[i]);
	}
	/* /proc may hide other users' processes. */
	count = *cpu_ns ? MAX(threads.count, 1) : 0;
	zibs_tasks_release(&processes);
	zibs_tasks_release(&threads);
	return count;
}

/* Return: whether it still runs. @unseen_ns gets its CPU time since the last look. */
static bool measure(struct zibs_escape *escape, uint64_t *unseen_ns)
{
	uint64_t now_ns = zibs_now_ns(), passed_ns = now_ns - escape->time_ns, cpu_ns;
	size_t threads = read_family(escape->pid, &cpu_ns);

	/* Its clock went with it. It is taken to have run until now, unless it was idle. */
	if (!threads) {
		*unseen_ns = escape->busy ? passed_ns : 0;
		return false;
	}
	*unseen_ns = MAX(cpu_ns, escape->cpu_ns) - escape->cpu_ns;
	/* The first reading includes what it did before the exec. */
	if (!escape->looked_at)
		*unseen_ns = MIN(*unseen_ns, passed_ns * threads);
	*escape = (struct zibs_escape){ escape->pid, true, *unseen_ns, now_ns,
					MAX(cpu_ns, escape->cpu_ns) };
	return true;
}

void zibs_escapes_look(struct zibs_escapes *escapes, bool sampling, zibs_recapture_fn fn, void *arg)
{
	for (size_t i = 0; i < escapes->loose_count;) {
		struct zibs_escape escape = escapes->loose[i];
		bool fresh = !escape.looked_at;
		bool caught = fresh && !fn(escape.pid, escape.time_ns, arg);
		uint64_t unseen_ns;
		bool runs = measure(&escape, &unseen_ns);

		escapes->count += fresh;
		escapes->unseen_ns += sampling ? unseen_ns : 0;
		if (runs && !caught)
			escapes->loose[i++] = escape;
		else
			escapes->loose[i] = escapes->loose[--escapes->loose_count];
	}
}

void zibs_escapes_release(struct zibs_escapes *escapes)
{
	free(escapes->loose);
}
