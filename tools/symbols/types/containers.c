// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "symbols/types/containers.h"
#include "symbols/types/members.h"
#include "symbols/types/source_spelling.h"

#define ARGUMENTS_MAX 16

/* The types among a template's arguments. */
struct arguments {
	Dwarf_Die entries[ARGUMENTS_MAX];
	size_t count;
};

static struct arguments arguments_of(const struct type *record)
{
	struct arguments arguments = {};
	Dwarf_Die entry = record->entry, child;

	die_for_each_child(&child, &entry) {
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter &&
		    arguments.count < ARGUMENTS_MAX)
			arguments.entries[arguments.count++] = child;
	}
	return arguments;
}

/* As in its name, such as "<int>"; or "". */
static const char *argument_list(Dwarf_Die record)
{
	return strchrnul(die_name(&record) ?: "", '<');
}

/* Return: its place among them, from 1; or 0. The last counts, as a tree's key precedes its entry.
 */
static size_t find_argument(struct arguments *arguments, const struct type *type)
{
	Dwarf_Die given;

	for (size_t i = arguments->count; type && i--;) {
		if (die_follow(&arguments->entries[i], DW_AT_type, &given) &&
		    type_peel(&given, &given) && given.addr == type->entry.addr)
			return i + 1;
	}
	return 0;
}

/* The C library's records count too, such as the one inside std::mutex. */
static bool is_internal_record(const struct type *type)
{
	if (type->kind != TYPE_RECORD)
		return false;
	return type_hides_members(type) ||
	       (type->member_count && g_str_has_prefix(type->members->name ?: "", "__"));
}

struct flattening {
	struct types *types;
	const struct type *holder;
	struct arguments arguments;
	GArray *members;
};

static const struct type *held_pointer(struct types *types, const struct type *pointer,
				       const struct type *holder)
{
	struct type *held = type_copy(types, pointer);

	held->inner = pointer;
	held->holder = holder;
	held->target = NULL;
	return held;
}

/* A record that gives way stays as a member without a name, as a base class does. */
static void flatten(struct flattening *to, struct member member)
{
	const struct type *type = member.type;
	const char *name = member.name;
	bool opens;

	member.given = member.name && find_argument(&to->arguments, type);
	opens = member.name && !member.given && is_internal_record(type);
	if (opens)
		member.name = NULL;
	/* A class that is nested in the container has no arguments, and leaves this to it. */
	if (type->kind == TYPE_POINTER && !member.given &&
	    (*argument_list(to->holder->entry) || !g_str_has_prefix(to->holder->name, "std::")))
		member.type = held_pointer(to->types, type, to->holder);
	if (to->members->len < MEMBERS_MAX)
		g_array_append_val(to->members, member);
	for (size_t i = 0; opens && i < type->member_count && to->members->len < MEMBERS_MAX; i++) {
		struct member inner = type->members[i];

		inner.offset += member.offset;
		/* What merely wraps a pointer, as Rust's NonNull does, passes its name on. */
		if (inner.name && inner.size == member.size)
			inner.name = name;
		flatten(to, inner);
	}
}

/* A template that has nothing but bytes, as many as its argument needs, is room for one. */
static void fill_raw_storage(struct flattening *to)
{
	struct member stored = { .name = "value", .size = to->holder->size, .given = true };
	bool has_bytes = false;

	for (size_t i = 0; i < to->members->len; i++) {
		const struct member *member = &g_array_index(to->members, struct member, i);

		if (!member->name)
			continue;
		if (member->type->kind != TYPE_ARRAY || !type_is_byte(member->type->element))
			return;
		has_bytes = true;
	}
	if (has_bytes && to->arguments.count)
		stored.type = type_of(to->types, to->arguments.entries);
	if (stored.type && stored.type->size == stored.size)
		g_array_append_val(g_array_set_size(to->members, 0), stored);
}

void container_complete(struct types *types, struct type *record, GArray *members)
{
	struct internal_type internal = internal_type_of(record->name);
	struct flattening to = { types, record, arguments_of(record), members };
	size_t count;
	g_autofree struct member *read = g_array_steal(members, &count);

	if (internal.part) {
		record->container = internal.container;
		record->part = internal.part;
	} else if (internal.container) {
		record->name = internal.container;
	}
	for (size_t i = 0; i < count; i++)
		flatten(&to, read[i]);
	fill_raw_storage(&to);
}

static const struct type *as_part(struct types *types, const struct type *type, const char *part,
				  const char *container)
{
	struct type *copy = type_copy(types, type);

	copy->part = g_intern_string(part);
	copy->container = container;
	return copy;
}

/* Rust's way to say what untyped memory holds is a member of type PhantomData<T>. */
static const struct type *phantom_of(struct types *types, const struct type *holder)
{
	Dwarf_Die entry = holder->entry, child;

	die_for_each_child(&child, &entry) {
		const struct type *type =
			dwarf_tag(&child) == DW_TAG_member ? type_of(types, &child) : NULL;
		struct arguments arguments;

		if (!type || type->kind != TYPE_RECORD ||
		    !g_str_has_prefix(type->name, "PhantomData<"))
			continue;
		arguments = arguments_of(type);
		return arguments.count ? type_of(types, arguments.entries) : NULL;
	}
	return NULL;
}

static const char *name_in_holder(const struct type *pointer)
{
	for (size_t i = 0; i < pointer->holder->member_count; i++) {
		if (pointer->holder->members[i].type == pointer)
			return pointer->holder->members[i].name ?: "";
	}
	return "";
}

/* Rust's hash table has one pointer. Its control bytes lie above that, and its entries below. */
static const struct type *target_of_bytes(struct types *types, const struct type *pointer,
					  const struct type *bytes)
{
	const struct type *held = phantom_of(types, pointer->holder);
	struct type *control;

	if (!bytes->part && g_str_has_suffix(name_in_holder(pointer), "ctrl"))
		bytes = as_part(types, bytes, "control bytes", g_intern_string("HashMap"));
	if (!held || !held->size || bytes->below)
		return bytes;
	if (!bytes->part)
		return type_in_array(types, held);
	control = type_copy(types, bytes);
	control->container = pointer->holder->name;
	control->below = type_in_array(types, as_part(types, held, "entry", control->container));
	return control;
}

/*
 * Of the classes beside @entry that are derived from the link @base, the one that holds what
 * the arguments of @holder name.
 */
static const struct type *find_node(struct types *types, const struct type *base,
				    const struct type *holder, Dwarf_Die entry)
{
	struct arguments arguments = arguments_of(holder);
	const GArray *candidates = type_nodes_beside(&types->names, &entry);
	const struct type *best = NULL;
	size_t best_place = 0;

	for (size_t i = 0; i < candidates->len; i++) {
		struct type candidate = { .entry = g_array_index(candidates, Dwarf_Die, i) };
		struct arguments own = arguments_of(&candidate);
		const struct type *node;
		size_t place = 0;

		if (own.count && die_follow(own.entries, DW_AT_type, &entry) &&
		    type_peel(&entry, &entry))
			place = find_argument(&arguments, &(struct type){ .entry = entry });
		/* gcc has no entries for the arguments of some templates, such as a list's
		 * iterator. */
		if (!arguments.count)
			place = !strcmp(argument_list(candidate.entry),
					argument_list(holder->entry));
		node = place ? type_at(types, &candidate.entry) : NULL;
		if (!node || node->size <= base->size || !type_starts_with(node, base))
			continue;
		if (place > best_place || (place == best_place && node->size > best->size)) {
			best = node;
			best_place = place;
		}
	}
	return best;
}

/* An iterator, or another of the library's helpers, does not know the container's name. */
static const struct type *target_of_link(struct types *types, const struct type *holder,
					 const struct type *link)
{
	const struct type *node = link;

	if (strcasestr(link->name, "node"))
		node = find_node(types, link, holder, link->entry)	     ?:
			       find_node(types, link, holder, holder->entry) ?:
									       link;
	if (!g_str_has_prefix(holder->name, "std::") || is_reserved_name(holder->name))
		return node;
	return as_part(types, node, node->part ?: "node", holder->name);
}

/* A slice says so by its member's name. A vector has several pointers into its array. */
static bool leads_into_array(const struct type *pointer)
{
	const struct type *holder = pointer->holder;
	const char *name = name_in_holder(pointer);
	size_t alike = 0;

	for (size_t i = 0; i < holder->member_count; i++)
		alike += type_same(holder->members[i].type, pointer);
	return alike > 1 || !strcmp(name, "data_ptr") || !strcmp(name, "array");
}

static bool is_link(const struct type *type)
{
	return type->kind == TYPE_RECORD ? type->part || is_reserved_name(type->name) :
					   type->kind == TYPE_SCALAR && type->part;
}

const struct type *container_target(struct types *types, const struct type *pointer)
{
	const struct type *holder = pointer->holder, *target = type_target(types, pointer->inner);
	struct arguments arguments = arguments_of(holder);
	bool given = find_argument(&arguments, target);

	if (!target)
		return NULL;
	if (type_is_byte(target))
		return target_of_bytes(types, pointer, target);
	if (!given && is_link(target))
		return target_of_link(types, holder, target);
	if (!given && arguments.count && target->kind == TYPE_POINTER &&
	    g_str_has_prefix(holder->name, "std::"))
		return as_part(types, held_pointer(types, target, holder), "buckets", holder->name);
	return leads_into_array(pointer) ? type_in_array(types, target) : target;
}

const struct type *container_result(struct types *types, Dwarf_Die *function,
				    const struct type *target)
{
	const struct type *holder = NULL;
	Dwarf_Die self;

	if (target && is_link(target) && die_follow(function, DW_AT_object_pointer, &self))
		holder = type_target(types, type_of(types, &self));
	return holder && holder->library ? target_of_link(types, holder, target) : target;
}
