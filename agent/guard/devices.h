/* The node's network devices, followed by netlink, and which of them are uplinks:
 *   - hardware, from the moment that it appears, which also covers whatever is stacked on it;
 *   - any device but a bridge that has a subnet of its own, so that the fence is there before a route is;
 *   - any device with a route, in any table, that covers a guarded address.
 * A device stays an uplink for life, so a route that comes back finds the fence in place. */
#pragma once

#include <stdbool.h>

#include "base/loop.h"
#include "model/node_status.h"

struct device {
	int ifindex;
	char name[DEVICE_NAME_SIZE];
	bool ethernet, veth, bridge, loopback, uplink;
	/* The one address of each family that is routed through it, as most CNIs reach a pod. */
	struct in6_addr pod_ipv4, pod_ipv6;
	/* In the current scan. */
	bool seen;
};

struct device_list LIST_OF(struct device);

struct devices_listener {
	/* An uplink came or went, its filters changed, or events were lost. */
	void (*changed)(struct devices_listener *listener);
	/* A device has got a pod's address. */
	void (*pod_routed)(struct devices_listener *listener, int ifindex);
};

struct devices;

int devices_new(struct loop *loop, struct devices_listener *listener, struct devices **devices);
void devices_free(struct devices *devices);

/* Brings the list up to date for these destinations; cheap when it already is. */
int devices_refresh(struct devices *devices, const struct destinations *destinations);
const struct device_list *devices_list(const struct devices *devices);
/* NULL when there is none. */
struct device *devices_find(const struct devices *devices, int ifindex);
