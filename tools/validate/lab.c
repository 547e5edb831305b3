// SPDX-License-Identifier: GPL-2.0-or-later
#include "errors.h"
#include "validate/lab.h"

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

void lab_init(struct lab *lab, enum zibs_source source, unsigned int cpu)
{
	static struct workload no_workload = { .name = "nothing", .length = 1, .stride = 1 };

	*lab = (struct lab){
		.bound_to = cpu,
		.source = source,
		.traces = g_ptr_array_new_with_free_func(trace_free),
		.scratch = g_ptr_array_new_with_free_func(g_free),
		.nothing.workload = &no_workload,
		.nothing.samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample)),
		.verdict.lines = g_ptr_array_new_with_free_func(g_free),
		.verdict.traces = g_ptr_array_new(),
	};
	no_workload.sites = lab->nothing.samples;
}

int lab_open(struct lab *lab, enum zibs_source source, int cpu, struct zibs_error *err)
{
	lab_init(lab, source, cpu < 0 ? sched_getcpu() : cpu);
	zibs_cpu_init_here(&lab->cpu);
	if (zibs_cpu_ibs_status(&lab->cpu, err) != ZIBS_IBS_PRESENT)
		return zibs_fail(
			err, -ENODEV,
			lab->cpu.ibs_status == ZIBS_IBS_HIDDEN_BY_FIRMWARE ?
				"turn on \"Enable IBS\" in the BIOS setup" :
				"run it on a Zen's bare metal, or on the emulated one: make vm CMD='zibs validate'",
			"%s", err->cause);
	if (zibs_topology_read(&lab->topology))
		return zibs_fail_memory(err);
	if (sched_getaffinity(0, sizeof(lab->allowed), (void *)&lab->allowed) ||
	    bind_to_cpu(lab->bound_to))
		return zibs_fail(err, -EINVAL,
				 "name one that is online and in this process's cpuset",
				 "cannot run on CPU %u", lab->bound_to);
	return try_source(&lab->source, lab->bound_to, err);
}

void lab_begin_check(struct lab *lab)
{
	struct verdict *verdict = &lab->verdict;

	g_ptr_array_set_size(lab->scratch, 0);
	g_ptr_array_set_size(verdict->lines, 0);
	g_ptr_array_set_size(verdict->traces, 0);
	g_free(verdict->skipped);
	*verdict = (struct verdict){ .lines = verdict->lines, .traces = verdict->traces };
}

void lab_close(struct lab *lab)
{
	lab_begin_check(lab);
	for (size_t id = 0; id < WORK_COUNT; id++)
		workload_free(lab->workloads[id]);
	g_ptr_array_unref(lab->verdict.lines);
	g_ptr_array_unref(lab->verdict.traces);
	g_ptr_array_unref(lab->scratch);
	g_ptr_array_unref(lab->traces);
	g_array_unref(lab->nothing.samples);
	zibs_topology_release(&lab->topology);
}

const char *lab_text(struct lab *lab, const char *format, ...)
{
	char *text = FORMATTED(format);

	g_ptr_array_add(lab->scratch, text);
	return text;
}

void lab_skip(struct lab *lab, const char *reason, ...)
{
	if (!lab_stopped(lab))
		lab->verdict.skipped = FORMATTED(reason);
}

bool expect(struct lab *lab, bool within, const char *measurement, ...)
{
	g_autofree char *text = FORMATTED(measurement);

	if (lab_stopped(lab))
		return true;
	g_ptr_array_add(lab->verdict.lines, g_strconcat(within ? "" : MISSED, text, NULL));
	lab->verdict.missed |= !within;
	return within;
}

static const char *both_phrases(struct lab *lab, const struct zibs_error *err)
{
	return lab_text(lab, "%s%s%s", err->cause, *err->remedy ? "; " : "", err->remedy);
}

struct workload *lab_workload(struct lab *lab, enum workload_id id)
{
	struct zibs_error err;

	if (!lab_stopped(lab) && !lab->workloads[id]) {
		lab->workloads[id] = workload_new(id, lab->bound_to, &err);
		if (lab->workloads[id])
			trace_calibrate(lab->workloads[id], lab->source, lab->bound_to);
		else
			lab_skip(lab, "%s", both_phrases(lab, &err));
	}
	return lab_stopped(lab) ? lab->nothing.workload : lab->workloads[id];
}

static struct trace *find_trace(const struct lab *lab, const struct request *request)
{
	for (size_t i = 0; i < lab->traces->len; i++) {
		struct trace *trace = lab->traces->pdata[i];
		const struct request *known = &trace->request;

		if (trace->cpu == lab->bound_to && known->workload == request->workload &&
		    known->flags == request->flags &&
		    known->latency_cycles == request->latency_cycles &&
		    known->source == request->source && known->period == request->period &&
		    known->periods == request->periods)
			return trace;
	}
	return NULL;
}

static struct trace *record(struct lab *lab, const struct request *request)
{
	struct trace *trace;
	struct zibs_error err;
	int ret = trace_record(request, lab->workloads[request->workload], lab->bound_to, &trace,
			       &err);

	if (!ret) {
		g_ptr_array_add(lab->traces, trace);
		return trace;
	}
	/* A kernel that is older than the CPU cannot drive all of it. */
	if (ret == -EOPNOTSUPP) {
		lab_skip(lab, "%s", err.cause);
	} else {
		expect(lab, false, "%s", both_phrases(lab, &err));
		lab->verdict.broken = true;
	}
	return NULL;
}

struct request lab_fill_in(struct lab *lab, struct request request)
{
	const struct workload *workload = lab_workload(lab, request.workload);

	if (!(request.flags & ZIBS_SAMPLER_FETCH))
		request.flags |= ZIBS_SAMPLER_OP;
	else if (lab->force_fetch)
		request.flags |= ZIBS_SAMPLER_FORCE;
	if (!request.source)
		request.source = lab->source;
	/* perf has no switch for it: it always carries the hardware's random bits over. */
	if (request.source == ZIBS_SOURCE_PERF && (request.flags & ZIBS_SAMPLER_OP))
		request.flags &= ~ZIBS_SAMPLER_NO_RANDOM;
	if (!request.period)
		request.period = trace_period_for(workload, request.flags & ZIBS_SAMPLER_FETCH);
	if (!request.periods)
		request.periods = TRACE_PERIODS;
	return request;
}

const struct trace *lab_trace(struct lab *lab, struct request request)
{
	struct trace *trace;

	request = lab_fill_in(lab, request);
	if (lab_stopped(lab))
		return &lab->nothing;
	trace = find_trace(lab, &request);
	if (!trace)
		trace = record(lab, &request);
	if (!trace)
		return &lab->nothing;
	if (!g_ptr_array_find(lab->verdict.traces, trace, NULL))
		g_ptr_array_add(lab->verdict.traces, trace);
	return trace;
}
