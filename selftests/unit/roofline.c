// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "counters/roofline/roofline.h"

static __attribute__((format(printf, 4, 5))) void put(const char *root, int cpu, const char *name,
						      const char *text, ...)
{
	g_autofree char *path = g_strdup_printf("%s/cpu%d/%s", root, cpu, name);
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *filled = NULL;
	va_list args;

	va_start(args, text);
	filled = g_strdup_vprintf(text, args);
	va_end(args);
	g_mkdir_with_parents(directory, 0700);
	assert_true(
		g_file_set_contents_full(path, filled, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* Two L3s of two cores; CPU n and n + 4 are one core. */
static int make_sysfs(void **state)
{
	char *root = g_dir_make_tmp(NULL, NULL);

	for (int cpu = 0; cpu < 8; cpu++) {
		int core = cpu % 4, first = core / 2 * 2;

		put(root, cpu, "topology/thread_siblings_list", "%d,%d\n", core, core + 4);
		put(root, cpu, "topology/physical_package_id", "0\n");
		put(root, cpu, "cache/index0/level", "1\n");
		put(root, cpu, "cache/index0/size", "48K\n");
		put(root, cpu, "cache/index0/shared_cpu_list", "%d,%d\n", core, core + 4);
		put(root, cpu, "cache/index1/level", "1\n");
		put(root, cpu, "cache/index1/type", "Instruction\n");
		put(root, cpu, "cache/index1/size", "32K\n");
		put(root, cpu, "cache/index3/level", "3\n");
		put(root, cpu, "cache/index3/size", "32768K\n");
		put(root, cpu, "cache/index3/shared_cpu_list", "%d-%d,%d-%d\n", first, first + 1,
		    first + 4, first + 5);
	}
	*state = root;
	return 0;
}

static int remove_sysfs(void **state)
{
	g_autofree char *root = *state;

	return !g_spawn_sync(NULL, (char *[]){ "rm", "-r", root, NULL }, NULL, G_SPAWN_SEARCH_PATH,
			     NULL, NULL, NULL, NULL, NULL, NULL);
}

static void the_core_set_has_one_cpu_a_core_and_spreads_over_the_l3s(void **state)
{
	static struct core_set core_set;
	struct zibs_cpuset allowed;

	zibs_cpuset_parse(&allowed, "0-7");
	assert_int_equal(core_set_choose(&core_set, &allowed, 2, *state), 0);
	assert_memory_equal(core_set.cpus, ((uint32_t[]){ 0, 2, 0 }), 3 * sizeof(uint32_t));
	assert_memory_equal(core_set.cache_bytes, ((size_t[]){ 48 << 10, 0, 32 << 20 }),
			    sizeof(core_set.cache_bytes));

	assert_int_equal(core_set_choose(&core_set, &allowed, 0, *state), 0);
	assert_int_equal(core_set.count, 4);
	assert_int_equal(core_set.cache_bytes[2], 16 << 20);

	zibs_cpuset_parse(&allowed, "1,5-6");
	assert_int_equal(core_set_choose(&core_set, &allowed, 0, *state), 0);
	assert_memory_equal(core_set.cpus, ((uint32_t[]){ 1, 6, 0 }), 3 * sizeof(uint32_t));

	assert_int_equal(core_set_choose(&core_set, &allowed, 0, "/no/sysfs"), 0);
	assert_int_equal(core_set.count, 3);
}

static struct roofline_point placed(enum roof peak, bool per_core, struct roofline_point point)
{
	struct roofline roofline;

	roofline_init(&roofline, peak, per_core);
	roofline.roofs = (struct roofs){ .cores = 4,
					 .giga = { [ROOF_SINGLE] = 400,
						   [ROOF_DOUBLE] = 200,
						   [ROOF_DRAM_READ] = 40,
						   [ROOF_DRAM_UPDATE] = 50 } };
	g_array_append_val(roofline.points, point);
	roofline_place(&roofline);
	point = *roofline_point(&roofline, 0);
	roofline_release(&roofline);
	return point;
}

static void the_ceiling_is_the_lower_of_the_two_roofs(void **state)
{
	struct roofline_point lean = { .gflops = 10, .gb_s = 20 },
			      dense = { .gflops = 60, .gb_s = 10 };

	assert_true(placed(ROOF_DOUBLE, false, lean).memory_bound);
	assert_float_equal(placed(ROOF_DOUBLE, false, lean).ceiling, 25, 0);
	assert_false(placed(ROOF_DOUBLE, false, dense).memory_bound);
	assert_float_equal(placed(ROOF_DOUBLE, false, dense).ceiling, 200, 0);
	assert_float_equal(placed(ROOF_SINGLE, false, dense).ceiling, 300, 0);
	assert_float_equal(placed(ROOF_DOUBLE, true, dense).ceiling, 50, 0);
	lean.reads_only = true;
	assert_float_equal(placed(ROOF_DOUBLE, false, lean).ceiling, 20, 0);
	lean.gb_s = 0;
	assert_float_equal(placed(ROOF_DOUBLE, false, lean).ceiling, 200, 0);
	lean.reason = "no counters";
	assert_true(isnan(placed(ROOF_DOUBLE, false, lean).ceiling));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			the_core_set_has_one_cpu_a_core_and_spreads_over_the_l3s, make_sysfs,
			remove_sysfs),
		cmocka_unit_test(the_ceiling_is_the_lower_of_the_two_roofs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
