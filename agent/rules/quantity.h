/* Kubernetes quantities, exactly. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

/* In billionths, the finest step that Kubernetes keeps. */
typedef __int128 quantity;

#define QUANTITY_MILLI ((quantity)1000000)
#define QUANTITY_ONE ((quantity)1000000000)
/* 1e21, which leaves room to add up a hundred million of them. */
#define QUANTITY_LIMIT (QUANTITY_ONE * 1000000000000000000 * 1000)

enum { QUANTITY_TEXT_SIZE = 48 };

/* Reads what the API server reads, and rounds as it does. A negative amount is -EINVAL. One past
 * QUANTITY_LIMIT, or too long to read, is -ERANGE, and gives that limit. */
int quantity_parse(const char *text, quantity *value);
/* The same for a string, a number or null. */
int quantity_from_json(const json_t *json, quantity *value);
/* With `bytes`, uses a suffix such as Gi or G where one is exact. Returns `text`. */
const char *quantity_format(quantity value, bool bytes, char text[QUANTITY_TEXT_SIZE]);

static inline quantity quantity_max(quantity a, quantity b)
{
	return a > b ? a : b;
}

static inline quantity quantity_min(quantity a, quantity b)
{
	return a < b ? a : b;
}
