// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <glib.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/diag.h"
#include "cli/clash.h"
#include "cli/destination.h"
#include "run/launcher.h"

static bool is_stdout(const struct destination *destination)
{
	return !destination->path || !strcmp(destination->path, "-");
}

bool destination_openmetrics_is_printed(const struct destination *destination)
{
	return !g_strcmp0(destination->openmetrics, "-");
}

static bool is_for_programs(const struct destination *destination)
{
	return !writer_is_for_people(destination->writer) ||
	       destination_openmetrics_is_printed(destination);
}

bool destination_needs_stdout(const struct destination *destination)
{
	return is_for_programs(destination) && is_stdout(destination);
}

bool destination_prints_text(const struct destination *destination)
{
	return !is_for_programs(destination) && (!destination->openmetrics || destination->path);
}

int destination_spare(const struct destination *destination, const char *input)
{
	return clash_check_input(destination->path, "-o", input) ?:
		       clash_check_input(destination->openmetrics, "--openmetrics", input);
}

/* Each interval replaces the file, which cannot be done to a pipe or a device. */
static int check_openmetrics(const char *pattern)
{
	const char *path = launcher_expand(pattern, "--openmetrics");
	struct output trial;
	struct stat status;

	if (!path)
		return EXIT_USAGE;
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return fail_usage("name a file such as zibs.prom, or - for standard output",
				  "--openmetrics: %s is not a regular file", path);
	launcher_warn_if_shared(path, "--openmetrics");
	return output_open_as(&trial, OUTPUT_FIGURES, pattern, "--openmetrics") ?:
		       output_close(&trial, false);
}

int destination_open(struct destination *destination)
{
	int status = clash_check_outputs(destination->path, "-o", destination->openmetrics,
					 "--openmetrics");

	if (!status && destination->openmetrics && !destination_openmetrics_is_printed(destination))
		status = check_openmetrics(destination->openmetrics);
	if (status || is_stdout(destination))
		return status;
	status = output_open_as(&destination->file, OUTPUT_FIGURES, destination->path, "-o");
	destination->is_open = !status;
	if (destination->file.replacement.path)
		launcher_warn_if_shared(destination->file.name, "-o");
	return status;
}

int destination_begin(const struct destination *destination)
{
	if (destination->is_open && dup2(destination->file.fd, STDOUT_FILENO) < 0)
		return output_fail(&destination->file);
	return 0;
}

/* Replaces the file in one step, or prints @text. */
static int put_openmetrics(const struct destination *destination, const char *text)
{
	struct output output;

	if (destination_openmetrics_is_printed(destination)) {
		fputs(text, stdout);
		return 0;
	}
	return output_open_as(&output, OUTPUT_FIGURES, destination->openmetrics, "--openmetrics") ?:
		       output_save(&output, text);
}

/* Says it at once: by the time that main() looks, ending the command has overwritten errno. */
static int fail_printing(const struct destination *destination)
{
	const struct output *file = &destination->file;
	int status = destination->is_open ?
			     output_fail(file) :
			     fail(errno == EPIPE ? NULL : "check the space left where it goes",
				  "cannot write the output: %m");

	__fpurge(stdout);
	clearerr(stdout);
	if ((file->replacement.path || file->was_empty) &&
	    ftruncate(file->fd, destination->whole_bytes))
		warning("the end of %s is cut off", file->name);
	return status;
}

static int flush(struct destination *destination)
{
	/* NFS reports a full disk only when a descriptor is closed. */
	if (fflush(stdout) || ferror(stdout) ||
	    (destination->is_open && close(dup(destination->file.fd))))
		return fail_printing(destination);
	if (!destination->is_open)
		return 0;
	destination->whole_bytes = lseek(destination->file.fd, 0, SEEK_CUR);
	if (destination->is_committed)
		return 0;
	destination->is_committed = true;
	return output_commit(&destination->file);
}

int destination_print(struct destination *destination, const struct doc *document)
{
	int status = destination_begin(destination);

	if (status)
		return status;
	doc_print(document);
	return flush(destination);
}

int destination_show(struct destination *destination, const struct printing *printing)
{
	bool follows_intervals = !printing->is_interval && destination->intervals;
	bool text = destination_prints_text(destination);
	bool data = !writer_is_for_people(destination->writer) && !follows_intervals;
	bool notes_are_seen = text || (data && writer_is_flat(destination->writer));
	int status = destination_begin(destination);

	if (status)
		return status;
	if (text && follows_intervals)
		putchar('\n');
	if (text || data)
		doc_print(printing->document);
	if (destination->openmetrics && !follows_intervals)
		status = put_openmetrics(destination, printing->openmetrics);
	destination->intervals += printing->is_interval;
	for (size_t i = 0; !printing->is_interval && !notes_are_seen && i < printing->notes->len;
	     i++)
		warning("%s", note_at(printing->notes, i)->text);
	return flush(destination) ?: status;
}

int destination_close(struct destination *destination)
{
	if (!destination->is_open)
		return 0;
	destination->is_open = false;
	return output_close(&destination->file, destination->is_committed);
}
