// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "symbols/types/callers.h"
#include "symbols/types/variables.h"

#define REACH_BYTES (256U << 10)
#define CALL_OPCODE 0xe8 /* and a jump's is the next; 32 bits of distance follow */
#define CALL_BYTES 5

static bool is_among(const Dwarf_Die *function, const Dwarf_Die *functions, size_t count)
{
	while (count && functions[count - 1].addr != function->addr)
		count--;
	return count;
}

static uint64_t start_of_code(struct object *object, uint64_t address)
{
	const GArray *segments = object_variables(object)->code;

	for (size_t i = 0; i < segments->len; i++) {
		const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);

		if (address - segment->p_vaddr < segment->p_filesz)
			return segment->p_vaddr;
	}
	return address;
}

size_t callers_find(struct object *object, uint64_t entry, Dwarf_Die callers[CALLERS_MAX])
{
	uint64_t start = entry - MIN(entry - start_of_code(object, entry), REACH_BYTES), offset;
	g_autofree uint8_t *bytes = g_malloc(2UL * REACH_BYTES);
	Dwarf_Die scopes[SCOPES_MAX];
	size_t size = 0, count = 0;

	if (object_offset(object, start, &offset))
		size = object_read(object, offset, bytes, 2UL * REACH_BYTES);
	for (size_t at = 0; at + CALL_BYTES <= size && count < CALLERS_MAX; at++) {
		int32_t distance;

		memcpy(&distance, bytes + at + 1, sizeof(distance));
		if (start + at + CALL_BYTES + distance == entry &&
		    (bytes[at] & ~1) == CALL_OPCODE &&
		    object_scopes(object, start + at, scopes) >= 2 &&
		    !is_among(&scopes[1], callers, count))
			callers[count++] = scopes[1];
	}
	return count;
}
