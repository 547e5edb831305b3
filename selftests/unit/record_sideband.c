// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts that keep a recording's mappings and tasks true while it is made. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file/timeline.h"
#include "lib/sampler/code_alarm.h"
#include "lib/sampler/escapes.h"
#include "lib/sampler/known.h"
#include "lib/sampler/perf_attach.h"
#include "lib/sampler/poller.h"
#include "lib/sampler/repeats.h"
#include "lib/sampler/sources.h"
#include "lib/sampler/unmaps.h"
#include "lib/util.h"

#define PAGES 200
#define PAGE_BYTES 4096UL

static struct zibs_sideband map_at(uint64_t time_ns, uint32_t pid, uint64_t start)
{
	return (struct zibs_sideband){ ZIBS_SIDEBAND_MAP, time_ns, pid, pid,
				       .map = { start, PAGE_BYTES } };
}

/* Return: 0 if it is not to be poured. */
static uint64_t date_of(const struct zibs_known *known, struct zibs_sideband record)
{
	return zibs_known_date(known, &record) ? record.time_ns : 0;
}

static void proc_is_dated_as_early_as_is_sure(void **state)
{
	const struct zibs_sideband records[] = {
		{ ZIBS_SIDEBAND_LOSS, 10, .loss = { 20 } },
		{ ZIBS_SIDEBAND_EXEC, 15, 5, 5 },
		{ ZIBS_SIDEBAND_EXEC, 25, 6, 6 },
		map_at(30, 7, 0x1000),
		{ ZIBS_SIDEBAND_COMM, 35, 7, 7 },
		{ ZIBS_SIDEBAND_FORK, 40, 8, 8, .fork = { 7, 7 } },
		{ ZIBS_SIDEBAND_FORK, 40, 9, 9, .fork = { 6, 6 } },
	};
	g_autofree struct zibs_known *known = g_new0(struct zibs_known, 1);

	zibs_known_add(known, 7);
	for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
		zibs_known_note(known, &records[i]);
	for (uint32_t pid = 5; pid <= 9; pid++)
		assert_int_equal(zibs_known_has(known, pid), pid == 6 || pid == 9);
	assert_int_equal(date_of(known, map_at(0, 7, 0x1000)), 0);
	assert_int_equal(date_of(known, map_at(0, 7, 0x2000)), 21);
	assert_int_equal(date_of(known, (struct zibs_sideband){ ZIBS_SIDEBAND_COMM, 0, 7, 7 }), 36);
	assert_int_equal(date_of(known, map_at(0, 8, 0x1000)), 41);
	/* The pid is used again. */
	zibs_known_forget(known, 9, 50);
	assert_true(!zibs_known_has(known, 9) && date_of(known, map_at(0, 9, 0x1000)) == 51);
	/* With more changes than it can keep, it vouches for less of the past. */
	for (uint64_t i = 0; i < G_N_ELEMENTS(known->changes); i++) {
		struct zibs_sideband map = map_at(100, 7, (i + 16) * PAGE_BYTES);

		zibs_known_note(known, &map);
	}
	assert_int_equal(date_of(known, map_at(0, 7, 16 * PAGE_BYTES)), 101);
}

static int log_time(const struct zibs_anonymous_map *map, void *log)
{
	g_string_append_printf(log, "%d", (int)map->time_ns);
	return 0;
}

/* x is a page of code; w is the same as data, merged with its neighbour; / is another record. */
static void assert_poured(const char *records, const char *expected)
{
	g_autofree struct zibs_repeats *repeats = g_new0(struct zibs_repeats, 1);
	g_autoptr(GString) log = g_string_new(NULL);

	repeats->pour = log_time;
	repeats->arg = log;
	for (size_t i = 0; records[i]; i++) {
		bool code = records[i] == 'x';
		struct zibs_anonymous_map map = { i, 0x1000, code ? 0x1000 : 0x2000,
						  7, 7,	     code ? PROT_EXEC : PROT_WRITE };

		if (records[i] == '/')
			zibs_repeats_interrupt(repeats, 7);
		else
			zibs_repeats_take(repeats, &map);
	}
	zibs_repeats_flush(repeats);
	assert_string_equal(log->str, expected);
}

static void repeats_are_dropped_but_the_last_word_stands(void **state)
{
	assert_poured("wwww", "0");
	assert_poured("ww/ww", "03");
	assert_poured("wxwxwxwx", "017");
	assert_poured("xwxwxwx", "0126");
	assert_poured("xxxx", "03");
	assert_poured("wxwxwxw", "016");
	assert_poured("wxwxw/x", "0146");
	assert_poured("wxwwx", "01234");
}

static int keep_hole(const struct zibs_sideband *hole, void *holes)
{
	assert_string_equal(hole->map.binary.name, ZIBS_HOLE_NAME);
	g_array_append_val(holes, *hole);
	return 0;
}

static void a_file_that_is_unmapped_leaves_a_hole(void **state)
{
	enum {
		KEPT,
		UNMAPPED,
		MOVED_ONTO,
		MAPPED_OVER,
		FILES
	};
	const size_t size = 64 * PAGE_BYTES;
	g_autoptr(GArray) holes = g_array_new(FALSE, FALSE, sizeof(struct zibs_sideband));
	g_autofree struct zibs_unmaps *unmaps = g_new0(struct zibs_unmaps, 1);
	g_autofree struct zibs_proc *proc = g_new0(struct zibs_proc, 1);
	char *block = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     *files[FILES];
	struct zibs_sideband map = { ZIBS_SIDEBAND_MAP, 1, getpid(),
				     .map = { 0, size, .binary.name = "/data" } };
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	const struct zibs_sideband *hole;
	uint64_t changed_ns;

	for (size_t i = 0; i < FILES; i++) {
		files[i] = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
		map.map.start = (uintptr_t)files[i];
		zibs_unmaps_note(unmaps, &map);
	}
	assert_false(zibs_unmaps_look(unmaps, proc, true));
	changed_ns = zibs_now_ns() + 1;
	mremap(block, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, files[MOVED_ONTO]);
	munmap(files[UNMAPPED], size);
	munmap(files[MAPPED_OVER], size);
	assert_true(zibs_unmaps_look(unmaps, proc, true));
	map.map.binary.name = "//anon";
	zibs_unmaps_note(unmaps, &map);
	zibs_unmaps_pour(unmaps, &(struct zibs_sink){ .sideband = keep_hole, .arg = holes });

	assert_true(holes->len == 2 && unmaps->count == 1);
	/* The block may have been there at any time since the file was last seen. */
	hole = (const void *)holes->data;
	assert_true(hole[0].map.start == (uintptr_t)files[MOVED_ONTO] &&
		    hole[0].time_ns <= changed_ns);
	assert_true(hole[1].map.start == (uintptr_t)files[UNMAPPED] && hole[1].map.size == size);
	close(fd);
}

static int add_to_timeline(const struct zibs_sideband *record, void *timeline)
{
	return zibs_timeline_add(timeline, record);
}

/* Return: where, which is @at unless that is NULL. */
static void *map_code(const char *name, void *at)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(folder, name, NULL);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	at = mmap(at, PAGE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE | (at ? MAP_FIXED : 0), fd, 0);
	close(fd);
	unlink(path);
	rmdir(folder);
	if (at == MAP_FAILED) {
		print_message("the folder for temporary files may hold no code\n");
		skip();
	}
	return at;
}

static bool is_named(const struct zibs_timeline *timeline, const void *address, uint64_t time_ns)
{
	return zibs_timeline_map(timeline, getpid(), (uintptr_t)address, time_ns,
				 &(struct zibs_range){ 0, UINT64_MAX },
				 &(struct zibs_range){ 0, UINT64_MAX });
}

static void polled_code_that_one_look_saw_does_not_name_its_successor(void **state)
{
	struct zibs_timeline timeline = { .change_limit = SIZE_MAX };
	const struct zibs_sink sink = { .sideband = add_to_timeline, .arg = &timeline };
	g_autofree struct zibs_proc *proc = g_new0(struct zibs_proc, 1);
	struct zibs_poller *poller = zibs_poller_create(proc);
	void *kept = map_code("kept.so", NULL), *swapped = map_code("one.so", NULL);
	uint64_t swapped_ns;

	assert_int_equal(zibs_poller_look(poller, getpid(), zibs_now_ns(), &sink), 0);
	map_code("two.so", swapped);
	swapped_ns = zibs_now_ns();
	assert_int_equal(zibs_poller_finish(poller, &sink), 0);
	assert_int_equal(zibs_timeline_replay(&timeline), 0);
	assert_true(is_named(&timeline, kept, swapped_ns));
	assert_false(is_named(&timeline, swapped, swapped_ns));
	zibs_timeline_release(&timeline);
	zibs_poller_destroy(poller);
}

static int refuse(pid_t pid, uint64_t time_ns, void *arg)
{
	return -EACCES;
}

#define DAEMON_NS (20 * NSEC_PER_MSEC)

/* For each byte from @fd it works for a while, and then answers. */
static void serve(int fd)
{
	char byte = 0;

	while (write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1) {
		uint64_t end_ns = zibs_clock_ns(CLOCK_PROCESS_CPUTIME_ID) + DAEMON_NS;

		while (zibs_clock_ns(CLOCK_PROCESS_CPUTIME_ID) < end_ns)
			continue;
	}
	_exit(0);
}

static void an_escaped_daemon_is_counted_after_its_parent_has_gone(void **state)
{
	struct zibs_escapes escapes = { 0 };
	uint64_t before_ns;
	int ends[2];
	pid_t parent;
	char byte;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	parent = fork();
	assert_true(parent >= 0);
	if (!parent) {
		close(ends[0]);
		if (!fork())
			serve(ends[1]);
		_exit(wait(NULL) < 0);
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &byte, 1), 1);
	zibs_escapes_add(&escapes, parent, zibs_now_ns());
	zibs_escapes_look(&escapes, true, true, refuse, NULL);
	kill(parent, SIGKILL);
	waitpid(parent, NULL, 0);
	zibs_escapes_look(&escapes, true, true, refuse, NULL);
	before_ns = escapes.unseen_ns;
	assert_true(write(ends[0], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
	zibs_escapes_look(&escapes, true, true, refuse, NULL);
	assert_true(escapes.count == 1 && escapes.unseen_ns - before_ns >= DAEMON_NS);
	close(ends[0]);
	zibs_escapes_release(&escapes);
}

static int answer_replug(void *answer, const struct zibs_cpu_change *change,
			 const struct zibs_sink *sink)
{
	int ret = *(int *)answer;

	*(int *)answer = 1;
	return ret;
}

static void a_source_that_cannot_take_a_cpu_holds_up_no_other(void **state)
{
	const struct zibs_source_ops ops = { .replug = answer_replug };
	struct zibs_sources sources = { .count = 2 };
	int answers[] = { -EAGAIN, 0 };

	for (size_t i = 0; i < sources.count; i++) {
		sources.all[i].ops = &ops;
		sources.all[i].state = &answers[i];
	}
	assert_int_equal(zibs_sources_replug(&sources, &(struct zibs_cpu_change){ 1, 1 }, NULL),
			 -EAGAIN);
	assert_true(answers[0] == 1 && answers[1] == 1);
}

struct newborn {
	pthread_barrier_t barrier;
	pid_t tid;
	char *pages;
	struct zibs_perf_rings perf;
	size_t faults;
};

static void *touch_pages(void *arg)
{
	struct newborn *newborn = arg;

	newborn->tid = (pid_t)syscall(SYS_gettid);
	pthread_barrier_wait(&newborn->barrier);
	pthread_barrier_wait(&newborn->barrier);
	for (size_t i = 0; i < PAGES; i++)
		newborn->pages[i * PAGE_BYTES] = 1;
	return NULL;
}

static int count_fault(const struct perf_event_header *record, size_t ring, void *arg)
{
	const struct {
		struct zibs_perf_id id;
		uint64_t address, event_id;
	} *sample = (const void *)(record + 1);
	struct newborn *newborn = arg;

	if (!zibs_perf_attach_is_twin(&newborn->perf, ring, sample->id.tid, sample->event_id))
		newborn->faults += sample->address - (uintptr_t)newborn->pages < PAGES * PAGE_BYTES;
	return 0;
}

static void a_thread_that_inherits_and_is_attached_counts_once(void **state)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	struct newborn newborn = { .pages = mmap(NULL, PAGES * PAGE_BYTES, PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) };
	struct zibs_target target = { .cgroup_fd = -1 };
	struct zibs_cpuset cpus;
	pthread_t thread;
	size_t twins = 0;

	attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_ID;
	attr.sample_period = attr.exclude_kernel = 1;
	madvise(newborn.pages, PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
	zibs_cpuset_read(&cpus, "online");
	assert_int_equal(zibs_perf_rings_init(&newborn.perf, &attr, &cpus), 0);
	if (zibs_perf_rings_attach_thread(&newborn.perf, getpid(), true)) {
		print_message("perf_event_open is denied to this user\n");
		skip();
	}
	assert_int_equal(zibs_perf_rings_map(&newborn.perf, 16 * PAGE_BYTES, epoll_create1(0)), 0);
	zibs_perf_rings_enable(&newborn.perf, true);
	pthread_barrier_init(&newborn.barrier, NULL, 2);
	pthread_create(&thread, NULL, touch_pages, &newborn);
	pthread_barrier_wait(&newborn.barrier);
	zibs_tasks_add(&target.tids, newborn.tid);
	assert_int_equal(zibs_perf_attach_tasks(&newborn.perf, &target, false), 0);
	pthread_barrier_wait(&newborn.barrier);
	pthread_join(thread, NULL);

	zibs_perf_rings_mark(&newborn.perf);
	assert_int_equal(zibs_perf_rings_drain(&newborn.perf, count_fault, &newborn), 0);
	/* On each CPU, the first fault may come twice. */
	for (size_t i = 0; i < newborn.perf.ring_count; i++)
		twins += newborn.perf.rings[i].twin_count;
	assert_in_range(twins, 1, zibs_cpuset_count(&cpus));
	assert_in_range(newborn.faults, PAGES, PAGES + zibs_cpuset_count(&cpus));
	zibs_perf_rings_close(&newborn.perf);
	zibs_target_release(&target);
}

static bool rings_for(int epoll_fd, int protection)
{
	void *page = mmap(NULL, PAGE_BYTES, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct epoll_event event;

	munmap(page, PAGE_BYTES);
	/* The wake-up comes from an interrupt, a moment later. */
	return epoll_wait(epoll_fd, &event, 1, protection & PROT_EXEC ? 60000 : 50) == 1;
}

static void the_alarm_leaves_scarce_descriptors_to_others(void **state)
{
	struct zibs_perf_rings sideband = { .epoll_fd = epoll_create1(0), .fd_count = 100 };
	struct zibs_target target = { .cgroup_fd = -1 };
	struct zibs_code_alarm alarm = { 0 };
	struct rlimit before;

	getrlimit(RLIMIT_NOFILE, &before);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1000, before.rlim_max }), 0);
	zibs_tasks_add(&target.pids, getpid());
	zibs_code_alarm_open(&alarm, &sideband, &target);
	setrlimit(RLIMIT_NOFILE, &before);
	assert_int_equal(alarm.perf.fd_count, 0);
	zibs_target_release(&target);
}

static void the_alarm_rings_for_code_and_then_rests(void **state)
{
	struct zibs_perf_rings sideband = { .epoll_fd = epoll_create1(0) };
	struct zibs_target target = { .cgroup_fd = -1 };
	struct zibs_code_alarm alarm = { 0 };

	zibs_tasks_add(&target.pids, getpid());
	zibs_code_alarm_open(&alarm, &sideband, &target);
	if (!alarm.armed) {
		print_message("perf_event_open is denied to this user\n");
		skip();
	}
	for (uint64_t now_ns = NSEC_PER_SEC; now_ns <= 3 * NSEC_PER_SEC; now_ns += NSEC_PER_SEC) {
		assert_false(rings_for(sideband.epoll_fd, PROT_READ));
		zibs_code_alarm_update(&alarm, now_ns);
		assert_true(alarm.armed);
		assert_true(rings_for(sideband.epoll_fd, PROT_READ | PROT_EXEC));
		zibs_code_alarm_update(&alarm, now_ns);
		assert_false(alarm.armed);
		zibs_code_alarm_update(&alarm, now_ns + NSEC_PER_SEC - 1);
		assert_false(alarm.armed);
		zibs_code_alarm_update(&alarm, now_ns + NSEC_PER_SEC);
	}
	for (int forks = 0; forks < 10000; forks++)
		zibs_code_alarm_note_fork(&alarm);
	zibs_code_alarm_update(&alarm, 9 * NSEC_PER_SEC);
	assert_false(alarm.armed);
	zibs_target_release(&target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(proc_is_dated_as_early_as_is_sure),
		cmocka_unit_test(repeats_are_dropped_but_the_last_word_stands),
		cmocka_unit_test(a_file_that_is_unmapped_leaves_a_hole),
		cmocka_unit_test(polled_code_that_one_look_saw_does_not_name_its_successor),
		cmocka_unit_test(an_escaped_daemon_is_counted_after_its_parent_has_gone),
		cmocka_unit_test(a_source_that_cannot_take_a_cpu_holds_up_no_other),
		cmocka_unit_test(a_thread_that_inherits_and_is_attached_counts_once),
		cmocka_unit_test(the_alarm_rings_for_code_and_then_rests),
		cmocka_unit_test(the_alarm_leaves_scarce_descriptors_to_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
