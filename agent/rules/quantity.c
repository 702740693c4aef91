#include "rules/quantity.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/list.h"

enum {
	LONGEST_TEXT = 256,
	/* Multiplying by 2^60 adds no more digits than this. */
	CARRY_DIGITS = 19,
	NANO_DIGITS = 9,
	/* Past it, any number of LONGEST_TEXT digits is too large or rounds to the finest step. */
	EXPONENT_LIMIT = 1000,
};

#define BINARY_LIMIT (QUANTITY_ONE * INT64_MAX)

static const struct suffix {
	const char *text;
	int tens, twos;
} suffixes[] = {
	{"Ei", 0, 60}, {"Pi", 0, 50}, {"Ti", 0, 40}, {"Gi", 0, 30}, {"Mi", 0, 20}, {"Ki", 0, 10},
	{"E", 18, 0},  {"P", 15, 0},  {"T", 12, 0},  {"G", 9, 0},   {"M", 6, 0},   {"k", 3, 0},
	{"", 0, 0},    {"m", -3, 0},  {"u", -6, 0},  {"n", -9, 0},
};

static bool read_suffix(const char *text, struct suffix *result)
{
	char *end;

	EACH (suffix, suffixes)
		if (strcmp(suffix->text, text) == 0) {
			*result = *suffix;
			return true;
		}
	if (tolower((unsigned char)*text) != 'e' ||
	    !isdigit((unsigned char)text[1 + (text[1] == '+' || text[1] == '-')]))
		return false;

	const long tens = strtol(text + 1, &end, 10);

	*result = (struct suffix){
		.tens = (int)quantity_max(-EXPONENT_LIMIT, quantity_min(tens, EXPONENT_LIMIT))};
	return !*end;
}

/* The digits, times the suffix, rounded up. It stops growing once it is past the limit. */
static quantity scale(uint8_t digits[], int count, struct suffix suffix)
{
	const int whole = count + suffix.tens + NANO_DIGITS;
	quantity carry = 0, value = 0;
	bool inexact = false;

	for (int index = count; suffix.twos && index-- > 0; carry /= 10) {
		carry += (quantity)digits[index] << suffix.twos;
		digits[index] = (uint8_t)(carry % 10);
	}
	for (int index = 0; index < whole && value <= QUANTITY_LIMIT; index++)
		value = value * 10 + (index < count ? digits[index] : 0);
	for (int index = whole > 0 ? whole : 0; index < count; index++)
		inexact |= digits[index] != 0;
	return suffix.twos ? quantity_min(value + inexact, BINARY_LIMIT) : value + inexact;
}

int quantity_parse(const char *text, quantity *value)
{
	char trimmed[LONGEST_TEXT + 1] = "";
	uint8_t digits[CARRY_DIGITS + LONGEST_TEXT] = {0};
	int count = CARRY_DIGITS, decimals = 0;
	bool after_point = false;
	struct suffix suffix;
	size_t length = strlen(text += strspn(text, " "));

	while (length > 0 && text[length - 1] == ' ')
		length--;
	/* The API server stores one of any length, so it must count for something. */
	if (length > LONGEST_TEXT) {
		*value = QUANTITY_LIMIT;
		return error_set(-ERANGE, "a quantity may have %d characters at most", LONGEST_TEXT);
	}
	memcpy(trimmed, text, length);

	const char *next = trimmed + (*trimmed == '+' || *trimmed == '-');

	for (; isdigit((unsigned char)*next) || (*next == '.' && !after_point); next++) {
		if (*next == '.') {
			after_point = true;
			continue;
		}
		digits[count++] = (uint8_t)(*next - '0');
		decimals += after_point;
	}
	/* The API server reads a suffix with no number as zero, but only those that fit its 64-bit path. */
	if (length == 0 || !read_suffix(next, &suffix) ||
	    (count == CARRY_DIGITS && (suffix.twos > 40 || suffix.tens < -NANO_DIGITS)))
		return error_set(-EINVAL, "\"%s\" is not a quantity such as 500m, 2 or 4Gi", trimmed);
	suffix.tens -= decimals;

	const quantity scaled = scale(digits, count, suffix);

	if (*trimmed == '-' && scaled > 0)
		return error_set(-EINVAL, "\"%s\" is negative", trimmed);
	*value = quantity_min(scaled, QUANTITY_LIMIT);
	return scaled > QUANTITY_LIMIT ? error_set(-ERANGE, "\"%s\" is more than 1e21", trimmed) : 0;
}

int quantity_from_json(const json_t *json, quantity *value)
{
	char text[QUANTITY_TEXT_SIZE] = "0";

	if (json_is_string(json))
		return quantity_parse(json_string_value(json), value);
	if (json_is_integer(json))
		snprintf(text, sizeof(text), "%lld", json_integer_value(json));
	else if (!json_is_real(json) && !json_is_null(json))
		return error_set(-EINVAL, "a quantity must be a string or a number");
	/* For an unquoted 0.1, kubectl sends the shortest digits that read back as the same double. */
	for (int precision = 15; json_is_real(json) && precision <= 17; precision++) {
		snprintf(text, sizeof(text), "%.*g", precision, json_real_value(json));
		if (strtod(text, NULL) == json_real_value(json))
			break;
	}
	return quantity_parse(text, value);
}

static quantity unit_of(const struct suffix *suffix)
{
	quantity unit = (quantity)1 << suffix->twos;

	for (int tens = -NANO_DIGITS; tens < suffix->tens; tens++)
		unit *= 10;
	return unit;
}

const char *quantity_format(quantity value, bool bytes, char text[QUANTITY_TEXT_SIZE])
{
	const quantity size = value < 0 ? -value : value;
	quantity number = size + 1;
	const char *unit = "";
	char digits[QUANTITY_TEXT_SIZE], *first = digits + sizeof(digits) - 1;

	EACH (suffix, suffixes) {
		const quantity step = unit_of(suffix);

		if ((step <= QUANTITY_ONE || (bytes && size > 0 && size <= BINARY_LIMIT)) &&
		    size % step == 0 && size / step < number) {
			number = size / step;
			unit = suffix->text;
		}
	}
	*first = '\0';
	do
		*--first = (char)('0' + number % 10);
	while ((number /= 10) > 0);
	stpcpy(stpcpy(stpcpy(text, value < 0 ? "-" : ""), first), unit);
	return text;
}
