/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes the BPF program that runs at one site, and puts a struct hit into the ring. */
#ifndef ZIBS_PROBE_PROGRAM_H
#define ZIBS_PROBE_PROGRAM_H

#include "probes/ring.h"

struct program_context {
	struct hit_contents contents;
	const struct hit_ring *ring;
	bool whole_machine;
	/* Descriptors of maps. */
	int processes; /* those of the target, by pid */
	int threads;   /* by tid: the index of its first counter in the next */
	int counters;
};

/* Return: the program's descriptor, or -errno. */
int program_load(const struct program_context *context, const struct probe *probe, uint32_t index,
		 const struct site *site);

#endif
