/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `zibs report --tui`. It computes nothing itself: each screen is the output of a command, and a
 * key makes the next command from the row under the cursor.
 */
#ifndef ZIBS_BROWSER_H
#define ZIBS_BROWSER_H

/* @argv is as `zibs report` got it. Return: the exit status. */
int browser_run(int argc, char **argv);

#endif
