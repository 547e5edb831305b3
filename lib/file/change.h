/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A side-band record as a timeline keeps it. */
#ifndef ZIBS_CHANGE_RECORD_H
#define ZIBS_CHANGE_RECORD_H

#include <stdbool.h>
#include <stdint.h>

struct zibs_change {
	uint64_t time_ns;
	uint64_t start;
	uint64_t end; /* of a mapping, or the time at which a loss ends */
	uint64_t offset;
	uint32_t order;
	uint8_t kind;
	bool executable;
	bool lasts;
	uint32_t pid;
	uint32_t tid;
	uint32_t subject; /* the binary, the name, or the parent's pid */
	uint32_t parent_tid;
};

#endif
