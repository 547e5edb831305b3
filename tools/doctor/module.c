// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether zibs.ko is loaded, and what stands in its way. */
#include <string.h>

#include "doctor/checks.h"
#include "doctor/dkms.h"

#define RELOAD "sudo rmmod zibs && sudo modprobe zibs"
#define SECURE_BOOT_VARIABLE \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4

static void check_loaded(const struct host *host, struct diagnosis *diagnosis)
{
	uint32_t abi = host->module.abi_version;

	if (*host->module_error.cause) {
		conclude(diagnosis, CHECK_PROBLEM, "loaded, but out of reach: %s",
			 host->module_error.cause);
		advise(diagnosis, "run zibs outside any sandbox that blocks netlink", NULL);
	} else if (abi < ZIBS_ABI_VERSION) {
		conclude(diagnosis, CHECK_PROBLEM,
			 "loaded, but its ABI is %u and this zibs needs %u", abi, ZIBS_ABI_VERSION);
		advise(diagnosis, "install this release's module, then load it afresh", RELOAD);
	} else if (host->module.hardware != ZIBS_HARDWARE_READY) {
		conclude(diagnosis, CHECK_PROBLEM,
			 "loaded, but the firmware gave IBS no interrupt");
		advise(diagnosis, "update the BIOS, and look for an IBS switch in its setup", NULL);
	} else {
		conclude(diagnosis, CHECK_OK, "loaded (ABI %u)", abi);
	}
}

static void check_installed(const struct host *host, struct diagnosis *diagnosis)
{
	if (module_is_installed(host, host->kernel_release)) {
		conclude(diagnosis, CHECK_NOTE, "installed, but not loaded");
		advise(diagnosis, "`zibs record` loads it when run as root; or load it now",
		       "sudo modprobe zibs");
	} else if (!dkms_explain(host, diagnosis)) {
		conclude(diagnosis, CHECK_WARNING,
			 "not installed, so zibs can do only what this kernel's perf driver can");
		dkms_advise_installing(host, diagnosis);
	}
}

void check_module(const struct host *host, struct diagnosis *diagnosis)
{
	if (!host_has_ibs(host))
		conclude(diagnosis, CHECK_SKIPPED, "no module can bring IBS to this machine");
	else if (host->module_loaded)
		check_loaded(host, diagnosis);
	else
		check_installed(host, diagnosis);
}

static bool secure_boot_is_on(const struct host *host)
{
	g_autofree char *path = g_strconcat(host->root, SECURE_BOOT_VARIABLE, NULL);
	g_autofree char *variable = NULL;
	size_t size;

	return g_file_get_contents(path, &variable, &size, NULL) && size > EFI_ATTRIBUTE_BYTES &&
	       variable[EFI_ATTRIBUTE_BYTES];
}

/* The file lists the levels, with the one in force in brackets. */
static bool lockdown_is(const struct host *host, const char *level)
{
	g_autofree char *levels = host_read(host, "/sys/kernel/security/lockdown");

	return levels && strstr(levels, level);
}

void check_secure_boot(const struct host *host, struct diagnosis *diagnosis)
{
	g_autofree char *enforce = host_read(host, "/sys/module/module/parameters/sig_enforce");
	bool on = secure_boot_is_on(host);
	bool signed_only = on || !g_strcmp0(enforce, "Y") || lockdown_is(host, "[integrity]") ||
			   lockdown_is(host, "[confidentiality]");

	if (!signed_only || host->module_loaded || !host_has_ibs(host)) {
		conclude(diagnosis, CHECK_OK, "%s", on ? "on" : "off");
	} else if (on) {
		g_autofree char *certificate = dkms_certificate(host);

		conclude(
			diagnosis, CHECK_WARNING,
			"on: until DKMS's key is enrolled, loading the module fails with \"Key was rejected by service\"");
		advise(diagnosis, "enrol the key once, then reboot and confirm at the console",
		       "sudo mokutil --import %s", certificate);
	} else {
		conclude(diagnosis, CHECK_WARNING,
			 "off, but this kernel loads only signed modules");
		advise(diagnosis,
		       "name a key that it trusts as mok_signing_key in /etc/dkms/framework.conf, or record through perf",
		       NULL);
	}
}

void check_lockdown(const struct host *host, struct diagnosis *diagnosis)
{
	if (lockdown_is(host, "[confidentiality]")) {
		conclude(
			diagnosis, CHECK_WARNING,
			"confidentiality: the module gives no kernel samples and no physical addresses");
		advise(diagnosis, "boot with lockdown=integrity, if this machine's policy allows",
		       NULL);
	} else if (lockdown_is(host, "[integrity]")) {
		conclude(diagnosis, CHECK_OK, "integrity, which does not limit sampling");
	} else if (lockdown_is(host, "[none]")) {
		conclude(diagnosis, CHECK_OK, "none");
	} else {
		conclude(diagnosis, CHECK_SKIPPED, "the kernel does not say");
	}
}
