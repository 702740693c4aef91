#include "rules/quota_amounts.h"

#include <string.h>

#include "base/bisect.h"
#include "base/text.h"
#include "base/words.h"

const char *amount_format(const char *resource, quantity value, char text[QUANTITY_TEXT_SIZE])
{
	return quantity_format(value,
			       text_ends_with(resource, "memory") || text_ends_with(resource, "storage") ||
				       strstr(resource, "hugepages-"),
			       text);
}

static size_t place_of(const struct amounts *amounts, const char *resource)
{
	return LIST_FIRST_NOT_BELOW(amounts, amount, strcmp(amount->resource, resource) < 0);
}

static bool is_at(const struct amounts *amounts, size_t place, const char *resource)
{
	return place < amounts->count && strcmp(amounts->items[place].resource, resource) == 0;
}

const struct amount *amounts_find(const struct amounts *amounts, const char *resource)
{
	const size_t place = place_of(amounts, resource);

	return is_at(amounts, place, resource) ? &amounts->items[place] : NULL;
}

quantity amounts_get(const struct amounts *amounts, const char *resource)
{
	const struct amount *amount = amounts_find(amounts, resource);

	return amount ? amount->value : 0;
}

bool amounts_equal(const struct amounts *a, const struct amounts *b)
{
	if (a->count != b->count)
		return false;
	for (size_t index = 0; index < a->count; index++)
		if (!is_at(b, index, a->items[index].resource) ||
		    a->items[index].value != b->items[index].value)
			return false;
	return true;
}

static int insert(struct amounts *amounts, size_t place, const char *resource, quantity value)
{
	CLEANUP(free) char *name = strdup(resource);

	if (!name || !LIST_ADD(amounts))
		return error_no_memory();
	memmove(&amounts->items[place + 1], &amounts->items[place],
		(amounts->count - 1 - place) * sizeof(*amounts->items));
	amounts->items[place] = (struct amount){value, TAKE(name)};
	return 0;
}

int amounts_put(struct amounts *amounts, enum amounts_rule rule, const char *resource, quantity value)
{
	const size_t place = place_of(amounts, resource);
	const bool sums = rule == AMOUNTS_ADD || rule == AMOUNTS_SUBTRACT;

	if (rule == AMOUNTS_SUBTRACT)
		value = -value;
	if (!is_at(amounts, place, resource))
		return sums && value == 0 ? 0 : insert(amounts, place, resource, value);

	struct amount *amount = &amounts->items[place];

	if (sums)
		amount->value += value;
	else if (rule == AMOUNTS_REPLACE || (rule == AMOUNTS_MAX && value > amount->value) ||
		 (rule == AMOUNTS_MIN && value < amount->value))
		amount->value = value;
	if (sums && amount->value == 0) {
		free(amount->resource);
		memmove(amount, amount + 1, (--amounts->count - place) * sizeof(*amount));
	}
	return 0;
}

static void move_back(struct amounts *amounts, struct amounts *rest, size_t count)
{
	memmove(amounts->items + amounts->count, rest->items, count * sizeof(*rest->items));
	amounts->count += count;
	rest->items += count;
	rest->count -= count;
}

/* The amounts step aside and come back in order, so that each of `others` is put at the end and moves none.
 */
int amounts_merge(struct amounts *amounts, enum amounts_rule rule, const struct amounts *others)
{
	const size_t count = amounts->count;
	int result = 0;

	if (!others->count)
		return 0;
	while (amounts->count < count + others->count)
		if (!LIST_ADD(amounts)) {
			amounts->count = count;
			return error_no_memory();
		}

	struct amounts rest = {.items = amounts->items + others->count, .count = count};

	memmove(rest.items, amounts->items, count * sizeof(*rest.items));
	amounts->count = 0;
	LIST_EACH (other, others) {
		const size_t place = place_of(&rest, other->resource);

		move_back(amounts, &rest, place + is_at(&rest, place, other->resource));
		result = result ?: amounts_put(amounts, rule, other->resource, other->value);
	}
	move_back(amounts, &rest, rest.count);
	return result;
}

void amounts_done(struct amounts *amounts)
{
	LIST_EACH (amount, amounts)
		free(amount->resource);
	LIST_DONE(amounts);
}

static int compare_amounts(const struct amount *a, const struct amount *b)
{
	return strcmp(a->resource, b->resource);
}

/* They are sorted first, since putting each in front of the others would move them all. */
int amounts_read(struct amounts *amounts, const json_t *list)
{
	CLEANUP_DONE(amounts_done) struct amounts read = {0};
	const char *resource;
	const json_t *json;
	int outcome = 0;

	if (json_is_given(list) && !json_is_object(list))
		return error_set(-EINVAL, "amounts of resources must be a mapping");
	json_object_foreach ((json_t *)list, resource, json) {
		quantity value = 0;
		const int result = quantity_from_json(json, &value);

		if (result < 0)
			outcome = error_wrap(result, "%s", resource);
		TRY(amounts_saturated(result));
		TRY(insert(&read, read.count, resource,
			   (value + QUANTITY_MILLI - 1) / QUANTITY_MILLI * QUANTITY_MILLI));
	}
	LIST_SORT(&read, compare_amounts);
	TRY(amounts_merge(amounts, AMOUNTS_REPLACE, &read));
	return outcome;
}

int amounts_read_quota(struct amounts *amounts, const json_t *list)
{
	CLEANUP_DONE(amounts_done) struct amounts given = {0};
	const int result = amounts_read(&given, list);

	TRY(amounts_saturated(result));
	LIST_EACH (amount, &given) {
		const char *name = amount->resource, *counted = text_after(name, "count/");
		const bool is_request = IS_ONE_OF(name, "cpu", "memory", "ephemeral-storage") ||
					text_after(name, "hugepages-");
		/* Not pods, which leaves out those that have ended, as count/pods does not. */
		const bool has_short_name =
			IS_ONE_OF(counted, "configmaps", "persistentvolumeclaims", "secrets",
				  "replicationcontrollers", "resourcequotas", "services");
		CLEANUP(free)
		char *resource =
			text_format("%s%s", is_request ? "requests." : "", has_short_name ? counted : name);

		TRY(resource ? amounts_put(amounts, AMOUNTS_MIN, resource, amount->value)
			     : error_no_memory());
	}
	return result;
}

json_t *amounts_to_json(const struct amounts *amounts)
{
	CLEANUP(json_decref) json_t *list = json_object();

	LIST_EACH (amount, amounts)
		if (json_object_set_new(list, amount->resource,
					json_string(AMOUNT_TEXT(amount->resource, amount->value))) < 0)
			return NULL;
	return TAKE(list);
}
