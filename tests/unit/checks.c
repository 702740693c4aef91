#include "checks.h"

char *with_double_quotes(const char *text)
{
	char *copy = strdup(text);

	for (char *at = copy; (at = strchr(at, '\''));)
		*at = '"';
	return copy;
}

void write_text_file(const char *path, const char *text)
{
	CLEANUP(fclose) FILE *file = fopen(path, "we");

	assert_non_null(file);
	fputs(text, file);
}
