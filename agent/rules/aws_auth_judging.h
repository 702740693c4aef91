/* What the parts of the rule in aws_auth_edit.h share. */
#pragma once

#include "rules/aws_auth_edit.h"

struct aws_judging {
	const struct aws_auth_edit *edit;
	struct aws_auth before, after;
	struct aws_auth_verdict *verdict;
};

bool aws_callers_contain(const struct aws_callers *callers, const char *arn);
/* Returns 1 if mapAccounts lists the account, else 0. */
int aws_auth_has_account(const struct aws_auth *auth, const char *account);

/* Node roles, Fargate roles and required roles keep a working entry, and the first two gain no other group.
 */
int aws_auth_judge_needed(const struct aws_judging *work);
/* No rejected role is admitted. */
int aws_auth_judge_rejected(const struct aws_judging *work);
