// SPDX-License-Identifier: GPL-2.0-or-later
/* How many cycles a miss takes, beyond the time of an L1 hit. */
#include "zen.h"

#include <math.h>

#define STEPS 1024

/*
 * The median and the 90th and 99th percentiles were measured on a Zen 5 whose cores all compiled at
 * once. The two ends are ours.
 */
static const struct percentiles {
	double least, median, p90, p99, most;
} published[] = {
	[ZEN_L2] = { 8, 12, 756, 4640, 9000 },
	[ZEN_L3] = { 38, 47, 642, 5190, 9000 },
	[ZEN_DRAM] = { 380, 711, 1812, 6392, 9000 },
};

/* Each level's latencies in ascending order, so that a miss costs one random number. */
static uint16_t data_cycles[ARRAY_SIZE(published)][STEPS];

static double between(double low, double high, double part)
{
	return low * pow(high / low, part);
}

/* The slow rise after the median brings the means within a tenth of the measured 330 and 991. */
static double quantile(const struct percentiles *of, double share)
{
	if (share < 0.5)
		return between(of->least, of->median, share / 0.5);
	if (share < 0.9)
		return between(of->median, of->p90, pow((share - 0.5) / 0.4, 2));
	if (share < 0.99)
		return between(of->p90, of->p99, (share - 0.9) / 0.09);
	return between(of->p99, of->most, (share - 0.99) / 0.01);
}

static __attribute__((constructor)) void tabulate_latencies(void)
{
	for (size_t level = 0; level < ARRAY_SIZE(published); level++)
		for (int step = 0; published[level].least && step < STEPS; step++)
			data_cycles[level][step] =
				lround(quantile(&published[level], (step + 0.5) / STEPS));
}

/*
 * Nothing is published for code or devices, so these figures are ours. The tails give every step of
 * Fetch's latency filter something to do.
 */
unsigned int zen_code_latency(struct zen_cpu *cpu, enum zen_level level)
{
	if (level == ZEN_L2)
		return 8 + zen_random_below(cpu, 6);
	if (level == ZEN_L3)
		return 38 + zen_random_below(cpu, zen_one_in(cpu, 32) ? 256 : 20);
	if (zen_one_in(cpu, 16))
		return 250 + zen_random_below(cpu, zen_one_in(cpu, 8) ? 4096 : 1024);
	return 250 + zen_random_below(cpu, 150);
}

/* The figures for a line that another core supplies are ours too. */
unsigned int zen_data_latency(struct zen_cpu *cpu, const struct zen_access *access)
{
	if (access->level == ZEN_DEVICE)
		return zen_code_latency(cpu, ZEN_DEVICE);
	if (access->level == ZEN_OTHER_CCX)
		return 220 + zen_random_below(cpu, 100);
	if (access->from_writer)
		return 70 + zen_random_below(cpu, 30);
	return data_cycles[access->level][zen_random_below(cpu, STEPS)];
}
