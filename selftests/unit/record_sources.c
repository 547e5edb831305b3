// SPDX-License-Identifier: GPL-2.0-or-later
/* The sampler on this machine's timer, its side-band, and what it makes of perf's registers. */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <elfutils/libdwelf.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cmocka.h>

#include "lib/sampler/build_id.h"
#include "lib/sampler/perf_ibs.h"
#include "lib/sampler/poller.h"
#include "lib/util.h"

#define KERNEL_ADDRESS 0xffffffff81234567
#define USER_ADDRESS 0x7f0012345678
#define LOAD_WITH_ADDRESSES (1 | 3 << 17)
#define BRANCH (1ULL << 37)
#define RIP_INVALID (1ULL << 38)

static void burn(uint64_t cpu_ms)
{
	clock_t end = clock() + (clock_t)cpu_ms * (CLOCKS_PER_SEC / 1000);

	while (clock() < end)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static struct zibs_sampler *sample_self(size_t ring_bytes)
{
	pid_t self = getpid();
	struct zibs_sampler_opts opts = { .size = sizeof(opts),
					  .source = ZIBS_SOURCE_TIMER,
					  .ring_bytes = ring_bytes,
					  .pids = &self,
					  .pid_count = 1 };
	struct zibs_sampler *sampler;
	struct zibs_error err;
	int ret = zibs_sampler_create(&opts, &sampler, &err);

	if (ret == -EACCES || ret == -EPERM) {
		print_message("%s\n", err.cause);
		skip();
	}
	assert_int_equal(ret, 0);
	return sampler;
}

static int count_own(const struct zibs_sample *sample, void *count)
{
	assert_int_equal(sample->pid, getpid());
	assert_string_equal(zibs_sample_event(sample), "cpu-clock");
	++*(uint64_t *)count;
	return 0;
}

static int stop_at_once(const struct zibs_sample *sample, void *count)
{
	count_own(sample, count);
	return 42;
}

static void test_a_full_ring_wakes_and_counts_its_losses(void **state)
{
	struct zibs_sampler *sampler = sample_self(4096);
	struct pollfd input = { zibs_sampler_fd(sampler), POLLIN, 0 };
	uint64_t count = 0, samples, lost;

	assert_int_equal(poll(&input, 1, 0), 0);
	assert_int_equal(zibs_sampler_start(sampler, NULL), 0);
	burn(250);
	assert_int_equal(zibs_sampler_stop(sampler, NULL), 0);
	assert_int_equal(poll(&input, 1, 0), 1);
	assert_int_equal(zibs_sampler_read(sampler, stop_at_once, &count), 42);
	assert_int_equal(zibs_sampler_read(sampler, count_own, &count), 0);
	assert_int_equal(poll(&input, 1, 0), 0);
	assert_true(zibs_sampler_total(sampler, ZIBS_TOTAL_SAMPLES, &samples));
	assert_true(zibs_sampler_total(sampler, ZIBS_TOTAL_LOST, &lost));
	assert_int_equal(samples, count);
	assert_true(lost > 0);
	assert_in_range(samples + lost, 500, 2000);
	zibs_sampler_destroy(sampler);
}

static void test_nothing_is_sampled_between_stop_and_start(void **state)
{
	struct zibs_sampler *sampler = sample_self(0);

	for (int round = 0; round < 2; round++) {
		uint64_t count = 0;

		burn(20);
		assert_int_equal(zibs_sampler_read(sampler, count_own, &count), 0);
		assert_int_equal(count, 0);
		assert_int_equal(zibs_sampler_start(sampler, NULL), 0);
		burn(20);
		assert_int_equal(zibs_sampler_stop(sampler, NULL), 0);
		assert_int_equal(zibs_sampler_read(sampler, count_own, &count), 0);
		assert_true(count > 20);
	}
	zibs_sampler_destroy(sampler);
}

static void test_options_from_a_newer_header(void **state)
{
	struct {
		struct zibs_sampler_opts opts;
		uint64_t newer;
	} grown = { { .size = sizeof(grown), .op_period = 1 }, 1 };
	struct zibs_sampler *sampler;

	assert_int_equal(zibs_sampler_create(&grown.opts, &sampler, NULL), -E2BIG);
	grown.newer = 0;
	assert_int_equal(zibs_sampler_create(&grown.opts, &sampler, NULL), -ERANGE);
	grown.opts.size = sizeof(void *);
	assert_int_equal(zibs_sampler_create(&grown.opts, &sampler, NULL), -EINVAL);
	grown.opts.size = 0;
	assert_int_equal(zibs_sampler_create(&grown.opts, &sampler, NULL), -EINVAL);
}

static int keep_map(const struct zibs_sideband *sideband, void *by_name)
{
	if (sideband->kind == ZIBS_SIDEBAND_MAP)
		g_hash_table_insert(by_name, g_strdup(sideband->map.binary.name),
				    g_memdup2(sideband, sizeof(*sideband)));
	return 0;
}

static void assert_build_id_of_self(const struct zibs_sideband *map)
{
	int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
	const void *expected;
	ssize_t size;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = dwelf_elf_gnu_build_id(elf, &expected);
	assert_non_null(map);
	assert_int_equal(map->map.binary.build_id_size, size);
	assert_memory_equal(map->map.binary.build_id, expected, size);
	elf_end(elf);
	close(fd);
}

static void test_proc_gives_mappings_and_then_only_news(void **state)
{
	g_autoptr(GHashTable) maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	const struct zibs_sink sink = { .sideband = keep_map, .arg = maps };
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *jit = g_strdup_printf("[jit:%d]", getpid());
	g_autofree struct zibs_proc *proc = g_new0(struct zibs_proc, 1);
	struct zibs_poller *poller = zibs_poller_create(proc);
	const struct zibs_sideband *map;
	uint64_t first_ns, mapped_ns;
	void *code;

	assert_int_equal(zibs_poller_look(poller, getpid(), NSEC_PER_SEC, &sink), 0);
	assert_build_id_of_self(g_hash_table_lookup(maps, self));
	map = g_hash_table_lookup(maps, "[vdso]");
	assert_true(map->map.binary.build_id_size > 0);
	first_ns = map->time_ns;
	assert_false(g_hash_table_contains(maps, "[stack]"));
	assert_false(g_hash_table_contains(maps, "[vsyscall]"));

	code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_int_equal(zibs_poller_look(poller, getpid(), NSEC_PER_SEC + 1, &sink), 0);
	assert_false(g_hash_table_contains(maps, jit));
	proc->data = true;
	mapped_ns = zibs_now_ns();
	assert_int_equal(zibs_poller_look(poller, getpid(), 2 * NSEC_PER_SEC, &sink), 0);
	map = g_hash_table_lookup(maps, jit);
	assert_int_equal(map->map.offset, (uintptr_t)code);
	/* What is new counts from this look, and what was there before from the last. */
	assert_true(map->time_ns >= mapped_ns);
	map = g_hash_table_lookup(maps, "[vdso]");
	/* The loss that voids the first look comes between the two. */
	assert_int_equal(map->time_ns, first_ns + 2);
	assert_true(g_hash_table_contains(maps, "[stack]"));
	munmap(code, 4096);
	zibs_poller_destroy(poller);
}

static void test_a_file_that_is_not_the_mapped_one_lends_no_identity(void **state)
{
	g_autoptr(GHashTable) maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree struct zibs_binary_cache *cache = g_new0(struct zibs_binary_cache, 1);
	char line[] = "1000-3000 r-xp 00002000 fe:00 1          /bin/sh (deleted)\n";
	struct zibs_sideband map = { .kind = ZIBS_SIDEBAND_MAP, .pid = getpid() };
	const struct zibs_sideband *poured;

	assert_true(zibs_mapping_parse(line, &map));
	assert_int_equal(
		zibs_mapping_pour(cache, &map,
				  &(struct zibs_sink){ .sideband = keep_map, .arg = maps }),
		0);
	poured = g_hash_table_lookup(maps, "/bin/sh");
	assert_true(poured->map.executable && poured->map.size == 0x2000);
	assert_true(!poured->map.binary.build_id_size && !poured->map.binary.mtime_ns);
}

static void test_a_file_is_identified_after_its_process_has_ended(void **state)
{
	g_autoptr(GHashTable) maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree struct zibs_binary_cache *cache = g_new0(struct zibs_binary_cache, 1);
	/* The kernel's pids stay below this one. */
	struct zibs_sideband map = { .kind = ZIBS_SIDEBAND_MAP, .pid = 1 << 22 };
	const struct zibs_sideband *poured;
	struct stat file;

	assert_int_equal(stat("/bin/sh", &file), 0);
	map.map.binary = (struct zibs_binary){ .name = "/bin/sh", .inode = file.st_ino };
	assert_int_equal(
		zibs_mapping_pour(cache, &map,
				  &(struct zibs_sink){ .sideband = keep_map, .arg = maps }),
		0);
	poured = g_hash_table_lookup(maps, "/bin/sh");
	assert_true(poured->map.binary.build_id_size ||
		    poured->map.binary.file_size == (uint64_t)file.st_size);
}

static void test_shared_data_keeps_its_inode_and_offset(void **state)
{
	static const struct {
		const char *line, *name;
		bool shared;
	} cases[] = {
		{ "1000-3000 rw-s 00002000 00:01 7 /dev/zero (deleted)", "[shared]", true },
		{ "1000-3000 rw-s 00002000 00:01 7 /SYSV0000002a (deleted)", "[sysv]", true },
		{ "1000-3000 r--s 00002000 00:01 7 /dev/shm/queue", "/dev/shm/queue", true },
		{ "1000-3000 rw-p 00002000 00:01 7 /dev/shm/queue", "/dev/shm/queue", false },
		{ "1000-3000 r-xs 00002000 00:01 7 /lib/code.so", "/lib/code.so", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		g_autofree char *line = g_strdup(cases[i].line);
		struct zibs_sideband map = { .kind = ZIBS_SIDEBAND_MAP };
		char name[PATH_MAX];

		assert_true(zibs_mapping_parse(line, &map));
		zibs_mapping_name(&map, name);
		assert_string_equal(map.map.binary.name, cases[i].name);
		assert_int_equal(map.map.binary.shared, cases[i].shared);
		assert_true(map.map.binary.inode == 7 && map.map.offset == 0x2000);
	}
}

static void test_a_cut_note_gives_no_build_id(void **state)
{
	const uint32_t notes[] = { 4, 4, 1, 0x554e47, 0, 4, 8, NT_GNU_BUILD_ID, 0x554e47, 7, 9 };

	for (size_t size = 0; size <= sizeof(notes); size++) {
		struct zibs_binary binary = { 0 };

		zibs_build_id_from_notes(&binary, notes, size, 4);
		assert_int_equal(binary.build_id_size, size == sizeof(notes) ? 8 : 0);
	}
}

/* Every register that the arguments leave open holds a stale kernel address. */
static int kept_registers(uint32_t flags, uint64_t rip, uint64_t data, uint64_t data3,
			  uint64_t address)
{
	struct zibs_recording recording = { .cpu.ibs_caps = 0xbff };
	struct zibs_event event = { .recording = &recording,
				    .kind = ZIBS_EVENT_OP,
				    .flags = flags };
	struct zibs_sample sample = { .event = &event };
	const struct {
		uint32_t caps;
		uint64_t regs[8];
	} __attribute__((packed))
	raw = { 0xbff, { 3 << 17, rip, data, KERNEL_ADDRESS, data3, address, 0x1000, address } };

	if (!zibs_perf_ibs_unpack(&sample, &raw, sizeof(raw)))
		return -1;
	for (int reg = 0; reg < ZIBS_RECORD_REGS; reg++) {
		assert_true(sample.reg_mask >> reg & 1 || !sample.regs[reg]);
		assert_false(flags & ZIBS_SAMPLER_USER_ONLY && sample.regs[reg] == KERNEL_ADDRESS);
	}
	return sample.reg_mask;
}

static void test_perfs_registers_are_scrubbed(void **state)
{
	const int always =
		1 << ZIBS_OP_CTL | 1 << ZIBS_OP_RIP | 1 << ZIBS_OP_DATA | 1 << ZIBS_OP_DATA3;
	const int addresses = 1 << ZIBS_OP_LIN_ADDR | 1 << ZIBS_OP_PHYS_ADDR;
	const uint32_t user = ZIBS_SAMPLER_USER_ONLY;

	assert_int_equal(kept_registers(0, USER_ADDRESS, 0, 0, KERNEL_ADDRESS), always);
	assert_int_equal(kept_registers(ZIBS_SAMPLER_RAW, USER_ADDRESS, 0, 0, KERNEL_ADDRESS),
			 0xff);
	assert_int_equal(kept_registers(user, USER_ADDRESS, 0, LOAD_WITH_ADDRESSES, USER_ADDRESS),
			 always | addresses);
	assert_int_equal(
		kept_registers(user, USER_ADDRESS, BRANCH, LOAD_WITH_ADDRESSES, KERNEL_ADDRESS),
		always);
	assert_int_equal(
		kept_registers(0, USER_ADDRESS, BRANCH, LOAD_WITH_ADDRESSES, KERNEL_ADDRESS),
		always | addresses | 1 << ZIBS_OP_BR_TARGET);
	assert_int_equal(kept_registers(user, KERNEL_ADDRESS, 0, 0, 0), -1);
	assert_int_equal(kept_registers(user, USER_ADDRESS, RIP_INVALID, 0, 0), -1);
	assert_int_equal(kept_registers(ZIBS_SAMPLER_KERNEL_ONLY, USER_ADDRESS, 0, 0, 0), -1);
	assert_int_equal(kept_registers(ZIBS_SAMPLER_KERNEL_ONLY, KERNEL_ADDRESS, 0, 0, 0), always);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_full_ring_wakes_and_counts_its_losses),
		cmocka_unit_test(test_nothing_is_sampled_between_stop_and_start),
		cmocka_unit_test(test_options_from_a_newer_header),
		cmocka_unit_test(test_proc_gives_mappings_and_then_only_news),
		cmocka_unit_test(test_a_file_that_is_not_the_mapped_one_lends_no_identity),
		cmocka_unit_test(test_a_file_is_identified_after_its_process_has_ended),
		cmocka_unit_test(test_shared_data_keeps_its_inode_and_offset),
		cmocka_unit_test(test_a_cut_note_gives_no_build_id),
		cmocka_unit_test(test_perfs_registers_are_scrubbed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
