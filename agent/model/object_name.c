#include "model/object_name.h"

#include <string.h>

enum { NAME_LIMIT = 253 };

bool object_name_is_valid(const char *text)
{
	return *text && *text != '.' && strlen(text) <= NAME_LIMIT &&
	       !text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}
