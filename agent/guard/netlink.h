/* Route netlink, over libmnl. */
#pragma once

#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <stdint.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(struct mnl_socket, mnl_socket_close)

/* Lives inside its owner. */
struct netlink_reader {
	int (*read)(struct netlink_reader *reader, const struct nlmsghdr *message);
};

/* Sorts attributes by type into an array that starts out NULL. */
#define NETLINK_ATTRIBUTES(message, header, table)                                                           \
	netlink_attributes(mnl_nlmsg_get_payload_offset(message, sizeof(header)),                            \
			   mnl_nlmsg_get_payload_tail(message), table, sizeof(table) / sizeof((table)[0]))
#define NETLINK_NESTED(attribute, table)                                                                     \
	netlink_attributes(mnl_attr_get_payload(attribute),                                                  \
			   (const char *)(attribute) + mnl_attr_get_len(attribute), table,                   \
			   sizeof(table) / sizeof((table)[0]))
void netlink_attributes(const struct nlattr *first, const char *end, const struct nlattr *table[],
			size_t size);

/* A socket that never blocks, for the events of the RTMGRP_ `groups`. */
int netlink_subscribe(unsigned groups, struct mnl_socket **socket);
/* Reads all events that wait. -ENOBUFS says that some were lost. */
int netlink_read_events(const struct mnl_socket *socket, struct netlink_reader *reader);

/* Dumps all objects of a type, or those of one device's tc `parent`. -EINTR says that they changed meanwhile.
 */
int netlink_dump(uint16_t type, struct netlink_reader *reader);
int netlink_dump_tc(uint16_t type, int ifindex, uint32_t parent, struct netlink_reader *reader);
