// SPDX-License-Identifier: GPL-2.0-or-later
/* The checks on made-up machines, for the states that no guest is easily put in. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/packages.h"
#include "doctor/checks.h"

#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define LOCKDOWN "/sys/kernel/security/lockdown"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define KEPT_LOG "/var/lib/dkms/zibs/0.1.0/failed-6.1.0-9-amd64.log"
#define POLICY "/sys/devices/system/cpu/cpufreq/policy"

static struct host host;

static int make_host(void **state)
{
	struct zibs_cpuid id;

	*state = g_dir_make_tmp(NULL, NULL);
	host = (struct host){ .root = *state, .kernel_release = "6.1.0-9-amd64" };
	zibs_cpuid_typical(&id, 0x19, 0x11);
	zibs_cpu_init(&host.cpu, &id);
	return !*state;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int remove_host(void **state)
{
	g_autofree char *root = *state;

	return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void put_bytes(const char *path, const char *bytes, ssize_t size)
{
	g_autofree char *full = g_strconcat(host.root, path, NULL);
	g_autofree char *directory = g_path_get_dirname(full);

	g_mkdir_with_parents(directory, 0700);
	assert_true(g_file_set_contents(full, bytes, size, NULL));
}

static void put(const char *path, const char *text)
{
	put_bytes(path, text, -1);
}

/* @pattern is a glob for "DETAIL => COMMAND". */
static void expect(check_fn *check, enum check_status status, const char *pattern)
{
	struct diagnosis diagnosis = {};
	g_autofree char *said = NULL;

	check(&host, &diagnosis);
	said = g_strconcat(diagnosis.detail, " => ", diagnosis.command, NULL);
	if (diagnosis.status != status || !g_pattern_match_simple(pattern, said))
		fail_msg("verdict %d, '%s'; expected %d, '%s'", diagnosis.status, said, status,
			 pattern);
	assert_true(status < CHECK_WARNING || *diagnosis.remedy);
}

static void from_no_module_to_an_installed_one(void **state)
{
	put("/etc/os-release", "ID=debian\n");
	expect(check_module, CHECK_WARNING, "not installed* => *sudo make install-module");
	put("/var/lib/dkms/zibs/0.9.0/source/dkms.conf", "");
	put("/var/lib/dkms/zibs/0.10.0/source/dkms.conf", "");
	expect(check_module, CHECK_WARNING, "*headers* => *linux-headers-*'zibs/0.10.0' *");
	put("/lib/modules/6.1.0-9-amd64/build/Makefile", "");
	put("/var/lib/dkms/zibs/0.10.0/build/make.log",
	    "DKMS make.log for zibs-0.10.0 for kernel 6.1.0-8-amd64 (x86_64)\n");
	expect(check_module, CHECK_WARNING,
	       "*has not built* => sudo dkms install 'zibs/0.10.0' -k '6.1.0-9-amd64'");
	put("/var/lib/dkms/zibs/0.10.0/build/make.log",
	    "DKMS make.log for zibs-0.10.0 for kernel 6.1.0-9-amd64 (x86_64)\n");
	expect(check_module, CHECK_WARNING,
	       "*failed*/var/lib/dkms/zibs/0.10.0/build/make.log => *");
	put("/lib/modules/6.1.0-9-amd64/modules.dep", "updates/dkms/zibs.ko.xz:\n");
	expect(check_module, CHECK_NOTE, "*not loaded => sudo modprobe zibs");
}

static const struct {
	const char *os_release, *kernel, *install, *headers, *debuginfod, *debug_info;
} systems[] = {
	{ "ID=debian\n", "6.12.48+deb13-amd64", "apt-get install",
	  "linux-headers-6.12.48+deb13-amd64", "libdebuginfod1", "-dbgsym" },
	{ "ID=pop\nID_LIKE=\"ubuntu debian\"\n", "5.15.0-91-generic", "apt-get install",
	  "linux-headers-5.15.0-91-generic", "libdebuginfod1", "-dbgsym" },
	{ "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\n", "5.14.0-427.el9.x86_64+rt",
	  "dnf install", "kernel-devel-uname-r = 5.14.0-427.el9.x86_64+rt",
	  "elfutils-debuginfod-client", "dnf debuginfo-install" },
	{ "VARIANT_ID=debian\nID=fedora", "6.11.4-301.fc41.x86_64", "dnf install",
	  "kernel-devel-uname-r = 6.11.4-301.fc41.x86_64", "elfutils-debuginfod-client",
	  "dnf debuginfo-install" },
	{ "ID=\"sles\"\nID_LIKE=\"suse\"\n", "6.4.0-150600.23.25-default", "zypper install",
	  "kernel-default-devel=6.4.0-150600.23.25", "libdebuginfod1", "-debuginfo" },
	{ "ID=arch\n", "6.11.5-arch1-1", "pacman -S", "linux-headers", "debuginfod", "-debug" },
	{ "ID=endeavouros\nID_LIKE='arch'\n", "6.6.58-1-lts", "pacman -S", "linux-lts-headers",
	  "debuginfod", "-debug" },
};

/* @command is a format for the system's install command and its headers' package. */
static void expect_on_each_system(const char *command)
{
	put("/lib/modules/6.6.58-1-lts/pkgbase", "linux-lts\n");
	for (size_t at = 0; at < G_N_ELEMENTS(systems); at++) {
		g_autofree char *pattern =
			g_strdup_printf(command, systems[at].install, systems[at].headers);

		put("/usr/lib/os-release", systems[at].os_release);
		g_strlcpy(host.kernel_release, systems[at].kernel, sizeof(host.kernel_release));
		expect(check_module, CHECK_WARNING, pattern);
	}
}

static void the_module_is_installed_with_the_systems_own_packages(void **state)
{
	expect_on_each_system("* => sudo %s dkms '%s' && sudo make install-module");
	put("/var/lib/dkms/zibs/0.1.0/source/dkms.conf", "");
	expect_on_each_system("* => sudo %s '%s' && sudo dkms install *");
}

static void so_are_debug_info_and_its_client(void **state)
{
	for (size_t at = 0; at < G_N_ELEMENTS(systems); at++) {
		g_autofree char *command =
			g_strdup_printf("sudo %s %s", systems[at].install, systems[at].debuginfod);
		const struct package_manager *manager;

		put("/etc/os-release", systems[at].os_release);
		manager = package_manager_find(host.root);
		assert_string_equal(manager->get_debuginfod, command);
		assert_non_null(strstr(manager->get_debug_info, systems[at].debug_info));
	}
}

static void an_unknown_system_is_not_given_anothers_command(void **state)
{
	expect(check_module, CHECK_WARNING, "* => sudo make install-module");
	put("/etc/os-release", "NAME=\"Not debian\"\nID=research\n");
	expect(check_module, CHECK_WARNING, "* => sudo make install-module");
	put("/var/lib/dkms/zibs/0.1.0/source/dkms.conf", "");
	expect(check_module, CHECK_WARNING, "*headers* => sudo dkms install *");
}

static void expect_cause(const char *log, const char *quoted, const char *remedy)
{
	g_autofree char *pattern = g_strdup_printf("*: \"%s\". *" KEPT_LOG " => *", quoted);
	struct diagnosis diagnosis = {};

	put(KEPT_LOG, log);
	expect(check_module, CHECK_WARNING, pattern);
	check_module(&host, &diagnosis);
	assert_non_null(strstr(diagnosis.remedy, remedy));
	assert_true(g_utf8_validate(diagnosis.detail, -1, NULL));
}

static void a_failed_build_is_quoted(void **state)
{
	g_autofree char *flood = g_strnfill(100000, 'x');
	g_autofree char *long_line = g_strconcat("error: \xff", flood, NULL);

	put("/var/lib/dkms/zibs/0.1.0/source/dkms.conf", "");
	put("/lib/modules/6.1.0-9-amd64/build/Makefile", "");
	put("/var/lib/dkms/zibs/0.1.0/build/make.log",
	    "DKMS make.log for zibs-0.1.0 for kernel 6.1.0-9-amd64-rt (x86_64)\nerror: another's\n");
	expect_cause("  CC [M]  ring.o\n"
		     "/var/lib/dkms/zibs/0.1.0/build/kmod/ring.c:7:2: error: no '%s'\n"
		     "make[2]: *** [ring.o] Error 1\n",
		     "kmod/ring.c:7:2: error: no '%s'", "a zibs that knows");
	expect_cause("/bin/sh: 1: x86_64-linux-gnu-gcc-14: not found\nmake: *** Error 127\n",
		     "/bin/sh: 1: x86_64-linux-gnu-gcc-14: not found", "the compiler");
	expect_cause("error: first\nas: No space left on device\n", "as: No space left on device",
		     "make room");
	expect_cause("Error! The dkms.conf includes a BUILD_EXCLUSIVE directive which\n",
		     "Error! The dkms.conf * which", "every option");
	expect_cause(long_line, "error: *x", "mend");
}

static void a_newer_kernel_without_the_module(void **state)
{
	put("/lib/modules/6.1.0-9-amd64/kernel/fs", "");
	put("/var/lib/dkms/zibs/0.1.0/source/dkms.conf", "");
	expect(check_next_kernel, CHECK_SKIPPED, "none is newer*");
	put("/lib/modules/6.1.0-10-amd64/kernel/fs", "");
	expect(check_next_kernel, CHECK_WARNING, "*headers of Linux 6.1.0-10-amd64 => *");
	put("/lib/modules/6.1.0-10-amd64/build/Makefile", "");
	put("/var/lib/dkms/zibs/0.1.0/failed-6.1.0-10-amd64.log", "a.c:1: error: this\n");
	expect(check_next_kernel, CHECK_WARNING, "*error: this* => * -k '6.1.0-10-amd64'");
	put("/lib/modules/6.1.0-10-amd64/modules.dep", "updates/dkms/zibs.ko:\n");
	expect(check_next_kernel, CHECK_OK, "Linux 6.1.0-10-amd64 has*");
}

static void the_certificate_is_the_one_that_dkms_uses(void **state)
{
	put_bytes(SECURE_BOOT, "\6\0\0\0\1", 5);
	put("/var/lib/shim-signed/mok/MOK.der", "");
	put("/etc/dkms/framework.conf", "# mok_certificate=/example\n");
	expect(check_secure_boot, CHECK_WARNING, "* --import /var/lib/dkms/mok.pub");
	put("/etc/os-release", "NAME=Ubuntu\nID=ubuntu\n");
	expect(check_secure_boot, CHECK_WARNING, "* --import /var/lib/shim-signed/mok/MOK.der");
	put("/etc/dkms/framework.conf", "mok_certificate=/root/a.der\n");
	expect(check_secure_boot, CHECK_WARNING, "* --import /root/a.der");
	put("/etc/dkms/framework.conf.d/key.conf", "mok_certificate=\"/root/b.der\"\n");
	expect(check_secure_boot, CHECK_WARNING, "* --import /root/b.der");
}

static void a_loaded_module(void **state)
{
	host.module_loaded = true;
	expect(check_module, CHECK_PROBLEM, "*ABI is 0* => sudo rmmod zibs && sudo modprobe zibs");
	host.module.abi_version = ZIBS_ABI_VERSION + 1;
	expect(check_module, CHECK_OK, "loaded*");
	host.module.hardware = ZIBS_HARDWARE_NO_INTERRUPT;
	expect(check_module, CHECK_PROBLEM, "*firmware*");
}

static void secure_boot_and_lockdown(void **state)
{
	put_bytes(SECURE_BOOT, "\6\0\0\0\0", 5);
	put(LOCKDOWN, "[none] integrity confidentiality\n");
	expect(check_secure_boot, CHECK_OK, "off => ");
	expect(check_lockdown, CHECK_OK, "none => ");
	put(LOCKDOWN, "none integrity [confidentiality]\n");
	expect(check_secure_boot, CHECK_WARNING, "off, but*signed* => ");
	expect(check_lockdown, CHECK_WARNING, "*no kernel samples*");
	put_bytes(SECURE_BOOT, "\6\0\0\0\1", 5);
	expect(check_secure_boot, CHECK_WARNING,
	       "on* => sudo mokutil --import /var/lib/dkms/mok.pub");
	host.module_loaded = true;
	expect(check_secure_boot, CHECK_OK, "on => ");
}

static void no_driver_is_advised_without_ibs(void **state)
{
	host.cpu.ibs_status = ZIBS_IBS_HIDDEN_BY_HYPERVISOR;
	put_bytes(SECURE_BOOT, "\6\0\0\0\1", 5);
	put("/var/lib/dkms/zibs/0.1.0/source/dkms.conf", "");
	expect(check_module, CHECK_SKIPPED, "* => ");
	expect(check_secure_boot, CHECK_OK, "on => ");
}

static void paranoia_by_user(void **state)
{
	expect(check_paranoia, CHECK_PROBLEM, "*no perf events*");
	put(PARANOID, "-1\n");
	expect(check_paranoia, CHECK_OK, "-1,*");
	put(PARANOID, "2\n");
	expect(check_paranoia, CHECK_WARNING, "2,*kernel code* => *paranoid=0");
	host.perfmon = true;
	expect(check_paranoia, CHECK_OK, "2,*");
	put(PARANOID, "3\n");
	expect(check_paranoia, CHECK_WARNING, "3,*all sampling* => *paranoid=2");
	host.sys_admin = true;
	expect(check_paranoia, CHECK_OK, "3,*");
}

static void settings_and_rivals(void **state)
{
	put(POLICY "0/scaling_governor", "performance\n");
	expect(check_governor, CHECK_OK, "performance => ");
	put(POLICY "12/scaling_governor", "schedutil\n");
	expect(check_governor, CHECK_NOTE, "schedutil* => echo performance | sudo tee *");
	put("/proc/sys/kernel/nmi_watchdog", "1\n");
	expect(check_watchdog, CHECK_NOTE, "on* => sudo sysctl kernel.nmi_watchdog=0");
	put("/proc/sys/kernel/kptr_restrict", "2\n");
	expect(check_kernel_symbols, CHECK_WARNING, "* => sudo sysctl kernel.kptr_restrict=1");
	put("/sys/module/ibs/refcnt", "0\n");
	put("/sys/module/AMDPowerProfiler/refcnt", "0\n");
	expect(check_rivals, CHECK_WARNING, "*uProf*Toolkit* => sudo rmmod AMDPowerProfiler ibs");
}

#define ON_A_DOCTOR_HOST(test) cmocka_unit_test_setup_teardown(test, make_host, remove_host)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A_DOCTOR_HOST(from_no_module_to_an_installed_one),
		ON_A_DOCTOR_HOST(the_module_is_installed_with_the_systems_own_packages),
		ON_A_DOCTOR_HOST(so_are_debug_info_and_its_client),
		ON_A_DOCTOR_HOST(an_unknown_system_is_not_given_anothers_command),
		ON_A_DOCTOR_HOST(a_failed_build_is_quoted),
		ON_A_DOCTOR_HOST(a_newer_kernel_without_the_module),
		ON_A_DOCTOR_HOST(the_certificate_is_the_one_that_dkms_uses),
		ON_A_DOCTOR_HOST(a_loaded_module),
		ON_A_DOCTOR_HOST(secure_boot_and_lockdown),
		ON_A_DOCTOR_HOST(no_driver_is_advised_without_ibs),
		ON_A_DOCTOR_HOST(paranoia_by_user),
		ON_A_DOCTOR_HOST(settings_and_rivals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
