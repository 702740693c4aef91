/* YAML to JSON values, as kubectl converts them: YAML 1.1 scalars, aliases and merge keys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/json.h"

enum {
	YAML_DEPTH_LIMIT = 200,
	/* Values in one document, and those that aliases may add to it. Text counts as one more value for
	 * each YAML_VALUE_BYTES. */
	YAML_VALUE_LIMIT = 1000000,
	YAML_ALIAS_LIMIT = 100000,
	YAML_VALUE_BYTES = 64,
	/* For each value that is written out, so that many small documents cannot each expand to the limit.
	 */
	YAML_ALIAS_RATIO = 100,
};

struct yaml_reader;

/* Takes the elements of a document's `items` as they are read, so that a long list is never held whole. */
struct yaml_item_sink {
	int (*take)(struct yaml_item_sink *sink, json_t *item, size_t line);
};

struct yaml_options {
	/* Refuse a key that appears twice in a mapping. Otherwise the last one wins. */
	bool unique_keys;
	/* Remember the line of each key and item, for yaml_reader_line. */
	bool lines;
	/* For a text that is part of a file. */
	size_t lines_before;
	/* Optional. What it was given is left out of the document. */
	struct yaml_item_sink *items;
};

/* `name` and `text` must outlive the reader. Errors start with "NAME:LINE: ", unless `name` is NULL. */
int yaml_reader_new(const char *name, const char *text, size_t size, struct yaml_options options,
		    struct yaml_reader **reader);
void yaml_reader_free(struct yaml_reader *reader);
DEFINE_CLEANUP(struct yaml_reader, yaml_reader_free)

/* Reads the next document that is not empty. Returns 1, or 0 at the end. */
int yaml_reader_next(struct yaml_reader *reader, json_t **document);
/* Reads a text that may hold one document at most. With none, `document` is NULL. */
int yaml_reader_only(struct yaml_reader *reader, json_t **document);

/* The line of the latest error. */
size_t yaml_reader_error_line(const struct yaml_reader *reader);
/* Lines in the latest document, counted from 1. An unknown place gives the document's first line. */
size_t yaml_reader_document_line(const struct yaml_reader *reader);
size_t yaml_reader_key_line(const struct yaml_reader *reader, const json_t *object, const char *key);
size_t yaml_reader_item_line(const struct yaml_reader *reader, const json_t *array, size_t index);
