/* Where a role's powers lead, given where it is held: out, or to someone else's rights. */
#pragma once

#include "rules/escalation.h"
#include "rules/escalation_ways.h"

enum outcome {
	/* Someone else's rights. */
	TO_NAMESPACE_ACCOUNTS,
	TO_ACCOUNT,
	TO_NAMED_ACCOUNTS,
	TO_USER,
	TO_GROUP,
	TO_CLUSTER_ROLE,
	TO_ROLE,
	/* Ways out of high severity. */
	OUT_PRIVILEGED_POD,
	OUT_LABELS,
	OUT_NAMESPACE_RIGHTS,
	OUT_NAMESPACE_ROLES,
	OUT_NEW_NAMESPACE,
	OUT_SYSTEM_SECRETS,
	OUT_HOST_VOLUME,
	OUT_VALIDATE,
	/* Critical ones. */
	OUT_EVERYTHING,
	OUT_EXEMPT_POD,
	OUT_SYSTEM_POD,
	OUT_POLICY,
	OUT_AWS_AUTH,
	OUT_ALL_SECRETS,
	OUT_ALL_ACCOUNTS,
	OUT_ANYONE,
	OUT_ALL_RIGHTS,
	OUT_CERTIFICATE,
	OUT_KUBELET,
	OUT_MUTATE,
	OUTCOME_COUNT
};

/* A role, held in a namespace or with "" in all. Without a subject and binding, it is one that can be taken.
 */
struct holding {
	const struct rbac_subject *subject;
	const struct rbac_binding *binding;
	const struct rbac_role *role;
	const char *namespace;
};

struct move {
	const struct power *power;
	enum outcome outcome;
	/* Of what it acts on; each may be "". */
	const char *namespace, *name;
};

struct moves LIST_OF(struct move);

/* Remembers each role's powers. Zeroed but for `cluster`, it is ready. */
struct move_finder {
	const struct escalation_cluster *cluster;
	struct role_powers *by_role;
	/* The answer of the latest move_finder_find. */
	struct moves moves;
};

/* How many pairs of a power and an object move_finder_find tries for each holder of the role. */
int move_finder_weigh(struct move_finder *finder, const struct rbac_role *role, size_t *attempts);
int move_finder_find(struct move_finder *finder, const struct holding *holding);
void move_finder_done(struct move_finder *finder);

/* SEVERITY_INFO for one that only leads to someone else's rights. */
enum severity outcome_severity(enum outcome outcome);
