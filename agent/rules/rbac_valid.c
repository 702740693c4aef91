#include "rules/rbac_valid.h"

#include "base/text.h"
#include "base/words.h"
#include "rules/rbac.h"
#include "rules/selector.h"

#define REFUSE(...) error_set(-EINVAL, __VA_ARGS__)

static int check_text(const json_t *object, const char *key, bool required)
{
	const json_t *value = JSON_AT(object, key);

	if (json_is_given(value) && !json_is_string(value))
		return REFUSE("%s must be a string; put quotes around it", key);
	if (json_string_length(value) > RBAC_NAME_LIMIT)
		return REFUSE("%s is longer than %d bytes", key, RBAC_NAME_LIMIT);
	return required && json_string_length(value) == 0 ? REFUSE("%s is missing", key) : 0;
}

static int check_list(const json_t *object, const char *key)
{
	const json_t *list = JSON_AT(object, key);

	return json_is_given(list) && !json_is_array(list) ? REFUSE("%s must be a list", key) : 0;
}

/* Returns whether there are any. */
static int check_words(const json_t *rule, const char *key)
{
	const json_t *word;
	size_t index;

	TRY(check_list(rule, key));
	json_array_foreach (JSON_AT(rule, key), index, word)
		if (json_is_given(word) && !json_is_string(word))
			return REFUSE("%s must hold strings; put quotes around item %zu", key, index + 1);
	return index > 0;
}

static int check_rule(const json_t *rule, bool cluster_wide)
{
	const bool verbs = TRY(check_words(rule, "verbs"));
	const bool groups = TRY(check_words(rule, "apiGroups"));
	const bool resources = TRY(check_words(rule, "resources"));
	const bool names = TRY(check_words(rule, "resourceNames"));
	const bool urls = TRY(check_words(rule, "nonResourceURLs"));

	if (!verbs)
		return REFUSE("it has no verbs");
	if (urls && !cluster_wide)
		return REFUSE("only a ClusterRole can have nonResourceURLs");
	if (urls && (groups || resources || names))
		return REFUSE("it has both nonResourceURLs and resources");
	if (!urls && !(groups && resources))
		return REFUSE("it has no %s", groups ? "resources" : "apiGroups");
	return 0;
}

static int check_metadata(const json_t *object)
{
	TRY_WITH(check_text(JSON_AT(object, "metadata"), "name", true), "metadata");
	TRY_WITH(check_text(JSON_AT(object, "metadata"), "namespace", false), "metadata");
	return 0;
}

/* Aggregation goes by labels, so `aggregate-to-edit: true` without quotes must not pass as no label. */
static int check_aggregation(const json_t *role)
{
	const json_t *aggregation = JSON_AT(role, "aggregationRule"), *value;
	json_t *labels = JSON_AT(role, "metadata", "labels");
	const char *key;
	size_t index;

	json_object_foreach (labels, key, value)
		TRY_WITH(check_text(labels, key, false), "labels");
	TRY(check_list(aggregation, "clusterRoleSelectors"));
	json_array_foreach (JSON_AT(aggregation, "clusterRoleSelectors"), index, value)
		TRY_WITH(selector_check(value), "aggregationRule");
	return 0;
}

int rbac_valid_role(const json_t *role, bool cluster_wide)
{
	const json_t *rule;
	size_t index;

	TRY(check_metadata(role));
	TRY(check_list(role, "rules"));
	json_array_foreach (JSON_AT(role, "rules"), index, rule)
		TRY_WITH(check_rule(rule, cluster_wide), "rule %zu", index + 1);
	return cluster_wide ? check_aggregation(role) : 0;
}

static int check_subject(const json_t *subject)
{
	const char *kind = JSON_TEXT_OR_EMPTY(subject, "kind");

	if (!IS_ONE_OF(kind, "User", "Group", "ServiceAccount"))
		return REFUSE("kind must be User, Group or ServiceAccount, not \"%s\"", kind);
	TRY(check_text(subject, "name", true));
	return check_text(subject, "namespace", false);
}

int rbac_valid_binding(const json_t *binding, bool cluster_wide)
{
	const char *role_kind = JSON_TEXT(binding, "roleRef", "kind");
	const json_t *subject;
	size_t index;

	TRY(check_metadata(binding));
	TRY_WITH(check_text(JSON_AT(binding, "roleRef"), "name", true), "roleRef");
	if (!text_equal(role_kind, "ClusterRole") && (cluster_wide || !text_equal(role_kind, "Role")))
		return REFUSE("roleRef: kind must be %s",
			      cluster_wide ? "ClusterRole" : "Role or ClusterRole");
	TRY(check_list(binding, "subjects"));
	json_array_foreach (JSON_AT(binding, "subjects"), index, subject)
		TRY_WITH(check_subject(subject), "subject %zu", index + 1);
	return 0;
}
