// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Lockdown's confidentiality level. The tests skip below it, unless ZIBS_RAISE_LOCKDOWN is set:
 * then the first one raises it, and it stays until the machine is rebooted.
 */
#include <fcntl.h>

#include "harness.h"

#define LEVEL_PATH "/sys/kernel/security/lockdown"
#define LEVEL "confidentiality"
#define FORCED_FLAGS (ZIBS_SESSION_USER_ONLY | ZIBS_SESSION_NO_PHYS)

static bool locked_down(void)
{
	int fd = open(LEVEL_PATH, O_RDONLY);
	char levels[64] = "";
	bool readable = read(fd, levels, sizeof(levels) - 1) > 0;

	close(fd);
	return readable && strstr(levels, "[" LEVEL "]");
}

TEST(raising_it_bars_sessions_configured_before)
{
	struct session open_to_all, running, modest;
	__u64 delivered;

	REQUIRE(!locked_down(), "the level is raised already");
	prepare(&open_to_all, (struct settings){ .op.period = OP_PERIOD });
	prepare(&modest, (struct settings){ .op.period = OP_PERIOD, .flags = FORCED_FLAGS });
	sample_self(&running, (struct settings){ .op.period = OP_PERIOD });
	ASSERT_GT(dprintf(open(LEVEL_PATH, O_WRONLY), LEVEL), 0);
	EXPECT_REFUSAL(&open_to_all.client, session_start(&open_to_all), EPERM,
		       "locked down after");

	until(holder_of(ZIBS_UNIT_OP, machine.cpu) == ZIBS_HOLDER_NONE)
		spin();
	delivered = session_totals(&running, ZIBS_UNIT_OP).delivered;
	ASSERT_EQ(0, session_start(&modest));
	work_for(&modest, ZIBS_UNIT_OP, 10, spin);
	must(session_stop(&running));
	EXPECT_EQ(delivered, session_totals(&running, ZIBS_UNIT_OP).delivered);
	EXPECT_EQ(1ULL, session_totals(&running, ZIBS_UNIT_OP).gaps[ZIBS_GAP_LOCKDOWN]);
}

TEST(kernel_samples_and_raw_registers_are_refused)
{
	struct settings settings = { .op.period = OP_PERIOD, .flags = ZIBS_SESSION_KERNEL_ONLY };
	struct session session;

	must(session_open(&session));
	EXPECT_REFUSAL(&session.client, session_configure(&session, &settings), EPERM, "lockdown");
	settings.flags = ZIBS_SESSION_RAW;
	EXPECT_REFUSAL(&session.client, session_configure(&session, &settings), EPERM, "lockdown");
}

/* drain() holds each record to the flags that the module replied. */
TEST(a_plain_session_shows_no_kernel_or_physical_address)
{
	struct settings settings = { .op.period = OP_PERIOD / 4 };
	struct session session;
	__u64 count = 0;

	settings.fetch.period = machine.caps & CAP_FETCH ? FETCH_PERIOD / 4 : 0;
	sample_self(&session, settings);
	ASSERT_EQ(FORCED_FLAGS, session.flags);
	until(count >= 300) {
		cross_into_kernel();
		count += drain(&session, machine.cpu);
	}
}

int main(int argc, char **argv)
{
	const char *obstacle = ibs_obstacle();

	if (!obstacle && !locked_down() && !getenv("ZIBS_RAISE_LOCKDOWN"))
		obstacle = "lockdown is below " LEVEL ", and ZIBS_RAISE_LOCKDOWN is not set";
	return run_unless(obstacle, argc, argv);
}
