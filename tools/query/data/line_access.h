/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Describes a sampled load or store by the cache line that it touched, and the bytes within it. */
#ifndef ZIBS_LINE_ACCESS_H
#define ZIBS_LINE_ACCESS_H

#include "query/scan.h"

#define LINE_BYTES 64

/*
 * The misses that another core's use of a line causes. A line that was merely evicted misses in the
 * same ways: it is still modified when its own writer gets it back from L3, the hardware names no
 * source for a store, and Zen 3 names no state. Other PMUs say of a store only that it missed, and
 * erratum 1293 says no more of a miss that joined another.
 */
#define TRANSFER_CONDITION                                                                      \
	"!prefetch && (hitm || hitm == null && level in (peer-cache, node-cache, remote-cache)" \
	" || joined_miss && l2_miss == null"                                                    \
	" || store && !load && (l2_miss || l1_miss && level == null))"

#define ACCESS_LOAD (1U << 0)
#define ACCESS_STORE (1U << 1)
#define ACCESS_TRANSFER (1U << 2)
#define ACCESS_HITM (1U << 3)
#define ACCESS_OTHER_CORE (1U << 4) /* the line cannot have come from this core's own L3 */
#define ACCESS_TIMED (1U << 5)
#define ACCESS_JOINED (1U << 6) /* its line was already on its way */

/* Whose addresses a line's is: everyone's, a process's, or offsets in a shared mapping. */
#define SPACE_ALL 0
#define SPACE_OF_PROCESS(pid) (1ULL << 32 | (pid))
#define SPACE_OF_MAPPING(binary) (2ULL << 32 | (binary))

struct line_id {
	uint64_t space;
	uint64_t address; /* of the byte that was touched */
	bool physical;
};

struct line_access {
	uint64_t space;
	uint64_t line; /* its address in that space */
	uint64_t time_ns;
	uint64_t ip;
	uint64_t data_addr; /* 0 if unknown */
	uint64_t status;    /* the register that says what the op was */
	uint32_t pid;
	uint32_t tid;
	float period;
	uint16_t cpu;
	uint16_t latency;
	uint16_t event;
	uint16_t sample_flags;
	uint8_t flags; /* ACCESS_* */
	uint8_t offset;
	uint8_t width; /* 0 if unknown */
};

/*
 * Sets @flags[i] to the ACCESS_* of each selected sample i. @transfer is TRANSFER_CONDITION.
 * Return: the set of those that are a known task's loads or stores.
 */
uint64_t line_access_flags(const struct tile *tile, const struct where *transfer, uint64_t *flags);
/* By the physical address if there is one. Return: whether the sample says where it went. */
bool line_access_locate(struct resolver *resolver, struct line_id *id);
void line_access_make(struct line_access *access, struct resolver *resolver, unsigned int flags,
		      const struct line_id *id);
/* Enough of its sample to name the thread, the code and the data. */
struct zibs_sample line_access_sample(const struct line_access *access,
				      const struct zibs_event *events);

#endif
