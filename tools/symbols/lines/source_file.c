// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <unistd.h>

#include "lib/bytes.h"
#include "lib/util.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/fetch.h"
#include "symbols/binary/object_files.h"
#include "symbols/lines/source_file.h"
#include "symbols/lines/source_name.h"
#include "symbols/names/symbolizer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_SOURCE "is not named like a source file"

struct attempt {
	struct source_file *file;
	struct search search;
	const struct zibs_binary *binary;
	const struct image *image; /* of the binary, or NULL */
	struct stat status;
};

static GPtrArray *split_lines(const char *text)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);

	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	while (*text) {
		const char *end = strchrnul(text, '\n');

		g_ptr_array_add(lines, g_strchomp(g_strndup(text, end - text)));
		text = end + !!*end;
	}
	return lines;
}

/* Return: what is wrong with it, or NULL. */
static const char *read_text(struct source_file *file, int fd, size_t size)
{
	g_autofree char *text = NULL;

	if (size > SOURCE_MIB_MAX << 20)
		return "is larger than " G_STRINGIFY(SOURCE_MIB_MAX) " MiB";
	text = g_malloc0(size + 1);
	if (zibs_read_at(fd, text, size, 0))
		return "cannot be read";
	if (strlen(text) != size)
		return "is not text";
	file->lines = split_lines(text);
	file->bytes = g_bytes_new_take(g_steal_pointer(&text), size);
	return NULL;
}

/* Takes @fd, which may be a -errno. */
static bool take(struct attempt *attempt, int fd, const char *where)
{
	struct source_file *file = attempt->file;

	if (fd == -ENOENT || fd == -ENOTDIR)
		return false;
	if (fd < 0) {
		file->problem =
			fd == -ENOEXEC ? "is empty, or not a regular file" : "cannot be read";
		return false;
	}
	file->problem = read_text(file, fd, attempt->status.st_size);
	close(fd);
	if (!file->problem)
		file->found = g_strdup(where);
	return file->found;
}

/* A symbolic link may lend any file a source's name. */
static bool leads_to_source(int fd)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
	g_autofree char *path = g_file_read_link(link, NULL);

	return path && is_source_name(path);
}

static bool try_path(struct attempt *attempt, const char *root, const char *path)
{
	g_autofree char *where = g_build_filename(strcmp(root, "/") ? root : "", path, NULL);
	int fd = open_regular(root, path, &attempt->status);

	if (fd < 0 || leads_to_source(fd))
		return take(attempt, fd, where);
	attempt->file->problem = "leads to a file that " NO_SOURCE;
	close(fd);
	return false;
}

static bool try_under(struct attempt *attempt, const char *directory, const char *tail)
{
	g_autofree char *path = g_build_filename(directory, tail, NULL);

	return try_path(attempt, "/", path);
}

static bool try_rule(struct attempt *attempt, const struct source_rule *rule)
{
	const char *path = attempt->file->path;

	if (rule->from) {
		size_t length = strlen(rule->from);

		return !strncmp(path, rule->from, length) && (!length || path[length] == '/') &&
		       try_under(attempt, rule->to, path + length);
	}
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
		if (try_under(attempt, rule->to, tail))
			return true;
	}
	return false;
}

/* An archive is someone else's: its paths are not followed on this machine. */
static bool try_in_place(struct attempt *attempt)
{
	struct bundle *bundle = attempt->search.lookup.bundle;
	const char *path = attempt->file->path;
	g_autofree char *member = member_of_source(attempt->binary, path);
	g_auto(GStrv) roots = search_roots(&attempt->search);

	if (bundle) {
		attempt->file->problem = "is not in the archive";
		return take(attempt, bundle_open_member(bundle, member, &attempt->status), path);
	}
	for (char **root = roots; *root; root++) {
		if (try_path(attempt, *root, path))
			return true;
	}
	return false;
}

static bool try_server(struct attempt *attempt)
{
	g_autofree char *absolute = g_build_filename("/", attempt->file->path, NULL);
	struct build_id id = { attempt->binary->build_id, attempt->binary->build_id_size };
	g_autofree char *cached = fetch(&attempt->search, FETCH_SOURCE, id, absolute);

	return cached && take(attempt, open_regular("/", cached, &attempt->status), cached);
}

/* A copy of the binary may bear a later time than it was built at, which the recording bounds. */
static bool is_newer(const struct attempt *attempt)
{
	const struct zibs_reader *reader = attempt->search.reader;
	uint64_t offset_ns = zibs_reader_recording(reader)->wall_offset_ns;
	uint64_t built_ns = attempt->image ? mtime_ns(&attempt->image->status) : UINT64_MAX;

	if (offset_ns)
		built_ns = MIN(built_ns, zibs_reader_summary(reader)->run.end_ns + offset_ns);
	return !(attempt->image && attempt->image->memory) && mtime_ns(&attempt->status) > built_ns;
}

static void find(struct source_file *file, struct symbolizer *symbolizer, uint32_t binary)
{
	const struct object *object = symbolizer_object(symbolizer, binary, NULL);
	const struct lookup *lookup = &symbolizer->search.lookup;
	struct attempt attempt = { file, symbolizer_search(symbolizer, binary),
				   &symbolizer->summary->binaries[binary],
				   object ? &object->image : NULL };

	for (size_t at = 0; at < lookup->source_count && !file->moved; at++)
		file->moved = try_rule(&attempt, &lookup->sources[at]);
	if (file->moved || try_in_place(&attempt)) {
		file->newer = is_newer(&attempt);
		file->mtime = attempt.status.st_mtime;
	} else {
		try_server(&attempt);
	}
}

static void free_file(void *file_arg)
{
	struct source_file *file = file_arg;

	g_clear_pointer(&file->lines, g_ptr_array_unref);
	g_bytes_unref(file->bytes);
	g_free(file->found);
	g_free(file);
}

const struct source_file *symbolizer_source(struct symbolizer *symbolizer, uint32_t binary,
					    const char *path)
{
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&symbolizer->sources_lock);
	struct binary_state *state = &symbolizer->binaries[binary];
	struct source_file *file;

	state->sources = state->sources ?: g_hash_table_new_full(NULL, NULL, NULL, free_file);
	file = g_hash_table_lookup(state->sources, path);
	if (!file) {
		file = g_new(struct source_file, 1);
		*file = (struct source_file){ .path = path, .problem = "is not there" };
		if (is_source_name(path))
			find(file, symbolizer, binary);
		else
			file->problem = NO_SOURCE;
		g_hash_table_insert(state->sources, (char *)path, file);
	}
	return file;
}
