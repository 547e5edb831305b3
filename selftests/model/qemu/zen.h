/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of the model, and what its files offer one another.
 *
 * A struct zen_cpu belongs to its CPU's thread. Others only read its tallies, tags and streaks, and
 * reset it while it is stopped. The switches, the L3 and the directory are shared without a lock.
 */
#ifndef ZEN_H
#define ZEN_H

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "exec/exec-all.h"

#include "block.h"
#include "control.h"
#include "hooks.h"
#include "registers.h"

/* Marks what runs once a sample or less, to keep it out of the loop over instructions. */
#define ZEN_RARE __attribute__((noinline, cold))
/* Likewise, for what is frequent in only some programs. */
#define ZEN_APART __attribute__((noinline))

/* profile.c */

enum zen_offer {
	ZEN_IBS_SHOWN,
	ZEN_IBS_HIDDEN, /* by firmware: CPUID denies it, but the registers are there */
	ZEN_IBS_ABSENT,
};

struct zen_profile {
	const char *name;
	uint8_t family, model, stepping;
	uint32_t last_leaf;
	uint32_t caps;
	enum zen_offer offer;
};

extern const struct zen_profile *zen_profile;

static inline bool zen_has(uint32_t cap)
{
	return zen_profile->caps & cap;
}

static inline unsigned int zen_generation(void)
{
	if (zen_profile->family == 0x17)
		return zen_profile->model < 0x30 ? 1 : 2;
	if (zen_profile->family == 0x19)
		return zen_profile->model >> 4 == 1 ? 4 : 3;
	return zen_profile->model < 0x50 ? 5 : 6;
}

/* The outcome of a load, store or fetch. */

#define ZEN_LINE_SHIFT 6
#define ZEN_LINE_BYTES (1 << ZEN_LINE_SHIFT)
#define ZEN_PAGE_LINES 64

enum zen_level {
	ZEN_L1,
	ZEN_L2,
	ZEN_L3, /* or another core of the same CCX */
	ZEN_OTHER_CCX,
	ZEN_DRAM,
	ZEN_DEVICE,
};

/* Where a line comes from, in the order of the tallies of fills. */
enum zen_source {
	ZEN_FROM_L2,
	ZEN_FROM_CCX,
	ZEN_FROM_NEAR_CCX,
	ZEN_FROM_NEAR_DRAM,
	ZEN_FROM_FAR_CCX,
	ZEN_FROM_FAR_DRAM,
	ZEN_SOURCES,
};

enum zen_tlb_level {
	ZEN_TLB_L1,
	ZEN_TLB_L2,
	ZEN_TLB_WALK,
};

struct zen_access {
	uint64_t linear;
	uint64_t physical;
	bool mapped; /* if not, as for a stray prefetch, nothing below is known */
	bool joined; /* the line was already on its way */
	bool op_cache_miss;
	bool modified;	  /* the line's state in the cache that had it, this core's L3 included */
	bool from_writer; /* that cache is another core's, which modified it */
	bool remote_node, remote_socket;
	uint8_t page_shift;
	uint8_t level;
	uint8_t tlb_level;
	uint8_t open_misses;
	uint16_t miss_cycles;
	uint16_t tlb_cycles;
};

/* An executed instruction, or a fused pair of them. */
struct zen_op {
	const struct zen_insn *insn;
	uint64_t rip;
	uint64_t target;
	unsigned int stall_cycles;
	unsigned int load_cycles; /* the part of them that its load took */
	bool loads, stores, taken, mispredicted;
	struct zen_access load, store;
};

/* The parts of a core. A set of tags is kept in order of last use. */

#define ZEN_WAYS 8
#define ZEN_L1_BYTES (32 * KiB)
#define ZEN_L2_BYTES (512 * KiB)
#define ZEN_L3_BYTES (8 * MiB)
#define ZEN_L3_WAYS 16
#define ZEN_OP_CACHE_BYTES (16 * KiB)
#define ZEN_SETS(bytes, ways) ((bytes) / ZEN_LINE_BYTES / (ways))

struct zen_caches {
	uint32_t data[ZEN_SETS(ZEN_L1_BYTES, ZEN_WAYS)][ZEN_WAYS];
	uint32_t code[ZEN_SETS(ZEN_L1_BYTES, ZEN_WAYS)][ZEN_WAYS];
	uint32_t ops[ZEN_SETS(ZEN_OP_CACHE_BYTES, ZEN_WAYS)][ZEN_WAYS];
	uint32_t l2[ZEN_SETS(ZEN_L2_BYTES, ZEN_WAYS)][ZEN_WAYS];
	struct {
		uint32_t line;
		uint64_t until; /* in instructions */
		uint8_t open;
		struct zen_access access;
	} last_miss;
};

#define ZEN_MOST_OPEN_MISSES 24

/* Loads whose misses overlap. */
struct zen_window {
	uint64_t opened;  /* in instructions */
	uint16_t cycles;  /* of the longest */
	uint16_t waiting; /* the registers whose values come from them */
	uint8_t misses;
};

struct zen_store_queue {
	uint64_t updated;    /* in instructions */
	unsigned int cycles; /* that it then needed to drain */
};

#define ZEN_MAX_CORES 13
#define ZEN_STREAKS 64

/* A run of stores to one line. Times are in instructions. */
struct zen_streak {
	uint32_t line, stores;
	uint64_t first, last;
	uint64_t taken; /* when a line of this slot last came from another core */
};

struct zen_tlb {
	uint32_t l1[64 / ZEN_WAYS][ZEN_WAYS];
	uint32_t l2[2048 / ZEN_WAYS][ZEN_WAYS];
};

struct zen_predictor {
	uint32_t history;
	uint8_t depth;
	uint8_t counters[16384];
	uint64_t targets[1024];
	uint64_t returns[32];
};

#define ZEN_UNITS 2
#define ZEN_LVT_ENTRIES 4

struct zen_unit {
	/* While counting, the counter is @limit - @left. Otherwise it is @count. */
	bool counting;
	int64_t left;
	uint32_t limit, count;
	uint8_t ops_to_tag; /* see zen_op_is_tagged() */
	bool nmi_shared;
	int64_t nmi_delay; /* in instructions; 0 if none is on its way */
};

#define ZEN_CORE_COUNTERS 6

struct zen_core_counter {
	uint64_t ctl, count;
	uint64_t source; /* the event's total when @count was last right */
};

struct zen_pmu {
	bool counting;
	uint64_t check_at; /* no counter overflows before the tally of cycles gets here */
	uint64_t global_ctl, global_status;
	struct zen_core_counter counters[ZEN_CORE_COUNTERS];
};

struct zen_power {
	bool halted;
	uint64_t ns, ticks; /* when @awake_ns and the tally of MPERF were last right */
	uint64_t awake_ns;
	uint64_t in_core, in_package;	      /* microjoules already added to their tallies */
	uint64_t core_offset, package_offset; /* of the registers from those tallies */
};

struct zen_clock {
	bool awake;
	int64_t ns;	 /* how far this CPU has come */
	uint64_t cycles; /* spent since then */
};

struct zen_cpu {
	X86CPU *x86;
	uint16_t holder; /* its core's bit in the directory */
	bool busy;	 /* a unit counts, or an NMI is on its way or being handled */
	uint64_t random;
	/* A row for each unit, and ZEN_BOTH for what belongs to neither. */
	uint64_t tallies[ZEN_UNITS + 1][ZEN_TALLY_COUNT];
	uint64_t baseline[ZEN_UNITS + 1][ZEN_TALLY_COUNT];

	/* The running block; @played of its instructions, up to @pc, have been through the model.
	 */
	const struct zen_block *block;
	unsigned int played;
	uint64_t pc;
	bool in_nmi;
	bool redirected; /* the next instruction needs a fetch of its own */
	uint64_t fetch_line;
	bool decoding; /* the last fetch missed the op cache */
	bool slept;    /* since the last Fetch sample */

	struct zen_unit units[ZEN_UNITS];
	struct zen_pmu pmu;
	uint64_t msrs[IBS_REGISTERS];
	uint32_t lvt[ZEN_LVT_ENTRIES];
	uint32_t apic_control;

	unsigned int socket, node, l3;
	uint32_t streamed_line;
	struct zen_streak streaks[ZEN_STREAKS];

	struct zen_tlb data_tlb, code_tlb;
	struct zen_caches caches;
	struct zen_window window;
	struct zen_store_queue store_queue;
	struct zen_predictor predictor;
	struct zen_power power;
	struct zen_clock clock;

	uint64_t *events; /* the row of @event_tallies for the running block */
	uint64_t event_tallies[ZEN_MODES][ZEN_EVENT_COUNT];
	uint64_t event_baseline[ZEN_MODES][ZEN_EVENT_COUNT];
	uint64_t last_store;
	unsigned int last_store_bytes;
	uint32_t streams[16]; /* by page, the last line that missed */
};

/* control.c */

extern uint32_t zen_switches[ZEN_SWITCH_COUNT];
#define zen_switch(name) qatomic_read(&zen_switches[ZEN_SWITCH_##name])
#define zen_tallied(cpu, row, name) ((cpu)->tallies[row][ZEN_TALLY_##name])
#define zen_counted(cpu, name) ((cpu)->events[ZEN_EVENT_##name])

void zen_control_add_properties(ObjectClass *class);
bool zen_control_serve(uint32_t request, uint32_t item, uint32_t value, uint64_t *result);

/* random.c */

void zen_random_seed(struct zen_cpu *cpu);
uint64_t zen_random(struct zen_cpu *cpu);
uint32_t zen_random_below(struct zen_cpu *cpu, uint32_t limit);
bool zen_one_in(struct zen_cpu *cpu, uint32_t times);
bool zen_percent(struct zen_cpu *cpu, uint32_t percent);
uint64_t zen_junk_address(struct zen_cpu *cpu);

/* core.c */

#define ZEN_MISPREDICTION_CYCLES 16

void zen_core_watch(void);
void zen_core_watch_all(void);
void zen_core_catch_up(struct zen_cpu *cpu);

/* cache.c, tlb.c, predictor.c */

bool zen_set_touch(uint32_t *set, unsigned int ways, uint32_t tag);
void zen_cache_describe(CPUCaches *description);
bool zen_cache_has(const struct zen_cpu *cpu, uint32_t line);
enum zen_level zen_cache_beyond_l2(uint32_t line);
void zen_cache_data(struct zen_cpu *cpu, struct zen_access *access, unsigned int flags);
void zen_cache_prefetch(struct zen_cpu *cpu, struct zen_access *access, uint32_t line,
			enum zen_level into);
void zen_cache_code(struct zen_cpu *cpu, struct zen_access *access);
void zen_tlb_translate(struct zen_cpu *cpu, struct zen_access *access, uint64_t linear, bool code);
unsigned int zen_page_size_code(const struct zen_access *access);
bool zen_predictor_misses(struct zen_predictor *predictor, const struct zen_op *op);

/* latency.c, window.c */

unsigned int zen_code_latency(struct zen_cpu *cpu, enum zen_level level);
unsigned int zen_data_latency(struct zen_cpu *cpu, const struct zen_access *access);
unsigned int zen_window_load(struct zen_cpu *cpu, const struct zen_insn *insn,
			     struct zen_access *access);
unsigned int zen_window_store(struct zen_cpu *cpu, const struct zen_insn *insn,
			      const struct zen_access *access);
void zen_window_follow(struct zen_window *window, const struct zen_insn *insn, bool missed);
void zen_window_expire(struct zen_cpu *cpu);
unsigned int zen_window_remaining(const struct zen_cpu *cpu);

/* coherence.c */

bool zen_line_is_ours(struct zen_cpu *cpu, uint32_t line, bool store);
void zen_line_acquire(struct zen_cpu *cpu, struct zen_access *access, uint32_t line, bool store);
void zen_line_flush(uint32_t line);

/* fabric.c */

#define ZEN_MAX_L3S 16

/* Who serves an L3 miss, in the order of the latency events' mask bits. */
enum zen_server {
	ZEN_NEAR_DRAM,
	ZEN_FAR_DRAM,
	ZEN_NEAR_CCX,
	ZEN_FAR_CCX,
	ZEN_SERVERS,
};

struct zen_l3_traffic {
	uint64_t hits, misses[ZEN_SERVERS], miss_cycles[ZEN_SERVERS];
};

extern struct zen_l3_traffic zen_l3_traffic[ZEN_MAX_L3S];

unsigned int zen_nodes_per_socket(const struct zen_cpu *cpu);
void zen_fabric_place(struct zen_cpu *cpu);
uint32_t zen_channel_mask(unsigned int node);
void zen_fabric_locate(const struct zen_cpu *cpu, struct zen_access *access, uint32_t line);
void zen_fabric_fill(struct zen_cpu *cpu, const struct zen_access *access, uint32_t line);
void zen_fabric_write(struct zen_cpu *cpu, uint32_t line, bool streaming);
void zen_fabric_run_devices(void);
uint64_t zen_channel_lines_for(unsigned int node, unsigned int channel, bool remote, bool write);
uint64_t zen_channel_lines(unsigned int node, unsigned int channel, bool write);
bool zen_fabric_report(unsigned int node, unsigned int channel, bool write, uint64_t *lines);

/* bank.c, bank_events.c */

enum zen_bank {
	ZEN_BANK_L3,
	ZEN_BANK_DF,
	ZEN_BANK_UMC,
};

struct zen_counter {
	enum zen_bank bank;
	unsigned int domain, channel;
	uint64_t ctl, count;
	uint64_t source; /* zen_counter_source() when @count was last right */
};

extern unsigned int zen_counters_enabled;

bool zen_has_banks(void);
unsigned int zen_df_counters(void);
unsigned int zen_umc_counters(unsigned int node);
void zen_banks_reset(void);
bool zen_counter_enabled(const struct zen_counter *counter);
uint64_t zen_counter_source(const struct zen_counter *counter);

/* floating.c, activity.c, pipeline.c, pmu_events.c, pmu.c */

enum zen_msr_result {
	ZEN_MSR_OTHER,
	ZEN_MSR_DONE,
	ZEN_MSR_FAULT,
};

void zen_floating_classify(struct zen_insn *insn, const uint8_t *start, const uint8_t *bytes);
void zen_activity_fetch(struct zen_cpu *cpu, const struct zen_access *access);
void zen_activity_op(struct zen_cpu *cpu, const struct zen_op *op);
void zen_activity_retire(struct zen_cpu *cpu, unsigned int end);
unsigned int zen_pipeline_width(void);
uint64_t zen_cycles_retiring(uint64_t ops, unsigned int least);
uint64_t zen_cycles_accessing(uint64_t accesses, unsigned int least);
uint64_t zen_event_total(const uint64_t *tallies, enum zen_event event);
unsigned int zen_pmu_event_code(uint64_t ctl);
uint64_t zen_pmu_source(const struct zen_cpu *cpu, enum zen_mode mode, uint64_t ctl, bool merged);
void zen_pmu_reset(struct zen_cpu *cpu);
void zen_pmu_update(struct zen_cpu *cpu);
uint64_t zen_pmu_read(struct zen_cpu *cpu, unsigned int index);
enum zen_msr_result zen_pmu_msr(struct zen_cpu *cpu, uint32_t msr, uint64_t *value, bool write);

/* clock.c */

void zen_clock_slow_down(unsigned int divisor);
bool zen_clock_is_modelled(void);
void zen_clock_set_mhz(unsigned int mhz);
void zen_clock_set_halted(struct zen_cpu *cpu, bool halted);
void zen_clock_spend(struct zen_cpu *cpu, uint64_t cycles);

/* power.c */

unsigned int zen_clock_percent(const struct zen_cpu *cpu);
void zen_power_set_halted(struct zen_cpu *cpu, bool halted);
void zen_power_update(void);
void zen_power_start(struct zen_cpu *cpu);
void zen_power_approach_wrap(void);
enum zen_msr_result zen_power_msr(struct zen_cpu *cpu, uint32_t msr, uint64_t *value, bool write);

/* unit.c */

void zen_unit_reset(struct zen_cpu *cpu, enum zen_unit_kind kind);
uint64_t zen_unit_read(struct zen_cpu *cpu, enum zen_unit_kind kind);
void zen_unit_write(struct zen_cpu *cpu, enum zen_unit_kind kind, uint64_t ctl);
void zen_unit_write_ctl2(struct zen_cpu *cpu, enum zen_unit_kind kind, uint64_t ctl2);
void zen_unit_restart(struct zen_cpu *cpu, enum zen_unit_kind kind, uint32_t count);
void zen_unit_latch(struct zen_cpu *cpu, enum zen_unit_kind kind, uint32_t count);

/* op.c, op_data.c, fetch.c */

bool zen_op_is_tagged(struct zen_cpu *cpu);
void zen_op_flush(struct zen_cpu *cpu);
void zen_op_retire(struct zen_cpu *cpu, struct zen_op *op);
void zen_op_describe_access(struct zen_cpu *cpu, const struct zen_op *op);
void zen_fetch_finish(struct zen_cpu *cpu, const struct zen_access *access);

/* defect.c */

uint64_t zen_defect_control(enum ibs_register which, uint64_t value);
void zen_defect_sample(uint64_t *msrs);

/* nmi.c, apic.c */

void zen_nmi_send(struct zen_cpu *cpu, enum zen_unit_kind kind);
void zen_nmi_advance(struct zen_cpu *cpu, unsigned int instructions);
void zen_nmi_halt(struct zen_cpu *cpu);
void zen_apic_reset(struct zen_cpu *cpu);
bool zen_apic_interrupt(struct zen_cpu *cpu);
void zen_apic_counter_interrupt(struct zen_cpu *cpu);

#endif
