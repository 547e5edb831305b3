// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/mman.h>
#include <zstd.h>

#include "symbols/binary/inflater.h"
#include "symbols/binary/sections.h"

#define PAGE_BYTES 4096
#define COMPRESS_ZSTD 2	 /* ELFCOMPRESS_ZSTD, which <elf.h> has from glibc 2.37 on */
#define GROWTH_MAX 32768 /* in zstd, four bytes can stand for a block of 128 KiB */
#define CHECKED_BYTES_MAX (4U << 20)
#define PREFIX ".debug_"
#define GNU_PREFIX ".zdebug_"
#define GNU_MAGIC "ZLIB"

/* libelf keeps a section's data and its raw data apart, and libdw may ask for either. */
void section_lend(struct section *section, void *bytes, size_t size)
{
	Elf_Data *views[] = { elf_getdata(section->elf, NULL), elf_rawdata(section->elf, NULL) };

	for (size_t at = 0; at < ARRAY_SIZE(views) && views[at]; at++) {
		views[at]->d_buf = bytes;
		views[at]->d_size = size;
		views[at]->d_type = ELF_T_BYTE;
	}
}

static void unreserve(struct section *section)
{
	if (section->bytes)
		munmap(section->bytes, section->size + 1);
	g_clear_pointer(&section->loaded, g_free);
	section->bytes = NULL;
	section->size = 0;
}

static bool reserve(struct section *section, size_t size)
{
	void *bytes = mmap(NULL, size + 1, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	unreserve(section);
	if (bytes != MAP_FAILED) {
		section->bytes = bytes;
		section->size = size;
		section->loaded = g_try_new0(bool, size / PAGE_BYTES + 1);
	}
	section_lend(section, section->bytes, section->size);
	return section->loaded;
}

static void free_section(void *arg)
{
	struct section *section = arg;

	unreserve(section);
	inflater_destroy(section->inflater);
	g_free(section);
}

/* By hand, as gelf_getchdr() would read the whole section. Return: the size when decompressed. */
static uint64_t read_compression(struct section *section, bool gnu)
{
	size_t word = gelf_fsize(section->image->elf, ELF_T_ADDR, 1, EV_CURRENT);
	uint8_t start[sizeof(Elf64_Chdr)];
	size_t length = image_read(section->image, section->file_offset, start,
				   MIN(sizeof(start), section->file_size));
	struct zibs_bytes header = zibs_bytes_of(start, length);
	uint64_t size;

	if (!gnu) {
		section->compression = zibs_take_le(&header, word);
		size = zibs_take_le(&header, word);
		zibs_take(&header, word);
	} else if (zibs_take(&header, strlen(GNU_MAGIC)) &&
		   !memcmp(start, GNU_MAGIC, strlen(GNU_MAGIC))) {
		section->compression = ELFCOMPRESS_ZLIB;
		size = GUINT64_FROM_BE(zibs_take_le(&header, sizeof(size)));
	} else {
		return section->file_size;
	}
	section->file_offset += length - header.left;
	section->file_size -= length - header.left;
	section->damaged |= header.bad || !section->compression;
	return size;
}

static struct section *take_over(const struct image *image, Elf_Scn *elf, GElf_Shdr header,
				 const char *name)
{
	struct section *section = g_new(struct section, 1);
	uint64_t size = header.sh_size, file_size = image->status.st_size;
	bool gnu = g_str_has_prefix(name, GNU_PREFIX);

	*section = (struct section){
		.elf = elf,
		.image = image,
		.name = name + strlen(gnu ? GNU_PREFIX : PREFIX),
		.file_offset = header.sh_offset,
		.file_size = size,
		.damaged = size > file_size || header.sh_offset > file_size - size,
	};
	if (gnu || header.sh_flags & SHF_COMPRESSED)
		size = read_compression(section, gnu);
	/* libelf reads nothing for a section that it takes to be empty. */
	header.sh_size = 0;
	header.sh_flags &= ~SHF_COMPRESSED;
	gelf_update_shdr(elf, &header);
	section->damaged = section->damaged || size / GROWTH_MAX > section->file_size ||
			   !reserve(section, size);
	return section;
}

static GPtrArray *take_all_over(const struct image *image)
{
	GPtrArray *sections = g_ptr_array_new_with_free_func(free_section);
	Elf_Scn *elf = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return sections;
	while ((elf = elf_nextscn(image->elf, elf)) && gelf_getshdr(elf, &header)) {
		const char *name = elf_strptr(image->elf, names, header.sh_name) ?: "";

		if ((g_str_has_prefix(name, PREFIX) || g_str_has_prefix(name, GNU_PREFIX)) &&
		    header.sh_type != SHT_NOBITS && !(header.sh_flags & SHF_GROUP) &&
		    header.sh_size)
			g_ptr_array_add(sections, take_over(image, elf, header, name));
	}
	return sections;
}

struct section *sections_find(struct image *image, const char *name)
{
	if (!image->sections)
		image->sections = take_all_over(image);
	for (size_t at = 0; at < image->sections->len; at++) {
		struct section *section = image->sections->pdata[at];

		if (!strcmp(section->name, name))
			return section;
	}
	return NULL;
}

bool sections_are_damaged(const struct image *image)
{
	for (size_t at = 0; image->sections && at < image->sections->len; at++) {
		if (((const struct section *)image->sections->pdata[at])->damaged)
			return true;
	}
	return false;
}

/* zstd cannot save its decoder's state, but is quick. */
static bool read_zstd(struct section *section)
{
	g_autofree void *packed = g_try_malloc(section->file_size);

	section->whole = true;
	return packed &&
	       image_read(section->image, section->file_offset, packed, section->file_size) ==
		       section->file_size &&
	       ZSTD_decompress(section->bytes, section->size, packed, section->file_size) ==
		       section->size;
}

/* The checksum comes last. A large section is trusted without it, as an uncompressed one is. */
static bool open_zlib(struct section *section)
{
	section->inflater =
		inflater_create(section->image, section->file_offset, section->file_size);
	return section->size > CHECKED_BYTES_MAX ||
	       inflater_check(section->inflater, section->size);
}

static bool read_range(struct section *section, uint64_t offset, size_t size)
{
	uint8_t *to = section->bytes + offset;

	switch (section->compression) {
	case 0:
		return image_read(section->image, section->file_offset + offset, to, size) == size;
	case ELFCOMPRESS_ZLIB:
		return (section->inflater || open_zlib(section)) &&
		       inflater_read(section->inflater, offset, to, size);
	case COMPRESS_ZSTD:
		return read_zstd(section);
	}
	return false;
}

static void load_pages(struct section *section, size_t page, size_t end)
{
	while (page < end && !section->whole && !section->damaged) {
		uint64_t start = page * PAGE_BYTES;
		size_t size;

		if (section->loaded[page]) {
			page++;
			continue;
		}
		while (page < end && !section->loaded[page])
			section->loaded[page++] = true;
		size = MIN(page * PAGE_BYTES, section->size) - start;
		section->damaged =
			!read_range(section, start, size) || image_changed(section->image);
		/* Zeros say nothing, where what was read might say something wrong. */
		if (section->damaged)
			madvise(section->bytes + start,
				section->whole ? section->size - start : size, MADV_DONTNEED);
	}
}

struct zibs_bytes section_load(struct section *section, uint64_t offset, uint64_t size)
{
	if (!section || offset >= section->size)
		return (struct zibs_bytes){};
	size = MIN(size, section->size - offset);
	load_pages(section, offset / PAGE_BYTES, howmany(offset + size, PAGE_BYTES));
	section->whole |= size == section->size;
	return zibs_bytes_of(section->bytes + offset, section->damaged ? 0 : size);
}

struct zibs_bytes section_read_all(struct section *section)
{
	return section_load(section, 0, UINT64_MAX);
}

/* Strings are asked for in any order, so all that lies between two checkpoints is kept. */
const char *section_load_string(struct section *section, uint64_t offset)
{
	if (!section || section->damaged || offset >= section->size)
		return NULL;
	for (uint64_t at = offset; at < section->size; at = roundup(at + 1, PAGE_BYTES)) {
		struct zibs_bytes rest;

		if (section->compression && !section->loaded[at / PAGE_BYTES])
			section_load(section, at - at % CHECKPOINT_BYTES, CHECKPOINT_BYTES);
		rest = section_load(section, at, PAGE_BYTES - at % PAGE_BYTES);
		if (!rest.left)
			return NULL;
		if (memchr(rest.at, '\0', rest.left))
			break;
	}
	return (const char *)section->bytes + offset;
}

bool section_replace(struct section *section, const void *bytes, size_t size)
{
	section->whole = true;
	if (!reserve(section, size))
		return false;
	memcpy(section->bytes, bytes, size);
	return true;
}
