#include "rules/placement.h"

#include "base/text.h"
#include "base/words.h"

static bool read_integer(const char *text, long long *number)
{
	char *rest;

	*number = strtoll(text ?: "", &rest, 10);
	return text && *text && !*rest;
}

static bool requirement_holds(const json_t *requirement, const char *value)
{
	const char *comparison = JSON_TEXT(requirement, "operator");
	const json_t *values = JSON_AT(requirement, "values");
	long long actual, bound;

	if (IS_ONE_OF(comparison, "In", "NotIn"))
		return (value && words_in_json(values, value)) == text_equal(comparison, "In");
	if (IS_ONE_OF(comparison, "Exists", "DoesNotExist"))
		return (value != NULL) == text_equal(comparison, "Exists");
	return read_integer(value, &actual) &&
	       read_integer(json_string_value(json_array_get(values, 0)), &bound) &&
	       (text_equal(comparison, "Gt") ? actual > bound
					     : text_equal(comparison, "Lt") && actual < bound);
}

static bool term_holds(const json_t *term, const char *node, const json_t *labels)
{
	const json_t *expressions = JSON_AT(term, "matchExpressions"), *fields = JSON_AT(term, "matchFields"),
		     *item;
	size_t index;

	json_array_foreach (expressions, index, item)
		if (!requirement_holds(item, JSON_TEXT(labels, JSON_TEXT_OR_EMPTY(item, "key"))))
			return false;
	/* The only field is metadata.name. */
	json_array_foreach (fields, index, item)
		if (!requirement_holds(item, node))
			return false;
	return json_array_size(expressions) + json_array_size(fields) > 0;
}

static bool affinity_holds(const json_t *spec, const char *node, const json_t *labels)
{
	const json_t *terms = JSON_AT(spec, "affinity", "nodeAffinity",
				      "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms");
	const json_t *term;
	size_t index;

	json_array_foreach (terms, index, term)
		if (term_holds(term, node, labels))
			return true;
	return !terms;
}

static bool is_unset_or_same(const json_t *toleration, const json_t *taint, const char *key)
{
	return !*JSON_TEXT_OR_EMPTY(toleration, key) ||
	       text_equal(JSON_TEXT(toleration, key), JSON_TEXT(taint, key));
}

static bool keeps_away(const json_t *taint, const json_t *tolerations)
{
	const char *key = JSON_TEXT_OR_EMPTY(taint, "key");
	const json_t *toleration;
	size_t index;

	json_array_foreach (tolerations, index, toleration)
		if (is_unset_or_same(toleration, taint, "key") &&
		    is_unset_or_same(toleration, taint, "effect") &&
		    (text_equal(JSON_TEXT(toleration, "operator"), "Exists") ||
		     text_equal(JSON_TEXT_OR_EMPTY(toleration, "value"), JSON_TEXT_OR_EMPTY(taint, "value"))))
			return false;
	return IS_ONE_OF(JSON_TEXT(taint, "effect"), "NoSchedule", "NoExecute") &&
	       !text_after(key, "node.kubernetes.io/") &&
	       !text_after(key, "node.cloudprovider.kubernetes.io/");
}

bool placement_covers(const json_t *spec, const char *node, const json_t *labels, const json_t *taints)
{
	json_t *wanted = JSON_AT(spec, "nodeSelector");
	const json_t *item;
	const char *key;
	size_t index;

	json_object_foreach (wanted, key, item)
		if (!json_equal(item, JSON_AT(labels, key)))
			return false;
	json_array_foreach (taints, index, item)
		if (keeps_away(item, JSON_AT(spec, "tolerations")))
			return false;
	return spec && affinity_holds(spec, node, labels);
}
