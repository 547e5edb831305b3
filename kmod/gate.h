/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells each CPU's units which task is about to run, so that they count only for targets, and so
 * that no sample is carried over from one task to the next. It also tells the targets, which may
 * have come to a CPU that was spared.
 */
#ifndef ZIBS_GATE_H
#define ZIBS_GATE_H

struct netlink_ext_ack;

/* Once for each sampling session, outside the machine's lock. */
int zibs_gate_get(struct netlink_ext_ack *extack);
void zibs_gate_put(void);
void zibs_gate_exit(void);

#endif
