#include "rules/selector.h"

#include "base/list.h"
#include "base/text.h"

struct comparison {
	const char *name;
	bool takes_values, negated;
};

static const struct comparison *find_comparison(const json_t *expression)
{
	static const struct comparison comparisons[] = {
		{"In", true, false},
		{"NotIn", true, true},
		{"Exists", false, false},
		{"DoesNotExist", false, true},
	};

	EACH (comparison, comparisons)
		if (text_equal(comparison->name, JSON_TEXT(expression, "operator")))
			return comparison;
	return NULL;
}

/* Kubernetes decodes a null label value as the empty string. */
static const char *label_text(const json_t *value)
{
	return json_is_null(value) ? "" : json_string_value(value);
}

static const char *expression_fault(const json_t *expression)
{
	const struct comparison *comparison = find_comparison(expression);

	if (!*JSON_TEXT_OR_EMPTY(expression, "key"))
		return "an expression has no key";
	if (!comparison)
		return "an operator is not In, NotIn, Exists or DoesNotExist";
	if (comparison->takes_values != (json_array_size(JSON_AT(expression, "values")) > 0))
		return "In and NotIn need values, and Exists and DoesNotExist take none";
	return NULL;
}

static const char *selector_fault(const json_t *selector)
{
	json_t *labels = JSON_AT(selector, "matchLabels");
	const json_t *expressions = JSON_AT(selector, "matchExpressions"), *value;
	const char *key;
	size_t index;

	if (!json_is_object(selector))
		return "it is not a mapping";
	if (json_is_given(labels) && !json_is_object(labels))
		return "matchLabels is not a mapping";
	if (json_is_given(expressions) && !json_is_array(expressions))
		return "matchExpressions is not a list";
	json_object_foreach (labels, key, value)
		if (!label_text(value))
			return "a value in matchLabels is not a string; put quotes around it";
	json_array_foreach (expressions, index, value)
		if (expression_fault(value))
			return expression_fault(value);
	return NULL;
}

int selector_check(const json_t *selector)
{
	const char *fault = selector_fault(selector);

	return fault ? error_set(-EINVAL, "invalid label selector: %s", fault) : 0;
}

static bool expression_matches(const json_t *expression, const json_t *labels)
{
	const struct comparison *comparison = find_comparison(expression);
	const char *label = label_text(JSON_AT(labels, JSON_TEXT(expression, "key")));
	const json_t *value;
	bool found = label && !comparison->takes_values;
	size_t index;

	json_array_foreach (JSON_AT(expression, "values"), index, value)
		found = found || (label && text_equal(label, label_text(value)));
	return found != comparison->negated;
}

bool selector_matches(const json_t *selector, const json_t *labels)
{
	const json_t *value;
	const char *key;
	size_t index;

	if (selector_fault(selector))
		return false;
	json_object_foreach (JSON_AT(selector, "matchLabels"), key, value)
		if (!text_equal(label_text(value), label_text(JSON_AT(labels, key))))
			return false;
	json_array_foreach (JSON_AT(selector, "matchExpressions"), index, value)
		if (!expression_matches(value, labels))
			return false;
	return true;
}
