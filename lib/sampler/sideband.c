// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/sampler/backlog.h"
#include "lib/sampler/budget.h"
#include "lib/sampler/elsewhere.h"
#include "lib/sampler/kernel_maps.h"
#include "lib/sampler/known.h"
#include "lib/sampler/perf_attach.h"
#include "lib/sampler/perf_merge.h"
#include "lib/sampler/poller.h"
#include "lib/sampler/repeats.h"
#include "lib/sampler/sideband.h"
#include "lib/sampler/unmaps.h"
#include "lib/util.h"

#define ANONYMOUS "//anon"
#define WAKEUP_BYTES (64U << 10) /* early, so that most of a ring is left for the wait */

struct zibs_sideband_source {
	struct zibs_plan *plan;
	struct zibs_perf_rings perf; /* closed where perf is refused */
	struct zibs_poller *poller;  /* only then */
	struct zibs_code_alarm alarm;
	struct zibs_proc proc;
	uint64_t lost;
	bool had_loss;
	uint64_t drained_ns;
	struct zibs_elsewhere elsewhere;
	uint64_t elsewhere_looked_ns;
	bool kernel;
	uint64_t modules_digest;
	uint64_t modules_read_ns;
	struct zibs_backlog backlog;  /* what was there at the start */
	const struct zibs_sink *sink; /* during a drain */
	struct zibs_tasks parents;    /* unknown processes that have forked */
	struct zibs_sideband waiting; /* an unknown process, and when it can be known from */
	struct zibs_escapes escapes;
	struct zibs_repeats repeats;
	struct zibs_unmaps unmaps;
	uint8_t loading[ZIBS_PID_LIMIT /
			8]; /* processes that have mapped nothing since their exec */
	struct zibs_known known;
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

static void watch_with_perf(struct zibs_sideband_source *source, int epoll_fd)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	const struct zibs_target *target = source->plan->target;
	int ret;

	attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
	zibs_perf_ask_build_ids(&attr, true);
	attr.mmap_data = source->proc.data;
	attr.exclude_kernel = 1;
	zibs_budget_perf_rings(source->plan, false, false);
	attr.watermark = 1;
	attr.wakeup_watermark = MIN(WAKEUP_BYTES, source->plan->rings.sideband_bytes / 4);
	ret = zibs_perf_attach_sideband(&source->perf, &attr, target,
					source->plan->rings.sideband_bytes, epoll_fd);
	if (!ret) {
		if (target->bound && target->pids.count)
			zibs_elsewhere_open(&source->elsewhere, &source->perf, target->pids.ids[0]);
		zibs_plan_note_ring(source->plan, "rings for mappings", ZIBS_SIDEBAND_RING_BYTES,
				    source->perf.ring_bytes, ZIBS_PERF_RING_LIMIT);
		return;
	}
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

void zibs_sideband_open_alarm(struct zibs_sideband_source *source)
{
	/* Where locked memory is short, the rings of samples need it more. */
	if (!source->poller && source->plan->limits.process_lock_bytes == ZIBS_NO_LIMIT)
		zibs_code_alarm_open(&source->alarm, &source->perf, source->plan->target);
}

const struct zibs_code_alarm *zibs_sideband_alarm(const struct zibs_sideband_source *source)
{
	return &source->alarm;
}

static int pour_processes(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_target_processes(source->plan->target, &processes);

	for (size_t i = 0; !ret && i < processes.count; i++) {
		zibs_known_add(&source->known, processes.ids[i]);
		if (source->poller)
			ret = zibs_poller_look(source->poller, processes.ids[i], zibs_now_ns(),
					       sink);
		else
			ret = zibs_proc_pour(&source->proc, processes.ids[i], 0, sink);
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

int zibs_sideband_open(struct zibs_plan *plan, int epoll_fd, struct zibs_sideband_source **ret)
{
	struct zibs_sideband_source *source = calloc(1, sizeof(*source));
	struct zibs_sink backlog;
	bool user_only = true;
	int code;

	if (!source)
		return -ENOMEM;
	source->plan = plan;
	backlog = zibs_backlog_sink(&source->backlog);
	source->proc.data = zibs_plan_event(plan, ZIBS_EVENT_OP) || plan->off_cpu;
	for (uint32_t i = 0; i < plan->event_count; i++)
		user_only &= !!(plan->events[i].flags & ZIBS_SAMPLER_USER_ONLY);
	watch_with_perf(source, epoll_fd);
	if (zibs_sideband_polls(source))
		source->poller = zibs_poller_create(&source->proc);
	code = zibs_sideband_polls(source) && !source->poller ? -ENOMEM :
								pour_processes(source, &backlog);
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
	zibs_backlog_pour(&source->backlog, NULL);
	zibs_poller_destroy(source->poller);
	zibs_tasks_release(&source->parents);
	zibs_escapes_release(&source->escapes);
	zibs_elsewhere_close(&source->elsewhere);
	zibs_code_alarm_close(&source->alarm);
	zibs_perf_rings_close(&source->perf);
	free(source);
}

static int pour(struct zibs_sideband_source *source, const struct zibs_sideband *record)
{
	zibs_known_note(&source->known, record);
	return source->sink->sideband(record, source->sink->arg);
}

static int pour_map(struct zibs_sideband_source *source, struct zibs_sideband *map)
{
	zibs_bit_assign(source->loading, map->pid, false);
	zibs_known_note(&source->known, map);
	zibs_unmaps_note(&source->unmaps, map);
	return zibs_mapping_pour(&source->proc.binaries, map, source->sink);
}

static int pour_anonymous(const struct zibs_anonymous_map *map, void *source)
{
	return pour_map(source, &(struct zibs_sideband){ .kind = ZIBS_SIDEBAND_MAP,
							 .time_ns = map->time_ns,
							 .pid = map->pid,
							 .tid = map->tid,
							 .map = { map->start,
								  map->size,
								  0,
								  map->protection & PROT_EXEC,
								  { .name = ANONYMOUS } } });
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
	return pour_map(source, map);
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
		zibs_bit_assign(source->loading, comm->pid, true);
	return pour(source, comm);
}

static int pour_fork(struct zibs_sideband_source *source, const struct zibs_perf_fork *record,
		     struct zibs_sideband *fork)
{
	/* A child that has ended can no longer be read, but it has what its parent had. */
	if (!zibs_known_has(&source->known, record->parent_pid) &&
	    zibs_tasks_add(&source->parents, (pid_t)record->parent_pid))
		return -ENOMEM;
	zibs_code_alarm_note_fork(&source->alarm);
	fork->kind = ZIBS_SIDEBAND_FORK;
	fork->pid = record->pid;
	fork->tid = record->tid;
	fork->fork.parent_pid = record->parent_pid;
	fork->fork.parent_tid = record->parent_tid;
	return record->pid < ZIBS_PID_LIMIT ? pour(source, fork) : 0;
}

/* When the kernel takes a task's events away at an exec, their last word is that it has exited. */
static int take_exit(struct zibs_sideband_source *source, const struct zibs_perf_id *id)
{
	const struct zibs_target *target = source->plan->target;
	bool escaped = zibs_bit_test(source->loading, id->pid);

	if (id->pid != id->tid)
		return 0;
	zibs_bit_assign(source->loading, id->pid, false);
	/* The next process with that pid may be born outside the cgroup, and moved in. */
	if (target->cgroup_fd >= 0)
		zibs_known_forget(&source->known, id->pid, id->time_ns);
	if (!escaped || !(target->pids.count || zibs_tasks_has(&target->tids, (pid_t)id->pid)))
		return 0;
	return zibs_escapes_add(&source->escapes, (pid_t)id->pid, id->time_ns);
}

static int pour_other(struct zibs_sideband_source *source, const struct perf_event_header *record)
{
	const struct zibs_perf_id *id = zibs_perf_id(record);
	struct zibs_sideband sideband;

	memset(&sideband, 0, sizeof(sideband));
	sideband.time_ns = id->time_ns;
	sideband.pid = id->pid;
	sideband.tid = id->tid;
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return pour_mmap(source, (const void *)record, &sideband);
	case PERF_RECORD_COMM:
		return pour_comm(source, (const void *)record, &sideband);
	case PERF_RECORD_FORK:
		return pour_fork(source, (const void *)record, &sideband);
	case PERF_RECORD_EXIT:
		return take_exit(source, id);
	default:
		return 0;
	}
}

static int pour_record(const struct perf_event_header *record, size_t ring, void *arg)
{
	const struct zibs_perf_id *id = zibs_perf_id(record);
	const struct mmap_record *map = (const void *)record;
	struct zibs_sideband_source *source = arg;

	(void)ring;
	if (record->type == PERF_RECORD_LOST)
		source->lost += ((const struct zibs_perf_lost *)record)->count;
	/* Tasks outside our pid namespace all read 0. */
	if (!id->pid || id->pid >= ZIBS_PID_LIMIT)
		return 0;
	if (record->type == PERF_RECORD_MMAP2 && !strcmp(map->name, ANONYMOUS))
		return zibs_repeats_take(&source->repeats,
					 &(struct zibs_anonymous_map){ id->time_ns, map->start,
								       map->size, id->pid, id->tid,
								       map->protection });
	return zibs_repeats_interrupt(&source->repeats, id->pid) ?: pour_other(source, record);
}

static int pour_loss(uint64_t start_ns, uint64_t end_ns, void *arg)
{
	struct zibs_sideband_source *source = arg;

	source->had_loss = true;
	memset(source->loading, 0, sizeof(source->loading));
	return zibs_repeats_flush(&source->repeats) ?:
		       pour(source, &(struct zibs_sideband){ .kind = ZIBS_SIDEBAND_LOSS,
							     .time_ns = start_ns,
							     .pid = ZIBS_EVERY_PID,
							     .loss.end_ns = end_ns });
}

static int pour_rings(struct zibs_sideband_source *source)
{
	return zibs_perf_rings_merge(&source->perf, pour_record, pour_loss, source) ?:
		       zibs_repeats_flush(&source->repeats);
}

/* Reads an unknown process from /proc. Mappings that last are dated @born_ns, unless that is 0. */
static int get_to_know(struct zibs_sideband_source *source, uint32_t pid, uint64_t born_ns)
{
	struct zibs_backlog found = { 0 };
	const struct zibs_sink keeper = zibs_backlog_sink(&found);
	uint64_t read_ns = zibs_now_ns();
	int ret = zibs_proc_pour(&source->proc, pid, 0, &keeper) ?: pour_rings(source);
	/* An exec or a loss may have come while it was read. */
	bool holds = !zibs_known_has(&source->known, pid) && source->known.since_ns <= read_ns;
	bool mapped = false;

	for (size_t i = 0; holds && !ret && i < found.count; i++) {
		struct zibs_sideband record = found.records[i];

		mapped |= record.kind == ZIBS_SIDEBAND_MAP;
		if (!zibs_known_date(&source->known, &record))
			continue;
		if (born_ns && record.kind == ZIBS_SIDEBAND_MAP && zibs_mapping_lasts(&record))
			record.time_ns = born_ns;
		ret = source->sink->sideband(&record, source->sink->arg);
	}
	zibs_backlog_pour(&found, NULL);
	/* A process is sampled for a moment after its exit, which must not undo take_exit(). */
	if (holds && !mapped && source->plan->target->cgroup_fd >= 0)
		zibs_known_forget(&source->known, pid, read_ns);
	else if (holds)
		zibs_known_add(&source->known, pid);
	return ret;
}

static int get_to_know_parents(struct zibs_sideband_source *source)
{
	struct zibs_tasks parents = source->parents;
	int ret = 0;

	source->parents = (struct zibs_tasks){ 0 };
	for (size_t i = 0; !ret && i < parents.count; i++) {
		if (!zibs_known_has(&source->known, parents.ids[i]))
			ret = get_to_know(source, parents.ids[i], 0);
	}
	zibs_tasks_release(&parents);
	return ret;
}

static int cover_one(struct zibs_sideband_source *source, const struct zibs_sample *sample)
{
	struct zibs_sideband *waiting = &source->waiting;
	uint32_t pid = sample->pid;

	if (source->poller)
		return pid ? zibs_poller_look(source->poller, pid, source->drained_ns,
					      source->sink) :
			     0;
	/* Nothing that can be read now would hold for an older sample. */
	if (zibs_known_has(&source->known, pid) ||
	    (waiting->pid == pid && sample->time_ns < waiting->time_ns))
		return 0;
	*waiting = (struct zibs_sideband){ .kind = ZIBS_SIDEBAND_COMM, .pid = pid };
	zibs_known_date(&source->known, waiting);
	return sample->time_ns < waiting->time_ns ? 0 : get_to_know(source, pid, 0);
}

int zibs_sideband_cover(struct zibs_sideband_source *source, const struct zibs_sample *samples,
			size_t count)
{
	for (const struct zibs_sample *sample = samples; sample < samples + count; sample++) {
		int ret = cover_one(source, sample);

		if (ret)
			return ret;
	}
	return 0;
}

static int pour_modules(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	uint64_t since_ns = source->modules_read_ns;

	if (!source->kernel || (since_ns && source->drained_ns - since_ns < NSEC_PER_SEC))
		return 0;
	source->modules_read_ns = source->drained_ns;
	return zibs_kernel_pour_modules(&source->modules_digest, since_ns, sink);
}

static int pour_unmaps(struct zibs_sideband_source *source, bool now)
{
	if (!zibs_unmaps_look(&source->unmaps, &source->proc, now))
		return 0;
	return pour_rings(source) ?: zibs_unmaps_pour(&source->unmaps, source->sink);
}

int zibs_sideband_drain(struct zibs_sideband_source *source, const struct zibs_sink *sink)
{
	int ret = zibs_backlog_pour(&source->backlog, sink);

	source->sink = sink;
	source->repeats.pour = pour_anonymous;
	source->repeats.arg = source;
	source->drained_ns = zibs_now_ns();
	zibs_code_alarm_update(&source->alarm, source->drained_ns);
	if (source->proc.denied)
		zibs_note(
			&source->plan->notes,
			"this user may not read some processes' mappings, so their samples go unnamed");
	ret = ret ?: pour_modules(source, sink);
	return ret				   ?:
		       pour_rings(source)	   ?:
		       get_to_know_parents(source) ?:
						     pour_unmaps(source, false);
}

int zibs_sideband_settle(struct zibs_sideband_source *source)
{
	return source->poller ? zibs_poller_finish(source->poller, source->sink) :
				pour_unmaps(source, true);
}

int zibs_sideband_replug(struct zibs_sideband_source *source, const struct zibs_cpu_change *change)
{
	int failed;

	/* A task's own events outlast a CPU's absence. */
	if (!change->stay || source->poller || zibs_target_has_tasks(source->plan->target) ||
	    zibs_perf_rings_revived(&source->perf, change))
		return 0;
	zibs_code_alarm_close(&source->alarm); /* it has no event there */
	failed = zibs_perf_rings_revive(&source->perf, change);
	if (failed == -ENOBUFS)
		zibs_note(
			&source->plan->notes,
			"a CPU came online and got no ring for mappings, so names are lost until it has one (see %s)",
			ZIBS_PERF_RING_LIMIT);
	return pour_loss(change->after_ns, zibs_now_ns(), source) ?: failed ? -EAGAIN : 0;
}

struct zibs_escapes *zibs_sideband_escapes(struct zibs_sideband_source *source)
{
	return &source->escapes;
}

int zibs_sideband_recapture(struct zibs_sideband_source *source, const struct zibs_target *tasks,
			    uint64_t escaped_ns)
{
	struct zibs_tasks processes = { 0 };
	int ret = zibs_perf_attach_tasks(&source->perf, tasks, true) ?:
			  zibs_target_processes(tasks, &processes);

	zibs_code_alarm_close(&source->alarm); /* the tasks have lost its events too */
	for (size_t i = 0; !ret && i < processes.count; i++) {
		struct zibs_sideband birth = { .kind = ZIBS_SIDEBAND_EXEC,
					       .time_ns = escaped_ns,
					       .pid = processes.ids[i],
					       .tid = processes.ids[i] };

		/* The descendants were born unseen, perhaps with pids that others had before. */
		if (i)
			ret = source->sink->sideband(&birth, source->sink->arg);
		ret = ret ?: pour_rings(source);
		zibs_known_forget(&source->known, birth.pid, zibs_now_ns());
		ret = ret ?: get_to_know(source, birth.pid, escaped_ns + 1);
	}
	zibs_tasks_release(&processes);
	return ret;
}

int zibs_sideband_look_elsewhere(struct zibs_sideband_source *source, uint64_t *elsewhere_ns,
				 const struct zibs_sink *sink)
{
	uint64_t since_ns = source->elsewhere_looked_ns, looked_ns = zibs_now_ns();
	bool strayed = zibs_elsewhere_measure(&source->elsewhere);

	source->elsewhere_looked_ns = looked_ns;
	*elsewhere_ns = source->elsewhere.total_ns;
	return strayed && sink->sideband ? pour_loss(since_ns, zibs_now_ns(), source) : 0;
}

uint64_t zibs_sideband_lost(const struct zibs_sideband_source *source, bool exactly)
{
	const struct zibs_perf_rings *perf = &source->perf;
	uint64_t lost = 0;

	if (source->poller)
		return ZIBS_UNKNOWN;
	for (size_t i = 0; exactly && i < perf->ring_count; i++) {
		if (perf->rings[i].owes_count && !(perf->attr.read_format & PERF_FORMAT_LOST))
			return ZIBS_UNKNOWN;
		lost += zibs_perf_rings_read(perf, i).lost;
	}
	return MAX(lost, source->lost) ?: source->had_loss ? ZIBS_UNKNOWN : 0;
}
