#include "rules/aws_auth_edit.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "base/yaml_scalar.h"
#include "rules/aws_auth_judging.h"
#include "rules/phrase.h"

static int judge_whole(const struct aws_judging *work)
{
	struct strings *refusals = &work->verdict->refusals;

	if (!work->edit->after)
		return strings_add(refusals, "Deleting it would lock out every node and user that it maps");
	if (aws_auth_is_empty(&work->after) && !aws_auth_is_empty(&work->before))
		TRY(strings_add(refusals,
				"It would be empty: nothing is left in mapRoles, mapUsers or mapAccounts"));
	if (json_is_true(JSON_AT(work->edit->after, "immutable")) &&
	    !json_is_true(JSON_AT(work->edit->before, "immutable")))
		TRY(strings_add(refusals, "It would be immutable, so EKS could add no node group to it"));
	for (enum aws_auth_key key = 0; key < AWS_AUTH_KEY_COUNT; key++)
		if (work->after.faults[key] && !work->before.faults[key])
			TRY(strings_add(refusals,
					PHRASE("%s is malformed, so all of its mappings would be lost: %s",
					       aws_auth_key_name(key), work->after.faults[key])));
	return 0;
}

static int pass_on_findings(const struct aws_judging *work)
{
	CLEANUP_DONE(findings_done) struct findings findings = {0};

	TRY(aws_auth_check(&work->after, (struct origin){0}, &findings));
	findings_sort(&findings);
	LIST_EACH (finding, &findings)
		TRY(strings_add(&work->verdict->warnings, finding->message));
	return 0;
}

static void judging_done(struct aws_judging *work)
{
	aws_auth_done(&work->before);
	aws_auth_done(&work->after);
}

int aws_auth_edit_judge(const struct aws_auth_edit *edit, struct aws_auth_verdict *verdict)
{
	CLEANUP_DONE(judging_done) struct aws_judging work = {.edit = edit, .verdict = verdict};

	/* EKS edits as these when a node group or a Fargate profile comes or goes, and knows of it first. */
	if (IS_ONE_OF(edit->user, "eks:node-manager", "eks:fargate-manager"))
		return 0;
	if (edit->cluster && edit->cluster->mode == AWS_MODE_API)
		return strings_add(&verdict->warnings,
				   "It has no effect: the cluster's authentication mode is API");
	TRY(aws_auth_read(&work.before, edit->before));
	TRY(aws_auth_read(&work.after, edit->after));
	TRY(judge_whole(&work));
	/* Each entry that is lost with the whole would only bury the cause. */
	if (verdict->refusals.count)
		return 0;
	TRY(aws_auth_judge_needed(&work));
	TRY(aws_auth_judge_rejected(&work));
	strings_sort(&verdict->refusals);
	strings_sort(&verdict->warnings);
	return verdict->refusals.count ? 0 : pass_on_findings(&work);
}

void aws_auth_verdict_done(struct aws_auth_verdict *verdict)
{
	strings_done(&verdict->refusals);
	strings_done(&verdict->warnings);
}

int aws_auth_has_account(const struct aws_auth *auth, const char *account)
{
	/* Without quotes an ID reads as a number, in octal after a zero; the authenticator takes its digits.
	 */
	CLEANUP(json_decref) json_t *unquoted = yaml_scalar_resolve(account, strlen(account));
	const json_t *item;
	size_t index;

	if (!unquoted)
		return error_no_memory();
	json_array_foreach (auth->values[AWS_AUTH_ACCOUNTS], index, item)
		if (text_equal(json_string_value(item), account) || json_equal(item, unquoted))
			return 1;
	return 0;
}

bool aws_callers_contain(const struct aws_callers *callers, const char *arn)
{
	LIST_EACH (caller, callers)
		if (aws_caller_is(caller, arn))
			return true;
	return false;
}

static int add_caller(struct aws_callers *callers, const struct aws_callers *opposite, const char *arn)
{
	struct aws_caller caller, *slot;

	if (!aws_caller_parse(arn, &caller))
		return error_set(-EINVAL,
				 "\"%s\" is not the ARN of an IAM role or user, such as "
				 "arn:aws:iam::111122223333:role/admin",
				 arn);
	if (aws_callers_contain(opposite, arn))
		return error_set(-EINVAL, "%s cannot be both required and rejected", arn);
	if (aws_callers_contain(callers, arn))
		return 0;
	if (!(slot = LIST_ADD(callers)))
		return error_no_memory();
	*slot = caller;
	return 0;
}

int aws_auth_policy_require(struct aws_auth_policy *policy, const char *arn)
{
	return add_caller(&policy->required, &policy->rejected, arn);
}

int aws_auth_policy_reject(struct aws_auth_policy *policy, const char *arn)
{
	return add_caller(&policy->rejected, &policy->required, arn);
}

void aws_auth_policy_done(struct aws_auth_policy *policy)
{
	aws_callers_done(&policy->required);
	aws_callers_done(&policy->rejected);
}

const char *aws_mode_name(enum aws_mode mode)
{
	static const char *const names[] = {[AWS_MODE_CONFIG_MAP] = "CONFIG_MAP",
					    [AWS_MODE_API_AND_CONFIG_MAP] = "API_AND_CONFIG_MAP",
					    [AWS_MODE_API] = "API"};

	return names[mode];
}

void aws_cluster_done(struct aws_cluster *cluster)
{
	strings_done(&cluster->node_roles);
	strings_done(&cluster->fargate_roles);
	strings_done(&cluster->access_entries);
	aws_auth_done(&cluster->map);
}
