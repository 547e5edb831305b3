// SPDX-License-Identifier: LGPL-2.1-or-later
/* hot_functions [FILE]: prints the functions of a recording that have the most samples. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for tdestroy() */
#endif
#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zibs.h>

#define ROWS 20

/* The library owns the strings. */
struct row {
	const char *event;
	const char *binary;
	const char *function;
	uint64_t samples;
};

struct profile {
	struct zibs_resolver *resolver;
	void *tree; /* finds a row by its strings */
	struct row **rows;
	size_t count;
};

static int compare_names(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return strcmp(a->function, b->function)	    ?:
		       strcmp(a->binary, b->binary) ?:
						      strcmp(a->event, b->event);
}

static int compare_samples(const void *left, const void *right)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;

	if (a->samples == b->samples)
		return compare_names(a, b);
	return a->samples > b->samples ? -1 : 1;
}

static int add_row(struct profile *profile, struct row first)
{
	struct row **rows = reallocarray(profile->rows, profile->count + 1, sizeof(struct row *));
	struct row *row;

	if (!rows)
		return -ENOMEM;
	profile->rows = rows;
	row = malloc(sizeof(*row));
	if (!row)
		return -ENOMEM;
	*row = first;
	rows[profile->count++] = row;
	return tsearch(row, &profile->tree, compare_names) ? 0 : -ENOMEM;
}

static int add_sample(const struct zibs_sample *sample, void *arg)
{
	struct row row = { zibs_sample_event(sample), "[unknown]", "[unknown]", 1 }, **found;
	struct profile *profile = arg;
	uint64_t ip;

	if (zibs_sample_get(sample, ZIBS_FIELD_IP, &ip)) {
		const struct zibs_binary *binary =
			zibs_resolver_binary(profile->resolver, sample, ip, NULL);
		const char *function = zibs_resolver_symbol(profile->resolver, sample, ip, NULL);

		row.binary = binary ? zibs_binary_name(binary) : row.binary;
		row.function = function ? function : row.function;
	}
	found = tfind(&row, &profile->tree, compare_names);
	if (!found)
		return add_row(profile, row);
	(*found)->samples++;
	return 0;
}

static void print_table(struct profile *profile)
{
	if (profile->count)
		qsort(profile->rows, profile->count, sizeof(struct row *), compare_samples);
	printf("%8s  %-10s %-32s %s\n", "samples", "event", "function", "binary");
	for (size_t i = 0; i < profile->count && i < ROWS; i++) {
		const struct row *row = profile->rows[i];

		printf("%8" PRIu64 "  %-10s %-32s %s\n", row->samples, row->event, row->function,
		       row->binary);
	}
}

/* A table is only as good as the recording, so say what that lacks. */
static void print_caveats(const struct zibs_reader *reader)
{
	uint64_t total;

	if (zibs_reader_total(reader, ZIBS_TOTAL_LOST, &total) && total)
		fprintf(stderr, "samples lost: %" PRIu64 "\n", total);
	if (zibs_reader_total(reader, ZIBS_TOTAL_GAP_NS, &total) && total)
		fprintf(stderr, "not sampling: %.3f ms\n", (double)total / 1e6);
	if (!zibs_reader_complete(reader))
		fputs("the file was cut short or is damaged\n", stderr);
}

int main(int argc, char **argv)
{
	struct zibs_error err = { .cause = "out of memory" }; /* the one failure of add_sample() */
	struct zibs_reader *reader = NULL;
	struct profile profile = { 0 };
	bool failed = zibs_reader_open(argc > 1 ? argv[1] : "out.bin", &reader, &err) ||
		      zibs_resolver_create(reader, &profile.resolver, &err) ||
		      zibs_reader_read(reader, add_sample, &profile, &err);

	if (failed) {
		fprintf(stderr, "%s\n%s\n", err.cause, err.remedy);
	} else {
		print_table(&profile);
		print_caveats(reader);
	}
	tdestroy(profile.tree, free);
	free(profile.rows);
	zibs_resolver_destroy(profile.resolver);
	zibs_reader_close(reader);
	return failed;
}
