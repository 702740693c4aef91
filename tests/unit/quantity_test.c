/* tests/api/quotas.bats compares the spellings with a real API server. */
#include "rules/quantity.h"

#include "unit/rules_input.h"

static const char *in_digits(quantity value, char text[QUANTITY_TEXT_SIZE])
{
	return quantity_format(value, false, text);
}

static void each_spelling_is_exact(void **state)
{
	static const char *const cases[][2] = {
		{"0", "0"},
		{"-0", "0"},
		{" +007 ", "7"},
		{".5", "500m"},
		{"1.", "1"},
		{"12e-7", "1200n"},
		{"0.1n", "1n"},
		{"1e-999999999999999999999", "1n"},
		{"1.5Ki", "1536"},
		{"0.1Ki", "102400m"},
		{"1E", "1000000000000000000"},
		{"1E3", "1000"},
		{"65Ti", "71468255805440"},
		{"7Ei", "8070450532247928832"},
		{"8Ei", "9223372036854775807"},
		{"9007199254740993", "9007199254740993"},
		{"1e21", "1000000000000000000000"},
		{"123456789012345678.000000001", "123456789012345678000000001n"},
	};
	char text[QUANTITY_TEXT_SIZE];
	quantity value;

	(void)state;
	EACH (each, cases) {
		assert_ok(quantity_parse((*each)[0], &value));
		assert_string_equal(in_digits(value, text), (*each)[1]);
	}
}

static void what_is_no_amount_is_refused(void **state)
{
	static const char *const cases[] = {"",   " ",   "-1",   "-0.1n", "1K",  "1 Gi",
					    "1e", "1e+", "1e 3", "1.2.3", "\xff"};
	quantity value;

	(void)state;
	EACH (each, cases)
		assert_int_equal(quantity_parse(*each, &value), -EINVAL);
	assert_int_equal(quantity_parse(PHRASE("%0300d", 1), &value), -ERANGE);
	assert_true(TAKE_AND_SET(value, 0) == QUANTITY_LIMIT);
	assert_int_equal(quantity_parse("1e999999999999999999999", &value), -ERANGE);
	assert_true(value == QUANTITY_LIMIT);
}

static void unquoted_numbers_are_as_written(void **state)
{
	CLEANUP(json_decref) json_t *numbers = YAML("[0.1, 1.1, 9007199254740993, 1.0e+3, null]");
	static const char *const wanted[] = {"100m", "1100m", "9007199254740993", "1000", "0"};
	char text[QUANTITY_TEXT_SIZE];
	quantity value;

	(void)state;
	for (size_t index = 0; index < ARRAY_SIZE(wanted); index++) {
		assert_ok(quantity_from_json(json_array_get(numbers, index), &value));
		assert_string_equal(in_digits(value, text), wanted[index]);
	}
	assert_int_equal(quantity_from_json(json_true(), &value), -EINVAL);
}

static void what_is_written_reads_back(void **state)
{
	unsigned short seed[3] = {1};
	char text[QUANTITY_TEXT_SIZE];
	quantity read;

	(void)state;
	assert_string_equal(quantity_format(QUANTITY_ONE * (1536 << 20), true, text), "1536Mi");
	assert_string_equal(quantity_format(QUANTITY_ONE * -5000000000, true, text), "-5G");
	for (int round = 0; round < 20000; round++) {
		quantity value = nrand48(seed) % 2000;

		for (long steps = nrand48(seed) % 12; steps > 0 && value <= QUANTITY_LIMIT / 1024; steps--)
			value *= steps % 4 == round % 5 ? 1024 : 1000;
		assert_ok(quantity_parse(quantity_format(value, round % 2, text), &read));
		assert_true(read == value);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_spelling_is_exact),
		cmocka_unit_test(what_is_no_amount_is_refused),
		cmocka_unit_test(unquoted_numbers_are_as_written),
		cmocka_unit_test(what_is_written_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
