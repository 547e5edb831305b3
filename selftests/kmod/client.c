// SPDX-License-Identifier: GPL-2.0-or-later
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client.h"

void request_init(struct request *request, __u16 family, __u8 command)
{
	*request = (struct request){
		.header.nlmsg_len = offsetof(struct request, attrs),
		.header.nlmsg_type = family,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK,
		.generic.cmd = command,
		.generic.version = ZIBS_GENL_VERSION,
	};
}

static void *request_end(struct request *request)
{
	return (char *)request + request->header.nlmsg_len;
}

struct nlattr *request_put(struct request *request, __u16 type, const void *data, size_t size)
{
	struct nlattr *attr = request_end(request);

	request->header.nlmsg_len += NLA_ALIGN(sizeof(*attr) + size);
	assert(request->header.nlmsg_len <= sizeof(*request));
	*attr = (struct nlattr){ .nla_len = sizeof(*attr) + size, .nla_type = type };
	if (size)
		memcpy(attr + 1, data, size);
	return attr;
}

void request_put_u32(struct request *request, __u16 type, __u32 value)
{
	request_put(request, type, &value, sizeof(value));
}

struct nlattr *request_begin_nest(struct request *request, __u16 type)
{
	return request_put(request, type | NLA_F_NESTED, NULL, 0);
}

void request_end_nest(struct request *request, struct nlattr *nest)
{
	nest->nla_len = (char *)request_end(request) - (char *)nest;
}

const struct nlattr *attr_next(const void *attrs, size_t size, const struct nlattr *previous)
{
	const char *next = previous ? (const char *)previous + NLA_ALIGN(previous->nla_len) : attrs;
	const struct nlattr *attr = (const struct nlattr *)next;
	ptrdiff_t left = (const char *)attrs + size - next;

	if (left < NLA_HDRLEN || attr->nla_len < NLA_HDRLEN || attr->nla_len > left)
		return NULL;
	return attr;
}

const struct nlattr *attr_find(const void *attrs, size_t size, __u16 type)
{
	const struct nlattr *attr = NULL;

	do {
		attr = attr_next(attrs, size, attr);
	} while (attr && (attr->nla_type & NLA_TYPE_MASK) != type);
	return attr;
}

/* Narrower attributes are read whole too, x86 being little-endian. */
__u32 attr_u32(const struct nlattr *attr)
{
	__u32 value = 0;

	if (attr && attr_size(attr) <= sizeof(value))
		memcpy(&value, attr_data(attr), attr_size(attr));
	return value;
}

const struct nlattr *client_reply(const struct client *client, __u16 type)
{
	return attr_find(client->reply, client->reply_bytes, type);
}

__u32 client_reply_u32(const struct client *client, __u16 type)
{
	return attr_u32(client_reply(client, type));
}

static int take_acknowledgement(struct client *client, const struct nlmsghdr *message)
{
	const struct nlmsgerr *ack = NLMSG_DATA(message);
	const struct nlattr *sentence =
		attr_find(ack + 1, NLMSG_PAYLOAD(message, sizeof(*ack)), NLMSGERR_ATTR_MSG);

	if (sentence)
		snprintf(client->sentence, sizeof(client->sentence), "%s",
			 (const char *)attr_data(sentence));
	return ack->error;
}

/* Return: 1 while more is to come. */
static int take_message(struct client *client, const struct nlmsghdr *message)
{
	size_t size = NLMSG_PAYLOAD(message, GENL_HDRLEN);

	if (message->nlmsg_type == NLMSG_ERROR)
		return take_acknowledgement(client, message);
	if (message->nlmsg_type == NLMSG_DONE)
		return *(const int *)NLMSG_DATA(message);
	if (size > sizeof(client->reply) - client->reply_bytes)
		return -EMSGSIZE;
	memcpy(client->reply + client->reply_bytes, (char *)NLMSG_DATA(message) + GENL_HDRLEN,
	       size);
	client->reply_bytes += size;
	return 1;
}

int client_send(struct client *client, const struct request *request)
{
	_Alignas(NLMSG_ALIGNTO) char buffer[sizeof(client->reply)];
	int result = 1;

	client->sentence[0] = '\0';
	client->reply_bytes = 0;
	if (send(client->socket, request, request->header.nlmsg_len, 0) < 0)
		return -errno;
	while (result == 1) {
		struct nlmsghdr *message = (struct nlmsghdr *)buffer;
		/* The kernel answers within send(), so there is never anything to wait for. */
		ssize_t left = recv(client->socket, buffer, sizeof(buffer), MSG_DONTWAIT);

		if (left < 0)
			return -errno;
		for (; result == 1 && NLMSG_OK(message, left); message = NLMSG_NEXT(message, left))
			result = take_message(client, message);
	}
	return result;
}

int client_open(struct client *client)
{
	struct request request;
	int on = 1, err;

	client->socket = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_GENERIC);
	if (client->socket < 0 ||
	    setsockopt(client->socket, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    setsockopt(client->socket, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)))
		return -errno;
	request_init(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	request_put(&request, CTRL_ATTR_FAMILY_NAME, ZIBS_GENL_NAME, sizeof(ZIBS_GENL_NAME));
	err = client_send(client, &request);
	client->family = client_reply_u32(client, CTRL_ATTR_FAMILY_ID);
	return err;
}

void client_close(struct client *client)
{
	if (client->socket >= 0)
		close(client->socket);
	client->socket = -1;
}

int client_get_info(struct client *client)
{
	struct request request;

	request_init(&request, client->family, ZIBS_CMD_GET_INFO);
	return client_send(client, &request);
}

int client_get_holder(struct client *client, enum zibs_unit_kind kind, const cpu_set_t *cpus)
{
	struct request request;

	request_init(&request, client->family, ZIBS_CMD_GET_HOLDER);
	request_put_u32(&request, ZIBS_A_UNIT, kind);
	if (cpus)
		request_put(&request, ZIBS_A_CPUS, cpus, sizeof(*cpus));
	return client_send(client, &request);
}

__u32 pmu_type(const char *name)
{
	char path[128], text[16] = "";
	ssize_t size;
	int fd;

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	return size > 0 ? strtoul(text, NULL, 10) : 0;
}

__u32 unit_pmu_type(enum zibs_unit_kind kind)
{
	return pmu_type(kind == ZIBS_UNIT_OP ? "ibs_op" : "ibs_fetch");
}

static void put_unless_zero(struct request *request, __u16 type, __u32 value)
{
	if (value)
		request_put_u32(request, type, value);
}

static void put_unit(struct request *request, enum zibs_unit_kind kind,
		     const struct unit_settings *unit)
{
	struct nlattr *nest;

	if (!unit->period)
		return;
	nest = request_begin_nest(request, kind == ZIBS_UNIT_OP ? ZIBS_A_OP : ZIBS_A_FETCH);
	request_put_u32(request, ZIBS_UNIT_A_PERIOD, unit->period);
	put_unless_zero(request, ZIBS_UNIT_A_RATE, unit->rate);
	put_unless_zero(request, ZIBS_UNIT_A_FLAGS, unit->flags);
	put_unless_zero(request, ZIBS_UNIT_A_MIN_LATENCY, unit->min_latency);
	put_unless_zero(request, ZIBS_UNIT_A_PMU_TYPE, unit->pmu_type ?: unit_pmu_type(kind));
	request_end_nest(request, nest);
}

void request_put_settings(struct request *request, const struct settings *settings)
{
	put_unit(request, ZIBS_UNIT_OP, &settings->op);
	put_unit(request, ZIBS_UNIT_FETCH, &settings->fetch);
	if (settings->cpus)
		request_put(request, ZIBS_A_CPUS, settings->cpus, sizeof(*settings->cpus));
	put_unless_zero(request, ZIBS_A_FLAGS, settings->flags);
	request_put_u32(request, ZIBS_A_RING_BYTES, settings->ring_bytes ?: DEFAULT_RING_BYTES);
	put_unless_zero(request, ZIBS_A_WAKEUP_BYTES, settings->wakeup_bytes);
	put_unless_zero(request, ZIBS_A_BUDGET, settings->budget);
	put_unless_zero(request, ZIBS_A_STACK_BYTES, settings->stack_bytes);
}

int session_open(struct session *session)
{
	int err;

	*session = (struct session){ .fd = -1 };
	err = client_open(&session->client);
	if (err)
		return err;
	session->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	return session->fd < 0 ? -errno : 0;
}

void session_close(struct session *session)
{
	session_unmap(session);
	if (session->fd >= 0)
		close(session->fd);
	session->fd = -1;
	client_close(&session->client);
}

void session_request(const struct session *session, struct request *request, __u8 command)
{
	request_init(request, session->client.family, command);
	request_put_u32(request, ZIBS_A_SESSION, session->fd);
}

int session_configure(struct session *session, const struct settings *settings)
{
	const struct nlattr *cpus;
	struct request request;
	int err;

	session_request(session, &request, ZIBS_CMD_CONFIGURE);
	request_put_settings(&request, settings);
	err = client_send(&session->client, &request);
	if (err)
		return err;
	cpus = client_reply(&session->client, ZIBS_A_CPUS);
	if (!cpus || attr_size(cpus) > sizeof(session->cpus))
		return -EPROTO;
	memcpy(&session->cpus, attr_data(cpus), attr_size(cpus));
	session->flags = client_reply_u32(&session->client, ZIBS_A_FLAGS);
	session->ring_bytes = settings->ring_bytes ?: DEFAULT_RING_BYTES;
	return 0;
}

int session_add_target(struct session *session, __u16 kind, __u32 value)
{
	struct request request;

	session_request(session, &request, ZIBS_CMD_ADD_TARGET);
	request_put_u32(&request, kind, value);
	return client_send(&session->client, &request);
}

/* @flag is an attribute, or 0. */
static int send_command(struct session *session, __u8 command, __u16 flag)
{
	struct request request;

	session_request(session, &request, command);
	if (flag)
		request_put(&request, flag, NULL, 0);
	return client_send(&session->client, &request);
}

int session_start(struct session *session)
{
	return send_command(session, ZIBS_CMD_START, 0);
}

int session_force_start(struct session *session)
{
	return send_command(session, ZIBS_CMD_START, ZIBS_A_FORCE);
}

int session_stop(struct session *session)
{
	return send_command(session, ZIBS_CMD_STOP, 0);
}

static int map_ring(struct session *session, int cpu)
{
	void *tail, *status;
	int err;

	tail = mmap(NULL, ZIBS_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, session->fd,
		    (off_t)ZIBS_MMAP_TAIL(cpu));
	if (tail == MAP_FAILED)
		return -errno;
	status = mmap(NULL, ZIBS_MMAP_RING_BYTES(session->ring_bytes), PROT_READ, MAP_SHARED,
		      session->fd, (off_t)ZIBS_MMAP_RING(cpu));
	if (status == MAP_FAILED) {
		err = -errno;
		munmap(tail, ZIBS_PAGE_BYTES);
		return err;
	}
	session->rings[cpu] = (struct ring){ .status = status, .tail = tail };
	return 0;
}

int session_map(struct session *session)
{
	int err = 0;

	for (int cpu = 0; cpu < CPU_SETSIZE && !err; cpu++) {
		if (CPU_ISSET(cpu, &session->cpus))
			err = map_ring(session, cpu);
	}
	return err;
}

void session_unmap(struct session *session)
{
	for (struct ring *ring = session->rings; ring < session->rings + CPU_SETSIZE; ring++) {
		if (!ring->status)
			continue;
		munmap((void *)ring->status, ZIBS_MMAP_RING_BYTES(session->ring_bytes));
		munmap(ring->tail, ZIBS_PAGE_BYTES);
		ring->status = NULL;
	}
}

struct zibs_unit_totals session_totals(const struct session *session, enum zibs_unit_kind kind)
{
	union {
		struct zibs_unit_totals totals;
		__u64 words[sizeof(struct zibs_unit_totals) / sizeof(__u64)];
	} sum = {};

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		const struct zibs_ring_status *status = session->rings[cpu].status;

		for (size_t i = 0; status && i < sizeof(sum) / sizeof(__u64); i++)
			sum.words[i] += __atomic_load_n((const __u64 *)&status->totals[kind] + i,
							__ATOMIC_RELAXED);
	}
	return sum.totals;
}

__u64 ring_unread_bytes(const struct ring *ring)
{
	return __atomic_load_n(&ring->status->head, __ATOMIC_ACQUIRE) - ring->tail->tail;
}

const struct zibs_record_sample *ring_peek(const struct ring *ring)
{
	const char *data;

	if (!ring->status || !ring_unread_bytes(ring))
		return NULL;
	data = (const char *)ring->status + ZIBS_PAGE_BYTES;
	return (const void *)(data + (ring->tail->tail & (ring->status->data_bytes - 1)));
}

void ring_consume(struct ring *ring, const struct zibs_record_sample *record)
{
	__atomic_store_n(&ring->tail->tail, ring->tail->tail + record->header.size,
			 __ATOMIC_RELEASE);
}

__u64 sum_of_causes(const __u64 causes[ZIBS_CAUSE_SLOTS])
{
	__u64 sum = 0;

	for (int cause = 0; cause < ZIBS_CAUSE_SLOTS; cause++)
		sum += causes[cause];
	return sum;
}
