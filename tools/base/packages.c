// SPDX-License-Identifier: GPL-2.0-or-later
#include <glib.h>
#include <string.h>

#include "base/packages.h"

#define APT "sudo apt-get install"
#define DNF "sudo dnf install"
#define ZYPPER "sudo zypper install"
#define PACMAN "sudo pacman -S"

static char *read_below(const char *root, const char *path)
{
	g_autofree char *full = g_strconcat(root, path, NULL);
	char *text;

	return g_file_get_contents(full, &text, NULL, NULL) ? g_strchomp(text) : NULL;
}

static char *apt_headers(const char *root G_GNUC_UNUSED, const char *release)
{
	return g_strconcat("linux-headers-", release, NULL);
}

/* Each flavour's package provides this, whatever its own name. */
static char *dnf_headers(const char *root G_GNUC_UNUSED, const char *release)
{
	return g_strconcat("kernel-devel-uname-r = ", release, NULL);
}

/* The release ends in the flavour, as in 6.4.0-150600.23.25-default. */
static char *zypper_headers(const char *root G_GNUC_UNUSED, const char *release)
{
	const char *dash = strrchr(release, '-');

	if (!dash)
		return g_strdup("kernel-default-devel");
	return g_strdup_printf("kernel%s-devel=%.*s", dash, (int)(dash - release), release);
}

/* Arch keeps the name of a kernel's package, such as linux-lts, beside its modules. */
static char *pacman_headers(const char *root, const char *release)
{
	g_autofree char *path = g_strconcat("/lib/modules/", release, "/pkgbase", NULL);
	g_autofree char *kernel = read_below(root, path);

	return g_strconcat(kernel ?: "linux", "-headers", NULL);
}

static const struct package_manager managers[] = {
	{ .families = "debian|ubuntu",
	  .install = APT,
	  .get_debuginfod = APT " libdebuginfod1",
	  .get_debug_info = "install its debug package (`" APT " PACKAGE-dbgsym`)",
	  .kernel_headers = apt_headers },
	{ .families = "fedora|rhel",
	  .install = DNF,
	  .get_debuginfod = DNF " elfutils-debuginfod-client",
	  .get_debug_info = "install its debug package (`sudo dnf debuginfo-install PACKAGE`)",
	  .dkms_hint = "on RHEL, DKMS comes from EPEL",
	  .kernel_headers = dnf_headers },
	{ .families = "suse|opensuse",
	  .install = ZYPPER,
	  .get_debuginfod = ZYPPER " libdebuginfod1",
	  .get_debug_info = "install its debug package (`" ZYPPER " PACKAGE-debuginfo`)",
	  .dkms_hint = "on SLES, DKMS comes from Package Hub",
	  .kernel_headers = zypper_headers },
	{ .families = "arch",
	  .install = PACMAN,
	  .get_debuginfod = PACMAN " debuginfod",
	  .get_debug_info = "install its debug package (`" PACMAN " PACKAGE-debug`)",
	  .kernel_headers = pacman_headers },
};

static const struct package_manager unknown = {
	.get_debuginfod = "install the debuginfod client of elfutils",
	.get_debug_info = "install its debug package",
};

/* Not by the programs that are there: distributions package each other's tools. */
const struct package_manager *package_manager_find(const char *root)
{
	g_autofree char *system =
		read_below(root, "/etc/os-release") ?: read_below(root, "/usr/lib/os-release");

	for (size_t at = 0; system && at < G_N_ELEMENTS(managers); at++) {
		g_autofree char *line = g_strdup_printf("^ID(_LIKE)?=(.*[\"' ])?(%s)([\"' ]|$)",
							managers[at].families);

		if (g_regex_match_simple(line, system, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
			return &managers[at];
	}
	return &unknown;
}
