// SPDX-License-Identifier: GPL-2.0-or-later
/* What stands in for the features that older kernels and their headers lack. */
#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "lib/sampler/perf_rings.h"
#include "symbols/in_root.h"

#define PAGES 2000UL

static void bit_fields_are_where_the_header_has_them(void **state)
{
	struct perf_event_attr ours = { .mmap2 = 1 }, theirs = { .mmap2 = 1, .build_id = 1 };

	zibs_perf_ask_build_ids(&ours, true);
	assert_memory_equal(&ours, &theirs, sizeof(ours));
	theirs.build_id = 0;
	zibs_perf_ask_build_ids(&ours, false);
	assert_memory_equal(&ours, &theirs, sizeof(ours));
	assert_int_equal(zibs_perf_hops((union perf_mem_data_src){ .mem_hops = 5, .mem_blk = 7 }),
			 5);
}

static int tally(const struct perf_event_header *record, size_t ring, void *arg)
{
	struct zibs_perf_tally *seen = arg;

	if (record->type == PERF_RECORD_LOST) {
		seen->lost += ((const struct zibs_perf_lost *)record)->count;
	} else {
		assert_int_equal(record->type, PERF_RECORD_SAMPLE);
		seen->count++;
	}
	return 0;
}

/* Each page fault is a sample. The ring fills, and no later sample brings the count of losses. */
static void the_last_losses_are_counted_without_format_lost(void **state)
{
	struct perf_event_attr attr = zibs_perf_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
	size_t page = getpagesize();
	char *pages = mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct zibs_cpuset cpus, after;
	struct zibs_perf_tally seen = { 0 };
	struct zibs_perf_rings perf;
	uint64_t faults = 0;
	int ret;

	attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	attr.sample_period = attr.exclude_kernel = 1;
	madvise(pages, PAGES * page, MADV_NOHUGEPAGE);
	assert_return_code(sched_getaffinity(0, sizeof(cpus), (void *)&cpus), errno);
	assert_int_equal(zibs_perf_rings_init(&perf, &attr, &cpus), 0);
	ret = zibs_perf_rings_attach_thread(&perf, getpid(), false);
	if (ret == -EACCES || ret == -EPERM) {
		print_message("perf_event_open is denied to this user\n");
		skip();
	}
	assert_int_equal(ret, 0);
	assert_int_equal(zibs_perf_rings_map(&perf, page, epoll_create1(0)), 0);

	zibs_perf_rings_enable(&perf, true);
	for (size_t i = 0; i < PAGES; i++)
		pages[i * page] = 1;
	zibs_perf_rings_enable(&perf, false);
	zibs_perf_rings_mark(&perf);
	assert_int_equal(zibs_perf_rings_drain(&perf, tally, &seen), 0);

	for (size_t i = 0; i < perf.ring_count; i++)
		faults += zibs_perf_rings_read(&perf, i).count;
	assert_true(faults >= PAGES && seen.lost);
	assert_int_equal(seen.count + seen.lost, faults);
	assert_false(perf.losses_uncounted);
	assert_return_code(sched_getaffinity(0, sizeof(after), (void *)&after), errno);
	assert_memory_equal(&cpus, &after, sizeof(cpus));
	zibs_perf_rings_close(&perf);
}

static void paths_stay_in_their_root(void **state)
{
	static const char *const links[][2] = {
		{ "/a/file", "root/absolute" }, { "../../../a", "root/a/up" },
		{ "../file", "root/out" },	{ "loop", "root/loop" },
		{ "a/b", "root/deep" },
	};
	static const char *const inside[] = { "/a/file",    "a//./file",     "/absolute",
					      "/a/up/file", "/../../a/file", "/deep/../file" };
	g_autofree char *top = g_dir_make_tmp(NULL, NULL);
	char *remove[] = { "rm", "-r", top, NULL };
	struct stat wanted, got;

	assert_return_code(chdir(top), errno);
	assert_return_code(g_mkdir_with_parents("root/a/b", 0700), errno);
	assert_true(g_file_set_contents("file", "outside", -1, NULL));
	assert_true(g_file_set_contents("root/a/file", "inside", -1, NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
		assert_return_code(symlink(links[i][0], links[i][1]), errno);

	assert_return_code(stat("root/a/file", &wanted), errno);
	for (size_t i = 0; i < G_N_ELEMENTS(inside); i++) {
		assert_return_code(fstat(resolve_in_root("root", inside[i]), &got), errno);
		assert_int_equal(got.st_ino, wanted.st_ino);
	}
	assert_int_equal(resolve_in_root("root", "/out"), -ENOENT);
	assert_int_equal(resolve_in_root("root", "../file"), -ENOENT);
	assert_int_equal(resolve_in_root("root", "/loop"), -ELOOP);
	assert_int_equal(resolve_in_root("root", "/a/file/more"), -ENOTDIR);
	assert_true(g_spawn_sync("/", remove, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL,
				 NULL, NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bit_fields_are_where_the_header_has_them),
		cmocka_unit_test(the_last_losses_are_counted_without_format_lost),
		cmocka_unit_test(paths_stay_in_their_root),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
