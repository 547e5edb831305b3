// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Any bytes, as a binary with debug info, give lines and names for its data or none, layouts in
 * order, and rules for unwinding that stay within the copy of a stack.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "lib/util.h"
#include "symbols/binary/object_files.h"
#include "symbols/names/symbolizer.h"
#include "symbols/types/access.h"
#include "symbols/types/members.h"
#include "symbols/unwind/rules.h"

#define STACK_START 0x7000
#define STACK_BYTES 60	  /* its last word is cut short */
#define UNWOUND_BYTES 512 /* of the code, as each has its own rule */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
const char *__lsan_default_suppressions(void);

/* libelf 0.188 loses a buffer in elf_strptr() on some damaged files. */
const char *__lsan_default_suppressions(void)
{
	return "leak:libelf.so";
}

static void check_access(const struct access *access)
{
	const struct layout *layout = access->member ? type_layout(access->type) : NULL;

	for (size_t i = 1; layout && i < layout->count; i++)
		g_assert(layout->entries[i - 1].offset <= layout->entries[i].offset);
}

static void check_line(struct object *object, uint64_t address)
{
	struct line_row row;
	struct line_table *table = object_line_table(object, address, &row);
	const struct line_file *file = table ? line_table_file(table, row.file) : NULL;

	g_assert(!table || row.address <= address);
	if (file)
		g_free(g_strconcat(file->name, file->directory, file->build_directory, NULL));
}

static void check_code(struct object *object, size_t file_size)
{
	GElf_Shdr text;

	if (!section_named(object_elf(object), ".text", &text))
		return;
	for (uint64_t at = 0; at < MIN(text.sh_size, file_size);) {
		struct accesses accesses = object_accesses(object, text.sh_offset + at);
		struct instruction instruction;

		check_line(object, text.sh_addr + at);
		check_access(&accesses.load);
		check_access(&accesses.store);
		at += instruction_at(&instruction, object, text.sh_offset + at) ?
			      instruction.length :
			      1;
	}
}

static void check_rule(const struct cfi_rule *rule)
{
	uint8_t stack[STACK_BYTES];
	struct cfi_state state = { .copy = stack,
				   .copy_start = STACK_START,
				   .copy_bytes = sizeof(stack) };

	memset(stack, 1, sizeof(stack));
	for (size_t i = 0; i < ARRAY_SIZE(state.regs); i++)
		state.regs[i] = STACK_START;
	cfi_rule_uses_frame_pointer(rule);
	if (cfi_step(rule, &state) == CFI_STEPPED)
		g_assert((state.regs[CFI_SP] >= STACK_START || rule->flags & CFI_SIGNAL) &&
			 state.regs[CFI_IP]);
}

static void check_unwinding(struct object *object, const char *section)
{
	struct rules rules = {};
	GElf_Shdr code;

	if (!section_named(object_elf(object), section, &code))
		return;
	for (uint64_t at = 0; at < MIN(code.sh_size, UNWOUND_BYTES); at++)
		check_rule(rules_find(&rules, object, code.sh_offset + at, RULES_INTERRUPTED));
	rules_release(&rules);
}

static void check_variables(struct variables *variables)
{
	const struct function *symbol;
	struct member_location location;

	for (size_t at = 0; (symbol = symtab_at(variables->symbols, at)); at++) {
		struct variable variable = variables_describe(variables, symbol);
		struct strided_offset last = { (int64_t)(symbol->size - 1), 0 };

		g_assert(variable.name);
		if (variable.type && type_locate(variable.type, last, 1, &location, NULL))
			g_assert(location.offset + location.within < symbol->size);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	struct zibs_binary binary = { .name = path, .file_size = size };
	struct object *object;
	struct stat status;

	g_assert(write(fd, data, size) == (ssize_t)size && !fstat(fd, &status));
	binary.inode = status.st_ino;
	binary.mtime_ns = status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec;
	elf_version(EV_CURRENT);
	object = object_open(&(struct search){}, &binary, NULL);
	if (object) {
		check_code(object, size);
		check_unwinding(object, ".text");
		check_unwinding(object, ".plt"); /* its rule is an expression */
		check_variables(object_variables(object));
	}
	object_close(object);
	close(fd);
	return 0;
}
