/* The inside of struct rbac, for the files that build it. */
#pragma once

#include "base/arena.h"
#include "rules/rbac.h"

/* Holds "NAMESPACE/NAME" and the longest user name. */
enum { RBAC_KEY_SIZE = 2 * RBAC_NAME_LIMIT + 32 };

struct rbac {
	enum rbac_source source;
	struct arena arena;
	/* Roles by "NAMESPACE/NAME", and each distinct rule by its words. */
	struct map roles_by_key, users, groups, meanings;
	struct LIST_OF(struct rbac_role *) roles;
	struct rbac_bindings bindings;
	struct rbac_subjects subjects;
	/* The copy of the latest file name, which the objects in that file share. */
	const char *file;
};

struct rbac_role *rbac_model_role(const struct rbac *rbac, const char *namespace, const char *name);

/* Adds the roles and bindings that every API server makes. */
int rbac_stock_add(struct rbac *rbac);
/* Gives each role the rules in effect, each once. */
int rbac_aggregate(struct rbac *rbac);
