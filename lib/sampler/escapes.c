// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/sampler/escapes.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

#define PAUSE_LAST_NS (100 * NSEC_PER_MSEC)

struct member {
	pid_t pid;
	uint64_t own_ns;
	uint64_t reaped_ns; /* of the children that it has waited for */
};

struct zibs_escape {
	pid_t pid;
	bool busy; /* it ran before the last look */
	uint64_t escaped_ns;
	uint64_t time_ns; /* of the last look, or else of the escape */
	/* It and its descendants by then, also those whose parents have gone. NULL before the
	 * first. */
	struct member *members;
	size_t member_count;
};

int zibs_escapes_add(struct zibs_escapes *escapes, pid_t pid, uint64_t time_ns)
{
	if (zibs_array_reserve(&escapes->loose, &escapes->loose_capacity, escapes->loose_count + 1,
			       sizeof(*escapes->loose)))
		return -ENOMEM;
	escapes->loose[escapes->loose_count++] = (struct zibs_escape){
		.pid = pid, .busy = true, .escaped_ns = time_ns, .time_ns = time_ns
	};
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

/* Any user may read these clocks. Return: false if it is gone. */
static bool read_member(pid_t pid, struct member *member)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return false;
	*member = (struct member){ pid, zibs_timespec_ns(&time), reaped_cpu_ns(pid) };
	return true;
}

/* @processes begins with the old members, in order. Return: the CPU time since they were read. */
static uint64_t renew_members(struct zibs_escape *escape, const struct zibs_tasks *processes)
{
	struct member *members = calloc(processes->count + 1, sizeof(*members));
	uint64_t own_ns = 0, reaped_ns = 0, ended_ns = 0;
	size_t count = 0;

	for (size_t i = 0; members && i < processes->count; i++) {
		struct member old = escape->members && i < escape->member_count ?
					    escape->members[i] :
					    (struct member){ 0 };
		struct member *member = &members[count];

		if (!read_member(processes->ids[i], member) || member->own_ns < old.own_ns) {
			ended_ns += old.own_ns + old.reaped_ns;
			continue;
		}
		own_ns += member->own_ns - old.own_ns;
		reaped_ns += MAX(member->reaped_ns, old.reaped_ns) - old.reaped_ns;
		count++;
	}
	free(escape->members);
	escape->members = members;
	escape->member_count = count;
	/* A member that has ended passes its time, which is counted already, to its parent. */
	return own_ns + MAX(reaped_ns, ended_ns) - ended_ns;
}

static size_t count_threads(const struct zibs_tasks *processes)
{
	struct zibs_tasks threads = { 0 };
	size_t count;

	for (size_t i = 0; i < processes->count; i++)
		zibs_tasks_add_threads(&threads, processes->ids[i]);
	count = threads.count;
	zibs_tasks_release(&threads);
	/* /proc may hide other users' processes. */
	return MAX(count, 1);
}

/* Return: the family's CPU time since the last look. */
static uint64_t measure(struct zibs_escape *escape)
{
	uint64_t now_ns = zibs_now_ns(), passed_ns = now_ns - escape->time_ns, unseen_ns;
	struct zibs_tasks processes = { 0 };
	bool first = !escape->members;
	int ret = first ? zibs_tasks_add(&processes, escape->pid) : 0;

	for (size_t i = 0; !first && !ret && i < escape->member_count; i++)
		ret = zibs_tasks_add(&processes, escape->members[i].pid);
	if (!ret)
		zibs_tasks_add_descendants(&processes);
	unseen_ns = renew_members(escape, &processes);
	/* The clocks went with them. The last is taken to have run until now, unless it was idle.
	 */
	if (!escape->member_count)
		unseen_ns = escape->busy ? passed_ns : 0;
	/* The first reading includes what it did before the exec. */
	if (first)
		unseen_ns = MIN(unseen_ns, passed_ns * count_threads(&processes));
	zibs_tasks_release(&processes);
	escape->busy = unseen_ns;
	escape->time_ns = now_ns;
	return unseen_ns;
}

/* Walking a family is dear. A young one is looked at often, since a daemon leaves it early. */
static bool is_due(const struct zibs_escape *escape)
{
	return zibs_now_ns() - escape->time_ns >=
	       MIN((escape->time_ns - escape->escaped_ns) / 4, PAUSE_LAST_NS);
}

void zibs_escapes_look(struct zibs_escapes *escapes, bool sampling, bool now, zibs_recapture_fn fn,
		       void *arg)
{
	size_t kept = 0;

	for (size_t i = 0; i < escapes->loose_count; i++) {
		struct zibs_escape escape = escapes->loose[i];
		bool fresh = !escape.members;
		bool caught = fresh && !fn(escape.pid, escape.time_ns, arg);
		uint64_t unseen_ns = fresh || now || is_due(&escape) ? measure(&escape) : 0;

		escapes->count += fresh;
		escapes->unseen_ns += sampling ? unseen_ns : 0;
		if (escape.member_count && !caught)
			escapes->loose[kept++] = escape;
		else
			free(escape.members);
	}
	escapes->loose_count = kept;
}

void zibs_escapes_release(struct zibs_escapes *escapes)
{
	for (size_t i = 0; i < escapes->loose_count; i++)
		free(escapes->loose[i].members);
	free(escapes->loose);
}
