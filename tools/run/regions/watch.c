// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/util.h"
#include "run/channel.h"
#include "run/regions/watch.h"

#define ANY_PAGE_BYTES 65536
#define MOST_PATH_BYTES ((size_t)REGION_DEPTH * (REGION_NAME_MAX + 1))

static void lay_out(struct region_channel *layout)
{
	size_t words = REGION_TIME_WORDS;

	for (uint32_t i = 0; i < layout->group_count; i++)
		words += REGION_LAG_WORDS + layout->groups[i].count;
	layout->epoch_ns = zibs_now_ns();
	layout->slots_at = roundup(sizeof(*layout), ANY_PAGE_BYTES);
	layout->node_bytes = sizeof(struct region_node) + 2 * words * sizeof(uint64_t);
	layout->ring_at = REGION_NODES_AT + REGION_NODES * layout->node_bytes;
	layout->slot_bytes =
		roundup(layout->ring_at + layout->ring_entries * sizeof(uint64_t), ANY_PAGE_BYTES);
}

static bool create_channel(struct region_watch *watch, struct zibs_error *err)
{
	uint64_t size = watch->layout->slots_at + REGION_SLOTS * watch->layout->slot_bytes;

	watch->fd = channel_create(REGION_VARIABLE, "regions", size, &watch->layout->cookie, err);
	if (watch->fd >= 0)
		watch->channel = channel_map_part(watch->fd, 0, sizeof(*watch->channel), err);
	if (!watch->channel)
		return false;
	memcpy(watch->channel, watch->layout, offsetof(struct region_channel, owners));
	memcpy(watch->channel->groups, watch->layout->groups,
	       watch->layout->group_count * sizeof(struct region_group));
	return true;
}

struct region_watch *region_watch_new(const struct region_group *groups, size_t group_count,
				      size_t ring_entries, uint64_t tick_scale,
				      struct zibs_error *err)
{
	struct region_watch *watch = g_new0(struct region_watch, 1);

	watch->layout = g_new0(struct region_channel, 1);
	watch->layout->group_count = group_count;
	watch->layout->ring_entries = ring_entries;
	watch->layout->tick_scale = tick_scale;
	for (size_t i = 0; i < group_count; i++)
		watch->layout->groups[i] = groups[i];
	lay_out(watch->layout);
	if (!create_channel(watch, err)) {
		region_watch_free(watch);
		return NULL;
	}
	return watch;
}

static void forget_thread(struct region_watch *watch, struct watched_thread *thread)
{
	if (!thread->slot)
		return;
	munmap(thread->slot, watch->layout->slot_bytes);
	g_ptr_array_unref(thread->paths);
	*thread = (struct watched_thread){ 0 };
}

void region_watch_free(struct region_watch *watch)
{
	if (!watch)
		return;
	for (size_t i = 0; i < REGION_SLOTS; i++)
		forget_thread(watch, &watch->threads[i]);
	if (watch->channel)
		munmap(watch->channel, sizeof(*watch->channel));
	if (watch->fd >= 0)
		close(watch->fd);
	g_free(watch->layout);
	g_free(watch);
}

static uint64_t slot_offset(const struct region_watch *watch, size_t index)
{
	return watch->layout->slots_at + index * watch->layout->slot_bytes;
}

static bool meet_thread(struct region_watch *watch, size_t index)
{
	struct watched_thread *thread = &watch->threads[index];

	thread->slot = channel_map_part(watch->fd, slot_offset(watch, index),
					watch->layout->slot_bytes, NULL);
	thread->node_bytes = watch->layout->node_bytes;
	thread->paths = thread->slot ? g_ptr_array_new() : NULL;
	return thread->slot;
}

static void free_slot(struct region_watch *watch, size_t index)
{
	forget_thread(watch, &watch->threads[index]);
	if (!fallocate(watch->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		       (off_t)slot_offset(watch, index), (off_t)watch->layout->slot_bytes))
		atomic_store(&watch->channel->owners[index], 0);
	else if (meet_thread(watch, index))
		watch->threads[index].retired = true;
}

void region_watch_visit(struct region_watch *watch, bool last, watched_fn visit, void *arg)
{
	if (!region_watch_is_used(watch))
		return;
	for (size_t i = 0; i < REGION_SLOTS; i++) {
		struct watched_thread *thread = &watch->threads[i];
		uint32_t owner = atomic_load(&watch->channel->owners[i]);
		bool ended = owner && channel_owner_has_ended(owner);

		if (!owner)
			continue;
		if (!thread->slot && !meet_thread(watch, i)) {
			watch->channel->troubles[REGION_NO_SLOT] += last;
			continue;
		}
		if (!thread->retired)
			visit(thread, ended || last, arg);
		thread->retired |= last;
		if (ended)
			free_slot(watch, i);
	}
}

void region_watch_take_notes(struct region_watch *watch, GPtrArray *notes)
{
	/* clang-format off */
	static const char *const kinds[] = {
		[REGION_NO_SLOT] = "Threads whose regions are missing, as over " G_STRINGIFY(REGION_SLOTS)
			" had regions at once, or the program ran out of descriptors or changed its user",
		[REGION_NO_NODE] = "Regions that were left to their outer one, past " G_STRINGIFY(REGION_DEPTH)
			" levels or " G_STRINGIFY(REGION_NODES) " regions in a thread",
		[REGION_STRAY_END] = "Calls of zibs_region_end() that matched no open region, and were ignored",
		[REGION_CUT_SHORT] = "Regions that lacked their zibs_region_end(), and ended with an outer one",
	};
	/* clang-format on */

	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		uint64_t count = atomic_exchange(&watch->channel->troubles[kind], 0);
		g_autofree char *text = g_strdup_printf("%s: %" PRIu64 ".", kinds[kind], count);

		if (count)
			g_ptr_array_add(notes, (char *)g_intern_string(text));
	}
}

uint32_t watched_node_count(const struct watched_thread *thread)
{
	uint32_t count = atomic_load_explicit(&thread->slot->node_count, memory_order_acquire);

	return MIN(count, REGION_NODES);
}

static const char *next_path(const struct watched_thread *thread)
{
	uint32_t index = thread->paths->len;
	const struct region_node *node = region_node_at(thread->slot, thread->node_bytes, index);
	uint32_t parent = node->parent;
	const char *outer = parent < index ? thread->paths->pdata[parent] : NULL;
	g_autofree char *name = g_strndup(node->name, REGION_NAME_MAX);
	g_autofree char *path = NULL;

	if (!outer || strlen(outer) > MOST_PATH_BYTES)
		return index ? g_intern_string(name) : NULL;
	path = g_strconcat(outer, "/", name, NULL);
	return g_intern_string(path);
}

const char *watched_path(struct watched_thread *thread, uint32_t node)
{
	if (node >= thread->paths->len && node >= watched_node_count(thread))
		return NULL;
	while (thread->paths->len <= node)
		g_ptr_array_add(thread->paths, (char *)next_path(thread));
	return thread->paths->pdata[node];
}
