// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/resource.h>

#include "lib/bytes.h"
#include "lib/file/writer.h"
#include "lib/sums.h"
#include "run/usage.h"

static uint64_t timeval_ns(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * 1000ULL;
}

static uint64_t process_cpu_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return ZIBS_UNKNOWN;
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static uint64_t targets_cpu_ns(const struct run *run)
{
	const struct targets *targets = run->targets;
	uint64_t sum = 0;

	if (targets_is_command(targets))
		return run->workload.exited ? ZIBS_UNKNOWN : process_cpu_ns(run->workload.pid);
	if (!targets->pids->len || targets->tids->len || targets->cgroup || targets->cpus)
		return ZIBS_UNKNOWN;
	for (guint i = 0; i < targets->pids->len; i++)
		sum = zibs_total_add(sum, process_cpu_ns(g_array_index(targets->pids, pid_t, i)));
	return sum;
}

struct usage_clocks usage_clocks_read(const struct run *run)
{
	struct rusage children;

	getrusage(RUSAGE_CHILDREN, &children);
	return (struct usage_clocks){
		.children_ns = timeval_ns(children.ru_utime) + timeval_ns(children.ru_stime),
		.targets_ns = targets_cpu_ns(run),
	};
}

void usage_attach(struct zibs_writer *writer, const struct run *run,
		  const struct usage_clocks *start)
{
	struct usage_clocks end = usage_clocks_read(run);
	struct usage usage = { ZIBS_UNKNOWN, ZIBS_UNKNOWN };

	if (targets_is_command(run->targets) && run->workload.exited && !start->in_mid_run)
		usage = (struct usage){ end.children_ns - start->children_ns,
					workload_status(&run->workload) };
	else if (end.targets_ns != ZIBS_UNKNOWN && end.targets_ns >= start->targets_ns)
		usage.cpu_ns = end.targets_ns - start->targets_ns;
	/* A failure counts even where the command was not recorded whole. */
	if (run->workload.exited && workload_status(&run->workload))
		usage.exit_status = workload_status(&run->workload);
	if (usage.cpu_ns != ZIBS_UNKNOWN || usage.exit_status != ZIBS_UNKNOWN)
		usage_write(writer, usage);
}

/* Each is stored plus one, so that 0, or a field that is not there, reads as unknown. */
void usage_write(struct zibs_writer *writer, struct usage usage)
{
	struct zibs_buffer out = { 0 };

	zibs_put_varint(&out, usage.cpu_ns + 1);
	zibs_put_varint(&out, usage.exit_status + 1);
	if (!out.failed)
		zibs_writer_attach(writer, ZIBS_ATTACHMENT_USAGE, out.data, out.size, NULL);
	zibs_buffer_release(&out);
}

struct usage usage_read(const struct zibs_reader *reader)
{
	size_t size;
	const void *data = zibs_reader_attachment(reader, ZIBS_ATTACHMENT_USAGE, &size);
	struct zibs_bytes in = zibs_bytes_of(data, size);
	struct usage usage;

	usage.cpu_ns = zibs_take_varint(&in) - 1;
	usage.exit_status = zibs_take_varint(&in) - 1;
	return in.bad ? (struct usage){ ZIBS_UNKNOWN, ZIBS_UNKNOWN } : usage;
}
