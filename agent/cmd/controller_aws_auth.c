#include <string.h>

#include "cmd/controller_features.h"
#include "control/aws_auth.h"

const struct command_option controller_aws_auth_options[] = {
	{.name = "aws-auth",
	 .help = "Refuse edits of kube-system/aws-auth that would lock nodes or people out"},
	{.name = "aws-auth-warn-only", .help = "Allow those edits, with a warning"},
	{.name = "aws-required-role",
	 .argument = "ARN",
	 .help = "A role or user that must keep its entry; may repeat"},
	{.name = "aws-rejected-role",
	 .argument = "ARN",
	 .help = "A role or user that must get no entry; may repeat"},
	{.name = "aws-cluster",
	 .argument = "NAME",
	 .help = "Ask AWS for the node and Fargate roles of this EKS cluster"},
	{.name = "aws-region",
	 .argument = "REGION",
	 .help = "The cluster's region",
	 .environment = "AWS_REGION"},
	{.name = "aws-interval", .argument = "DURATION", .help = "How often to ask AWS", .fallback = "1m"},
	{0},
};

static int read_roles(const struct invocation *invocation, const char *option, struct aws_auth_policy *policy,
		      int (*add)(struct aws_auth_policy *policy, const char *arn))
{
	const char *arn;

	for (size_t i = 0; (arn = invocation_value_at(invocation, option, i)); i++)
		TRY_WITH(add(policy, arn), "--%s", option);
	return 0;
}

static int read_discovery(const struct invocation *invocation, struct aws_discovery_settings *settings)
{
	const char *region = settings->region = invocation_value(invocation, "aws-region");

	if (!(settings->cluster_name = invocation_value(invocation, "aws-cluster")))
		return 0;
	if (!*settings->cluster_name)
		return error_set(-EINVAL, "--aws-cluster needs a name");
	/* It becomes part of a host's name. */
	if (!region || !*region || region[strspn(region, "abcdefghijklmnopqrstuvwxyz0123456789-")])
		return error_set(-EINVAL, "--aws-cluster needs an --aws-region such as eu-west-1");
	return invocation_duration_ms(invocation, "aws-interval", &settings->interval_ms);
}

static void settings_done(struct aws_auth_settings *settings)
{
	aws_auth_policy_done(&settings->policy);
}

int controller_aws_auth_start(const struct invocation *invocation, const struct feature_context *context,
			      struct feature **feature)
{
	CLEANUP_DONE(settings_done) struct aws_auth_settings settings = {0};

	settings.warn_only = invocation_has(invocation, "aws-auth-warn-only");
	if (!invocation_has(invocation, "aws-auth"))
		return 0;
	TRY(read_roles(invocation, "aws-required-role", &settings.policy, aws_auth_policy_require));
	TRY(read_roles(invocation, "aws-rejected-role", &settings.policy, aws_auth_policy_reject));
	TRY(read_discovery(invocation, &settings.discovery));
	return aws_auth_feature_new(context, &settings, feature);
}
