#include "guard/devices.h"

#include <net/if_arp.h>
#include <string.h>

#include "base/text.h"
#include "guard/netlink.h"

enum { ADDRESS_BITS = 128, IPV4_BITS = 32, DUMP_ATTEMPTS = 5 };

struct devices {
	struct loop *loop;
	struct devices_listener *listener;
	struct mnl_socket *events;
	struct loop_watch watch;
	struct netlink_reader reader;
	struct destinations destinations;
	struct device_list list;
	bool changed, needs_scan;
};

DEFINE_CLEANUP(struct devices, devices_free)

struct device *devices_find(const struct devices *devices, int ifindex)
{
	LIST_EACH (device, &devices->list)
		if (device->ifindex == ifindex)
			return device;
	return NULL;
}

static void make_uplink(struct devices *devices, struct device *device)
{
	if (device && !device->uplink && !device->loopback)
		device->uplink = devices->changed = true;
}

static void forget(struct devices *devices, struct device *device)
{
	devices->changed |= device->uplink;
	LIST_REMOVE(&devices->list, device);
}

static int read_link(struct devices *devices, const struct nlmsghdr *message)
{
	const struct ifinfomsg *link = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[IFLA_MAX + 1] = {0}, *info[IFLA_INFO_MAX + 1] = {0};
	struct device *device = devices_find(devices, link->ifi_index);

	/* A bridge announces its ports with the same messages. */
	if (link->ifi_family != AF_UNSPEC)
		return 0;
	if (message->nlmsg_type == RTM_DELLINK) {
		if (device)
			forget(devices, device);
		return 0;
	}
	if (!device && !(device = LIST_ADD(&devices->list)))
		return error_no_memory();
	NETLINK_ATTRIBUTES(message, *link, attributes);
	if (attributes[IFLA_LINKINFO])
		NETLINK_NESTED(attributes[IFLA_LINKINFO], info);
	if (attributes[IFLA_IFNAME])
		TEXT_COPY(device->name, mnl_attr_get_str(attributes[IFLA_IFNAME]));

	const char *kind = info[IFLA_INFO_KIND] ? mnl_attr_get_str(info[IFLA_INFO_KIND]) : NULL;

	device->ifindex = link->ifi_index;
	device->seen = true;
	device->ethernet = link->ifi_type == ARPHRD_ETHER;
	device->loopback = link->ifi_type == ARPHRD_LOOPBACK;
	device->veth |= text_equal(kind, "veth");
	device->bridge |= text_equal(kind, "bridge");
	/* Wireless events name a device and little else; a full message has its MTU. */
	if (attributes[IFLA_MTU] && (!kind || attributes[IFLA_PARENT_DEV_NAME]))
		make_uplink(devices, device);
	return 0;
}

static unsigned bits_of(unsigned family)
{
	return family == AF_INET ? IPV4_BITS : ADDRESS_BITS;
}

static void read_address(struct devices *devices, const struct nlmsghdr *message)
{
	const struct ifaddrmsg *address = mnl_nlmsg_get_payload(message);
	struct device *device = devices_find(devices, (int)address->ifa_index);

	if (device && !device->bridge && address->ifa_scope == RT_SCOPE_UNIVERSE &&
	    address->ifa_prefixlen < bits_of(address->ifa_family))
		make_uplink(devices, device);
}

static bool has_prefix(const struct in6_addr *address, const struct in6_addr *prefix, unsigned bits)
{
	return memcmp(address, prefix, bits / 8) == 0 &&
	       (bits % 8 == 0 ||
		(address->s6_addr[bits / 8] ^ prefix->s6_addr[bits / 8]) >> (8 - bits % 8) == 0);
}

static bool covers_destination(const struct devices *devices, const struct rtmsg *route,
			       const struct in6_addr *prefix)
{
	for (size_t i = 0; i < devices->destinations.count; i++) {
		const struct in6_addr *address = &devices->destinations.items[i].address;

		/* Every pod's veth has a route to fe80::/64, and none leads to the service. */
		if ((IN6_IS_ADDR_V4MAPPED(address) != 0) == (route->rtm_family == AF_INET) &&
		    !IN6_IS_ADDR_LINKLOCAL(address) &&
		    has_prefix(address, prefix,
			       ADDRESS_BITS - bits_of(route->rtm_family) + route->rtm_dst_len))
			return true;
	}
	return false;
}

static void make_uplinks_of_hops(struct devices *devices, const struct nlattr *multipath)
{
	const char *at = mnl_attr_get_payload(multipath), *end = at + mnl_attr_get_payload_len(multipath);

	for (struct rtnexthop hop; at + sizeof(hop) <= end; at += hop.rtnh_len ?: sizeof(hop)) {
		memcpy(&hop, at, sizeof(hop));
		make_uplink(devices, devices_find(devices, hop.rtnh_ifindex));
	}
}

static void read_route(struct devices *devices, const struct nlmsghdr *message)
{
	const struct rtmsg *route = mnl_nlmsg_get_payload(message);
	const struct nlattr *attributes[RTA_MAX + 1] = {0};
	struct in6_addr prefix = {0};

	if (route->rtm_type != RTN_UNICAST || (route->rtm_family != AF_INET && route->rtm_family != AF_INET6))
		return;
	NETLINK_ATTRIBUTES(message, *route, attributes);
	if (route->rtm_family == AF_INET)
		prefix = address_from_ipv4(
			(struct in_addr){attributes[RTA_DST] ? mnl_attr_get_u32(attributes[RTA_DST]) : 0});
	else if (attributes[RTA_DST])
		memcpy(&prefix, mnl_attr_get_payload(attributes[RTA_DST]), sizeof(prefix));

	const bool covers = covers_destination(devices, route, &prefix);
	const bool to_one = route->rtm_dst_len == bits_of(route->rtm_family) && !attributes[RTA_GATEWAY] &&
			    route->rtm_protocol != RTPROT_KERNEL;
	struct device *device = (covers || to_one) && attributes[RTA_OIF]
					? devices_find(devices, (int)mnl_attr_get_u32(attributes[RTA_OIF]))
					: NULL;

	if (covers && attributes[RTA_MULTIPATH])
		make_uplinks_of_hops(devices, attributes[RTA_MULTIPATH]);
	if (covers) {
		make_uplink(devices, device);
	} else if (device && device->veth && !device->uplink) {
		*(route->rtm_family == AF_INET ? &device->pod_ipv4 : &device->pod_ipv6) = prefix;
		devices->listener->pod_routed(devices->listener, device->ifindex);
	}
}

static void read_tc_change(struct devices *devices, const struct nlmsghdr *message)
{
	const struct tcmsg *change = mnl_nlmsg_get_payload(message);
	const struct device *device = devices_find(devices, change->tcm_ifindex);

	devices->changed |= device && device->uplink;
}

static int read_message(struct netlink_reader *reader, const struct nlmsghdr *message)
{
	struct devices *devices = CONTAINER_OF(reader, struct devices, reader);

	switch (message->nlmsg_type) {
	case RTM_NEWLINK:
	case RTM_DELLINK:
		return read_link(devices, message);
	case RTM_NEWADDR:
		read_address(devices, message);
		return 0;
	case RTM_NEWROUTE:
		read_route(devices, message);
		return 0;
	case RTM_DELQDISC:
	case RTM_NEWTFILTER:
	case RTM_DELTFILTER:
		read_tc_change(devices, message);
		return 0;
	default:
		return 0;
	}
}

static void read_events(struct devices *devices)
{
	if (netlink_read_events(devices->events, &devices->reader) < 0)
		devices->needs_scan = devices->changed = true;
}

static void on_events(struct loop_watch *watch, short events)
{
	struct devices *devices = CONTAINER_OF(watch, struct devices, watch);

	(void)events;
	read_events(devices);
	if (TAKE_AND_SET(devices->changed, false))
		devices->listener->changed(devices->listener);
}

static int scan(struct devices *devices)
{
	LIST_EACH (device, &devices->list)
		device->seen = false;
	TRY(netlink_dump(RTM_GETLINK, &devices->reader));
	for (size_t i = devices->list.count; i-- > 0;)
		if (!devices->list.items[i].seen)
			forget(devices, &devices->list.items[i]);
	TRY(netlink_dump(RTM_GETADDR, &devices->reader));
	return netlink_dump(RTM_GETROUTE, &devices->reader);
}

int devices_refresh(struct devices *devices, const struct destinations *destinations)
{
	int status = -EINTR;

	if (memcmp(&devices->destinations, destinations, sizeof(*destinations)) != 0) {
		devices->destinations = *destinations;
		devices->needs_scan = true;
	}
	if (!devices->needs_scan)
		return 0;
	read_events(devices);
	for (int attempt = 0; attempt < DUMP_ATTEMPTS && status == -EINTR; attempt++)
		status = scan(devices);
	devices->needs_scan = status < 0;
	devices->changed = false;
	return status < 0 ? error_wrap(status, "cannot list the node's devices and routes") : 0;
}

const struct device_list *devices_list(const struct devices *devices)
{
	return &devices->list;
}

int devices_new(struct loop *loop, struct devices_listener *listener, struct devices **result)
{
	CLEANUP(devices_free) struct devices *devices = calloc(1, sizeof(*devices));

	if (!devices)
		return error_no_memory();
	*devices = (struct devices){.loop = loop,
				    .listener = listener,
				    .watch.ready = on_events,
				    .reader.read = read_message,
				    .needs_scan = true};
	TRY(netlink_subscribe(RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR | RTMGRP_IPV4_ROUTE |
				      RTMGRP_IPV6_ROUTE | RTMGRP_TC,
			      &devices->events));
	loop_watch_start(loop, &devices->watch, mnl_socket_get_fd(devices->events), POLLIN);
	*result = TAKE(devices);
	return 0;
}

void devices_free(struct devices *devices)
{
	if (!devices)
		return;
	loop_watch_stop(devices->loop, &devices->watch);
	cleanup_mnl_socket_close(&devices->events);
	LIST_DONE(&devices->list);
	free(devices);
}
