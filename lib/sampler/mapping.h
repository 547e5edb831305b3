/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a mapping, as perf or /proc tells of it, into side-band that identifies its binary. */
#ifndef ZIBS_MAPPING_H
#define ZIBS_MAPPING_H

#include <limits.h>
#include <sys/stat.h>

#include "lib/recording.h"

/* All zero is empty. */
struct zibs_binary_cache {
	struct zibs_binary_cache_entry {
		dev_t device;
		struct zibs_binary binary;
	} entries[1021];
};

/* Replaces the kernel's name for @map with a recording's, which may lie in @name. */
void zibs_mapping_name(struct zibs_sideband *map, char name[PATH_MAX]);
/*
 * @map comes with the kernel's name for the mapping, and with either its build id or its inode.
 * It is changed on the way to @sink.
 */
int zibs_mapping_pour(struct zibs_binary_cache *cache, struct zibs_sideband *map,
		      const struct zibs_sink *sink);
/*
 * Whether it holds even though records were lost. A program and its C library are never unloaded,
 * and at a random address, no program that the process runs next will have code there too.
 */
bool zibs_mapping_lasts(const struct zibs_sideband *map);
/* Reads a line of /proc/PID/maps into @map's union, which then points into @line. */
bool zibs_mapping_parse(char *line, struct zibs_sideband *map);

#endif
