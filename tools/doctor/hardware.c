// SPDX-License-Identifier: GPL-2.0-or-later
/* The CPU, its IBS, and who else uses it. */
#include "doctor/checks.h"
#include "lib/util.h"

void check_cpu(const struct host *host, struct diagnosis *diagnosis)
{
	const struct zibs_cpu *cpu = &host->cpu;
	g_autoptr(GString) errata = g_string_new(NULL);
	unsigned int number;

	for (unsigned int at = 0; host_has_ibs(host) && (number = zibs_cpu_erratum(cpu, at)); at++)
		g_string_append_printf(errata, "%s %u",
				       at ? "," : "; IBS errata allowed for:", number);
	conclude(diagnosis, cpu->zen ? CHECK_OK : CHECK_NOTE,
		 "%s (%s; family %#x, model %#x, stepping %u)%s", cpu->id.brand,
		 zibs_cpu_generation(cpu) ?: "not a Zen", cpu->id.family, cpu->id.model,
		 cpu->id.stepping, errata->str);
}

void check_hypervisor(const struct host *host, struct diagnosis *diagnosis)
{
	if (!host->cpu.id.hypervisor)
		conclude(diagnosis, CHECK_OK, "none");
	else if (host_has_ibs(host))
		conclude(diagnosis, CHECK_OK, "this is a virtual machine that is given IBS");
	else
		conclude(diagnosis, CHECK_NOTE, "this is a virtual machine");
}

static char *feature_list(const struct zibs_cpu *cpu)
{
	static const char *const names[] = {
		[ZIBS_FEATURE_OP] = "Op",
		[ZIBS_FEATURE_FETCH] = "Fetch",
		[ZIBS_FEATURE_L3_MISS_FILTER] = "L3-miss filter",
		[ZIBS_FEATURE_LOAD_LATENCY_FILTER] = "load-latency filter",
		[ZIBS_FEATURE_FETCH_LATENCY_FILTER] = "fetch-latency filter",
		[ZIBS_FEATURE_PRIVILEGE_FILTER] = "privilege filter",
		[ZIBS_FEATURE_STREAMING_STORE_FILTER] = "streaming-store filter",
	};
	GString *list = g_string_new(NULL);

	for (size_t at = 0; at < ARRAY_SIZE(names); at++) {
		if (zibs_cpu_has(cpu, at))
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", names[at]);
	}
	return g_string_free(list, FALSE);
}

void check_ibs(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *features = feature_list(&host->cpu);
	struct zibs_error err;

	if (zibs_cpu_require(&host->cpu, ZIBS_FEATURE_OP, &err)) {
		conclude_from_error(diagnosis, CHECK_PROBLEM, &err);
		advise(diagnosis, err.remedy, "zibs record --source timer -- COMMAND");
	} else if (zibs_cpu_require(&host->cpu, ZIBS_FEATURE_FETCH, &err)) {
		conclude(diagnosis, CHECK_WARNING, "%s; %s", features, err.cause);
		advise(diagnosis, err.remedy, NULL);
	} else {
		conclude(diagnosis, CHECK_OK, "%s (capabilities %#x)", features,
			 host->cpu.ibs_caps);
	}
}

/* Neither asks perf before it programs a counter. */
void check_rivals(const struct host *host, struct diagnosis *diagnosis)
{
	static const struct {
		const char *module;
		const char *owner;
	} rivals[] = {
		{ "AMDPowerProfiler", "uProf" },
		{ "ibs", "the IBS Toolkit" },
	};
	g_autoptr(GString) modules = g_string_new(NULL);
	g_autoptr(GString) words = g_string_new(NULL);

	for (size_t at = 0; at < ARRAY_SIZE(rivals); at++) {
		if (!host_has(host, "/sys/module/%s", rivals[at].module))
			continue;
		g_string_append_printf(modules, " %s", rivals[at].module);
		g_string_append_printf(words, "%s%s's %s", words->len ? " and " : "",
				       rivals[at].owner, rivals[at].module);
	}
	if (!modules->len) {
		conclude(diagnosis, CHECK_OK, "neither uProf's nor the IBS Toolkit's is loaded");
		return;
	}
	conclude(diagnosis, CHECK_WARNING,
		 "loaded: %s; while in use, such a driver can reprogram the hardware under zibs",
		 words->str);
	advise(diagnosis, "do not profile with both at once, or unload it", "sudo rmmod%s",
	       modules->str);
}

static void describe_holder(const struct zibs_unit_holder *holder, enum zibs_unit_kind unit,
			    struct diagnosis *diagnosis)
{
	struct zibs_error err;

	if (holder->holder == ZIBS_HOLDER_SESSION) {
		zibs_fail_held(&err, unit, holder);
		conclude_from_error(diagnosis, CHECK_WARNING, &err);
		return;
	}
	conclude(
		diagnosis, CHECK_PROBLEM,
		"IBS %s is armed on CPU %u: perf or another driver is using it, or died and left it so",
		unit == ZIBS_UNIT_OP ? "Op" : "Fetch", holder->cpu);
	advise(diagnosis, "stop that profiler; if none is running, take the unit over",
	       "sudo zibs record --force %s -a -o /dev/null -- true",
	       unit == ZIBS_UNIT_OP ? "--op" : "--fetch");
}

void check_units(const struct host *host, struct diagnosis *diagnosis)
{
	const struct zibs_unit_holder *holders = host->holders;
	/* Another driver matters more than one of our own sessions. */
	enum zibs_unit_kind worst = holders[ZIBS_UNIT_FETCH].holder > holders[ZIBS_UNIT_OP].holder ?
					    ZIBS_UNIT_FETCH :
					    ZIBS_UNIT_OP;

	if (!host_has_ibs(host))
		conclude(diagnosis, CHECK_SKIPPED, "there are none");
	else if (!host->holders_known)
		conclude(diagnosis, CHECK_SKIPPED,
			 "only the module can tell who uses them, and only to root");
	else if (holders[worst].holder == ZIBS_HOLDER_NONE)
		conclude(diagnosis, CHECK_OK, "free on every CPU");
	else
		describe_holder(&holders[worst], worst, diagnosis);
}
