// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/process.h"
#include "util.h"

#define START_TIME_WORD 20 /* of /proc/PID/stat, counted from the bracket that ends the name */

static char *read_file(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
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
