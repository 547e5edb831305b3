// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/decode/decode.h"
#include "lib/errors.h"
#include "lib/sampler/sampler.h"
#include "lib/util.h"
#include "validate/trace.h"

#define SAMPLES_PER_SECOND 4000
/* Well above the ops and fetches that an NMI still takes once it has re-armed the unit. */
#define OP_PERIOD_FLOOR 8192
#define FETCH_PERIOD_FLOOR 2048
#define CALIBRATION_PERIOD 0xf0000
#define RING_BYTES MIB(1)
#define MAX_ROUNDS 4

struct collector {
	struct trace *trace;
	uint32_t tid;
	struct zibs_unit_totals totals[ZIBS_UNIT_KINDS];
};

uint64_t trace_period_for(const struct workload *workload, bool fetch)
{
	uint64_t period = (uint64_t)workload->per_second / SAMPLES_PER_SECOND;

	/* Room is left for checks that want a multiple, and for the driver's randomising. */
	if (fetch)
		period = CLAMP(period, FETCH_PERIOD_FLOOR, ZIBS_FETCH_PERIOD_MAX / 8);
	else
		period = MAX(period, OP_PERIOD_FLOOR);
	return period - period % ZIBS_PERIOD_STEP;
}

static int take_sample(const struct zibs_sample *sample, void *arg)
{
	struct collector *collector = arg;
	struct trace *trace = collector->trace;
	struct zibs_sample copy = *sample;

	if (sample->tid != collector->tid) {
		trace->others++;
		return 0;
	}
	copy.event = &trace->events[sample->event->index];
	g_array_append_val(trace->samples, copy);
	return 0;
}

static int take_gap(const struct zibs_gap *gap, void *arg)
{
	struct trace *trace = ((struct collector *)arg)->trace;

	trace->gaps++;
	trace->stalls += gap->cause == ZIBS_GAP_STALL;
	return 0;
}

static int take_totals(const struct zibs_cpu_totals *totals, void *arg)
{
	((struct collector *)arg)->totals[totals->event] = totals->totals;
	return 0;
}

static uint64_t known(uint64_t total)
{
	return total == ZIBS_UNKNOWN ? 0 : total;
}

static void add_totals(struct trace *trace, const struct zibs_unit_totals *totals)
{
	trace->filtered += known(totals->filtered);
	trace->empty_nmis += known(totals->empty_nmis);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++)
		trace->lost += known(totals->lost[cause]);
}

static int open_sampler(const struct trace *trace, struct zibs_sampler **ret,
			struct zibs_error *err)
{
	const struct request *request = &trace->request;
	g_autofree char *cpus = g_strdup_printf("%u", trace->cpu);
	struct zibs_sampler_opts opts = {
		.size = sizeof(opts),
		.source = request->source,
		.flags = request->flags | ZIBS_SAMPLER_RAW,
		.ring_bytes = RING_BYTES,
		.cpus = cpus,
	};

	/* A period under the floors makes a storm of NMIs, which the usual budget must hold. */
	if (request->source == ZIBS_SOURCE_MODULE && request->period >= FETCH_PERIOD_FLOOR)
		opts.budget_permille = ZIBS_BUDGET_MAX;
	if (request->flags & ZIBS_SAMPLER_OP) {
		opts.op_period = request->period;
		opts.load_latency_cycles = request->latency_cycles;
	}
	if (request->flags & ZIBS_SAMPLER_FETCH) {
		opts.fetch_period = request->period;
		opts.fetch_latency_cycles = request->latency_cycles;
	}
	if (!zibs_sampler_create(&opts, ret, err))
		return 0;
	/* Invalid registers are refused where they could give away the kernel's addresses. */
	opts.flags = request->flags;
	return zibs_sampler_create(&opts, ret, err);
}

void trace_calibrate(struct workload *workload, enum zibs_source source, unsigned int cpu)
{
	struct trace slow = {
		.request = { .flags = ZIBS_SAMPLER_OP,
			     .source = source,
			     .period = CALIBRATION_PERIOD },
		.cpu = cpu,
	};
	struct zibs_sampler *sampler = NULL;

	/* If this fails, so will the run that follows, and say why. */
	if (!open_sampler(&slow, &sampler, NULL))
		zibs_sampler_start(sampler, NULL);
	workload_warm_up(workload);
	zibs_sampler_destroy(sampler);
}

static void copy_events(struct trace *trace, const struct zibs_recording *recording)
{
	trace->recording.cpu = recording->cpu;
	for (uint32_t i = 0; i < recording->event_count; i++) {
		trace->events[i] = recording->events[i];
		trace->events[i].recording = &trace->recording;
	}
}

static void run_workload(struct trace *trace)
{
	double instructions = trace->request.periods * (double)trace->request.period;
	uint64_t idle_ns = zibs_now_ns() - zibs_thread_cpu_ns();

	trace->instructions += workload_run(trace->workload, (uint64_t)instructions);
	trace->preempted_ns += MAX(zibs_now_ns() - zibs_thread_cpu_ns(), idle_ns) - idle_ns;
}

/* A run that was throttled is repeated, so that it still yields its samples. */
static int sample_workload(struct trace *trace, struct zibs_sampler *sampler,
			   struct zibs_error *err)
{
	const struct request *request = &trace->request;
	struct collector collector = { .trace = trace, .tid = syscall(SYS_gettid) };
	struct zibs_sink sink = { take_sample, .gap = take_gap, .cpu_totals = take_totals,
				  .arg = &collector };
	int rounds = 0;
	int ret;

	trace->start_ns = zibs_now_ns();
	do {
		ret = zibs_sampler_start(sampler, err);
		if (ret)
			return ret;
		run_workload(trace);
		ret = zibs_sampler_stop(sampler, err);
		if (ret)
			return ret;
		ret = zibs_sampler_drain(sampler, &sink);
		if (ret)
			return zibs_fail(err, ret, NULL, "cannot read the samples: %s",
					 strerror(-ret));
	} while (trace->gaps && trace->samples->len < request->periods / 2 &&
		 ++rounds < MAX_ROUNDS);
	trace->end_ns = zibs_now_ns();
	for (size_t i = 0; i < ARRAY_SIZE(collector.totals); i++)
		add_totals(trace, &collector.totals[i]);
	return 0;
}

int trace_record(const struct request *request, struct workload *workload, unsigned int cpu,
		 struct trace **recorded, struct zibs_error *err)
{
	struct trace *trace = g_new(struct trace, 1);
	struct zibs_sampler *sampler = NULL;
	int ret;

	*trace = (struct trace){ .request = *request, .cpu = cpu, .workload = workload };
	trace->samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));
	ret = open_sampler(trace, &sampler, err);
	if (!ret) {
		copy_events(trace, zibs_sampler_recording(sampler));
		ret = sample_workload(trace, sampler, err);
	}
	zibs_sampler_destroy(sampler);
	if (ret)
		trace_free(trace);
	else
		*recorded = trace;
	return ret;
}

void trace_free(void *trace)
{
	g_array_unref(((struct trace *)trace)->samples);
	g_free(trace);
}

char *trace_describe(const struct trace *trace)
{
	static const struct {
		uint32_t flag;
		const char *option;
	} options[] = {
		{ ZIBS_SAMPLER_OP, " --op" },
		{ ZIBS_SAMPLER_FETCH, " --fetch" },
		{ ZIBS_SAMPLER_COUNT_CYCLES, " --count-by cycles" },
		{ ZIBS_SAMPLER_NO_RANDOM, " --no-random" },
		{ ZIBS_SAMPLER_L3_MISS, " --l3-miss" },
		{ ZIBS_SAMPLER_STREAMING_STORES, " --streaming-stores" },
		{ ZIBS_SAMPLER_USER_ONLY, " --all-user" },
		{ ZIBS_SAMPLER_KERNEL_ONLY, " --all-kernel" },
	};
	const struct request *request = &trace->request;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%s under --source %s -C %u -c %" PRIu64, trace->workload->name,
			request->source == ZIBS_SOURCE_PERF ? "perf" : "module", trace->cpu,
			request->period);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (request->flags & options[i].flag)
			g_string_append(text, options[i].option);
	if (request->latency_cycles)
		g_string_append_printf(text, " --%slat %u",
				       request->flags & ZIBS_SAMPLER_FETCH ? "fetch" : "ld",
				       request->latency_cycles);
	return g_string_free(text, FALSE);
}

char *sample_registers(const struct zibs_sample *sample)
{
	GString *text = g_string_new(NULL);
	uint64_t value;

	for (enum zibs_field field = 0; zibs_field_info(field); field++)
		if (zibs_field_is_register(field) && zibs_sample_get(sample, field, &value))
			g_string_append_printf(text, "%s%s=0x%" PRIx64, text->len ? " " : "",
					       zibs_field_info(field)->name, value);
	return g_string_free(text, FALSE);
}
