/* The input is mapRoles, mapUsers and mapAccounts, before and after an edit, parted by lines of "===". An
 * edit that changes nothing is never refused, and a caller's own ARN is a spelling of it. */
#include "fuzz/fuzz.h"
#include "rules/aws_auth_edit.h"

#define ROLE "arn:aws:iam::111122223333:role/"
#define PARTING "\n===\n"

static json_t *take_map(const char **text)
{
	json_t *data = json_object();

	for (enum aws_auth_key key = 0; key < AWS_AUTH_KEY_COUNT; key++) {
		const char *end = strstr(*text, PARTING) ?: strchr(*text, '\0');

		json_object_set_new(data, aws_auth_key_name(key), json_stringn(*text, (size_t)(end - *text)));
		*text = text_after(end, PARTING) ?: end;
	}
	return json_pack("{so}", "data", data);
}

static size_t count_refusals(const json_t *before, const json_t *after, const struct aws_cluster *cluster)
{
	CLEANUP_DONE(aws_auth_policy_done) struct aws_auth_policy policy = {0};
	CLEANUP_DONE(aws_auth_verdict_done) struct aws_auth_verdict verdict = {0};

	REQUIRE(aws_auth_policy_require(&policy, ROLE "admin") == 0);
	REQUIRE(aws_auth_policy_reject(&policy, ROLE "former") == 0);
	REQUIRE(aws_auth_edit_judge(&(struct aws_auth_edit){"user", before, after, &policy, cluster},
				    &verdict) == 0);
	return verdict.refusals.count;
}

void fuzz_one(const char *text, size_t size)
{
	CLEANUP(json_decref) json_t *before = take_map(&text);
	CLEANUP(json_decref) json_t *after = take_map(&text);
	CLEANUP_DONE(aws_cluster_done) struct aws_cluster cluster = {.mode = AWS_MODE_API_AND_CONFIG_MAP};
	const struct aws_cluster *answer = size % 2 ? &cluster : NULL;
	struct aws_caller caller;

	REQUIRE(aws_auth_read(&cluster.map, before) == 0);
	REQUIRE(strings_add(&cluster.node_roles, ROLE "eks/node") == 0);
	REQUIRE(strings_add(&cluster.fargate_roles, ROLE "fargate") == 0);
	REQUIRE(strings_add(&cluster.access_entries, ROLE "entry") == 0);
	count_refusals(before, after, answer);
	REQUIRE(count_refusals(before, before, answer) == 0);
	LIST_EACH (entry, &cluster.map.entries) {
		REQUIRE(aws_auth_find(&cluster.map, entry->arn));
		REQUIRE(!aws_caller_parse(entry->arn, &caller) || aws_caller_is(&caller, caller.arn));
	}
}
