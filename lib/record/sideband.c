// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/mman.h>

#include "record/budget.h"
#include "record/kernel_maps.h"
#include "record/perf_rings.h"
#include "record/proc.h"
#include "record/sideband.h"
#include "util.h"

#define ATTACH_ROUNDS 4
#define ELSEWHERE_SLACK_NS 100000

struct zibs_sideband_source {
	struct zibs_plan *plan;
	int epoll_fd;
	struct zibs_perf_rings perf; /* closed where perf is refused */
	struct zibs_proc proc;
	uint64_t lost;
	uint64_t drained_ns;
	uint64_t elsewhere_ns;
	bool kernel;
	uint64_t modules_digest;
	uint64_t modules_read_ns;
	struct zibs_sideband *backlog; /* owns the names of its mappings */
	size_t backlog_count;
	size_t backlog_capacity;
	const struct zibs_sink *sink;	  /* during a drain */
	uint8_t told[ZIBS_PID_LIMIT / 8]; /* processes whose mappings are in the recording */
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3], build_id[20];
		};
	};
	uint32_t protection, flags;
	char name[];
};

/* Until no new thread turns up. One that also inherited the event only tells things twice. */
static int attach_tasks(struct zibs_sideband_source *source)
{
	struct zibs_tasks threads = { 0 };
	size_t attached = 0;
	int ret = 0;

	for (int round = 0; !ret && round < ATTACH_ROUNDS; round++) {
		struct zibs_tasks processes = { 0 };

		ret = zibs_target_processes(source->plan->target, &processes);
		for (size_t i = 0; !ret && i < processes.count; i++)
			ret = zibs_tasks_add_threads(&threads, processes.ids[i]);
		zibs_tasks_release(&processes);
		if (attached == threads.count)
			break;
		while (!ret && attached < threads.count)
			ret = zibs_perf_rings_attach_thread(&source->perf, threads.ids[attached++],
							    true);
	}
	zibs_tasks_release(&threads);
	return ret;
}

static void watch_with_perf(struct zibs_sideband_source *source)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	const struct zibs_target *target = source->plan->target;
	bool per_task = zibs_target_has_tasks(target);
	struct zibs_cpuset cpus;
	int ret;

	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	zibs_perf_ask_build_ids(&attr, true);
	attr.mmap_data = source->proc.data;
	attr.exclude_kernel = 1;
	zibs_target_sideband_cpus(target, &cpus);
	zibs_budget_perf_rings(source->plan, false, false);
	ret = zibs_perf_rings_init(&source->perf, &attr, &cpus);
	if (!ret)
		ret = per_task ? attach_tasks(source) :
				 zibs_perf_rings_attach_cpus(&source->perf, target->cgroup_fd);
	ret = ret   ?:
		      zibs_perf_rings_map(&source->perf, source->plan->rings.sideband_bytes,
					  source->epoll_fd);
	if (!ret) {
		zibs_perf_rings_enable(&source->perf, true);
		zibs_plan_note_ring(source->plan, "rings for mappings", ZIBS_SIDEBAND_RING_BYTES,
				    source->perf.ring_bytes, ZIBS_PERF_RING_LIMIT);
		return;
	}
	zibs_perf_rings_close(&source->perf);
	zibs_note(
		&source->plan->notes,
		"perf_event cannot report mappings (%s), so /proc is polled: short-lived code may go unnamed",
		strerror(-ret));
	if (target->bound)
		zibs_note(
			&source->plan->notes,
			"nor can it tell whether the target leaves the CPUs that it is bound to, where it is not sampled");
}

bool zibs_sideband_polls(const struct zibs_sideband_source *source)
{
	return !source->perf.ring_count;
}

static bool was_told(struct zibs_sideband_source *source, uint32_t pid)
{
	bool told = !pid || pid >= ZIBS_PID_LIMIT || zibs_bit_test(source->told, pid);

	if (!told)
		zibs_bit_assign(source->told, pid, true);
	return told;
}

static int pour_processes(struct zibs_sideband_source *source, uint64_t time_ns,
			  const struct zibs_sink *sink)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_target_processes(source->plan->target, &processes);

	for (size_t i = 0; !ret && i < processes.count; i++) {
		was_told(source, processes.ids[i]);
		if (zibs_sideband_polls(source))
			ret = zibs_proc_poll(&source->proc, processes.ids[i], zibs_now_ns(), sink);
		else
			ret = zibs_proc_pour(&source->proc, processes.ids[i], time_ns, sink);
	}
	zibs_tasks_release(&processes);
	return ret;
}

static int pour_kernel(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	uint64_t base = zibs_kernel_base();

	source->kernel = base;
	if (base)
		return zibs_kernel_pour_image(base, sink);
	zibs_note(
		&source->plan->notes,
		"/proc/kallsyms hides its addresses from this user, so kernel samples go unnamed; see kernel.kptr_restrict");
	return 0;
}

static int add_to_backlog(const struct zibs_sideband *sideband, void *arg)
{
	struct zibs_sideband_source *source = arg;
	struct zibs_sideband copy = *sideband;

	if (zibs_array_reserve(&source->backlog, &source->backlog_capacity,
			       source->backlog_count + 1, sizeof(copy)))
		return -ENOMEM;
	if (copy.kind == ZIBS_SIDEBAND_MAP) {
		copy.map.binary.name = strdup(copy.map.binary.name);
		if (!copy.map.binary.name)
			return -ENOMEM;
	}
	source->backlog[source->backlog_count++] = copy;
	return 0;
}

/* @sink may be NULL, to drop it. */
static int pour_backlog(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; i < source->backlog_count; i++) {
		if (sink && !ret)
			ret = sink->sideband(&source->backlog[i], sink->arg);
		if (source->backlog[i].kind == ZIBS_SIDEBAND_MAP)
			free((char *)source->backlog[i].map.binary.name);
	}
	free(source->backlog);
	source->backlog = NULL;
	source->backlog_count = source->backlog_capacity = 0;
	return ret;
}

int zibs_sideband_open(struct zibs_plan *plan, int epoll_fd, struct zibs_sideband_source **ret)
{
	struct zibs_sideband_source *source = calloc(1, sizeof(*source));
	const struct zibs_sink backlog = { .sideband = add_to_backlog, .arg = source };
	bool user_only = true;
	int code;

	if (!source)
		return -ENOMEM;
	source->plan = plan;
	source->epoll_fd = epoll_fd;
	source->proc.data = zibs_plan_event(plan, ZIBS_EVENT_OP);
	for (uint32_t i = 0; i < plan->event_count; i++)
		user_only &= !!(plan->events[i].flags & ZIBS_SAMPLER_USER_ONLY);
	watch_with_perf(source);
	code = pour_processes(source, 0, &backlog);
	if (!code && !user_only)
		code = pour_kernel(source, &backlog);
	if (code)
		zibs_sideband_close(source);
	else
		*ret = source;
	return code;
}

void zibs_sideband_close(struct zibs_sideband_source *source)
{
	if (!source)
		return;
	pour_backlog(source, NULL);
	zibs_perf_rings_close(&source->perf);
	free(source);
}

int zibs_sideband_cover(struct zibs_sideband_source *source, uint32_t pid,
			const struct zibs_sink *sink)
{
	if (zibs_sideband_polls(source))
		return pid ? zibs_proc_poll(&source->proc, pid, source->drained_ns, sink) : 0;
	/* A process can be moved into a cgroup, and perf says nothing. */
	if (source->plan->target->cgroup_fd < 0 || was_told(source, pid))
		return 0;
	return zibs_proc_pour(&source->proc, pid, 0, sink);
}

static int pour_mmap(struct zibs_sideband_source *source, const struct mmap_record *record,
		     struct zibs_sideband *map)
{
	struct zibs_binary *binary = &map->map.binary;

	map->kind = ZIBS_SIDEBAND_MAP;
	map->map.start = record->start;
	map->map.size = record->size;
	map->map.offset = record->offset;
	map->map.executable = record->protection & PROT_EXEC;
	binary->name = record->name;
	binary->shared = record->flags & MAP_SHARED;
	if (!(record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		binary->inode = record->inode;
	} else if (record->build_id_size <= sizeof(record->build_id)) {
		binary->build_id_size = record->build_id_size;
		memcpy(binary->build_id, record->build_id, record->build_id_size);
	}
	return zibs_mapping_pour(&source->proc.binaries, map, source->sink);
}

static int pour_comm(struct zibs_sideband_source *source, const struct comm_record *record,
		     struct zibs_sideband *comm)
{
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;

	comm->kind = exec ? ZIBS_SIDEBAND_EXEC : ZIBS_SIDEBAND_COMM;
	comm->pid = record->pid;
	comm->tid = record->tid;
	memcpy(comm->comm, record->comm, strnlen(record->comm, sizeof(comm->comm) - 1));
	if (exec)
		was_told(source, record->pid);
	return source->sink->sideband(comm, source->sink->arg);
}

static int pour_fork(struct zibs_sideband_source *source, const struct zibs_perf_fork *record,
		     struct zibs_sideband *fork)
{
	int ret = zibs_sideband_cover(source, record->parent_pid, source->sink);

	fork->kind = ZIBS_SIDEBAND_FORK;
	fork->pid = record->pid;
	fork->tid = record->tid;
	fork->fork.parent_pid = record->parent_pid;
	fork->fork.parent_tid = record->parent_tid;
	was_told(source, record->pid);
	return ret ?: source->sink->sideband(fork, source->sink->arg);
}

static int pour_record(const struct perf_event_header *record, size_t ring, void *arg)
{
	const struct zibs_perf_id *id = zibs_perf_id(record);
	struct zibs_sideband_source *source = arg;
	struct zibs_sideband sideband;

	(void)ring;
	memset(&sideband, 0, sizeof(sideband));
	sideband.time_ns = id->time_ns;
	sideband.pid = id->pid;
	sideband.tid = id->tid;
	if (record->type == PERF_RECORD_LOST)
		source->lost += ((const struct zibs_perf_lost *)record)->count;
	/* Tasks outside our pid namespace all read 0. */
	if (!id->pid || id->pid >= ZIBS_PID_LIMIT)
		return 0;
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return pour_mmap(source, (const void *)record, &sideband);
	case PERF_RECORD_COMM:
		return pour_comm(source, (const void *)record, &sideband);
	case PERF_RECORD_FORK:
		return pour_fork(source, (const void *)record, &sideband);
	default:
		return 0;
	}
}

static int pour_modules(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	uint64_t since_ns = source->modules_read_ns;

	if (!source->kernel || (since_ns && source->drained_ns - since_ns < NSEC_PER_SEC))
		return 0;
	source->modules_read_ns = source->drained_ns;
	return zibs_kernel_pour_modules(&source->modules_digest, since_ns, sink);
}

int zibs_sideband_drain(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	int ret = pour_backlog(source, sink);

	source->sink = sink;
	source->drained_ns = zibs_now_ns();
	if (source->proc.denied)
		zibs_note(
			&source->plan->notes,
			"this user may not read some processes' mappings, so their samples go unnamed");
	ret = ret ?: pour_modules(source, sink);
	zibs_perf_rings_mark(&source->perf);
	return ret ?: zibs_perf_rings_drain(&source->perf, pour_record, source);
}

int zibs_sideband_renew(struct zibs_sideband_source *source, uint64_t time_ns,
			const struct zibs_sink *sink)
{
	int ret;

	/* A task's own events outlast a CPU's absence. */
	if (zibs_sideband_polls(source) || zibs_target_has_tasks(source->plan->target))
		return 0;
	ret = zibs_sideband_drain(source, sink);
	zibs_perf_rings_close(&source->perf);
	watch_with_perf(source);
	return ret ?: pour_processes(source, time_ns, sink);
}

/* A task's event is enabled wherever the task runs, but runs only on its own CPU. */
static uint64_t measure_elsewhere_ns(const struct zibs_perf_rings *perf)
{
	uint64_t enabled_ns = 0, running_ns = 0;

	for (size_t i = 0; i < perf->ring_count; i++) {
		struct zibs_perf_tally times = zibs_perf_rings_read(perf, i);

		/* The first reading is the least, so time that passes meanwhile cannot count. */
		enabled_ns = i ? enabled_ns : times.enabled_ns;
		running_ns += times.running_ns;
	}
	return enabled_ns > running_ns ? enabled_ns - running_ns : 0;
}

int zibs_sideband_look_elsewhere(struct zibs_sideband_source *source, uint64_t *elsewhere_ns,
				 const struct zibs_sink *sink)
{
	uint64_t now_ns = source->plan->target->bound ? measure_elsewhere_ns(&source->perf) : 0;
	bool strayed = now_ns > source->elsewhere_ns + ELSEWHERE_SLACK_NS;

	if (strayed)
		source->elsewhere_ns = now_ns;
	*elsewhere_ns = source->elsewhere_ns;
	return strayed && sink->sideband ? pour_processes(source, zibs_now_ns(), sink) : 0;
}

uint64_t zibs_sideband_lost(const struct zibs_sideband_source *source, bool exactly)
{
	uint64_t lost = 0;

	for (size_t i = 0; exactly && i < source->perf.ring_count; i++)
		lost += zibs_perf_rings_read(&source->perf, i).lost;
	lost = lost > source->lost ? lost : source->lost;
	return lost ?: source->perf.losses_uncounted;
}
