// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/diag.h"
#include "lib/sampler/netlink.h"
#include "run/modprobe.h"

static bool is_installed(void)
{
	g_autofree char *modules = NULL;
	g_autofree char *path = NULL;
	struct utsname names;

	uname(&names);
	path = g_build_filename("/lib/modules", names.release, "modules.dep", NULL);
	return g_file_get_contents(path, &modules, NULL, NULL) && strstr(modules, "/zibs.ko");
}

void modprobe_if_installed(void)
{
	g_autofree char *complaint = NULL;
	g_autoptr(GError) error = NULL;

	if (geteuid() || zibs_module_loaded() || !is_installed())
		return;
	/* Where the kernel itself looks for it; cron's PATH, for one, has no sbin. */
	g_spawn_command_line_sync("/sbin/modprobe zibs", NULL, &complaint, NULL, &error);
	if (zibs_module_loaded())
		note("loaded the zibs module");
	else
		warning("the zibs module is installed but does not load: %s",
			error ? error->message : g_strstrip(complaint));
}
