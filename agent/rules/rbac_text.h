/* RBAC objects in words. Each function writes into `text`, cutting what does not fit, and returns it. */
#pragma once

#include "base/error.h"
#include "rules/rbac.h"

enum { RBAC_TEXT_SIZE = 2048 };

/* A buffer that lasts to the end of the block: rbac_role_text(role, RBAC_TEXT). */
#define RBAC_TEXT ((char[RBAC_TEXT_SIZE]){0})

/* These add to what an RBAC_TEXT already holds. */
PRINTF_LIKE(2) const char *rbac_text_append(char text[RBAC_TEXT_SIZE], const char *format, ...);
/* `before` and the words with commas between them, or nothing when there are none. */
const char *rbac_words_append(char text[RBAC_TEXT_SIZE], const char *before, const char *const *words);
/* "pods, deployments.apps/scale", or the rule's URLs. */
const char *rbac_resources_append(char text[RBAC_TEXT_SIZE], const struct rbac_rule *rule);

const char *rbac_subject_kind(const struct rbac_subject *subject);
const char *rbac_binding_kind(const struct rbac_binding *binding);
const char *rbac_role_kind(const struct rbac_role *role);

/* "RoleBinding team-a/admins". */
const char *rbac_binding_text(const struct rbac_binding *binding, char text[RBAC_TEXT_SIZE]);
/* "ClusterRole admin". */
const char *rbac_role_text(const struct rbac_role *role, char text[RBAC_TEXT_SIZE]);
/* The same for the role that a binding names, whether or not it is defined. */
const char *rbac_bound_role_text(const struct rbac_binding *binding, char text[RBAC_TEXT_SIZE]);
/* "get, list on deployments.apps named web". */
const char *rbac_rule_text(const struct rbac_rule *rule, char text[RBAC_TEXT_SIZE]);
/* "RoleBinding team-a/admins, ClusterRole admin, rule 3 of ClusterRole system:aggregate-to-edit". */
const char *rbac_grant_text(const struct rbac_grant *grant, char text[RBAC_TEXT_SIZE]);
