// SPDX-License-Identifier: GPL-2.0-or-later
/* The decoder against registers from real CPUs, and its table against the manual. */
#include <json.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "support/ibs.h"
#include "support/outside.h"

/* What perf's name for a value is to us. */
static const char *const published_names[][2] = {
	{ "MaxCnt", "period" },
	{ "Lat", "fetch_latency" },
	{ "Comp", "fetch_completed" },
	{ "IcMiss", "icache_miss" },
	{ "L2Miss", "l2_miss" },
	{ "FetchOcMiss", "op_cache_miss" },
	{ "FetchL3Miss", "l3_miss" },
	{ "CompToRetCtr", "completion_to_retire" },
	{ "TagToRetCtr", "tag_to_retire" },
	{ "BrnRet", "branch" },
	{ "BrnFuse", "fused" },
	{ "Microcode", "microcode" },
	{ "LdOp", "load" },
	{ "StOp", "store" },
	{ "DcMiss", "l1_miss" },
	{ "DcMisAcc", "misaligned" },
	{ "DcLockedOp", "locked" },
	{ "SwPf", "prefetch" },
	{ "OpMemWidth", "width" },
	{ "OpDcMissOpenMemReqs", "open_misses" },
};

/* What must be known, and what is junk, in each sample; by its control register. */
static const char *const readings[][2] = {
	{ "0x02170007ffffffff",
	  "fetch_latency=7 page_size=4096 tlb=l1 phys_addr=0x115cedfd40 icache_miss=0" },
	{ "0x0000009e009e8968",
	  "period=10000000 store=1 width=4 level=l1 hitm=- remote=- miss_latency=- data_addr=0x7f133c319ce0" },
	{ "0x3c1f00c700080008", "fetch_latency=199 l3_miss=1 op_cache_miss=1 ip=- phys_addr=-" },
	{ "0x000002c30006186a",
	  "kernel=1 width=32 page_size=2097152 l2_miss=1 open_misses=12 level=- miss_latency=-" },
	{ "0x000700be088e088e", "fetch_latency=190 fetch_completed=1 phys_addr=- page_size=-" },
	{ "0x0000005300067248",
	  "load=0 store=0 branch=0 data_addr=- phys_addr=- target=- level=- hitm=-" },
};

static int check_published(const struct zibs_sample *sample, struct json_object *published)
{
	int compared = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(published_names); i++) {
		struct json_object *theirs =
			json_object_object_get(published, published_names[i][0]);
		uint64_t ours;

		if (theirs &&
		    zibs_sample_get(sample, zibs_field_from_name(published_names[i][1]), &ours)) {
			assert_int_equal(ours, json_object_get_uint64(theirs));
			compared++;
		}
	}
	return compared;
}

static void test_real_registers(void **state)
{
	g_auto(GStrv) lines = outside_data_lines("ibs-registers.jsonl");
	size_t read = 0;
	int compared = 0;

	for (char **line = lines; *line; line++) {
		struct json_object *entry = json_tokener_parse(*line);
		const char *cpu = json_object_get_string(json_object_object_get(entry, "cpu"));
		const char *registers =
			json_object_get_string(json_object_object_get(entry, "registers"));
		struct zibs_sample *sample =
			ibs_sample(g_str_has_prefix(cpu, "Zen4") ? "zen4" : "zen2", registers);

		compared += check_published(sample, json_object_object_get(entry, "published"));
		for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
			if (strstr(registers, readings[i][0])) {
				ibs_assert_fields(sample, readings[i][1], readings[i][0]);
				read++;
			}
		}
		zibs_sample_destroy(sample);
		json_object_put(entry);
	}
	assert_int_equal(read, G_N_ELEMENTS(readings));
	assert_true(compared >= 40);
}

static char *manual_row(enum zibs_field field)
{
	static const char *const types[] = { "number", "flag", "address", "choice" };
	static const char *const kinds[] = { "Op", "Fetch", NULL, "foreign" };
	const struct zibs_field_info *info = zibs_field_info(field);
	g_autoptr(GString) events = g_string_new(NULL);

	for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++)
		if (kinds[kind] && zibs_field_applies(field, kind))
			g_string_append_printf(events, "%s%s", events->len ? ", " : "",
					       kinds[kind]);
	return g_strdup_printf("| `%s` | %s | %s | %s |\n", info->name,
			       info->unit ? info->unit : types[info->type],
			       zibs_field_applies(field, ZIBS_EVENT_TIMER) ? "all" : events->str,
			       info->help);
}

static void test_manual_has_every_field(void **state)
{
	g_autofree char *manual = NULL;
	int missing = 0;

	assert_true(g_file_get_contents("Documentation/reference/fields.md", &manual, NULL, NULL));
	for_each_field(field) {
		g_autofree char *row = manual_row(field);

		if (!strstr(manual, row)) {
			print_error("Documentation/reference/fields.md lacks: %s", row);
			missing++;
		}
		for (const char *const *choice = zibs_field_info(field)->choices; choice && *choice;
		     choice++) {
			g_autofree char *start = g_strdup_printf("| `%s` |", *choice);

			assert_non_null(strstr(manual, start));
		}
	}
	assert_int_equal(missing, 0);
}

static void test_names(void **state)
{
	uint64_t value = 7;
	struct zibs_sample *sample = ibs_sample("zen4", "op_data3=1");

	for_each_field(field)
		assert_int_equal(zibs_field_from_name(zibs_field_info(field)->name), field);
	assert_int_equal(zibs_field_from_name("latency"), -ENOENT);
	/* A program may know fields that this library does not. */
	assert_false(zibs_sample_get(sample, 1000, &value));
	assert_false(zibs_sample_get(sample, ZIBS_FIELD_MISS_LATENCY, &value));
	assert_int_equal(value, 7);
	zibs_sample_destroy(sample);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_real_registers),
		cmocka_unit_test(test_manual_has_every_field),
		cmocka_unit_test(test_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
