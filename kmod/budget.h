/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The share of one CPU that NMIs may take. Each NMI runs up a debt of its cost divided by that
 * share, time pays the debt off, and sampling pauses while the debt is too high. Tests include this
 * file too.
 */
#ifndef ZIBS_BUDGET_H
#define ZIBS_BUDGET_H

#include <linux/zibs.h>

/* Charged on top of the handlers' time, for the entry and exit that they cannot time. */
#define ZIBS_NMI_ENTRY_NS 1000ULL
/* No sample takes this long, unless an SMI or a hypervisor holds the CPU up. */
#define ZIBS_NMI_LONG_NS 1000000ULL
#define ZIBS_LONG_NMIS_FORGIVEN 2
/* More sessions than this can make an NMI long themselves, by copying stacks. */
#define ZIBS_FORGIVEN_SESSIONS_MAX 8
#define ZIBS_DEBT_LIMIT_NS 40000000ULL
#define ZIBS_FORGIVEN_DEBT_NS 4000000ULL
#define ZIBS_THROTTLE_NS 20000000ULL
/* A respite shorter than so many times the handlers' time may be nothing but exit and entry. */
#define ZIBS_CROWDED 8
#define ZIBS_CROWDED_IN_PLACE 32

struct zibs_budget {
	__u32 debt_per_ns_x16;
	__u32 long_nmis;    /* in a row */
	__u64 debt_free_ns; /* when the debt will have been paid */
	__u64 resume_ns;    /* when the last pause may end */
	__u64 mean_cost_ns; /* of recent NMIs */
	__u64 last_end_ns;
	__u64 last_ip;
};

struct zibs_nmi {
	__u64 entered_ns;
	__u64 spent_ns; /* from the first handler to the last */
	__u64 ip;	/* where it landed */
	__u32 sessions; /* on both units */
	/* It came after so many ops that the interrupted code must have run since the last one. */
	bool spaced;
};

static inline void zibs_budget_set(struct zibs_budget *budget, __u32 thousandths)
{
	budget->debt_per_ns_x16 = 16 * 1000 / thousandths;
}

/*
 * A debt outlives its session, or starting and stopping in a loop would be a way round the budget.
 * But what a smaller budget ran up beyond the limit is not held against the next session.
 */
static inline void zibs_budget_reopen(struct zibs_budget *budget, __u64 now_ns)
{
	if (budget->debt_free_ns > now_ns + ZIBS_DEBT_LIMIT_NS)
		budget->debt_free_ns = now_ns + ZIBS_DEBT_LIMIT_NS;
	budget->mean_cost_ns = 0;
}

static inline __u64 zibs_budget_debt(const struct zibs_budget *budget, __u64 cost_ns)
{
	return cost_ns * budget->debt_per_ns_x16 / 16;
}

/*
 * A short period can end within the NMI's own exit and entry, so that the interrupted code never
 * runs. The time between such NMIs is charged too.
 */
static inline __u64 zibs_budget_cost(const struct zibs_budget *budget, const struct zibs_nmi *nmi)
{
	__u64 respite_ns = nmi->entered_ns - budget->last_end_ns;
	__u64 crowded = nmi->ip == budget->last_ip ? ZIBS_CROWDED_IN_PLACE : ZIBS_CROWDED;

	if (nmi->spaced || respite_ns >= nmi->spent_ns * crowded)
		respite_ns = 0;
	return ZIBS_NMI_ENTRY_NS + nmi->spent_ns + respite_ns;
}

/* For every NMI of ours, whether or not it had a sample to keep. Return: whether to go on. */
static inline bool zibs_budget_charge(struct zibs_budget *budget, const struct zibs_nmi *nmi)
{
	__u64 now_ns = nmi->entered_ns + nmi->spent_ns, debt_ns;

	budget->long_nmis = nmi->spent_ns > ZIBS_NMI_LONG_NS ? budget->long_nmis + 1 : 0;
	if (budget->long_nmis && budget->long_nmis <= ZIBS_LONG_NMIS_FORGIVEN &&
	    nmi->sessions <= ZIBS_FORGIVEN_SESSIONS_MAX) {
		/* Its own time pays nothing off, since the CPU did no work in it. */
		debt_ns = nmi->spent_ns + ZIBS_FORGIVEN_DEBT_NS;
	} else {
		debt_ns = zibs_budget_debt(budget, zibs_budget_cost(budget, nmi));
		budget->mean_cost_ns =
			(15 * budget->mean_cost_ns + ZIBS_NMI_ENTRY_NS + nmi->spent_ns) / 16;
	}
	/* This bounds the rate even while the clock stands still. */
	if (debt_ns < 1000000000 / ZIBS_RATE_MAX)
		debt_ns = 1000000000 / ZIBS_RATE_MAX;
	budget->last_end_ns = now_ns;
	budget->last_ip = nmi->ip;
	if (budget->debt_free_ns < nmi->entered_ns)
		budget->debt_free_ns = nmi->entered_ns;
	budget->debt_free_ns += debt_ns;
	if (budget->debt_free_ns < now_ns + ZIBS_DEBT_LIMIT_NS)
		return true;
	budget->resume_ns = budget->debt_free_ns - ZIBS_DEBT_LIMIT_NS + ZIBS_THROTTLE_NS;
	return false;
}

/* How far apart NMIs like the recent ones must be to take two thirds of the budget. */
static inline __u64 zibs_budget_interval_ns(const struct zibs_budget *budget)
{
	return zibs_budget_debt(budget, budget->mean_cost_ns) * 3 / 2;
}

#endif
