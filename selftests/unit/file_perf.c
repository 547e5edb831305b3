// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data out and in again, and the forms of it that zibs does not write. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>

#include "lib/decode/decode.h"
#include "lib/file/loader.h"
#include "lib/perfdata/describe.h"
#include "support/ibs.h"
#include "support/perf_files.h"
#include "support/recordings.h"

#define SAMPLE(array, i) (&g_array_index(array, struct zibs_sample, i))

static GBytes *make_recording(size_t samples)
{
	struct draft draft;

	draft_begin(&draft);
	draft_fill(&draft, 2, samples / 2);
	return draft_end(&draft);
}

static void assert_placed(struct zibs_reader *reader, const struct zibs_sample *sample)
{
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	struct zibs_location location;
	struct zibs_cursor *cursor;

	assert_int_equal(zibs_cursor_create(reader, &cursor), 0);
	assert_true(zibs_cursor_locate(cursor, sample, sample->ip, &location));
	assert_int_equal(location.offset, sample->ip - DRAFT_TEXT + 4096);
	assert_string_equal(summary->binaries[location.binary].name, "/bin/program");
	assert_int_equal(summary->binaries[location.binary].build_id[1], 0xcd);
	assert_string_equal(zibs_cursor_comm(cursor, sample), "program");
	zibs_cursor_destroy(cursor);
}

/* Frees @exported. */
static void assert_same_recording(GBytes *recording, GBytes *exported)
{
	struct zibs_reader *ours = must_open(recording), *theirs = must_open(exported);
	const struct zibs_recording *described = zibs_reader_recording(theirs);
	g_autoptr(GArray) expected = all_samples(ours);
	g_autoptr(GArray) got = all_samples(theirs);
	uint64_t lost;

	assert_true(zibs_reader_complete(theirs));
	assert_int_equal(got->len, expected->len);
	for (size_t i = 0; i < got->len; i++)
		assert_same_sample(SAMPLE(got, i), SAMPLE(expected, i));
	assert_placed(theirs, SAMPLE(got, 0));
	assert_true(zibs_reader_total(theirs, ZIBS_TOTAL_LOST, &lost) && lost == 8);
	assert_int_equal(described->cpu.ibs_caps, zibs_reader_cpu(ours)->ibs_caps);
	assert_int_equal(described->topology.places[2].node, 1);
	assert_int_equal(described->events[DRAFT_OP].flags, ZIBS_SAMPLER_OP);
	assert_int_equal(described->events[DRAFT_FETCH].kind, ZIBS_EVENT_FETCH);
	zibs_reader_close(ours);
	zibs_reader_close(theirs);
	g_bytes_unref(exported);
}

static void every_form_gives_the_samples_back(void **state)
{
	g_autoptr(GBytes) recording = make_recording(20000);
	g_autoptr(GBytes) stream = perf_file_export(recording, PERF_AS_STREAM);

	assert_same_recording(recording, perf_file_export(recording, PERF_AS_FILE));
	assert_same_recording(recording, g_bytes_ref(stream));
	assert_same_recording(recording, perf_file_compress(stream, PERF_TOOL_COMPRESSED, 60001));
	assert_same_recording(recording, perf_file_compress(stream, PERF_TOOL_COMPRESSED2, 333));
}

static void a_lost_address_is_hidden_once_for_each_mapping(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	g_autoptr(GBytes) recording = NULL, exported = NULL;
	struct zibs_sideband record;
	struct zibs_reader *reader;
	struct draft draft;
	size_t holes = 0;

	draft_begin(&draft);
	for (uint64_t time_ns = 100; time_ns <= 200; time_ns += 100) {
		draft_sideband(
			&draft,
			&(struct zibs_sideband){
				ZIBS_SIDEBAND_MAP, time_ns, DRAFT_PID, DRAFT_PID,
				.map = { 0x10000, 0x1000, 0, true, { .name = "/lib/one.so" } } });
		draft_sideband(&draft,
			       &(struct zibs_sideband){ ZIBS_SIDEBAND_LOSS, time_ns + 1, DRAFT_PID,
							DRAFT_PID, .loss = { time_ns + 1 } });
		for (uint64_t i = 2; i < 50; i++) {
			struct zibs_sample sample = draft_likely_sample(&draft, rand, time_ns + i);

			sample.ip = 0x10010;
			draft_sample(&draft, &sample);
		}
	}
	recording = draft_end(&draft);
	exported = perf_file_export(recording, PERF_AS_FILE);
	reader = must_open(exported);
	for (size_t i = 0; zibs_timeline_get(&reader->timeline, i, UINT64_MAX, &record); i++)
		holes += record.kind == ZIBS_SIDEBAND_MAP && record.map.start == 0x10010;
	assert_int_equal(holes, 2);
	zibs_reader_close(reader);
}

/* Return: the number of samples, or -1 if it is refused. */
static long count_in_incomplete(const void *data, size_t size)
{
	g_autoptr(GArray) samples = NULL;
	struct zibs_reader *reader;

	if (open_bytes(data, size, &reader, NULL))
		return -1;
	assert_false(zibs_reader_complete(reader));
	samples = all_samples(reader);
	zibs_reader_close(reader);
	return samples->len;
}

static void a_cut_file_gives_what_it_has(void **state)
{
	g_autoptr(GBytes) recording = make_recording(10);
	g_autoptr(GBytes) file = perf_file_export(recording, PERF_AS_FILE);
	size_t size = g_bytes_get_size(file);
	g_autofree struct perf_file_header *data = g_memdup2(g_bytes_get_data(file, NULL), size);
	long before = -1;

	for (size_t cut = 0; cut < size; cut++) {
		long count = count_in_incomplete(data, cut);

		assert_true(count == before || count == before + 1);
		before = count;
	}
	assert_int_equal(before, 10);
	/* As a perf that was killed leaves it. */
	size = data->data.offset + data->data.size;
	data->data.size = 0;
	assert_int_equal(count_in_incomplete(data, size), 10);
}

static void fields_are_found_behind_all_others(void **state)
{
	g_autoptr(GBytes) file = perf_file_with_every_field();
	struct zibs_reader *reader = must_open(file);
	const struct zibs_summary *summary = zibs_reader_summary(reader);
	g_autoptr(GArray) samples = all_samples(reader);

	assert_int_equal(samples->len, 1);
	ibs_assert_fields(SAMPLE(samples, 0),
			  "ip=0x401000 pid=7 tid=8 time=1000 cpu=3 period=5000 data_addr=0xda7a "
			  "weight=321 load=1 level=l1 phys_addr=0xfeed000 page_size=2097152",
			  "every field");
	/* perf tells of one loss twice. */
	assert_int_equal(zibs_reader_event_total(reader, 0, ZIBS_TOTAL_LOST), 7);
	assert_int_equal(summary->gap_count, 1);
	assert_int_equal(summary->gaps->cpu, 3);
	assert_int_equal(summary->totals->gap_ns[ZIBS_GAP_THROTTLE], 30);
	zibs_reader_close(reader);
}

static void without_times_the_order_of_records_counts(void **state)
{
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE_VER0,
					.sample_period = 10,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID };
	g_autoptr(GArray) samples = NULL;
	g_autoptr(GBytes) file = NULL;
	struct zibs_location location;
	struct zibs_buffer out = {};
	struct zibs_reader *reader;
	struct zibs_cursor *cursor;

	perf_stream_begin(&out, &attr);
	for (uint64_t name = 'a'; name <= 'b'; name++) {
		PERF_STREAM_WORDS(&out, PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, 7, 4096, 4096, 0,
				  '/' | name << 8);
		PERF_STREAM_WORDS(&out, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, 4100, 7);
		PERF_STREAM_WORDS(&out, 200, 0, 0);
	}
	file = perf_stream_end(&out);
	reader = must_open(file);
	samples = all_samples(reader);
	assert_int_equal(zibs_reader_summary(reader)->unknown_records, 2);
	assert_int_equal(zibs_cursor_create(reader, &cursor), 0);
	for (uint32_t i = 0; i < 2; i++) {
		ibs_assert_fields(SAMPLE(samples, i), "time=- cpu=- period=10", "untimed");
		assert_true(zibs_cursor_locate(cursor, SAMPLE(samples, i), 4100, &location));
		assert_int_equal(location.binary, i);
	}
	zibs_cursor_destroy(cursor);
	zibs_reader_close(reader);
}

static void assert_source_agrees(const struct zibs_sample *sample)
{
	struct zibs_event event = { sample->event->recording, .kind = ZIBS_EVENT_OTHER };
	struct zibs_sample foreign = { .event = &event,
				       .reg_mask = 1 << ZIBS_FOREIGN_DATA_SRC,
				       .regs = { zibs_perf_data_source(sample) } };
	const enum zibs_field fields[] = { ZIBS_FIELD_LOAD, ZIBS_FIELD_LEVEL, ZIBS_FIELD_TLB };

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		g_autofree char *ours = ibs_field_text(sample, fields[i]);
		g_autofree char *theirs = ibs_field_text(&foreign, fields[i]);

		/* perf has no word for that level. */
		assert_string_equal(theirs, strcmp(ours, "peer-agent") ? ours : "-");
	}
}

static void data_sources_say_what_the_registers_say(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(3);

	for (const char *const *part = ibs_parts; *part; part++) {
		struct zibs_sample *sample = ibs_blank_sample(*part, ZIBS_EVENT_OP);

		for (int i = 0; i < 5000; i++) {
			ibs_randomise(sample, rand);
			assert_source_agrees(sample);
		}
		zibs_sample_destroy(sample);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_gives_the_samples_back),
		cmocka_unit_test(a_lost_address_is_hidden_once_for_each_mapping),
		cmocka_unit_test(a_cut_file_gives_what_it_has),
		cmocka_unit_test(fields_are_found_behind_all_others),
		cmocka_unit_test(without_times_the_order_of_records_counts),
		cmocka_unit_test(data_sources_say_what_the_registers_say),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
