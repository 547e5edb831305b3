// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions in a binary's symbol tables and in those of its debug file, and all the others. */
#include <glib.h>
#include <string.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "symbols/binary/eh_frame.h"
#include "symbols/binary/go.h"
#include "symbols/binary/image.h"
#include "symbols/binary/mini_debug.h"
#include "symbols/binary/plt.h"
#include "symbols/binary/sources.h"
#include "symbols/demangle.h"

#define CODE_SECTIONS_MAX 256
#define VERSION_HIDDEN 0x8000

struct code_section {
	uint64_t address;
	uint64_t size;
	uint64_t offset; /* as a struct zibs_location counts */
};

/* The binary search table of .eh_frame_hdr. Both members count from the section's start. */
struct frame_entry {
	int32_t start;
	int32_t description;
};

struct loader {
	struct symtab *table;
	struct code_section code[CODE_SECTIONS_MAX];
	size_t code_count;
	const uint8_t *frames;
	size_t frame_count;
	uint64_t frames_base;
	GString *name; /* of an unnamed function: the first @prefix_length bytes stay */
	size_t prefix_length;
};

static void find_code(struct loader *loader, Elf *elf, bool kernel)
{
	GElf_Shdr header, text;
	Elf_Scn *section = NULL;

	/* A vmlinux's .text starts at _text. */
	if (kernel && !section_named(elf, ".text", &text))
		return;
	while (loader->code_count < CODE_SECTIONS_MAX && (section = elf_nextscn(elf, section))) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		loader->code[loader->code_count++] =
			(struct code_section){ header.sh_addr, header.sh_size,
					       kernel ? header.sh_addr - text.sh_addr :
							header.sh_offset };
	}
}

static const struct code_section *code_at(const struct loader *loader, uint64_t address)
{
	for (size_t at = 0; at < loader->code_count; at++) {
		if (address - loader->code[at].address < loader->code[at].size)
			return &loader->code[at];
	}
	return NULL;
}

/* Even a stripped binary lists where its functions start, for the unwinder. */
static void find_frames(struct loader *loader, Elf *elf)
{
	/* Version 1 with the encodings that every linker uses; a pointer and a count follow. */
	static const uint8_t usual[] = { 1, 0x1b, 0x03, 0x3b };
	const size_t table_at = sizeof(usual) + 2 * sizeof(uint32_t);
	GElf_Shdr header;
	const Elf_Data *data = section_bytes(section_named(elf, ".eh_frame_hdr", &header));
	uint32_t count;

	if (!data || data->d_size < table_at || memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return;
	loader->frames = (const uint8_t *)data->d_buf + table_at;
	memcpy(&count, loader->frames - sizeof(count), sizeof(count));
	loader->frame_count = MIN(count, (data->d_size - table_at) / sizeof(struct frame_entry));
	loader->frames_base = header.sh_addr;
}

static uint64_t next_frame_start(const struct loader *loader, uint64_t address)
{
	size_t low = 0, high = loader->frame_count;
	uint64_t next = UINT64_MAX;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		struct frame_entry entry;

		memcpy(&entry, loader->frames + middle * sizeof(entry), sizeof(entry));
		if (loader->frames_base + entry.start > address) {
			next = loader->frames_base + entry.start;
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	return next;
}

static void add_at(const struct loader *loader, struct symbol symbol, uint64_t address)
{
	const struct code_section *code = code_at(loader, address);

	if (!code)
		return;
	symbol.start = code->offset + (address - code->address);
	if (!symbol.size)
		symbol.limit = code->offset +
			       MIN(code->size, next_frame_start(loader, address) - code->address);
	symtab_add(loader->table, &symbol);
}

static bool may_be_code(const GElf_Sym *symbol)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE);
}

static void add_symbol(const struct loader *loader, const GElf_Sym *entry, char *name, bool hidden)
{
	char *version = strchr(name, '@');
	struct symbol symbol = {
		.name = name,
		.size = entry->st_size,
		.local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
		.obsolete = hidden || (version && version[1] != '@'),
	};

	if (version)
		*version = '\0';
	/* "$x" and "$d" mark kinds of contents in Arm's binaries. */
	if (!*name || (*name == '$' && !entry->st_size))
		return;
	add_at(loader, symbol, entry->st_value);
}

/* Return: whether the file has a table of that type. */
static bool add_table(const struct loader *loader, Elf *elf, GElf_Word type)
{
	GElf_Shdr header, unused;
	Elf_Data *entries = elf_getdata(section_of_type(elf, type, &header), NULL);
	const Elf_Data *strings = entries ? section_bytes(elf_getscn(elf, header.sh_link)) : NULL;
	Elf_Data *versions = NULL;
	GElf_Sym entry;
	char *names;

	if (!strings)
		return false;
	if (type == SHT_DYNSYM)
		versions = elf_getdata(section_of_type(elf, SHT_GNU_versym, &unused), NULL);
	names = symtab_keep(loader->table, strings->d_buf, strings->d_size);
	for (int at = 0; gelf_getsym(entries, at, &entry); at++) {
		GElf_Versym version = 0;

		if (!may_be_code(&entry) || entry.st_name >= strings->d_size)
			continue;
		gelf_getversym(versions, at, &version);
		add_symbol(loader, &entry, names + entry.st_name, version & VERSION_HIDDEN);
	}
	return true;
}

static void add_go_functions(const struct loader *loader, Elf *elf)
{
	struct go_table table = go_table_read(elf);
	size_t kept = 0;

	/* A sound table is larger than its names; a damaged one may repeat a long name. */
	for (size_t at = 0; at < table.header.function_count && kept < table.size; at++) {
		struct go_function function = go_function_at(&table, at);
		struct symbol symbol = { .size = function.size };
		size_t length;

		if (!function.name)
			continue;
		length = strnlen(function.name, DEMANGLED_BYTES_MAX);
		symbol.name = symtab_keep(loader->table, function.name, length);
		kept += length;
		add_at(loader, symbol, function.address);
	}
}

static void add_mini_debug(const struct loader *loader, const struct image *of)
{
	struct image mini;

	if (image_open_mini_debug(&mini, of))
		add_table(loader, mini.elf, SHT_SYMTAB);
	image_close(&mini);
}

struct symtab *elf_functions(const struct search *search, const struct zibs_binary *binary,
			     struct zibs_error *err)
{
	struct loader loader = {};
	struct image image, debug = {};

	if (image_open(&image, search, binary, err))
		return NULL;
	loader.table = symtab_create();
	find_code(&loader, image.elf, binary->kernel);
	find_frames(&loader, image.elf);
	if (!add_table(&loader, image.elf, SHT_SYMTAB) &&
	    !(image_open_debug(&debug, search, binary, &image) &&
	      add_table(&loader, debug.elf, SHT_SYMTAB))) {
		add_table(&loader, image.elf, SHT_DYNSYM);
		add_mini_debug(&loader, &image);
		add_go_functions(&loader, image.elf);
	}
	plt_add_stubs(loader.table, image.elf);
	symtab_sort(loader.table);
	if (image_changed(&image) || image_changed(&debug)) {
		g_clear_pointer(&loader.table, symtab_destroy);
		zibs_fail(err, -ESTALE, NULL, "it was written to while it was being read");
	}
	image_close(&debug);
	image_close(&image);
	return loader.table;
}

/* The digits are made by hand: printf() would take most of the time, in a large binary. */
static void add_unnamed(uint64_t address, uint64_t size, void *arg)
{
	const struct loader *loader = arg;
	const struct code_section *code = code_at(loader, address);
	GString *name = g_string_truncate(loader->name, loader->prefix_length);

	if (!code || !size || size > code->size - (address - code->address))
		return;
	for (int digit = (int)(g_bit_storage(address) + 3) / 4; digit--;)
		g_string_append_c(name, "0123456789abcdef"[address >> 4 * digit & 0xf]);
	add_at(loader,
	       (struct symbol){ symtab_keep(loader->table, name->str, name->len), .size = size },
	       address);
}

struct symtab *elf_unnamed_functions(const struct search *search, const struct zibs_binary *binary,
				     const char *short_name)
{
	g_autoptr(GString) name = g_string_append(g_string_new(short_name), UNNAMED_INFIX);
	struct loader loader = { .name = name, .prefix_length = name->len };
	struct image image;

	if (image_open(&image, search, binary, NULL))
		return NULL;
	loader.table = symtab_create();
	find_code(&loader, image.elf, false);
	eh_frame_for_each(image.elf, add_unnamed, &loader);
	symtab_sort(loader.table);
	if (image_changed(&image))
		g_clear_pointer(&loader.table, symtab_destroy);
	image_close(&image);
	return loader.table;
}

size_t unnamed_function_binary_length(const char *name)
{
	const char *infix = g_strrstr(name, UNNAMED_INFIX);
	const char *digits = infix ? infix + strlen(UNNAMED_INFIX) : "";

	return *digits && !digits[strspn(digits, "0123456789abcdef")] ? infix - name : 0;
}
