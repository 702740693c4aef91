/* The webhook for kube-system/aws-auth. */
#pragma once

#include "control/aws_discovery.h"
#include "control/feature.h"

struct aws_auth_settings {
	bool warn_only;
	struct aws_auth_policy policy;
	/* Without a cluster's name, AWS is not asked. */
	struct aws_discovery_settings discovery;
};

/* Takes the policy. */
int aws_auth_feature_new(const struct feature_context *context, struct aws_auth_settings *settings,
			 struct feature **feature);
