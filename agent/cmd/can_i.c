#include "base/text.h"
#include "cmd/answer.h"
#include "cmd/cluster_options.h"
#include "cmd/input.h"
#include "kube/blocking.h"
#include "report/json_stream.h"
#include "report/table.h"
#include "rules/rbac_text.h"

static const struct command_option options[] = {
	{.name = "as",
	 .argument = "USER",
	 .help = "Ask for this user; a service account is system:serviceaccount:NAMESPACE:NAME"},
	{.name = "as-group", .argument = "GROUP", .help = "A group that the user is in; may be repeated"},
	{.name = "as-uid", .argument = "UID", .help = "Accepted as by kubectl; RBAC does not look at it"},
	{.name = "list", .help = "List every rule that the user holds in the namespace"},
	{.name = "no-headers", .help = "With --list, print no heading"},
	{.name = "quiet", .letter = 'q', .help = "Print nothing; the exit status is the answer"},
	{0},
};

static int check_arguments(const struct invocation *invocation)
{
	const bool lists = invocation_has(invocation, "list");

	if (lists && (invocation->operand_count || invocation_has(invocation, "quiet") ||
		      invocation_has(invocation, "subresource")))
		return error_set(-EINVAL, "--list takes no verb, resource, --subresource or --quiet");
	if (!lists && invocation->operand_count != 2)
		return error_set(-EINVAL, "expected VERB and RESOURCE, as in: can-i create pods");
	if (input_is_files(invocation) && !invocation_has(invocation, "as") &&
	    !invocation_has(invocation, "as-group"))
		return error_set(
			-EINVAL,
			"files do not say who you are: name a user with --as, or a group with --as-group");
	return 0;
}

static int ask_who_i_am(struct question *question, struct rbac_identity *identity)
{
	CLEANUP(json_decref)
	json_t *review =
		json_pack("{ss ss}", "apiVersion", "authentication.k8s.io/v1", "kind", "SelfSubjectReview");
	CLEANUP(json_decref) json_t *answer = NULL;
	const struct kube_request request = {"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews",
					     .json = review};
	const json_t *group;
	size_t index;

	TRY_WITH(review ? kube_send_json(question->client, &request, &answer) : error_no_memory(),
		 "the cluster does not say who you are, so name a user with --as");
	identity->user =
		arena_copy(&question->arena, JSON_TEXT_OR_EMPTY(answer, "status", "userInfo", "username"));
	json_array_foreach (JSON_AT(answer, "status", "userInfo", "groups"), index, group)
		TRY(strings_add(&identity->groups, json_string_value(group) ?: ""));
	return identity->user ? 0 : error_no_memory();
}

static int identify(struct question *question, struct rbac_identity *identity)
{
	const char *group;

	identity->user = invocation_value(question->invocation, "as");
	for (size_t i = 0; (group = invocation_value_at(question->invocation, "as-group", i)); i++)
		if (!strings_contain(&identity->groups, group))
			TRY(strings_add(&identity->groups, group));
	if (!identity->user && identity->groups.count == 0)
		return ask_who_i_am(question, identity);
	return rbac_identity_complete(identity);
}

static void print_line(const char *label, const char *text)
{
	printf("  %-9s", label);
	text_write_printable(stdout, text);
	putchar('\n');
}

static void print_grant(const struct rbac_grant *grant)
{
	const struct rbac_role *role = grant->binding->role;
	const struct rbac_rule *rule = grant->rule;

	print_line("subject", grant->subject->title);
	print_line("binding", PHRASE("%s%s", rbac_binding_text(grant->binding, RBAC_TEXT),
				     answer_origin_text(grant->binding->origin, RBAC_TEXT)));
	print_line("role", PHRASE("%s%s%s%s", rbac_role_text(role, RBAC_TEXT),
				  rule->role == role ? "" : ", which aggregates ",
				  rule->role == role ? "" : rule->role->name,
				  answer_origin_text(rule->origin, RBAC_TEXT)));
	print_line(PHRASE("rule %zu ", rule->number), rbac_rule_text(rule, RBAC_TEXT));
}

static void print_reasons(const struct question *question, const struct rbac_identity *identity)
{
	struct phrase groups = {.text = ""};
	const char *separator = "";

	LIST_EACH (grant, &question->grants) {
		if (grant->rule) {
			fputs(TAKE_AND_SET(separator, "\n"), stdout);
			print_grant(grant);
		}
	}
	if (*separator)
		return;
	if (rbac_identity_is_master(identity)) {
		puts("  The group system:masters may do anything, whatever RBAC says.");
		return;
	}
	LIST_EACH (group, &identity->groups)
		phrase_append(&groups, "%s%s", *groups.text ? ", " : "", *group);
	print_line("no rule", PHRASE("allows %s", answer_request_text(question, RBAC_TEXT)));
	if (identity->user)
		print_line("user", identity->user);
	print_line("groups", groups.text);
}

static int print_rules(const struct question *question)
{
	CLEANUP_DONE(table_done) struct table table = {0};

	if (invocation_has(question->invocation, "no-headers"))
		table.columns = 3;
	else
		TABLE_HEAD(&table, "BINDING", "ROLE", "RULE");
	LIST_EACH (grant, &question->grants) {
		if (!grant->rule)
			continue;
		table_cell(&table, "%s", rbac_binding_text(grant->binding, RBAC_TEXT));
		table_cell(&table, "%s", rbac_bound_role_text(grant->binding, RBAC_TEXT));
		table_cell(&table, "%s", rbac_rule_text(grant->rule, RBAC_TEXT));
	}
	return table_print(&table, stdout);
}

static json_t *identity_json(const struct rbac_identity *identity)
{
	CLEANUP(json_decref) json_t *groups = json_array();

	LIST_EACH (group, &identity->groups)
		if (json_array_append_new(groups, json_stream_text(*group)) < 0)
			return NULL;
	return json_pack("{so sO}", "user", json_stream_text(identity->user), "groups", groups);
}

static int list_rules(struct question *question, const struct rbac_identity *identity, bool as_json)
{
	TRY(rbac_list(question->rbac, identity, question->request.namespace, &question->grants));
	if (as_json) {
		TRY(answer_print_json(question, identity_json(identity)));
	} else {
		TRY(print_rules(question));
		answer_print_unexamined(question);
	}
	return question->audit.unexamined.count ? EXIT_UNKNOWN : EXIT_WELL;
}

/* RBAC has no rule that denies, so a yes stands whatever else could not be examined. */
static int decide(struct question *question, const struct rbac_identity *identity, bool as_json)
{
	static const char *const words[] = {
		[EXIT_WELL] = "yes", [EXIT_FINDING] = "no", [EXIT_UNKNOWN] = "unknown"};
	enum exit_status answer = EXIT_WELL;

	TRY(rbac_can(question->rbac, identity, &question->request, &question->grants));
	if (!question_count_granted(question) && !rbac_identity_is_master(identity))
		answer = question_is_open(question) ? EXIT_UNKNOWN : EXIT_FINDING;

	const bool has_bad_file = !question->client && audit_has_errors(&question->audit);
	const int status = (int)(has_bad_file ? EXIT_UNKNOWN : answer);

	if (invocation_has(question->invocation, "quiet"))
		return status;
	if (as_json) {
		json_t *more = identity_json(identity);

		if (json_object_set_new(more, "allowed",
					answer == EXIT_UNKNOWN ? json_null()
							       : json_boolean(answer == EXIT_WELL)) < 0)
			json_decref(TAKE(more));
		TRY(answer_print_json(question, more));
		return status;
	}
	puts(words[answer]);
	print_reasons(question, identity);
	if (answer == EXIT_UNKNOWN)
		answer_print_unexamined(question);
	return status;
}

static int run(const struct invocation *invocation)
{
	CLEANUP_DONE(question_done) struct question question = {.invocation = invocation};
	CLEANUP_DONE(rbac_identity_done) struct rbac_identity identity = {0};
	const bool as_json = invocation_wants(invocation, "json");

	TRY(check_arguments(invocation));
	TRY(question_read(&question, false));
	TRY(identify(&question, &identity));
	return (invocation_has(invocation, "list") ? list_rules : decide)(&question, &identity, as_json);
}

const struct command command_can_i = {
	.name = "can-i",
	.summary = "Say whether RBAC allows a request, and by which binding, role and rule",
	.description =
		"Takes the arguments of \"kubectl auth can-i\", and answers from a cluster's roles and bindings or, with -f, from manifests. "
		"RESOURCE is TYPE, TYPE/NAME or a non-resource URL. It impersonates nobody.\n\n"
		"The exit status is 0 for yes, 1 for no, and 2 when a role that may matter could not be examined.",
	.operands = "VERB RESOURCE | --list",
	.max_operands = 2,
	.options = {options, question_options, input_options, cluster_options},
	.examples =
		"podfence can-i create pods -n kube-system --as alice\n"
		"podfence can-i get pods --subresource log --as system:serviceaccount:team-a:ci -f clusters/prod\n"
		"podfence can-i --list -n team-a --as bob --as-group developers\n",
	.run = run,
};
