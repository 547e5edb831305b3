// SPDX-License-Identifier: GPL-2.0-or-later
/* The module's budget, on made-up runs of NMIs. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "../../kmod/budget.h"

#define US 1000ULL
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define LOOP_IP 0x401000

struct cpu {
	struct zibs_budget budget;
	uint64_t now_ns;
	uint64_t nmi_ns;
	unsigned int pauses;
	unsigned int sessions;
};

static struct cpu cpu_with(unsigned int thousandths)
{
	struct cpu cpu = { .now_ns = SECOND };

	zibs_budget_set(&cpu.budget, thousandths);
	return cpu;
}

/* Every NMI lands on the same instruction, as in the tightest loop. */
static void interrupt(struct cpu *cpu, uint64_t after_ns, uint64_t spent_ns, bool spaced)
{
	struct zibs_nmi nmi = { cpu->now_ns + after_ns, spent_ns, LOOP_IP, cpu->sessions, spaced };

	cpu->now_ns = nmi.entered_ns + spent_ns;
	cpu->nmi_ns += spent_ns;
	if (zibs_budget_charge(&cpu->budget, &nmi))
		return;
	assert_true(cpu->budget.resume_ns > cpu->now_ns);
	cpu->now_ns = cpu->budget.resume_ns;
	cpu->pauses++;
}

static uint64_t thousandths_in_nmis(const struct cpu *cpu)
{
	return 1000 * cpu->nmi_ns / (cpu->now_ns - SECOND);
}

static void test_a_tight_loop_under_half_the_budget_never_pauses(void **state)
{
	static const unsigned int budgets[] = { 1, 10, ZIBS_BUDGET_DEFAULT, ZIBS_BUDGET_MAX };

	for (size_t i = 0; i < sizeof(budgets) / sizeof(budgets[0]); i++) {
		for (uint64_t spent_ns = 1500; spent_ns < 30 * US; spent_ns *= 2) {
			struct cpu cpu = cpu_with(budgets[i]);

			for (int nmis = 0; nmis < 100000; nmis++)
				interrupt(&cpu, spent_ns * 2000 / budgets[i] - spent_ns, spent_ns,
					  true);
			assert_int_equal(cpu.pauses, 0);
		}
	}
}

static void test_too_many_nmis_are_held_to_the_budget(void **state)
{
	struct cpu cpu = cpu_with(ZIBS_BUDGET_DEFAULT);

	while (cpu.now_ns < 10 * SECOND)
		interrupt(&cpu, 5 * US, 20 * US, true);
	assert_in_range(thousandths_in_nmis(&cpu), 90, ZIBS_BUDGET_DEFAULT);
}

/* The handlers take a twentieth of the time, and the exit and entry all the rest. */
static void test_a_cpu_that_gets_nowhere_is_given_time(void **state)
{
	struct cpu cpu = cpu_with(ZIBS_BUDGET_MAX);
	uint64_t nmis = 0;

	for (; cpu.now_ns < 10 * SECOND; nmis++)
		interrupt(&cpu, 95 * US, 5 * US, false);
	assert_true(nmis * 100 * US < (cpu.now_ns - SECOND) * 26 / 100);
}

static void test_one_long_nmi_is_forgiven(void **state)
{
	struct cpu cpu = cpu_with(10);

	for (int i = 1; i <= 10000; i++)
		interrupt(&cpu, MS, i % 100 ? 2 * US : 200 * MS, true);
	assert_int_equal(cpu.pauses, 0);
}

static void test_a_run_of_long_nmis_is_not(void **state)
{
	for (uint64_t spent_ns = 2 * MS; spent_ns < 5 * SECOND; spent_ns *= 3) {
		struct cpu cpu = cpu_with(ZIBS_BUDGET_MAX);

		for (int i = 0; i < 1000; i++)
			interrupt(&cpu, US, spent_ns, true);
		assert_true(thousandths_in_nmis(&cpu) <= ZIBS_BUDGET_MAX + 1);
	}
}

static void test_forgiven_nmis_leave_the_cpu_time_to_run(void **state)
{
	struct cpu cpu = cpu_with(ZIBS_BUDGET_MAX);

	for (int i = 0; i < 2000; i++)
		interrupt(&cpu, US, i % 2 ? US : 5 * MS, true);
	assert_true(cpu.now_ns - SECOND - cpu.nmi_ns > 1000 * 3 * MS);
}

static void test_nothing_is_forgiven_that_sessions_could_cause(void **state)
{
	struct cpu cpu = cpu_with(10);

	cpu.sessions = ZIBS_UNIT_SESSIONS_MAX;
	for (int i = 0; i < 3000; i++)
		interrupt(&cpu, US, i % 3 ? 4 * MS : US, true);
	assert_true(thousandths_in_nmis(&cpu) <= 10);
}

static void test_starting_again_pays_no_debt(void **state)
{
	struct cpu cpu = cpu_with(ZIBS_BUDGET_DEFAULT);
	unsigned int nmis = 0;

	for (int starts = 0; starts < 100; starts++) {
		struct zibs_nmi nmi = { .spent_ns = 20 * US, .spaced = true };

		zibs_budget_reopen(&cpu.budget, cpu.now_ns);
		for (nmis = 0; nmis < 1000; nmis++) {
			nmi.entered_ns = cpu.now_ns += 25 * US;
			if (!zibs_budget_charge(&cpu.budget, &nmi))
				break;
		}
	}
	assert_int_equal(nmis, 0);
}

static void test_the_interval_that_it_allows_needs_no_pause(void **state)
{
	struct cpu cpu = cpu_with(ZIBS_BUDGET_DEFAULT);

	for (int i = 0; i < 100; i++)
		interrupt(&cpu, MS, 39 * US, true);
	assert_in_range(zibs_budget_interval_ns(&cpu.budget), 590 * US, 600 * US);
	for (int i = 0; i < 10000; i++)
		interrupt(&cpu, zibs_budget_interval_ns(&cpu.budget) - 39 * US, 39 * US, true);
	assert_int_equal(cpu.pauses, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_tight_loop_under_half_the_budget_never_pauses),
		cmocka_unit_test(test_too_many_nmis_are_held_to_the_budget),
		cmocka_unit_test(test_a_cpu_that_gets_nowhere_is_given_time),
		cmocka_unit_test(test_one_long_nmi_is_forgiven),
		cmocka_unit_test(test_a_run_of_long_nmis_is_not),
		cmocka_unit_test(test_forgiven_nmis_leave_the_cpu_time_to_run),
		cmocka_unit_test(test_nothing_is_forgiven_that_sessions_could_cause),
		cmocka_unit_test(test_starting_again_pays_no_debt),
		cmocka_unit_test(test_the_interval_that_it_allows_needs_no_pause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
