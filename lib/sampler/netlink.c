// SPDX-License-Identifier: LGPL-2.1-or-later
#include <fcntl.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <string.h>
#include <unistd.h>

#include "lib/errors.h"
#include "lib/sampler/netlink.h"
#include "lib/sampler/sysfile.h"
#include "lib/util.h"

#define CROWD_REMEDY "bind each recorded process to its own CPUs, or record them all at once"
#define PRIVILEGE_REMEDY "run as root, or with CAP_PERFMON and access to " ZIBS_DEVICE_PATH

struct zibs_netlink {
	struct nl_sock *socket;
	int family;
	struct nl_msg *reply;
	int refusal; /* libnl folds errnos into a few codes of its own */
	char sentence[256];
};

bool zibs_module_loaded(void)
{
	return !access("/sys/module/zibs", F_OK);
}

static int fail_not_loaded(struct zibs_error *err)
{
	return zibs_fail(err, -ENOENT, "install it and run `sudo modprobe zibs`",
			 "the zibs module is not loaded");
}

int zibs_module_open_session(struct zibs_error *err)
{
	int fd = open(ZIBS_DEVICE_PATH, O_RDWR | O_CLOEXEC);
	int code = -errno;

	if (fd >= 0)
		return fd;
	if (!zibs_module_loaded())
		return fail_not_loaded(err);
	if (code == -EUSERS)
		return zibs_fail(err, code, CROWD_REMEDY, "the module has %d sessions open already",
				 ZIBS_SESSIONS_MAX);
	return zibs_fail(err, code,
			 code == -ENOENT ? "in a container, pass that device in" : PRIVILEGE_REMEDY,
			 "cannot open " ZIBS_DEVICE_PATH ": %s", strerror(-code));
}

static int keep_reply(struct nl_msg *message, void *arg)
{
	struct zibs_netlink *netlink = arg;

	nlmsg_free(netlink->reply);
	nlmsg_get(message);
	netlink->reply = message;
	return NL_OK;
}

/* libnl knows no extended ACKs. NETLINK_CAP_ACK puts their attributes right after @error. */
static int keep_refusal(struct sockaddr_nl *from, struct nlmsgerr *error, void *arg)
{
	const int both = NLM_F_ACK_TLVS | NLM_F_CAPPED;
	struct nlmsghdr *header = (struct nlmsghdr *)error - 1;
	struct zibs_netlink *netlink = arg;
	struct nlattr *text;

	(void)from;
	netlink->refusal = error->error;
	if ((header->nlmsg_flags & both) != both)
		return NL_STOP;
	text = nlmsg_find_attr(header, sizeof(*error), NLMSGERR_ATTR_MSG);
	if (text)
		nla_strlcpy(netlink->sentence, text, sizeof(netlink->sentence));
	return NL_STOP;
}

static int connect_family(struct zibs_netlink *netlink, struct zibs_error *err)
{
	int ret = genl_connect(netlink->socket);
	int fd = nl_socket_get_fd(netlink->socket);
	const int on = 1;

	if (ret)
		return zibs_fail(err, -EACCES, "allow AF_NETLINK sockets in this sandbox",
				 "cannot open a netlink socket: %s", nl_geterror(ret));
	netlink->family = genl_ctrl_resolve(netlink->socket, ZIBS_GENL_NAME);
	if (netlink->family < 0)
		return fail_not_loaded(err);
	setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	setsockopt(fd, SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on));
	nl_socket_modify_cb(netlink->socket, NL_CB_VALID, NL_CB_CUSTOM, keep_reply, netlink);
	nl_socket_modify_err_cb(netlink->socket, NL_CB_CUSTOM, keep_refusal, netlink);
	return 0;
}

int zibs_netlink_open(struct zibs_netlink **ret, struct zibs_error *err)
{
	struct zibs_netlink *netlink;
	int code;

	/* Asking for an unknown family would have the kernel run modprobe. */
	if (!zibs_module_loaded())
		return fail_not_loaded(err);
	netlink = calloc(1, sizeof(*netlink));
	if (!netlink)
		return zibs_fail_memory(err);
	netlink->socket = nl_socket_alloc();
	code = netlink->socket ? connect_family(netlink, err) : zibs_fail_memory(err);
	if (code)
		zibs_netlink_close(netlink);
	else
		*ret = netlink;
	return code;
}

void zibs_netlink_close(struct zibs_netlink *netlink)
{
	if (!netlink)
		return;
	nlmsg_free(netlink->reply);
	nl_socket_free(netlink->socket);
	free(netlink);
}

struct nl_msg *zibs_netlink_request(struct zibs_netlink *netlink, enum zibs_cmd cmd)
{
	struct nl_msg *request = nlmsg_alloc();

	if (request)
		genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, netlink->family, 0, 0, cmd,
			    ZIBS_GENL_VERSION);
	return request;
}

struct nl_msg *zibs_netlink_session_request(struct zibs_netlink *netlink, enum zibs_cmd cmd,
					    int session)
{
	struct nl_msg *request = zibs_netlink_request(netlink, cmd);

	if (request)
		nla_put_u32(request, ZIBS_A_SESSION, session);
	return request;
}

static const char *remedy_for(int code)
{
	switch (-code) {
	case EPERM:
		return PRIVILEGE_REMEDY;
	case ERANGE:
	case EINVAL:
	case EOPNOTSUPP:
		return "change or leave out that setting";
	case EUSERS:
		return CROWD_REMEDY;
	case ESRCH:
		return "name a task that is running";
	case ENOBUFS:
	case ENOMEM:
		return "sample fewer CPUs, or end other recordings";
	default:
		return "`zibs doctor` checks this machine";
	}
}

int zibs_netlink_call(struct zibs_netlink *netlink, struct nl_msg *request, struct zibs_error *err)
{
	int ret;

	if (!request)
		return zibs_fail_memory(err);
	nlmsg_free(netlink->reply);
	netlink->reply = NULL;
	netlink->refusal = 0;
	netlink->sentence[0] = '\0';
	/* nl_wait_for_ack() would return after a reply, before the ACK that follows it. */
	ret = nl_send_sync(netlink->socket, request);
	if (!ret && netlink->reply)
		ret = nl_wait_for_ack(netlink->socket);
	if (netlink->refusal)
		return zibs_fail(err, netlink->refusal, remedy_for(netlink->refusal),
				 "the zibs module refuses: %s",
				 *netlink->sentence ? netlink->sentence :
						      strerror(-netlink->refusal));
	if (ret < 0)
		return zibs_fail(err, -EIO, remedy_for(-EIO), "cannot talk to the zibs module: %s",
				 nl_geterror(ret));
	return 0;
}

struct nlattr *zibs_netlink_reply(const struct zibs_netlink *netlink, int type)
{
	return netlink->reply ? nlmsg_find_attr(nlmsg_hdr(netlink->reply), GENL_HDRLEN, type) :
				NULL;
}

uint32_t zibs_netlink_reply_u32(const struct zibs_netlink *netlink, int type, uint32_t if_absent)
{
	struct nlattr *attr = zibs_netlink_reply(netlink, type);

	return attr && nla_len(attr) == sizeof(uint32_t) ? nla_get_u32(attr) : if_absent;
}

int zibs_netlink_get_info(struct zibs_netlink *netlink, struct zibs_module_info *info,
			  struct zibs_error *err)
{
	int ret = zibs_netlink_call(netlink, zibs_netlink_request(netlink, ZIBS_CMD_GET_INFO), err);

	*info = (struct zibs_module_info){
		.abi_version = zibs_netlink_reply_u32(netlink, ZIBS_A_ABI_VERSION, 0),
		.hardware = zibs_netlink_reply_u32(netlink, ZIBS_A_HARDWARE, ZIBS_HARDWARE_ABSENT),
		.caps = zibs_netlink_reply_u32(netlink, ZIBS_A_CAPS, 0),
		.perf_driver = zibs_netlink_reply(netlink, ZIBS_A_PERF_DRIVER) != NULL,
	};
	return ret;
}

int zibs_netlink_get_holder(struct zibs_netlink *netlink, enum zibs_unit_kind unit,
			    const struct zibs_cpuset *cpus, struct zibs_unit_holder *holder,
			    struct zibs_error *err)
{
	struct nl_msg *request = zibs_netlink_request(netlink, ZIBS_CMD_GET_HOLDER);
	struct nlattr *comm;
	int ret;

	if (request)
		nla_put_u32(request, ZIBS_A_UNIT, unit);
	if (request && cpus)
		nla_put(request, ZIBS_A_CPUS, sizeof(cpus->bits), cpus->bits);
	ret = zibs_netlink_call(netlink, request, err);
	*holder = (struct zibs_unit_holder){
		.holder = zibs_netlink_reply_u32(netlink, ZIBS_A_HOLDER, ZIBS_HOLDER_NONE),
		.cpu = zibs_netlink_reply_u32(netlink, ZIBS_A_CPU, 0),
		.pid = zibs_netlink_reply_u32(netlink, ZIBS_A_PID, 0),
	};
	comm = zibs_netlink_reply(netlink, ZIBS_A_COMM);
	if (comm)
		nla_strlcpy(holder->comm, comm, sizeof(holder->comm));
	return ret;
}

int zibs_fail_held(struct zibs_error *err, enum zibs_unit_kind unit,
		   const struct zibs_unit_holder *holder)
{
	const char *name = unit == ZIBS_UNIT_OP ? "Op" : "Fetch";

	if (holder->holder == ZIBS_HOLDER_SESSION)
		return zibs_fail(
			err, -EBUSY,
			"wait for it to end, or share the unit: use the module and the same period and filters",
			"IBS %s is busy on CPU %u: process %u (%s) records through the zibs module",
			name, holder->cpu, holder->pid, holder->comm);
	return zibs_fail(
		err, -EBUSY,
		"stop that profiler; if one died and left the unit armed, --force takes it",
		"IBS %s is busy on CPU %u: perf or another driver is using it", name, holder->cpu);
}

const char *zibs_unit_pmu_name(enum zibs_unit_kind unit)
{
	return unit == ZIBS_UNIT_OP ? "ibs_op" : "ibs_fetch";
}

int zibs_unit_pmu_type(enum zibs_unit_kind unit)
{
	return (int)zibs_sysfile_number(-ENOENT, ZIBS_PMU_DEVICES "%s/type",
					zibs_unit_pmu_name(unit));
}
