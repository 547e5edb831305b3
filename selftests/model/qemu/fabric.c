// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a CPU sits, and the traffic that its cache misses cause in its L3 and on the memory
 * channels. Each of QEMU's dies is one L3. Nodes, channels, reads and writes all run at different
 * rates, so that a counter read at the wrong address gives a wrong sum.
 */
#include "zen.h"
#include "hw/i386/topology.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"

#define INTERLEAVE_LINES 4
#define FIRST_SHARES 64

struct zen_l3_traffic zen_l3_traffic[ZEN_MAX_L3S];

/* The CPUs' lines, by whether the other socket asked, then whether it wrote. */
static uint64_t cpu_lines[ZEN_MAX_NODES][ZEN_MAX_CHANNELS][2][2];
static unsigned int node_count;

/* Devices move data at a steady rate by the clock, whatever the CPUs do. */
static struct {
	uint64_t bytes; /* of each node, up to @ns */
	int64_t ns;
	uint32_t gb_s;
} devices;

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

/* The channel of rank n takes FIRST_SHARES + n shares of the addresses. */
static unsigned int all_shares(uint32_t mask)
{
	unsigned int count = ctpop32(mask);

	return FIRST_SHARES * count + count * (count - 1) / 2;
}

static unsigned int channel_of(uint32_t mask, uint32_t line)
{
	unsigned int share =
		(uint64_t)(line / INTERLEAVE_LINES * 2654435761U) * all_shares(mask) >> 32;

	for (unsigned int size = FIRST_SHARES; share >= size; share -= size++)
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
		qatomic_inc(&cpu_lines[node][channel_of(mask, line)][remote][write]);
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

/* With the lock that guards QEMU's devices. A new rate holds from the next call. */
void zen_fabric_run_devices(void)
{
	int64_t now;

	if (!devices.gb_s && !zen_switch(device_gb_s))
		return;
	now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	devices.bytes += (now - devices.ns) * devices.gb_s;
	devices.ns = now;
	devices.gb_s = zen_switch(device_gb_s);
}

/* A third of the devices' lines are written, and a quarter are for the other socket. */
static uint64_t device_lines(unsigned int node, unsigned int channel, bool remote, bool write)
{
	uint32_t mask = zen_channel_mask(node);
	unsigned int shares = FIRST_SHARES + ctpop32(mask & (BIT(channel) - 1));
	unsigned int twelfths = (write ? 1 : 2) * (remote ? 1 : 3);

	if (!(mask >> channel & 1))
		return 0;
	return muldiv64(devices.bytes / ZEN_LINE_BYTES, shares * twelfths, all_shares(mask) * 12);
}

uint64_t zen_channel_lines_for(unsigned int node, unsigned int channel, bool remote, bool write)
{
	return qatomic_read(&cpu_lines[node][channel][remote][write]) +
	       device_lines(node, channel, remote, write);
}

uint64_t zen_channel_lines(unsigned int node, unsigned int channel, bool write)
{
	return zen_channel_lines_for(node, channel, false, write) +
	       zen_channel_lines_for(node, channel, true, write);
}

bool zen_fabric_report(unsigned int node, unsigned int channel, bool write, uint64_t *lines)
{
	if (node >= node_count || channel >= ZEN_MAX_CHANNELS ||
	    !(zen_channel_mask(node) >> channel & 1))
		return false;
	qemu_mutex_lock_iothread();
	zen_fabric_run_devices();
	*lines = zen_channel_lines(node, channel, write);
	qemu_mutex_unlock_iothread();
	return true;
}
