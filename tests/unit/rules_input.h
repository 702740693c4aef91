/* Objects for the tests of the rules. */
#pragma once

#include "base/yaml.h"
#include "rules/phrase.h"
#include "unit/checks.h"

/* Reads formatted YAML. */
#define YAML(...) yaml_for_test(PHRASE(__VA_ARGS__))

static inline json_t *yaml_for_test(const char *text)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	json_t *json = NULL;

	assert_ok(yaml_reader_new("the test", text, strlen(text), (struct yaml_options){.unique_keys = true},
				  &reader));
	assert_ok(yaml_reader_only(reader, &json));
	return json;
}
