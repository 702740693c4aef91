/* Long JSON arrays, written an item a line so that no tree of the whole is ever held. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

struct json_stream {
	FILE *out;
	bool has_items;
};

/* Writes `"key": [`. */
struct json_stream json_stream_open(FILE *out, const char *key);
/* Takes `item`. NULL is taken as a failed allocation. */
int json_stream_add(struct json_stream *stream, json_t *item);
/* Writes `]`, and then `after`. */
void json_stream_close(const struct json_stream *stream, const char *after);
/* Writes one value on one line, and takes it as json_stream_add does. */
int json_stream_value(FILE *out, json_t *value);

/* A new string, or null for NULL. Text that is not UTF-8, as a file's name may be, is made printable. */
json_t *json_stream_text(const char *text);
/* A new number, or null for 0. */
json_t *json_stream_line(size_t line);
/* A new RFC 3339 time, or null for 0. */
json_t *json_stream_time(int64_t wall_ms);
