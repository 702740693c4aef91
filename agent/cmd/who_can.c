#include <string.h>

#include "base/text.h"
#include "cmd/answer.h"
#include "cmd/cluster_options.h"
#include "cmd/input.h"
#include "report/table.h"
#include "rules/rbac_text.h"

static int compare_grants(const struct rbac_grant *a, const struct rbac_grant *b)
{
	const int order = strcmp(a->subject->title, b->subject->title)
				  ?: strcmp(a->binding->namespace, b->binding->namespace);

	return order
		       ?: (strcmp(a->binding->name, b->binding->name)
				   ?: strcmp(a->binding->role_name, b->binding->role_name));
}

static int print_subjects(const struct question *question)
{
	CLEANUP_DONE(table_done) struct table table = {0};

	TABLE_HEAD(&table, "SUBJECT", "ROLE", "RULE", "BINDING");
	LIST_EACH (grant, &question->grants) {
		if (!grant->rule)
			continue;

		const bool aggregated = grant->rule->role != grant->binding->role;

		table_cell(&table, "%s", grant->subject->title);
		table_cell(&table, "%s", rbac_bound_role_text(grant->binding, RBAC_TEXT));
		table_cell(&table, "%zu%s%s", grant->rule->number, aggregated ? " of " : "",
			   aggregated ? grant->rule->role->name : "");
		table_cell(&table, "%s%s", rbac_binding_text(grant->binding, RBAC_TEXT),
			   answer_origin_text(grant->binding->origin, RBAC_TEXT));
	}
	TRY(table_print(&table, stdout));
	answer_print_unexamined(question);
	return 0;
}

static int run(const struct invocation *invocation)
{
	CLEANUP_DONE(question_done) struct question question = {.invocation = invocation};

	TRY(question_read(&question, true));
	TRY((question.every_namespace ? rbac_who_can_anywhere
				      : rbac_who_can)(question.rbac, &question.request, &question.grants));
	LIST_SORT(&question.grants, compare_grants);
	if (invocation_wants(invocation, "json"))
		TRY(answer_print_json(&question, json_object()));
	else
		TRY(print_subjects(&question));
	return question.audit.unexamined.count ? EXIT_UNKNOWN : EXIT_WELL;
}

const struct command command_who_can = {
	.name = "who-can",
	.summary = "List the subjects that RBAC allows a request, with the binding, role and rule",
	.description =
		"Answers from a cluster's roles and bindings or, with -f, from manifests. RESOURCE is TYPE, TYPE/NAME or a "
		"non-resource URL. With -A it lists whoever may in any one namespace.\n\n"
		"The exit status is 2 when some of the input could not be read.",
	.operands = "VERB RESOURCE",
	.min_operands = 2,
	.max_operands = 2,
	.options = {question_options, input_options, cluster_options},
	.examples = "podfence who-can create pods -n kube-system\n"
		    "podfence who-can get nodes --subresource proxy\n"
		    "podfence who-can create externalsecrets -A -f clusters/prod\n",
	.run = run,
};
