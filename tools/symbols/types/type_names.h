/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a type is written, and where a class of that name is defined. It needs the object's lock. */
#ifndef ZIBS_TYPE_NAMES_H
#define ZIBS_TYPE_NAMES_H

#include <glib.h>

#include "symbols/binary/die.h"
#include "symbols/binary/object.h"

#define NO_TYPE_NAME "{...}"

struct type_names {
	struct object *object;
	GHashTable *scopes; /* by the entry of a unit, namespace or record: what it holds */
	GHashTable
		*definitions; /* by qualified name: the entry that defines a C++ class, or NULL */
	GArray *methods;      /* the symbols of C++ functions in classes; NULL until needed */
};

void type_names_init(struct type_names *names, struct object *object);
void type_names_release(struct type_names *names);

/* Interned, such as "struct ns::order *" or "std::string". Unless @as_declared, typedefs are seen
 * through. */
const char *type_spell(struct type_names *names, Dwarf_Die *type, bool as_declared);
/*
 * Replaces a C++ class's declaration by its definition, which compilers put in one unit only.
 * In C, structs of one name may differ. Return: whether it did.
 */
bool type_find_definition(struct type_names *names, Dwarf_Die *type);
/* Whether a type or function is of the standard library, or built into Rust or Go, as slices are.
 */
bool die_is_standard(struct type_names *names, Dwarf_Die *entry);
/* Of Dwarf_Die: the records in the outermost namespace of @type with "_node" in their names. */
const GArray *type_nodes_beside(struct type_names *names, Dwarf_Die *type);
/* Skips typedefs and qualifiers, and enters a type unit. Return: false for void. */
bool type_peel(Dwarf_Die *type, Dwarf_Die *peeled);

#endif
