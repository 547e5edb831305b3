// SPDX-License-Identifier: GPL-2.0-or-later
/* What `bandwidth` parses: a chunk of readings, through to every form of output; and SMBIOS. */
#include <stdio.h>

#include "counters/bandwidth/document.h"
#include "lib/count/smbios.h"
#include "lib/file/readings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int show(const struct bandwidth_result *result, void *arg G_GNUC_UNUSED)
{
	static const struct writer *const writers[] = { &text_writer, &csv_writer, &json_writer };
	g_autofree char *metrics = bandwidth_openmetrics(result, 0);

	g_assert_null(strstr(metrics, "nan\n"));
	for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
		g_autoptr(Doc) document = doc_new(writers[i]);

		bandwidth_document(document, result, true, 0);
		doc_print(document);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bandwidth bandwidth = { .interval_ns = 200, .show = show };
	struct zibs_stored_readings stored = { 0 };
	static FILE *nowhere;

	nowhere = nowhere ?: freopen("/dev/null", "w", stdout);
	zibs_smbios_memory_speed(data, size);
	zibs_take_readings(&stored, zibs_bytes_of(data, size), bandwidth_take, &bandwidth);
	if (bandwidth.run.end_ns)
		bandwidth_finish(&bandwidth, false);
	bandwidth_release(&bandwidth);
	zibs_stored_readings_release(&stored);
	return 0;
}
