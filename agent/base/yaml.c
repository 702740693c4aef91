#include "base/yaml.h"

#include <gnutls/gnutls.h>
#include <string.h>
#include <sys/param.h>
#include <yaml.h>

#include "base/bisect.h"
#include "base/list.h"
#include "base/map.h"
#include "base/text.h"
#include "base/yaml_scalar.h"

#define FAIL(reader, line, ...) (error_write(__VA_ARGS__), locate_error(reader, line), -EINVAL)
/* The anchor or tag of the event that starts a value. */
#define PROPERTY(event, name)                                                                                \
	((event)->type == YAML_SCALAR_EVENT           ? (event)->data.scalar.name                            \
	 : (event)->type == YAML_SEQUENCE_START_EVENT ? (event)->data.sequence_start.name                    \
						      : (event)->data.mapping_start.name)

/* libyaml compares each %TAG with all before it, and copies its prefix for each use. It adds two of its own.
 */
enum { TAG_DIRECTIVE_LIMIT = 100, TAG_LENGTH_LIMIT = 256, OWN_TAG_DIRECTIVES = 2 };

struct anchor {
	struct map_entry entry;
	json_t *value;
	size_t weight, height;
	char name[];
};

/* A key of an object, or an item of an array. The reference keeps the address from being used again. */
struct place {
	json_t *container;
	char *key;
	size_t index, line;
};

struct yaml_reader {
	const char *name, *text;
	size_t size, offset;
	struct yaml_options options;
	yaml_parser_t parser;
	yaml_event_t event;
	struct map anchors;
	/* Sorted once the document is read. */
	struct LIST_OF(struct place) places;
	size_t document_line, error_line;
	/* In this document: all values, those that aliases added, those written out, the anchors set, and
	 * the greatest depth reached. */
	size_t values, aliased, written, anchored, deepest;
};

static int read_value(struct yaml_reader *reader, size_t depth, json_t **value);

static void locate_error(struct yaml_reader *reader, size_t line)
{
	reader->error_line = line;
	if (reader->name)
		error_prepend("%s:%zu", reader->name, line);
}

static bool has_too_many_directives(const yaml_parser_t *parser)
{
	return parser->tag_directives.top - parser->tag_directives.start >
	       TAG_DIRECTIVE_LIMIT + OWN_TAG_DIRECTIVES;
}

/* libyaml gives no event until it has read all directives, so only withholding its input stops it. */
static int supply(void *context, unsigned char *buffer, size_t room, size_t *size)
{
	struct yaml_reader *reader = context;

	*size = MIN(room, reader->size - reader->offset);
	memcpy(buffer, reader->text + reader->offset, *size);
	reader->offset += *size;
	return !has_too_many_directives(&reader->parser);
}

int yaml_reader_new(const char *name, const char *text, size_t size, struct yaml_options options,
		    struct yaml_reader **result)
{
	CLEANUP(free) struct yaml_reader *reader = calloc(1, sizeof(*reader));

	if (!reader || !yaml_parser_initialize(&reader->parser))
		return error_no_memory();
	reader->name = name;
	reader->text = text;
	reader->size = size;
	reader->options = options;
	reader->document_line = options.lines_before + 1;
	yaml_parser_set_input(&reader->parser, supply, reader);
	*result = TAKE(reader);
	return 0;
}

static void forget_document(struct yaml_reader *reader)
{
	MAP_EACH (anchor, &reader->anchors, struct anchor, entry) {
		json_decref(anchor->value);
		free(anchor);
	}
	map_done(&reader->anchors);
	LIST_EACH (place, &reader->places) {
		json_decref(place->container);
		free(place->key);
	}
	LIST_DONE(&reader->places);
	reader->values = reader->aliased = reader->written = 0;
}

void yaml_reader_free(struct yaml_reader *reader)
{
	if (!reader)
		return;
	forget_document(reader);
	yaml_event_delete(&reader->event);
	yaml_parser_delete(&reader->parser);
	free(reader);
}

static size_t line_of(const struct yaml_reader *reader, yaml_mark_t mark)
{
	return reader->options.lines_before + mark.line + 1;
}

static size_t event_line(const struct yaml_reader *reader)
{
	return line_of(reader, reader->event.start_mark);
}

static size_t problem_line(const struct yaml_reader *reader)
{
	size_t line = reader->options.lines_before + 1;

	if (reader->parser.error != YAML_READER_ERROR)
		return line_of(reader, reader->parser.problem_mark);
	/* For a bad byte, libyaml knows only the offset. */
	for (size_t i = 0; i < reader->parser.problem_offset; i++)
		line += reader->text[i] == '\n';
	return line;
}

static int advance(struct yaml_reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;

	yaml_event_delete(&reader->event);

	const bool parsed = yaml_parser_parse(&reader->parser, &reader->event);

	if (has_too_many_directives(parser))
		return FAIL(reader, line_of(reader, parser->mark),
			    "more than the limit of %d %%TAG directives", TAG_DIRECTIVE_LIMIT);
	if (parsed)
		return 0;
	if (parser->error == YAML_MEMORY_ERROR)
		return error_no_memory();
	if (parser->context)
		return FAIL(reader, problem_line(reader), "%s %s that starts on line %zu", parser->problem,
			    parser->context, line_of(reader, parser->context_mark));
	return FAIL(reader, problem_line(reader), "%s", parser->problem);
}

static int count_values(struct yaml_reader *reader, size_t count)
{
	if ((reader->values += count) > YAML_VALUE_LIMIT)
		return FAIL(reader, event_line(reader), "the document has more than the limit of %d values",
			    YAML_VALUE_LIMIT);
	return 0;
}

static int remember(struct yaml_reader *reader, json_t *container, const char *key, size_t line)
{
	if (!reader->options.lines)
		return 0;

	struct place *place = LIST_ADD(&reader->places);

	if (!place)
		return error_no_memory();
	*place = (struct place){json_incref(container), key ? strdup(key) : NULL, json_array_size(container),
				line};
	return key && !place->key ? error_no_memory() : 0;
}

static int read_binary(struct yaml_reader *reader, json_t **value)
{
	const gnutls_datum_t encoded = {reader->event.data.scalar.value,
					(unsigned)reader->event.data.scalar.length};
	gnutls_datum_t bytes;

	if (gnutls_base64_decode2(&encoded, &bytes) < 0)
		return FAIL(reader, event_line(reader), "a !!binary value is not base64");
	/* Bytes that are no UTF-8 spell no name, and stay encoded. */
	*value =
		json_stringn((const char *)bytes.data, bytes.size) ?: json_string((const char *)encoded.data);
	gnutls_free(bytes.data);
	return *value ? 0 : error_no_memory();
}

static int read_scalar(struct yaml_reader *reader, json_t **value)
{
	const char *text = (const char *)reader->event.data.scalar.value;
	const char *tag = (const char *)reader->event.data.scalar.tag;
	const size_t length = reader->event.data.scalar.length;
	const bool typed = tag ? text_equal(tag, YAML_BOOL_TAG) || text_equal(tag, YAML_INT_TAG) ||
					   text_equal(tag, YAML_FLOAT_TAG) || text_equal(tag, YAML_NULL_TAG)
			       : reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;

	if (tag && text_equal(tag, "tag:yaml.org,2002:binary"))
		return read_binary(reader, value);
	*value = typed ? yaml_scalar_resolve(text, length) : json_stringn_nocheck(text, length);
	return *value ? 0 : error_no_memory();
}

static int read_sequence(struct yaml_reader *reader, size_t depth, json_t **value)
{
	CLEANUP(json_decref) json_t *array = json_array();

	if (!array)
		return error_no_memory();
	while (TRY(advance(reader)), reader->event.type != YAML_SEQUENCE_END_EVENT) {
		json_t *item;

		TRY(remember(reader, array, NULL, event_line(reader)));
		TRY(read_value(reader, depth + 1, &item));
		if (json_array_append_new(array, item) < 0)
			return error_no_memory();
	}
	*value = TAKE(array);
	return 0;
}

static bool is_merge_key(const yaml_event_t *event)
{
	return event->type == YAML_SCALAR_EVENT && text_equal((const char *)event->data.scalar.value, "<<") &&
	       (event->data.scalar.plain_implicit ||
		text_equal((const char *)event->data.scalar.tag, "tag:yaml.org,2002:merge"));
}

/* As in kubectl, merged keys replace those before them, and the first of several sources wins. */
static int merge(struct yaml_reader *reader, size_t line, json_t *object, json_t *sources)
{
	for (size_t i = json_is_array(sources) ? json_array_size(sources) : 1; i-- > 0;) {
		json_t *source = json_array_get(sources, i) ?: sources;

		if (!json_is_object(source))
			return FAIL(reader, line, "<< takes a mapping, or a list of mappings");
		/* Nested merges copy the same keys at each level. */
		TRY(count_values(reader, json_object_size(source)));
		if (json_object_update(object, source) < 0)
			return error_no_memory();
	}
	return 0;
}

/* An anchor could bring the items back, so then they are kept. */
static bool is_at_items(const struct yaml_reader *reader, size_t depth, const json_t *key)
{
	return depth == 0 && reader->options.items && text_equal(json_string_value(key), "items") &&
	       reader->event.type == YAML_SEQUENCE_START_EVENT && !reader->event.data.sequence_start.anchor;
}

static int stream_items(struct yaml_reader *reader, json_t **value)
{
	while (TRY(advance(reader)), reader->event.type != YAML_SEQUENCE_END_EVENT) {
		CLEANUP(json_decref) json_t *item = NULL;
		const size_t line = event_line(reader), values = reader->values, anchored = reader->anchored;

		TRY(read_value(reader, 2, &item));
		TRY(reader->options.items->take(reader->options.items, item, line));
		/* What has an anchor stays in memory, and so still counts. */
		if (reader->anchored == anchored)
			reader->values = values;
	}
	*value = json_array();
	return *value ? 0 : error_no_memory();
}

static int read_pair(struct yaml_reader *reader, size_t depth, json_t *object)
{
	const size_t line = event_line(reader);
	const bool merges = is_merge_key(&reader->event);
	CLEANUP(json_decref) json_t *key = NULL;
	CLEANUP(json_decref) json_t *value = NULL;
	CLEANUP(free) char *spelled = NULL;

	TRY(read_value(reader, depth + 1, &key));
	if (json_is_object(key) || json_is_array(key) || json_is_null(key))
		return FAIL(reader, line, "a key must be a string, a number or a boolean");
	TRY(advance(reader));
	TRY(is_at_items(reader, depth, key) ? stream_items(reader, &value)
					    : read_value(reader, depth + 1, &value));

	const char *name = json_string_value(key) ?: (spelled = json_dumps(key, JSON_ENCODE_ANY));

	if (!name)
		return error_no_memory();
	if (merges)
		return merge(reader, line, object, value);

	const size_t length = spelled ? strlen(spelled) : json_string_length(key);

	if (reader->options.unique_keys && json_object_getn(object, name, length))
		return FAIL(reader, line, "the key \"%s\" appears twice", name);
	TRY(remember(reader, object, name, line));
	return json_object_setn_nocheck(object, name, length, value) < 0 ? error_no_memory() : 0;
}

static int read_mapping(struct yaml_reader *reader, size_t depth, json_t **value)
{
	CLEANUP(json_decref) json_t *object = json_object();

	if (!object)
		return error_no_memory();
	while (TRY(advance(reader)), reader->event.type != YAML_MAPPING_END_EVENT)
		TRY(read_pair(reader, depth, object));
	*value = TAKE(object);
	return 0;
}

static int reach_depth(struct yaml_reader *reader, size_t depth)
{
	if (depth > YAML_DEPTH_LIMIT)
		return FAIL(reader, event_line(reader), "nested deeper than the limit of %d",
			    YAML_DEPTH_LIMIT);
	if (depth > reader->deepest)
		reader->deepest = depth;
	return 0;
}

/* The value is shared, but counted as a copy: whoever walks the tree pays for each use. */
static int read_alias(struct yaml_reader *reader, size_t depth, json_t **value)
{
	const char *name = (const char *)reader->event.data.alias.anchor;
	const struct anchor *anchor = MAP_FIND(&reader->anchors, name, struct anchor, entry);

	if (!anchor)
		return FAIL(reader, event_line(reader), "the alias *%s has no anchor before it", name);
	reader->values += anchor->weight;
	reader->aliased += anchor->weight;
	if (reader->aliased > YAML_ALIAS_LIMIT)
		return FAIL(reader, event_line(reader), "aliases expand to more than the limit of %d values",
			    YAML_ALIAS_LIMIT);
	if (reader->aliased > YAML_ALIAS_RATIO * ++reader->written)
		return FAIL(reader, event_line(reader),
			    "aliases expand to more than the limit of %d times the rest of the document",
			    YAML_ALIAS_RATIO);
	TRY(reach_depth(reader, depth + anchor->height));
	*value = json_incref(anchor->value);
	return 0;
}

static int read_node(struct yaml_reader *reader, size_t depth, json_t **value)
{
	const yaml_event_t *event = &reader->event;
	const size_t weight =
		1 + (event->type == YAML_SCALAR_EVENT ? event->data.scalar.length / YAML_VALUE_BYTES : 0);

	reader->written += weight;
	TRY(count_values(reader, weight));
	if (strlen((const char *)PROPERTY(event, tag) ?: "") > TAG_LENGTH_LIMIT)
		return FAIL(reader, event_line(reader), "a tag is longer than the limit of %d bytes",
			    TAG_LENGTH_LIMIT);
	TRY(reach_depth(reader, depth));
	if (reader->event.type == YAML_SCALAR_EVENT)
		return read_scalar(reader, value);
	if (reader->event.type == YAML_SEQUENCE_START_EVENT)
		return read_sequence(reader, depth, value);
	return read_mapping(reader, depth, value);
}

static int read_anchored(struct yaml_reader *reader, const char *name, size_t depth, json_t **value)
{
	CLEANUP(free) struct anchor *anchor = calloc(1, sizeof(*anchor) + strlen(name) + 1);
	CLEANUP(json_decref) json_t *node = NULL;
	const size_t values = reader->values, deepest = TAKE_AND_SET(reader->deepest, 0);

	if (!anchor)
		return error_no_memory();
	memcpy(anchor->name, name, strlen(name) + 1);
	TRY(read_node(reader, depth, &node));
	reader->anchored++;
	anchor->weight = reader->values - values;
	anchor->height = reader->deepest - depth;
	TRY(reach_depth(reader, deepest));

	struct anchor *older = MAP_FIND(&reader->anchors, anchor->name, struct anchor, entry);

	if (older) {
		map_remove(&reader->anchors, &older->entry);
		json_decref(older->value);
		free(older);
	}
	TRY(map_add(&reader->anchors, &anchor->entry, anchor->name));
	TAKE(anchor)->value = json_incref(node);
	*value = TAKE(node);
	return 0;
}

static int read_value(struct yaml_reader *reader, size_t depth, json_t **value)
{
	const yaml_event_t *event = &reader->event;

	if (event->type == YAML_ALIAS_EVENT)
		return read_alias(reader, depth, value);

	const yaml_char_t *anchor = PROPERTY(event, anchor);

	return anchor ? read_anchored(reader, (const char *)anchor, depth, value)
		      : read_node(reader, depth, value);
}

/* Leaves the reader on the first event of a document's value. Returns 1, or 0 at the end. */
static int find_document(struct yaml_reader *reader)
{
	while (reader->event.type != YAML_STREAM_END_EVENT) {
		const bool starting = reader->event.type == YAML_DOCUMENT_START_EVENT;

		TRY(advance(reader));
		if (starting &&
		    (reader->event.type != YAML_SCALAR_EVENT || reader->event.data.scalar.length > 0))
			return 1;
	}
	return 0;
}

static int compare_places(const struct place *a, const struct place *b)
{
	if (a->container != b->container)
		return (uintptr_t)a->container < (uintptr_t)b->container ? -1 : 1;
	return a->key && b->key ? strcmp(a->key, b->key) : (a->index > b->index) - (a->index < b->index);
}

int yaml_reader_next(struct yaml_reader *reader, json_t **document)
{
	while (TRY(find_document(reader))) {
		CLEANUP(json_decref) json_t *value = NULL;

		forget_document(reader);
		reader->document_line = event_line(reader);
		TRY(read_value(reader, 0, &value));
		/* A fault at the document's end must not let its start pass as the whole. */
		TRY(advance(reader));
		LIST_SORT(&reader->places, compare_places);
		if (!json_is_null(value)) {
			*document = TAKE(value);
			return 1;
		}
	}
	return 0;
}

int yaml_reader_only(struct yaml_reader *reader, json_t **document)
{
	CLEANUP(json_decref) json_t *first = NULL;

	TRY(yaml_reader_next(reader, &first));
	if (TRY(find_document(reader)))
		return FAIL(reader, event_line(reader),
			    "a second document starts here, but only one is read");
	*document = TAKE(first);
	return 0;
}

size_t yaml_reader_error_line(const struct yaml_reader *reader)
{
	return reader->error_line;
}

size_t yaml_reader_document_line(const struct yaml_reader *reader)
{
	return reader->document_line;
}

static size_t find_line(const struct yaml_reader *reader, struct place wanted)
{
	const struct place *found = LIST_BISECT(&reader->places, place, compare_places(place, &wanted));

	return found ? found->line : reader->document_line;
}

size_t yaml_reader_key_line(const struct yaml_reader *reader, const json_t *object, const char *key)
{
	return find_line(
		reader, (struct place){json_is_object(object) ? (json_t *)object : NULL, .key = (char *)key});
}

size_t yaml_reader_item_line(const struct yaml_reader *reader, const json_t *array, size_t index)
{
	return find_line(reader,
			 (struct place){json_is_array(array) ? (json_t *)array : NULL, .index = index});
}
