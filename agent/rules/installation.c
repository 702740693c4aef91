#include "rules/installation.h"

#include <string.h>

#include "base/text.h"
#include "rules/phrase.h"

/* A tenant can copy podfence's names into their own namespace, to be judged by a policy of their own or to
 * pose as an agent. What they cannot make is a ClusterRoleBinding. */
static bool is_vouched_for(const struct inventory *inventory, const char *namespace)
{
	const struct rbac_subject *account = rbac_find_user(
		inventory->rbac, PHRASE(RBAC_ACCOUNT_PREFIX "%s:" INSTALLATION_NAME, namespace));

	return text_equal(namespace, "kube-system") ||
	       (account && account->bindings.count && !*account->bindings.items[0]->namespace);
}

static bool has_agents(const struct inventory_namespace *namespace)
{
	LIST_EACH (pod, &namespace->pods)
		if ((*pod)->labelled_agent)
			return true;
	return false;
}

static int rank(const struct inventory_namespace *namespace)
{
	return (namespace->policy ? 2 : 0) + text_equal(namespace->name, "kube-system");
}

const struct inventory_namespace *installation_find(const struct inventory *inventory)
{
	const struct inventory_namespace *home = NULL;

	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry)
		if ((namespace->policy || has_agents(namespace)) &&
		    is_vouched_for(inventory, namespace->name) &&
		    (!home || (rank(namespace) - rank(home) ?: strcmp(home->name, namespace->name)) > 0))
			home = namespace;
	return home;
}

bool installation_runs(const struct inventory_namespace *home, const struct pod *pod)
{
	return home && pod->labelled_agent && text_equal(pod->facts.namespace, home->name);
}

static struct unexamined_subject policy_subject(const struct inventory_namespace *namespace, bool is_error)
{
	return (struct unexamined_subject){"ConfigMap", namespace->name, INSTALLATION_NAME,
					   namespace->policy_origin, is_error};
}

int installation_policy(const struct inventory *inventory, struct audit *audit, struct policy **policy)
{
	const struct inventory_namespace *home = installation_find(inventory);

	MAP_EACH (namespace, &inventory->namespaces, struct inventory_namespace, entry)
		if (namespace->policy && namespace != home)
			TRY(unexamined_add(
				&audit->unexamined, policy_subject(namespace, false),
				"not taken as the policy, since podfence is not installed in its namespace; see --policy"));
	if (home && home->policy) {
		const int result =
			policy_parse(INSTALLATION_POLICY_KEY, home->policy, strlen(home->policy), policy);

		if (result != -EINVAL) {
			audit->policy = text_format("ConfigMap %s/" INSTALLATION_NAME, home->name);
			return audit->policy ? result : error_no_memory();
		}
		TRY(unexamined_add(&audit->unexamined, policy_subject(home, true), "%s", error_message()));
	}
	audit->policy = strdup("the default policy");
	return audit->policy ? policy_parse(audit->policy, "", 0, policy) : error_no_memory();
}

static int check_mode(const struct inventory_namespace *home, const struct policy *policy,
		      struct findings *findings)
{
	const struct finding finding = {
		.check = "guard-missing",
		.severity = policy->mode == POLICY_DISABLED ? SEVERITY_HIGH : SEVERITY_MEDIUM,
		.kind = "ConfigMap",
		.namespace = home->name,
		.name = INSTALLATION_NAME,
		.message = PHRASE("The policy's mode is %s, so the agents block nothing",
				  policy_mode_name(policy->mode)),
		.fix = "Set mode: enforce in the policy",
	};

	return policy->mode == POLICY_ENFORCE ? 0 : findings_add(findings, &finding);
}

static int check_node(const char *node, const struct inventory_namespace *home, struct findings *findings)
{
	const struct finding finding = {
		.check = "guard-missing",
		.severity = SEVERITY_HIGH,
		.kind = "Node",
		.namespace = "",
		.name = node,
		.message =
			"The node has no ready podfence agent, so nothing shows that its pods are kept from the metadata service",
		.fix = home ? PHRASE("See why its agent is absent or not ready: kubectl -n %s get pods -o wide -l app.kubernetes.io/name=podfence",
				     phrase_shell_word(home->name))
			    : "Install podfence: helm install podfence deploy/chart -n kube-system",
		CHAIN({"ask the metadata service from any pod on the node", NULL,
		       "the node's cloud credentials"}),
	};

	return findings_add(findings, &finding);
}

int installation_check(const struct inventory *inventory, const struct policy *policy,
		       struct findings *findings)
{
	const struct inventory_namespace *home = installation_find(inventory);
	CLEANUP(json_decref) json_t *guarded = json_object();

	if (!inventory_is_live(inventory) || inventory_lacks(inventory, "Pod"))
		return 0;
	if (home) {
		TRY(check_mode(home, policy, findings));
		LIST_EACH (pod, &home->pods)
			if ((*pod)->labelled_agent && (*pod)->ready &&
			    json_object_set_new(guarded, (*pod)->node, json_true()) < 0)
				return error_no_memory();
	}
	LIST_EACH (node, &inventory->nodes)
		if (!json_object_get(guarded, *node))
			TRY(check_node(*node, home, findings));
	return 0;
}
