/* SPDX-License-Identifier: GPL-2.0 */
/* The IBS hardware: what this machine has, its registers, and settings as control words. */
#ifndef ZIBS_IBS_H
#define ZIBS_IBS_H

#include <linux/bits.h>
#include <linux/zibs.h>

#include "msr.h"

struct netlink_ext_ack;

/* CPUID 0x8000001B EAX. Older kernels' headers lack the later bits, so all are named here. */
#define ZIBS_CAP_FETCH BIT(1)
#define ZIBS_CAP_L3_MISS BIT(11)
#define ZIBS_CAP_LOAD_LATENCY BIT(12)
#define ZIBS_CAP_CTL2 BIT(13)
#define ZIBS_CAP_FETCH_LATENCY BIT(14)
#define ZIBS_CAP_BIT63_FILTER BIT(15)
#define ZIBS_CAP_STREAMING_STORES BIT(16)

#define ZIBS_MSR_FETCH_CTL 0xc0011030
#define ZIBS_MSR_FETCH_LIN_ADDR 0xc0011031
#define ZIBS_MSR_FETCH_PHYS_ADDR 0xc0011032
#define ZIBS_MSR_OP_CTL 0xc0011033
#define ZIBS_MSR_OP_RIP 0xc0011034
#define ZIBS_MSR_OP_DATA 0xc0011035
#define ZIBS_MSR_OP_DATA2 0xc0011036
#define ZIBS_MSR_OP_DATA3 0xc0011037
#define ZIBS_MSR_OP_LIN_ADDR 0xc0011038
#define ZIBS_MSR_OP_PHYS_ADDR 0xc0011039
#define ZIBS_MSR_IBS_CTL 0xc001103a
#define ZIBS_MSR_OP_BR_TARGET 0xc001103b
#define ZIBS_MSR_FETCH_EXTD_CTL 0xc001103c
#define ZIBS_MSR_OP_CTL2 0xc001103e
#define ZIBS_MSR_FETCH_CTL2 0xc001103f

#define ZIBS_CTL_MAX_LO GENMASK_ULL(15, 0) /* both units: bits 19:4 of the period */
#define ZIBS_CTL2_DISABLE BIT_ULL(0)	   /* both units */

#define ZIBS_OP_CTL_L3_MISS BIT_ULL(16)
#define ZIBS_OP_CTL_ENABLE BIT_ULL(17)
#define ZIBS_OP_CTL_VALID BIT_ULL(18)
#define ZIBS_OP_CTL_COUNT_OPS BIT_ULL(19)
#define ZIBS_OP_CTL_MAX_HI GENMASK_ULL(26, 20) /* the same bits of the period */
#define ZIBS_OP_CTL_COUNT GENMASK_ULL(58, 32)
#define ZIBS_OP_CTL_LATENCY GENMASK_ULL(62, 59)
#define ZIBS_OP_CTL_LATENCY_ENABLE BIT_ULL(63)
#define ZIBS_OP_CTL2_NO_USER BIT_ULL(1)
#define ZIBS_OP_CTL2_NO_KERNEL BIT_ULL(2)
#define ZIBS_OP_CTL2_STREAMING_STORES BIT_ULL(3)

#define ZIBS_OP_DATA_BRANCH BIT_ULL(37)
#define ZIBS_OP_DATA_RIP_INVALID BIT_ULL(38)
#define ZIBS_OP_DATA_DEFINED GENMASK_ULL(40, 0)
#define ZIBS_OP_DATA2_STREAMING_STORE BIT_ULL(8)
#define ZIBS_OP_DATA2_DEFINED GENMASK_ULL(9, 0)
#define ZIBS_OP_DATA3_LOAD BIT_ULL(0)
#define ZIBS_OP_DATA3_STORE BIT_ULL(1)
#define ZIBS_OP_DATA3_MISS BIT_ULL(7)
#define ZIBS_OP_DATA3_UNCACHED BIT_ULL(14)
#define ZIBS_OP_DATA3_LIN_VALID BIT_ULL(17)
#define ZIBS_OP_DATA3_PHYS_VALID BIT_ULL(18)
#define ZIBS_OP_DATA3_LATENCY GENMASK_ULL(47, 32)

#define ZIBS_FETCH_CTL_COUNT GENMASK_ULL(31, 16) /* bits 19:4 of the count */
#define ZIBS_FETCH_CTL_LATENCY GENMASK_ULL(47, 32)
#define ZIBS_FETCH_CTL_ENABLE BIT_ULL(48)
#define ZIBS_FETCH_CTL_VALID BIT_ULL(49)
#define ZIBS_FETCH_CTL_COMPLETE BIT_ULL(50)
#define ZIBS_FETCH_CTL_PHYS_VALID BIT_ULL(52)
#define ZIBS_FETCH_CTL_RANDOM BIT_ULL(57)
#define ZIBS_FETCH_CTL_L3_MISS BIT_ULL(59)
#define ZIBS_FETCH_CTL2_LATENCY GENMASK_ULL(4, 1)
#define ZIBS_FETCH_CTL2_NO_KERNEL BIT_ULL(5)
#define ZIBS_FETCH_CTL2_NO_USER BIT_ULL(6)
#define ZIBS_FETCH_EXTD_DEFINED GENMASK_ULL(15, 0)

#define for_each_unit_kind(kind) for ((kind) = 0; (kind) < ZIBS_UNIT_KINDS; (kind)++)

/* Set once, at load. */
struct zibs_ibs {
	enum zibs_hardware state;
	u32 caps;
	bool perf_driver; /* it owns the LVT entry, and must be kept off the units */
	u8 lvt_offset;
	bool fetch_registers;	   /* they can be read, whatever CPUID says */
	bool empty_nmis;	   /* erratum 1215 */
	bool missing_nmis;	   /* erratum 1285 */
	bool blank_fetches;	   /* erratum 1197 */
	bool leaky_latency_filter; /* erratum 1606 */
};

extern struct zibs_ibs zibs_ibs;

/* How the two units differ. */
struct zibs_unit_spec {
	const char *pmu_name;
	u32 ctl_msr;
	u32 ctl2_msr;
	u64 enable;
	u64 valid;
	u64 control; /* the bits of CTL that only software changes */
	u64 count;
	u32 count_shift;
	u32 near_end; /* a count this close to its end can reach it while the unit is being stopped
		       */
	u32 min_period;
	u32 max_period;
	u32 max_latency;
};

extern const struct zibs_unit_spec zibs_unit_specs[ZIBS_UNIT_KINDS];

/* What user space asked of one unit. */
struct zibs_unit_request {
	u32 period;
	u32 rate_hz;
	u32 flags; /* ZIBS_UNIT_F_* */
	u32 min_latency;
	u32 pmu_type;
	bool force; /* even if CPUID does not announce the unit */
};

/* Sessions share a unit when these are equal. */
struct zibs_settings {
	u64 ctl; /* without the period */
	u64 ctl2;
	u32 period;
	u32 interval_ns;   /* to steer the period towards; 0 keeps it fixed */
	bool random_start; /* Op only: Fetch randomises in hardware */
};

void zibs_ibs_detect(void);
int zibs_ibs_check_present(struct netlink_ext_ack *extack);
int zibs_settings_build(enum zibs_unit_kind kind, const struct zibs_unit_request *request,
			u32 session_flags, struct zibs_settings *settings,
			struct netlink_ext_ack *extack);
/* From this length on, a period far outlasts an NMI's exit and entry. */
u32 zibs_settings_spaced_period(enum zibs_unit_kind kind, const struct zibs_settings *settings);
bool zibs_settings_equal(const struct zibs_settings *a, const struct zibs_settings *b);

static inline bool zibs_has_cap(u32 cap)
{
	return zibs_ibs.caps & cap;
}

#endif
