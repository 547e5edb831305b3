// SPDX-License-Identifier: LGPL-2.1-or-later
#include <dirent.h>
#include <string.h>
#include <unistd.h>

#include "lib/sampler/bitmap.h"
#include "lib/sampler/sysfile.h"
#include "lib/sampler/tasks.h"
#include "lib/util.h"

void zibs_tasks_release(struct zibs_tasks *tasks)
{
	free(tasks->ids);
	free(tasks->bitmap);
	*tasks = (struct zibs_tasks){ 0 };
}

bool zibs_tasks_has(const struct zibs_tasks *tasks, pid_t id)
{
	return tasks->bitmap && (uint32_t)id < ZIBS_PID_LIMIT && zibs_bit_test(tasks->bitmap, id);
}

int zibs_tasks_add(struct zibs_tasks *tasks, pid_t id)
{
	if (id <= 0 || (uint32_t)id >= ZIBS_PID_LIMIT || zibs_tasks_has(tasks, id))
		return 0;
	if (!tasks->bitmap)
		tasks->bitmap = calloc(ZIBS_PID_LIMIT / 8, 1);
	if (!tasks->bitmap ||
	    zibs_array_reserve(&tasks->ids, &tasks->capacity, tasks->count + 1, sizeof(pid_t)))
		return -ENOMEM;
	zibs_bit_assign(tasks->bitmap, id, true);
	tasks->ids[tasks->count++] = id;
	return 0;
}

static int add_from_directory(struct zibs_tasks *tasks, const char *path)
{
	DIR *dir = opendir(path);
	const struct dirent *entry;
	int ret = 0;

	if (!dir)
		return 0;
	while (!ret && (entry = readdir(dir)))
		ret = zibs_tasks_add(tasks, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(dir);
	return ret;
}

int zibs_tasks_add_listed(struct zibs_tasks *tasks, FILE *file)
{
	char word[16];
	int ret = 0;

	if (!file)
		return 0;
	while (!ret && fscanf(file, "%15s", word) == 1)
		ret = zibs_tasks_add(tasks, (pid_t)strtol(word, NULL, 10));
	fclose(file);
	return ret;
}

int zibs_tasks_add_threads(struct zibs_tasks *threads, pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return add_from_directory(threads, path);
}

int zibs_tasks_add_descendants(struct zibs_tasks *processes)
{
	struct zibs_tasks threads = { 0 };
	size_t next = 0;
	int ret = 0;

	for (size_t i = 0; !ret && i < processes->count; i++) {
		pid_t pid = processes->ids[i];

		ret = zibs_tasks_add_threads(&threads, pid);
		for (; !ret && next < threads.count; next++)
			ret = zibs_tasks_add_listed(processes,
						    zibs_sysfile_open("/proc/%d/task/%d/children",
								      pid, threads.ids[next]));
	}
	zibs_tasks_release(&threads);
	return ret;
}

int zibs_tasks_add_all_processes(struct zibs_tasks *processes)
{
	return add_from_directory(processes, "/proc");
}

/* The value on a line of /proc/TID/status, whose first line has its newlines escaped. */
static bool read_status(pid_t tid, const char *key, char *value, size_t size)
{
	FILE *file = zibs_sysfile_open("/proc/%d/status", tid);
	bool found = false;
	char line[256];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = !strncmp(line, key, strlen(key));
	fclose(file);
	if (found)
		snprintf(value, size, "%s", line + strlen(key));
	return found;
}

pid_t zibs_task_process(pid_t tid)
{
	char value[16];

	if (!read_status(tid, "Tgid:\t", value, sizeof(value)))
		return -ESRCH;
	return (pid_t)strtol(value, NULL, 10);
}

char zibs_task_state(pid_t tid)
{
	char value[16];

	if (!read_status(tid, "State:\t", value, sizeof(value)) || value[0] == 'Z' ||
	    value[0] == 'X')
		return '\0';
	return value[0];
}

bool zibs_task_alive(pid_t tid, bool or_siblings)
{
	char value[16];

	if (zibs_task_state(tid))
		return true;
	return or_siblings && read_status(tid, "Threads:\t", value, sizeof(value)) &&
	       strtol(value, NULL, 10) > 1;
}

bool zibs_task_comm(pid_t tid, char comm[ZIBS_COMM_SIZE])
{
	char text[ZIBS_COMM_SIZE + 1] = "";
	ssize_t length = zibs_sysfile_read(text, sizeof(text), "/proc/%d/comm", tid);

	if (length <= 0)
		return false;
	text[length - 1] = '\0';
	memcpy(comm, text, ZIBS_COMM_SIZE);
	return true;
}
