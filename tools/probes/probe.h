/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A probe is what one --probe asks for. It comes down to some sites: the instructions that get a
 * breakpoint, each with the way to the probe's arguments there.
 */
#ifndef ZIBS_PROBE_H
#define ZIBS_PROBE_H

#include <glib.h>

#include "lib/recording.h"
#include "run/targets.h"

#define PROBES_MAX 16
#define PROBE_ARGUMENTS_MAX 16
#define FETCH_LOADS_MAX 8

/* Bases of a fetch, beside DWARF's numbers of the registers. */
#define FETCH_IP 16
#define FETCH_ZERO (-1)

/*
 * The way to an argument: add offsets[0] to the base register. Then, for each load, read the
 * pointer at that address and add the next offset.
 */
struct fetch {
	bool possible;	/* the compiler has kept the argument at this site */
	bool in_memory; /* the result is the argument's address, and not its value */
	int base;
	unsigned int loads;
	int64_t offsets[FETCH_LOADS_MAX + 1];
};

/* What a hit means. A function of one instruction has a site with two of these. */
#define SITE_ENTRY (1U << 0)
#define SITE_POINT (1U << 1)  /* a line, or an inlined copy: no return belongs to it */
#define SITE_RETURN (1U << 2) /* a return instruction */
#define SITE_AFTER_RETURN                                                       \
	(1U << 3) /* the kernel's return probe on the function that starts here \
		   */
#define SITE_STARTS (SITE_ENTRY | SITE_POINT)
#define SITE_ENDS (SITE_RETURN | SITE_AFTER_RETURN)

struct site {
	unsigned int roles;
	uint64_t offset;    /* in the binary's file, or from @symbol */
	const char *symbol; /* in the kernel; interned */
	struct fetch fetches[PROBE_ARGUMENTS_MAX];
};

struct probe {
	char *name;
	bool of_returns; /* by %return */
	bool of_line;
	char *binary; /* its path, for messages */
	int fd;	      /* of the binary; -1 for the kernel */
	bool in_library;
	bool in_go;		/* its calls belong to goroutines, whose stacks move */
	bool loops_to_entry;	/* not every hit of its entry is a call */
	bool may_return_unseen; /* after a tail call that cannot be followed */
	bool shares_returns;	/* with a function that it tail-calls, and so with other callers */
	GArray *sites;
	struct zibs_payload_field fields[PROBE_ARGUMENTS_MAX];
	size_t field_count;
	size_t payload_bytes;
	GString *caveat; /* sentences on what its count may leave out */
};

/*
 * @texts are the arguments of --probe; @wants_returns adds every function's, to time its calls.
 * Return: an array of struct probe for g_ptr_array_unref(), or
 * NULL after a message, with the exit status in @status.
 */
GPtrArray *probes_resolve(const GPtrArray *texts, const struct targets *targets, bool wants_returns,
			  int *status);
/* For the option's row: @texts points to a GPtrArray *, which starts as NULL. */
void probes_add_text(void *texts, const char *text);

static inline struct site *probe_site(const struct probe *probe, size_t index)
{
	return &g_array_index(probe->sites, struct site, index);
}

static inline bool probe_is_in_kernel(const struct probe *probe)
{
	return probe->fd < 0;
}

/* Of all its sites together. */
static inline unsigned int probe_roles(const struct probe *probe)
{
	unsigned int roles = 0;

	for (guint i = 0; i < probe->sites->len; i++)
		roles |= probe_site(probe, i)->roles;
	return roles;
}

/* Whether it sees both ends of a call. */
static inline bool probe_pairs_hits(const struct probe *probe)
{
	return probe_roles(probe) & SITE_STARTS && probe_roles(probe) & SITE_ENDS;
}

#endif
