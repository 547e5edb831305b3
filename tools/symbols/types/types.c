// SPDX-License-Identifier: GPL-2.0-or-later
#include <xxhash.h>

#include "lib/util.h"
#include "symbols/types/types.h"

#define MEMBERS_MAX 65536
#define SIZE_MAX_BYTES (1ULL << 48)
#define DIMENSIONS_MAX 16
#define NO_OFFSET UINT64_MAX

static const struct type *read_type_of(struct types *types, Dwarf_Die *entry, int depth);

static void free_type(void *type)
{
	g_free(((struct type *)type)->members);
	g_free(type);
}

void types_init(struct types *types, struct object *object)
{
	types->by_entry = g_hash_table_new(NULL, NULL);
	types->all = g_ptr_array_new_with_free_func(free_type);
	type_names_init(&types->names, object);
}

void types_release(struct types *types)
{
	type_names_release(&types->names);
	g_ptr_array_unref(types->all);
	g_hash_table_unref(types->by_entry);
}

static void mix(struct type *type, uint64_t number)
{
	type->identity = XXH3_64bits_withSeed(&number, sizeof(number), type->identity);
}

static struct type *new_type(struct types *types, enum type_kind kind, const char *name,
			     uint64_t size)
{
	struct type *type = g_new(struct type, 1);

	*type = (struct type){ .kind = kind, .name = name, .size = size, .identity = kind };
	mix(type, size);
	g_ptr_array_add(types->all, type);
	return type;
}

static const struct type *array_of(struct types *types, const struct type *element, uint64_t count)
{
	struct type *array;

	if (!element || !element->size || count > SIZE_MAX_BYTES / element->size)
		return NULL;
	array = new_type(types, TYPE_ARRAY, element->name, count * element->size);
	array->element = element;
	array->open_ended = count <= 1;
	mix(array, element->identity);
	return array;
}

static const struct type *read_array(struct types *types, Dwarf_Die *entry, int depth)
{
	const struct type *type = read_type_of(types, entry, depth + 1);
	uint64_t counts[DIMENSIONS_MAX];
	size_t dimensions = 0;
	Dwarf_Die range;

	die_for_each_child(&range, entry) {
		if (dimensions == DIMENSIONS_MAX)
			return NULL;
		counts[dimensions++] = die_subrange_count(&range);
	}
	while (dimensions)
		type = array_of(types, type, counts[--dimensions]);
	return type;
}

/* NO_OFFSET for a virtual base class, whose place is known only at run time. */
static uint64_t byte_offset(Dwarf_Die *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
		return 0;
	/* libdw turns a constant into this expression, which is how DWARF 2 wrote it. */
	if (dwarf_getlocation(&attribute, &operations, &count) || count != 1 ||
	    operations->atom != DW_OP_plus_uconst || operations->number > SIZE_MAX_BYTES)
		return NO_OFFSET;
	return operations->number;
}

/* Before DWARF 5, compilers count from the top bit of the word that holds the field. */
static void place_bit_field(Dwarf_Die *entry, struct member *member, uint64_t bits)
{
	uint64_t word_end = member->offset + die_number(entry, DW_AT_byte_size, member->size);
	uint64_t first = die_number(entry, DW_AT_data_bit_offset,
				    8 * word_end - die_number(entry, DW_AT_bit_offset, 0) - bits);

	member->bit_field = true;
	member->offset = first / 8;
	member->size = (first % 8 + bits + 7) / 8;
}

static void adopt_members(GArray *members, const struct member *holder)
{
	for (size_t i = 0; i < holder->type->member_count && members->len < MEMBERS_MAX; i++) {
		struct member member = holder->type->members[i];

		member.offset += holder->offset;
		g_array_append_val(members, member);
	}
}

static void read_member(struct types *types, Dwarf_Die *entry, int depth, GArray *members)
{
	struct member member = { .type = read_type_of(types, entry, depth + 1),
				 .offset = byte_offset(entry) };
	uint64_t bits = die_number(entry, DW_AT_bit_size, 0);
	Dwarf_Die declared;

	if (!member.type || member.offset == NO_OFFSET || !die_follow(entry, DW_AT_type, &declared))
		return;
	member.size = member.type->size;
	/* An empty class has a size, but may share its byte with a neighbour. */
	if (member.type->kind == TYPE_RECORD && !member.type->member_count && member.size <= 1)
		return;
	if (bits)
		place_bit_field(entry, &member, bits);
	member.name = g_intern_string(die_name(entry));
	member.declared_type = type_spell(&types->names, &declared, true);
	if (member.offset <= SIZE_MAX_BYTES && member.size <= SIZE_MAX_BYTES)
		g_array_append_val(members, member);
	if (!member.name)
		adopt_members(members, &member);
}

static int compare_offsets(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct member *)left)->offset,
			    ((const struct member *)right)->offset);
}

static const struct type *read_record(struct types *types, Dwarf_Die *entry, const char *name,
				      int depth)
{
	struct type *type = new_type(types, TYPE_RECORD, name, die_byte_size(entry));
	/* With room for one, so that even an empty record's members have an address. */
	GArray *members = g_array_sized_new(FALSE, FALSE, sizeof(struct member), 1);
	Dwarf_Die child;

	die_for_each_child(&child, entry) {
		int tag = dwarf_tag(&child);

		/* A declaration is a static member, which lies elsewhere. */
		if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
		    !dwarf_hasattr(&child, DW_AT_declaration) && members->len < MEMBERS_MAX)
			read_member(types, &child, depth, members);
	}
	g_array_sort(members, compare_offsets);
	type->member_count = members->len;
	type->members = (void *)g_array_free(members, FALSE);
	mix(type, (uintptr_t)name);
	for (size_t i = 0; i < type->member_count; i++) {
		mix(type, (uintptr_t)type->members[i].name);
		mix(type, type->members[i].offset);
		type->open_ended =
			type->members[i].type->open_ended && dwarf_tag(entry) != DW_TAG_union_type;
	}
	return type;
}

/* Return: 0 if it is unknown. */
static uint64_t scalar_size(Dwarf_Die *entry)
{
	int64_t stated = die_byte_size(entry);
	uint8_t address_size = 0;
	Dwarf_Die unit;

	if (stated >= 0)
		return stated;
	if (tag_is_pointer(dwarf_tag(entry)))
		dwarf_diecu(entry, &unit, &address_size, NULL);
	return address_size;
}

static const struct type *read_peeled(struct types *types, Dwarf_Die *declared, Dwarf_Die *entry,
				      int depth)
{
	int tag = dwarf_tag(entry);
	struct type *type;
	uint64_t size;

	if (tag == DW_TAG_array_type)
		return read_array(types, entry, depth);
	if (tag_is_record(tag)) {
		if (die_byte_size(entry) < 0 && !type_find_definition(&types->names, entry))
			return NULL;
		if (die_byte_size(entry) < 0)
			return NULL;
		return read_record(
			types, entry,
			type_spell(&types->names, die_name(entry) ? entry : declared, false),
			depth);
	}
	size = scalar_size(entry);
	if (!size || size > SIZE_MAX_BYTES)
		return NULL;
	type = new_type(types, tag_is_pointer(tag) ? TYPE_POINTER : TYPE_SCALAR,
			type_spell(&types->names, declared, true), size);
	type->pointer = *entry;
	mix(type, (uintptr_t)type_spell(&types->names, entry, false));
	return type;
}

static const struct type *read_type_of(struct types *types, Dwarf_Die *entry, int depth)
{
	Dwarf_Die declared, peeled;
	const struct type *type;
	const void *key;

	if (depth > DIE_DEPTH_MAX || !die_follow(entry, DW_AT_type, &declared) ||
	    !type_peel(&declared, &peeled))
		return NULL;
	key = tag_is_record(dwarf_tag(&peeled)) && die_name(&peeled) ? peeled.addr : declared.addr;
	if (g_hash_table_lookup_extended(types->by_entry, key, NULL, (void **)&type))
		return type;
	/* A type that claims to contain itself then finds nothing. */
	g_hash_table_insert(types->by_entry, (void *)key, NULL);
	type = read_peeled(types, &declared, &peeled, depth);
	g_hash_table_insert(types->by_entry, (void *)key, (void *)type);
	return type;
}

const struct type *type_of(struct types *types, Dwarf_Die *entry)
{
	return read_type_of(types, entry, 0);
}

const struct type *type_target(struct types *types, const struct type *type)
{
	Dwarf_Die pointer;

	if (!type || type->kind != TYPE_POINTER)
		return NULL;
	pointer = type->pointer;
	return type_of(types, &pointer);
}
