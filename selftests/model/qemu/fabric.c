// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a CPU sits, and the traffic that its cache misses cause in its L3 and on the memory
 * channels. Each of QEMU's dies is one L3. Nodes, channels, reads and writes all run at different
 * rates, so that a counter read at the wrong address gives a wrong sum.
 */
#include "zen.h"
#include "hw/i386/topology.h"

#define INTERLEAVE_LINES 4

struct zen_l3_traffic zen_l3_traffic[ZEN_MAX_L3S];
struct zen_channel_traffic zen_channel_traffic[ZEN_MAX_NODES][ZEN_MAX_CHANNELS];

static unsigned int node_count;

unsigned int zen_nodes_per_socket(const struct zen_cpu *cpu)
{
	return MIN(MAX(zen_switch(nodes_per_socket), 1), cpu->x86->env.nr_dies);
}

void zen_fabric_place(struct zen_cpu *cpu)
{
	const CPUState *state = CPU(cpu->x86);
	X86CPUTopoInfo shape = { cpu->x86->env.nr_dies, state->nr_cores, state->nr_threads };
	unsigned int nodes = zen_nodes_per_socket(cpu), apic_id = cpu->x86->apic_id;
	X86CPUTopoIDs ids;

	x86_topo_ids_from_apicid(apic_id, &shape, &ids);
	cpu->socket = ids.pkg_id;
	cpu->node = (ids.pkg_id * nodes + ids.die_id * nodes / shape.dies_per_pkg) % ZEN_MAX_NODES;
	/* Zen 1 always has eight APIC ids to an L3. */
	cpu->l3 =
		(apic_id >> (zen_generation() == 1 ? 3 : apicid_die_offset(&shape))) % ZEN_MAX_L3S;
	cpu->holder = BIT(state->cpu_index / state->nr_threads % ZEN_MAX_CORES);
	node_count = MAX(node_count, cpu->node + 1);
}

uint32_t zen_channel_mask(unsigned int node)
{
	if (zen_generation() >= 4)
		return node % 2 && zen_switch(odd_umc_mask) ? zen_switch(odd_umc_mask) :
							      zen_switch(umc_mask);
	return zen_generation() == 1 || zen_profile->model == 0x21 || zen_profile->model == 0x44 ?
		       0x3 :
		       0xff;
}

/* The channel of rank n takes 64 + n shares of the addresses. */
static unsigned int channel_of(uint32_t mask, uint32_t line)
{
	unsigned int count = ctpop32(mask), shares = 64 * count + count * (count - 1) / 2;
	unsigned int share = (uint64_t)(line / INTERLEAVE_LINES * 2654435761U) * shares >> 32;

	for (unsigned int size = 64; share >= size; share -= size++)
		mask &= mask - 1;
	return ctz32(mask);
}

/* As after first touch, most memory is near: one page in four is on the next node. */
static unsigned int home_node(const struct zen_cpu *cpu, uint32_t line)
{
	return node_count > 1 && line / ZEN_PAGE_LINES % 4 == 0 ? (cpu->node + 1) % node_count :
								  cpu->node;
}

static bool is_other_socket(const struct zen_cpu *cpu, unsigned int node)
{
	return node != cpu->node && node / zen_nodes_per_socket(cpu) != cpu->socket;
}

/* Says where the memory of @line is. */
void zen_fabric_locate(const struct zen_cpu *cpu, struct zen_access *access, uint32_t line)
{
	unsigned int node = home_node(cpu, line);

	access->remote_node = node != cpu->node;
	access->remote_socket = is_other_socket(cpu, node);
}

static void transfer(struct zen_cpu *cpu, uint32_t line, bool write)
{
	unsigned int node = home_node(cpu, line);
	bool remote = is_other_socket(cpu, node);
	uint32_t mask = zen_channel_mask(node);

	if (mask)
		qatomic_inc(
			&zen_channel_traffic[node][channel_of(mask, line)].lines[remote][write]);
	cpu->tallies[ZEN_BOTH][write ? ZEN_TALLY_dram_writes : ZEN_TALLY_dram_reads]++;
}

void zen_fabric_fill(struct zen_cpu *cpu, const struct zen_access *access, uint32_t line)
{
	struct zen_l3_traffic *l3 = &zen_l3_traffic[cpu->l3];
	enum zen_server server =
		(access->level == ZEN_DRAM ? ZEN_NEAR_DRAM : ZEN_NEAR_CCX) + access->remote_node;

	zen_tallied(cpu, ZEN_BOTH, l3_lookups)++;
	if (access->level == ZEN_L3) {
		qatomic_inc(&l3->hits);
		return;
	}
	qatomic_inc(&l3->misses[server]);
	qatomic_add(&l3->miss_cycles[server], access->miss_cycles);
	zen_tallied(cpu, ZEN_BOTH, l3_misses)++;
	if (access->level == ZEN_DRAM)
		transfer(cpu, line, false);
}

void zen_fabric_write(struct zen_cpu *cpu, uint32_t line, bool streaming)
{
	if (cpu->pmu.counting)
		cpu->events[streaming ? ZEN_EVENT_lines_streamed : ZEN_EVENT_lines_dirtied]++;
	transfer(cpu, line, true);
}

uint64_t zen_channel_lines(unsigned int node, unsigned int channel, bool write)
{
	const struct zen_channel_traffic *traffic = &zen_channel_traffic[node][channel];

	return qatomic_read(&traffic->lines[false][write]) +
	       qatomic_read(&traffic->lines[true][write]);
}

bool zen_fabric_report(unsigned int node, unsigned int channel, bool write, uint64_t *lines)
{
	if (node >= node_count || channel >= ZEN_MAX_CHANNELS ||
	    !(zen_channel_mask(node) >> channel & 1))
		return false;
	*lines = zen_channel_lines(node, channel, write);
	return true;
}
