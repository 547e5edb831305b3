// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/errors.h"
#include "symbols/binary/dwarf_file.h"

/* Enough for a unit's header and its own entry. */
#define UNIT_HEAD_BYTES 8192
#define LAST_TOMBSTONE 1

/* libdw has no place for a pointer of ours, so this leads from its Dwarf to our file. */
static GHashTable *open_files;
static GMutex open_files_lock;

/* A separate debug file has no code, but keeps the headers of those sections. */
static uint64_t first_code_address(Elf *elf)
{
	uint64_t first = UINT64_MAX;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			first = MIN(first, header.sh_addr);
	}
	return first == UINT64_MAX ? LAST_TOMBSTONE + 1 : MAX(first, LAST_TOMBSTONE + 1);
}

struct dwarf_file *dwarf_file_open(struct image *image, struct zibs_error *err)
{
	struct section *info = sections_find(image, "info");
	Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&open_files_lock);
	struct dwarf_file *file;

	if (!dwarf) {
		zibs_fail(err, -EINVAL, NULL, "its debug info cannot be read: %s",
			  dwarf_errmsg(-1));
		return NULL;
	}
	file = g_new(struct dwarf_file, 1);
	*file = (struct dwarf_file){
		.image = image,
		.dwarf = dwarf,
		.first_code_address = first_code_address(image->elf),
		.info = info,
		.strings = sections_find(image, "str"),
		.line_strings = sections_find(image, "line_str"),
		.units = g_ptr_array_new_with_free_func(g_free),
	};
	open_files = open_files ?: g_hash_table_new(NULL, NULL);
	g_hash_table_insert(open_files, dwarf, file);
	return file;
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (!file)
		return;
	g_mutex_lock(&open_files_lock);
	g_hash_table_remove(open_files, file->dwarf);
	g_mutex_unlock(&open_files_lock);
	dwarf_end(file->dwarf);
	dwarf_file_close(file->shared);
	g_ptr_array_unref(file->units);
	g_free(file);
}

struct dwarf_file *dwarf_file_of(Dwarf_CU *unit)
{
	g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&open_files_lock);

	return g_hash_table_lookup(open_files, dwarf_cu_getdwarf(unit));
}

static void load_sections(struct dwarf_file *file, const char *const *names)
{
	for (; *names; names++)
		section_read_all(sections_find(file->image, *names));
}

/* Each unit's header says where the next starts. Those of .debug_types come last. */
static void list_next_unit(struct dwarf_file *file)
{
	struct unit unit = { .start = file->listed_bytes, .end = file->listed_bytes };
	Dwarf_Off next;

	if (!file->last_listed)
		load_sections(file,
			      (const char *[]){ "abbrev", "str_offsets", "addr", "types", NULL });
	if (section_load(file->info, unit.start, UNIT_HEAD_BYTES).left &&
	    !dwarf_next_unit(file->dwarf, unit.start, &next, NULL, NULL, NULL, NULL, NULL, NULL,
			     NULL))
		unit.end = file->listed_bytes = MAX(next, unit.start);
	file->all_listed = dwarf_get_units(file->dwarf, file->last_listed, &file->last_listed, NULL,
					   &unit.type, &unit.die, NULL);
	if (!file->all_listed && unit.die.addr)
		g_ptr_array_add(file->units, g_memdup2(&unit, sizeof(unit)));
}

struct unit *dwarf_file_unit(struct dwarf_file *file, size_t index)
{
	while (index >= file->units->len && !file->all_listed)
		list_next_unit(file);
	return index < file->units->len ? file->units->pdata[index] : NULL;
}

static int compare_with_unit(const void *offset_arg, const void *unit_arg)
{
	const struct unit *unit = *(struct unit *const *)unit_arg;
	uint64_t offset = *(const uint64_t *)offset_arg;

	return (offset >= unit->end) - (offset < unit->start);
}

struct unit *dwarf_file_unit_at(struct dwarf_file *file, uint64_t offset)
{
	struct unit **found;

	while (offset >= file->listed_bytes && !file->all_listed)
		list_next_unit(file);
	if (!file->units->len)
		return NULL;
	found = bsearch(&offset, file->units->pdata, file->units->len, sizeof(void *),
			compare_with_unit);
	return found ? *found : NULL;
}

void dwarf_file_load(struct dwarf_file *file, struct unit *unit)
{
	if (unit->loaded)
		return;
	unit->loaded = true;
	load_sections(file, (const char *[]){ "ranges", "rnglists", NULL });
	section_load(file->info, unit->start, unit->end - unit->start);
}

Dwarf_CFI *dwarf_file_frames(struct dwarf_file *file)
{
	if (!file || !section_read_all(sections_find(file->image, "frame")).left)
		return NULL;
	return dwarf_getcfi(file->dwarf);
}
