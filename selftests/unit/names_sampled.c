// SPDX-License-Identifier: GPL-2.0-or-later
/* Names from the addresses that were noted on the way equal those from reading the samples back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/sampler/build_id.h"
#include "record/names.h"
#include "support/recordings.h"

struct story {
	uint32_t pids;	  /* in which the samples lie, in turn */
	uint32_t samples; /* one a nanosecond */
	uint32_t spread;  /* distinct addresses */
	uint32_t remaps;  /* another part of the binary takes the place so often, or never */
};

/* This program, which has many functions. */
static void map_self(struct draft *draft, uint32_t pid, uint64_t time_ns, uint64_t offset)
{
	g_autofree char *path = g_file_read_link("/proc/self/exe", NULL);
	struct zibs_sideband map = {
		.kind = ZIBS_SIDEBAND_MAP,
		.time_ns = time_ns,
		.pid = pid,
		.tid = pid,
		.map = { DRAFT_TEXT, 1 << 24, offset, true, { .name = path } },
	};
	int fd = open(path, O_RDONLY);

	zibs_build_id_from_file(&map.map.binary, fd);
	close(fd);
	draft_sideband(draft, &map);
}

static GBytes *names_of(const struct story *story, bool noted)
{
	g_autoptr(GBytes) file = NULL;
	struct zibs_reader *reader;
	struct sampled *sampled;
	struct draft draft;
	const void *data;
	GBytes *names;
	size_t size = 0;

	draft_begin(&draft);
	sampled = noted ? sampled_create(draft.writer) : NULL;
	for (uint32_t pid = 1; pid <= story->pids; pid++)
		map_self(&draft, pid, 0, 0);
	for (uint32_t at = 0; at < story->samples; at++) {
		if (story->remaps && at % story->remaps == 0)
			map_self(&draft, 1, at + 1, at / story->remaps % 2 * 0x5000);
		draft_sample(&draft, &(struct zibs_sample){
					     .event = draft.events,
					     .time_ns = at + 1,
					     .pid = 1 + at / story->spread % story->pids,
					     .ip = DRAFT_TEXT + 0x10000 + at % story->spread * 259,
				     });
	}
	assert_int_equal(zibs_writer_finish(draft.writer, NULL), 0);
	assert_int_equal(
		names_attach(draft.writer, draft.fd, &(struct naming){ .sampled = sampled }, NULL),
		0);
	zibs_writer_destroy(draft.writer);
	sampled_destroy(sampled);
	file = bytes_of_fd(draft.fd);
	close(draft.fd);
	reader = must_open(file);
	data = zibs_reader_attachment(reader, ZIBS_ATTACHMENT_NAMES, &size);
	names = g_bytes_new(data, size);
	zibs_reader_close(reader);
	return names;
}

static void assert_same_names(struct story story)
{
	g_autoptr(GBytes) noted = names_of(&story, true);
	g_autoptr(GBytes) read_back = names_of(&story, false);

	assert_true(g_bytes_get_size(read_back) > 200);
	assert_true(g_bytes_equal(noted, read_back));
}

static void steady_mappings(void **state)
{
	assert_same_names((struct story){ .pids = 3, .samples = 1000, .spread = 50 });
}

/* The first and the last sample at each address meet the same mapping; those between do not. */
static void a_library_that_goes_and_returns(void **state)
{
	assert_same_names((struct story){ .pids = 1, .samples = 150, .spread = 50, .remaps = 50 });
}

static void more_addresses_than_are_noted(void **state)
{
	assert_same_names((struct story){ .pids = 1, .samples = 40000, .spread = 40000 });
}

static bool always(void *arg)
{
	return true;
}

static void a_cancelled_search_leaves_every_sample(void **state)
{
	g_autoptr(GBytes) file = NULL;
	struct zibs_reader *reader;
	struct draft draft;
	uint64_t samples;
	size_t size;

	draft_begin(&draft);
	map_self(&draft, 1, 0, 0);
	draft_sample(&draft, &(struct zibs_sample){ .event = draft.events,
						    .time_ns = 1,
						    .pid = 1,
						    .ip = DRAFT_TEXT + 0x10000 });
	assert_int_equal(zibs_writer_finish(draft.writer, NULL), 0);
	assert_int_equal(names_attach(draft.writer, draft.fd,
				      &(struct naming){ .is_cancelled = always }, NULL),
			 -EINTR);
	zibs_writer_destroy(draft.writer);
	file = bytes_of_fd(draft.fd);
	close(draft.fd);
	reader = must_open(file);
	assert_true(zibs_reader_summary(reader)->complete);
	assert_true(zibs_reader_total(reader, ZIBS_TOTAL_SAMPLES, &samples) && samples == 1);
	assert_null(zibs_reader_attachment(reader, ZIBS_ATTACHMENT_NAMES, &size));
	zibs_reader_close(reader);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_mappings),
		cmocka_unit_test(a_library_that_goes_and_returns),
		cmocka_unit_test(more_addresses_than_are_noted),
		cmocka_unit_test(a_cancelled_search_leaves_every_sample),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
