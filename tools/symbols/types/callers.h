/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who calls a function directly. It needs the object's lock. */
#ifndef ZIBS_CALLERS_H
#define ZIBS_CALLERS_H

#include "symbols/binary/object.h"

#define CALLERS_MAX 4

/*
 * Finds functions that seem to call or jump to @entry. It looks only nearby, where the callers of
 * a static function are. Return: how many.
 */
size_t callers_find(struct object *object, uint64_t entry, Dwarf_Die callers[CALLERS_MAX]);

#endif
