// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <sys/stat.h>

#include "base/diag.h"
#include "lib/heap/channel.h"
#include "record/heap/programs.h"

#define WARNINGS_MAX 8

/* What a process has run since its exec, until it reports to us. */
struct program {
	const char *path; /* interned; NULL until it is mapped */
	bool has_loader;
	bool has_libc;
	bool has_library;
};

struct heap_programs {
	GHashTable *silent;  /* pid -> struct program */
	GHashTable *reasons; /* interned path -> why it is untracked */
};

struct heap_programs *heap_programs_create(void)
{
	struct heap_programs *programs = g_new(struct heap_programs, 1);

	programs->silent = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	programs->reasons = g_hash_table_new(NULL, NULL);
	return programs;
}

void heap_programs_destroy(struct heap_programs *programs)
{
	g_hash_table_unref(programs->silent);
	g_hash_table_unref(programs->reasons);
	g_free(programs);
}

/* Return: NULL for a program that ended before the loader was done. */
static const char *why_silent(const struct program *program)
{
	struct stat status;

	if (!program->has_loader)
		return "it is linked statically, as Go programs usually are";
	if (program->has_library)
		return "it cannot reach zibs; it may have another user, another namespace of pids, or a low `ulimit -v`";
	if (!stat(program->path, &status) && status.st_mode & (S_ISUID | S_ISGID))
		return "it is set-uid or set-gid, and so ignores LD_PRELOAD";
	return program->has_libc ? "it did not load " HEAP_LIBRARY "; LD_PRELOAD must reach it" :
				   NULL;
}

static void judge(void *pid G_GNUC_UNUSED, void *value, void *arg)
{
	struct heap_programs *programs = arg;
	const struct program *program = value;
	const char *reason = program && program->path ? why_silent(program) : NULL;

	if (reason)
		g_hash_table_insert(programs->reasons, (char *)program->path, (char *)reason);
}

void heap_programs_note(struct heap_programs *programs, const struct zibs_sideband *change)
{
	void *pid = GUINT_TO_POINTER(change->pid);
	struct program *program = g_hash_table_lookup(programs->silent, pid);
	const char *path = change->map.binary.name;

	if (change->kind != ZIBS_SIDEBAND_MAP) {
		judge(pid, program, programs);
		g_hash_table_remove(programs->silent, pid);
		if (change->kind == ZIBS_SIDEBAND_EXEC)
			g_hash_table_insert(programs->silent, pid, g_new0(struct program, 1));
	} else if (program && *path == '/') {
		program->path = program->path ?: g_intern_string(path);
		program->has_loader |= !!strstr(path, "/ld-");
		program->has_libc |= strstr(path, "/libc.so") || strstr(path, "/libc-");
		program->has_library |= g_str_has_suffix(path, HEAP_LIBRARY);
	}
}

void heap_programs_note_start(uint32_t pid, bool has_own_malloc, void *arg)
{
	struct heap_programs *programs = arg;
	const struct program *program =
		g_hash_table_lookup(programs->silent, GUINT_TO_POINTER(pid));

	if (has_own_malloc && program && program->path)
		g_hash_table_insert(programs->reasons, (char *)program->path,
				    "it has an allocator built in; link that as a shared library");
	g_hash_table_remove(programs->silent, GUINT_TO_POINTER(pid));
}

void heap_programs_warn(struct heap_programs *programs)
{
	g_autoptr(GList) paths = NULL;
	size_t count = 0;

	g_hash_table_foreach(programs->silent, judge, programs);
	paths = g_list_sort(g_hash_table_get_keys(programs->reasons), (GCompareFunc)strcmp);
	for (GList *path = paths; path && count < WARNINGS_MAX; path = path->next, count++)
		warning("the heap of %s is not tracked: %s", (const char *)path->data,
			(const char *)g_hash_table_lookup(programs->reasons, path->data));
	if (count < g_hash_table_size(programs->reasons))
		warning("nor are those of %zu more programs",
			g_hash_table_size(programs->reasons) - count);
}
