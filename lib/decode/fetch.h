/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When the bits of a Fetch sample mean something, and what. Outside these rules they hold junk. */
#ifndef ZIBS_DECODE_FETCH_H
#define ZIBS_DECODE_FETCH_H

#include "lib/decode/registers.h"

/* Erratum 1197: nothing in a sample at address 0 can be trusted. */
static inline bool fetch_spoiled(const struct zibs_sample *s)
{
	return !s->regs[ZIBS_FETCH_LIN_ADDR] && has_reg(s, ZIBS_FETCH_LIN_ADDR) &&
	       has_erratum(s, ZIBS_ERRATUM_1197);
}

static inline bool fetch_has_status(const struct zibs_sample *s)
{
	return has_reg(s, ZIBS_FETCH_CTL) && !fetch_spoiled(s);
}

/* Dropped before it reached the TLB or the cache: no trustworthy bit shows any progress. */
static inline bool fetch_killed(const struct zibs_sample *s)
{
	if (bits(s, FETCH_COMP) | bits(s, FETCH_PHY_ADDR_VALID))
		return false;
	if (has_erratum(s, ZIBS_QUIRK_FETCH_NEEDS_PHYS))
		return true;
	return !bits(s, FETCH_L1_TLB_MISS) && !bits(s, FETCH_L2_TLB_MISS) &&
	       (!bits(s, FETCH_IC_MISS) || has_erratum(s, ZIBS_ERRATUM_1238));
}

static inline bool fetch_translated(const struct zibs_sample *s)
{
	return bits(s, FETCH_PHY_ADDR_VALID) && !fetch_spoiled(s);
}

/* Whether the latency and the miss flags say something. */
static inline bool fetch_described(const struct zibs_sample *s)
{
	if (bits(s, FETCH_PHY_ADDR_VALID))
		return !fetch_spoiled(s);
	return fetch_has_status(s) && !fetch_killed(s) &&
	       !has_erratum(s, ZIBS_QUIRK_FETCH_NEEDS_PHYS);
}

static inline bool fetch_has_icache_miss(const struct zibs_sample *s)
{
	return fetch_described(s) && !has_erratum(s, ZIBS_ERRATUM_1238);
}

static inline bool fetch_has_tlb_refill(const struct zibs_sample *s)
{
	return fetch_described(s) && bits(s, FETCH_COMP) && bits(s, FETCH_L1_TLB_MISS) &&
	       has_reg(s, ZIBS_FETCH_EXTD_CTL) && has_cap(s, ZIBS_CAP_FETCH_EXTD);
}

/* In bytes; 0 if unknown. 16 KiB is four small pages that share a TLB entry. */
static inline uint64_t fetch_page_size(const struct zibs_sample *s)
{
	static const uint64_t usual[4] = { KIB(4), MIB(2), GIB(1), 0 };
	static const uint64_t under_1347[4] = { KIB(4), KIB(16), MIB(2), GIB(1) };
	uint64_t code = bits(s, FETCH_PAGE_SIZE);

	if (!fetch_translated(s))
		return 0;
	if (code == 3 && has_erratum(s, ZIBS_QUIRK_FETCH_16K))
		return KIB(16);
	return has_erratum(s, ZIBS_ERRATUM_1347) ? under_1347[code] : usual[code];
}

#endif
