// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "trial.h"

#define PATIENCE_NS 30000000000ULL
#define STEERING_NS 50000000
#define SHORT_PERIOD 4096

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint32_t random_below(uint32_t bound)
{
	return (uint32_t)lrand48() % bound;
}

void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(EXIT_FAILURE, "%s", path);
	close(fd);
}

static void succeed(const struct session *session, int result, const char *step)
{
	if (result)
		errx(EXIT_FAILURE, "%s: %s: %s", step, strerror(-result), session->client.sentence);
}

/* For half of the sizes of copy. */
static uint32_t walk_flag(const struct trial *trial)
{
	return trial->stack_bytes % 16 ? ZIBS_SESSION_WALK_TOO : 0;
}

void trial_open_session(const struct trial *trial, struct session *session)
{
	struct settings settings = trial->settings;

	if (trial->stacks) {
		settings.flags |= ZIBS_SESSION_STACKS;
		settings.stack_bytes = trial->stack_bytes;
		settings.flags |= walk_flag(trial);
		settings.ring_bytes *= 2;
	}
	succeed(session, session_open(session), "open");
	succeed(session, session_configure(session, &settings), "configure");
	if (trial->own_process)
		succeed(session, session_add_target(session, ZIBS_A_PID, getpid()), "target");
	succeed(session, session_map(session), "map");
	succeed(session, session_start(session), "start");
}

static uint64_t count_switches(void)
{
	struct rusage self, children;

	require(!getrusage(RUSAGE_SELF, &self) && !getrusage(RUSAGE_CHILDREN, &children));
	return self.ru_nvcsw + self.ru_nivcsw + children.ru_nvcsw + children.ru_nivcsw;
}

void trial_begin(struct trial *trial)
{
	require(zen_reset_tallies());
	trial->cpu_count = (int)sysconf(_SC_NPROCESSORS_CONF);
	trial->disturbances = 2;
	trial->started_ns = now_ns();
	trial->switches_before = count_switches();
	trial_open_session(trial, &trial->session);
}

static void consume_stack(const struct trial *trial, struct ring *ring)
{
	const struct zibs_record_sample *record = ring_peek(ring);

	require(record && record->header.type == ZIBS_RECORD_STACK);
	require(record->header.size <= ZIBS_STACK_RECORD_ROOM(trial->stack_bytes) +
					       ZIBS_STACK_WALK_ROOM(walk_flag(trial)));
	ring_consume(ring, record);
}

void trial_drain(struct trial *trial)
{
	for (int cpu = 0; cpu < trial->cpu_count; cpu++) {
		struct ring *ring = &trial->session.rings[cpu];
		const struct zibs_record_sample *sample;

		/* Bounded, since at the shortest periods reading makes samples faster than it. */
		for (uint64_t end = ring->tail->tail + ring_unread_bytes(ring);
		     ring->tail->tail < end;) {
			sample = ring_peek(ring);
			require(sample->header.size == sizeof(*sample));
			require(sample->time_ns >= trial->started_ns);
			require(sample->header.type == ZIBS_RECORD_OP ||
				sample->header.type == ZIBS_RECORD_FETCH);
			trial->records[sample->header.type - ZIBS_RECORD_OP]++;
			ring_consume(ring, sample);
			if (trial->stacks)
				consume_stack(trial, ring);
		}
	}
}

struct zibs_unit_totals trial_totals(const struct trial *trial)
{
	struct zibs_unit_totals sum = session_totals(&trial->session, ZIBS_UNIT_OP);
	struct zibs_unit_totals fetch = session_totals(&trial->session, ZIBS_UNIT_FETCH);

	for (size_t i = 0; i < sizeof(sum) / sizeof(__u64); i++)
		((__u64 *)&sum)[i] += ((__u64 *)&fetch)[i];
	return sum;
}

static bool uses(const struct trial *trial, int kind)
{
	return kind == ZIBS_UNIT_OP ? trial->settings.op.period : trial->settings.fetch.period;
}

/* Returns once every unit of every CPU has delivered a new sample. */
void trial_await_samples(struct trial *trial)
{
	uint64_t deadline_ns = now_ns() + PATIENCE_NS;

	for (int at = 0; at < trial->cpu_count * ZIBS_UNIT_KINDS; at++) {
		int cpu = at / ZIBS_UNIT_KINDS, kind = at % ZIBS_UNIT_KINDS;
		const volatile __u64 *delivered =
			&trial->session.rings[cpu].status->totals[kind].delivered;

		for (uint64_t before = *delivered; uses(trial, kind) && *delivered == before;) {
			if (now_ns() > deadline_ns)
				errx(EXIT_FAILURE, "unit %d of CPU %d has fallen silent", kind,
				     cpu);
			trial_drain(trial);
			usleep(1000);
		}
	}
}

/*
 * The module also stops a unit when its target leaves the CPU, and to steer it. It first waits for
 * a sample that is due, so these stops erase one only if the model forces the race, or if the
 * period is hardly longer than the stopping.
 */
static uint64_t racy_stops(const struct trial *trial, int kind)
{
	const struct unit_settings *unit =
		kind == ZIBS_UNIT_OP ? &trial->settings.op : &trial->settings.fetch;

	if (!zen_get(ZEN_SWITCH_race) && unit->period >= SHORT_PERIOD)
		return 0;
	return (trial->own_process ? count_switches() - trial->switches_before : 0) +
	       (unit->rate ? (now_ns() - trial->started_ns) / STEERING_NS : 0);
}

static void check_unit(const struct trial *trial, int cpu, int kind)
{
	const struct zibs_unit_totals *totals = &trial->session.rings[cpu].status->totals[kind];
	uint64_t lost = sum_of_causes(totals->lost);
	uint64_t accounted = totals->delivered + totals->filtered + lost;
	uint64_t latched = zen_tally(ZEN_TALLY_latched, kind, cpu);
	uint64_t erased = zen_tally(ZEN_TALLY_erased, kind, cpu);
	uint64_t may_erase =
		trial->disturbances + totals->gaps[ZIBS_GAP_FOREIGN] + racy_stops(trial, kind);

	if (accounted + erased != latched || erased > may_erase)
		errx(EXIT_FAILURE,
		     "unit %d of CPU %d: latched %" PRIu64 ", erased %" PRIu64 " (at most %" PRIu64
		     "), delivered %llu, filtered %llu, lost %" PRIu64,
		     kind, cpu, latched, erased, may_erase, totals->delivered, totals->filtered,
		     lost);
	require(zen_tally(ZEN_TALLY_armed, kind, cpu) == 0);
	require(zen_tally(ZEN_TALLY_faults, kind, cpu) == 0);
	require(zen_tally(ZEN_TALLY_driver_errors, kind, cpu) == 0);
}

void trial_end(struct trial *trial)
{
	struct session *session = &trial->session;

	succeed(session, session_stop(session), "stop");
	trial_drain(trial);
	for (int kind = 0; kind < ZIBS_UNIT_KINDS; kind++) {
		require(trial->records[kind] == session_totals(session, kind).delivered);
		for (int cpu = 0; uses(trial, kind) && cpu < trial->cpu_count; cpu++)
			check_unit(trial, cpu, kind);
	}
	/* Half the time the mappings outlive the descriptor. */
	if (random_below(2)) {
		close(session->fd);
		session->fd = -1;
	}
	session_close(session);
}
