/* The checks that need only a namespace or a pod: psa-unenforced, psa-unpinned, psa-violation, host-network,
 * guard-bypass and exempt-relay. The agent, the audit and the controller all run these. */
#pragma once

#include "model/finding.h"
#include "model/policy.h"
#include "rules/namespace.h"
#include "rules/pod.h"

struct cross_check {
	const struct policy *policy;
	/* The API server is 1.`cluster_minor`, which is what "latest" means; 0 when that is not known. */
	unsigned cluster_minor;
	struct findings *findings;
};

/* kube-public and kube-node-lease, which every cluster has and where nothing is meant to run, are checked
 * only if they have pods. */
int cross_check_namespace(const struct cross_check *check, const struct namespace *namespace, bool has_pods);
/* Whether that would add one, for counting without formatting. */
bool cross_check_namespace_has_finding(const struct policy *policy, const struct namespace *namespace,
				       bool has_pods);
/* Findings name the pod's workload. `namespace` is NULL when it is not known. */
int cross_check_pod(const struct cross_check *check, const struct pod *pod,
		    const struct namespace *namespace);
/* Leaves the worst finding of each check for each workload, and sorts. For the findings of these checks only.
 */
void cross_check_merge(struct findings *findings);

/* Whether a namespace is a tenant's: neither exempt, nor one of those two while it has no pods. */
bool cross_check_is_tenant(const struct policy *policy, const char *namespace, bool has_pods);
