// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "base/intern.h"
#include "symbols/types/members.h"

#define NAMES_SHOWN 3
#define LAYOUT_ENTRIES_MAX 1024 /* past these, nested records are no longer opened */
#define HEADER_BYTES_MAX 16
#define BIT_FIELD_WORD_BYTES 8

static bool covers(const struct type *record, const struct member *member, uint64_t offset)
{
	bool runs_on = record->open_ended && member == &record->members[record->member_count - 1];

	return offset >= member->offset && (runs_on || offset - member->offset < member->size);
}

/* To get at a bit-field, code reads a word around it. */
static bool may_be_meant(const struct type *record, const struct member *member, uint64_t offset,
			 uint64_t width)
{
	if (member->bit_field && width <= BIT_FIELD_WORD_BYTES && member->offset - offset < width)
		return member->name;
	return member->name && covers(record, member, offset);
}

static void append(GString *path, const char *text)
{
	if (path)
		g_string_append(path, text);
}

/* The @index-th of @count members that share their bytes. */
static void append_name(GString *path, const char *name, size_t index, size_t count)
{
	if (!path)
		return;
	if (!index && path->len)
		g_string_append_c(path, '.');
	if (index <= NAMES_SHOWN && count > 1)
		g_string_append_c(path, index ? '|' : '{');
	if (index <= NAMES_SHOWN)
		g_string_append(path, index < NAMES_SHOWN || count == index + 1 ? name : "...");
	if (count > 1 && index + 1 == count)
		g_string_append_c(path, '}');
}

/*
 * Return: the first member that may be meant, or NULL. @alike tells whether all that may be meant
 * have one type and place, so that it does not matter which it is.
 */
static const struct member *find_members(const struct type *record, uint64_t offset, uint64_t width,
					 GString *path, bool *alike)
{
	const struct member *first = NULL, *end = record->members + record->member_count;
	size_t index = 0, count = 0;

	*alike = true;
	for (const struct member *at = record->members; at < end; at++) {
		if (at->offset > offset + BIT_FIELD_WORD_BYTES)
			break;
		if (!may_be_meant(record, at, offset, width))
			continue;
		first = first ?: at;
		*alike &= !at->bit_field && at->offset == first->offset &&
			  type_same(at->type, first->type);
		count++;
	}
	for (const struct member *at = first; path && index < count; at++) {
		if (may_be_meant(record, at, offset, width))
			append_name(path, at->name, index++, count);
	}
	return first;
}

/*
 * Compilers fold the -1 of a[i - 1] into the constant, which then lies in what comes before the
 * array. So with an index unknown, only a constant in an array's first half speaks for it, or one
 * that the first round of an unrolled loop covers.
 */
static bool enter_array(const struct type *array, struct strided_offset *position)
{
	uint64_t size = array->element->size, offset = position->offset;

	if (!size)
		return false;
	if (position->stride && !array->open_ended && offset >= MAX(array->size / 2, size) &&
	    offset >= position->stride)
		return false;
	if (position->stride % size == 0)
		position->stride = 0;
	position->offset = (int64_t)(offset % size);
	return true;
}

/* Whether it may as well be the element -1 of an array that comes after @member. */
static bool precedes_array(const struct type *record, const struct member *member,
			   struct strided_offset position)
{
	for (const struct member *at = member + 1; at < record->members + record->member_count;
	     at++) {
		if (at->offset > position.offset + position.stride)
			break;
		if (at->offset > (uint64_t)position.offset && at->type->kind == TYPE_ARRAY &&
		    position.stride % at->type->element->size == 0)
			return true;
	}
	return false;
}

static bool is_inside(const struct type *type, struct strided_offset position)
{
	return position.offset >= 0 && (type->open_ended || (uint64_t)position.offset < type->size);
}

/* A container's part holds its own links, and the keys, values or elements that it was given. */
static const char *part_within(const struct type *part, const struct type *record,
			       const struct member *member)
{
	const char *arguments = strchrnul(part->container, '<');
	bool in_map = arguments - part->container >= 3 && !strncasecmp(arguments - 3, "map", 3);

	if (type_hides_members(record))
		return member->given ? "element" : part->part;
	if (!in_map)
		return "element";
	return strcmp(member->name, "first") && strcmp(member->name, "0") ? "value" : "key";
}

/* A pair owns what lies in it only until a record of the user's is reached. */
static bool becomes_owner(const struct type *record, const struct type *owner)
{
	return !type_hides_members(record) && (!owner || (owner->library && !record->library));
}

bool type_locate(const struct type *type, struct strided_offset position, uint64_t width,
		 struct member_location *location, GString *path)
{
	const struct type *whole = type;
	uint64_t owner_offset = 0;

	*location =
		(struct member_location){ .indexed = type->kind == TYPE_ARRAY, .part = type->part };
	if (!is_inside(type, position))
		return false;
	while (type && (type->kind == TYPE_ARRAY || type->kind == TYPE_RECORD)) {
		bool hidden = type_hides_members(type), alike;
		const struct member *member;

		if (type->kind == TYPE_ARRAY) {
			if (!enter_array(type, &position))
				return false;
			append(path, location->owner ? "[]" : "");
			type = type->element;
			continue;
		}
		if (type->library && !location->library && !location->owner)
			location->library = type;
		if (becomes_owner(type, location->owner)) {
			location->owner = type;
			location->into_owner =
				position.stride ? NO_OFFSET : (uint64_t)position.offset;
			owner_offset = location->offset;
			if (path)
				g_string_truncate(path, 0);
		}
		member = find_members(type, position.offset, width, hidden ? NULL : path, &alike);
		if (!member || precedes_array(type, member, position))
			return false;
		if (whole->part && (type == whole || type == location->owner))
			location->part = type->library ? part_within(whole, type, member) : NULL;
		location->offset += member->offset;
		if (!hidden)
			location->member_offset = location->offset - owner_offset;
		position.offset -= (int64_t)member->offset;
		type = alike ? member->type : NULL;
	}
	location->leaf = type;
	location->within = position.offset;
	return !position.stride;
}

const struct type *type_pointer_at(const struct type *type, uint64_t offset)
{
	struct member_location location;

	if (!type || !type_locate(type, (struct strided_offset){ (int64_t)offset, 0 },
				  sizeof(uint64_t), &location, NULL))
		return NULL;
	return location.leaf && location.leaf->kind == TYPE_POINTER && !location.within ?
		       location.leaf :
		       NULL;
}

static bool contains(const struct type *outer, struct strided_offset position,
		     const struct type *inner, int *steps_left)
{
	if (!position.offset && !position.stride && type_same(outer, inner))
		return true;
	if (!is_inside(outer, position) || --*steps_left < 0)
		return false;
	if (outer->kind == TYPE_ARRAY)
		return enter_array(outer, &position) &&
		       contains(outer->element, position, inner, steps_left);
	for (size_t i = 0; i < outer->member_count; i++) {
		const struct member *member = &outer->members[i];
		struct strided_offset inside = { position.offset - (int64_t)member->offset,
						 position.stride };

		if (covers(outer, member, position.offset) &&
		    contains(member->type, inside, inner, steps_left))
			return true;
	}
	return false;
}

bool type_contains(const struct type *outer, struct strided_offset position,
		   const struct type *inner)
{
	int steps_left = 4 * DIE_DEPTH_MAX; /* unions in unions multiply the ways */

	return contains(outer, position, inner, &steps_left);
}

bool type_starts_with(const struct type *outer, const struct type *inner)
{
	return type_contains(outer, (struct strided_offset){}, inner);
}

/*
 * Past a record may lie the next of an array, but also the rest of a larger one that it heads. Only
 * a stride of whole records says which, and only for the elements that one round of a loop covers.
 * The one after those counts too, unless the record is as small as headers are.
 */
static bool steps_through(const struct type *type, struct strided_offset position)
{
	uint64_t slack = type->size > HEADER_BYTES_MAX ? type->size : 0;

	if (type->kind != TYPE_RECORD || (type->in_array && position.stride % type->size == 0))
		return true;
	return position.stride && position.stride % type->size == 0 &&
	       (uint64_t)position.offset + position.stride < 2 * position.stride + slack;
}

bool type_fold(const struct type *type, struct strided_offset *position)
{
	int64_t size = (int64_t)type->size;

	if (size && !type->open_ended && steps_through(type, *position)) {
		position->offset = (position->offset % size + size) % size;
		/* Whatever is added to a pointer to numbers leads to another one. */
		if (type->kind == TYPE_SCALAR || position->stride % size == 0)
			position->stride = 0;
	}
	return is_inside(type, *position);
}

static void add_entries(GArray *entries, const struct type *record, uint64_t base, GString *path);

/* From @first to before @end, with base classes among them. */
static void add_group(GArray *entries, const struct member *first, const struct member *end,
		      struct layout_entry entry, GString *path)
{
	size_t count = 0, index = 0, length = path->len;

	for (const struct member *at = first; at < end; at++)
		count += !!at->name;
	for (const struct member *at = first; at < end; at++) {
		if (at->name)
			append_name(path, at->name, index++, count);
	}
	if (count == 1 && first->type->member_count && !type_hides_members(first->type) &&
	    entries->len < LAYOUT_ENTRIES_MAX) {
		add_entries(entries, first->type, entry.offset, path);
	} else {
		entry.member = g_intern_string(path->str);
		entry.type = first->declared_type;
		if (count > 1 || first->bit_field)
			entry.type = g_intern_string(first->bit_field ? "bits" : "union");
		g_array_append_val(entries, entry);
	}
	g_string_truncate(path, length);
}

static void add_entries(GArray *entries, const struct type *record, uint64_t base, GString *path)
{
	const struct member *end = record->members + record->member_count;

	for (const struct member *first = record->members, *next; first < end; first = next) {
		uint64_t past = first->offset + first->size;

		next = first + 1;
		if (!first->name || (!first->size && next < end))
			continue;
		for (; next < end && next->offset < past; next++)
			past = MAX(past, next->name ? next->offset + next->size : 0);
		add_group(entries, first, next,
			  (struct layout_entry){ .offset = base + first->offset,
						 .size = past - first->offset },
			  path);
	}
}

const struct layout *type_layout(const struct type *record)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct layout_entry));
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	g_autoptr(GString) path = g_string_new(NULL);
	struct layout head = { record->name, record->size, 0 };

	add_entries(entries, record, 0, path);
	head.count = entries->len;
	g_byte_array_append(bytes, (const void *)&head, sizeof(head));
	g_byte_array_append(bytes, (const void *)entries->data,
			    entries->len * sizeof(struct layout_entry));
	return intern_bytes(bytes->data, bytes->len);
}
