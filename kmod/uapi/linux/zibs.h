/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The ABI of zibs.ko. It only grows: numbers keep their meaning and structures gain members at
 * their end. No structure has padding, so 32-bit programs see the same layouts.
 * Documentation/reference/abi.md walks through a session.
 */
#ifndef _UAPI_LINUX_ZIBS_H
#define _UAPI_LINUX_ZIBS_H

#include <linux/types.h>

#define ZIBS_ABI_VERSION 1

/* An open file of this device is a session. It ends with the last close and munmap. */
#define ZIBS_DEVICE_NAME "zibs"

#define ZIBS_GENL_NAME "zibs"
#define ZIBS_GENL_VERSION 1

enum zibs_unit_kind {
	ZIBS_UNIT_OP,
	ZIBS_UNIT_FETCH,
};

#define ZIBS_UNIT_KINDS 2 /* those that have a place in struct zibs_ring_status */

/* Request attributes, then those of the reply. All but GET_INFO need CAP_PERFMON. */
enum zibs_cmd {
	/* -> ABI_VERSION, HARDWARE, CAPS, PERF_DRIVER */
	ZIBS_CMD_GET_INFO = 1,
	/* UNIT, [CPUS] -> HOLDER, and for a unit in use CPU, and for a session PID, COMM */
	ZIBS_CMD_GET_HOLDER,
	/*
	 * SESSION, OP and/or FETCH, RING_BYTES, [CPUS, FLAGS, WAKEUP_BYTES, BUDGET, STACK_BYTES,
	 * FORCE] -> CPUS, FLAGS
	 */
	ZIBS_CMD_CONFIGURE,
	/* SESSION, one of PID, TID and CGROUP_FD. Before the first START; with none, all tasks. */
	ZIBS_CMD_ADD_TARGET,
	/* SESSION, [FORCE] */
	ZIBS_CMD_START,
	/* SESSION. On return the rings and totals are final, until the next START. */
	ZIBS_CMD_STOP,
	/*
	 * SESSION, RING_BYTES, INTERVAL_US, COUNTER..., [COUNTER_PMU_TYPE...] -> BANKS
	 * In place of CONFIGURE: the session counts, and its readings go to the ring of CPU 0.
	 */
	ZIBS_CMD_CONFIGURE_COUNTERS,
};

enum zibs_attr {
	ZIBS_A_SESSION = 1, /* u32: the session's file descriptor */
	ZIBS_A_ABI_VERSION, /* u32 */
	ZIBS_A_HARDWARE,    /* u32: enum zibs_hardware */
	ZIBS_A_CAPS,	    /* u32: CPUID 0x8000001B EAX, or 0 without IBS */
	ZIBS_A_PERF_DRIVER, /* flag: perf drives IBS too, so ZIBS_UNIT_A_PMU_TYPE is needed */
	ZIBS_A_UNIT,	    /* u32: enum zibs_unit_kind */
	ZIBS_A_HOLDER,	    /* u32: enum zibs_holder */
	ZIBS_A_CPU,	    /* u32 */
	ZIBS_A_PID,   /* u32: a process with all its threads and descendants, present and future */
	ZIBS_A_COMM,  /* string */
	ZIBS_A_OP,    /* nest: enum zibs_unit_attr */
	ZIBS_A_FETCH, /* nest: enum zibs_unit_attr */
	ZIBS_A_CPUS,  /* binary: CPU n is bit n % 8 of byte n / 8; default: all that are present */
	ZIBS_A_FLAGS, /* u32: ZIBS_SESSION_* */
	ZIBS_A_RING_BYTES,   /* u32: per CPU; a power of two */
	ZIBS_A_WAKEUP_BYTES, /* u32: unread bytes at which poll reports input; default: a quarter */
	ZIBS_A_BUDGET,	     /* u32: thousandths of each CPU's time that NMIs may take */
	ZIBS_A_TID,	     /* u32: one thread alone */
	ZIBS_A_CGROUP_FD,    /* u32: an open cgroup v2 directory, with all below it */
	ZIBS_A_FORCE,	    /* flag: take a unit that is armed (START) or unannounced (CONFIGURE) */
	ZIBS_A_INTERVAL_US, /* u32: between readings */
	ZIBS_A_COUNTER,	    /* nest, repeated: enum zibs_counter_attr */
	ZIBS_A_COUNTER_PMU_TYPE, /* u32, repeated: of amd_l3, amd_df, each amd_umc_N by rising N */
	ZIBS_A_BANKS,		 /* u32: readings in each tick */
	ZIBS_A_STACK_BYTES,	 /* u32: copy up to so much user stack, in place of walking it */
};

/* A bank is one set of counters. Every bank of a kind counts all the session's events of it. */
enum zibs_bank_kind {
	ZIBS_BANK_L3,  /* one per L3 cache */
	ZIBS_BANK_DF,  /* one per AMD node */
	ZIBS_BANK_UMC, /* one per active memory controller */
};

/* L3 events count all slices, cores and threads. */
enum zibs_counter_attr {
	ZIBS_COUNTER_A_BANK = 1, /* u32: enum zibs_bank_kind */
	ZIBS_COUNTER_A_EVENT,	 /* u32: the event's number, its bits together */
	ZIBS_COUNTER_A_MASK,	 /* u32: the unit mask, its bits together; for a UMC, RdWrMask */
	ZIBS_COUNTER_A_SLICE_ID, /* u32: L3 from Zen 3 */
};

enum zibs_unit_attr {
	ZIBS_UNIT_A_PERIOD = 1,	 /* u32: mean ops, cycles or fetches between samples */
	ZIBS_UNIT_A_RATE,	 /* u32: steer the period to so many samples a second and CPU */
	ZIBS_UNIT_A_FLAGS,	 /* u32: ZIBS_UNIT_F_* */
	ZIBS_UNIT_A_MIN_LATENCY, /* u32: cycles; Op keeps slower loads, Fetch fetches this slow */
	ZIBS_UNIT_A_PMU_TYPE,	 /* u32: the "type" of ibs_op or ibs_fetch in sysfs */
};

enum zibs_hardware {
	ZIBS_HARDWARE_READY,
	ZIBS_HARDWARE_ABSENT,	    /* CPUID announces no IBS */
	ZIBS_HARDWARE_NO_INTERRUPT, /* firmware gave IBS no interrupt vector table entry */
	ZIBS_HARDWARE_TOO_OLD,	    /* IBS from before Zen */
};

enum zibs_holder {
	ZIBS_HOLDER_NONE,
	ZIBS_HOLDER_SESSION,
	ZIBS_HOLDER_OTHER, /* perf, or another driver */
};

#define ZIBS_SESSION_USER_ONLY (1U << 0) /* no kernel sample, and no kernel address anywhere */
#define ZIBS_SESSION_KERNEL_ONLY (1U << 1)
#define ZIBS_SESSION_RAW (1U << 2)	/* every register as read, valid or not */
#define ZIBS_SESSION_NO_PHYS (1U << 3)	/* no physical address; lockdown adds it and USER_ONLY */
#define ZIBS_SESSION_STACKS (1U << 4)	/* a ZIBS_RECORD_STACK follows each sample */
#define ZIBS_SESSION_WALK_TOO (1U << 5) /* with STACK_BYTES: follow frame pointers as well */

#define ZIBS_UNIT_F_COUNT_CYCLES (1U << 0) /* Op */
#define ZIBS_UNIT_F_NO_RANDOM (1U << 1)
#define ZIBS_UNIT_F_L3_MISS (1U << 2)
#define ZIBS_UNIT_F_STREAMING_STORES (1U << 3) /* Op */

#define ZIBS_PERIOD_STEP 16
#define ZIBS_OP_PERIOD_MIN 144
#define ZIBS_OP_PERIOD_MAX 134217712
#define ZIBS_FETCH_PERIOD_MIN 16
#define ZIBS_FETCH_PERIOD_MAX 1048560
#define ZIBS_RATE_MAX 100000
#define ZIBS_LATENCY_MIN 128
#define ZIBS_OP_LATENCY_MAX 2048
#define ZIBS_FETCH_LATENCY_MAX 1920
#define ZIBS_BUDGET_DEFAULT 100
#define ZIBS_BUDGET_MAX 250
#define ZIBS_SESSIONS_MAX 1024	   /* open on the machine */
#define ZIBS_UNIT_SESSIONS_MAX 128 /* running on one unit of one CPU */
#define ZIBS_INTERVAL_US_MIN 1000
#define ZIBS_INTERVAL_US_MAX 60000000
#define ZIBS_BANK_EVENTS_MAX 64
#define ZIBS_COUNTER_PMU_TYPES_MAX 128
#define ZIBS_STACK_FRAMES_MAX 127  /* for the kernel and the user each */
#define ZIBS_STACK_BYTES_MAX 65528 /* and a multiple of 8 */
#define ZIBS_RING_BYTES_MIN (1U << 12)
#define ZIBS_RING_BYTES_MAX (1U << 28)

/*
 * Each CPU of a session has two MAP_SHARED mappings:
 *
 *   ZIBS_MMAP_RING(cpu)  read-only  one page of struct zibs_ring_status, then the data twice over,
 *                                   so that a record that wraps is contiguous
 *   ZIBS_MMAP_TAIL(cpu)  writable   one page of struct zibs_ring_tail
 *
 * head and tail count bytes and never wrap; a record lies at (tail & (data_bytes - 1)).
 *
 *   module                                reader
 *   (A) load-acquire tail  <---------.    (C) load-acquire head   <--.
 *       write the record             |        read the records       |
 *   (B) store-release head  --.      '--- (D) store-release tail     |
 *                             '--------------------------------------'
 */
#define ZIBS_PAGE_BYTES 4096
#define ZIBS_MMAP_RING(cpu) ((__u64)(cpu) << 32)
#define ZIBS_MMAP_TAIL(cpu) (ZIBS_MMAP_RING(cpu) | (1ULL << 31))
#define ZIBS_MMAP_RING_BYTES(data_bytes) (ZIBS_PAGE_BYTES + 2 * (__u64)(data_bytes))

struct zibs_ring_tail {
	__u64 tail;
};

/* Why a sample that the hardware latched was not delivered. */
enum zibs_loss_cause {
	ZIBS_LOSS_RING_FULL,
	ZIBS_LOSS_BAD_TAIL,   /* the reader's tail made no sense */
	ZIBS_LOSS_STALL,      /* its NMI never came, or may not have, so its time is unknown */
	ZIBS_LOSS_START_STOP, /* latched while the unit was being started or stopped */
	ZIBS_LOSS_FOREIGN,    /* taken by another driver, or with another's settings */
	ZIBS_LOSS_ERRATUM,    /* the hardware is known to have filled it wrongly */
};

/* Why a unit did not sample for a while. */
enum zibs_gap_cause {
	ZIBS_GAP_THROTTLE, /* the CPU's budget was spent */
	ZIBS_GAP_STALL,	   /* a latched sample raised no NMI */
	ZIBS_GAP_OFFLINE,
	ZIBS_GAP_SUSPEND,
	ZIBS_GAP_FOREIGN,  /* another driver wrote to the unit, or held it */
	ZIBS_GAP_FOLLOW,   /* the target came to a CPU that had to be armed first */
	ZIBS_GAP_LOCKDOWN, /* the kernel was locked down, which ends a session that it forbids */
};

#define ZIBS_CAUSE_SLOTS 12

/* Every sample that software could see is in delivered, filtered or one of lost[]. */
struct zibs_unit_totals {
	__u64 delivered;
	__u64 filtered;	     /* another task's, unwanted, or one more than the rate needs */
	__u64 nmi_ns;	     /* in NMI handlers, without the CPU's entry and exit */
	__u64 nmi_ns_others; /* the part of nmi_ns that interrupted tasks outside the target */
	__u64 empty_nmis;    /* claimed though no sample was there */
	__u64 reserved[7];
	__u64 lost[ZIBS_CAUSE_SLOTS]; /* by enum zibs_loss_cause */
	__u64 gaps[ZIBS_CAUSE_SLOTS]; /* by enum zibs_gap_cause */
	__u64 gap_ns[ZIBS_CAUSE_SLOTS];
};

struct zibs_ring_gap {
	__u64 start_ns;
	__u64 end_ns;
	__u32 unit;  /* enum zibs_unit_kind */
	__u32 cause; /* enum zibs_gap_cause */
};

#define ZIBS_GAP_LOG_ENTRIES 64

struct zibs_ring_status {
	__u32 abi_version;
	__u32 cpu;
	__u64 data_bytes;
	__u64 reserved0[6];
	__u64 head;
	/*
	 * Gaps that have ended; number n is at gap_log[n % ZIBS_GAP_LOG_ENTRIES]. It is stored with
	 * release after the entry. A copy of entry n is good if gap_count, read again afterwards,
	 * is below n + ZIBS_GAP_LOG_ENTRIES. The totals cover the entries that a reader missed.
	 */
	__u64 gap_count;
	__u64 reserved1[6];
	struct zibs_unit_totals totals[ZIBS_UNIT_KINDS];
	struct zibs_ring_gap gap_log[ZIBS_GAP_LOG_ENTRIES];
};

enum zibs_record_type {
	ZIBS_RECORD_OP = 1,
	ZIBS_RECORD_FETCH,
	ZIBS_RECORD_READING,
	ZIBS_RECORD_STACK,
};

#define ZIBS_RECORD_F_GUEST (1U << 0)	 /* a KVM guest was running: addresses may be the guest's */
#define ZIBS_RECORD_F_SCRUBBED (1U << 1) /* an address was withheld: it is not in reg_mask */

/* Readers skip types that they do not know, and bytes past the members that they know. */
struct zibs_record_header {
	__u16 type;
	__u16 flags;
	__u32 size; /* of the whole record; a multiple of 8 */
};

enum zibs_op_reg {
	ZIBS_OP_CTL,
	ZIBS_OP_RIP,
	ZIBS_OP_DATA,
	ZIBS_OP_DATA2,
	ZIBS_OP_DATA3,
	ZIBS_OP_LIN_ADDR,
	ZIBS_OP_PHYS_ADDR,
	ZIBS_OP_BR_TARGET,
};

enum zibs_fetch_reg {
	ZIBS_FETCH_CTL,
	ZIBS_FETCH_LIN_ADDR,
	ZIBS_FETCH_PHYS_ADDR,
	ZIBS_FETCH_EXTD_CTL,
};

#define ZIBS_RECORD_REGS 8

struct zibs_record_sample {
	struct zibs_record_header header;
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u32 pid; /* in the pid namespace that opened the session; 0 for idle and for outsiders */
	__u32 tid;
	__u32 period;		      /* what this sample stands for */
	__u32 reg_mask;		      /* bit n: regs[n] was read. The others are 0. */
	__u64 interrupted_ip;	      /* where the NMI landed, past the sampled op; 0 if withheld */
	__u64 regs[ZIBS_RECORD_REGS]; /* by enum zibs_op_reg or enum zibs_fetch_reg */
};

/* The kernel's frames stop short of its entry. */
#define ZIBS_STACK_F_KERNEL_CUT (1U << 0)
/* The user's frames or the copy reached their limit, or the user's registers were not to be had. */
#define ZIBS_STACK_F_USER_CUT (1U << 1)

#define ZIBS_STACK_USER_REGS 17

/*
 * The stack where the NMI landed. It comes straight after its sample, and the head passes both at
 * once. Frames go from the inside out: where that mode was interrupted, then return addresses.
 */
struct zibs_record_stack {
	struct zibs_record_header header; /* flags: ZIBS_STACK_F_* */
	__u16 kernel_count;
	__u16 user_count; /* 0 with STACK_BYTES, unless WALK_TOO is set */
	__u16 reg_count;  /* with STACK_BYTES: rax to r15 in DWARF's order, then rip; or 0 */
	__u16 copy_bytes; /* from the user's stack pointer up */
	/* Those four, in that order. This record does not grow. */
	__u64 words[];
};

/* A ring must hold two samples with stacks of this size. A sample is lost unless there is room. */
#define ZIBS_STACK_RECORD_ROOM(stack_bytes)                                         \
	(sizeof(struct zibs_record_stack) + sizeof(__u64) * ZIBS_STACK_FRAMES_MAX + \
	 ((stack_bytes) ? sizeof(__u64) * ZIBS_STACK_USER_REGS + (stack_bytes) :    \
			  sizeof(__u64) * ZIBS_STACK_FRAMES_MAX))
/* What a session with these flags needs beyond that. */
#define ZIBS_STACK_WALK_ROOM(flags) \
	(ZIBS_SESSION_WALK_TOO & (flags) ? sizeof(__u64) * ZIBS_STACK_FRAMES_MAX : 0)

/*
 * Totals since START, so a later reading makes up for one that was lost. Between two readings the
 * estimate is d(count) * d(enabled_ns) / d(running_ns); there is none if running_ns stood still or
 * spoiled moved.
 */
struct zibs_counter_value {
	__u64 count;
	__u64 running_ns;
	__u32 spoiled; /* moves when a stretch is dropped: another tool wrote, or a UMC saturated */
	__u32 reserved;
};

/*
 * One bank. Each writes one at START (tick 0, all zero), every interval, and at STOP. The ring's
 * totals[0] counts them as delivered or lost.
 */
struct zibs_record_reading {
	struct zibs_record_header header;
	__u64 time_ns; /* CLOCK_MONOTONIC */
	__u64 enabled_ns;
	__u32 tick;
	__u32 bank;   /* enum zibs_bank_kind */
	__u32 domain; /* the AMD node; for an L3, the APIC id less the bits that its threads vary */
	__u32 channel; /* for a UMC, its bit in CPUID's mask of the node's active ones; else 0 */
	__u32 cpu;     /* one of the domain, which places it in the machine */
	__u32 value_count;
	/* The session's events of this bank's kind, in the order given. More than the bank has
	 * counters take turns, in groups of that many. This record does not grow. */
	struct zibs_counter_value values[];
};

#endif
