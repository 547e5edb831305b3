// SPDX-License-Identifier: LGPL-2.1-or-later
/* Each record's layout is written once, as a function that both puts and takes it. */
#include "lib/decode/event_kinds.h"
#include "lib/file/format.h"
#include "lib/file/records.h"

enum record_type {
	RECORD_HOST = 1,
	RECORD_CPUID,
	RECORD_TOPOLOGY,
	RECORD_EVENT,
	RECORD_MAP,
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_COMM,
	RECORD_GAP,
	RECORD_CPU_TOTALS,
	RECORD_RUN_TOTALS,
	RECORD_LOSS,
};

struct codec {
	struct zibs_buffer *out; /* NULL when taking */
	size_t start;
	struct zibs_bytes in;
};

static uint64_t code_number(struct codec *codec, uint64_t value)
{
	if (!codec->out)
		return zibs_take_varint(&codec->in);
	zibs_put_varint(codec->out, value);
	return value;
}

#define NUMBER(codec, member) ((member) = (typeof(member))code_number(codec, member))
/* Stored plus one, so that "unknown", which is all ones, takes one byte. */
#define OPTIONAL(codec, member) \
	((member) = (typeof(member))(code_number(codec, (uint64_t)(member) + 1) - 1))
#define STRING(codec, member) code_string(codec, member, sizeof(member))

static void code_string(struct codec *codec, char *text, size_t size)
{
	if (codec->out)
		zibs_put_sized(codec->out, text, strnlen(text, size - 1));
	else
		zibs_bytes_to_string(zibs_take_sized(&codec->in), text, size);
}

static void code_host(struct codec *codec, struct zibs_recording *recording)
{
	NUMBER(codec, recording->source);
	NUMBER(codec, recording->wall_offset_ns);
	STRING(codec, recording->hostname);
	STRING(codec, recording->kernel_release);
	STRING(codec, recording->zibs_version);
	STRING(codec, recording->target);
	if (recording->source > ZIBS_SOURCE_TIMER)
		recording->source = ZIBS_SOURCE_AUTO;
}

static void code_cpuid(struct codec *codec, struct zibs_cpuid *id)
{
	STRING(codec, id->vendor);
	STRING(codec, id->brand);
	NUMBER(codec, id->family);
	NUMBER(codec, id->model);
	NUMBER(codec, id->stepping);
	NUMBER(codec, id->hypervisor);
	NUMBER(codec, id->max_extended_leaf);
	NUMBER(codec, id->extended_features);
	NUMBER(codec, id->ibs_leaf);
}

static void code_place(struct codec *codec, struct zibs_cpu_place *place)
{
	OPTIONAL(codec, place->core);
	OPTIONAL(codec, place->ccx);
	OPTIONAL(codec, place->node);
	OPTIONAL(codec, place->socket);
}

static void code_payload_fields(struct codec *codec, struct zibs_event *event)
{
	NUMBER(codec, event->payload_field_count);
	event->payload_field_count = MIN(event->payload_field_count, ZIBS_PAYLOAD_FIELDS_MAX);
	for (uint32_t i = 0; i < event->payload_field_count; i++) {
		struct zibs_payload_field *field = &event->payload_fields[i];

		STRING(codec, field->name);
		NUMBER(codec, field->type);
		NUMBER(codec, field->offset);
		NUMBER(codec, field->size);
	}
}

static void code_event(struct codec *codec, struct zibs_event *event)
{
	NUMBER(codec, event->kind);
	STRING(codec, event->name);
	NUMBER(codec, event->flags);
	NUMBER(codec, event->period);
	NUMBER(codec, event->rate_hz);
	NUMBER(codec, event->min_latency_cycles);
	if (event->flags & ZIBS_EVENT_PROBE)
		STRING(codec, event->caveat);
	if (event->flags & ZIBS_EVENT_PAYLOADS)
		code_payload_fields(codec, event);
	if (event->kind >= ZIBS_EVENT_KINDS)
		event->kind = ZIBS_EVENT_OTHER;
}

/* When taking, the name goes to @name, which holds ZIBS_MAX_NAME_BYTES. */
static void code_binary(struct codec *codec, struct zibs_binary *binary, char *name)
{
	if (codec->out) {
		zibs_put_sized(codec->out, binary->name,
			       strnlen(binary->name, ZIBS_MAX_NAME_BYTES - 1));
		zibs_put_sized(codec->out, binary->build_id, binary->build_id_size);
	} else {
		struct zibs_bytes id;

		code_string(codec, name, ZIBS_MAX_NAME_BYTES);
		binary->name = name;
		id = zibs_take_sized(&codec->in);
		binary->build_id_size = MIN(id.left, ZIBS_BUILD_ID_MAX);
		zibs_take_copy(&id, binary->build_id, binary->build_id_size);
	}
	NUMBER(codec, binary->kernel);
	NUMBER(codec, binary->inode);
	NUMBER(codec, binary->file_size);
	NUMBER(codec, binary->mtime_ns);
	if (codec->out || codec->in.left)
		NUMBER(codec, binary->shared);
}

static void code_sideband(struct codec *codec, struct zibs_sideband *sideband, char *name)
{
	NUMBER(codec, sideband->time_ns);
	NUMBER(codec, sideband->pid);
	NUMBER(codec, sideband->tid);
	if (sideband->kind == ZIBS_SIDEBAND_MAP) {
		NUMBER(codec, sideband->map.start);
		NUMBER(codec, sideband->map.size);
		NUMBER(codec, sideband->map.offset);
		NUMBER(codec, sideband->map.executable);
		code_binary(codec, &sideband->map.binary, name);
	} else if (sideband->kind == ZIBS_SIDEBAND_FORK) {
		NUMBER(codec, sideband->fork.parent_pid);
		NUMBER(codec, sideband->fork.parent_tid);
	} else if (sideband->kind == ZIBS_SIDEBAND_LOSS) {
		NUMBER(codec, sideband->loss.end_ns);
	} else {
		STRING(codec, sideband->comm);
	}
}

static void code_gap(struct codec *codec, struct zibs_gap *gap)
{
	NUMBER(codec, gap->event);
	NUMBER(codec, gap->cpu);
	NUMBER(codec, gap->cause);
	NUMBER(codec, gap->start_ns);
	NUMBER(codec, gap->end_ns);
}

static void code_cpu_totals(struct codec *codec, struct zibs_cpu_totals *cpu)
{
	struct zibs_unit_totals *totals = &cpu->totals;

	_Static_assert(ZIBS_CAUSE_SLOTS == 12, "the format has twelve");
	NUMBER(codec, cpu->event);
	NUMBER(codec, cpu->cpu);
	OPTIONAL(codec, totals->delivered);
	OPTIONAL(codec, totals->filtered);
	OPTIONAL(codec, totals->nmi_ns);
	OPTIONAL(codec, totals->nmi_ns_others);
	OPTIONAL(codec, totals->empty_nmis);
	for (size_t cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++) {
		OPTIONAL(codec, totals->lost[cause]);
		OPTIONAL(codec, totals->gaps[cause]);
		OPTIONAL(codec, totals->gap_ns[cause]);
	}
}

static void code_run_totals(struct codec *codec, struct zibs_run_totals *totals)
{
	NUMBER(codec, totals->start_ns);
	NUMBER(codec, totals->end_ns);
	OPTIONAL(codec, totals->sideband_lost);
}

static struct codec begin_record(struct zibs_buffer *out, unsigned int type)
{
	zibs_put_varint(out, type);
	return (struct codec){ .out = out, .start = out->size };
}

/* Works on a copy, since a code function stores what it has put. */
#define PUT_RECORD(out, type, code, value, ...)                \
	do {                                                   \
		struct codec record = begin_record(out, type); \
		__auto_type copy = (value);                    \
                                                               \
		code(&record, &copy, ##__VA_ARGS__);           \
		zibs_put_size_at(out, record.start);           \
	} while (0)

static void put_topology(struct zibs_buffer *out, const struct zibs_topology *topology)
{
	struct codec codec = begin_record(out, RECORD_TOPOLOGY);

	zibs_put_varint(out, topology->count);
	for (size_t i = 0; i < topology->count; i++) {
		struct zibs_cpu_place place = topology->places[i];

		code_place(&codec, &place);
	}
	zibs_put_size_at(out, codec.start);
}

void zibs_put_description(struct zibs_buffer *out, const struct zibs_recording *recording)
{
	PUT_RECORD(out, RECORD_HOST, code_host, *recording);
	PUT_RECORD(out, RECORD_CPUID, code_cpuid, recording->cpu.id);
	put_topology(out, &recording->topology);
	for (size_t i = 0; i < recording->event_count; i++)
		PUT_RECORD(out, RECORD_EVENT, code_event, recording->events[i]);
}

void zibs_put_sideband(struct zibs_buffer *out, const struct zibs_sideband *sideband)
{
	bool loss = sideband->kind == ZIBS_SIDEBAND_LOSS;

	PUT_RECORD(out, loss ? RECORD_LOSS : RECORD_MAP + sideband->kind, code_sideband, *sideband,
		   NULL);
}

void zibs_put_gap(struct zibs_buffer *out, const struct zibs_gap *gap)
{
	PUT_RECORD(out, RECORD_GAP, code_gap, *gap);
}

void zibs_put_cpu_totals(struct zibs_buffer *out, const struct zibs_cpu_totals *totals)
{
	PUT_RECORD(out, RECORD_CPU_TOTALS, code_cpu_totals, *totals);
}

void zibs_put_run_totals(struct zibs_buffer *out, const struct zibs_run_totals *totals)
{
	PUT_RECORD(out, RECORD_RUN_TOTALS, code_run_totals, *totals);
}

static int take_topology(struct codec *codec, struct zibs_topology *topology)
{
	uint64_t count = zibs_take_varint(&codec->in);

	if (count > ZIBS_MAX_CPUS)
		return -E2BIG;
	if (topology->places)
		return -EBADMSG;
	topology->places = calloc(count + 1, sizeof(*topology->places));
	if (!topology->places)
		return -ENOMEM;
	topology->count = count;
	for (size_t i = 0; i < count; i++)
		code_place(codec, &topology->places[i]);
	return 0;
}

static int take_event(struct codec *codec, struct zibs_recording *recording, size_t *capacity)
{
	struct zibs_event event = { .recording = recording, .index = recording->event_count };

	if (event.index == ZIBS_MAX_EVENTS)
		return -E2BIG;
	if (zibs_array_reserve(&recording->events, capacity, event.index + 1, sizeof(event)))
		return -ENOMEM;
	code_event(codec, &event);
	recording->events[recording->event_count++] = event;
	return 0;
}

int zibs_take_description(struct zibs_bytes in, struct zibs_recording *recording)
{
	struct zibs_cpuid id = {};
	size_t capacity = 0;
	int ret = 0;

	while (in.left && !ret) {
		uint64_t type = zibs_take_varint(&in);
		struct codec codec = { .in = zibs_take_sized(&in) };

		if (type == RECORD_HOST)
			code_host(&codec, recording);
		else if (type == RECORD_CPUID)
			code_cpuid(&codec, &id);
		else if (type == RECORD_TOPOLOGY)
			ret = take_topology(&codec, &recording->topology);
		else if (type == RECORD_EVENT)
			ret = take_event(&codec, recording, &capacity);
		if (codec.in.bad)
			return -EBADMSG;
	}
	zibs_cpu_init(&recording->cpu, &id);
	return ret || recording->event_count ? ret : -EBADMSG;
}

static int take_record(struct codec *codec, uint64_t type, const struct zibs_sink *sink)
{
	if ((type >= RECORD_MAP && type <= RECORD_COMM) || type == RECORD_LOSS) {
		struct zibs_sideband sideband = { .kind = type == RECORD_LOSS ? ZIBS_SIDEBAND_LOSS :
										type - RECORD_MAP };
		char name[ZIBS_MAX_NAME_BYTES];

		code_sideband(codec, &sideband, name);
		return codec->in.bad ? -EBADMSG : sink->sideband(&sideband, sink->arg);
	}
	if (type == RECORD_GAP && sink->gap) {
		struct zibs_gap gap = {};

		code_gap(codec, &gap);
		return codec->in.bad ? -EBADMSG : sink->gap(&gap, sink->arg);
	}
	if (type == RECORD_CPU_TOTALS && sink->cpu_totals) {
		struct zibs_cpu_totals totals = {};

		code_cpu_totals(codec, &totals);
		return codec->in.bad ? -EBADMSG : sink->cpu_totals(&totals, sink->arg);
	}
	if (type == RECORD_RUN_TOTALS && sink->run_totals) {
		struct zibs_run_totals totals = {};

		code_run_totals(codec, &totals);
		return codec->in.bad ? -EBADMSG : sink->run_totals(&totals, sink->arg);
	}
	return codec->in.bad ? -EBADMSG : 0;
}

int zibs_take_records(struct zibs_bytes in, const struct zibs_sink *sink)
{
	int ret = 0;

	while (in.left && !ret) {
		uint64_t type = zibs_take_varint(&in);
		struct codec codec = { .in = zibs_take_sized(&in) };

		ret = take_record(&codec, type, sink);
	}
	return ret;
}
