// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/heap/events.h"
#include "run/channel.h"
#include "run/timestamp.h"

#define CLOCKS "/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define RATE_INTERVAL_NS (NSEC_PER_SEC / 4)

/* What is known of one chunk that a thread has claimed. */
struct chunk_reader {
	uint32_t pid;
	uint32_t read;
	uint32_t count; /* as of the last poll */
	bool is_final;	/* that count will not grow */
};

struct queued_chunk {
	uint64_t tick; /* of its next event */
	size_t index;
};

struct heap_events {
	int fd;
	struct heap_channel *channel;
	bool has_tsc;
	struct timestamp polled;
	struct timestamp earlier[2]; /* the rate is measured from the first of these */
	double ticks_per_ns;
	struct chunk_reader readers[HEAP_CHUNKS];
	struct queued_chunk queue[HEAP_CHUNKS]; /* those with unread events, as a binary heap */
	size_t queued;
};

/* The kernel drops the TSC from that list once the CPUs disagree on it. */
static bool tsc_is_reliable(void)
{
	g_autofree char *clocks = NULL;

	return g_file_get_contents(CLOCKS, &clocks, NULL, NULL) && strstr(clocks, "tsc ");
}

static struct timestamp take_timestamp(const struct heap_events *events)
{
	struct timestamp now = timestamp_now();

	return events->has_tsc ? now : (struct timestamp){ now.ns, now.ns };
}

struct heap_events *heap_events_create(struct zibs_error *err)
{
	struct heap_events *events = g_new0(struct heap_events, 1);
	struct stat pid_namespace = { 0 };

	events->fd = channel_create(HEAP_VARIABLE, HEAP_LIBRARY, sizeof(*events->channel),
				    &(uint64_t){ 0 }, err);
	if (events->fd >= 0)
		events->channel = channel_map_part(events->fd, 0, sizeof(*events->channel), err);
	if (!events->channel) {
		heap_events_destroy(events);
		return NULL;
	}
	stat("/proc/self/ns/pid", &pid_namespace);
	events->channel->layout = HEAP_LAYOUT;
	events->channel->pid_namespace = pid_namespace.st_ino;
	events->channel->has_tsc = events->has_tsc = tsc_is_reliable();
	events->earlier[0] = events->earlier[1] = take_timestamp(events);
	return events;
}

void heap_events_destroy(struct heap_events *events)
{
	if (events->channel) {
		events->channel->closed = true;
		munmap(events->channel, sizeof(*events->channel));
	}
	if (events->fd >= 0)
		close(events->fd);
	g_free(events);
}

/* NTP steers the clock of the samples, so its rate is measured again and again. */
static void compare_clocks(struct heap_events *events)
{
	events->polled = take_timestamp(events);
	if (events->polled.ns - events->earlier[1].ns > RATE_INTERVAL_NS) {
		events->earlier[0] = events->earlier[1];
		events->earlier[1] = events->polled;
	}
	events->ticks_per_ns = (double)(events->polled.ticks - events->earlier[0].ticks) /
			       (double)(events->polled.ns - events->earlier[0].ns);
}

uint64_t heap_events_tick_at(const struct heap_events *events, uint64_t time_ns)
{
	double ahead_ns = (double)(int64_t)(time_ns - events->polled.ns);

	return events->polled.ticks + (int64_t)(ahead_ns * events->ticks_per_ns);
}

uint64_t heap_events_time_at(const struct heap_events *events, uint64_t tick)
{
	double ahead_ticks = (double)(int64_t)(tick - events->polled.ticks);

	return events->polled.ns + (int64_t)(ahead_ticks / events->ticks_per_ns);
}

static const struct heap_event *next_event(const struct heap_events *events, size_t index)
{
	return &events->channel->chunks[index].events[events->readers[index].read];
}

static void free_if_done(struct heap_events *events, size_t index)
{
	struct chunk_reader *reader = &events->readers[index];

	if (!reader->is_final || reader->read < reader->count)
		return;
	*reader = (struct chunk_reader){ 0 };
	events->channel->chunks[index].count = 0;
	events->channel->owners[index] = 0;
	events->channel->freed++;
}

static void look_at_chunk(struct heap_events *events, size_t index)
{
	struct chunk_reader *reader = &events->readers[index];
	_Atomic uint32_t *published = &events->channel->chunks[index].count;
	uint32_t count = *published;

	/* Its process may have added more just before it ended. */
	if (count == reader->count && count < HEAP_CHUNK_EVENTS &&
	    channel_owner_has_ended(reader->pid)) {
		reader->is_final = true;
		count = *published;
	}
	reader->count = CLAMP(count, reader->count, HEAP_CHUNK_EVENTS);
	reader->is_final |= reader->count == HEAP_CHUNK_EVENTS;
}

static void sift_down(struct heap_events *events, size_t at)
{
	struct queued_chunk *queue = events->queue, moved = queue[at];

	for (size_t child; (child = 2 * at + 1) < events->queued; at = child) {
		child += child + 1 < events->queued && queue[child + 1].tick < queue[child].tick;
		if (moved.tick <= queue[child].tick)
			break;
		queue[at] = queue[child];
	}
	queue[at] = moved;
}

/* An event from the future is nonsense, and would hold its chunk for ever. */
static void queue_chunk(struct heap_events *events, size_t index)
{
	struct chunk_reader *reader = &events->readers[index];
	uint64_t future = heap_events_tick_at(events, zibs_now_ns() + NSEC_PER_SEC);

	while (reader->read < reader->count && next_event(events, index)->tick > future)
		reader->read++;
	if (reader->read < reader->count)
		events->queue[events->queued++] =
			(struct queued_chunk){ next_event(events, index)->tick, index };
	free_if_done(events, index);
}

uint64_t heap_events_poll(struct heap_events *events)
{
	compare_clocks(events);
	events->queued = 0;
	for (size_t i = 0; i < HEAP_CHUNKS; i++) {
		struct chunk_reader *reader = &events->readers[i];

		reader->pid = reader->pid ?: events->channel->owners[i];
		if (!reader->pid)
			continue;
		look_at_chunk(events, i);
		queue_chunk(events, i);
	}
	for (size_t at = events->queued / 2; at--;)
		sift_down(events, at);
	return events->polled.ticks;
}

void heap_events_replay(struct heap_events *events, uint64_t tick, heap_event_fn fn, void *arg)
{
	struct queued_chunk *first = events->queue;

	while (events->queued && first->tick <= tick) {
		struct chunk_reader *reader = &events->readers[first->index];
		struct heap_event event = *next_event(events, first->index);

		event.tick = first->tick;
		reader->read++;
		if (event.kind == HEAP_END)
			reader->is_final = true;
		else
			fn(reader->pid, &event, arg);
		if (reader->read < reader->count) {
			first->tick = next_event(events, first->index)->tick;
		} else {
			free_if_done(events, first->index);
			*first = events->queue[--events->queued];
		}
		sift_down(events, 0);
	}
}

struct heap_channel *heap_events_channel(const struct heap_events *events)
{
	return events->channel;
}

uint64_t heap_events_lost(const struct heap_events *events)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < HEAP_LOSS_COUNTERS; i++)
		lost += events->channel->lost[i].count;
	return lost;
}
