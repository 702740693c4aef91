#pragma once

#include <stdlib.h>

/* An environment variable's value, or NULL when it is unset or empty. */
static inline const char *environment_value(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}
