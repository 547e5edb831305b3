/* SPDX-License-Identifier: GPL-2.0 */
/* How sessions join a unit and leave it. Both run on the unit's CPU, with interrupts off. */
#ifndef ZIBS_LINK_H
#define ZIBS_LINK_H

#include "unit.h"

void zibs_unit_link(struct zibs_unit *unit, struct zibs_link *link);
void zibs_unit_unlink(struct zibs_unit *unit, struct zibs_link *link);

#endif
