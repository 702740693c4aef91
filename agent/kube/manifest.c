#include "kube/manifest.h"

#include <string.h>
#include <sys/param.h>

#include "base/list.h"
#include "base/text.h"
#include "base/yaml.h"
#include "kube/framing.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct cursor {
	const char *at, *end;
	size_t line;
};

/* What jansson has yet to read, and how many values it has been given. */
struct supply {
	struct cursor rest;
	size_t *values;
};

/* As text, since a tree takes many times as much. */
struct waiting_item {
	char *text;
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
		free(item->text);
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

	CLEANUP(free) char *text = json_dumps(json, JSON_COMPACT);

	return text ? LIST_PUSH(&reading->waiting, (struct waiting_item){TAKE(text), line})
		    : error_no_memory();
}

static int give_document(struct reading *reading, json_t *json, size_t line)
{
	LIST_EACH (item, &reading->waiting) {
		CLEANUP(json_decref) json_t *object = NULL;

		TRY(kube_frame_parse(item->text, strlen(item->text), &object));
		TRY(manifest_inherit_kind(object, json));
		TRY(reading->listener->document(reading->listener, object, item->line));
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

/* jansson has no limit of its own, so its input is counted as the YAML reader counts, and cut off. */
static size_t supply_json(void *buffer, size_t room, void *context)
{
	struct supply *supply = context;
	const char *start = supply->rest.at;
	const size_t size = MIN(MIN(room, YAML_VALUE_BYTES), (size_t)(supply->rest.end - start));
	size_t values = *supply->values + 1;

	for (size_t i = 0; i < size; i++)
		values += start[i] == ',' || start[i] == ':' || start[i] == '[';
	if ((*supply->values = values) > YAML_VALUE_LIMIT)
		return 0;
	memcpy(buffer, start, size);
	supply->rest.at += size;
	return size;
}

/* `values` counts those of the document or item so far. */
static int load_json(struct cursor *cursor, size_t *values, json_t **value)
{
	json_error_t error;

	*value = json_load_callback(supply_json, &(struct supply){*cursor, values},
				    JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
	move(cursor, (size_t)error.position);
	if (*values > YAML_VALUE_LIMIT) {
		json_decref(TAKE(*value));
		return error_set(-EBADMSG, "the item has more than the limit of %d values", YAML_VALUE_LIMIT);
	}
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

		TRY(load_json(cursor, &(size_t){0}, &item));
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
	size_t values = 0;

	do {
		CLEANUP(json_decref) json_t *key = NULL;
		json_t *value;

		TRY(load_json(cursor, &values, &key));
		if (!json_is_string(key) || !accept(cursor, ":"))
			return error_set(-EBADMSG, "a key and ':' expected");
		if (text_equal(json_string_value(key), "items") && accept(cursor, "[")) {
			TRY(read_json_items(reading, cursor));
			value = json_array();
		} else {
			TRY(load_json(cursor, &values, &value));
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
