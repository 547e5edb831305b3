// SPDX-License-Identifier: GPL-2.0-or-later
/* Each bad request has its errno and its sentence, and leaves the session as it was. */
#include <fcntl.h>

#include "harness.h"

#define OP .op.period = OP_PERIOD
#define FETCH .fetch.period = FETCH_PERIOD
#define RING_LIMIT_PATH "/sys/module/zibs/parameters/max_ring_mib"

static const struct settings good = { OP, .ring_bytes = ZIBS_RING_BYTES_MIN };
static const cpu_set_t no_cpus;

struct bad_settings {
	int error;
	const char *words;
	struct settings settings;
};

static const struct bad_settings bad_settings[] = {
	{ EINVAL, "Op, Fetch or both", {} },
	{ ERANGE, "period is outside", { .op.period = ZIBS_OP_PERIOD_MIN - ZIBS_PERIOD_STEP } },
	{ ERANGE, "period is outside", { .op.period = ZIBS_OP_PERIOD_MAX + ZIBS_PERIOD_STEP } },
	{ EINVAL, "multiple of 16", { .op.period = OP_PERIOD + 8 } },
	{ ERANGE, "rate is above", { OP, .op.rate = ZIBS_RATE_MAX + 1 } },
	{ EINVAL, "fixed period", { OP, .op.rate = 100, .op.flags = ZIBS_UNIT_F_L3_MISS } },
	{ EINVAL, "fixed period", { OP, .op.rate = 100, .op.min_latency = ZIBS_LATENCY_MIN } },
	{ ERANGE, "latency is outside", { OP, .op.min_latency = ZIBS_LATENCY_MIN - 1 } },
	{ ERANGE, "latency is outside", { OP, .op.min_latency = ZIBS_OP_LATENCY_MAX + 1 } },
	{ ERANGE, "ring holds", { OP, .ring_bytes = ZIBS_RING_BYTES_MIN / 2 } },
	{ ERANGE, "ring holds", { OP, .ring_bytes = ZIBS_RING_BYTES_MAX * 2 } },
	{ EINVAL, "power of two", { OP, .ring_bytes = ZIBS_RING_BYTES_MIN * 3 } },
	{ ERANGE, "wake-up", { OP, .wakeup_bytes = DEFAULT_RING_BYTES / 2 + 1 } },
	{ ERANGE, "budget", { OP, .budget = ZIBS_BUDGET_MAX + 1 } },
	{ EINVAL, "not the flag", { OP, .stack_bytes = 64 } },
	{ EINVAL,
	  "size of that copy",
	  { OP, .flags = ZIBS_SESSION_STACKS | ZIBS_SESSION_WALK_TOO } },
	{ EINVAL, "multiple of 8", { OP, .flags = ZIBS_SESSION_STACKS, .stack_bytes = 60 } },
	{ ERANGE,
	  "bytes of stack",
	  { OP, .flags = ZIBS_SESSION_STACKS, .stack_bytes = ZIBS_STACK_BYTES_MAX + 8 } },
	{ ERANGE,
	  "two samples",
	  { OP, .flags = ZIBS_SESSION_STACKS, .ring_bytes = ZIBS_RING_BYTES_MIN } },
	{ EINVAL, "CPUs is empty", { OP, .cpus = &no_cpus } },
	{ EINVAL,
	  "exclude each other",
	  { OP, .flags = ZIBS_SESSION_USER_ONLY | ZIBS_SESSION_KERNEL_ONLY } },
	{ EINVAL, "raw registers", { OP, .flags = ZIBS_SESSION_RAW | ZIBS_SESSION_USER_ONLY } },
	{ EINVAL, "raw registers", { OP, .flags = ZIBS_SESSION_RAW | ZIBS_SESSION_NO_PHYS } },
	{ EINVAL, "reserved bit", { OP, .flags = 1U << 31 } },
	{ EINVAL, "reserved bit", { OP, .op.flags = 1U << 31 } },
	{ ERANGE, "period is outside", { .fetch.period = ZIBS_FETCH_PERIOD_MIN - 1 } },
	{ ERANGE,
	  "period is outside",
	  { .fetch.period = ZIBS_FETCH_PERIOD_MAX + ZIBS_PERIOD_STEP } },
	{ ERANGE,
	  "latency is outside",
	  { FETCH, .fetch.min_latency = ZIBS_FETCH_LATENCY_MAX + 1 } },
};

FIXTURE(fresh)
{
	struct session session;
	struct client *client;
	struct request request;
};

FIXTURE_SETUP(fresh)
{
	must(session_open(&self->session));
	self->client = &self->session.client;
}

FIXTURE_TEARDOWN(fresh)
{
	session_close(&self->session);
}

#define EXPECT_BAD_REQUEST(error, words) \
	EXPECT_REFUSAL(self->client, client_send(self->client, &self->request), error, words)
#define EXPECT_BAD_SETTINGS(settings, error, words) \
	EXPECT_REFUSAL(self->client, session_configure(&self->session, settings), error, words)
#define EXPECT_BAD_TARGET(kind, value, error, words) \
	EXPECT_REFUSAL(self->client, session_add_target(&self->session, kind, value), error, words)

TEST_F(fresh, settings_out_of_bounds)
{
	for (size_t i = 0; i < ARRAY_SIZE(bad_settings); i++) {
		const struct bad_settings *bad = &bad_settings[i];

		EXPECT_BAD_SETTINGS(&bad->settings, bad->error, bad->words);
	}
	EXPECT_EQ(0, session_configure(&self->session, &good));
}

TEST_F(fresh, what_fetch_cannot_do)
{
	struct settings cycles = { OP, FETCH, .fetch.flags = ZIBS_UNIT_F_COUNT_CYCLES };
	struct settings stores = { OP, FETCH, .fetch.flags = ZIBS_UNIT_F_STREAMING_STORES };

	if (machine.caps & CAP_FETCH) {
		EXPECT_BAD_SETTINGS(&cycles, EINVAL, "only Op");
		EXPECT_BAD_SETTINGS(&stores, EINVAL, "only Op");
	} else {
		EXPECT_BAD_SETTINGS(&(struct settings){ FETCH }, EOPNOTSUPP, "no IBS Fetch");
	}
	EXPECT_EQ(0, session_configure(&self->session, &good));
}

TEST_F(fresh, zero_is_no_default)
{
	session_request(&self->session, &self->request, ZIBS_CMD_CONFIGURE);
	request_put_settings(&self->request, &good);
	request_put_u32(&self->request, ZIBS_A_BUDGET, 0);
	EXPECT_BAD_REQUEST(ERANGE, "budget");

	session_request(&self->session, &self->request, ZIBS_CMD_CONFIGURE);
	request_begin_nest(&self->request, ZIBS_A_OP);
	EXPECT_BAD_REQUEST(ERANGE, "ring holds");
	request_put_u32(&self->request, ZIBS_A_RING_BYTES, DEFAULT_RING_BYTES);
	EXPECT_BAD_REQUEST(ERANGE, "period is outside");
}

TEST_F(fresh, a_cpu_that_does_not_exist)
{
	__u8 cpus[1024] = { [sizeof(cpus) - 1] = 0x80 };

	session_request(&self->session, &self->request, ZIBS_CMD_CONFIGURE);
	request_put_settings(&self->request, &good);
	request_put(&self->request, ZIBS_A_CPUS, cpus, sizeof(cpus));
	EXPECT_BAD_REQUEST(ERANGE, "no such CPU");
}

/* A ring's two control pages take it past the limit, so nothing is allocated. */
TEST_F(fresh, rings_past_the_limit)
{
	struct settings huge = { OP, .ring_bytes = 1 << 20 };
	int fd = open(RING_LIMIT_PATH, O_RDWR);
	char limit[16];
	ssize_t size;

	REQUIRE(fd >= 0, "only root may lower max_ring_mib");
	size = read(fd, limit, sizeof(limit));
	ASSERT_EQ(1, pwrite(fd, "1", 1, 0));
	EXPECT_BAD_SETTINGS(&huge, ENOBUFS, "max_ring_mib");
	ASSERT_EQ(size, pwrite(fd, limit, size, 0));
	EXPECT_EQ(0, session_configure(&self->session, &good));
}

TEST_F(fresh, a_wrong_pmu_type)
{
	struct settings settings = good;
	struct session other;

	REQUIRE(machine.perf_driver, "perf does not drive IBS here");
	settings.op.pmu_type = 1;
	EXPECT_BAD_SETTINGS(&settings, EINVAL, "missing or wrong");

	settings.op.pmu_type = 1 << 30;
	prepare(&other, settings);
	EXPECT_REFUSAL(&other.client, session_start(&other), ENOENT, "PMU type");
	if (machine.caps & CAP_FETCH) {
		settings.op.pmu_type = unit_pmu_type(ZIBS_UNIT_FETCH);
		prepare(&other, settings);
		EXPECT_REFUSAL(&other.client, session_start(&other), EINVAL, "not this unit's");
	}
	EXPECT_EQ(ZIBS_HOLDER_NONE, (int)holder_of(ZIBS_UNIT_OP, -1));
}

TEST_F(fresh, steps_out_of_order)
{
	struct session *session = &self->session;

	EXPECT_REFUSAL(self->client, session_start(session), EINVAL, "not configured");
	EXPECT_REFUSAL(self->client, session_stop(session), EALREADY, "not running");
	ASSERT_EQ(0, session_configure(session, &good));
	EXPECT_BAD_SETTINGS(&good, EALREADY, "configured already");
	ASSERT_EQ(0, session_start(session));
	EXPECT_REFUSAL(self->client, session_start(session), EALREADY, "running already");
	EXPECT_BAD_TARGET(ZIBS_A_PID, getpid(), EALREADY, "before the first start");
	ASSERT_EQ(0, session_stop(session));
	EXPECT_REFUSAL(self->client, session_stop(session), EALREADY, "not running");
	EXPECT_BAD_TARGET(ZIBS_A_PID, getpid(), EALREADY, "before the first start");
}

TEST_F(fresh, bad_targets)
{
	static const __u32 nobody[] = { 0, 1 << 22, INT32_MAX, UINT32_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(nobody); i++) {
		EXPECT_BAD_TARGET(ZIBS_A_PID, nobody[i], ESRCH, "no such process");
		EXPECT_BAD_TARGET(ZIBS_A_TID, nobody[i], ESRCH, "no such process");
	}
	EXPECT_BAD_TARGET(ZIBS_A_CGROUP_FD, open("/", O_RDONLY), EBADF, "cgroup v2");
	EXPECT_BAD_TARGET(ZIBS_A_CGROUP_FD, UINT32_MAX, EBADF, "cgroup v2");

	session_request(&self->session, &self->request, ZIBS_CMD_ADD_TARGET);
	EXPECT_BAD_REQUEST(EINVAL, "one pid, tid or cgroup");
	request_put_u32(&self->request, ZIBS_A_PID, getpid());
	request_put_u32(&self->request, ZIBS_A_TID, getpid());
	EXPECT_BAD_REQUEST(EINVAL, "one pid, tid or cgroup");
}

TEST_F(fresh, no_session_or_unit)
{
	const __u32 strangers[] = { self->client->socket, INT32_MAX, UINT32_MAX,
				    open(DEVICE_PATH, O_PATH) };

	for (int command = ZIBS_CMD_CONFIGURE; command <= ZIBS_CMD_STOP; command++) {
		request_init(&self->request, self->client->family, command);
		EXPECT_BAD_REQUEST(EINVAL, "names no session");
		for (size_t i = 0; i < ARRAY_SIZE(strangers); i++) {
			request_init(&self->request, self->client->family, command);
			request_put_u32(&self->request, ZIBS_A_SESSION, strangers[i]);
			EXPECT_BAD_REQUEST(EBADF, "no open file");
		}
	}
	request_init(&self->request, self->client->family, ZIBS_CMD_GET_HOLDER);
	EXPECT_BAD_REQUEST(EINVAL, "names no unit");
	request_put_u32(&self->request, ZIBS_A_UNIT, ZIBS_UNIT_KINDS);
	EXPECT_BAD_REQUEST(ERANGE, "out of range");
}

TEST_F(fresh, bad_counting_sessions)
{
	struct request *request = &self->request;

	counters_request(&self->session, request, ZIBS_INTERVAL_US_MIN - 1);
	EXPECT_BAD_REQUEST(ERANGE, "interval");
	counters_request(&self->session, request, ZIBS_INTERVAL_US_MAX + 1);
	EXPECT_BAD_REQUEST(ERANGE, "interval");
	counters_request(&self->session, request, ZIBS_INTERVAL_US_MIN);
	EXPECT_BAD_REQUEST(EINVAL, "needs an event");
	request_begin_nest(request, ZIBS_A_COUNTER);
	EXPECT_BAD_REQUEST(EINVAL, "kind of bank and an event");

	counters_request(&self->session, request, ZIBS_INTERVAL_US_MIN);
	request_put_counter(request, ZIBS_BANK_L3, UINT32_MAX);
	EXPECT_BAD_REQUEST(ERANGE, "does not fit");

	counters_request(&self->session, request, ZIBS_INTERVAL_US_MIN);
	for (int i = 0; i <= ZIBS_BANK_EVENTS_MAX; i++)
		request_put_counter(request, ZIBS_BANK_L3, 1);
	EXPECT_BAD_REQUEST(E2BIG, "events");

	counters_request(&self->session, request, ZIBS_INTERVAL_US_MIN);
	for (int i = 0; i <= ZIBS_COUNTER_PMU_TYPES_MAX; i++)
		request_put_u32(request, ZIBS_A_COUNTER_PMU_TYPE, i);
	EXPECT_BAD_REQUEST(E2BIG, "PMU types");

	must(session_add_target(&self->session, ZIBS_A_TID, gettid()));
	counters_request(&self->session, request, ZIBS_INTERVAL_US_MIN);
	EXPECT_BAD_REQUEST(EINVAL, "cannot tell tasks apart");
}

/* A newer program must learn that this module would ignore what it asks for. */
TEST_F(fresh, what_the_module_does_not_know)
{
	struct nlattr *nest;

	request_init(&self->request, self->client->family, 200);
	EXPECT_EQ(-EOPNOTSUPP, client_send(self->client, &self->request));

	session_request(&self->session, &self->request, ZIBS_CMD_GET_INFO);
	EXPECT_BAD_REQUEST(EINVAL, "attribute");

	session_request(&self->session, &self->request, ZIBS_CMD_CONFIGURE);
	request_put_settings(&self->request, &good);
	request_put_u32(&self->request, 200, 0);
	EXPECT_BAD_REQUEST(EINVAL, "attribute");

	session_request(&self->session, &self->request, ZIBS_CMD_CONFIGURE);
	nest = request_begin_nest(&self->request, ZIBS_A_OP);
	request_put_u32(&self->request, 200, 0);
	request_end_nest(&self->request, nest);
	EXPECT_BAD_REQUEST(EINVAL, "attribute");
}

int main(int argc, char **argv)
{
	return run_unless(sampling_obstacle(), argc, argv);
}
