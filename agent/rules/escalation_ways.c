#include "rules/escalation_ways.h"

#include "base/text.h"

#define WRITE                                                                                                \
	{                                                                                                    \
		"create", "patch", "update"                                                                  \
	}
#define EDIT                                                                                                 \
	{                                                                                                    \
		"patch", "update"                                                                            \
	}
/* A WebSocket opens with GET, which API servers before 1.35 authorize as `get`. */
#define CONNECT                                                                                              \
	{                                                                                                    \
		"create", "get"                                                                              \
	}
#define ADMISSION "admissionregistration.k8s.io"

static const struct way ways[] = {
	{EFFECT_EVERYTHING, {"*"}, "*", "*", NULL, true},
	{EFFECT_RUN_POD, {"create"}, "", "pods", NULL, false},
	{EFFECT_RUN_POD, WRITE, "apps", "deployments", NULL, false},
	{EFFECT_RUN_POD, WRITE, "apps", "daemonsets", NULL, false},
	{EFFECT_RUN_POD, WRITE, "apps", "statefulsets", NULL, false},
	{EFFECT_RUN_POD, WRITE, "apps", "replicasets", NULL, false},
	{EFFECT_RUN_POD, WRITE, "", "replicationcontrollers", NULL, false},
	{EFFECT_RUN_POD, WRITE, "batch", "cronjobs", NULL, false},
	/* A Job's template cannot be changed. */
	{EFFECT_RUN_POD, {"create"}, "batch", "jobs", NULL, false},
	{EFFECT_EXTEND_POD, EDIT, "", "pods", "ephemeralcontainers", false},
	{EFFECT_ENTER_POD, CONNECT, "", "pods", "exec", false},
	{EFFECT_ENTER_POD, CONNECT, "", "pods", "attach", false},
	/* A running pod's image can be swapped. */
	{EFFECT_ENTER_POD, EDIT, "", "pods", NULL, false},
	{EFFECT_BECOME_ACCOUNT, {"create"}, "", "serviceaccounts", "token", false},
	{EFFECT_BECOME_ACCOUNT, {"impersonate"}, "", "serviceaccounts", NULL, false},
	{EFFECT_TOKEN_SECRET, {"create"}, "", "secrets", NULL, false},
	{EFFECT_READ_SECRETS, {"get", "list", "watch"}, "", "secrets", NULL, false},
	{EFFECT_EDIT_CONFIG_MAP, EDIT, "", "configmaps", NULL, false},
	{EFFECT_CREATE_NAMESPACE, {"create"}, "", "namespaces", NULL, true},
	/* A request for Namespace X is in X. Its subresources write labels too. */
	{EFFECT_RELABEL, EDIT, "", "namespaces", NULL, false},
	{EFFECT_RELABEL, EDIT, "", "namespaces", "status", false},
	{EFFECT_RELABEL, {"update"}, "", "namespaces", "finalize", false},
	{EFFECT_BIND_CLUSTER_ROLE, {"bind"}, RBAC_API_GROUP, "clusterroles", NULL, false},
	{EFFECT_ESCALATE_CLUSTER_ROLE, {"escalate"}, RBAC_API_GROUP, "clusterroles", NULL, true},
	{EFFECT_ESCALATE_ROLE, {"escalate"}, RBAC_API_GROUP, "roles", NULL, false},
	{EFFECT_BIND_ROLE, {"bind"}, RBAC_API_GROUP, "roles", NULL, false},
	{EFFECT_BECOME_USER, {"impersonate"}, "", "users", NULL, true},
	{EFFECT_BECOME_GROUP, {"impersonate"}, "", "groups", NULL, true},
	{EFFECT_CERTIFICATE, EDIT, "certificates.k8s.io", "certificatesigningrequests", "approval", true},
	{EFFECT_KUBELET, CONNECT, "", "nodes", "proxy", true},
	{EFFECT_HOST_VOLUME, {"create"}, "", "persistentvolumes", NULL, true},
	{EFFECT_MUTATE, WRITE, ADMISSION, "mutatingwebhookconfigurations", NULL, true},
	{EFFECT_VALIDATE, WRITE, ADMISSION, "validatingwebhookconfigurations", NULL, true},
};

const char *way_opened_by(const struct way *way, const struct rbac_rule *rule)
{
	struct rbac_request request = {
		.group = way->group, .resource = way->resource, .subresource = way->subresource};

	EACH (verb, way->verbs) {
		/* A top-level create carries no name, so a rule that names objects never allows it. */
		const bool nameless =
			(text_equal(*verb, "create") && !way->subresource) || text_equal(*verb, "*");

		request.verb = *verb;
		request.name = nameless ? NULL : *rule->names;
		if (*verb && rbac_rule_allows(rule, &request))
			return *verb;
	}
	return NULL;
}

int powers_of_role(const struct rbac_role *role, struct powers *powers)
{
	EACH (way, ways) {
		LIST_EACH (rule, &role->rules) {
			const char *verb = way_opened_by(way, *rule);
			struct power *power = verb ? LIST_ADD(powers) : NULL;

			if (power)
				*power = (struct power){way, verb, *rule};
			else if (verb)
				return error_no_memory();
		}
	}
	return 0;
}
