/* SPDX-License-Identifier: GPL-2.0 */
/* Lockdown's confidentiality level, under which no kernel or physical address may be shown. */
#ifndef ZIBS_LOCKDOWN_H
#define ZIBS_LOCKDOWN_H

#include <linux/cred.h>
#include <linux/security.h>

#include "unit.h"

#define ZIBS_LOCKDOWN_FLAGS (ZIBS_SESSION_USER_ONLY | ZIBS_SESSION_NO_PHYS)

static inline bool zibs_locked_down(void)
{
	return security_locked_down(LOCKDOWN_PERF);
}

/* A security module's answer can depend on who asks, so this asks as the session's opener. */
static inline bool zibs_lockdown_forbids(const struct zibs_subscriber *subscriber)
{
	const struct cred *own;
	bool forbids;

	if ((subscriber->flags & ZIBS_LOCKDOWN_FLAGS) == ZIBS_LOCKDOWN_FLAGS)
		return false;
	own = override_creds(subscriber->cred);
	forbids = zibs_locked_down();
	revert_creds(own);
	return forbids;
}

#endif
