/* One piece of work for each node, a bounded number at a time, on the event loop. */
#pragma once

#include "base/loop.h"
#include "fleet/nodes.h"

struct sweep_pace {
	size_t parallel;
	/* For each pod that the work runs, from its creation to its end. */
	int64_t timeout_ms;
	/* Optional. */
	void (*progress)(size_t finished, size_t total);
};

/* Lives inside its owner, which `start` finds with CONTAINER_OF. */
struct sweep {
	/* Begins a node's work, which ends with sweep_finish, at once or later. An error ends the sweep. */
	int (*start)(struct sweep *sweep, const struct fleet_node *node);
	struct sweep_pace pace;
	/* The rest belongs to the sweep. */
	struct loop *loop;
	const struct fleet_nodes *nodes;
	struct loop_timer timer;
	size_t started, finished;
	int failure;
	char *message;
};

/* Blocks until every node is finished. After an error, or -EINTR for a signal, work may be under way, and
 * its owner must cancel it. */
int sweep_run(struct sweep *sweep, struct loop *loop, const struct fleet_nodes *nodes);
/* A negative `status` ends the whole sweep, so a fault of one node's is recorded and not passed here. */
void sweep_finish(struct sweep *sweep, int status);
