// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The guest's time. It usually follows the host's, so that a timer in the guest measures QEMU.
 * While `clock_mhz` is set, it follows the modelled cycles, stalls included, and the host's clock
 * only while every CPU is halted.
 *
 * All CPUs share one clock, and none waits for another. The one that has come furthest moves it,
 * so it is exact for one busy CPU, and for the leader among several.
 */
#include "zen.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "sysemu/cpu-timers.h"

/* A CPU moves the clock, and runs the timers that are due, once in so many cycles. */
#define STEP_CYCLES 500
/* A CPU that falls behind by more, as when the host does not run it, is pulled along. */
#define MOST_BEHIND_NS (100 * SCALE_US)

static struct {
	GMutex lock;
	int divisor;	  /* `slow_clocks` as it was at boot, since clocks must not jump */
	unsigned int mhz; /* 0 while the clock is the host's */
	unsigned int awake_cpus;
	int64_t ns;
	int64_t host_ns; /* when @ns was last right */
	int64_t ticks;
	double ticks_per_ns; /* 0 until the clock first leaves the host's */
} guest_clock = { .divisor = 1 };

static bool follows_host(void)
{
	return !guest_clock.mhz || !guest_clock.awake_cpus;
}

int64_t zen_clock_ns(int64_t host_ns)
{
	g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&guest_clock.lock);

	/* Another thread may have read the host's clock later, and have come here first. */
	host_ns = MAX(host_ns / guest_clock.divisor, guest_clock.host_ns);
	if (follows_host())
		guest_clock.ns += host_ns - guest_clock.host_ns;
	guest_clock.host_ns = host_ns;
	return guest_clock.ns;
}

/* The guest has calibrated its TSC against the host's, so that rate is kept. */
int64_t zen_clock_ticks(int64_t host_ticks)
{
	double rate = guest_clock.ticks_per_ns;
	int64_t ticks = rate ? (int64_t)(cpu_get_clock() * rate) : host_ticks / guest_clock.divisor;
	g_autoptr(GMutexLocker) held G_GNUC_UNUSED = g_mutex_locker_new(&guest_clock.lock);

	guest_clock.ticks = MAX(guest_clock.ticks, ticks);
	return guest_clock.ticks;
}

/* While a CPU moves the clock it runs the timers too, and QEMU's main loop need not poll. */
int64_t zen_clock_host_wait_ns(int64_t guest_ns)
{
	return follows_host() ? guest_ns * guest_clock.divisor : MAX(guest_ns, 10 * SCALE_MS);
}

void zen_clock_slow_down(unsigned int divisor)
{
	guest_clock.divisor = MAX(divisor, 1);
}

bool zen_clock_is_modelled(void)
{
	return qatomic_read(&guest_clock.mhz);
}

void zen_clock_set_mhz(unsigned int mhz)
{
	int64_t ns = cpu_get_clock(), ticks = cpu_get_ticks();

	g_mutex_lock(&guest_clock.lock);
	if (!guest_clock.ticks_per_ns)
		guest_clock.ticks_per_ns = (double)ticks / ns;
	qatomic_set(&guest_clock.mhz, mhz);
	g_mutex_unlock(&guest_clock.lock);
	zen_core_watch_all();
	qemu_clock_notify(QEMU_CLOCK_VIRTUAL);
}

void zen_clock_set_halted(struct zen_cpu *cpu, bool halted)
{
	bool all_halted;

	if (cpu->clock.awake != halted)
		return;
	cpu_get_clock(); /* accounts for the time up to this change */
	g_mutex_lock(&guest_clock.lock);
	cpu->clock.awake = !halted;
	cpu->clock.ns = guest_clock.ns;
	guest_clock.awake_cpus += halted ? -1 : 1;
	all_halted = !guest_clock.awake_cpus;
	g_mutex_unlock(&guest_clock.lock);
	if (all_halted && zen_clock_is_modelled())
		qemu_clock_notify(QEMU_CLOCK_VIRTUAL);
}

static void run_timers(void)
{
	/* As it takes an interrupt, QEMU holds the lock. The next step will do. */
	if (qemu_mutex_iothread_locked() || !qemu_clock_expired(QEMU_CLOCK_VIRTUAL))
		return;
	qemu_mutex_lock_iothread();
	qemu_clock_run_timers(QEMU_CLOCK_VIRTUAL);
	qemu_mutex_unlock_iothread();
}

static ZEN_APART void step_clock(struct zen_clock *own, unsigned int mhz)
{
	g_mutex_lock(&guest_clock.lock);
	own->ns = MAX(own->ns, guest_clock.ns - MOST_BEHIND_NS) + own->cycles * 1000 / mhz;
	guest_clock.ns = MAX(guest_clock.ns, own->ns);
	g_mutex_unlock(&guest_clock.lock);
	own->cycles = 0;
	run_timers();
}

void zen_clock_spend(struct zen_cpu *cpu, uint64_t cycles)
{
	unsigned int mhz = qatomic_read(&guest_clock.mhz);

	if (likely(!mhz))
		return;
	cpu->clock.cycles += cycles;
	if (cpu->clock.cycles >= STEP_CYCLES)
		step_clock(&cpu->clock, mhz);
}
