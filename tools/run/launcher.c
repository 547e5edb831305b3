// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/bytes.h"
#include "lib/file/writer.h"
#include "lib/sampler/cpuset.h"
#include "run/launcher.h"

/* At their usual size, so many take a quarter of what the module allows by default. */
#define RINGS_ON_A_HOST_MAX 1024

/* MPI's own come first: inside an allocation, Slurm's describe the daemon that mpirun started. */
static const struct {
	const char *sign; /* is set only in a launched task */
	const char *rank, *ranks, *ranks_here;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
	  "OMPI_COMM_WORLD_LOCAL_SIZE" },
	{ "PMI_RANK", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS" },
	{ "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
	  "SLURM_STEP_TASKS_PER_NODE" },
	{ "PMIX_RANK", "PMIX_RANK", "", "" },
};

static const struct job_place nowhere = { ZIBS_UNKNOWN, ZIBS_UNKNOWN, ZIBS_UNKNOWN };

/* Slurm goes on after the number, as in "64(x2),32". */
static uint64_t leading_number(const char *variable)
{
	const char *text = getenv(variable);
	uint64_t number =
		text && g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : ZIBS_UNKNOWN;

	return number <= INT32_MAX ? number : ZIBS_UNKNOWN;
}

struct job_place launcher_place(void)
{
	struct job_place place = nowhere;

	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		struct job_place told = { leading_number(launchers[i].rank),
					  leading_number(launchers[i].ranks),
					  leading_number(launchers[i].ranks_here) };

		if (!getenv(launchers[i].sign) || told.rank == ZIBS_UNKNOWN)
			continue;
		/* Under `srun --mpi=pmi2`, only Slurm's own variables count the ranks on a host. */
		if (place.rank == ZIBS_UNKNOWN ||
		    (place.ranks_here == ZIBS_UNKNOWN && told.rank == place.rank &&
		     told.ranks == place.ranks))
			place = told;
	}
	return place;
}

/* Return: the rank, which a batch script's only task has too. */
static uint64_t rank_for_names(void)
{
	uint64_t rank = launcher_place().rank;

	return rank == ZIBS_UNKNOWN ? leading_number("SLURM_PROCID") : rank;
}

const char *launcher_expand(const char *pattern, const char *option)
{
	g_autoptr(GString) name = g_string_new(NULL);

	for (const char *at = pattern; *at; at++) {
		char letter = *at == '%' && at[1] && strchr("hpr%", at[1]) ? *++at : 0;

		if (letter == 'h') {
			g_string_append(name, g_get_host_name());
		} else if (letter == 'p') {
			g_string_append_printf(name, "%d", getpid());
		} else if (letter != 'r') {
			g_string_append_c(name, *at);
		} else if (rank_for_names() != ZIBS_UNKNOWN) {
			g_string_append_printf(name, "%" PRIu64, rank_for_names());
		} else {
			fail_usage(
				"start zibs from the launcher, as in `mpirun zibs record ...`, or use %p",
				"%s: %%r stands for the rank, but neither Open MPI, PMI nor Slurm gave one",
				option);
			return NULL;
		}
	}
	return g_intern_string(name->str);
}

void launcher_warn_if_shared(const char *name, const char *option)
{
	struct job_place place = launcher_place();
	g_autofree char *own =
		g_strdup_printf("(?<![0-9])(0*%" PRIu64 "|%d)(?![0-9])", place.rank, getpid());

	if (place.rank != ZIBS_UNKNOWN && place.ranks > 1 &&
	    !g_regex_match_simple(own, name, G_REGEX_RAW, 0))
		warning("if other ranks write %s too, they replace this one's; put %%r into %s",
			name, option);
}

char *launcher_bound_cpus(void)
{
	uint64_t ranks_here = launcher_place().ranks_here;
	struct zibs_cpuset bound = { 0 }, online;
	char list[ZIBS_MAX_CPUS * 3];

	zibs_cpuset_read(&online, "online");
	if (ranks_here == ZIBS_UNKNOWN ||
	    ranks_here * zibs_cpuset_count(&online) <= RINGS_ON_A_HOST_MAX ||
	    sched_getaffinity(0, sizeof(bound), (cpu_set_t *)&bound) ||
	    zibs_cpuset_count(&bound) >= zibs_cpuset_count(&online))
		return NULL;
	return g_strdup(zibs_cpuset_format(&bound, list, sizeof(list)));
}

/* Each is stored plus one, so that 0 reads as unknown. */
void job_place_write(struct zibs_writer *writer, struct job_place place)
{
	struct zibs_buffer out = { 0 };

	if (place.rank == ZIBS_UNKNOWN)
		return;
	zibs_put_varint(&out, place.rank + 1);
	zibs_put_varint(&out, place.ranks + 1);
	if (!out.failed)
		zibs_writer_attach(writer, ZIBS_ATTACHMENT_RANK, out.data, out.size, NULL);
	zibs_buffer_release(&out);
}

struct job_place job_place_read(const struct zibs_reader *reader)
{
	size_t size = 0;
	const void *data = zibs_reader_attachment(reader, ZIBS_ATTACHMENT_RANK, &size);
	struct zibs_bytes in = zibs_bytes_of(data, size);
	struct job_place place = nowhere;

	place.rank = zibs_take_varint(&in) - 1;
	place.ranks = zibs_take_varint(&in) - 1;
	return in.bad ? nowhere : place;
}
