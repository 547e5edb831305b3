/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PROGRAM.dwp, a package of all the .dwo files of a program that was built with -gsplit-dwarf.
 * libdw reads one only from 0.191 on, and only beside the program. So each unit that is needed is
 * made into a .dwo file again, in memory, which every libdw reads. See section 7.3.5 of DWARF 5.
 */
#ifndef ZIBS_DWP_H
#define ZIBS_DWP_H

#include "symbols/binary/image.h"

/* Return: a descriptor of a nameless .dwo file with the unit that has this @id, or -errno. */
int dwp_extract(struct image *package, uint64_t id);

#endif
