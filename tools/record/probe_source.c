// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <sys/epoll.h>

#include "base/diag.h"
#include "lib/errors.h"
#include "lib/sampler/budget.h"
#include "probes/calls.h"
#include "probes/prober.h"
#include "probes/stacks.h"
#include "query/payload_fields.h"
#include "record/probe_source.h"

struct probe_stream {
	struct calls calls;
	const struct zibs_event *event;
	uint64_t entered;
	uint64_t delivered;
};

struct source {
	const struct zibs_source_context *context;
	struct prober *prober;
	struct hit_contents contents;
	struct probe_stream streams[PROBES_MAX];
	size_t count;
	struct hit_stacks stacks;
	const struct zibs_sink *sink; /* during a drain */
	bool just_stopped;
};

static void note_renamed_fields(const struct probe *probe)
{
	for (size_t i = 0; i < probe->field_count; i++) {
		const char *name = probe->fields[i].name;

		if (field_name_is_reserved(name))
			note("there is a field called %s already, so this one is %s", name,
			     payload_field_name(name));
	}
}

int probe_events_add(struct record_options *options)
{
	struct events *events = &options->events;
	int status;

	if (!options->probe_texts)
		return 0;
	if (events->count + options->probe_texts->len > G_N_ELEMENTS(events->requests))
		return fail_usage("record them in several runs",
				  "a recording takes at most %zu events and probes",
				  G_N_ELEMENTS(events->requests));
	options->probes = probes_resolve(options->probe_texts, &options->targets, false, &status);
	for (guint i = 0; !status && i < options->probes->len; i++) {
		const struct probe *probe = options->probes->pdata[i];
		struct zibs_event *event = &events->requests[events->count++].event;

		*event = (struct zibs_event){
			.kind = ZIBS_EVENT_OTHER,
			.flags = ZIBS_EVENT_PROBE | (probe->field_count ? ZIBS_EVENT_PAYLOADS : 0),
			.period = 1,
			.payload_field_count = probe->field_count,
		};
		g_strlcpy(event->name, probe->name, sizeof(event->name));
		g_strlcpy(event->caveat, probe->caveat->str, sizeof(event->caveat));
		memcpy(event->payload_fields, probe->fields, sizeof(probe->fields));
		if (probe->caveat->len)
			warning("%s", probe->caveat->str);
		note_renamed_fields(probe);
		if (probe_is_in_kernel(probe) && options->sampler.flags & ZIBS_SAMPLER_USER_ONLY)
			return fail_usage("leave --all-user out", "%s is a function of the kernel",
					  probe->name);
	}
	return status;
}

/* Only the module measures its interrupts. */
static void forget_nmis(const struct zibs_source_context *context, uint32_t event)
{
	for_each_cpu(cpu, &context->plan->target->cpus) {
		struct zibs_unit_totals *totals = zibs_source_totals(context, event, cpu);

		totals->nmi_ns = totals->nmi_ns_others = totals->empty_nmis = ZIBS_UNKNOWN;
	}
}

static int open_probes(void *state, const struct zibs_source_context *context,
		       struct zibs_error *err)
{
	const struct record_options *options = context->probe_arg;
	const struct zibs_plan *plan = context->plan;
	struct source *source = state;
	int ret;

	source->context = context;
	hit_stacks_init(&source->stacks);
	for (uint32_t i = 0; i < plan->event_count; i++) {
		struct probe_stream *stream = &source->streams[source->count];

		if (!(plan->events[i].flags & ZIBS_EVENT_PROBE))
			continue;
		stream->event = &plan->events[i];
		calls_init(&stream->calls, options->probes->pdata[source->count++], 0);
		forget_nmis(context, i);
		source->contents.stacks = stream->event->flags & ZIBS_SAMPLER_STACKS;
		source->contents.copy_bytes = zibs_plan_copy_bytes(plan, stream->event->flags);
	}
	ret = prober_new(
		&(struct prober_options){ .probes = options->probes,
					  .target = plan->target,
					  .is_command = targets_is_command(&options->targets),
					  .contents = source->contents,
					  .ring_bytes = zibs_budget_chosen_ring_bytes(plan) },
		&source->prober, err);
	if (!ret && epoll_ctl(context->epoll_fd, EPOLL_CTL_ADD, prober_fd(source->prober),
			      &(struct epoll_event){ .events = EPOLLIN }))
		return zibs_fail(err, -errno, "raise fs.epoll.max_user_watches", "epoll_ctl: %m");
	/* To the sampler's caller, these two mean wrong usage. */
	return ret == -EINVAL || ret == -ERANGE ? -EOPNOTSUPP : ret;
}

static void close_probes(void *state)
{
	struct source *source = state;

	prober_free(source->prober);
	for (size_t i = 0; i < source->count; i++)
		calls_release(&source->streams[i].calls);
	hit_stacks_release(&source->stacks);
}

static int start_probes(void *state, struct zibs_error *err G_GNUC_UNUSED)
{
	prober_start(((struct source *)state)->prober);
	return 0;
}

static int stop_probes(void *state, struct zibs_error *err G_GNUC_UNUSED)
{
	struct source *source = state;

	prober_stop(source->prober);
	source->just_stopped = true;
	return 0;
}

static void mark_probes(void *state)
{
	prober_mark(((struct source *)state)->prober);
}

/* An MPI rank may run on a CPU that the sampler has no totals for. */
static struct zibs_unit_totals *totals_of(const struct source *source,
					  const struct zibs_event *event, uint32_t cpu)
{
	const struct zibs_source_context *context = source->context;

	if (cpu < context->cpu_limit && zibs_bit_test(context->plan->target->cpus.bits, cpu))
		return zibs_source_totals(context, event->index, cpu);
	return &context->plan->cpuless_totals[event->index];
}

static int pour_sample(struct source *source, struct probe_stream *stream, const struct hit *hit,
		       uint64_t ip)
{
	const struct probe *probe = stream->calls.probe;
	const uint8_t *bytes = (const uint8_t *)hit + hit_payload_offset(&source->contents);
	const struct zibs_payload payload = { bytes, probe->payload_bytes, hit->missing };
	struct zibs_sample sample = {
		.event = stream->event,
		.payload = payload.size ? &payload : NULL,
		.time_ns = hit->time_ns,
		.ip = ip,
		.period = 1,
		.cpu = hit->cpu,
		.pid = hit->head.pid,
		.tid = hit->head.tid,
		.flags = probe_is_in_kernel(probe) ? ZIBS_SAMPLE_KERNEL : 0,
	};
	const struct hit_stack *stack = (const void *)(bytes + payload.size);

	if (source->contents.stacks)
		sample.stack =
			hit_stacks_make(&source->stacks, hit, stack, source->contents.copy_bytes);
	stream->delivered++;
	totals_of(source, stream->event, hit->cpu)->delivered++;
	return source->sink->sample(&sample, source->sink->arg);
}

static int take_record(const struct hit_head *record, void *arg)
{
	struct source *source = arg;
	struct probe_stream *stream = &source->streams[record->probe];
	const struct hit *hit = (const void *)record;
	struct finished_call call;
	bool enters, leaves;

	if (record->roles == HIT_ROLE_STACK_PAGE) {
		hit_stacks_add_page(&source->stacks, (const void *)record);
		return 0;
	}
	enters = record->roles & SITE_STARTS && calls_enter(&stream->calls, hit);
	leaves = record->roles & SITE_ENDS && calls_leave(&stream->calls, hit, &call);
	stream->entered += enters;
	if (!(stream->calls.probe->of_returns ? leaves : enters))
		return 0;
	/* The kernel's return probe fires when the thread is back in the caller. */
	return pour_sample(source, stream, hit,
			   leaves && record->roles & SITE_AFTER_RETURN ? call.entry_ip : hit->ip);
}

/* Once any hit is lost, each call whose return was not seen may have lost one. */
static void update_totals(const struct source *source, size_t index)
{
	const struct probe_stream *stream = &source->streams[index];
	struct zibs_unit_totals *totals = totals_of(source, stream->event, ZIBS_ANY_CPU);
	uint64_t unreturned = stream->entered - MIN(stream->entered, stream->delivered);
	bool any_lost = prober_has_lost(source->prober);
	uint64_t lost = prober_lost(source->prober, index) + (any_lost ? unreturned : 0);
	g_autofree char *gaps = NULL;

	totals->lost[ZIBS_LOSS_RING_FULL] = MAX(totals->lost[ZIBS_LOSS_RING_FULL], lost);
	totals->gaps[ZIBS_GAP_FOLLOW] = prober_gaps(source->prober, index);
	if (!source->just_stopped)
		return;
	gaps = prober_gap_words(source->prober, index);
	if (gaps)
		warning("%s", gaps);
	if (unreturned && !any_lost)
		warning("%s: %" PRIu64 " calls were not seen to return; " CALLS_WHY_NO_RETURN,
			stream->event->name, unreturned);
}

static int drain_probes(void *state, const struct zibs_sink *sink)
{
	struct source *source = state;
	int ret;

	source->sink = sink;
	ret = prober_drain(source->prober, take_record, source);
	for (size_t i = 0; i < source->count; i++)
		update_totals(source, i);
	source->just_stopped = false;
	return ret;
}

const struct zibs_source_ops probe_source = {
	.state_size = sizeof(struct source),
	.open = open_probes,
	.close = close_probes,
	.start = start_probes,
	.stop = stop_probes,
	.mark = mark_probes,
	.drain = drain_probes,
};
