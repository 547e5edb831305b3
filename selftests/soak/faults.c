// SPDX-License-Identifier: GPL-2.0-or-later
/* What can happen to a running session, and what it must then own up to. */
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "faults.h"

#define MSR_OP_CTL 0xc0011033
#define OP_CTL_ENABLE (1 << 17)
#define SHORT_PERIOD 8192
#define YIELD_NS 900000000 /* a second, less what a count of jiffies can fall short */

static void set(enum zen_switch which, uint32_t value)
{
	require(zen_set(which, value));
}

static void pause_briefly(void)
{
	usleep(random_below(3000));
}

static void use_op(struct trial *trial)
{
	trial->settings.op.period = trial->settings.op.period ?: 4 * SHORT_PERIOD;
}

static void use_both_units(struct trial *trial)
{
	use_op(trial);
	trial->settings.fetch.period = trial->settings.fetch.period ?: 2 * SHORT_PERIOD;
}

static bool has_sampled_much(const struct trial *trial)
{
	return trial_totals(trial).delivered > 500;
}

static void delay_nmis(struct trial *trial)
{
	use_both_units(trial);
	set(ZEN_SWITCH_late, 50);
}

static void merge_nmis(struct trial *trial)
{
	use_both_units(trial);
	set(ZEN_SWITCH_merged, 50);
}

static void race_with_reads(struct trial *trial)
{
	use_both_units(trial);
	set(ZEN_SWITCH_race, 20);
}

/* The units stop and go on at each of the load's naps. */
static void race_with_switches(struct trial *trial)
{
	race_with_reads(trial);
	delay_nmis(trial);
	trial->own_process = true;
}

static void restart(struct trial *trial)
{
	require(session_stop(&trial->session) == 0);
	require(session_start(&trial->session) == 0);
	trial->restarts++;
	trial->disturbances += 2;
}

static bool has_restarted_much(const struct trial *trial)
{
	return trial->disturbances > 40 && has_sampled_much(trial);
}

static void drop_nmis(struct trial *trial)
{
	set(ZEN_SWITCH_missing, 5);
	set(ZEN_SWITCH_erratum1285, 1);
}

static bool shows_stalls(const struct trial *trial)
{
	struct zibs_unit_totals totals = trial_totals(trial);

	return totals.lost[ZIBS_LOSS_STALL] >= 3 && totals.gaps[ZIBS_GAP_STALL] >= 3;
}

/* Family << 8 | model. */
static unsigned int cpu_signature(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return (0xf + (eax >> 20 & 0xff)) << 8 | (eax >> 12 & 0xf0) | (eax >> 4 & 0xf);
}

static bool is_zen2(void)
{
	return cpu_signature() >> 4 == 0x173;
}

static void send_empty_nmis(struct trial *trial)
{
	set(ZEN_SWITCH_empty, 10);
	set(ZEN_SWITCH_erratum1215, 1);
}

static bool shows_empty_nmis(const struct trial *trial)
{
	return trial_totals(trial).empty_nmis >= 20;
}

static bool is_first_zen3(void)
{
	return cpu_signature() >> 4 == 0x190;
}

static void blank_fetches(struct trial *trial)
{
	trial->settings.fetch.period = 1024;
	trial->settings.flags = 0;
	trial->own_process = false;
	set(ZEN_SWITCH_erratum1197, 1);
}

static bool shows_blank_fetches(const struct trial *trial)
{
	return trial_totals(trial).lost[ZIBS_LOSS_ERRATUM];
}

static void use_least_periods(struct trial *trial)
{
	trial->settings.op = (struct unit_settings){ .period = ZIBS_OP_PERIOD_MIN };
	trial->settings.fetch = (struct unit_settings){ .period = ZIBS_FETCH_PERIOD_MIN };
}

/* Each sample falls in the return from the NMI before it, at the largest budget there is. */
static void starve_cpus(struct trial *trial)
{
	trial->settings.op = (struct unit_settings){ .period = ZIBS_OP_PERIOD_MIN,
						     .flags = ZIBS_UNIT_F_NO_RANDOM };
	trial->settings.budget = ZIBS_BUDGET_MAX;
	trial->settings.fetch.period = 0;
}

/* Both units latch during each NMI, so every other NMI is empty. */
static void starve_with_both_units(struct trial *trial)
{
	trial->settings.op.period = 1024;
	trial->settings.fetch.period = 256;
	trial->settings.budget = ZIBS_BUDGET_MAX;
}

/* No sample is kept, but each NMI counts. */
static void filter_least_periods(struct trial *trial)
{
	use_least_periods(trial);
	trial->own_process = true;
	trial->settings.flags = ZIBS_SESSION_USER_ONLY;
}

/* While Fetch is being claimed, Op's NMIs land everywhere. */
static void race_in_storm(struct trial *trial)
{
	trial->settings.op.period = 512;
	trial->settings.fetch.period = ZIBS_FETCH_PERIOD_MIN;
	trial->settings.budget = ZIBS_BUDGET_MAX;
	set(ZEN_SWITCH_race, 50);
}

static bool shows_throttling(const struct trial *trial)
{
	return trial_totals(trial).gaps[ZIBS_GAP_THROTTLE] >= 8;
}

static void shrink_rings(struct trial *trial)
{
	use_both_units(trial);
	trial->settings.ring_bytes = ZIBS_RING_BYTES_MIN;
}

static void stall_reader(struct trial *trial)
{
	trial->reader_stalled = true;
	usleep(random_below(50000));
}

static bool shows_full_rings(const struct trial *trial)
{
	return trial_totals(trial).lost[ZIBS_LOSS_RING_FULL];
}

static void write_garbage_tail(struct trial *trial)
{
	volatile __u64 *tail = &trial->session.rings[random_below(trial->cpu_count)].tail->tail;
	__u64 real = *tail;

	*tail = random_below(2) ? (__u64)mrand48() << 32 | 1ULL << 31 : ~0ULL << 30;
	pause_briefly();
	*tail = real;
}

static bool shows_bad_tail(const struct trial *trial)
{
	return trial_totals(trial).lost[ZIBS_LOSS_BAD_TAIL];
}

/* Two more recorders come, and are killed at any point of their start or later. */
static void kill_recorders(struct trial *trial)
{
	static struct session session;
	pid_t children[2];

	for (int i = 0; i < 2; i++) {
		children[i] = fork();
		require(children[i] >= 0);
		if (!children[i]) {
			trial_open_session(trial, &session);
			pause();
		}
	}
	for (int i = 0; i < 2; i++) {
		int status;

		usleep(random_below(40000));
		kill(children[i], SIGKILL);
		require(waitpid(children[i], &status, 0) == children[i] && WIFSIGNALED(status));
	}
}

static void try_rmmod(struct trial *trial)
{
	require(syscall(SYS_delete_module, ZIBS_DEVICE_NAME, O_NONBLOCK) < 0 && errno == EAGAIN);
}

static void cycle_cpu(struct trial *trial)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online",
		 1 + random_below(trial->cpu_count - 1));
	write_file(path, "0");
	pause_briefly();
	write_file(path, "1");
	trial->disturbances += 2;
}

static bool shows_offline(const struct trial *trial)
{
	return trial_totals(trial).gaps[ZIBS_GAP_OFFLINE] >= 3;
}

static void suspend(struct trial *trial, const char *depth)
{
	write_file("/sys/module/suspend/parameters/pm_test_delay", "0");
	write_file("/sys/power/sync_on_suspend", "0");
	write_file("/sys/power/pm_test", depth);
	write_file("/sys/power/state", "mem");
	trial->disturbances += 2;
}

/* The first half of a suspend, which spares the devices that carry the guest's files. */
static void freeze(struct trial *trial)
{
	suspend(trial, "freezer");
}

static void sleep_in_s3(struct trial *trial)
{
	write_file("/sys/class/rtc/rtc0/wakealarm", "+5");
	suspend(trial, "none");
}

static bool shows_suspend(const struct trial *trial)
{
	return trial_totals(trial).gaps[ZIBS_GAP_SUSPEND];
}

static void write_op_ctl(struct trial *trial, uint64_t ctl)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%u/msr", random_below(trial->cpu_count));
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || pwrite(fd, &ctl, sizeof(ctl), MSR_OP_CTL) < 0)
		err(EXIT_FAILURE, "%s", path);
	close(fd);
	trial->disturbances++;
}

static void clear_ctl(struct trial *trial)
{
	write_op_ctl(trial, 0);
}

static bool shows_foreign_gap(const struct trial *trial)
{
	return trial_totals(trial).gaps[ZIBS_GAP_FOREIGN];
}

/* Not so often that the module lets go: nobody would then be there for the NMI. */
static void reprogram_ctl(struct trial *trial)
{
	write_op_ctl(trial, OP_CTL_ENABLE | SHORT_PERIOD / 16);
	usleep(150000);
}

static bool shows_foreign_sample(const struct trial *trial)
{
	return shows_foreign_gap(trial) && trial_totals(trial).lost[ZIBS_LOSS_FOREIGN];
}

static bool has_yielded(const struct zibs_ring_status *status)
{
	for (int i = 0; i < ZIBS_GAP_LOG_ENTRIES; i++) {
		if (status->gap_log[i].cause == ZIBS_GAP_FOREIGN &&
		    status->gap_log[i].end_ns - status->gap_log[i].start_ns > YIELD_NS)
			return true;
	}
	return false;
}

/* Each unit is left alone for its whole second, though the others are yielded meanwhile. */
static bool shows_yielding(const struct trial *trial)
{
	for (int cpu = 0; cpu < trial->cpu_count; cpu++) {
		if (!has_yielded(trial->session.rings[cpu].status))
			return false;
	}
	return true;
}

static int open_perf_event(enum zibs_unit_kind kind, int cpu)
{
	struct perf_event_attr attr = {
		.type = unit_pmu_type(kind),
		.size = sizeof(attr),
		.sample_period = SHORT_PERIOD,
		.pinned = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

	if (fd < 0)
		err(EXIT_FAILURE, "perf_event_open");
	return fd;
}

static bool has_perf(void)
{
	return unit_pmu_type(ZIBS_UNIT_OP);
}

/* perf reschedules its events to find that this one gets nothing. The session must not notice. */
static void offer_pinned_event(struct trial *trial)
{
	close(open_perf_event(ZIBS_UNIT_OP, (int)random_below(trial->cpu_count)));
	usleep(60000);
}

static bool has_sampled_undisturbed(const struct trial *trial)
{
	require(!shows_foreign_gap(trial) && !trial_totals(trial).lost[ZIBS_LOSS_FOREIGN]);
	return has_sampled_much(trial);
}

/* perf keeps the Fetch unit until we exit, so its NMIs land all over our starts and stops. */
static void give_fetch_to_perf(struct trial *trial)
{
	trial->settings.fetch.period = 0;
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		open_perf_event(ZIBS_UNIT_FETCH, cpu);
}

const struct fault faults[] = {
	{ "late-nmis", NULL, delay_nmis, restart, has_restarted_much, 4 },
	{ "merged-nmis", NULL, merge_nmis, restart, has_restarted_much, 4 },
	{ "rising-val", NULL, race_with_reads, restart, has_restarted_much, 4 },
	{ "racing-switches", NULL, race_with_switches, NULL, has_sampled_much, 8 },
	{ "missing-nmis", NULL, drop_nmis, NULL, shows_stalls, 8 },
	{ "empty-nmis", is_zen2, send_empty_nmis, NULL, shows_empty_nmis, 4 },
	{ "blank-fetches", is_first_zen3, blank_fetches, NULL, shows_blank_fetches, 4 },
	{ "least-periods", NULL, use_least_periods, NULL, shows_throttling, 30 },
	{ "back-to-back-nmis", NULL, starve_cpus, NULL, shows_throttling, 0 },
	{ "paired-nmis", NULL, starve_with_both_units, NULL, shows_throttling, 0 },
	{ "start-in-storm", has_perf, race_in_storm, restart, has_restarted_much, 0 },
	{ "filtered-storm", NULL, filter_least_periods, NULL, shows_throttling, 100 },
	{ "stalled-reader", NULL, shrink_rings, stall_reader, shows_full_rings, 20 },
	{ "garbage-tail", NULL, NULL, write_garbage_tail, shows_bad_tail, 8 },
	{ "killed-recorders", NULL, NULL, kill_recorders, has_sampled_much, 30 },
	{ "rmmod", NULL, NULL, try_rmmod, NULL, 8 },
	{ "cpu-hotplug", NULL, NULL, cycle_cpu, shows_offline, 100 },
	{ "freeze", NULL, NULL, freeze, shows_suspend, 100 },
	{ "cleared-control", NULL, use_op, clear_ctl, shows_foreign_gap, 10 },
	{ "foreign-settings", NULL, use_op, reprogram_ctl, shows_foreign_sample, 100 },
	{ "persistent-writer", NULL, use_op, clear_ctl, shows_yielding, 0 },
	{ "pinned-perf-event", has_perf, use_op, offer_pinned_event, has_sampled_undisturbed, 50 },
	{ "foreign-nmis", has_perf, give_fetch_to_perf, restart, has_restarted_much, 0 },
	{ "s3", NULL, NULL, sleep_in_s3, shows_suspend, 0 },
	{},
};
