#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "rules/aws_auth_judging.h"
#include "rules/phrase.h"

/* How a map lets a caller in. These are apart so that an entry which never matched excuses none that does. */
struct admission {
	/* The entry in effect, and the first that names it in any way. */
	const struct aws_auth_entry *matching, *naming;
	bool by_account;
};

/* IAM Identity Center names a permission set's role AWSReservedSSO_NAME_SUFFIX. */
static bool is_permission_set_of(const struct aws_caller *caller, json_t *sso)
{
	const char *set = json_string_value(aws_auth_field(sso, "permissionSetName"));
	const char *prefix = PHRASE("AWSReservedSSO_%s_", set ?: "");

	return set && text_equal(json_string_value(aws_auth_field(sso, "accountID")), caller->account) &&
	       strncasecmp(caller->name, prefix, strlen(prefix)) == 0;
}

static bool names(const struct aws_auth *auth, const struct aws_auth_entry *entry,
		  const struct aws_caller *caller)
{
	json_t *item = json_array_get(auth->values[entry->key], entry->number - 1);
	const char *field;
	json_t *value;

	json_object_foreach (item, field, value) {
		const bool is_arn = strcasecmp(field, "rolearn") == 0 || strcasecmp(field, "userarn") == 0;

		if (is_arn ? aws_caller_is(caller, json_string_value(value) ?: "")
			   : strcasecmp(field, "sso") == 0 && is_permission_set_of(caller, value))
			return true;
	}
	return false;
}

static int find_admission(const struct aws_auth *auth, const struct aws_caller *caller,
			  struct admission *admission)
{
	admission->by_account = TRY(aws_auth_has_account(auth, caller->account));
	admission->naming = admission->matching = aws_auth_find(auth, caller->arn);
	LIST_EACH (entry, &auth->entries)
		if (!admission->naming && names(auth, entry, caller))
			admission->naming = entry;
	return 0;
}

static int judge_caller(const struct aws_judging *work, const struct aws_caller *caller)
{
	struct strings *refusals = &work->verdict->refusals, *warnings = &work->verdict->warnings;
	struct admission before, after;

	TRY(find_admission(&work->after, caller, &after));
	if (!after.naming && !after.by_account)
		return 0;
	TRY(find_admission(&work->before, caller, &before));
	if (after.naming)
		TRY(strings_add(!before.naming || (after.matching && !before.matching) ? refusals : warnings,
				PHRASE("Entry %zu of %s names %s, which is in awsAuth.rejectedRoles",
				       after.naming->number, aws_auth_key_name(after.naming->key),
				       caller->arn)));
	if (after.by_account)
		TRY(strings_add(
			before.by_account ? warnings : refusals,
			PHRASE("mapAccounts admits all of %s, and so %s, which is in awsAuth.rejectedRoles",
			       caller->account, caller->arn)));
	return 0;
}

int aws_auth_judge_rejected(const struct aws_judging *work)
{
	LIST_EACH (caller, &work->edit->policy->rejected)
		TRY(judge_caller(work, caller));
	return 0;
}
