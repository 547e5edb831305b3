// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <json.h>

#include "support/outside.h"
#include "support/published.h"

static GPtrArray *no_samples(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)zibs_sample_destroy);
}

/* The columns are ip, data address, completion to retire, tag to retire and op_data3. */
GPtrArray *published_zen5_ops(void)
{
	g_auto(GStrv) lines = outside_data_lines("silicon/zen5-9700x-op-excerpt.txt");
	GPtrArray *samples = no_samples();

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit(*line, " ", 0);
		g_autofree char *registers =
			g_strdup_printf("op_rip=%s dc_lin_addr=%s op_data=%" PRIx64 " op_data3=%s",
					words[0], words[1],
					g_ascii_strtoull(words[2], NULL, 10) |
						g_ascii_strtoull(words[3], NULL, 10) << 16,
					words[4]);

		g_ptr_array_add(samples, ibs_sample("zen5", registers));
	}
	return samples;
}

GPtrArray *published_zen5_fetches(void)
{
	g_auto(GStrv) lines = outside_data_lines("silicon/zen5-9700x-fetch-excerpt.txt");
	GPtrArray *samples = no_samples();

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) words = g_strsplit_set(*line, " \t", 4);
		g_autofree char *registers =
			g_strdup_printf("fetch_lin_addr=%s fetch_ctl=%s", words[0], words[2]);

		g_ptr_array_add(samples, ibs_sample("zen5", registers));
	}
	return samples;
}

/* Where uProf's columns lie in the registers. The bit numbers are spelt out from AMD's manual. */
static const struct {
	const char *name;
	const char *columns;
} uprof_registers[] = {
	{ "op_rip", "Offset 0" },
	{ "op_data", "IbsCompToRetCtr 0 IbsTagToRetCtr 16 IbsOpReturn 34 IbsOpBrnTaken 35 "
		     "IbsOpBrnMisp 36 IbsOpBrnRet 37 IbsRipInvalid 38 IbsOpBrnFuse 39 "
		     "IbsOpMicrocode 40" },
	{ "op_data2", "DataSrc 0 RmtNode 4 CacheHitSt 5" },
	{ "op_data3", "IbsLdOp 0 IbsStOp 1 IbsDcL1tlbMiss 2 IbsDcL2TlbMiss 3 IbsDcL1TlbHit2M 4 "
		      "IbsDcL1TlbHit1G 5 IbsDcL2tlbHit2M 6 IbsDcMiss 7 IbsDcMissAcc 8 "
		      "IbsDcWcMemAcc 13 IbsDcUcMemAcc 14 IbsDcLockedOp 15 DcMissNoMabAlloc 16 "
		      "IbsDcLinAddrValid 17 IbsDcPhyAddrValid 18 IbsDcL2tlbHit1G 19 IbsL2Miss 20 "
		      "IbsSwPf 21 IbsOpMemWidth 22 IbsOpDcMissOpenMemReqs 26 IbsDcMissLat 32 "
		      "IbstlbRefillLat 48" },
	{ "dc_lin_addr", "IbsDcLinAd 0" },
	{ "dc_phys_addr", "IbsDcPhysAd 0" },
	{ "br_target", "IbsBrnTarget 0" },
};

static uint64_t uprof_register(const char *columns, char **header, char **cells)
{
	g_auto(GStrv) places = g_strsplit(columns, " ", 0);
	uint64_t value = 0;

	for (char **place = places; *place; place += 2) {
		size_t column = 0;

		while (strcmp(header[column], place[0]) != 0)
			column++;
		value |= g_ascii_strtoull(cells[column], NULL, 0)
			 << g_ascii_strtoull(place[1], NULL, 10);
	}
	return value;
}

GPtrArray *published_uprof_ops(void)
{
	g_auto(GStrv) lines = outside_data_lines("silicon/uprof-ibsopdump-excerpt.csv");
	g_auto(GStrv) header = g_strsplit(lines[0], ",", 0);
	GPtrArray *samples = no_samples();

	for (char **line = lines + 1; *line; line++) {
		g_auto(GStrv) cells = g_strsplit(*line, ",", 0);
		g_autoptr(GString) registers = g_string_new(NULL);

		for (size_t i = 0; i < G_N_ELEMENTS(uprof_registers); i++)
			g_string_append_printf(
				registers, "%s=%" PRIx64 " ", uprof_registers[i].name,
				uprof_register(uprof_registers[i].columns, header, cells));
		g_ptr_array_add(samples, ibs_sample("zen4", registers->str));
	}
	return samples;
}

GPtrArray *published_fetch_miss(void)
{
	g_auto(GStrv) lines = outside_data_lines("ibs-registers.jsonl");
	GPtrArray *samples = no_samples();

	for (char **line = lines; *line; line++) {
		struct json_object *entry = json_tokener_parse(*line);
		struct json_object *registers = json_object_object_get(entry, "registers");

		if (strstr(*line, "\"FetchL3Miss\": 1"))
			g_ptr_array_add(samples,
					ibs_sample("zen4", json_object_get_string(registers)));
		json_object_put(entry);
	}
	return samples;
}
