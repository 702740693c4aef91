#include "rules/baseline.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/words.h"
#include "base/yaml.h"
#include "model/check.h"

static int read_known(struct baseline *baseline, json_t *item)
{
	struct finding finding = {
		.check = JSON_TEXT(item, "check"),
		.kind = JSON_TEXT(item, "kind"),
		.namespace = JSON_TEXT_OR_EMPTY(item, "namespace"),
		.name = JSON_TEXT(item, "name"),
		.message = JSON_TEXT(item, "message"),
	};

	if (!finding.check || !finding.kind || !finding.name || !JSON_TEXT(item, "severity"))
		return error_set(-EINVAL, "a finding needs its check, severity, kind and name, as text");
	TRY(severity_parse(JSON_TEXT(item, "severity"), &finding.severity));

	CLEANUP(free) char *identity = baseline_identity(&finding);

	if (identity && json_integer_value(json_object_get(baseline->known, identity)) > finding.severity)
		return 0;
	return json_object_set_new_nocheck(baseline->known, identity, json_integer(finding.severity)) < 0
		       ? error_no_memory()
		       : 0;
}

static bool is_date(const char *text)
{
	char spelled[CLOCK_TEXT_SIZE];
	int64_t day_ms;

	return clock_parse_time(text, &day_ms) == 0 &&
	       text_equal(text_after(clock_format_time(day_ms, spelled), text), "T00:00:00Z");
}

static int read_waiver(struct baseline *baseline, json_t *item)
{
	const char *expires = JSON_TEXT_OR_EMPTY(item, "expires"), *key;
	const json_t *value;

	json_object_foreach (item, key, value) {
		if (!IS_ONE_OF(key, "check", "kind", "namespace", "name", "message", "reason", "expires"))
			return error_set(
				-EINVAL,
				"unknown key \"%s\" in a waiver, which takes check, kind, namespace, name, message, reason and expires",
				key);
		if (!json_is_string(value) || strlen(json_string_value(value)) != json_string_length(value))
			return error_set(-EINVAL, "a waiver's %s must be text", key);
	}
	if (!check_find(JSON_TEXT(item, "check")))
		return error_set(-EINVAL, "a waiver must name a check, and \"%s\" is none",
				 JSON_TEXT_OR_EMPTY(item, "check"));
	if (!JSON_AT(item, "namespace") && !JSON_AT(item, "name"))
		return error_set(-EINVAL, "a waiver needs a namespace or a name; \"*\" stands for any");
	if (!*JSON_TEXT_OR_EMPTY(item, "reason"))
		return error_set(-EINVAL, "a waiver needs a reason");
	if (!is_date(expires))
		return error_set(-EINVAL, "a waiver needs its last day, as expires: YYYY-MM-DD");
	return json_array_append(baseline->waivers, item) < 0 ? error_no_memory() : 0;
}

static int check_document(json_t *document, const struct yaml_reader *reader, size_t *line)
{
	const json_t *version = JSON_AT(document, "version"), *value;
	const char *key;

	if (!version && JSON_AT(document, "findings") && JSON_AT(document, "unexamined"))
		return 0;
	*line = yaml_reader_key_line(reader, document, "version");
	if (!json_is_integer(version) || json_integer_value(version) < 1)
		return error_set(-EINVAL,
				 "a baseline starts with \"version: %d\"; --write-baseline makes one",
				 BASELINE_VERSION);
	if (json_integer_value(version) > BASELINE_VERSION)
		return error_set(-EINVAL, "version %lld needs a newer podfence", json_integer_value(version));
	json_object_foreach (document, key, value) {
		*line = yaml_reader_key_line(reader, document, key);
		if (!IS_ONE_OF(key, "version", "waivers", "findings"))
			return error_set(
				-EINVAL,
				"unknown key \"%s\" in the baseline, which takes version, waivers and findings",
				key);
	}
	return 0;
}

static int read_document(struct baseline *baseline, json_t *document, const struct yaml_reader *reader,
			 size_t *line)
{
	static const struct {
		const char *key;
		int (*read)(struct baseline *baseline, json_t *item);
	} lists[] = {{"waivers", read_waiver}, {"findings", read_known}};
	json_t *item;
	size_t index;

	TRY(check_document(document, reader, line));
	EACH (known, lists) {
		const json_t *list = JSON_AT(document, known->key);

		*line = yaml_reader_key_line(reader, document, known->key);
		if (json_is_given(list) && !json_is_array(list))
			return error_set(-EINVAL, "%s must be a list", known->key);
		json_array_foreach (list, index, item) {
			const int result = known->read(baseline, item);

			if (result < 0) {
				*line = yaml_reader_item_line(reader, list, index);
				return result;
			}
		}
	}
	return 0;
}

int baseline_parse(struct baseline *baseline, const char *name, const char *text, size_t size)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	CLEANUP(json_decref) json_t *document = NULL;
	size_t line = 1;

	if (!(baseline->known = json_object()) || !(baseline->waivers = json_array()))
		return error_no_memory();
	TRY(yaml_reader_new(name, text, size, (struct yaml_options){.unique_keys = true, .lines = true},
			    &reader));
	TRY(yaml_reader_only(reader, &document));
	return TRY_WITH(read_document(baseline, document, reader, &line), "%s:%zu", name, line);
}
