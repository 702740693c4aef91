#include "rules/rbac_text.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

const char *rbac_text_append(char text[RBAC_TEXT_SIZE], const char *format, ...)
{
	const size_t length = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	if (vsnprintf(text + length, RBAC_TEXT_SIZE - length, format, arguments) >=
	    (int)(RBAC_TEXT_SIZE - length)) {
		size_t end = RBAC_TEXT_SIZE - sizeof("...");

		/* JSON takes no half of a UTF-8 character. */
		while ((text[end] & 0xc0) == 0x80)
			text[end--] = '.';
		text[end] = '.';
		memcpy(text + RBAC_TEXT_SIZE - sizeof("..."), "...", sizeof("..."));
	}
	va_end(arguments);
	return text;
}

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

static const char *object_text(const char *kind, const char *namespace, const char *name,
			       char text[RBAC_TEXT_SIZE])
{
	*text = '\0';
	return rbac_text_append(text, "%s %s%s%s", kind, namespace, *namespace ? "/" : "", name);
}

const char *rbac_binding_text(const struct rbac_binding *binding, char text[RBAC_TEXT_SIZE])
{
	return object_text(rbac_binding_kind(binding), binding->namespace, binding->name, text);
}

const char *rbac_role_text(const struct rbac_role *role, char text[RBAC_TEXT_SIZE])
{
	return object_text(rbac_role_kind(role), role->namespace, role->name, text);
}

const char *rbac_bound_role_text(const struct rbac_binding *binding, char text[RBAC_TEXT_SIZE])
{
	return binding->to_cluster_role ? object_text("ClusterRole", "", binding->role_name, text)
					: object_text("Role", binding->namespace, binding->role_name, text);
}

const char *rbac_words_append(char text[RBAC_TEXT_SIZE], const char *before, const char *const *words)
{
	for (const char *const *word = words; *word; word++)
		rbac_text_append(text, "%s%s", word == words ? before : ", ", **word ? *word : "\"\"");
	return text;
}

const char *rbac_resources_append(char text[RBAC_TEXT_SIZE], const struct rbac_rule *rule)
{
	const char *separator = "";

	for (const char *const *group = rule->groups; *group; group++) {
		for (const char *const *resource = rule->resources; *resource; resource++) {
			const size_t length = strcspn(*resource, "/");

			if (text[RBAC_TEXT_SIZE - 2])
				return text;
			rbac_text_append(text, "%s%.*s%s%s%s", separator, (int)length, *resource,
					 **group ? "." : "", *group, *resource + length);
			separator = ", ";
		}
	}
	return rbac_words_append(text, "", rule->urls);
}

const char *rbac_rule_text(const struct rbac_rule *rule, char text[RBAC_TEXT_SIZE])
{
	memset(text, 0, RBAC_TEXT_SIZE);
	rbac_words_append(text, "", rule->verbs);
	rbac_text_append(text, " on ");
	rbac_resources_append(text, rule);
	return rbac_words_append(text, " named ", rule->names);
}

const char *rbac_grant_text(const struct rbac_grant *grant, char text[RBAC_TEXT_SIZE])
{
	rbac_binding_text(grant->binding, text);
	rbac_text_append(text, ", %s", rbac_bound_role_text(grant->binding, RBAC_TEXT));
	if (grant->rule)
		rbac_text_append(text, ", rule %zu", grant->rule->number);
	if (grant->rule && grant->rule->role != grant->binding->role)
		rbac_text_append(text, " of %s", rbac_role_text(grant->rule->role, RBAC_TEXT));
	return text;
}
