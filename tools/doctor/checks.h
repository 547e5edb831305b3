/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What `zibs doctor` checks. Documentation/tasks/troubleshooting.md explains each. */
#ifndef ZIBS_CHECKS_H
#define ZIBS_CHECKS_H

#include "doctor/host.h"

enum check_status {
	CHECK_OK,
	CHECK_SKIPPED, /* it does not matter here, or cannot be told */
	CHECK_NOTE,
	CHECK_WARNING, /* recording works, with less */
	CHECK_PROBLEM, /* IBS cannot be recorded */
};

struct diagnosis {
	enum check_status status;
	char detail[1024];
	char remedy[512];  /* in words; may be empty */
	char command[512]; /* to paste into a shell; may be empty */
};

G_GNUC_PRINTF(3, 4)
void conclude(struct diagnosis *diagnosis, enum check_status status, const char *detail, ...);
G_GNUC_PRINTF(3, 4)
void advise(struct diagnosis *diagnosis, const char *remedy, const char *command, ...);
void conclude_from_error(struct diagnosis *diagnosis, enum check_status status,
			 const struct zibs_error *err);

typedef void check_fn(const struct host *host, struct diagnosis *diagnosis);

check_fn check_cpu, check_hypervisor, check_ibs;
check_fn check_module, check_next_kernel, check_secure_boot, check_lockdown;
check_fn check_privileges, check_paranoia, check_kernel_symbols, check_watchdog, check_governor;
check_fn check_rivals, check_units;
check_fn check_trial;

struct check {
	const char *name; /* in JSON and CSV */
	const char *title;
	check_fn *run;
};

/* In the order in which to run them; the last has no name. */
extern const struct check checks[];

#endif
