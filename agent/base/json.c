#include "base/json.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

json_t *json_at(const json_t *object, const char *const keys[])
{
	json_t *value = json_object_get(object, *keys);

	while (*++keys)
		value = json_object_get(value, *keys);
	return value;
}

int64_t json_time_ms(const json_t *text)
{
	int64_t ms;

	return json_is_string(text) && clock_parse_time(json_string_value(text), &ms) == 0 ? ms : 0;
}

json_t *json_find(const json_t *array, const char *key, const char *text)
{
	json_t *item;
	size_t index;

	json_array_foreach (array, index, item)
		if (text_equal(JSON_TEXT(item, key), text))
			return item;
	return NULL;
}

int json_print(FILE *out, const json_t *value)
{
	if (!value)
		return error_no_memory();
	if (json_dumpf(value, out, JSON_INDENT(2) | JSON_ENSURE_ASCII) < 0 || putc('\n', out) == EOF)
		return error_errno("cannot write the output");
	return 0;
}
