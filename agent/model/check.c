#include "model/check.h"

#include "base/text.h"

const struct check checks[] = {
	{"psa-unenforced", "A guarded namespace enforces no Pod Security level", SEVERITY_HIGH},
	{"psa-unpinned", "A namespace's Pod Security level has no pinned version", SEVERITY_LOW},
	{"psa-violation", "A pod breaks the Pod Security level of its namespace", SEVERITY_MEDIUM},
	{"host-network", "A tenant's pod shares the node's network", SEVERITY_HIGH},
	{"guard-bypass", "A tenant's pod has a way past any filter on the node", SEVERITY_CRITICAL},
	{"exempt-relay", "An exempt pod makes requests on behalf of tenants", SEVERITY_HIGH},
	{"guard-missing", "A node has no ready podfence agent", SEVERITY_HIGH},
	{"ran-unguarded", "A pod ran before the guard was in effect on its node", SEVERITY_HIGH},
	{"rbac-escalation", "A subject's RBAC rights lead out of their namespace", SEVERITY_CRITICAL},
	{"rbac-aggregation", "Write access to a dangerous kind is folded into admin or edit", SEVERITY_HIGH},
	{"secret-store-open", "Every namespace may use a ClusterSecretStore", SEVERITY_HIGH},
	{"secret-store-reach", "A tenant can read or write the vault through a store", SEVERITY_HIGH},
	{"secret-store-stalled", "An ExternalSecret's store is missing or does not admit it",
	 SEVERITY_MEDIUM},
	{"aws-auth", "The aws-auth ConfigMap is broken, or gives a node too much", SEVERITY_HIGH},
	{"quota-missing", "A tenant's namespace has no quota, or no defaults for it", SEVERITY_LOW},
	{0},
};

const struct check *check_find(const char *name)
{
	for (const struct check *check = checks; check->name; check++)
		if (text_equal(check->name, name))
			return check;
	return NULL;
}
