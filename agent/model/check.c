#include "model/check.h"

#include "base/text.h"

const struct check checks[] = {
	{"psa-unenforced", "A guarded namespace enforces no Pod Security level", SEVERITY_HIGH, false},
	{"psa-unpinned", "A namespace's Pod Security level has no pinned version", SEVERITY_LOW, false},
	{"psa-violation", "A pod breaks the Pod Security level of its namespace", SEVERITY_MEDIUM, false},
	{"host-network", "A tenant's pod shares the node's network", SEVERITY_HIGH, false},
	{"guard-bypass", "A tenant's pod has a way past any filter on the node", SEVERITY_CRITICAL, false},
	{"exempt-relay", "An exempt pod makes requests on behalf of tenants", SEVERITY_HIGH, false},
	{"guard-missing", "A node has no ready podfence agent", SEVERITY_HIGH, false},
	{"ran-unguarded", "A pod ran before the guard was in effect on its node", SEVERITY_HIGH, false},
	{"rbac-escalation", "A subject's RBAC rights lead out of their namespace", SEVERITY_CRITICAL, true},
	{"rbac-aggregation", "Write access to a dangerous kind is folded into admin or edit", SEVERITY_HIGH,
	 true},
	{"secret-store-open", "Every namespace may use a ClusterSecretStore", SEVERITY_HIGH, false},
	{"secret-store-reach", "A tenant can read or write the vault through a store", SEVERITY_HIGH, true},
	{"secret-store-stalled", "An ExternalSecret's store is missing or does not admit it", SEVERITY_MEDIUM,
	 true},
	{"aws-auth", "The aws-auth ConfigMap is broken, or gives a node too much", SEVERITY_HIGH, true},
	{"quota-missing", "A tenant's namespace has no quota, or no defaults for it", SEVERITY_LOW, false},
	{"quota-overcommitted", "More is carved and used under a budget than it has", SEVERITY_MEDIUM, false},
	{"quota-unbounded", "No budget bounds a tree of namespaces", SEVERITY_MEDIUM, false},
	{0},
};

const struct check *check_find(const char *name)
{
	for (const struct check *check = checks; check->name; check++)
		if (text_equal(check->name, name))
			return check;
	return NULL;
}
