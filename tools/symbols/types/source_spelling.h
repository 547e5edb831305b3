/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a type's name in the debug info to the one that people write. These work on text alone. */
#ifndef ZIBS_SOURCE_SPELLING_H
#define ZIBS_SOURCE_SPELLING_H

#include <stdbool.h>

/*
 * Interned, and without default template arguments: "std::vector<Order>". Rust's names also lose
 * their modules, as in "Vec<Node>", but for that of a user's struct at the start.
 */
const char *source_spelling(const char *name, bool rust);

/* What a type inside the standard library is to its users. Texts are interned. */
struct internal_type {
	const char *container; /* such as "std::map<int, Order>"; NULL if the type is not known */
	const char *part;      /* such as "node"; NULL if it stands for the whole container */
};

/* @name is from source_spelling(); or that of a function which touches only one such type. */
struct internal_type internal_type_of(const char *name);
/* Whether it is one that only the C++ library may use, such as "std::_Head_base<0, int>". */
bool is_reserved_name(const char *name);

#endif
