// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#include "lib/file/change.h"
#include "lib/file/timeline.h"
#include "lib/sampler/mapping.h"
#include "lib/util.h"

/* Of forks without an exec, through which a mapping is still looked for. */
#define MAX_GENERATIONS 1024

/* Begins with a fork, an exec or a loss. What it has not mapped itself is as its parent had it. */
struct zibs_space {
	uint64_t forked_ns;
	uint32_t parent;
	bool after_loss; /* only mappings that last come from its parent */
};

struct zibs_era {
	uint64_t time_ns;
	uint32_t id;
	uint32_t order;
	uint32_t value;
};

static bool same_binary(const struct zibs_binary *a, const struct zibs_binary *b)
{
	if (strcmp(a->name, b->name) || a->kernel != b->kernel || a->shared != b->shared ||
	    a->build_id_size != b->build_id_size)
		return false;
	if (a->build_id_size)
		return !memcmp(a->build_id, b->build_id, a->build_id_size);
	return a->inode == b->inode && a->file_size == b->file_size && a->mtime_ns == b->mtime_ns;
}

static int intern_binary(struct zibs_timeline *timeline, const struct zibs_binary *binary,
			 uint32_t *index)
{
	uint64_t key = binary->build_id_size ?
			       XXH3_64bits(binary->build_id, binary->build_id_size) :
			       binary->inode ^ binary->mtime_ns ^ binary->file_size << 32;
	struct zibs_binary copy = *binary;

	key = XXH3_64bits_withSeed(binary->name, strlen(binary->name), key);
	for (; (*index = zibs_table_get(&timeline->binary_index, key)) != ZIBS_NONE; key++)
		if (same_binary(&timeline->binaries[*index], binary))
			return 0;
	if (zibs_array_reserve(&timeline->binaries, &timeline->binary_capacity,
			       timeline->binary_count + 1, sizeof(copy)))
		return -ENOMEM;
	copy.name = strdup(binary->name);
	if (!copy.name)
		return -ENOMEM;
	*index = timeline->binary_count++;
	timeline->binaries[*index] = copy;
	return zibs_table_set(&timeline->binary_index, key, *index);
}

static int intern_comm(struct zibs_timeline *timeline, const char *text, uint32_t *index)
{
	char comm[sizeof(*timeline->comms)] = {};
	uint64_t key;

	memcpy(comm, text, strnlen(text, sizeof(comm) - 1));
	key = XXH3_64bits(comm, sizeof(comm));
	for (; (*index = zibs_table_get(&timeline->comm_index, key)) != ZIBS_NONE; key++)
		if (!strcmp(timeline->comms[*index], comm))
			return 0;
	if (zibs_array_reserve(&timeline->comms, &timeline->comm_capacity, timeline->comm_count + 1,
			       sizeof(comm)))
		return -ENOMEM;
	*index = timeline->comm_count++;
	memcpy(timeline->comms[*index], comm, sizeof(comm));
	return zibs_table_set(&timeline->comm_index, key, *index);
}

static int add_change(struct zibs_timeline *timeline, const struct zibs_sideband *sideband)
{
	struct zibs_change change = { .time_ns = sideband->time_ns,
				      .order = timeline->change_count,
				      .kind = sideband->kind,
				      .pid = sideband->pid,
				      .tid = sideband->tid };
	int ret = 0;

	if (sideband->kind == ZIBS_SIDEBAND_MAP) {
		change.start = sideband->map.start;
		change.end = change.start + MIN(sideband->map.size, UINT64_MAX - change.start);
		change.offset = sideband->map.offset;
		change.executable = sideband->map.executable;
		change.lasts = zibs_mapping_lasts(sideband);
		ret = intern_binary(timeline, &sideband->map.binary, &change.subject);
	} else if (sideband->kind == ZIBS_SIDEBAND_FORK) {
		change.subject = sideband->fork.parent_pid;
		change.parent_tid = sideband->fork.parent_tid;
	} else if (sideband->kind == ZIBS_SIDEBAND_LOSS) {
		change.end = sideband->loss.end_ns;
	} else {
		ret = intern_comm(timeline, sideband->comm, &change.subject);
	}
	if (ret || zibs_array_reserve(&timeline->changes, &timeline->change_capacity,
				      timeline->change_count + 1, sizeof(change)))
		return -ENOMEM;
	timeline->changes[timeline->change_count++] = change;
	return 0;
}

int zibs_timeline_add(struct zibs_timeline *timeline, const struct zibs_sideband *sideband)
{
	if (timeline->change_count < timeline->change_limit)
		return add_change(timeline, sideband);
	if (!timeline->refused_count++ || sideband->time_ns < timeline->first_refused_ns)
		timeline->first_refused_ns = sideband->time_ns;
	return 0;
}

static int begin_era(struct zibs_history *history, uint32_t id, uint64_t time_ns, uint32_t value)
{
	struct zibs_era era = { time_ns, id, history->count, value };

	if (zibs_array_reserve(&history->eras, &history->capacity, history->count + 1, sizeof(era)))
		return -ENOMEM;
	history->eras[history->count++] = era;
	return zibs_table_set(&history->latest, id, era.order);
}

/* During the replay. */
static const struct zibs_era *latest_era(const struct zibs_history *history, uint32_t id)
{
	uint32_t index = zibs_table_get(&history->latest, id);

	return index == ZIBS_NONE ? NULL : &history->eras[index];
}

static uint32_t value_of(const struct zibs_era *era)
{
	return era ? era->value : ZIBS_NONE;
}

static int compare_eras(const void *left, const void *right)
{
	const struct zibs_era *a = left, *b = right;

	return ZIBS_COMPARE(a->id, b->id)		    ?:
		       ZIBS_COMPARE(a->time_ns, b->time_ns) ?:
							      ZIBS_COMPARE(a->order, b->order);
}

static void close_history(struct zibs_history *history)
{
	zibs_sort(history->eras, history->count, sizeof(*history->eras), compare_eras);
	zibs_table_release(&history->latest);
}

static const struct zibs_era *look_back(const struct zibs_history *history, uint32_t id,
					uint64_t time_ns, struct zibs_range *times)
{
	struct zibs_era key = { .time_ns = time_ns, .id = id, .order = UINT32_MAX };
	const struct zibs_era *eras = history->eras;
	size_t next = zibs_count_up_to(&key, eras, history->count, sizeof(key), compare_eras);

	if (next < history->count && eras[next].id == id)
		times->last = MIN(times->last, eras[next].time_ns - 1);
	if (!next || eras[next - 1].id != id)
		return NULL;
	times->first = MAX(times->first, eras[next - 1].time_ns);
	return &eras[next - 1];
}

static int begin_space(struct zibs_timeline *timeline, const struct zibs_change *change,
		       uint32_t parent)
{
	if (zibs_array_reserve(&timeline->spaces, &timeline->space_capacity,
			       timeline->space_count + 1, sizeof(*timeline->spaces)))
		return -ENOMEM;
	timeline->spaces[timeline->space_count] =
		(struct zibs_space){ change->time_ns, parent, change->kind == ZIBS_SIDEBAND_LOSS };
	return begin_era(&timeline->space_of_pid, change->pid, change->time_ns,
			 timeline->space_count++);
}

static int replay_map(struct zibs_timeline *timeline, const struct zibs_change *change)
{
	struct zibs_map map = { .time_ns = change->time_ns,
				.start = change->start,
				.end = change->end,
				.offset = change->offset,
				.space = value_of(latest_era(&timeline->space_of_pid, change->pid)),
				.binary = change->subject,
				.executable = change->executable,
				.hole = !strcmp(timeline->binaries[change->subject].name,
						ZIBS_HOLE_NAME),
				.lasts = change->lasts };

	if (map.space == ZIBS_NONE) {
		map.space = timeline->space_count;
		if (begin_space(timeline, change, ZIBS_NONE))
			return -ENOMEM;
	}
	return zibs_maps_add(&timeline->maps, &map);
}

/* Return: the name that @era gives at @time_ns, or ZIBS_NONE. */
static uint32_t comm_in(const struct zibs_timeline *timeline, const struct zibs_era *era,
			uint64_t time_ns, struct zibs_range *times)
{
	bool holds = era && zibs_losses_spare(&timeline->losses, era->time_ns, time_ns, times);

	return holds ? era->value : ZIBS_NONE;
}

static int replay_change(struct zibs_timeline *timeline, const struct zibs_change *change)
{
	const struct zibs_history *spaces = &timeline->space_of_pid;
	uint32_t comm = change->subject;
	int ret = 0;

	if (change->kind == ZIBS_SIDEBAND_MAP)
		return replay_map(timeline, change);
	if (change->kind == ZIBS_SIDEBAND_LOSS && change->pid == ZIBS_EVERY_PID)
		return zibs_losses_add(&timeline->losses, change->time_ns, change->end);
	if (change->kind == ZIBS_SIDEBAND_LOSS)
		return begin_space(timeline, change, value_of(latest_era(spaces, change->pid)));
	if (change->kind == ZIBS_SIDEBAND_EXEC)
		ret = begin_space(timeline, change, ZIBS_NONE);
	if (change->kind == ZIBS_SIDEBAND_FORK) {
		comm = comm_in(timeline, latest_era(&timeline->comm_of_tid, change->parent_tid),
			       change->time_ns, &(struct zibs_range){});
		if (change->pid != change->subject)
			ret = begin_space(timeline, change,
					  value_of(latest_era(spaces, change->subject)));
	}
	return ret ?: begin_era(&timeline->comm_of_tid, change->tid, change->time_ns, comm);
}

static int compare_changes(const void *left, const void *right)
{
	const struct zibs_change *a = left, *b = right;

	return ZIBS_COMPARE(a->time_ns, b->time_ns) ?: ZIBS_COMPARE(a->order, b->order);
}

int zibs_timeline_replay(struct zibs_timeline *timeline)
{
	struct zibs_sideband rest = { .kind = ZIBS_SIDEBAND_LOSS,
				      .time_ns = timeline->first_refused_ns,
				      .loss.end_ns = UINT64_MAX };

	if (timeline->refused_count && add_change(timeline, &rest))
		return -ENOMEM;
	zibs_sort(timeline->changes, timeline->change_count, sizeof(*timeline->changes),
		  compare_changes);
	for (size_t i = 0; i < timeline->change_count; i++)
		if (replay_change(timeline, &timeline->changes[i]))
			return -ENOMEM;
	close_history(&timeline->space_of_pid);
	close_history(&timeline->comm_of_tid);
	return zibs_maps_index(&timeline->maps);
}

bool zibs_timeline_get(const struct zibs_timeline *timeline, size_t index, uint64_t until_ns,
		       struct zibs_sideband *sideband)
{
	const struct zibs_change *change;

	if (index >= timeline->change_count || timeline->changes[index].time_ns > until_ns)
		return false;
	change = &timeline->changes[index];
	*sideband = (struct zibs_sideband){ .kind = change->kind,
					    .time_ns = change->time_ns,
					    .pid = change->pid,
					    .tid = change->tid };
	if (change->kind == ZIBS_SIDEBAND_MAP) {
		sideband->map.start = change->start;
		sideband->map.size = change->end - change->start;
		sideband->map.offset = change->offset;
		sideband->map.executable = change->executable;
		sideband->map.binary = timeline->binaries[change->subject];
	} else if (change->kind == ZIBS_SIDEBAND_FORK) {
		sideband->fork.parent_pid = change->subject;
		sideband->fork.parent_tid = change->parent_tid;
	} else if (change->kind == ZIBS_SIDEBAND_LOSS) {
		sideband->loss.end_ns = change->end;
	} else {
		memcpy(sideband->comm, timeline->comms[change->subject], sizeof(sideband->comm));
	}
	return true;
}

void zibs_timeline_release(struct zibs_timeline *timeline)
{
	for (size_t i = 0; i < timeline->binary_count; i++)
		free((char *)timeline->binaries[i].name);
	free(timeline->binaries);
	free(timeline->changes);
	free(timeline->comms);
	free(timeline->spaces);
	free(timeline->losses.spans);
	free(timeline->space_of_pid.eras);
	free(timeline->comm_of_tid.eras);
	zibs_table_release(&timeline->binary_index);
	zibs_table_release(&timeline->comm_index);
	zibs_table_release(&timeline->space_of_pid.latest);
	zibs_table_release(&timeline->comm_of_tid.latest);
	zibs_maps_release(&timeline->maps);
}

/* As if no loss of every process had happened. */
static const struct zibs_map *last_told(const struct zibs_timeline *timeline, uint32_t pid,
					uint64_t address, uint64_t time_ns,
					struct zibs_range *addresses, struct zibs_range *times)
{
	uint32_t space = value_of(look_back(&timeline->space_of_pid, pid, time_ns, times));
	struct zibs_range ancestors_times = {};
	bool after_loss = false;

	for (size_t depth = 0; space != ZIBS_NONE && depth <= MAX_GENERATIONS; depth++) {
		const struct zibs_map *map =
			zibs_maps_find(&timeline->maps, space, address, time_ns, addresses, times);

		if (map)
			return map->hole || (after_loss && !map->lasts) ? NULL : map;
		after_loss |= timeline->spaces[space].after_loss;
		time_ns = timeline->spaces[space].forked_ns;
		space = timeline->spaces[space].parent;
		times = &ancestors_times;
	}
	return NULL;
}

const struct zibs_map *zibs_timeline_map(const struct zibs_timeline *timeline, uint32_t pid,
					 uint64_t address, uint64_t time_ns,
					 struct zibs_range *addresses, struct zibs_range *times)
{
	const struct zibs_map *map = last_told(timeline, pid, address, time_ns, addresses, times);

	if (!map || map->lasts || pid == ZIBS_KERNEL_PID)
		return map;
	return zibs_losses_spare(&timeline->losses, map->time_ns, time_ns, times) ? map : NULL;
}

const char *zibs_timeline_comm(const struct zibs_timeline *timeline, uint32_t tid, uint64_t time_ns,
			       struct zibs_range *times)
{
	uint32_t comm = comm_in(timeline, look_back(&timeline->comm_of_tid, tid, time_ns, times),
				time_ns, times);

	return comm == ZIBS_NONE || !*timeline->comms[comm] ? NULL : timeline->comms[comm];
}
