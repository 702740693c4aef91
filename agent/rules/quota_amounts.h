/* So much of each resource: a budget, or what something uses. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "rules/quantity.h"

struct amount {
	quantity value;
	char *resource;
};

/* Sorted by resource. Zeroed, it is empty. */
struct amounts LIST_OF(struct amount);

/* A value as text, to the end of the enclosing block. */
#define AMOUNT_TEXT(resource, value) amount_format(resource, value, (char[QUANTITY_TEXT_SIZE]){0})
const char *amount_format(const char *resource, quantity value, char text[QUANTITY_TEXT_SIZE]);

const struct amount *amounts_find(const struct amounts *amounts, const char *resource);
/* 0 for a resource that is absent. */
quantity amounts_get(const struct amounts *amounts, const char *resource);
bool amounts_equal(const struct amounts *a, const struct amounts *b);

/* How a value joins one that is there. Adding and subtracting drop a resource that comes to zero. */
enum amounts_rule { AMOUNTS_ADD, AMOUNTS_SUBTRACT, AMOUNTS_MAX, AMOUNTS_MIN, AMOUNTS_KEEP, AMOUNTS_REPLACE };

int amounts_put(struct amounts *amounts, enum amounts_rule rule, const char *resource, quantity value);
int amounts_merge(struct amounts *amounts, enum amounts_rule rule, const struct amounts *others);
void amounts_done(struct amounts *amounts);

/* Reads a ResourceList, which may be NULL, rounding up to thousandths as the API server does. After -ERANGE
 * all of it has been read, with QUANTITY_LIMIT for what is more. */
int amounts_read(struct amounts *amounts, const json_t *list);
/* The same for a ResourceQuota's list, whose synonyms become one: cpu is requests.cpu. */
int amounts_read_quota(struct amounts *amounts, const json_t *list);
/* A new ResourceList, or NULL when memory runs out. */
json_t *amounts_to_json(const struct amounts *amounts);

/* For what the API server has stored: an absurd amount counts as the limit, and stops nothing. */
static inline int amounts_saturated(int result)
{
	return result == -ERANGE ? 0 : result;
}
