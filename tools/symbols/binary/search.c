// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/file/reader.h"
#include "symbols/binary/identity.h"
#include "symbols/binary/search.h"
#include "symbols/in_root.h"

char **search_roots(const struct search *search)
{
	g_autoptr(GStrvBuilder) roots = g_strv_builder_new();
	g_autofree char *own = g_strdup_printf("/proc/%d/root", search->pid);

	if (search->symfs)
		g_strv_builder_add(roots, search->symfs);
	if (search->pid)
		g_strv_builder_add(roots, own);
	g_strv_builder_add(roots, "/");
	return g_strv_builder_end(roots);
}

char *search_key(const struct search *search, const struct zibs_binary *binary, const char *purpose)
{
	g_autoptr(GBytes) identity = binary->build_id_size ?
					     g_bytes_new(binary->build_id, binary->build_id_size) :
					     binary_identity(binary);
	g_autofree char *build =
		g_base64_encode(g_bytes_get_data(identity, NULL), g_bytes_get_size(identity));
	const char *symfs = search->symfs ?: "";

	return g_strdup_printf("%s %p %d %zu:%s %s", build, search->lookup.bundle,
			       search->lookup.debuginfod, strlen(symfs), symfs, purpose);
}

int open_handle(const char *root, const char *path)
{
	int handle;

	if (strcmp(root, "/") != 0)
		return resolve_in_root(root, path);
	handle = open(path, O_PATH | O_CLOEXEC);
	return handle < 0 ? -errno : handle;
}

int reopen_handle(int handle)
{
	char link[32];
	int fd;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

int open_regular(const char *root, const char *path, struct stat *status)
{
	int handle = open_handle(root, path), fd = -ENOEXEC;

	if (handle < 0)
		return handle;
	if (!fstat(handle, status) && S_ISREG(status->st_mode) && status->st_size)
		fd = reopen_handle(handle);
	close(handle);
	return fd;
}

/* Process ids come round again, and the binary's path may read differently from outside. */
static bool still_maps(uint32_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid);
	g_autofree char *maps = NULL;

	return g_file_get_contents(path, &maps, NULL, NULL) && strstr(maps, strrchr(name, '/'));
}

pid_t search_living_process(const struct zibs_reader *reader, const struct zibs_binary *binary)
{
	g_autoptr(GHashTable) gone = g_hash_table_new(NULL, NULL);
	struct zibs_sideband change;

	if (binary->name[0] != '/' ||
	    strcmp(zibs_reader_recording(reader)->hostname, g_get_host_name()) != 0)
		return 0;
	for (size_t at = 0; zibs_reader_sideband(reader, at, &change); at++) {
		bool mapped =
			change.kind == ZIBS_SIDEBAND_MAP && change.map.binary.name == binary->name;
		bool inherited =
			change.kind == ZIBS_SIDEBAND_FORK &&
			g_hash_table_contains(gone, GUINT_TO_POINTER(change.fork.parent_pid));

		if ((mapped || inherited) && g_hash_table_add(gone, GUINT_TO_POINTER(change.pid)) &&
		    still_maps(change.pid, binary->name))
			return (pid_t)change.pid;
	}
	return 0;
}
