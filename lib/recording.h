/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What sources produce, files hold and readers give back. */
#ifndef ZIBS_RECORDING_H
#define ZIBS_RECORDING_H

#include <linux/zibs.h>
#include <zibs.h>

#include "lib/cpu/cpu.h"

#define ZIBS_UNKNOWN UINT64_MAX /* a total that the source cannot give */
#define ZIBS_ANY_CPU UINT32_MAX /* in totals and gaps that the source does not give by CPU */
/* A cause beside the module's: a perf.data counts such samples without saying why. */
#define ZIBS_LOSS_UNEXPLAINED (ZIBS_CAUSE_SLOTS - 1)
/* Likewise: perf stopped sampling a process because it ran a set-uid program. */
#define ZIBS_GAP_PRIVILEGE (ZIBS_CAUSE_SLOTS - 1)

enum zibs_event_kind {
	ZIBS_EVENT_OP,
	ZIBS_EVENT_FETCH,
	ZIBS_EVENT_TIMER, /* its period is in nanoseconds */
	ZIBS_EVENT_OTHER,
	ZIBS_EVENT_WALL, /* all of a thread's time, on the CPU and off it; see lib/decode/wall.h */
};

/* Among an event's flags: its samples land some instructions after whatever caused them. */
#define ZIBS_EVENT_IMPRECISE (1U << 31)
/* Of a ZIBS_EVENT_OTHER: IBS took its samples, but perf was not asked to keep the registers. */
#define ZIBS_EVENT_THROUGH_IBS (1U << 30)
/* With ZIBS_SAMPLER_STACKS: the source copies the user's stack, but only the frames are stored. */
#define ZIBS_EVENT_UNWOUND (1U << 29)
/* Of a timer that nobody named, taken beside IBS Op: see zibs_recording_timer(). */
#define ZIBS_EVENT_BESIDE (1U << 28)
/* Either of these gives the recorder copies to unwind. */
#define ZIBS_EVENT_COPIES (ZIBS_EVENT_UNWOUND | ZIBS_SAMPLER_STACK_COPY)
/* The recorder tracked the heap, so its samples may have allocations. */
#define ZIBS_EVENT_ALLOCATIONS (1U << 25)
/* Its samples have payloads, which its payload_fields describe. */
#define ZIBS_EVENT_PAYLOADS (1U << 24)
/* A probe in a program's code. The command brings the source for it. */
#define ZIBS_EVENT_PROBE (1U << 23)

#define ZIBS_PAYLOAD_FIELDS_MAX 32

enum zibs_payload_type {
	ZIBS_PAYLOAD_UNSIGNED,
	ZIBS_PAYLOAD_SIGNED,
	ZIBS_PAYLOAD_ADDRESS,
	ZIBS_PAYLOAD_TEXT,
	/* 16 bits each give a text's offset and size. The offset counts from the payload's start,
	 */
	ZIBS_PAYLOAD_TEXT_AT,
	ZIBS_PAYLOAD_TEXT_AFTER, /* or from the end of this field. */
	ZIBS_PAYLOAD_TYPES,
};

/* A tracepoint's field, or a value that a probe reads. */
struct zibs_payload_field {
	char name[40];
	uint8_t type; /* an enum zibs_payload_type */
	uint16_t offset;
	uint16_t size;
};

struct zibs_event {
	const struct zibs_recording *recording;
	uint32_t index; /* in the recording's events */
	enum zibs_event_kind kind;
	char name[128];
	uint32_t flags;	 /* the ZIBS_SAMPLER_* in force, also those that zibs had to add */
	uint64_t period; /* 0 if it follows a rate */
	uint32_t rate_hz;
	uint32_t min_latency_cycles;
	char caveat[256]; /* a sentence on what its samples leave out, or empty */
	uint32_t payload_field_count;
	struct zibs_payload_field payload_fields[ZIBS_PAYLOAD_FIELDS_MAX];
};

static inline bool zibs_event_is_ibs(const struct zibs_event *event)
{
	return event->kind == ZIBS_EVENT_OP || event->kind == ZIBS_EVENT_FETCH;
}

/* Whether the hardware kept only some outcomes, so that the samples are no fair draw. */
static inline bool zibs_event_is_filtered(const struct zibs_event *event)
{
	return event->flags & (ZIBS_SAMPLER_L3_MISS | ZIBS_SAMPLER_STREAMING_STORES) ||
	       event->min_latency_cycles;
}

struct zibs_recording {
	enum zibs_source source;
	struct zibs_cpu cpu;
	struct zibs_topology topology;
	char hostname[65];
	char kernel_release[65];
	char zibs_version[32];
	char target[512];	 /* in words, such as the command line */
	uint64_t wall_offset_ns; /* add to a time to get CLOCK_REALTIME */
	uint32_t event_count;
	struct zibs_event *events;
};

/*
 * The timer of a default recording, or NULL. It is the second event, and tells the time of the code
 * that the first, IBS Op, explains. It is no event of its own: its samples count in no total, and
 * only those who ask for them get them.
 */
static inline const struct zibs_event *zibs_recording_timer(const struct zibs_recording *recording)
{
	const struct zibs_event *events = recording->events;

	if (recording->event_count < 2 || events[0].kind != ZIBS_EVENT_OP ||
	    events[1].kind != ZIBS_EVENT_TIMER || !(events[1].flags & ZIBS_EVENT_BESIDE))
		return NULL;
	return &events[1];
}

static inline bool zibs_event_is_beside(const struct zibs_event *event)
{
	return event->flags & ZIBS_EVENT_BESIDE && event == zibs_recording_timer(event->recording);
}

/* How many events remain if that timer is dropped. It can be only if no event follows it. */
static inline uint32_t zibs_recording_untimed_count(const struct zibs_recording *recording)
{
	return recording->event_count == 2 && zibs_recording_timer(recording) ?
		       1 :
		       recording->event_count;
}

#define ZIBS_SAMPLE_NO_IP (1U << 0)
#define ZIBS_SAMPLE_KERNEL (1U << 1)
#define ZIBS_SAMPLE_GUEST (1U << 2) /* never symbolised */
#define ZIBS_SAMPLE_NO_TIME (1U << 3)
#define ZIBS_SAMPLE_NO_CPU (1U << 4)
#define ZIBS_SAMPLE_NO_TASK (1U << 5)
/* In a perf.data: its address and its privilege level disagree, so it belongs to no binary. */
#define ZIBS_SAMPLE_CONTRARY (1U << 6)

/* Beside ZIBS_STACK_F_*: the recorder has unwound its copy, and the bits above say why it is cut.
 */
#define ZIBS_STACK_UNWOUND (1U << 2)
#define ZIBS_STACK_CAUSE_SHIFT 3

/*
 * The stack when the interrupt landed, which for IBS is some way past the sampled op. In each part
 * of @frames the first is where that mode was interrupted, and the rest are return addresses.
 */
struct zibs_stack {
	const uint64_t *frames; /* innermost first: the kernel's, then the user's */
	const uint64_t *regs;	/* NULL, or ZIBS_STACK_USER_REGS; with @copy, what to unwind */
	const uint8_t *copy;	/* of the user's stack, from its stack pointer up */
	uint32_t copy_bytes;
	uint16_t kernel_count;
	uint16_t user_count;
	uint16_t flags; /* ZIBS_STACK_F_* */
};

struct zibs_payload {
	const uint8_t *bytes;
	uint32_t size;
	uint32_t missing; /* bit n: the event's field n could not be read */
};

#define ZIBS_ALLOCATION_FRAMES_MAX 64

/* The heap block that holds a sample's data address, and the call that allocated it. */
struct zibs_allocation {
	uint64_t start;
	uint64_t size;
	const uint64_t *frames; /* return addresses, innermost first; at least one */
	uint64_t mapped_ns;	/* when the frames' code was mapped; it may be unloaded since */
	uint32_t frame_count;
	bool cut; /* outer frames are missing */
};

struct zibs_sample {
	const struct zibs_event *event;
	const struct zibs_stack *stack; /* NULL if it has none; it lives as long as the sample */
	const struct zibs_payload *payload;	  /* likewise */
	const struct zibs_allocation *allocation; /* likewise */
	uint64_t time_ns;
	uint64_t ip;	 /* for IBS the sampled address, never the interrupt's */
	uint64_t period; /* 0 if unknown */
	uint32_t cpu;
	uint32_t pid;
	uint32_t tid;
	uint16_t flags;			 /* ZIBS_SAMPLE_* */
	uint16_t reg_mask;		 /* bit n: regs[n] is there. The others are 0. */
	uint64_t regs[ZIBS_RECORD_REGS]; /* by enum zibs_op_reg or enum zibs_fetch_reg */
};

#define ZIBS_KERNEL_PID UINT32_MAX
#define ZIBS_EVERY_PID 0	   /* in a loss */
#define ZIBS_HOLE_NAME "[unknown]" /* of a mapping that only hides what was there before */
#define ZIBS_BUILD_ID_MAX 32

/* Enough to find a binary again and to know that it is the same one. */
struct zibs_binary {
	/* A path, or "[kernel]", "[vdso]", "[heap]", "[stack]", "[anon]", or a module: "[ext4]". */
	const char *name;
	bool kernel;	       /* the kernel or one of its modules */
	uint8_t build_id_size; /* 0 if it has none, or it could not be read */
	uint8_t build_id[ZIBS_BUILD_ID_MAX];
	/* For a binary without a build id; 0 where unknown. */
	uint64_t inode;
	uint64_t file_size;
	uint64_t mtime_ns;
	bool shared; /* data under MAP_SHARED; without a file it is "[shared]" or "[sysv]" */
};

enum zibs_sideband_kind {
	ZIBS_SIDEBAND_MAP,  /* overrides what was mapped there before */
	ZIBS_SIDEBAND_FORK, /* a thread if pid == parent_pid; else the mappings are inherited */
	ZIBS_SIDEBAND_EXEC, /* drops the process's mappings, and names it */
	ZIBS_SIDEBAND_COMM, /* an empty name, here and in an exec, is one that is not known */
	/*
	 * Records may be missing. From its time on, no mapping holds that was told up to its end,
	 * but for the kernel's and those of zibs_mapping_lasts(). With ZIBS_EVERY_PID, no name
	 * does.
	 */
	ZIBS_SIDEBAND_LOSS,
};

struct zibs_sideband {
	enum zibs_sideband_kind kind;
	uint64_t time_ns; /* 0 for what was there before the recording */
	uint32_t pid;	  /* ZIBS_KERNEL_PID for the kernel's mappings */
	uint32_t tid;
	union {
		/* "[kernel]" starts at _text and a module at its base, each with offset 0. */
		struct {
			uint64_t start;
			uint64_t size;
			uint64_t offset;
			bool executable;
			struct zibs_binary binary;
		} map;
		struct {
			uint32_t parent_pid;
			uint32_t parent_tid;
		} fork;
		struct {
			uint64_t end_ns; /* for one process, the same as time_ns */
		} loss;
		char comm[16];
	};
};

struct zibs_gap {
	uint32_t event;
	uint32_t cpu;
	enum zibs_gap_cause cause;
	uint64_t start_ns;
	uint64_t end_ns;
};

/* Running totals of one event on one CPU; a member may be ZIBS_UNKNOWN. Later ones replace them. */
struct zibs_cpu_totals {
	uint32_t event;
	uint32_t cpu;
	struct zibs_unit_totals totals;
};

/* Running too. */
struct zibs_run_totals {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t sideband_lost; /* records; ZIBS_UNKNOWN if some were, but are not counted */
};

/* Data that a recording holds for others; the library does not look inside. */
enum zibs_attachment {
	ZIBS_ATTACHMENT_NAMES = 1,
	ZIBS_ATTACHMENT_USAGE,
	ZIBS_ATTACHMENT_REGIONS,
	ZIBS_ATTACHMENT_RANK,
	ZIBS_ATTACHMENT_KINDS,
};

/* Where a source pours what it has. Any member may be NULL; a non-zero return is passed on. */
struct zibs_sink {
	zibs_sample_fn sample;
	int (*sideband)(const struct zibs_sideband *sideband, void *arg);
	int (*gap)(const struct zibs_gap *gap, void *arg);
	int (*cpu_totals)(const struct zibs_cpu_totals *totals, void *arg);
	int (*run_totals)(const struct zibs_run_totals *totals, void *arg);
	void *arg;
	/* A cheaper way than @sample for several that have no stacks. It takes them all, or fails.
	 */
	int (*samples)(const struct zibs_sample *samples, size_t count, void *arg);
};

#endif
