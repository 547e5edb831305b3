/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The L3, DF and UMC counters: how many there are and their control words. Tests include it too. */
#ifndef ZIBS_LAYOUT_H
#define ZIBS_LAYOUT_H

#include <linux/zibs.h>

#define ZIBS_BANK_KINDS (ZIBS_BANK_UMC + 1)

#define ZIBS_BANK_COUNTERS_MAX 16

/* What CPUID says on one CPU; 0 for a leaf that it lacks. */
struct zibs_layout_cpuid {
	__u32 family;
	__u32 features;	   /* 0x80000001 ECX */
	__u32 perfmon_eax; /* 0x80000022 */
	__u32 perfmon_ebx;
	__u32 perfmon_ecx;
};

struct zibs_layout {
	__u32 counters[ZIBS_BANK_KINDS]; /* in each bank; 0 if there is no such bank */
	__u32 umc_mask;
	__u32 umc_stride; /* counters from one active UMC to the next */
	__u8 wide_df;	  /* 14 bits of event and 12 of mask */
	__u8 l3_by_id;	  /* slices and cores are selected by number, not by mask */
};

static inline __u32 zibs_layout_usable(__u32 counters)
{
	return counters < ZIBS_BANK_COUNTERS_MAX ? counters : ZIBS_BANK_COUNTERS_MAX;
}

static inline struct zibs_layout zibs_layout_of(const struct zibs_layout_cpuid *id)
{
	const __u32 topology = 1U << 22, df = 1U << 24, l3 = 1U << 28;
	struct zibs_layout layout = {
		.wide_df = id->perfmon_eax & 1,
		.l3_by_id = id->family >= 0x19,
	};
	__u32 umcs = 0;

	if (id->family < 0x17 || !(id->features & topology))
		return layout;
	if (id->features & l3)
		layout.counters[ZIBS_BANK_L3] = 6;
	if (id->features & df)
		layout.counters[ZIBS_BANK_DF] =
			layout.wide_df ? zibs_layout_usable(id->perfmon_ebx >> 10 & 0x3f) : 4;
	for (__u32 mask = id->perfmon_ecx; mask; mask &= mask - 1)
		umcs++;
	if (layout.wide_df && umcs) {
		/* The node's total, in eight bits: some parts have 64. */
		layout.umc_stride = (id->perfmon_ebx >> 16 & 0xff) / umcs;
		layout.counters[ZIBS_BANK_UMC] = zibs_layout_usable(layout.umc_stride);
		layout.umc_mask = layout.umc_stride ? id->perfmon_ecx : 0;
	}
	return layout;
}

static inline __u64 zibs_layout_enable(enum zibs_bank_kind kind)
{
	return kind == ZIBS_BANK_UMC ? 1ULL << 31 : 1ULL << 22;
}

/* The first control register of a bank; @rank counts a node's active UMCs. Counts lie between. */
static inline __u32 zibs_layout_msr(const struct zibs_layout *layout, enum zibs_bank_kind kind,
				    __u32 rank)
{
	if (kind == ZIBS_BANK_UMC)
		return 0xc0010800 + 2 * rank * layout->umc_stride;
	return kind == ZIBS_BANK_L3 ? 0xc0010230 : 0xc0010240;
}

struct zibs_counter_request {
	enum zibs_bank_kind kind;
	__u32 event;
	__u32 mask;
	__u32 slice_id;
};

/* The only way from user space's numbers to a control word. Return: 0 if they do not fit. */
static inline __u64 zibs_layout_encode(const struct zibs_layout *layout,
				       const struct zibs_counter_request *request)
{
	const __u64 event = request->event, mask = request->mask, slice_id = request->slice_id;
	__u64 ctl = zibs_layout_enable(request->kind) | (event & 0xff) | (mask & 0xff) << 8;
	__u32 max_event = 0xff, max_mask = 0xff, max_slice_id = 0;

	if (request->kind == ZIBS_BANK_UMC) {
		max_mask = 2;
	} else if (request->kind == ZIBS_BANK_DF) {
		max_event = layout->wide_df ? 0x3fff : 0xfff;
		max_mask = layout->wide_df ? 0xfff : 0xff;
		ctl |= event >> 8 << 32 | mask >> 8 << 24;
	} else if (layout->l3_by_id) {
		max_slice_id = 7;
		/* Both threads, all cores, all slices. */
		ctl |= 3ULL << 56 | 1ULL << 47 | 1ULL << 46 | slice_id << 48;
	} else {
		/* Every thread and slice. */
		ctl |= 0xffULL << 56 | 0xfULL << 48;
	}
	return event > max_event || mask > max_mask || slice_id > max_slice_id ? 0 : ctl;
}

#endif
