// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/file/columns.h"
#include "lib/file/loader.h"

#define BATCH_SAMPLES 256

static const struct zibs_range everything = { 0, UINT64_MAX }, nothing = { 1, 0 };

int zibs_cursor_create(const struct zibs_reader *reader, struct zibs_cursor **ret)
{
	struct zibs_cursor *cursor = calloc(1, sizeof(*cursor));

	if (!cursor)
		return -ENOMEM;
	cursor->reader = reader;
	zibs_cursor_want_regs(cursor, UINT32_MAX);
	for (size_t i = 0; i < ZIBS_PLACE_SETS; i++)
		cursor->places[i][0].times = cursor->places[i][1].times = nothing;
	for (size_t i = 0; i < ZIBS_COMM_SLOTS; i++)
		cursor->comms[i].times = nothing;
	*ret = cursor;
	return 0;
}

void zibs_cursor_destroy(struct zibs_cursor *cursor)
{
	if (!cursor)
		return;
	zibs_unpacker_destroy(cursor->unpacker);
	zibs_buffer_release(&cursor->input);
	zibs_buffer_release(&cursor->part_input);
	for (enum zibs_part part = 0; part < ZIBS_PARTS; part++)
		zibs_sections_release(&cursor->parts[part]);
	free(cursor->samples);
	free(cursor);
}

void zibs_cursor_want_regs(struct zibs_cursor *cursor, uint32_t reg_mask)
{
	cursor->columns = reg_mask << ZIBS_COLUMN_REGS | ((1U << ZIBS_COLUMN_REGS) - 1);
	cursor->wanted_parts = reg_mask;
	cursor->places_only = false;
}

void zibs_cursor_want_places(struct zibs_cursor *cursor)
{
	cursor->columns = 1U << ZIBS_COLUMN_TIME | 1U << ZIBS_COLUMN_IP | 1U << ZIBS_COLUMN_PID |
			  1U << ZIBS_COLUMN_FLAGS;
	cursor->wanted_parts = ZIBS_WANT_STACKS | zibs_allocation_part.want;
	cursor->places_only = true;
}

int zibs_cursor_open_block(struct zibs_cursor *cursor, size_t block, struct zibs_error *err)
{
	const struct zibs_reader *reader = cursor->reader;
	int ret;

	cursor->block = &reader->blocks[block];
	ret = reader->format->open_block(cursor);
	cursor->unread = ret ? 0 : cursor->block->count;
	return ret ? zibs_reader_fail(reader, ret, err) : 0;
}

static int read_up_to(struct zibs_cursor *cursor, size_t limit, const struct zibs_sample **samples,
		      size_t *count, struct zibs_error *err)
{
	size_t wanted = MIN(limit, cursor->unread);
	int ret = zibs_array_reserve(&cursor->samples, &cursor->sample_capacity, wanted,
				     sizeof(*cursor->samples));

	if (!ret && wanted)
		ret = cursor->reader->format->read_samples(cursor, cursor->samples, wanted);
	cursor->unread = ret ? 0 : cursor->unread - wanted;
	*samples = cursor->samples;
	*count = ret ? 0 : wanted;
	return ret ? zibs_reader_fail(cursor->reader, ret, err) : 0;
}

int zibs_cursor_read_batch(struct zibs_cursor *cursor, const struct zibs_sample **samples,
			   size_t *count, struct zibs_error *err)
{
	return read_up_to(cursor, BATCH_SAMPLES, samples, count, err);
}

int zibs_cursor_read_block(struct zibs_cursor *cursor, size_t block,
			   const struct zibs_sample **samples, size_t *count,
			   struct zibs_error *err)
{
	return zibs_cursor_open_block(cursor, block, err) ?:
		       read_up_to(cursor, SIZE_MAX, samples, count, err);
}

static inline bool answers(const struct zibs_cached_place *place, uint32_t pid, uint64_t address,
			   uint64_t time_ns)
{
	return place->pid == pid && zibs_range_holds(&place->addresses, address) &&
	       zibs_range_holds(&place->times, time_ns);
}

static __attribute__((noinline)) void find_place(const struct zibs_timeline *timeline, uint32_t pid,
						 uint64_t address, uint64_t time_ns,
						 struct zibs_cached_place *place)
{
	const struct zibs_map *map;

	place->pid = pid;
	place->addresses = place->times = everything;
	map = zibs_timeline_map(timeline, pid, address, time_ns, &place->addresses, &place->times);
	place->binary = map ? map->binary : ZIBS_NOT_MAPPED;
	place->to_offset = map ? map->offset - map->start : 0;
}

/* Return: NULL for a sample whose addresses mean nothing to us. */
static inline __attribute__((always_inline)) const struct zibs_cached_place *
place_of(struct zibs_cursor *cursor, const struct zibs_sample *sample, uint64_t address)
{
	/* A 32-bit kernel lies below the top bit. */
	bool kernel =
		address >> 63 | (!!(sample->flags & ZIBS_SAMPLE_KERNEL) & (address == sample->ip));
	uint32_t pid = sample->pid | -(uint32_t)kernel;
	uint32_t hash = ((uint32_t)(address >> 20) + pid * 0x10001U) * 0x9e3779b1U;
	struct zibs_cached_place *place = cursor->places[(hash >> 16) % ZIBS_PLACE_SETS];

	_Static_assert(ZIBS_KERNEL_PID == UINT32_MAX, "the pid is chosen without a branch");
	if (sample->flags & (ZIBS_SAMPLE_GUEST | ZIBS_SAMPLE_CONTRARY) ||
	    (sample->flags & ZIBS_SAMPLE_NO_TASK && !kernel))
		return NULL;
	if (!answers(place, pid, address, sample->time_ns) &&
	    !answers(++place, pid, address, sample->time_ns)) {
		place--;
		place[1] = place[0];
		find_place(&cursor->reader->timeline, pid, address, sample->time_ns, place);
	}
	return place;
}

bool zibs_cursor_locate(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			uint64_t address, struct zibs_location *location)
{
	const struct zibs_cached_place *place = place_of(cursor, sample, address);

	if (!place || place->binary == ZIBS_NOT_MAPPED)
		return false;
	*location = (struct zibs_location){ place->binary, address + place->to_offset };
	return true;
}

void zibs_cursor_locate_ips(struct zibs_cursor *cursor, const struct zibs_sample *samples,
			    uint64_t set, struct zibs_location *locations)
{
	for (; set; set &= set - 1, locations++) {
		const struct zibs_sample *sample = &samples[__builtin_ctzll(set)];
		const struct zibs_cached_place *place = place_of(cursor, sample, sample->ip);

		locations->binary = place ? place->binary : ZIBS_NOT_MAPPED;
		locations->offset = place ? sample->ip + place->to_offset : 0;
	}
}

bool zibs_cursor_place_lasts(struct zibs_cursor *cursor, const struct zibs_sample *sample,
			     uint64_t until_ns)
{
	const struct zibs_cached_place *place = place_of(cursor, sample, sample->ip);

	return !place || until_ns <= place->times.last;
}

const char *zibs_cursor_comm(struct zibs_cursor *cursor, const struct zibs_sample *sample)
{
	struct zibs_cached_comm *slot = &cursor->comms[sample->tid % ZIBS_COMM_SLOTS];
	const struct zibs_timeline *timeline = &cursor->reader->timeline;

	if (sample->flags & ZIBS_SAMPLE_NO_TASK)
		return NULL;
	if (slot->tid == sample->tid && slot->pid == sample->pid &&
	    zibs_range_holds(&slot->times, sample->time_ns))
		return slot->comm;
	*slot = (struct zibs_cached_comm){ everything, sample->pid, sample->tid, NULL };
	slot->comm = zibs_timeline_comm(timeline, sample->tid, sample->time_ns, &slot->times);
	if (!slot->comm)
		slot->comm =
			zibs_timeline_comm(timeline, sample->pid, sample->time_ns, &slot->times);
	/* /proc does not list the idle task, so a recording may lack its name. */
	if (!slot->comm && !sample->pid && !sample->tid)
		slot->comm = "swapper";
	return slot->comm;
}
