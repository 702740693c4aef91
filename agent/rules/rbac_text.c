#include "rules/rbac_text.h"

#include <string.h>

const char *rbac_subject_kind(const struct rbac_subject *subject)
{
	static const char *const names[] = {
		[RBAC_USER] = "User", [RBAC_GROUP] = "Group", [RBAC_SERVICE_ACCOUNT] = "ServiceAccount"};

	return names[subject->kind];
}

const char *rbac_binding_kind(const struct rbac_binding *binding)
{
	return *binding->namespace ? "RoleBinding" : "ClusterRoleBinding";
}

const char *rbac_role_kind(const struct rbac_role *role)
{
	return *role->namespace ? "Role" : "ClusterRole";
}

static const char *object_text(const char *kind, const char *namespace, const char *name, struct phrase *text)
{
	return phrase_append(text, "%s %s%s%s", kind, namespace, *namespace ? "/" : "", name);
}

const char *rbac_binding_text(const struct rbac_binding *binding, struct phrase *text)
{
	return object_text(rbac_binding_kind(binding), binding->namespace, binding->name, text);
}

const char *rbac_role_text(const struct rbac_role *role, struct phrase *text)
{
	return object_text(rbac_role_kind(role), role->namespace, role->name, text);
}

const char *rbac_bound_role_text(const struct rbac_binding *binding, struct phrase *text)
{
	return binding->to_cluster_role ? object_text("ClusterRole", "", binding->role_name, text)
					: object_text("Role", binding->namespace, binding->role_name, text);
}

/* `before` and the words with commas between them, or nothing when there are none. */
static const char *words_text(const char *before, const char *const *words, struct phrase *text)
{
	for (const char *const *word = words; *word; word++)
		phrase_append(text, "%s%s", word == words ? before : ", ", **word ? *word : "\"\"");
	return text->text;
}

/* "pods, deployments.apps/scale", or the rule's URLs. */
static const char *resources_text(const struct rbac_rule *rule, struct phrase *text)
{
	const char *separator = "";

	for (const char *const *group = rule->groups; *group; group++) {
		for (const char *const *resource = rule->resources; *resource; resource++) {
			const size_t length = strcspn(*resource, "/");

			if (text->text[PHRASE_SIZE - 2])
				return text->text;
			phrase_append(text, "%s%.*s%s%s%s", separator, (int)length, *resource,
				      **group ? "." : "", *group, *resource + length);
			separator = ", ";
		}
	}
	return words_text("", rule->urls, text);
}

const char *rbac_rule_text(const struct rbac_rule *rule, struct phrase *text)
{
	words_text("", rule->verbs, text);
	phrase_append(text, " on ");
	resources_text(rule, text);
	return words_text(" named ", rule->names, text);
}

const char *rbac_grant_text(const struct rbac_grant *grant, struct phrase *text)
{
	rbac_binding_text(grant->binding, text);
	phrase_append(text, ", ");
	rbac_bound_role_text(grant->binding, text);
	if (!grant->rule || grant->rule->role->stock)
		return text->text;
	phrase_append(text, ", rule %zu", grant->rule->number);
	if (grant->rule->role != grant->binding->role)
		phrase_append(text, " of %s", rbac_role_text(grant->rule->role, RBAC_TEXT));
	return text->text;
}
