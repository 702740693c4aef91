#include "base/words.h"

#include "base/text.h"

bool words_contain(const char *const words[], const char *text)
{
	for (; *words; words++)
		if (text_equal(*words, text))
			return true;
	return false;
}

bool words_in_json(const json_t *array, const char *text)
{
	const json_t *item;
	size_t index;

	json_array_foreach (array, index, item)
		if (text_equal(json_string_value(item), text))
			return true;
	return false;
}
