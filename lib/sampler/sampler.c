// SPDX-License-Identifier: LGPL-2.1-or-later
/* Joins the sources' samples, side-band and totals into one stream. */
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/sideband.h"
#include "lib/sampler/sources.h"
#include "lib/sampler/wall_clock.h"
#include "lib/sums.h"
#include "lib/util.h"

#define TOTALS_INTERVAL_NS (NSEC_PER_SEC / 2)
#define DRAIN_INTERVAL_MS 100
#define POLLED_DRAIN_INTERVAL_MS 10
/* No release had shorter options. Less is a slip, such as a pointer's size, that would drop some.
 */
#define FIRST_OPTS_BYTES (offsetof(struct zibs_sampler_opts, stack_copy_bytes) + sizeof(size_t))

struct zibs_sampler {
	struct zibs_recording recording;
	struct zibs_target target;
	struct zibs_plan plan;
	struct zibs_sources sources;
	struct zibs_sideband_source *sideband;
	struct zibs_wall_clock *wall; /* or NULL */
	bool wants_code_soon;
	bool running;
	struct zibs_run_totals run;
	struct zibs_unit_totals *poured_totals; /* laid out like context.totals */
	uint64_t poured_ns;
	const struct zibs_sink *sink; /* during a drain */
	zibs_sample_fn unwind;
	void *unwind_arg;
	zibs_sample_fn hold;
	void *hold_arg;
	struct zibs_hotplug *hotplug;
	bool settled;	       /* a drain has followed the last stop */
	uint64_t elsewhere_ns; /* of a bound target, on the CPUs that have no totals */
};

static int describe_machine(struct zibs_recording *recording, struct zibs_error *err)
{
	struct utsname names;

	if (zibs_cpu_init_here(&recording->cpu) || zibs_topology_read(&recording->topology))
		return zibs_fail_memory(err);
	uname(&names);
	snprintf(recording->hostname, sizeof(recording->hostname), "%s", names.nodename);
	snprintf(recording->kernel_release, sizeof(recording->kernel_release), "%s", names.release);
	snprintf(recording->zibs_version, sizeof(recording->zibs_version), "%s", zibs_version());
	recording->wall_offset_ns = zibs_clock_ns(CLOCK_REALTIME) - zibs_now_ns();
	return 0;
}

static int prepare_context(struct zibs_sampler *sampler, struct zibs_error *err)
{
	struct zibs_source_context *context = &sampler->sources.context;
	size_t count;

	for_each_cpu(cpu, &sampler->target.cpus)
		context->cpu_limit = cpu + 1;
	count = (size_t)context->cpu_limit *
		(sampler->plan.event_count + sampler->plan.wants_timer + sampler->plan.off_cpu);
	context->plan = &sampler->plan;
	context->totals = calloc(2 * count + 1, sizeof(*context->totals));
	sampler->hotplug = zibs_hotplug_create();
	if (!context->totals || !sampler->hotplug)
		return zibs_fail_memory(err);
	sampler->poured_totals = context->totals + count;
	context->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (context->epoll_fd < 0)
		return zibs_fail(err, -errno, "raise `ulimit -n`", "epoll_create1: %m");
	return 0;
}

static void note_cpus_left_out(struct zibs_sampler *sampler)
{
	struct zibs_cpuset offline = sampler->target.cpus;
	struct zibs_cpuset online;
	char list[128];

	if (*zibs_cpuset_format(&sampler->target.isolated, list, sizeof(list)))
		zibs_note(&sampler->plan.notes,
			  "CPU %s is isolated and left alone; name it to sample it", list);
	zibs_cpuset_read(&online, "online");
	zibs_cpuset_subtract(&offline, &online);
	if (sampler->target.cpus_named && *zibs_cpuset_format(&offline, list, sizeof(list)))
		zibs_note(&sampler->plan.notes, "CPU %s is offline", list);
}

static int init(struct zibs_sampler *sampler, const struct zibs_sampler_opts *opts,
		const struct zibs_sampler_extras *extras, struct zibs_error *err)
{
	struct zibs_recording *recording = &sampler->recording;
	struct zibs_plan *plan = &sampler->plan;
	uint64_t wall_lock_bytes;
	int ret;

	sampler->sources.context.epoll_fd = -1;
	plan->cpu = &recording->cpu;
	plan->target = &sampler->target;
	ret = zibs_target_init(&sampler->target, opts, err);
	sampler->target.bound = extras->bound;
	zibs_limits_read(&plan->limits, &sampler->target, extras->recorders);
	plan->wants_timer = extras->timed;
	plan->off_cpu = extras->off_cpu;
	wall_lock_bytes = plan->off_cpu ? zibs_wall_clock_reserve(&plan->limits) : 0;
	ret = ret ?: zibs_plan_init(plan, opts, extras->requests, extras->request_count, err);
	plan->rescued = extras->rescued;
	ret = ret ?: describe_machine(recording, err);
	ret = ret ?: prepare_context(sampler, err);
	ret = ret ?: zibs_sources_open(&sampler->sources, opts->source, err);
	sampler->sources.context.probe_arg = extras->probe_arg;
	if (!ret && extras->probe_source)
		ret = zibs_sources_add(&sampler->sources, extras->probe_source, err);
	if (!ret && plan->off_cpu)
		ret = zibs_wall_clock_open(&sampler->sources.context, wall_lock_bytes,
					   &sampler->wall, err);
	if (ret)
		return ret;
	note_cpus_left_out(sampler);
	zibs_target_describe(opts, recording->target, sizeof(recording->target));
	recording->source = sampler->sources.kind;
	recording->events = plan->events;
	recording->event_count = plan->event_count;
	for (uint32_t i = 0; i < plan->event_count; i++)
		plan->events[i].recording = recording;
	return 0;
}

static int copy_options(struct zibs_sampler_opts *copy, const struct zibs_sampler_opts *opts,
			struct zibs_error *err)
{
	if (!opts)
		return 0;
	if (opts->size < FIRST_OPTS_BYTES)
		return zibs_fail(err, -EINVAL, "set their size member to their sizeof",
				 "the sampler's options claim only %zu bytes", opts->size);
	for (size_t i = sizeof(*copy); i < opts->size; i++) {
		if (((const char *)opts)[i])
			return zibs_fail(
				err, -E2BIG, "use a newer libzibs",
				"the sampler's options set a member that this library lacks");
	}
	memcpy(copy, opts, opts->size < sizeof(*copy) ? opts->size : sizeof(*copy));
	return 0;
}

int zibs_sampler_create_extra(const struct zibs_sampler_opts *opts,
			      const struct zibs_sampler_extras *extras, struct zibs_sampler **ret,
			      struct zibs_error *err)
{
	struct zibs_sampler_opts copy = { 0 };
	struct zibs_sampler *sampler;
	struct zibs_error ignored;
	int code = copy_options(&copy, opts, err);

	if (code)
		return code;
	sampler = calloc(1, sizeof(*sampler));
	if (!sampler)
		return zibs_fail_memory(err);
	code = init(sampler, &copy, extras, err ?: &ignored);
	if (code)
		zibs_sampler_destroy(sampler);
	else
		*ret = sampler;
	return code;
}

int zibs_sampler_create(const struct zibs_sampler_opts *opts, struct zibs_sampler **ret,
			struct zibs_error *err)
{
	/* The library cannot unwind, so that flag is the command's alone. */
	if (opts && opts->size >= FIRST_OPTS_BYTES && opts->flags & ZIBS_EVENT_UNWOUND)
		return zibs_plan_fail_unknown(err);
	return zibs_sampler_create_extra(opts, &(struct zibs_sampler_extras){ 0 }, ret, err);
}

void zibs_sampler_destroy(struct zibs_sampler *sampler)
{
	if (!sampler)
		return;
	zibs_sources_close(&sampler->sources);
	zibs_wall_clock_close(sampler->wall);
	zibs_sideband_close(sampler->sideband);
	if (sampler->sources.context.epoll_fd >= 0)
		close(sampler->sources.context.epoll_fd);
	free(sampler->sources.context.totals);
	free(sampler->hotplug);
	zibs_topology_release(&sampler->recording.topology);
	zibs_target_release(&sampler->target);
	free(sampler);
}

int zibs_sampler_want_sideband(struct zibs_sampler *sampler, struct zibs_error *err)
{
	if (sampler->sideband)
		return 0;
	if (zibs_sideband_open(&sampler->plan, sampler->sources.context.epoll_fd,
			       &sampler->sideband))
		return zibs_fail_memory(err);
	return 0;
}

void zibs_sampler_want_code_soon(struct zibs_sampler *sampler)
{
	sampler->wants_code_soon = true;
	zibs_sideband_open_alarm(sampler->sideband);
}

void zibs_sampler_set_unwinder(struct zibs_sampler *sampler, zibs_sample_fn unwind, void *arg)
{
	sampler->unwind = unwind;
	sampler->unwind_arg = arg;
}

bool zibs_sampler_want_allocations(struct zibs_sampler *sampler, zibs_sample_fn hold, void *arg)
{
	for (uint32_t i = 0; i < sampler->plan.event_count; i++) {
		if (sampler->plan.events[i].kind != ZIBS_EVENT_OP)
			continue;
		sampler->plan.events[i].flags |= ZIBS_EVENT_ALLOCATIONS;
		sampler->hold = hold;
		sampler->hold_arg = arg;
	}
	return sampler->hold;
}

int zibs_sampler_start(struct zibs_sampler *sampler, struct zibs_error *err)
{
	uint64_t now_ns = zibs_now_ns();
	int ret;

	if (sampler->running)
		return 0;
	if (sampler->wall && zibs_wall_clock_start(sampler->wall))
		return zibs_fail_memory(err);
	ret = zibs_sources_start(&sampler->sources, err);
	if (ret)
		return ret;
	sampler->running = true;
	sampler->settled = false;
	sampler->run.start_ns = sampler->run.start_ns ?: now_ns;
	return 0;
}

int zibs_sampler_stop(struct zibs_sampler *sampler, struct zibs_error *err)
{
	int ret;

	if (!sampler->running)
		return 0;
	ret = zibs_sources_stop(&sampler->sources, err);
	if (sampler->wall)
		zibs_wall_clock_stop(sampler->wall);
	sampler->running = false;
	sampler->run.end_ns = zibs_now_ns();
	return ret;
}

int zibs_sampler_pass_on(struct zibs_sampler *sampler, const struct zibs_sample *sample,
			 const struct zibs_sink *sink)
{
	if (sample->event->flags & ZIBS_EVENT_COPIES && sampler->unwind)
		return sampler->unwind(sample, sampler->unwind_arg);
	return sink->sample ? sink->sample(sample, sink->arg) : 0;
}

static int pass_sample(const struct zibs_sample *sample, void *arg)
{
	struct zibs_sampler *sampler = arg;
	const struct zibs_sink *sink = sampler->sink;
	int ret = 0;

	if (sink->sideband && sampler->sideband)
		ret = zibs_sideband_cover(sampler->sideband, sample, 1);
	if (!ret && sampler->wall && sample->event->kind == ZIBS_EVENT_TIMER)
		ret = zibs_wall_clock_take_timer(sampler->wall, sample);
	if (!ret && sample->event->flags & ZIBS_EVENT_ALLOCATIONS)
		return sampler->hold(sample, sampler->hold_arg);
	return ret ?: zibs_sampler_pass_on(sampler, sample, sink);
}

static int pass_samples(const struct zibs_sample *samples, size_t count, void *arg)
{
	struct zibs_sampler *sampler = arg;
	const struct zibs_sink *sink = sampler->sink;
	int ret = 0;

	if (sink->sideband && sampler->sideband)
		ret = zibs_sideband_cover(sampler->sideband, samples, count);
	return ret ?: sink->samples(samples, count, sink->arg);
}

static int pass_gap(const struct zibs_gap *gap, void *arg)
{
	struct zibs_sampler *sampler = arg;

	return sampler->sink->gap ? sampler->sink->gap(gap, sampler->sink->arg) : 0;
}

static int pour_cpu_totals(struct zibs_sampler *sampler, uint32_t event, uint32_t cpu)
{
	const struct zibs_unit_totals *now =
		zibs_source_totals(&sampler->sources.context, event, cpu);
	struct zibs_unit_totals *poured =
		&sampler->poured_totals[now - sampler->sources.context.totals];

	if (sampler->poured_ns && !memcmp(now, poured, sizeof(*now)))
		return 0;
	*poured = *now;
	return sampler->sink->cpu_totals(&(struct zibs_cpu_totals){ event, cpu, *now },
					 sampler->sink->arg);
}

static const struct zibs_escapes *escapes_of(const struct zibs_sampler *sampler)
{
	static const struct zibs_escapes none;

	return sampler->sideband ? zibs_sideband_escapes(sampler->sideband) : &none;
}

/* The totals that belong to no CPU. Return: whether there are any. */
static bool cpuless_totals(const struct zibs_sampler *sampler, uint32_t event,
			   struct zibs_unit_totals *totals)
{
	*totals = sampler->plan.cpuless_totals[event];
	totals->gaps[ZIBS_GAP_FOLLOW] += !!sampler->elsewhere_ns;
	totals->gap_ns[ZIBS_GAP_FOLLOW] = sampler->elsewhere_ns;
	if (sampler->plan.per_task_events >> event & 1) {
		totals->gaps[ZIBS_GAP_PRIVILEGE] = escapes_of(sampler)->count;
		totals->gap_ns[ZIBS_GAP_PRIVILEGE] = escapes_of(sampler)->unseen_ns;
	}
	return totals->delivered || zibs_totals_all_causes(totals->lost) ||
	       zibs_totals_all_causes(totals->gaps);
}

static int pour_event_totals(struct zibs_sampler *sampler, uint32_t event)
{
	struct zibs_cpu_totals tasks = { .event = event, .cpu = ZIBS_ANY_CPU };
	int ret = 0;

	if (cpuless_totals(sampler, event, &tasks.totals))
		ret = sampler->sink->cpu_totals(&tasks, sampler->sink->arg);
	for_each_cpu(cpu, &sampler->target.cpus)
		ret = ret ?: pour_cpu_totals(sampler, event, cpu);
	return ret;
}

static uint64_t count_sideband_lost(const struct zibs_sampler *sampler)
{
	uint32_t all_events = (1U << sampler->plan.event_count) - 1;

	/* The module, and perf on whole CPUs, go on sampling a process that has escaped. */
	if (sampler->elsewhere_ns ||
	    (escapes_of(sampler)->count && sampler->plan.per_task_events != all_events))
		return ZIBS_UNKNOWN;
	return zibs_total_add(
		sampler->plan.forks_lost,
		sampler->sideband ? zibs_sideband_lost(sampler->sideband, !sampler->running) : 0);
}

static int pour_totals(struct zibs_sampler *sampler, const struct zibs_sink *sink)
{
	uint64_t now_ns = zibs_now_ns();
	int ret = 0;

	if (sampler->running)
		sampler->run.end_ns = now_ns;
	if (!sampler->run.start_ns ||
	    (sampler->running && now_ns - sampler->poured_ns < TOTALS_INTERVAL_NS))
		return 0;
	if (sampler->sideband)
		ret = zibs_sideband_look_elsewhere(sampler->sideband, &sampler->elsewhere_ns, sink);
	sampler->run.sideband_lost = count_sideband_lost(sampler);
	for (uint32_t event = 0; sink->cpu_totals && event < sampler->plan.event_count; event++)
		ret = ret ?: pour_event_totals(sampler, event);
	if (sink->cpu_totals)
		sampler->poured_ns = now_ns;
	return ret || !sink->run_totals ? ret : sink->run_totals(&sampler->run, sink->arg);
}

void zibs_sampler_want_totals(struct zibs_sampler *sampler)
{
	sampler->poured_ns = 0;
	if (sampler->wall)
		zibs_wall_clock_want_all(sampler->wall);
}

static int replug(const struct zibs_cpu_change *change, void *arg)
{
	struct zibs_sampler *sampler = arg;
	const struct zibs_sink gaps = { .gap = pass_gap, .arg = sampler };
	int ret = 0;

	if (sampler->sideband && sampler->sink->sideband)
		ret = zibs_sideband_replug(sampler->sideband, change);
	if (sampler->wall && (!ret || ret == -EAGAIN))
		ret = zibs_wall_clock_replug(sampler->wall, change) ?: ret;
	return ret && ret != -EAGAIN				     ? ret :
	       zibs_sources_replug(&sampler->sources, change, &gaps) ?:
								       ret;
}

/* The side-band comes first, so that the new samples have names. */
static int recapture(pid_t pid, uint64_t time_ns, void *arg)
{
	struct zibs_sampler *sampler = arg;
	struct zibs_target tasks = { .cgroup_fd = -1 };
	int ret = zibs_tasks_add(sampler->target.pids.count ? &tasks.pids : &tasks.tids, pid);

	ret = ret ?: zibs_sideband_recapture(sampler->sideband, &tasks, time_ns);
	ret = ret ?: zibs_sources_recapture(&sampler->sources, &tasks);
	if (!ret && sampler->wall)
		ret = zibs_wall_clock_recapture(sampler->wall, &tasks);
	zibs_target_release(&tasks);
	return ret;
}

int zibs_sampler_drain(struct zibs_sampler *sampler, const struct zibs_sink *sink)
{
	bool batches = sink->samples && !sampler->hold;
	const struct zibs_sink inner = { .sample = pass_sample,
					 .samples = batches ? pass_samples : NULL,
					 .gap = pass_gap,
					 .arg = sampler };
	bool sideband = sampler->sideband && sink->sideband;
	bool last = sampler->run.start_ns && !sampler->running && !sampler->settled;
	struct epoll_event ready[64];
	int ret = 0;

	/* The rings are watched for edges, since a task that has exited polls ready for good. */
	while (epoll_wait(sampler->sources.context.epoll_fd, ready, ARRAY_SIZE(ready), 0) ==
	       ARRAY_SIZE(ready))
		continue;
	sampler->sink = sink;
	zibs_sources_mark(&sampler->sources);
	if (sampler->wall)
		zibs_wall_clock_mark(sampler->wall);
	if (sideband)
		ret = zibs_sideband_drain(sampler->sideband, sink);
	if (!ret && sampler->wall)
		ret = zibs_wall_clock_drain(sampler->wall, &inner);
	if (!ret && sideband)
		zibs_escapes_look(zibs_sideband_escapes(sampler->sideband),
				  sampler->running || last, !sampler->running, recapture, sampler);
	if (!ret && (!zibs_target_has_tasks(&sampler->target) || sampler->plan.rings.followers))
		ret = zibs_hotplug_look(sampler->hotplug, last, replug, sampler);
	ret = ret ?: zibs_sources_drain(&sampler->sources, &inner);
	if (!ret && sampler->wall)
		ret = zibs_wall_clock_flush(sampler->wall);
	if (!ret && sideband && last)
		ret = zibs_sideband_settle(sampler->sideband);
	sampler->settled |= last;
	return ret ?: pour_totals(sampler, sink);
}

int zibs_sampler_read(struct zibs_sampler *sampler, zibs_sample_fn fn, void *arg)
{
	return zibs_sampler_drain(sampler, &(struct zibs_sink){ .sample = fn, .arg = arg });
}

bool zibs_sampler_polls(const struct zibs_sampler *sampler)
{
	return sampler->sideband && zibs_sideband_polls(sampler->sideband);
}

int zibs_sampler_interval_ms(const struct zibs_sampler *sampler)
{
	/* One set-uid program brings others, and each goes unseen until the next drain. */
	bool escaping = zibs_now_ns() - escapes_of(sampler)->latest_ns < NSEC_PER_SEC;
	int most_ms = (sampler->wall ? zibs_wall_clock_interval_ms(sampler->wall) : 0) ?:
			      DRAIN_INTERVAL_MS;

	if (zibs_sampler_polls(sampler) || escaping)
		return POLLED_DRAIN_INTERVAL_MS;
	if (!sampler->wants_code_soon)
		return most_ms;
	return MIN(zibs_code_alarm_interval_ms(zibs_sideband_alarm(sampler->sideband)), most_ms);
}

void zibs_sampler_add_totals(const struct zibs_sampler *sampler, uint32_t event,
			     struct zibs_unit_totals *sum)
{
	struct zibs_unit_totals tasks;

	for_each_cpu(cpu, &sampler->target.cpus)
		zibs_totals_add(sum, zibs_source_totals(&sampler->sources.context, event, cpu));
	cpuless_totals(sampler, event, &tasks);
	zibs_totals_add(sum, &tasks);
}

uint64_t zibs_sampler_elsewhere_ns(const struct zibs_sampler *sampler)
{
	return sampler->elsewhere_ns;
}

uint64_t zibs_sampler_escapes(const struct zibs_sampler *sampler)
{
	return escapes_of(sampler)->count;
}

void zibs_sampler_totals(const struct zibs_sampler *sampler, struct zibs_unit_totals *sum)
{
	*sum = (struct zibs_unit_totals){ 0 };
	for (uint32_t event = 0; event < sampler->plan.event_count; event++)
		if (!zibs_event_is_beside(&sampler->plan.events[event]))
			zibs_sampler_add_totals(sampler, event, sum);
}

bool zibs_sampler_total(const struct zibs_sampler *sampler, enum zibs_total total, uint64_t *value)
{
	uint64_t found = ZIBS_UNKNOWN;
	struct zibs_unit_totals sum;

	zibs_sampler_totals(sampler, &sum);
	if (total == ZIBS_TOTAL_SAMPLES)
		found = sum.delivered;
	else if (total == ZIBS_TOTAL_LOST)
		found = zibs_totals_all_causes(sum.lost);
	else if (total == ZIBS_TOTAL_FILTERED)
		found = sum.filtered;
	else if (total == ZIBS_TOTAL_GAPS)
		found = zibs_totals_all_causes(sum.gaps);
	else if (total == ZIBS_TOTAL_GAP_NS)
		found = zibs_totals_all_causes(sum.gap_ns);
	if (found != ZIBS_UNKNOWN)
		*value = found;
	return found != ZIBS_UNKNOWN;
}

enum zibs_source zibs_sampler_source(const struct zibs_sampler *sampler, struct zibs_error *why)
{
	if (why)
		*why = sampler->sources.why_not_better;
	return sampler->recording.source;
}

int zibs_sampler_fd(const struct zibs_sampler *sampler)
{
	return sampler->sources.context.epoll_fd;
}

int zibs_sampler_wake_for(struct zibs_sampler *sampler, int fd, struct zibs_error *err)
{
	struct epoll_event input = { .events = EPOLLIN };

	if (epoll_ctl(sampler->sources.context.epoll_fd, EPOLL_CTL_ADD, fd, &input))
		return zibs_fail(err, -errno, "raise fs.epoll.max_user_watches", "epoll_ctl: %m");
	return 0;
}

const struct zibs_recording *zibs_sampler_recording(const struct zibs_sampler *sampler)
{
	return &sampler->recording;
}

void zibs_sampler_name_target(struct zibs_sampler *sampler, const char *words)
{
	snprintf(sampler->recording.target, sizeof(sampler->recording.target), "%s", words);
}

const char *zibs_sampler_note(const struct zibs_sampler *sampler, size_t index)
{
	return index < sampler->plan.notes.count ? sampler->plan.notes.text[index] : NULL;
}

const struct zibs_run_totals *zibs_sampler_run(const struct zibs_sampler *sampler)
{
	return &sampler->run;
}
