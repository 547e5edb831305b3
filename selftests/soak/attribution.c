// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sample has the right task and time, or is not delivered, however late its NMI is. In a guest:
 *
 *	attribution-test task late|missing
 *	attribution-test time|claimed
 *
 * They run two pieces of code in turn, so that a sample's address says where it belongs.
 */
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial.h"

#define ENOUGH 300
#define AGE_MAX_NS 1000000
#define PHASE_NS (4 * AGE_MAX_NS)
#define PATIENCE_NS 120000000000ULL

#define DEFINE_PIECE(name)                                                        \
	extern const char __start_##name[], __stop_##name[];                      \
	static __attribute__((noinline, section(#name))) void run_##name(void)    \
	{                                                                         \
		asm volatile("mov $1000, %%ecx; 1: dec %%ecx; jnz 1b" ::: "ecx"); \
	}
#define is_in(name, sample)                                      \
	((sample)->header.type == ZIBS_RECORD_OP &&              \
	 (sample)->regs[ZIBS_OP_RIP] >= (__u64)__start_##name && \
	 (sample)->regs[ZIBS_OP_RIP] < (__u64)__stop_##name)

DEFINE_PIECE(first)
DEFINE_PIECE(second)

static struct trial trial = { .settings = { .op.period = 16384, .budget = ZIBS_BUDGET_MAX } };
static uint64_t deadline_ns;

static const struct zibs_record_sample *next_sample(void)
{
	struct ring *ring = &trial.session.rings[0];
	const struct zibs_record_sample *sample = ring_peek(ring);
	static struct zibs_record_sample copy;

	require(now_ns() < deadline_ns);
	if (!sample)
		return NULL;
	copy = *sample;
	ring_consume(ring, sample);
	trial.records[copy.header.type - ZIBS_RECORD_OP]++;
	return &copy;
}

/* The turns are about as long as an NMI is late, so that many samples meet a context switch. */
static void check_tasks(pid_t other, bool own_process)
{
	const struct zibs_record_sample *sample;
	int own = 0, others = 0;
	pid_t self = getpid();

	trial = (struct trial){ .settings = trial.settings, .own_process = own_process };
	trial_begin(&trial);
	while (own < ENOUGH) {
		run_first();
		sched_yield();
		while ((sample = next_sample())) {
			own += is_in(first, sample);
			others += is_in(second, sample);
			require(!is_in(first, sample) || (pid_t)sample->pid == self);
			require(!is_in(second, sample) || (pid_t)sample->pid == other);
		}
	}
	require(own_process ? !others : others > 0);
	trial_end(&trial);
}

/* The other task is no descendant by the time that this process becomes a target. */
static pid_t start_other_task(void)
{
	pid_t other;
	int ends[2];

	require(!pipe(ends));
	if (!fork()) {
		if (fork())
			_exit(0);
		other = getpid();
		require(write(ends[1], &other, sizeof(other)) == sizeof(other));
		alarm(PATIENCE_NS / 1000000000);
		for (;;) {
			run_second();
			sched_yield();
		}
	}
	require(read(ends[0], &other, sizeof(other)) == sizeof(other) && wait(NULL) > 0);
	return other;
}

static void test_task(const char *fault)
{
	pid_t other = start_other_task();

	require(!strcmp(fault, "late") ? zen_set(ZEN_SWITCH_late, 100) :
					 zen_set(ZEN_SWITCH_missing, 30));
	check_tasks(other, true);
	check_tasks(other, false);
	kill(other, SIGKILL);
}

static uint64_t run_phase(void (*piece)(void))
{
	uint64_t end_ns = now_ns() + PHASE_NS;

	while (now_ns() < end_ns)
		piece();
	return now_ns();
}

/* Where no erratum says so, the module learns from the first stall that there are any. */
static void begin_and_stall(void)
{
	require(zen_set(ZEN_SWITCH_missing, 30));
	trial_begin(&trial);
	while (!trial_totals(&trial).lost[ZIBS_LOSS_STALL] || next_sample())
		run_first();
}

/* Fetch's rare NMIs find the Op samples that raised none, often in the next phase. */
static void test_time(void)
{
	const struct zibs_record_sample *sample;
	int checked = 0;

	trial.settings.op.period = 65536;
	trial.settings.fetch.period = 131072;
	begin_and_stall();
	while (checked < ENOUGH) {
		uint64_t first_ended_ns = run_phase(run_first);

		run_phase(run_second);
		while ((sample = next_sample())) {
			checked += is_in(first, sample);
			require(!is_in(first, sample) ||
				sample->time_ns <= first_ended_ns + AGE_MAX_NS);
		}
	}
	trial_end(&trial);
}

/*
 * While a core counter overflows, its driver claims our NMIs too. The samples are many milliseconds
 * apart, so without the close watch nearly all would be doubted. With it, only those are that come
 * just after the host has held this CPU up.
 */
static void test_claimed(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .sample_period = 2000000 };
	struct zibs_unit_totals before, after;

	trial.settings.op.period = 1 << 20;
	begin_and_stall();
	require(zen_set(ZEN_SWITCH_missing, 0));
	require(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0);
	before = after = trial_totals(&trial);
	while (after.delivered - before.delivered < 100) {
		while (!next_sample())
			run_first();
		after = trial_totals(&trial);
	}
	require(after.lost[ZIBS_LOSS_STALL] - before.lost[ZIBS_LOSS_STALL] < 50);
	trial_end(&trial);
}

static void restore_switches(void)
{
	zen_set(ZEN_SWITCH_late, 0);
	zen_set(ZEN_SWITCH_missing, 0);
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	if (argc < 2 || !zen_present())
		errx(2, "usage, in a guest: attribution-test task late|missing | time | claimed");
	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	require(!sched_setaffinity(0, sizeof(cpus), &cpus) && !atexit(restore_switches));
	deadline_ns = now_ns() + PATIENCE_NS;
	if (argc > 2)
		test_task(argv[2]);
	else if (!strcmp(argv[1], "time"))
		test_time();
	else
		test_claimed();
	return 0;
}
