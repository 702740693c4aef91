/* The guard of one node, in the hands of the agent that holds the lock. It compares what is wanted with
 * what is in effect four times a second and on each event, and mends the difference. Freeing it detaches
 * nothing. */
#pragma once

#include "guard/reports.h"
#include "guard/store.h"
#include "model/pod_facts.h"

enum proxy_setting { PROXY_AUTO, PROXY_ON, PROXY_OFF };

struct guard_options {
	/* As kubepods_find_root gives it. */
	const char *cgroup_root;
	const char *pod_logs, *policy, *fallback_policy;
	uint64_t host_netns;
	const struct cloud *cloud;
	enum proxy_setting proxy;
	/* A boot unit carries on with the policy of the agent that it stands in for. */
	bool standby;
	/* guard_learn_pod will be called, so counts may wait for it. */
	bool expects_facts;
	int64_t keep_finished_ms;
};

struct guard;

/* Loads the programs and throws them away, to learn whether this process could guard. */
int guard_rehearse(void);

/* All arguments must outlive it. It fails only where trying again would not help. */
int guard_start(struct loop *loop, const struct store *store, const struct guard_options *options,
		struct denial_listener *listener, struct guard **guard);
void guard_free(struct guard *guard);

/* Why the node is not as the policy says, or NULL when it is. */
const char *guard_problem(const struct guard *guard);

void guard_learn_pod(struct guard *guard, const struct pod_facts *pod);
void guard_learn_proxy(struct guard *guard, bool proxied);
