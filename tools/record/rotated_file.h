/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One file of a run that writes several, from its last sample until it has its name. Adding the
 * functions' names can take seconds, so another thread than the recorder's does it. Until then the
 * file is FILE-TIMESTAMP.part, which a pattern for the finished ones does not match.
 */
#ifndef ZIBS_ROTATED_FILE_H
#define ZIBS_ROTATED_FILE_H

#include "record/recorder.h"
#include "run/output_file.h"
#include "symbols/binary/held_files.h"

/* A finished recording in memory, of which a file takes the chunks from @offset on. */
struct stretch {
	int fd;
	uint64_t offset;
};

struct rotated_file {
	const struct record_options *options;
	const struct held_files *held;
	uint64_t start_ns;
	struct output output;
	struct zibs_writer *writer;
	GArray *stretches; /* still to be copied into the writer */
	char *stem;	   /* the path that -o named */
	char *part;	   /* NULL if the file is to have that very path */
	char *path;
	uint64_t bytes;
	int status;
	int done; /* atomic */
};

/*
 * Takes over @output. With @stamped, the file moves away from that name, and will be called by the
 * time. Return: NULL after a message, with @output as it was.
 */
struct rotated_file *rotated_file_create(const struct record_options *options,
					 struct output *output, bool stamped);
/* A GFunc: completes the file @arg, gives it its name, and deletes those that are one too many. */
void rotated_file_publish(void *arg, void *unused);
void rotated_file_destroy(struct rotated_file *file);

#endif
