// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which cores own a line. A directory has a word for each line of physical memory, and a tag in a
 * core's caches is good only while that word names the core, so no CPU writes to another's caches.
 * A word changes in one store: when two CPUs race, one of them has simply come second.
 */
#include "zen.h"

#define DIRECTORY_LINES (1 << 26)

/* A word: a bit for each core that may hold the line, and these. */
#define HOLDERS (BIT(ZEN_MAX_CORES) - 1)
#define MODIFIED BIT(13)  /* by its only holder */
#define DIRTY BIT(14)	  /* written since it came from memory */
#define CONTENDED BIT(15) /* see overtaking_writer() */

/* A long streak has this many stores and instructions. It outlasts a pause for an interrupt. */
#define STREAK_STORES 128
#define STREAK_INSNS 4096
#define PAUSE_INSNS 16384
/* However fast a rival stores, a core keeps the line for this long. */
#define STAY_INSNS 32

static uint16_t directory[DIRECTORY_LINES];

static uint16_t *word_of(uint32_t line)
{
	return &directory[line % DIRECTORY_LINES];
}

static uint64_t clock_of(const struct zen_cpu *cpu)
{
	return qatomic_read(&zen_tallied(cpu, ZEN_BOTH, instructions));
}

static void extend_streak(struct zen_cpu *cpu, uint32_t line)
{
	struct zen_streak *streak = &cpu->streaks[line % ZEN_STREAKS];
	uint64_t now = clock_of(cpu);

	if (streak->line != line || now - streak->last > PAUSE_INSNS) {
		qatomic_set(&streak->line, line);
		qatomic_set(&streak->first, now);
		qatomic_set(&streak->stores, 0);
	}
	qatomic_set(&streak->last, now);
	qatomic_set(&streak->stores, streak->stores + 1);
}

/* Instructions from one store to the next, if @cpu is in a long streak on @line; otherwise 0. */
static uint64_t store_interval(const struct zen_cpu *cpu, uint32_t line)
{
	const struct zen_streak *streak = &cpu->streaks[line % ZEN_STREAKS];
	uint64_t last = qatomic_read(&streak->last);
	int64_t length = last - qatomic_read(&streak->first);
	uint32_t stores = qatomic_read(&streak->stores);

	if (qatomic_read(&streak->line) != line || length < STREAK_INSNS ||
	    stores < STREAK_STORES || clock_of(cpu) - last > PAUSE_INSNS ||
	    qatomic_read(&CPU(cpu->x86)->halted))
		return 0;
	return MAX(length / stores, STAY_INSNS);
}

/*
 * A busy host runs one CPU for milliseconds while another stands still, and a line that both use
 * would hardly move. So a CPU that is in a streak of stores is taken to keep up its pace. Returns
 * the one that has stored to @line since @cpu got it, and clears CONTENDED if none ever will.
 */
static const struct zen_cpu *overtaking_writer(struct zen_cpu *cpu, uint32_t line, uint16_t *word)
{
	uint64_t held_for = clock_of(cpu) - cpu->streaks[line % ZEN_STREAKS].taken;
	CPUState *state;

	*word &= ~CONTENDED;
	CPU_FOREACH(state)
	{
		const struct zen_cpu *other = X86_CPU(state)->zen;
		uint64_t interval = other->holder != cpu->holder ? store_interval(other, line) : 0;

		if (interval)
			*word |= CONTENDED;
		if (interval && held_for >= interval)
			return other;
	}
	return NULL;
}

static unsigned int distance(const struct zen_cpu *cpu, const struct zen_cpu *other)
{
	return (other->l3 != cpu->l3) + (other->node != cpu->node) + (other->socket != cpu->socket);
}

/*
 * The nearest other core that can supply @line. The CCXs share one array of L3 tags, where a line
 * belongs to the CCXs of its holders.
 */
static const struct zen_cpu *find_supplier(const struct zen_cpu *cpu, uint32_t line, uint16_t word,
					   bool in_l3)
{
	const struct zen_cpu *nearest = NULL;
	CPUState *state;

	CPU_FOREACH(state)
	{
		const struct zen_cpu *other = X86_CPU(state)->zen;
		bool near = other->l3 == cpu->l3;

		if (!(word & other->holder))
			continue;
		if (other->holder != cpu->holder &&
		    ((in_l3 && !near) || zen_cache_has(other, line))) {
			if (!nearest || distance(cpu, other) < distance(cpu, nearest))
				nearest = other;
		} else if (in_l3 && near) {
			return NULL;
		}
	}
	return nearest;
}

static void supply(struct zen_cpu *cpu, struct zen_access *access, const struct zen_cpu *supplier,
		   uint16_t word)
{
	access->level = supplier->l3 == cpu->l3 ? ZEN_L3 : ZEN_OTHER_CCX;
	access->remote_node = supplier->node != cpu->node;
	access->remote_socket = supplier->socket != cpu->socket;
	access->from_writer = word & MODIFIED;
}

/* Whether a tag for @line in this core's caches allows the access with no more ado. */
bool zen_line_is_ours(struct zen_cpu *cpu, uint32_t line, bool store)
{
	uint16_t word = qatomic_read(word_of(line));

	if (!store)
		return (word & (cpu->holder | CONTENDED)) == cpu->holder;
	extend_streak(cpu, line);
	return word == (cpu->holder | MODIFIED | DIRTY);
}

/*
 * Gets @line for reading or writing. @access->level says whether the core has a tag for it, and is
 * changed to where the line comes from.
 */
ZEN_APART void zen_line_acquire(struct zen_cpu *cpu, struct zen_access *access, uint32_t line,
				bool store)
{
	uint16_t word = qatomic_read(word_of(line));
	const struct zen_cpu *supplier = NULL;

	if (unlikely(word & CONTENDED))
		supplier = overtaking_writer(cpu, line, &word);
	if (supplier) {
		word = supplier->holder | MODIFIED | DIRTY | CONTENDED;
	} else if (access->level > ZEN_L2 || !(word & cpu->holder)) {
		access->level = zen_cache_beyond_l2(line);
		if (word & HOLDERS & ~cpu->holder)
			supplier = find_supplier(cpu, line, word, access->level == ZEN_L3);
	} else if (store && (word & HOLDERS) != cpu->holder) {
		supplier = find_supplier(cpu, line, word, false);
	}

	if (supplier) {
		supply(cpu, access, supplier, word);
		cpu->streaks[line % ZEN_STREAKS].taken = clock_of(cpu);
		zen_tallied(cpu, ZEN_BOTH, modified_hits) += access->from_writer;
		word |= access->from_writer ? CONTENDED : 0;
	} else if (access->level == ZEN_DRAM) {
		word = 0;
	}
	/* A line stays modified as it sinks to the L3, so its own writer finds it so there. */
	access->modified = word & MODIFIED;
	/* The write-back is counted at once, not when the line leaves the caches. */
	if (store && !(word & DIRTY))
		zen_fabric_write(cpu, line, false);
	if (store)
		word = (word & CONTENDED) | MODIFIED | DIRTY;
	else if (!(word & cpu->holder))
		word &= ~MODIFIED;
	qatomic_set(word_of(line), word | cpu->holder);
}

/* Takes @line from every core. */
void zen_line_flush(uint32_t line)
{
	qatomic_set(word_of(line), 0);
}
