#include "rules/escalation_text.h"

#include "base/text.h"
#include "rules/rbac_text.h"

#define CREDENTIALS "the node's cloud credentials"
#define CLUSTER "the whole cluster"

/* A claim names its namespace or object between `before` and `after`, unless `after` is NULL. */
static const struct {
	const char *before, *after, *prize;
} claims[OUTCOME_COUNT] = {
	[OUT_PRIVILEGED_POD] = {"run a privileged container in ", ", where Pod Security does not stop it",
				"root on a node"},
	[OUT_LABELS] = {"change the labels of ", ", and so turn Pod Security off", "privileged pods"},
	[OUT_NAMESPACE_RIGHTS] = {"take any right in ", ", including that to turn Pod Security off",
				  "privileged pods"},
	[OUT_NAMESPACE_ROLES] = {"take the rights of any Role in ", "", "rights that nobody gave it"},
	[OUT_NEW_NAMESPACE] = {"create a namespace that the exemption for ", " matches",
			       "an exempt namespace"},
	[OUT_SYSTEM_SECRETS] = {"read every Secret in ", "", "the platform's credentials"},
	[OUT_HOST_VOLUME] = {"create a hostPath PersistentVolume, which Pod Security lets any pod mount",
			     NULL, "a node's files"},
	[OUT_VALIDATE] = {"send every write in the cluster, Secrets too, to a webhook of its choice", NULL,
			  "every Secret that is written"},
	[OUT_EVERYTHING] = {"do anything in the cluster", NULL, CLUSTER},
	[OUT_EXEMPT_POD] = {"run code in a pod in ", ", which the guard exempts", CREDENTIALS},
	[OUT_SYSTEM_POD] = {"run code in a pod in ", ", among the cluster's own components",
			    "root on a node"},
	[OUT_POLICY] = {"edit podfence's policy, and so exempt itself from the guard", NULL, CREDENTIALS},
	[OUT_AWS_AUTH] = {"edit aws-auth, and so make an IAM role of its own an administrator", NULL,
			  CLUSTER},
	[OUT_ALL_SECRETS] = {"read every Secret in the cluster", NULL, "every namespace's credentials"},
	[OUT_ALL_ACCOUNTS] = {"act as any service account, including those of the control plane", NULL,
			      CLUSTER},
	[OUT_ANYONE] = {"impersonate the cluster's administrators", NULL, CLUSTER},
	[OUT_ALL_RIGHTS] = {"give itself any right in any namespace", NULL, CLUSTER},
	[OUT_CERTIFICATE] = {"request and approve a client certificate in another's name", NULL,
			     "another's identity"},
	[OUT_KUBELET] = {"use the kubelet's API, and so run commands in any pod on a node", NULL,
			 "every pod on a node"},
	[OUT_MUTATE] = {"rewrite every new pod in the cluster with a webhook of its choice", NULL, CLUSTER},
};

const char *escalation_claim_text(const struct move *move, struct phrase *text)
{
	const char *object = move->outcome == OUT_NEW_NAMESPACE ? move->name : move->namespace;

	if (!claims[move->outcome].after)
		return phrase_append(text, "%s", claims[move->outcome].before);
	return phrase_append(text, "%s%s%s", claims[move->outcome].before, *object ? object : "any namespace",
			     claims[move->outcome].after);
}

const char *escalation_action_text(const struct graph_edge *edge, struct phrase *text)
{
	const struct move *move = &edge->move;
	const struct way *way = move->power->way;
	const char *name = way->effect == EFFECT_RELABEL ? move->namespace : move->name;

	if (way->effect == EFFECT_EVERYTHING)
		return phrase_append(text, "use any verb on any resource");
	if (way->effect == EFFECT_TOKEN_SECRET)
		phrase_append(text, "create and read a token Secret");
	else
		phrase_append(text, "%s %s%s%s", move->power->verb, way->resource,
			      way->subresource ? "/" : "", way->subresource ?: "");
	if (*name)
		phrase_append(text, " named %s", name);
	if (*move->namespace && way->effect != EFFECT_RELABEL)
		phrase_append(text, " in %s", move->namespace);
	return text->text;
}

const char *escalation_grant_text(const struct graph_edge *edge, struct phrase *text)
{
	const struct rbac_rule *rule = edge->move.power->rule;

	if (edge->holding.binding)
		return rbac_grant_text(
			&(struct rbac_grant){edge->holding.subject, edge->holding.binding, rule}, text);
	phrase_append(text, "rule %zu of ", rule->number);
	return rbac_role_text(rule->role, text);
}

const char *escalation_outcome_text(const struct graph_edge *edge, const struct graph_edge *next,
				    struct phrase *text)
{
	if (!next)
		return phrase_append(text, "%s", claims[edge->move.outcome].prize);
	if (next->holding.subject)
		return phrase_append(text, "%s", next->holding.subject->title);
	return rbac_role_text(next->holding.role, text);
}
