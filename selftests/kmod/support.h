/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine under test, and the steps that most tests share. A step that fails ends the test. */
#ifndef ZIBS_SELFTESTS_SUPPORT_H
#define ZIBS_SELFTESTS_SUPPORT_H

#include <sys/types.h>

#include "client.h"

/* CPUID 0x8000001B EAX */
#define CAP_FETCH (1U << 1)
#define CAP_L3_MISS (1U << 11)
#define CAP_LOAD_LATENCY (1U << 12)
#define CAP_FETCH_LATENCY (1U << 14)
#define CAP_STREAMING_STORES (1U << 16)

#define OP_PERIOD 32768
#define FETCH_PERIOD 8192
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND (1000 * NS_PER_MS)

struct machine {
	enum zibs_hardware hardware;
	__u32 caps;
	bool perf_driver;
	int cpu;       /* one that the tests may use */
	int other_cpu; /* a lower one, or -1 */
};

extern struct machine machine;

/* Why the tests cannot run, or NULL. Each includes the one above it, and they fill in `machine`. */
const char *module_obstacle(void);
const char *ibs_obstacle(void);
const char *sampling_obstacle(void);

_Noreturn void give_up(const char *file, int line, const char *what, const char *why);

/* For helpers and child processes, which the harness's checks do not reach. */
#define verify(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition, "false"))
/* @call returns 0 or -errno. */
#define must(call) must_at(__FILE__, __LINE__, #call, call)
void must_at(const char *file, int line, const char *call, int result);

/* Tests wait for results, not for a time, so they suit silicon and emulators alike. */
#define until(condition)                              \
	for (__u64 since_ns = now_ns(); !(condition); \
	     be_patient(__FILE__, __LINE__, #condition, since_ns))
void be_patient(const char *file, int line, const char *condition, __u64 since_ns);
__u64 now_ns(void);

cpu_set_t only_cpu(int cpu);
void move_to(int cpu);
bool has_capability(int capability);
/* @wanted has a bit for each capability that stays effective. */
void keep_capabilities(__u64 wanted);
/* The child holds none of the caller's files, and exits with 0 when @body returns. */
pid_t spawn(void (*body)(void *), void *argument);
bool succeeded(pid_t child);

/* Opens, configures and maps. Unless @settings say otherwise: machine.cpu, and the top budget. */
void prepare(struct session *session, struct settings settings);
/* Also moves the calling thread to machine.cpu, and starts to sample it. */
void sample_self(struct session *session, struct settings settings);
/* Begins a request for a counting session, with the smallest ring. */
void counters_request(const struct session *session, struct request *request, __u32 interval_us);
void request_put_counter(struct request *request, enum zibs_bank_kind bank, __u32 event);
/* Calls @work until the unit has delivered @count more samples. */
void work_for(struct session *session, enum zibs_unit_kind kind, __u64 count, void (*work)(void));
enum zibs_holder holder_of(enum zibs_unit_kind kind, int cpu);

#endif
