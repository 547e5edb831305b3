// SPDX-License-Identifier: GPL-2.0-or-later
/* One JSON file for a bug report. It has no host name, and no sample of any other code. */
#include <sys/utsname.h>

#include "lib/util.h"
#include "validate/suite.h"

#define BUNDLE_VERSION 1

static const char *const settings[] = {
	"/sys/devices/system/cpu/cpu0/microcode/version",
	"/sys/devices/system/cpu/online",
	"/sys/devices/system/cpu/smt/control",
	"/sys/devices/system/node/online",
	"/sys/class/dmi/id/board_name",
	"/sys/class/dmi/id/bios_version",
	"/sys/module/zibs/version",
	"/sys/kernel/security/lockdown",
	"/sys/kernel/mm/transparent_hugepage/enabled",
	"/proc/sys/kernel/tainted",
	"/proc/sys/kernel/nmi_watchdog",
	"/proc/sys/kernel/perf_event_paranoid",
	"/proc/sys/kernel/perf_event_max_sample_rate",
};

static void put_settings(struct doc *section)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		g_autofree char *text = NULL;

		doc_value(section, settings[i],
			  cell_text(g_file_get_contents(settings[i], &text, NULL, NULL) ?
					    g_strchomp(text) :
					    NULL));
	}
}

static void put_cpu(struct doc *section, const struct zibs_cpu *cpu)
{
	doc_value(section, "brand", cell_text(cpu->id.brand));
	doc_value(section, "generation", cell_text(zibs_cpu_generation(cpu)));
	doc_value(section, "family", cell_number(cpu->id.family));
	doc_value(section, "model", cell_number(cpu->id.model));
	doc_value(section, "stepping", cell_number(cpu->id.stepping));
	doc_value(section, "hypervisor", cell_flag(cpu->id.hypervisor));
	doc_value(section, "ibs_caps", cell_address(cpu->id.ibs_leaf));
}

static void put_listing(struct doc *list, const struct trace *trace)
{
	for_each_site(site, trace) {
		g_autofree char *line =
			g_strdup_printf("%#" PRIx64 ": %s", site->address, site->step->text);

		if (!(site->step->traits & STEP_DEAD))
			doc_value(list, NULL, cell_text(line));
	}
}

static void put_trace(struct doc *section, const struct trace *trace)
{
	g_autofree char *description = trace_describe(trace);
	struct doc *samples;

	doc_value(section, "run", cell_text(description));
	doc_value(section, "instructions", cell_number(trace->instructions));
	doc_value(section, "code", cell_address((uintptr_t)trace->workload->code.start));
	doc_value(section, "data", cell_address((uintptr_t)trace->workload->data.start));
	doc_value(section, "data_bytes", cell_number(trace->workload->data.size));
	put_listing(doc_list(section, "listing"), trace);
	samples = doc_list(section, "samples");
	for (size_t i = 0; i < trace->samples->len; i++) {
		g_autofree char *registers = sample_registers(trace_sample(trace, i));

		if (!(trace_sample(trace, i)->flags & ZIBS_SAMPLE_KERNEL))
			doc_value(samples, NULL, cell_text(registers));
	}
}

char *bundle_text(const struct fixture *fixture, const struct results *results)
{
	g_auto(GStrv) lines = g_strsplit(results->ktap->str, "\n", 0);
	g_autoptr(Doc) bundle = doc_new(&json_writer);
	struct utsname names = { 0 };
	struct doc *ktap, *runs;

	uname(&names);
	doc_value(bundle, "bundle_version", cell_number(BUNDLE_VERSION));
	doc_value(bundle, "zibs_version", cell_text(zibs_version()));
	doc_value(bundle, "kernel_release", cell_text(names.release));
	doc_value(bundle, "kernel_version", cell_text(names.version));
	put_cpu(doc_section(bundle, "cpu"), &fixture->cpu);
	put_settings(doc_section(bundle, "settings"));
	ktap = doc_list(bundle, "ktap");
	for (char **line = lines; *line && **line; line++)
		doc_value(ktap, NULL, cell_text(*line));
	runs = doc_list(bundle, "runs");
	for (size_t i = 0; i < results->suspects->len; i++)
		put_trace(doc_section(runs, NULL), results->suspects->pdata[i]);
	return doc_to_json(bundle);
}
