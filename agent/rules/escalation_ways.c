#include "rules/escalation_ways.h"

#include "base/text.h"
#include "base/words.h"

#define WRITE "create", "patch", "update"
#define EDIT "patch", "update"
/* A WebSocket opens with GET, which API servers before 1.35 authorize as `get`. */
#define CONNECT "create", "get"
#define ADMISSION "admissionregistration.k8s.io"

static const struct way ways[] = {
	{EFFECT_EVERYTHING, true, {"*"}, "*", "*", NULL},
	{EFFECT_RUN_POD, false, {"create"}, "", "pods", NULL},
	{EFFECT_RUN_POD, false, {WRITE}, "apps", "deployments", NULL},
	{EFFECT_RUN_POD, false, {WRITE}, "apps", "daemonsets", NULL},
	{EFFECT_RUN_POD, false, {WRITE}, "apps", "statefulsets", NULL},
	{EFFECT_RUN_POD, false, {WRITE}, "apps", "replicasets", NULL},
	{EFFECT_RUN_POD, false, {WRITE}, "", "replicationcontrollers", NULL},
	{EFFECT_RUN_POD, false, {WRITE}, "batch", "cronjobs", NULL},
	/* A Job's template cannot be changed. */
	{EFFECT_RUN_POD, false, {"create"}, "batch", "jobs", NULL},
	{EFFECT_EXTEND_POD, false, {EDIT}, "", "pods", "ephemeralcontainers"},
	{EFFECT_ENTER_POD, false, {CONNECT}, "", "pods", "exec"},
	{EFFECT_ENTER_POD, false, {CONNECT}, "", "pods", "attach"},
	/* A running pod's image can be swapped. */
	{EFFECT_ENTER_POD, false, {EDIT}, "", "pods", NULL},
	{EFFECT_BECOME_ACCOUNT, false, {"create"}, "", "serviceaccounts", "token"},
	{EFFECT_BECOME_ACCOUNT, false, {"impersonate"}, "", "serviceaccounts", NULL},
	{EFFECT_TOKEN_SECRET, false, {"create"}, "", "secrets", NULL},
	{EFFECT_READ_SECRETS, false, {"get"}, "", "secrets", NULL},
	{EFFECT_READ_SECRETS, false, {"list", "watch"}, "", "secrets", NULL},
	{EFFECT_EDIT_CONFIG_MAP, false, {EDIT}, "", "configmaps", NULL},
	{EFFECT_CREATE_NAMESPACE, true, {"create"}, "", "namespaces", NULL},
	/* A request for Namespace X is in X. Its subresources write labels too. */
	{EFFECT_RELABEL, false, {EDIT}, "", "namespaces", NULL},
	{EFFECT_RELABEL, false, {EDIT}, "", "namespaces", "status"},
	{EFFECT_RELABEL, false, {"update"}, "", "namespaces", "finalize"},
	{EFFECT_BIND_CLUSTER_ROLE, false, {"bind"}, RBAC_API_GROUP, "clusterroles", NULL},
	{EFFECT_ESCALATE_CLUSTER_ROLE, true, {"escalate"}, RBAC_API_GROUP, "clusterroles", NULL},
	{EFFECT_ESCALATE_ROLE, false, {"escalate"}, RBAC_API_GROUP, "roles", NULL},
	{EFFECT_BIND_ROLE, false, {"bind"}, RBAC_API_GROUP, "roles", NULL},
	{EFFECT_BECOME_USER, true, {"impersonate"}, "", "users", NULL},
	{EFFECT_BECOME_GROUP, true, {"impersonate"}, "", "groups", NULL},
	{EFFECT_CERTIFICATE, true, {EDIT}, "certificates.k8s.io", "certificatesigningrequests", "approval"},
	{EFFECT_KUBELET, true, {CONNECT}, "", "nodes", "proxy"},
	{EFFECT_HOST_VOLUME, true, {"create"}, "", "persistentvolumes", NULL},
	{EFFECT_MUTATE, true, {WRITE}, ADMISSION, "mutatingwebhookconfigurations", NULL},
	{EFFECT_VALIDATE, true, {WRITE}, ADMISSION, "validatingwebhookconfigurations", NULL},
};

static bool is_top_level_create(const struct way *way, const char *verb)
{
	return text_equal(verb, "create") && !way->subresource;
}

bool power_needs_no_name(const struct power *power)
{
	return is_top_level_create(power->way, power->verb) || IS_ONE_OF(power->verb, "list", "watch");
}

const char *way_opened_by(const struct way *way, const struct rbac_rule *rule)
{
	struct rbac_request request = {
		.group = way->group, .resource = way->resource, .subresource = way->subresource};

	EACH (verb, way->verbs) {
		/* A top-level create carries no name, so a rule that names objects never allows it. */
		const bool nameless = is_top_level_create(way, *verb) || text_equal(*verb, "*");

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
