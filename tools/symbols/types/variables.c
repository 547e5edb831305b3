// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <sys/param.h>

#include "symbols/binary/object_files.h"
#include "symbols/binary/split.h"
#include "symbols/demangle.h"
#include "symbols/types/variables.h"

static void read_segments(struct variables *variables, Elf *elf)
{
	uint64_t tls_bytes = 0;
	bool program;
	GElf_Ehdr file;
	GElf_Phdr header;

	program = variables->fixed = gelf_getehdr(elf, &file) && file.e_type == ET_EXEC;
	variables->start = UINT64_MAX;
	for (int at = 0; gelf_getphdr(elf, at, &header); at++) {
		/* libc has one too, but its code uses no fixed offsets from %fs to be misread. */
		program |= header.p_type == PT_INTERP;
		if (header.p_type == PT_TLS)
			tls_bytes = roundup(header.p_memsz, MAX(header.p_align, 1));
		if (header.p_type != PT_LOAD)
			continue;
		if (header.p_flags & PF_X)
			g_array_append_val(variables->code, header);
		variables->start = MIN(variables->start, header.p_vaddr);
		variables->end = header.p_vaddr + header.p_memsz;
		variables->file_end = header.p_vaddr + header.p_filesz;
	}
	/* On x86-64 a program's thread-local block ends where the thread pointer points. */
	if (program && tls_bytes)
		variables->thread_pointer = TLS_ADDRESS + tls_bytes;
}

/* Return: whether the file has a table of that type. */
static bool read_symbols(struct symtab *table, Elf *elf, GElf_Word type)
{
	GElf_Shdr header;
	Elf_Data *entries = elf ? elf_getdata(section_of_type(elf, type, &header), NULL) : NULL;
	GElf_Sym entry;

	for (int at = 0; entries && gelf_getsym(entries, at, &entry); at++) {
		int kind = GELF_ST_TYPE(entry.st_info);
		const char *name;

		if ((kind != STT_OBJECT && kind != STT_TLS) || !entry.st_size ||
		    entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS)
			continue;
		name = elf_strptr(elf, header.sh_link, entry.st_name);
		if (!name || !strcspn(name, "@"))
			continue;
		symtab_add(table,
			   &(struct symbol){
				   .name = symtab_keep(table, name, strcspn(name, "@")),
				   .start = entry.st_value + (kind == STT_TLS ? TLS_ADDRESS : 0),
				   .size = entry.st_size,
				   .local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
			   });
	}
	return entries;
}

struct variables *object_variables(struct object *object)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	struct variables *variables = object->variables;

	if (variables)
		return variables;
	variables = object->variables = g_new(struct variables, 1);
	*variables = (struct variables){
		.object = object,
		.symbols = symtab_create(),
		.code = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr)),
		.described = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	read_segments(variables, object_elf(object));
	if (!read_symbols(variables->symbols, object_elf(object), SHT_SYMTAB) &&
	    !read_symbols(variables->symbols, object_debug_elf(object), SHT_SYMTAB))
		read_symbols(variables->symbols, object_elf(object), SHT_DYNSYM);
	symtab_sort(variables->symbols);
	types_init(&variables->types, object);
	return variables;
}

void variables_free(struct variables *variables)
{
	if (!variables)
		return;
	g_clear_pointer(&variables->by_address, g_hash_table_unref);
	g_clear_pointer(&variables->by_name, g_hash_table_unref);
	g_hash_table_unref(variables->described);
	types_release(&variables->types);
	g_array_unref(variables->code);
	symtab_destroy(variables->symbols);
	g_free(variables);
}

bool variables_bias(const struct variables *variables, uint64_t start, uint64_t end,
		    uint64_t offset, uint64_t *bias)
{
	if (variables->object->binary->kernel) {
		*bias = start - offset - variables->object->text_address;
		return true;
	}
	for (size_t at = 0; at < variables->code->len; at++) {
		const GElf_Phdr *code = &g_array_index(variables->code, GElf_Phdr, at);

		*bias = start - offset + code->p_offset - code->p_vaddr;
		if (offset < code->p_offset + code->p_filesz &&
		    code->p_offset < offset + (end - start))
			return true;
	}
	return false;
}

static bool fixed_address(Dwarf_Die *entry, uint64_t *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_getlocation(dwarf_attr(entry, DW_AT_location, &location), &ops, &count) || !count)
		return false;
	*address = ops->number;
	if (count == 2 &&
	    (ops[1].atom == DW_OP_form_tls_address || ops[1].atom == DW_OP_GNU_push_tls_address)) {
		/* Split DWARF has the offset in a table of the binary's. */
		bool known = ops->atom == DW_OP_constx || ops->atom == DW_OP_GNU_const_index ?
				     !dwarf_getlocation_attr(&location, ops, &indexed) &&
					     !dwarf_formudata(&indexed, address) :
				     ops->atom == DW_OP_const8u || ops->atom == DW_OP_const4u;

		*address += TLS_ADDRESS;
		return known;
	}
	if (count == 1 && (ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index))
		return !dwarf_getlocation_attr(&location, ops, &indexed) &&
		       !dwarf_formaddr(&indexed, address);
	return count == 1 && ops->atom == DW_OP_addr;
}

static void keep_first(GHashTable *table, const void *key, const Dwarf_Die *entry)
{
	if (key && !g_hash_table_contains(table, key))
		g_hash_table_insert(table, (void *)key, g_memdup2(entry, sizeof(*entry)));
}

static const char *linkage_name(Dwarf_Die *entry)
{
	Dwarf_Attribute name;

	return dwarf_formstring(dwarf_attr(entry, DW_AT_linkage_name, &name)) ?:
										dwarf_diename(entry);
}

static void index_scope(struct variables *variables, Dwarf_Die *scope, int depth)
{
	Dwarf_Die child;
	uint64_t address;

	die_for_each_child(&child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_declaration))
			keep_first(variables->by_name, linkage_name(&child), &child);
		else if (tag == DW_TAG_variable && fixed_address(&child, &address))
			keep_first(variables->by_address, GSIZE_TO_POINTER(address), &child);
		else if (depth < DIE_DEPTH_MAX &&
			 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
			  tag == DW_TAG_lexical_block))
			index_scope(variables, &child, depth + 1);
	}
}

static void index_entries(struct variables *variables)
{
	Dwarf *dwarf = object_dwarf(variables->object, NULL);
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	variables->by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	variables->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	while (dwarf && !dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL)) {
		if (!unit.addr)
			continue;
		object_follow_skeleton(variables->object, &unit);
		index_scope(variables, &unit, 0);
	}
}

/* gcc tells statics of one name apart, as in "count.3" and "table.lto_priv.0". */
static const char *source_name(const char *linkage)
{
	g_autofree char *name = demangle(linkage);
	char *dot = strrchr(name, '.');

	if (dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
		*dot = '\0';
	if (g_str_has_suffix(name, ".lto_priv"))
		*strrchr(name, '.') = '\0';
	return g_intern_string(name);
}

static struct variable describe(struct variables *variables, const struct function *symbol)
{
	const struct type *type;
	Dwarf_Die *entry;

	if (!variables->by_address)
		index_entries(variables);
	/* A library's variable that the linker copied into the program is only declared there. */
	entry = g_hash_table_lookup(variables->by_address, GSIZE_TO_POINTER(symbol->start)) ?:
			g_hash_table_lookup(variables->by_name, symbol->linkage_name);
	type = entry ? type_of(&variables->types, entry) : NULL;
	if (type && type->size != symbol->size && !(type->open_ended && type->size < symbol->size))
		type = NULL;
	return (struct variable){ source_name(symbol->linkage_name), type };
}

struct variable variables_describe(struct variables *variables, const struct function *symbol)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(variables->object);
	struct variable *variable = g_hash_table_lookup(variables->described, symbol);

	if (!variable) {
		variable = g_new(struct variable, 1);
		*variable = describe(variables, symbol);
		g_hash_table_insert(variables->described, (void *)symbol, variable);
	}
	return *variable;
}
