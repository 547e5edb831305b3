/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The memory that zibs shares with programs that have regions. It belongs to zibs, so whatever a
 * thread has written outlives an exec or a crash. A program finds it through the environment. It
 * holds a struct region_channel, and then a slot for each thread: a struct region_slot, its nodes
 * and its ring.
 *
 * Programs keep the library that they were linked with, so these layouts only grow at their ends.
 */
#ifndef ZIBS_REGION_CHANNEL_H
#define ZIBS_REGION_CHANNEL_H

#include <stdatomic.h>
#include <stdint.h>

#define REGION_VARIABLE "ZIBS_REGIONS" /* see address.h */
#define REGION_SLOTS 2048
#define REGION_NODES 1024 /* of a thread; node 0 stands for no region */
#define REGION_DEPTH 32
#define REGION_NAME_MAX 100
#define REGION_GROUPS 32
#define REGION_GROUP_EVENTS 8
#define REGION_ATTR_BYTES 128
#define REGION_NODES_AT 4096 /* in a slot */
#define REGION_OWNER_DONE UINT32_MAX

/*
 * A reading is a row of words: the time, then for each group two times and its counts. A group's
 * times are how far its time enabled and its time running lag behind the first word, so they stand
 * still while the thread runs undisturbed. They are 0 for a group that needs no counter.
 */
#define REGION_TIME_WORDS 1
#define REGION_LAG_WORDS 2
#define REGION_WORDS_MAX \
	(REGION_TIME_WORDS + REGION_GROUPS * (REGION_LAG_WORDS + REGION_GROUP_EVENTS))

/* A ring's entry: from a time on, in ns since the epoch, the thread is in a node. */
#define REGION_NODE_BITS 11
#define REGION_NODE_UNKNOWN ((1U << REGION_NODE_BITS) - 1)

enum region_trouble {
	REGION_NO_SLOT,	  /* threads */
	REGION_NO_NODE,	  /* calls past REGION_NODES or REGION_DEPTH */
	REGION_STRAY_END, /* calls that matched no open region */
	REGION_CUT_SHORT, /* regions that were ended by the end of an outer one */
	REGION_RING_FULL, /* entries */
	REGION_TROUBLES = 16,
};

struct region_group {
	uint32_t count;
	uint32_t core;					       /* it takes counters of the core */
	uint8_t attrs[REGION_GROUP_EVENTS][REGION_ATTR_BYTES]; /* of struct perf_event_attr */
};

struct region_channel {
	uint64_t cookie;
	uint64_t slots_at; /* in the file; this and the next are multiples of any page size */
	uint64_t slot_bytes;
	uint64_t node_bytes;
	uint64_t ring_at;      /* in a slot */
	uint64_t ring_entries; /* a power of two; 0 if zibs wants none */
	uint64_t epoch_ns;
	uint64_t tick_scale; /* ns per 2^32 ticks of the TSC; 0 rules out RDPMC */
	uint32_t group_count;
	_Atomic uint32_t used; /* set before the first slot is taken */
	_Atomic uint64_t troubles[REGION_TROUBLES];
	/* A thread swaps its tid for a 0. zibs clears the slot of one that is done, and then this.
	 */
	_Atomic uint32_t owners[REGION_SLOTS];
	struct region_group groups[REGION_GROUPS];
};

struct region_slot {
	_Atomic uint64_t head;	     /* the thread releases it after the entry */
	_Atomic uint64_t tail;	     /* zibs releases it after reading */
	_Atomic uint32_t node_count; /* released after a node's name and parent */
	uint32_t tid;
	int32_t errors[REGION_GROUPS]; /* an errno where a group has no counts */
};

/* A name within a parent. Recursion makes new nodes, so each is open once at most. */
struct region_node {
	char name[REGION_NAME_MAX + 4];
	uint32_t parent;
	uint32_t index;
	uint64_t calls; /* that have ended */
	union {
		const char *given; /* to zibs_region_begin(), while it is open */
		uint64_t open;
	};
	union {
		struct region_node *up; /* the parent, in the thread's own mapping */
		uint64_t reserved;
	};
	uint64_t words[]; /* the sums over those calls, and then the reading at the latest begin */
};

static inline struct region_node *region_node_at(const struct region_slot *slot,
						 uint64_t node_bytes, uint32_t index)
{
	return (struct region_node *)((char *)slot + REGION_NODES_AT + index * node_bytes);
}

#endif
