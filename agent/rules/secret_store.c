#include "rules/secret_store.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "base/text.h"
#include "rules/namespace.h"
#include "rules/phrase.h"
#include "rules/selector.h"

enum { MATCH_WORKSPACE = 8192, PCRE2_MESSAGE_SIZE = 256 };

DEFINE_CLEANUP(pcre2_code, pcre2_code_free)
DEFINE_CLEANUP(pcre2_match_data, pcre2_match_data_free)

/* Go's syntax is nearly a subset of PCRE2's. What it lacks, the operator cannot compile. */
static bool is_beyond_go(const char *pattern, const pcre2_code *code)
{
	static const char *const constructs[] = {"(?=", "(?!", "(?<=", "(?<!", "(?>", "(?(", "(?R", "(*"};
	uint32_t references = 0;

	EACH (construct, constructs) {
		const char *found = strstr(pattern, *construct);

		if (found && (found == pattern || found[-1] != '\\'))
			return true;
	}
	pcre2_pattern_info(code, PCRE2_INFO_BACKREFMAX, &references);
	return references > 0;
}

/* The length of the text that every match starts with, which follows the pattern's ^. */
static int literal_prefix(const char *pattern)
{
	const size_t length = *pattern == '^' && !strchr(pattern, '|')
				      ? strspn(pattern + 1, "abcdefghijklmnopqrstuvwxyz0123456789-")
				      : 0;

	/* The last character is certain only before what is no quantifier. */
	return (int)(length > 0 && !strchr("$.[", pattern[1 + length]) ? length - 1 : length);
}

static int add_pattern(struct secret_store *store, const char *pattern)
{
	PCRE2_UCHAR message[PCRE2_MESSAGE_SIZE];
	PCRE2_SIZE offset;
	int error;
	CLEANUP(pcre2_code_free)
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_DOLLAR_ENDONLY,
					 &error, &offset, NULL);

	if (!code) {
		pcre2_get_error_message(error, message, sizeof(message));
		return error_set(-EINVAL, "the pattern \"%s\" is not valid: %s", pattern,
				 (const char *)message);
	}
	if (is_beyond_go(pattern, code))
		return error_set(-EINVAL,
				 "the pattern \"%s\" is not valid: Go has no lookaround or back reference",
				 pattern);
	TRY(LIST_PUSH(&store->patterns, TAKE(code)));
	return strings_add(&store->label_prefixes,
			   PHRASE(NAME_LABEL "=%.*s", literal_prefix(pattern), pattern + (*pattern == '^')));
}

static int read_texts(struct secret_store *store, const json_t *condition, const char *key,
		      int (*add)(struct secret_store *store, const char *text))
{
	const json_t *list = JSON_AT(condition, key), *item;
	size_t index;

	if (json_is_given(list) && !json_is_array(list))
		return error_set(-EINVAL, "%s must be a list", key);
	json_array_foreach (list, index, item)
		TRY(json_is_string(item) ? add(store, json_string_value(item))
					 : error_set(-EINVAL, "%s must hold text", key));
	return 0;
}

static int add_name(struct secret_store *store, const char *name)
{
	return strings_add(&store->names, name);
}

static bool reads_only_the_name(const json_t *selector)
{
	const json_t *labels = JSON_AT(selector, "matchLabels"),
		     *expressions = JSON_AT(selector, "matchExpressions");
	const json_t *expression;
	size_t index;

	json_array_foreach (expressions, index, expression)
		if (!text_equal(JSON_TEXT(expression, "key"), NAME_LABEL))
			return false;
	return json_object_size(labels) == (JSON_AT(labels, NAME_LABEL) ? 1 : 0);
}

static int add_label_prefixes(struct strings *prefixes, const json_t *selector)
{
	json_t *labels = JSON_AT(selector, "matchLabels");
	const json_t *expression = json_array_get(JSON_AT(selector, "matchExpressions"), 0);
	const json_t *values = JSON_AT(expression, "values"), *value;
	const char *key;
	size_t index;

	json_object_foreach (labels, key, value)
		return strings_add(prefixes, PHRASE("%s=%s\n", key, json_string_value(value) ?: ""));
	if (!text_equal(JSON_TEXT(expression, "operator"), "In"))
		return strings_add(prefixes, NAME_LABEL "=");
	json_array_foreach (values, index, value)
		TRY(strings_add(prefixes, PHRASE("%s=%s\n", JSON_TEXT(expression, "key"),
						 json_string_value(value) ?: "")));
	return 0;
}

static int add_selector(struct secret_store *store, json_t *selector)
{
	TRY_WITH(selector_check(selector), "namespaceSelector");
	if (json_array_append(store->selectors, selector) < 0)
		return error_no_memory();
	store->reads_labels |= !reads_only_the_name(selector);
	return add_label_prefixes(&store->label_prefixes, selector);
}

static int read_conditions(struct secret_store *store, const json_t *conditions)
{
	const json_t *condition;
	size_t index;

	if (json_is_given(conditions) && !json_is_array(conditions))
		return error_set(-EINVAL, "spec.conditions must be a list");
	if (json_array_size(conditions) == 0) {
		CLEANUP(json_decref) json_t *everything = json_object();

		return everything ? add_selector(store, everything) : error_no_memory();
	}
	json_array_foreach (conditions, index, condition) {
		json_t *selector = JSON_AT(condition, "namespaceSelector");

		TRY(read_texts(store, condition, "namespaces", add_name));
		TRY(read_texts(store, condition, "namespaceRegexes", add_pattern));
		if (json_is_given(selector))
			TRY(add_selector(store, selector));
	}
	return 0;
}

static bool borrows_identity(const json_t *provider)
{
	const json_t *cloud = JSON_AT(provider, "aws") ?: JSON_AT(provider, "gcpsm");

	return cloud && json_object_size(JSON_AT(cloud, "auth")) == 0 && !JSON_AT(cloud, "role");
}

char *secret_store_title(const char *namespace, const char *name)
{
	return *namespace ? text_format("SecretStore %s/%s", namespace, name)
			  : text_format("ClusterSecretStore %s", name);
}

int secret_store_new(const struct object *object, struct secret_store **result)
{
	CLEANUP(secret_store_free) struct secret_store *store = calloc(1, sizeof(*store));
	const char *namespace = text_equal(object->kind, "SecretStore") ? object->namespace : "";

	if (!store || !(store->namespace = strdup(namespace)) || !(store->name = strdup(object->name)) ||
	    !(store->title = secret_store_title(namespace, object->name)) ||
	    !(store->selectors = json_array()))
		return error_no_memory();
	store->origin = object->origin;
	store->conditions = json_incref(JSON_AT(object->json, "spec", "conditions"));
	store->borrows_identity = borrows_identity(JSON_AT(object->json, "spec", "provider"));
	TRY(*namespace ? add_name(store, namespace) : read_conditions(store, store->conditions));
	*result = TAKE(store);
	return 0;
}

void secret_store_free(struct secret_store *store)
{
	if (!store)
		return;
	LIST_EACH (pattern, &store->patterns)
		pcre2_code_free(*pattern);
	LIST_DONE(&store->patterns);
	json_decref(store->conditions);
	json_decref(store->selectors);
	strings_done(&store->names);
	strings_done(&store->label_prefixes);
	free(store->title);
	free(store->namespace);
	free(store->name);
	free(store);
}

bool secret_store_equal(const struct secret_store *a, const struct secret_store *b)
{
	return text_equal(a->title, b->title) && a->borrows_identity == b->borrows_identity &&
	       (a->conditions == b->conditions || json_equal(a->conditions, b->conditions));
}

/* Like Go's, PCRE2's DFA matcher does not backtrack, so no pattern takes exponential time. */
static enum admission match_pattern(const pcre2_code *pattern, const char *name)
{
	CLEANUP(pcre2_match_data_free) pcre2_match_data *match = pcre2_match_data_create(1, NULL);
	int workspace[MATCH_WORKSPACE];
	const int result = pcre2_dfa_match(pattern, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, 0,
					   PCRE2_DFA_SHORTEST, match, NULL, workspace, MATCH_WORKSPACE);

	return result >= 0 ? ADMISSION_YES : result == PCRE2_ERROR_NOMATCH ? ADMISSION_NO : ADMISSION_UNKNOWN;
}

int secret_store_admits(const struct secret_store *store, const char *namespace, const json_t *labels)
{
	CLEANUP(json_decref) json_t *name_alone = labels ? NULL : json_pack("{ss}", NAME_LABEL, namespace);
	bool in_doubt = false;
	const json_t *selector;
	size_t index;

	if (!labels && !name_alone)
		return error_no_memory();
	json_array_foreach (store->selectors, index, selector) {
		if (!labels && !reads_only_the_name(selector))
			in_doubt = true;
		else if (selector_matches(selector, labels ?: name_alone))
			return ADMISSION_YES;
	}
	LIST_EACH (pattern, &store->patterns) {
		const enum admission admission = match_pattern(*pattern, namespace);

		if (admission == ADMISSION_YES)
			return ADMISSION_YES;
		in_doubt |= admission == ADMISSION_UNKNOWN;
	}
	return strings_contain(&store->names, namespace) ? ADMISSION_YES
	       : in_doubt                                ? ADMISSION_UNKNOWN
							 : ADMISSION_NO;
}

int secret_store_is_open(const struct secret_store *store)
{
	/* Names with nothing in common: only a condition that takes any name takes them all. */
	static const char *const strangers[] = {"q", "7", "zx-0wj-kv9-hhh-unrelated-name"};

	EACH (stranger, strangers) {
		CLEANUP(json_decref) json_t *labels = json_pack("{ss}", NAME_LABEL, *stranger);

		if (TRY(labels ? secret_store_admits(store, *stranger, labels) : error_no_memory()) !=
		    ADMISSION_YES)
			return 0;
	}
	return 1;
}
