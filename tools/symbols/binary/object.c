// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>

#include "lib/errors.h"
#include "symbols/binary/kallsyms.h"
#include "symbols/binary/object_files.h"
#include "symbols/binary/shared.h"
#include "symbols/binary/supplement.h"

#define DEBUG_REMEDY "build it with -g, or install its debug package"
#define DAMAGE_REMEDY "install or build it again"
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

struct object *object_open(const struct search *search, const struct zibs_binary *binary,
			   struct zibs_error *err)
{
	struct object *object = g_new(struct object, 1);
	GElf_Ehdr header;
	GElf_Shdr text;
	Elf *elf;

	*object = (struct object){
		.search = { .lookup = { search->lookup.bundle, search->lookup.debuginfod },
			    .symfs = g_strdup(search->symfs),
			    .pid = search->pid },
		.binary = *binary,
		.calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	object->binary.name = g_intern_string(binary->name);
	g_rec_mutex_init(&object->lock);
	if (open_image(&object->image, search, binary, err)) {
		object_close(object);
		return NULL;
	}
	elf = object->image.elf;
	object->x86_64 = gelf_getehdr(elf, &header) && header.e_machine == EM_X86_64;
	object->segments = read_segments(elf);
	object->go = go_table_read(elf);
	if (binary->kernel && section_named(elf, ".text", &text))
		object->text_address = text.sh_addr;
	return object;
}

struct opening {
	const struct search *search;
	const struct zibs_binary *binary;
	struct zibs_error *err;
};

static void *open_for_sharing(void *arg)
{
	const struct opening *opening = arg;

	return object_open(opening->search, opening->binary, opening->err);
}

/* Copies of one build may be stripped or not, and a stripped one's path leads to its debug file. */
struct object *object_acquire(const struct search *search, const struct zibs_binary *binary,
			      struct zibs_error *err)
{
	g_autofree char *key = NULL;
	struct image image = {};

	if (open_image(&image, search, binary, err))
		return NULL;
	key = search_key(search, binary, has_dwarf(image.elf) ? "object" : binary->name);
	image_close(&image);
	return shared_acquire(key, open_for_sharing, &(struct opening){ search, binary, err },
			      (GDestroyNotify)object_close);
}

void object_close(struct object *object)
{
	if (!object)
		return;
	access_cache_free(object->accesses);
	variables_free(object->variables);
	g_hash_table_unref(object->calls);
	scope_index_free(object->scopes);
	line_index_destroy(object->lines);
	dwarf_file_close(object->dwarf);
	g_clear_pointer(&object->skeletons, g_hash_table_unref);
	image_close(&object->package);
	image_close(&object->shared);
	image_close(&object->debug);
	image_close(&object->image);
	g_clear_pointer(&object->segments, g_array_unref);
	g_rec_mutex_clear(&object->lock);
	g_free(object->search.symfs);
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
		image_open_debug(&object->debug, &object->search, &object->binary, &object->image);
	object->debug_sought = true;
	return object->debug.elf;
}

/* Left to itself, libdw would open whatever the link names, and take it for the right file. */
static int attach_shared(struct object *object, struct image *holder)
{
	struct dwarf_file *file = object->dwarf;
	struct supplement link;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &link.path, &link.checksum.bytes);

	link.checksum.size = size;
	if (size <= 0 && !supplement_read(holder, &link))
		return 0;
	if (image_open_shared(&object->shared, &object->search, holder, link.path, link.checksum))
		file->shared = dwarf_file_open(&object->shared, NULL);
	if (!file->shared)
		return zibs_fail(&object->no_dwarf, -ENOENT, "install the whole debug package",
				 "the part of its debug info in %s is missing", link.path);
	dwarf_setalt(file->dwarf, file->shared->dwarf);
	return 0;
}

/* Parts are read as they are needed, so this can fail after it has succeeded. */
static int check_dwarf(const struct image *holder, struct zibs_error *err)
{
	if (!sections_are_damaged(holder))
		return 0;
	if (image_changed(holder))
		return zibs_fail(err, -ESTALE, NULL, "it was written to while it was being read");
	return zibs_fail(err, -EBADMSG, DAMAGE_REMEDY, "a section of its debug info is damaged");
}

static int open_dwarf(struct object *object)
{
	struct image *holder = object_debug_elf(object) ? &object->debug : &object->image;
	struct supplement supplement;

	if (!has_dwarf(holder->elf))
		return zibs_fail(&object->no_dwarf, -ENODATA, DEBUG_REMEDY, "it has no debug info");
	if (supplement_read(holder, &supplement) && *supplement.path &&
	    !supplement_translate_references(holder))
		return zibs_fail(&object->no_dwarf, -EBADMSG, DAMAGE_REMEDY,
				 "its debug info, which dwz has rewritten, is damaged");
	if (check_dwarf(holder, &object->no_dwarf))
		return -EBADMSG;
	object->dwarf = dwarf_file_open(holder, &object->no_dwarf);
	return object->dwarf ? attach_shared(object, holder) : -EINVAL;
}

struct dwarf_file *object_dwarf(struct object *object, struct zibs_error *err)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);

	if (!object->dwarf_sought && open_dwarf(object))
		g_clear_pointer(&object->dwarf, dwarf_file_close);
	object->dwarf_sought = true;
	if (object->dwarf)
		return check_dwarf(object->dwarf->image, err) ? NULL : object->dwarf;
	if (err)
		*err = object->no_dwarf;
	return NULL;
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
	if (object->binary.kernel) {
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
		*offset = object->binary.kernel ? address - object->text_address :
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

/* Return: whether the file has a table of that type. */
static bool visit_symbols(Elf *elf, GElf_Word type, symbol_fn fn, void *arg)
{
	GElf_Shdr header;
	Elf_Data *entries = elf ? elf_getdata(section_of_type(elf, type, &header), NULL) : NULL;
	GElf_Sym entry;

	for (int at = 0; entries && gelf_getsym(entries, at, &entry); at++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

		if (name && entry.st_size && entry.st_shndx != SHN_UNDEF &&
		    entry.st_shndx != SHN_ABS)
			fn(&entry, name, arg);
	}
	return entries;
}

void object_for_each_symbol(struct object *object, symbol_fn fn, void *arg)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);

	if (!visit_symbols(object_elf(object), SHT_SYMTAB, fn, arg) &&
	    !visit_symbols(object_debug_elf(object), SHT_SYMTAB, fn, arg))
		visit_symbols(object_elf(object), SHT_DYNSYM, fn, arg);
}
