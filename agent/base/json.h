/* Shorthands over jansson. Each accepts NULL, so that lookups chain. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/cleanup.h"

DEFINE_CLEANUP(json_t, json_decref)

/* The value under nested keys, or NULL: JSON_AT(pod, "metadata", "labels"). */
#define JSON_AT(object, ...) json_at(object, (const char *const[]){__VA_ARGS__, NULL})
/* The string there, or NULL. */
#define JSON_TEXT(object, ...) json_string_value(JSON_AT(object, __VA_ARGS__))
/* The string there, or "". */
#define JSON_TEXT_OR_EMPTY(object, ...) (JSON_TEXT(object, __VA_ARGS__) ?: "")

/* The RFC 3339 time there, in milliseconds since 1970; else 0. */
#define JSON_TIME_MS(object, ...) json_time_ms(JSON_AT(object, __VA_ARGS__))

json_t *json_at(const json_t *object, const char *const keys[]);
int64_t json_time_ms(const json_t *text);
/* The first object in an array whose `key` is that string, or NULL. */
json_t *json_find(const json_t *array, const char *key, const char *text);

/* To Kubernetes, a null is a field left out. */
static inline bool json_is_given(const json_t *value)
{
	return value && !json_is_null(value);
}

/* Prints indented, ASCII-only JSON and a newline. A NULL value is taken as a failed allocation. */
int json_print(FILE *out, const json_t *value);
