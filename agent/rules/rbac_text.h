/* RBAC objects in words. Each function adds to `text`, and returns all of it. */
#pragma once

#include "rules/phrase.h"
#include "rules/rbac.h"

/* An empty phrase that lasts to the end of the block: rbac_role_text(role, RBAC_TEXT). */
#define RBAC_TEXT (&(struct phrase){.text = ""})

const char *rbac_subject_kind(const struct rbac_subject *subject);
const char *rbac_binding_kind(const struct rbac_binding *binding);
const char *rbac_role_kind(const struct rbac_role *role);

/* "RoleBinding team-a/admins". */
const char *rbac_binding_text(const struct rbac_binding *binding, struct phrase *text);
/* "ClusterRole admin". */
const char *rbac_role_text(const struct rbac_role *role, struct phrase *text);
/* The same for the role that a binding names, whether or not it is defined. */
const char *rbac_bound_role_text(const struct rbac_binding *binding, struct phrase *text);
/* "get, list on deployments.apps named web". */
const char *rbac_rule_text(const struct rbac_rule *rule, struct phrase *text);
/* "RoleBinding team-a/admins, ClusterRole admin, rule 3 of ClusterRole widgets-edit"; a stock rule is left
 * out. */
const char *rbac_grant_text(const struct rbac_grant *grant, struct phrase *text);
