/* Takes the guard off every node, with a pod on each that runs `podfence uninstall`. */
#pragma once

#include "fleet/sweep.h"
#include "model/node_gap.h"

struct node_removal {
	const char *namespace, *image;
	/* As a pod's imagePullSecrets; may be NULL. */
	const json_t *pull_secrets;
	/* On the nodes. */
	const char *bpffs;
	struct sweep_pace pace;
};

/* -EBUSY while the DaemonSet exists. Deletes its pods, if any are left, and waits for them to go. */
int node_removal_stop_agents(struct kube_client *client, const struct node_removal *removal,
			     struct fleet_nodes *nodes);
/* `gaps` gets each node that was not cleaned. It leaves no pod, also when a signal ends it with -EINTR. */
int node_removal_run(struct kube_client *client, const struct node_removal *removal,
		     const struct fleet_nodes *nodes, struct node_gaps *gaps);
