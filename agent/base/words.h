/* Is a text one of several? */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* A NULL text is none of them. */
#define IS_ONE_OF(text, ...) words_contain((const char *const[]){__VA_ARGS__, NULL}, text)

/* `words` ends with NULL. */
bool words_contain(const char *const words[], const char *text);
/* Whether a JSON array, which may be NULL, holds the string. */
bool words_in_json(const json_t *array, const char *text);
