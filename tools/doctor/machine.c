// SPDX-License-Identifier: GPL-2.0-or-later
#include <glob.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "doctor/machine.h"
#include "lib/sampler/kernel_maps.h"

G_GNUC_PRINTF(2, 0)
static char *full_path(const struct machine *machine, const char *path, va_list args)
{
	g_autofree char *below = g_strdup_vprintf(path, args);

	return g_strconcat(machine->root, below, NULL);
}

bool machine_has(const struct machine *machine, const char *path, ...)
{
	g_autofree char *full = NULL;
	va_list args;

	va_start(args, path);
	full = full_path(machine, path, args);
	va_end(args);
	return !access(full, F_OK);
}

char *machine_read(const struct machine *machine, const char *path, ...)
{
	g_autofree char *full = NULL;
	va_list args;
	char *text;

	va_start(args, path);
	full = full_path(machine, path, args);
	va_end(args);
	return g_file_get_contents(full, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

char **machine_glob(const struct machine *machine, const char *pattern)
{
	g_autofree char *full = g_strconcat(machine->root, pattern, NULL);
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	glob_t found = {};

	glob(full, 0, NULL, &found);
	for (size_t at = 0; at < found.gl_pathc; at++)
		g_strv_builder_add(paths, found.gl_pathv[at] + strlen(machine->root));
	globfree(&found);
	return g_strv_builder_end(paths);
}

static void examine_capabilities(struct machine *machine)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
	g_autofree char *users = machine_read(machine, "/proc/self/uid_map");

	/* The first user namespace maps every id. */
	if ((users && !g_str_has_suffix(users, " 4294967295")) ||
	    syscall(SYS_capget, &header, sets))
		return;
	machine->sys_admin =
		sets[CAP_TO_INDEX(CAP_SYS_ADMIN)].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
	machine->perfmon = machine->sys_admin ||
			   sets[CAP_TO_INDEX(CAP_PERFMON)].effective & CAP_TO_MASK(CAP_PERFMON);
}

static void examine_module(struct machine *machine)
{
	int session = zibs_module_open_session(&machine->session_error);
	struct zibs_netlink *netlink = NULL;

	if (session >= 0)
		close(session);
	if (!zibs_netlink_open(&netlink, &machine->module_error) &&
	    !zibs_netlink_get_info(netlink, &machine->module, &machine->module_error)) {
		for (int unit = 0; unit < ZIBS_UNIT_KINDS; unit++) {
			if (!zibs_netlink_get_holder(netlink, unit, NULL, &machine->holders[unit],
						     NULL))
				machine->holders_known = true;
		}
	}
	zibs_netlink_close(netlink);
}

int machine_examine(struct machine *machine)
{
	struct utsname names;

	*machine = (struct machine){
		.root = "",
		.kernel_addresses_visible = zibs_kernel_base(),
		.module_loaded = zibs_module_loaded(),
	};
	if (!uname(&names))
		g_strlcpy(machine->kernel_release, names.release, sizeof(machine->kernel_release));
	examine_capabilities(machine);
	if (machine->module_loaded)
		examine_module(machine);
	return zibs_cpu_init_here(&machine->cpu);
}
