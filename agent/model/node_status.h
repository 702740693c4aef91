/* One node's guard at one moment: what /metrics, /status and `podfence status` show. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"
#include "model/cloud.h"
#include "model/policy.h"

enum {
	POD_UID_SIZE = 64,
	NAMESPACE_SIZE = 64,
	OBJECT_NAME_SIZE = 256,
	PROCESS_NAME_SIZE = 17,
	DEVICE_NAME_SIZE = 16,
	PROBLEM_SIZE = 512,
};

enum layer { LAYER_REFUSE, LAYER_FENCE, LAYER_COUNT };
enum outcome { OUTCOME_DENIED, OUTCOME_WOULD_DENY, OUTCOME_COUNT };

/* Also pinned as it is. A field is empty until it is known. */
struct pod_identity {
	char uid[POD_UID_SIZE], namespace[NAMESPACE_SIZE], name[OBJECT_NAME_SIZE];
	char service_account[OBJECT_NAME_SIZE], workload[OBJECT_NAME_SIZE];
};

struct attempt {
	/* 0 when there was none. */
	int64_t wall_ms;
	struct destination destination;
	/* Any bytes. Empty when only the fence saw it. */
	char process[PROCESS_NAME_SIZE];
};

struct usage {
	uint64_t stopped[OUTCOME_COUNT][LAYER_COUNT];
	uint64_t admitted;
	struct attempt last;
};

struct pod_status {
	struct pod_identity identity;
	bool running;
	/* Two names were claimed for its UID. */
	bool contested;
	struct policy_decision decision;
	struct usage usage;
};

struct pod_statuses LIST_OF(struct pod_status);

struct uplink_status {
	char name[DEVICE_NAME_SIZE];
	/* "tcx" or "clsact". */
	const char *hook;
};

/* A pod that ran before the guard did, for this long at most. */
struct exposure {
	char namespace[NAMESPACE_SIZE], name[OBJECT_NAME_SIZE];
	int64_t ms;
};

struct node_status {
	/* Why the node is not as the policy says; empty when it is. */
	char problem[PROBLEM_SIZE];
	bool agent_acting;
	struct policy *policy;
	/* Why the policy file was refused; empty when it was not. */
	char policy_error[PROBLEM_SIZE];
	char cloud[CLOUD_NAME_SIZE];
	bool proxied;
	struct destinations destinations;
	/* 0 while nothing is attached. */
	int64_t watching_since_ms;
	struct strings kubepods;
	struct LIST_OF(struct uplink_status) uplinks;
	/* `pods` is sorted by namespace and name. `history` has one entry for each workload's finished pods.
	 */
	struct pod_statuses pods, history;
	struct LIST_OF(struct exposure) exposures;
	struct usage unattributed;
	uint64_t stray, unreported, repairs[LAYER_COUNT];
};

void node_status_done(struct node_status *status);
bool node_status_is_enforcing(const struct node_status *status);

/* A pod with no name, or a contested one, is never exempt. */
struct policy_decision pod_decide(const struct policy *policy, const struct pod_identity *identity,
				  bool contested);
/* As verdict_name, or "unknown" for a pod with no name. */
const char *pod_verdict_name(const struct pod_status *pod);
const char *layer_name(enum layer layer);
