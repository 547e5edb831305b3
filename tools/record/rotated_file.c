// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/sums.h"
#include "record/names.h"
#include "record/rotated_file.h"

#define STAMP_DIGITS 16
#define USEC_PER_TICK 10000
#define PPROF_ENDING ".pb.gz"

/* As perf writes it, to a hundredth of a second; but in UTC, so that names sort by time all year.
 */
static char *format_stamp(int64_t ticks)
{
	const int64_t ticks_per_second = G_USEC_PER_SEC / USEC_PER_TICK;
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(ticks / ticks_per_second);
	g_autofree char *seconds = g_date_time_format(time, "%Y%m%d%H%M%S");

	return g_strdup_printf("%s%02d", seconds, (int)(ticks % ticks_per_second));
}

/* Stamps rise even if the clock is set back, and never replace a file. */
static void choose_names(struct rotated_file *file)
{
	static int64_t ticks;

	do {
		g_autofree char *stamp = NULL;

		ticks = MAX(ticks + 1, g_get_real_time() / USEC_PER_TICK);
		stamp = format_stamp(ticks);
		g_free(file->path);
		g_free(file->part);
		file->path = g_strdup_printf("%s.%s", file->stem, stamp);
		file->part = g_strdup_printf("%s-%s.part", file->stem, stamp);
	} while (!access(file->path, F_OK) || !access(file->part, F_OK));
}

static int move(const char *from, const char *to)
{
	if (!rename(from, to))
		return 0;
	return fail("record into a directory that stays writable, under a shorter name if need be",
		    "cannot rename %s to %s: %m", from, to);
}

struct rotated_file *rotated_file_create(const struct record_options *options,
					 struct output *output, bool stamped)
{
	struct rotated_file *file = g_new(struct rotated_file, 1);
	struct replacement *replacement = &output->replacement;

	*file = (struct rotated_file){
		.options = options,
		.stretches = g_array_new(FALSE, FALSE, sizeof(struct stretch)),
		.stem = g_strdup(replacement->path ?: output->name),
	};
	if (stamped) {
		choose_names(file);
		if (move(replacement->temporary ?: file->stem, file->part)) {
			rotated_file_destroy(file);
			return NULL;
		}
		replacement_end(replacement, true);
	} else {
		file->path = g_strdup(file->stem);
	}
	file->output = *output;
	*output = (struct output){ .fd = -1, .name = output->name };
	return file;
}

void rotated_file_destroy(struct rotated_file *file)
{
	g_array_unref(file->stretches);
	g_free(file->stem);
	g_free(file->part);
	g_free(file->path);
	g_free(file);
}

static int copy_stretches(struct rotated_file *file, struct zibs_error *err)
{
	int ret = 0;

	for (guint i = 0; i < file->stretches->len; i++) {
		const struct stretch *stretch = &g_array_index(file->stretches, struct stretch, i);

		ret = ret   ?:
			      zibs_writer_copy_chunks(file->writer, stretch->fd, stretch->offset,
						      err);
		close(stretch->fd);
	}
	return ret || !file->stretches->len ? ret : zibs_writer_finish(file->writer, err);
}

static int complete(struct rotated_file *file)
{
	struct zibs_error err;
	int status = 0;

	if (copy_stretches(file, &err))
		status = fail(err.remedy, "%s: %s", file->path, err.cause);
	else
		names_attach_or_warn(file->writer, file->output.fd,
				     &(struct naming){ .held = file->held });
	file->bytes = zibs_writer_bytes(file->writer);
	g_clear_pointer(&file->writer, zibs_writer_destroy);
	return status;
}

/* Return: how many samples it has. */
static uint64_t describe(const struct rotated_file *file)
{
	g_autofree char *size = g_format_size_full(file->bytes, G_FORMAT_SIZE_IEC_UNITS);
	g_autofree char *length = NULL;
	uint64_t samples = 0, lost = 0;
	struct zibs_reader *reader;
	const struct zibs_run_totals *run;

	if (zibs_reader_open_own(file->part ?: file->path, &reader, NULL))
		return 0;
	run = &zibs_reader_summary(reader)->run;
	length = duration_words(run->end_ns - run->start_ns);
	zibs_reader_total(reader, ZIBS_TOTAL_SAMPLES, &samples);
	zibs_reader_total(reader, ZIBS_TOTAL_LOST, &lost);
	if (!file->options->quiet)
		note("%s: %" PRIu64 " sample%s in %s, %" PRIu64 " lost (%s)", file->path, samples,
		     samples == 1 ? "" : "s", length, lost, size);
	else if (lost)
		warning("%s lacks %" PRIu64 " samples; `zibs info` says why", file->path, lost);
	zibs_reader_close(reader);
	return samples;
}

/* In a process of its own, so that the debug info that it reads does not stay in the recorder. */
static int export_pprof(const struct rotated_file *file)
{
	g_autofree char *path = g_strconcat(file->path, PPROF_ENDING, NULL);
	g_autoptr(GString) pattern = g_string_new(path);
	const char *argv[] = {
		"/proc/self/exe",	  "export", "--format=pprof", "--output", NULL, "--",
		file->part ?: file->path, NULL
	};
	g_autoptr(GError) error = NULL;
	g_autofree char *messages = NULL;
	int wait_status;

	g_string_replace(pattern, "%", "%%", 0);
	argv[4] = pattern->str;
	if (g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			 &messages, &wait_status, &error) &&
	    !wait_status)
		return 0;
	return fail("the recording itself is whole, and `zibs export` can try again",
		    "cannot write %s: %s", path, error ? error->message : g_strchomp(messages));
}

static bool is_stamped(const char *name, const char *stem)
{
	size_t length = strlen(stem);

	return !strncmp(name, stem, length) && name[length] == '.' &&
	       strspn(name + length + 1, "0123456789") == STAMP_DIGITS &&
	       !name[length + 1 + STAMP_DIGITS];
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Those of earlier runs count too, or a service would fill the disk as it is restarted. */
static void delete_oldest(const struct rotated_file *newest, size_t kept)
{
	g_autofree char *directory = g_path_get_dirname(newest->stem);
	g_autofree char *stem = g_path_get_basename(newest->stem);
	g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
	g_autoptr(GPtrArray) older = g_ptr_array_new_with_free_func(g_free);
	const char *name;

	while (entries && (name = g_dir_read_name(entries))) {
		if (is_stamped(name, stem) && !g_str_has_suffix(newest->path, name))
			g_ptr_array_add(older, g_build_filename(directory, name, NULL));
	}
	g_ptr_array_sort(older, compare_names);
	for (size_t at = 0; at + kept <= older->len; at++) {
		g_autofree char *pprof = g_strconcat(older->pdata[at], PPROF_ENDING, NULL);

		if (unlink(older->pdata[at]) && errno != ENOENT)
			warning("cannot delete %s: %m", (const char *)older->pdata[at]);
		unlink(pprof);
	}
}

static int publish(struct rotated_file *file)
{
	const struct rotation_options *options = &file->options->rotation;
	int status = complete(file) ?: file->status;

	status = output_commit(&file->output) ?: status;
	status = output_close(&file->output, true) ?: status;
	/* A file that is cut stays a .part, and does not push out a whole one. */
	if (status)
		return status;
	if (describe(file) && options->pprof)
		status = export_pprof(file);
	if (!file->part)
		return status;
	status = move(file->part, file->path) ?: status;
	if (options->max_files)
		delete_oldest(file, options->max_files);
	return status;
}

void rotated_file_publish(void *arg, void *unused G_GNUC_UNUSED)
{
	struct rotated_file *file = arg;

	file->status = publish(file);
	g_atomic_int_set(&file->done, true);
}
