// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "lib/bytes.h"
#include "symbols/binary/remaps.h"

/* Text is copied soon after it is loaded. In /proc, what is left of it comes just before the copy.
 */
#define RECENT_TEXTS 256
#define PAGE_BYTES 4096
#define PAGES_COMPARED 32

struct text {
	struct zibs_sideband map; /* its name is interned */
	int fd;
};

struct remaps {
	struct text recent[RECENT_TEXTS];
	size_t count;
};

struct remaps *remaps_create(void)
{
	return g_new0(struct remaps, 1);
}

void remaps_destroy(struct remaps *remaps)
{
	g_free(remaps);
}

void remaps_note_text(struct remaps *remaps, const struct zibs_sideband *map, int fd)
{
	struct text *text = &remaps->recent[remaps->count++ % RECENT_TEXTS];

	*text = (struct text){ *map, fd };
	text->map.map.binary.name = g_intern_string(map->map.binary.name);
}

void remaps_forget_file(struct remaps *remaps, int fd)
{
	for (size_t at = 0; at < RECENT_TEXTS; at++) {
		if (remaps->recent[at].fd == fd)
			remaps->recent[at].fd = -1;
	}
}

/* A library may have been closed, and its addresses used for code that really is generated. */
static bool has_bytes_of(const struct zibs_sideband *map, int file)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", map->pid);
	uint64_t pages = map->map.size / PAGE_BYTES, count = MIN(pages, PAGES_COMPARED);
	int memory = open(path, O_RDONLY | O_CLOEXEC);
	bool same = count;

	if (memory < 0)
		return false;
	for (uint64_t at = 0; same && at < count; at++) {
		uint64_t into = at * (pages - 1) / MAX(count - 1, 1) * PAGE_BYTES;
		char ours[PAGE_BYTES], theirs[PAGE_BYTES];
		ssize_t length = pread(file, ours, sizeof(ours), (off_t)(map->map.offset + into));

		same = length > 0 && !zibs_read_at(memory, theirs, length, map->map.start + into) &&
		       !memcmp(ours, theirs, length);
	}
	close(memory);
	return same;
}

bool remaps_recognise(const struct remaps *remaps, const struct zibs_sideband *map,
		      struct zibs_sideband *text)
{
	uint64_t start = map->map.start, end = start + map->map.size;

	for (size_t age = 1; age <= MIN(remaps->count, RECENT_TEXTS); age++) {
		const struct text *old = &remaps->recent[(remaps->count - age) % RECENT_TEXTS];
		uint64_t old_start = old->map.map.start, old_end = old_start + old->map.map.size;

		if (old->map.pid != map->pid || start > old_end || end <= old_start)
			continue;
		*text = old->map;
		text->time_ns = map->time_ns + 1;
		text->map.start = MAX(start, old_start);
		text->map.size = (start == old_end ? end : MIN(end, old_end)) - text->map.start;
		text->map.offset += text->map.start - old_start;
		return has_bytes_of(text, old->fd);
	}
	return false;
}
