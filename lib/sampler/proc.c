// SPDX-License-Identifier: LGPL-2.1-or-later
#include <string.h>

#include "lib/sampler/proc.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

/* Return: the text, for free(); NULL for a kernel thread, or for a process that has gone. */
static char *read_maps(struct zibs_proc *proc, uint32_t pid, const struct zibs_tasks *threads)
{
	/* A leader that has exited shows none, though its threads go on. */
	for (size_t i = 0; i < threads->count && i < 2; i++) {
		FILE *file = zibs_sysfile_open("/proc/%u/task/%d/maps", pid, threads->ids[i]);
		char *text = NULL;
		size_t size = 0;
		ssize_t length;

		if (!file) {
			proc->denied |= errno == EACCES;
			continue;
		}
		length = getdelim(&text, &size, '\0', file);
		fclose(file);
		if (length > 0)
			return text;
		free(text);
	}
	return NULL;
}

static int pour_names(const struct zibs_tasks *threads, struct zibs_sideband head,
		      const struct zibs_sink *sink)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < threads->count; i++) {
		head.tid = threads->ids[i];
		if (zibs_task_comm(threads->ids[i], head.comm))
			ret = sink->sideband(&head, sink->arg);
	}
	return ret;
}

static int pour_maps(struct zibs_proc *proc, char *maps, struct zibs_sideband head,
		     const struct zibs_sink *sink)
{
	char *line;
	int ret = 0;

	head.kind = ZIBS_SIDEBAND_MAP;
	while (!ret && (line = strsep(&maps, "\n"))) {
		if (zibs_mapping_parse(line, &head) && (proc->data || head.map.executable))
			ret = zibs_mapping_pour(&proc->binaries, &head, sink);
	}
	return ret;
}

int zibs_proc_read(struct zibs_proc *proc, uint32_t pid, struct zibs_proc_reading *reading)
{
	int ret;

	*reading = (struct zibs_proc_reading){ .pid = pid };
	ret = zibs_tasks_add_threads(&reading->threads, (pid_t)pid);
	reading->maps = read_maps(proc, pid, &reading->threads);
	return ret;
}

void zibs_proc_reading_release(struct zibs_proc_reading *reading)
{
	free(reading->maps);
	zibs_tasks_release(&reading->threads);
}

int zibs_proc_pour_reading(struct zibs_proc *proc, struct zibs_proc_reading *reading,
			   uint64_t time_ns, const struct zibs_sink *sink)
{
	struct zibs_sideband head = { .kind = ZIBS_SIDEBAND_COMM,
				      .time_ns = time_ns,
				      .pid = reading->pid,
				      .tid = reading->pid };

	return pour_names(&reading->threads, head, sink) ?:
							   pour_maps(proc, reading->maps, head, sink);
}

int zibs_proc_pour(struct zibs_proc *proc, uint32_t pid, uint64_t time_ns,
		   const struct zibs_sink *sink)
{
	struct zibs_proc_reading reading;
	int ret = zibs_proc_read(proc, pid, &reading) ?:
			  zibs_proc_pour_reading(proc, &reading, time_ns, sink);

	zibs_proc_reading_release(&reading);
	return ret;
}
