/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets of processes and threads, filled from /proc. A task that has just gone is no error. */
#ifndef ZIBS_TASKS_H
#define ZIBS_TASKS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#define ZIBS_PID_LIMIT (1U << 22) /* the kernel's PID_MAX_LIMIT */
#define ZIBS_COMM_SIZE 16

/* All zero is empty. */
struct zibs_tasks {
	pid_t *ids; /* each once, in the order they came */
	size_t count;
	size_t capacity;
	uint8_t *bitmap;
};

void zibs_tasks_release(struct zibs_tasks *tasks);
bool zibs_tasks_has(const struct zibs_tasks *tasks, pid_t id);

/* Each returns 0 or -ENOMEM. */
int zibs_tasks_add(struct zibs_tasks *tasks, pid_t id);
int zibs_tasks_add_threads(struct zibs_tasks *threads, pid_t pid);
/* Those of the processes that are in the set already. */
int zibs_tasks_add_descendants(struct zibs_tasks *processes);
int zibs_tasks_add_all_processes(struct zibs_tasks *processes);
/* The ids in @file, which it closes and which may be NULL. */
int zibs_tasks_add_listed(struct zibs_tasks *tasks, FILE *file);

/* Return: the process of a thread, or -ESRCH. */
pid_t zibs_task_process(pid_t tid);
/* Return: its letter as ps shows it, such as R or S; or 0 if it has ended. */
char zibs_task_state(pid_t tid);
/* Return: whether the thread still runs or, with @or_siblings, any thread of its process. */
bool zibs_task_alive(pid_t tid, bool or_siblings);
bool zibs_task_comm(pid_t tid, char comm[ZIBS_COMM_SIZE]);

#endif
