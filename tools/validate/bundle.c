// SPDX-License-Identifier: GPL-2.0-or-later
/* One JSON file for a bug report. It holds no host name, and no sample of the kernel or of other
 * tasks. */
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

static struct json_object *settings_json(void)
{
	struct json_object *object = json_object_new_object();

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		g_autofree char *text = NULL;

		json_put(object, settings[i],
			 cell_text(g_file_get_contents(settings[i], &text, NULL, NULL) ?
					   g_strchomp(text) :
					   NULL));
	}
	return object;
}

static struct json_object *cpu_json(const struct zibs_cpu *cpu)
{
	struct json_object *object = json_object_new_object();

	json_put(object, "brand", cell_text(cpu->id.brand));
	json_put(object, "generation", cell_text(zibs_cpu_generation(cpu)));
	json_put(object, "family", cell_number(cpu->id.family));
	json_put(object, "model", cell_number(cpu->id.model));
	json_put(object, "stepping", cell_number(cpu->id.stepping));
	json_put(object, "hypervisor", cell_flag(cpu->id.hypervisor));
	json_put(object, "ibs_caps", cell_address(cpu->id.ibs_leaf));
	return object;
}

static void append_text(struct json_object *array, const char *text)
{
	json_object_array_add(array, cell_to_json(cell_text(text)));
}

static struct json_object *listing_json(const struct trace *trace)
{
	struct json_object *array = json_object_new_array();

	for_each_site(site, trace) {
		g_autofree char *line =
			g_strdup_printf("%#" PRIx64 ": %s", site->address, site->step->text);

		if (!(site->step->traits & STEP_DEAD))
			append_text(array, line);
	}
	return array;
}

static struct json_object *trace_json(const struct trace *trace)
{
	struct json_object *object = json_object_new_object();
	struct json_object *samples = json_object_new_array();
	g_autofree char *description = trace_describe(trace);

	json_put(object, "run", cell_text(description));
	json_put(object, "instructions", cell_number(trace->instructions));
	json_put(object, "code", cell_address((uintptr_t)trace->workload->code.start));
	json_put(object, "data", cell_address((uintptr_t)trace->workload->data.start));
	json_put(object, "data_bytes", cell_number(trace->workload->data.size));
	json_object_object_add(object, "listing", listing_json(trace));
	for (size_t i = 0; i < trace->samples->len; i++) {
		g_autofree char *registers = sample_registers(trace_sample(trace, i));

		if (!(trace_sample(trace, i)->flags & ZIBS_SAMPLE_KERNEL))
			append_text(samples, registers);
	}
	json_object_object_add(object, "samples", samples);
	return object;
}

static struct json_object *bundle_json(const struct fixture *fixture, const struct results *results)
{
	struct json_object *object = json_object_new_object();
	struct json_object *ktap = json_object_new_array();
	struct json_object *runs = json_object_new_array();
	g_auto(GStrv) lines = g_strsplit(results->ktap->str, "\n", 0);
	struct utsname names = { 0 };

	uname(&names);
	json_put(object, "bundle_version", cell_number(BUNDLE_VERSION));
	json_put(object, "zibs_version", cell_text(zibs_version()));
	json_put(object, "kernel_release", cell_text(names.release));
	json_put(object, "kernel_version", cell_text(names.version));
	json_object_object_add(object, "cpu", cpu_json(&fixture->cpu));
	json_object_object_add(object, "settings", settings_json());
	for (char **line = lines; *line && **line; line++)
		append_text(ktap, *line);
	json_object_object_add(object, "ktap", ktap);
	for (size_t i = 0; i < results->suspects->len; i++)
		json_object_array_add(runs, trace_json(results->suspects->pdata[i]));
	json_object_object_add(object, "runs", runs);
	return object;
}

char *bundle_text(const struct fixture *fixture, const struct results *results)
{
	struct json_object *bundle = bundle_json(fixture, results);
	int flags = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_NOSLASHESCAPE;
	char *text = g_strconcat(json_object_to_json_string_ext(bundle, flags), "\n", NULL);

	json_object_put(bundle);
	return text;
}
