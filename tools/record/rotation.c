// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/words.h"
#include "lib/util.h"
#include "record/prologue.h"
#include "record/rotated_file.h"
#include "record/rotation.h"

/* --overwrite drops its window in so many parts, and thus keeps up to one part too much. */
#define WINDOW_PARTS 8
#define USUAL_MEMORY_BYTES (256U << 20)
/* While so many files wait for their names, the open one goes on growing. */
#define BACKLOG_FILES 4

struct segment {
	int fd; /* of one in memory; else -1 */
	uint64_t start_ns;
	struct zibs_checkpoint origin;
	/* Offsets in it. A segment that is joined to an earlier one needs no prologue. */
	uint64_t prologue_at;
	uint64_t body_at;
	uint64_t end_at;
};

struct rotation {
	struct recorder *recorder;
	const struct rotation_options *options;
	uint64_t memory_bytes; /* that --overwrite may use; 0 without it */
	struct prologue *prologue;
	struct segment segments[SEGMENTS_MAX];
	bool window_was_cut; /* for lack of memory */
	uint64_t switch_ns;  /* when the interval is next over */
	GThreadPool *publisher;
	GQueue backlog; /* of the files that it was given */
	uint64_t file_count;
	uint64_t bytes;
	int status; /* of the first file that failed */
};

static volatile sig_atomic_t signalled;

static void note_signal(int number G_GNUC_UNUSED)
{
	signalled = true;
}

static struct segment *segment_at(struct rotation *rotation, uint64_t number)
{
	return &rotation->segments[number % SEGMENTS_MAX];
}

static int open_memory(struct output *output)
{
	output->fd = memfd_create("zibs-overwrite", MFD_CLOEXEC);
	return output->fd < 0 ? fail("raise `ulimit -n`", "--overwrite: memfd_create: %m") : 0;
}

static int check_output(const struct output *output)
{
	struct stat file;

	if (!output->is_stdout && !fstat(output->fd, &file) && S_ISREG(file.st_mode))
		return 0;
	return fail_usage("name a file with -o",
			  "--switch-output and --overwrite cannot write several files to %s",
			  output->name);
}

int rotation_create(struct recorder *recorder, struct rotation **ret)
{
	const struct record_options *options = recorder->options;
	struct output *output = &recorder->output;
	struct rotation *rotation;
	int status = check_output(output);

	if (status)
		return status;
	rotation = *ret = g_new0(struct rotation, 1);
	rotation->recorder = recorder;
	rotation->options = &options->rotation;
	rotation->prologue = prologue_create();
	for (size_t i = 0; i < SEGMENTS_MAX; i++)
		rotation->segments[i].fd = -1;
	if (!options->rotation.window_ns)
		return 0;
	/* The file has proved writable. It is opened again when there is something to write. */
	rotation->memory_bytes = options->max_bytes ?: USUAL_MEMORY_BYTES;
	output_close(output, false);
	*output = (struct output){ .name = output->name, .option = output->option };
	return open_memory(output);
}

void rotation_attach(struct rotation *rotation)
{
	struct zibs_writer *writer = rotation->recorder->writer;
	struct segment *first = segment_at(rotation, 0);

	first->prologue_at = first->body_at = zibs_writer_bytes(writer);
	zibs_writer_tap(writer, &(struct zibs_sink){ .sideband = prologue_note,
						     .arg = rotation->prologue });
	/* GLib may start a thread here, which must inherit the signals that the run has blocked. */
	rotation->publisher = g_thread_pool_new(rotated_file_publish, NULL, 1, FALSE, NULL);
	signal(SIGUSR2, note_signal);
}

static void release_segment(struct segment *segment)
{
	if (segment->fd >= 0)
		close(segment->fd);
	zibs_totals_set_release(&segment->origin.cpus);
	*segment = (struct segment){ .fd = -1 };
}

static void collect_published(struct rotation *rotation)
{
	struct rotated_file *file;

	while ((file = g_queue_peek_head(&rotation->backlog)) && g_atomic_int_get(&file->done)) {
		rotation->status = rotation->status ?: file->status;
		rotation->bytes += file->bytes;
		rotated_file_destroy(g_queue_pop_head(&rotation->backlog));
	}
}

static void wait_for_publisher(struct rotation *rotation)
{
	if (rotation->publisher)
		g_thread_pool_free(g_steal_pointer(&rotation->publisher), FALSE, TRUE);
	collect_published(rotation);
}

/* The first file has all that was seen before sampling began, too. */
static uint64_t open_file_start_ns(struct rotation *rotation)
{
	uint64_t first = rotation->recorder->first_segment;

	return first ? segment_at(rotation, first)->start_ns : 0;
}

/* Hands over the file that began with the recorder's first segment. */
static void publish(struct rotation *rotation, struct rotated_file *file)
{
	struct recorder *recorder = rotation->recorder;

	file->held = recorder->held;
	file->start_ns = open_file_start_ns(rotation);
	for (; recorder->first_segment < recorder->segment; recorder->first_segment++)
		release_segment(segment_at(rotation, recorder->first_segment));
	rotation->file_count++;
	g_queue_push_tail(&rotation->backlog, file);
	g_thread_pool_push(rotation->publisher, file, NULL);
}

/* Takes note of the segment that @old has finished, and of the start of the next. */
static void count_segment(struct rotation *rotation, const struct zibs_writer *old)
{
	struct recorder *recorder = rotation->recorder;

	segment_at(rotation, recorder->segment++)->end_at = zibs_writer_bytes(old);
	segment_at(rotation, recorder->segment)->start_ns = zibs_now_ns();
}

static uint64_t earliest_needed_ns(struct rotation *rotation)
{
	const struct rotated_file *oldest = g_queue_peek_head(&rotation->backlog);
	uint64_t start_ns = oldest ? oldest->start_ns : open_file_start_ns(rotation);

	return start_ns - MIN(start_ns, ZIBS_STRAGGLER_NS);
}

static int write_prologue(struct rotation *rotation)
{
	struct recorder *recorder = rotation->recorder;
	struct segment *segment = segment_at(rotation, recorder->segment);
	struct zibs_sideband record;
	int status;

	if (zibs_checkpoint_copy(&segment->origin, zibs_writer_checkpoint(recorder->writer)))
		return fail(NULL, "out of memory");
	zibs_writer_count_from(recorder->writer, &segment->origin);
	segment->prologue_at = zibs_writer_bytes(recorder->writer);
	for (size_t at = 0; prologue_get(rotation->prologue, at, &record); at++) {
		zibs_writer_restate(recorder->writer, &record);
		if (record.kind == ZIBS_SIDEBAND_MAP && record.map.executable)
			held_files_renew(recorder->held, &record.map.binary);
	}
	recorder->needed_ns = MIN(earliest_needed_ns(rotation), recorder->pending_ns);
	status = recorder_take_step(recorder, STEP_SEGMENT);
	if (!status && zibs_writer_flush(recorder->writer, &recorder->err))
		return recorder_fail_output(recorder);
	segment->body_at = zibs_writer_bytes(recorder->writer);
	return status;
}

/* For --switch-output. After @last, or a failure, the recorder has no writer. */
static int end_file_on_disk(struct rotation *rotation, bool last)
{
	struct recorder *recorder = rotation->recorder;
	struct output *output = &recorder->output;
	struct rotated_file *file = rotated_file_create(recorder->options, output, true);
	int status = 0;

	if (!file)
		return EXIT_FAILURE;
	if (!last)
		status = output_open(output, recorder->options->output) ?: output_commit(output);
	if (!last && !status &&
	    zibs_writer_switch(recorder->writer, output->fd, &file->writer, &recorder->err))
		status = recorder_fail_output(recorder);
	if (!file->writer) {
		file->writer = g_steal_pointer(&recorder->writer);
		if (zibs_writer_finish(file->writer, &recorder->err))
			file->status = status ?: recorder_fail_output(recorder);
		status = status ?: file->status;
	}
	count_segment(rotation, file->writer);
	publish(rotation, file);
	return status;
}

static int end_segment_in_memory(struct rotation *rotation)
{
	struct recorder *recorder = rotation->recorder;
	struct zibs_writer *old;
	int status;

	segment_at(rotation, recorder->segment)->fd = recorder->output.fd;
	status = open_memory(&recorder->output);
	if (status)
		return status;
	if (zibs_writer_switch(recorder->writer, recorder->output.fd, &old, &recorder->err))
		return recorder_fail_output(recorder);
	count_segment(rotation, old);
	zibs_writer_destroy(old);
	return 0;
}

/* Return: a file with a bare writer, or NULL after a message. */
static struct rotated_file *open_snapshot(struct rotation *rotation, bool stamped)
{
	struct recorder *recorder = rotation->recorder;
	struct rotated_file *file = NULL;
	struct zibs_writer *writer = NULL;
	struct output output;

	if (output_open(&output, recorder->options->output))
		return NULL;
	if (zibs_writer_create_bare(output.fd, zibs_sampler_recording(recorder->sampler), &writer,
				    &recorder->err))
		recorder_fail_output(recorder);
	else
		file = rotated_file_create(recorder->options, &output, stamped);
	if (file) {
		file->writer = writer;
		return file;
	}
	zibs_writer_destroy(writer);
	output_close(&output, false);
	return NULL;
}

static void warn_of_short_window(struct rotation *rotation)
{
	uint64_t start_ns = segment_at(rotation, rotation->recorder->first_segment)->start_ns;
	uint64_t length_ns = zibs_now_ns() - start_ns;
	g_autofree char *length = duration_words(length_ns);

	if (rotation->window_was_cut && length_ns < rotation->options->window_ns)
		warning("only the last %s fitted into memory; raise --max-size, or sample less often",
			length);
	rotation->window_was_cut = false;
}

/* For --overwrite. If the file cannot be made, its samples stay in memory for another try. */
static int end_file_in_memory(struct rotation *rotation, bool last)
{
	struct recorder *recorder = rotation->recorder;
	struct rotated_file *file;
	int status;

	zibs_writer_count_from(recorder->writer,
			       &segment_at(rotation, recorder->first_segment)->origin);
	status = end_segment_in_memory(rotation);
	if (status)
		return status;
	file = open_snapshot(rotation, !last || rotation->options->switches);
	if (!file) {
		rotation->status = EXIT_FAILURE;
		return 0;
	}
	for (uint64_t number = recorder->first_segment; number < recorder->segment; number++) {
		struct segment *segment = segment_at(rotation, number);
		struct stretch stretch = { segment->fd, number == recorder->first_segment ?
								segment->prologue_at :
								segment->body_at };

		g_array_append_val(file->stretches, stretch);
		segment->fd = -1;
	}
	warn_of_short_window(rotation);
	publish(rotation, file);
	return 0;
}

static int end_file(struct rotation *rotation, bool last)
{
	return rotation->memory_bytes ? end_file_in_memory(rotation, last) :
					end_file_on_disk(rotation, last);
}

static bool oldest_must_go(struct rotation *rotation)
{
	const struct recorder *recorder = rotation->recorder;
	uint64_t held_ns =
		zibs_now_ns() - segment_at(rotation, recorder->first_segment + 1)->start_ns;
	uint64_t bytes = zibs_writer_bytes(recorder->writer);

	if (held_ns >= rotation->options->window_ns)
		return true;
	for (uint64_t number = recorder->first_segment; number < recorder->segment; number++)
		bytes += segment_at(rotation, number)->end_at;
	if (bytes <= rotation->memory_bytes &&
	    recorder->segment - recorder->first_segment < SEGMENTS_MAX - 2)
		return false;
	rotation->window_was_cut = true;
	return true;
}

static void drop_old_segments(struct rotation *rotation)
{
	struct recorder *recorder = rotation->recorder;

	while (recorder->first_segment < recorder->segment && oldest_must_go(rotation))
		release_segment(segment_at(rotation, recorder->first_segment++));
}

/* The prologue does not count, since a large one would otherwise leave no room for samples. */
static uint64_t body_bytes(struct rotation *rotation)
{
	const struct recorder *recorder = rotation->recorder;

	return zibs_writer_bytes(recorder->writer) -
	       segment_at(rotation, recorder->segment)->body_at;
}

static bool file_is_due(struct rotation *rotation, uint64_t now_ns)
{
	const struct rotation_options *options = rotation->options;
	bool late = options->interval_ns && now_ns >= rotation->switch_ns;
	bool full = options->file_bytes && body_bytes(rotation) >= options->file_bytes;

	if (rotation->backlog.length >= BACKLOG_FILES || !(signalled || late || full))
		return false;
	signalled = false;
	while (late && rotation->switch_ns <= now_ns)
		rotation->switch_ns += options->interval_ns;
	return true;
}

static bool segment_is_due(struct rotation *rotation, uint64_t now_ns)
{
	uint64_t length_ns = now_ns - segment_at(rotation, rotation->recorder->segment)->start_ns;

	return rotation->memory_bytes &&
	       (length_ns >= rotation->options->window_ns / WINDOW_PARTS ||
		body_bytes(rotation) > rotation->memory_bytes / WINDOW_PARTS);
}

/* The totals must be those of this very moment, for each file to account for its own samples. */
static int cut(struct rotation *rotation, bool ends_file)
{
	struct recorder *recorder = rotation->recorder;
	int status;

	zibs_sampler_want_totals(recorder->sampler);
	status = recorder_drain(recorder);
	if (ends_file)
		status = status						?:
				 recorder_take_step(recorder, STEP_CUT) ?:
									  end_file(rotation, false);
	else
		status = status ?: end_segment_in_memory(rotation);
	return status ?: write_prologue(rotation);
}

int rotation_step(struct rotation *rotation)
{
	struct recorder *recorder = rotation->recorder;
	uint64_t now_ns = zibs_now_ns();
	bool ends_file;

	if (!rotation->switch_ns) {
		uint64_t start_ns = zibs_sampler_run(recorder->sampler)->start_ns;

		segment_at(rotation, 0)->start_ns = start_ns;
		rotation->switch_ns = start_ns + rotation->options->interval_ns;
	}
	collect_published(rotation);
	prologue_tidy(rotation->prologue,
		      MIN(recorder->pending_ns, recorder->drained_ns - ZIBS_STRAGGLER_NS));
	drop_old_segments(rotation);
	ends_file = file_is_due(rotation, now_ns);
	return ends_file || segment_is_due(rotation, now_ns) ? cut(rotation, ends_file) : 0;
}

int rotation_finish(struct rotation *rotation)
{
	int status = end_file(rotation, true);

	wait_for_publisher(rotation);
	return status;
}

int rotation_destroy(struct rotation *rotation)
{
	int status;

	if (!rotation)
		return 0;
	wait_for_publisher(rotation);
	for (size_t i = 0; i < SEGMENTS_MAX; i++)
		release_segment(&rotation->segments[i]);
	prologue_destroy(rotation->prologue);
	status = rotation->status;
	g_free(rotation);
	return status;
}

uint64_t rotation_bytes(const struct rotation *rotation)
{
	const struct zibs_writer *writer = rotation->recorder->writer;

	return rotation->bytes +
	       (writer && !rotation->memory_bytes ? zibs_writer_bytes(writer) : 0);
}

char *rotation_describe(const struct rotation *rotation)
{
	return g_strdup_printf("%" G_GUINT64_FORMAT " file%s", rotation->file_count,
			       rotation->file_count == 1 ? "" : "s");
}
