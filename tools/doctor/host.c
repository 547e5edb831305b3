// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/formatted.h"
#include "doctor/host.h"
#include "lib/sampler/kernel_maps.h"

bool host_has(const struct host *host, const char *path, ...)
{
	g_autofree char *below = FORMATTED(path);
	g_autofree char *full = g_strconcat(host->root, below, NULL);

	return !access(full, F_OK);
}

char *host_read(const struct host *host, const char *path, ...)
{
	g_autofree char *below = FORMATTED(path);
	g_autofree char *full = g_strconcat(host->root, below, NULL);
	char *text;

	return g_file_get_contents(full, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

char **host_glob(const struct host *host, const char *pattern)
{
	g_autofree char *full = g_strconcat(host->root, pattern, NULL);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	glob_t found = {};

	glob(full, 0, NULL, &found);
	for (size_t at = 0; at < found.gl_pathc; at++)
		g_strv_builder_add(paths, found.gl_pathv[at] + strlen(host->root));
	globfree(&found);
	return g_strv_builder_end(paths);
}

static void examine_capabilities(struct host *host)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	g_autofree char *users = host_read(host, "/proc/self/uid_map");

	/* The first user namespace maps every id. */
	if ((users && !g_str_has_suffix(users, " 4294967295")) ||
	    syscall(SYS_capget, &header, sets))
		return;
	host->sys_admin = sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
	host->perfmon = host->sys_admin ||
			sets[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON);
}

static void examine_module(struct host *host)
{
	int session = zibs_module_open_session(&host->session_error);
	struct zibs_netlink *netlink = NULL;

	if (session >= 0)
		close(session);
	if (!zibs_netlink_open(&netlink, &host->module_error) &&
	    !zibs_netlink_get_info(netlink, &host->module, &host->module_error)) {
		for (int unit = 0; unit < ZIBS_UNIT_KINDS; unit++) {
			if (!zibs_netlink_get_holder(netlink, unit, NULL, &host->holders[unit],
						     NULL))
				host->holders_known = true;
		}
	}
	zibs_netlink_close(netlink);
}

int host_examine(struct host *host)
{
	struct utsname names;

	*host = (struct host){
		.root = "",
		.kernel_addresses_visible = zibs_kernel_base(),
		.module_loaded = zibs_module_loaded(),
	};
	if (!uname(&names))
		g_strlcpy(host->kernel_release, names.release, sizeof(host->kernel_release));
	examine_capabilities(host);
	if (host->module_loaded)
		examine_module(host);
	return zibs_cpu_init_here(&host->cpu);
}
