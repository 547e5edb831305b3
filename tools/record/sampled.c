// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>

#include "record/sampled.h"

#define LINE_BYTES 64
#define SLOT_BITS 16
#define SLOTS (1U << SLOT_BITS)
#define LINES_MAX (SLOTS / 2)

/* The samples of one process in one line of code. */
struct line {
	uint64_t number; /* its address / LINE_BYTES */
	uint64_t owner;	 /* the samples' flags << 32 | pid */
	uint64_t bytes;	 /* a bit for each that was sampled */
	uint64_t first_ns;
	uint64_t last_ns;
};

/* An open hash table. The lines lie together, so that a small program touches few pages. */
struct sampled {
	bool given_up;
	size_t count;
	uint16_t slots[SLOTS]; /* an index into @lines, or 0 */
	struct line lines[1 + LINES_MAX];
};

/* Return: the line, which may be new, or NULL if there is no room for it. */
static struct line *find_line(struct sampled *sampled, uint64_t number, uint64_t owner)
{
	size_t at = (number + (owner << 24)) * 0x9e3779b97f4a7c15ULL >> (64 - SLOT_BITS);

	for (; sampled->slots[at]; at = (at + 1) % SLOTS) {
		struct line *line = &sampled->lines[sampled->slots[at]];

		if (line->number == number && line->owner == owner)
			return line;
	}
	if (sampled->count == LINES_MAX)
		return NULL;
	sampled->slots[at] = ++sampled->count;
	sampled->lines[sampled->count] = (struct line){ number, owner, .first_ns = UINT64_MAX };
	return &sampled->lines[sampled->count];
}

static int note_samples(const struct zibs_sample *samples, size_t count, void *arg)
{
	struct sampled *sampled = arg;

	/* A sample that has a stack or an allocation comes alone. */
	sampled->given_up |= samples->stack || samples->allocation;
	if (sampled->given_up)
		return 0;
	for (const struct zibs_sample *sample = samples; sample < samples + count; sample++) {
		/* All processes share the kernel's code. */
		uint32_t pid = sample->ip >> 63 ? 0 : sample->pid;
		struct line *line = find_line(sampled, sample->ip / LINE_BYTES,
					      (uint64_t)sample->flags << 32 | pid);

		if (!line) {
			sampled->given_up = true;
			break;
		}
		line->bytes |= 1ULL << sample->ip % LINE_BYTES;
		line->first_ns = MIN(line->first_ns, sample->time_ns);
		line->last_ns = MAX(line->last_ns, sample->time_ns);
	}
	return 0;
}

struct sampled *sampled_create(struct zibs_writer *writer)
{
	struct sampled *sampled = g_new0(struct sampled, 1);

	zibs_writer_tap(writer, &(struct zibs_sink){ .samples = note_samples, .arg = sampled });
	return sampled;
}

void sampled_destroy(struct sampled *sampled)
{
	g_free(sampled);
}

bool sampled_for_each(const struct sampled *sampled, sampled_fn fn, void *arg)
{
	if (!sampled || sampled->given_up)
		return false;
	for (size_t at = 1; at <= sampled->count; at++) {
		const struct line *line = &sampled->lines[at];
		struct zibs_sample sample = { .time_ns = line->first_ns,
					      .pid = (uint32_t)line->owner,
					      .flags = line->owner >> 32 };

		for (uint64_t bytes = line->bytes; bytes; bytes &= bytes - 1) {
			sample.ip = line->number * LINE_BYTES + __builtin_ctzll(bytes);
			if (!fn(&sample, line->last_ns, arg))
				return false;
		}
	}
	return true;
}
