/* A quantity is in range, is what strtold makes of a plain number, and reads back from its own text. */
#include "fuzz/fuzz.h"
#include "rules/quantity.h"

void fuzz_one(const char *text, size_t size)
{
	char formatted[QUANTITY_TEXT_SIZE], *rest;
	quantity value = -1, again = -1;
	const int result = quantity_parse(text, &value);
	const long double billionths = strtold(text, &rest) * 1e9L;

	if (result == -EINVAL)
		return;
	REQUIRE(result == -ERANGE ? value == QUANTITY_LIMIT
				  : result == 0 && value >= 0 && value <= QUANTITY_LIMIT);
	if (result == 0 && rest == text + size)
		REQUIRE(value >= billionths * (1 - 1e-15L) && value <= billionths * (1 + 1e-15L) + 1);
	for (int bytes = 0; bytes <= 1; bytes++)
		REQUIRE(quantity_parse(quantity_format(value, bytes, formatted), &again) == 0 &&
			again == value);
}
