/* What the hold knows of the nodes and their agents, from watches. */
#pragma once

#include "base/map.h"
#include "control/feature.h"
#include "control/mirror.h"
#include "control/reconciler.h"

enum { HOLD_UID_SIZE = 40 };

struct hold_node {
	struct map_entry entry;
	char uid[HOLD_UID_SIZE];
	/* By the API server's clock; and by ours since boot, which is never later than when we first saw it.
	 */
	int64_t created_ms, joined_ms;
	/* The DaemonSet puts an agent here. */
	bool covered;
	/* An agent has been ready here, as far as this replica has seen. */
	bool guarded;
	/* Of the startup taint among its taints, or -1. */
	int taint_index;
	/* When the leader last tried to remove that. */
	int64_t untainted_ms;
	/* Its labels and taints as JSON text, which is a tenth the size of a tree. */
	char *placement;
	char name[];
};

/* Set the first two fields, and zero the rest. */
struct hold_nodes {
	/* Woken by each change that matters. */
	struct reconciler *reconciler;
	/* After this long a ready agent counts, even if it was ready before its node's object was made. */
	int64_t patience_ms;

	/* Of struct hold_node, by name; and of the agents that are ready. */
	struct map nodes, agents;
	struct mirror daemon_set;
	/* The pod spec that `covered` was worked out from. */
	json_t *placed_by;
	struct kube_watch_listener node_listener, agent_listener;
	struct kube_watch *node_watch, *agent_watch;
	char *agents_path;
	bool nodes_failing, agents_failing;
};

int hold_nodes_start(struct hold_nodes *nodes, const struct feature_context *context);
void hold_nodes_done(struct hold_nodes *nodes);

bool hold_nodes_are_known(const struct hold_nodes *nodes);
bool hold_nodes_are_current(const struct hold_nodes *nodes);
/* Brings `guarded` up to date. */
void hold_nodes_match_agents(struct hold_nodes *nodes);
/* Whether it joined after the DaemonSet was made. */
bool hold_node_is_new(const struct hold_nodes *nodes, const struct hold_node *node);
