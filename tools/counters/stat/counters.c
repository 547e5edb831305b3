// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <sys/resource.h>

#include "counters/stat/counters.h"
#include "lib/util.h"

/* Linux loses count of a busy socket's energy unless it is asked now and then. */
#define LONGEST_PAUSE_NS (10 * NSEC_PER_SEC)
#define LEAST_SEARCH_PAUSE_NS (2 * NSEC_PER_MSEC)
/* Looking for new threads takes at most one part in so many of a CPU. */
#define SEARCH_SHARE 25
#define GOOD_COVERAGE 0.99
/* A command also uses time before its exec, and each process after its counters have ended. */
#define UNCOUNTED_NS_MAX (10 * NSEC_PER_MSEC)
#define SHORTFALL_CODE "uncounted_time"

#define for_each_energy(energy, counters)                          \
	for (struct stat_energy * (energy) = (counters)->energies; \
	     (energy) < (counters)->energies + G_N_ELEMENTS((counters)->energies); (energy)++)

static double in_ns(struct timeval time)
{
	return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

/* Of the children that have ended: the command, and its earlier runs. */
static void read_usage(double usage[STAT_CLOCKS])
{
	struct rusage children;

	getrusage(RUSAGE_CHILDREN, &children);
	usage[STAT_CLOCK_USER] = in_ns(children.ru_utime);
	usage[STAT_CLOCK_SYSTEM] = in_ns(children.ru_stime);
	usage[STAT_CLOCK_SWITCHES] = (double)(children.ru_nvcsw + children.ru_nivcsw);
}

int stat_counters_open(struct stat_counters *counters, const struct zibs_sampler_opts *aim,
		       uint64_t interval_ns, struct zibs_error *err)
{
	int ret = stat_instances_open(&counters->instances, aim, err);

	if (ret)
		return ret;
	stat_traffic_open(&counters->traffic, counters->instances.plan, interval_ns);
	counters->pause_ns = LONGEST_PAUSE_NS;
	for_each_energy(energy, counters) {
		stat_energy_open(energy, counters->instances.plan, energy - counters->energies);
		if (energy->group)
			counters->pause_ns = MIN(counters->pause_ns, energy->sensors.period_ns);
	}
	return 0;
}

void stat_counters_release(struct stat_counters *counters)
{
	probe_counts_free(counters->probes);
	stat_instances_release(&counters->instances);
	stat_traffic_release(&counters->traffic);
	for_each_energy(energy, counters)
		stat_energy_release(energy);
}

void stat_counters_start(struct stat_counters *counters)
{
	read_usage(counters->usage);
	stat_traffic_start(&counters->traffic);
	for_each_energy(energy, counters) {
		zibs_sensors_read(&energy->sensors);
		stat_energy_mark(energy, STAT_SINCE_START);
		stat_energy_mark(energy, STAT_SINCE_INTERVAL);
	}
	/*
	 * The clock is read before perf's counters start, and after they are read. However long
	 * zibs is kept waiting, a thread then cannot seem to have run for longer than the count.
	 */
	counters->poll_ns = counters->read_ns = zibs_now_ns();
	stat_instances_start(&counters->instances);
	if (counters->probes)
		probe_counts_start(counters->probes);
	for (int since = 0; since < STAT_SINCES; since++)
		counters->marks_ns[since] = counters->read_ns;
}

static void read_counters(struct stat_counters *counters)
{
	stat_instances_read(&counters->instances);
	counters->read_ns = zibs_now_ns();
	for_each_energy(energy, counters)
		zibs_sensors_read(&energy->sensors);
}

int stat_counters_poll(struct stat_counters *counters, struct zibs_error *err)
{
	uint64_t now_ns = zibs_now_ns();
	uint64_t before_ns;
	int ret;

	stat_traffic_drain(&counters->traffic);
	if (counters->regions)
		region_counts_poll(counters->regions);
	if (counters->probes)
		probe_counts_poll(counters->probes);
	if (now_ns < counters->poll_ns)
		return 0;
	if (now_ns - counters->read_ns >= counters->pause_ns)
		read_counters(counters);
	counters->poll_ns = counters->read_ns + counters->pause_ns;
	if (counters->instances.split != STAT_SCOPE_THREAD)
		return 0;
	before_ns = zibs_thread_cpu_ns();
	ret = stat_instances_follow(&counters->instances, err);
	counters->poll_ns = now_ns + CLAMP(SEARCH_SHARE * (zibs_thread_cpu_ns() - before_ns),
					   LEAST_SEARCH_PAUSE_NS, NSEC_PER_SEC);
	return ret;
}

void stat_counters_read(struct stat_counters *counters, bool last)
{
	read_counters(counters);
	if (counters->probes && last)
		probe_counts_stop(counters->probes);
	stat_traffic_read(&counters->traffic, last);
}

static void add_clocks(const struct stat_counters *counters, const double clocks[STAT_CLOCKS],
		       struct stat_part *part)
{
	const struct stat_plan *plan = counters->instances.plan;

	for (guint i = 0; i < plan->groups->len; i++) {
		const struct stat_group *group = stat_plan_group(plan, i);
		const struct stat_event *event = group->events[0];

		if (event->source != STAT_SOURCE_CLOCK)
			continue;
		if (event->code.config[0] >= STAT_CLOCK_REGION_CALLS)
			part->counts[group->first_slot].reason =
				"only a region has it (--regions, --probe)";
		else if (event->code.config[0] == STAT_CLOCK_ELAPSED ||
			 part->place.scope == STAT_SCOPE_TOTAL)
			stat_count_add(&part->counts[group->first_slot],
				       clocks[event->code.config[0]], 1, 1);
	}
}

/*
 * The total comes first. A socket or core has a part even without an instance, for its energy and
 * traffic. A thread that did not run has none; its clock comes before its groups.
 */
static GPtrArray *add_instances(const struct stat_instances *instances, enum stat_since since)
{
	GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_place = g_hash_table_new(NULL, NULL);
	g_autoptr(GList) places = instances->split == STAT_SCOPE_THREAD ?
					  NULL :
					  g_hash_table_get_values(instances->places);

	g_ptr_array_add(parts, stat_part_new(instances->plan, STAT_PLACE(STAT_SCOPE_TOTAL)));
	for (const GList *at = places; at; at = at->next) {
		struct stat_part *part =
			stat_part_new(instances->plan, *(struct stat_place *)at->data);

		g_hash_table_insert(by_place, at->data, part);
		g_ptr_array_add(parts, part);
	}
	for (guint i = 0; i < instances->all->len; i++) {
		const struct stat_instance *instance = instances->all->pdata[i];
		struct stat_part *part = g_hash_table_lookup(by_place, instance->place);

		if (instance->place && !part && stat_instance_running_ns(instance, since)) {
			part = stat_part_new(instances->plan, *instance->place);
			g_hash_table_insert(by_place, instance->place, part);
			g_ptr_array_add(parts, part);
		}
		if (instance->group)
			stat_instance_add(instance, since, parts->pdata[0]);
		if (instance->group && part)
			stat_instance_add(instance, since, part);
	}
	return parts;
}

static bool has_note(const GArray *notes, const char *code)
{
	for (size_t i = 0; i < notes->len; i++) {
		if (!strcmp(note_at(notes, i)->code, code))
			return true;
	}
	return false;
}

/* The kernel's own account of the command's CPU time shows what its counters were not there for. */
static void note_shortfall(const struct stat_instances *instances, const double clocks[STAT_CLOCKS],
			   struct stat_result *result)
{
	double used_ns = clocks[STAT_CLOCK_USER] + clocks[STAT_CLOCK_SYSTEM];
	double missed_ns = used_ns - stat_instances_task_ns(instances);

	/* Of several runs, the first speaks for all. */
	if (!instances->on_exec ||
	    !(missed_ns > fmax(UNCOUNTED_NS_MAX, (1 - GOOD_COVERAGE) * used_ns)) ||
	    has_note(result->notes, SHORTFALL_CODE))
		return;
	note_list_add(
		result->notes, SHORTFALL_CODE,
		"The counts miss %.0f%% of the command's CPU time (%.0f ms). Linux counts no program that is set-ID, has capabilities or is unreadable, nor all of a process's exit.",
		100 * missed_ns / used_ns, missed_ns / NSEC_PER_MSEC);
}

static void add_notes(const struct stat_counters *counters, const double clocks[STAT_CLOCKS],
		      struct stat_result *result)
{
	const struct stat_instances *instances = &counters->instances;
	double coverage = stat_instances_coverage(instances);
	char cpus[200];

	if (stat_traffic_is_approximate(&counters->traffic))
		note_list_add(
			result->notes, "approximate",
			"DRAM traffic is approximate on this CPU; `zibs bandwidth` says why.");
	note_shortfall(instances, clocks, result);
	if (zibs_cpuset_count(&instances->target.isolated))
		note_list_add(result->notes, "isolated_cpus",
			      "The isolated CPUs (%s) were left alone; -C counts them.",
			      zibs_cpuset_format(&instances->target.isolated, cpus, sizeof(cpus)));
	if (instances->split != STAT_SCOPE_THREAD || result->is_interval ||
	    coverage >= GOOD_COVERAGE)
		return;
	if (isnan(coverage))
		note_list_add(
			result->notes, "missed_threads",
			"A new thread counts from when zibs finds it, and a brief one may be missed.");
	else
		note_list_add(
			result->notes, "missed_threads",
			"A new thread counts from when zibs finds it, so these counts cover %.0f%% of the CPU time. Without --per-thread they cover all.",
			floor(100 * coverage));
}

void stat_counters_deliver(struct stat_counters *counters, enum stat_since since,
			   struct stat_result *result)
{
	g_autoptr(GPtrArray) parts = add_instances(&counters->instances, since);
	double clocks[STAT_CLOCKS] = { [STAT_CLOCK_ELAPSED] = (double)(counters->read_ns -
								       counters->marks_ns[since]) };

	read_usage(clocks);
	for (int clock = STAT_CLOCK_USER; clock < STAT_CLOCKS; clock++)
		clocks[clock] -= counters->usage[clock];
	for (guint i = 0; i < parts->len; i++) {
		add_clocks(counters, clocks, parts->pdata[i]);
		stat_traffic_add(&counters->traffic, since, parts->pdata[i]);
		for_each_energy(energy, counters)
			stat_energy_add(energy, since, parts->pdata[i]);
	}
	if (counters->regions)
		region_counts_deliver(counters->regions, parts, result);
	if (counters->probes)
		probe_counts_deliver(counters->probes, parts, result);
	if (result->plan->only_group == STAT_NO_GROUP)
		stat_result_add(result, parts);
	else
		stat_result_add_group(result, parts);
	result->is_interval = since == STAT_SINCE_INTERVAL;
	result->end_ns = counters->read_ns;
	result->elapsed = (double)(counters->read_ns - counters->marks_ns[STAT_SINCE_START]) / 1e9;
	if (result->plan->only_group <= 0)
		result->seconds += (clocks[STAT_CLOCK_ELAPSED] / 1e9 - result->seconds) /
				   (result->runs + !!result->gathered);
	add_notes(counters, clocks, result);
	counters->marks_ns[STAT_SINCE_INTERVAL] = counters->read_ns;
	stat_instances_mark(&counters->instances, STAT_SINCE_INTERVAL);
	stat_traffic_mark(&counters->traffic);
	for_each_energy(energy, counters)
		stat_energy_mark(energy, STAT_SINCE_INTERVAL);
}
