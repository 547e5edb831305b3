/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How a guest talks to the Zen model: through a CPUID leaf of our own, which needs neither a
 * privilege nor a driver. Included by the model and by guest programs.
 *
 *	in:  EAX ZEN_LEAF, ECX request, EBX item | unit << 8 | cpu << 16, EDX value
 *	out: EBX ZEN_LEAF, ECX 0 unless refused, EDX:EAX result
 */
#ifndef ZEN_CONTROL_H
#define ZEN_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

#include "events.h"

#define ZEN_LEAF 0x5a454e00
#define ZEN_ALL_CPUS 0xffff
#define ZEN_MAX_NODES 8
#define ZEN_MAX_CHANNELS 16

/* clang-format off */
/* Documentation/model.md explains both lists. */
#define ZEN_TALLIES(X)		\
	X(latched)		\
	X(seen)			\
	X(erased)		\
	X(unread)		\
	X(rejected)		\
	X(flushed)		\
	X(nmis_raised)		\
	X(driver_errors)	\
	X(faults)		\
	X(armed)		\
	X(nmi_msr_accesses)	\
	X(nmis_taken)		\
	X(nmi_instructions)	\
	X(instructions)		\
	X(cycles)		\
	X(l3_lookups)		\
	X(l3_misses)		\
	X(dram_reads)		\
	X(dram_writes)		\
	X(modified_hits)	\
	X(overflows)		\
	X(aperf)		\
	X(mperf)		\
	X(core_microjoules)	\
	X(package_microjoules)

/* Name, default, maximum. qemu-args reads these lines too. */
#define ZEN_SWITCHES(X)				\
	X(seed, 1, 4294967295)			\
	X(late, 0, 100)				\
	X(late_instructions, 2000, 1000000000)	\
	X(merged, 0, 100)			\
	X(empty, 0, 100)			\
	X(missing, 0, 100)			\
	X(race, 0, 100)				\
	X(rip_invalid, 0, 100)			\
	X(erratum1197, 0, 1)			\
	X(erratum1215, 0, 1)			\
	X(erratum1238, 0, 1)			\
	X(erratum1285, 0, 1)			\
	X(erratum1293, 0, 1)			\
	X(erratum1347, 0, 1)			\
	X(erratum1606, 0, 1)			\
	X(defect, 0, 10)			\
	X(lvt_offset, 0, 15)			\
	X(lvt_valid, 1, 1)			\
	X(nodes_per_socket, 1, 4)		\
	X(umc_mask, 4095, 65535)		\
	X(odd_umc_mask, 0, 65535)		\
	X(umc_counters, 4, 8)			\
	X(df_counters, 16, 16)			\
	X(memclk_mhz, 2400, 100000)		\
	X(device_gb_s, 0, 10000)		\
	X(bank_flipped_bit, 0, 63)		\
	X(bank_access_us, 0, 1000)		\
	X(energy_unit, 16, 28)			\
	X(energy_to_wrap, 0, 1000000)		\
	X(thermometers, 0, 8)			\
	X(slow_clocks, 1, 100)			\
	X(clock_mhz, 0, 10000)

#define ZEN_TALLY_ID(name) ZEN_TALLY_##name,
enum zen_tally { ZEN_TALLIES(ZEN_TALLY_ID) ZEN_TALLY_COUNT };

#define ZEN_SWITCH_ID(name, initial, maximum) ZEN_SWITCH_##name,
enum zen_switch { ZEN_SWITCHES(ZEN_SWITCH_ID) ZEN_SWITCH_COUNT };
/* clang-format on */

enum zen_unit_kind {
	ZEN_OP,
	ZEN_FETCH,
	ZEN_BOTH,
};

enum zen_request {
	ZEN_REQUEST_TALLY,
	ZEN_REQUEST_RESET,
	ZEN_REQUEST_GET,
	ZEN_REQUEST_SET,
	ZEN_REQUEST_LINES,
	ZEN_REQUEST_EVENT,
};

/* Returns -1 if the request is refused, or if this CPU is not the model. */
static inline int64_t zen_request(enum zen_request request, uint32_t item, uint32_t value)
{
	uint32_t eax = ZEN_LEAF, ebx = item, ecx = request, edx = value;

	__asm__ volatile("cpuid" : "+a"(eax), "+b"(ebx), "+c"(ecx), "+d"(edx) : : "memory");
	return ebx == ZEN_LEAF && !ecx ? (int64_t)((uint64_t)edx << 32 | eax) : -1;
}

static inline int64_t zen_tally(enum zen_tally tally, enum zen_unit_kind unit, uint16_t cpu)
{
	return zen_request(ZEN_REQUEST_TALLY, tally | unit << 8 | (uint32_t)cpu << 16, 0);
}

/* Cache lines that a memory channel has moved since power-on; -1 if there is no such channel. */
static inline int64_t zen_lines(unsigned int node, unsigned int channel, bool written)
{
	return zen_request(ZEN_REQUEST_LINES, node | channel << 8, written);
}

static inline bool zen_reset_tallies(void)
{
	return zen_request(ZEN_REQUEST_RESET, 0, 0) == 0;
}

static inline int64_t zen_get(enum zen_switch which)
{
	return zen_request(ZEN_REQUEST_GET, which, 0);
}

static inline bool zen_set(enum zen_switch which, uint32_t value)
{
	return zen_request(ZEN_REQUEST_SET, which, value) == 0;
}

static inline bool zen_present(void)
{
	return zen_get(ZEN_SWITCH_seed) >= 0;
}

#endif
