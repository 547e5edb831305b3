// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/utsname.h>

#include "lib/errors.h"
#include "lib/util.h"
#include "validate/suite.h"

#define MISSES_SHOWN 16

static const struct check *const groups[] = {
	driver_checks, period_checks, op_checks, memory_checks, fetch_checks, filter_checks,
};

struct printer {
	GString *log;
	bool verbose;
};

static bool is_named(const struct check *check, const char *name)
{
	g_autofree char *pattern = g_strdelimit(g_ascii_strdown(name, -1), "_", '-');
	g_autofree char *group = g_strconcat(pattern, ".*", NULL);

	return g_pattern_match_simple(pattern, check->name) ||
	       g_pattern_match_simple(group, check->name);
}

GPtrArray *suite_select(const GPtrArray *only, struct zibs_error *err)
{
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_autofree bool *used = g_new0(bool, only->len + 1);

	for (size_t group = 0; group < ARRAY_SIZE(groups); group++) {
		for (const struct check *check = groups[group]; check->name; check++) {
			bool wanted = !only->len;

			for (size_t i = 0; i < only->len; i++)
				if (is_named(check, only->pdata[i]))
					wanted = used[i] = true;
			if (wanted)
				g_ptr_array_add(chosen, (void *)check);
		}
	}
	for (size_t i = 0; i < only->len; i++) {
		if (!used[i]) {
			zibs_fail(err, -ENOENT, "`zibs validate --list` names them",
				  "no check is called '%s'", (char *)only->pdata[i]);
			return NULL;
		}
	}
	return g_steal_pointer(&chosen);
}

void suite_list(struct doc *document, const GPtrArray *checks)
{
	struct doc *table = doc_table(document, DOC_WHOLE);

	for (size_t i = 0; i < checks->len; i++) {
		const struct check *check = checks->pdata[i];
		struct doc *row = doc_row(table, ROW_DATA);

		doc_put(row, "name", "name", 0, cell_text(check->name));
		doc_put(row, "kind", "kind", 0,
			cell_text(check->basis ? "architectural" : "heuristic"));
		doc_put(row, "summary", "summary", 0, cell_text(check->summary));
		doc_put(row, "basis", "basis", COLUMN_SPARE(1), cell_text(check->basis));
	}
}

/* Every line goes to the log. Output is flushed, since a check may be the kernel's last. */
static __printf(3, 4) void say(const struct printer *printer, bool shown, const char *line, ...)
{
	g_autofree char *text = FORMATTED(line);
	g_autofree char *safe = terminal_safe(text);

	g_string_append_printf(printer->log, "%s\n", safe);
	if (shown || printer->verbose) {
		puts(safe);
		fflush(stdout);
	}
}

static void say_header(const struct printer *printer, const struct fixture *fixture, size_t count)
{
	const struct zibs_cpuid *id = &fixture->cpu.id;
	struct utsname names = { 0 };
	unsigned int erratum;

	uname(&names);
	say(printer, true, "KTAP version 1");
	say(printer, true, "1..%zu", count);
	say(printer, true, "# %s: family %Xh model %02Xh stepping %u, IBS capabilities %#x",
	    id->brand, id->family, id->model, id->stepping, fixture->cpu.ibs_caps);
	say(printer, true, "# zibs %s on Linux %s, through %s, on CPU %u", zibs_version(),
	    names.release,
	    fixture->source == ZIBS_SOURCE_PERF ? "perf's driver" : "the zibs module",
	    fixture->bound_to);
	for (unsigned int i = 0; (erratum = zibs_cpu_erratum(&fixture->cpu, i)); i++)
		say(printer, true, "# erratum %u: %s", erratum, zibs_erratum_effect(erratum));
}

static void say_measurements(const struct printer *printer, const struct check *check,
			     const struct verdict *verdict)
{
	unsigned int misses = 0;

	for (size_t i = 0; i < verdict->lines->len; i++) {
		const char *line = verdict->lines->pdata[i];
		bool miss = g_str_has_prefix(line, MISSED);
		bool shown = check->basis ? miss && ++misses <= MISSES_SHOWN :
					    !g_str_has_prefix(line, MISSED DETAIL);

		say(printer, shown, "# %s: %s", check->name, line);
	}
	if (misses > MISSES_SHOWN && !printer->verbose)
		printf("# %s: --verbose shows %u more lines\n", check->name, misses - MISSES_SHOWN);
	for (size_t i = 0; i < verdict->traces->len; i++) {
		const struct trace *trace = verdict->traces->pdata[i];
		g_autofree char *text = trace_describe(trace);

		say(printer, false, "# %s: ran %s: %u samples, %" PRIu64 " lost, %" PRIu64 " gaps",
		    check->name, text, trace->samples->len, trace->lost, trace->gaps);
	}
	if (verdict->missed && check->basis)
		say(printer, true, "# %s: by %s: %s", check->name, check->basis, check->summary);
}

static void say_result(const struct printer *printer, size_t number, const struct check *check,
		       const struct verdict *verdict, struct results *results)
{
	const char *name = check->name;

	if (verdict->broken || (verdict->missed && check->basis && !verdict->erratum)) {
		say(printer, true, "not ok %zu %s%s", number, name,
		    verdict->broken ? " # ERROR could not record" : "");
		results->failed++;
	} else if (verdict->erratum) {
		say(printer, true, "ok %zu %s # XFAIL erratum %u: %s", number, name,
		    verdict->erratum, zibs_erratum_effect(verdict->erratum));
		results->excused++;
	} else if (verdict->skipped) {
		say(printer, true, "ok %zu %s # SKIP %s", number, name, verdict->skipped);
		results->skipped++;
	} else if (verdict->missed) {
		say(printer, true, "ok %zu %s # heuristic, outside its bounds", number, name);
		results->unusual++;
	} else {
		say(printer, true, "ok %zu %s%s", number, name, check->basis ? "" : " # heuristic");
		results->passed++;
	}
}

static void run_check(struct fixture *fixture, const struct check *check, struct results *results)
{
	uint32_t lacking =
		check->caps & ~fixture->cpu.ibs_caps & ~(fixture->force_fetch ? ZIBS_CAP_FETCH : 0);
	const GPtrArray *traces = fixture->verdict.traces;

	fixture_begin_check(fixture);
	if (lacking)
		fixture_skip(fixture, "CPUID does not announce it (IBS capability bit %d)",
			     __builtin_ctz(lacking));
	else
		check->run(fixture);
	for (size_t i = 0; i < traces->len && fixture->verdict.missed; i++)
		if (!g_ptr_array_find(results->suspects, traces->pdata[i], NULL))
			g_ptr_array_add(results->suspects, traces->pdata[i]);
}

void suite_run(struct fixture *fixture, const GPtrArray *checks, bool verbose,
	       struct results *results)
{
	struct printer printer = { g_string_new(NULL), verbose };

	*results = (struct results){ .ktap = printer.log, .suspects = g_ptr_array_new() };
	say_header(&printer, fixture, checks->len);
	for (size_t i = 0; i < checks->len; i++) {
		run_check(fixture, checks->pdata[i], results);
		say_measurements(&printer, checks->pdata[i], &fixture->verdict);
		say_result(&printer, i + 1, checks->pdata[i], &fixture->verdict, results);
	}
	say(&printer, true,
	    "# Totals: pass:%u fail:%u xfail:%u skip:%u outside-heuristic-bounds:%u",
	    results->passed, results->failed, results->excused, results->skipped, results->unusual);
}

void results_release(struct results *results)
{
	g_string_free(results->ktap, TRUE);
	g_ptr_array_unref(results->suspects);
}
