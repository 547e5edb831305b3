// SPDX-License-Identifier: GPL-2.0-or-later
/* What zibs would count on real parts. */
#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/count/plan.h"
#include "lib/count/smbios.h"
#include "support/outside.h"

enum {
	GEN,
	BRAND,
	FAMILY,
	MODEL,
	HYPERVISOR = 5,
	FEATURES = 7,
	EAX = 9,
	EBX,
	ECX
};

static const struct part {
	const char *brand;
	unsigned int df_counters;
	unsigned int umcs;
	unsigned int umc_counters;
	unsigned int umc_events;
	unsigned int df_events; /* when the UMCs are out of reach */
	enum zibs_doubt doubt;
} parts[] = {
	{ "EPYC 9654", 16, 12, 4, 3, 48, ZIBS_DOUBT_NONE },
	{ "EPYC 9124", 16, 1, 4, 3, 48, ZIBS_DOUBT_NONE },
	{ "EPYC 9754", 16, 12, 2, 2, 48, ZIBS_DOUBT_UNEVEN_UMCS },
	{ "EPYC 9655", 16, 12, 4, 3, 24, ZIBS_DOUBT_NONE },
	{ "EPYC 9965", 16, 12, 4, 3, 24, ZIBS_DOUBT_NONE },
	{ "7995WX", 16, 8, 4, 3, 0, ZIBS_DOUBT_NONE },
	{ "7600X", 16, 2, 4, 3, 0, ZIBS_DOUBT_NONE },
	{ "9950X", 16, 2, 4, 3, 0, ZIBS_DOUBT_NONE },
	{ "7940H", 4, 2, 4, 3, 0, ZIBS_DOUBT_NONE },
	{ "AI 9 465", 8, 4, 4, 2, 0, ZIBS_DOUBT_NARROW_UMCS },
	{ "MAX+ 395", 8, 16, 4, 2, 0, ZIBS_DOUBT_NARROW_UMCS },
};

static struct part expected_of(const struct zibs_uncore *uncore, const char *brand)
{
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		if (strstr(brand, parts[i].brand))
			return parts[i];
	}
	assert_in_range(uncore->cpu.zen, 1, 3);
	return (struct part){
		brand, 4, 0, 0, 0, uncore->cpu.zen == 1 ? 2 : 8, ZIBS_DOUBT_EARLY_DF
	};
}

static void check_plans(const struct zibs_uncore *uncore, struct part part)
{
	struct zibs_count_plan plan;
	struct zibs_error err;
	int ret;

	assert_int_equal(uncore->counters[ZIBS_BANK_L3], 6);
	assert_int_equal(uncore->counters[ZIBS_BANK_DF], part.df_counters);
	assert_int_equal(uncore->counters[ZIBS_BANK_UMC], part.umc_counters);
	assert_int_equal(uncore->umcs, part.umcs);
	assert_int_equal(zibs_count_plan_init(&plan, uncore, ZIBS_ALL_BANKS, NULL), 0);
	assert_int_equal(plan.banks[ZIBS_BANK_L3].count, 4);
	assert_int_equal(plan.banks[ZIBS_BANK_UMC].count, part.umc_events);
	assert_int_equal(plan.banks[ZIBS_BANK_DF].count, part.umcs ? 0 : part.df_events);
	assert_int_equal(plan.doubt, part.doubt);

	ret = zibs_count_plan_init(&plan, uncore, ZIBS_BANK_BIT(ZIBS_BANK_DF), &err);
	assert_int_equal(plan.banks[ZIBS_BANK_DF].count, part.df_events);
	assert_true(part.df_events ? !ret : ret && strstr(err.cause, "no DF events"));
}

static uint32_t number(char **row, int column)
{
	return strtoul(row[column], NULL, 0);
}

static void check_row(char **row)
{
	bool hygon = !strcmp(row[GEN], "hygon");
	struct zibs_cpuid id = { .family = number(row, FAMILY),
				 .model = number(row, MODEL),
				 .hypervisor = number(row, HYPERVISOR),
				 .extended_features = number(row, FEATURES) };
	struct zibs_uncore_leaves leaves = { 0, number(row, EAX), number(row, EBX),
					     number(row, ECX) };
	struct zibs_uncore uncore;
	struct zibs_error err;
	struct zibs_cpu cpu;

	g_strlcpy(id.vendor, hygon ? "HygonGenuine" : "AuthenticAMD", sizeof(id.vendor));
	zibs_cpu_init(&cpu, &id);
	zibs_uncore_init(&uncore, &cpu, &leaves);
	assert_int_equal(zibs_uncore_require(&uncore, &err),
			 hygon || id.hypervisor ? -EOPNOTSUPP : 0);
	if (hygon || id.hypervisor)
		assert_non_null(strstr(err.cause, hygon ? "not AMD's" : "virtual machine"));
	else
		check_plans(&uncore, expected_of(&uncore, row[BRAND]));
}

static void test_real_cpus(void **state)
{
	g_auto(GStrv) lines = outside_data_lines("cpuid.tsv");

	assert_true(g_strv_length(lines) > 20);
	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) row = g_strsplit(*line, "\t", 0);

		check_row(row);
	}
}

static void test_four_dies_make_eight_channels(void **state)
{
	struct zibs_uncore uncore = { .cpu.zen = 1,
				      .pmu = zibs_pmu_named("zen1"),
				      .counters[ZIBS_BANK_DF] = 4,
				      .df_known = true };
	struct zibs_count_plan plan;
	struct zibs_layout layout;
	struct zibs_bank banks[8];

	for (int i = 0; i < 8; i++)
		banks[i] = (struct zibs_bank){ ZIBS_BANK_DF, 0, i % 2, 100 - i, 0 };
	assert_int_equal(zibs_count_plan_init(&plan, &uncore, ZIBS_ALL_BANKS, NULL), 0);
	assert_int_equal(zibs_count_plan_lay_out(&plan, banks, 8, &layout, NULL), 0);
	assert_int_equal(layout.slot_count, 16);
	for (int i = 0; i < 16; i++) {
		assert_int_equal(layout.slots[i].socket, i / 2 % 2);
		assert_int_equal(layout.slots[i].channel, 6 - i / 4 * 2 + i % 2);
	}
	free(layout.slots);
}

static void add_dimm(GByteArray *table, uint8_t size, uint8_t type, uint16_t speed)
{
	uint8_t device[0x5c] = { 17,
				 sizeof(device),
				 [0x0c] = size,
				 [0x12] = type,
				 [0x16] = 0x20,
				 [0x20] = speed & 0xff,
				 speed >> 8,
				 [0x5a] = 1 };

	g_byte_array_append(table, device, sizeof(device));
	g_byte_array_append(table, (const uint8_t *)"DIMM 0\0A\0", 10);
}

static void test_smbios_speed(void **state)
{
	g_autoptr(GByteArray) table = g_byte_array_new();

	g_byte_array_append(table, (const uint8_t *)"\1\4\0\0\0", 6);
	add_dimm(table, 0, 0x22, 1000);
	add_dimm(table, 1, 0x23, 2000);
	assert_int_equal(zibs_smbios_memory_speed(table->data, table->len), 0);
	add_dimm(table, 1, 0x22, 0xffff);
	assert_int_equal(zibs_smbios_memory_speed(table->data, table->len), 65536);
	add_dimm(table, 1, 0x22, 4800);
	add_dimm(table, 1, 0x22, 5600);
	assert_int_equal(zibs_smbios_memory_speed(table->data, table->len), 4800);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_real_cpus),
		cmocka_unit_test(test_four_dies_make_eight_channels),
		cmocka_unit_test(test_smbios_speed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
