// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/util.h"
#include "query/where.h"
#include "support/ibs.h"

/* Of a load from DRAM that took 300 cycles, in a function with an awkward name. */
static bool holds(const char *text)
{
	struct zibs_sample *sample = ibs_sample(
		"zen4", "op_data=0 op_data3=0x12c00160081 op_data2=3 dc_lin_addr=0x200000");
	struct resolver resolver = {
		.sample = sample,
		.located = true,
		.tile = sample,
		.tile_count = 1,
	};
	struct zibs_error err;
	size_t at;
	struct where *where = where_parse(text, &at, &err);
	bool result;

	if (!where)
		fail_msg("%s: %s", text, err.cause);
	map_init(&resolver.places, 2, sizeof(struct code_names));
	*(struct code_names *)map_get(&resolver.places, (uint64_t[2]){ 0 }, 2) =
		(struct code_names){ "std::map<int, int>::operator[](int)", "[kernel]" };
	result = where_holds(where, &resolver);
	map_release(&resolver.places);
	where_free(where);
	zibs_sample_destroy(sample);
	return result;
}

static void conditions_that_hold(void **state)
{
	static const char *const texts[] = {
		"load",
		" LOAD\n",
		"!store",
		"not store",
		"!!load",
		"load == true",
		"store = 0",
		"load&&level==dram",
		"level != l1",
		"level in (l3, DRAM, peer_cache)",
		"miss_latency",
		"miss_latency > 299",
		"miss-latency >= 300",
		"miss_latency <= 300",
		"miss_latency < 0301",
		"miss_latency in 300..0x12c",
		"miss_latency != 1..299",
		"miss_latency in 200-300",
		"miss_latency in 0-3,8, 300 && load",
		"miss_latency in (1,300)",
		"dso == “[kernel]”",
		"dso ~ ‘[k*’",
		"dso\u00a0==\u00a0[kernel]\u00a0",
		"data_addr == 2M",
		"target == null",
		"level != null",
		"!(target == 0)",
		"store && branch || load",
		"load or store and branch",
		"target in (1, null)",
		"symbol ~ std::*",
		"symbol ~ '*operator[](?n*)'",
		"dso == [kernel]",
		"dso ~ [kernel]",
		"symbol == \"std::map<int, int>::operator[](int)\"",
		"dso !~ k",
		"dso != 'null'",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (!holds(texts[i]))
			fail_msg("false: %s", texts[i]);
}

static void conditions_that_fail(void **state)
{
	static const char *const texts[] = {
		"store",
		"!load",
		"taken",
		"taken == false",
		"target != 0",
		"target < 1",
		"target",
		"miss_latency > 300",
		"miss_latency < 300",
		"miss_latency < 0",
		"miss_latency > 18446744073709551615",
		"miss_latency in 0-299,301-400",
		"dso != “[kernel]”",
		"level in (l1, l2)",
		"level == null",
		"(load || store) && branch",
		"!load && store",
		"symbol == std::*",
		"dso ~ k",
		"dso == [KERNEL]",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (holds(texts[i]))
			fail_msg("true: %s", texts[i]);
}

static void assert_refused(const char *text, size_t expected_at, const char *words)
{
	g_autofree char *message = NULL;
	struct zibs_error err;
	size_t at;

	assert_null(where_parse(text, &at, &err));
	message = g_strjoin("; ", err.cause, err.remedy, NULL);
	if (at != expected_at || !strstr(message, words))
		fail_msg("%.40s: at %zu: %s", text, at, message);
}

static void errors_point_at_their_cause(void **state)
{
	assert_refused("", 0, "ends where a field");
	assert_refused("load && ", 8, "ends where a field");
	assert_refused("load & store", 5, "expected &&");
	assert_refused("load andstore", 5, "expected &&");
	assert_refused("(load", 5, "or )");
	assert_refused("load)", 4, "the end");
	assert_refused("load || mis_latency > 1", 8, "did you mean miss_latency?");
	assert_refused("latency > 1", 0, "miss_latency or fetch_latency");
	assert_refused("level == drma", 9, "did you mean dram? it is one of l1, l2");
	assert_refused("level > l2", 6, "not a number");
	assert_refused("cpu ~ 1*", 4, "not a text");
	assert_refused("cpu == -1", 7, "not a whole number");
	assert_refused("cpu > 1.5", 6, "not a whole number");
	assert_refused("cpu == 0x", 7, "not a whole number");
	assert_refused("ip == 0x10000000000000000", 6, "over 64 bits");
	assert_refused("ip == 17179869184G", 6, "over 64 bits");
	assert_refused("cpu in 3..1", 7, "empty");
	assert_refused("cpu in (1 2)", 10, "a comma");
	assert_refused("cpu > 1,500", 6, "between its thousands");
	assert_refused("cpu in (1,000..2,000)", 8, "between its thousands");
	assert_refused("comm == “a", 8, "never closed");
	assert_refused("load == 2", 8, "flag");
	assert_refused("comm == 'a", 8, "never closed");
}

static void depth_and_length_are_bounded(void **state)
{
	g_autofree char *opening = g_strnfill(WHERE_MAX_BYTES, '(');
	g_autofree char *negations = g_strnfill(WHERE_MAX_DEPTH, '!');
	g_autofree char *deepest = g_strconcat(negations, "load", NULL);
	g_autoptr(GString) chain = g_string_new("load");

	assert_refused(opening, WHERE_MAX_DEPTH, "nested more than 64");
	assert_true(holds(deepest));
	while (chain->len < WHERE_MAX_BYTES - 6)
		g_string_append(chain, "&&load");
	assert_true(holds(chain->str));
	assert_refused(g_string_append(chain, "&&load&&load")->str, 0, "longer than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(conditions_that_hold),
		cmocka_unit_test(conditions_that_fail),
		cmocka_unit_test(errors_point_at_their_cause),
		cmocka_unit_test(depth_and_length_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
