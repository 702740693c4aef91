#include "base/yaml_scalar.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/list.h"

enum { LONGEST_WORD = 5, NUMBER_SIZE = 80 };

static json_t *resolve_word(const char *text)
{
	static const struct {
		json_t *(*make)(void);
		const char *spellings[12];
	} words[] = {
		{json_true, {"true", "True", "TRUE", "y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}},
		{json_false, {"false", "False", "FALSE", "n", "N", "no", "No", "NO", "off", "Off", "OFF"}},
		{json_null, {"", "~", "null", "Null", "NULL"}},
	};

	EACH (word, words)
		for (const char *const *spelling = word->spellings; *spelling; spelling++)
			if (**spelling == *text && strcmp(*spelling, text) == 0)
				return word->make();
	return NULL;
}

static bool parse_integer(const char *text, long long *value)
{
	const char *digits = text + (*text == '-' || *text == '+');
	const int base = digits[0] != '0' ? 0 : digits[1] == 'b' ? 2 : digits[1] == 'o' ? 8 : 0;
	char *rest;

	if (base)
		digits += 2;
	if (*digits < '0' || *digits > '9')
		return false;
	errno = 0;
	*value = strtoll(digits, &rest, base) * (*text == '-' ? -1 : 1);
	return !errno && !*rest;
}

static json_t *resolve_number(const char *text, size_t length)
{
	char number[NUMBER_SIZE] = "", *end = number;
	long long integer;

	if (length >= sizeof(number))
		return NULL;
	for (; *text; text++)
		if (*text != '_')
			*end++ = *text;
	if (parse_integer(number, &integer))
		return json_integer(integer);
	if (number[strspn(number, "+-.0123456789eE")])
		return NULL;

	const double real = strtod(number, &end);

	return end != number && !*end && isfinite(real) ? json_real(real) : NULL;
}

json_t *yaml_scalar_resolve(const char *text, size_t length)
{
	json_t *value = NULL;

	if (length <= LONGEST_WORD && strchr("tTfFyYnNoO~", *text))
		value = resolve_word(text);
	else if (strchr("+-.0123456789", *text))
		value = resolve_number(text, length);
	return value ?: json_stringn_nocheck(text, length);
}
