#include "rules/phrase.h"
#include "rules/quota_survey.h"

static int add_unbounded(const struct quota_survey *survey, const struct quota_node *node,
			 const char *message, const char *fix, struct findings *findings)
{
	const struct origin origin = quota_survey_origin(survey, node->name, false);

	return findings_add(findings, &(struct finding){.check = "quota-unbounded",
							.severity = SEVERITY_MEDIUM,
							.kind = "Namespace",
							.namespace = node->name,
							.name = node->name,
							.message = message,
							.fix = fix,
							.file = origin.file,
							.line = origin.line});
}

static int check_root(const struct quota_survey *survey, const struct quota_node *root,
		      struct findings *findings)
{
	struct phrase resources = {""};

	if (root->budget.count == 0)
		return add_unbounded(
			survey, root,
			"It is the root of a tree and has no budget, so the namespaces below it may take any amount",
			PHRASE("Add a ResourceQuota named %s", survey->budget_name), findings);
	LIST_EACH (carved, &root->sums.carved)
		if (!amounts_find(&root->budget, carved->resource))
			phrase_append(&resources, "%s%s", *resources.text ? ", " : "", carved->resource);
	if (!*resources.text)
		return 0;
	return add_unbounded(
		survey, root,
		PHRASE("Its budget lacks %s, so the namespaces below it that have such a budget may declare any amount",
		       resources.text),
		PHRASE("Add those resources to its ResourceQuota %s", survey->budget_name), findings);
}

static int check_top(const struct quota_survey *survey, const struct quota_node *top,
		     struct findings *findings, struct unexamined_list *unexamined)
{
	const struct quota_link *link = top->links.count ? top->links.items : NULL;
	const struct quota_node *undefined = !top->exists ? top : link && !link->cut ? link->parent : NULL;

	if (undefined && survey->from_files)
		return unexamined_add(
			unexamined,
			(struct unexamined_subject){"Namespace", top->name, top->name,
						    quota_survey_origin(survey, top->name, false), false},
			"the namespace %s is defined elsewhere, so the budgets above are not known",
			undefined->name);
	if (!link)
		return check_root(survey, top, findings);
	return add_unbounded(
		survey, top,
		PHRASE("Its parent %s %s, so no budget above it applies", link->parent->name,
		       link->cut ? "closes a cycle, or makes the tree too deep" : "does not exist"),
		"Correct or remove its label " QUOTA_PARENT_LABEL, findings);
}

static int check_commitments(const struct quota_survey *survey, const struct quota_node *node,
			     struct findings *findings)
{
	const struct origin origin = quota_survey_origin(survey, node->name, true);
	struct phrase excess = {""};

	LIST_EACH (child, &node->children)
		TRY(check_commitments(survey, *child, findings));
	if (!quota_node_describe_excess(node, &excess))
		return 0;
	return findings_add(
		findings,
		&(struct finding){
			.check = "quota-overcommitted",
			.severity = SEVERITY_MEDIUM,
			.kind = "ResourceQuota",
			.namespace = node->name,
			.name = survey->budget_name,
			.message = PHRASE("More is carved and used than the budget has. %s", excess.text),
			.fix = "Raise the budget, or lower the budgets and the usage below it",
			.file = origin.file,
			.line = origin.line});
}

int quota_survey_check(const struct quota_survey *survey, struct findings *findings,
		       struct unexamined_list *unexamined)
{
	LIST_EACH (top, &survey->tops) {
		const struct quota_node *parent = quota_node_parent(*top);

		if (!parent || !parent->exists)
			TRY(check_top(survey, *top, findings, unexamined));
		TRY(check_commitments(survey, *top, findings));
	}
	return 0;
}
