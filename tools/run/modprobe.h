/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef ZIBS_MODPROBE_H
#define ZIBS_MODPROBE_H

/* Loads the module if it is installed, not yet loaded, and we are root. It says what it did. */
void modprobe_if_installed(void);

#endif
