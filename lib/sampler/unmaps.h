/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * perf reports neither munmap() nor mremap(). A block that realloc() moves to where a file was
 * mapped would pass for that file, so the latest data files are watched until they are gone.
 */
#ifndef ZIBS_UNMAPS_H
#define ZIBS_UNMAPS_H

#include "lib/sampler/proc.h"

/* All zero watches none. */
struct zibs_unmaps {
	uint64_t next_look_ns;
	size_t count;
	struct zibs_watched_file {
		uint32_t pid;
		bool gone;
		uint64_t start, end;
		uint64_t sure_ns; /* until then, what was sampled there was this file */
	} files[64];		  /* a mask has a bit for each */
};

/* Takes each of perf's mappings, under the kernel's name for it. */
void zibs_unmaps_note(struct zibs_unmaps *unmaps, const struct zibs_sideband *map);
/* Unless @now, it looks only if the last look is long enough ago. Return: whether any has gone. */
bool zibs_unmaps_look(struct zibs_unmaps *unmaps, struct zibs_proc *proc, bool now);
/* Once perf's records up to that look are noted: pours a hole for each that has gone. */
int zibs_unmaps_pour(struct zibs_unmaps *unmaps, const struct zibs_sink *sink);

#endif
