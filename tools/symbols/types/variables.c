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

static void add_symbol(const GElf_Sym *entry, const char *name, void *table)
{
	int kind = GELF_ST_TYPE(entry->st_info);

	if ((kind != STT_OBJECT && kind != STT_TLS) || !strcspn(name, "@"))
		return;
	symtab_add(table, &(struct symbol){
				  .name = symtab_keep(table, name, strcspn(name, "@")),
				  .start = entry->st_value + (kind == STT_TLS ? TLS_ADDRESS : 0),
				  .size = entry->st_size,
				  .local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
			  });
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
		.by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.declarations = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)),
		.indexed = g_hash_table_new(NULL, NULL),
		.described = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	read_segments(variables, object_elf(object));
	object_for_each_symbol(object, add_symbol, variables->symbols);
	symtab_sort(variables->symbols);
	types_init(&variables->types, object);
	return variables;
}

void variables_free(struct variables *variables)
{
	if (!variables)
		return;
	g_hash_table_unref(variables->by_address);
	g_array_unref(variables->declarations);
	g_hash_table_unref(variables->indexed);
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
	if (variables->object->binary.kernel) {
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
	Dwarf_Block bytes;
	Dwarf_Op *ops;
	size_t count;

	/* Most variables are local. libdw would keep each expression that it has parsed. */
	if (dwarf_formblock(dwarf_attr(entry, DW_AT_location, &location), &bytes) ||
	    !bytes.length || (*bytes.data >= DW_OP_reg0 && *bytes.data <= DW_OP_bregx))
		return false;
	if (dwarf_getlocation(&location, &ops, &count) || !count)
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

static bool index_entry(Dwarf_Die *entry, void *arg)
{
	struct variables *variables = arg;
	int tag = dwarf_tag(entry);
	uint64_t address;

	if (tag == DW_TAG_variable && dwarf_hasattr(entry, DW_AT_declaration))
		g_array_append_vals(variables->declarations, entry, 1);
	else if (tag == DW_TAG_variable && fixed_address(entry, &address))
		keep_first(variables->by_address, GSIZE_TO_POINTER(address), entry);
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_common_block ||
	       tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static Dwarf_Die *search_unit(struct variables *variables, struct unit *unit, uint64_t address)
{
	if (g_hash_table_add(variables->indexed, unit)) {
		Dwarf_Die contents = object_load_unit(variables->object, unit);

		die_walk(&contents, index_entry, variables);
	}
	return g_hash_table_lookup(variables->by_address, GSIZE_TO_POINTER(address));
}

/* No index leads to a variable's unit. Those that were loaded for their code are the likeliest. */
static Dwarf_Die *find_definition(struct variables *variables, struct dwarf_file *file,
				  uint64_t address)
{
	Dwarf_Die *entry = g_hash_table_lookup(variables->by_address, GSIZE_TO_POINTER(address));
	struct unit *unit;

	for (size_t at = 0; !entry && at < file->units->len; at++) {
		unit = dwarf_file_unit(file, at);
		entry = unit->loaded ? search_unit(variables, unit, address) : NULL;
	}
	for (size_t at = 0; !entry && (unit = dwarf_file_unit(file, at)); at++)
		entry = search_unit(variables, unit, address);
	return entry;
}

/* After all units were searched. */
static Dwarf_Die *find_declaration(struct variables *variables, const char *linkage_name)
{
	if (!variables->by_name) {
		variables->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
		for (size_t at = 0; at < variables->declarations->len; at++) {
			Dwarf_Die *entry = &g_array_index(variables->declarations, Dwarf_Die, at);

			keep_first(variables->by_name,
				   die_text(entry, DW_AT_linkage_name) ?: die_name(entry), entry);
		}
	}
	return g_hash_table_lookup(variables->by_name, linkage_name);
}

/* Such as virtual tables and constants. They have no entry, so a search would read every unit. */
static bool is_made_by_compiler(const char *name)
{
	static const char *const prefixes[] = { "_ZT",	    "_ZG",	"CSWTCH.", "DW.ref.",
						"go.itab.", "go:itab.", "$f" };

	for (size_t at = 0; at < ARRAY_SIZE(prefixes); at++) {
		if (g_str_has_prefix(name, prefixes[at]))
			return true;
	}
	return false;
}

/* gcc tells statics of one name apart, as in "count.3" and "table.lto_priv.0". */
static const char *source_name(const char *linkage)
{
	g_autofree char *name = demangle(linkage);
	char *dot = strrchr(name, '.'), *module_end = strstr(name, "_MOD_");

	/* gfortran calls a module's variable "__module_MOD_name". */
	if (module_end && g_str_has_prefix(name, "__"))
		return g_intern_string(module_end + strlen("_MOD_"));
	if (dot && dot > name && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")])
		*dot = '\0';
	if (g_str_has_suffix(name, ".lto_priv"))
		*strrchr(name, '.') = '\0';
	return g_intern_string(name);
}

static struct variable describe(struct variables *variables, const struct function *symbol)
{
	struct dwarf_file *file = object_dwarf(variables->object, NULL);
	const struct type *type;
	Dwarf_Die *entry = NULL;

	/* A library's variable that the linker copied into the program is only declared there. */
	if (file && !is_made_by_compiler(symbol->linkage_name))
		entry = find_definition(variables, file, symbol->start) ?:
				find_declaration(variables, symbol->linkage_name);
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
