// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Caches: tags alone, by physical address, replaced in order of last use. The L3 is smaller than
 * any real one, so that tests outgrow it quickly.
 */
#include "zen.h"

/* For this many instructions after a miss, an access to the same line joins it. */
#define IN_FLIGHT_INSNS 16
#define OTHER_NODE_CYCLES 180

/* Shared by all CPUs. A race between two loses or repeats a tag, which only costs a miss. */
static uint32_t l3[ZEN_SETS(ZEN_L3_BYTES, ZEN_L3_WAYS)][ZEN_L3_WAYS];

#define SET_OF(cache, line) (cache)[(line) % ARRAY_SIZE(cache)], ARRAY_SIZE((cache)[0]), (line)

/* Moves or adds @tag to the front of @set. Returns whether it was there. */
bool zen_set_touch(uint32_t *set, unsigned int ways, uint32_t tag)
{
	uint32_t displaced = tag;

	if (likely(qatomic_read(&set[0]) == tag))
		return true;
	for (unsigned int i = 0; i < ways; i++) {
		uint32_t held = qatomic_read(&set[i]);

		qatomic_set(&set[i], displaced);
		if (held == tag)
			return true;
		displaced = held;
	}
	return false;
}

static void set_drop(uint32_t *set, unsigned int ways, uint32_t tag)
{
	for (unsigned int i = 0; i < ways; i++)
		if (qatomic_read(&set[i]) == tag)
			qatomic_set(&set[i], 0);
}

static void evict(struct zen_caches *caches, uint32_t line)
{
	set_drop(SET_OF(caches->data, line));
	set_drop(SET_OF(caches->code, line));
	set_drop(SET_OF(caches->ops, line));
	set_drop(SET_OF(caches->l2, line));
	set_drop(SET_OF(l3, line));
	zen_line_flush(line);
}

static bool set_has(const uint32_t *set, unsigned int ways, uint32_t tag)
{
	for (unsigned int i = 0; i < ways; i++)
		if (qatomic_read(&set[i]) == tag)
			return true;
	return false;
}

/* Any CPU may ask. */
bool zen_cache_has(const struct zen_cpu *cpu, uint32_t line)
{
	return set_has(SET_OF(cpu->caches.data, line)) || set_has(SET_OF(cpu->caches.l2, line));
}

enum zen_level zen_cache_beyond_l2(uint32_t line)
{
	return zen_set_touch(SET_OF(l3, line)) ? ZEN_L3 : ZEN_DRAM;
}

static void fill(struct zen_cpu *cpu, struct zen_access *access, uint32_t line, unsigned int cycles)
{
	if (access->level == ZEN_DRAM)
		zen_fabric_locate(cpu, access, line);
	access->miss_cycles = cycles + access->remote_node * OTHER_NODE_CYCLES;
	if (access->level != ZEN_L2)
		zen_fabric_fill(cpu, access, line);
}

static bool miss_in_flight(const struct zen_cpu *cpu)
{
	return zen_tallied(cpu, ZEN_BOTH, instructions) < cpu->caches.last_miss.until;
}

static void open_miss(struct zen_cpu *cpu, struct zen_access *access, uint32_t line, bool waits)
{
	typeof(cpu->caches.last_miss) *miss = &cpu->caches.last_miss;

	access->open_misses = MIN(miss_in_flight(cpu) ? miss->open + 1 : 1, ZEN_MOST_OPEN_MISSES);
	/* A store that follows the load of a line only asks for the right to write it. */
	if (line == miss->line && miss_in_flight(cpu))
		return;
	miss->open = waits ? 0 : access->open_misses;
	miss->line = line;
	miss->until = zen_tallied(cpu, ZEN_BOTH, instructions) + IN_FLIGHT_INSNS;
	miss->access = *access;
}

static void join_miss(struct zen_cpu *cpu, struct zen_access *access)
{
	const struct zen_access *first = &cpu->caches.last_miss.access;

	access->joined = true;
	access->level = first->level;
	access->modified = first->modified;
	access->remote_node = first->remote_node;
	access->remote_socket = first->remote_socket;
	access->miss_cycles = first->miss_cycles / 2;
	access->open_misses = MAX(cpu->caches.last_miss.open, 1);
}

static void bypass(struct zen_cpu *cpu, struct zen_access *access, uint32_t line,
		   unsigned int flags)
{
	evict(&cpu->caches, line);
	if (flags & ZEN_EVICT)
		return;
	if ((flags & ZEN_STORE) && access->level != ZEN_DEVICE && line != cpu->streamed_line) {
		cpu->streamed_line = line;
		zen_fabric_write(cpu, line, true);
	}
	access->level = MAX(access->level, ZEN_DRAM);
	access->miss_cycles = zen_data_latency(cpu, access);
	access->open_misses = 1;
}

static void get_line(struct zen_cpu *cpu, struct zen_access *access, uint32_t line,
		     enum zen_level into, bool store)
{
	if (into == ZEN_L2 || !zen_set_touch(SET_OF(cpu->caches.data, line)))
		access->level = zen_set_touch(SET_OF(cpu->caches.l2, line)) ? ZEN_L2 : ZEN_L3;
	if (!zen_line_is_ours(cpu, line, store) || access->level > ZEN_L2)
		zen_line_acquire(cpu, access, line, store);
	if (access->level != ZEN_L1)
		fill(cpu, access, line, zen_data_latency(cpu, access));
}

ZEN_APART void zen_cache_prefetch(struct zen_cpu *cpu, struct zen_access *access, uint32_t line,
				  enum zen_level into)
{
	*access = (struct zen_access){ 0 };
	get_line(cpu, access, line, into, false);
}

void zen_cache_data(struct zen_cpu *cpu, struct zen_access *access, unsigned int flags)
{
	uint32_t line = access->physical >> ZEN_LINE_SHIFT;

	if (unlikely(!access->mapped))
		return;
	if (unlikely(access->level == ZEN_DEVICE || (flags & (ZEN_STREAMING | ZEN_EVICT)))) {
		bypass(cpu, access, line, flags);
		return;
	}
	get_line(cpu, access, line, ZEN_L1, flags & ZEN_STORE);
	if (access->level != ZEN_L1) {
		open_miss(cpu, access, line, (flags & (ZEN_LOAD | ZEN_PREFETCH)) == ZEN_LOAD);
	} else if (unlikely(line == cpu->caches.last_miss.line) && miss_in_flight(cpu)) {
		join_miss(cpu, access);
	}
}

void zen_cache_code(struct zen_cpu *cpu, struct zen_access *access)
{
	uint32_t line = access->physical >> ZEN_LINE_SHIFT;

	if (!access->mapped || zen_set_touch(SET_OF(cpu->caches.ops, line)))
		return;
	access->op_cache_miss = true;
	if (zen_set_touch(SET_OF(cpu->caches.code, line)))
		return;
	access->level =
		zen_set_touch(SET_OF(cpu->caches.l2, line)) ? ZEN_L2 : zen_cache_beyond_l2(line);
	fill(cpu, access, line, zen_code_latency(cpu, access->level));
}

static void resize(CPUCacheInfo **cache, unsigned int bytes, unsigned int ways)
{
	*cache = g_memdup2(*cache, sizeof(**cache));
	(*cache)->size = bytes;
	(*cache)->associativity = ways;
	(*cache)->sets = ZEN_SETS(bytes, ways);
}

/* Makes CPUID report these sizes, so that a guest can choose its working sets by them. */
void zen_cache_describe(CPUCaches *description)
{
	resize(&description->l1d_cache, ZEN_L1_BYTES, ZEN_WAYS);
	resize(&description->l1i_cache, ZEN_L1_BYTES, ZEN_WAYS);
	resize(&description->l2_cache, ZEN_L2_BYTES, ZEN_WAYS);
	resize(&description->l3_cache, ZEN_L3_BYTES, ZEN_L3_WAYS);
}
