/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a machine is: its CPU's identity, what follows from that, and where each CPU sits. */
#ifndef ZIBS_CPU_H
#define ZIBS_CPU_H

#include <zibs.h>

#define ZIBS_MAX_CPUS 8192

/*
 * What CPUID said. A recording stores this and nothing derived from it. An Arm core has no vendor:
 * its family is the implementer, its model the part, and its stepping the variant and revision.
 */
struct zibs_cpuid {
	char vendor[13];
	char brand[49];
	uint32_t family;
	uint32_t model;
	uint32_t stepping;
	bool hypervisor;
	uint32_t max_extended_leaf;
	uint32_t extended_features; /* 0x80000001 ECX */
	uint32_t ibs_leaf;	    /* 0x8000001B EAX */
};

#define ZIBS_CPUID_IBS (1U << 10) /* in extended_features */
#define ZIBS_CPUID_IBS_LEAF 0x8000001BU

/* Bits of ibs_leaf and ibs_caps. */
#define ZIBS_CAP_VALID (1U << 0)
#define ZIBS_CAP_FETCH (1U << 1)
#define ZIBS_CAP_OP (1U << 2)
#define ZIBS_CAP_OP_COUNTER (1U << 3)
#define ZIBS_CAP_COUNT_OPS (1U << 4)
#define ZIBS_CAP_BRANCH_TARGET (1U << 5)
#define ZIBS_CAP_LONG_PERIOD (1U << 6)
#define ZIBS_CAP_RIP_INVALID (1U << 7)
#define ZIBS_CAP_FUSED (1U << 8)
#define ZIBS_CAP_FETCH_EXTD (1U << 9)
#define ZIBS_CAP_ZEN4 (1U << 11)
#define ZIBS_CAP_LOAD_LATENCY (1U << 12)
#define ZIBS_CAP_CTL2 (1U << 13)
#define ZIBS_CAP_FETCH_LATENCY (1U << 14)
#define ZIBS_CAP_PRIVILEGE (1U << 15)
#define ZIBS_CAP_STREAMING (1U << 16) /* and the remote-socket flag */
#define ZIBS_CAP_PAGE_SIZE (1U << 19)

/* Bits of errata: AMD's numbered ones, then differences that CPUID does not announce. */
#define ZIBS_ERRATUM_1197 (1U << 0)
#define ZIBS_ERRATUM_1215 (1U << 1)
#define ZIBS_ERRATUM_1238 (1U << 2)
#define ZIBS_ERRATUM_1285 (1U << 3)
#define ZIBS_ERRATUM_1293 (1U << 4)
#define ZIBS_ERRATUM_1347 (1U << 5)
#define ZIBS_ERRATUM_1606 (1U << 6)
#define ZIBS_QUIRK_NO_HITM (1U << 16)
#define ZIBS_QUIRK_FETCH_16K (1U << 17)
#define ZIBS_QUIRK_FETCH_NEEDS_PHYS (1U << 18)

struct zibs_cpu {
	struct zibs_cpuid id;
	unsigned int zen; /* 4 for Zen 4; 0 for what is no Zen that zibs knows */
	enum zibs_ibs_status ibs_status;
	uint32_t ibs_caps; /* 0 unless IBS is present */
	uint32_t errata;
};

/* EAX to EDX on the CPU that this runs on. A leaf that it lacks reads as zeros. */
void zibs_cpuid_leaf(uint32_t leaf, uint32_t regs[4]);

void zibs_cpu_init(struct zibs_cpu *cpu, const struct zibs_cpuid *id);
int zibs_cpu_init_here(struct zibs_cpu *cpu);
/* @number is AMD's, such as 1293. */
bool zibs_cpu_has_erratum(const struct zibs_cpu *cpu, unsigned int number);
/* What an erratum does, as a phrase; NULL if zibs does not know it. */
const char *zibs_erratum_effect(unsigned int number);
/* The errata of @cpu one by one, from @index 0. Return: AMD's number, or 0 past the last. */
unsigned int zibs_cpu_erratum(const struct zibs_cpu *cpu, unsigned int index);
uint32_t zibs_errata_of(const struct zibs_cpu *cpu);

/* Return: 0, or -EOPNOTSUPP with the reason why @cpu lacks @feature, or lacks IBS altogether. */
int zibs_cpu_require(const struct zibs_cpu *cpu, enum zibs_feature feature, struct zibs_error *err);

/* As in struct zibs_cpu. */
unsigned int zibs_zen_of(uint32_t family, uint32_t model);
/* zibs knows every generation from 1 to this. */
unsigned int zibs_zen_newest(void);
/* In a table of events, the last generation of one that the newest Zen still has. */
#define ZIBS_ONWARD UINT8_MAX
/* What such an AMD part usually says with IBS on, for when CPUID itself is not to be had. */
void zibs_cpuid_typical(struct zibs_cpuid *id, uint32_t family, uint32_t model);

/* Each number is unique in the machine, or -1 where unknown (an offline CPU, say). */
struct zibs_cpu_place {
	int32_t core;
	int32_t ccx;
	int32_t node;
	int32_t socket;
};

struct zibs_topology {
	uint32_t count;
	struct zibs_cpu_place *places; /* by CPU number; from malloc */
};

int zibs_topology_read(struct zibs_topology *topology);
/* @dir takes the place of /sys/devices/system/cpu. */
int zibs_topology_read_at(struct zibs_topology *topology, const char *dir);
void zibs_topology_release(struct zibs_topology *topology);

#endif
