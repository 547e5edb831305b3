// SPDX-License-Identifier: GPL-2.0-or-later
/* IBS Fetch: how the tagged fetch ends, whether the filters pass it, and what is said of it. */
#include "zen.h"

#define OP_CACHE_CYCLES 4
#define DECODE_CYCLES 3

/* The fields of FETCH_CTL that hardware fills in, on every Zen and from Zen 4. */
#define FETCH_STATUS (FETCH_CTL_LATENCY | ZEN_BITS(56, 50) | FETCH_CTL_L2_MISS)
#define FETCH_STATUS_ZEN4 (FETCH_CTL_OP_CACHE_MISS | FETCH_CTL_L3_MISS)

enum fetch_ending {
	FETCH_COMPLETE,
	FETCH_UNTRANSLATED, /* complete, yet with no physical address: real parts do this */
	FETCH_ABORTED,	    /* after translation */
	FETCH_KILLED,	    /* before it */
};

static enum fetch_ending choose_ending(struct zen_cpu *cpu, const struct zen_access *access)
{
	if (!access->mapped || zen_one_in(cpu, 32))
		return FETCH_KILLED;
	/* Together a fifth: 41 of 215 published fetches of a Zen 5 did not complete. */
	if (zen_one_in(cpu, 6))
		return FETCH_ABORTED;
	return zen_one_in(cpu, 128) ? FETCH_UNTRANSLATED : FETCH_COMPLETE;
}

static unsigned int fetch_cycles(struct zen_cpu *cpu, const struct zen_access *access)
{
	/* A Zen 5 gives 0 for a hit, whether or not it was in the op cache. */
	if (zen_generation() >= 5)
		return access->tlb_cycles + access->miss_cycles;
	return OP_CACHE_CYCLES + zen_random_below(cpu, 4) + access->op_cache_miss * DECODE_CYCLES +
	       access->tlb_cycles + access->miss_cycles;
}

static bool fetch_passes(struct zen_cpu *cpu, const struct zen_access *access, unsigned int cycles)
{
	uint64_t ctl2 = zen_defect_control(FETCH_CTL2, cpu->msrs[FETCH_CTL2]);
	unsigned int threshold = field_get(ctl2, FETCH_CTL2_LATENCY_THRESHOLD) * THRESHOLD_CYCLES;

	if (ctl2 & (access->linear >> 63 ? FETCH_CTL2_DROP_KERNEL : FETCH_CTL2_DROP_USER))
		return false;
	if ((cpu->msrs[FETCH_CTL] & FETCH_CTL_L3_MISS_ONLY) && access->level < ZEN_DRAM)
		return false;
	return !threshold || cycles > threshold;
}

static void describe_misses(struct zen_cpu *cpu, uint64_t *status, const struct zen_access *access,
			    enum fetch_ending ending)
{
	if (!zen_switch(erratum1238))
		field_put(status, FETCH_CTL_IC_MISS, access->level != ZEN_L1);
	else if (ending == FETCH_KILLED)
		field_put(status, FETCH_CTL_IC_MISS, 0);
	field_put(status, FETCH_CTL_L1_TLB_MISS, access->tlb_level != ZEN_TLB_L1);
	field_put(status, FETCH_CTL_L2_TLB_MISS, access->tlb_level == ZEN_TLB_WALK);
	field_put(status, FETCH_CTL_OP_CACHE_MISS, access->op_cache_miss);
	field_put(status, FETCH_CTL_L3_MISS, access->level >= ZEN_DRAM);
	if (*status & FETCH_CTL_COMPLETE) {
		field_put(status, FETCH_CTL_L2_MISS, access->level > ZEN_L2);
		cpu->msrs[FETCH_EXTENDED] = access->tlb_cycles;
	}
}

/* Four small pages share a TLB entry if they are aligned and adjacent in both address spaces. */
static bool is_coalesced(struct zen_cpu *cpu, const struct zen_access *access)
{
	const uint64_t bytes = 4 * TARGET_PAGE_SIZE;

	for (uint64_t offset = 0; offset < bytes; offset += TARGET_PAGE_SIZE)
		if (cpu_get_phys_page_debug(CPU(cpu->x86),
					    QEMU_ALIGN_DOWN(access->linear, bytes) + offset) !=
		    QEMU_ALIGN_DOWN(access->physical, bytes) + offset)
			return false;
	return true;
}

static void describe_translation(struct zen_cpu *cpu, uint64_t *status,
				 const struct zen_access *access)
{
	unsigned int size = zen_page_size_code(access);

	/* Coalesced pages come last, but in the erratum's encoding second. */
	if (!size && is_coalesced(cpu, access))
		size = zen_switch(erratum1347) ? 1 : 3;
	else if (size && zen_switch(erratum1347))
		size++;
	field_put(status, FETCH_CTL_PAGE_SIZE, size);
	cpu->msrs[FETCH_PHYSICAL] = access->physical;
	if (zen_has(CAP_CTL2))
		cpu->msrs[FETCH_EXTENDED] = access->tlb_cycles;
}

/* Every register starts as junk, and only valid fields are then filled in. */
static void describe_fetch(struct zen_cpu *cpu, const struct zen_access *access,
			   enum fetch_ending ending, unsigned int cycles)
{
	uint64_t fields = FETCH_STATUS | (zen_has(CAP_ZEN4) ? FETCH_STATUS_ZEN4 : 0);
	bool translated = ending == FETCH_COMPLETE || ending == FETCH_ABORTED;
	uint64_t status = zen_random(cpu);

	cpu->msrs[FETCH_LINEAR] = access->linear;
	cpu->msrs[FETCH_PHYSICAL] = zen_random(cpu) & PHYSICAL_ADDRESS;
	cpu->msrs[FETCH_EXTENDED] = zen_random(cpu) & FETCH_EXTENDED_TLB_LATENCY;

	field_put(&status, FETCH_CTL_COMPLETE, ending <= FETCH_UNTRANSLATED);
	field_put(&status, FETCH_CTL_PHYSICAL_VALID, translated);
	if (translated)
		describe_translation(cpu, &status, access);
	/* On Zen 6 nothing more is valid without a translation. */
	if (translated || !zen_has(CAP_CTL2)) {
		field_put(&status, FETCH_CTL_LATENCY, cycles);
		describe_misses(cpu, &status, access, ending);
	}
	cpu->msrs[FETCH_CTL] = (cpu->msrs[FETCH_CTL] & ~fields) | (status & fields);

	if (cpu->slept && zen_switch(erratum1197) && zen_one_in(cpu, 4))
		cpu->msrs[FETCH_LINEAR] = 0;
	cpu->slept = false;
}

ZEN_RARE void zen_fetch_finish(struct zen_cpu *cpu, const struct zen_access *access)
{
	const struct zen_access nothing = { .linear = access->linear };
	enum fetch_ending ending = choose_ending(cpu, access);
	uint64_t ctl = cpu->msrs[FETCH_CTL];
	unsigned int cycles;

	if (ending == FETCH_KILLED)
		access = &nothing;
	cycles = fetch_cycles(cpu, access);
	if (!fetch_passes(cpu, access, cycles)) {
		zen_tallied(cpu, ZEN_FETCH, rejected)++;
		zen_unit_restart(cpu, ZEN_FETCH,
				 ctl & FETCH_CTL_RANDOM ? zen_random_below(cpu, 128) : 0);
		return;
	}
	describe_fetch(cpu, access, ending, cycles);
	zen_unit_latch(cpu, ZEN_FETCH, (ctl & FETCH_CTL_MAX) << 4);
}
