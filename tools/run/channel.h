/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory that zibs shares with a library in its command; see lib/region/address.h. */
#ifndef ZIBS_RUN_CHANNEL_H
#define ZIBS_RUN_CHANNEL_H

#include <zibs.h>

/*
 * Makes a file in memory that starts with a new @cookie, and names it in @variable. Only the pages
 * that are touched take memory. @what is for messages. Return: its descriptor, or -errno.
 */
int channel_create(const char *variable, const char *what, uint64_t size, uint64_t *cookie,
		   struct zibs_error *err);
/* Return: that part of it, or NULL. */
void *channel_map_part(int fd, uint64_t offset, size_t size, struct zibs_error *err);

/* Of a pid or tid that a program has written there, which may be anything. */
bool channel_owner_has_ended(uint32_t owner);

#endif
