/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ZIBS_CAPTURE_H
#define ZIBS_CAPTURE_H

#include "unit.h"

/*
 * NMI context. For each of @unit's sessions, counts the sample that it holds, or appends it to the
 * ring and marks the link as written.
 */
void zibs_capture(struct zibs_unit *unit, u64 ctl, struct pt_regs *regs, u64 now_ns);

#endif
