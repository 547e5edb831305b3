// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * meter-test CASE: the module's counters through its ABI, against the model's own traffic. For a
 * guest with UMCs and two sockets of two CPUs, with zibs.ko and msr.ko loaded.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trial.h"

#define FAR_CPU 2 /* the first of node 1 */
#define L3_CTL 0xc0010230
#define UMC_CTL 0xc0010800
#define UMC_ENABLE (1ULL << 31)
#define COUNT_MAX ((1ULL << 48) - 1)
#define UMC_CAS 0x0a

enum {
	READS,
	WRITES
};

static struct session session;
/* The newest reading of the first L3 or UMC of node 1. */
static struct zibs_counter_value watched[ZIBS_BANK_EVENTS_MAX];
static struct zibs_record_reading newest;
static uint32_t watched_channel;
static int64_t first_lines[2];
static uint32_t interval_us = 50000;
static bool lone_first_event; /* an L3 event goes first that no later turn begins with */

static uint64_t msr(uint32_t number, const uint64_t *value)
{
	int fd = open("/dev/cpu/2/msr", O_RDWR | O_CLOEXEC);
	uint64_t result = 0;

	require(!value || pwrite(fd, value, sizeof(*value), number) == sizeof(*value));
	require(pread(fd, &result, sizeof(result), number) == sizeof(result));
	close(fd);
	return result;
}

static void write_msr(uint32_t number, uint64_t value)
{
	msr(number, &value);
}

static uint32_t umc_pmu_type(int number)
{
	char name[32];

	snprintf(name, sizeof(name), "amd_umc_%d", number);
	return pmu_type(name);
}

static void put_counter(struct request *request, enum zibs_bank_kind kind, __u32 event, __u32 mask)
{
	struct nlattr *nest = request_begin_nest(request, ZIBS_A_COUNTER);

	request_put_u32(request, ZIBS_COUNTER_A_BANK, kind);
	request_put_u32(request, ZIBS_COUNTER_A_EVENT, event);
	request_put_u32(request, ZIBS_COUNTER_A_MASK, mask);
	request_end_nest(request, nest);
}

/* Two events, @copies times over: L3 lookups and misses, or UMC reads and writes. */
static void configure(struct session *to, enum zibs_bank_kind kind, int copies)
{
	struct request request;

	require(session_open(to) == 0);
	session_request(to, &request, ZIBS_CMD_CONFIGURE_COUNTERS);
	request_put_u32(&request, ZIBS_A_RING_BYTES, DEFAULT_RING_BYTES);
	request_put_u32(&request, ZIBS_A_INTERVAL_US, interval_us);
	if (lone_first_event)
		put_counter(&request, kind, 4, 0xfe);
	while (copies--) {
		put_counter(&request, kind, kind == ZIBS_BANK_L3 ? 4 : UMC_CAS,
			    kind == ZIBS_BANK_L3 ? 0xff : 1);
		put_counter(&request, kind, kind == ZIBS_BANK_L3 ? 4 : UMC_CAS,
			    kind == ZIBS_BANK_L3 ? 1 : 2);
	}
	request_put_u32(&request, ZIBS_A_COUNTER_PMU_TYPE, pmu_type("amd_l3"));
	for (int umc = 0; umc_pmu_type(umc); umc++)
		request_put_u32(&request, ZIBS_A_COUNTER_PMU_TYPE, umc_pmu_type(umc));
	require(client_send(&to->client, &request) == 0);
	CPU_SET(0, &to->cpus);
	to->ring_bytes = DEFAULT_RING_BYTES;
	require(session_map(to) == 0);
}

static void drain(void)
{
	const struct zibs_record_sample *record;

	while ((record = ring_peek(&session.rings[0]))) {
		const struct zibs_record_reading *reading = (const void *)record;

		require(reading->header.type == ZIBS_RECORD_READING);
		if (reading->cpu >= FAR_CPU &&
		    reading->channel == (reading->bank == ZIBS_BANK_UMC ? watched_channel : 0)) {
			newest = *reading;
			memcpy(watched, reading->values, reading->value_count * sizeof(*watched));
		}
		ring_consume(&session.rings[0], record);
	}
}

/* Reads and writes twice the L3's size. */
static void make_traffic(void)
{
	static volatile char memory[16 << 20];

	for (size_t at = 0; at < sizeof(memory); at += 64)
		memory[at]++;
}

/* Returns once two more ticks in a row have counted and spoiled nothing. */
static void await_counting(void)
{
	for (int sound = 0, tries = 0; sound < 2; tries++) {
		struct zibs_counter_value before = watched[READS];

		require(tries < 300);
		usleep(60000);
		drain();
		if (watched[READS].spoiled != before.spoiled)
			sound = 0;
		else if (watched[READS].running_ns > before.running_ns)
			sound++;
	}
}

static void start(enum zibs_bank_kind kind, int copies)
{
	configure(&session, kind, copies);
	for (int way = READS; way <= WRITES; way++)
		first_lines[way] = zen_lines(1, watched_channel, way);
	require(session_start(&session) == 0);
	await_counting();
}

static void stop(void)
{
	require(session_stop(&session) == 0);
	drain();
	require(!(msr(UMC_CTL, NULL) & UMC_ENABLE) && !(msr(L3_CTL, NULL) >> 22 & 1));
}

/* All that moved while it certainly counted, and no more than moved at all. */
static void check_umc_counts(void)
{
	int64_t before[2], least[2];

	for (int way = READS; way <= WRITES; way++)
		before[way] = zen_lines(1, watched_channel, way);
	make_traffic();
	for (int way = READS; way <= WRITES; way++)
		least[way] = zen_lines(1, watched_channel, way) - before[way];
	stop();
	for (int way = READS; way <= WRITES; way++) {
		require(least[way] > 1000 && (int64_t)watched[way].count >= least[way]);
		require((int64_t)watched[way].count <=
			zen_lines(1, watched_channel, way) - first_lines[way]);
	}
}

static void counts(void)
{
	start(ZIBS_BANK_UMC, 1);
	check_umc_counts();
	require(!watched[READS].spoiled);
}

/* Twelve events on four counters: three groups, and no moment or line is credited to two. */
static void multiplexes(void)
{
	uint64_t running_ns = 0, lines = 0;

	start(ZIBS_BANK_UMC, 6);
	make_traffic();
	stop();
	for (int first = 0; first < 12; first += 4) {
		require(watched[first].running_ns && !watched[first].spoiled);
		running_ns += watched[first].running_ns;
		lines += watched[first].count;
	}
	require(running_ns <= newest.enabled_ns);
	require(lines > 1000);
	require((int64_t)lines <= zen_lines(1, watched_channel, false) - first_lines[READS]);
}

static void wraps(void)
{
	write_msr(L3_CTL + 1, COUNT_MAX - 10000);
	require(zen_reset_tallies());
	start(ZIBS_BANK_L3, 1);
	make_traffic();
	stop();
	require(msr(L3_CTL + 1, NULL) < COUNT_MAX / 2 && !watched[0].spoiled);
	require(watched[0].count > 250000);
	require((int64_t)watched[0].count <= zen_tally(ZEN_TALLY_l3_lookups, ZEN_BOTH, 2) +
						     zen_tally(ZEN_TALLY_l3_lookups, ZEN_BOTH, 3));
}

static void saturates(void)
{
	write_msr(UMC_CTL + 1, COUNT_MAX - 10);
	start(ZIBS_BANK_UMC, 1);
	require(!watched[READS].spoiled);
	write_msr(UMC_CTL + 1, COUNT_MAX);
	make_traffic();
	await_counting();
	require(watched[READS].spoiled && !watched[WRITES].spoiled);
	check_umc_counts();
}

static void foreign_writer(void)
{
	struct zibs_counter_value before;

	start(ZIBS_BANK_UMC, 1);
	write_msr(UMC_CTL + 2, UMC_ENABLE);
	while (!watched[READS].spoiled) {
		usleep(60000);
		drain();
	}
	before = watched[READS];
	usleep(200000);
	drain();
	require(watched[READS].running_ns == before.running_ns);
	require(msr(UMC_CTL + 2, NULL) == UMC_ENABLE);
	write_msr(UMC_CTL + 2, 0);
	await_counting();
	check_umc_counts();
}

static void restore_model(void)
{
	zen_set(ZEN_SWITCH_bank_flipped_bit, 0);
	zen_set(ZEN_SWITCH_bank_access_us, 0);
}

/* Such registers still count, and another tool's write to them is still noticed. */
static void changed_read_back(void)
{
	require(zen_set(ZEN_SWITCH_bank_flipped_bit, 19));
	counts();
	session_close(&session);
	start(ZIBS_BANK_UMC, 6);
	require(!watched[READS].spoiled);
	stop();
	session_close(&session);
	start(ZIBS_BANK_UMC, 1);
	write_msr(UMC_CTL + 2, 0);
	await_counting();
	require(watched[READS].spoiled);
	check_umc_counts();
}

/*
 * The most work that a session can ask for, on slow registers. At each tick, every counter of every
 * bank is at least read, reprogrammed and read again. A busy host only spreads the ticks further.
 */
static void rests(void)
{
	const uint64_t access_us = 100, counters = zen_get(ZEN_SWITCH_umc_counters);
	struct zibs_record_reading first;
	uint64_t tick_work_ns = 0;

	for (unsigned int umc = 0; umc < ZEN_MAX_NODES * ZEN_MAX_CHANNELS; umc++) {
		if (zen_lines(umc / ZEN_MAX_CHANNELS, umc % ZEN_MAX_CHANNELS, false) >= 0)
			tick_work_ns += counters * 3 * access_us * 1000;
	}
	interval_us = ZIBS_INTERVAL_US_MIN;
	require(zen_set(ZEN_SWITCH_bank_access_us, access_us));
	start(ZIBS_BANK_UMC, ZIBS_BANK_EVENTS_MAX / 2);
	first = newest;
	while (newest.tick < first.tick + 10) {
		usleep(60000);
		drain();
	}
	require((newest.tick - first.tick) * tick_work_ns <= (newest.time_ns - first.time_ns) / 5);
	stop();
}

static void left_enabled(void)
{
	write_msr(UMC_CTL + 6, UMC_ENABLE);
	configure(&session, ZIBS_BANK_UMC, 1);
	require(session_start(&session) == -EBUSY);
	require(session_force_start(&session) == 0);
	await_counting();
	check_umc_counts();
}

static void hotplug(void)
{
	start(ZIBS_BANK_UMC, 1);
	write_file("/sys/devices/system/cpu/cpu2/online", "0");
	await_counting();
	write_file("/sys/devices/system/cpu/cpu3/online", "0");
	write_file("/sys/devices/system/cpu/cpu3/online", "1");
	write_file("/sys/devices/system/cpu/cpu2/online", "1");
	await_counting();
	check_umc_counts();
	require(!watched[READS].spoiled);
}

static void killed(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		start(ZIBS_BANK_UMC, 6);
		raise(SIGSTOP);
	}
	require(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
	configure(&session, ZIBS_BANK_UMC, 1);
	require(session_force_start(&session) == -EBUSY);
	kill(child, SIGKILL);
	require(waitpid(child, NULL, 0) == child);
	for (int slot = 0; slot < 4; slot++)
		require(!(msr(UMC_CTL + 2 * slot, NULL) & UMC_ENABLE));
	require(session_start(&session) == 0);
}

static int open_perf_l3(bool pinned)
{
	struct perf_event_attr attr = {
		.type = pmu_type("amd_l3"),
		.size = sizeof(attr),
		.config = 0xff04,
		.pinned = pinned,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, FAR_CPU, -1, 0);
}

static bool perf_has_run(int fd)
{
	uint64_t values[2];

	require(read(fd, values, sizeof(values)) == sizeof(values));
	return values[1];
}

static void beside_perf(void)
{
	int fd = open_perf_l3(false);

	configure(&session, ZIBS_BANK_L3, 1);
	require(perf_has_run(fd) && session_start(&session) == -EBUSY);
	close(fd);
	require(session_start(&session) == 0);
	fd = open_perf_l3(false);
	await_counting();
	require(!perf_has_run(fd) && !watched[0].spoiled);
	close(fd);
	stop();
	require(perf_has_run(open_perf_l3(false)));
}

/* Each pinned event makes perf restart the placeholder, mostly in a turn of other events. */
static void perf_reschedules(void)
{
	lone_first_event = true;
	start(ZIBS_BANK_L3, 12);
	for (int i = 0; i < 20; i++) {
		close(open_perf_l3(true));
		usleep(5000);
	}
	await_counting();
	stop();
	for (uint32_t event = 0; event < newest.value_count; event++)
		require(!watched[event].spoiled);
}

static void small_ring(void)
{
	static struct session refused;
	struct request request;

	require(session_open(&refused) == 0);
	session_request(&refused, &request, ZIBS_CMD_CONFIGURE_COUNTERS);
	request_put_u32(&request, ZIBS_A_RING_BYTES, ZIBS_RING_BYTES_MIN);
	request_put_u32(&request, ZIBS_A_INTERVAL_US, 50000);
	for (int i = 0; i < ZIBS_BANK_EVENTS_MAX; i++)
		put_counter(&request, ZIBS_BANK_UMC, UMC_CAS, 1);
	require(client_send(&refused.client, &request) == -ERANGE);
	require(strstr(refused.client.sentence, "every bank"));
}

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "counts", counts },
	{ "multiplexes", multiplexes },
	{ "wraps", wraps },
	{ "saturates", saturates },
	{ "foreign-writer", foreign_writer },
	{ "changed-read-back", changed_read_back },
	{ "rests", rests },
	{ "left-enabled", left_enabled },
	{ "hotplug", hotplug },
	{ "killed", killed },
	{ "beside-perf", beside_perf },
	{ "perf-reschedules", perf_reschedules },
	{ "small-ring", small_ring },
};

int main(int argc, char **argv)
{
	void (*chosen)(void) = NULL;
	cpu_set_t far;

	CPU_ZERO(&far);
	CPU_SET(FAR_CPU, &far);
	require(zen_present() && !sched_setaffinity(0, sizeof(far), &far));
	while (zen_lines(1, watched_channel, false) < 0)
		require(++watched_channel < ZEN_MAX_CHANNELS);
	alarm(120);
	atexit(restore_model);
	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		if (argc < 2)
			puts(cases[i].name);
		else if (!strcmp(argv[1], cases[i].name))
			chosen = cases[i].run;
	}
	require(chosen || argc < 2);
	if (chosen)
		chosen();
	return 0;
}
