/* The nodes that a command across the cluster could not cover. */
#pragma once

#include <stdbool.h>

#include "base/list.h"

struct node_gap {
	char *node, *reason;
	/* podfence cannot run there, as on Windows. */
	bool unsupported;
};

struct node_gaps LIST_OF(struct node_gap);

int node_gaps_add(struct node_gaps *gaps, const char *node, const char *reason, bool unsupported);
void node_gaps_sort(struct node_gaps *gaps);
/* How many are on nodes that podfence can run on. */
size_t node_gaps_count_failed(const struct node_gaps *gaps);
void node_gaps_done(struct node_gaps *gaps);
