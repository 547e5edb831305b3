// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>
#include <unistd.h>

#include "symbols/binary/bundle.h"
#include "symbols/binary/die.h"
#include "symbols/binary/dwp.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/split.h"

#define LINK_BYTES 32

static bool is_absent_or_regular(const char *directory, const char *subdirectory, const char *name)
{
	const char *base = subdirectory[0] == '/' ? "/" : directory;
	g_autofree char *path =
		name[0] == '/' ? g_strdup(name) : g_build_filename(base, subdirectory, name, NULL);
	struct stat status;

	return stat(path, &status) || S_ISREG(status.st_mode);
}

/*
 * libdw looks for a .dwp or a .dwo file beside the debug info, then where it was built. A FIFO
 * there would block it.
 */
static bool may_open_split(const struct image *holder, Dwarf_Die *unit, const char *name)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", holder->fd);
	g_autofree char *file = g_file_read_link(link, NULL);
	g_autofree char *directory = g_path_get_dirname(file ?: "/");
	g_autofree char *package = g_strconcat(file ?: "/", ".dwp", NULL);

	return is_absent_or_regular("/", "", package) &&
	       is_absent_or_regular(directory, "", name) &&
	       is_absent_or_regular(directory, die_text(unit, DW_AT_comp_dir) ?: "", name);
}

/* Return: the name of its .dwo file, or NULL if @unit is no skeleton. */
static const char *split_name(Dwarf_Die *unit, uint64_t *id)
{
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, id, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return NULL;
	return die_text(unit, DW_AT_dwo_name) ?: die_text(unit, DW_AT_GNU_dwo_name);
}

/* Return: a descriptor of the unit as a .dwo file, from where libdw would not look; or -errno. */
static int open_packed_unit(struct object *object, uint64_t id)
{
	g_autofree char *member = member_of_split_unit(&object->binary, id);
	struct stat status;
	int fd = bundle_open_member(object->search.lookup.bundle, member, &status);

	return fd < 0 && object->package.elf ? dwp_extract(&object->package, id) : fd;
}

/*
 * libdw opens the file that the skeleton names, and cannot be given another. So while it looks, it
 * is lent a string section in which that name is a link to our descriptor.
 */
static void link_unit(struct section *strings, Dwarf_Die *skeleton, const char *name, int fd)
{
	uint64_t offset = section_offset_of(strings, name);
	g_autofree char *lent = NULL;
	Dwarf_Die split;

	if (offset == NO_SECTION_OFFSET)
		return;
	lent = g_malloc0(offset + LINK_BYTES);
	g_snprintf(lent + offset, LINK_BYTES, "/proc/self/fd/%d", fd);
	section_lend(strings, lent, offset + LINK_BYTES);
	dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	section_lend(strings, strings->bytes, strings->size);
}

/* If @unit is a skeleton whose rest can be found, it becomes that. Return: whether it did. */
static bool follow_skeleton(struct object *object, Dwarf_Die *unit)
{
	const struct image *holder = object->dwarf->image;
	Dwarf_Die split;
	uint64_t id;
	const char *name = split_name(unit, &id);
	int fd;

	if (!name || !may_open_split(holder, unit, name))
		return false;
	if (!object->skeletons) {
		object->skeletons = g_hash_table_new(NULL, NULL);
		image_open_package(&object->package, &object->search, &object->binary, holder);
	}
	if (g_hash_table_add(object->skeletons, unit->cu) &&
	    (fd = open_packed_unit(object, id)) >= 0) {
		link_unit(object->dwarf->strings, unit, name, fd);
		close(fd);
	}
	if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) || !split.addr)
		return false;
	*unit = split;
	return true;
}

Dwarf_Die object_load_unit(struct object *object, struct unit *unit)
{
	if (!unit->contents.addr) {
		dwarf_file_load(object->dwarf, unit);
		unit->contents = unit->die;
		follow_skeleton(object, &unit->contents);
	}
	return unit->contents;
}

/* A newer libdw may have read the unit from a whole package, so that is asked first. */
static GBytes *bytes_of_unit(struct object *object, uint64_t id, Dwarf_Die *split)
{
	int fd = open_packed_unit(object, id);
	g_autoptr(GMappedFile) file = NULL;
	const char *bytes;
	size_t size;

	if (fd >= 0) {
		file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
		close(fd);
		return file ? g_mapped_file_get_bytes(file) : NULL;
	}
	bytes = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(split->cu)), &size);
	return bytes ? g_bytes_new_static(bytes, size) : NULL;
}

void object_for_each_split_unit(struct object *object, split_unit_fn fn, void *arg)
{
	struct dwarf_file *file = object_dwarf(object, NULL);
	struct unit *unit;

	for (size_t at = 0; file && (unit = dwarf_file_unit(file, at)); at++) {
		uint64_t id;
		const char *name = split_name(&unit->die, &id);
		Dwarf_Die split;

		if (!name)
			continue;
		split = object_load_unit(object, unit);
		fn(id, name, split.cu != unit->die.cu ? bytes_of_unit(object, id, &split) : NULL,
		   arg);
	}
}
