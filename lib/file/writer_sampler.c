// SPDX-License-Identifier: LGPL-2.1-or-later
/* Joins a writer to a sampler. Apart, so that a program that only reads links no sampler. */
#include "lib/file/writer.h"
#include "lib/sampler/sampler.h"

static int pour_sampler(void *sampler, const struct zibs_sink *sink)
{
	return zibs_sampler_drain(sampler, sink);
}

int zibs_writer_create(int fd, struct zibs_sampler *sampler, struct zibs_writer **ret,
		       struct zibs_error *err)
{
	int error = zibs_sampler_want_sideband(sampler, err);

	if (!error)
		error = zibs_writer_create_bare(fd, zibs_sampler_recording(sampler), ret, err);
	if (!error)
		zibs_writer_set_source(*ret, pour_sampler, sampler);
	return error;
}
