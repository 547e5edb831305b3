// SPDX-License-Identifier: GPL-2.0-or-later
/* A session's life, and its place beside other sessions and perf. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "harness.h"

#define EXPECT_HOLDER(holder, kind, cpu) EXPECT_EQ(holder, (int)holder_of(kind, cpu))
#define NO_PERF "perf does not drive IBS here"
#define PARANOID "perf_event_paranoid keeps this user from perf"

static const struct settings op_settings = { .op.period = OP_PERIOD };
static const struct settings other_settings = { .op.period = 2 * OP_PERIOD };

TEST(stop_is_final_until_the_next_start)
{
	const struct zibs_ring_status *status;
	struct zibs_ring_status stopped;
	struct session session;

	sample_self(&session, op_settings);
	status = session.rings[machine.cpu].status;
	for (int round = 0; round < 3; round++) {
		work_for(&session, ZIBS_UNIT_OP, 5, spin);
		ASSERT_EQ(0, session_stop(&session));
		stopped = *status;
		EXPECT_HOLDER(ZIBS_HOLDER_NONE, ZIBS_UNIT_OP, -1);
		spin();
		EXPECT_EQ(0, memcmp(&stopped, status, sizeof(stopped)));
		ASSERT_EQ(0, session_start(&session));
	}
	must(session_stop(&session));
	EXPECT_EQ(status->totals[ZIBS_UNIT_OP].delivered, drain(&session, machine.cpu));
}

TEST(the_last_close_or_munmap_ends_it)
{
	enum {
		CLOSE,
		RING,
		TAIL,
		STEPS
	};
	static const int orders[][STEPS] = {
		{ CLOSE, RING, TAIL }, { CLOSE, TAIL, RING }, { RING, CLOSE, TAIL },
		{ TAIL, CLOSE, RING }, { RING, TAIL, CLOSE }, { TAIL, RING, CLOSE },
	};
	struct session session;
	struct ring *ring = &session.rings[machine.cpu];

	move_to(machine.cpu);
	for (size_t order = 0; order < ARRAY_SIZE(orders); order++) {
		prepare(&session, op_settings);
		must(session_start(&session));
		for (int step = 0; step < STEPS; step++) {
			EXPECT_HOLDER(ZIBS_HOLDER_SESSION, ZIBS_UNIT_OP, machine.cpu);
			spin();
			if (orders[order][step] == CLOSE)
				close(session.fd);
			else if (orders[order][step] == RING)
				munmap((void *)ring->status,
				       ZIBS_MMAP_RING_BYTES(session.ring_bytes));
			else
				munmap(ring->tail, ZIBS_PAGE_BYTES);
		}
		EXPECT_HOLDER(ZIBS_HOLDER_NONE, ZIBS_UNIT_OP, machine.cpu);
	}
}

TEST(mappings_alone_keep_it_sampling)
{
	struct session session;

	sample_self(&session, op_settings);
	close(session.fd);
	client_close(&session.client);
	work_for(&session, ZIBS_UNIT_OP, 10, spin);
	EXPECT_GE(drain(&session, machine.cpu), 10ULL);
}

static void hold_and_stop(void *unused __attribute__((unused)))
{
	struct session session;

	prctl(PR_SET_NAME, "the holder");
	prepare(&session, op_settings);
	must(session_start(&session));
	raise(SIGSTOP);
}

TEST(other_settings_are_refused_until_the_holder_is_killed)
{
	pid_t holder = spawn(hold_and_stop, NULL);
	struct session session;
	struct client *client = &session.client;
	const struct nlattr *comm;

	ASSERT_EQ(holder, waitpid(holder, NULL, WUNTRACED));
	prepare(&session, other_settings);
	EXPECT_REFUSAL(client, session_start(&session), EBUSY, "other settings");
	EXPECT_REFUSAL(client, session_force_start(&session), EBUSY, "other settings");
	EXPECT_EQ(0, client_get_holder(client, ZIBS_UNIT_OP, NULL));
	EXPECT_EQ(ZIBS_HOLDER_SESSION, (int)client_reply_u32(client, ZIBS_A_HOLDER));
	EXPECT_EQ(machine.cpu, (int)client_reply_u32(client, ZIBS_A_CPU));
	EXPECT_EQ(holder, (pid_t)client_reply_u32(client, ZIBS_A_PID));
	comm = client_reply(client, ZIBS_A_COMM);
	EXPECT_STREQ("the holder", comm ? attr_data(comm) : "");

	kill(holder, SIGKILL);
	waitpid(holder, NULL, 0);
	EXPECT_EQ(0, session_start(&session));
}

TEST(equal_settings_share_a_unit)
{
	struct settings small = { .op.period = OP_PERIOD, .ring_bytes = ZIBS_RING_BYTES_MIN };
	struct session first, second;

	sample_self(&first, small);
	sample_self(&second, op_settings);
	/* The first one's full ring is not the second one's loss. */
	work_for(&second, ZIBS_UNIT_OP, 60, spin);
	EXPECT_GT(session_totals(&first, ZIBS_UNIT_OP).lost[ZIBS_LOSS_RING_FULL], 0ULL);
	EXPECT_EQ(0ULL, session_totals(&second, ZIBS_UNIT_OP).lost[ZIBS_LOSS_RING_FULL]);

	session_close(&first);
	work_for(&second, ZIBS_UNIT_OP, 10, spin);
	ASSERT_EQ(0, session_stop(&second));
	EXPECT_HOLDER(ZIBS_HOLDER_NONE, ZIBS_UNIT_OP, -1);
}

static void raise_file_limit(void)
{
	struct rlimit limit;

	verify(!getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = limit.rlim_max;
	verify(!setrlimit(RLIMIT_NOFILE, &limit));
}

/* They copy the most stack at the shortest period, which is the most work that an NMI can have. */
TEST(a_unit_takes_only_so_many_sessions_and_its_cpu_runs_on)
{
	static struct session sessions[ZIBS_UNIT_SESSIONS_MAX + 1];
	struct session *last = &sessions[ZIBS_UNIT_SESSIONS_MAX];

	raise_file_limit();
	move_to(machine.cpu);
	for (struct session *session = sessions; session <= last; session++) {
		prepare(session, (struct settings){ .op.period = ZIBS_OP_PERIOD_MIN,
						    .flags = ZIBS_SESSION_STACKS,
						    .stack_bytes = 4096,
						    .ring_bytes = 1 << 14 });
	}
	for (struct session *session = sessions; session < last; session++)
		must(session_start(session));
	EXPECT_REFUSAL(&last->client, session_start(last), EUSERS, "sessions share the unit");
	until(session_totals(last - 1, ZIBS_UNIT_OP).gaps[ZIBS_GAP_THROTTLE] >= 3)
		spin();
	must(session_stop(sessions));
	EXPECT_EQ(0, session_start(last));
}

TEST(the_machine_takes_only_so_many_sessions)
{
	int count = 0, fd, last = -1;

	raise_file_limit();
	for (; count <= ZIBS_SESSIONS_MAX && (fd = open(DEVICE_PATH, O_RDWR)) >= 0; count++)
		last = fd;
	ASSERT_EQ(EUSERS, errno);
	EXPECT_EQ(ZIBS_SESSIONS_MAX, count);
	close(last);
	EXPECT_GE(open(DEVICE_PATH, O_RDWR), 0);
}

TEST(op_and_fetch_are_held_apart)
{
	struct session op, fetch;

	REQUIRE(machine.caps & CAP_FETCH, "this CPU has no Fetch unit");
	sample_self(&op, op_settings);
	sample_self(&fetch, (struct settings){ .fetch.period = FETCH_PERIOD });
	work_for(&op, ZIBS_UNIT_OP, 5, spin);
	session_close(&op);
	work_for(&fetch, ZIBS_UNIT_FETCH, 5, spin);
	EXPECT_EQ(0ULL, session_totals(&fetch, ZIBS_UNIT_OP).delivered);
}

/* The busy CPU comes last, so the other has been armed by then. */
TEST(a_refused_start_holds_nothing)
{
	cpu_set_t other = only_cpu(machine.other_cpu), both = other;
	struct settings settings = other_settings;
	struct session holder, session;

	REQUIRE(machine.other_cpu >= 0, "needs two CPUs");
	CPU_SET(machine.cpu, &both);
	prepare(&holder, op_settings);
	must(session_start(&holder));
	settings.cpus = &both;
	prepare(&session, settings);
	EXPECT_EQ(-EBUSY, session_start(&session));
	EXPECT_HOLDER(ZIBS_HOLDER_NONE, ZIBS_UNIT_OP, machine.other_cpu);

	settings.cpus = &other;
	prepare(&session, settings);
	EXPECT_EQ(0, session_start(&session));
}

static int open_perf_event(bool pinned)
{
	struct perf_event_attr attr = {
		.type = unit_pmu_type(ZIBS_UNIT_OP),
		.size = sizeof(attr),
		.sample_period = 1 << 20,
		.pinned = pinned,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, machine.cpu, -1, 0);
}

TEST(force_borrows_a_unit_from_an_ordinary_perf_event)
{
	struct session session;
	int event;

	REQUIRE(machine.perf_driver, NO_PERF);
	event = open_perf_event(false);
	REQUIRE(event >= 0 || errno != EACCES, PARANOID);
	move_to(machine.cpu);
	prepare(&session, op_settings);
	EXPECT_REFUSAL(&session.client, session_start(&session), EBUSY, "has the unit armed");
	ASSERT_EQ(0, session_force_start(&session));
	work_for(&session, ZIBS_UNIT_OP, 100, spin);
	must(session_stop(&session));
	EXPECT_EQ(0ULL, session_totals(&session, ZIBS_UNIT_OP).gaps[ZIBS_GAP_FOREIGN]);
	until(holder_of(ZIBS_UNIT_OP, machine.cpu) == ZIBS_HOLDER_OTHER)
		spin();
}

TEST(a_unit_that_perf_holds_is_refused)
{
	struct session session;
	struct client *client = &session.client;
	int event;

	REQUIRE(machine.perf_driver, NO_PERF);
	event = open_perf_event(true);
	REQUIRE(event >= 0 || errno != EACCES, PARANOID);
	ASSERT_GE(event, 0);
	prepare(&session, op_settings);
	EXPECT_HOLDER(ZIBS_HOLDER_OTHER, ZIBS_UNIT_OP, machine.cpu);
	EXPECT_REFUSAL(client, session_start(&session), EBUSY, "has the unit armed");
	EXPECT_REFUSAL(client, session_force_start(&session), EBUSY, "pinned perf event");
	close(event);
	EXPECT_EQ(0, session_start(&session));
}

int main(int argc, char **argv)
{
	return run_unless(sampling_obstacle(), argc, argv);
}
