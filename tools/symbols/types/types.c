// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>
#include <xxhash.h>

#include "lib/util.h"
#include "symbols/types/containers.h"
#include "symbols/types/source_spelling.h"

#define SIZE_MAX_BYTES (1ULL << 48)
#define DIMENSIONS_MAX 16
/* Of what gfortran keeps for an array of a size that is not fixed. Its address comes first. */
#define DESCRIPTOR_BYTES(dimensions) (40 + 24 * (dimensions))

static const struct type *read_type_of(struct types *types, Dwarf_Die *entry, int depth);

void types_init(struct types *types, struct object *object)
{
	types->by_entry = g_hash_table_new(NULL, NULL);
	types->all = g_ptr_array_new_with_free_func(g_free);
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

struct type *type_copy(struct types *types, const struct type *type)
{
	struct type *copy = g_memdup2(type, sizeof(*type));

	g_ptr_array_add(types->all, copy);
	return copy;
}

const struct type *type_in_array(struct types *types, const struct type *type)
{
	struct type *copy = type_copy(types, type);

	copy->in_array = true;
	return copy;
}

const struct type *type_pointer_to(struct types *types, const struct type *target)
{
	struct type *pointer =
		new_type(types, TYPE_POINTER, g_intern_string("pointer"), sizeof(uint64_t));

	pointer->target = target;
	mix(pointer, target->identity);
	return pointer;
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

static int compare_offsets(const void *left, const void *right)
{
	return ZIBS_COMPARE(((const struct member *)left)->offset,
			    ((const struct member *)right)->offset);
}

/* It takes @members over. */
static const struct type *finish_record(struct types *types, struct type *type, GArray *members)
{
	g_array_sort(members, compare_offsets);
	type->member_count = members->len;
	/* With room for one more, so that even an empty record's members have an address. */
	type->members = (void *)g_array_free(g_array_set_size(members, members->len + 1), FALSE);
	g_ptr_array_add(types->all, type->members);
	mix(type, (uintptr_t)type->name);
	for (size_t i = 0; i < type->member_count; i++) {
		mix(type, (uintptr_t)type->members[i].name);
		mix(type, type->members[i].offset);
		type->open_ended = type->members[i].type->open_ended && !type->library &&
				   dwarf_tag(&type->entry) != DW_TAG_union_type;
	}
	return type;
}

static const struct type *descriptor_of(struct types *types, Dwarf_Die *entry,
					const struct type *element, size_t dimensions)
{
	struct type *type = new_type(types, TYPE_RECORD, type_spell(&types->names, entry, true),
				     DESCRIPTOR_BYTES(dimensions));
	const uint64_t word = sizeof(uint64_t);
	struct member members[] = {
		{ "address", NULL, type_pointer_to(types, type_in_array(types, element)), 0, word },
		{ "bounds", NULL, new_type(types, TYPE_SCALAR, type->name, type->size - word), word,
		  type->size - word },
	};

	type->entry = *entry;
	type->library = true;
	return finish_record(types, type,
			     g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(*members)),
						 members, ARRAY_SIZE(members)));
}

static const struct type *read_array(struct types *types, Dwarf_Die *entry, int depth)
{
	const struct type *type = read_type_of(types, entry, depth + 1);
	uint64_t counts[DIMENSIONS_MAX], total = 1;
	size_t dimensions = 0;
	Dwarf_Die range;

	die_for_each_child(&range, entry) {
		if (dimensions == DIMENSIONS_MAX)
			return NULL;
		total *= counts[dimensions++] = die_subrange_count(&range);
	}
	if (type && dwarf_hasattr(entry, DW_AT_data_location))
		return descriptor_of(types, entry, type, dimensions);
	/* Fortran's dimensions come in the other order, and any of them may be computed. */
	if (die_is_fortran(entry))
		return array_of(types, type, total);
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

struct record_reading {
	struct types *types;
	const struct type *record;
	int depth;
	GArray *members;
	const char *variant; /* whose fields are being read, in a Rust enum; else NULL */
};

static const char *member_name(const struct record_reading *reading, Dwarf_Die *entry)
{
	const char *name = die_name(entry);
	g_autofree char *joined = NULL;

	/* What Rust writes as tuple.0 is called __0. */
	if (name && g_str_has_prefix(name, "__") && g_ascii_isdigit(name[2]) &&
	    die_language(entry) == DW_LANG_Rust)
		name += strlen("__");
	if (name && reading->variant)
		joined = g_strconcat(reading->variant, ".", name, NULL);
	return g_intern_string(joined ?: name);
}

/* clang only declares a class that a library defines, such as std::string. It ends at the next. */
static const struct type *undefined_member(const struct record_reading *reading, Dwarf_Die *entry,
					   Dwarf_Die *declared)
{
	uint64_t start = byte_offset(entry), end = reading->record->size;
	Dwarf_Die next, peeled;

	if (!type_peel(declared, &peeled) || !tag_is_record(dwarf_tag(&peeled)))
		return NULL;
	if (!dwarf_siblingof(entry, &next) && dwarf_hasattr(&next, DW_AT_data_member_location))
		end = MIN(end, byte_offset(&next));
	if (dwarf_tag(entry) != DW_TAG_member || start >= end)
		return NULL;
	return new_type(reading->types, TYPE_SCALAR,
			type_spell(&reading->types->names, declared, true), end - start);
}

static void read_member(const struct record_reading *reading, Dwarf_Die *entry)
{
	struct member member = { .type = read_type_of(reading->types, entry, reading->depth + 1),
				 .offset = byte_offset(entry) };
	uint64_t bits = die_number(entry, DW_AT_bit_size, 0);
	Dwarf_Die declared;

	if (member.offset == NO_OFFSET || !die_follow(entry, DW_AT_type, &declared) ||
	    reading->members->len >= MEMBERS_MAX)
		return;
	member.type = member.type ?: undefined_member(reading, entry, &declared);
	if (!member.type)
		return;
	member.size = member.type->size;
	/* An empty class has a size, but may share its byte with a neighbour. */
	if (member.type->kind == TYPE_RECORD && !member.type->member_count && member.size <= 1)
		return;
	if (bits)
		place_bit_field(entry, &member, bits);
	member.name = member_name(reading, entry);
	/* A base class of the library's stays whole, as its members mean nothing to the user. */
	if (!member.name && member.type->library && !reading->record->library)
		member.name = member.type->name;
	if (!type_hides_members(reading->record))
		member.declared_type = type_spell(&reading->types->names, &declared, true);
	if (member.offset <= SIZE_MAX_BYTES && member.size <= SIZE_MAX_BYTES)
		g_array_append_val(reading->members, member);
	if (!member.name)
		adopt_members(reading->members, &member);
}

static void read_members(struct record_reading *reading, Dwarf_Die *record);

/* Rust keeps the tag in a field's unused values where it can, as in the pointer of an Option. */
static void read_tag(const struct record_reading *reading, Dwarf_Die *entry)
{
	GArray *members = reading->members;
	size_t fields = members->len;
	struct member *all, *tag;

	read_member(reading, entry);
	if (members->len != fields + 1)
		return;
	all = (void *)members->data;
	tag = &all[fields];
	tag->name = g_intern_static_string("(tag)");
	for (size_t i = 0; i < fields; i++) {
		if (tag->offset - all[i].offset < all[i].size)
			g_array_set_size(members, fields);
	}
}

/* The fields of all variants of a Rust enum become its members, and overlap as a union's do. */
static void read_variants(struct record_reading *reading, Dwarf_Die *part)
{
	Dwarf_Die variant, member, fields;

	die_for_each_child(&variant, part) {
		if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &member) ||
		    !die_follow(&member, DW_AT_type, &fields))
			continue;
		reading->variant = die_name(&member) ?: "";
		read_members(reading, &fields);
	}
	reading->variant = NULL;
	if (die_follow(part, DW_AT_discr, &member))
		read_tag(reading, &member);
}

static void read_members(struct record_reading *reading, Dwarf_Die *record)
{
	Dwarf_Die child;

	die_for_each_child(&child, record) {
		int tag = dwarf_tag(&child);

		/* A declaration is a static member, which lies elsewhere. */
		if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			read_member(reading, &child);
		else if (tag == DW_TAG_variant_part && !reading->variant)
			read_variants(reading, &child);
	}
}

static const struct type *read_record(struct types *types, Dwarf_Die *entry, const char *name,
				      int depth)
{
	struct type *type = new_type(types, TYPE_RECORD, name, die_byte_size(entry));
	struct record_reading reading = { types, type, depth,
					  g_array_new(FALSE, FALSE, sizeof(struct member)) };

	type->entry = *entry;
	type->library = die_is_standard(&types->names, entry);
	read_members(&reading, entry);
	if (type_hides_members(type))
		container_complete(types, type, reading.members);
	return finish_record(types, type, reading.members);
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

/* libc++ defines the control block of a shared_ptr in its own binary. It is small in any case. */
static const struct type *undefined_part(struct types *types, Dwarf_Die *entry)
{
	const char *name = type_spell(&types->names, entry, false);
	struct internal_type internal = internal_type_of(name);
	struct type *type;

	if (!internal.part)
		return NULL;
	type = new_type(types, TYPE_SCALAR, name, 2 * sizeof(uint64_t));
	type->entry = *entry;
	type->container = internal.container;
	type->part = internal.part;
	return type;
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
			return undefined_part(types, entry);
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
	type->entry = *entry;
	mix(type, (uintptr_t)type_spell(&types->names, entry, false));
	return type;
}

static const struct type *read_type(struct types *types, Dwarf_Die *declared, int depth)
{
	const struct type *type;
	Dwarf_Die peeled;
	const void *key;

	if (depth > DIE_DEPTH_MAX || !type_peel(declared, &peeled))
		return NULL;
	key = tag_is_record(dwarf_tag(&peeled)) && die_name(&peeled) ? peeled.addr : declared->addr;
	if (g_hash_table_lookup_extended(types->by_entry, key, NULL, (void **)&type))
		return type;
	/* A type that claims to contain itself then finds nothing. */
	g_hash_table_insert(types->by_entry, (void *)key, NULL);
	type = read_peeled(types, declared, &peeled, depth);
	g_hash_table_insert(types->by_entry, (void *)key, (void *)type);
	return type;
}

static const struct type *read_type_of(struct types *types, Dwarf_Die *entry, int depth)
{
	Dwarf_Die declared;

	return die_follow(entry, DW_AT_type, &declared) ? read_type(types, &declared, depth) : NULL;
}

const struct type *type_of(struct types *types, Dwarf_Die *entry)
{
	return read_type_of(types, entry, 0);
}

const struct type *type_at(struct types *types, Dwarf_Die *declared)
{
	return read_type(types, declared, 0);
}

const struct type *type_target(struct types *types, const struct type *type)
{
	struct type *pointer = (struct type *)type;

	if (!type || type->kind != TYPE_POINTER)
		return NULL;
	if (!pointer->target)
		pointer->target = pointer->holder ? container_target(types, pointer) :
						    type_of(types, &pointer->entry);
	return pointer->target;
}
