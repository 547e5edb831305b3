// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "counters/stat/instances.h"
#include "lib/errors.h"
#include "lib/sampler/cgroups.h"
#include "lib/sampler/sysfile.h"

static const struct stat_caps *caps_of(const struct stat_instances *instances)
{
	return instances->plan->catalog->caps;
}

static struct stat_place *find_place(struct stat_instances *instances, int number)
{
	struct stat_place *place = g_hash_table_lookup(instances->places, GINT_TO_POINTER(number));

	if (!place) {
		place = g_memdup2(&STAT_PLACE(instances->split), sizeof(*place));
		g_hash_table_insert(instances->places, GINT_TO_POINTER(number), place);
	}
	return place;
}

static struct stat_place *place_of_cpu(struct stat_instances *instances, int cpu)
{
	const struct zibs_cpu_place *at;
	struct stat_place *place;

	if (cpu < 0 || (uint32_t)cpu >= instances->topology.count ||
	    instances->split == STAT_SCOPE_THREAD)
		return NULL;
	at = &instances->topology.places[cpu];
	place = find_place(instances, instances->split == STAT_SCOPE_CORE ? at->core : at->socket);
	place->socket = at->socket;
	place->core = instances->split == STAT_SCOPE_CORE ? at->core : -1;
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

/* *@instance is NULL if the task or CPU has just gone. */
static int add_instance(struct stat_instances *instances, const struct stat_group *group,
			struct zibs_perf_aim aim, struct stat_place *place,
			struct stat_instance **instance, struct zibs_error *err)
{
	int ret;

	*instance = NULL;
	ret = stat_instance_open(caps_of(instances), group, aim, instance);
	if (ret)
		return ret == -ESRCH || (ret == -ENODEV && aim.cpu >= 0) ? 0 :
									   fail_open(ret, aim, err);
	(*instance)->place = place;
	g_ptr_array_add(instances->all, *instance);
	return 0;
}

static int open_spot(struct stat_instances *instances, struct zibs_perf_aim aim,
		     struct stat_place *place, struct zibs_error *err)
{
	bool task_on_cpu = aim.pid >= 0 && !aim.cgroup && aim.cpu >= 0;
	struct stat_instance *clock = NULL;
	guint first = instances->all->len;
	int ret = 0;

	if (task_on_cpu || instances->split == STAT_SCOPE_THREAD)
		ret = add_instance(instances, NULL, aim, place, &clock, err);
	for (guint i = 0; !ret && i < instances->plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(instances->plan, i);
		struct stat_instance *instance = NULL;

		if (!stat_plan_counts_group(instances->plan, i))
			continue;
		if (group->events[0]->source == STAT_SOURCE_KERNEL ||
		    (group->events[0]->source == STAT_SOURCE_CORE && !instances->no_core))
			ret = add_instance(instances, group, aim, place, &instance, err);
		if (instance && task_on_cpu)
			instance->clock = clock;
	}
	for (guint i = first; instances->started && i < instances->all->len; i++)
		stat_instance_enable(instances->all->pdata[i]);
	return ret;
}

static int open_on_cpus(struct stat_instances *instances, struct zibs_perf_aim aim,
			struct stat_place *thread, struct zibs_error *err)
{
	int ret = 0;

	for_each_cpu(cpu, &instances->cpus) {
		aim.cpu = (int)cpu;
		ret = ret   ?:
			      open_spot(instances, aim, thread ?: place_of_cpu(instances, aim.cpu),
					err);
	}
	return ret;
}

static int open_task(struct stat_instances *instances, pid_t tid, bool inherit,
		     struct stat_place *thread, struct zibs_error *err)
{
	struct zibs_perf_aim aim = { tid, -1, .inherit = inherit,
				     .on_exec = instances->on_exec && !instances->started };

	if (instances->target.cpus_named || instances->topology.count)
		return open_on_cpus(instances, aim, thread, err);
	return open_spot(instances, aim, thread, err);
}

/* The first @inheriting are those of the target's processes; the threads that it names follow. */
static int list_threads(const struct stat_instances *instances, struct zibs_tasks *threads,
			size_t *inheriting, struct zibs_error *err)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_target_has_tasks(&instances->target) ?
			  zibs_target_trees(&instances->target, &processes) :
			  zibs_target_processes(&instances->target, &processes);

	for (size_t i = 0; !ret && i < processes.count; i++)
		ret = zibs_tasks_add_threads(threads, processes.ids[i]);
	zibs_tasks_release(&processes);
	*inheriting = threads->count;
	for (size_t i = 0; !ret && i < instances->target.tids.count; i++)
		ret = zibs_tasks_add(threads, instances->target.tids.ids[i]);
	return ret ? zibs_fail_memory(err) : 0;
}

static int open_total(struct stat_instances *instances, pid_t tid, bool inherit,
		      struct zibs_error *err)
{
	struct zibs_perf_aim aim = { tid, -1, .inherit = inherit, .on_exec = instances->on_exec };
	struct stat_instance *instance = NULL;
	int ret = instances->target.cpus_named ?
			  0 :
			  add_instance(instances, NULL, aim, NULL, &instance, err);

	if (instance)
		g_ptr_array_add(instances->totals, instance);
	return ret;
}

static int open_tasks(struct stat_instances *instances, struct zibs_error *err)
{
	struct zibs_tasks threads = { 0 };
	size_t inheriting;
	int ret = list_threads(instances, &threads, &inheriting, err);

	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = instances->split == STAT_SCOPE_THREAD ?
			      open_total(instances, threads.ids[i], i < inheriting, err) :
			      open_task(instances, threads.ids[i], i < inheriting, NULL, err);
	zibs_tasks_release(&threads);
	return ret;
}

static int follow_thread(struct stat_instances *instances, pid_t tid, struct zibs_error *err)
{
	struct stat_place *place = find_place(instances, tid);
	char name[ZIBS_COMM_SIZE];

	place->tid = tid;
	if (zibs_task_comm(tid, name))
		place->name = g_intern_string(name);
	if (zibs_tasks_has(&instances->found, tid))
		return 0;
	if (zibs_tasks_add(&instances->found, tid))
		return zibs_fail_memory(err);
	return open_task(instances, tid, false, place, err);
}

/* An orphan is no longer among the descendants, and still counts. */
static void let_go(struct stat_instances *instances, const struct zibs_tasks *listed)
{
	for (guint i = 0; i < instances->all->len; i++) {
		struct stat_instance *instance = instances->all->pdata[i];

		if (instance->place && (instance->perf[0].opened || instance->perf[1].opened) &&
		    !zibs_tasks_has(listed, instance->place->tid) &&
		    !zibs_task_alive(instance->place->tid, false)) {
			stat_instance_read(instance);
			stat_instance_close(instance);
		}
	}
}

int stat_instances_follow(struct stat_instances *instances, struct zibs_error *err)
{
	struct zibs_tasks threads = { 0 };
	size_t inheriting;
	int ret;

	if (instances->split != STAT_SCOPE_THREAD || caps_of(instances)->no_perf)
		return 0;
	ret = list_threads(instances, &threads, &inheriting, err);
	if (!ret)
		let_go(instances, &threads);
	for (size_t i = 0; !ret && i < threads.count; i++)
		ret = follow_thread(instances, threads.ids[i], err);
	zibs_tasks_release(&threads);
	return ret;
}

static bool is_by_core(const struct stat_instances *instances, const struct zibs_cpuset *cpus)
{
	uint32_t count = zibs_cpuset_count(cpus);

	for (uint32_t cpu = 0; cpu < instances->topology.count; cpu++) {
		if (instances->topology.places[cpu].core >= (int32_t)count)
			return false;
	}
	return true;
}

/* A socket's counter is read on one of its cores, and is not that core's. */
static int open_wide(struct stat_instances *instances, const struct stat_group *group,
		     struct zibs_error *err)
{
	struct zibs_cpuset cpus;
	bool own_cpus = stat_event_cpus(group->events[0], &cpus);
	bool placed =
		!own_cpus || instances->split != STAT_SCOPE_CORE || is_by_core(instances, &cpus);
	g_autoptr(GArray) types = stat_event_types(group->events[0]);
	struct stat_instance *instance;
	int ret = 0;

	if (!own_cpus)
		cpus = instances->cpus;
	for_each_cpu(cpu, &cpus) {
		struct stat_place *place = placed ? place_of_cpu(instances, (int)cpu) : NULL;

		for (guint i = 0; !ret && i < types->len; i++) {
			struct zibs_perf_aim aim = { -1, (int)cpu,
						     g_array_index(types, uint32_t, i) };

			ret = add_instance(instances, group, aim, place, &instance, err);
		}
	}
	return ret;
}

static int open_target(struct stat_instances *instances, struct zibs_error *err)
{
	int cgroup = instances->target.cgroup_fd;
	int ret = 0;

	if (zibs_target_has_tasks(&instances->target))
		ret = open_tasks(instances, err);
	else if (instances->split != STAT_SCOPE_THREAD)
		ret = open_on_cpus(instances,
				   (struct zibs_perf_aim){ cgroup, .cgroup = cgroup >= 0 }, NULL,
				   err);
	for (guint i = 0; !ret && i < instances->plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(instances->plan, i);

		if (group->events[0]->source == STAT_SOURCE_CPUS)
			ret = open_wide(instances, group, err);
	}
	return ret ?: stat_instances_follow(instances, err);
}

int stat_instances_open(struct stat_instances *instances, const struct zibs_sampler_opts *aim,
			struct zibs_error *err)
{
	int ret = zibs_target_init(&instances->target, aim, err);

	instances->all = g_ptr_array_new_with_free_func(stat_instance_free);
	instances->totals = g_ptr_array_new();
	instances->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (ret)
		return ret;
	if (zibs_target_online_cpus(&instances->target, &instances->cpus))
		return zibs_fail_memory(err);
	if ((instances->split == STAT_SCOPE_SOCKET || instances->split == STAT_SCOPE_CORE) &&
	    (zibs_topology_read(&instances->topology) || !instances->topology.count))
		return zibs_fail(err, -ENOENT, "mount -t sysfs none /sys",
				 "cannot tell which CPU is in which core and socket");
	return caps_of(instances)->no_perf ? 0 : open_target(instances, err);
}

void stat_instances_release(struct stat_instances *instances)
{
	g_ptr_array_unref(instances->all);
	g_ptr_array_unref(instances->totals);
	g_hash_table_unref(instances->places);
	zibs_tasks_release(&instances->found);
	zibs_topology_release(&instances->topology);
	zibs_target_release(&instances->target);
}

void stat_instances_start(struct stat_instances *instances)
{
	for (guint i = 0; i < instances->all->len; i++)
		stat_instance_enable(instances->all->pdata[i]);
	instances->started = true;
	stat_instances_read(instances);
	stat_instances_mark(instances, STAT_SINCE_START);
	stat_instances_mark(instances, STAT_SINCE_INTERVAL);
}

void stat_instances_read(struct stat_instances *instances)
{
	for (guint i = 0; i < instances->all->len; i++)
		stat_instance_read(instances->all->pdata[i]);
}

void stat_instances_mark(struct stat_instances *instances, enum stat_since since)
{
	for (guint i = 0; i < instances->all->len; i++) {
		struct stat_instance *instance = instances->all->pdata[i];

		instance->marks[since] = instance->now;
	}
}

double stat_instances_coverage(const struct stat_instances *instances)
{
	double found_ns = 0, total_ns = 0;

	for (guint i = 0; i < instances->all->len; i++) {
		const struct stat_instance *instance = instances->all->pdata[i];

		if (!instance->group && instance->place)
			found_ns += (double)stat_instance_running_ns(instance, STAT_SINCE_START);
	}
	for (guint i = 0; i < instances->totals->len; i++)
		total_ns += (double)stat_instance_running_ns(instances->totals->pdata[i],
							     STAT_SINCE_START);
	return total_ns ? found_ns / total_ns : NAN;
}

double stat_instances_task_ns(const struct stat_instances *instances)
{
	double most_ns = NAN;

	for (guint i = 0; i < instances->all->len; i++) {
		const struct stat_instance *instance = instances->all->pdata[i];

		if (instance->perf[0].aim.pid >= 0 && instance->now.count)
			most_ns = fmax(most_ns, (double)instance->now.enabled_ns);
	}
	return most_ns;
}
