/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows the browser's keys, and what the present table's columns mean. */
#ifndef ZIBS_BROWSER_HELP_H
#define ZIBS_BROWSER_HELP_H

#include "views/browser/actions.h"

void browser_help(const struct position *at);

#endif
