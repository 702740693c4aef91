/* The checks rbac-escalation and rbac-aggregation. docs/rbac.md lists the ways up that they know. */
#pragma once

#include "model/finding.h"
#include "model/policy.h"
#include "rules/rbac.h"

enum namespace_admission {
	/* The input has no such Namespace. */
	NAMESPACE_ABSENT,
	/* It enforces baseline or restricted. */
	NAMESPACE_CONFINED,
	/* It admits privileged pods, by its label or for lack of one. */
	NAMESPACE_OPEN,
};

/* Lives inside its owner, which `admission` finds with CONTAINER_OF. */
struct escalation_cluster {
	/* After rbac_finish. */
	const struct rbac *rbac;
	const struct policy *policy;
	/* Of podfence's DaemonSet and of the ConfigMap with its policy; each NULL when it was not seen. */
	const char *agent_namespace, *policy_name;
	enum namespace_admission (*admission)(const struct escalation_cluster *cluster,
					      const char *namespace);
};

int escalation_check(const struct escalation_cluster *cluster, struct findings *findings);
int escalation_check_aggregation(const struct rbac *rbac, struct findings *findings);

/* Whether a subject runs the cluster, so that its rights are no finding: a component of Kubernetes or of a
 * well-known platform, podfence itself, or a declared administrator. */
bool escalation_trusts(const struct escalation_cluster *cluster, const struct rbac_subject *subject);
