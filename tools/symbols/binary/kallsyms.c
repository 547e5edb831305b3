// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "lib/sampler/kernel_maps.h"
#include "symbols/binary/kallsyms.h"

#define ADDRESS_DIGITS 16
#define PAGE_BYTES 4096

/* The kernel proper, or a module. */
struct owner {
	struct symtab *table;
	uint64_t base; /* 0 if hidden */
	uint64_t size;
	uint64_t last_code; /* an offset */
};

struct kallsyms {
	GHashTable *owners; /* by name, brackets included */
};

struct line {
	uint64_t address;
	char type;
	const char *name;
	size_t name_length;
	const char *module; /* or NULL */
};

bool kallsyms_describes(const struct zibs_binary *binary, bool live)
{
	struct zibs_binary running = {};

	if (!binary->build_id_size)
		return live;
	zibs_kernel_build_id(&running, binary->name);
	return running.build_id_size == binary->build_id_size &&
	       !memcmp(running.build_id, binary->build_id, running.build_id_size);
}

static void owner_destroy(void *data)
{
	struct owner *owner = data;

	symtab_destroy(owner->table);
	g_free(owner);
}

static struct owner *add_owner(struct kallsyms *kallsyms, char *name, uint64_t base, uint64_t size)
{
	struct owner *owner = g_new(struct owner, 1);

	*owner = (struct owner){ .table = symtab_create(), .base = base, .size = size };
	g_hash_table_replace(kallsyms->owners, name, owner);
	return owner;
}

/* "ext4 983040 1 - Live 0xffffffffc0a00000" */
static void add_modules(struct kallsyms *kallsyms, FILE *modules)
{
	g_autofree char *text = NULL;
	size_t capacity = 0;

	while (getline(&text, &capacity, modules) > 0) {
		g_auto(GStrv) words = g_strsplit(text, " ", 7);

		if (g_strv_length(words) >= 6)
			add_owner(kallsyms, g_strdup_printf("[%s]", words[0]),
				  g_ascii_strtoull(words[5], NULL, 16),
				  g_ascii_strtoull(words[1], NULL, 10));
	}
}

/* "ffffffffc0a01230 t ext4_bread\t[ext4]\n", by hand: there are some 200,000 of them. */
static bool parse_line(char *text, size_t length, struct line *line)
{
	char *tab;

	if (length < ADDRESS_DIGITS + sizeof(" t x") || text[ADDRESS_DIGITS] != ' ')
		return false;
	line->address = 0;
	for (int at = 0; at < ADDRESS_DIGITS; at++)
		line->address = line->address << 4 | ((text[at] & 0xf) + (text[at] > '9' ? 9 : 0));
	line->type = text[ADDRESS_DIGITS + 1];
	line->name = text + ADDRESS_DIGITS + 3;
	text[length - 1] = '\0';
	tab = strchrnul(line->name, '\t');
	line->name_length = tab - line->name;
	line->module = *tab ? tab + 1 : NULL;
	*tab = '\0';
	return true;
}

/* The linker script's labels for the ends of sections have the type of a function. */
static bool is_section_mark(const char *name)
{
	static const char *const marks[] = { "_text",	   "_stext",	 "_etext",
					     "_sinittext", "_einittext", NULL };

	if (name[0] != '_')
		return false;
	if (name[1] != '_')
		return g_strv_contains(marks, name);
	return g_str_has_suffix(name, "_text_start") || g_str_has_suffix(name, "_text_end");
}

static void add_line(struct owner *owner, const struct line *line)
{
	struct symbol symbol = {
		.start = line->address - owner->base,
		.limit = owner->size,
		.local = line->type == 't',
	};

	if (!owner->base || line->address < owner->base || symbol.start >= owner->size)
		return;
	if (strchr("tTwW", line->type) && !is_section_mark(line->name)) {
		symbol.name = symtab_keep(owner->table, line->name, line->name_length);
		owner->last_code = MAX(owner->last_code, symbol.start);
	}
	symtab_add(owner->table, &symbol);
}

static void add_symbols(struct kallsyms *kallsyms, FILE *symbols, uint64_t base, uint64_t reach)
{
	struct owner *kernel = add_owner(kallsyms, g_strdup(KERNEL_NAME), base, UINT64_MAX);
	g_autofree char *text = NULL;
	size_t capacity = 0;
	struct line line;
	ssize_t length;

	while ((length = getline(&text, &capacity, symbols)) > 0) {
		if (!parse_line(text, length, &line))
			continue;
		if (line.module) {
			struct owner *module = g_hash_table_lookup(kallsyms->owners, line.module);

			if (module)
				add_line(module, &line);
			continue;
		}
		if (line.address > base && line.address - base > reach) {
			symtab_add(kernel->table, &(struct symbol){ .start = line.address - base });
			return;
		}
		add_line(kernel, &line);
	}
}

struct kallsyms *kallsyms_parse(FILE *symbols, FILE *modules, uint64_t base, uint64_t reach)
{
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);

	kallsyms->owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, owner_destroy);
	if (modules)
		add_modules(kallsyms, modules);
	if (symbols && base)
		add_symbols(kallsyms, symbols, base, reach);
	return kallsyms;
}

struct kallsyms *kallsyms_read(uint64_t reach)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	FILE *modules = reach == KALLSYMS_ALL ? fopen("/proc/modules", "re") : NULL;
	char buffer[4 * PAGE_BYTES];
	struct kallsyms *kallsyms;

	/* Left alone, stdio would read a file of /proc a kilobyte at a time. */
	if (symbols)
		setvbuf(symbols, buffer, _IOFBF, sizeof(buffer));
	kallsyms = kallsyms_parse(symbols, modules, zibs_kernel_base(), reach);
	if (modules)
		fclose(modules);
	if (symbols)
		fclose(symbols);
	return kallsyms;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_hash_table_unref(kallsyms->owners);
	g_free(kallsyms);
}

struct symtab *kallsyms_take(struct kallsyms *kallsyms, const char *binary_name)
{
	struct owner *owner = g_hash_table_lookup(kallsyms->owners, binary_name);

	if (!owner || !owner->base || !owner->table)
		return NULL;
	/* Nothing says where a module's code ends, but other code starts on another page. */
	if (strcmp(binary_name, KERNEL_NAME) != 0)
		symtab_add(owner->table,
			   &(struct symbol){ .start = (owner->last_code | (PAGE_BYTES - 1)) + 1 });
	symtab_sort(owner->table);
	return g_steal_pointer(&owner->table);
}
