#include "base/json.h"

#include "base/error.h"

json_t *json_at(const json_t *object, const char *const keys[])
{
	json_t *value = json_object_get(object, *keys);

	while (*++keys)
		value = json_object_get(value, *keys);
	return value;
}

int json_print(FILE *out, const json_t *value)
{
	if (!value)
		return error_no_memory();
	if (json_dumpf(value, out, JSON_INDENT(2) | JSON_ENSURE_ASCII) < 0 || putc('\n', out) == EOF)
		return error_errno("cannot write the output");
	return 0;
}
