/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The linker's stubs have no symbols. Each is named here after what it jumps to: "memcpy@plt". */
#ifndef ZIBS_PLT_H
#define ZIBS_PLT_H

#include <gelf.h>
#include <glib.h>

#include "symbols/symtab.h"

void plt_add_stubs(struct symtab *table, Elf *elf);
/* By the address of each slot that the loader fills: what it names. The names are @elf's. */
GHashTable *plt_slot_names(Elf *elf);

#endif
