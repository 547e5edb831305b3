// SPDX-License-Identifier: LGPL-2.1-or-later
#include "lib/causes.h"

const struct zibs_cause zibs_loss_causes[ZIBS_CAUSE_SLOTS] = {
	[ZIBS_LOSS_RING_FULL] = { "ring_full", "ring full" },
	[ZIBS_LOSS_BAD_TAIL] = { "bad_tail", "bad ring position" },
	[ZIBS_LOSS_STALL] = { "stall", "no interrupt came" },
	[ZIBS_LOSS_START_STOP] = { "start_stop", "at start or stop" },
	[ZIBS_LOSS_FOREIGN] = { "foreign", "another driver" },
	[ZIBS_LOSS_ERRATUM] = { "erratum", "erratum" },
	[ZIBS_LOSS_UNEXPLAINED] = { "unexplained", "no cause recorded" },
};

const struct zibs_cause zibs_gap_causes[ZIBS_CAUSE_SLOTS] = {
	[ZIBS_GAP_THROTTLE] = { "throttle", "throttled" },
	[ZIBS_GAP_STALL] = { "stall", "stalled" },
	[ZIBS_GAP_OFFLINE] = { "offline", "CPU offline" },
	[ZIBS_GAP_SUSPEND] = { "suspend", "suspended" },
	[ZIBS_GAP_FOREIGN] = { "foreign", "held by another driver" },
	[ZIBS_GAP_FOLLOW] = { "follow", "following the target" },
	[ZIBS_GAP_LOCKDOWN] = { "lockdown", "the kernel was locked down" },
	[ZIBS_GAP_PRIVILEGE] = { "privilege", "a set-uid program ran" },
};
