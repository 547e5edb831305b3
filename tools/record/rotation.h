/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Cuts one run into several self-contained files, for --switch-output and --overwrite.
 *
 * Sampling never pauses. Between two drains the writer moves on to a new segment, which is a whole
 * recording and so begins with a prologue. With --switch-output each segment is one of the files.
 * With --overwrite the segments are short and in memory, the oldest are dropped, and a file is made
 * by joining those that are left.
 */
#ifndef ZIBS_ROTATION_H
#define ZIBS_ROTATION_H

#include "record/producer.h"

struct rotation;

/* Each returns 0, or an exit status after saying why. This one needs only the recorder's output. */
int rotation_create(struct recorder *recorder, struct rotation **ret);
/* Once the command is forked and the writer is made. */
void rotation_attach(struct rotation *rotation);
/* After each drain, from the start of sampling on. */
int rotation_step(struct rotation *rotation);
/* In place of zibs_writer_finish(). It takes the recorder's writer and output. */
int rotation_finish(struct rotation *rotation);
/* Waits until the files that have ended are whole. @rotation may be NULL. */
int rotation_destroy(struct rotation *rotation);

/* Of all files so far, the open one included. What is only in memory does not count. */
uint64_t rotation_bytes(const struct rotation *rotation);
/* Return: "3 files", for g_free(). */
char *rotation_describe(const struct rotation *rotation);

#endif
