/* The agent's view of the API server: this node, its pods and all namespaces. It never blocks, and the
 * guard never waits for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/loop.h"
#include "model/finding.h"
#include "model/pod_facts.h"
#include "model/policy.h"

struct cluster;

struct cluster_listener {
	/* For each pod when it is listed, added or changed. */
	void (*pod_seen)(struct cluster_listener *listener, const struct pod_facts *pod);
	/* Whether the node's labels say that it runs a metadata proxy; on each change, and once at first. */
	void (*proxy_seen)(struct cluster_listener *listener, bool proxied);
};

enum { CLUSTER_RESOURCE_COUNT = 3 };

struct cluster_sync {
	struct {
		/* "pods", "namespaces" or "nodes". */
		const char *resource;
		/* Listed, and watched without a fault since. */
		bool synced;
		uint64_t errors;
	} resources[CLUSTER_RESOURCE_COUNT];
};

struct cluster_denial {
	const char *uid, *namespace, *pod, *process, *destination;
	/* Let through, since the pod is only observed. */
	bool observed;
};

/* With a NULL `kubeconfig`, uses $KUBECONFIG or the pod's service account; -ENODEV when there is neither. */
int cluster_new(struct loop *loop, const char *kubeconfig, const char *node_name,
		struct cluster_listener *listener, struct cluster **cluster);
void cluster_free(struct cluster *cluster);
DEFINE_CLEANUP(struct cluster, cluster_free)

struct cluster_sync cluster_sync_state(const struct cluster *cluster);
/* Calls pod_seen and proxy_seen again for all that is known. */
void cluster_replay(const struct cluster *cluster);
/* Adds the cross-checks' findings as they stand. `omitted` counts those left out past the limit. */
int cluster_findings(const struct cluster *cluster, const struct policy *policy, struct findings *findings,
		     size_t *omitted);
/* Gives the pod a Warning Event: aggregated, rate-limited and sent later. */
void cluster_report_denial(struct cluster *cluster, const struct cluster_denial *denial);
