// SPDX-License-Identifier: GPL-2.0-or-later
#include <dwarf.h>

#include "symbols/binary/elf_maker.h"
#include "symbols/binary/go.h"
#include "symbols/binary/loaded.h"

#define PROBE_BYTES 4096

struct rebuilding {
	const struct loaded *loaded;
	struct elf_maker maker;
};

static const Elf64_Phdr *first_of_type(const struct loaded *loaded, uint32_t type)
{
	for_each_segment(segment, loaded) {
		if (segment->p_type == type)
			return segment;
	}
	return NULL;
}

bool loaded_read(struct loaded *loaded, int memory, uint64_t address)
{
	Elf64_Ehdr *header = &loaded->header;
	const Elf64_Phdr *first;

	loaded->memory = memory;
	if (zibs_read_at(memory, header, sizeof(*header), address) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_phentsize != sizeof(*first) ||
	    header->e_phnum > LOADED_SEGMENTS_MAX ||
	    zibs_read_at(memory, loaded->segments, header->e_phnum * sizeof(*first),
			 address + header->e_phoff))
		return false;
	first = first_of_type(loaded, PT_LOAD);
	if (first)
		loaded->bias = address - (first->p_vaddr - first->p_offset);
	return first;
}

/* Loaders go through the segments in order, and fresh memory reads as zeros. */
bool loaded_is_complete(const struct loaded *loaded)
{
	static const char zeros[PROBE_BYTES];
	const Elf64_Phdr *last = NULL;
	char bytes[PROBE_BYTES];
	size_t size;

	for_each_segment(segment, loaded) {
		if (segment->p_type == PT_LOAD && segment->p_filesz)
			last = segment;
	}
	size = last ? MIN(last->p_filesz, sizeof(bytes)) : 0;
	return size && !zibs_read_at(loaded->memory, bytes, size, loaded->bias + last->p_vaddr) &&
	       memcmp(bytes, zeros, size) != 0;
}

static int copy_segments(struct rebuilding *elf, uint64_t max_bytes)
{
	const struct loaded *loaded = elf->loaded;
	uint64_t size = sizeof(loaded->header), total = 0;
	uint8_t *file;
	int ret = 0;

	for_each_segment(segment, loaded) {
		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_offset > max_bytes ||
		    segment->p_filesz > max_bytes - MAX(segment->p_offset, total))
			return -EFBIG;
		total += segment->p_filesz;
		size = MAX(size, segment->p_offset + segment->p_filesz);
	}
	file = zibs_buffer_grow(&elf->maker.file, size);
	if (!file)
		return -ENOMEM;
	memset(file, 0, size);
	for_each_segment(segment, loaded) {
		if (!ret && segment->p_type == PT_LOAD)
			ret = zibs_read_at(loaded->memory, file + segment->p_offset,
					   segment->p_filesz, loaded->bias + segment->p_vaddr);
	}
	return ret;
}

/* The copied bytes from one of the linker's addresses to the end of its segment. */
static struct zibs_bytes bytes_at(const struct rebuilding *elf, uint64_t address)
{
	for_each_segment(segment, elf->loaded) {
		uint64_t into = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && into < segment->p_filesz)
			return zibs_bytes_of(elf->maker.file.data + segment->p_offset + into,
					     segment->p_filesz - into);
	}
	return (struct zibs_bytes){ .bad = true };
}

/* The section ends with its segment, if not before. Return: its index, or 0. */
static uint32_t add_section(struct rebuilding *elf, const char *name, Elf64_Shdr section)
{
	struct zibs_bytes bytes = bytes_at(elf, section.sh_addr);

	if (bytes.bad)
		return 0;
	section.sh_type = section.sh_type ?: SHT_PROGBITS;
	section.sh_flags |= SHF_ALLOC;
	section.sh_offset = bytes.at - elf->maker.file.data;
	section.sh_size = MIN(section.sh_size, bytes.left);
	return elf_maker_add(&elf->maker, name, section);
}

/* For a table that says itself where it ends. */
static void add_open_ended(struct rebuilding *elf, const char *name, uint64_t address)
{
	add_section(elf, name, (Elf64_Shdr){ .sh_addr = address, .sh_size = UINT64_MAX });
}

static uint64_t dynamic_value(const struct rebuilding *elf, int64_t tag)
{
	const Elf64_Phdr *segment = first_of_type(elf->loaded, PT_DYNAMIC);
	struct zibs_bytes entries =
		segment ? bytes_at(elf, segment->p_vaddr) : (struct zibs_bytes){};
	Elf64_Dyn entry;

	do {
		zibs_take_copy(&entries, &entry, sizeof(entry));
	} while (entry.d_tag != tag && entry.d_tag != DT_NULL);
	return entry.d_tag == tag ? entry.d_un.d_val : 0;
}

/* glibc's loader adds the bias to these entries in place; others leave them alone. */
static uint64_t dynamic_address(const struct rebuilding *elf, int64_t tag)
{
	uint64_t address = dynamic_value(elf, tag);

	return address && bytes_at(elf, address).bad ? address - elf->loaded->bias : address;
}

/* Only a hash table tells. GNU's has the symbols in chains, whose last entries have bit 0 set. */
static uint64_t count_symbols(const struct rebuilding *elf)
{
	uint64_t classic = dynamic_address(elf, DT_HASH), gnu = dynamic_address(elf, DT_GNU_HASH);
	struct zibs_bytes table = bytes_at(elf, classic ?: gnu), buckets;
	uint64_t bucket_count = zibs_take_le(&table, 4), first = zibs_take_le(&table, 4), last = 0;
	uint64_t filter_words;

	if (classic || !gnu)
		return classic ? first : 0;
	filter_words = zibs_take_le(&table, 4);
	zibs_take(&table, 4 + 8 * filter_words);
	buckets = zibs_take_slice(&table, 4 * bucket_count);
	while (buckets.left) {
		uint64_t chain = zibs_take_le(&buckets, 4);

		last = MAX(last, chain);
	}
	if (last < first)
		return 0;
	zibs_take(&table, 4 * (last - first));
	while (table.left && !(zibs_take_le(&table, 4) & 1))
		last++;
	return table.bad ? 0 : last + 1;
}

static void add_symbols(struct rebuilding *elf)
{
	Elf64_Shdr strings = { .sh_type = SHT_STRTAB,
			       .sh_addr = dynamic_address(elf, DT_STRTAB),
			       .sh_size = dynamic_value(elf, DT_STRSZ) };
	Elf64_Shdr symbols = { .sh_type = SHT_DYNSYM,
			       .sh_addr = dynamic_address(elf, DT_SYMTAB),
			       .sh_size = count_symbols(elf) * sizeof(Elf64_Sym),
			       .sh_entsize = sizeof(Elf64_Sym) };

	if (!strings.sh_addr || !symbols.sh_addr)
		return;
	symbols.sh_link = add_section(elf, ".dynstr", strings);
	add_section(elf, ".dynsym", symbols);
}

/* Return: whether the segment, which is .eh_frame_hdr, points to .eh_frame in the usual way. */
static bool add_unwind_table(struct rebuilding *elf, const Elf64_Phdr *segment)
{
	struct zibs_bytes header = bytes_at(elf, segment->p_vaddr);
	uint8_t encoding = zibs_take_le(&header, 4) >> 8;
	int32_t distance = (int32_t)zibs_take_le(&header, 4);

	if (encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return false;
	add_section(elf, ".eh_frame_hdr",
		    (Elf64_Shdr){ .sh_addr = segment->p_vaddr, .sh_size = segment->p_filesz });
	add_open_ended(elf, ".eh_frame", segment->p_vaddr + 4 + distance);
	return true;
}

/*
 * No header leads to Go's table, nor to the .eh_frame of a program that gcc linked statically. They
 * are known by their first bytes, which in the latter are those of the C library's start-up code.
 */
static void add_unannounced(struct rebuilding *elf, const Elf64_Phdr *segment, bool *has_eh_frame)
{
	static const char first_entry[] = "\x14\0\0\0\0\0\0\0\1zR";
	const uint8_t *start = elf->maker.file.data + segment->p_offset;
	const uint8_t *found = go_table_find(start, segment->p_filesz);

	if (found)
		add_open_ended(elf, ".gopclntab", segment->p_vaddr + (found - start));
	found = *has_eh_frame ? NULL :
				memmem(start, segment->p_filesz, first_entry, sizeof(first_entry));
	if (found)
		add_open_ended(elf, ".eh_frame", segment->p_vaddr + (found - start));
	*has_eh_frame |= !!found;
}

static void add_sections(struct rebuilding *elf)
{
	const Elf64_Phdr *unwind = first_of_type(elf->loaded, PT_GNU_EH_FRAME);
	bool has_eh_frame = unwind && add_unwind_table(elf, unwind);

	add_symbols(elf);
	for_each_segment(segment, elf->loaded) {
		Elf64_Shdr section = { .sh_addr = segment->p_vaddr, .sh_size = segment->p_filesz };

		if (segment_is_text(segment)) {
			section.sh_flags = SHF_EXECINSTR;
			add_section(elf, ".text", section);
		} else if (segment->p_type == PT_NOTE) {
			section.sh_type = SHT_NOTE;
			section.sh_addralign = segment->p_align;
			add_section(elf, ".note", section);
		}
		if (segment->p_type == PT_LOAD)
			add_unannounced(elf, segment, &has_eh_frame);
	}
}

int loaded_rebuild(const struct loaded *loaded, uint64_t max_bytes)
{
	struct rebuilding elf = { .loaded = loaded };
	int ret = copy_segments(&elf, max_bytes);

	if (!ret) {
		add_sections(&elf);
		ret = elf_maker_finish(&elf.maker, loaded->header);
	}
	elf_maker_release(&elf.maker);
	return ret;
}
