/* SPDX-License-Identifier: GPL-2.0 */
/* A session: its settings, targets and rings, from open to release. */
#ifndef ZIBS_SESSION_H
#define ZIBS_SESSION_H

#include <linux/mutex.h>

#include "meter.h"
#include "roster.h"

enum zibs_session_state {
	ZIBS_STATE_NEW,
	ZIBS_STATE_CONFIGURED,
	ZIBS_STATE_RUNNING,
	ZIBS_STATE_STOPPED,
};

struct zibs_session {
	struct mutex lock; /* one request at a time; mmap and poll do without */
	enum zibs_session_state state;
	struct zibs_member member; /* a counting session uses only its ring of CPU 0 */
	struct zibs_meter *meter;  /* NULL in a sampling session */
	wait_queue_head_t readers;
};

struct zibs_session_config {
	u32 flags; /* lockdown may add to them */
	u32 budget;
	u32 ring_bytes;
	u32 wakeup_bytes; /* 0 for the default */
	u32 stack_bytes;
	bool uses[ZIBS_UNIT_KINDS];
	struct zibs_unit_request requests[ZIBS_UNIT_KINDS];
	const struct cpumask *cpus;
};

struct zibs_session *zibs_session_create(void);
void zibs_session_destroy(struct zibs_session *session);

/* With the session's lock held. */
int zibs_session_configure(struct zibs_session *session, struct zibs_session_config *config,
			   struct netlink_ext_ack *extack);
/* On success the session owns @meter. */
int zibs_session_configure_counters(struct zibs_session *session, struct zibs_meter *meter,
				    u32 ring_bytes, struct netlink_ext_ack *extack);
int zibs_session_start(struct zibs_session *session, bool force, struct netlink_ext_ack *extack);
int zibs_session_stop(struct zibs_session *session, struct netlink_ext_ack *extack);

/* Once this is past ZIBS_STATE_NEW, the session's CPUs and rings stay as they are until release. */
static inline enum zibs_session_state zibs_session_state(const struct zibs_session *session)
{
	/* Pairs with the release in set_state(). */
	return smp_load_acquire(&session->state);
}

#endif
