// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/binary/object_files.h"
#include "symbols/unwind/rules.h"
#include "symbols/unwind/rules_inferred.h"

#define ENTRY_CODE_BYTES 64
#define ROWS_MAX 64

void rules_forget_object(struct rules *rules)
{
	g_clear_pointer(&rules->eh_frame, dwarf_cfi_end);
}

void rules_release(struct rules *rules)
{
	rules_forget_object(rules);
	map_release(&rules->by_offset);
	map_release(&rules->frame_bytes);
}

void rules_read_eh_frame(struct rules *rules, struct object *object)
{
	if (!rules->eh_frame)
		rules->eh_frame = dwarf_getcfi_elf(object_elf(object));
}

Dwarf_CFI *rules_read_debug_frame(struct object *object)
{
	return dwarf_file_frames(object_dwarf(object, NULL));
}

static const struct cfi_rule *rule_in(Dwarf_CFI *cfi, uint64_t address)
{
	const struct cfi_rule *rule;
	Dwarf_Frame *frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return NULL;
	rule = cfi_rule_of_frame(frame);
	free(frame);
	return rule;
}

/* It needs others' symbols and has no loader of its own. Old linkers gave such a file an entry too.
 */
static bool is_library(Elf *elf)
{
	GElf_Shdr header;

	return section_of_type(elf, SHT_GNU_verneed, &header) &&
	       !section_named(elf, ".interp", &header);
}

/* The dynamic loader's entry has no rule to say that nothing called it. */
static const struct cfi_rule *rule_of_entry(const struct rules *rules, Elf *elf, uint64_t address)
{
	static const struct cfi_rule first = { .flags = CFI_FIRST_FRAME };
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header) || !header.e_entry ||
	    address - header.e_entry >= ENTRY_CODE_BYTES || is_library(elf) ||
	    rule_in(rules->eh_frame, header.e_entry))
		return NULL;
	return &first;
}

/*
 * Every Go function that has a frame keeps a frame pointer, and its caller's at the frame's top.
 * One that switches stacks can be left only by that pointer, which the scheduler clears.
 */
static const struct cfi_rule *rule_of_go(const struct go_frame *frame)
{
	struct cfi_rule rule = {
		.flags = (frame->outermost ? CFI_FIRST_FRAME : 0) |
			 (frame->bytes ? CFI_KEEPS_FRAME_POINTER : 0),
		.saved_count = frame->bytes ? 2 : 1,
		.address = { .offset = frame->bytes + 8LL, .reg = CFI_SP },
		.saved = { { .offset = -8, .reg = CFI_IP }, { .offset = -16, .reg = CFI_BP } },
	};

	if (frame->switches_stacks && !frame->outermost) {
		rule = cfi_frame_pointer_rule;
		rule.flags = CFI_FIRST_IF_NO_BP;
	}
	return cfi_rule_intern(&rule);
}

static const struct cfi_rule *find_rule(struct rules *rules, struct object *object, uint64_t offset,
					unsigned int flags)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	const struct cfi_rule *rule;
	struct go_frame frame;
	uint64_t address;

	if (!object_is_x86_64(object) || !object_address(object, offset, &address))
		return &cfi_frame_pointer_rule;
	if (go_frame_at(&object->go, address, &frame))
		return rule_of_go(&frame);
	rules_read_eh_frame(rules, object);
	rule = rule_in(rules->eh_frame, address) ?:
						   rule_of_entry(rules, object_elf(object), address);
	if (rule || flags & RULES_EH_FRAME_ONLY)
		return rule;
	rule = rule_in(rules_read_debug_frame(object), address);
	if (!rule && flags & RULES_INTERRUPTED)
		rule = rule_inferred(object, offset);
	return rule ?: &cfi_frame_pointer_rule;
}

const struct cfi_rule *rules_find(struct rules *rules, struct object *object, uint64_t offset,
				  unsigned int flags)
{
	const struct cfi_rule *rule = find_rule(rules, object, offset, flags);

	if (!rules->by_offset.key_words)
		map_init(&rules->by_offset, 1, sizeof(void *));
	if (rule)
		*(const struct cfi_rule **)map_insert(&rules->by_offset, &offset) = rule;
	return rule;
}

/* A row of the function's table begins where it has set rbp, so this goes back row by row. */
static int64_t find_frame_bytes(struct rules *rules, struct object *object, uint64_t offset)
{
	g_autoptr(GRecMutexLocker) lock = object_lock(object);
	uint64_t address, start, row_offset;
	int64_t bytes = -1;
	Dwarf_Frame *frame;

	if (!rules->eh_frame || !object_address(object, offset, &address))
		return -1;
	for (int row = 0; bytes < 0 && row < ROWS_MAX; row++, address = start - 1) {
		if (dwarf_cfi_addrframe(rules->eh_frame, address, &frame))
			break;
		dwarf_frame_info(frame, &start, NULL, NULL);
		free(frame);
		if (object_offset(object, start, &row_offset))
			bytes = frame_bytes_inferred(object, row_offset);
	}
	return bytes;
}

int64_t rules_frame_bytes(struct rules *rules, struct object *object, uint64_t offset)
{
	int64_t *bytes;

	if (!rules->frame_bytes.key_words)
		map_init(&rules->frame_bytes, 1, sizeof(*bytes));
	bytes = map_find(&rules->frame_bytes, &offset, 1);
	if (!bytes) {
		bytes = map_insert(&rules->frame_bytes, &offset);
		*bytes = find_frame_bytes(rules, object, offset);
	}
	return *bytes;
}
