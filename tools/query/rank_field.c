// SPDX-License-Identifier: GPL-2.0-or-later
#include "query/resolver.h"
#include "run/launcher.h"

static void read_place(void *place, struct resolver *resolver)
{
	*(struct job_place *)place = job_place_read(resolver->reader);
}

static const struct state_kind known_place = { sizeof(struct job_place), read_place, NULL };

static bool get_rank(struct resolver *resolver, uint64_t *value)
{
	const struct job_place *place = resolver_state(resolver, &known_place);

	*value = place->rank;
	return place->rank != ZIBS_UNKNOWN;
}

const struct added_field rank_field = {
	.info = { .name = "rank",
		  .type = ZIBS_TYPE_NUMBER,
		  .help = "The MPI rank of the recording that holds the sample. Only when named" },
	.follows = ZIBS_FIELD_SOCKET,
	.flags = ADDED_ON_REQUEST,
	.get = get_rank,
};
