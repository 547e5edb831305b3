// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "base/packages.h"
#include "doctor/dkms.h"

#define DKMS_TREE "/var/lib/dkms/zibs"
#define OWN_CERTIFICATE "/var/lib/dkms/mok.pub"
#define UBUNTU_CERTIFICATE "/var/lib/shim-signed/mok/MOK.der"
#define QUOTE_LIMIT "400"

/* The first kind that a log shows is taken for the cause: later ones also follow from it. */
static const struct {
	const char *line; /* a regular expression */
	const char *remedy;
} causes[] = {
	{ "No space left on device", "make room in /var, and build it again" },
	{ "includes a BUILD_EXCLUSIVE directive",
	  "use a kernel that has every option which /usr/src/zibs-*/dkms.conf lists" },
	{ "(gcc|clang)[-.0-9]*: ((command )?not found|No such file)|unrecognized command.line option",
	  "install the compiler that built that kernel (CONFIG_CC_VERSION_TEXT in its /boot/config file), and build it again" },
	{ "(?i)error:|\\*\\*\\*|Error!",
	  "install a zibs that knows that kernel, or mend what the log names and build it again" },
};

/* The last group of the first match, for g_free(); or NULL. */
static char *first_match(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;

	if (!text || !g_regex_match(regex, text, 0, &match))
		return NULL;
	return g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
}

/* The name of the folder that holds the match with the highest version, or NULL. */
static char *latest_folder(const struct host *host, const char *pattern)
{
	g_auto(GStrv) paths = host_glob(host, pattern);
	g_autofree char *folder = NULL;
	const char *latest = NULL;

	for (char **path = paths; *path; path++) {
		if (!latest || strverscmp(*path, latest) > 0)
			latest = *path;
	}
	if (!latest)
		return NULL;
	folder = g_path_get_dirname(latest);
	return g_path_get_basename(folder);
}

bool module_is_installed(const struct host *host, const char *release)
{
	g_autofree char *modules = host_read(host, "/lib/modules/%s/modules.dep", release);

	return modules && strstr(modules, "/zibs.ko");
}

/*
 * DKMS keeps the log of its last build if that failed, and names the kernel in the first line.
 * scripts/dkms/try-build keeps one for each kernel.
 */
static char *failure_log(const struct host *host, const char *version, const char *release)
{
	g_autofree char *last = g_strdup_printf(DKMS_TREE "/%s/build/make.log", version);
	g_autofree char *kept = g_strdup_printf(DKMS_TREE "/%s/failed-%s.log", version, release);
	g_autofree char *text = host_read(host, "%s", last);
	g_autofree char *kernel = first_match(text, "\\A.* for kernel (\\S+)");

	if (!g_strcmp0(kernel, release))
		return g_steal_pointer(&last);
	return host_has(host, "%s", kept) ? g_steal_pointer(&kept) : NULL;
}

/* Returns the remedy. */
static const char *quote_failure(const struct host *host, const char *log, const char *release,
				 struct diagnosis *diagnosis)
{
	g_autofree char *text = host_read(host, "%s", log);

	for (size_t at = 0; at < G_N_ELEMENTS(causes); at++) {
		g_autofree char *pattern = g_strdup_printf("^(?=.*(?:%s))(?:" DKMS_TREE
							   "/[^/]+/build/)?(.{1," QUOTE_LIMIT "})",
							   causes[at].line);
		g_autofree char *line = first_match(text, pattern);
		g_autofree char *valid = line ? g_utf8_make_valid(line, -1) : NULL;

		if (valid) {
			conclude(diagnosis, CHECK_WARNING,
				 "DKMS failed to build it for Linux %s: \"%s\". The log is %s",
				 release, valid, log);
			return causes[at].remedy;
		}
	}
	conclude(diagnosis, CHECK_WARNING, "DKMS failed to build it for Linux %s. The log is %s",
		 release, log);
	return "mend what the log names, and build it again";
}

/* Return: what installs @others and the headers of that kernel, for g_free(); or NULL. */
static char *command_for_headers(const struct host *host, const char *release, const char *others)
{
	const struct package_manager *manager = package_manager_find(host->root);
	g_autofree char *headers = NULL;
	g_autofree char *quoted = NULL;

	if (!manager->install)
		return NULL;
	headers = manager->kernel_headers(host->root, release);
	quoted = g_shell_quote(headers);
	return g_strdup_printf("%s %s%s", manager->install, others, quoted);
}

void dkms_advise_installing(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *install = command_for_headers(host, host->kernel_release, "dkms ");
	const char *hint = package_manager_find(host->root)->dkms_hint;
	g_autofree char *aside = hint ? g_strdup_printf(" (%s)", hint) : g_strdup("");
	g_autofree char *remedy = g_strdup_printf(
		"install the package zibs-dkms, or run the portable archive's install-module; or, from the top of zibs's source%s",
		aside);

	if (install)
		advise(diagnosis, remedy, "%s && sudo make install-module", install);
	else
		advise(diagnosis,
		       "install DKMS and this kernel's headers; then, from the top of zibs's source",
		       "sudo make install-module");
}

static void explain(const struct host *host, const char *version, const char *release,
		    struct diagnosis *diagnosis)
{
	g_autofree char *log = failure_log(host, version, release);
	g_autofree char *module = g_strconcat("zibs/", version, NULL);
	g_autofree char *quoted_module = g_shell_quote(module);
	g_autofree char *quoted_release = g_shell_quote(release);
	g_autofree char *build =
		g_strdup_printf("sudo dkms install %s -k %s", quoted_module, quoted_release);

	if (!host_has(host, "/lib/modules/%s/build", release)) {
		g_autofree char *install = command_for_headers(host, release, "");

		conclude(diagnosis, CHECK_WARNING,
			 "DKMS cannot build it without the headers of Linux %s", release);
		if (install)
			advise(diagnosis, "install them, and build it", "%s && %s", install, build);
		else
			advise(diagnosis, "install them first, and then build it", "%s", build);
	} else if (log) {
		advise(diagnosis, quote_failure(host, log, release, diagnosis), "%s", build);
	} else {
		conclude(diagnosis, CHECK_WARNING, "DKMS has not built it for Linux %s", release);
		advise(diagnosis, "build it", "%s", build);
	}
}

bool dkms_explain(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *version = latest_folder(host, DKMS_TREE "/*/source");

	if (version)
		explain(host, version, host->kernel_release, diagnosis);
	return version;
}

/* So that an upgrade that lost the module shows before the reboot. */
void check_next_kernel(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *version = latest_folder(host, DKMS_TREE "/*/source");
	g_autofree char *release = latest_folder(host, "/lib/modules/*/kernel");

	if (!release || strverscmp(release, host->kernel_release) <= 0)
		conclude(diagnosis, CHECK_SKIPPED, "none is newer than the running one");
	else if (!version || !host_has_ibs(host))
		conclude(diagnosis, CHECK_SKIPPED, "Linux %s, for which zibs builds nothing",
			 release);
	else if (module_is_installed(host, release))
		conclude(diagnosis, CHECK_OK, "Linux %s has the module", release);
	else
		explain(host, version, release, diagnosis);
}

/* As prepare_signing() of DKMS 3.0 chooses. */
char *dkms_certificate(const struct host *host)
{
	g_auto(GStrv) more = host_glob(host, "/etc/dkms/framework.conf.d/*.conf");
	g_autofree char *system = host_read(host, "/etc/os-release");
	g_autofree char *ubuntu = first_match(system, "^ID=(ubuntu)$");

	/* The last file that names one wins. */
	for (int at = (int)g_strv_length(more) - 1; at >= -1; at--) {
		g_autofree char *settings =
			host_read(host, "%s", at < 0 ? "/etc/dkms/framework.conf" : more[at]);
		char *named =
			first_match(settings, "^mok_certificate=[\"']?([-+./\\w]+)[\"']?\\s*$");

		if (named)
			return named;
	}
	return g_strdup(ubuntu ? UBUNTU_CERTIFICATE : OWN_CERTIFICATE);
}
