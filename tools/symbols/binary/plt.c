// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "lib/util.h"
#include "symbols/binary/image.h"
#include "symbols/binary/plt.h"

/* A stub is 8 or 16 bytes long. Not every linker says which in the section's header. */
#define SHORT_STUB_BYTES 8UL
#define NAME_BYTES_MAX 4096

static size_t endbr_length(const uint8_t *code, size_t size)
{
	return size >= 4 && !memcmp(code, "\xf3\x0f\x1e\xfa", 4) ? 4 : 0;
}

/* The GOT slot of a stub that reads [endbr64] [bnd] jmp *slot(%rip), or 0. */
static uint64_t slot_of_stub(const uint8_t *code, size_t size, uint64_t address)
{
	size_t at = endbr_length(code, size);
	int32_t displacement;

	if (at < size && code[at] == 0xf2)
		at++;
	if (size - at < 6 || code[at] != 0xff || code[at + 1] != 0x25)
		return 0;
	memcpy(&displacement, code + at + 2, sizeof(displacement));
	return address + at + 6 + displacement;
}

/* By each IFUNC resolver's address, the shortest of its names. */
static GHashTable *index_ifuncs(Elf *elf)
{
	GHashTable *names = g_hash_table_new(NULL, NULL);
	GElf_Shdr header;
	Elf_Scn *section = section_of_type(elf, SHT_SYMTAB, &header);
	Elf_Data *symbols = elf_getdata(section ?: section_of_type(elf, SHT_DYNSYM, &header), NULL);
	GElf_Sym symbol;

	for (int at = 0; gelf_getsym(symbols, at, &symbol); at++) {
		const char *name, *best;

		if (GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC)
			continue;
		name = elf_strptr(elf, header.sh_link, symbol.st_name);
		best = g_hash_table_lookup(names, GSIZE_TO_POINTER(symbol.st_value));
		if (name && (!best || strlen(name) < strlen(best)))
			g_hash_table_insert(names, GSIZE_TO_POINTER(symbol.st_value), (char *)name);
	}
	return names;
}

static const char *symbol_name(Elf *elf, const GElf_Rela *relocation)
{
	GElf_Shdr header;
	Elf_Data *symbols = elf_getdata(section_of_type(elf, SHT_DYNSYM, &header), NULL);
	GElf_Sym symbol;

	if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

/* @ifuncs starts as NULL: most binaries need none. */
static const char *target_name(Elf *elf, const GElf_Rela *relocation, GHashTable **ifuncs)
{
	if (GELF_R_TYPE(relocation->r_info) != R_X86_64_IRELATIVE)
		return symbol_name(elf, relocation);
	*ifuncs = *ifuncs ?: index_ifuncs(elf);
	return g_hash_table_lookup(*ifuncs, GSIZE_TO_POINTER(relocation->r_addend));
}

/* Adds the section's stubs, still without names, to @stubs by their slots. */
static void find_stubs(GHashTable *stubs, Elf *elf, const char *section_name)
{
	GElf_Shdr header;
	const Elf_Data *data = section_bytes(section_named(elf, section_name, &header));
	struct symbol *previous = NULL;

	for (size_t at = 0; data && at < data->d_size; at += SHORT_STUB_BYTES) {
		uint64_t slot = slot_of_stub((const uint8_t *)data->d_buf + at, data->d_size - at,
					     header.sh_addr + at);

		if (!slot) {
			if (previous)
				previous->size += MIN(SHORT_STUB_BYTES, data->d_size - at);
			previous = NULL;
			continue;
		}
		previous = g_new(struct symbol, 1);
		*previous =
			(struct symbol){ .start = header.sh_offset + at, .size = SHORT_STUB_BYTES };
		g_hash_table_insert(stubs, GSIZE_TO_POINTER(slot), previous);
	}
}

static void name_stubs(struct symtab *table, GHashTable *stubs, Elf *elf, const char *section_name)
{
	GElf_Shdr header;
	Elf_Data *relocations = elf_getdata(section_named(elf, section_name, &header), NULL);
	g_autoptr(GHashTable) ifuncs = NULL;
	GElf_Rela relocation;

	for (int at = 0; gelf_getrela(relocations, at, &relocation); at++) {
		struct symbol *stub;
		const char *target;
		char name[NAME_BYTES_MAX];

		if (GELF_R_TYPE(relocation.r_info) == R_X86_64_RELATIVE)
			continue;
		stub = g_hash_table_lookup(stubs, GSIZE_TO_POINTER(relocation.r_offset));
		target = stub ? target_name(elf, &relocation, &ifuncs) : NULL;
		if (!target || !*target ||
		    g_snprintf(name, sizeof(name), "%s@plt", target) >= NAME_BYTES_MAX)
			continue;
		stub->name = symtab_keep(table, name, strlen(name));
		symtab_add(table, stub);
	}
}

GHashTable *plt_slot_names(Elf *elf)
{
	GHashTable *names = g_hash_table_new(NULL, NULL);
	GElf_Shdr header;
	Elf_Data *relocations = elf_getdata(section_named(elf, ".rela.dyn", &header), NULL);
	GElf_Rela relocation;

	for (int at = 0; gelf_getrela(relocations, at, &relocation); at++) {
		if (GELF_R_TYPE(relocation.r_info) == R_X86_64_GLOB_DAT)
			g_hash_table_insert(names, GSIZE_TO_POINTER(relocation.r_offset),
					    (char *)symbol_name(elf, &relocation));
	}
	return names;
}

void plt_add_stubs(struct symtab *table, Elf *elf)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	g_autoptr(GHashTable) stubs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
		return;
	for (size_t at = 0; at < ARRAY_SIZE(sections); at++)
		find_stubs(stubs, elf, sections[at]);
	name_stubs(table, stubs, elf, ".rela.plt");
	name_stubs(table, stubs, elf, ".rela.dyn");
}
