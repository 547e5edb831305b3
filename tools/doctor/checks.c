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

void conclude(struct diagnosis *diagnosis, enum check_status status, const char *detail, ...)
{
	va_list args;

	diagnosis->status = status;
	va_start(args, detail);
	g_vsnprintf(diagnosis->detail, sizeof(diagnosis->detail), detail, args);
	va_end(args);
}

void advise(struct diagnosis *diagnosis, const char *remedy, const char *command, ...)
{
	va_list args;

	g_strlcpy(diagnosis->remedy, remedy, sizeof(diagnosis->remedy));
	if (!command)
		return;
	va_start(args, command);
	g_vsnprintf(diagnosis->command, sizeof(diagnosis->command), command, args);
	va_end(args);
}

void conclude_from_error(struct diagnosis *diagnosis, enum check_status status,
			 const struct zibs_error *err)
{
	conclude(diagnosis, status, "%s", err->cause);
	advise(diagnosis, err->remedy, NULL);
}
