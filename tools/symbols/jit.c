// SPDX-License-Identifier: GPL-2.0-or-later
/* A runtime that compiles as it goes lists its code in /tmp/perf-PID.map: "START SIZE NAME". */
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "errors.h"
#include "symbols/bundle.h"
#include "symbols/sources.h"
#include "util.h"

#define MAP_BYTES_MAX (1L << 30)
#define JIT_REMEDY                                                            \
	"have the runtime write it: node --perf-basic-prof, python -X perf, " \
	"java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

/* The number by which the process knows itself, which in a container is not ours. */
static pid_t innermost_pid(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
	g_autofree char *status = NULL;
	char *line;

	if (!g_file_get_contents(path, &status, NULL, NULL) || !(line = strstr(status, "\nNSpid:")))
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return (pid_t)g_ascii_strtoll(strrchr(line, '\t') ?: "", NULL, 10);
}

static int open_map(const char *root, const char *directory, pid_t pid, struct stat *status)
{
	g_autofree char *path = g_strdup_printf("%s/perf-%d.map", directory, pid);

	return open_regular(root, path, status);
}

/* Process ids come round again. A map that was begun after the recording is another process's. */
static bool may_be_from_the_run(const struct search *search, int fd)
{
	const struct zibs_recording *recording = zibs_reader_recording(search->reader);
	uint64_t end_ns =
		zibs_reader_summary(search->reader)->run.end_ns + recording->wall_offset_ns;
	struct statx status;
	struct statx_timestamp *begun;

	if (search->live)
		return true;
	if (strcmp(recording->hostname, g_get_host_name()) != 0 ||
	    statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &status))
		return false;
	begun = status.stx_mask & STATX_BTIME ? &status.stx_btime : &status.stx_mtime;
	return begun->tv_sec * NSEC_PER_SEC + begun->tv_nsec <= end_ns;
}

static pid_t pid_of(const struct zibs_binary *binary)
{
	return (pid_t)strtol(binary->name + strlen(JIT_PREFIX), NULL, 10);
}

int jit_open_map(const struct search *search, const struct zibs_binary *binary, struct stat *status)
{
	pid_t pid = pid_of(binary);
	g_autofree char *member = member_of_binary(binary, PART_PERF_MAP);
	g_autofree char *root = g_strdup_printf("/proc/%d/root", pid);
	int fd = bundle_open_member(search->lookup.bundle, member, status);

	if (fd < 0 && search->symfs) {
		fd = open_map(search->symfs, "/tmp", pid, status);
		if (fd < 0)
			fd = open_map(search->symfs, "", pid, status);
	}
	if (fd < 0 && search->live)
		fd = open_map(root, "/tmp", innermost_pid(pid), status);
	if (fd >= 0)
		return fd;
	fd = open_map("/", "/tmp", pid, status);
	if (fd < 0 || may_be_from_the_run(search, fd))
		return fd;
	close(fd);
	return -ESTALE;
}

static bool parse_hex(char **text, uint64_t *value)
{
	if (!g_ascii_isxdigit(**text))
		return false;
	*value = g_ascii_strtoull(*text, text, 16);
	if (!g_ascii_isspace(**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

/* Ranges that overlap count as equal, so that a look-up finds any that stands in the way. */
static int compare_ranges(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
	const struct symbol *a = left, *b = right;

	return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

/* Code that was put over other code replaces it. */
static void add_line(struct symtab *table, GTree *ranges, char *line)
{
	struct symbol symbol = {}, *old;

	if (!parse_hex(&line, &symbol.start) || !parse_hex(&line, &symbol.size) ||
	    symbol.start + symbol.size <= symbol.start || !*g_strchomp(line))
		return;
	while ((old = g_tree_lookup(ranges, &symbol)))
		g_tree_remove(ranges, old);
	symbol.name = symtab_keep(table, line, strlen(line));
	old = g_memdup2(&symbol, sizeof(symbol));
	g_tree_insert(ranges, old, old);
}

static gboolean add_range(void *symbol, void *unused G_GNUC_UNUSED, void *table)
{
	symtab_add(table, symbol);
	return FALSE;
}

struct symtab *jit_parse(FILE *file)
{
	g_autoptr(GTree) ranges = g_tree_new_full(compare_ranges, NULL, g_free, NULL);
	struct symtab *table = symtab_create();
	g_autofree char *line = NULL;
	size_t capacity = 0;
	ssize_t length;

	/* A last line without its end is still being written. */
	while ((length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n')
		add_line(table, ranges, line);
	g_tree_foreach(ranges, add_range, table);
	symtab_sort(table);
	return table;
}

struct symtab *jit_functions(const struct search *search, const struct zibs_binary *binary,
			     struct zibs_error *err)
{
	struct symtab *table = NULL;
	struct stat status;
	pid_t pid = pid_of(binary);
	int fd = jit_open_map(search, binary, &status);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (fd == -ESTALE)
		zibs_fail(err, fd, "put the right one in a directory, and give that to --symfs",
			  "/tmp/perf-%d.map is not from this run", pid);
	else if (fd == -ENOENT || fd == -ENOEXEC)
		zibs_fail(err, fd, JIT_REMEDY, "it has no /tmp/perf-%d.map", pid);
	else if (!file)
		zibs_fail(err, -EIO, NULL, "/tmp/perf-%d.map cannot be read: %s", pid,
			  g_strerror(fd < 0 ? -fd : errno));
	else if (status.st_size > MAP_BYTES_MAX)
		zibs_fail(err, -EFBIG, NULL, "/tmp/perf-%d.map is larger than 1 GiB", pid);
	else
		table = jit_parse(file);
	if (file)
		fclose(file);
	return table;
}
