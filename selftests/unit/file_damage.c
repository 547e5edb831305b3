// SPDX-License-Identifier: GPL-2.0-or-later
/* Cut, flipped, shuffled, newer and oversized recordings, and a disk that fills. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/bytes.h"
#include "support/chunks.h"
#include "support/recordings.h"

#define SAMPLES 60
#define FIRST_RECORDS 1 /* the indices of chunks */
#define FIRST_SAMPLES 2

static GBytes *whole;
static struct zibs_error err;

static int make_whole(void **state)
{
	struct draft draft;

	draft_begin(&draft);
	draft_fill(&draft, 3, SAMPLES / 3);
	assert_int_equal(zibs_writer_finish(draft.writer, NULL), 0);
	assert_int_equal(zibs_writer_attach(draft.writer, ZIBS_ATTACHMENT_NAMES, "names", 5, NULL),
			 0);
	zibs_writer_destroy(draft.writer);
	whole = bytes_of_fd(draft.fd);
	return close(draft.fd);
}

/* Return: how many samples it gives, or -errno. */
static long count_samples(const void *data, size_t size, bool complete)
{
	g_autoptr(GArray) samples = NULL;
	struct zibs_reader *reader;
	uint64_t total;
	int ret = open_bytes(data, size, &reader, &err);

	if (ret)
		return ret;
	assert_int_equal(zibs_reader_complete(reader), complete);
	err = zibs_reader_summary(reader)->damage;
	samples = all_samples(reader);
	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_SAMPLES, &total) && total == samples->len);
	zibs_reader_close(reader);
	return samples->len;
}

static long count_joined(GArray *chunks, bool complete)
{
	g_autoptr(GBytes) bytes = chunks_join(chunks, ZIBS_FILE_MAJOR, ZIBS_FILE_MINOR + 1);

	return count_samples(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), complete);
}

static void assert_cause(const char *words)
{
	if (!strstr(err.cause, words) || !*err.remedy)
		fail_msg("'%s' lacks '%s' or a remedy", err.cause, words);
}

static void a_cut_at_any_byte_keeps_every_whole_chunk(void **state)
{
	g_autoptr(GArray) chunks = chunks_split(whole);
	const void *data = g_bytes_get_data(whole, NULL);
	size_t next = 0;
	long expected = 0;

	for (size_t size = 0; size < g_bytes_get_size(whole); size++) {
		long count = count_samples(data, size, false);

		if (size == CHUNK(chunks, next)->end)
			expected += CHUNK(chunks, next++)->header.count;
		assert_true(next ? count == expected : count < 0);
		assert_cause(size >= ZIBS_MAGIC_SIZE ? "cut" : "the file is");
	}
	assert_int_equal(count_samples(data, g_bytes_get_size(whole), true), SAMPLES);
}

static void a_flipped_byte_is_noticed_and_costs_only_its_chunk(void **state)
{
	g_autoptr(GArray) chunks = chunks_split(whole);
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);
	size_t size = g_bytes_get_size(whole), chunk = 0;
	g_autofree uint8_t *data = g_memdup2(g_bytes_get_data(whole, NULL), size);

	for (size_t at = 0; at < size; at++) {
		uint8_t flip = g_rand_int_range(rand, 1, 256);
		long count;

		chunk += at == CHUNK(chunks, chunk)->end;
		data[at] ^= flip;
		count = count_samples(data, size, false);
		data[at] ^= flip;
		if (chunk || (at >= ZIBS_MAGIC_SIZE && at < sizeof(struct zibs_file_header))) {
			assert_int_equal(count, SAMPLES - CHUNK(chunks, chunk)->header.count);
			assert_cause("damaged");
		} else {
			assert_int_equal(count, -EBADMSG);
		}
	}
}

static void missing_and_repeated_chunks_are_noticed(void **state)
{
	g_autoptr(GArray) chunks = chunks_split(whole);
	struct loose_chunk again = *CHUNK(chunks, FIRST_SAMPLES);

	g_byte_array_ref(again.payload);
	g_array_insert_val(chunks, FIRST_SAMPLES, again);
	assert_int_equal(count_joined(chunks, false), SAMPLES);
	g_array_remove_range(chunks, FIRST_SAMPLES, 2);
	assert_int_equal(count_joined(chunks, false), SAMPLES - again.header.count);
	assert_cause("missing");
}

static void a_second_recording_is_not_mixed_in(void **state)
{
	g_autoptr(GByteArray) both = g_byte_array_new();
	g_autoptr(GBytes) longer = NULL;
	struct draft draft;

	draft_begin(&draft);
	draft_fill(&draft, 9, 20);
	longer = draft_end(&draft);
	g_byte_array_append(both, g_bytes_get_data(whole, NULL), g_bytes_get_size(whole));
	g_byte_array_append(both, g_bytes_get_data(longer, NULL), g_bytes_get_size(longer));
	assert_int_equal(count_samples(both->data, both->len, false), SAMPLES);
}

static void a_newer_major_version_is_refused_by_name(void **state)
{
	g_autoptr(GArray) chunks = chunks_split(whole);
	g_autoptr(GBytes) bytes = chunks_join(chunks, 2, 3);

	assert_int_equal(
		count_samples(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), true),
		-EPROTONOSUPPORT);
	assert_cause("format version 2.3");
}

static void what_a_newer_minor_version_adds_is_skipped(void **state)
{
	static const uint8_t item[] = { 99, 3, 0xff, 0xff, 0xff }; /* a record or a stream */
	static const uint8_t longer_comm[] = { 8, 7, 0, 1, 1, 1, 'x', 0xff, 0xff };
	g_autoptr(GArray) chunks = chunks_split(whole);

	for (size_t i = 0; i <= FIRST_SAMPLES; i++) {
		if (i != FIRST_SAMPLES)
			chunk_decompress(CHUNK(chunks, i));
		g_byte_array_prepend(CHUNK(chunks, i)->payload, item, sizeof(item));
		if (i == FIRST_RECORDS)
			g_byte_array_append(CHUNK(chunks, i)->payload, longer_comm,
					    sizeof(longer_comm));
		if (i != FIRST_SAMPLES)
			chunk_compress(CHUNK(chunks, i));
	}
	CHUNK(chunks, chunks->len - 3)->header.kind = 99;
	CHUNK(chunks, chunks->len - 2)->header.subject = 99;
	assert_int_equal(count_joined(chunks, true), SAMPLES);
}

static void claims_past_a_limit_are_refused(void **state)
{
	static const uint8_t terabyte[] = { 0x28, 0xb5, 0x2f, 0xfd, 0xe0, 0, 0, 0, 0, 0, 1, 0, 0 };
	g_autoptr(GArray) many = chunks_split(whole);
	g_autoptr(GArray) large = chunks_split(whole);

	CHUNK(many, FIRST_SAMPLES)->header.count = ZIBS_MAX_BLOCK_SAMPLES + 1;
	assert_int_equal(count_joined(many, true), -E2BIG);
	assert_cause("65536 samples");
	g_byte_array_prepend(CHUNK(large, FIRST_RECORDS)->payload, terabyte, sizeof(terabyte));
	assert_int_equal(count_joined(large, true), -E2BIG);
}

static void limit_files_to(rlim_t bytes)
{
	struct rlimit limit;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &limit);
	limit.rlim_cur = MIN(bytes, limit.rlim_max);
	setrlimit(RLIMIT_FSIZE, &limit);
}

static long count_draft(struct draft *draft, bool complete)
{
	g_autoptr(GBytes) bytes = bytes_of_fd(draft->fd);

	return count_samples(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), complete);
}

static void a_full_disk_leaves_what_was_written(void **state)
{
	for (int finished = 0; finished < 2; finished++) {
		struct draft draft;
		int ret;

		draft_begin(&draft);
		draft_fill(&draft, 1, SAMPLES);
		assert_int_equal(finished ? zibs_writer_finish(draft.writer, NULL) : 0, 0);
		limit_files_to(zibs_writer_bytes(draft.writer) + 60);
		ret = zibs_writer_attach(draft.writer, ZIBS_ATTACHMENT_NAMES, "names", 5, &err);
		limit_files_to(RLIM_INFINITY);
		assert_int_equal(ret, -EFBIG);
		assert_cause("cannot write the recording");
		assert_true(zibs_writer_finish(draft.writer, NULL) < 0);
		assert_int_equal(count_draft(&draft, finished), SAMPLES);
		zibs_writer_destroy(draft.writer);
		close(draft.fd);
	}
}

static int pour_one(void *source, const struct zibs_sink *sink)
{
	struct draft *draft = source;

	return sink->sample(&(struct zibs_sample){ .event = draft->events }, sink->arg);
}

static void draining_writes_within_a_second(void **state)
{
	struct draft draft;

	draft_begin(&draft);
	zibs_writer_set_source(draft.writer, pour_one, &draft);
	assert_int_equal(zibs_writer_drain(draft.writer, NULL), 0);
	assert_int_equal(zibs_writer_drain(draft.writer, NULL), 0);
	usleep(510000);
	assert_int_equal(zibs_writer_drain(draft.writer, NULL), 0);
	assert_int_equal(count_draft(&draft, false), 3);
	g_bytes_unref(draft_end(&draft));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_chunk),
		cmocka_unit_test(a_flipped_byte_is_noticed_and_costs_only_its_chunk),
		cmocka_unit_test(missing_and_repeated_chunks_are_noticed),
		cmocka_unit_test(a_second_recording_is_not_mixed_in),
		cmocka_unit_test(a_newer_major_version_is_refused_by_name),
		cmocka_unit_test(what_a_newer_minor_version_adds_is_skipped),
		cmocka_unit_test(claims_past_a_limit_are_refused),
		cmocka_unit_test(a_full_disk_leaves_what_was_written),
		cmocka_unit_test(draining_writes_within_a_second),
	};

	return cmocka_run_group_tests(tests, make_whole, NULL);
}
