// SPDX-License-Identifier: GPL-2.0-or-later
/* Each setting of the two units does what it says. for_each_sample() checks the registers. */
#include "harness.h"

#define NO_FETCH "this CPU has no Fetch unit"

/* Op, and Fetch where there is one. */
static struct settings both_units(__u32 op_period, __u32 fetch_period, __u32 flags)
{
	return (struct settings){ .op.period = op_period,
				  .fetch.period = machine.caps & CAP_FETCH ? fetch_period : 0,
				  .flags = flags };
}

/* Samples @work until each unit in use has delivered @count, and stops. */
static void record(struct session *session, struct settings settings, __u64 count,
		   void (*work)(void))
{
	sample_self(session, settings);
	until((!settings.op.period || session_totals(session, ZIBS_UNIT_OP).delivered >= count) &&
	      (!settings.fetch.period ||
	       session_totals(session, ZIBS_UNIT_FETCH).delivered >= count))
		work();
	must(session_stop(session));
}

static void expect_own_samples(struct __test_metadata *_metadata, struct settings settings)
{
	__u64 seen[ZIBS_UNIT_KINDS] = {}, inside[ZIBS_UNIT_KINDS] = {};
	const __u32 periods[] = { settings.op.period, settings.fetch.period };
	__u64 begun_ns = now_ns(), ended_ns;
	struct session session;

	record(&session, settings, 40, spin);
	ended_ns = now_ns();
	for_each_sample(sample, &session, machine.cpu) {
		int kind = sample->header.type == ZIBS_RECORD_OP ? ZIBS_UNIT_OP : ZIBS_UNIT_FETCH;

		seen[kind]++;
		inside[kind] += in_workload(sample_address(sample));
		ASSERT_EQ(periods[kind], sample->period);
		ASSERT_EQ(getpid(), (pid_t)sample->pid);
		ASSERT_EQ(gettid(), (pid_t)sample->tid);
		ASSERT_TRUE(sample->time_ns > begun_ns && sample->time_ns < ended_ns);
		ASSERT_NE(0ULL, sample->interrupted_ip);
	}
	for (int kind = 0; kind < ZIBS_UNIT_KINDS; kind++) {
		struct zibs_unit_totals totals = session_totals(&session, kind);

		EXPECT_EQ(seen[kind], totals.delivered);
		EXPECT_EQ(periods[kind] != 0, inside[kind] > seen[kind] / 4);
		EXPECT_EQ(periods[kind] != 0, totals.nmi_ns > totals.nmi_ns_others);
	}
}

TEST(op)
{
	expect_own_samples(_metadata, (struct settings){ .op.period = OP_PERIOD });
}

TEST(fetch)
{
	REQUIRE(machine.caps & CAP_FETCH, NO_FETCH);
	expect_own_samples(_metadata, (struct settings){ .fetch.period = FETCH_PERIOD });
}

TEST(op_and_fetch)
{
	REQUIRE(machine.caps & CAP_FETCH, NO_FETCH);
	expect_own_samples(_metadata, both_units(OP_PERIOD, FETCH_PERIOD, 0));
}

TEST(data_addresses_and_branch_targets)
{
	int loads = 0, stores = 0, branches = 0;
	struct session session;

	record(&session, (struct settings){ .op.period = 8192 }, 200, use_memory);
	for_each_sample(sample, &session, machine.cpu) {
		const __u64 *regs = sample->regs;
		__u64 offset = regs[ZIBS_OP_LIN_ADDR] - (__u64)workload_line;

		if (!in_workload(regs[ZIBS_OP_RIP]))
			continue;
		loads += offset == 0 && regs[ZIBS_OP_DATA3] & OP_DATA3_LOAD;
		stores += offset == 8 && regs[ZIBS_OP_DATA3] & OP_DATA3_STORE;
		branches += in_workload(regs[ZIBS_OP_BR_TARGET]);
	}
	EXPECT_GT(loads, 0);
	EXPECT_GT(stores, 0);
	EXPECT_GT(branches, 0);
}

/* How many samples fall in @calls of @work. A run with a gap would count too few, and is redone. */
static __u64 count_samples(struct unit_settings op, int calls, void (*work)(void))
{
	struct zibs_unit_totals totals;
	struct session session;
	__u64 count = 0;
	bool whole = false;

	until(whole) {
		sample_self(&session, (struct settings){ .op = op });
		for (int i = 0; i < calls; i++)
			work();
		must(session_stop(&session));
		totals = session_totals(&session, ZIBS_UNIT_OP);
		whole = !sum_of_causes(totals.gaps);
		count = 0;
		for_each_sample(sample, &session, machine.cpu)
			count += in_workload(sample_address(sample));
		session_close(&session);
	}
	return count;
}

TEST(the_period_sets_the_count)
{
	const int calls = 64;

	for (__u32 period = SPIN_OPS / 2; period <= SPIN_OPS; period *= 2) {
		__u64 count =
			count_samples((struct unit_settings){ .period = period }, calls, spin);
		__u64 expected = calls * SPIN_OPS / period;

		EXPECT_GE(count, expected * 3 / 4);
		EXPECT_LE(count, expected * 5 / 4);
	}
}

TEST(stalls_count_as_cycles_but_not_as_ops)
{
	struct unit_settings ops = { .period = 1 << 18 }, cycles = ops;

	cycles.flags = ZIBS_UNIT_F_COUNT_CYCLES;
	EXPECT_GT(count_samples(cycles, 16, miss_data),
		  3 * (count_samples(ops, 16, miss_data) + 1));
}

/* The Op period is split over two fields. */
TEST(fixed_periods_reach_the_hardware)
{
	struct settings settings = both_units((1 << 20) + 48, 65536 + 16, 0);
	struct session session;

	settings.op.flags = settings.fetch.flags = ZIBS_UNIT_F_NO_RANDOM;
	record(&session, settings, 2, spin);
	for_each_sample(sample, &session, machine.cpu) {
		__u64 ctl = sample->regs[ZIBS_OP_CTL];

		if (sample->header.type == ZIBS_RECORD_OP) {
			ASSERT_EQ(settings.op.period, OP_CTL_MAX_COUNT(ctl));
			ASSERT_TRUE(!!(ctl & OP_CTL_COUNT_OPS));
		} else {
			ASSERT_EQ(settings.fetch.period, FETCH_CTL_MAX_COUNT(ctl));
			ASSERT_FALSE(!!(ctl & FETCH_CTL_RANDOM));
		}
	}
}

TEST(the_longest_periods_start)
{
	struct session session;

	sample_self(&session, both_units(ZIBS_OP_PERIOD_MAX, ZIBS_FETCH_PERIOD_MAX, 0));
	spin();
	ASSERT_EQ(0, session_stop(&session));
	EXPECT_EQ(0ULL, drain(&session, machine.cpu));
}

/* The first period is far too short for any machine. On a busy one, intervals scatter widely. */
/* A host that holds the CPU up unsettles the period, so this waits for a stretch that is settled.
 */
TEST(a_rate_steers_the_period)
{
	const __u64 rate = 500, goal_ns = NS_PER_SECOND / rate;
	struct session session;
	__u64 last_ns = 0;
	int lead = 0;

	sample_self(&session, (struct settings){ .op = { .period = 4096, .rate = rate } });
	until(lead >= 100) {
		spin();
		for_each_sample(sample, &session, machine.cpu) {
			__u64 interval_ns = sample->time_ns - last_ns;

			if (interval_ns > goal_ns / 8 && interval_ns < goal_ns * 8 &&
			    sample->period > 4096)
				lead++;
			else if (lead)
				lead--;
			last_ns = sample->time_ns;
		}
	}
}

/* Fetch's longest period lasts well under a second on any machine. */
TEST(a_low_rate_joins_several_periods)
{
	struct settings settings = { .fetch = { .period = 65536, .rate = 1 } };
	struct session session;
	__u32 longest = 0;

	REQUIRE(machine.caps & CAP_FETCH, NO_FETCH);
	sample_self(&session, settings);
	until(longest > ZIBS_FETCH_PERIOD_MAX) {
		spin();
		for_each_sample(sample, &session, machine.cpu) {
			longest = sample->period;
			ASSERT_EQ(0U, longest % FETCH_CTL_MAX_COUNT(sample->regs[ZIBS_FETCH_CTL]));
		}
	}
}

/* A period about as long as the NMI's own path ends inside the next NMI, time after time. */
TEST(no_period_locks_the_cpu_or_starves_a_unit)
{
	struct session session;

	REQUIRE(machine.caps & CAP_FETCH, NO_FETCH);
	for (__u32 period = 512; period <= 2048; period += 512) {
		const struct zibs_ring_status *status;

		sample_self(&session, both_units(period, period / 4, 0));
		status = session.rings[machine.cpu].status;
		/* Samples can come faster than they could be read, so they are skipped. */
		until(status->totals[ZIBS_UNIT_OP].delivered >= 100 &&
		      status->totals[ZIBS_UNIT_FETCH].delivered >= 100) {
			session.rings[machine.cpu].tail->tail = status->head;
		}
		ASSERT_EQ(0, session_stop(&session));
		session_close(&session);
	}
}

TEST(the_budget_throttles_the_shortest_periods)
{
	struct settings settings = both_units(ZIBS_OP_PERIOD_MIN, ZIBS_FETCH_PERIOD_MIN, 0);
	__u64 logged_ns = 0, begun_ns = now_ns();
	const struct zibs_ring_status *status;
	struct session session;

	settings.budget = 20;
	sample_self(&session, settings);
	status = session.rings[machine.cpu].status;
	until(session_totals(&session, ZIBS_UNIT_OP).gaps[ZIBS_GAP_THROTTLE] >= 3)
		spin();
	must(session_stop(&session));
	EXPECT_GT(drain(&session, machine.cpu), 0ULL);

	ASSERT_LT(status->gap_count, (__u64)ZIBS_GAP_LOG_ENTRIES);
	EXPECT_EQ(status->gap_count, sum_of_causes(status->totals[ZIBS_UNIT_OP].gaps) +
					     sum_of_causes(status->totals[ZIBS_UNIT_FETCH].gaps));
	for (const struct zibs_ring_gap *gap = status->gap_log;
	     gap < status->gap_log + status->gap_count; gap++) {
		EXPECT_TRUE(begun_ns < gap->start_ns && gap->start_ns <= gap->end_ns &&
			    gap->end_ns < now_ns());
		if (gap->unit == ZIBS_UNIT_OP && gap->cause == ZIBS_GAP_THROTTLE)
			logged_ns += gap->end_ns - gap->start_ns;
	}
	EXPECT_EQ(logged_ns, status->totals[ZIBS_UNIT_OP].gap_ns[ZIBS_GAP_THROTTLE]);
}

static bool misses(const struct zibs_record_sample *sample)
{
	if (sample->header.type == ZIBS_RECORD_FETCH)
		return sample->regs[ZIBS_FETCH_CTL] & FETCH_CTL_L3_MISS ||
		       !has_register(sample, ZIBS_FETCH_PHYS_ADDR);
	return sample->regs[ZIBS_OP_DATA3] & OP_DATA3_MISS;
}

static bool is_slow(const struct zibs_record_sample *sample)
{
	__u64 access = sample->regs[ZIBS_OP_DATA3];

	if (sample->header.type == ZIBS_RECORD_FETCH)
		return LATENCY_CYCLES(sample->regs[ZIBS_FETCH_CTL]) >= ZIBS_LATENCY_MIN;
	return access & OP_DATA3_LOAD && LATENCY_CYCLES(access) > ZIBS_LATENCY_MIN;
}

static bool streams(const struct zibs_record_sample *sample)
{
	return sample->regs[ZIBS_OP_DATA3] & OP_DATA3_STORE &&
	       sample->regs[ZIBS_OP_DATA2] & OP_DATA2_STREAMING_STORE;
}

FIXTURE(filter)
{
	struct session session;
};

FIXTURE_VARIANT(filter)
{
	struct settings settings;
	__u32 cap;
	const char *refusal;
	void (*work)(void);
	bool (*passes)(const struct zibs_record_sample *sample);
};

/* clang-format off */
FIXTURE_VARIANT_ADD(filter, op_l3_miss) {
	{ .op = { .period = 2048, .flags = ZIBS_UNIT_F_L3_MISS } },
	CAP_L3_MISS, "L3-miss filter", miss_data, misses,
};

FIXTURE_VARIANT_ADD(filter, fetch_l3_miss) {
	{ .fetch = { .period = 256, .flags = ZIBS_UNIT_F_L3_MISS } },
	CAP_L3_MISS, "L3-miss filter", miss_code, misses,
};

FIXTURE_VARIANT_ADD(filter, load_latency) {
	{ .op = { .period = 2048, .min_latency = ZIBS_LATENCY_MIN } },
	CAP_LOAD_LATENCY, "load-latency filter", miss_data, is_slow,
};

FIXTURE_VARIANT_ADD(filter, fetch_latency) {
	{ .fetch = { .period = 256, .min_latency = ZIBS_LATENCY_MIN } },
	CAP_FETCH_LATENCY, "fetch-latency filter", miss_code, is_slow,
};

FIXTURE_VARIANT_ADD(filter, streaming_stores) {
	{ .op = { .period = 2048, .flags = ZIBS_UNIT_F_STREAMING_STORES } },
	CAP_STREAMING_STORES, "streaming-store filter", stream_stores, streams,
};
/* clang-format on */

FIXTURE_SETUP(filter)
{
}

FIXTURE_TEARDOWN(filter)
{
}

TEST_F(filter, works_or_is_refused)
{
	struct session *session = &self->session;
	int found = 0;

	REQUIRE(variant->settings.op.period || machine.caps & CAP_FETCH, NO_FETCH);
	if (!(machine.caps & variant->cap)) {
		must(session_open(session));
		EXPECT_REFUSAL(&session->client, session_configure(session, &variant->settings),
			       EOPNOTSUPP, variant->refusal);
		return;
	}
	sample_self(session, variant->settings);
	until(found >= 20) {
		variant->work();
		for_each_sample(sample, session, machine.cpu) {
			ASSERT_TRUE(variant->passes(sample));
			found += in_workload(sample_address(sample));
		}
	}
}

/* Op, then Fetch where there is one. Return: how many of the samples were the kernel's. */
static __u64 sample_crossings(struct __test_metadata *_metadata, __u32 flags, __u64 *all)
{
	const struct settings units[] = {
		{ .op.period = OP_PERIOD / 8, .flags = flags },
		{ .fetch.period = FETCH_PERIOD / 8, .flags = flags },
	};
	struct session session;
	__u64 kernel = 0;

	*all = 0;
	for (int kind = 0; kind < (machine.caps & CAP_FETCH ? 2 : 1); kind++) {
		record(&session, units[kind], 100, cross_into_kernel);
		EXPECT_EQ(flags, session.flags);
		for_each_sample(sample, &session, machine.cpu) {
			kernel += in_kernel(sample_address(sample));
			++*all;
		}
		session_close(&session);
	}
	return kernel;
}

TEST(user_only_shows_no_kernel_address)
{
	__u64 all;

	EXPECT_EQ(0ULL, sample_crossings(_metadata, ZIBS_SESSION_USER_ONLY, &all));
}

TEST(kernel_only)
{
	__u64 all, kernel = sample_crossings(_metadata, ZIBS_SESSION_KERNEL_ONLY, &all);

	EXPECT_EQ(all, kernel);
}

TEST(user_and_kernel_without_physical_addresses)
{
	__u64 all, kernel = sample_crossings(_metadata, ZIBS_SESSION_NO_PHYS, &all);

	EXPECT_GT(kernel, 0ULL);
	EXPECT_LT(kernel, all);
}

/* The two sessions share the unit, so they see the very same samples. */
TEST(raw_adds_only_the_invalid_registers)
{
	struct settings settings = both_units(OP_PERIOD / 4, FETCH_PERIOD / 4, ZIBS_SESSION_RAW);
	const struct zibs_record_sample *twin;
	struct session raw, plain;
	int zeroed = 0;

	sample_self(&raw, settings);
	settings.flags = 0;
	record(&plain, settings, 40, use_memory);
	must(session_stop(&raw));
	for_each_sample(sample, &plain, machine.cpu) {
		while ((twin = next_sample(&raw, machine.cpu)) &&
		       (twin->time_ns != sample->time_ns ||
			twin->header.type != sample->header.type))
			ring_consume(&raw.rings[machine.cpu], twin);
		ASSERT_TRUE(twin != NULL);
		for (int reg = 0; reg < ZIBS_RECORD_REGS; reg++) {
			ASSERT_EQ(has_register(sample, reg) ? twin->regs[reg] : 0,
				  sample->regs[reg]);
		}
		zeroed += sample->reg_mask != twin->reg_mask;
	}
	EXPECT_GT(zeroed, 0);
}

int main(int argc, char **argv)
{
	return run_unless(sampling_obstacle(), argc, argv);
}
