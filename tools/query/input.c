// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/rlimit.h"
#include "lib/file/loader.h"
#include "lib/util.h"
#include "query/input.h"
#include "query/payload_fields.h"
#include "run/targets.h"
#include "symbols/binary/bundle.h"

/* Return: a descriptor if @path is a file that starts as an archive does, else -1. */
static int open_if_archive(const char *path)
{
	int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0 || bundle_recognises(fd))
		return fd;
	close(fd);
	return -1;
}

/* Takes @archive. */
static int open_archived(int archive, struct input *input)
{
	struct zibs_error err = {};
	int fd = bundle_open(archive, input->name, &input->lookup.bundle, &err) ?:
			 bundle_unpack(input->lookup.bundle, MEMBER_RECORDING, &err);
	int failure = fd < 0 ? fd : zibs_reader_open_fd(fd, input->name, &input->reader, &err);

	close(archive);
	if (fd >= 0)
		close(fd);
	return failure ? fail_error(&err) : 0;
}

static int open_reader(const char *path, struct input *input)
{
	bool piped = !strcmp(path, "-");
	int archive = open_if_archive(piped ? "/dev/stdin" : path);
	struct zibs_error err;

	input->name = piped ? INPUT_PIPED_NAME : path;
	if (archive >= 0)
		return open_archived(archive, input);
	if (piped && isatty(STDIN_FILENO))
		return fail_usage("pipe a recording in, or name a file",
				  "standard input is a terminal");
	if (piped ? zibs_reader_open_fd(STDIN_FILENO, input->name, &input->reader, &err) :
		    zibs_reader_open(path, &input->reader, &err))
		return fail_error(&err);
	return 0;
}

/* Not read unasked, since an earlier and larger job may have left some of them. */
static bool has_only_ranks_files(void)
{
	return access(INPUT_DEFAULT, F_OK) && !access("out.0.bin", F_OK);
}

static void hide_arguments(struct input *input)
{
	struct zibs_recording *recording = &input->reader->recording;
	g_autofree char *shown = target_without_arguments(recording->target);

	input->arguments_hidden = g_strcmp0(shown, recording->target) != 0;
	g_strlcpy(recording->target, shown, sizeof(recording->target));
}

char *input_lost_sideband(const struct input *input)
{
	uint64_t lost = input->summary->run.sideband_lost;
	const char *names = input->summary->names_may_be_stale ?
				    "some names may be missing or wrong" :
				    "what they may have changed has no name";

	if (lost == ZIBS_UNKNOWN)
		return g_strdup_printf("may lack records of mappings and tasks, so %s", names);
	return lost ? g_strdup_printf("lost %" PRIu64 " records of mappings and tasks, so %s", lost,
				      names) :
		      NULL;
}

static int open_one(const struct input_options *options, size_t index, struct input *input)
{
	const struct zibs_run_totals *run;
	g_autofree char *lost = NULL;
	int status;

	*input = (struct input){ .lookup = options->lookup };
	if (!options->path_count && has_only_ranks_files())
		return fail("name those of a job's ranks, as in `zibs report out.*.bin`",
			    "there is no " INPUT_DEFAULT " here, but there is out.0.bin");
	status = open_reader(options->path_count ? options->paths[index] : INPUT_DEFAULT, input) ?:
			 check_spare_files();
	if (status)
		return status;
	if (options->hides_arguments)
		hide_arguments(input);
	input->recording = zibs_reader_recording(input->reader);
	input->summary = zibs_reader_summary(input->reader);
	payload_fields_add(input->recording);
	run = &input->summary->run;
	if (!run->end_ns &&
	    (options->time.from.unit != TIME_OPEN || options->time.to.unit != TIME_OPEN))
		return fail_usage("leave out --time, or record with `perf record -T`",
				  "%s holds no timestamps", input->name);
	if (!time_range_resolve(&options->time, run, &input->span))
		return fail_usage("give seconds from its start, as in --time 0,0.5",
				  "--time lies outside %s, which lasts %.3f s", input->name,
				  (double)run_length_ns(run) / NSEC_PER_SEC);
	if (!input->summary->complete && !options->no_warning)
		warning("%s is incomplete: %s", input->name, input->summary->damage.cause);
	lost = input_lost_sideband(input);
	if (lost && !options->no_warning)
		warning("%s %s", input->name, lost);
	if (input->summary->unknown_records)
		warning("%s has %" PRIu64
			" records of kinds that this zibs does not know; they are skipped",
			input->name, input->summary->unknown_records);
	return 0;
}

int input_open(const struct input_options *options, struct input *input)
{
	*input = (struct input){ 0 };
	if (options->path_count > 1)
		return fail_usage("run it once for each",
				  "this command reads one recording, not %zu", options->path_count);
	return open_one(options, 0, input);
}

void input_add_fields(const void *input_options)
{
	const struct input_options *options = input_options;
	const char *path = options->path_count ? options->paths[0] : INPUT_DEFAULT;
	int archive = open_if_archive(path);
	struct input input = { .name = path };

	if (archive >= 0)
		open_archived(archive, &input);
	else if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
		zibs_reader_open(path, &input.reader, NULL);
	if (input.reader)
		payload_fields_add(zibs_reader_recording(input.reader));
	input_close(&input);
}

void input_close(struct input *input)
{
	zibs_reader_close(input->reader);
	input->reader = NULL;
	g_clear_pointer(&input->lookup.bundle, bundle_close);
}

static void close_element(void *input)
{
	input_close(input);
}

int input_check_each_once(const char *const *paths, size_t count)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (size_t i = 0; i < count; i++) {
		const char *path = paths[i];
		struct stat file;

		if (!strcmp(path, "-") ? fstat(STDIN_FILENO, &file) : stat(path, &file))
			continue;
		if (!g_hash_table_add(seen, g_strdup_printf("%ju:%ju", (uintmax_t)file.st_dev,
							    (uintmax_t)file.st_ino)))
			return fail_usage("name each file once",
					  "%s was named twice, so it would count double", path);
	}
	return 0;
}

int input_open_all(const struct input_options *options, GArray **inputs)
{
	size_t count = MAX(options->path_count, 1);
	int status = input_check_each_once(options->paths, options->path_count);

	allow_many_files();
	*inputs = g_array_new(FALSE, TRUE, sizeof(struct input));
	g_array_set_clear_func(*inputs, close_element);
	g_array_set_size(*inputs, count);
	for (size_t i = 0; i < count && !status; i++)
		status = open_one(options, i, &g_array_index(*inputs, struct input, i));
	return status;
}
