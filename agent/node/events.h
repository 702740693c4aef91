/* Tells a tenant, in `kubectl describe pod`, why its SDK finds no credentials. A pod has one Event, whose
 * count is patched at growing intervals; all pods share the node's budget of writes. */
#pragma once

#include "kube/client.h"
#include "node/cluster.h"

struct events_pace {
	/* Between writes for one pod: at first, and after tripling each time. */
	int64_t first_pause_ms, last_pause_ms;
	/* The node may make `burst` writes at once, and earns another every `refill_ms`. */
	int64_t burst, refill_ms;
};

extern const struct events_pace events_default_pace;

struct events;

/* All three arguments must outlive the result. */
int events_new(struct kube_client *client, const char *node_name, const struct events_pace *pace,
	       struct events **events);
void events_free(struct events *events);

void events_report(struct events *events, const struct cluster_denial *denial);
