#include "model/policy.h"

#include <gnutls/crypto.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/yaml.h"

#define FAIL(parser, format, ...)                                                                            \
	error_set(-EINVAL, "%s:%zu: " format, (parser)->name, (parser)->line, ##__VA_ARGS__)
#define LOCATED(parser, call) TRY_WITH(call, "%s:%zu", (parser)->name, (parser)->line)

enum { PATTERN_LIMIT = 253, SHA256_SIZE = 32 };

/* A key that the file leaves out has its value from here. `neverExempt` lists the relays that open
 * connections for tenants' pods. */
static const char defaults[] =
	"mode: enforce\n"
	"observe: []\n"
	"exempt: [{namespace: kube-system}]\n"
	"neverExempt:\n"
	"- {namespace: kube-system, pod: 'ztunnel-*', reason: carries tenants' traffic}\n"
	"- {namespace: istio-system, pod: 'ztunnel-*', reason: carries tenants' traffic}\n"
	"- {namespace: kube-system, pod: 'cilium-envoy-*', reason: carries tenants' traffic}\n"
	"destinations: []\n";

struct parser {
	const char *name;
	const struct yaml_reader *reader;
	/* Of the key or item being read. */
	size_t line;
	struct policy *policy;
};

static json_t *enter_key(struct parser *parser, const json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	if (value)
		parser->line = yaml_reader_key_line(parser->reader, object, key);
	return value;
}

static int check_keys(struct parser *parser, json_t *object, const char *what, const char *known)
{
	const char *key;
	const json_t *value;
	size_t length;

	if (!json_is_object(object))
		return FAIL(parser, "%s must be a mapping with the keys %s", what, known);
	json_object_keylen_foreach (object, key, length, value) {
		const char *name = known;

		while (*name && (strcspn(name, ",") != length || memcmp(name, key, length) != 0)) {
			name += strcspn(name, ",");
			name += strspn(name, ", ");
		}
		if (!*name) {
			enter_key(parser, object, key);
			return FAIL(parser, "unknown key \"%s\" in %s, which takes %s", key, what, known);
		}
	}
	return 0;
}

static int read_items(struct parser *parser, const json_t *object, const char *key,
		      int (*read_item)(struct parser *parser, json_t *item))
{
	const json_t *list = enter_key(parser, object, key);
	json_t *item;
	size_t index;

	if (json_is_given(list) && !json_is_array(list))
		return FAIL(parser, "%s must be a list", key);
	json_array_foreach (list, index, item) {
		parser->line = yaml_reader_item_line(parser->reader, list, index);
		TRY(read_item(parser, item));
	}
	return 0;
}

static int check_pattern(const struct parser *parser, const char *what, const json_t *value)
{
	const char *text = json_string_value(value);

	if (!text)
		return FAIL(parser,
			    "%s must be a name; put quotes around one that looks like a number or a boolean",
			    what);
	if (!*text || strlen(text) > PATTERN_LIMIT ||
	    strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-.*") != json_string_length(value))
		return FAIL(
			parser,
			"%s \"%s\" can match nothing: names have a-z, 0-9, \"-\" and \".\", and * is the only wildcard",
			what, text);
	return 0;
}

static int copy_text(const json_t *value, char **text)
{
	*text = strdup(json_string_value(value));
	return *text ? 0 : error_no_memory();
}

static int read_pattern(struct parser *parser, const json_t *rule, const char *key, char **pattern)
{
	const json_t *value = enter_key(parser, rule, key);

	if (!value)
		return 0;
	TRY(check_pattern(parser, key, value));
	return copy_text(value, pattern);
}

static int read_rule(struct parser *parser, json_t *item, struct policy_rules *rules)
{
	struct policy_rule *rule = LIST_ADD(rules);

	if (!rule)
		return error_no_memory();
	TRY(check_keys(parser, item, "a rule", "namespace, serviceAccount, pod, reason"));
	if (!json_object_get(item, "namespace"))
		return FAIL(parser, "a rule must name its namespace");
	TRY(read_pattern(parser, item, "namespace", &rule->namespace));
	TRY(read_pattern(parser, item, "serviceAccount", &rule->service_account));
	TRY(read_pattern(parser, item, "pod", &rule->pod));

	const json_t *reason = enter_key(parser, item, "reason");

	if (!json_is_given(reason))
		return 0;
	return json_is_string(reason) ? copy_text(reason, &rule->reason)
				      : FAIL(parser, "reason must be text");
}

static int read_exempt(struct parser *parser, json_t *item)
{
	return read_rule(parser, item, &parser->policy->exempt);
}

static int read_never_exempt(struct parser *parser, json_t *item)
{
	return read_rule(parser, item, &parser->policy->never_exempt);
}

static int read_observed(struct parser *parser, json_t *item)
{
	TRY(check_pattern(parser, "the namespace", item));
	return strings_add(&parser->policy->observe, json_string_value(item));
}

static int read_address_and_ports(struct parser *parser, json_t *item, struct destination *destination)
{
	const json_t *ports, *port;
	size_t index;

	TRY(check_keys(parser, item, "a destination", "address, ports"));
	if (!json_is_string(enter_key(parser, item, "address")))
		return FAIL(parser, "a destination must have an IP address");
	LOCATED(parser, address_parse(JSON_TEXT(item, "address"), &destination->address));
	ports = enter_key(parser, item, "ports");
	if (ports && json_array_size(ports) == 0)
		return FAIL(parser,
			    "ports must be a list of numbers; leave it out to guard the whole address");
	json_array_foreach (ports, index, port) {
		if (!json_is_integer(port))
			return FAIL(parser, "a port must be a number");
		LOCATED(parser, destination_add_port(destination, json_integer_value(port)));
	}
	return 0;
}

static int read_destination(struct parser *parser, json_t *item)
{
	struct destination destination = {0};

	if (json_is_string(item))
		LOCATED(parser, destination_parse(json_string_value(item), &destination));
	else
		TRY(read_address_and_ports(parser, item, &destination));
	return LOCATED(parser, destinations_add(&parser->policy->destinations, &destination));
}

static int read_mode(struct parser *parser, const json_t *document)
{
	const char *name = json_string_value(enter_key(parser, document, "mode"));

	for (enum policy_mode mode = POLICY_ENFORCE; mode <= POLICY_DISABLED; mode++) {
		if (text_equal(name, policy_mode_name(mode))) {
			parser->policy->mode = mode;
			return 0;
		}
	}
	return FAIL(parser, "mode must be enforce, observe or disabled");
}

static int add_defaults(json_t *document)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	CLEANUP(json_decref) json_t *values = NULL;

	TRY(yaml_reader_new("the defaults", defaults, strlen(defaults), (struct yaml_options){0}, &reader));
	TRY(yaml_reader_only(reader, &values));
	return json_object_update_missing(document, values) < 0 ? error_no_memory() : 0;
}

static int hash_document(const json_t *document, char hash[POLICY_HASH_SIZE])
{
	CLEANUP(free) char *canonical = json_dumps(document, JSON_COMPACT | JSON_SORT_KEYS);
	unsigned char digest[SHA256_SIZE];
	size_t size = POLICY_HASH_SIZE;

	if (!canonical || gnutls_hash_fast(GNUTLS_DIG_SHA256, canonical, strlen(canonical), digest) < 0 ||
	    gnutls_hex_encode(&(gnutls_datum_t){digest, POLICY_HASH_SIZE / 2}, hash, &size) < 0)
		return error_no_memory();
	return 0;
}

static int read_document(struct parser *parser, json_t *document)
{
	TRY(check_keys(parser, document, "the policy", "mode, observe, exempt, neverExempt, destinations"));
	TRY(add_defaults(document));
	TRY(read_mode(parser, document));
	TRY(read_items(parser, document, "observe", read_observed));
	TRY(read_items(parser, document, "exempt", read_exempt));
	TRY(read_items(parser, document, "neverExempt", read_never_exempt));
	TRY(read_items(parser, document, "destinations", read_destination));
	return hash_document(document, parser->policy->hash);
}

int policy_parse(const char *name, const char *text, size_t size, struct policy **result)
{
	CLEANUP(policy_free) struct policy *policy = calloc(1, sizeof(*policy));
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	CLEANUP(json_decref) json_t *document = NULL;

	if (size > POLICY_SIZE_LIMIT)
		return error_set(-EINVAL, "%s:1: larger than the limit of %d bytes", name, POLICY_SIZE_LIMIT);
	TRY(yaml_reader_new(name, text, size, (struct yaml_options){.unique_keys = true, .lines = true},
			    &reader));
	TRY(yaml_reader_only(reader, &document));
	if (!policy || (!document && !(document = json_object())))
		return error_no_memory();
	TRY(read_document(&(struct parser){name, reader, yaml_reader_document_line(reader), policy},
			  document));
	*result = TAKE(policy);
	return 0;
}

int policy_read(const char *path, struct policy **policy)
{
	CLEANUP(free) char *text = NULL;
	size_t size = 0;

	if (path)
		TRY(file_read(path, POLICY_SIZE_LIMIT, &text, &size));
	return policy_parse(path ?: "the default policy", text ?: "", size, policy);
}
