// SPDX-License-Identifier: GPL-2.0-or-later
#include <ftw.h>
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <cmocka.h>

#include "lib/cpu/cpu.h"
#include "support/outside.h"

enum {
	GEN,
	BRAND,
	FAMILY,
	MODEL,
	STEPPING,
	HYPERVISOR,
	MAX_LEAF,
	FEATURES,
	IBS_LEAF
};

static void check_real_cpu(char **row)
{
	bool hygon = !strcmp(row[GEN], "hygon");
	bool zen1 = hygon || !strcmp(row[GEN], "zen1") || !strcmp(row[GEN], "zen+");
	struct zibs_cpuid id = {
		.family = strtoul(row[FAMILY], NULL, 0),
		.model = strtoul(row[MODEL], NULL, 0),
		.hypervisor = strtoul(row[HYPERVISOR], NULL, 0),
		.max_extended_leaf = strtoul(row[MAX_LEAF], NULL, 0),
		.extended_features = strtoul(row[FEATURES], NULL, 0),
		.ibs_leaf = strtoul(row[IBS_LEAF], NULL, 0),
	};
	struct zibs_cpu cpu;

	g_strlcpy(id.vendor, hygon ? "HygonGenuine" : "AuthenticAMD", sizeof(id.vendor));
	zibs_cpu_init(&cpu, &id);
	assert_int_equal(cpu.zen, zen1 ? !hygon : row[GEN][3] - '0');
	if (id.hypervisor)
		assert_int_equal(cpu.ibs_status, ZIBS_IBS_HIDDEN_BY_HYPERVISOR);
	else if (zen1 && !strstr(row[BRAND], "Eng Sample"))
		assert_int_equal(cpu.ibs_status, ZIBS_IBS_HIDDEN_BY_FIRMWARE);
	else
		assert_int_equal(cpu.ibs_status, ZIBS_IBS_PRESENT);
	assert_int_equal(cpu.ibs_caps, cpu.ibs_status == ZIBS_IBS_PRESENT ? id.ibs_leaf : 0);
	assert_int_equal(zibs_cpu_has(&cpu, ZIBS_FEATURE_FETCH),
			 cpu.ibs_caps && id.ibs_leaf != 0x3fd);
	assert_int_equal(zibs_cpu_has(&cpu, ZIBS_FEATURE_L3_MISS_FILTER),
			 cpu.ibs_caps && cpu.zen >= 4);
	assert_int_equal(zibs_cpu_has(&cpu, ZIBS_FEATURE_LOAD_LATENCY_FILTER), cpu.zen == 5);
	assert_int_equal(zibs_cpu_has_erratum(&cpu, 1293),
			 cpu.zen == 3 && strstr(row[BRAND], "EPYC"));
}

static void test_real_cpus(void **state)
{
	g_auto(GStrv) lines = outside_data_lines("cpuid.tsv");

	assert_true(g_strv_length(lines) > 20);
	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) row = g_strsplit(*line, "\t", 0);

		check_real_cpu(row);
	}
}

static void assert_refused(const struct zibs_cpuid *id, enum zibs_feature feature,
			   const char *cause, const char *remedy)
{
	struct zibs_error err;
	struct zibs_cpu cpu;

	zibs_cpu_init(&cpu, id);
	assert_int_equal(zibs_cpu_require(&cpu, feature, &err), -EOPNOTSUPP);
	assert_non_null(strstr(err.cause, cause));
	assert_non_null(strstr(err.remedy, remedy));
}

static void test_refusals(void **state)
{
	struct zibs_cpuid id;

	zibs_cpuid_typical(&id, 0x19, 0x44);
	id.ibs_leaf = 0x3fd;
	assert_refused(&id, ZIBS_FEATURE_FETCH, "lacks IBS Fetch", "--fetch");
	assert_refused(&id, ZIBS_FEATURE_L3_MISS_FILTER, "Zen 4", "--where");
	id.extended_features = 0;
	assert_refused(&id, ZIBS_FEATURE_OP, "firmware hides", "BIOS");
	id.ibs_leaf = 0;
	assert_refused(&id, ZIBS_FEATURE_OP, "announces no IBS", "timer");
	id.hypervisor = true;
	assert_refused(&id, ZIBS_FEATURE_OP, "no module can help", "timer");
	g_strlcpy(id.vendor, "GenuineIntel", sizeof(id.vendor));
	assert_refused(&id, ZIBS_FEATURE_OP, "only AMD", "timer");
	zibs_cpuid_typical(&id, 0x15, 0x02);
	assert_refused(&id, ZIBS_FEATURE_OP, "predates Zen", "timer");
}

static void test_a_future_part_follows_its_capabilities(void **state)
{
	struct zibs_cpuid id;
	struct zibs_cpu cpu;

	zibs_cpuid_typical(&id, 0x1b, 0);
	id.ibs_leaf = 0x9fbff;
	id.hypervisor = true;
	zibs_cpu_init(&cpu, &id);
	assert_null(zibs_cpu_generation(&cpu));
	assert_true(zibs_cpu_has(&cpu, ZIBS_FEATURE_FETCH_LATENCY_FILTER));
	assert_int_equal(cpu.errata, ZIBS_QUIRK_FETCH_NEEDS_PHYS);
	id.ibs_leaf &= ~ZIBS_CAP_VALID;
	zibs_cpu_init(&cpu, &id);
	assert_int_equal(cpu.ibs_caps, 0x7);
}

static void test_names(void **state)
{
	static const struct {
		const char *name;
		const char *generation;
		unsigned int first_erratum;
	} names[] = {
		{ "Zen 4", "zen4", 0 },		 { "ZEN-5", "zen5", 1606 },
		{ "zen+", "zen1", 0 },		 { "zen3", "zen3", 1197 },
		{ "zen3-client", "zen3", 1285 }, { "Rome", "zen2", 1215 },
		{ "19h/01h", "zen3", 1197 },	 { "25/33", "zen3", 1285 },
		{ "0x1a:0x50", "zen6", 0 },	 { "1Ah/D8h", "zen6", 0 },
	};
	static const char *const refused[] = { "",    "zen0",  "zen44",	   "19/01",
					       "25/", "25/1x", "19h/100h", "25/-1" };
	struct zibs_cpu *cpu;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		assert_int_equal(zibs_cpu_from_name(names[i].name, &cpu, NULL), 0);
		assert_string_equal(zibs_cpu_generation(cpu), names[i].generation);
		assert_int_equal(zibs_cpu_erratum(cpu, 0), names[i].first_erratum);
		zibs_cpu_destroy(cpu);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
		assert_int_equal(zibs_cpu_from_name(refused[i], &cpu, NULL), -EINVAL);
}

static void test_this_cpu_matches_the_kernels_view(void **state)
{
	g_autofree char *cpuinfo = NULL;
	g_autofree char *expected = NULL;
	struct zibs_cpu *cpu;

	assert_int_equal(zibs_cpu_detect(&cpu), 0);
	assert_true(g_file_get_contents("/proc/cpuinfo", &cpuinfo, NULL, NULL));
	expected =
		g_strdup_printf("%s\ncpu family\t: %u\nmodel\t\t: %u\nmodel name\t: %s\n",
				cpu->id.vendor, cpu->id.family, cpu->id.model, zibs_cpu_brand(cpu));
	assert_int_equal(!!strstr(cpuinfo, expected), !!strstr(cpuinfo, "vendor_id"));
	zibs_cpu_destroy(cpu);
}

static void put(const char *root, int cpu, const char *name, const char *text)
{
	g_autofree char *path = g_strdup_printf("%s/cpu%d/%s", root, cpu, name);
	g_autofree char *dir = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(dir, 0700), 0);
	assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void put_cpu(const char *root, int cpu, const char *core, const char *ccx,
		    const char *socket)
{
	put(root, cpu, "topology/thread_siblings_list", core);
	put(root, cpu, "topology/physical_package_id", socket);
	put(root, cpu, "cache/index3/level", "3\n");
	put(root, cpu, "cache/index3/shared_cpu_list", ccx);
	put(root, cpu, *socket == '0' ? "node0" : "node4", "");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static void test_offline_and_sparse_cpus(void **state)
{
	static const struct zibs_cpu_place expected[] = {
		{ 0, 0, 0, 0 },	    { -1, -1, 0, -1 }, { 1, 0, 0, 0 },
		{ -1, -1, -1, -1 }, { 2, 1, 4, 1 },    { 0, 0, 0, 0 },
	};
	g_autofree char *root = g_dir_make_tmp(NULL, NULL);
	struct zibs_topology topology;

	put_cpu(root, 0, "0,5\n", "0,2,5\n", "0\n");
	put(root, 1, "node0", "");
	put_cpu(root, 2, "2\n", "0,2,5\n", "0\n");
	put_cpu(root, 4, "4\n", "4\n", "1\n");
	put_cpu(root, 5, "0,5\n", "0,2,5\n", "0\n");
	assert_int_equal(zibs_topology_read_at(&topology, root), 0);
	assert_int_equal(topology.count, G_N_ELEMENTS(expected));
	assert_memory_equal(topology.places, expected, sizeof(expected));
	zibs_topology_release(&topology);

	assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
	assert_int_equal(zibs_topology_read_at(&topology, root), 0);
	assert_int_equal(topology.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_real_cpus),
		cmocka_unit_test(test_refusals),
		cmocka_unit_test(test_a_future_part_follows_its_capabilities),
		cmocka_unit_test(test_names),
		cmocka_unit_test(test_this_cpu_matches_the_kernels_view),
		cmocka_unit_test(test_offline_and_sparse_cpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
