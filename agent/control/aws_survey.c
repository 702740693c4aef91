#include "control/aws_survey.h"

#include <string.h>

#include "base/text.h"
#include "control/aws_xml.h"

#define PROFILE_FIELD "iamInstanceProfile/arn"
#define TOKEN_FIELD "DescribeInstancesResponse/nextToken"
#define ROLE_FIELD "Roles/member/Arn"

enum { MOST_STEPS = 10000 };

/* In this order they are made, so that each service needs one connection. */
enum call {
	CALL_CLUSTER,
	CALL_ACCESS_ENTRIES,
	CALL_NODE_GROUPS,
	CALL_NODE_GROUP,
	CALL_FARGATE_PROFILES,
	CALL_FARGATE_PROFILE,
	CALL_INSTANCES,
	CALL_INSTANCE_PROFILE,
};

struct aws_step {
	enum call call;
	/* A name, or the token of a page; NULL for the first. */
	char *argument;
};

static int plan(struct aws_survey *survey, enum call call, const char *argument)
{
	LIST_EACH (step, &survey->steps)
		if (step->call == call && text_equal(step->argument, argument))
			return 0;
	if (survey->steps.count == MOST_STEPS)
		return error_set(-EFBIG, "the cluster needs more than %d calls", MOST_STEPS);

	CLEANUP(free) char *copy = argument ? strdup(argument) : NULL;
	struct aws_step *step = copy || !argument ? LIST_ADD(&survey->steps) : NULL;

	if (!step)
		return error_no_memory();
	for (; step > survey->steps.items + survey->answered && step[-1].call > call; step--)
		*step = step[-1];
	*step = (struct aws_step){call, TAKE(copy)};
	return 0;
}

static int plan_next_page(struct aws_survey *survey, enum call call, const char *token)
{
	const size_t count = survey->steps.count;

	if (!token || !*token)
		return 0;
	TRY(plan(survey, call, token));
	return survey->steps.count > count ? 0 : error_set(-EINVAL, "the pages go round in a circle");
}

static int add_role(struct strings *roles, const char *arn)
{
	struct aws_caller caller;

	if (!arn || !aws_caller_parse(arn, &caller))
		return error_set(-EINVAL, "the answer names no role");
	return strings_contain(roles, caller.arn) ? 0 : strings_add(roles, caller.arn);
}

static int read_cluster(struct aws_survey *survey, const json_t *answer)
{
	/* A cluster from before access entries states no mode. */
	const char *name = JSON_TEXT(answer, "cluster", "accessConfig", "authenticationMode") ?: "CONFIG_MAP";
	enum aws_mode mode = 0;

	if (!JSON_TEXT(answer, "cluster", "name"))
		return error_set(-EINVAL, "the answer names no cluster");
	while (!text_equal(aws_mode_name(mode), name))
		if (mode++ == AWS_MODE_API)
			return error_set(-EINVAL, "the authentication mode %s is unknown", name);
	survey->found.mode = mode;
	if (mode == AWS_MODE_API)
		return 0;
	if (mode == AWS_MODE_API_AND_CONFIG_MAP)
		TRY(plan(survey, CALL_ACCESS_ENTRIES, NULL));
	TRY(plan(survey, CALL_NODE_GROUPS, NULL));
	TRY(plan(survey, CALL_FARGATE_PROFILES, NULL));
	return plan(survey, CALL_INSTANCES, NULL);
}

/* Of a page from EKS: plans the next, and gives this one's names. */
static int read_page(struct aws_survey *survey, enum call call, const json_t *answer, const char *key,
		     const json_t **names)
{
	if (!json_is_array(*names = json_object_get(answer, key)))
		return error_set(-EINVAL, "the answer has no %s", key);
	return plan_next_page(survey, call, JSON_TEXT(answer, "nextToken"));
}

static int plan_each(struct aws_survey *survey, enum call call, const json_t *names)
{
	const json_t *name;
	size_t index;

	json_array_foreach (names, index, name) {
		const char *text = json_string_value(name) ?: "", *slash = strrchr(text, '/');

		/* An instance profile comes as an ARN, and is asked for by name. */
		TRY(plan(survey, call, slash ? slash + 1 : text));
	}
	return 0;
}

static int read_access_entries(struct aws_survey *survey, const json_t *answer)
{
	const json_t *arns, *arn;
	size_t index;

	TRY(read_page(survey, CALL_ACCESS_ENTRIES, answer, "accessEntries", &arns));
	json_array_foreach (arns, index, arn)
		TRY(strings_add(&survey->found.access_entries, json_string_value(arn) ?: ""));
	return 0;
}

static int read_node_groups(struct aws_survey *survey, const json_t *answer)
{
	const json_t *names;

	TRY(read_page(survey, CALL_NODE_GROUPS, answer, "nodegroups", &names));
	return plan_each(survey, CALL_NODE_GROUP, names);
}

static int read_node_group(struct aws_survey *survey, const json_t *answer)
{
	/* While its instances last, they speak for it. */
	if (text_equal(JSON_TEXT(answer, "nodegroup", "status"), "DELETING"))
		return 0;
	return add_role(&survey->found.node_roles, JSON_TEXT(answer, "nodegroup", "nodeRole"));
}

static int read_fargate_profiles(struct aws_survey *survey, const json_t *answer)
{
	const json_t *names;

	TRY(read_page(survey, CALL_FARGATE_PROFILES, answer, "fargateProfileNames", &names));
	return plan_each(survey, CALL_FARGATE_PROFILE, names);
}

static int read_fargate_profile(struct aws_survey *survey, const json_t *answer)
{
	if (text_equal(JSON_TEXT(answer, "fargateProfile", "status"), "DELETING"))
		return 0;
	return add_role(&survey->found.fargate_roles,
			JSON_TEXT(answer, "fargateProfile", "podExecutionRoleArn"));
}

static int read_instances(struct aws_survey *survey, const json_t *answer)
{
	TRY(plan_next_page(survey, CALL_INSTANCES, aws_xml_first(answer, TOKEN_FIELD)));
	return plan_each(survey, CALL_INSTANCE_PROFILE, json_object_get(answer, PROFILE_FIELD));
}

static int read_instance_profile(struct aws_survey *survey, const json_t *answer)
{
	/* A profile holds one role at most. */
	const char *arn = aws_xml_first(answer, ROLE_FIELD);

	return arn ? add_role(&survey->found.node_roles, arn) : 0;
}

static const char *const instance_fields[] = {PROFILE_FIELD, TOKEN_FIELD, NULL};
static const char *const profile_fields[] = {ROLE_FIELD, NULL};

static const struct call_type {
	const char *action;
	/* The request is `start`, the cluster's name unless it is for IAM, `middle`, and then any argument
	 * after its `label`. */
	const char *start, *middle, *label;
	int (*read)(struct aws_survey *survey, const json_t *answer);
	const char *const *xml_fields;
	enum aws_service service;
	/* It describes what an earlier call listed, which may have been deleted since. */
	bool may_be_gone;
} calls[] = {
	[CALL_CLUSTER] = {"DescribeCluster", "/clusters/", "", "", read_cluster, .service = AWS_EKS},
	[CALL_ACCESS_ENTRIES] = {"ListAccessEntries", "/clusters/", "/access-entries?maxResults=100",
				 "&nextToken=", read_access_entries, .service = AWS_EKS},
	[CALL_NODE_GROUPS] = {"ListNodegroups", "/clusters/", "/node-groups?maxResults=100",
			      "&nextToken=", read_node_groups, .service = AWS_EKS},
	[CALL_NODE_GROUP] = {"DescribeNodegroup", "/clusters/", "/node-groups", "/", read_node_group,
			     .service = AWS_EKS, .may_be_gone = true},
	[CALL_FARGATE_PROFILES] = {"ListFargateProfiles", "/clusters/", "/fargate-profiles?maxResults=100",
				   "&nextToken=", read_fargate_profiles, .service = AWS_EKS},
	[CALL_FARGATE_PROFILE] = {"DescribeFargateProfile", "/clusters/", "/fargate-profiles", "/",
				  read_fargate_profile, .service = AWS_EKS, .may_be_gone = true},
	[CALL_INSTANCES] =
		{"DescribeInstances",
		 "Action=DescribeInstances&Version=2016-11-15&MaxResults=500"
		 "&Filter.1.Name=tag%3Akubernetes.io%2Fcluster%2F",
		 "&Filter.1.Value.1=owned&Filter.2.Name=instance-state-name&Filter.2.Value.1=pending"
		 "&Filter.2.Value.2=running&Filter.2.Value.3=stopping&Filter.2.Value.4=stopped",
		 "&NextToken=", read_instances, instance_fields, .service = AWS_EC2},
	[CALL_INSTANCE_PROFILE] = {"GetInstanceProfile", "Action=GetInstanceProfile", "&Version=2010-05-08",
				   "&InstanceProfileName=", read_instance_profile, profile_fields,
				   .service = AWS_IAM, .may_be_gone = true},
};

int aws_survey_next(struct aws_survey *survey, struct aws_request *request)
{
	if (!survey->steps.count)
		TRY(plan(survey, CALL_CLUSTER, NULL));
	if (survey->answered == survey->steps.count)
		return 0;

	const struct aws_step *step = &survey->steps.items[survey->answered];
	const struct call_type *call = &calls[step->call];

	*request = (struct aws_request){call->service, call->action, NULL, call->xml_fields};
	TRY(aws_request_append(request, call->start, call->service == AWS_IAM ? "" : survey->cluster_name));
	TRY(aws_request_append(request, call->middle, ""));
	TRY(aws_request_append(request, call->label, step->argument));
	return 1;
}

int aws_survey_answer(struct aws_survey *survey, int result, const json_t *answer)
{
	const struct call_type *call = &calls[survey->steps.items[survey->answered++].call];

	if (result == -ENOENT && call->may_be_gone)
		return 0;
	TRY(result);
	return TRY_WITH(call->read(survey, answer), "%s:%s", aws_service_name(call->service), call->action);
}

void aws_survey_done(struct aws_survey *survey)
{
	LIST_EACH (step, &survey->steps)
		free(step->argument);
	LIST_DONE(&survey->steps);
	aws_cluster_done(&survey->found);
	*survey = (struct aws_survey){.cluster_name = survey->cluster_name};
}
