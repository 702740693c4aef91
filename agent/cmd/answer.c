#include "cmd/answer.h"

#include "base/text.h"
#include "report/json_stream.h"
#include "rules/rbac_text.h"

#define TEXT json_stream_text

const char *answer_request_text(const struct question *question, struct phrase *text)
{
	const struct rbac_request *request = &question->request;

	if (request->url)
		return phrase_append(text, "%s %s", request->verb, request->url);
	phrase_append(text, "%s %s%s%s%s%s", request->verb, request->resource, *request->group ? "." : "",
		      request->group, request->subresource ? "/" : "", request->subresource ?: "");
	if (*request->name)
		phrase_append(text, " named %s", request->name);
	if (*request->namespace)
		phrase_append(text, " in namespace %s", request->namespace);
	return phrase_append(text, "%s", question->every_namespace ? " in all namespaces" : "");
}

const char *answer_origin_text(struct origin origin, struct phrase *text)
{
	return origin.file ? phrase_append(text, " (%s:%zu)", origin.file, origin.line) : text->text;
}

static const char *undefined_role_text(const struct rbac_grant *grant, struct phrase *text)
{
	return phrase_append(text, "gives %s the %s, which is defined elsewhere", grant->subject->title,
			     rbac_bound_role_text(grant->binding, RBAC_TEXT));
}

static void print_unexamined_line(const char **heading, const char *text)
{
	printf("%s  ", TAKE_AND_SET(*heading, ""));
	text_write_printable(stdout, text);
	putchar('\n');
}

void answer_print_unexamined(const struct question *question)
{
	const char *heading = "\nNot examined:\n";

	/* Errors are on standard error already. */
	LIST_EACH (item, &question->audit.unexamined)
		if (!item->is_error)
			print_unexamined_line(&heading,
					      PHRASE("%s: %s", item->file ?: item->kind, item->reason));
	LIST_EACH (grant, &question->grants)
		if (!grant->rule)
			print_unexamined_line(&heading,
					      PHRASE("%s%s %s", rbac_binding_text(grant->binding, RBAC_TEXT),
						     answer_origin_text(grant->binding->origin, RBAC_TEXT),
						     undefined_role_text(grant, RBAC_TEXT)));
}

static json_t *words_json(const char *const *words)
{
	CLEANUP(json_decref) json_t *list = json_array();

	for (; *words; words++)
		if (json_array_append_new(list, TEXT(*words)) < 0)
			return NULL;
	return TAKE(list);
}

static json_t *object_json(const char *kind, const char *namespace, const char *name, struct origin origin)
{
	return json_pack("{so so so so so}", "kind", TEXT(kind), "namespace", TEXT(namespace), "name",
			 TEXT(name), "file", TEXT(origin.file), "line", json_stream_line(origin.line));
}

static json_t *role_json(const struct rbac_role *role, struct origin origin)
{
	return object_json(rbac_role_kind(role), role->namespace, role->name, origin);
}

static json_t *binding_json(const struct rbac_binding *binding)
{
	return object_json(rbac_binding_kind(binding), binding->namespace, binding->name, binding->origin);
}

static json_t *rule_json(const struct rbac_rule *rule)
{
	return json_pack("{so so so so so sI so}", "verbs", words_json(rule->verbs), "apiGroups",
			 words_json(rule->groups), "resources", words_json(rule->resources), "resourceNames",
			 words_json(rule->names), "nonResourceURLs", words_json(rule->urls), "number",
			 (json_int_t)rule->number, "writtenIn", role_json(rule->role, rule->origin));
}

static json_t *grant_json(const struct rbac_grant *grant)
{
	const struct rbac_subject *subject = grant->subject;

	return json_pack("{s{ss so so} so so so}", "subject", "kind", rbac_subject_kind(subject), "namespace",
			 TEXT(subject->namespace), "name", TEXT(subject->name), "binding",
			 binding_json(grant->binding), "role",
			 role_json(grant->binding->role, grant->binding->role->origin), "rule",
			 rule_json(grant->rule));
}

static json_t *request_json(const struct rbac_request *request)
{
	return json_pack("{so so so so so so so}", "verb", TEXT(request->verb), "namespace",
			 TEXT(request->namespace), "group", TEXT(request->group), "resource",
			 TEXT(request->resource), "subresource", TEXT(request->subresource), "name",
			 TEXT(request->name), "url", TEXT(request->url));
}

static int add_unexamined(struct json_stream *stream, json_t *object, const char *reason)
{
	CLEANUP(json_decref) json_t *item = object;

	if (json_object_set_new(item, "reason", TEXT(reason)) < 0)
		return error_no_memory();
	return json_stream_add(stream, TAKE(item));
}

int answer_print_json(const struct question *question, json_t *more)
{
	CLEANUP(json_decref) json_t *members = more;
	struct json_stream stream;
	const char *key;
	json_t *value;

	if (json_object_set_new(members, "request", request_json(&question->request)) < 0)
		return error_no_memory();
	puts("{");
	json_object_foreach (members, key, value) {
		printf("  \"%s\": ", key);
		TRY(json_stream_value(stdout, json_incref(value)));
		puts(",");
	}
	stream = json_stream_open(stdout, "grants");
	LIST_EACH (grant, &question->grants)
		if (grant->rule)
			TRY(json_stream_add(&stream, grant_json(grant)));
	json_stream_close(&stream, ",");

	stream = json_stream_open(stdout, "unexamined");
	LIST_EACH (item, &question->audit.unexamined)
		TRY(add_unexamined(&stream,
				   object_json(item->kind, item->namespace, item->name,
					       (struct origin){item->file, item->line}),
				   item->reason));
	LIST_EACH (grant, &question->grants)
		if (!grant->rule)
			TRY(add_unexamined(&stream, binding_json(grant->binding),
					   undefined_role_text(grant, RBAC_TEXT)));
	json_stream_close(&stream, "\n}");
	return 0;
}
