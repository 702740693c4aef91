/* Asks every node's agent for its status, and holds no more answers than are under way. */
#pragma once

#include "fleet/agent_status.h"

struct census {
	/* `status` is freed afterwards. An error ends the census. */
	int (*visit)(struct census *census, const struct fleet_node *node, const json_t *status);
	/* Optional. */
	void (*progress)(size_t finished, size_t total);
	/* Gets each node that is not visited, with the reason. */
	struct node_gaps *gaps;
};

int census_take(struct census *census, struct kube_client *client, const struct release *release,
		const struct fleet_nodes *nodes);
