// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/sampler/mapping.h"
#include "symbols/binary/inspection.h"
#include "symbols/binary/search.h"

#define BINARIES_MAX 128
/* A server has thousands of descriptors, and a linker thousands of arguments. */
#define NAMES_MAX 64

static void clear_area(void *area)
{
	g_free((char *)((struct area *)area)->path);
}

static void clear_binary(void *binary)
{
	close(((struct held_binary *)binary)->fd);
}

static void add_area(GArray *areas, char *line)
{
	bool writable = !strncmp(line + strcspn(line, " "), " rw", strlen(" rw"));
	struct zibs_sideband map = {};
	char name[PATH_MAX];
	struct area area;

	if (!zibs_mapping_parse(line, &map))
		return;
	/* Shared memory can be written through another mapping of it. */
	writable |= map.map.binary.shared;
	zibs_mapping_name(&map, name);
	area = (struct area){ map.map.start, map.map.start + map.map.size, map.map.executable,
			      writable };
	if (map.map.binary.name[0] == '/' && !g_str_has_prefix(name, "/memfd:"))
		area.path = g_strdup(name);
	g_array_append_val(areas, area);
}

struct inspection *inspection_begin(uint32_t pid)
{
	g_autofree char *memory = g_strdup_printf("/proc/%u/mem", pid);
	g_autofree char *maps = g_strdup_printf("/proc/%u/maps", pid);
	g_autofree char *text = NULL;
	int fd = open(memory, O_RDONLY | O_CLOEXEC);
	struct inspection *process;

	if (fd < 0)
		return NULL;
	process = g_new(struct inspection, 1);
	*process = (struct inspection){ pid, fd, g_array_new(FALSE, FALSE, sizeof(struct area)) };
	g_array_set_clear_func(process->areas, clear_area);
	g_file_get_contents(maps, &text, NULL, NULL);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_area(process->areas, line);
	return process;
}

void inspection_end(struct inspection *process)
{
	if (!process)
		return;
	close(process->memory);
	g_array_unref(process->areas);
	g_clear_pointer(&process->binaries, g_array_unref);
	g_free(process);
}

const struct area *inspection_area(const struct inspection *process, uint64_t address)
{
	for (size_t at = 0; at < process->areas->len; at++) {
		const struct area *area = &g_array_index(process->areas, struct area, at);

		if (address < area->end)
			return address >= area->start ? area : NULL;
	}
	return NULL;
}

static bool is_held(const GArray *binaries, const struct stat *status)
{
	for (size_t at = 0; at < binaries->len; at++) {
		const struct stat *held = &g_array_index(binaries, struct held_binary, at).status;

		if (held->st_dev == status->st_dev && held->st_ino == status->st_ino)
			return true;
	}
	return false;
}

/*
 * Opening a file can break its owner's lease, so a data file is left alone: one that is not known
 * to @hold_code must be executable, or be named like a library. Return: whether @path exists.
 */
static bool add_binary(GArray *binaries, const char *root, const char *path, bool hold_code)
{
	int handle = binaries->len < BINARIES_MAX ? open_handle(root, path) : -EMFILE;
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle), *name = NULL;
	struct held_binary binary = { .fd = -1 };

	if (handle < 0)
		return false;
	if (!fstat(handle, &binary.status) && S_ISREG(binary.status.st_mode) &&
	    !is_held(binaries, &binary.status) &&
	    (hold_code || binary.status.st_mode & S_IXUSR ||
	     ((name = g_file_read_link(link, NULL)) && strstr(name, ".so"))))
		binary.fd = reopen_handle(handle);
	close(handle);
	if (binary.fd >= 0 && loaded_read(&binary.headers, binary.fd, 0))
		g_array_append_val(binaries, binary);
	else if (binary.fd >= 0)
		close(binary.fd);
	return true;
}

static void add_mapped(struct inspection *process, const char *root)
{
	const struct area *areas = (const void *)process->areas->data;

	for (const struct area *area = areas; area < areas + process->areas->len; area++) {
		g_autofree char *link = NULL;

		if (!area->path ||
		    (area > areas && !area->executable && !g_strcmp0(area[-1].path, area->path)))
			continue;
		link = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, process->pid,
				       area->start, area->end);
		if (!add_binary(process->binaries, "/", link, area->executable))
			add_binary(process->binaries, root, area->path, area->executable);
	}
}

static void add_open(struct inspection *process)
{
	g_autofree char *directory = g_strdup_printf("/proc/%u/fd", process->pid);
	g_autoptr(GDir) descriptors = g_dir_open(directory, 0, NULL);
	const char *number;

	for (int count = 0;
	     descriptors && count < NAMES_MAX && (number = g_dir_read_name(descriptors)); count++) {
		g_autofree char *link = g_build_filename(directory, number, NULL);

		add_binary(process->binaries, "/", link, false);
	}
}

static void add_arguments(struct inspection *process, const char *root)
{
	g_autofree char *file = g_strdup_printf("/proc/%u/cmdline", process->pid);
	g_autofree char *link = g_strdup_printf("/proc/%u/cwd", process->pid);
	g_autofree char *directory = g_file_read_link(link, NULL), *text = NULL;
	size_t size, count = 0;

	if (!directory || !g_file_get_contents(file, &text, &size, NULL))
		return;
	for (char *word = text; word < text + size && count++ < NAMES_MAX;
	     word += strlen(word) + 1) {
		g_autofree char *path =
			g_build_filename(*word == '/' ? "/" : directory, word, NULL);

		add_binary(process->binaries, root, path, false);
	}
}

const GArray *inspection_binaries(struct inspection *process)
{
	g_autofree char *root = g_strdup_printf("/proc/%u/root", process->pid);
	g_autofree char *program = g_strdup_printf("/proc/%u/exe", process->pid);

	if (process->binaries)
		return process->binaries;
	process->binaries = g_array_new(FALSE, FALSE, sizeof(struct held_binary));
	g_array_set_clear_func(process->binaries, clear_binary);
	add_binary(process->binaries, "/", program, true);
	add_open(process);
	add_arguments(process, root);
	add_mapped(process, root);
	return process->binaries;
}
