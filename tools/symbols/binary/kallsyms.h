/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions of the running kernel and its modules. They count from _text and from each
 * module's base, so they hold for any boot of the same build, wherever KASLR put it.
 */
#ifndef ZIBS_KALLSYMS_H
#define ZIBS_KALLSYMS_H

#include <stdio.h>

#include "symbols/symtab.h"

#define KERNEL_NAME "[kernel]"
#define KALLSYMS_ALL UINT64_MAX

struct kallsyms;

/* Whether that build of the kernel or module runs. Without a build id, only @live vouches for it.
 */
bool kallsyms_describes(const struct zibs_binary *binary, bool live);

/*
 * Parses /proc/kallsyms and /proc/modules; either may be NULL. @base is the address of _text. The
 * kernel is slow to print its symbols, so reading stops once those up to offset @reach are known.
 * Modules need KALLSYMS_ALL.
 */
struct kallsyms *kallsyms_parse(FILE *symbols, FILE *modules, uint64_t base, uint64_t reach);
struct kallsyms *kallsyms_read(uint64_t reach);
void kallsyms_destroy(struct kallsyms *kallsyms);

/* Hands over the table of "[kernel]" or "[module]". NULL if its addresses were hidden. */
struct symtab *kallsyms_take(struct kallsyms *kallsyms, const char *binary_name);

#endif
