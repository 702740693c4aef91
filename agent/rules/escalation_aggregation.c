/* rbac-aggregation: dangerous rights that a label folds into the roles that tenants are given. */
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "rules/escalation.h"
#include "rules/escalation_ways.h"
#include "rules/rbac_text.h"

#define KIND(in_group, named, outside)                                                                       \
	{                                                                                                    \
		.verbs = {"create", "patch", "update"}, .group = in_group, .resource = named,                \
		.cluster_wide = outside                                                                      \
	}
#define VERB(verb, named)                                                                                    \
	{                                                                                                    \
		.verbs = {verb}, .group = RBAC_API_GROUP, .resource = named                                  \
	}
#define SECRETS_GROUP "external-secrets.io"
#define OPERATOR "whatever the operator may do"

/* The worst first. */
static const struct danger {
	struct way way;
	const char *prize;
} dangers[] = {
	{{.verbs = {"patch", "update"}, .group = "", .resource = "namespaces"}, "Pod Security turned off"},
	{VERB("escalate", "roles"), "any right in the namespace"},
	{VERB("bind", "clusterroles"), "any right in the namespace"},
	{KIND(SECRETS_GROUP, "externalsecrets", false), "any secret in a store that admits the namespace"},
	{KIND(SECRETS_GROUP, "pushsecrets", false), "writes to a store that admits the namespace"},
	{KIND("generators." SECRETS_GROUP, "webhooks", false), "any request from the operator's pod"},
	{KIND(SECRETS_GROUP, "secretstores", false), "requests with the operator's own identity"},
	{KIND("kustomize.toolkit.fluxcd.io", "kustomizations", false), OPERATOR},
	{KIND("helm.toolkit.fluxcd.io", "helmreleases", false), OPERATOR},
	{KIND("helm.cattle.io", "helmcharts", false), OPERATOR},
	{KIND("argoproj.io", "applications", false), OPERATOR},
	{KIND("argoproj.io", "applicationsets", false), OPERATOR},
	{KIND("k8s.cni.cncf.io", "network-attachment-definitions", false), "a network device past the guard"},
	{KIND("kyverno.io", "policyexceptions", false), "an exception from admission policy"},
	{{.verbs = {"patch", "update", "delete"}, .group = "", .resource = "resourcequotas"}, "no quota"},
	{KIND(SECRETS_GROUP, "clustersecretstores", true), "the whole vault"},
	{KIND(SECRETS_GROUP, "clusterexternalsecrets", true), "the whole vault"},
	{KIND("", "persistentvolumes", true), "a node's files"},
	{KIND("admissionregistration.k8s.io", "mutatingwebhookconfigurations", true), "every new pod"},
	{KIND("admissionregistration.k8s.io", "validatingwebhookconfigurations", true),
	 "every Secret that is written"},
	{{.verbs = {"create", "get"},
	  .group = "",
	  .resource = "nodes",
	  .subresource = "proxy",
	  .cluster_wide = true},
	 "every pod on a node"},
};

/* How a role gets into admin or edit. */
struct fold {
	const struct rbac_role *role;
	bool into_edit;
	/* The labels that select it, or NULL; and whether an expression or an empty selector does. */
	const char *labels;
	size_t label_count;
	bool selected_otherwise;
	struct fold *next;
};

struct folds {
	struct arena arena;
	/* By the role's index; those that are reached are also linked in order. */
	struct fold *by_role, *first, *last;
};

static void folds_done(struct folds *folds)
{
	arena_done(&folds->arena);
}

static struct fold *reach_role(struct folds *folds, const struct rbac_role *role, bool into_edit)
{
	struct fold *fold = &folds->by_role[role->index];

	if (!fold->role) {
		*fold = (struct fold){.role = role, .into_edit = into_edit};
		*(folds->last ? &folds->last->next : &folds->first) = fold;
		folds->last = fold;
	}
	return fold;
}

static int note_selector(struct folds *folds, struct fold *fold, const json_t *selector)
{
	const char *label = json_object_iter_key(json_object_iter(JSON_AT(selector, "matchLabels")));

	if (!label) {
		fold->selected_otherwise = true;
		return 0;
	}
	if (fold->labels && strstr(PHRASE(" %s ", fold->labels), PHRASE(" %s ", label)))
		return 0;
	fold->labels = arena_copy(&folds->arena,
				  PHRASE("%s%s%s", fold->labels ?: "", fold->labels ? " and " : "", label));
	fold->label_count++;
	return fold->labels ? 0 : error_no_memory();
}

static int follow(struct folds *folds, const struct rbac_role *root, bool into_edit)
{
	if (!root || folds->by_role[root->index].role)
		return 0;
	for (const struct fold *fold = reach_role(folds, root, into_edit); fold; fold = fold->next)
		LIST_EACH (member, &fold->role->members)
			TRY(note_selector(folds, reach_role(folds, member->role, into_edit),
					  member->selector));
	return 0;
}

/* The first of the role's own rules that opens the way. Binding a role by name is how rights are delegated.
 */
static const struct rbac_rule *find_rule(const struct rbac_role *role, const struct way *way)
{
	LIST_EACH (rule, &role->rules)
		if ((*rule)->role == role && way_opened_by(way, *rule) &&
		    !(*(*rule)->names && text_equal(*way->verbs, "bind")))
			return *rule;
	return NULL;
}

static const char *write_fix(const struct fold *fold, const struct danger *danger,
			     const struct rbac_rule *rule, struct phrase *fix)
{
	if (fold->role->stock || fold->selected_otherwise || !fold->labels)
		return phrase_append(
			fix, "Remove from ClusterRole %s each rule that allows this, starting with rule %zu",
			fold->role->name, rule->number);
	phrase_append(fix, "Remove the label%s %s from ClusterRole %s", fold->label_count > 1 ? "s" : "",
		      fold->labels, fold->role->name);
	if (text_ends_with(danger->way.group, SECRETS_GROUP))
		phrase_append(
			fix,
			"; in the External Secrets chart, set rbac.aggregateToEdit and rbac.aggregateToAdmin to false");
	return fix->text;
}

static int report(const struct fold *fold, const struct danger *worst, const char *kinds,
		  struct findings *findings)
{
	const struct way *way = &worst->way;
	const struct rbac_rule *rule = find_rule(fold->role, way);
	const char *roles = fold->into_edit ? "admin and edit" : "admin";
	const char *by = fold->labels
				 ? PHRASE("the label%s %s", fold->label_count > 1 ? "s" : "", fold->labels)
				 : "an aggregationRule";

	return findings_add(
		findings,
		&(struct finding){
			.check = "rbac-aggregation",
			.severity = way->cluster_wide ? SEVERITY_MEDIUM : SEVERITY_HIGH,
			.kind = "ClusterRole",
			.namespace = "",
			.name = fold->role->name,
			.message = PHRASE("Folds write access to %s into %s%s, by %s", kinds, roles,
					  way->cluster_wide ? " wherever bound cluster-wide" : "", by),
			.fix = write_fix(fold, worst, rule, RBAC_TEXT),
			.file = rule->origin.file,
			.line = rule->origin.line,
			CHAIN({PHRASE("aggregate into %s", roles), by,
			       fold->into_edit ? "everyone who is admin or edit" : "everyone who is admin"},
			      {PHRASE("%s %s", way_opened_by(way, rule), way->resource),
			       PHRASE("rule %zu of ClusterRole %s", rule->number, fold->role->name),
			       worst->prize}),
		});
}

static int check_fold(const struct fold *fold, struct findings *findings)
{
	enum { KINDS_NAMED = 4 };
	const struct danger *worst = NULL;
	struct phrase kinds = {.text = ""};
	size_t count = 0;

	EACH (danger, dangers) {
		const struct way *way = &danger->way;

		if (!find_rule(fold->role, way) || (worst && way->cluster_wide != worst->way.cluster_wide))
			continue;
		if (count++ < KINDS_NAMED)
			phrase_append(&kinds, "%s%s%s%s%s%s", worst ? ", " : "", way->resource,
				      *way->group ? "." : "", way->group, way->subresource ? "/" : "",
				      way->subresource ?: "");
		worst = worst ?: danger;
	}
	if (count > KINDS_NAMED)
		phrase_append(&kinds, " and %zu more", count - KINDS_NAMED);
	return worst ? report(fold, worst, kinds.text, findings) : 0;
}

int escalation_check_aggregation(const struct rbac *rbac, struct findings *findings)
{
	CLEANUP_DONE(folds_done) struct folds folds = {0};

	folds.by_role = arena_allocate(&folds.arena, rbac_role_count(rbac) * sizeof(*folds.by_role));
	if (!folds.by_role)
		return error_no_memory();
	TRY(follow(&folds, rbac_find_role(rbac, "", "edit"), true));
	TRY(follow(&folds, rbac_find_role(rbac, "", "admin"), false));
	for (const struct fold *fold = folds.first; fold; fold = fold->next)
		TRY(check_fold(fold, findings));
	return 0;
}
