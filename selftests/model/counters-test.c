// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The model's core counters, through Linux's driver, on loops whose counts are known. Events are
 * spelled out, so as to share no table with the model. No group needs the watchdog's counter.
 */
#include <cpuid.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>
#include <cmocka.h>

#include "control.h"

#define EVENT(code, mask) (((code)&0xffULL) | (mask) << 8 | ((code) >> 8) * (1ULL << 32))
#define AT_LEAST(count) ((uint64_t)(count) << 24)
#define CYCLES EVENT(0x076, 0)
#define INSTRUCTIONS EVENT(0x0c0, 0)
#define OPS EVENT(0x0c1, 0)

#define ROUNDS 20000UL
#define LINES 16384UL /* twice the L2 */
#define PAGE 4096UL
#define MOST_EVENTS 5

/* The calls around a loop add a little. */
#define assert_about(value, expected) assert_in_range(value, expected, (expected) + 300)
#define assert_percent(part, whole, least, most) \
	assert_in_range(100 * (part) / (whole), least, most)

static struct line {
	const struct line *next;
} __attribute__((aligned(64))) lines[LINES];

static unsigned int zen;

static void seven_ops(void)
{
	unsigned long left = ROUNDS;

	asm volatile("1: nop; nop; nop; nop; nop; dec %0; jnz 1b" : "+r"(left));
}

static void chase(void)
{
	const struct line *line = lines;

	for (unsigned int i = 0; i < ROUNDS; i++)
		asm volatile("mov (%0), %0" : "+r"(line) : : "memory");
}

static void toss_coins(void)
{
	uint64_t random = 1;

	for (unsigned int i = 0; i < ROUNDS; i++) {
		random = random * 6364136223846793005 + 1442695040888963407;
		asm volatile("test %0, %0; js 1f; nop; 1:" : : "r"(random));
	}
}

static void access_memory(void)
{
	static long words[2];

	for (unsigned int i = 0; i < ROUNDS; i++)
		asm volatile("movq $1, %0; cmpq $1, %0; cmpq $2, %0; incq %1; prefetcht0 %1"
			     : "+m"(words[0]), "+m"(words[1]));
}

static void sweep(void)
{
	for (unsigned int i = 0; i < LINES; i++)
		asm volatile("cmpq $0, %0" : : "m"(lines[i]));
}

/* In single precision 1 + 4 + 8 operations, and in double 1 + 2 + 8. */
static void calculate(void)
{
	for (unsigned int i = 0; i < ROUNDS; i++)
		asm volatile(
			"addss %%xmm0, %%xmm0; mulps %%xmm1, %%xmm1; vsubps %%ymm2, %%ymm2, %%ymm2;"
			"sqrtsd %%xmm2, %%xmm3; addpd %%xmm2, %%xmm3;"
			"vfmadd231pd %%ymm2, %%ymm2, %%ymm3"
			:
			:
			: "xmm0", "xmm1", "xmm2", "xmm3");
}

static int open_event(uint64_t config, int leader, uint64_t period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = config,
		.sample_period = period,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = leader < 0,
		.exclude_kernel = 1,
	};
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

	assert_true(fd >= 0);
	return fd;
}

static void run_under(int leader, void (*loop)(void))
{
	ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
	loop();
	ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
}

/* @events ends with 0. The counts last until the next call. */
static const uint64_t *count_events(void (*loop)(void), const uint64_t *events)
{
	static uint64_t counts[1 + MOST_EVENTS];
	int fds[MOST_EVENTS] = { -1 }, opened;

	for (opened = 0; events[opened]; opened++)
		fds[opened] = open_event(events[opened], fds[0], 0);
	run_under(fds[0], loop);
	assert_true(read(fds[0], counts, sizeof(counts)) > 0);
	while (opened--)
		close(fds[opened]);
	return counts + 1;
}

#define COUNT(loop, ...) count_events(loop, (const uint64_t[]){ __VA_ARGS__, 0 })

static void instructions_and_branches(void **state)
{
	const uint64_t *counts = COUNT(seven_ops, INSTRUCTIONS, EVENT(0xc2, 0), EVENT(0xc3, 0));

	assert_about(counts[0], 7 * ROUNDS);
	assert_about(counts[1], ROUNDS);
	assert_about(counts[2], 0);
	counts = COUNT(toss_coins, EVENT(0xd1, 0), EVENT(0xc3, 0), EVENT(0xc4, 0));
	assert_about(counts[0], 2 * ROUNDS);
	assert_percent(counts[1], ROUNDS, 45, 55);
	assert_percent(counts[2], ROUNDS, 145, 155);
}

static void loads_stores_and_prefetches(void **state)
{
	const uint64_t *counts = COUNT(access_memory, EVENT(0x29, 1), EVENT(0x29, 2),
				       EVENT(0x29, 4), EVENT(0x4b, 7), EVENT(0x52, 3));

	assert_about(counts[0], 3 * ROUNDS);
	assert_about(counts[1], ROUNDS);
	assert_about(counts[2], ROUNDS);
	assert_int_equal(counts[3], ROUNDS);
	assert_in_range(counts[4], ROUNDS - 100, ROUNDS);
}

static void misses_add_up(void **state)
{
	const uint64_t *counts = COUNT(chase, EVENT(0x60, 0xc0), EVENT(0x64, 0x70),
				       EVENT(0x64, 0x08), EVENT(0x43, 0x5e), EVENT(0x45, 0xff));

	assert_percent(counts[0], ROUNDS, 95, 110);
	assert_int_equal(counts[0], counts[1] + counts[2]);
	assert_percent(counts[3], ROUNDS, 90, 101);
	/* A quarter of the pages fit the first TLB. */
	assert_percent(counts[4], ROUNDS, 60, 90);

	counts = COUNT(sweep, EVENT(0x43, 0x5f), EVENT(0x5a, 0x5f), EVENT(0x71, 0x1f));
	assert_percent(counts[0] + counts[1], LINES, 95, 105);
	assert_percent(counts[1], LINES, 40, 50);
	assert_percent(counts[2], LINES, 10, 25);
}

static void flops_need_a_merged_pair(void **state)
{
	const uint64_t *counts = COUNT(calculate, EVENT(3, zen == 1 ? 0xff : 0x0f),
				       EVENT(3, zen == 1 ? 0x88 : 0x08));

	assert_int_equal(counts[0], 24 * ROUNDS);
	assert_int_equal(counts[1], 8 * ROUNDS);
	if (zen >= 5)
		assert_int_equal(*COUNT(calculate, EVENT(3, 0x6f)), 12 * ROUNDS);
	counts = COUNT(calculate, EVENT(8, 0x04), EVENT(8, 0x08), EVENT(8, 0x10));
	for (int width = 0; width < 3; width++)
		assert_int_equal(counts[width], zen >= 4 ? 2 * ROUNDS : 0);
}

struct top_down {
	uint64_t slots, frontend, speculation, backend, retiring;
};

static struct top_down top_down(void (*loop)(void))
{
	const uint64_t *counts =
		COUNT(loop, CYCLES, EVENT(0x1a0, 0x01), EVENT(0xaa, 7), EVENT(0x1a0, 0x1e), OPS);
	uint64_t slots = counts[0] * (zen >= 5 ? 8 : 6);

	assert_in_range(counts[1] + counts[2] + counts[3], slots - 100, slots + 100);
	return (struct top_down){ slots, counts[1], counts[2] - counts[4], counts[3], counts[4] };
}

static void top_down_names_the_bottleneck(void **state)
{
	const uint64_t *counts;
	struct top_down level1;

	if (zen < 4) {
		assert_int_equal(*COUNT(chase, EVENT(0x1a0, 0x1e)), 0);
		return;
	}
	level1 = top_down(seven_ops);
	assert_percent(level1.retiring, level1.slots, 60, 85);
	level1 = top_down(toss_coins);
	assert_percent(level1.speculation, level1.slots, 50, 75);
	level1 = top_down(chase);
	assert_percent(level1.backend, level1.slots, 90, 100);
	counts = COUNT(chase, EVENT(0xd6, 0xa2), EVENT(0xd6, 0x02));
	assert_percent(counts[0], counts[1], 90, 100);
}

static void counter_masks_count_cycles(void **state)
{
	const uint64_t inverted = 1 << 23;
	const uint64_t *counts =
		COUNT(seven_ops, CYCLES, INSTRUCTIONS | AT_LEAST(1), INSTRUCTIONS | AT_LEAST(4),
		      INSTRUCTIONS | AT_LEAST(4) | inverted, INSTRUCTIONS | AT_LEAST(9));

	assert_true(counts[0] >= counts[1] && counts[1] > counts[2] && counts[2] > 0);
	assert_in_range(counts[2] + counts[3], counts[0] - 20, counts[0] + 20);
	assert_int_equal(counts[4], 0);
}

static void overflows_interrupt(void **state)
{
	int fd = open_event(INSTRUCTIONS, -1, 2 * ROUNDS / 3);
	struct perf_event_mmap_page *ring = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);

	assert_true(ring != MAP_FAILED);
	run_under(fd, seven_ops);
	assert_int_equal(ring->data_head / sizeof(struct perf_event_header), 10);
	munmap(ring, 2 * PAGE);
	close(fd);
}

static void rdpmc_needs_a_mapping(void **state)
{
	int fd = open_event(INSTRUCTIONS, -1, 0), status;
	volatile struct perf_event_mmap_page *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, fd, 0);
	uint64_t counted;
	uint32_t lock;

	assert_true(page != MAP_FAILED && page->cap_user_rdpmc);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	do {
		lock = page->lock;
		counted = -__rdpmc((int)page->index - 1);
		seven_ops();
		counted += __rdpmc((int)page->index - 1);
	} while (lock != page->lock);
	assert_in_range(counted, 7 * ROUNDS, 7 * ROUNDS + 20);
	munmap((void *)page, PAGE);
	close(fd);

	if (!fork()) {
		signal(SIGSEGV, _exit);
		_exit(__rdpmc(0) & 0);
	}
	assert_true(wait(&status) > 0);
	assert_int_equal(WEXITSTATUS(status), SIGSEGV);
}

static void registers_are_the_generations(void **state)
{
	int fd = open("/dev/cpu/0/msr", O_RDWR);
	uint64_t value = 0xffff123456789abc;

	assert_int_equal(pwrite(fd, &value, 8, 0xc0010007), 8);
	assert_int_equal(pread(fd, &value, 8, 0xc0010207), 8);
	assert_int_equal(value, 0x123456789abc);
	assert_int_equal(pread(fd, &value, 8, 0xc0000301), zen >= 4 ? 8 : -1);
	assert_int_equal(pwrite(fd, &value, 8, 0xc001029b), -1);
	assert_int_equal(pread(fd, &value, 8, 0xc0010299), 8);
	assert_int_equal(value >> 8 & 31, zen_get(ZEN_SWITCH_energy_unit));

	zen_set(ZEN_SWITCH_energy_to_wrap, 1);
	usleep(1000);
	assert_int_equal(pread(fd, &value, 8, 0xc001029b), 8);
	assert_int_equal(value >> 31, zen >= 4 ? 2 : 0);
	zen_set(ZEN_SWITCH_energy_to_wrap, 0);
	close(fd);
}

static unsigned int generation(void)
{
	unsigned int signature, unused, model;

	__cpuid(1, signature, unused, unused, unused);
	model = signature >> 16 & 0xf;
	switch (signature >> 20) {
	case 0x8:
		return model < 3 ? 1 : 2;
	case 0xa:
		return model == 1 ? 4 : 3;
	default:
		return model < 5 ? 5 : 6;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_and_branches),
		cmocka_unit_test(loads_stores_and_prefetches),
		cmocka_unit_test(misses_add_up),
		cmocka_unit_test(flops_need_a_merged_pair),
		cmocka_unit_test(top_down_names_the_bottleneck),
		cmocka_unit_test(counter_masks_count_cycles),
		cmocka_unit_test(overflows_interrupt),
		cmocka_unit_test(rdpmc_needs_a_mapping),
		cmocka_unit_test(registers_are_the_generations),
	};
	cpu_set_t first;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	sched_setaffinity(0, sizeof(first), &first);
	zen = generation();
	for (size_t i = 0; i < LINES; i++)
		lines[i].next = &lines[(i * 1664525 + 1013904223) % LINES];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
