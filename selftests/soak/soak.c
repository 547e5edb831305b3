// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts the module through faults, in a guest with zibs.ko and msr.ko loaded.
 *
 *	soak list                 the faults that this CPU can have
 *	soak FAULT [power-off]    that fault, until the module owns up to it; it must then sample on
 *	soak cycles COUNT [SEED]  start and stop that often, with random settings and faults
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "faults.h"

#define PATIENCE_NS 60000000000ULL

/* Works and naps in turn, as some errata need a CPU that halts. It yields to everything else. */
static void *load_cpu(void *number)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((long)number, &cpus);
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){});
	for (unsigned int turn = 0;; turn++) {
		/* Again and again, since taking the CPU offline undoes it. */
		sched_setaffinity(0, sizeof(cpus), &cpus);
		for (volatile int i = 0; i < 20000; i++)
			;
		usleep(1000 << turn % 4);
	}
	return NULL;
}

static void start_load(void)
{
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		pthread_t thread;

		require(pthread_create(&thread, NULL, load_cpu, (void *)cpu) == 0);
	}
}

static int boot_switches[ZEN_SWITCH_COUNT];

static void save_switches(void)
{
	for (int which = ZEN_SWITCH_seed + 1; which < ZEN_SWITCH_COUNT; which++)
		boot_switches[which] = (int)zen_get(which);
}

static void restore_switches(void)
{
	for (int which = ZEN_SWITCH_seed + 1; which < ZEN_SWITCH_COUNT; which++)
		zen_set(which, boot_switches[which]);
}

static bool is_possible(const struct fault *fault)
{
	return !fault->possible || fault->possible();
}

static void run_fault(const struct fault *fault)
{
	static struct trial trial = { .settings = { .op.period = 65536, .fetch.period = 16384 } };
	uint64_t deadline_ns = now_ns() + PATIENCE_NS;

	if (fault->prepare)
		fault->prepare(&trial);
	trial_begin(&trial);
	do {
		if (now_ns() > deadline_ns)
			errx(EXIT_FAILURE, "the totals never showed the fault");
		usleep(5000);
		if (!trial.reader_stalled)
			trial_drain(&trial);
		if (fault->inject)
			fault->inject(&trial);
	} while (fault->shown && !fault->shown(&trial));
	/* In a storm the units count the kernel's own NMI code, which this filter drops. */
	if (!(trial.settings.flags & ZIBS_SESSION_USER_ONLY))
		trial_await_samples(&trial);
	trial_end(&trial);
}

static struct unit_settings random_unit(void)
{
	return (struct unit_settings){
		.period = 4096 + 16 * random_below(8192),
		.rate = random_below(8) ? 0 : 1000,
		.flags = random_below(8) ? 0 : ZIBS_UNIT_F_NO_RANDOM,
	};
}

static void choose_settings(struct trial *trial)
{
	static const __u32 flags[] = { 0, 0, ZIBS_SESSION_USER_ONLY, ZIBS_SESSION_KERNEL_ONLY,
				       ZIBS_SESSION_RAW };
	uint32_t units = 1 + random_below(3);

	*trial = (struct trial){
		.settings.flags = flags[random_below(sizeof(flags) / sizeof(flags[0]))],
		.settings.ring_bytes = ZIBS_RING_BYTES_MIN << random_below(3),
		.settings.budget = 10 + random_below(ZIBS_BUDGET_MAX - 9),
		.stacks = !random_below(4),
		.stack_bytes = random_below(2) ? 0 : 8 * random_below(192),
		.own_process = !random_below(8),
	};
	if (units & 1)
		trial->settings.op = random_unit();
	if (units & 2)
		trial->settings.fetch = random_unit();
}

struct progress {
	unsigned long sessions;
	unsigned long cycles; /* of a start and a stop; some faults put a session through several */
	unsigned long long samples;
};

static void run_session(struct progress *done)
{
	static struct trial trial;
	uint64_t chosen = 0;

	choose_settings(&trial);
	for (int i = 0; faults[i].name; i++) {
		if (!faults[i].one_in || random_below(faults[i].one_in) || !is_possible(&faults[i]))
			continue;
		chosen |= 1ULL << i;
		if (faults[i].prepare)
			faults[i].prepare(&trial);
	}
	trial_begin(&trial);
	usleep(random_below(2000));
	for (int i = 0; faults[i].name; i++) {
		if ((chosen >> i & 1) && faults[i].inject)
			faults[i].inject(&trial);
	}
	trial_end(&trial);
	restore_switches();
	done->sessions++;
	done->cycles += 1 + trial.restarts;
	done->samples += zen_tally(ZEN_TALLY_seen, ZEN_OP, ZEN_ALL_CPUS) +
			 zen_tally(ZEN_TALLY_seen, ZEN_FETCH, ZEN_ALL_CPUS);
}

static void run_cycles(unsigned long count, long seed)
{
	struct progress done = { 0 };

	srand48(seed);
	require(zen_set(ZEN_SWITCH_seed, seed));
	while (done.cycles < count) {
		run_session(&done);
		if (done.sessions % 250 == 0 || done.cycles >= count)
			printf("%lu cycles in %lu sessions, %llu samples accounted for\n",
			       done.cycles, done.sessions, done.samples);
	}
	require(done.samples);
}

/* After a real suspend the guest's files are gone, and with them the usual way out. */
static void power_off(int status, void *unused)
{
	printf("soak: status %d\n", status);
	tcdrain(STDOUT_FILENO);
	reboot(RB_POWER_OFF);
}

static const struct fault *find_fault(const char *name)
{
	for (const struct fault *fault = faults; fault->name; fault++) {
		if (!strcmp(fault->name, name) && is_possible(fault))
			return fault;
	}
	errx(2, "this CPU has no fault called '%s'; try `soak list`", name);
}

int main(int argc, char **argv)
{
	if (argc < 2 || !zen_present())
		errx(2, "usage, in a guest: soak list | FAULT [power-off] | cycles COUNT [SEED]");
	setlinebuf(stdout);
	if (!strcmp(argv[1], "list")) {
		for (const struct fault *fault = faults; fault->name; fault++) {
			if (is_possible(fault))
				puts(fault->name);
		}
		return 0;
	}
	if (argc > 2 && !strcmp(argv[2], "power-off"))
		require(!mlockall(MCL_CURRENT) && !on_exit(power_off, NULL));
	save_switches();
	require(!atexit(restore_switches));
	start_load();
	if (argc > 2 && !strcmp(argv[1], "cycles"))
		run_cycles(strtoul(argv[2], NULL, 10), argc > 3 ? strtol(argv[3], NULL, 10) : 1);
	else
		run_fault(find_fault(argv[1]));
	return 0;
}
