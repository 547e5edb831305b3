/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One session on the Zen model, from start to stop, held to the model's own tallies. */
#ifndef ZIBS_SOAK_TRIAL_H
#define ZIBS_SOAK_TRIAL_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>

#include "../kmod/client.h"
#include "../model/control.h"

#define require(condition)                                                                      \
	do {                                                                                    \
		if (!(condition))                                                               \
			errx(EXIT_FAILURE, "%s:%d: false: %s", __FILE__, __LINE__, #condition); \
	} while (0)

struct trial {
	struct settings settings;
	bool stacks;
	uint32_t stack_bytes;
	bool own_process; /* the target; otherwise every task */
	bool reader_stalled;
	struct session session;
	int cpu_count;
	uint64_t started_ns;
	unsigned int restarts;
	uint64_t records[ZIBS_UNIT_KINDS];
	/* How often each CPU's units were stopped or written to: each time may erase a sample. */
	uint64_t disturbances;
	uint64_t switches_before;
};

uint64_t now_ns(void);
uint32_t random_below(uint32_t bound);
void write_file(const char *path, const char *text);

void trial_begin(struct trial *trial);
/* Opens and starts one more session like the trial's. */
void trial_open_session(const struct trial *trial, struct session *session);
void trial_drain(struct trial *trial);
/* Over both units. */
struct zibs_unit_totals trial_totals(const struct trial *trial);
void trial_await_samples(struct trial *trial);
/* Stops, checks that every sample is accounted for and that nothing is left armed, and closes. */
void trial_end(struct trial *trial);

#endif
