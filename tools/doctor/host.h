/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gathers the facts about this host that the checks need, without changing anything. */
#ifndef ZIBS_DOCTOR_HOST_H
#define ZIBS_DOCTOR_HOST_H

#include <glib.h>

#include "lib/cpu/cpu.h"
#include "lib/sampler/netlink.h"

struct host {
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

int host_examine(struct host *host);

static inline bool host_has_ibs(const struct host *host)
{
	return host->cpu.ibs_status == ZIBS_IBS_PRESENT;
}

/* Each path is a format. */
G_GNUC_PRINTF(2, 3) bool host_has(const struct host *host, const char *path, ...);
/* The file without its last newline, for g_free(); NULL if it cannot be read. */
G_GNUC_PRINTF(2, 3) char *host_read(const struct host *host, const char *path, ...);
/* The paths that match a shell pattern, sorted, for g_strfreev(). */
char **host_glob(const struct host *host, const char *pattern);

#endif
