/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's own tests drive it through /dev/cpu/0/msr, with its NMIs turned off: no driver stands
 * between them and the registers. They spell out bit numbers, so as to share no table with it.
 */
#ifndef SAMPLER_H
#define SAMPLER_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>

#include "../control.h"

#define BIT(n) (1ULL << (n))
#define BITS(word, high, low) ((word) >> (low) & (BIT((high) - (low) + 1) - 1))
#define KIB 1024UL
#define MIB (KIB * KIB)

enum ibs_register {
	FETCH_CTL,
	FETCH_LINEAR,
	FETCH_PHYSICAL,
	OP_CTL,
	OP_RIP,
	OP_DATA,
	OP_DATA2,
	OP_DATA3,
	DC_LINEAR,
	DC_PHYSICAL,
	IBS_CTL,
	BRANCH_TARGET,
	FETCH_EXTENDED,
	OP_DATA4,
	OP_CTL2,
	FETCH_CTL2,
};

enum cap {
	CAP_ZEN4 = 11,
	CAP_LOAD_LATENCY = 12,
	CAP_CTL2 = 13,
	CAP_PAGE_SIZE = 19,
};

#define OP_ENABLE BIT(17)
#define OP_VALID BIT(18)
#define OP_BY_OPS BIT(19)
#define OP_LONGEST (OP_ENABLE | OP_BY_OPS | 0x7f0ffff)
#define FETCH_ENABLE BIT(48)
#define FETCH_VALID BIT(49)

struct sample {
	uint64_t msr[OP_DATA4];
};

/* A loop of workloads.S, or code made at run time. It returns the argument for its next call. */
typedef void *workload_fn(void *argument);

struct run {
	workload_fn *workload;
	void *argument;
	size_t code_bytes; /* samples outside it are dropped; 0 for a loop of workloads.S */
	enum zen_unit_kind unit;
	uint64_t ctl, ctl2; /* without period and enable bit */
	bool fixed_start;
	unsigned int count;	      /* 0 for 200 */
	const struct sample *samples; /* the result, until the next run */
};

workload_fn seven, chase, loads, stores, atomics, prefetches, streams, branches, calls, getpids;
workload_fn scan, dependent_scan, clear, pairs;

bool has(enum cap cap);
void need(enum cap cap);
bool msr_try_read(unsigned int which, uint64_t *value);
bool msr_try_write(unsigned int which, uint64_t value);
uint64_t msr_read(enum ibs_register which);
void msr_write(enum ibs_register which, uint64_t value);
int64_t tally(enum zen_tally which, enum zen_unit_kind unit);
void spin_until(enum zen_tally which, enum zen_unit_kind unit, int64_t least);
void collect(struct run *run);
void warm_up(workload_fn *workload, void *argument, size_t calls);

/* Memory that lasts until the next call. In a chain, each line points to another, at random. */
void *buffer(size_t bytes, bool huge);
void *chain(size_t bytes, bool huge);

int sampler_tidy(void **state);

#define TEST(name) cmocka_unit_test_teardown(name, sampler_tidy)

/* How many of the run's samples satisfy @condition, in which `msr` is a sample's registers. */
#define HOW_MANY(run, condition)                                     \
	({                                                           \
		unsigned int matches = 0;                            \
		for (unsigned int at = 0; at < (run).count; at++) {  \
			const uint64_t *msr = (run).samples[at].msr; \
			matches += !!(condition);                    \
		}                                                    \
		matches;                                             \
	})
#define assert_share(run, condition, least, most) \
	assert_in_range(100 * HOW_MANY(run, condition) / (run).count, least, most)
#define assert_all(run, condition) assert_int_equal(HOW_MANY(run, condition), (run).count)
#define assert_none(run, condition) assert_int_equal(HOW_MANY(run, condition), 0)
#define assert_some(run, condition) assert_int_not_equal(HOW_MANY(run, condition), 0)

int register_tests(void);
int op_tests(void);
int fetch_tests(void);
int nmi_tests(void);
int patching_tests(void);

#endif
