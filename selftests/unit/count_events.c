// SPDX-License-Identifier: GPL-2.0-or-later
/* Every encoding against perf's tables, which AMD wrote. */
#include <glib.h>
#include <json.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/count/events.h"
#include "support/perf_tables.h"

static const struct zibs_pmu *pmu_of(unsigned int zen)
{
	return zibs_pmu_of(&(struct zibs_cpu){ .zen = zen });
}

/* %u stands for the channel. The first name that a generation's tables have is taken. */
static const struct {
	const char *ours;
	const char *perfs[2];
} names[] = {
	{ "umc_reads", { "umc_cas_cmd.rd" } },
	{ "umc_writes", { "umc_cas_cmd.wr" } },
	{ "umc_clocks", { "umc_mem_clk" } },
	{ "df_beats", { "dram_channel_data_controller_%u" } },
	{ "df_local_reads", { "local_processor_read_data_beats_cs%u" } },
	{ "df_local_writes", { "local_processor_write_data_beats_cs%u" } },
	{ "df_remote_reads", { "remote_processor_read_data_beats_cs%u" } },
	{ "df_remote_writes", { "remote_processor_write_data_beats_cs%u" } },
	{ "df_reads", { "local_or_remote_socket_read_data_beats_dram_%u" } },
	{ "df_writes", { "local_or_remote_socket_write_data_beats_dram_%u" } },
	{ "l3_lookups",
	  { "l3_lookup_state.all_coherent_accesses_to_l3", "l3_lookup_state.all_l3_req_typs" } },
	{ "l3_misses", { "l3_lookup_state.l3_miss", "l3_misses" } },
	{ "l3_fill_latency", { "xi_sys_fill_latency" } },
	{ "l3_fills", { "xi_ccx_sdp_req1", "xi_ccx_sdp_req1.all_l3_miss_req_typs" } },
	{ "l3_sampled_latency", { "l3_xi_sampled_latency.all" } },
	{ "l3_sampled_fills", { "l3_xi_sampled_latency_requests.all" } },
};

/* Where we count fewer channels than perf lists, on purpose. */
static const char *reason_to_differ(const struct zibs_count_event *event, unsigned int zen)
{
	if (zen == 1 && !strcmp(event->name, "df_beats"))
		return "perf gives Zen 1 Rome's eight channels; a Zen 1 die has two, and two of the others are its links";
	return NULL;
}

static struct json_object *find_entry(GHashTable *tables, const char *ours, unsigned int channel)
{
	struct json_object *entry = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		for (size_t j = 0; j < 2 && !entry && !strcmp(ours, names[i].ours); j++) {
			g_autofree char *name =
				g_strdup_printf(names[i].perfs[j] ?: "-%u", channel);

			entry = g_hash_table_lookup(tables, name);
		}
	}
	return entry;
}

static void check_event(GHashTable *tables, const struct zibs_count_event *event, unsigned int zen)
{
	static const char *const units[] = { "L3PMC", "DFPMC", "UMCPMC" };
	const char *reason = reason_to_differ(event, zen);

	for (unsigned int channel = 0; channel < MAX(event->channels, 1U); channel++) {
		struct json_object *entry = find_entry(tables, event->name, channel);

		if (!entry)
			fail_msg("perf has no %s on Zen %u, channel %u", event->name, zen, channel);
		assert_string_equal(json_object_get_string(json_object_object_get(entry, "Unit")),
				    units[event->bank]);
		assert_int_equal(zibs_count_event_number(event, channel),
				 perf_tables_number(entry, "EventCode"));
		assert_int_equal(event->mask,
				 perf_tables_number(entry, event->bank == ZIBS_BANK_UMC ?
								   "RdWrMask" :
								   "UMask"));
		assert_int_equal(event->slice_id, perf_tables_number(entry, "SliceId"));
	}
	if (event->channels)
		assert_int_equal(!find_entry(tables, event->name, event->channels), !reason);
	if (reason)
		print_message("# %s on Zen %u differs: %s\n", event->name, zen, reason);
}

static void test_encodings_are_perfs(void **state)
{
	for (unsigned int zen = 1; zen <= 6; zen++) {
		g_autoptr(GHashTable) tables = perf_tables_read(zen);
		const struct zibs_count_event *event;

		for (size_t i = 0; (event = zibs_count_event_at(i)); i++) {
			if (zen >= event->first_zen && zen <= event->last_zen)
				check_event(tables, event, zen);
		}
	}
}

/* Core events that perf has no one name for: the mask is that of all the names which match. */
static const char *const core_patterns[][2] = {
	{ "dispatched_integer_ops", "any_integer_dispatch" },
	{ "dispatched_fp_ops", "any_fp_dispatch" },
	{ "cycles_retiring_*", "^ex_ret_instr$" },
	{ "cycles_accessing_*", "^ls_dispatch\\." },
	{ "frontend_empty_cycles", "no_ops_from_frontend" },
	{ "load_queue_stall_cycles", "load_queue_.*stall" },
	{ "store_queue_stall_cycles", "store_queue_.*stall" },
	{ "integer_register_stall_cycles", "int_phy_reg_file" },
	{ "fp_scheduler_stall_cycles", "fp_sch_rsrc_stall" },
	{ "retire_queue_stall_cycles", "\\.(retire_token_stall|ret_?q)$" },
	{ "*_fills", "\\.(?!all$)" },
	{ "*_fills_l2", "l(oca|c)l_l2" },
	{ "*_fills_l3", "lcl_cache|int_cache" },
	{ "*_fills_other_ccx", "rmt_cache|ext_cache|(near|far)_cache" },
	{ "*_fills_dram", "dram|mem_io" },
	{ "*_fills_remote", "rmt_|_remote$|far" },
	{ "*_fills_past_l3", "rmt_cache|ext_cache|(near|far)_cache|dram|mem_io|\\.alt" },
	{ "sw_prefetches", "^ls_pref_instr_disp\\." },
	{ "sw_prefetches_needless", "^ls_inef_sw_pref\\." },
	{ "l2_prefetch_l2_hits", "^l2_pf_hit_l2($|\\.l2_)" },
	{ "l2_prefetch_l3_hits", "^l2_pf_miss_l2_hit_l3($|\\.l2_)" },
	{ "l2_prefetch_l3_misses", "^l2_pf_miss_l2_l3($|\\.l2_)" },
	{ "fma_flop", "mult_add_flops" },
	{ "fp_ops_scalar", "by_width.scalar" },
	{ "fp_ops_128", "by_width.pack_128" },
	{ "fp_ops_256", "by_width.pack_256" },
	{ "fp_ops_512", "by_width.pack_512" },
};

static const char *core_pattern(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(core_patterns); i++) {
		if (g_pattern_match_simple(core_patterns[i][0], name))
			return core_patterns[i][1];
	}
	return "^$";
}

static const char *fills_family(const char *name)
{
	if (!strstr(name, "_fills"))
		return "";
	return *name == 'd' ? "^ls_(dmnd_fills|refills)_from_sys" :
	       *name == 's' ? "^ls_sw_pf_dc_fill" :
			      "^ls_hw_pf_dc_fill";
}

static bool check_by_name(GHashTable *tables, const struct zibs_core_event *event, unsigned int zen)
{
	g_auto(GStrv) perfs = g_strsplit(event->perf_names ?: "", " ", -1);
	bool found = false;

	for (char **name = perfs; *name; name++) {
		struct json_object *entry = g_hash_table_lookup(tables, *name);

		if (entry && (event->number != perf_tables_number(entry, "EventCode") ||
			      event->mask != perf_tables_number(entry, "UMask")))
			fail_msg("%s is not %s on Zen %u", event->name, *name, zen);
		found |= entry != NULL;
	}
	return found;
}

/* Where AMD's reference for the part has a bit that perf's tables pass over. */
static uint64_t mask_by_amd(const struct zibs_core_event *event, unsigned int zen, uint64_t perfs)
{
	if (zen == 3 && g_str_has_prefix(event->name, "dispatched_"))
		return perfs | 0x80; /* count ops as retirement does */
	if (zen <= 3 && g_str_has_prefix(event->name, "l2_prefetch_"))
		return perfs & 0x1f; /* the L2's own prefetchers */
	return perfs;
}

static void check_by_pattern(GHashTable *tables, const struct zibs_core_event *event,
			     unsigned int zen)
{
	g_autoptr(GRegex) family = g_regex_new(fills_family(event->name), 0, 0, NULL);
	g_autoptr(GRegex) pattern = g_regex_new(core_pattern(event->name), 0, 0, NULL);
	g_autoptr(GList) all = g_hash_table_get_keys(tables);
	uint64_t mask = 0;
	bool found = false;

	for (const GList *name = all; name; name = name->next) {
		struct json_object *entry = g_hash_table_lookup(tables, name->data);

		if (!g_regex_match(family, name->data, 0, NULL) ||
		    !g_regex_match(pattern, name->data, 0, NULL))
			continue;
		assert_int_equal(event->number, perf_tables_number(entry, "EventCode"));
		mask |= perf_tables_number(entry, "UMask");
		found = true;
	}
	if (!found || mask_by_amd(event, zen, mask) != event->mask)
		fail_msg("%s on Zen %u: perf has the mask %#lx", event->name, zen, mask);
}

static void test_core_encodings_are_perfs(void **state)
{
	print_message(
		"# perf does not list Zen 1's fills by source; LIKWID gives them Zen 2's codes\n");
	for (unsigned int zen = 1; zen <= 6; zen++) {
		g_autoptr(GHashTable) tables = perf_tables_read(zen);

		for (const struct zibs_core_event *event = pmu_of(zen)->events; event->name;
		     event++) {
			if (zen < event->first_generation || zen > event->last_generation ||
			    (zen == 1 && *fills_family(event->name)))
				continue;
			assert_ptr_equal(zibs_pmu_event(pmu_of(zen), event->name), event);
			if (!check_by_name(tables, event, zen))
				check_by_pattern(tables, event, zen);
		}
	}
}

static uint64_t config(const char *name, unsigned int channel, unsigned int zen)
{
	return zibs_count_event_config(zibs_count_event_find(name, zen), channel, pmu_of(zen));
}

static uint64_t core_config(const char *name, unsigned int zen)
{
	return pmu_of(zen)->encode(zibs_pmu_event(pmu_of(zen), name));
}

static void test_control_registers(void **state)
{
	assert_int_equal(config("l3_lookups", 0, 2), 0xff0f00000000ff04);
	assert_int_equal(config("l3_lookups", 0, 3), 0x0300c0000000ff04);
	assert_int_equal(config("l3_sampled_latency", 0, 4), 0x0303c00000003fac);
	assert_int_equal(config("df_beats", 7, 2), 0x1000038c7);
	assert_int_equal(config("df_local_reads", 0, 4), 0x0700fe1f);
	assert_int_equal(config("df_remote_writes", 11, 4), 0x20b00ffdf);
	assert_int_equal(config("umc_reads", 0, 5), 0x10a);
	assert_int_equal(config("umc_writes", 0, 6), 0x20a);
	assert_int_equal(core_config("frontend_empty_cycles", 4), 0x1060001a0);
	assert_int_equal(core_config("frontend_empty_cycles", 5), 0x1080001a0);
}

static void test_each_generation_has_its_pmu(void **state)
{
	for (unsigned int zen = 0; zen <= zibs_zen_newest(); zen++) {
		assert_int_equal(zibs_pmu_zen(pmu_of(zen)), zen);
		assert_ptr_equal(zibs_pmu_named(pmu_of(zen)->name), pmu_of(zen));
	}
	assert_ptr_equal(pmu_of(0), &zibs_other_pmu);
	assert_null(zibs_pmu_named("zen0"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_encodings_are_perfs),
		cmocka_unit_test(test_core_encodings_are_perfs),
		cmocka_unit_test(test_control_registers),
		cmocka_unit_test(test_each_generation_has_its_pmu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
