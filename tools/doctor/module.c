// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether zibs.ko is loaded, and what stands in its way. */
#include <string.h>

#include "doctor/checks.h"
#include "doctor/dkms.h"

#define RELOAD "sudo rmmod zibs && sudo modprobe zibs"
#define SECURE_BOOT_VARIABLE \
	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4

static void check_loaded(const struct machine *machine, struct finding *finding)
{
	uint32_t abi = machine->module.abi_version;

	if (*machine->module_error.cause) {
		conclude(finding, VERDICT_PROBLEM, "loaded, but out of reach: %s",
			 machine->module_error.cause);
		advise(finding, "run zibs outside any sandbox that blocks netlink", NULL);
	} else if (abi < ZIBS_ABI_VERSION) {
		conclude(finding, VERDICT_PROBLEM,
			 "loaded, but its ABI is %u and this zibs needs %u", abi, ZIBS_ABI_VERSION);
		advise(finding, "install this release's module, then load it afresh", RELOAD);
	} else if (machine->module.hardware != ZIBS_HARDWARE_READY) {
		conclude(finding, VERDICT_PROBLEM,
			 "loaded, but the firmware gave IBS no interrupt");
		advise(finding, "update the BIOS, and look for an IBS switch in its setup", NULL);
	} else {
		conclude(finding, VERDICT_OK, "loaded (ABI %u)", abi);
	}
}

static void check_installed(const struct machine *machine, struct finding *finding)
{
	if (module_is_installed(machine, machine->kernel_release)) {
		conclude(finding, VERDICT_NOTE, "installed, but not loaded");
		advise(finding, "`zibs record` loads it when run as root; or load it now",
		       "sudo modprobe zibs");
	} else if (!dkms_explain(machine, finding)) {
		conclude(finding, VERDICT_WARNING,
			 "not installed, so zibs can do only what this kernel's perf driver can");
		dkms_advise_installing(machine, finding);
	}
}

void check_module(const struct machine *machine, struct finding *finding)
{
	if (!machine_has_ibs(machine))
		conclude(finding, VERDICT_SKIPPED, "no module can bring IBS to this machine");
	else if (machine->module_loaded)
		check_loaded(machine, finding);
	else
		check_installed(machine, finding);
}

static bool secure_boot_is_on(const struct machine *machine)
{
	g_autofree char *path = g_strconcat(machine->root, SECURE_BOOT_VARIABLE, NULL);
	g_autofree char *variable = NULL;
	size_t size;

	return g_file_get_contents(path, &variable, &size, NULL) && size > EFI_ATTRIBUTE_BYTES &&
	       variable[EFI_ATTRIBUTE_BYTES];
}

/* The file lists the levels, with the one in force in brackets. */
static bool lockdown_is(const struct machine *machine, const char *level)
{
	g_autofree char *levels = machine_read(machine, "/sys/kernel/security/lockdown");

	return levels && strstr(levels, level);
}

void check_secure_boot(const struct machine *machine, struct finding *finding)
{
	g_autofree char *enforce =
		machine_read(machine, "/sys/module/module/parameters/sig_enforce");
	bool on = secure_boot_is_on(machine);
	bool signed_only = on || !g_strcmp0(enforce, "Y") || lockdown_is(machine, "[integrity]") ||
			   lockdown_is(machine, "[confidentiality]");

	if (!signed_only || machine->module_loaded || !machine_has_ibs(machine)) {
		conclude(finding, VERDICT_OK, "%s", on ? "on" : "off");
	} else if (on) {
		g_autofree char *certificate = dkms_certificate(machine);

		conclude(
			finding, VERDICT_WARNING,
			"on: until DKMS's key is enrolled, loading the module fails with \"Key was rejected by service\"");
		advise(finding, "enrol the key once, then reboot and confirm at the console",
		       "sudo mokutil --import %s", certificate);
	} else {
		conclude(finding, VERDICT_WARNING,
			 "off, but this kernel loads only signed modules");
		advise(finding,
		       "name a key that it trusts as mok_signing_key in /etc/dkms/framework.conf, or record through perf",
		       NULL);
	}
}

void check_lockdown(const struct machine *machine, struct finding *finding)
{
	if (lockdown_is(machine, "[confidentiality]")) {
		conclude(
			finding, VERDICT_WARNING,
			"confidentiality: the module gives no kernel samples and no physical addresses");
		advise(finding, "boot with lockdown=integrity, if this machine's policy allows",
		       NULL);
	} else if (lockdown_is(machine, "[integrity]")) {
		conclude(finding, VERDICT_OK, "integrity, which does not limit sampling");
	} else if (lockdown_is(machine, "[none]")) {
		conclude(finding, VERDICT_OK, "none");
	} else {
		conclude(finding, VERDICT_SKIPPED, "the kernel does not say");
	}
}
