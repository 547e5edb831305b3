// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

#include "lib/errors.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/sections.h"

#define DEBUG_REMEDY "build it with -g, or install its debug package"
#define VMLINUX_REMEDY "install the kernel's debug package, or give --symfs its vmlinux's directory"

static GArray *read_segments(Elf *elf)
{
	GArray *segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
	GElf_Phdr header;

	for (int at = 0; gelf_getphdr(elf, at, &header); at++) {
		struct segment segment = { header.p_vaddr, header.p_offset, header.p_filesz };

		if (header.p_type == PT_LOAD)
			g_array_append_val(segments, segment);
	}
	return segments;
}

static int open_image(struct image *image, const struct search *search,
		      const struct zibs_binary *binary, struct zibs_error *err)
{
	if (!strcmp(binary->name, KERNEL_NAME))
		return image_open(image, search, binary, NULL) ?
			       zibs_fail(err, -ENOENT, VMLINUX_REMEDY, "its vmlinux is not here") :
			       0;
	if (binary->kernel)
		return zibs_fail(err, -ENOTSUP, NULL, "zibs does not read modules' files");
	if (binary->name[0] != '/' && strcmp(binary->name, "[vdso]") != 0)
		return zibs_fail(err, -ENOTSUP, NULL, "it was made in memory, and has no file");
	return image_open(image, search, binary, err);
}

struct object *object_without_file(const struct search *search, const struct zibs_binary *binary)
{
	struct object *object = g_new(struct object, 1);

	*object = (struct object){
		.search = *search,
		.binary = binary,
		.functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.sources = g_hash_table_new_full(NULL, NULL, NULL, source_file_free),
		.paths = g_hash_table_new(NULL, NULL),
	};
	g_rec_mutex_init(&object->lock);
	return object;
}

struct object *object_open(const struct search *search, const struct zibs_binary *binary,
			   struct zibs_error *err)
{
	struct object *object;
	struct image image = { 0 };
	GElf_Ehdr header;
	GElf_Shdr text;

	if (open_image(&image, search, binary, err))
		return NULL;
	object = object_without_file(search, binary);
	object->image = image;
	object->x86_64 = gelf_getehdr(image.elf, &header) && header.e_machine == EM_X86_64;
	object->segments = read_segments(image.elf);
	object->go = go_table_read(image.elf);
	if (binary->kernel && section_named(image.elf, ".text", &text))
		object->text_address = text.sh_addr;
	return object;
}

void object_close(struct object *object)
{
	if (!object)
		return;
	g_hash_table_unref(object->sources);
	access_cache_free(object->accesses);
	variables_free(object->variables);
	g_hash_table_unref(object->paths);
	g_hash_table_unref(object->functions);
	g_clear_pointer(&object->units, g_array_unref);
	dwarf_end(object->dwarf);
	dwarf_end(object->shared_dwarf);
	g_clear_pointer(&object->skeletons, g_hash_table_unref);
	image_close(&object->package);
	image_close(&object->shared);
	image_close(&object->debug);
	image_close(&object->image);
	g_clear_pointer(&object->segments, g_array_unref);
	g_rec_mutex_clear(&object->lock);
	g_free(object);
}

GRecMutexLocker *object_lock(struct object *object)
{
	return g_rec_mutex_locker_new(&object->lock);
}

bool object_is_x86_64(const struct object *object)
{
	return object->x86_64;
}

Elf *object_elf(struct object *object)
{
	return object->image.elf;
}

Elf *object_debug_elf(struct object *object)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);

	if (!object->debug_sought && !has_dwarf(object->image.elf))
		image_open_debug(&object->debug, &object->search, object->binary, &object->image);
	object->debug_sought = true;
	return object->debug.elf;
}

/* Left to itself, libdw would open whatever the link names, and take it for the right file. */
static int attach_shared(struct object *object, const struct image *holder)
{
	struct supplement link;
	ssize_t size =
		dwelf_dwarf_gnu_debugaltlink(object->dwarf, &link.path, &link.checksum.bytes);

	link.checksum.size = size;
	if (size <= 0 && !sections_read_supplement(holder, &link))
		return 0;
	if (image_open_shared(&object->shared, &object->search, holder, link.path, link.checksum) &&
	    !sections_prepare_dwarf(&object->shared, NULL))
		object->shared_dwarf = dwarf_begin_elf(object->shared.elf, DWARF_C_READ, NULL);
	if (!object->shared_dwarf)
		return zibs_fail(&object->no_dwarf, -ENOENT, "install the whole debug package",
				 "the part of its debug info in %s is missing", link.path);
	dwarf_setalt(object->dwarf, object->shared_dwarf);
	return 0;
}

static int open_dwarf(struct object *object)
{
	struct image *holder = object_debug_elf(object) ? &object->debug : &object->image;

	if (!has_dwarf(holder->elf))
		return zibs_fail(&object->no_dwarf, -ENODATA, DEBUG_REMEDY, "it has no debug info");
	if (sections_prepare_dwarf(holder, &object->no_dwarf))
		return -EBADMSG;
	object->dwarf = dwarf_begin_elf(holder->elf, DWARF_C_READ, NULL);
	if (!object->dwarf)
		return zibs_fail(&object->no_dwarf, -EINVAL, NULL,
				 "its debug info cannot be read: %s", dwarf_errmsg(-1));
	if (image_changed(holder))
		return zibs_fail(&object->no_dwarf, -ESTALE, NULL,
				 "it was written to while it was being read");
	return attach_shared(object, holder);
}

Dwarf *object_dwarf(struct object *object, struct zibs_error *err)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);

	if (!object->dwarf_sought && open_dwarf(object))
		g_clear_pointer(&object->dwarf, dwarf_end);
	object->dwarf_sought = true;
	if (!object->dwarf && err)
		*err = object->no_dwarf;
	return object->dwarf;
}

bool object_has_lines(struct object *object, struct zibs_error *err)
{
	return object->go.size || object_dwarf(object, err);
}

static const struct segment *segment_at(const struct object *object, uint64_t address)
{
	for (size_t at = 0; at < object->segments->len; at++) {
		const struct segment *segment =
			&g_array_index(object->segments, struct segment, at);

		if (address - segment->address < segment->size)
			return segment;
	}
	return NULL;
}

bool object_address(const struct object *object, uint64_t offset, uint64_t *address)
{
	if (object->binary->kernel) {
		*address = object->text_address + offset;
		return segment_at(object, *address);
	}
	for (size_t at = 0; at < object->segments->len; at++) {
		const struct segment *segment =
			&g_array_index(object->segments, struct segment, at);

		if (offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

bool object_offset(const struct object *object, uint64_t address, uint64_t *offset)
{
	const struct segment *segment = segment_at(object, address);

	if (segment)
		*offset = object->binary->kernel ? address - object->text_address :
						   segment->offset + (address - segment->address);
	return segment;
}

size_t object_read(const struct object *object, uint64_t offset, void *bytes, size_t size)
{
	const struct segment *segment;
	uint64_t address, into;

	if (!object_address(object, offset, &address) || !(segment = segment_at(object, address)))
		return 0;
	into = address - segment->address;
	return image_read(&object->image, segment->offset + into, bytes,
			  MIN(size, segment->size - into));
}
