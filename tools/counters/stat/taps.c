// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/stat/taps.h"
#include "errors.h"
#include "record/cgroups.h"
#include "record/sysfile.h"

static const struct stat_machine *machine_of(const struct stat_taps *taps)
{
	return taps->plan->catalog->machine;
}

static struct stat_place *find_place(struct stat_taps *taps, int number)
{
	struct stat_place *place = g_hash_table_lookup(taps->places, GINT_TO_POINTER(number));

	if (!place) {
		place = g_memdup2(&STAT_PLACE(taps->split), sizeof(*place));
		g_hash_table_insert(taps->places, GINT_TO_POINTER(number), place);
	}
	return place;
}

static struct stat_place *place_of_cpu(struct stat_taps *taps, int cpu)
{
	const struct zibs_cpu_place *at;
	struct stat_place *place;

	if (cpu < 0 || (uint32_t)cpu >= taps->topology.count || taps->split == STAT_SCOPE_THREAD)
		return NULL;
	at = &taps->topology.places[cpu];
	place = find_place(taps, taps->split == STAT_SCOPE_CORE ? at->core : at->socket);
	place->socket = at->socket;
	place->core = taps->split == STAT_SCOPE_CORE ? at->core : -1;
	return place;
}

static int fail_open(int code, struct zibs_perf_aim aim, struct zibs_error *err)
{
	bool of_task = aim.pid >= 0 && !aim.cgroup;

	if (zibs_is_denial(code) && of_task)
		return zibs_fail(err, code, "run as its owner, or as root",
				 "no permission to count task %d", aim.pid);
	if (zibs_is_denial(code))
		return zibs_fail(
			err, code,
			"run as root, or `sudo sysctl kernel.perf_event_paranoid=0`; a command or a -p of your own needs neither",
			"no permission to count whole CPUs or a cgroup");
	if (code == -ENOENT && aim.cgroup)
		return zibs_cgroup_fail_without_perf(aim.pid, err);
	return zibs_fail(err, code,
			 code == -EMFILE ? "raise `ulimit -n`, or ask for fewer events" : NULL,
			 "perf cannot open the events: %s", g_strerror(-code));
}

/* *@tap is NULL if the task or CPU has just gone. */
static int add_tap(struct stat_taps *taps, const struct stat_group *group, struct zibs_perf_aim aim,
		   struct stat_place *place, struct stat_tap **tap, struct zibs_error *err)
{
	int ret;

	*tap = NULL;
	ret = stat_tap_open(machine_of(taps), group, aim, tap);
	if (ret)
		return ret == -ESRCH || (ret == -ENODEV && aim.cpu >= 0) ? 0 :
									   fail_open(ret, aim, err);
	(*tap)->place = place;
	g_ptr_array_add(taps->all, *tap);
	return 0;
}

static int open_spot(struct stat_taps *taps, struct zibs_perf_aim aim, struct stat_place *place,
		     struct zibs_error *err)
{
	bool task_on_cpu = aim.pid >= 0 && !aim.cgroup && aim.cpu >= 0;
	struct stat_tap *clock = NULL;
	guint first = taps->all->len;
	int ret = 0;

	if (task_on_cpu || taps->split == STAT_SCOPE_THREAD)
		ret = add_tap(taps, NULL, aim, place, &clock, err);
	for (guint i = 0; !ret && i < taps->plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(taps->plan, i);
		struct stat_tap *tap = NULL;

		if (group->events[0]->source == STAT_SOURCE_KERNEL ||
		    (group->events[0]->source == STAT_SOURCE_CORE && !taps->no_core))
			ret = add_tap(taps, group, aim, place, &tap, err);
		if (tap && task_on_cpu)
			tap->clock = clock;
	}
	for (guint i = first; taps->started && i < taps->all->len; i++)
		stat_tap_enable(taps->all->pdata[i]);
	return ret;
}

static int open_on_cpus(struct stat_taps *taps, struct zibs_perf_aim aim, struct stat_place *thread,
			struct zibs_error *err)
{
	int ret = 0;

	for_each_cpu(cpu, &taps->cpus) {
		aim.cpu = (int)cpu;
		ret = ret ?: open_spot(taps, aim, thread ?: place_of_cpu(taps, aim.cpu), err);
	}
	return ret;
}

static int open_task(struct stat_taps *taps, pid_t tid, bool inherit, struct stat_place *thread,
		     struct zibs_error *err)
{
	struct zibs_perf_aim aim = { tid, -1, .inherit = inherit,
				     .on_exec = taps->on_exec && !taps->started };

	if (taps->target.cpus_named || taps->topology.count)
		return open_on_cpus(taps, aim, thread, err);
	return open_spot(taps, aim, thread, err);
}

/* The first @inheriting are those of the target's processes; the threads that it names follow. */
static int list_threads(const struct stat_taps *taps, struct zibs_tasks *threads,
			size_t *inheriting, struct zibs_error *err)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_target_has_tasks(&taps->target) ?
			  zibs_target_trees(&taps->target, &processes) :
			  zibs_target_processes(&taps->target, &processes);

	for (size_t i = 0; !ret && i < processes.count; i++)
		ret = zibs_tasks_add_threads(threads, processes.ids[i]);
	zibs_tasks_release(&processes);
	*inheriting = threads->count;
	for (size_t i = 0; !ret && i < taps->target.tids.count; i++)
		ret = zibs_tasks_add(threads, taps->target.tids.ids[i]);
	return ret ? zibs_fail_memory(err) : 0;
}

static int open_total(struct stat_taps *taps, pid_t tid, bool inherit, struct zibs_error *err)
{
	struct zibs_perf_aim aim = { tid, -1, .inherit = inherit, .on_exec = taps->on_exec };
	struct stat_tap *tap = NULL;
	int ret = taps->target.cpus_named ? 0 : add_tap(taps, NULL, aim, NULL, &tap, err);

	if (tap)
		g_ptr_array_add(taps->totals, tap);
	return ret;
}

static int open_tasks(struct stat_taps *taps, struct zibs_error *err)
{
	struct zibs_tasks threads = { 0 };
	size_t inheriting;
	int ret = list_threads(taps, &threads, &inheriting, err);

	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = taps->split == STAT_SCOPE_THREAD ?
			      open_total(taps, threads.ids[i], i < inheriting, err) :
			      open_task(taps, threads.ids[i], i < inheriting, NULL, err);
	zibs_tasks_release(&threads);
	return ret;
}

static int follow_thread(struct stat_taps *taps, pid_t tid, struct zibs_error *err)
{
	struct stat_place *place = find_place(taps, tid);
	char name[ZIBS_COMM_SIZE];

	place->tid = tid;
	if (zibs_task_comm(tid, name))
		place->name = g_intern_string(name);
	if (zibs_tasks_has(&taps->found, tid))
		return 0;
	if (zibs_tasks_add(&taps->found, tid))
		return zibs_fail_memory(err);
	return open_task(taps, tid, false, place, err);
}

/* An orphan is no longer among the descendants, and still counts. */
static void let_go(struct stat_taps *taps, const struct zibs_tasks *listed)
{
	for (guint i = 0; i < taps->all->len; i++) {
		struct stat_tap *tap = taps->all->pdata[i];

		if (tap->place && (tap->perf[0].opened || tap->perf[1].opened) &&
		    !zibs_tasks_has(listed, tap->place->tid) &&
		    !zibs_task_alive(tap->place->tid, false)) {
			stat_tap_read(tap);
			stat_tap_close(tap);
		}
	}
}

int stat_taps_follow(struct stat_taps *taps, struct zibs_error *err)
{
	struct zibs_tasks threads = { 0 };
	size_t inheriting;
	int ret;

	if (taps->split != STAT_SCOPE_THREAD || machine_of(taps)->no_perf)
		return 0;
	ret = list_threads(taps, &threads, &inheriting, err);
	if (!ret)
		let_go(taps, &threads);
	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = follow_thread(taps, threads.ids[i], err);
	zibs_tasks_release(&threads);
	return ret;
}

static bool is_by_core(const struct stat_taps *taps, const struct zibs_cpuset *cpus)
{
	uint32_t count = zibs_cpuset_count(cpus);

	for (uint32_t cpu = 0; cpu < taps->topology.count; cpu++) {
		if (taps->topology.places[cpu].core >= (int32_t)count)
			return false;
	}
	return true;
}

/* A socket's counter is read on one of its cores, and is not that core's. */
static int open_wide(struct stat_taps *taps, const struct stat_group *group, struct zibs_error *err)
{
	struct zibs_cpuset cpus;
	bool own_cpus = stat_event_cpus(group->events[0], &cpus);
	bool placed = !own_cpus || taps->split != STAT_SCOPE_CORE || is_by_core(taps, &cpus);
	struct stat_tap *tap;
	int ret = 0;

	if (!own_cpus)
		cpus = taps->cpus;
	for_each_cpu(cpu, &cpus)
		ret = ret   ?:
			      add_tap(taps, group, (struct zibs_perf_aim){ -1, .cpu = (int)cpu },
				      placed ? place_of_cpu(taps, (int)cpu) : NULL, &tap, err);
	return ret;
}

static int open_target(struct stat_taps *taps, struct zibs_error *err)
{
	int cgroup = taps->target.cgroup_fd;
	int ret = 0;

	if (zibs_target_has_tasks(&taps->target))
		ret = open_tasks(taps, err);
	else if (taps->split != STAT_SCOPE_THREAD)
		ret = open_on_cpus(taps, (struct zibs_perf_aim){ cgroup, .cgroup = cgroup >= 0 },
				   NULL, err);
	for (guint i = 0; !ret && i < taps->plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(taps->plan, i);

		if (group->events[0]->source == STAT_SOURCE_CPUS)
			ret = open_wide(taps, group, err);
	}
	return ret ?: stat_taps_follow(taps, err);
}

int stat_taps_open(struct stat_taps *taps, const struct zibs_sampler_opts *aim,
		   struct zibs_error *err)
{
	int ret = zibs_target_init(&taps->target, aim, err);

	taps->all = g_ptr_array_new_with_free_func(stat_tap_free);
	taps->totals = g_ptr_array_new();
	taps->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (ret)
		return ret;
	if (zibs_target_online_cpus(&taps->target, &taps->cpus))
		return zibs_fail_memory(err);
	if ((taps->split == STAT_SCOPE_SOCKET || taps->split == STAT_SCOPE_CORE) &&
	    (zibs_topology_read(&taps->topology) || !taps->topology.count))
		return zibs_fail(err, -ENOENT, "mount -t sysfs none /sys",
				 "cannot tell which CPU is in which core and socket");
	return machine_of(taps)->no_perf ? 0 : open_target(taps, err);
}

void stat_taps_release(struct stat_taps *taps)
{
	g_ptr_array_unref(taps->all);
	g_ptr_array_unref(taps->totals);
	g_hash_table_unref(taps->places);
	zibs_tasks_release(&taps->found);
	zibs_topology_release(&taps->topology);
	zibs_target_release(&taps->target);
}

void stat_taps_start(struct stat_taps *taps)
{
	for (guint i = 0; i < taps->all->len; i++)
		stat_tap_enable(taps->all->pdata[i]);
	taps->started = true;
	stat_taps_read(taps);
	stat_taps_mark(taps, STAT_SINCE_START);
	stat_taps_mark(taps, STAT_SINCE_INTERVAL);
}

void stat_taps_read(struct stat_taps *taps)
{
	for (guint i = 0; i < taps->all->len; i++)
		stat_tap_read(taps->all->pdata[i]);
}

void stat_taps_mark(struct stat_taps *taps, enum stat_since since)
{
	for (guint i = 0; i < taps->all->len; i++) {
		struct stat_tap *tap = taps->all->pdata[i];

		tap->marks[since] = tap->now;
	}
}

double stat_taps_coverage(const struct stat_taps *taps)
{
	double found_ns = 0, total_ns = 0;

	for (guint i = 0; i < taps->all->len; i++) {
		const struct stat_tap *tap = taps->all->pdata[i];

		if (!tap->group && tap->place)
			found_ns += (double)stat_tap_running_ns(tap, STAT_SINCE_START);
	}
	for (guint i = 0; i < taps->totals->len; i++)
		total_ns += (double)stat_tap_running_ns(taps->totals->pdata[i], STAT_SINCE_START);
	return total_ns ? found_ns / total_ns : NAN;
}

double stat_taps_task_ns(const struct stat_taps *taps)
{
	double most_ns = NAN;

	for (guint i = 0; i < taps->all->len; i++) {
		const struct stat_tap *tap = taps->all->pdata[i];

		if (tap->perf[0].aim.pid >= 0 && tap->now.count)
			most_ns = fmax(most_ns, (double)tap->now.enabled_ns);
	}
	return most_ns;
}
