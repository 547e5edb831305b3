/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a type is written. The object's lock must be held. */
#ifndef ZIBS_TYPE_NAMES_H
#define ZIBS_TYPE_NAMES_H

#include <glib.h>

#include "symbols/binary/die.h"
#include "symbols/binary/object.h"

#define NO_TYPE_NAME "{...}"

/* DWARF leads from a scope to its contents only; this remembers the way back. */
struct type_names {
	GHashTable *prefixes;	 /* by entry: such as "std::", for types of the units read so far */
	GHashTable *definitions; /* by name: the entry that defines a C++ class */
	GHashTable *units;
	bool all_read;
};

void type_names_init(struct type_names *names);
void type_names_release(struct type_names *names);

/* Interned, such as "struct ns::order *". Unless @as_declared, typedefs are seen through. */
const char *type_spell(struct type_names *names, Dwarf_Die *type, bool as_declared);
/*
 * Replaces a C++ class's declaration by its definition, which compilers put in one unit only.
 * In C, structs of one name may differ. Return: whether it did.
 */
bool type_find_definition(struct type_names *names, struct object *object, Dwarf_Die *type);
/* Skips typedefs and qualifiers, and enters a type unit. Return: false for void. */
bool type_peel(Dwarf_Die *type, Dwarf_Die *peeled);

#endif
