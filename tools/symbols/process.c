// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "lib/sampler/cgroups.h"
#include "lib/util.h"
#include "symbols/process.h"

#define START_TIME_WORD 20 /* of /proc/PID/stat, counted from the bracket that ends the name */

static char *read_file(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

uint64_t process_born_ns(pid_t pid)
{
	g_autofree char *text = read_file(pid, "stat");
	g_auto(GStrv) words = g_strsplit(strrchr(text ?: "", ')') ?: "", " ", -1);
	uint64_t since_boot_ns, slept_ns;

	if (g_strv_length(words) <= START_TIME_WORD)
		return 0;
	since_boot_ns = g_ascii_strtoull(words[START_TIME_WORD], NULL, 10) *
			(NSEC_PER_SEC / sysconf(_SC_CLK_TCK));
	slept_ns = zibs_now_ns();
	slept_ns = zibs_clock_ns(CLOCK_BOOTTIME) - slept_ns;
	return since_boot_ns > slept_ns ? since_boot_ns - slept_ns : 1;
}

char *process_status(pid_t pid, const char *key)
{
	g_autofree char *text = read_file(pid, "status");
	g_autofree char *label = g_strdup_printf("\n%s:", key);
	const char *line = text ? strstr(text, label) : NULL;

	return line ? g_strndup(line + strlen(label), strcspn(line + strlen(label), "\n")) : NULL;
}

pid_t process_own_pid(pid_t pid)
{
	g_autofree char *numbers = process_status(pid, "NSpid");

	return (pid_t)g_ascii_strtoll(strrchr(numbers ?: "", '\t') ?: "", NULL, 10);
}

uid_t process_user(pid_t pid)
{
	g_autofree char *users = process_status(pid, "Uid");
	const char *effective = users ? strchr(g_strchug(users), '\t') : NULL;

	return effective ? (uid_t)g_ascii_strtoull(effective, NULL, 10) : NO_USER;
}

static bool is_frozen(pid_t pid)
{
	g_autofree char *cgroups = read_file(pid, "cgroup"), *path = NULL, *events = NULL;
	char *line = cgroups ? strstr(cgroups, "0::/") : NULL;
	struct zibs_error err;
	int fd = line ? zibs_cgroup_open(g_strchomp(line + strlen("0::")), &err) : -ENOENT;

	if (fd < 0)
		return false;
	path = g_strdup_printf("/proc/self/fd/%d/cgroup.events", fd);
	g_file_get_contents(path, &events, NULL, NULL);
	close(fd);
	return events && strstr(events, "frozen 1");
}

bool process_is_held(pid_t pid)
{
	g_autofree char *state = process_status(pid, "State");

	return (state && g_ascii_tolower(*g_strchug(state)) == 't') || is_frozen(pid);
}
