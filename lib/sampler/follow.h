/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells the target's tasks from the others, where perf can only sample whole CPUs. */
#ifndef ZIBS_FOLLOW_H
#define ZIBS_FOLLOW_H

#include "lib/sampler/hotplug.h"
#include "lib/sampler/target.h"

struct zibs_follower;

int zibs_follower_open(const struct zibs_target *target, size_t ring_bytes, int epoll_fd,
		       struct zibs_follower **ret);
void zibs_follower_close(struct zibs_follower *follower);
/* Takes in every fork and new cgroup from before this call. */
int zibs_follower_update(struct zibs_follower *follower);
/* As zibs_perf_rings_revive(). It also finds the children that were forked there meanwhile. */
int zibs_follower_revive(struct zibs_follower *follower, const struct zibs_cpu_change *change);
/* False in a cgroup namespace, where a cgroup that lives between two updates is missed. */
bool zibs_follower_hears_all(const struct zibs_follower *follower);
bool zibs_follower_wants(const struct zibs_follower *follower, uint32_t pid, uint32_t tid,
			 uint64_t cgroup);
/* Return: how many records went unseen; after any, the answers may be wrong. */
uint64_t zibs_follower_lost(const struct zibs_follower *follower);

#endif
