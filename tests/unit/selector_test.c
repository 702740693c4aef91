#include "rules/selector.h"

#include "base/list.h"
#include "unit/checks.h"

#define EXPRESSION(key, rest) "{'matchExpressions': [{'key': '" key "', 'operator': " rest "}]}"

static json_t *parse(const char *text)
{
	CLEANUP(free) char *json = with_double_quotes(text);
	json_t *value = json_loads(json, JSON_DECODE_ANY, NULL);

	assert_non_null(value);
	return value;
}

static void selectors_choose_as_kubernetes_does(void **state)
{
	static const struct {
		const char *selector;
		bool valid, with_labels, without_labels;
	} cases[] = {
		{"{}", true, true, true},
		{"{'matchLabels': null, 'matchExpressions': []}", true, true, true},
		{"{'matchLabels': {'tier': 'web', 'blank': ''}}", true, true, false},
		{"{'matchLabels': {'tier': 'web', 'absent': ''}}", true, false, false},
		{EXPRESSION("tier", "'In', 'values': ['db', 'web']"), true, true, false},
		{EXPRESSION("tier", "'NotIn', 'values': ['web']"), true, false, true},
		{EXPRESSION("blank", "'Exists'"), true, true, false},
		{EXPRESSION("blank", "'DoesNotExist'"), true, false, true},
		{"null", false, false, false},
		{"{'matchLabels': {'tier': true}}", false, false, false},
		{EXPRESSION("tier", "'NotIn'"), false, false, false},
		{EXPRESSION("tier", "'Exists', 'values': ['web']"), false, false, false},
		{EXPRESSION("tier", "'in', 'values': ['web']"), false, false, false},
	};
	CLEANUP(json_decref) json_t *labels = parse("{'tier': 'web', 'blank': ''}");

	(void)state;
	EACH (known, cases) {
		CLEANUP(json_decref) json_t *selector = parse(known->selector);

		if ((selector_check(selector) == 0) != known->valid ||
		    selector_matches(selector, labels) != known->with_labels ||
		    selector_matches(selector, NULL) != known->without_labels)
			fail_msg("wrong about %s", known->selector);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(selectors_choose_as_kubernetes_does)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
