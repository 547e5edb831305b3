/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A look into a living process through /proc: its memory, its mappings and the binaries it has. */
#ifndef ZIBS_INSPECTION_H
#define ZIBS_INSPECTION_H

#include <glib.h>
#include <sys/stat.h>

#include "symbols/binary/loaded.h"

struct area {
	uint64_t start;
	uint64_t end;
	bool executable;
	bool writable;
	const char *path; /* NULL for anonymous memory and memfds */
};

struct held_binary {
	int fd;
	struct stat status;
	struct loaded headers;
};

struct inspection {
	uint32_t pid;
	int memory;    /* /proc/PID/mem */
	GArray *areas; /* by address */
	GArray *binaries;
};

/* Return: NULL if it has gone, or is not ours to read. */
struct inspection *inspection_begin(uint32_t pid);
void inspection_end(struct inspection *process);

/* NULL if nothing is mapped there. */
const struct area *inspection_area(const struct inspection *process, uint64_t address);
/*
 * The ELF files that it maps, holds open, or has among its arguments, as struct held_binary: those
 * that its code can have been copied from. They are opened on first use.
 */
const GArray *inspection_binaries(struct inspection *process);

#endif
