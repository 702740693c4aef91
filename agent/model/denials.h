/* Who called the metadata service without an exemption, across a cluster. */
#pragma once

#include "model/node_gap.h"
#include "model/node_status.h"

struct calls {
	uint64_t denied, would_deny, admitted;
	/* Of the latest. 0 and empty while unknown. */
	int64_t last_ms;
	char process[4 * PROCESS_NAME_SIZE], destination[DESTINATION_TEXT_SIZE];
};

/* The pods of one workload and service account. */
struct caller {
	/* With the name of the pod that called last. */
	struct pod_identity identity;
	struct calls calls;
	size_t nodes;
	/* Under the policy as it is now, which may have changed since the calls. */
	struct policy_decision decision;
};

struct denials {
	const struct policy *policy;
	/* Sorted by namespace and workload. */
	struct LIST_OF(struct caller) callers;
	struct calls unattributed;
	/* For each rule of `policy->exempt`, the calls of the pods that it covers. */
	uint64_t *rule_calls;
	/* Only some pods were looked at, so a rule with no calls may still be in use. */
	bool narrowed;
	/* Nodes that answered, and those of them that run another policy than `policy`. */
	size_t nodes, lagging_nodes;
	/* When the first and the last of them began to watch. */
	int64_t first_watching_ms, last_watching_ms;
	struct node_gaps gaps;
};

/* One pod, as far as the user's rights show it. */
struct pod_story {
	struct pod_identity identity;
	char node[OBJECT_NAME_SIZE];
	/* "guarded", "observed" or "exempt"; empty when nothing tells. */
	char verdict[16], reason[POLICY_RULE_TEXT_SIZE];
	struct calls calls;
	/* Why no agent told this, so that it comes from Events; else empty. */
	char unasked[PROBLEM_SIZE];
};

void calls_add(struct calls *sum, const struct calls *more);
uint64_t calls_stopped(const struct calls *calls);
/* "Deployment/web", or the pod's name while its owner is unknown. */
const char *caller_workload(const struct pod_identity *identity);
/* How many callers the policy still does not exempt. */
size_t denials_count_outstanding(const struct denials *denials);
void denials_done(struct denials *denials);
