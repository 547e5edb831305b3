/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a machine installs packages, and what it calls them, for remedies that can be pasted. */
#ifndef ZIBS_PACKAGES_H
#define ZIBS_PACKAGES_H

struct package_manager {
	const char *families; /* a regular expression for a word of os-release's ID or ID_LIKE */
	const char *install;  /* the command, less the packages' names */
	const char *get_debuginfod;
	const char *get_debug_info;
	const char *dkms_hint; /* where DKMS is in no default repository */
	/* Return: the package's name, unquoted, for g_free(). */
	char *(*kernel_headers)(const char *root, const char *release);
};

/*
 * @root is put before every path, and is "" for this machine. On a distribution that is not known,
 * @install is NULL, and the other remedies are in words.
 */
const struct package_manager *package_manager_find(const char *root);

#endif
