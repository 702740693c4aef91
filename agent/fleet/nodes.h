/* The cluster's nodes, and the agent on each. */
#pragma once

#include "base/arena.h"
#include "kube/client.h"

struct fleet_node {
	const char *name, *kernel, *kubelet;
	/* Why podfence cannot run on it, or NULL. */
	const char *unsupported;
	bool ready;
	/* The pod of an agent that runs, or NULL. */
	const char *agent;
	/* Some agent's pod is bound to it, running or not. */
	bool has_agent_pod;
	/* What the kubelet says of such a pod that waits, or NULL. */
	const char *waiting;
};

/* Zeroed, it is empty. */
struct fleet_nodes {
	/* Sorted by name. */
	struct LIST_OF(struct fleet_node) list;
	struct arena arena;
};

/* `selector` may be NULL. */
int fleet_nodes_read(struct kube_client *client, const char *selector, struct fleet_nodes *nodes);
/* One node by its name alone, for a user who may not list them. */
int fleet_nodes_add(struct fleet_nodes *nodes, const char *name);
/* Sets `agent` and `has_agent_pod` anew. */
int fleet_nodes_find_agents(struct kube_client *client, const char *namespace, struct fleet_nodes *nodes);
void fleet_nodes_done(struct fleet_nodes *nodes);

/* Why a node has no `agent`. */
const char *fleet_node_explain(const struct fleet_node *node);
