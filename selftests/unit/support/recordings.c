// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/bytes.h"
#include "support/recordings.h"

uint64_t random_u64(GRand *rand)
{
	uint64_t high = g_rand_int(rand);

	return high << 32 | g_rand_int(rand);
}

void draft_begin(struct draft *draft)
{
	struct zibs_cpuid id;

	zibs_cpuid_typical(&id, 0x19, 0x11);
	draft_begin_on(draft, &id);
}

void draft_begin_on(struct draft *draft, const struct zibs_cpuid *id)
{
	*draft = (struct draft){
		.fd = memfd_create("recording", 0),
		.recording = { .source = ZIBS_SOURCE_MODULE,
			       .topology = { 4, draft->places },
			       .hostname = "host",
			       .kernel_release = "6.12.0",
			       .zibs_version = "0.1",
			       .target = "program --flag",
			       .wall_offset_ns = 1700000000 * NSEC_PER_SEC,
			       .event_count = 2,
			       .events = draft->events },
		.events = { { &draft->recording, DRAFT_OP, ZIBS_EVENT_OP, "ibs_op", ZIBS_SAMPLER_OP,
			      65536, 0, 0 },
			    { &draft->recording, DRAFT_FETCH, ZIBS_EVENT_FETCH, "ibs_fetch",
			      ZIBS_SAMPLER_FETCH, 0, 4000, 0 } },
		.places = { { 0, 0, 0, 0 }, { 1, 0, 0, 0 }, { 2, 1, 1, 1 }, { -1, -1, -1, -1 } },
	};
	zibs_cpu_init(&draft->recording.cpu, id);
	assert_int_equal(
		zibs_writer_create_bare(draft->fd, &draft->recording, &draft->writer, NULL), 0);
	draft->sink = zibs_writer_sink(draft->writer);
}

void draft_sample(struct draft *draft, const struct zibs_sample *sample)
{
	assert_int_equal(draft->sink->sample(sample, draft->sink->arg), 0);
}

void draft_sideband(struct draft *draft, const struct zibs_sideband *sideband)
{
	assert_int_equal(draft->sink->sideband(sideband, draft->sink->arg), 0);
}

static void add_load(struct zibs_sample *sample, GRand *rand)
{
	uint64_t offset = 8ULL * g_rand_int_range(rand, 0, 1 << 20);

	sample->reg_mask |= 1 << ZIBS_OP_LIN_ADDR | 1 << ZIBS_OP_PHYS_ADDR;
	sample->regs[ZIBS_OP_DATA3] = 0x1060001;
	sample->regs[ZIBS_OP_LIN_ADDR] = 0x7f1200000000 + offset;
	sample->regs[ZIBS_OP_PHYS_ADDR] = 0x140000000 + (offset ^ (offset >> 3 & ~0xfffULL));
	if (g_rand_int_range(rand, 0, 8))
		return;
	sample->reg_mask |= 1 << ZIBS_OP_DATA2;
	sample->regs[ZIBS_OP_DATA2] = 3;
	sample->regs[ZIBS_OP_DATA3] |= 0x100080 | (uint64_t)g_rand_int_range(rand, 200, 900) << 32;
}

struct zibs_sample draft_likely_sample(struct draft *draft, GRand *rand, uint64_t time_ns)
{
	struct zibs_sample sample = { .event = &draft->events[!g_rand_int_range(rand, 0, 4)],
				      .time_ns = time_ns,
				      .ip = DRAFT_TEXT + g_rand_int_range(rand, 0, 65536),
				      .period = 65536,
				      .cpu = time_ns / 1000000 % 3,
				      .pid = DRAFT_PID,
				      .tid = DRAFT_PID };
	uint64_t cycles = g_rand_int_range(rand, 1, 60);

	if (sample.event->kind == ZIBS_EVENT_FETCH) {
		sample.reg_mask = 1 << ZIBS_FETCH_CTL | 1 << ZIBS_FETCH_LIN_ADDR;
		sample.regs[ZIBS_FETCH_CTL] = 0x0007000010001000 | cycles << 32;
		sample.regs[ZIBS_FETCH_LIN_ADDR] = sample.ip;
		return sample;
	}
	sample.reg_mask =
		1 << ZIBS_OP_CTL | 1 << ZIBS_OP_RIP | 1 << ZIBS_OP_DATA | 1 << ZIBS_OP_DATA3;
	sample.regs[ZIBS_OP_CTL] = 0xe1000 | (uint64_t)g_rand_int_range(rand, 0, 128) << 32;
	sample.regs[ZIBS_OP_RIP] = sample.ip;
	sample.regs[ZIBS_OP_DATA] = (cycles + 9) << 16 | cycles / 2;
	if (!g_rand_int_range(rand, 0, 3))
		add_load(&sample, rand);
	return sample;
}

static void add_totals(struct draft *draft, uint64_t round, uint64_t now_ns)
{
	struct zibs_gap gap = { DRAFT_OP, 1, ZIBS_GAP_THROTTLE, now_ns - 500, now_ns };
	struct zibs_run_totals run = { NSEC_PER_SEC, now_ns, 0 };

	for (uint32_t i = 0; i < 4; i++) {
		struct zibs_cpu_totals cpu = { i / 2, i % 2, { .filtered = 10 * round } };

		cpu.totals.lost[ZIBS_LOSS_RING_FULL] = round;
		assert_int_equal(draft->sink->cpu_totals(&cpu, draft->sink->arg), 0);
	}
	assert_int_equal(draft->sink->gap(&gap, draft->sink->arg), 0);
	assert_int_equal(draft->sink->run_totals(&run, draft->sink->arg), 0);
}

void draft_fill(struct draft *draft, size_t rounds, size_t samples)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct zibs_sideband exec = { ZIBS_SIDEBAND_EXEC, 1, DRAFT_PID, DRAFT_PID,
				      .comm = "program" };
	struct zibs_sideband map = { ZIBS_SIDEBAND_MAP, 2, DRAFT_PID, DRAFT_PID,
				     .map = { DRAFT_TEXT,
					      65536,
					      4096,
					      true,
					      { "/bin/program", false, 20, { 0xab, 0xcd } } } };
	uint64_t now_ns = NSEC_PER_SEC;

	draft_sideband(draft, &exec);
	draft_sideband(draft, &map);
	for (size_t round = 1; round <= rounds; round++) {
		for (size_t i = 0; i < samples; i++) {
			struct zibs_sample sample;

			now_ns += g_rand_int_range(rand, 20000, 40000);
			sample = draft_likely_sample(draft, rand, now_ns);
			draft_sample(draft, &sample);
		}
		add_totals(draft, round, now_ns);
		assert_int_equal(zibs_writer_flush(draft->writer, NULL), 0);
	}
}

uint64_t bytes_read_so_far(void)
{
	g_autofree char *counts = NULL;

	if (!g_file_get_contents("/proc/self/io", &counts, NULL, NULL)) {
		print_message("this kernel has no CONFIG_TASK_IO_ACCOUNTING\n");
		skip();
	}
	assert_true(g_str_has_prefix(counts, "rchar: "));
	return g_ascii_strtoull(counts + strlen("rchar: "), NULL, 10);
}

GBytes *bytes_of_fd(int fd)
{
	size_t size = lseek(fd, 0, SEEK_END);
	void *data = g_malloc(size);

	assert_int_equal(zibs_read_at(fd, data, size, 0), 0);
	return g_bytes_new_take(data, size);
}

GBytes *draft_end(struct draft *draft)
{
	GBytes *bytes;

	assert_int_equal(zibs_writer_finish(draft->writer, NULL), 0);
	zibs_writer_destroy(draft->writer);
	bytes = bytes_of_fd(draft->fd);
	close(draft->fd);
	return bytes;
}

int open_bytes(const void *data, size_t size, struct zibs_reader **reader, struct zibs_error *err)
{
	int fd = memfd_create("recording", 0), ret;

	assert_int_equal(zibs_write_all(fd, data, size), 0);
	ret = zibs_reader_open_fd(fd, "the file", reader, err);
	close(fd);
	return ret;
}

struct zibs_reader *must_open(GBytes *bytes)
{
	struct zibs_reader *reader = NULL;
	struct zibs_error err;

	if (open_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &reader, &err))
		fail_msg("%s", err.cause);
	return reader;
}

static int collect(const struct zibs_sample *sample, void *samples)
{
	g_array_append_vals(samples, sample, 1);
	return 0;
}

GArray *all_samples(struct zibs_reader *reader)
{
	GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct zibs_sample));

	assert_int_equal(zibs_reader_read(reader, collect, samples, NULL), 0);
	return samples;
}

void assert_same_sample(const struct zibs_sample *a, const struct zibs_sample *b)
{
	assert_int_equal(a->event->index, b->event->index);
	if (memcmp(&a->time_ns, &b->time_ns, sizeof(*a) - offsetof(struct zibs_sample, time_ns)))
		assert_memory_equal(&a->time_ns, &b->time_ns,
				    sizeof(*a) - offsetof(struct zibs_sample, time_ns));
}
