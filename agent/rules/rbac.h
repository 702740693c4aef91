/* Kubernetes RBAC: who may do what, and by which binding, role and rule. Objects are added one at a time and
 * not kept; after rbac_finish the model only answers. Every text in it lives as long as the model. */
#pragma once

#include <stdbool.h>

#include "base/json.h"
#include "base/list.h"
#include "base/map.h"
#include "model/object.h"

#define RBAC_API_GROUP "rbac.authorization.k8s.io"
#define RBAC_ACCOUNT_PREFIX "system:serviceaccount:"
#define RBAC_ACCOUNTS_GROUP "system:serviceaccounts"

/* Of a name in a role or binding, in bytes. */
enum { RBAC_NAME_LIMIT = 1000 };

struct rbac;

/* Each list ends with NULL. */
struct rbac_rule {
	const char *const *verbs, *const *groups, *const *resources, *const *names, *const *urls;
	/* The role in which it is written, and its place there from 1. */
	const struct rbac_role *role;
	size_t number;
	struct origin origin;
	/* The same number for rules that say the same. */
	size_t meaning;
};

struct rbac_rules LIST_OF(const struct rbac_rule *);

/* A ClusterRole that another aggregates, and the selector that chooses it. */
struct rbac_member {
	const struct rbac_role *role;
	const json_t *selector;
};

struct rbac_role {
	/* `namespace` is "" for a ClusterRole. */
	const char *namespace, *name;
	struct origin origin;
	/* Counts from 0 to rbac_role_count, for tables of the caller's own. */
	size_t index;
	/* Every cluster has it. */
	bool stock;
	/* In effect, after aggregation. */
	struct rbac_rules rules;
	struct LIST_OF(struct rbac_member) members;
	/* Of a ClusterRole; either may be NULL. */
	json_t *labels, *selectors;
	struct map_entry entry;
};

struct rbac_binding {
	/* `namespace` is "" for a ClusterRoleBinding. */
	const char *namespace, *name;
	struct origin origin;
	const char *role_name;
	bool to_cluster_role;
	/* NULL when no such role was added. */
	const struct rbac_role *role;
	struct LIST_OF(const struct rbac_subject *) subjects;
	/* In the order of adding. */
	size_t index;
};

struct rbac_bindings LIST_OF(const struct rbac_binding *);

enum rbac_subject_kind { RBAC_USER, RBAC_GROUP, RBAC_SERVICE_ACCOUNT };

/* The User system:serviceaccount:NS:NAME is the same subject as that ServiceAccount. */
struct rbac_subject {
	enum rbac_subject_kind kind;
	/* `namespace` is "" unless it is a service account. */
	const char *namespace, *name;
	/* "User alice", "ServiceAccount team-a/ci". */
	const char *title;
	/* A ClusterRoleBinding gives it cluster-admin. */
	bool is_cluster_admin;
	/* By namespace and name, so ClusterRoleBindings come first. */
	struct rbac_bindings bindings;
	struct map_entry entry;
};

struct rbac_subjects LIST_OF(const struct rbac_subject *);

/* NULL counts as "", but for `verb`. With a `url` the rest is ignored. With no `namespace` the request is for
 * all namespaces, or for an object outside any. */
struct rbac_request {
	const char *verb, *namespace, *group, *resource, *subresource, *name, *url;
};

/* Why a subject may. `rule` is NULL where the binding's role is not defined, so that nobody can tell. */
struct rbac_grant {
	const struct rbac_subject *subject;
	const struct rbac_binding *binding;
	const struct rbac_rule *rule;
};

DEFINE_PLAIN_LIST(rbac_grants, struct rbac_grant)

/* A user as the authorizer sees one. Zeroed, it is empty. */
struct rbac_identity {
	const char *user;
	struct strings groups;
};

enum rbac_source {
	/* Taken as the API server has it: a role that is missing grants nothing. */
	RBAC_FROM_CLUSTER,
	/* Joined with the stock roles and bindings, then aggregated. A missing role is defined elsewhere. */
	RBAC_FROM_FILES,
};

int rbac_new(enum rbac_source source, struct rbac **rbac);
void rbac_free(struct rbac *rbac);
DEFINE_CLEANUP(struct rbac, rbac_free)

/* Takes a Role, ClusterRole, RoleBinding or ClusterRoleBinding, and passes over any other object. One that
 * the API server would refuse is -EINVAL, with a message that names neither it nor its file. Two definitions
 * of one object add up. */
int rbac_add(struct rbac *rbac, const struct object *object);
int rbac_finish(struct rbac *rbac);

/* These append to `grants`, one for each subject and binding, in a fixed order. */

/* What permits the request to this user. */
int rbac_can(const struct rbac *rbac, const struct rbac_identity *identity,
	     const struct rbac_request *request, struct rbac_grants *grants);
/* Who may make the request. */
int rbac_who_can(const struct rbac *rbac, const struct rbac_request *request, struct rbac_grants *grants);
/* Who may make it in any one namespace, which is that of each grant's binding; "" stands for all. It visits
 * every binding, so ask once and not for each namespace. */
int rbac_who_can_anywhere(const struct rbac *rbac, const struct rbac_request *request,
			  struct rbac_grants *grants);
/* Every rule that the user holds in a namespace, one grant each. */
int rbac_list(const struct rbac *rbac, const struct rbac_identity *identity, const char *namespace,
	      struct rbac_grants *grants);

/* Adds the groups that the API server adds to a user impersonated with the groups given so far. */
int rbac_identity_complete(struct rbac_identity *identity);
/* Whether the API server permits this user everything, and asks no authorizer. */
bool rbac_identity_is_master(const struct rbac_identity *identity);
void rbac_identity_done(struct rbac_identity *identity);

bool rbac_rule_allows(const struct rbac_rule *rule, const struct rbac_request *request);
/* The first rule that allows the request, or NULL. */
const struct rbac_rule *rbac_role_allows(const struct rbac_role *role, const struct rbac_request *request);

enum rbac_source rbac_source(const struct rbac *rbac);
size_t rbac_role_count(const struct rbac *rbac);
/* By namespace and name. */
const struct rbac_bindings *rbac_bindings(const struct rbac *rbac);
/* Those of a sorted list that are in one namespace, as a view into it. */
struct rbac_bindings rbac_bindings_in(const struct rbac_bindings *bindings, const char *namespace);
/* By title. */
const struct rbac_subjects *rbac_subjects(const struct rbac *rbac);
/* Each gives NULL for what is not there. A service account is found by its user name. */
const struct rbac_role *rbac_find_role(const struct rbac *rbac, const char *namespace, const char *name);
const struct rbac_subject *rbac_find_user(const struct rbac *rbac, const char *name);
const struct rbac_subject *rbac_find_group(const struct rbac *rbac, const char *name);
