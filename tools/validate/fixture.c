// SPDX-License-Identifier: GPL-2.0-or-later
#include "lib/errors.h"
#include "validate/fixture.h"

int bind_to_cpu(unsigned int cpu)
{
	cpu_set_t set[ZIBS_MAX_CPUS / CPU_SETSIZE] = { 0 };

	CPU_SET_S(cpu, sizeof(set), set);
	return sched_setaffinity(0, sizeof(set), set) ? -errno : 0;
}

static int try_source(enum zibs_source *source, unsigned int cpu, struct zibs_error *err)
{
	g_autofree char *cpus = g_strdup_printf("%u", cpu);
	struct zibs_sampler_opts opts = { sizeof(opts), *source, ZIBS_SAMPLER_OP, .cpus = cpus };
	struct zibs_sampler *sampler;
	int ret = zibs_sampler_create(&opts, &sampler, err);

	if (ret)
		return ret;
	*source = zibs_sampler_source(sampler, NULL);
	ret = zibs_sampler_start(sampler, err);
	zibs_sampler_destroy(sampler);
	return ret;
}

int source_works(enum zibs_source source, unsigned int cpu, struct zibs_error *err)
{
	return try_source(&source, cpu, err);
}

void fixture_init(struct fixture *fixture, enum zibs_source source, unsigned int cpu)
{
	static struct workload no_workload = { .name = "nothing", .length = 1, .stride = 1 };

	*fixture = (struct fixture){
		.bound_to = cpu,
		.source = source,
		.traces = g_ptr_array_new_with_free_func(trace_free),
		.scratch = g_ptr_array_new_with_free_func(g_free),
		.nothing.workload = &no_workload,
		.nothing.samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample)),
		.verdict.lines = g_ptr_array_new_with_free_func(g_free),
		.verdict.traces = g_ptr_array_new(),
	};
	no_workload.sites = fixture->nothing.samples;
}

int fixture_open(struct fixture *fixture, enum zibs_source source, int cpu, struct zibs_error *err)
{
	fixture_init(fixture, source, cpu < 0 ? sched_getcpu() : cpu);
	zibs_cpu_init_here(&fixture->cpu);
	if (zibs_cpu_ibs_status(&fixture->cpu, err) != ZIBS_IBS_PRESENT)
		return zibs_fail(
			err, -ENODEV,
			fixture->cpu.ibs_status == ZIBS_IBS_HIDDEN_BY_FIRMWARE ?
				"turn on \"Enable IBS\" in the BIOS setup" :
				"run it on a Zen's bare metal, or on the emulated one: make vm CMD='zibs validate'",
			"%s", err->cause);
	if (zibs_topology_read(&fixture->topology))
		return zibs_fail_memory(err);
	if (sched_getaffinity(0, sizeof(fixture->allowed), (void *)&fixture->allowed) ||
	    bind_to_cpu(fixture->bound_to))
		return zibs_fail(err, -EINVAL,
				 "name one that is online and in this process's cpuset",
				 "cannot run on CPU %u", fixture->bound_to);
	return try_source(&fixture->source, fixture->bound_to, err);
}

void fixture_begin_check(struct fixture *fixture)
{
	struct verdict *verdict = &fixture->verdict;

	g_ptr_array_set_size(fixture->scratch, 0);
	g_ptr_array_set_size(verdict->lines, 0);
	g_ptr_array_set_size(verdict->traces, 0);
	g_free(verdict->skipped);
	*verdict = (struct verdict){ .lines = verdict->lines, .traces = verdict->traces };
}

void fixture_close(struct fixture *fixture)
{
	fixture_begin_check(fixture);
	for (size_t id = 0; id < WORK_COUNT; id++)
		workload_free(fixture->workloads[id]);
	g_ptr_array_unref(fixture->verdict.lines);
	g_ptr_array_unref(fixture->verdict.traces);
	g_ptr_array_unref(fixture->scratch);
	g_ptr_array_unref(fixture->traces);
	g_array_unref(fixture->nothing.samples);
	zibs_topology_release(&fixture->topology);
}

const char *fixture_text(struct fixture *fixture, const char *format, ...)
{
	char *text = FORMATTED(format);

	g_ptr_array_add(fixture->scratch, text);
	return text;
}

void fixture_skip(struct fixture *fixture, const char *reason, ...)
{
	if (!fixture_stopped(fixture))
		fixture->verdict.skipped = FORMATTED(reason);
}

bool expect(struct fixture *fixture, bool within, const char *measurement, ...)
{
	g_autofree char *text = FORMATTED(measurement);

	if (fixture_stopped(fixture))
		return true;
	g_ptr_array_add(fixture->verdict.lines, g_strconcat(within ? "" : MISSED, text, NULL));
	fixture->verdict.missed |= !within;
	return within;
}

static const char *both_phrases(struct fixture *fixture, const struct zibs_error *err)
{
	return fixture_text(fixture, "%s%s%s", err->cause, *err->remedy ? "; " : "", err->remedy);
}

struct workload *fixture_workload(struct fixture *fixture, enum workload_id id)
{
	struct zibs_error err;

	if (!fixture_stopped(fixture) && !fixture->workloads[id]) {
		fixture->workloads[id] = workload_new(id, fixture->bound_to, &err);
		if (fixture->workloads[id])
			trace_calibrate(fixture->workloads[id], fixture->source, fixture->bound_to);
		else
			fixture_skip(fixture, "%s", both_phrases(fixture, &err));
	}
	return fixture_stopped(fixture) ? fixture->nothing.workload : fixture->workloads[id];
}

static struct trace *find_trace(const struct fixture *fixture, const struct request *request)
{
	for (size_t i = 0; i < fixture->traces->len; i++) {
		struct trace *trace = fixture->traces->pdata[i];
		const struct request *known = &trace->request;

		if (trace->cpu == fixture->bound_to && known->workload == request->workload &&
		    known->flags == request->flags &&
		    known->latency_cycles == request->latency_cycles &&
		    known->source == request->source && known->period == request->period &&
		    known->periods == request->periods)
			return trace;
	}
	return NULL;
}

static struct trace *record(struct fixture *fixture, const struct request *request)
{
	struct trace *trace;
	struct zibs_error err;
	int ret = trace_record(request, fixture->workloads[request->workload], fixture->bound_to,
			       &trace, &err);

	if (!ret) {
		g_ptr_array_add(fixture->traces, trace);
		return trace;
	}
	/* A kernel that is older than the CPU cannot drive all of it. */
	if (ret == -EOPNOTSUPP) {
		fixture_skip(fixture, "%s", err.cause);
	} else {
		expect(fixture, false, "%s", both_phrases(fixture, &err));
		fixture->verdict.broken = true;
	}
	return NULL;
}

struct request fixture_fill_in(struct fixture *fixture, struct request request)
{
	const struct workload *workload = fixture_workload(fixture, request.workload);

	if (!(request.flags & ZIBS_SAMPLER_FETCH))
		request.flags |= ZIBS_SAMPLER_OP;
	else if (fixture->force_fetch)
		request.flags |= ZIBS_SAMPLER_FORCE;
	if (!request.source)
		request.source = fixture->source;
	/* perf has no switch for it: it always carries the hardware's random bits over. */
	if (request.source == ZIBS_SOURCE_PERF && (request.flags & ZIBS_SAMPLER_OP))
		request.flags &= ~ZIBS_SAMPLER_NO_RANDOM;
	if (!request.period)
		request.period = trace_period_for(workload, request.flags & ZIBS_SAMPLER_FETCH);
	if (!request.periods)
		request.periods = TRACE_PERIODS;
	return request;
}

const struct trace *fixture_trace(struct fixture *fixture, struct request request)
{
	struct trace *trace;

	request = fixture_fill_in(fixture, request);
	if (fixture_stopped(fixture))
		return &fixture->nothing;
	trace = find_trace(fixture, &request);
	if (!trace)
		trace = record(fixture, &request);
	if (!trace)
		return &fixture->nothing;
	if (!g_ptr_array_find(fixture->verdict.traces, trace, NULL))
		g_ptr_array_add(fixture->verdict.traces, trace);
	return trace;
}
