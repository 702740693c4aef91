#pragma once

#include <string.h>

/* What follows the last slash. basename() differs between C libraries, and some change its argument. */
static inline const char *path_last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
