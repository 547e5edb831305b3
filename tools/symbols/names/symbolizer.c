// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <libelf.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/rlimit.h"
#include "lib/errors.h"
#include "symbols/binary/bundle.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/shared.h"
#include "symbols/binary/sources.h"
#include "symbols/demangle.h"
#include "symbols/jit/jit_files.h"
#include "symbols/names/generated.h"
#include "symbols/names/names_format.h"
#include "symbols/names/symbolizer.h"

#define WARNINGS_MAX 10

static void replace_table(struct symtab **old, struct symtab *table)
{
	if (!table)
		return;
	symtab_destroy(*old);
	*old = table;
}

static void take_names(struct symbolizer *symbolizer, const void *data, size_t size)
{
	g_autoptr(GHashTable) index = names_decode(data, data ? size : 0);
	GBytes *history;

	if (!index) {
		warning("the recording's function names are malformed; looking for its binaries");
		return;
	}
	history = names_find_history(data, data ? size : 0);
	if (history) {
		g_bytes_unref(symbolizer->stored_history);
		symbolizer->stored_history = history;
	}
	for (size_t at = 0; at < symbolizer->summary->binary_count; at++) {
		const struct zibs_binary *binary = &symbolizer->summary->binaries[at];
		struct binary_state *state = &symbolizer->binaries[at];

		replace_table(&state->recorded, names_take(index, binary));
		replace_table(&state->recorded_unnamed, names_take_unnamed(index, binary));
		symbolizer->dated[at] &= !state->recorded;
	}
}

static void take_recorded_names(struct symbolizer *symbolizer)
{
	size_t size = 0;
	const void *data =
		zibs_reader_attachment(symbolizer->search.reader, ZIBS_ATTACHMENT_NAMES, &size);

	take_names(symbolizer, data, size);
}

void symbolizer_look_in(struct symbolizer *symbolizer, const struct lookup *lookup)
{
	g_autoptr(GMappedFile) names = NULL;
	struct stat status;
	int fd = bundle_open_member(lookup->bundle, MEMBER_NAMES, &status);

	symbolizer->search.lookup = *lookup;
	if (fd < 0)
		return;
	names = g_mapped_file_new_from_fd(fd, FALSE, NULL);
	close(fd);
	if (names)
		take_names(symbolizer, g_mapped_file_get_contents(names),
			   g_mapped_file_get_length(names));
}

void symbolizer_prefer_file(struct symbolizer *symbolizer, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);

	symbolizer->search.file = g_intern_string(absolute);
}

struct search symbolizer_search(const struct symbolizer *symbolizer, uint32_t binary)
{
	struct binary_state *state = &symbolizer->binaries[binary];
	struct search search = symbolizer->search;

	if (!search.live && g_once_init_enter(&state->pid_sought)) {
		state->pid = search_living_process(search.reader,
						   &symbolizer->summary->binaries[binary]);
		g_once_init_leave(&state->pid_sought, 1);
	}
	search.pid = state->pid;
	return search;
}

int symbolizer_create(const struct zibs_reader *reader, const char *symfs, struct symbolizer **ret,
		      struct zibs_error *err)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	struct symbolizer *symbolizer;

	if (symfs && !g_file_test(symfs, G_FILE_TEST_IS_DIR))
		return zibs_fail(err, -ENOTDIR, "name the directory that holds the binaries",
				 "--symfs %s is not a directory", symfs);
	elf_version(EV_CURRENT);
	symbolizer = g_new(struct symbolizer, 1);
	*symbolizer = (struct symbolizer){
		.search = { .reader = reader, .symfs = g_strdup(symfs) },
		.summary = summary,
		.binaries = g_new0(struct binary_state, summary->binary_count),
		.dated = g_new(bool, summary->binary_count),
		.kernel_reach = KALLSYMS_ALL,
	};
	g_mutex_init(&symbolizer->kallsyms_lock);
	g_mutex_init(&symbolizer->sources_lock);
	for (size_t at = 0; at < summary->binary_count; at++) {
		const char *name = summary->binaries[at].name;

		symbolizer->binaries[at].short_name =
			name[0] == '/' ? g_path_get_basename(name) : g_strdup(name);
		symbolizer->dated[at] = is_generated(&summary->binaries[at]);
	}
	take_recorded_names(symbolizer);
	*ret = symbolizer;
	return 0;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	for (size_t at = 0; at < symbolizer->summary->binary_count; at++) {
		g_free(symbolizer->binaries[at].short_name);
		symtab_destroy(symbolizer->binaries[at].recorded);
		shared_release(symbolizer->binaries[at].found);
		symtab_destroy(symbolizer->binaries[at].recorded_unnamed);
		shared_release(symbolizer->binaries[at].found_unnamed);
		g_clear_pointer(&symbolizer->binaries[at].sources, g_hash_table_unref);
		shared_release(symbolizer->binaries[at].object);
		g_free(symbolizer->binaries[at].no_object);
	}
	g_mutex_clear(&symbolizer->sources_lock);
	g_mutex_clear(&symbolizer->kallsyms_lock);
	kallsyms_destroy(symbolizer->kallsyms);
	jit_history_destroy(symbolizer->history);
	g_bytes_unref(symbolizer->stored_history);
	g_free(symbolizer->dated);
	g_free(symbolizer->binaries);
	g_free(symbolizer->search.symfs);
	g_free(symbolizer);
}

static struct symtab *running_functions(struct symbolizer *symbolizer, const char *name,
					struct zibs_error *err)
{
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&symbolizer->kallsyms_lock);
	struct symtab *table;

	if (!symbolizer->kallsyms)
		symbolizer->kallsyms = kallsyms_read(symbolizer->kernel_reach);
	table = kallsyms_take(symbolizer->kallsyms, name);
	if (!table)
		zibs_fail(err, -EPERM, "run as root, with `sysctl kernel.kptr_restrict=1` or lower",
			  "/proc/kallsyms hides its addresses");
	return table;
}

static struct symtab *kernel_functions(struct symbolizer *symbolizer, const struct search *search,
				       const struct zibs_binary *binary, struct zibs_error *err)
{
	struct symtab *table = NULL;

	if (kallsyms_describes(binary, search->live))
		table = running_functions(symbolizer, binary->name, err);
	else if (strcmp(binary->name, KERNEL_NAME) != 0)
		zibs_fail(err, -ESTALE, NULL, "that build of the module is not loaded here");
	else
		zibs_fail(err, -ESTALE, "put its vmlinux in a directory, and give that to --symfs",
			  "another build of it runs here");
	if (!table && binary->build_id_size && !strcmp(binary->name, KERNEL_NAME))
		table = elf_functions(search, binary, NULL);
	return table;
}

static bool is_elf(const struct zibs_binary *binary)
{
	return !binary->kernel && (binary->name[0] == '/' || !strcmp(binary->name, "[vdso]"));
}

/* A table that is to be read. */
struct request {
	struct symbolizer *symbolizer;
	uint32_t index;
	struct search search;
	struct zibs_error err;
};

static void *read_functions(void *arg)
{
	struct request *request = arg;
	struct symbolizer *symbolizer = request->symbolizer;
	const struct zibs_binary *binary = &symbolizer->summary->binaries[request->index];

	if (binary->kernel)
		return kernel_functions(symbolizer, &request->search, binary, &request->err);
	if (is_elf(binary))
		return elf_functions(&request->search, binary, &request->err);
	/* Generated code has no table, but the user is to hear why it has no names. */
	if (symbolizer->dated[request->index])
		jit_explain_lack(symbolizer_history(symbolizer), binary, &request->err);
	return NULL;
}

static void *read_unnamed_functions(void *arg)
{
	const struct request *request = arg;
	const struct symbolizer *symbolizer = request->symbolizer;

	return elf_unnamed_functions(&request->search,
				     &symbolizer->summary->binaries[request->index],
				     symbolizer->binaries[request->index].short_name);
}

/* Each path has its own table, since a function's address there is its identity. */
static struct symtab *acquire_table(struct request *request, void *(*read)(void *request))
{
	const struct symbolizer *symbolizer = request->symbolizer;
	const struct zibs_binary *binary = &symbolizer->summary->binaries[request->index];
	g_autofree char *purpose =
		g_strdup_printf("%p %d %" PRIx64 " %s", read, symbolizer->search.live,
				symbolizer->kernel_reach, binary->name);
	g_autofree char *key = search_key(&symbolizer->search, binary, purpose);

	request->search = symbolizer_search(symbolizer, request->index);
	return shared_acquire(key, read, request, (GDestroyNotify)symtab_destroy);
}

void symbolizer_tell_user(struct symbolizer *symbolizer, uint32_t index, const char *lack,
			  const struct zibs_error *err)
{
	int earlier = g_atomic_int_add(&symbolizer->warnings, 1);

	if (earlier < WARNINGS_MAX)
		warning("no %s for %s: %s%s%s", lack, symbolizer->summary->binaries[index].name,
			err->cause, *err->remedy ? "; " : "", err->remedy);
	else if (earlier == WARNINGS_MAX)
		warning("no %s for further binaries, which are not listed", lack);
}

const struct symtab *symbolizer_table(struct symbolizer *symbolizer, uint32_t binary)
{
	struct binary_state *state = &symbolizer->binaries[binary];

	if (g_once_init_enter(&state->searched)) {
		struct request request = { symbolizer, binary };

		state->found = acquire_table(&request, read_functions);
		if (!state->found && !state->recorded && *request.err.cause)
			symbolizer_tell_user(symbolizer, binary, "function names", &request.err);
		g_once_init_leave(&state->searched, 1);
	}
	return state->found;
}

const struct symtab *symbolizer_unnamed_table(struct symbolizer *symbolizer, uint32_t index)
{
	const struct zibs_binary *binary = &symbolizer->summary->binaries[index];
	struct binary_state *state = &symbolizer->binaries[index];

	if (g_once_init_enter(&state->searched_unnamed)) {
		struct request request = { symbolizer, index };

		if (is_elf(binary) && symbolizer_table(symbolizer, index))
			state->found_unnamed = acquire_table(&request, read_unnamed_functions);
		g_once_init_leave(&state->searched_unnamed, 1);
	}
	return state->found_unnamed;
}

struct object *symbolizer_object(struct symbolizer *symbolizer, uint32_t binary,
				 struct zibs_error *err)
{
	struct binary_state *state = &symbolizer->binaries[binary];

	if (g_once_init_enter(&state->opened)) {
		struct search search = symbolizer_search(symbolizer, binary);
		struct zibs_error failure;

		allow_many_files();
		state->object =
			object_acquire(&search, &symbolizer->summary->binaries[binary], &failure);
		if (!state->object)
			state->no_object = g_memdup2(&failure, sizeof(failure));
		g_once_init_leave(&state->opened, 1);
	}
	if (!state->object && err)
		*err = *state->no_object;
	return state->object;
}

const struct function *symbolizer_function(struct symbolizer *symbolizer,
					   const struct zibs_location *location)
{
	const struct binary_state *state = &symbolizer->binaries[location->binary];
	const struct jit_code *code = symbolizer_generated(symbolizer, location);
	const struct function *function =
		code ? &code->function : symtab_find(state->recorded, location->offset);

	/* What had no name at the time may have one now, from a debug file installed since. */
	if (!function)
		function = symtab_find(symbolizer_table(symbolizer, location->binary),
				       location->offset);
	if (!function)
		function = symtab_find(state->recorded_unnamed, location->offset);
	if (!function)
		function = symtab_find(symbolizer_unnamed_table(symbolizer, location->binary),
				       location->offset);
	return function;
}

const char *symbolizer_function_name(struct symbolizer *symbolizer G_GNUC_UNUSED,
				     const struct function *function)
{
	return demangle_interned(function->linkage_name);
}

const char *symbolizer_binary_name(const struct symbolizer *symbolizer, uint32_t binary)
{
	return symbolizer->binaries[binary].short_name;
}
