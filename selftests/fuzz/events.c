// SPDX-License-Identifier: GPL-2.0-or-later
/* What `record` parses: -e, numbers and lists of CPUs. */
#include <glib.h>
#include <string.h>

#include "base/quantity.h"
#include "lib/sampler/cpuset.h"
#include "lib/sampler/plan.h"
#include "record/events.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void plan_events(const struct events *events)
{
	struct zibs_sampler_opts opts = { .size = sizeof(opts) };
	struct zibs_cpu *cpu = NULL;
	struct zibs_plan plan = { 0 };

	g_assert_cmpint(zibs_cpu_from_name("zen6", &cpu, NULL), ==, 0);
	plan.cpu = cpu;
	if (!zibs_plan_init(&plan, &opts, events->requests, events->count, NULL) &&
	    !zibs_plan_fit_ibs(&plan, NULL) && !zibs_plan_fit_counters(&plan, NULL)) {
		for (uint32_t i = 0; i < plan.event_count; i++) {
			g_assert_true(plan.events[i].rate_hz || plan.events[i].period);
			g_assert_cmpuint(plan.events[i].rate_hz, <=, ZIBS_RATE_MAX);
			g_assert_true(!zibs_event_is_ibs(&plan.events[i]) ||
				      plan.events[i].period % ZIBS_PERIOD_STEP == 0);
		}
	}
	zibs_cpu_destroy(cpu);
}

static void fuzz_events(const char *text)
{
	g_autofree char *upper = g_ascii_strup(text, -1);
	struct zibs_error err = { "", "" };
	struct events shouted = { 0 };
	struct events events = { 0 };
	int ret = events_parse(&events, text, &err);

	g_assert_true(ret ? *err.cause && *err.remedy : events.count > 0);
	g_assert_cmpint(events_parse(&shouted, upper, &err), ==, ret);
	g_assert_cmpuint(shouted.count, ==, events.count);
	for (size_t i = 0; i < events.count; i++) {
		g_assert_cmpuint(shouted.requests[i].event.flags, ==,
				 events.requests[i].event.flags);
		g_assert_cmpuint(shouted.requests[i].perf_config, ==,
				 events.requests[i].perf_config);
	}
	if (!ret)
		plan_events(&events);
}

static void fuzz_cpus(const char *text)
{
	char list[3 * ZIBS_MAX_CPUS + 4096];
	struct zibs_cpuset again;
	struct zibs_cpuset cpus;

	if (zibs_cpuset_parse(&cpus, text))
		return;
	g_assert_cmpint(zibs_cpuset_parse(&again, zibs_cpuset_format(&cpus, list, sizeof(list))),
			==, 0);
	g_assert_cmpmem(&again, sizeof(again), &cpus, sizeof(cpus));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	uint64_t value;
	double percent;

	fuzz_events(text);
	fuzz_cpus(text);
	quantity_parse_count(text, &value);
	quantity_parse_bytes(text, 4096, &value);
	quantity_parse_time(text, 1000000000, &value);
	quantity_parse_percent(text, &percent);
	return 0;
}
