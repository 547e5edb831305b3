// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What an L3, DF or UMC control word counts, as a total since power-on. Whatever is not exactly an
 * event of this generation counts nothing.
 */
#include "zen.h"
#include "qemu/timer.h"

#define BANK_ENABLE BIT_ULL(22)
#define UMC_ENABLE BIT_ULL(31)
#define CYCLES_PER_10_NS 30

static uint64_t l3_selection(unsigned int slice_id)
{
	if (zen_generation() <= 2)
		return 0xff0fULL << 48;
	return 3ULL << 56 | (uint64_t)slice_id << 48 | 3ULL << 46;
}

static uint64_t sum_servers(const uint64_t *totals, unsigned int mask)
{
	uint64_t sum = 0;

	for (int server = 0; server < ZEN_SERVERS; server++)
		sum += mask >> server & 1 ? qatomic_read(&totals[server]) : 0;
	return sum;
}

static uint64_t l3_total(unsigned int l3, uint64_t ctl)
{
	const struct zen_l3_traffic *traffic = &zen_l3_traffic[l3];
	uint64_t misses = sum_servers(traffic->misses, ~0), hits = qatomic_read(&traffic->hits);
	uint64_t cycles = sum_servers(traffic->miss_cycles, ~0), selection = ctl >> 16 << 16;
	unsigned int event = ctl & 0xff, mask = ctl >> 8 & 0xff;
	bool sampled = zen_generation() >= 4 && (event == 0xac || event == 0xad);

	/* With all slices chosen, only the sampled events care which one is named. */
	if (!sampled && zen_generation() >= 3)
		selection &= ~ZEN_BITS(50, 48);
	if (selection != (l3_selection(sampled ? 3 : 0) | BANK_ENABLE))
		return 0;
	/* One miss in four is sampled. */
	if (sampled && event == 0xac)
		return sum_servers(traffic->miss_cycles, mask) / CYCLES_PER_10_NS / 4;
	if (sampled)
		return sum_servers(traffic->misses, mask) / 4;
	if (event == 0x04)
		return (mask & 1 ? misses : 0) + (mask >= 0xfe ? hits : 0);
	if (zen_generation() >= 4)
		return 0;
	if (event == 0x90 && !mask)
		return cycles / 16;
	if ((event == 0x06 && mask == 1) ||
	    (event == 0x9a && mask == (zen_generation() == 3 ? 0xff : 0x3f)))
		return misses;
	return 0;
}

static uint64_t old_df_total(unsigned int node, uint64_t ctl)
{
	unsigned int event = (ctl & 0xff) | (ctl >> 32 & 0xf) << 8, channel = event >> 6;

	if ((ctl & ~(ZEN_BITS(35, 32) | 0xff)) != (BANK_ENABLE | 0x3800) ||
	    (event & 0x3f) != 0x07 || channel >= 8)
		return 0;
	return zen_channel_lines(node, channel, false) + zen_channel_lines(node, channel, true);
}

/* Bit 0 of the mask picks writes; bits 10 and 11 pick requests from this socket and the other. */
static uint64_t df_total(unsigned int node, uint64_t ctl)
{
	unsigned int event = (ctl & 0xff) | (ctl >> 32 & 0x3f) << 8, channel = event >> 6;
	unsigned int mask = (ctl >> 8 & 0xff) | (ctl >> 24 & 0xf) << 8;
	uint64_t rest = ctl & ~(ZEN_BITS(37, 32) | ZEN_BITS(27, 24) | 0xffff), total = 0;

	if (zen_generation() <= 3)
		return old_df_total(node, ctl);
	if (zen_generation() > 5 || rest != BANK_ENABLE || (event & 0x3f) != 0x1f ||
	    channel >= 12 || (mask & 0x3fe) != 0x3fe)
		return 0;
	for (int remote = 0; remote < 2; remote++) {
		if (mask >> (10 + remote) & 1)
			total += zen_channel_lines_for(node, channel, remote, mask & 1);
	}
	return total;
}

static uint64_t umc_total(unsigned int node, unsigned int channel, uint64_t ctl)
{
	unsigned int direction = ctl >> 8 & 3;
	uint64_t lines = (direction != 2 ? zen_channel_lines(node, channel, false) : 0) +
			 (direction != 1 ? zen_channel_lines(node, channel, true) : 0);

	if (ctl >> 10 << 10 != UMC_ENABLE || direction == 3)
		return 0;
	switch (ctl & 0xff) {
	case 0x00:
		return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL), zen_switch(memclk_mhz),
				1000);
	case 0x05: /* a row is opened, and closed, for every fourth line */
	case 0x06:
		return lines / 4;
	case 0x0a:
		return lines;
	case 0x14:
		return 8 * lines;
	default:
		return 0;
	}
}

bool zen_counter_enabled(const struct zen_counter *counter)
{
	return counter->ctl & (counter->bank == ZEN_BANK_UMC ? UMC_ENABLE : BANK_ENABLE);
}

uint64_t zen_counter_source(const struct zen_counter *counter)
{
	if (counter->bank == ZEN_BANK_L3)
		return l3_total(counter->domain, counter->ctl);
	if (counter->bank == ZEN_BANK_DF)
		return df_total(counter->domain, counter->ctl);
	return umc_total(counter->domain, counter->channel, counter->ctl);
}
