/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the checks know of a machine. Finding it out changes nothing there. */
#ifndef ZIBS_MACHINE_H
#define ZIBS_MACHINE_H

#include <glib.h>

#include "lib/cpu/cpu.h"
#include "lib/sampler/netlink.h"

struct machine {
	const char *root; /* put before every path; "" for this machine */
	struct zibs_cpu cpu;
	char kernel_release[65];
	bool kernel_addresses_visible;
	/* Capabilities that the kernel honours: those of a user namespace are not. */
	bool sys_admin;
	bool perfmon; /* or sys_admin */

	bool module_loaded;
	/* The rest is for a loaded module. Each error's cause is empty unless that step failed. */
	struct zibs_error module_error;
	struct zibs_module_info module;
	struct zibs_error session_error;
	bool holders_known;
	struct zibs_unit_holder holders[ZIBS_UNIT_KINDS];
};

int machine_examine(struct machine *machine);

static inline bool machine_has_ibs(const struct machine *machine)
{
	return machine->cpu.ibs_status == ZIBS_IBS_PRESENT;
}

/* Each path is a format. */
G_GNUC_PRINTF(2, 3) bool machine_has(const struct machine *machine, const char *path, ...);
/* The file without its last newline, for g_free(); NULL if it cannot be read. */
G_GNUC_PRINTF(2, 3) char *machine_read(const struct machine *machine, const char *path, ...);
/* The paths that match a shell pattern, sorted, for g_strfreev(). */
char **machine_glob(const struct machine *machine, const char *pattern);

#endif
