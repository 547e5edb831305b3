/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which generated code each process had at an address, at each time.
 *
 * A runtime announces code as it makes it, and never says when it frees any. So a piece of code
 * holds its addresses until another is announced there. A jitdump gives the time of that; of a line
 * in a perf map we know only that it was written between two looks. In between, the address has no
 * name. The first code at an address holds it from the process's start, since an announcement may
 * be late. A forked child starts with what its parent had, and an exec ends all.
 *
 * A JVM lists all its code each time, which tells more: a piece was not there before the last list
 * that lacked it, and once it is missing again, a piece named JIT_VACANT takes its place.
 *
 * The rest of zibs knows a place as a binary and an offset, and caches by those. So that pieces of
 * code at one address stay apart there, the offset has a version in its top 16 bits, which is 0
 * unless the address was used again.
 */
#ifndef ZIBS_JIT_HISTORY_H
#define ZIBS_JIT_HISTORY_H

#include <glib.h>

#include "lib/bytes.h"
#include "lib/file/maps.h"
#include "symbols/symbols.h"

#define JIT_ADDRESS_BITS 48
#define JIT_VACANT "[unknown]"
#define JIT_NO_TIME ((uint64_t)INT64_MAX) /* later than any sample */

/* Something happened after the first time, and by the second. */
struct window {
	uint64_t after_ns;
	uint64_t by_ns;
};

/* It holds until the next. */
struct jit_line {
	uint32_t offset; /* from the code's start */
	uint32_t number;
	const char *path;
};

struct jit_code {
	struct function function; /* its start is the address, until the history is indexed */
	struct window announced;
	bool was_absent; /* at announced.after_ns */
	uint32_t pid;
	int met;		      /* a look-up depended on it */
	const uint8_t *bytes;	      /* or NULL */
	const struct jit_line *lines; /* by offset */
	size_t line_count;
};

/* What is known of the processes that had one id. */
struct jit_task {
	uint64_t born_ns;   /* 0 if unknown */
	uint64_t latest_ns; /* of its codes' times */
	bool has_code;
	struct zibs_error *failure; /* why it has none; it reads on from a binary's name */
};

struct jit_history {
	GArray *codes;
	GHashTable *tasks; /* by pid */
	GStringChunk *texts;
	GPtrArray *kept; /* whatever else the codes point to, for g_free() */
	size_t spent;	 /* of JIT_BUDGET_BYTES */
	bool has_lines;
	GArray *lives;
	struct zibs_maps maps;
	GPtrArray *by_start;
};

struct jit_history *jit_history_create(void);
void jit_history_destroy(struct jit_history *history);

/* Made on first use. */
struct jit_task *jit_history_task(struct jit_history *history, uint32_t pid);
/* In the order of their announcements. What @code points to must live as long as the history. */
void jit_history_add(struct jit_history *history, const struct jit_code *code);
/* Tells of a fork or an exec; it passes over other records. */
void jit_history_note(struct jit_history *history, const struct zibs_sideband *change);
/* Ends the adding. From then on, threads may share the history. */
void jit_history_index(struct jit_history *history);

/* Return: the offset that stands for @address. Narrows @times to where that answer holds. */
uint64_t jit_history_locate(const struct jit_history *history, uint32_t pid, uint64_t address,
			    uint64_t time_ns, struct zibs_range *times);
/* The code at such an offset, or NULL. */
const struct jit_code *jit_history_code(const struct jit_history *history, uint64_t offset);
/* NULL where it has none. */
const struct jit_line *jit_code_line(const struct jit_code *code, uint64_t offset);

static inline uint64_t jit_address(uint64_t offset)
{
	return offset & ((1ULL << JIT_ADDRESS_BITS) - 1);
}

/*
 * Its bytes among the names, as Documentation/reference/file-format.md specifies them. They hold
 * what it takes to answer again the look-ups that were made so far.
 */
void jit_history_encode(const struct jit_history *history, struct zibs_buffer *to);
/* @data must outlive the history. Return: false if it is malformed; a part may have been added. */
bool jit_history_decode(struct jit_history *history, const void *data, size_t size);

#endif
