#include "base/list.h"

#include <stdint.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/error.h"

void *list_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
	if (count == *capacity) {
		const size_t wanted = count ? count * 2 : 2;

		items = wanted <= SIZE_MAX / item_size ? realloc(items, wanted * item_size) : NULL;
		if (!items)
			return NULL;
		*capacity = wanted;
	}
	memset((char *)items + count * item_size, 0, item_size);
	return items;
}

int strings_add(struct strings *strings, const char *text)
{
	CLEANUP(free) char *copy = strdup(text);

	return copy ? LIST_PUSH(strings, TAKE(copy)) : error_no_memory();
}

bool strings_contain(const struct strings *strings, const char *text)
{
	LIST_EACH (item, strings)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

static int compare_strings(char *const *a, char *const *b)
{
	return strcmp(*a, *b);
}

void strings_sort(struct strings *strings)
{
	LIST_SORT(strings, compare_strings);
}

void strings_done(struct strings *strings)
{
	LIST_EACH (item, strings)
		free(*item);
	LIST_DONE(strings);
}
