/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A raw client of the module's ABI. It needs only libc and the uapi header, so it tests the ABI
 * apart from libzibs. Functions return 0 or -errno.
 *
 *	struct settings settings = { .op.period = 65536 };
 *	struct session session;
 *
 *	session_open(&session);
 *	session_configure(&session, &settings);
 *	session_map(&session);
 *	session_start(&session);
 *	...
 *	session_stop(&session);
 *	while ((sample = ring_peek(&session.rings[cpu])))
 *		ring_consume(&session.rings[cpu], sample);
 *	session_close(&session);
 */
#ifndef ZIBS_SELFTESTS_CLIENT_H
#define ZIBS_SELFTESTS_CLIENT_H

#include <linux/genetlink.h>
#include <linux/zibs.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#define DEVICE_PATH "/dev/" ZIBS_DEVICE_NAME
#define DEFAULT_RING_BYTES (1U << 18)

struct request {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attrs[2048];
};

void request_init(struct request *request, __u16 family, __u8 command);
/* These abort if the request is full. */
struct nlattr *request_put(struct request *request, __u16 type, const void *data, size_t size);
void request_put_u32(struct request *request, __u16 type, __u32 value);
struct nlattr *request_begin_nest(struct request *request, __u16 type);
void request_end_nest(struct request *request, struct nlattr *nest);

/* A netlink socket, and the answer to its last request. */
struct client {
	int socket;
	__u16 family;
	char sentence[256]; /* the extended acknowledgement's, or empty */
	size_t reply_bytes;
	/* The attributes of the reply; of a dump, those of all its messages in a row. */
	_Alignas(NLA_ALIGNTO) char reply[8192];
};

/* -ENOENT if the module is not loaded. */
int client_open(struct client *client);
void client_close(struct client *client);
int client_send(struct client *client, const struct request *request);
/* NULL, or 0, if the reply lacks the attribute. */
const struct nlattr *client_reply(const struct client *client, __u16 type);
__u32 client_reply_u32(const struct client *client, __u16 type);
int client_get_info(struct client *client);
/* @cpus may be NULL. */
int client_get_holder(struct client *client, enum zibs_unit_kind kind, const cpu_set_t *cpus);

/* The attribute after @previous, or the first for NULL, among the @size bytes at @attrs. */
const struct nlattr *attr_next(const void *attrs, size_t size, const struct nlattr *previous);
const struct nlattr *attr_find(const void *attrs, size_t size, __u16 type);
__u32 attr_u32(const struct nlattr *attr);

static inline const void *attr_data(const struct nlattr *attr)
{
	return attr + 1;
}

static inline size_t attr_size(const struct nlattr *attr)
{
	return attr->nla_len - sizeof(*attr);
}

/* What is 0 is left out of the request, except as noted. */
struct unit_settings {
	__u32 period; /* 0 leaves the unit out */
	__u32 rate;
	__u32 flags;
	__u32 min_latency;
	__u32 pmu_type; /* 0 takes sysfs's */
};

struct settings {
	struct unit_settings op;
	struct unit_settings fetch;
	const cpu_set_t *cpus;
	__u32 flags;
	__u32 ring_bytes; /* 0 takes DEFAULT_RING_BYTES */
	__u32 wakeup_bytes;
	__u32 budget;
	__u32 stack_bytes;
};

/* 0 if perf has no such PMU. */
__u32 pmu_type(const char *name);
__u32 unit_pmu_type(enum zibs_unit_kind kind);

struct ring {
	const struct zibs_ring_status *status; /* NULL while it is not mapped */
	struct zibs_ring_tail *tail;
};

struct session {
	struct client client;
	int fd;
	/* As configured. */
	cpu_set_t cpus;
	__u32 flags;
	__u32 ring_bytes;
	struct ring rings[CPU_SETSIZE];
};

/* session_close() is safe after a failed open, and twice. */
int session_open(struct session *session);
void session_close(struct session *session);
/* Begins a request that names the session. */
void session_request(const struct session *session, struct request *request, __u8 command);
void request_put_settings(struct request *request, const struct settings *settings);
int session_configure(struct session *session, const struct settings *settings);
/* @kind is ZIBS_A_PID, ZIBS_A_TID or ZIBS_A_CGROUP_FD. */
int session_add_target(struct session *session, __u16 kind, __u32 value);
int session_start(struct session *session);
int session_force_start(struct session *session);
int session_stop(struct session *session);
int session_map(struct session *session);
void session_unmap(struct session *session);
/* Summed over the mapped rings. */
struct zibs_unit_totals session_totals(const struct session *session, enum zibs_unit_kind kind);

/* The oldest unread record, or NULL. */
const struct zibs_record_sample *ring_peek(const struct ring *ring);
void ring_consume(struct ring *ring, const struct zibs_record_sample *record);
__u64 ring_unread_bytes(const struct ring *ring);

/* Of lost[], gaps[] or gap_ns[]. */
__u64 sum_of_causes(const __u64 causes[ZIBS_CAUSE_SLOTS]);

#endif
