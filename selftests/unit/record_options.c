// SPDX-License-Identifier: GPL-2.0-or-later
/* From what the user typed to a plan. */
#include <errno.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "base/quantity.h"
#include "lib/sampler/plan.h"
#include "record/events.h"

#define CYCLES ZIBS_SAMPLER_COUNT_CYCLES
#define USER ZIBS_SAMPLER_USER_ONLY
#define L3 ZIBS_SAMPLER_L3_MISS

static void test_numbers(void **state)
{
	static const char *const same[] = { "250000", "250,000", "250_000", "250k",	 "250 K",
					    "2.5e5",  "0x3D090", ".25M",    " 0250000\n" };
	static const char *const bad[] = { "",	       "-1",	 "+1",	   "1.5",   "1,5",
					   "0,500",    "1e99",	 "inf",	   "nan",   "12kk",
					   "1 2",      "k",	 "1,0000", "1.000", "250.000",
					   "1234,567", "1,500k", "1.5,000" };
	double percent;
	uint64_t value;

	for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
		assert_true(quantity_parse_count(same[i], &value));
		assert_int_equal(value, 250000);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_false(quantity_parse_count(bad[i], &value));
	assert_true(quantity_parse_bytes("8", 4096, &value) && value == 32768);
	assert_true(quantity_parse_bytes("1.5MiB", 4096, &value) && value == 3 << 19);
	assert_true(quantity_parse_time("0.25", 1000000000, &value) && value == 250000000);
	assert_true(quantity_parse_time("2m", 1, &value) && value == 120000000000);
	assert_true(quantity_parse_percent("0.125%", &percent) && percent == 0.125);
	assert_true(quantity_parse_percent("1.000", &percent) && percent == 1);
	assert_false(quantity_parse_percent("1,000", &percent));
	assert_true(quantity_parse_count("1.500k", &value) && value == 1500);
	assert_true(quantity_parse_count("1.000e3", &value) && value == 1000);
	assert_true(quantity_parse_count("1,500,000", &value) && value == 1500000);
	assert_true(quantity_parse_time("1.500", 1000000000, &value) && value == 1500000000);
	assert_true(quantity_parse_time("1,500", 1000000, &value) && value == 1500000000);
	assert_false(quantity_parse_time("1,500", 1000000000, &value));
	assert_false(quantity_parse_time("1.500", 1000000, &value));
	assert_false(quantity_parse_bytes("1,500G", 1, &value));
	assert_false(quantity_parse_bandwidth("460,800", &value));
}

static void test_cpu_lists(void **state)
{
	static const char *const bad[] = {
		"", "1-", "-1", "3-1", "1,,2", "1,", "a", "1 2", "1-2-3"
	};
	struct zibs_cpuset cpus;
	char text[32];

	assert_int_equal(zibs_cpuset_parse(&cpus, "8191, 7-9,0,8\n"), 0);
	assert_string_equal(zibs_cpuset_format(&cpus, text, sizeof(text)), "0,7-9,8191");
	assert_int_equal(zibs_cpuset_count(&cpus), 5);
	assert_string_equal(zibs_cpuset_format(&cpus, text, 4), "0,7");
	assert_int_equal(zibs_cpuset_parse(&cpus, "0-8192"), -ERANGE);
	for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
		assert_int_equal(zibs_cpuset_parse(&cpus, bad[i]), -EINVAL);
}

static struct zibs_event_request only_event(const char *text)
{
	struct events events = { 0 };
	struct zibs_error err;

	if (events_parse(&events, text, &err))
		fail_msg("%s: %s", text, err.cause);
	assert_int_equal(events.count, 1);
	return events.requests[0];
}

static void test_ibs_events(void **state)
{
	static const struct {
		const char *text;
		enum zibs_event_kind kind;
		uint32_t flags, period, latency;
	} cases[] = {
		{ "ibs_op//", ZIBS_EVENT_OP, CYCLES, 0, 0 },
		{ "IBS_OP/CNT_CTL=1,L3MISSONLY=1/", ZIBS_EVENT_OP, L3, 0, 0 },
		{ "ibs_op/cnt_ctl, ldlat=256, period=0x1000/u", ZIBS_EVENT_OP, USER, 4096, 256 },
		{ "ibs_op/swfilt=1/uk", ZIBS_EVENT_OP, CYCLES, 0, 0 },
		{ "cycles:p", ZIBS_EVENT_OP, CYCLES, 0, 0 },
		{ "cpu-cycles/period=512/ppu", ZIBS_EVENT_OP, CYCLES | USER, 512, 0 },
		{ "r076:P", ZIBS_EVENT_OP, CYCLES, 0, 0 },
		{ "r0C1:kp", ZIBS_EVENT_OP, ZIBS_SAMPLER_KERNEL_ONLY, 0, 0 },
		{ "ibs_fetch/rand_en=0/", ZIBS_EVENT_FETCH, ZIBS_SAMPLER_NO_RANDOM, 0, 0 },
		{ "event=ibs-op,interval=250000,user=1,os=0,ibsop-count-control=0,ibsop-l3miss=1",
		  ZIBS_EVENT_OP, USER | CYCLES | L3, 250000, 0 },
		{ "Event=IBS_ALL_OPS", ZIBS_EVENT_OP, 0, 0, 0 },
		{ "event=ibs-fetch,interval=500", ZIBS_EVENT_FETCH, 0, 500, 0 },
		{ "IBS_FETCH", ZIBS_EVENT_FETCH, 0, 0, 0 },
		{ "event=timer,interval=4", ZIBS_EVENT_TIMER, 0, 4000000, 0 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct zibs_event event = only_event(cases[i].text).event;

		assert_int_equal(event.kind, cases[i].kind);
		assert_int_equal(event.flags, cases[i].flags);
		assert_int_equal(event.period, cases[i].period);
		assert_int_equal(event.min_latency_cycles, cases[i].latency);
	}
}

static void test_core_events(void **state)
{
	static const char *const same[] = { "r1028401cf",
					    "cpu/event=0x1cf,umask=1,cmask=2,inv,edge/",
					    "event=PMCx1CF,umask=0x01,cmask=2,inv=1,edge=1" };
	struct events events = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
		assert_int_equal(only_event(same[i]).perf_type, PERF_TYPE_RAW);
		assert_int_equal(only_event(same[i]).perf_config, 0x1028401cf);
	}
	assert_int_equal(only_event("L1-dcache-load-misses").perf_config, 0x10000);
	assert_int_equal(events_parse(&events, "cycles:u,ibs_op/cnt_ctl=1,strmst/,faults", NULL),
			 0);
	assert_int_equal(events.count, 3);
	assert_int_equal(events.requests[0].event.kind, ZIBS_EVENT_OTHER);
	assert_string_equal(events.requests[0].event.name, "cycles:u");
	assert_int_equal(events.requests[2].perf_config, PERF_COUNT_SW_PAGE_FAULTS);
}

static void test_bad_events(void **state)
{
	static const char *const cases[][2] = {
		{ "", "not an event" },
		{ "read", "not an event" },
		{ "cyc les", "not an event" },
		{ "ibs_op/cnt_ctl=1", "closing /" },
		{ "ibs_op/cnt_ctl=2/", "not a value of cnt_ctl" },
		{ "ibs_op/period/", "not a value of period" },
		{ "ibs_op/period=0/", "not a value of period" },
		{ "ibs_fetch/ldlat=128/", "not a setting" },
		{ "cycles/umask=1/", "not a setting" },
		{ "instructions:p", "can be precise" },
		{ "cycles:G", "modifiers" },
		{ "{cycles,instructions}", "groups" },
		{ "cpu//", "needs an event's number" },
		{ "cycles/call-graph=lbr/", "call stacks" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct events events = { 0 };
		struct zibs_error err;

		assert_int_equal(events_parse(&events, cases[i][0], &err), -EINVAL);
		if (!strstr(err.cause, cases[i][1]) || !*err.remedy)
			fail_msg("%s: %s", cases[i][0], err.cause);
	}
}

static int plan_on(struct zibs_plan *plan, const char *cpu_name, struct zibs_sampler_opts opts)
{
	struct zibs_cpu *cpu;
	int ret;

	assert_int_equal(zibs_cpu_from_name(cpu_name, &cpu, NULL), 0);
	*plan = (struct zibs_plan){ .cpu = cpu, .limits.cpus = 2 };
	ret = zibs_plan_init(plan, &opts, NULL, 0, NULL) ?: zibs_plan_fit_ibs(plan, NULL);
	zibs_cpu_destroy(cpu);
	return ret;
}

#define PLAN(cpu, ...) plan_on(&plan, cpu, (struct zibs_sampler_opts){ __VA_ARGS__ })

static void test_plans(void **state)
{
	struct zibs_plan plan;

	assert_int_equal(PLAN("zen2", .flags = USER), 0);
	assert_true(plan.timer_will_do && plan.event_count == 1 && !plan.notes.count);
	assert_int_equal(plan.events[0].rate_hz, 3331);

	assert_int_equal(PLAN("zen2", .flags = ZIBS_SAMPLER_FETCH), 0);
	assert_true(!plan.timer_will_do && plan.event_count == 1);
	assert_int_equal(zibs_plan_event(&plan, ZIBS_EVENT_FETCH)->rate_hz, 3331);

	assert_int_equal(PLAN("zen2", .op_period = 1001), 0);
	assert_int_equal(plan.events[0].period, 1008);
	assert_non_null(strstr(plan.notes.text[0], "1001 is rounded to 1008"));

	assert_int_equal(PLAN("zen5", .load_latency_cycles = 128), 0);
	assert_true(plan.events[0].flags & L3 && strstr(plan.notes.text[0], "1606"));
	assert_int_equal(PLAN("zen6", .load_latency_cycles = 128), 0);
	assert_false(plan.events[0].flags & L3);
}

static void test_refused_plans(void **state)
{
	struct zibs_plan plan;

	assert_int_equal(PLAN("zen4", .op_period = 144), 0);
	assert_int_equal(PLAN("zen4", .op_period = 143), -ERANGE);
	assert_int_equal(PLAN("zen4", .op_period = 134217712), 0);
	assert_int_equal(PLAN("zen4", .op_period = 134217713), -ERANGE);
	assert_int_equal(PLAN("zen4", .flags = ZIBS_SAMPLER_FETCH, .fetch_period = 1 << 20),
			 -ERANGE);
	assert_int_equal(PLAN("zen3", .flags = L3), -EOPNOTSUPP);
	assert_int_equal(PLAN("zen4", .load_latency_cycles = 128), -EOPNOTSUPP);
	assert_int_equal(PLAN("zen5", .fetch_latency_cycles = 128), -EOPNOTSUPP);
	assert_int_equal(PLAN("zen6", .fetch_latency_cycles = 2048), -ERANGE);
	assert_int_equal(PLAN("zen6", .flags = L3, .rate_hz = 100), -EINVAL);
	assert_int_equal(PLAN("zen6", .flags = ZIBS_SAMPLER_FETCH | CYCLES), -EINVAL);
	assert_int_equal(PLAN("zen6", .flags = ZIBS_SAMPLER_RAW | USER), -EINVAL);
	assert_int_equal(PLAN("zen6", .flags = 1U << 30), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_numbers),	      cmocka_unit_test(test_cpu_lists),
		cmocka_unit_test(test_ibs_events),    cmocka_unit_test(test_core_events),
		cmocka_unit_test(test_bad_events),    cmocka_unit_test(test_plans),
		cmocka_unit_test(test_refused_plans),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
