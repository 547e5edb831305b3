// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/decode/decode.h"
#include "lib/file/writer.h"
#include "lib/sampler/build_id.h"
#include "lib/util.h"
#include "run/launcher.h"
#include "run/usage.h"
#include "support/synthetic.h"
#include "symbols/unwind/cfi.h"

#define PID 100
#define START_NS (1000 * NSEC_PER_SEC)
#define MAX_EVENTS 4
#define MAX_FRAMES 256
#define STACK_POINTER 0x7000000

struct synthesis {
	int fd;
	struct zibs_recording recording;
	struct zibs_event events[MAX_EVENTS];
	struct zibs_cpu_totals totals[MAX_EVENTS];
	struct zibs_writer *writer;
	GString *functions;
	uint64_t now_ns;
	uint64_t sideband_lost;
	struct job_place place;
	struct usage usage;
};

static void must(int status)
{
	g_assert_cmpint(status, ==, 0);
}

static const char *text_of(char **words, const char *name, const char *otherwise)
{
	const char *text = g_environ_getenv(words, name);

	return text ? text : otherwise;
}

static uint64_t number_of(char **words, const char *name, uint64_t otherwise)
{
	const char *text = text_of(words, name, NULL);

	return text ? g_ascii_strtoull(text, NULL, 0) : otherwise;
}

static int index_of(const char *const *names, const char *name)
{
	int index = 0;

	while (names[index] && strcmp(names[index], name) != 0)
		index++;
	g_assert_nonnull(names[index]);
	return index;
}

static void set_machine(struct synthesis *s, char **words)
{
	static const char *const sources[] = { "auto", "module", "perf", "timer", NULL };
	struct zibs_cpu *cpu;

	must(zibs_cpu_from_name(text_of(words, "cpu", "zen4"), &cpu, NULL));
	s->recording.cpu = *cpu;
	s->recording.source = index_of(sources, text_of(words, "source", "module"));
	g_strlcpy(s->recording.target, text_of(words, "target", ""), sizeof(s->recording.target));
	s->place.rank = number_of(words, "rank", ZIBS_UNKNOWN);
	s->place.ranks = number_of(words, "ranks", ZIBS_UNKNOWN);
	s->usage = (struct usage){ number_of(words, "cpu_ns", ZIBS_UNKNOWN),
				   number_of(words, "status", ZIBS_UNKNOWN) };
	zibs_cpu_destroy(cpu);
}

static void add_event(struct synthesis *s, char **words)
{
	static const char *const kinds[] = { "op", "fetch", "timer", "other", NULL };
	static const char *const names[] = { "ibs_op", "ibs_fetch", "cpu-clock", "cycles" };
	uint32_t index = s->recording.event_count++;
	int kind = index_of(kinds, text_of(words, "kind", "op"));

	g_assert(index < MAX_EVENTS && !s->writer);
	s->events[index] = (struct zibs_event){
		.recording = &s->recording,
		.index = index,
		.kind = kind,
		.flags = number_of(words, "flags", 0) |
			 (number_of(words, "stacks", 0) ? ZIBS_SAMPLER_STACKS : 0) |
			 (number_of(words, "beside", 0) ? ZIBS_EVENT_BESIDE : 0),
		.period = number_of(words, "period", 1000),
		.min_latency_cycles = number_of(words, "latency", 0),
	};
	g_strlcpy(s->events[index].name, text_of(words, "name", names[kind]),
		  sizeof(s->events[index].name));
	s->totals[index].event = index;
}

static const struct zibs_sink *sink_of(struct synthesis *s)
{
	const struct zibs_sideband before[] = {
		{ .kind = ZIBS_SIDEBAND_COMM, .pid = PID, .tid = PID, .comm = "synth" },
		{ .kind = ZIBS_SIDEBAND_MAP,
		  .pid = PID,
		  .tid = PID,
		  .map = { 0x1000, 0xff000, 0x1000, true, { .name = "[jit:100]" } } },
	};
	const struct zibs_sink *sink;

	if (s->writer)
		return zibs_writer_sink(s->writer);
	must(zibs_writer_create_bare(s->fd, &s->recording, &s->writer, NULL));
	sink = zibs_writer_sink(s->writer);
	for (size_t i = 0; i < ARRAY_SIZE(before); i++)
		must(sink->sideband(&before[i], sink->arg));
	return sink;
}

static void set_registers(struct zibs_sample *sample, char **words)
{
	bool fetch = sample->event->kind == ZIBS_EVENT_FETCH;
	enum zibs_field first = fetch ? ZIBS_FIELD_FETCH_CTL : ZIBS_FIELD_OP_CTL;
	unsigned int count = fetch ? ZIBS_FETCH_EXTD_CTL + 1 : ZIBS_RECORD_REGS;

	sample->regs[fetch ? ZIBS_FETCH_LIN_ADDR : ZIBS_OP_RIP] = sample->ip;
	sample->reg_mask = (1U << count) - 1;
	for (unsigned int i = 0; i < count; i++) {
		const char *name = zibs_field_info(first + i)->name;

		sample->regs[i] = number_of(words, name, sample->regs[i]);
	}
	zibs_sample_derive_ip(sample);
}

static void set_foreign_values(struct zibs_sample *sample, char **words)
{
	static const char *const names[] = { "data_src", "addr", "phys_addr", "weight" };

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++) {
		sample->regs[i] = number_of(words, names[i], 0);
		sample->reg_mask |= !!text_of(words, names[i], NULL) << i;
	}
}

static uint16_t parse_frames(const char *list, uint64_t *frames)
{
	g_auto(GStrv) items = g_strsplit(list, ",", MAX_FRAMES / 3);
	uint16_t count = 0;

	for (; items[count]; count++)
		frames[count] = g_ascii_strtoull(items[count], NULL, 0);
	return count;
}

static void set_stack(struct zibs_sample *sample, char **words, struct zibs_stack *stack,
		      uint64_t *frames)
{
	*stack = (struct zibs_stack){ .frames = frames, .flags = number_of(words, "cut", 0) };
	stack->kernel_count = parse_frames(text_of(words, "kernel_stack", ""), frames);
	frames += stack->kernel_count;
	if (text_of(words, "stack", NULL))
		frames[stack->user_count++] = number_of(words, "interrupt", sample->ip);
	stack->user_count += parse_frames(text_of(words, "stack", ""), frames + 1);
	if (text_of(words, "copy", NULL)) {
		uint64_t *regs = memset(frames, 0, ZIBS_STACK_USER_REGS * sizeof(*regs));

		regs[CFI_BP] = regs[CFI_SP] = STACK_POINTER;
		regs[CFI_IP] = number_of(words, "interrupt", sample->ip);
		stack->regs = regs;
		stack->copy = (const uint8_t *)(regs + ZIBS_STACK_USER_REGS);
		stack->copy_bytes = sizeof(*regs) * parse_frames(text_of(words, "copy", ""),
								 regs + ZIBS_STACK_USER_REGS);
	}
	sample->stack = stack->kernel_count || stack->user_count || stack->regs ? stack : NULL;
	g_assert(sample->event->flags & ZIBS_SAMPLER_STACKS || !sample->stack);
}

static void add_samples(struct synthesis *s, char **words)
{
	const struct zibs_sink *sink = sink_of(s);
	const struct zibs_event *event = &s->events[number_of(words, "event", 0)];
	struct zibs_sample sample = {
		.event = event,
		.ip = number_of(words, "ip", 0x1000),
		.period = number_of(words, "period", event->period),
		.cpu = number_of(words, "cpu", 0),
		.pid = number_of(words, "pid", PID),
		.tid = number_of(words, "tid", number_of(words, "pid", PID)),
		.flags = number_of(words, "flags", 0),
	};
	uint64_t stride = number_of(words, "stride", 0), frames[MAX_FRAMES];
	struct zibs_stack stack;

	set_stack(&sample, words, &stack, frames);
	if (event->kind == ZIBS_EVENT_OP || event->kind == ZIBS_EVENT_FETCH)
		set_registers(&sample, words);
	else if (event->kind == ZIBS_EVENT_OTHER)
		set_foreign_values(&sample, words);
	for (uint64_t left = number_of(words, "count", 1); left; left--) {
		sample.time_ns = s->now_ns;
		s->now_ns += NSEC_PER_MSEC;
		s->totals[event->index].totals.delivered++;
		must(sink->sample(&sample, sink->arg));
		sample.regs[ZIBS_OP_LIN_ADDR] += stride;
		if (sample.regs[ZIBS_OP_PHYS_ADDR])
			sample.regs[ZIBS_OP_PHYS_ADDR] += stride;
	}
}

static void add_function(struct synthesis *s, char **words)
{
	g_string_append_printf(s->functions, "%" PRIx64 " 100 %s\n", number_of(words, "at", 0x1000),
			       text_of(words, "name", "function"));
}

static void add_comm(struct synthesis *s, char **words)
{
	const struct zibs_sink *sink = sink_of(s);
	struct zibs_sideband comm = {
		.kind = ZIBS_SIDEBAND_COMM,
		.time_ns = s->now_ns,
		.pid = PID,
		.tid = number_of(words, "tid", PID),
	};

	g_strlcpy(comm.comm, text_of(words, "name", ""), sizeof(comm.comm));
	must(sink->sideband(&comm, sink->arg));
}

static void identify(struct zibs_binary *binary, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	must(fd < 0);
	if (!strcmp(binary->name, "[anon]"))
		binary->name = path;
	zibs_build_id_from_file(binary, fd);
	close(fd);
}

static void add_map(struct synthesis *s, char **words)
{
	const struct zibs_sink *sink = sink_of(s);
	struct zibs_sideband map = {
		.kind = ZIBS_SIDEBAND_MAP,
		.time_ns = s->now_ns,
		.pid = number_of(words, "pid", PID),
		.tid = number_of(words, "pid", PID),
		.map = { .start = number_of(words, "at", 0),
			 .size = number_of(words, "size", 0x1000),
			 .offset = number_of(words, "offset", 0),
			 .executable = number_of(words, "executable", 0),
			 .binary = { .name = text_of(words, "name", "[anon]"),
				     .shared = number_of(words, "shared", 0),
				     .inode = number_of(words, "inode", 0) } },
	};

	if (text_of(words, "file", NULL))
		identify(&map.map.binary, text_of(words, "file", NULL));
	map.map.binary.kernel = map.pid == ZIBS_KERNEL_PID;
	must(sink->sideband(&map, sink->arg));
}

static void add_lost(struct synthesis *s, char **words)
{
	s->totals[number_of(words, "event", 0)].totals.lost[number_of(words, "cause", 0)] =
		number_of(words, "count", 1);
}

static void add_lost_sideband(struct synthesis *s, char **words)
{
	const struct zibs_sink *sink = sink_of(s);
	struct zibs_sideband loss = { .kind = ZIBS_SIDEBAND_LOSS, .time_ns = s->now_ns };

	s->sideband_lost = number_of(words, "count", 1);
	s->now_ns += number_of(words, "ns", 0);
	loss.loss.end_ns = s->now_ns - 1;
	if (s->now_ns > loss.time_ns)
		must(sink->sideband(&loss, sink->arg));
}

static void add_gap(struct synthesis *s, char **words)
{
	uint64_t cause = number_of(words, "cause", 0);

	s->totals[0].totals.gaps[cause] = number_of(words, "count", 1);
	s->totals[0].totals.gap_ns[cause] = number_of(words, "ns", 0);
}

static void follow(struct synthesis *s, const char *line)
{
	static const char *const verbs[] = { "machine", "event", "samples", "function",
					     "comm",	"lost",	 "gap",	    "lost-sideband",
					     "map",	NULL };
	static void (*const actions[])(struct synthesis * s, char **words) = {
		set_machine, add_event, add_samples,	   add_function, add_comm,
		add_lost,    add_gap,	add_lost_sideband, add_map,
	};
	g_auto(GStrv) words = NULL;

	if (!line[strspn(line, " \t")])
		return;
	must(!g_shell_parse_argv(line, NULL, &words, NULL));
	actions[index_of(verbs, words[0])](s, words);
}

static void finish(struct synthesis *s)
{
	const struct zibs_sink *sink = sink_of(s);
	struct zibs_run_totals run = { .start_ns = START_NS,
				       .end_ns = s->now_ns,
				       .sideband_lost = s->sideband_lost };

	for (uint32_t i = 0; i < s->recording.event_count; i++)
		must(sink->cpu_totals(&s->totals[i], sink->arg));
	must(sink->run_totals(&run, sink->arg));
	job_place_write(s->writer, s->place);
	if (s->usage.exit_status != ZIBS_UNKNOWN || s->usage.cpu_ns != ZIBS_UNKNOWN)
		usage_write(s->writer, s->usage);
	must(zibs_writer_finish(s->writer, NULL));
	zibs_writer_destroy(s->writer);
	must(close(s->fd));
}

void synthetic_write(const char *path, const char *description)
{
	g_auto(GStrv) lines = g_strsplit(description, "\n", -1);
	g_autoptr(GString) functions = g_string_new(NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *map = g_build_filename(directory, "perf-100.map", NULL);
	struct synthesis s = {
		.fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
		.recording.events = s.events,
		.functions = functions,
		.now_ns = START_NS,
	};

	must(s.fd < 0);
	follow(&s, "machine");
	for (char **line = lines; *line; line++)
		follow(&s, *line);
	finish(&s);
	must(!g_file_set_contents(map, functions->str, -1, NULL));
}
