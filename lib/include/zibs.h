/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * libzibs: identify an AMD CPU, sample it, and write, read and decode the samples.
 *
 * The library never prints or exits and has no global state. A handle belongs to one thread at a
 * time. A function that can fail returns -errno and, where it takes a struct zibs_error (which may
 * be NULL), explains there. Every _destroy() and _close() accepts NULL. Option structures start
 * with their size, and zero means the default for every other member, present and future.
 *
 * Everything here is permanent. An enumeration may gain values at its end, so expect unknown ones.
 */
#ifndef ZIBS_H
#define ZIBS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ZIBS_API __attribute__((visibility("default")))

ZIBS_API const char *zibs_version(void);

/* Two phrases for a person. They may quote paths and process names, unescaped. */
struct zibs_error {
	char cause[512];
	char remedy[512];
};

/* ---- CPUs ---- */

struct zibs_cpu;

enum zibs_ibs_status {
	ZIBS_IBS_PRESENT,
	ZIBS_IBS_NOT_AMD,
	ZIBS_IBS_HIDDEN_BY_HYPERVISOR,
	ZIBS_IBS_HIDDEN_BY_FIRMWARE,
	ZIBS_IBS_ABSENT,
};

enum zibs_feature {
	ZIBS_FEATURE_OP,
	ZIBS_FEATURE_FETCH,
	ZIBS_FEATURE_L3_MISS_FILTER,
	ZIBS_FEATURE_LOAD_LATENCY_FILTER,
	ZIBS_FEATURE_FETCH_LATENCY_FILTER,
	ZIBS_FEATURE_PRIVILEGE_FILTER, /* in hardware; software stands in elsewhere */
	ZIBS_FEATURE_STREAMING_STORE_FILTER,
};

/* The CPU that this runs on, or one named like "zen4", "milan" or "19h/21h" (family, model). */
ZIBS_API int zibs_cpu_detect(struct zibs_cpu **ret);
ZIBS_API int zibs_cpu_from_name(const char *name, struct zibs_cpu **ret, struct zibs_error *err);
ZIBS_API void zibs_cpu_destroy(struct zibs_cpu *cpu);

/* Strings live as long as @cpu. The generation reads like "zen4"; NULL for an unknown one. */
ZIBS_API const char *zibs_cpu_brand(const struct zibs_cpu *cpu);
ZIBS_API const char *zibs_cpu_generation(const struct zibs_cpu *cpu);
ZIBS_API bool zibs_cpu_has(const struct zibs_cpu *cpu, enum zibs_feature feature);
/* Unless IBS is present, @err says why not. */
ZIBS_API enum zibs_ibs_status zibs_cpu_ibs_status(const struct zibs_cpu *cpu,
						  struct zibs_error *err);

/* ---- Samples and their fields ---- */

struct zibs_sample;

/* Documentation/reference/fields.md defines each. New ones are added at the end. */
enum zibs_field {
	ZIBS_FIELD_TIME,
	ZIBS_FIELD_PERIOD,
	ZIBS_FIELD_CPU,
	ZIBS_FIELD_CORE,
	ZIBS_FIELD_CCX,
	ZIBS_FIELD_NODE,
	ZIBS_FIELD_SOCKET,
	ZIBS_FIELD_PID,
	ZIBS_FIELD_TID,
	ZIBS_FIELD_IP,
	ZIBS_FIELD_KERNEL,
	ZIBS_FIELD_GUEST,
	ZIBS_FIELD_LOAD,
	ZIBS_FIELD_STORE,
	ZIBS_FIELD_DATA_ADDR,
	ZIBS_FIELD_PHYS_ADDR,
	ZIBS_FIELD_WIDTH,
	ZIBS_FIELD_L1_MISS,
	ZIBS_FIELD_L2_MISS,
	ZIBS_FIELD_LEVEL,
	ZIBS_FIELD_REMOTE,
	ZIBS_FIELD_HITM,
	ZIBS_FIELD_MISS_LATENCY,
	ZIBS_FIELD_TLB,
	ZIBS_FIELD_PAGE_SIZE,
	ZIBS_FIELD_BRANCH,
	ZIBS_FIELD_TAKEN,
	ZIBS_FIELD_MISPREDICTED,
	ZIBS_FIELD_TARGET,
	ZIBS_FIELD_TAG_TO_RETIRE,
	ZIBS_FIELD_COMPLETION_TO_RETIRE,
	ZIBS_FIELD_FETCH_LATENCY,
	ZIBS_FIELD_FETCH_KILLED,
	ZIBS_FIELD_ICACHE_MISS,
	ZIBS_FIELD_OP_CACHE_MISS,
	ZIBS_FIELD_WEIGHT,
	ZIBS_FIELD_PREFETCH,
	ZIBS_FIELD_LOCKED,
	ZIBS_FIELD_MISALIGNED,
	ZIBS_FIELD_UNCACHED,
	ZIBS_FIELD_WRITE_COMBINING,
	ZIBS_FIELD_STREAMING,
	ZIBS_FIELD_JOINED_MISS,
	ZIBS_FIELD_OPEN_MISSES,
	ZIBS_FIELD_REMOTE_SOCKET,
	ZIBS_FIELD_TLB_REFILL_LATENCY,
	ZIBS_FIELD_RETURN,
	ZIBS_FIELD_FUSED,
	ZIBS_FIELD_MICROCODE,
	ZIBS_FIELD_FETCH_COMPLETED,
	ZIBS_FIELD_L3_MISS,
	ZIBS_FIELD_OP_CTL,
	ZIBS_FIELD_OP_RIP,
	ZIBS_FIELD_OP_DATA,
	ZIBS_FIELD_OP_DATA2,
	ZIBS_FIELD_OP_DATA3,
	ZIBS_FIELD_DC_LIN_ADDR,
	ZIBS_FIELD_DC_PHYS_ADDR,
	ZIBS_FIELD_BR_TARGET,
	ZIBS_FIELD_FETCH_CTL,
	ZIBS_FIELD_FETCH_LIN_ADDR,
	ZIBS_FIELD_FETCH_PHYS_ADDR,
	ZIBS_FIELD_FETCH_EXTD_CTL,
};

enum zibs_field_type {
	ZIBS_TYPE_NUMBER,
	ZIBS_TYPE_FLAG,
	ZIBS_TYPE_ADDRESS, /* or a register: shown in hex */
	ZIBS_TYPE_CHOICE,  /* an index into the field's choices */
};

/* Values of ZIBS_FIELD_LEVEL. */
enum zibs_level {
	ZIBS_LEVEL_L1,
	ZIBS_LEVEL_L2,
	ZIBS_LEVEL_L3,
	ZIBS_LEVEL_PEER_CACHE,
	ZIBS_LEVEL_NODE_CACHE,
	ZIBS_LEVEL_REMOTE_CACHE,
	ZIBS_LEVEL_DRAM,
	ZIBS_LEVEL_PMEM,
	ZIBS_LEVEL_CXL,
	ZIBS_LEVEL_IO,
	ZIBS_LEVEL_PEER_AGENT,
	ZIBS_LEVEL_UNCACHED,
	ZIBS_LEVEL_MISS_BUFFER,
};

/* Values of ZIBS_FIELD_TLB: where the translation was found. */
enum zibs_tlb {
	ZIBS_TLB_L1,
	ZIBS_TLB_L2,
	ZIBS_TLB_MISS,
};

/* The library owns these, and may add members at the end. */
struct zibs_field_info {
	const char *name;
	enum zibs_field_type type;
	const char *unit;	    /* NULL if it has none */
	const char *help;	    /* what it is, and when it is valid */
	const char *const *choices; /* NULL-terminated names, for ZIBS_TYPE_CHOICE */
};

/* NULL past the last field. */
ZIBS_API const struct zibs_field_info *zibs_field_info(enum zibs_field field);
/* Return: the field, or -ENOENT. */
ZIBS_API int zibs_field_from_name(const char *name);

/* Return: whether the field is valid in this sample. If it is not, @value is left alone. */
ZIBS_API bool zibs_sample_get(const struct zibs_sample *sample, enum zibs_field field,
			      uint64_t *value);
/* "ibs_op", "ibs_fetch", "cpu-clock", or what a foreign recording calls its event. */
ZIBS_API const char *zibs_sample_event(const struct zibs_sample *sample);
/*
 * The call stack as the interrupt found it, which for IBS is some way past the sampled ip. It runs
 * from the innermost frame out, the kernel's before the user's; in each the first address is where
 * that mode was interrupted, and the rest are return addresses. @frames lives as long as the
 * sample.
 * @whole, which may be NULL, is false if the stack was cut or its user part is a copy to unwind.
 *
 * Return: how many frames; 0 without ZIBS_SAMPLER_STACKS.
 */
ZIBS_API size_t zibs_sample_frames(const struct zibs_sample *sample, const uint64_t **frames,
				   bool *whole);

struct zibs_register_value {
	enum zibs_field reg; /* a field that is a register, such as ZIBS_FIELD_OP_DATA3 */
	uint64_t value;
};

/* A sample from registers of one unit, read elsewhere. @cpu is copied. */
ZIBS_API int zibs_sample_create(const struct zibs_cpu *cpu, const struct zibs_register_value *regs,
				size_t count, struct zibs_sample **ret, struct zibs_error *err);
ZIBS_API void zibs_sample_destroy(struct zibs_sample *sample);

/* ---- Sampling ---- */

struct zibs_sampler;

enum zibs_source {
	ZIBS_SOURCE_AUTO, /* the first of the others that works */
	ZIBS_SOURCE_MODULE,
	ZIBS_SOURCE_PERF,
	ZIBS_SOURCE_TIMER,
};

#define ZIBS_SAMPLER_OP (1U << 0) /* the default; naming it rules out the timer */
#define ZIBS_SAMPLER_FETCH (1U << 1)
#define ZIBS_SAMPLER_COUNT_CYCLES (1U << 2)
#define ZIBS_SAMPLER_NO_RANDOM (1U << 3)
#define ZIBS_SAMPLER_L3_MISS (1U << 4)
#define ZIBS_SAMPLER_STREAMING_STORES (1U << 5)
#define ZIBS_SAMPLER_USER_ONLY (1U << 6)
#define ZIBS_SAMPLER_KERNEL_ONLY (1U << 7)
#define ZIBS_SAMPLER_RAW (1U << 8)	   /* also the registers that hold nothing valid */
#define ZIBS_SAMPLER_FORCE (1U << 9)	   /* take a unit that another driver left armed */
#define ZIBS_SAMPLER_STACKS (1U << 10)	   /* call stacks; the user's through frame pointers */
#define ZIBS_SAMPLER_STACK_COPY (1U << 11) /* with STACKS: copy the user's, to unwind later */

/* With no pids, tids or cgroup, every task is sampled. */
struct zibs_sampler_opts {
	size_t size;
	enum zibs_source source;
	uint32_t flags;	    /* ZIBS_SAMPLER_* */
	uint64_t op_period; /* with no period and no rate, a rate that suits the machine */
	uint64_t fetch_period;
	uint32_t rate_hz;	       /* samples a second and CPU, in place of the periods */
	uint32_t load_latency_cycles;  /* keep only loads that miss for longer */
	uint32_t fetch_latency_cycles; /* keep only fetches that take this long */
	uint32_t budget_permille;      /* of each CPU's time, for the module's NMIs */
	size_t ring_bytes;	       /* per CPU */
	const pid_t *pids;	       /* each with its threads and descendants */
	size_t pid_count;
	const pid_t *tids;
	size_t tid_count;
	const char *cgroup;	 /* a path, absolute or below the cgroup v2 mount */
	const char *cpus;	 /* a list such as "0-3,8" */
	size_t stack_copy_bytes; /* the most that ZIBS_SAMPLER_STACK_COPY takes */
};

enum zibs_total {
	ZIBS_TOTAL_SAMPLES,
	ZIBS_TOTAL_LOST,
	ZIBS_TOTAL_FILTERED, /* other tasks' samples, and unwanted ones */
	ZIBS_TOTAL_GAPS,     /* stretches in which a CPU did not sample */
	ZIBS_TOTAL_GAP_NS,   /* their lengths, summed over CPUs and events */
};

/* @sample lives until the function returns. A non-zero return ends the read and is passed on. */
typedef int (*zibs_sample_fn)(const struct zibs_sample *sample, void *arg);

/* Sets up sampling, stopped. @opts is copied, or NULL; -E2BIG if it sets an unknown member. */
ZIBS_API int zibs_sampler_create(const struct zibs_sampler_opts *opts, struct zibs_sampler **ret,
				 struct zibs_error *err);
ZIBS_API void zibs_sampler_destroy(struct zibs_sampler *sampler);
/* The source in use. @why (may be NULL) says what kept ZIBS_SOURCE_AUTO from a better one. */
ZIBS_API enum zibs_source zibs_sampler_source(const struct zibs_sampler *sampler,
					      struct zibs_error *why);
ZIBS_API int zibs_sampler_start(struct zibs_sampler *sampler, struct zibs_error *err);
ZIBS_API int zibs_sampler_stop(struct zibs_sampler *sampler, struct zibs_error *err);
/* Polls readable when a ring wants reading. Read at least once a second anyway. */
ZIBS_API int zibs_sampler_fd(const struct zibs_sampler *sampler);
/* Hands over the samples that wait, CPU by CPU, without blocking. */
ZIBS_API int zibs_sampler_read(struct zibs_sampler *sampler, zibs_sample_fn fn, void *arg);
/* Return: whether this source can know that total. */
ZIBS_API bool zibs_sampler_total(const struct zibs_sampler *sampler, enum zibs_total total,
				 uint64_t *value);

/* ---- Memory bandwidth ---- */

struct zibs_bandwidth;

#define ZIBS_ALL (-1) /* in place of a socket, a channel or a CPU */

/* Starts counting the whole machine's memory and L3 traffic. The timer is no source for this. */
ZIBS_API int zibs_bandwidth_start(enum zibs_source source, struct zibs_bandwidth **ret,
				  struct zibs_error *err);
/* Also gives the counters back. */
ZIBS_API int zibs_bandwidth_stop(struct zibs_bandwidth *bandwidth, struct zibs_error *err);
/*
 * After the stop: a metric such as "total_gb_s" (Documentation/reference/library.md). Return:
 * whether it was measured there. If it was not, @value is left alone.
 */
ZIBS_API bool zibs_bandwidth_get(const struct zibs_bandwidth *bandwidth, const char *metric,
				 int socket, int channel, double *value);
ZIBS_API void zibs_bandwidth_destroy(struct zibs_bandwidth *bandwidth);

/* ---- Recordings ---- */

struct zibs_writer;
struct zibs_reader;

/* Starts a recording of @sampler on @fd. Both stay the caller's, and must outlive the writer. */
ZIBS_API int zibs_writer_create(int fd, struct zibs_sampler *sampler, struct zibs_writer **ret,
				struct zibs_error *err);
/* Moves what waits in the sampler to the file; it takes the place of zibs_sampler_read(). */
ZIBS_API int zibs_writer_drain(struct zibs_writer *writer, struct zibs_error *err);
/* After zibs_sampler_stop(): drains once more and marks the recording complete. */
ZIBS_API int zibs_writer_finish(struct zibs_writer *writer, struct zibs_error *err);
ZIBS_API void zibs_writer_destroy(struct zibs_writer *writer);

ZIBS_API int zibs_reader_open(const char *path, struct zibs_reader **ret, struct zibs_error *err);
ZIBS_API void zibs_reader_close(struct zibs_reader *reader);
/* Hands over every sample, in order of time. */
ZIBS_API int zibs_reader_read(struct zibs_reader *reader, zibs_sample_fn fn, void *arg,
			      struct zibs_error *err);
ZIBS_API const struct zibs_cpu *zibs_reader_cpu(const struct zibs_reader *reader);
/* Return: whether the recording knows that total. */
ZIBS_API bool zibs_reader_total(const struct zibs_reader *reader, enum zibs_total total,
				uint64_t *value);
/* False if the file was cut short or is damaged; what is sound can still be read. */
ZIBS_API bool zibs_reader_complete(const struct zibs_reader *reader);

/* A stretch in which an event took no samples. Its strings live as long as the reader. */
struct zibs_gap_info {
	size_t size;	   /* for the caller to set; members that this library lacks become zero */
	const char *event; /* as from zibs_sample_event() */
	const char *cause; /* such as "throttle"; NULL for one that this library does not know */
	uint64_t start_ns; /* on the clock of ZIBS_FIELD_TIME */
	uint64_t end_ns;
	int64_t cpu; /* ZIBS_ALL if the source does not tell */
};

/*
 * The gaps, in order of start. If there were very many the list lacks some, which
 * ZIBS_TOTAL_GAPS and ZIBS_TOTAL_GAP_NS still count. Return: false past the last.
 */
ZIBS_API bool zibs_reader_gap(const struct zibs_reader *reader, size_t index,
			      struct zibs_gap_info *gap);

/* ---- Binaries, functions and tasks ---- */

struct zibs_binary;
struct zibs_resolver;

/* Each distinct thing that was mapped. It lives as long as @reader. Return: NULL past the last. */
ZIBS_API const struct zibs_binary *zibs_reader_binary(const struct zibs_reader *reader,
						      size_t index);
/* A path as the process saw it, or a name in brackets such as "[kernel]", "[ext4]" or "[anon]". */
ZIBS_API const char *zibs_binary_name(const struct zibs_binary *binary);
/* Return: how many bytes @id points to; 0 if the recording has no build id for it. */
ZIBS_API size_t zibs_binary_build_id(const struct zibs_binary *binary, const uint8_t **id);
/* Whether it is the kernel or one of its modules. */
ZIBS_API bool zibs_binary_is_kernel(const struct zibs_binary *binary);

/*
 * A resolver answers for the samples of @reader, which must outlive it. It uses only the recording,
 * and opens no binary. Its strings live as long as it does.
 */
ZIBS_API int zibs_resolver_create(const struct zibs_reader *reader, struct zibs_resolver **ret,
				  struct zibs_error *err);
ZIBS_API void zibs_resolver_destroy(struct zibs_resolver *resolver);
/*
 * What the sample's task had mapped at @address when the sample was taken. @address may be the
 * sample's ip or one of its frames; of a return address, subtract 1 to land in the call.
 * @offset, which may be NULL, receives the offset in the binary's file; for the kernel and its
 * modules, the distance from their start.
 *
 * Return: NULL if the recording does not tell.
 */
ZIBS_API const struct zibs_binary *zibs_resolver_binary(struct zibs_resolver *resolver,
							const struct zibs_sample *sample,
							uint64_t address, uint64_t *offset);
/*
 * The function at @address, by the name that `zibs record` stored, which is not demangled.
 * @offset, which may be NULL, receives the distance from the function's start.
 *
 * Return: NULL if no name is stored, as in a perf.data and for code from a JIT compiler.
 */
ZIBS_API const char *zibs_resolver_symbol(struct zibs_resolver *resolver,
					  const struct zibs_sample *sample, uint64_t address,
					  uint64_t *offset);
/* The name of the sample's thread at that time, or NULL. */
ZIBS_API const char *zibs_resolver_comm(struct zibs_resolver *resolver,
					const struct zibs_sample *sample);

#undef ZIBS_API

#ifdef __cplusplus
}
#endif

#endif
