/* Whether an edit of kube-system/aws-auth may be stored. Only what the edit makes worse counts against it. */
#pragma once

#include "rules/aws_auth.h"
#include "rules/aws_caller.h"

enum aws_mode { AWS_MODE_CONFIG_MAP, AWS_MODE_API_AND_CONFIG_MAP, AWS_MODE_API };

/* What AWS said about the cluster. ARNs are as AWS spells them. Zeroed, it is empty. */
struct aws_cluster {
	enum aws_mode mode;
	struct strings node_roles, fargate_roles, access_entries;
	/* The map as it was before AWS was asked. The answer says nothing about a role that was added later.
	 */
	struct aws_auth map;
};

DEFINE_PLAIN_LIST(aws_callers, struct aws_caller)

/* The administrator's lists. Zeroed, they are empty. */
struct aws_auth_policy {
	struct aws_callers required, rejected;
};

struct aws_auth_edit {
	const char *user;
	/* ConfigMaps. A creation has none before, and a deletion none after. */
	const json_t *before, *after;
	const struct aws_auth_policy *policy;
	/* NULL without an answer from AWS: the node roles are then those of `before`. */
	const struct aws_cluster *cluster;
};

/* Sentences. The edit may be stored if there are no refusals. Zeroed, it is empty. */
struct aws_auth_verdict {
	struct strings refusals, warnings;
};

/* Fails only when memory runs out. */
int aws_auth_edit_judge(const struct aws_auth_edit *edit, struct aws_auth_verdict *verdict);
void aws_auth_verdict_done(struct aws_auth_verdict *verdict);

/* These refuse text that is no role or user, and a caller that would be on both lists. */
int aws_auth_policy_require(struct aws_auth_policy *policy, const char *arn);
int aws_auth_policy_reject(struct aws_auth_policy *policy, const char *arn);
void aws_auth_policy_done(struct aws_auth_policy *policy);

/* As EKS spells it. */
const char *aws_mode_name(enum aws_mode mode);
void aws_cluster_done(struct aws_cluster *cluster);
