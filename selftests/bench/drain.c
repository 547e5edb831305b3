// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The recorder's own code moves samples from rings to a compressed file. No machine with that many
 * CPUs is needed: the rings are plain memory, filled from a recording, with its stacks if any.
 *
 * bench-drain RECORDING       prints the samples that it drains from 256 rings in a second of CPU
 * time bench-drain RECORDING CPUS  prints the default rate for so many busy CPUs, the KiB of each
 * ring, the percentage of a CPU that draining takes, and the samples lost
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "../unit/support/rings.h"
#include "lib/file/reader.h"
#include "lib/file/stacks.h"
#include "lib/file/writer.h"
#include "lib/sampler/module.c" /* NOLINT(bugprone-suspicious-include): its rings are private */

#define RINGS 256
#define RING_BYTES (1 << 18)
#define ROUNDS 8
#define SIMULATED_NS (5 * NSEC_PER_SEC)
#define PAUSE_NS (100 * NSEC_PER_MSEC)

struct bench {
	struct module module;
	struct ring rings[RINGS];
	struct zibs_spill spills[RINGS];
	size_t samples;
	size_t bytes;
	const struct zibs_sink *sink;
	uint64_t spent_ns;
};

static void *put_stack(struct zibs_record_stack *record, const struct zibs_stack *stack)
{
	void *end = mempcpy(record->words, stack->frames,
			    (stack->kernel_count + stack->user_count) * sizeof(uint64_t));

	if (stack->regs) {
		end = mempcpy(end, stack->regs, ZIBS_STACK_USER_REGS * sizeof(uint64_t));
		end = mempcpy(end, stack->copy, stack->copy_bytes);
	}
	*record = (struct zibs_record_stack){
		{ ZIBS_RECORD_STACK, stack->flags, (char *)end - (char *)record },
		stack->kernel_count,
		stack->user_count,
		stack->regs ? ZIBS_STACK_USER_REGS : 0,
		stack->copy_bytes,
	};
	return end;
}

static int fill_next_ring(const struct zibs_sample *sample, void *arg)
{
	struct bench *bench = arg;
	struct zibs_ring_status *status =
		(void *)bench->rings[bench->samples % RINGS].mapped.status;
	struct zibs_record_sample *record =
		(void *)((char *)status + ZIBS_PAGE_BYTES + status->head);
	const struct zibs_stack *stack =
		sample->stack ?: &(struct zibs_stack){ .frames = sample->regs };
	bool stacks = bench->module.flags & ZIBS_SAMPLER_STACKS;
	size_t bytes = sizeof(*record);

	if (status->head + bytes + (stacks ? zibs_stack_size(stack) : 0) > RING_BYTES)
		return 1;
	*record = (struct zibs_record_sample){
		.header = { .type = ZIBS_RECORD_OP, .size = sizeof(*record) },
		.time_ns = sample->time_ns,
		.pid = sample->pid,
		.tid = sample->tid,
		.period = sample->period,
		.reg_mask = sample->reg_mask | 1U << ZIBS_OP_RIP,
	};
	memcpy(record->regs, sample->regs, sizeof(record->regs));
	record->regs[ZIBS_OP_RIP] = sample->ip; /* the timer's samples have no registers */
	if (stacks)
		bytes = (char *)put_stack((void *)(record + 1), stack) - (char *)record;
	status->head += bytes;
	bench->bytes += bytes;
	bench->samples++;
	return 0;
}

/* Return: the CPU time that it took to drain the ring from its start to @mark. */
static uint64_t drain_ring(struct bench *bench, struct ring *ring, uint64_t mark)
{
	uint64_t start_ns = zibs_thread_cpu_ns();

	ring->mapped.tail = 0;
	ring->mark = mark;
	if (pour_samples(&bench->module, ring, bench->sink))
		errx(EXIT_FAILURE, "the writer refused a sample");
	return zibs_thread_cpu_ns() - start_ns;
}

static uint64_t record_bytes(const struct ring *ring, uint64_t at)
{
	return ((const struct zibs_record_header *)zibs_ring_record(&ring->mapped, at))->size;
}

static uint64_t drain_samples(uint32_t cpu, uint64_t count, void *arg)
{
	struct bench *bench = arg;
	struct ring *ring = &bench->rings[cpu % RINGS];
	uint64_t before_ns = bench->spent_ns;

	ring->mapped.cpu = cpu;
	while (count) {
		uint64_t mark = 0;

		for (; count && mark < ring->mapped.status->head; count--) {
			mark += record_bytes(ring, mark);
			if (bench->module.flags & ZIBS_SAMPLER_STACKS)
				mark += record_bytes(ring, mark);
		}
		bench->spent_ns += drain_ring(bench, ring, mark);
	}
	return bench->spent_ns - before_ns;
}

static void measure_speed(struct bench *bench)
{
	for (int round = 0; round < ROUNDS; round++)
		for (struct ring *ring = bench->rings; ring < bench->rings + RINGS; ring++)
			bench->spent_ns += drain_ring(bench, ring, ring->mapped.status->head);
	printf("%.0f\n", 1e9 * ROUNDS * (double)bench->samples / (double)bench->spent_ns);
}

static void simulate(struct bench *bench, uint32_t cpus)
{
	struct zibs_sampler_opts opts = { .flags = bench->module.flags };
	static struct zibs_plan plan;
	size_t ring_bytes;
	uint64_t lost;

	if (!cpus || plan_for(&plan, default_limits(cpus), opts))
		errx(EXIT_FAILURE, "there is no plan for %u CPUs", cpus);
	ring_bytes = zibs_budget_module_rings(&plan);
	lost = simulate_rings(&(struct simulation){ cpus, plan.events[0].rate_hz,
						    ring_bytes * bench->samples / bench->bytes,
						    SIMULATED_NS, PAUSE_NS, drain_samples, bench });
	printf("%u %zu %f %" PRIu64 "\n", plan.events[0].rate_hz, ring_bytes >> 10,
	       100.0 * (double)bench->spent_ns / SIMULATED_NS, lost);
}

int main(int argc, char **argv)
{
	struct zibs_error error = { "usage: bench-drain RECORDING [CPUS]", "" };
	static struct zibs_ring_tail shared_tail;
	struct zibs_recording recording;
	struct zibs_reader *reader;
	struct zibs_writer *writer;
	static struct bench bench;
	struct zibs_event event;

	if (argc < 2 || argc > 3 || zibs_reader_open(argv[1], &reader, &error))
		errx(EXIT_FAILURE, "%s", error.cause);
	recording = *zibs_reader_recording(reader);
	event = recording.events[0];
	event.kind = ZIBS_EVENT_OP;
	recording.events = bench.module.events[ZIBS_UNIT_OP] = &event;
	recording.event_count = 1;
	bench.module.flags = event.flags & ZIBS_STACK_FLAGS;
	for (uint32_t cpu = 0; cpu < RINGS; cpu++) {
		bench.rings[cpu].mapped =
			(struct zibs_ring){ .cpu = cpu,
					    .data_bytes = RING_BYTES,
					    .status = calloc(1, ZIBS_PAGE_BYTES + RING_BYTES),
					    .shared_tail = &shared_tail };
		bench.rings[cpu].spill = &bench.spills[cpu];
		if (zibs_spill_init(&bench.spills[cpu], &bench.rings[cpu].mapped, RING_BYTES))
			errx(EXIT_FAILURE, "no memory for the spills");
	}
	if (zibs_reader_read(reader, fill_next_ring, &bench, &error) < 0 ||
	    zibs_writer_create_bare(open("/dev/null", O_WRONLY), &recording, &writer, &error))
		errx(EXIT_FAILURE, "%s", error.cause);
	if (bench.samples < RINGS)
		errx(EXIT_FAILURE, "%s has too few samples for %d rings", argv[1], RINGS);
	bench.sink = zibs_writer_sink(writer);
	if (argc == 2)
		measure_speed(&bench);
	else
		simulate(&bench, strtoul(argv[2], NULL, 10));
	return 0;
}
