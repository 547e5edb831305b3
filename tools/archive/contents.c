// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <unistd.h>

#include "archive/contents.h"
#include "base/diag.h"
#include "lib/errors.h"
#include "lib/file/loader.h"
#include "lib/file/redact.h"
#include "query/profile/hits.h"
#include "record/names.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/sources.h"
#include "symbols/binary/split.h"
#include "symbols/jit/jit_files.h"
#include "symbols/lines/lines.h"
#include "symbols/lines/source_file.h"
#include "symbols/names/names_format.h"
#include "symbols/names/symbolizer.h"

#define FUNCTION_BYTES_MAX (4U << 20)

struct packing {
	struct symbolizer *symbolizer;
	const struct zibs_summary *summary;
	bool with_sources;
	GArray *items;
	GHashTable *members;
	struct zibs_buffer names;
};

/* One binary's hits. */
struct hit_range {
	uint32_t binary;
	const struct hit *first, *end;
};

static void clear_item(void *data)
{
	struct item *item = data;

	if (item->bytes)
		g_bytes_unref(item->bytes);
	else
		close(item->fd);
	g_free(item->path);
	g_free(item->member);
}

/* Takes all that @item holds, but copies @path. */
static void add(struct packing *packing, struct item item, const char *path)
{
	struct stat status = {};

	item.path = g_strdup(path);
	if (!item.bytes && !fstat(item.fd, &status))
		item.mtime = status.st_mtime;
	item.size = item.bytes ? g_bytes_get_size(item.bytes) : (uint64_t)status.st_size;
	if (g_hash_table_contains(packing->members, item.member)) {
		clear_item(&item);
		return;
	}
	g_hash_table_add(packing->members, item.member);
	g_array_append_val(packing->items, item);
}

static void add_image(struct packing *packing, const char *kind, const struct image *image,
		      const struct zibs_binary *binary, char *member)
{
	struct item item = { .kind = kind, .member = member, .mtime = time(NULL) };

	if (image->memory)
		item.bytes = g_bytes_new(image->memory, image->status.st_size);
	else
		item.fd = fcntl(image->fd, F_DUPFD_CLOEXEC, 0);
	add(packing, item, image->path ?: binary->name);
}

/* One binary's units of split DWARF. */
struct split_units {
	struct packing *packing;
	const struct zibs_binary *binary;
	const char *missing;
	size_t missing_count;
};

static void add_split_unit(uint64_t id, const char *name, GBytes *dwo, void *arg)
{
	struct split_units *units = arg;

	if (dwo) {
		add(units->packing,
		    (struct item){ "debug", .member = member_of_split_unit(units->binary, id),
				   .bytes = dwo, .mtime = time(NULL) },
		    name);
		return;
	}
	units->missing = units->missing ?: name;
	units->missing_count++;
}

static void add_split_units(struct packing *packing, struct object *object,
			    const struct zibs_binary *binary)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	struct split_units units = { packing, binary };

	object_for_each_split_unit(object, add_split_unit, &units);
	if (units.missing)
		warning("%zu .dwo files of %s are left out, such as %s; put them back where they were built, or a .dwp package beside it",
			units.missing_count, binary->name, units.missing);
}

static void add_object(struct packing *packing, struct object *object,
		       const struct zibs_binary *binary)
{
	add_image(packing, "binary", &object->image, binary, member_of_binary(binary, PART_BINARY));
	if (object_debug_elf(object))
		add_image(packing, "debug", &object->debug, binary,
			  member_of_binary(binary, PART_DEBUG));
	if (object_dwarf(object, NULL) && object->shared.elf) {
		struct build_id id = image_build_id(&object->shared);

		add_image(packing, "debug", &object->shared, binary,
			  member_of_shared(id.bytes, id.size));
	}
	add_split_units(packing, object, binary);
}

static GPtrArray *functions_of(struct packing *packing, const struct hit_range *hits,
			       bool frames_too)
{
	g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);

	for (const struct hit *hit = hits->first; hit < hits->end; hit++) {
		if (hit->sampled || frames_too)
			g_hash_table_add(offsets, GSIZE_TO_POINTER(hit->location.offset));
	}
	return functions_hit(packing->symbolizer, hits->binary, offsets);
}

static void add_names(struct packing *packing, const struct hit_range *hits)
{
	g_autoptr(GPtrArray) functions = functions_of(packing, hits, true);

	if (functions->len)
		names_encode(&packing->names, &packing->summary->binaries[hits->binary],
			     (void *)functions->pdata, functions->len);
}

static void add_perf_map(struct packing *packing, const struct zibs_binary *binary)
{
	struct stat status;
	int fd = jit_open_map(&packing->symbolizer->search, binary, &status);

	if (fd >= 0)
		add(packing,
		    (struct item){ "perf-map", .member = member_of_binary(binary, PART_PERF_MAP),
				   .fd = fd },
		    binary->name);
}

static void note_path(struct packing *packing, GTree *paths, struct zibs_location location)
{
	struct source_line line;

	if (symbolizer_line(packing->symbolizer, &location, &line))
		g_tree_insert(paths, (char *)line.path, NULL);
}

/* Those that annotating a sampled function would read. */
static GTree *source_paths(struct packing *packing, const struct hit_range *hits)
{
	g_autoptr(GPtrArray) functions = functions_of(packing, hits, false);
	GTree *paths = g_tree_new((GCompareFunc)strcmp);

	for (size_t at = 0; at < functions->len; at++) {
		const struct function *function = functions->pdata[at];

		for (uint64_t into = 0; into < MIN(function->size, FUNCTION_BYTES_MAX); into++)
			note_path(packing, paths,
				  (struct zibs_location){ hits->binary, function->start + into });
	}
	return paths;
}

static void add_sources(struct packing *packing, const struct hit_range *hits)
{
	const struct zibs_binary *binary = &packing->summary->binaries[hits->binary];
	g_autoptr(GTree) paths = source_paths(packing, hits);
	const struct source_file *missing = NULL;
	size_t missing_count = 0;

	for (GTreeNode *node = g_tree_node_first(paths); node; node = g_tree_node_next(node)) {
		const struct source_file *file =
			symbolizer_source(packing->symbolizer, hits->binary, g_tree_node_key(node));
		struct item item = { "source", .mtime = file->mtime };

		if (!file->found) {
			missing = missing ?: file;
			missing_count++;
			continue;
		}
		if (file->newer)
			warning("%s is newer than %s", file->found, binary->name);
		item.member = member_of_source(binary, file->path);
		item.bytes = g_bytes_ref(file->bytes);
		add(packing, item, file->found);
	}
	if (missing)
		warning("%zu of %d source files of %s are left out: %s %s; --source-dir or --source-map finds moved ones",
			missing_count, g_tree_nnodes(paths), binary->name, missing->path,
			missing->problem);
}

static void add_binary(struct packing *packing, const struct hit_range *hits)
{
	const struct zibs_binary *binary = &packing->summary->binaries[hits->binary];
	bool has_hits = hits->first < hits->end;
	struct object *object;
	struct zibs_error err;

	if (!has_hits && !symbolizer_was_asked(packing->symbolizer, hits->binary))
		return;
	object = symbolizer_object(packing->symbolizer, hits->binary, &err);
	if (!object || binary->kernel)
		add_names(packing, hits);
	if (object)
		add_object(packing, object, binary);
	else if (is_generated(binary))
		add_perf_map(packing, binary);
	else if (has_hits && binary->name[0] == '/' && !binary->kernel)
		warning("%s is left out: %s; %s", binary->name, err.cause, err.remedy);
	if (object && has_hits)
		symbolizer_warn_if_no_lines(packing->symbolizer, hits->binary);
	if (object && packing->with_sources && object_has_lines(object, NULL))
		add_sources(packing, hits);
}

static void add_binaries(struct packing *packing, const GArray *hits)
{
	struct hit_range range = { .end = (const void *)hits->data };

	for (size_t done = 0; range.binary < packing->summary->binary_count; range.binary++) {
		for (range.first = range.end;
		     done < hits->len && range.end->location.binary == range.binary; done++)
			range.end++;
		add_binary(packing, &range);
	}
	if (packing->symbolizer->history)
		names_encode_history(&packing->names, packing->symbolizer->history);
	if (packing->names.size)
		add(packing,
		    (struct item){ "names", .member = g_strdup(MEMBER_NAMES), .mtime = time(NULL),
				   .bytes = g_bytes_new(packing->names.data, packing->names.size) },
		    "functions of the kernel, and of other code that has no file here");
}

/* Return: a descriptor of the recording as it may be sent, or -errno. */
static int open_recording(const struct input *input, bool keep_copies, struct zibs_error *err)
{
	const struct zibs_reader *reader = input->reader;
	int fd, ret;

	if (!input->arguments_hidden && (keep_copies || !zibs_reader_has_stack_copies(reader))) {
		fd = fcntl(reader->fd, F_DUPFD_CLOEXEC, 0);
		return fd < 0 ? zibs_reader_fail(reader, -errno, err) : fd;
	}
	fd = zibs_spool_create(err);
	ret = fd < 0 ? 0 : zibs_reader_redact(reader, keep_copies, fd, err);
	if (!ret)
		return fd;
	close(fd);
	if (ret == -EOPNOTSUPP)
		g_strlcat(err->remedy, ", or pack it as it is with --stack-copies",
			  sizeof(err->remedy));
	return ret;
}

GArray *contents_gather(const struct selection *selection, const struct contents_options *options,
			void (*progress)(uint64_t done, uint64_t total), struct zibs_error *err)
{
	const struct input *input = selection->inputs;
	g_autoptr(GHashTable) members = g_hash_table_new(g_str_hash, g_str_equal);
	struct packing packing = { selection->symbolizers[0], input->summary, !options->no_sources,
				   .members = members };
	g_autoptr(GArray) hits = NULL;
	int fd;

	if (input->reader->directory_fd >= 0) {
		zibs_fail(err, -EISDIR, "make one file of it with `zibs export --format perf`",
			  "%s is a directory", input->name);
		return NULL;
	}
	hits = hits_gather(selection, true, progress, err);
	fd = hits ? open_recording(input, options->stack_copies, err) : -1;
	if (fd < 0)
		return NULL;
	packing.items = g_array_new(FALSE, FALSE, sizeof(struct item));
	g_array_set_clear_func(packing.items, clear_item);
	add(&packing,
	    (struct item){ "recording", .member = g_strdup(MEMBER_RECORDING), .fd = fd,
			   .dense = input->reader->format == &zibs_native_format },
	    input->name);
	add_binaries(&packing, hits);
	if (packing.names.failed) {
		zibs_fail_memory(err);
		g_clear_pointer(&packing.items, g_array_unref);
	}
	zibs_buffer_release(&packing.names);
	return packing.items;
}
