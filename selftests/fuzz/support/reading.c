// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/bytes.h"
#include "lib/perfdata/export.h"
#include "reading.h"

/* A few bytes can stand for many samples, which would only slow the search. */
#define MAX_SAMPLES 2000

struct tally {
	const struct zibs_summary *summary;
	struct zibs_resolver *resolver; /* NULL if the names are malformed */
	uint64_t count;
	uint64_t time_ns;
};

static int look_at(struct zibs_cursor *cursor, const struct zibs_sample *sample, void *arg)
{
	const char *comm = zibs_cursor_comm(cursor, sample);
	struct zibs_location location;
	struct tally *tally = arg;
	uint64_t value;

	g_assert(sample->time_ns >= tally->time_ns);
	g_assert(!comm || strlen(comm) < 16);
	if (zibs_cursor_locate(cursor, sample, sample->ip, &location))
		g_assert(location.binary < tally->summary->binary_count);
	if (tally->resolver) {
		const char *symbol =
			zibs_resolver_symbol(tally->resolver, sample, sample->ip, NULL);

		g_assert(!symbol || *symbol);
	}
	for (enum zibs_field field = 0; tally->count < 8 && zibs_field_info(field); field++)
		zibs_sample_get(sample, field, &value);
	tally->time_ns = sample->time_ns;
	return ++tally->count == MAX_SAMPLES;
}

static void read_samples(struct zibs_reader *reader)
{
	struct zibs_perf_export_opts opts = { .last_ns = UINT64_MAX };
	struct tally tally = { .summary = zibs_reader_summary(reader) };
	struct zibs_gap_info gap = { .size = sizeof(gap) };
	struct zibs_cursor *cursor;
	int sink;

	g_assert(tally.summary->complete == !*tally.summary->damage.cause);
	g_assert(!zibs_cursor_create(reader, &cursor));
	zibs_resolver_create(reader, &tally.resolver, NULL);
	for (size_t i = 0; zibs_reader_gap(reader, i, &gap); i++)
		g_assert(gap.event);
	if (!zibs_cursor_read_ordered(cursor, look_at, &tally, NULL)) {
		g_assert(tally.count == zibs_reader_sample_count(reader));
		sink = open("/dev/null", O_WRONLY);
		g_assert(!zibs_perf_export(reader, &opts, sink, NULL));
		close(sink);
	}
	zibs_resolver_destroy(tally.resolver);
	zibs_cursor_destroy(cursor);
}

void read_everything(const void *data, size_t size)
{
	int fd = memfd_create("input", 0);
	struct zibs_reader *reader = NULL;
	struct zibs_error err = {};

	g_assert(!zibs_write_all(fd, data, size));
	if (zibs_reader_open_fd(fd, "input", &reader, &err))
		g_assert(*err.cause && *err.remedy);
	else
		read_samples(reader);
	zibs_reader_close(reader);
	close(fd);
}
