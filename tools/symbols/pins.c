// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "symbols/jit_watch.h"
#include "symbols/names_format.h"
#include "symbols/pins.h"
#include "symbols/search.h"

#define PINS_MAX 256
#define SEEN_MAX 65536

struct pins {
	GHashTable *seen; /* by identity: its descriptor plus one, or 0 if it needs none */
	size_t count;
	struct jit_watch *runtimes;
};

static void unpin(void *value)
{
	if (value)
		close(GPOINTER_TO_INT(value) - 1);
}

static bool is_ours_too(const char *path, const struct stat *theirs)
{
	struct stat ours;

	return !stat(path, &ours) && ours.st_dev == theirs->st_dev && ours.st_ino == theirs->st_ino;
}

static void pin(struct pins *pins, const struct zibs_sideband *sideband)
{
	const struct zibs_binary *binary = &sideband->map.binary;
	g_autoptr(GBytes) identity = NULL;
	g_autofree char *root = NULL;
	struct stat status;
	int fd;

	if (sideband->kind != ZIBS_SIDEBAND_MAP || !sideband->map.executable ||
	    binary->name[0] != '/' || pins->count == PINS_MAX ||
	    g_hash_table_size(pins->seen) == SEEN_MAX)
		return;
	identity = binary_identity(binary);
	if (g_hash_table_contains(pins->seen, identity))
		return;
	root = g_strdup_printf("/proc/%u/root", sideband->pid);
	fd = open_regular(root, binary->name, &status);
	/* The next process to map it may live longer. */
	if (fd < 0)
		return;
	if (is_ours_too(binary->name, &status)) {
		close(fd);
		fd = -1;
	} else {
		pins->count++;
	}
	g_hash_table_insert(pins->seen, g_steal_pointer(&identity), GINT_TO_POINTER(fd + 1));
}

static int watch(const struct zibs_sideband *sideband, void *arg)
{
	struct pins *pins = arg;

	pin(pins, sideband);
	jit_watch_note(pins->runtimes, sideband);
	return 0;
}

struct pins *pins_create(struct zibs_writer *writer)
{
	struct pins *pins = g_new0(struct pins, 1);

	pins->seen = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
					   (GDestroyNotify)g_bytes_unref, unpin);
	pins->runtimes = jit_watch_create();
	zibs_writer_tap(writer, &(struct zibs_sink){ .sideband = watch, .arg = pins });
	return pins;
}

void pins_destroy(struct pins *pins)
{
	if (!pins)
		return;
	g_hash_table_unref(pins->seen);
	jit_watch_destroy(pins->runtimes);
	g_free(pins);
}

int pins_find(const struct pins *pins, const struct zibs_binary *binary)
{
	g_autoptr(GBytes) identity = binary_identity(binary);
	void *value = pins ? g_hash_table_lookup(pins->seen, identity) : NULL;

	return value ? GPOINTER_TO_INT(value) - 1 : -ENOENT;
}

void pins_pour_generated(const struct pins *pins, struct jit_history *history)
{
	if (pins)
		jit_watch_finish(pins->runtimes, history);
}
