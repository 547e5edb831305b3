// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>

#include "query/where.h"
#include "validate/subset.h"

#define ENOUGH 10
#define OFFENDERS_SHOWN 3

struct subset all_of(struct fixture *fixture, const struct trace *trace)
{
	struct subset all = { fixture, trace, trace->workload->name, trace->samples->len, NULL };

	all.samples = g_new(const struct zibs_sample *, all.count);
	g_ptr_array_add(fixture->scratch, all.samples);
	for (size_t i = 0; i < all.count; i++)
		all.samples[i] = trace_sample(trace, i);
	return all;
}

static struct subset passing(struct subset from, bool outcome, sample_test test, const void *arg)
{
	struct subset some = from;

	some.count = 0;
	some.samples = g_new(const struct zibs_sample *, from.count);
	g_ptr_array_add(from.fixture->scratch, some.samples);
	for (size_t i = 0; i < from.count; i++)
		if (test(from.samples[i], arg) == outcome)
			some.samples[some.count++] = from.samples[i];
	return some;
}

static bool is_in_code(const struct zibs_sample *sample, const void *workload)
{
	return workload_holds(workload, sample->ip);
}

struct subset in_code(struct fixture *fixture, const struct trace *trace)
{
	return passing(all_of(fixture, trace), true, is_in_code, trace->workload);
}

static bool is_at(const struct zibs_sample *sample, const void *site)
{
	return sample->ip == ((const struct site *)site)->address;
}

struct subset at_site(struct fixture *fixture, const struct trace *trace, const struct site *site)
{
	struct subset some = passing(all_of(fixture, trace), true, is_at, site);

	some.name = fixture_text(fixture, "%s at `%s`", some.name, site->step->text);
	return some;
}

struct subset at_walk(struct fixture *fixture, const struct trace *trace)
{
	for_each_site(site, trace)
		if (site->step->traits & STEP_WALKS)
			return at_site(fixture, trace, site);
	return all_of(fixture, &fixture->nothing);
}

static struct where *compile(const char *condition)
{
	struct zibs_error err;
	size_t error_at;
	struct where *where = where_parse(condition, &error_at, &err);

	if (!where)
		g_error("a check's condition '%s' is wrong: %s", condition, err.cause);
	return where;
}

static bool meets(const struct zibs_sample *sample, const void *where)
{
	struct resolver resolver = { .sample = sample };

	return where_holds(where, &resolver);
}

struct subset those(struct subset from, const char *condition, ...)
{
	g_autofree char *text = FORMATTED(condition);
	struct where *where = compile(text);
	struct subset some = passing(from, true, meets, where);

	where_free(where);
	some.name = fixture_text(from.fixture, "%s, with %s", from.name, text);
	return some;
}

static double percent(size_t part, size_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

double share(struct subset of, const char *condition)
{
	return percent(those(of, "%s", condition).count, of.count);
}

static int by_value(const void *one, const void *other)
{
	uint64_t a = *(const uint64_t *)one;
	uint64_t b = *(const uint64_t *)other;

	return (a > b) - (a < b);
}

uint64_t median(struct subset of, enum zibs_field field)
{
	g_autofree uint64_t *values = g_new0(uint64_t, of.count + 1);
	size_t count = 0;

	for (size_t i = 0; i < of.count; i++)
		count += zibs_sample_get(of.samples[i], field, &values[count]);
	qsort(values, count, sizeof(*values), by_value);
	return values[count / 2];
}

static const char *bounds_text(struct fixture *fixture, struct bounds bounds)
{
	if (bounds.least == bounds.most)
		return bounds.least ? "all" : "none";
	if (bounds.most < 100)
		return fixture_text(fixture, "%g to %g%%", bounds.least, bounds.most);
	return bounds.least < 1 ? "some" : fixture_text(fixture, "at least %g%%", bounds.least);
}

/* Erratum 1285 can silence a CPU; only the module notices. */
static void explain_shortage(struct fixture *fixture, const struct trace *trace)
{
	if (trace->request.source == ZIBS_SOURCE_PERF && zibs_cpu_has_erratum(&fixture->cpu, 1285))
		expect(fixture, false, DETAIL "if samples are missing, erratum 1285 may be why: %s",
		       zibs_erratum_effect(1285));
}

bool expect_enough(struct subset of)
{
	if (of.count >= ENOUGH)
		return true;
	expect(of.fixture, false, "%s: only %zu samples, of %u in the run", of.name, of.count,
	       of.trace->samples->len);
	explain_shortage(of.fixture, of.trace);
	return false;
}

void need_whole(struct fixture *fixture, const struct trace *trace)
{
	if (trace->gaps || trace->lost)
		fixture_skip(fixture,
			     "the run had %" PRIu64 " gaps, such as throttles, and lost %" PRIu64
			     " samples",
			     trace->gaps, trace->lost);
}

static void show_offenders(struct subset offenders)
{
	const struct zibs_cpuid *id = &offenders.fixture->cpu.id;

	for (size_t i = 0; i < MIN(offenders.count, OFFENDERS_SHOWN); i++) {
		g_autofree char *registers = sample_registers(offenders.samples[i]);

		expect(offenders.fixture, false, DETAIL "zibs decode --cpu %Xh/%02Xh %s",
		       id->family, id->model, registers);
	}
}

void expect_test(struct subset of, struct bounds bounds, const char *claim, sample_test test,
		 const void *arg)
{
	size_t count = passing(of, true, test, arg).count;
	double found = percent(count, of.count);

	if (bounds.least == bounds.most ? !of.count : !expect_enough(of))
		return;
	if (!expect(of.fixture, found >= bounds.least && found <= bounds.most,
		    "%s: %s in %zu of %zu samples (%.1f%%); expected %s", of.name, claim, count,
		    of.count, found, bounds_text(of.fixture, bounds)))
		show_offenders(passing(of, found > bounds.most, test, arg));
}

void expect_that(struct subset of, struct bounds bounds, const char *condition, ...)
{
	g_autofree char *text = FORMATTED(condition);
	struct where *where = compile(text);

	expect_test(of, bounds, text, meets, where);
	where_free(where);
}
