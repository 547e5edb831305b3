/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With -gsplit-dwarf a binary has only a skeleton of each unit, with its lines. The rest is in an
 * archive, in PROGRAM.dwp or in a .dwo file. The caller holds the object's lock.
 */
#ifndef ZIBS_SPLIT_H
#define ZIBS_SPLIT_H

#include "symbols/binary/dwarf_file.h"
#include "symbols/binary/object.h"

/* Return: the entry whose children are the unit's contents; for a skeleton, that of its rest. */
Dwarf_Die object_load_unit(struct object *object, struct unit *unit);

/* Takes @dwo, a whole .dwo file that lives as long as the object. It is NULL if the unit @name is
 * not to be had. */
typedef void (*split_unit_fn)(uint64_t id, const char *name, GBytes *dwo, void *arg);
void object_for_each_split_unit(struct object *object, split_unit_fn fn, void *arg);

#endif
