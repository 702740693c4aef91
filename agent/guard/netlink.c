#include "guard/netlink.h"

#include <stdalign.h>

#include "base/error.h"

enum { BUFFER_SIZE = 32768, REQUEST_SIZE = 128 };

void netlink_attributes(const struct nlattr *first, const char *end, const struct nlattr *table[],
			size_t size)
{
	for (const struct nlattr *at = first; mnl_attr_ok(at, (int)(end - (const char *)at));
	     at = mnl_attr_next(at))
		if (mnl_attr_get_type(at) < size)
			table[mnl_attr_get_type(at)] = at;
}

static int open_socket(int flags, unsigned groups, struct mnl_socket **result)
{
	CLEANUP(mnl_socket_close)
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | flags);

	if (!socket || mnl_socket_bind(socket, groups, MNL_SOCKET_AUTOPID) < 0)
		return error_errno("cannot open a netlink socket");
	*result = TAKE(socket);
	return 0;
}

int netlink_subscribe(unsigned groups, struct mnl_socket **socket)
{
	return open_socket(SOCK_NONBLOCK, groups, socket);
}

static int hand_over(const struct nlmsghdr *message, void *context)
{
	struct netlink_reader *reader = context;
	const int status = reader->read(reader, message);

	errno = -status;
	return status < 0 ? MNL_CB_ERROR : MNL_CB_OK;
}

/* Returns 1 while more may follow. */
static int read_once(const struct mnl_socket *socket, struct netlink_reader *reader)
{
	alignas(struct nlmsghdr) char buffer[BUFFER_SIZE];
	const ssize_t size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));

	if (size < 0)
		return errno == EAGAIN ? 0 : error_errno("netlink");

	const int status = mnl_cb_run(buffer, (size_t)size, 0, 0, hand_over, reader);

	return status == MNL_CB_ERROR ? error_errno("netlink") : status == MNL_CB_OK;
}

int netlink_read_events(const struct mnl_socket *socket, struct netlink_reader *reader)
{
	int status, lost = 0;

	/* After a loss the queue is still emptied: its stale events must not follow the dump that repairs it.
	 */
	while ((status = read_once(socket, reader)) > 0 || status == -ENOBUFS)
		lost = status < 0 ? status : lost;
	return status ?: lost;
}

static int run_dump(struct nlmsghdr *request, uint16_t type, struct netlink_reader *reader)
{
	CLEANUP(mnl_socket_close) struct mnl_socket *socket = NULL;

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	TRY(open_socket(0, 0, &socket));
	if (mnl_socket_sendto(socket, request, request->nlmsg_len) < 0)
		return error_errno("netlink");
	while (TRY(read_once(socket, reader)))
		;
	return 0;
}

int netlink_dump(uint16_t type, struct netlink_reader *reader)
{
	alignas(struct nlmsghdr) char buffer[REQUEST_SIZE] = {0};
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);

	if (type == RTM_GETLINK) {
		mnl_nlmsg_put_extra_header(request, sizeof(struct ifinfomsg));
		mnl_attr_put_u32(request, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	} else {
		mnl_nlmsg_put_extra_header(request, sizeof(struct rtgenmsg));
	}
	return run_dump(request, type, reader);
}

int netlink_dump_tc(uint16_t type, int ifindex, uint32_t parent, struct netlink_reader *reader)
{
	alignas(struct nlmsghdr) char buffer[REQUEST_SIZE] = {0};
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct tcmsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->tcm_ifindex = ifindex;
	header->tcm_parent = parent;
	return run_dump(request, type, reader);
}
