// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How much of a miss stalls the core. A real core runs ahead of a load that missed until its
 * reorder buffer is full, and so starts the next misses early. The model plays ops in order, and
 * gets the same sum this way: the first miss opens a window and stalls for its whole latency, and
 * each later one in that window only for what it takes longer. A load whose address comes from an
 * earlier miss cannot start early, so it opens a new window.
 */
#include "zen.h"

#define WINDOW_INSNS 256
/* A published sample of a kernel's bulk store had this many misses in flight. */
#define STORES_IN_FLIGHT 12
/* The store queue absorbs a burst of about that many misses to DRAM. */
#define STORE_QUEUE_CYCLES 1024

static uint64_t insns_since(const struct zen_cpu *cpu, uint64_t then)
{
	return zen_tallied(cpu, ZEN_BOTH, instructions) - then;
}

/* Returns the cycles that a load which missed stalls the core. */
unsigned int zen_window_load(struct zen_cpu *cpu, const struct zen_insn *insn,
			     struct zen_access *access)
{
	struct zen_window *window = &cpu->window;
	unsigned int stall;

	if (insns_since(cpu, window->opened) >= WINDOW_INSNS ||
	    (insn->address_reads & window->waiting) || window->misses == ZEN_MOST_OPEN_MISSES ||
	    (insn->flags & ZEN_LOCKED) || access->level == ZEN_DEVICE)
		*window = (struct zen_window){ .opened = zen_tallied(cpu, ZEN_BOTH, instructions) };
	stall = MAX(access->miss_cycles, window->cycles) - window->cycles;
	window->cycles += stall;
	access->open_misses = MIN(access->open_misses + window->misses, ZEN_MOST_OPEN_MISSES);
	window->misses++;
	return stall;
}

/* Follows the data of the window's misses through the registers. @missed: by @insn's own load. */
void zen_window_follow(struct zen_window *window, const struct zen_insn *insn, bool missed)
{
	if (missed || (insn->reads & window->waiting))
		window->waiting |= insn->writes;
	else
		window->waiting &= ~insn->writes;
}

/* Spares the core following registers once the window has passed. */
void zen_window_expire(struct zen_cpu *cpu)
{
	if (cpu->window.waiting && insns_since(cpu, cpu->window.opened) >= WINDOW_INSNS)
		cpu->window.waiting = 0;
}

/* For an op that is dispatched now: the cycles until the misses before it have all ended. */
unsigned int zen_window_remaining(const struct zen_cpu *cpu)
{
	uint64_t age = insns_since(cpu, cpu->window.opened);

	return age < MIN(WINDOW_INSNS, cpu->window.cycles) ? cpu->window.cycles - age : 0;
}

/* Returns the cycles that a store which missed stalls the core: none until the queue is full. */
unsigned int zen_window_store(struct zen_cpu *cpu, const struct zen_insn *insn,
			      const struct zen_access *access)
{
	struct zen_store_queue *queue = &cpu->store_queue;
	/* Every streaming store misses, but those to one line leave together. */
	unsigned int bytes = insn->flags & ZEN_STREAMING ? insn->store_bytes : ZEN_LINE_BYTES;
	unsigned int cycles = queue->cycles - MIN(queue->cycles, insns_since(cpu, queue->updated));

	cycles += access->miss_cycles * bytes / ZEN_LINE_BYTES / STORES_IN_FLIGHT;
	queue->cycles = MIN(cycles, STORE_QUEUE_CYCLES);
	queue->updated = zen_tallied(cpu, ZEN_BOTH, instructions);
	return cycles - queue->cycles;
}
