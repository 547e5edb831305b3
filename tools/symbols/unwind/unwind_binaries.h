/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The unwinding rules of the binaries that are being recorded. A binary is read when a stack first
 * leads into it, and by another thread: the rings must be drained even while a disk takes its time.
 */
#ifndef ZIBS_UNWIND_BINARIES_H
#define ZIBS_UNWIND_BINARIES_H

#include "symbols/binary/held_files.h"
#include "symbols/unwind/stack_walk.h"

struct live_binaries;
struct live_binary;

/* @held may be NULL, and must outlive the result. */
struct live_binaries *live_binaries_create(const struct held_files *held);
void live_binaries_destroy(struct live_binaries *binaries);

/* Return: the binary of that executable mapping. It lives until it is forgotten. */
struct live_binary *live_binaries_add(struct live_binaries *binaries,
				      const struct zibs_sideband *map);
/* Says that some process still has it mapped. */
void live_binary_renew(struct live_binary *binary);
/* Forgets those that were last added or renewed before @time_ns. */
void live_binaries_forget_before(struct live_binaries *binaries, uint64_t time_ns);
/* Never waits. If the answer is CODE_PENDING, ask again later. */
struct code live_binaries_find(struct live_binaries *binaries, struct live_binary *binary,
			       uint64_t offset, bool interrupted);
/* As rules_frame_bytes(), if the binary is open. */
int64_t live_binary_frame_bytes(struct live_binary *binary, uint64_t offset);
/* Whether asking again may help: since the last call, one was read or room was made. */
bool live_binaries_have_news(struct live_binaries *binaries);
/* Until all that are being read have been. */
void live_binaries_wait(struct live_binaries *binaries);
/* After pending questions were asked again: closes files if many are open, or could not be read. */
void live_binaries_tidy(struct live_binaries *binaries);

#endif
