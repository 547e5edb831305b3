// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes, as a recording's names, a perf map, a jitdump, a binary or Go's table, give a sound
 * table or none. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <libelf.h>

#include "symbols/binary/dwp.h"
#include "symbols/binary/go.h"
#include "symbols/binary/loaded.h"
#include "symbols/binary/sections.h"
#include "symbols/binary/sources.h"
#include "symbols/binary/supplement.h"
#include "symbols/demangle.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"
#include "symbols/names/names_format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_table(void *key G_GNUC_UNUSED, void *table, void *unused G_GNUC_UNUSED)
{
	const struct function *function;

	for (size_t at = 0; table && (function = symtab_at(table, at)); at++) {
		g_assert(function->size && symtab_find(table, function->start) == function);
		g_assert(symtab_find(table, function->start + function->size - 1));
		g_assert(symtab_find(table, function->start + function->size) != function);
		g_free(demangle(function->linkage_name));
	}
}

/* The index of a .dwp has its units' ids after a header of 16 bytes. */
static void unpack_sections(const struct zibs_binary *binary)
{
	struct zibs_bytes index;
	struct image image;

	if (image_open(&image, &(struct search){}, binary, NULL))
		return;
	supplement_translate_references(&image);
	index = section_read_all(sections_find(&image, "cu_index"));
	if (zibs_take(&index, 16)) {
		for (int slot = 0; slot < 16; slot++)
			close(dwp_extract(&image, zibs_take_le(&index, 8)));
	}
	image_close(&image);
}

static struct symtab *read_as_binary(int fd, struct symtab **unnamed)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct zibs_binary binary = { .name = path };
	struct stat status;

	g_assert(!fstat(fd, &status));
	binary.inode = status.st_ino;
	binary.file_size = status.st_size;
	binary.mtime_ns = status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec;
	elf_version(EV_CURRENT);
	unpack_sections(&binary);
	*unnamed = elf_unnamed_functions(&(struct search){}, &binary, "input");
	return elf_functions(&(struct search){}, &binary, NULL);
}

static void check_binary(int fd)
{
	struct symtab *tables[2] = {};

	tables[0] = read_as_binary(fd, &tables[1]);
	for (size_t at = 0; at < ARRAY_SIZE(tables); at++) {
		check_table(NULL, tables[at], NULL);
		symtab_destroy(tables[at]);
	}
}

/* As the memory of a process that has loaded a binary. */
static void read_as_memory(int memory)
{
	struct loaded loaded;
	int fd;

	if (!loaded_read(&loaded, memory, 0))
		return;
	loaded_is_complete(&loaded);
	fd = loaded_rebuild(&loaded, 1 << 20);
	if (fd < 0)
		return;
	check_binary(fd);
	close(fd);
}

/* With any header, also one that go_table_read() would refuse. */
static void read_as_go_table(const uint8_t *data, size_t size)
{
	struct go_table table = { .bytes = (const char *)data, .size = size };

	memcpy(&table.header, data, MIN(size, sizeof(table.header)));
	for (size_t at = 0; at < MIN(table.header.function_count, 8); at++) {
		struct go_function function = go_function_at(&table, at);
		uint64_t last = function.address + function.size - 1;
		uint32_t number;
		const char *file = go_line_at(&table, last, &number);

		g_assert(!file || strlen(file) < size);
		g_assert(!function.name || strlen(function.name) < size);
		go_frame_at(&table, last, &(struct go_frame){});
	}
}

/* Also takes what it has looked at through the stored form. */
static void check_history(struct jit_history *history)
{
	struct jit_history *again = jit_history_create();
	struct zibs_buffer stored = {};

	jit_history_index(history);
	for (size_t at = 0; at < history->codes->len; at++) {
		const struct jit_code *code = &g_array_index(history->codes, struct jit_code, at);
		uint64_t address = jit_address(code->function.start);
		uint64_t offset = jit_history_locate(history, code->pid, address,
						     code->announced.by_ns, &(struct zibs_range){});

		g_assert(jit_address(offset) == address);
		g_assert(jit_history_code(history, code->function.start));
		jit_code_line(code, code->function.start + code->function.size - 1);
	}
	jit_history_encode(history, &stored);
	g_assert(jit_history_decode(again, stored.data, stored.size));
	jit_history_destroy(again);
	zibs_buffer_release(&stored);
}

static void read_as_generated_code(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) part = names_find_history(data, size);
	struct jit_history *history = jit_history_create();

	jit_history_decode(history, data, size);
	perf_map_parse(history, 1, (const char *)data, size, (struct window){ 0, JIT_NO_TIME });
	jitdump_is_whole(data, size);
	jitdump_parse(history, 2, data, size, (struct zibs_range){ 0, JIT_NO_TIME });
	check_history(history);
	jit_history_destroy(history);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GHashTable) names = names_decode(data, size);
	FILE *file = fdopen(memfd_create("input", 0), "r");

	read_as_go_table(data, size);
	read_as_generated_code(data, size);
	if (names)
		g_hash_table_foreach(names, check_table, NULL);
	g_assert(pwrite(fileno(file), data, size, 0) == (ssize_t)size);
	check_binary(fileno(file));
	read_as_memory(fileno(file));
	fclose(file);
	return 0;
}
