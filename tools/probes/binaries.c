// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"
#include "lib/sampler/mapping.h"
#include "lib/sampler/sysfile.h"
#include "probes/binaries.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/sources.h"

#define KERNEL_NOTE_ALIGNMENT 4

static void free_binary(void *element)
{
	struct probed_binary *binary = element;

	object_close(binary->object);
	g_clear_pointer(&binary->functions, symtab_destroy);
	g_clear_pointer(&binary->unnamed_functions, symtab_destroy);
	g_free(binary->name);
	g_free(binary->link);
	g_free(binary);
}

static void add_binary(GPtrArray *binaries, const char *name, const char *link, pid_t pid)
{
	struct probed_binary binary = { .pid = pid };

	for (guint i = 0; i < binaries->len; i++) {
		if (!strcmp(((struct probed_binary *)binaries->pdata[i])->name, name))
			return;
	}
	binary.name = g_strdup(name);
	binary.link = g_strdup(link);
	g_ptr_array_add(binaries, g_memdup2(&binary, sizeof(binary)));
}

/* Return: whether there is such a file. */
static bool add_file(GPtrArray *binaries, const char *path)
{
	char real[PATH_MAX];

	if (!path || !realpath(path, real) || !g_file_test(real, G_FILE_TEST_IS_REGULAR))
		return false;
	add_binary(binaries, real, real, 0);
	return true;
}

/* ldd prints lines such as "libc.so.6 => /lib/libc.so.6 (0x7f0000000000)". */
static void add_command(GPtrArray *binaries, const char *command)
{
	g_autofree char *program = g_find_program_in_path(command);
	g_autofree char *listing = NULL;
	g_auto(GStrv) lines = NULL;

	if (!add_file(binaries, program))
		return;
	g_spawn_sync(NULL,
		     (char *[]){ "ldd", ((struct probed_binary *)binaries->pdata[0])->name, NULL },
		     NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing,
		     NULL, NULL, NULL);
	lines = g_strsplit(listing ?: "", "\n", -1);
	for (char **line = lines; *line; line++) {
		const char *arrow = strstr(*line, " => ");
		char *address = g_strrstr(*line, " (0x");

		if (!address)
			continue;
		*address = '\0';
		add_file(binaries, arrow ? arrow + strlen(" => ") : g_strchug(*line));
	}
}

/* The links in /proc also lead to a file in a container, and to one that was replaced. */
static void add_process(GPtrArray *binaries, pid_t pid)
{
	g_autofree char *program_link = g_strdup_printf("/proc/%d/exe", pid);
	g_autofree char *program = g_file_read_link(program_link, NULL);
	FILE *maps = zibs_sysfile_open("/proc/%d/maps", pid);
	char line[PATH_MAX + 128];
	struct zibs_sideband mapping;

	if (program)
		add_binary(binaries, program, program_link, pid);
	while (maps && fgets(line, sizeof(line), maps)) {
		g_autofree char *link = NULL;

		if (!zibs_mapping_parse(g_strchomp(line), &mapping) || !mapping.map.executable ||
		    *mapping.map.binary.name != '/')
			continue;
		link = g_strdup_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
				       mapping.map.start, mapping.map.start + mapping.map.size);
		add_binary(binaries, mapping.map.binary.name, link, pid);
	}
	if (maps)
		fclose(maps);
}

static void add_targets(GPtrArray *binaries, const struct targets *targets)
{
	if (targets->command)
		add_command(binaries, targets->command[0]);
	if (targets->pids->len || targets->tids->len)
		g_ptr_array_set_size(binaries, 0);
	for (guint i = 0; i < targets->pids->len; i++)
		add_process(binaries, g_array_index(targets->pids, pid_t, i));
	for (guint i = 0; i < targets->tids->len; i++)
		add_process(binaries, g_array_index(targets->tids, pid_t, i));
}

/* "libc" stands for libc.so.6 and for libc-2.28.so, and not for libcrypt.so.1. */
static bool is_called(const struct probed_binary *binary, const char *typed)
{
	const char *name = strchr(typed, '/') ? binary->name : strrchr(binary->name, '/') + 1;

	return g_str_has_prefix(name, typed) && strchr(".- ", name[strlen(typed)]);
}

static void keep_named(GPtrArray *binaries, const char *typed)
{
	g_autofree char *program = g_find_program_in_path(typed);

	for (guint i = binaries->len; i--;) {
		if (!is_called(binaries->pdata[i], typed))
			g_ptr_array_remove_index(binaries, i);
	}
	if (!binaries->len && !add_file(binaries, typed))
		add_file(binaries, program);
}

GPtrArray *probed_binaries(const struct targets *targets, const char *named)
{
	GPtrArray *binaries = g_ptr_array_new_with_free_func(free_binary);
	bool only_kernel = !g_strcmp0(named, "kernel");

	if (!only_kernel)
		add_targets(binaries, targets);
	if (named && !only_kernel)
		keep_named(binaries, named);
	else
		add_binary(binaries, KERNEL_NAME, NULL, 0);
	return binaries;
}

static struct zibs_binary identify(const struct probed_binary *binary)
{
	struct zibs_binary identity = { .name = binary->name, .kernel = !binary->link };
	int fd = binary->link ? open(binary->link, O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;
	char notes[4096];

	if (identity.kernel) {
		ssize_t size = zibs_sysfile_read(notes, sizeof(notes), "/sys/kernel/notes");

		zibs_build_id_from_notes(&identity, notes, MAX(size, 0), KERNEL_NOTE_ALIGNMENT);
	}
	if (fd < 0)
		return identity;
	zibs_build_id_from_file(&identity, fd);
	if (!fstat(fd, &status)) {
		identity.inode = status.st_ino;
		identity.file_size = status.st_size;
		identity.mtime_ns = mtime_ns(&status);
	}
	close(fd);
	return identity;
}

bool probed_binary_open(struct probed_binary *binary)
{
	const struct search search = { .pid = binary->pid };

	if (!binary->object) {
		const struct zibs_binary identity = identify(binary);

		elf_version(EV_CURRENT);
		binary->object = object_open(&search, &identity, NULL);
		binary->functions = binary->object ? elf_functions(&search, &identity, NULL) : NULL;
	}
	return binary->functions && object_is_x86_64(binary->object);
}

const struct function *probed_binary_function(struct probed_binary *binary, uint64_t offset)
{
	const struct function *named = symtab_find(binary->functions, offset);

	if (!named && !binary->unnamed_functions)
		binary->unnamed_functions = elf_unnamed_functions(
			&binary->object->search, &binary->object->binary, binary->name);
	return named ?: symtab_find(binary->unnamed_functions, offset);
}

/* The C library can be run, and so names a loader as a program does. */
bool probed_binary_is_library(const struct probed_binary *binary)
{
	Elf *elf = object_elf(binary->object);
	GElf_Shdr section;
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_type == ET_DYN &&
	       (!section_named(elf, ".interp", &section) || strstr(binary->name, ".so"));
}
