#include "kube/manifest.h"

#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "base/yaml.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A longer value is left to the YAML reader, which counts what it builds. */
enum { JSON_VALUE_BYTES = 16 << 20 };

struct cursor {
	const char *at, *end;
	size_t line;
};

struct waiting_item {
	json_t *json;
	size_t line;
};

struct reading {
	struct yaml_item_sink sink;
	struct manifest_listener *listener;
	/* Items of a typed list, such as a PodList, have no kind until the list's own is read. */
	struct LIST_OF(struct waiting_item) waiting;
	size_t items_given;
};

static void move(struct cursor *cursor, size_t bytes)
{
	const char *to = cursor->at + bytes;

	while ((cursor->at = memchr(cursor->at, '\n', (size_t)(to - cursor->at)))) {
		cursor->at++;
		cursor->line++;
	}
	cursor->at = to;
}

static bool starts_with(const struct cursor *cursor, const char *text)
{
	return (size_t)(cursor->end - cursor->at) >= strlen(text) &&
	       memcmp(cursor->at, text, strlen(text)) == 0;
}

static struct cursor after_space(struct cursor cursor)
{
	for (; cursor.at < cursor.end && *cursor.at && strchr(" \t\r\n", *cursor.at); cursor.at++)
		cursor.line += *cursor.at == '\n';
	return cursor;
}

static bool accept(struct cursor *cursor, const char *text)
{
	const struct cursor next = after_space(*cursor);

	if (!starts_with(&next, text))
		return false;
	*cursor = next;
	cursor->at += strlen(text);
	return true;
}

static void forget_waiting(struct reading *reading)
{
	LIST_EACH (item, &reading->waiting)
		json_decref(item->json);
	LIST_DONE(&reading->waiting);
}

static int take_item(struct yaml_item_sink *sink, json_t *json, size_t line)
{
	struct reading *reading = CONTAINER_OF(sink, struct reading, sink);

	if (JSON_AT(json, "kind")) {
		reading->items_given++;
		return reading->listener->document(reading->listener, json, line);
	}
	if (!JSON_AT(json, "metadata"))
		return 0;
	return LIST_PUSH(&reading->waiting, (struct waiting_item){json_incref(json), line});
}

static int give_document(struct reading *reading, json_t *json, size_t line)
{
	LIST_EACH (item, &reading->waiting) {
		TRY(manifest_inherit_kind(item->json, json));
		TRY(reading->listener->document(reading->listener, item->json, item->line));
	}
	forget_waiting(reading);
	return reading->listener->document(reading->listener, json, line);
}

int manifest_inherit_kind(json_t *item, const json_t *list)
{
	const char *kind = JSON_TEXT_OR_EMPTY(list, "kind");
	json_t *version = JSON_AT(list, "apiVersion");

	if (!json_is_object(item) || JSON_AT(item, "kind") || !version || !text_ends_with(kind, "List") ||
	    text_equal(kind, "List"))
		return 0;
	if (json_object_set_new(item, "kind", json_stringn(kind, strlen(kind) - strlen("List"))) < 0 ||
	    json_object_set(item, "apiVersion", version) < 0)
		return error_no_memory();
	return 0;
}

static int load_json(struct cursor *cursor, json_t **value)
{
	const size_t size = (size_t)(cursor->end - cursor->at);
	json_error_t error;

	*value = json_loadb(cursor->at, size < JSON_VALUE_BYTES ? size : JSON_VALUE_BYTES,
			    JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
	move(cursor, (size_t)error.position);
	if (*value)
		return 0;
	/* What follows "near" is the input's own bytes. */
	*(strstr(error.text, " near ") ?: strchr(error.text, '\0')) = '\0';
	return error_set(-EBADMSG, "%s", error.text);
}

static int read_json_items(struct reading *reading, struct cursor *cursor)
{
	if (accept(cursor, "]"))
		return 0;
	do {
		CLEANUP(json_decref) json_t *item = NULL;
		const size_t line = after_space(*cursor).line;

		TRY(load_json(cursor, &item));
		TRY(take_item(&reading->sink, item, line));
	} while (accept(cursor, ","));
	return accept(cursor, "]") ? 0 : error_set(-EBADMSG, "']' expected");
}

/* jansson reads each member, but `items` is stepped through: as one tree, a cluster's dump takes gigabytes.
 */
static int read_json_members(struct reading *reading, struct cursor *cursor)
{
	CLEANUP(json_decref) json_t *object = json_object();
	const size_t line = cursor->line;

	do {
		CLEANUP(json_decref) json_t *key = NULL;
		json_t *value;

		TRY(load_json(cursor, &key));
		if (!json_is_string(key) || !accept(cursor, ":"))
			return error_set(-EBADMSG, "a key and ':' expected");
		if (text_equal(json_string_value(key), "items") && accept(cursor, "[")) {
			TRY(read_json_items(reading, cursor));
			value = json_array();
		} else {
			TRY(load_json(cursor, &value));
		}
		if (json_object_setn_new(object, json_string_value(key), json_string_length(key), value) < 0)
			return error_no_memory();
	} while (accept(cursor, ","));
	return accept(cursor, "}") ? give_document(reading, object, line)
				   : error_set(-EBADMSG, "'}' expected");
}

static int read_yaml(struct reading *reading, struct cursor part)
{
	CLEANUP(yaml_reader_free) struct yaml_reader *reader = NULL;
	const struct yaml_options options = {.lines_before = part.line - 1, .items = &reading->sink};

	TRY(yaml_reader_new(NULL, part.at, (size_t)(part.end - part.at), options, &reader));
	for (;;) {
		CLEANUP(json_decref) json_t *json = NULL;
		const int result = yaml_reader_next(reader, &json);

		if (result <= 0)
			return result == -EINVAL ? reading->listener->fault(reading->listener,
									    yaml_reader_error_line(reader))
						 : result;
		TRY(give_document(reading, json, yaml_reader_document_line(reader)));
	}
}

/* As in kubectl, what starts with a brace is JSON, or failing that, YAML. */
static int read_part(struct reading *reading, struct cursor part)
{
	if (starts_with(&part, BYTE_ORDER_MARK))
		part.at += strlen(BYTE_ORDER_MARK);
	for (struct cursor json = part; accept(&json, "{"); part = json) {
		const size_t items_given = reading->items_given;
		const int result = read_json_members(reading, &json);

		forget_waiting(reading);
		if (result == -EBADMSG && reading->items_given > items_given)
			return reading->listener->fault(reading->listener, json.line);
		if (result == -EBADMSG)
			break;
		TRY(result);
	}
	return after_space(part).at == part.end ? 0 : read_yaml(reading, part);
}

/* The end of the line at `at` if it holds "---" and at most a comment; else NULL. */
static const char *skip_separator(const char *at, const char *end)
{
	if (!starts_with(&(struct cursor){at, end, 0}, "---"))
		return NULL;

	const char *newline = memchr(at, '\n', (size_t)(end - at));
	const struct cursor rest =
		after_space((struct cursor){at + strlen("---"), newline ? newline + 1 : end, 0});

	return rest.at == rest.end || *rest.at == '#' ? rest.end : NULL;
}

/* kubectl too cuts a file at its separators before it parses, so each part has its own anchors, may start
 * with a byte order mark, and can be broken alone. */
int manifest_read(const char *text, size_t size, struct manifest_listener *listener)
{
	CLEANUP_DONE(forget_waiting) struct reading reading = {.sink = {take_item}, .listener = listener};
	struct cursor part = {text, text + size, 1};
	const char *at = text, *end = text + size;

	while ((at = memmem(at, (size_t)(end - at), "---", strlen("---")))) {
		const char *next = at == text || at[-1] == '\n' ? skip_separator(at, end) : NULL;

		/* A directive such as %YAML belongs to the document after it. */
		if (!next || starts_with(&part, "%")) {
			at += strlen("---");
			continue;
		}
		TRY(read_part(&reading, (struct cursor){part.at, at, part.line}));
		forget_waiting(&reading);
		move(&part, (size_t)(next - part.at));
		at = next;
	}
	return read_part(&reading, part);
}
