/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the BPF program of a site and zibs share: the records of the ring, and the totals. */
#ifndef ZIBS_PROBE_HIT_H
#define ZIBS_PROBE_HIT_H

#include "probes/probe.h"

#define HIT_COUNTERS_MAX 32
#define HIT_PAGE_BYTES 4096
#define HIT_ROLE_STACK_PAGE 0

/* It starts every record. */
struct hit_head {
	uint32_t tid;
	uint32_t pid;
	uint32_t probe; /* its index */
	uint32_t roles; /* those of its site; or HIT_ROLE_STACK_PAGE */
};

/* As the kernel's struct bpf_perf_event_value. All zero if the thread has no counters. */
struct hit_counter {
	uint64_t value;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

/* The rest of the record is, in this order: counters, the payload, and a struct hit_stack. */
struct hit {
	struct hit_head head;
	uint32_t cpu;
	uint32_t missing; /* as in struct zibs_payload */
	uint64_t time_ns;
	uint64_t ip;
	uint64_t sp;		 /* in Go it counts from the stack's top, since the stack moves */
	uint64_t return_address; /* at an entry or a return instruction */
	uint64_t goroutine;	 /* or 0 */
	uint64_t losses;	 /* of all probes, so far */
	struct hit_counter counters[];
};

struct hit_stack {
	uint64_t is_copied; /* then it has the user's registers, and else the user's frames */
	uint64_t regs[ZIBS_STACK_USER_REGS];
	struct hit_chain {
		int64_t bytes; /* or -errno */
		uint64_t frames[ZIBS_STACK_FRAMES_MAX];
	} user, kernel;
};

/* A copy of the stack comes before its hit, from the page of the stack pointer up. */
struct hit_page {
	struct hit_head head;
	uint64_t address;
	uint8_t bytes[HIT_PAGE_BYTES];
};

/* The one value of an array that both sides have mapped. */
struct hit_totals {
	uint64_t enabled;
	uint64_t losses;
	uint64_t lost_calls[PROBES_MAX]; /* of those, for each probe, the first hit of each call */
};

/* What hits carry beside their probes' arguments. */
struct hit_contents {
	size_t counter_count;
	bool stacks;
	size_t copy_bytes; /* of the user's stack; with 0, frame pointers are followed */
};

static inline size_t hit_payload_offset(const struct hit_contents *contents)
{
	return sizeof(struct hit) + contents->counter_count * sizeof(struct hit_counter);
}

#endif
