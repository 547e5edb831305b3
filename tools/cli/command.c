// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "cli/command.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the section's ends */
extern const struct command *const __start_zibs_commands[] __attribute__((weak));
extern const struct command *const __stop_zibs_commands[] __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier) */

static int compare_commands(const void *a, const void *b)
{
	const struct command *const *first = a, *const *second = b;

	return strcmp((*first)->name, (*second)->name);
}

GPtrArray *commands_sorted(void)
{
	GPtrArray *commands = g_ptr_array_new();

	for (const struct command *const *at = __start_zibs_commands; at < __stop_zibs_commands;
	     at++)
		g_ptr_array_add(commands, (void *)*at);
	g_ptr_array_sort(commands, compare_commands);
	return commands;
}

const struct command *command_find(const char *name)
{
	for (const struct command *const *at = __start_zibs_commands; at < __stop_zibs_commands;
	     at++) {
		if (!strcmp(name, (*at)->name))
			return *at;
	}
	return NULL;
}
