/* Adds up the nodes' statuses into one list of callers. No I/O. */
#pragma once

#include "base/map.h"
#include "fleet/agent_status.h"

/* Set the first fields and zero the rest. */
struct callers {
	/* Starts zeroed but for its policy. */
	struct denials *denials;
	/* Unless NULL or 0, only pods of this namespace, and only workloads that called since then. */
	const char *namespace;
	int64_t since_ms;

	struct map by_workload;
};

int callers_add_node(struct callers *callers, const char *node, const json_t *status);
/* Fills the denials' list. */
int callers_finish(struct callers *callers);
void callers_done(struct callers *callers);
