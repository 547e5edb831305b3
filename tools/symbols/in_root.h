/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens paths inside another root, such as a container's or that of --symfs. */
#ifndef ZIBS_IN_ROOT_H
#define ZIBS_IN_ROOT_H

/*
 * Resolves @path as if @root were "/": neither a link nor ".." leads out of it. openat2() does the
 * same, but only from Linux 5.6.
 *
 * Return: an O_PATH descriptor, or -errno.
 */
int resolve_in_root(const char *root, const char *path);

#endif
