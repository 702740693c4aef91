#include "rules/aws_auth.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "base/words.h"
#include "rules/phrase.h"

enum { ACCOUNT_DIGITS = 12 };

struct checking {
	const struct aws_auth *auth;
	struct origin origin;
	struct findings *findings;
};

static int report(const struct checking *work, struct finding finding)
{
	finding.check = "aws-auth";
	finding.kind = "ConfigMap";
	finding.namespace = "kube-system";
	finding.name = "aws-auth";
	finding.file = work->origin.file;
	finding.line = work->origin.line;
	return findings_add(work->findings, &finding);
}

static int report_plain(const struct checking *work, enum severity severity, const char *message,
			const char *fix)
{
	return report(work, (struct finding){.severity = severity, .message = message, .fix = fix});
}

static const char *after_any_case(const char *text, const char *prefix)
{
	return text && strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const char *aws_auth_arn_resource(const char *arn, const char *service)
{
	const char *partition = after_any_case(arn, "arn:aws");
	const char *account = after_any_case(partition ? strchr(partition, ':') : NULL, service);

	return account && strspn(account, "0123456789") == ACCOUNT_DIGITS
		       ? text_after(account + ACCOUNT_DIGITS, ":")
		       : NULL;
}

/* Callers are known as a role without its path, a user, an account's root or a federated user. Returns NULL
 * for an ARN that can match, else why it cannot, and sets `fix`. */
static const char *find_mismatch(const char *arn, const char **fix)
{
	const char *iam = aws_auth_arn_resource(arn, ":iam::"), *sts = aws_auth_arn_resource(arn, ":sts::");
	const char *role = after_any_case(iam, "role/");

	*fix = "Write the ARN as arn:aws:iam::ACCOUNT:role/NAME";
	/* A deployment tool fills that in. */
	if (strstr(arn, "${"))
		return NULL;
	if (strpbrk(arn, "* \t\n"))
		return "an ARN is compared whole, with no wildcards or spaces";
	if (role && strchr(role, '/')) {
		*fix = "Leave the path out of the role's ARN: arn:aws:iam::ACCOUNT:role/NAME";
		return "callers' roles are compared without their IAM path";
	}
	if ((role && *role) || after_any_case(iam, "user/") || after_any_case(iam, "root") ||
	    after_any_case(sts, "federated-user/"))
		return NULL;
	return sts ? "it names a session, not the role" : "it is not the ARN of an IAM role or user";
}

bool aws_auth_is_for_nodes(const struct aws_auth_entry *entry)
{
	return text_after(entry->username, "system:node:") || words_in_json(entry->groups, "system:nodes") ||
	       words_in_json(entry->groups, "system:bootstrappers");
}

bool aws_auth_is_node_group(const char *group)
{
	return IS_ONE_OF(group, "system:bootstrappers", "system:nodes", "system:node-proxier",
			 "eks:kube-proxy-windows");
}

static int check_node_role(const struct checking *work, const struct aws_auth_entry *entry)
{
	struct phrase extra = {""};
	const json_t *group;
	size_t index;

	json_array_foreach (entry->groups, index, group)
		if (json_is_string(group) && !aws_auth_is_node_group(json_string_value(group)))
			phrase_append(&extra, "%s%s", *extra.text ? ", " : "", json_string_value(group));

	const bool is_master = words_in_json(entry->groups, "system:masters");
	const struct finding excess = {
		.severity = is_master ? SEVERITY_CRITICAL : SEVERITY_HIGH,
		.message =
			PHRASE("The node role %s has more than a node's groups: %s", entry->arn, extra.text),
		.fix = PHRASE("Remove %s from the role's groups", extra.text),
		CHAIN({"ask the metadata service, from a node or an unguarded pod", NULL,
		       "the node role's credentials"},
		      {"sign in to the API server with them",
		       PHRASE("entry %zu of %s", entry->number, aws_auth_key_name(entry->key)),
		       is_master ? "cluster-admin" : PHRASE("the rights of %s", extra.text)}),
	};

	if (*extra.text)
		return report(work, excess);
	if (text_after(entry->username, "system:node:{{") && words_in_json(entry->groups, "system:nodes"))
		return 0;
	return report_plain(
		work, SEVERITY_HIGH,
		PHRASE("Nodes with the role %s cannot join: it lacks a node's username or groups",
		       entry->arn),
		"Give it the username system:node:{{EC2PrivateDNSName}} (on Fargate, system:node:{{SessionName}}) "
		"and the groups system:bootstrappers and system:nodes");
}

static int check_entry(const struct checking *work, const struct aws_auth_entry *entry)
{
	const struct aws_auth_entry *winner = aws_auth_find(work->auth, entry->arn);
	const char *key = aws_auth_key_name(entry->key), *fix, *mismatch = find_mismatch(entry->arn, &fix);

	if (!*entry->arn)
		return entry->is_sso ? 0
				     : report_plain(work, SEVERITY_MEDIUM,
						    PHRASE("Entry %zu of %s can never match: it has no ARN",
							   entry->number, key),
						    entry->key == AWS_AUTH_ROLES
							    ? "Give it a rolearn, or remove it"
							    : "Give it a userarn, or remove it");
	if (mismatch)
		return report_plain(
			work, aws_auth_is_for_nodes(entry) ? SEVERITY_HIGH : SEVERITY_MEDIUM,
			PHRASE("The entry for %s in %s can never match: %s", entry->arn, key, mismatch), fix);
	if (winner != entry)
		TRY(report_plain(
			work, SEVERITY_LOW,
			PHRASE("An entry for %s in %s can never match: another for that ARN takes its place",
			       entry->arn, key),
			"Keep one entry for each ARN"));
	/* A role that any entry shows to be the nodes' gets what its winning entry gives. */
	return aws_auth_is_for_nodes(entry) && (winner == entry || !aws_auth_is_for_nodes(winner))
		       ? check_node_role(work, winner)
		       : 0;
}

int aws_auth_check(const struct aws_auth *auth, struct origin origin, struct findings *findings)
{
	const struct checking work = {auth, origin, findings};

	for (enum aws_auth_key key = 0; key < AWS_AUTH_KEY_COUNT; key++) {
		const char *name = aws_auth_key_name(key);

		if (auth->faults[key])
			TRY(report_plain(&work, SEVERITY_HIGH,
					 PHRASE("%s is malformed, so all of its mappings are lost: %s", name,
						auth->faults[key]),
					 PHRASE("Repair the list in %s", name)));
	}
	if (aws_auth_is_empty(auth))
		return report_plain(
			&work, SEVERITY_HIGH,
			"It is empty, so nodes without an EKS access entry cannot join the cluster",
			"Map the nodes' roles under mapRoles; if the cluster uses access entries alone, delete the ConfigMap");
	LIST_EACH (entry, &auth->entries)
		TRY(check_entry(&work, entry));
	return 0;
}
