// SPDX-License-Identifier: GPL-2.0-or-later
#include "doctor/checks.h"

const struct check checks[] = {
	{ "cpu", "CPU", check_cpu },
	{ "hypervisor", "Hypervisor", check_hypervisor },
	{ "ibs", "IBS", check_ibs },
	{ "module", "Module", check_module },
	{ "next_kernel", "Next kernel", check_next_kernel },
	{ "secure_boot", "Secure Boot", check_secure_boot },
	{ "lockdown", "Lockdown", check_lockdown },
	{ "privileges", "Privileges", check_privileges },
	{ "perf_event_paranoid", "perf_event_paranoid", check_paranoia },
	{ "kernel_symbols", "Kernel symbols", check_kernel_symbols },
	{ "nmi_watchdog", "NMI watchdog", check_watchdog },
	{ "governor", "Governor", check_governor },
	{ "rival_drivers", "Rival drivers", check_rivals },
	{ "units", "IBS units", check_units },
	{ "trial", "Trial recording", check_trial },
	{},
};

void conclude(struct finding *finding, enum verdict verdict, const char *detail, ...)
{
	va_list args;

	finding->verdict = verdict;
	va_start(args, detail);
	g_vsnprintf(finding->detail, sizeof(finding->detail), detail, args);
	va_end(args);
}

void advise(struct finding *finding, const char *remedy, const char *command, ...)
{
	va_list args;

	g_strlcpy(finding->remedy, remedy, sizeof(finding->remedy));
	if (!command)
		return;
	va_start(args, command);
	g_vsnprintf(finding->command, sizeof(finding->command), command, args);
	va_end(args);
}

void conclude_from_error(struct finding *finding, enum verdict verdict,
			 const struct zibs_error *err)
{
	conclude(finding, verdict, "%s", err->cause);
	advise(finding, err->remedy, NULL);
}
