/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way to the module: its device and its generic netlink family. */
#ifndef ZIBS_NETLINK_H
#define ZIBS_NETLINK_H

#include <linux/zibs.h>
#include <netlink/attr.h>

#include "lib/sampler/cpuset.h"

#define ZIBS_DEVICE_PATH "/dev/" ZIBS_DEVICE_NAME

bool zibs_module_loaded(void);
/* Return: a new session's descriptor; -ENOENT without the module; -EACCES or -EPERM. */
int zibs_module_open_session(struct zibs_error *err);

struct zibs_netlink;

/* Return: 0, or -ENOENT without the module. */
int zibs_netlink_open(struct zibs_netlink **ret, struct zibs_error *err);
void zibs_netlink_close(struct zibs_netlink *netlink);

/* A request to fill with nla_put_*(); NULL without memory. It has room for any of ours. */
struct nl_msg *zibs_netlink_request(struct zibs_netlink *netlink, enum zibs_cmd cmd);
/* The same, naming a session. */
struct nl_msg *zibs_netlink_session_request(struct zibs_netlink *netlink, enum zibs_cmd cmd,
					    int session);
/*
 * Sends and frees @request, which may be NULL. Return: 0, or the module's errno with its sentence
 * as the cause.
 */
int zibs_netlink_call(struct zibs_netlink *netlink, struct nl_msg *request, struct zibs_error *err);
/* An attribute of the last call's reply, or NULL. It lives until the next call. */
struct nlattr *zibs_netlink_reply(const struct zibs_netlink *netlink, int type);
uint32_t zibs_netlink_reply_u32(const struct zibs_netlink *netlink, int type, uint32_t if_absent);

struct zibs_module_info {
	uint32_t abi_version;
	enum zibs_hardware hardware;
	uint32_t caps;
	bool perf_driver;
};

int zibs_netlink_get_info(struct zibs_netlink *netlink, struct zibs_module_info *info,
			  struct zibs_error *err);

struct zibs_unit_holder {
	enum zibs_holder holder;
	uint32_t cpu;
	uint32_t pid; /* 0 unless it is a session that this pid namespace can see */
	char comm[16];
};

/* @cpus may be NULL, for all. */
int zibs_netlink_get_holder(struct zibs_netlink *netlink, enum zibs_unit_kind unit,
			    const struct zibs_cpuset *cpus, struct zibs_unit_holder *holder,
			    struct zibs_error *err);
/* Says who holds the unit and what to do about it. Return: -EBUSY. */
int zibs_fail_held(struct zibs_error *err, enum zibs_unit_kind unit,
		   const struct zibs_unit_holder *holder);

/* "ibs_op" or "ibs_fetch". */
const char *zibs_unit_pmu_name(enum zibs_unit_kind unit);
/* Return: the type of perf's PMU for the unit, or -ENOENT. */
int zibs_unit_pmu_type(enum zibs_unit_kind unit);

#endif
